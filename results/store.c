#include "results/store.h"

#include "base/embedded.h"
#include "base/tool.h"
#include "results/run_file.h"
#include "results/sql.h"

enum { APPLICATION_ID = 0x41444452, BUSY_TIMEOUT_MS = 60000 }; // "ADDR"

struct store {
    sqlite3 *db;
};

#define SELECT_RUNS                                                                                \
    "SELECT r.*, CASE origin WHEN 'published' THEN (SELECT n.id FROM runs n"                       \
    " WHERE n.origin = 'published' AND n.gpu = r.gpu AND n.ptxas = r.ptxas AND n.date > r.date"    \
    " AND n.complete AND n.\"filter\" IS NULL ORDER BY n.date DESC) END AS superseded_by FROM "    \
    "runs r "

// The fields' names, each between `before` and `after`, with a comma in front.
static char *field_list(const struct field *fields, const char *before, const char *after,
                        enum detail detail) {
    GString *list = g_string_new(NULL);
    for (const struct field *field = fields; field->name; field++)
        if (detail == DETAIL_FULL || !field->bulky)
            g_string_append_printf(list, ", %s%s%s", before, field->name, after);
    return g_string_free(list, false);
}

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
    return sql_run(store->db, sql, values, error);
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
            ok = !*hash || sql_run(store->db, "INSERT OR IGNORE INTO texts VALUES (:hash, :text)",
                                   values, error);
        }
        ok = ok && insert(store, "variants", variant_fields, variant,
                          json_pack("{s:s, s:I, s:I}", "run", id, "position", (json_int_t)position,
                                    "place", (json_int_t)place),
                          error);
    }
    return ok;
}

static json_t *query_run(struct store *store, const char *sql, const char *id, GError **error) {
    json_auto_t *values = json_pack("{s:s}", "id", id);
    return sql_query(store->db, sql, values, error);
}

// Opens a transaction on a run that may still change.
static bool begin_update(struct store *store, const char *id, GError **error) {
    if (!sql_script(store->db, "BEGIN IMMEDIATE", error))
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
    return sql_finish(store->db, ok, error);
}

bool store_put_case(struct store *store, const char *id, size_t position, const json_t *record,
                    const json_t *texts, GError **error) {
    const bool ok =
        begin_update(store, id, error) && insert_case(store, id, position, record, texts, error);
    return sql_finish(store->db, ok, error);
}

static bool load_cases(struct store *store, json_t *run, enum detail detail, GError **error) {
    const char *id = get_text(run, "id");
    g_autofree char *case_columns = field_list(case_fields, "\"", "\"", detail);
    g_autofree char *variant_columns = field_list(variant_fields, "\"", "\"", detail);
    g_autofree char *case_sql =
        g_strdup_printf("SELECT %s FROM cases WHERE run = :id ORDER BY position", case_columns + 2);
    g_autofree char *variant_sql = g_strdup_printf(
        "SELECT place%s FROM variants WHERE run = :id ORDER BY position, place", variant_columns);
    json_auto_t *cases = query_run(store, case_sql, id, error);
    json_auto_t *variants = cases ? query_run(store, variant_sql, id, error) : NULL;
    json_t *twins = NULL;
    size_t position = 0;
    size_t i = 0;
    json_t *variant = NULL;
    json_array_foreach (variants, i, variant) {
        if (get_number(variant, "place") == 0) {
            json_t *record = json_array_get(cases, position++);
            json_object_set_new(record, "variants", json_array());
            twins = json_object_get(record, "variants");
        }
        json_object_del(variant, "place");
        json_array_append(twins, variant);
    }
    json_object_set(run, "cases", cases);
    return variants != NULL;
}

static bool load_texts(struct store *store, json_t *run, GError **error) {
    json_auto_t *rows = query_run(
        store,
        "SELECT hash, text FROM texts WHERE hash IN (SELECT ptx_hash FROM variants WHERE run = :id"
        " UNION SELECT sass_hash FROM variants WHERE run = :id)",
        get_text(run, "id"), error);
    json_t *texts = json_object();
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row)
        json_object_set(texts, get_text(row, "hash"), json_object_get(row, "text"));
    json_object_set_new(run, "texts", texts);
    return rows != NULL;
}

// The savepoint makes the queries see one state of a run that is still being measured.
json_t *store_load(struct store *store, const char *id, enum detail detail, GError **error) {
    if (!sql_script(store->db, "SAVEPOINT load", error))
        return NULL;
    json_auto_t *rows = query_run(store, SELECT_RUNS "WHERE id = :id", id, error);
    json_t *run = json_array_get(rows, 0);
    const bool ok = rows && (run || FAIL(error, STATUS_USAGE, "there is no run %s", id)) &&
                    load_cases(store, run, detail, error) &&
                    (detail == DETAIL_BRIEF || load_texts(store, run, error));
    sql_script(store->db, "RELEASE load", NULL);
    return ok ? json_incref(run) : NULL;
}

json_t *store_runs(struct store *store, GError **error) {
    return sql_query(store->db, SELECT_RUNS "ORDER BY date, serial", NULL, error);
}

json_t *store_results(struct store *store, const char *id, GError **error) {
    return query_run(store, "SELECT * FROM results WHERE run = :id ORDER BY position, place", id,
                     error);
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

// Within a transaction.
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
        return same_as_stored(store, run, path, error);
    bool ok = insert(store, "runs", run_fields, run, json_pack("{s:s}", "origin", origin), error);
    const json_t *cases = json_object_get(run, "cases");
    for (size_t i = 0; ok && i < json_array_size(cases); i++)
        ok = insert_case(store, id, i, json_array_get(cases, i), json_object_get(run, "texts"),
                         error);
    return ok;
}

json_t *store_import(struct store *store, const char *const *paths, GError **error) {
    json_auto_t *outcomes = json_array();
    bool ok = sql_script(store->db, "BEGIN IMMEDIATE", error);
    for (const char *const *path = paths; ok && *path; path++)
        ok = import_file(store, *path, "imported", outcomes, error);
    return sql_finish(store->db, ok, error) ? json_incref(outcomes) : NULL;
}

// A published file never changes, so its name tells whether it has been read.
static bool import_published(struct store *store, GError **error) {
    g_autofree char *directory = resource_path("published");
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        json_auto_t *values = json_pack("{s:s}", "name", name);
        json_auto_t *known =
            sql_query(store->db, "SELECT 1 FROM published_files WHERE name = :name", values, error);
        if (!known)
            return false;
        if (json_array_size(known) || !g_str_has_suffix(name, ".json"))
            continue;
        g_autofree char *path = g_build_filename(directory, name, NULL);
        const bool ok = sql_script(store->db, "BEGIN IMMEDIATE", error) &&
                        import_file(store, path, "published", NULL, error) &&
                        sql_run(store->db, "INSERT OR IGNORE INTO published_files VALUES (:name)",
                                values, error);
        if (!sql_finish(store->db, ok, error))
            return false;
    }
    return true;
}

// Sets *empty for a file that has no schema yet.
static bool check_schema(struct store *store, const char *path, bool *empty, GError **error) {
    json_auto_t *rows = sql_query(
        store->db,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects"
        " FROM pragma_application_id, pragma_user_version",
        NULL, error);
    if (!rows)
        return false;
    const json_t *row = json_array_get(rows, 0);
    const double version = get_number(row, "user_version");
    *empty =
        get_number(row, "objects") == 0 && get_number(row, "application_id") == 0 && version == 0;
    if (!*empty && get_number(row, "application_id") != APPLICATION_ID)
        return FAIL(error, STATUS_USAGE, "%s is a database of some other program", path);
    if (version > SCHEMA_VERSION)
        return FAIL(error, STATUS_USAGE,
                    "%s has schema version %g, and this addrbench knows only %d; use a newer "
                    "addrbench, or another file with --db",
                    path, version, SCHEMA_VERSION);
    return true;
}

static bool create_schema(struct store *store, const char *path, GError **error) {
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, SCHEMA_VERSION);
    bool empty = false; // another process may have come first
    const bool ok = sql_script(store->db, "BEGIN IMMEDIATE", error) &&
                    check_schema(store, path, &empty, error) &&
                    (!empty || (sql_script(store->db, embedded_text("schema.sql"), error) &&
                                sql_script(store->db, stamp, error)));
    return sql_finish(store->db, ok, error);
}

char *store_default_path(void) {
    return g_build_filename(g_get_user_data_dir(), "addrbench", "results.db", NULL);
}

struct store *store_open(const char *path, GError **error) {
    // An absolute name, because SQLite reads ":memory:" and "file:..." as something else.
    g_autofree char *file = path ? g_canonicalize_filename(path, NULL) : store_default_path();
    g_autofree char *directory = g_path_get_dirname(file);
    g_autoptr(Store) store = g_new0(struct store, 1);
    if (!directory_create(directory, error))
        return NULL;
    if (sqlite3_open(file, &store->db) != SQLITE_OK) {
        error_set(error, STATUS_USAGE, "database %s: %s", file, sqlite3_errmsg(store->db));
        return NULL;
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    bool empty = false;
    if (!check_schema(store, file, &empty, error) || (empty && !create_schema(store, file, error)))
        return NULL;
    // The write-ahead log spares a sync per case. If another process is in the way of the switch,
    // the rollback journal is as safe, and a later open tries again.
    if (sql_script(store->db, "PRAGMA journal_mode = WAL", NULL))
        sql_script(store->db, "PRAGMA synchronous = NORMAL", NULL);
    const bool ok = sqlite3_db_readonly(store->db, "main") || import_published(store, error);
    return ok ? g_steal_pointer(&store) : NULL;
}

void store_close(struct store *store) {
    sqlite3_close(store->db);
    g_free(store);
}

struct sqlite3 *store_db(struct store *store) {
    return store->db;
}
