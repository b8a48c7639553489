#include "results/store_private.h"

#include "base/tool.h"
#include "results/run_file.h"

#include <glib/gstdio.h>

// `keys` holds the columns that place the row.
static bool insert(struct store *store, const char *table, const struct field *fields,
                   const json_t *object, json_t *keys, GError **error) {
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) slots = g_string_new(NULL);
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        g_string_append_printf(columns, ", %s", json_object_iter_key(at));
        g_string_append_printf(slots, ", :%s", json_object_iter_key(at));
    }
    g_autofree char *field_columns = field_list(fields, "\"", "\"", DETAIL_FULL);
    g_autofree char *field_slots = field_list(fields, ":", "", DETAIL_FULL);
    g_autofree char *sql =
        g_strdup_printf("INSERT OR REPLACE INTO %s (%s%s) VALUES (%s%s)", table, columns->str + 2,
                        field_columns, slots->str + 2, field_slots);
    json_auto_t *values = keys;
    json_object_update_missing(values, (json_t *)object);
    return sql_run(store_db(store), sql, values, error);
}

static bool insert_case(struct store *store, const char *id, size_t position, const json_t *record,
                        const json_t *texts, GError **error) {
    bool ok = insert(store, "cases", case_fields, record,
                     json_pack("{s:s, s:I}", "run", id, "position", (json_int_t)position), error);
    const json_t *variants = json_object_get(record, "variants");
    for (size_t place = 0; ok && place < json_array_size(variants); place++) {
        const json_t *variant = json_array_get(variants, place);
        for (int kind = 0; ok && kind < 2; kind++) {
            const char *hash = get_text(variant, kind ? "sass_hash" : "ptx_hash");
            json_auto_t *values =
                json_pack("{s:s, s:O?}", "hash", hash, "text", json_object_get(texts, hash));
            ok = !*hash ||
                 sql_run(store_db(store), "INSERT OR IGNORE INTO texts VALUES (:hash, :text)",
                         values, error);
        }
        ok = ok && insert(store, "variants", variant_fields, variant,
                          json_pack("{s:s, s:I, s:I}", "run", id, "position", (json_int_t)position,
                                    "place", (json_int_t)place),
                          error);
    }
    return ok;
}

// Opens a transaction on a run that may still change.
static bool begin_update(struct store *store, const char *id, GError **error) {
    if (!sql_script(store_db(store), "BEGIN IMMEDIATE", error))
        return false;
    json_auto_t *closed =
        query_run(store, "SELECT 1 FROM runs WHERE id = :id AND complete", id, error);
    return closed && (!json_array_size(closed) ||
                      FAIL(error, STATUS_FAILED, "run %s is closed and cannot change", id));
}

bool store_put_run(struct store *store, const json_t *run, GError **error) {
    const bool ok =
        begin_update(store, get_text(run, "id"), error) &&
        insert(store, "runs", run_fields, run, json_pack("{s:s}", "origin", "measured"), error);
    return sql_finish(store_db(store), ok, error);
}

bool store_put_case(struct store *store, const char *id, size_t position, const json_t *record,
                    const json_t *texts, GError **error) {
    const bool ok =
        begin_update(store, id, error) && insert_case(store, id, position, record, texts, error);
    return sql_finish(store_db(store), ok, error);
}

static bool same_as_stored(struct store *store, const json_t *run, const char *path,
                           GError **error) {
    json_auto_t *stored = store_load(store, get_text(run, "id"), DETAIL_FULL, error);
    if (!stored)
        return false;
    g_autofree char *ours = run_file_text(stored);
    g_autofree char *theirs = run_file_text(run);
    return strcmp(ours, theirs) == 0 ||
           FAIL(error, STATUS_USAGE, "%s: the database has a different run under the id %s", path,
                get_text(run, "id"));
}

// Within a transaction. A shipped run yields to whatever has its id: whoever contributed it may
// have the original, with another label, and an error would lock them out of their database.
static bool import_file(struct store *store, const char *path, const char *origin, json_t *outcomes,
                        GError **error) {
    json_auto_t *run = run_file_read(path, error);
    const char *id = get_text(run, "id");
    json_auto_t *known =
        run ? query_run(store, "SELECT 1 FROM runs WHERE id = :id", id, error) : NULL;
    if (!known)
        return false;
    g_autofree char *name = g_filename_display_name(path);
    json_array_append_new(outcomes, json_pack("{s:s, s:s, s:b}", "file", name, "id", id, "added",
                                              !json_array_size(known)));
    if (json_array_size(known))
        return strcmp(origin, "published") == 0 || same_as_stored(store, run, path, error);
    bool ok = insert(store, "runs", run_fields, run, json_pack("{s:s}", "origin", origin), error);
    const json_t *cases = json_object_get(run, "cases");
    for (size_t i = 0; ok && i < json_array_size(cases); i++)
        ok = insert_case(store, id, i, json_array_get(cases, i), json_object_get(run, "texts"),
                         error);
    return ok;
}

json_t *store_import(struct store *store, const char *const *paths, GError **error) {
    json_auto_t *outcomes = json_array();
    bool ok = sql_script(store_db(store), "BEGIN IMMEDIATE", error);
    for (const char *const *path = paths; ok && *path; path++)
        ok = import_file(store, *path, "imported", outcomes, error);
    return sql_finish(store_db(store), ok, error) ? json_incref(outcomes) : NULL;
}

// Reading a file takes far longer than a command, so its name, size and time stand for its content.
static bool import_if_unseen(struct store *store, const char *directory, const char *name,
                             GError **error) {
    sqlite3 *db = store_db(store);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    GStatBuf status;
    if (!g_str_has_suffix(name, ".json") || name[0] == '.' || g_stat(path, &status) != 0)
        return true;
    g_autofree char *stamp = g_strdup_printf("%s %lld %lld", name, (long long)status.st_size,
                                             (long long)status.st_mtime);
    json_auto_t *values = json_pack("{s:o}", "name", json_string_nocheck(stamp));
    json_auto_t *known =
        sql_query(db, "SELECT 1 FROM published_files WHERE name = :name", values, error);
    if (!known || json_array_size(known))
        return known != NULL;
    const bool ok =
        sql_script(db, "BEGIN IMMEDIATE", error) &&
        import_file(store, path, "published", NULL, error) &&
        sql_run(db, "INSERT OR IGNORE INTO published_files VALUES (:name)", values, error);
    return sql_finish(db, ok, error);
}

bool import_published(struct store *store, GError **error) {
    g_autofree char *directory = resource_path("published");
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
        if (!import_if_unseen(store, directory, name, error))
            return false;
    return true;
}
