// The selected cases of a catalogue, assembled and audited: all that can be done without a GPU.
#pragma once

#include "base/parallel.h"
#include "harness/audit.h"
#include "kernels/catalogue.h"

struct planned_case {
    const struct bench_case *c;
    struct kernel *kernels[MAX_VARIANTS]; // NULL for a skipped case and for host calls
    struct audit audits[MAX_VARIANTS];
};

typedef struct plan {
    struct catalogue *catalogue;
    struct planned_case *cases;
    unsigned count;
    GPtrArray *kernels;
} Plan;

struct selection {
    const GRegex *filter; // NULL selects everything
    bool with_controls;   // whether they match or not
};

// Takes the catalogue. Kernels are grouped into modules before any is deselected, so a filtered
// run times the same cubins as a full one, and finds them in the cache. `progress` may be NULL.
struct plan *plan_new(struct catalogue *catalogue, const struct toolchain *toolchain,
                      struct selection selection, progress_callback *progress, void *context,
                      GError **error);
void plan_free(struct plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

// Whether the variant gets as far as the GPU.
bool plan_runs(const struct planned_case *planned, unsigned variant);

// Whether any does, and whether that also gives times, unlike a probe.
bool plan_needs_gpu(const struct planned_case *planned);
bool plan_is_timed(const struct planned_case *planned);
