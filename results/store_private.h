// What the files of the store share.
#pragma once

#include "results/sql.h"
#include "results/store.h"

// The fields' names, each between `before` and `after`, with a comma in front. The caller frees it.
char *field_list(const struct field *fields, const char *before, const char *after,
                 enum detail detail);

// Runs a statement with `id` bound to :id.
json_t *query_run(struct store *store, const char *sql, const char *id, GError **error);

// Reads in the shipped run files that the database has not seen.
bool import_published(struct store *store, GError **error);
