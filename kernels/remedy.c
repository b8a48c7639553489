// Fixes for a generic pointer (remedy.ptx), and the size of shared pointers (width.ptx). Both walk
// a ring of NODES lines: one chain for latency, or several in every thread for throughput.
#include "kernels/place.h"

enum { NODES = 31, STEP = 12, LINE = 128, OPS = 16 };

struct walk {
    unsigned chains;
};

static struct bench_case *add_walk(struct catalogue *catalogue, const char *family,
                                   enum target target, enum metric metric, unsigned chains) {
    const struct walk walk = {metric == METRIC_LATENCY ? 1 : chains};
    struct bench_case *c = case_add(catalogue, metric, &walk, sizeof walk, "%s/%s/b32/%s", family,
                                    target_facts(target)->name, metric_name(metric));
    place_case(c, catalogue, target, (size_t)2 * NODES * LINE);
    c->shape.threads = metric == METRIC_LATENCY ? WARP : 1024;
    c->shape.ops_per_trip = OPS;
    bind_number(c->bindings, "chains", walk.chains);
    bind_number(c->bindings, "links", OPS / walk.chains);
    return c;
}

static struct variant *add_remedy(struct bench_case *c, enum target target, const char *name,
                                  const char *opcode) {
    struct variant *v = place_variant(c, target, name, true);
    bind_text(v->bindings, "remedy", name);
    variant_runs(c, v, opcode, 32, OPS);
    return v;
}

static void add_remedies(struct catalogue *catalogue, enum target target, enum metric metric) {
    const char *load = target_facts(target)->load;
    const char *untaken = target == TARGET_SHARED ? "LDG" : "LDS";
    struct bench_case *c = add_walk(catalogue, "remedy", target, metric, 4);
    case_about(c, "a load at a run-time offset from a pointer to %s that arrived generic",
               target_facts(target)->about);
    c->question = 6;
    c->other_instructions = 16 + 10 * OPS;
    add_remedy(c, target, "explicit", load); // one cvta.to, before the loop
    add_remedy(c, target, "generic", "LD");
    add_remedy(c, target, "cvta-each", load);
    struct variant *tested = add_remedy(c, target, "test-each", load);
    variant_holds(tested, untaken, 32, OPS, OPS);
    variant_holds(tested, "QSPC", 0, OPS, OPS);
    variant_holds(add_remedy(c, target, "test-per-trip", load), untaken, 32, OPS, OPS);
    place_reaches(c, target, false, target == TARGET_SHARED ? 1 : 4);
    if (target == TARGET_SHARED) // a space test is counted as wavefronts too
        variant_counts(tested, COUNT_SHARED_WAVEFRONTS, RULE_AT_LEAST, 1);
}

static void declare_remedies(struct catalogue *catalogue) {
    for (enum metric metric = METRIC_LATENCY; metric <= METRIC_THROUGHPUT; metric++) {
        add_remedies(catalogue, TARGET_SHARED, metric);
        add_remedies(catalogue, TARGET_L1, metric);
    }
}

static struct variant *add_width(struct bench_case *c, const char *name, bool generic,
                                 unsigned bits, const char *opcode, unsigned loaded_bits) {
    struct variant *v = place_variant(c, TARGET_SHARED, name, generic);
    bind_number(v->bindings, "bits", bits);
    variant_runs(c, v, opcode, loaded_bits, OPS);
    variant_counts(v, COUNT_SHARED_WAVEFRONTS, RULE_NEAR, bits / 32.0);
    return v;
}

static void declare_widths(struct catalogue *catalogue) {
    for (enum metric metric = METRIC_LATENCY; metric <= METRIC_THROUGHPUT; metric++) {
        struct bench_case *c = add_walk(catalogue, "pointer-width", TARGET_SHARED, metric, 8);
        case_about(c, "a step along a linked list in shared memory");
        c->question = 7;
        c->other_instructions = 16 + 4 * OPS;
        bind_number(c->bindings, "nodes", NODES);
        bind_number(c->bindings, "step", STEP);
        add_width(c, "explicit", false, 32, "LDS", 32);
        add_width(c, "explicit-64", false, 64, "LDS", 0); // ptxas is free to narrow it
        add_width(c, "generic", true, 64, "LD", 0);       // and the last of these
        bind_number(add_width(c, "cvta-each", false, 32, "LD", 32)->bindings, "widen", true);
    }
}

static void fill(const struct bench_case *c, struct inputs *inputs) {
    for (unsigned i = 0; i < NODES * WARP; i++)
        inputs->data[i] = (i / WARP + STEP) % NODES * LINE;
    for (unsigned t = 0; t < c->shape.threads; t++)
        inputs->lanes[t].offset = t % WARP * 4;
}

static void reference(const struct bench_case *c, struct trial *trial, unsigned scale) {
    const struct walk *walk = c->axes;
    uint32_t result = 0;
    for (unsigned k = 0; k < walk->chains; k++)
        result = result * 33 + (k + trial->trips * (OPS / walk->chains) * STEP) % NODES * scale;
    for (unsigned t = 0; t < c->shape.threads; t++)
        trial->results[t] = result;
}

static void remedy_reference(const struct bench_case *c, struct trial *trial) {
    reference(c, trial, LINE);
}

static void width_reference(const struct bench_case *c, struct trial *trial) {
    reference(c, trial, 1);
}

const struct family remedy_family = {"remedy.ptx", declare_remedies, fill, remedy_reference, NULL};
const struct family width_family = {"width.ptx", declare_widths, fill, width_reference, NULL};
