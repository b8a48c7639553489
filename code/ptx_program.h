// PTX with its names resolved, scope by scope, to registers, variables and branch targets: the form
// that the tracer runs.
#pragma once

#include "code/ptx_access.h"

// A kernel's parameters, which no machine opcode names. A device function's are on the stack.
#define SPACE_PARAM SPACE_NONE

struct variable {
    const char *name, *text; // the latter is its declaration
    enum space space;
    unsigned alignment;
    const struct routine *owner;   // for one on the stack; else NULL
    unsigned end;                  // the index of the step that ends its scope there
    bool is_parameter, is_modules; // the latter is declared outside functions
};

enum term_kind { TERM_OTHER, TERM_LITERAL, TERM_REGISTER, TERM_VARIABLE };

// Such as "%rd1+8", "tile" or "-128".
struct term {
    enum term_kind kind;
    bool negated, inexact; // "!%p1"; an offset that is an expression
    const char *name;      // of a register or variable
    unsigned reg, bits;    // the latter is zero unless it is declared as a scalar
    const struct variable *variable;
    gint64 offset;
};

// One term, or those of a vector, a list of arguments or a pair of results.
struct operand {
    struct term *terms;
    unsigned count;
    bool is_address;
};

enum operation {
    DO_NOTHING, // a label, brace or directive
    DO_OTHER,
    DO_MOVE,
    DO_RESIZE,
    DO_TO_GENERIC,
    DO_FROM_GENERIC,
    DO_MAP, // mapa
    DO_ALLOCATE,
    DO_ADD,
    DO_SUBTRACT,
    DO_NEGATE,
    DO_NOT,
    DO_MULTIPLY,
    DO_MULTIPLY_ADD,
    DO_SHIFT_LEFT,
    DO_SHIFT_RIGHT,
    DO_AND,
    DO_OR,
    DO_XOR,
    DO_MIX, // rearranges the bits of its sources
    DO_SELECT,
    DO_EITHER, // one of its first two sources
    DO_SHUFFLE,
    DO_COMPARE,
    DO_TEST_SPACE,
    DO_LOAD,
    DO_STORE,
    DO_ATOMIC,
    DO_COPY, // asynchronously
    DO_CALL,
    DO_BRANCH,
    DO_RETURN,
    DO_EXIT,
};

struct step {
    const struct ptx_statement *statement;
    const struct routine *routine;
    enum operation operation;
    enum space space;           // that it names, or SPACE_GENERIC
    unsigned bits, source_bits; // of its result's type, and of its last type
    bool is_real, is_signed;    // of its last type
    bool by_hand;               // inline PTX, as far as a compiler's layout of the text shows
    bool stands_apart;          // it may be, in a text that has lost that layout
    bool is_target;             // a label that a branch may go to
    struct term guard;
    struct operand *operands;
    unsigned operand_count;
    int target;               // of a branch; -1 for any label
    const struct value *seen; // for the tracer: what its address may be
};

struct routine {
    const struct ptx_symbol *symbol;
    GArray *steps; // of struct step, one for each statement
    struct operand results, parameters;
    GArray *slots;       // of int, for each register: its place among those written twice, or -1
    unsigned slot_count; // of those
};

typedef struct ptx_program {
    const struct ptx_module *module;
    // Private:
    GHashTable *routines, *variables; // by symbol
    GPtrArray *blocks;
    GStringChunk *names;
    GPtrArray *pointer_targets; // or NULL
} PtxProgram;
struct ptx_program *ptx_program_new(const struct ptx_module *module);
void ptx_program_free(struct ptx_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxProgram, ptx_program_free)

// These are made on first use. `function` must have a body; the variable is NULL if there is none.
struct routine *ptx_routine(struct ptx_program *program, const struct ptx_symbol *function);
const struct variable *ptx_variable(struct ptx_program *program, const char *name);

// The functions whose addresses the module takes, as an array of struct ptx_symbol.
const GPtrArray *ptx_pointer_targets(struct ptx_program *program);

static inline struct step *step_at(const struct routine *routine, unsigned index) {
    return &g_array_index(routine->steps, struct step, index);
}
