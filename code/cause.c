#include "code/cause.h"

#include "base/text.h"
#include "code/symbol.h"

#include <string.h>

const char *spaces_text(unsigned spaces) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum space space = SPACE_GENERIC + 1; space <= SPACE_CLUSTER; space++)
        if (spaces & IN(space))
            g_string_append_printf(text, "%s%s", text->len ? " or " : "", space_name(space));
    if (spaces & UNKNOWN)
        g_string_append(text, text->len ? " or unknown" : "unknown");
    return g_intern_string(text->str);
}

// Such as "`tile`", or NULL for one that the source does not name.
static const char *variable_name(const struct variable *variable) {
    if (!variable || variable->is_parameter || g_str_has_prefix(variable->name, "__local_depot"))
        return NULL;
    g_autofree char *name = symbol_name(variable->name);
    const char *scope = g_strrstr(name, "::");
    return text_kept("`%s`", scope ? scope + 2 : name);
}

static const char *describe_arithmetic(struct value address) {
    const struct step *step = address.at;
    const char *name =
        variable_name(address.variable) ? variable_name(address.variable) : "the address";
    const struct term *last = step->operand_count == 3 ? step->operands[2].terms : NULL;
    const guint64 bytes = last && last->kind == TERM_LITERAL ? -(guint64)last->offset : 0;
    if (step->operation == DO_AND && bytes && !(bytes & (bytes - 1)) && bytes <= G_MAXUINT32)
        return text_kept("%s is rounded to %u bytes as an integer", name, (unsigned)bytes);
    const char *what = step->operation == DO_AND     ? "masked"
                       : step->operation == DO_XOR   ? "swizzled"
                       : step->operation == DO_OR    ? "combined with other bits"
                       : address.loss == LOST_IN_SUM ? "added to"
                       : step->operation == DO_MOVE || step->operation == DO_MIX
                           ? "put together from pieces"
                           : "shifted";
    return text_kept("%s is %s as an integer", name, what);
}

static const char *describe_memory(struct traced traced) {
    const struct step *reload = traced.address.reload;
    const char *name = variable_name(traced.holder);
    const enum space space = traced.holder ? traced.holder->space
                             : reload      ? reload->space
                                           : SPACE_GENERIC;
    const char *where = space == SPACE_LOCAL    ? "on the stack"
                        : space == SPACE_CONST  ? "in constant memory"
                        : space > SPACE_GENERIC ? text_kept("in %s memory", space_name(space))
                                                : NULL;
    return !where ? NULL
           : name ? text_kept("%s is kept %s",
                              space == SPACE_SHARED ? text_kept("the pointer %s", name)
                                                    : text_kept("a pointer in %s", name),
                              where)
                  : text_kept("the pointer is kept %s", where);
}

static const char *function_name(const struct step *step) {
    g_autofree char *name = symbol_name(step->routine->symbol->name);
    return name_shortened(name);
}

static bool is_argument_of_callee(const struct step *step) {
    const struct variable *source =
        step->operation == DO_LOAD ? step->operands[1].terms->variable : NULL;
    return source && source->end == G_MAXUINT && step->routine->symbol->kind != PTX_KERNEL;
}

static void describe(struct cause *cause, struct traced traced) {
    const struct value address = traced.address;
    const bool from_host = address.generic & FROM_HOST || !address.born;
    switch (address.loss) {
    case LOST_AS_ARGUMENT:
    case LOST_IN_SUM:
        if (from_host && cause->spaces == IN_GLOBAL) {
            cause->how = "where an integer becomes a pointer";
            cause->detail = "the address comes from the kernel's arguments, but as an integer or "
                            "by a round trip through one";
            return;
        }
        G_GNUC_FALLTHROUGH;
    case LOST_AS_INTEGER:
        cause->how = "by arithmetic on it as an integer";
        cause->detail = describe_arithmetic(address);
        return;
    case LOST_AMONG_LIKE:
        cause->how = cause->spaces & IN_CLUSTER
                         ? "by a choice between its own shared memory and another block's"
                         : text_kept("by a choice between two %s arrays",
                                     space_name((enum space)__builtin_ctz(cause->spaces)));
        return;
    case LOST_IN_CALL:
        cause->how = "in a call that is not inlined";
        cause->detail = is_argument_of_callee(address.at)
                            ? text_kept("it is passed to %s", function_name(address.at))
                            : NULL;
        return;
    case LOST_IN_STRUCT:
        cause->how = "in a struct that is passed by value";
        return;
    case LOST_IN_MEMORY:
        cause->how = address.reload ? "by reading the pointer from memory" : "in a call to malloc";
        cause->detail = describe_memory(traced);
        cause->reload = address.reload != address.at ? address.reload : NULL;
        return;
    case LOST_BY_CHOICE:
        cause->how = "by a choice between spaces at run time";
        return;
    case LOST_OUTSIDE:
        cause->how = address.at->operation == DO_CALL
                         ? "in a call to a function that is not in this file"
                         : "in a call from another file, or through a pointer";
        cause->detail = address.at->operation == DO_CALL
                            ? NULL
                            : "no call in this file reaches this copy of the function";
        return;
    default:
        cause->how = "in code that cannot be followed";
    }
}

// Whether it would be generic even if the compiler knew the space. A compiler names the space of a
// plain access if it can, and of an atomic without a scope.
static bool names_no_space(struct traced traced, struct circumstances known) {
    const struct step *step = traced.step;
    const char *opcode = step->statement->opcode;
    if (known.dialect == DIALECT_PTX)
        return traced.address.loss < LOST_AMONG_LIKE;
    if (step->by_hand ||
        (step->stands_apart &&
         (traced.address.loss < LOST_AMONG_LIKE ||
          text_matches(opcode, "relaxed|acq|release|noftz|\\.(c[agsv]|lu|L[12])"))))
        return true;
    if (step->operation == DO_LOAD || step->operation == DO_STORE)
        return traced.address.loss == KEPT;
    if (step->operation != DO_ATOMIC) // nvcc infers the space for wmma's older types only
        return traced.address.loss < LOST_AMONG_LIKE ||
               text_matches(opcode, "^wmma.*\\.(bf16|tf32|f64|m16n16k8)");
    return traced.address.loss < LOST_AMONG_LIKE &&
           (traced.address.born || known.dialect == DIALECT_CLANG);
}

struct cause cause_of(const struct trace *trace, const struct ptx_statement *access,
                      struct circumstances known) {
    struct traced traced = trace_address(trace, access);
    if (!traced.step)
        return (struct cause){UNKNOWN, .how = trace->abandoned->len
                                                  ? "the kernel takes " TRACER_LIMIT
                                                  : "no call in the PTX reaches it"};
    struct value *address = &traced.address;
    if (!address->generic || address->part || (!address->at && address->generic & UNKNOWN))
        *address = unknown_from(LOST_UNTRACED, address->at ? address->at : traced.step);
    if (known.dialect == DIALECT_PTX && address->loss == LOST_AS_ARGUMENT &&
        is_in_struct(address->at))
        address->loss = LOST_IN_STRUCT;
    struct cause cause = {value_spaces(*address), !address->doubted,
                          address->loss > LOST_AS_ARGUMENT && address->at ? address->at
                                                                          : traced.step,
                          .origin = address->born};
    struct ptx_access form;
    if (ptx_access_of(access, &form) && form.only_shared && !(cause.spaces & IN_CLUSTER))
        cause.spaces = IN_SHARED; // nothing else is defined
    const bool single = !(cause.spaces & (cause.spaces - 1)) && cause.spaces != UNKNOWN;
    const bool unnamed = single && !known.fallback && names_no_space(traced, known);
    if (known.debug) {
        cause = (struct cause){cause.spaces, cause.sure, traced.step, .how = DEBUG_BUILD};
        advise(&cause, "debug_build", NULL, known.dialect);
    } else if (known.fallback && !cause.sure) {
        cause = (struct cause){UNKNOWN, true, traced.step,
                               .how = "it is only a fallback, which runs if a space test fails",
                               .is_sentence = true};
    } else if (known.fenced) {
        cause = (struct cause){
            cause.spaces, cause.sure, traced.step,
            .how = "its memory order puts a fence before it, and it is written without a space",
            .is_sentence = true};
        advise(&cause, "atomic_ref_order", NULL, known.dialect);
    } else if (address->generic == IN(SPACE_PARAM) && address->loss < LOST_IN_CALL) {
        cause =
            (struct cause){IN_GLOBAL, true, traced.step,
                           .how = "by reading a __grid_constant__ parameter through its address",
                           .detail = "which needs no fix, as a copy would cost more"};
    } else if (unnamed || (address->loss == KEPT && single)) {
        const char *header = toolkit_header(known.chain);
        cause = (struct cause){
            cause.spaces, cause.sure, traced.step,
            .how = "by an access that is written without a space",
            .detail = header ? text_kept("NVIDIA's %s writes it as %s", header, access->opcode)
                             : g_intern_string(access->opcode)};
        advise_naming(&cause, traced, known);
    } else {
        describe(&cause, traced);
        advise_keeping(&cause, traced, known.dialect);
    }
    return cause;
}

static const char *address_text(struct value address) {
    const char *name = variable_name(address.variable);
    const char *spaces =
        spaces_text(address.generic ? value_spaces((struct value){.generic = address.generic})
                                    : address.offsets & ~IN(SPACE_PARAM));
    const char *kind = address.generic == IN(SPACE_PARAM) || address.offsets == IN(SPACE_PARAM)
                           ? "kernel parameter's"
                       : g_str_equal(spaces, "const") ? "constant"
                                                      : spaces;
    const char *of = name ? text_kept(" (in %s)", name) : "";
    if (!address.generic)
        return text_kept("a %s offset%s", kind, of);
    return text_kept(
        "%s%s%s address%s", address.part ? "the lower half of " : "",
        address.part || address.generic & (IN_SHARED | IN_CLUSTER) ? "a generic " : "a ", kind, of);
}

struct cause cause_of_bug(const struct misuse *use, enum dialect dialect) {
    const struct value address = use->address;
    const struct step *step = address.misfit ? address.misfit : use->step;
    const char *opcode = step->statement->opcode;
    const enum space named = address.misfit ? step->space : use->demand.named;
    const unsigned own = address.generic ? value_spaces((struct value){.generic = address.generic})
                                         : address.offsets;
    const char *space = space_name((enum space)__builtin_ctz(own));
    const char *intrinsic = own == IN(SPACE_CONST) ? "constant"
                            : own & IN_CLUSTER     ? "shared"
                                                   : space;
    const bool in_cuda = dialect == DIALECT_CUDA || dialect == DIALECT_CLANG;
    const bool takes_generic = step->operation == DO_FROM_GENERIC || named == SPACE_GENERIC;
    const bool right_space =
        own != IN(SPACE_PARAM) &&
        (named == SPACE_GENERIC
             ? own & use->demand.spaces
             : own & (named == SPACE_CLUSTER ? IN_SHARED | IN_CLUSTER : IN(named)));
    const char *allowed =
        spaces_text((named == SPACE_GENERIC
                         ? use->demand.spaces & ~(use->demand.spaces & IN_SHARED ? IN_CLUSTER : 0)
                         : IN(named)) &
                    ~IN(SPACE_PARAM));
    struct cause cause = {own, true, step, .origin = address.born};
    if (right_space && takes_generic && !address.generic) {
        cause.how =
            text_kept("%s is used as a generic address by %s", address_text(address), opcode);
        cause.fix =
            step->operation == DO_FROM_GENERIC
                ? "leave the conversion out: it is an offset already"
                : text_kept("write .%s on the instruction, or convert the offset first with %s",
                            space,
                            in_cuda ? text_kept("__cvta_%s_to_generic", intrinsic)
                                    : text_kept("cvta.%s", space));
    } else if (right_space && address.generic && takes_generic && address.part) {
        cause.how = text_kept("%s is used as the whole by %s", address_text(address), opcode);
        cause.fix = "keep all 64 bits of the address";
    } else if (right_space && address.generic && !takes_generic && named != SPACE_GLOBAL) {
        cause.how = text_kept("%s is used as an offset by %s", address_text(address), opcode);
        cause.fix = step->operation == DO_TO_GENERIC
                        ? "leave the conversion out: it is generic already"
                        : text_kept("convert it first with %s",
                                    in_cuda ? text_kept("__cvta_generic_to_%s", intrinsic)
                                            : text_kept("cvta.to.%s", space));
    } else if (address.remote && own == IN_CLUSTER && g_str_has_prefix(allowed, "shared")) {
        cause.how = text_kept(
            "an address in another block feeds %s, which needs the block's own shared memory",
            opcode);
        cause.fix = "use a form with .shared::cluster, or the block's own object";
    } else if (address.part) {
        cause.how = text_kept("%s feeds %s", address_text(address), opcode);
        cause.fix = "keep all 64 bits of the address";
    } else {
        const bool read_only = (own == IN(SPACE_CONST) || address.generic == IN(SPACE_PARAM)) &&
                               use->demand.spaces & IN_GLOBAL &&
                               !(use->demand.spaces & IN(SPACE_PARAM)) && !address.misfit;
        cause.how = read_only
                        ? text_kept("%s, which is read-only, is written by %s",
                                    address_text(address), opcode)
                        : text_kept("%s feeds %s, which needs %s memory", address_text(address),
                                    opcode, *allowed ? allowed : "parameter");
        cause.fix = read_only ? "write to a copy of the object"
                    : ptx_has(opcode, "nc") && in_cuda
                        ? "read it without __ldg"
                        : text_kept("put the object in %s memory, or use an access that is defined "
                                    "for where it lies",
                                    *allowed ? allowed : "parameter");
    }
    return cause;
}
