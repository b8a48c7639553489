// A variant against its baseline: what there is to show of it, and with which caveats.
#pragma once

#include "results/run.h"

// A variant with its run, its case and that case's baseline, all borrowed.
struct finding {
    const struct run *run;
    const struct case_result *c;
    const struct variant_result *variant, *baseline;
};

// A NULL `variant` means "generic". Members that the run lacks are NULL.
struct finding finding_in(const struct run *run, const char *case_name, const char *variant);
struct finding finding_of(const struct run *run, const struct case_result *c, const char *variant);
struct finding finding_at(const struct run *run, const struct case_result *c, size_t place);

// The same variant in the published figures of the run's model, if those are of the same work.
struct finding finding_of_model(struct finding finding);

// Whether it is a generic variant against an explicit baseline.
bool finding_is_twin(struct finding finding);

// Whether registers are its case's subject, and known for the variant and its baseline.
bool finding_is_about_registers(struct finding finding);

// The runs that its variant's cards were measured in, borrowed.
GPtrArray *finding_backers(struct finding finding);

// Orders an array of struct finding by their ratios.
int finding_dearest_first(const void *a, const void *b);

// What it is cited as: a baseline's cost, a conversion's difference, or else a ratio.
enum quantity finding_quantity(struct finding finding);

// False if there is no such figure to show, as for an invalid variant or a comparison with an
// invalid baseline.
bool finding_interval(struct finding finding, enum quantity quantity, struct interval *interval);

enum caveat {
    CAVEAT_UNCHECKED = 1 << 0,
    CAVEAT_DISTURBED = 1 << 1,
    CAVEAT_UNSTEADY = 1 << 2,
    CAVEAT_HOST = 1 << 3,
    CAVEAT_INVALID = 1 << 4,
};

// The caveats of a quantity. A ratio or difference also has those of the baseline.
unsigned finding_caveats(struct finding finding, enum quantity quantity);
