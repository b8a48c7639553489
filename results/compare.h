// What differs between two runs. docs/comparing.md gives the rules and the columns.
#pragma once

#include "results/run.h"

// Rows for table_text(), one for each fact of provenance in which an array of runs differs. The
// columns are "differs" and each run's id.
json_t *provenance_rows(const json_t *runs);

// Whether two runs' SM clocks are so far apart that equal cycles are unequal times.
bool clocks_differ(const json_t *before, const json_t *after);

// A row for each timed variant of either run, the largest change first. Its "status" is:
//   changed, unchanged   both runs have figures
//   outcome              the two ended differently, as measured and invalid
//   unmeasured           neither has figures, for the same reason
//   missing, new         only `before` has the variant, or only `after`
// `filter` selects case names, and may be NULL.
extern const char *const compare_columns[];
json_t *compare_rows(const json_t *before, const json_t *after, const GRegex *filter);

// Why a row fails a gate that allows changes of up to `percent`, or NULL.
const char *compare_objection(const json_t *row, double percent);
