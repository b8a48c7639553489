// Pooling the runs of one GPU model, to say what another card would give. docs/method.md has the
// rule.
#pragma once

#include "results/store.h"

// Sets `cards` in each variant of the run, or of its one case, from one sound run of each card that
// has the same machine code and method. The card `without`, if any, is left out. A run that stands
// for its model also takes those figures as its own.
bool cards_pool(struct store *store, struct run *run, const char *case_name, const char *without,
                GError **error);

// A published run in brief, as the figures of its model.
struct run *cards_load_model(struct store *store, const char *id, GError **error);

// Sets run->model, if any run of its model is published and it does not stand for that itself.
bool cards_add_model(struct store *store, struct run *run, GError **error);

// The median of some cards' figures, within the range to expect on another card. One gives none.
struct interval cards_range(const struct interval *figures, unsigned count);
