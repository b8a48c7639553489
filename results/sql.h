// SQLite with JSON going in and out. Values are only ever bound, never spliced into a statement.
#pragma once

#include "base/error.h"
#include "base/json.h"

#include <sqlite3.h>

// Runs one statement, and returns its rows as an array of objects. `:name` is bound to that member
// of `values`, which may be NULL. A column declared JSON_TEXT or BOOLEAN comes back as such.
json_t *sql_query(sqlite3 *db, const char *sql, const json_t *values, GError **error);

// The same for its effect alone.
bool sql_run(sqlite3 *db, const char *sql, const json_t *values, GError **error);

// Runs statements that take no values.
bool sql_script(sqlite3 *db, const char *sql, GError **error);

// Ends a transaction: commits if `ok`, else rolls back. Returns whether it committed.
bool sql_finish(sqlite3 *db, bool ok, GError **error);
