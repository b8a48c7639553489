// The memory accesses of each kernel and device function in a listing.
#pragma once

#include "code/sass_site.h"

// A function's accesses of one kind.
struct accesses {
    struct kind kind;
    unsigned generic; // an atomic and its fallback are one
    unsigned in_loop; // of the generic ones
    unsigned explicit;
    unsigned local;   // of the explicit ones
    unsigned opcodes; // LD, ST and ATOM instructions, those of fallbacks and clusters included
};

// What the PTX tells of some accesses or of a hazard. The texts are interned, and all but the cause
// may be NULL.
struct diagnosis {
    bool is_bug;
    unsigned spaces; // a bit for each likely enum space; that of SPACE_GENERIC for unknown
    const struct location *place; // where the fix belongs, or NULL
    const char *how;              // the same for all causes of one kind
    const char *cause, *idiom, *fix;
    const char *trial; // what came of assembling it with the fix
};

enum hazard_kind { HAZARD_BUG, HAZARD_COPY, HAZARD_FENCE };

enum { LEAST_COPY_BYTES = 32 }; // less is more likely a call's arguments, such as printf's

// What else a function has that matters, beside generic accesses.
struct hazard {
    enum hazard_kind kind;
    const struct location *location;   // kept, or NULL
    const struct diagnosis *diagnosis; // or NULL
    unsigned bytes;                    // of the kernel's parameters that are copied to the stack
    const char *fence;                 // its mnemonic, interned
    enum space orders; // the space of the access on its line that it stands before, if any
    bool in_loop;
};

struct function {
    const char *file, *arch; // interned; whoever knows where the listing came from sets them
    char *symbol, *name;     // as in the binary, and demangled
    char *kernel;            // itself or the kernel that it was compiled into; NULL if on its own
    GArray *accesses;        // of struct accesses, in the order of kind_compare()
    GArray *sites;           // of struct site, in the order of the code
    GArray *hazards;         // of struct hazard. A kernel has the copies that its functions make
    GPtrArray *callees;      // the symbols that it calls, and "" for a pointer
    GPtrArray *loop_callees; // those of them that it calls in a loop
    bool called_in_loop;     // by any caller, or any caller of those
    const char *source;      // the file that it was written in, interned; or NULL
    unsigned instructions;   // but for NOP; zero if it was not disassembled
    unsigned section;        // its place in the cubin
    unsigned local;          // its explicit accesses to local memory
    unsigned space_tests;
    unsigned stack_bytes; // the frame of its kernel, or its own; set like `file`
    // For --explain:
    GHashTable *sources;  // kept locations, by the PTX line; or NULL
    const char *change;   // what naming all its kernel's spaces would change, interned; or NULL
    GPtrArray *diagnoses; // that it owns
};

// An empty array of struct function, which frees its members.
GPtrArray *functions_new(void);

// Adds one with nothing counted.
struct function *functions_add(GPtrArray *functions, const char *symbol, const char *kernel_symbol);

// A section_callback that adds to such an array.
void functions_add_section(const struct section *section, void *functions);

// The functions whose name or symbol matches, and those that they call by name. The caller frees
// the array, which borrows its members.
GPtrArray *functions_select(const GPtrArray *functions, const GRegex *pattern);
// The same for a whole name or symbol.
GPtrArray *functions_named(const GPtrArray *functions, const char *name);

// Sets `called_in_loop`.
void functions_follow_loops(const GPtrArray *functions);

// Whether a pattern matches all of it: its name, its kernel's, its binary or its source file.
bool function_is_excluded(const struct function *function, const GRegex *pattern);

// Forgets the generic accesses and hazards that a pattern matches: by the function, or by a file in
// their chain of inlined calls. Returns how many accesses.
unsigned function_exclude(struct function *function, const GRegex *pattern);

struct hazard_counts {
    unsigned bugs, copied_bytes, fences, fences_in_loop;
};
struct hazard_counts function_hazards(const struct function *function);

// Whether it has a generic access or a hazard.
static inline bool function_has_findings(const struct function *function) {
    return function->sites->len || function->hazards->len;
}

static inline bool function_is_kernel(const struct function *function) {
    return function->kernel && g_str_equal(function->kernel, function->name);
}

static inline struct accesses *accesses_at(const struct function *function, unsigned index) {
    return &g_array_index(function->accesses, struct accesses, index);
}
