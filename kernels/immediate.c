// Constants at addresses that are known when assembling. See immediate.ptx.
#include "kernels/place.h"

#include <string.h>

enum { TERMS = 128, LARGEST_TERM = 7 };

static void declare(struct catalogue *catalogue) {
    struct bench_case *c =
        case_add(catalogue, METRIC_THROUGHPUT, NULL, 0, "load/const/immediate/throughput");
    case_about(c, "an addition of a constant at a fixed address");
    place_case(c, catalogue, TARGET_CONST, (size_t)TERMS * 8);
    c->shape.threads = 1024;
    c->shape.ops_per_trip = TERMS;
    c->shape.max_trips = (1U << 23) / (TERMS * LARGEST_TERM); // the sums stay exact
    c->other_instructions = 16 + TERMS;

    struct variant *v = place_variant(c, TARGET_CONST, "explicit", false);
    variant_holds(v, "FADD", 0, TERMS, TERMS);
    variant_counts(v, COUNT_INSTRUCTIONS, RULE_AS_AUDITED, 0);
    v->constant_operands = TERMS / 8; // ptxas may keep the others in registers

    v = place_variant(c, TARGET_CONST, "generic", true);
    variant_runs(c, v, "LD", 32, TERMS);
    variant_holds(v, "FADD", 0, TERMS, TERMS);
    variant_counts(v, COUNT_L1_SECTORS, RULE_NEAR, 1);
    place_routed(c);
}

static unsigned term(unsigned i) {
    return i % LARGEST_TERM + 1;
}

static void fill(const struct bench_case *c G_GNUC_UNUSED, struct inputs *inputs) {
    for (unsigned i = 0; i < TERMS; i++)
        memcpy(&inputs->table[(size_t)2 * i], &(float){(float)term(i)}, sizeof(float));
}

static void reference(const struct bench_case *c, struct trial *trial) {
    uint32_t sum = 0;
    for (unsigned i = 0; i < TERMS; i++)
        sum += term(i) * trial->trips;
    for (unsigned t = 0; t < c->shape.threads; t++)
        trial->results[t] = sum;
}

const struct family immediate_family = {"immediate.ptx", declare, fill, reference, NULL};
