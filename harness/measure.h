// Measuring one case on a GPU: calibration, checksum, paired samples, counters.
#pragma once

#include "harness/gpu.h"
#include "harness/record.h"

// What a worker keeps from one case to the next.
struct bench {
    struct gpu *gpu;
    bool with_counters, fixed_placement;
    bool warm;
};

// One case in progress. The steps below fill in `record`.
struct measurement {
    struct gpu *gpu;
    const struct planned_case *planned;
    const struct bench_case *c;
    unsigned variants[MAX_VARIANTS], count; // those that run
    struct inputs inputs;
    unsigned trips;       // N: samples are the difference between 2N trips and N
    unsigned proof_trips; // N as first chosen, before noise made it grow
    bool fixed_placement;
    size_t placement;
    unsigned first; // the trips launched so far
    GRand *random;
    json_t *record;
    struct gpu_condition condition;
};

// Returns {"record", "seconds": {phase: time}, "sm_mhz", "memory_mhz", "counters_problem"}.
json_t *measure_case(struct bench *bench, const struct planned_case *planned, uint32_t seed,
                     GError **error);

bool sampler_calibrate(struct measurement *m, bool warm_up, GError **error);
bool sampler_sample(struct measurement *m, GError **error);
bool checksum_prove(struct measurement *m, GError **error);

// The counters that a case collects, as bits. It is quickest to measure equal sets in a row.
uint32_t counters_mask(const struct bench_case *c);

// A failure of the profiler itself leaves the proof unchecked.
void counters_prove(struct measurement *m);

// Warp-wide operations on one SM in one trip.
static inline double measurement_ops(const struct measurement *m) {
    return (double)m->c->shape.ops_per_trip * MAX(case_warps(m->c), 1);
}
