#include "results/store_private.h"

#include "base/json.h"

bool is_twin_name(const char *name) {
    return name && g_regex_match_simple("^\\s*twin(-[0-9a-f]*)?\\s*$", name,
                                        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

// Schema 2 did not check dates. One that SQLite cannot read counts as the oldest.
static bool add_rows(json_t *rows, struct source *source, GError **error) {
    if (source->version < 2)
        return true;
    g_autofree char *sql =
        g_strdup_printf("SELECT id, created AS date, gpu, program, %s AS origin,"
                        " ifnull(julianday(created), 0) AS day FROM twins ORDER BY day, rowid",
                        source->version < 3 ? "NULL" : "origin");
    json_auto_t *found = sql_query(source->db, sql, NULL, error);
    FOR_EACH_ITEM (row, found) {
        size_t at = json_array_size(rows);
        while (at && get_number(json_array_get(rows, at - 1), "day") > get_number(row, "day"))
            at--;
        if (source->kind != SOURCE_ASIDE || !find_by(rows, "id", get_text(row, "id")))
            json_array_insert(rows, at, row);
    }
    return found != NULL;
}

json_t *store_twins(struct store *store, GError **error) {
    const GPtrArray *sources = store_sources(store, error);
    json_auto_t *rows = json_array();
    for (unsigned i = 0; sources && i < sources->len; i++)
        if (!add_rows(rows, sources->pdata[i], error))
            return NULL;
    return sources ? json_incref(rows) : NULL;
}

// Rows of {"document"}: one, or none if no source has that id. `stage` may be NULL.
static json_t *find_document(struct store *store, struct source *stage, const char *id,
                             GError **error) {
    const GPtrArray *sources = store_sources(store, error);
    json_auto_t *values = json_pack("{s:s}", "id", id);
    for (unsigned i = 0; sources && i <= sources->len; i++) {
        const struct source *source = i < sources->len ? sources->pdata[i] : stage;
        if (!source || source->version < 2)
            continue;
        json_auto_t *rows =
            sql_query(source->db, "SELECT document FROM twins WHERE id = :id", values, error);
        if (!rows || json_array_size(rows))
            return json_incref(rows);
    }
    return sources ? json_array() : NULL;
}

// Whether a stored document, which may be of an older format, is the result that `text` is.
static bool holds(const char *stored, const char *text) {
    json_auto_t *document = json_loads(stored, 0, NULL);
    g_autoptr(TwinRun) run = twin_run_from_json(document, NULL);
    g_autofree char *today = run ? twin_run_text(run) : NULL;
    return g_strcmp0(today, text) == 0;
}

bool stage_add_twin(struct store *store, struct source *stage, const struct twin_run *twin,
                    bool *added, GError **error) {
    g_autofree char *text = twin_run_text(twin);
    json_auto_t *known =
        twin->imported ? find_document(store, stage, twin->id, error) : json_array();
    *added = known && !json_array_size(known);
    if (!*added)
        return known && (holds(get_text(json_array_get(known, 0), "document"), text) ||
                         FAIL(error, STATUS_USAGE, "another result is stored as %s", twin->id));
    g_autofree char *program = g_utf8_make_valid(twin->command[0], -1);
    g_autofree char *gpu = g_utf8_make_valid(twin->gpu, -1);
    json_auto_t *values =
        json_pack("{s:s, s:s, s:s, s:s, s:s, s:s}", "id", twin->id, "date", twin->date, "gpu", gpu,
                  "program", program, "document", text, "origin",
                  origin_names[twin->imported ? ORIGIN_IMPORTED : ORIGIN_MEASURED]);
    return sql_run(stage->db,
                   "INSERT INTO twins VALUES (:id, :date, :gpu, :program, :document, :origin)",
                   values, error);
}

bool store_put_twin(struct store *store, const struct twin_run *run, GError **error) {
    g_autoptr(Source) stage = stage_new(error);
    bool added = false;
    return stage && stage_add_twin(store, stage, run, &added, error) &&
           store_deliver(store, stage, WRITERS_PATIENCE_MS, error);
}

struct twin_run *store_load_twin(struct store *store, const char *name, GError **error) {
    g_autofree char *prefix = g_strstrip(g_ascii_strdown(name, -1));
    json_auto_t *rows = store_twins(store, error);
    const json_t *row = NULL;
    unsigned count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (g_str_has_prefix(get_text(json_array_get(rows, i), "id"), prefix)) {
            row = json_array_get(rows, i);
            count++;
        }
    if (rows && (!count || (count > 1 && strcmp(prefix, "twin") != 0))) {
        error_set(error, STATUS_USAGE,
                  "%s twin result matches '%s'; `addrbench runs --twins` lists them",
                  count ? "more than one" : "no", prefix);
        return NULL;
    }
    json_auto_t *found = rows ? find_document(store, NULL, get_text(row, "id"), error) : NULL;
    if (!found)
        return NULL;
    json_auto_t *document = json_loads(get_text(json_array_get(found, 0), "document"), 0, NULL);
    struct twin_run *run = twin_run_from_json(document, error);
    if (run)
        run->imported = text_is(row, "origin", origin_names[ORIGIN_IMPORTED]);
    else
        g_prefix_error(error, "the stored %s cannot be read: ", get_text(row, "id"));
    return run;
}
