// What a RUN argument means.
#pragma once

#include "results/run.h"

// Picks from store_runs(), and returns the run, borrowed. `name` is one of:
//   latest               the newest run measured into this database
//   words of a GPU name  its newest complete, unfiltered run: the user's own before a published
//                        one, and among published ones that of the newest ptxas. An imported one
//                        without its controls comes last
//   those and "published"  the same among the published runs alone
//   an id, or its unique prefix
//   NULL                 the latest or, if none was measured here, the GPU last published
// Letter case and spacing do not matter. "a100" could be either of the last two; the GPU wins.
const struct run *run_pick(const GPtrArray *runs, const char *name, GError **error);

// The name that picks the published figures of a run's GPU. Interned.
const char *run_published_name(const struct run *run);

// Whether `picked` is a published run that `name` reached through its GPU, and not by its id.
bool run_names_model(const GPtrArray *runs, const char *name, const struct run *picked);

// A run that whoever said `name` may have meant in place of `picked`, or NULL: one that was stored
// after it, and imported if the name is `latest`, or of that model if it is a GPU's. Those in
// `others` are known to be meant for something else.
const struct run *run_rival(const GPtrArray *runs, const char *name, const struct run *picked,
                            GPtrArray *others);
