// The counter proof: the events of 2N trips less those of N, per operation, against the declared.
#include "harness/counter_names.h"
#include "harness/measure.h"

#include "results/statistics.h"

// A lone chain of loads makes so little DRAM traffic that the GPU's own would drown it.
enum { FAINT_TRAFFIC_FACTOR = 8 };

static const double NEAR = 0.1;

static bool obeys(enum rule rule, double found, double declared) {
    switch (rule) {
    case RULE_EXACT:
    case RULE_AS_AUDITED: // the slack is for the division only: far less than one event
        return fabs(found - declared) <= 1e-12 * declared;
    case RULE_AT_LEAST:
        return found >= declared;
    case RULE_AT_MOST:
        return found <= declared;
    case RULE_NEAR:
        return fabs(found - declared) <= NEAR * declared;
    default:
        return true;
    }
}

// `launches` are the two that `once` and `twice` were counted in.
static void judge(const struct measurement *m, const struct launch *launches, const double *once,
                  const double *twice) {
    const unsigned v = launches->variant;
    static const char *const rules[] = {"",      "exactly", "at least", "at most",
                                        "about", "exactly", "recorded"};
    const double ops = measurement_ops(m) * launches->trips;
    json_t *variant = record_variant(m->record, v);
    bool failed = false;
    bool unchecked = false;
    for (enum counter counter = 0; counter < COUNTERS; counter++) {
        struct declared_count declared = m->c->variants[v].counts[counter];
        const char *metric = counter_metric(counter, 0);
        const double found = (twice[counter] - once[counter]) /
                             (ops * (counter == COUNT_CYCLES ? 1 : m->c->shape.blocks));
        if (declared.rule == RULE_AS_AUDITED)
            declared.per_op =
                (double)audited_events(m->planned->kernels[v], counter) / m->c->shape.ops_per_trip;
        if (counter == COUNT_CYCLES) // what %clock64 made of the same launches
            declared.per_op = (launches[1].slowest_cycles - launches[0].slowest_cycles) / ops;
        if (declared.rule == RULE_NONE || (isnan(found) && declared.rule == RULE_RECORD))
            continue;
        if (isnan(found)) {
            unchecked = true;
            record_note(variant, "%s cannot be read on this GPU", metric);
            continue;
        }
        json_object_set_new(json_object_get(variant, "counts"), metric,
                            json_pack("{s:f, s:s, s:f}", "per_op", significant(found), "rule",
                                      rules[declared.rule], "declared",
                                      significant(declared.per_op)));
        if (!obeys(declared.rule, found, declared.per_op)) {
            failed = true;
            record_note(variant, "%s is %.7g per operation, not %s %g", metric, found,
                        rules[declared.rule], declared.per_op);
        }
    }
    set_text(variant, "counters", failed ? "fail" : unchecked ? "n/a" : "pass");
}

// The bits from counter `first` to counter `last`.
static uint32_t span(enum counter first, enum counter last) {
    return (2U << last) - (1U << first);
}

// Setting up for another set of counters is slow, and so is each further pass. So a set takes in
// the counters that share a pass with those it needs, which leaves few distinct sets.
uint32_t counters_mask(const struct bench_case *c) {
    const uint32_t groups[] = {
        span(COUNT_GENERIC_LOADS, COUNT_LOCAL_LOADS),
        span(COUNT_GENERIC_STORES, COUNT_LOCAL_STORES),
        span(COUNT_SHARED_WAVEFRONTS, COUNT_L2_SECTORS) |
            span(COUNT_DRAM_READS, COUNT_DRAM_WRITES) | span(COUNT_CYCLES, COUNT_CYCLES),
    };
    uint32_t mask = 0;
    for (unsigned v = 0; v < c->variant_count; v++)
        for (enum counter counter = 0; counter < COUNTERS; counter++)
            mask |= (uint32_t)(c->variants[v].counts[counter].rule != RULE_NONE) << counter;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        mask |= mask & groups[i] ? groups[i] : 0;
    return mask;
}

void counters_prove(struct measurement *m) {
    const uint32_t mask = counters_mask(m->c);
    const bool faint = m->c->metric == METRIC_LATENCY &&
                       m->c->variants[0].counts[COUNT_DRAM_READS].rule != RULE_NONE;
    const unsigned trips = m->proof_trips * (faint ? FAINT_TRAFFIC_FACTOR : 1);
    struct launch launches[2 * MAX_VARIANTS];
    double values[2 * MAX_VARIANTS][COUNTERS];
    for (unsigned i = 0; i < 2 * m->count; i++)
        launches[i] = (struct launch){
            .variant = m->variants[i / 2], .trips = trips * (1 + i % 2), .by_sm = true};
    g_autoptr(GError) error = NULL;
    const bool counted = gpu_count(m->gpu, launches, 2 * m->count, &m->first, mask, values, &error);
    for (size_t i = 0; i < m->count; i++) {
        if (counted)
            judge(m, &launches[2 * i], values[2 * i], values[2 * i + 1]);
        else
            record_note(record_variant(m->record, m->variants[i]), "counters were not checked: %s",
                        error->message);
    }
}
