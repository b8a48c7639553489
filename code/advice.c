#include "code/advice.h"

#include "base/text.h"
#include "base/tool.h"

static void *read_idioms(void *unused G_GNUC_UNUSED) {
    g_autofree char *path = resource_path("idioms/idioms.json");
    return json_load_file(path, 0, NULL);
}

const json_t *idioms_listed(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, read_idioms, NULL);
}

// CUDA's intrinsics exist in no other language, so there an idiom without words of its own has
// none.
void advise(struct cause *cause, const char *idiom, const char *words, enum dialect dialect) {
    static const char *const keys[] = {
        [DIALECT_CUDA] = "fix",          [DIALECT_CLANG] = "clang_fix",
        [DIALECT_OPENCL] = "opencl_fix", [DIALECT_NUMBA] = "numba_fix",
        [DIALECT_TRITON] = "triton_fix", [DIALECT_OTHER] = "",
        [DIALECT_PTX] = "ptx_fix"};
    const json_t *entry = find_by(idioms_listed(), "idiom", idiom);
    const char *fix = words ? words : get_text(entry, keys[dialect]);
    if (!*fix && (dialect == DIALECT_CLANG || get_flag(entry, "any_language")))
        fix = get_text(entry, "fix");
    const char *changes = get_text(entry, "changes");
    cause->idiom = *fix ? idiom : NULL;
    cause->fix = *fix ? text_kept("%s%s%s", fix, *changes ? ". " : "", changes) : NULL;
}

static enum space only_space(unsigned spaces) {
    return spaces & IN_CLUSTER ? SPACE_CLUSTER : (enum space)__builtin_ctz(spaces);
}

// The space stands before the type, or for an atomic before its operation.
static const char *with_space(const char *opcode, enum space space) {
    g_autofree char *replacement = g_strdup_printf(".%s\\0", space_name(space));
    g_autofree char *named = g_regex_replace(
        regex_of(
            "(\\.(add|inc|dec|min|max|and|or|xor|exch|cas)\\..*|(\\.v\\d)?\\.[a-z]+\\d+(x2)?)$"),
        opcode, -1, 0, replacement, 0, NULL);
    return g_intern_string(named);
}

// The intrinsic that does what an atomic of cuda::atomic_ref's does, or NULL. Intrinsics are
// relaxed.
static const char *intrinsic_for(const char *opcode, enum space space) {
    static const char *const names[][2] = {{"add", "Add"},   {"min", "Min"}, {"max", "Max"},
                                           {"and", "And"},   {"or", "Or"},   {"xor", "Xor"},
                                           {"exch", "Exch"}, {"cas", "CAS"}};
    const char *scope = space == SPACE_SHARED || ptx_has(opcode, "cta") ? "_block"
                        : ptx_has(opcode, "sys")                        ? "_system"
                                                                        : "";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (ptx_has(opcode, names[i][0]) && ptx_has(opcode, "relaxed") &&
            text_matches(opcode, "(32|64)$") &&
            !(space == SPACE_GLOBAL && ptx_has(opcode, "cluster")))
            return text_kept("atomic%s%s", names[i][1], scope);
    return NULL;
}

static const char *keeping_idiom(const struct cause *cause, struct traced traced,
                                 enum dialect dialect) {
    const struct value address = traced.address;
    if (address.loss == LOST_OUTSIDE) // the toolkit's own functions cannot be inlined
        return address.at->operation == DO_CALL &&
                       text_matches(address.at->statement->text, "\\s(__|cuda)")
                   ? NULL
                   : "separate_compilation";
    if (cause->spaces & UNKNOWN)
        return NULL;
    if (cause->spaces & IN_CLUSTER && !(cause->spaces & ~(IN_CLUSTER | IN_SHARED)))
        return "cluster_neighbour";
    if (cause->spaces & (cause->spaces - 1))
        return address.loss == LOST_IN_CALL ? "noinline_both" : "runtime_choice";
    if (address.loss == LOST_IN_CALL)
        return "noinline_call";
    switch (only_space(cause->spaces)) {
    case SPACE_SHARED:
        return address.loss == LOST_IN_MEMORY                  ? "assume_shared"
               : address.loss == LOST_AMONG_LIKE               ? "shared_choice"
               : address.at && address.at->operation == DO_AND ? "aligned_uintptr"
                                                               : "cvta_shared";
    case SPACE_GLOBAL:
        if (address.loss == LOST_IN_STRUCT)
            return dialect == DIALECT_CUDA && address.at->space == SPACE_LOCAL ? "indexed_argument"
                                                                               : "chosen_argument";
        if (address.loss != LOST_IN_MEMORY)
            return "cvta_global";
        return !traced.holder || traced.holder->owner ? "pointer_to_pointer"
               : traced.holder->space == SPACE_CONST  ? "constant_struct"
                                                      : "device_table";
    case SPACE_CONST:
        return address.loss == LOST_IN_MEMORY || address.loss == LOST_AMONG_LIKE
                   ? "constant_directory"
                   : "cvta_constant";
    default:
        return "cvta_local";
    }
}

void advise_keeping(struct cause *cause, struct traced traced, enum dialect dialect) {
    const char *idiom = keeping_idiom(cause, traced, dialect);
    if (!idiom)
        return;
    const char *space = space_name(only_space(cause->spaces));
    const bool single = !(cause->spaces & (cause->spaces - 1)) && cause->spaces != UNKNOWN;
    advise(cause, idiom, NULL, dialect);
    if (dialect == DIALECT_PTX && single && !cause->fix)
        advise(cause, idiom,
               text_kept("convert it with cvta.to.%s after that, and write .%s on its accesses",
                         space, space),
               dialect);
    if (dialect == DIALECT_OPENCL && single && traced.address.loss == LOST_IN_CALL)
        advise(cause, idiom,
               text_kept("write `%s` on the function's parameter",
                         cause->spaces == IN_SHARED         ? "local"
                         : cause->spaces == IN_GLOBAL       ? "global"
                         : cause->spaces == IN(SPACE_CONST) ? "constant"
                                                            : "private"),
               dialect);
    if (cause->fix && traced.address.call && traced.address.loss > LOST_IN_CALL &&
        traced.address.loss != LOST_OUTSIDE && dialect != DIALECT_PTX)
        cause->fix = text_kept("%s%s The function that it is then passed to must be inlined too.",
                               cause->fix, g_str_has_suffix(cause->fix, ".") ? "" : ".");
}

void advise_naming(struct cause *cause, struct traced traced, struct circumstances known) {
    const enum space space = only_space(cause->spaces);
    const struct ptx_statement *access = traced.step->statement;
    struct ptx_site site = {.statement = access};
    if (!ptx_access_of(access, &site.access) || !ptx_site_allows(&site, space))
        return;
    const char *named = with_space(access->opcode, space);
    const bool in_cuda = known.dialect == DIALECT_CUDA || known.dialect == DIALECT_CLANG;
    const bool is_atomic = traced.step->operation == DO_ATOMIC;
    const bool is_own = known.chain && !path_is_toolkits(known.chain->file) &&
                        (traced.step->by_hand || traced.step->stands_apart);
    const char *intrinsic = is_atomic && in_cuda && !is_own && space != SPACE_CLUSTER
                                ? intrinsic_for(access->opcode, space)
                                : NULL;
    const char *conversion = space == SPACE_CLUSTER ? "mapa.shared::cluster"
                             : in_cuda
                                 ? text_kept("__cvta_generic_to_%s",
                                             space == SPACE_CONST ? "constant" : space_name(space))
                                 : text_kept("cvta.to.%s", space_name(space));
    if (intrinsic) {
        struct cause keeping = *cause;
        if (traced.address.loss >= LOST_AMONG_LIKE)
            advise_keeping(&keeping, traced, known.dialect);
        advise(cause, space == SPACE_SHARED ? "atomic_ref_shared" : "atomic_ref_global", intrinsic,
               known.dialect);
        if (keeping.fix)
            cause->fix = text_kept("%s Where the pointer itself loses its space: %s", cause->fix,
                                   keeping.fix);
    } else if (is_own || known.dialect == DIALECT_PTX) {
        advise(
            cause, space == SPACE_CLUSTER ? "cluster_neighbour" : "inline_ptx",
            text_kept("write .%s on the instruction, as in %s, and give it the address from %s%s",
                      space_name(space), named, conversion,
                      in_cuda && text_matches(named, "relaxed|acq|release")
                          ? "; if a builtin wrote it, use inline PTX in its place"
                          : ""),
            known.dialect);
    } else if (in_cuda) {
        const bool is_real_sum = is_atomic && space == SPACE_GLOBAL && traced.step->is_real;
        const bool reduces = ptx_opcode_is(named, "atom") &&
                             !text_matches(named, "\\.(cas|exch|acquire|acq_rel)\\.");
        advise(cause,
               space == SPACE_CLUSTER ? "cluster_neighbour"
               : is_real_sum ? strstr(named, "f16") ? "atomic_add_half2" : "atomic_add_float"
               : ptx_opcode_is(named, "wmma.load") ? "wmma_bf16"
                                                   : "inline_ptx",
               text_kept(
                   "write inline PTX of your own in its place, with the address from %s: %s%s",
                   conversion, named,
                   reduces ? text_kept(", or red%s if the result is unused", named + strlen("atom"))
                           : ""),
               known.dialect);
    }
}
