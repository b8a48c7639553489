#include "results/store_private.h"

#define SELECT_RUNS                                                                                \
    "SELECT r.*, CASE origin WHEN 'published' THEN (SELECT n.id FROM runs n"                       \
    " WHERE n.origin = 'published' AND n.gpu = r.gpu AND n.ptxas = r.ptxas AND n.date > r.date"    \
    " AND n.complete AND n.\"filter\" IS NULL ORDER BY n.date DESC) END AS superseded_by"          \
    " FROM runs r "

char *field_list(const struct field *fields, const char *before, const char *after,
                 enum detail detail) {
    GString *list = g_string_new(NULL);
    for (const struct field *field = fields; field->name; field++)
        if (detail == DETAIL_FULL || !field->bulky)
            g_string_append_printf(list, ", %s%s%s", before, field->name, after);
    return g_string_free(list, false);
}

json_t *query_run(struct store *store, const char *sql, const char *id, GError **error) {
    json_auto_t *values = json_pack("{s:s}", "id", id);
    return sql_query(store_db(store), sql, values, error);
}

static bool load_cases(struct store *store, json_t *run, enum detail detail, GError **error) {
    const char *id = get_text(run, "id");
    g_autofree char *case_columns = field_list(case_fields, "\"", "\"", detail);
    g_autofree char *variant_columns = field_list(variant_fields, "\"", "\"", detail);
    g_autofree char *case_sql = g_strdup_printf(
        "SELECT position%s FROM cases WHERE run = :id ORDER BY position", case_columns);
    g_autofree char *variant_sql = g_strdup_printf(
        "SELECT position, place%s FROM variants WHERE run = :id ORDER BY position, place",
        variant_columns);
    json_auto_t *cases = query_run(store, case_sql, id, error);
    json_auto_t *variants = cases ? query_run(store, variant_sql, id, error) : NULL;
    if (!variants)
        return false;
    // The database is open to anyone's SQL, and a deleted row must not shift figures to other
    // cases.
    bool whole = true;
    size_t next = 0;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (cases, i, record) {
        json_t *twins = json_array();
        json_t *variant = NULL;
        while ((variant = json_array_get(variants, next)) &&
               get_number(variant, "position") == get_number(record, "position") &&
               get_number(variant, "place") == (double)json_array_size(twins)) {
            json_object_del(variant, "position");
            json_object_del(variant, "place");
            json_array_append(twins, variant);
            next++;
        }
        whole &= json_array_size(twins) > 0;
        json_object_del(record, "position");
        json_object_set_new(record, "variants", twins);
    }
    json_object_set(run, "cases", cases);
    return (whole && next == json_array_size(variants)) ||
           FAIL(error, STATUS_USAGE, "the database has lost some of the rows of run %s", id);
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
    if (!sql_script(store_db(store), "SAVEPOINT load", error))
        return NULL;
    json_auto_t *rows = query_run(store, SELECT_RUNS "WHERE id = :id", id, error);
    json_t *run = json_array_get(rows, 0);
    const bool ok = rows && (run || FAIL(error, STATUS_USAGE, "there is no run %s", id)) &&
                    load_cases(store, run, detail, error) &&
                    (detail == DETAIL_BRIEF || load_texts(store, run, error));
    sql_script(store_db(store), "RELEASE load", NULL);
    return ok ? json_incref(run) : NULL;
}

json_t *store_runs(struct store *store, GError **error) {
    return sql_query(store_db(store), SELECT_RUNS "ORDER BY date, serial", NULL, error);
}

json_t *store_results(struct store *store, const char *id, GError **error) {
    return query_run(store, "SELECT * FROM results WHERE run = :id ORDER BY position, place", id,
                     error);
}

// The ids of the runs in which a control does not hold, as the keys of an object.
static json_t *untrusted_runs(struct store *store, GError **error) {
    json_auto_t *twins = sql_query(
        store_db(store),
        "SELECT c.run, c.expected_ratio, v.ratio, v.ratio_low, v.ratio_high, v.verdict FROM cases c"
        " LEFT JOIN variants v ON v.run = c.run AND v.position = c.position AND v.place = 1"
        " WHERE c.expected_ratio IS NOT NULL",
        NULL, error);
    json_t *ids = twins ? json_object() : NULL;
    size_t i = 0;
    json_t *twin = NULL;
    json_array_foreach (twins, i, twin) {
        json_auto_t *record = json_pack("{s:O, s:[n, O]}", "expected_ratio",
                                        json_object_get(twin, "expected_ratio"), "variants", twin);
        if (!control_holds(record))
            json_object_set(ids, get_text(twin, "run"), json_true());
    }
    return ids;
}

json_t *store_reruns(struct store *store, const char *id, const char *case_name,
                     const char *variant, GError **error) {
    // CROSS JOIN fixes the order, so that each run costs a few look-ups and no scan.
    static const char sql[] =
        "WITH found AS (SELECT r.id, r.gpu, r.sm_count, r.ptxas, r.superseded_by, c.unit,"
        " c.threads, v.cost, v.ratio, v.difference, v.note || '; ' || b.note AS note, v.ptx_hash,"
        " b.variant AS baseline, b.ptx_hash AS baseline_hash FROM (" SELECT_RUNS ") r"
        " CROSS JOIN cases c ON c.run = r.id AND c.\"case\" = :case"
        " CROSS JOIN variants v ON v.run = r.id AND v.position = c.position AND v.variant = "
        ":variant"
        " CROSS JOIN variants b ON b.run = r.id AND b.position = c.position AND b.place = 0)"
        " SELECT id, cost, ratio, difference, note FROM found"
        " WHERE cost IS NOT NULL AND superseded_by IS NULL"
        " AND (gpu, sm_count, ptxas, unit, threads, ptx_hash, baseline, baseline_hash) IS (SELECT"
        " gpu, sm_count, ptxas, unit, threads, ptx_hash, baseline, baseline_hash FROM found"
        " WHERE id = :id)";
    json_auto_t *values =
        json_pack("{s:s, s:s, s:s}", "id", id, "case", case_name, "variant", variant);
    json_auto_t *rows = sql_query(store_db(store), sql, values, error);
    json_auto_t *untrusted = rows ? untrusted_runs(store, error) : NULL;
    if (!untrusted)
        return NULL;
    json_t *sound = json_array();
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (rows, i, row)
        if (!variant_is_disturbed(row) && !json_object_get(untrusted, get_text(row, "id")))
            json_array_append(sound, row);
    return sound;
}
