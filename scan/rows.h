// What a scan found, as rows for table_text().
#pragma once

#include "results/price.h"
#include "scan/function.h"

// A row for each kind of access in a function, priced from `run` unless that is NULL. People get
// the brief columns, under the function's name.
extern const char *const scan_columns[], *const scan_brief_columns[];
json_t *scan_rows(const struct function *function, const json_t *run);

// A row for each kind of generic access in any of the functions, with its prices in words.
extern const char *const scan_price_columns[];
json_t *scan_price_rows(const GPtrArray *functions, const json_t *run);

// The sentences that say how to read the counts and prices. The caller frees the array.
GPtrArray *scan_notes(const GPtrArray *functions, const json_t *run);
