// Opening the database, and its schema.
#include "results/store_private.h"

#include "base/embedded.h"
#include "base/tool.h"

enum { APPLICATION_ID = 0x41444452, BUSY_TIMEOUT_MS = 60000 }; // "ADDR"

struct store {
    sqlite3 *db;
};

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
