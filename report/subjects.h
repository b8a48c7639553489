// The subjects that come from runs, and not from the outline. Each returns an array of them.
#pragma once

#include "report/figures.h"
#include "report/outline.h"
#include "report/standing.h"

// Every variant that has a baseline, or is alone, in the timed cases but for the controls. Unless
// `own`, its words are the case's name. `filter` may be NULL.
GArray *subjects_of_runs(const GPtrArray *runs, const GRegex *filter, bool own);

// The rows that the outline gives the headline. Those were chosen on other GPUs, so each run's
// dearest generic twin joins them, and a few more that are steep.
GArray *subjects_of_headline(const GPtrArray *runs);

// The cases that `filter` selects; without one, those of the filtered runs; and for whole runs the
// rows of the outline's questions, one more steep twin as above, and the own cases.
GArray *subjects_of_summary(const GPtrArray *runs, const GRegex *filter);
