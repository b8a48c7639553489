// One variant's result as a few sentences that a sceptic can follow up.
#pragma once

#include "results/prose.h"
#include "results/run.h"

struct citation {
    const json_t *run, *record, *variant, *baseline; // the last two may be the same
    const json_t *reruns;                            // from store_reruns(), or NULL
};

// Finds a case and variant of the run, in any letter case and with spaces for slashes. A NULL
// variant means "generic", or else the first after the baseline. A result that has nothing to
// cite, such as an invalid one, is an error, as is a name that the run lacks.
bool citation_find(const json_t *run, const char *case_name, const char *variant,
                   struct citation *citation, GError **error);

// The caller frees these.
char *citation_text(const struct citation *citation, enum markup markup);
char *citation_bibtex(const struct citation *citation);
