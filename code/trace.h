// Follows every address through PTX: which spaces it may point into, where the compiler lost sight
// of that, and where it is used in a space that it cannot be in.
#pragma once

#include "code/trace_run.h"

struct trace_bug {
    const struct ptx_symbol *root; // the kernel or function that was being traced
    struct misuse use;
};

typedef struct trace {
    GArray *bugs;         // of struct trace_bug, with each statement once for each root
    GPtrArray *abandoned; // the roots that took more than MOST_MILLION_STEPS
    GHashTable *reached;  // the functions with accesses that any call reaches
    // Private:
    struct ptx_program *program;
    GHashTable *addresses; // of struct traced, by statement
} Trace;

// Of one kernel with all that it calls. For NULL, of every kernel in turn, and then of the
// functions that none of them calls. Borrows the module.
struct trace *trace_new(const struct ptx_module *module, const struct ptx_symbol *kernel);
void trace_free(struct trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

// The form in which it traced a function, to which its steps belong.
const struct routine *trace_routine(const struct trace *trace, const struct ptx_symbol *function);

// The address of an access or a space test, over all the calls that reach it.
struct traced {
    const struct step *step; // NULL if nothing reaches it, or the tracer gave up
    struct value address;
    const struct variable *holder; // that it was last read from, or NULL
};
struct traced trace_address(const struct trace *trace, const struct ptx_statement *statement);

// The statement's chain, kept; or NULL.
const struct location *statement_location(const struct ptx_statement *statement);
