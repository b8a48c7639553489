#include "results/sql.h"

static bool complain(sqlite3 *db, GError **error) {
    return FAIL(error, STATUS_USAGE, "database %s: %s", sqlite3_db_filename(db, "main"),
                sqlite3_errmsg(db));
}

static int bind(sqlite3_stmt *statement, int index, const json_t *value) {
    if (json_is_string(value))
        return sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    if (json_is_real(value))
        return sqlite3_bind_double(statement, index, json_real_value(value));
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, index,
                                  json_integer_value(value) + json_is_true(value));
    if (json_is_array(value) || json_is_object(value))
        return sqlite3_bind_text(
            statement, index, json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15)), -1, free);
    return sqlite3_bind_null(statement, index);
}

static json_t *column_value(sqlite3_stmt *statement, int column) {
    const char *declared = sqlite3_column_decltype(statement, column);
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        if (g_strcmp0(declared, "BOOLEAN") == 0)
            return json_boolean(sqlite3_column_int(statement, column));
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    case SQLITE_TEXT: {
        // As from a run file, so that a run is the same whether it was measured or imported.
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return g_strcmp0(declared, "JSON_TEXT") == 0
                   ? json_loads(text, JSON_DECODE_INT_AS_REAL, NULL)
                   : json_string(text);
    }
    default:
        return json_null();
    }
}

json_t *sql_query(sqlite3 *db, const char *sql, const json_t *values, GError **error) {
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    for (int i = 1; status == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++)
        status = bind(statement, i,
                      json_object_get(values, sqlite3_bind_parameter_name(statement, i) + 1));
    json_auto_t *rows = json_array();
    while ((status == SQLITE_OK || status == SQLITE_ROW) &&
           (status = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            json_object_set_new_nocheck(row, sqlite3_column_name(statement, column),
                                        column_value(statement, column));
        json_array_append_new(rows, row);
    }
    const bool ok = status == SQLITE_DONE || complain(db, error);
    sqlite3_finalize(statement);
    return ok ? json_incref(rows) : NULL;
}

bool sql_run(sqlite3 *db, const char *sql, const json_t *values, GError **error) {
    json_auto_t *rows = sql_query(db, sql, values, error);
    return rows != NULL;
}

bool sql_script(sqlite3 *db, const char *sql, GError **error) {
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || complain(db, error);
}

bool sql_finish(sqlite3 *db, bool ok, GError **error) {
    if (ok && sql_script(db, "COMMIT", error))
        return true;
    sql_script(db, "ROLLBACK", NULL);
    return false;
}
