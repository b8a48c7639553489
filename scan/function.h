// The memory accesses of each kernel and device function in a listing.
#pragma once

#include "scan/access.h"

// A function's accesses of one kind.
struct accesses {
    struct kind kind;
    unsigned generic; // an atomic and its fallback are one
    unsigned in_loop; // of the generic ones
    unsigned explicit;
    unsigned opcodes; // LD, ST and ATOM instructions, those of fallbacks included
    GPtrArray *lines; // of the generic ones, such as "sum.cu:12 (loop)"; NULL if none is known
};

struct function {
    const char *file, *arch; // interned; whoever knows where the listing came from sets them
    char *symbol, *name;     // as in the binary, and demangled
    char *kernel;            // itself or the kernel that it was compiled into; NULL if on its own
    GArray *accesses;        // of struct accesses: loads, stores, then atomics, each by width
    GPtrArray *callees;      // the symbols that it calls in other sections
};

// An empty array of struct function, which frees its members.
GPtrArray *functions_new(void);

// A section_callback that adds to such an array.
void functions_add_section(const struct section *section, void *functions);

// The functions whose name or symbol matches, and those that they call by name. The caller frees
// the array, which borrows its members.
GPtrArray *functions_select(const GPtrArray *functions, const GRegex *pattern);

unsigned function_generic_count(const struct function *function);

static inline struct accesses *accesses_at(const struct function *function, unsigned index) {
    return &g_array_index(function->accesses, struct accesses, index);
}
