// Runs a kernel's PTX on what is known of its values, along every path and through its calls, until
// nothing new is learnt. Each step is then left with what its address may be.
#pragma once

#include "code/trace_rules.h"

#define MOST_MILLION_STEPS 400
#define TRACER_LIMIT                                                                               \
    "the tracer more than its limit of " G_STRINGIFY(MOST_MILLION_STEPS) " million steps"

// An address that an instruction is surely not defined for, if it is reached.
struct misuse {
    const struct step *step;
    struct demand demand;
    struct value address;
};

typedef struct trace_run {
    GHashTable *steps;  // those with an address that were reached, by statement
    GArray *misuses;    // of struct misuse
    bool exhausted;     // it gave up after MOST_MILLION_STEPS, and nothing of it holds
    GHashTable *values; // private
} TraceRun;

// With `prunes`, a branch that is known not to be taken is not followed. A root that is no kernel
// may be called with anything.
struct trace_run *trace_run_new(struct ptx_program *program, const struct ptx_symbol *root,
                                bool prunes);
void trace_run_free(struct trace_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceRun, trace_run_free)
