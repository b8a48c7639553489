// A comparison as people read it, in the table and Markdown formats.
#pragma once

#include "results/table.h"

// What differs in the provenance of an array of runs. The caller frees it.
char *provenance_text(enum format format, const json_t *runs);

// `rows` is compare_rows() of the two runs. The lists that follow the changes are cut short unless
// `all`. The caller frees it.
char *comparison_text(enum format format, const json_t *before, const json_t *after,
                      const json_t *rows, bool all);
