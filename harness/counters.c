// The events of a long launch less those of a short one, per operation, against the declared.
#include "harness/counters.h"

#include "harness/counter_names.h"
#include "harness/measure.h"
#include "results/statistics.h"

// Counted at length, the long launch has this many times the short one's trips, so that events
// which vary from launch to launch are small beside the difference.
enum { LONG_FACTOR = 9 };

// `launches` are the short and the long one, and `events` what was counted in each.
static void judge(const struct planned_case *planned, const struct launch *launches,
                  double (*events)[COUNTERS], struct case_result *result) {
    const struct bench_case *c = planned->c;
    const unsigned v = launches->variant;
    const double ops = case_ops(c) * (launches[1].trips - launches[0].trips);
    struct variant_result *variant = case_add_variant(result, c->variants[v].name);
    bool failed = false;
    bool unchecked = false;
    for (enum counter counter = 0; counter < COUNTERS; counter++) {
        struct declared_count declared = c->variants[v].counts[counter];
        const char *metric = counter_metric(counter, 0);
        const double found = (events[1][counter] - events[0][counter]) /
                             (ops * (counter == COUNT_CYCLES ? 1 : c->shape.blocks));
        if (declared.rule == RULE_AS_AUDITED)
            declared.per_op =
                (double)audited_events(planned->kernels[v], counter) / c->shape.ops_per_trip;
        if (counter == COUNT_CYCLES) // what %clock64 made of the same launches
            declared.per_op = (launches[1].slowest_cycles - launches[0].slowest_cycles) / ops;
        if (declared.rule == RULE_NONE || (isnan(found) && declared.rule == RULE_RECORD))
            continue;
        if (isnan(found)) {
            unchecked = true;
            variant_note(variant, "%s cannot be read on this GPU", metric);
            continue;
        }
        if (!variant_add_count(variant, metric, found, declared.rule, declared.per_op)) {
            failed = true;
            variant_note(variant, "%s is %.7g per operation, not %s %g", metric, found,
                         rule_names[declared.rule], declared.per_op);
        }
    }
    variant->counters = failed ? PROOF_FAIL : unchecked ? PROOF_UNCHECKED : PROOF_PASS;
}

#define BIT(counter) (1U << COUNT_##counter)

static uint32_t declared_counters(const struct bench_case *c) {
    uint32_t declared = 0;
    for (unsigned v = 0; v < c->variant_count; v++)
        for (enum counter counter = 0; counter < COUNTERS; counter++)
            declared |= (uint32_t)(c->variants[v].counts[counter].rule != RULE_NONE) << counter;
    return declared;
}

// A sample's two launches will mostly do, but not for DRAM, which other traffic reaches too.
static unsigned trips_to_count(const struct measurement *m, bool at_length, bool longer) {
    if (at_length || declared_counters(m->c) & (BIT(DRAM_READS) | BIT(DRAM_WRITES)))
        return m->trips * (longer ? LONG_FACTOR : 1);
    return sampler_short_trips(m) + (longer ? m->trips : 0);
}

// Changing to another set is slow, and so is each further pass. On an H100 the first five of these
// take one pass, the next two take two, and the eighth takes three.
uint32_t counters_mask(const struct bench_case *c) {
    enum {
        LOADS = BIT(GENERIC_LOADS) | BIT(GLOBAL_LOADS),
        SHARED = BIT(SHARED_LOADS) | BIT(SHARED_WAVEFRONTS),
        BEYOND_L1 = BIT(L2_SECTORS) | BIT(L2_MISSES) | BIT(DRAM_READS),
        ALL_ATOMICS = BIT(ATOMICS) | BIT(SHARED_ATOMICS) | BIT(GLOBAL_REDUCTIONS),
        STORES_OFF_SM =
            BIT(GLOBAL_STORES) | BIT(LOCAL_STORES) | BIT(DRAM_WRITES) | BIT(CLUSTER_REQUESTS),
    };
    static const uint32_t sets[] = {
        LOADS | SHARED | BIT(INSTRUCTIONS) | BIT(L1_HITS),
        LOADS | BIT(LOCAL_LOADS) | BIT(L1_SECTORS) | BIT(L1_HITS) | BIT(L2_SECTORS) |
            BIT(DRAM_READS),
        BIT(ATOMICS) | BIT(SHARED_ATOMICS) | BIT(SHARED_WAVEFRONTS),
        LOADS | BIT(GENERIC_STORES) | BIT(SHARED_STORES) | BIT(SHARED_WAVEFRONTS) | BIT(L1_HITS) |
            BIT(L2_MISSES),
        (STORES_OFF_SM & ~BIT(CLUSTER_REQUESTS)) | BIT(GENERIC_LOADS) | BIT(GENERIC_STORES) |
            BIT(L1_SECTORS) | BIT(L2_SECTORS),
        LOADS | SHARED | ALL_ATOMICS | BIT(L1_HITS) | BEYOND_L1,
        ~(uint32_t)(ALL_ATOMICS | STORES_OFF_SM),
        ~(uint32_t)(ALL_ATOMICS | BIT(INSTRUCTIONS) | BIT(LOCAL_LOADS) | BIT(CONSTANT_LOADS) |
                    BIT(L1_HITS)),
        ~0U,
    };
    const uint32_t needed = declared_counters(c);
    const uint32_t *set = sets;
    while (needed & ~(*set | BIT(CYCLES)))
        set++;
    return *set | BIT(CYCLES);
}

struct pass {
    unsigned count;
    bool at_length;
    struct measurement cases[MAX_COUNTED_VARIANTS];
    struct launch launches[MAX_COUNTED_LAUNCHES]; // a short and a long one for each variant
};

// Calibrating also brings the code and data into the caches. Every pass has the first one's trips,
// and the first one's clocks are kept, as CUPTI counts cycles in that pass.
static bool replay(void *context, GError **error) {
    struct pass *pass = context;
    struct launch *kept = pass->launches;
    for (struct measurement *m = pass->cases; m < pass->cases + pass->count; m++) {
        if (!measurement_stage(m, error) || !sampler_calibrate(m, false, error))
            return false;
        for (unsigned k = 0; k < 2 * m->count; k++, kept++) {
            g_assert(kept < pass->launches + MAX_COUNTED_LAUNCHES);
            const unsigned trips =
                kept->trips ? kept->trips : trips_to_count(m, pass->at_length, k % 2);
            struct launch launch = {m->variants[k / 2], trips, m->first, .by_sm = true};
            m->first += trips;
            if (!gpu_launch_counted(m->gpu, &launch, error))
                return false;
            if (!kept->trips)
                *kept = launch;
        }
    }
    return true;
}

GPtrArray *counters_prove(struct gpu *gpu, const struct plan *plan, const struct batch *batch,
                          GError **error) {
    struct pass pass = {.count = batch->count, .at_length = batch->at_length};
    for (unsigned i = 0; i < batch->count; i++)
        measurement_init(&pass.cases[i], gpu, &plan->cases[batch->cases[i]], 0);
    double events[MAX_COUNTED_LAUNCHES][COUNTERS];
    const uint32_t mask = counters_mask(plan->cases[batch->cases[0]].c);
    const bool ok = gpu_count(gpu, mask, replay, &pass, events, error);
    GPtrArray *results =
        ok ? g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free) : NULL;
    for (unsigned i = 0, at = 0; i < batch->count; i++) {
        struct measurement *m = &pass.cases[i];
        if (ok)
            g_ptr_array_add(results, case_result_new(m->c->name, m->c->metric));
        for (unsigned v = 0; ok && v < m->count; v++, at += 2)
            judge(m->planned, &pass.launches[at], &events[at], results->pdata[i]);
        measurement_clear(m);
    }
    return results;
}
