// A TEST DOUBLE for harness/gpu.h. It measures nothing: its times are made up, its results are the
// host reference's, and its counts are the declared ones. It is linked into the tests' own
// program, addrbench-scripted, and never into addrbench.
//
// The environment is its script:
//   SCRIPTED_NAME, SCRIPTED_GPUS, SCRIPTED_ARCH, SCRIPTED_DRIVER   what it claims to be
//   SCRIPTED_CYCLES, SCRIPTED_RATIO   the baseline's cost, and the other variants' ratio to it
//   SCRIPTED_NOISE, SCRIPTED_DRIFT    the share of jitter, and of growth with every trip. Jitter
//                              falls on the samples in their order, so give the run a --seed
//   SCRIPTED_RIPPLE            the percentage of a trip by which the baseline runs ahead or behind
//   SCRIPTED_DISTANCE          the share that a cost grows by with every stop of a tour
//   SCRIPTED_SMS               how many it has
//   SCRIPTED_NO_COUNTERS       counters cannot be read
//   SCRIPTED_DISTURBED=N       the first N looks at the GPU find another process, and slow samples
//   SCRIPTED_CAPPED=N          the first N looks find the power cap
//   SCRIPTED_UNWATCHED         what cannot be watched
//   SCRIPTED_BROKEN_CONTROL    the controls get SCRIPTED_RATIO too
// and, each naming part of the case name that it applies to:
//   SCRIPTED_FAULT, SCRIPTED_COUNTING_FAULT, SCRIPTED_CRASH, SCRIPTED_HANG, SCRIPTED_NO_MEMORY
//   SCRIPTED_WRONG_RESULT, SCRIPTED_WRONG_COUNT   for the second variant
//   SCRIPTED_COLD_START        a short launch has 40% more of the events that need not be exact
//   SCRIPTED_IGNORES_TRIPS     for a case with no reference
//   SCRIPTED_SIGNAL_COUNTING, SCRIPTED_SIGNAL_TIMING   the parent gets the signal SCRIPTED_SIGNAL
//   SCRIPTED_FAREWELL          a file that the worker then writes, once it has been told to end
#include "harness/gpu.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const double GHZ = 1.5;

struct gpu {
    const struct planned_case *planned;
    struct inputs inputs;
    struct launch last;
    uint32_t *written, *results;
    int looks;
    GRand *random;
    uint32_t mask;              // not zero once this process has counted
    double (*events)[COUNTERS]; // where the next counted launch's go
    unsigned counted;           // launches so far, short and long in turn
};

static double setting(const char *name, double fallback) {
    const char *text = g_getenv(name);
    return text ? g_ascii_strtod(text, NULL) : fallback;
}

static bool applies(const struct gpu *gpu, const char *name) {
    const char *part = g_getenv(name);
    return part && strstr(gpu->planned->c->name, part);
}

bool gpu_identify(int ordinal, struct gpu_identity *identity, GError **error) {
    *identity = (struct gpu_identity){
        .limits = {(int)setting("SCRIPTED_ARCH", 90), (unsigned)setting("SCRIPTED_SMS", 4),
                   (size_t)2 * MIB, 64 * KIB},
        .driver = "scripted",
        .driver_release = (int)setting("SCRIPTED_DRIVER", 99000),
        .device_count = (int)setting("SCRIPTED_GPUS", 1),
    };
    const char *name = g_getenv("SCRIPTED_NAME");
    g_strlcpy(identity->name, name ? name : "Scripted Test Device", sizeof identity->name);
    g_snprintf(identity->uuid, sizeof identity->uuid, "scripted-%d", ordinal);
    return ordinal < identity->device_count ||
           FAIL(error, STATUS_UNAVAILABLE, "there is no device %d", ordinal);
}

struct gpu *gpu_open(int ordinal, GError **error) {
    static struct gpu gpu;
    struct gpu_identity identity;
    gpu.random = g_rand_new_with_seed(1);
    return gpu_identify(ordinal, &identity, error) ? &gpu : NULL;
}

bool gpu_stage(struct gpu *gpu, const struct planned_case *planned, uint64_t *data_address,
               GError **error) {
    gpu->planned = planned;
    *data_address = 0x7f0010000000;
    if (applies(gpu, gpu->mask ? "SCRIPTED_SIGNAL_COUNTING" : "SCRIPTED_SIGNAL_TIMING")) {
        kill(getppid(), (int)setting("SCRIPTED_SIGNAL", SIGINT));
        while (!worker_signal)
            g_usleep(1000);
        if (g_getenv("SCRIPTED_FAREWELL"))
            g_file_set_contents(g_getenv("SCRIPTED_FAREWELL"), planned->c->name, -1, NULL);
        return FAIL(error, STATUS_FAILED, "interrupted");
    }
    if (applies(gpu, "SCRIPTED_CRASH"))
        kill(getpid(), SIGKILL);
    for (int i = 0; i < 10 && applies(gpu, "SCRIPTED_HANG"); i++) // signals cut a sleep short
        sleep(60);
    return !applies(gpu, "SCRIPTED_NO_MEMORY") ||
           FAIL(error, STATUS_UNAVAILABLE, "scripted: out of memory");
}

bool gpu_upload(struct gpu *gpu, const struct inputs *inputs, GError **error) {
    gpu->inputs = *inputs;
    return gpu_poison(gpu, error);
}

bool gpu_poison(struct gpu *gpu G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return true;
}

bool gpu_launch(struct gpu *gpu, struct launch *launches, unsigned count, GError **error) {
    const struct bench_case *c = gpu->planned->c;
    const bool control = c->expected_ratio > 0 && !g_getenv("SCRIPTED_BROKEN_CONTROL");
    const double ratio = control ? c->expected_ratio : setting("SCRIPTED_RATIO", 2);
    const double slowdown = gpu->looks < setting("SCRIPTED_DISTURBED", 0) ? 3 : 1;
    const double drift = control ? 0 : setting("SCRIPTED_DRIFT", 0);
    const double noise = control ? 0 : setting("SCRIPTED_NOISE", 0);
    const double ripple = control ? 0 : setting("SCRIPTED_RIPPLE", 0) / 100;
    for (struct launch *launch = launches; launch < launches + count; launch++) {
        const double own = setting("SCRIPTED_CYCLES", 10) * (launch->variant ? ratio : 1) *
                           (1 + setting("SCRIPTED_DISTANCE", 0) * launch->stop);
        const double trips =
            launch->cycles_allowed ? launch->cycles_allowed / (case_ops(c) * own) : launch->trips;
        const double cost = own * slowdown * (1 + drift * trips);
        launch->trips_left = launch->trips - trips;
        launch->cycles = 5000 + trips * case_ops(c) * cost *
                                    (1 + noise * g_rand_double_range(gpu->random, -1, 1));
        launch->cycles += launch->variant ? 0 : case_ops(c) * cost * ripple * sin(launch->trips);
        launch->elapsed_ns = 3000 + launch->cycles / GHZ;
        gpu->last = *launch;
    }
    const bool faults =
        applies(gpu, "SCRIPTED_FAULT") || (gpu->mask && applies(gpu, "SCRIPTED_COUNTING_FAULT"));
    return !faults || FAIL(error, STATUS_FAILED, "scripted: illegal address");
}

const uint32_t *gpu_read_results(struct gpu *gpu, GError **error G_GNUC_UNUSED) {
    g_assert(!gpu->mask); // a process that has loaded the profiler must not go on to measure
    const struct bench_case *c = gpu->planned->c;
    const size_t distinct = (size_t)case_distinct_blocks(c) * c->shape.threads;
    uint32_t *results = gpu->results =
        g_renew(uint32_t, gpu->results, (size_t)c->shape.blocks * c->shape.threads);
    // A wrong result is that of a kernel which drops a trip.
    const bool wrong = gpu->last.variant == 1 && applies(gpu, "SCRIPTED_WRONG_RESULT");
    struct trial trial = {gpu->last.trips - wrong, gpu->last.first,
                          c->variants[gpu->last.variant].extra_work, gpu->inputs, results};
    g_free(gpu->written);
    trial.inputs.data = gpu->written = g_memdup2(gpu->inputs.data, c->data.bytes);
    for (size_t i = 0; i < distinct; i++)
        results[i] = POISON;
    if (c->family->reference)
        c->family->reference(c, &trial);
    else
        results[0] = applies(gpu, "SCRIPTED_IGNORES_TRIPS") ? 1 : trial.trips;
    for (size_t i = distinct; i < (size_t)c->shape.blocks * c->shape.threads; i++)
        results[i] = results[i - distinct];
    return results;
}

const uint32_t *gpu_read_data(struct gpu *gpu, size_t copy G_GNUC_UNUSED,
                              GError **error G_GNUC_UNUSED) {
    return gpu->written;
}

bool gpu_check_host_call(struct gpu *gpu, unsigned variant, bool *correct,
                         GError **error G_GNUC_UNUSED) {
    *correct = variant != 1 || !applies(gpu, "SCRIPTED_WRONG_RESULT");
    return true;
}

const char *gpu_counters_problem(struct gpu *gpu G_GNUC_UNUSED) {
    return g_getenv("SCRIPTED_NO_COUNTERS") ? "scripted: no permission" : NULL;
}

// Two passes.
bool gpu_count(struct gpu *gpu, uint32_t mask, gpu_replay *replay, void *context,
               double (*values)[COUNTERS], GError **error) {
    gpu->mask = mask;
    for (int pass = 0; pass < 2; pass++) {
        gpu->events = values;
        if (!replay(context, error))
            return false;
        g_assert(gpu->events <= values + MAX_COUNTED_LAUNCHES);
    }
    return true;
}

bool gpu_launch_counted(struct gpu *gpu, struct launch *launch, GError **error) {
    const struct bench_case *c = gpu->planned->c;
    const unsigned v = launch->variant;
    for (enum counter counter = 0; counter < COUNTERS; counter++) {
        struct declared_count declared = c->variants[v].counts[counter];
        if (declared.rule == RULE_AS_AUDITED)
            declared.per_op =
                (double)audited_events(gpu->planned->kernels[v], counter) / c->shape.ops_per_trip;
        double events = ceil(declared.per_op * launch->trips * case_ops(c) * c->shape.blocks);
        if (declared.rule == RULE_AT_LEAST || declared.rule == RULE_AT_MOST)
            events *= declared.rule == RULE_AT_LEAST ? 2 : 0;
        if (v == 1 && applies(gpu, "SCRIPTED_WRONG_COUNT"))
            events -= launch->trips; // one event short in every trip
        if (declared.rule == RULE_NEAR && gpu->counted % 2 == 0 &&
            applies(gpu, "SCRIPTED_COLD_START"))
            events *= 1.4;
        (*gpu->events)[counter] = gpu->mask >> counter & 1 ? 1000 + events : NAN;
    }
    gpu->events++;
    gpu->counted++;
    return gpu_launch(gpu, launch, 1, error);
}

struct gpu_condition gpu_condition(struct gpu *gpu) {
    const bool disturbed = gpu->looks++ < setting("SCRIPTED_DISTURBED", 0);
    return (struct gpu_condition){GHZ * 1000, 1000, disturbed ? DISTURBED_BY_PROCESS : UNDISTURBED,
                                  gpu->looks <= setting("SCRIPTED_CAPPED", 0)};
}

const char *gpu_unwatched(const struct gpu *gpu G_GNUC_UNUSED) {
    const char *text = g_getenv("SCRIPTED_UNWATCHED");
    return text ? text : "";
}
