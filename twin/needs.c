#include "twin/needs.h"

#include "base/list.h"
#include "base/text.h"

typedef bool statement_test(const struct ptx_kernel *kernel, const struct ptx_statement *statement);

static bool any_statement(const struct ptx_kernel *kernel, statement_test *test) {
    FOR_EACH (const struct ptx_symbol, symbol, kernel->symbols)
        for (unsigned i = 0; symbol->body && i < symbol->body->len; i++)
            if (test(kernel, ptx_statement_at(symbol, i)))
                return true;
    return false;
}

// A tensor map in memory holds a pointer too.
static bool may_load_pointer(const struct ptx_kernel *kernel G_GNUC_UNUSED,
                             const struct ptx_statement *statement) {
    const char *opcode = statement->opcode;
    struct ptx_access access;
    return ptx_has(opcode, "tensor") || (ptx_access_of(statement, &access) &&
                                         (!access.writes || ptx_opcode_is(opcode, "atom")) &&
                                         (ptx_has(opcode, "u64") || ptx_has(opcode, "s64") ||
                                          ptx_has(opcode, "b64") || ptx_has(opcode, "b128")));
}

bool kernel_may_follow_pointers(const struct ptx_kernel *kernel) {
    return any_statement(kernel, may_load_pointer);
}

bool kernel_has_calls(const struct ptx_kernel *kernel) {
    FOR_EACH (const struct ptx_symbol, symbol, kernel->symbols)
        if (symbol->body && symbol != kernel->entry)
            return true;
    return false;
}

static enum refusal call_refusal(const struct ptx_kernel *kernel,
                                 const struct ptx_statement *call) {
    const char *const *operand = call->operands;
    while (*operand && **operand == '(')
        operand++;
    const struct ptx_symbol *callee = *operand ? ptx_find(kernel->module, *operand) : NULL;
    if (!callee)
        return REFUSAL_INDIRECT;
    return callee->body || callee->kind == PTX_ALIAS || g_str_equal(callee->name, "vprintf") ||
                   g_str_equal(callee->name, "__assertfail")
               ? REFUSAL_NONE
               : REFUSAL_CALL;
}

enum refusal statement_refusal(const struct ptx_kernel *kernel,
                               const struct ptx_statement *statement) {
    static const char *const handles[] = {"tex", "tld4", "txq", "suld", "sust", "sured", "suq"};
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
        if (ptx_opcode_is(statement->opcode, handles[i]))
            return REFUSAL_TEXTURE;
    return ptx_opcode_is(statement->opcode, "call") ? call_refusal(kernel, statement)
                                                    : REFUSAL_NONE;
}

static bool is_indirect(const struct ptx_kernel *kernel, const struct ptx_statement *statement) {
    return statement_refusal(kernel, statement) == REFUSAL_INDIRECT;
}

bool kernel_calls_through_pointers(const struct ptx_kernel *kernel) {
    return any_statement(kernel, is_indirect);
}

static uint32_t number_in(const GMatchInfo *match, int group) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? (uint32_t)strtoul(digits, NULL, 10) : 0;
}

// An alignment after the type is that of what a pointer points to.
GArray *kernel_parameters(const struct ptx_kernel *kernel) {
    const GRegex *declaration = regex_of(
        "\\.param\\s*(?:(?:\\.align\\s+(\\d+)\\s*)?\\.[bfsu](\\d+)[^,)[]*(?:\\[\\s*(\\d+))?)?");
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GArray) parameters = g_array_new(false, false, sizeof(struct parameter));
    uint32_t end = 0;
    for (g_regex_match(declaration, kernel->entry->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        const uint32_t element = number_in(match, 2) / 8;
        const uint32_t declared = number_in(match, 1);
        const uint32_t alignment = MAX(element, declared);
        if (!alignment || !element)
            return NULL;
        const struct parameter parameter = {(end + alignment - 1) / alignment * alignment,
                                            element * MAX(1, number_in(match, 3))};
        g_array_append_val(parameters, parameter);
        end = parameter.offset + parameter.size;
    }
    return g_steal_pointer(&parameters);
}

void kernel_list_variables(GString *list, const struct ptx_kernel *kernel, enum list_use use) {
    FOR_EACH (const struct ptx_symbol, symbol, use ? kernel->symbols : kernel->module->symbols) {
        const bool global = ptx_has(symbol->text, "global");
        // A compiler's own, such as a string, starts with $ and never changes.
        if (symbol->kind != PTX_VARIABLE || *symbol->name == '$' ||
            !(global || ptx_has(symbol->text, "const")))
            continue;
        const int letter = !g_ptr_array_find(kernel->symbols, symbol, NULL) ? OTHER_VARIABLE
                           : global                                         ? GLOBAL_VARIABLE
                                                                            : CONSTANT_VARIABLE;
        g_string_append_printf(list, "%c%s%c", letter, symbol->name, 0);
        if (use != FOR_AGENT)
            g_string_append_printf(list, "%s%s%c",
                                   global && use == FOR_REWRITTEN ? PTX_BORROWED : "", symbol->name,
                                   0);
    }
}
