// The counter proof, for many cases at a time: CUPTI takes far longer to start a pass than a kernel
// takes to run.
#pragma once

#include "harness/gpu.h"

// The counters that are collected for a case, as bits. Few sets serve the whole catalogue.
uint32_t counters_mask(const struct bench_case *c);

enum { MAX_COUNTED_VARIANTS = MAX_COUNTED_LAUNCHES / 2 };

// Cases of the plan that share a mask, and have MAX_COUNTED_VARIANTS at most.
struct batch {
    unsigned count, cases[MAX_COUNTED_VARIANTS];
    bool at_length; // with far longer launches than a sample's
};

// Returns a struct case_result for each case, with only what record_add_counts() takes.
GPtrArray *counters_prove(struct gpu *gpu, const struct plan *plan, const struct batch *batch,
                          GError **error);
