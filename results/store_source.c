// Connecting to one file, and telling which schema it has.
#include "results/store_private.h"

enum { READERS_PATIENCE_MS = 60000 };

// No two threads use a source at once.
struct source *source_connect(const char *name, int flags, GError **error) {
    g_autoptr(Source) source = g_new0(struct source, 1);
    if (sqlite3_open_v2(name, &source->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        const int cause = sqlite3_system_errno(source->db);
        error_set(error, STATUS_USAGE, "database %s: %s", name,
                  cause ? g_strerror(cause) : sqlite3_errmsg(source->db));
        return NULL;
    }
    sqlite3_busy_timeout(source->db, READERS_PATIENCE_MS);
    return g_steal_pointer(&source);
}

void source_close(struct source *source) {
    sqlite3_close(source->db);
    g_clear_pointer(&source->copy, workspace_free);
    json_decref(source->successors);
    g_free(source);
}

bool source_check(struct source *source, GError **error) {
    json_auto_t *rows = sql_query(
        source->db,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects"
        " FROM pragma_application_id, pragma_user_version",
        NULL, error);
    if (!rows)
        return false;
    const json_t *row = json_array_get(rows, 0);
    const char *path = sqlite3_db_filename(source->db, "main");
    const double application = get_number(row, "application_id");
    source->version = (int)get_number(row, "user_version");
    if (get_number(row, "objects") == 0 && application == 0 && source->version == 0)
        return true;
    if (application != APPLICATION_ID)
        return FAIL(error, STATUS_USAGE, "%s is a database of some other program", path);
    return source->version <= SCHEMA_VERSION ||
           FAIL(error, STATUS_USAGE,
                "%s has schema version %d, and this addrbench knows only %d; use a newer "
                "addrbench, or another file with --db",
                path, source->version, SCHEMA_VERSION);
}
