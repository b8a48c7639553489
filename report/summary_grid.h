// The summary's table: a row for each subject, and a column for each run or model.
#pragma once

#include "report/subjects.h"

// The mark that only this table has. It follows enum caveat, and shares its set.
enum { MARK_UNRESOLVED = CAVEAT_INVALID << 1 };

typedef struct grid {
    GPtrArray *columns;  // those with a figure, as far as they fit
    GPtrArray *left_out; // the runs that did not fit
    GPtrArray *rows;
    unsigned columns_wide, label_width;
    unsigned held_to_range; // figures of a card that were held against its model's range
    unsigned outside;       // those of them that lie beyond it
} Grid;

// The rows are the subjects that one of `runs` has. `models` only stand beside them. It borrows
// all three.
struct grid *grid_new(const GPtrArray *runs, const GPtrArray *models, const GArray *subjects,
                      unsigned columns_wide);
void grid_free(struct grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

const struct run *grid_run(const struct grid *grid, unsigned column);

// Adds the heading and at most `most` rows to `lines`: the user's own cases, and then those
// furthest from their baselines. Returns the caveats and marks of what it shows.
unsigned grid_write(const struct grid *grid, unsigned most, GPtrArray *lines);
