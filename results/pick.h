// What a RUN argument means.
#pragma once

#include "results/run.h"

// Picks from the rows of store_runs(), and returns the row, borrowed. `name` is one of:
//   latest               the newest run measured into this database
//   words of a GPU name  its newest complete, unfiltered run: the user's own before a published
//                        one, and among published ones that of the newest ptxas
//   an id, or its unique prefix
// Letter case and spacing do not matter. "a100" could be either of the last two; the GPU wins.
const json_t *run_pick(const json_t *runs, const char *name, GError **error);
