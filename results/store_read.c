#include "results/store_private.h"

#include "results/pick.h"
#include "results/run_file.h"

#define CONTROLS " AND expected_ratio IS NOT NULL"

// The statements that read cases into runs: ?1 is the run, and ?2 a case's name or position.
typedef struct reader {
    struct source *source;
    sqlite3_stmt *cases, *variants;
    struct columns columns;
    enum detail detail;
} Reader;

static void reader_clear(struct reader *reader) {
    sqlite3_finalize(reader->cases);
    sqlite3_finalize(reader->variants);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

// Schema 1 lacks columns that follow from the samples and texts, so those are always read.
static bool reader_init(struct reader *reader, struct source *source, const char *condition,
                        enum detail detail, GError **error) {
    g_autofree char *sql = g_strconcat("SELECT position, {columns} FROM cases WHERE run = ?1",
                                       condition, " ORDER BY position", NULL);
    *reader = (struct reader){source, .detail = detail};
    reader->columns = (struct columns){1, source->version,
                                       .no_samples = detail < DETAIL_FULL && source->version > 1,
                                       .no_counts = detail < DETAIL_COUNTED};
    reader->cases = sql_prepare(source->db, sql, &case_layout, reader->columns, error);
    if (reader->cases)
        reader->variants = sql_prepare(
            source->db,
            "SELECT place, {columns} FROM variants WHERE run = ?1 AND position = ?2 ORDER BY place",
            &variant_layout, reader->columns, error);
    return reader->variants != NULL;
}

// Steps to the next row. At the end, or on an error, the statement is left ready for another use.
static bool next_row(sqlite3_stmt *statement, GError **error) {
    const int status = *error ? SQLITE_DONE : sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        sql_complain(sqlite3_db_handle(statement), error);
    if (status != SQLITE_ROW)
        sqlite3_reset(statement);
    return status == SQLITE_ROW;
}

// The database is open to anyone's SQL.
static void get_item(sqlite3_stmt *statement, int first, const struct layout *layout,
                     struct columns columns, void *item, const struct run *run, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (!sql_get(statement, first, layout, columns, item, &cause))
        g_set_error(error, STORE_DAMAGE, 0, "the database has a damaged %s in run %s: %s",
                    layout->noun, run->id, cause->message);
}

// A deleted row must not make another variant the baseline.
static void read_variants(struct reader *reader, const struct run *run, struct case_result *c,
                          GError **error) {
    sqlite3_bind_text(reader->variants, 1, run->id, -1, SQLITE_TRANSIENT);
    sqlite3_bind_int64(reader->variants, 2, sqlite3_column_int64(reader->cases, 0));
    bool whole = true;
    while (next_row(reader->variants, error)) {
        whole &= sqlite3_column_int64(reader->variants, 0) == c->variants->len;
        get_item(reader->variants, 1, &variant_layout, reader->columns, case_add_variant(c, ""),
                 run, error);
    }
    if (!*error && (!whole || !c->variants->len))
        g_set_error(error, STORE_DAMAGE, 0, "the database has lost some of the rows of run %s",
                    run->id);
}

static bool read_texts(sqlite3 *db, struct run *run, const struct case_result *c, GError **error) {
    g_autoptr(GPtrArray) hashes = case_text_hashes(c);
    FOR_EACH (const char, hash, hashes) {
        if (run_text(run, hash))
            continue;
        json_auto_t *values = json_pack("{s:s}", "hash", hash);
        json_auto_t *rows =
            sql_query(db, "SELECT text FROM texts WHERE hash = :hash", values, error);
        if (!rows)
            return false;
        if (json_array_size(rows))
            g_hash_table_insert(run->texts, g_strdup(hash),
                                g_strdup(get_text(json_array_get(rows, 0), "text")));
    }
    return true;
}

static bool read_cases(struct reader *reader, struct run *run, GError **error) {
    GError *cause = NULL;
    sqlite3_bind_text(reader->cases, 1, run->id, -1, SQLITE_TRANSIENT);
    while (next_row(reader->cases, &cause)) {
        g_autoptr(CaseResult) c = layout_new(&case_layout);
        get_item(reader->cases, 1, &case_layout, reader->columns, c, run, &cause);
        read_variants(reader, run, c, &cause);
        if (cause ||
            (!reader->columns.no_samples && !read_texts(reader->source->db, run, c, &cause)))
            continue;
        if (reader->source->version == 1)
            case_upgrade(run, c);
        if (reader->detail < DETAIL_FULL)
            g_hash_table_remove_all(run->texts);
        g_ptr_array_add(run->cases, g_steal_pointer(&c));
    }
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

// Which runs to read, and which of their cases.
struct wish {
    const char *id;         // that run, with all its cases; else every run, with its controls
    const char *case_name;  // that run has only this case
    const struct run *like; // only those of its GPU model
    bool for_picking;       // only imported runs get their controls
    enum detail detail;
};

static GPtrArray *read_runs(struct source *source, const struct wish *wish, GError **error) {
    const struct columns columns = {1, .last_format = source->version};
    g_autofree char *sql = g_strconcat("SELECT origin, serial, {columns} FROM runs",
                                       wish->id     ? " WHERE id = ?1"
                                       : wish->like ? " WHERE (gpu, sm_count) = (?1, ?2)"
                                                    : "",
                                       NULL);
    g_autoptr(sqlite3_stmt) statement = sql_prepare(source->db, sql, &run_layout, columns, error);
    if (!statement)
        return NULL;
    if (wish->id)
        sqlite3_bind_text(statement, 1, wish->id, -1, SQLITE_STATIC);
    if (wish->like) {
        sqlite3_bind_text(statement, 1, wish->like->gpu, -1, SQLITE_STATIC);
        sqlite3_bind_int64(statement, 2, wish->like->sm_count);
    }
    g_autoptr(GPtrArray) runs = run_array_new();
    GError *cause = NULL;
    while (next_row(statement, &cause)) {
        struct run *run = run_create();
        g_ptr_array_add(runs, run);
        while (run->origin < ORIGIN_PUBLISHED &&
               g_strcmp0(origin_names[run->origin], (char *)sqlite3_column_text(statement, 0)) != 0)
            run->origin++;
        run->arrival = sqlite3_column_int64(statement, 1);
        get_item(statement, 2, &run_layout, columns, run, run, &cause);
    }
    if (cause)
        g_propagate_error(error, cause);
    return cause ? NULL : g_steal_pointer(&runs);
}

// A damaged run stays in a list, short of cases, and says what is wrong when it is loaded.
static bool read_some_cases(struct source *source, GPtrArray *runs, const struct wish *wish,
                            const char *condition, GError **error) {
    g_auto(Reader) reader = {.cases = NULL};
    bool ok = reader_init(&reader, source, condition, wish->detail, error);
    if (ok && sqlite3_bind_parameter_count(reader.cases) == 2)
        sqlite3_bind_text(reader.cases, 2, wish->case_name, -1, SQLITE_STATIC);
    FOR_EACH (struct run, run, runs) {
        g_autoptr(GError) cause = NULL;
        if (!ok || (wish->for_picking && run->origin != ORIGIN_IMPORTED) ||
            read_cases(&reader, run, &cause) || (!wish->id && cause->domain == STORE_DAMAGE))
            continue;
        g_propagate_error(error, g_steal_pointer(&cause));
        ok = false;
    }
    return ok;
}

// Within a savepoint, queries take one lock, and see one state of a run that is being measured.
static GPtrArray *read_source(struct source *source, const struct wish *wish, GError **error) {
    if (!sql_script(source->db, "SAVEPOINT reading", error))
        return NULL;
    g_autoptr(GPtrArray) runs = !source_check(source, error) ? NULL
                                : source->version            ? read_runs(source, wish, error)
                                                             : run_array_new();
    const char *condition = wish->case_name ? " AND \"case\" = ?2" : wish->id ? "" : CONTROLS;
    const bool ok = runs && (!runs->len || read_some_cases(source, runs, wish, condition, error));
    sql_script(source->db, "RELEASE reading", NULL);
    return ok ? g_steal_pointer(&runs) : NULL;
}

// Another card's run adds to a run, and replaces it only if the catalogue has since been revised or
// has grown.
static void find_successor(struct source *shipped, struct run *run) {
    if (!shipped->successors)
        shipped->successors =
            sql_query(shipped->db,
                      "WITH sized AS (SELECT r.*, count(run) + total(revision) AS size"
                      " FROM runs r LEFT JOIN cases ON run = id GROUP BY id)"
                      " SELECT old.id, new.id AS successor"
                      " FROM sized old JOIN sized new ON new.gpu = old.gpu AND new.date > old.date"
                      " WHERE new.complete AND new.\"filter\" IS NULL"
                      " AND ((new.uuid, new.ptxas) = (old.uuid, old.ptxas) OR new.size > old.size)"
                      " ORDER BY new.date DESC",
                      NULL, NULL);
    const json_t *newest = find_by(shipped->successors, "id", run->id);
    if (newest)
        run->superseded_by = g_strdup(get_text(newest, "successor"));
}

static int oldest_first(const void *a, const void *b) {
    const struct run *x = *(struct run *const *)a;
    const struct run *y = *(struct run *const *)b;
    const int order = strcmp(x->date, y->date);
    return order ? order : (x->arrival > y->arrival) - (x->arrival < y->arrival);
}

static GPtrArray *read_store(struct store *store, struct wish wish, GError **error) {
    const GPtrArray *sources = store_sources(store, error);
    if (!sources)
        return NULL;
    g_autoptr(GPtrArray) all = run_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = sources->len; i-- > 0 && !(wish.id && all->len);) {
        g_autoptr(GPtrArray) runs = read_source(sources->pdata[i], &wish, error);
        if (!runs)
            return NULL;
        for (unsigned r = runs->len; r-- > 0;) {
            struct run *run = runs->pdata[r];
            if (g_hash_table_contains(seen, run->id))
                continue;
            g_hash_table_add(seen, run->id);
            run->arrival += (long)i << 32;
            if (run->origin == ORIGIN_PUBLISHED)
                find_successor(sources->pdata[0], run);
            g_ptr_array_add(all, g_ptr_array_steal_index(runs, r));
        }
    }
    g_ptr_array_sort(all, oldest_first);
    return g_steal_pointer(&all);
}

GPtrArray *store_runs(struct store *store, GError **error) {
    return read_store(store, (struct wish){.id = NULL}, error);
}

GPtrArray *store_candidates(struct store *store, GError **error) {
    return read_store(store, (struct wish){.for_picking = true}, error);
}

GPtrArray *store_runs_like(struct store *store, const struct run *run, GError **error) {
    return read_store(store, (struct wish){.like = run}, error);
}

// Takes `found`.
static struct run *only_run(GPtrArray *found, const char *id, GError **error) {
    g_autoptr(GPtrArray) runs = found;
    if (runs && !runs->len)
        g_set_error(error, STORE_UNKNOWN, 0, "there is no run %s", id);
    return runs && runs->len ? g_ptr_array_steal_index(runs, 0) : NULL;
}

struct run *source_load_run(struct source *source, const char *id, GError **error) {
    return only_run(read_source(source, &(struct wish){id, .detail = DETAIL_FULL}, error), id,
                    error);
}

struct run *store_load_run(struct store *store, const char *id, enum detail detail,
                           GError **error) {
    return only_run(read_store(store, (struct wish){id, .detail = detail}, error), id, error);
}

struct run *store_load_case(struct store *store, const char *id, const char *case_name,
                            GError **error) {
    return only_run(read_store(store, (struct wish){id, .case_name = case_name}, error), id, error);
}

struct run *store_load_named(struct store *store, const char *name, enum detail detail,
                             GError **error) {
    g_autoptr(GPtrArray) runs = store_candidates(store, error);
    const struct run *picked = runs ? run_pick(runs, name, error) : NULL;
    struct run *run = picked ? store_load_run(store, picked->id, detail, error) : NULL;
    if (run)
        run->stands_for_model = run_names_model(runs, name, picked);
    return run;
}
