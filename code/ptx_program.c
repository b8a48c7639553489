#include "code/ptx_program.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

// The names of one pair of braces.
struct scope {
    struct scope *outer;
    GHashTable *terms, *labels; // by name; a label gives its index plus one
    unsigned end;
};

struct lowering {
    struct ptx_program *program;
    struct routine *routine;
    struct scope *scope;
};

static const struct {
    const char *opcode;
    enum operation operation;
} operations[] = {
    {"mov", DO_MOVE},          {"ld", DO_LOAD},         {"add", DO_ADD},
    {"st", DO_STORE},          {"mul", DO_MULTIPLY},    {"mad", DO_MULTIPLY_ADD},
    {"setp", DO_COMPARE},      {"bra", DO_BRANCH},      {"shl", DO_SHIFT_LEFT},
    {"shr", DO_SHIFT_RIGHT},   {"cvt", DO_RESIZE},      {"cvta.to", DO_FROM_GENERIC},
    {"cvta", DO_TO_GENERIC},   {"and", DO_AND},         {"or", DO_OR},
    {"xor", DO_XOR},           {"sub", DO_SUBTRACT},    {"selp", DO_SELECT},
    {"addc", DO_ADD},          {"subc", DO_SUBTRACT},   {"mad24", DO_MULTIPLY_ADD},
    {"madc", DO_MULTIPLY_ADD}, {"div", DO_SHIFT_RIGHT}, {"bfe", DO_SHIFT_RIGHT},
    {"neg", DO_NEGATE},        {"not", DO_NOT},         {"bfi", DO_MIX},
    {"prmt", DO_MIX},          {"shf", DO_MIX},         {"lop3", DO_MIX},
    {"slct", DO_EITHER},       {"min", DO_EITHER},      {"max", DO_EITHER},
    {"shfl", DO_SHUFFLE},      {"vote", DO_SHUFFLE},    {"isspacep", DO_TEST_SPACE},
    {"ldu", DO_LOAD},          {"atom", DO_ATOMIC},     {"red", DO_ATOMIC},
    {"cp", DO_COPY},           {"mapa", DO_MAP},        {"alloca", DO_ALLOCATE},
    {"call", DO_CALL},         {"brx", DO_BRANCH},      {"ret", DO_RETURN},
    {"exit", DO_EXIT},         {"trap", DO_EXIT},
};

static void *keep(struct ptx_program *program, void *block) {
    g_ptr_array_add(program->blocks, block);
    return block;
}

static struct variable *variable_new(struct ptx_program *program, const char *name,
                                     const char *text) {
    const char *align = strstr(text, ".align");
    struct variable *variable = keep(program, g_new(struct variable, 1));
    *variable = (struct variable){
        .name = keep(program, g_strdup(name)),
        .text = text,
        .space = ptx_space_in(text),
        .alignment = align ? (unsigned)strtoul(align + strlen(".align"), NULL, 10) : 1};
    return variable;
}

const struct variable *ptx_variable(struct ptx_program *program, const char *name) {
    const struct ptx_symbol *symbol = ptx_find(program->module, name);
    if (!symbol || symbol->kind != PTX_VARIABLE)
        return NULL;
    struct variable *variable = g_hash_table_lookup(program->variables, symbol);
    if (!variable)
        g_hash_table_insert(program->variables, (void *)symbol,
                            variable = variable_new(program, name, symbol->text));
    variable->is_modules = true;
    return variable;
}

static struct term *bind(const struct lowering *lowering, struct scope *scope, const char *name,
                         const struct variable *variable, unsigned bits) {
    GArray *slots = lowering->routine->slots;
    struct term *term = g_new(struct term, 1);
    *term = (struct term){variable ? TERM_VARIABLE : TERM_REGISTER,
                          .name = g_string_chunk_insert_const(lowering->program->names, name),
                          .reg = slots->len, .bits = bits, .variable = variable};
    g_array_set_size(slots, slots->len + !variable);
    g_hash_table_insert(scope->terms, (char *)term->name, term);
    return term;
}

// Returns the last name's term. A range such as "%r<900>" is bound as "%r<", with its size as the
// offset, and its members when they are used.
static struct term declare(const struct lowering *lowering, const char *text) {
    struct term last = {.kind = TERM_OTHER};
    const bool is_register = ptx_has(text, "reg");
    const bool is_parameter = !is_register && ptx_has(text, "param");
    if (!is_register && !is_parameter && ptx_space_in(text) == SPACE_GENERIC)
        return last;
    const unsigned bits = text_matches(text, "\\.v\\d")      ? 0
                          : text_matches(text, "\\.[bsu]64") ? 64
                          : text_matches(text, "\\.[bsu]32") ? 32
                          : text_matches(text, "\\.[bsu]16") ? 16
                                                             : 0;
    size_t length = 0;
    for (const char *at = text;
         (at = ptx_next_name(at, &length)) && !memchr(text, '=', (size_t)(at - text));
         at += length) {
        const bool is_range = at[length] == '<';
        g_autofree char *name = g_strndup(at, length + is_range);
        struct variable *variable =
            is_register ? NULL : variable_new(lowering->program, name, text);
        if (is_parameter) {
            variable->is_parameter = true;
            variable->space =
                lowering->routine->symbol->kind == PTX_KERNEL && !lowering->routine->steps->len
                    ? SPACE_PARAM
                    : SPACE_LOCAL;
        }
        if (variable && variable->space == SPACE_LOCAL) {
            variable->owner = lowering->routine;
            variable->end = lowering->scope->end;
        }
        struct term *term = bind(lowering, lowering->scope, name, variable, bits);
        term->offset = is_range ? g_ascii_strtoll(at + length + 1, NULL, 10) : 0;
        last = *term;
    }
    return last;
}

static struct term resolve(const struct lowering *lowering, const char *name) {
    size_t stem = strlen(name);
    while (stem && g_ascii_isdigit(name[stem - 1]))
        stem--;
    for (struct scope *scope = lowering->scope;; scope = scope->outer) {
        const struct term *term = g_hash_table_lookup(scope->terms, name);
        if (term)
            return *term;
        g_autofree char *key = g_strdup_printf("%.*s<", (int)stem, name);
        const struct term *range = name[stem] ? g_hash_table_lookup(scope->terms, key) : NULL;
        if (range && g_ascii_strtoll(name + stem, NULL, 10) < range->offset)
            return *bind(lowering, scope, name, range->variable, range->bits);
        if (!scope->outer)
            return *bind(lowering, scope, name, ptx_variable(lowering->program, name), 0);
    }
}

static struct term read_term(const struct lowering *lowering, const char *text) {
    size_t length = 0;
    const char *at = ptx_next_name(text, &length);
    g_autofree char *name = at ? g_strndup(at, length) : NULL;
    struct term term = name ? resolve(lowering, name) : (struct term){.kind = TERM_LITERAL};
    term.negated = *text == '!';
    const char *rest = at ? at + length : text;
    rest += strspn(rest, " \t+");
    const bool minus = *rest == '-';
    char *end = NULL;
    const guint64 number = g_ascii_strtoull(rest + minus, &end, 0);
    term.offset = (gint64)(minus ? -number : number);
    term.inexact = end[strspn(end, "U \t\r\n")] != '\0' || (at && at > text + strspn(text, "! \t"));
    return term;
}

// "mov" and "cvta" take "variable[index]" for a value, and others for an address.
static struct operand read_operand(const struct lowering *lowering, const struct step *step,
                                   const char *text) {
    struct operand operand = {.is_address = strchr(text, '[') && step->operation != DO_MOVE &&
                                            step->operation != DO_TO_GENERIC};
    g_autofree char *inside = g_strdup(text);
    if (strchr("[{(", *text))
        g_strdelimit(inside, "[]{}()", ' ');
    g_auto(GStrv) parts = g_strsplit_set(g_strstrip(inside), ",|", -1);
    operand.count = g_strv_length(parts);
    operand.terms = keep(lowering->program, g_new0(struct term, operand.count + 1));
    for (unsigned i = 0; i < operand.count; i++)
        operand.terms[i] = read_term(lowering, g_strstrip(parts[i]));
    return operand;
}

// The list in parentheses that starts before `end`, if there is one.
static struct operand declare_list(const struct lowering *lowering, const char *open,
                                   const char *end) {
    g_autofree char *inside =
        open && open < end ? g_strndup(open + 1, strcspn(open + 1, ")")) : g_strdup("");
    g_auto(GStrv) parts = g_strsplit(g_strstrip(inside), ",", -1);
    struct operand list = {.count = g_strv_length(parts)};
    list.terms = keep(lowering->program, g_new0(struct term, list.count + 1));
    for (unsigned i = 0; i < list.count; i++)
        list.terms[i] = declare(lowering, keep(lowering->program, g_strdup(parts[i])));
    return list;
}

static void read_types(struct step *step, const char *opcode) {
    for (const char *dot = opcode; (dot = strchr(dot, '.')); dot++) {
        const bool is_real =
            dot[1] == 'f' || g_str_has_prefix(dot, ".bf") || g_str_has_prefix(dot, ".tf");
        const char *digits = dot + 2 + (is_real && dot[1] != 'f');
        const bool is_predicate = g_str_has_prefix(dot, ".pred");
        if (!is_predicate &&
            (!dot[1] || !(is_real || strchr("bsu", dot[1])) || !g_ascii_isdigit(*digits)))
            continue;
        step->source_bits = is_predicate ? 1
                                         : (unsigned)strtoul(digits, NULL, 10)
                                               << (strstr(digits, "x2") != NULL);
        step->bits = step->bits ? step->bits : step->source_bits << ptx_has(opcode, "wide");
        step->is_real |= is_real;
        step->is_signed = dot[1] == 's';
    }
}

static void read_instruction(const struct lowering *lowering, struct step *step) {
    const struct ptx_statement *statement = step->statement;
    size_t form = 0;
    while (form < G_N_ELEMENTS(operations) &&
           !ptx_opcode_is(statement->opcode, operations[form].opcode))
        form++;
    step->operation = form < G_N_ELEMENTS(operations) ? operations[form].operation : DO_OTHER;
    read_types(step, statement->opcode);
    if (step->operation < DO_TEST_SPACE && (step->is_real || ptx_has(statement->opcode, "hi")))
        step->operation = DO_OTHER;
    step->space =
        ptx_has(statement->opcode, "param") ? SPACE_PARAM : ptx_space_in(statement->opcode);
    if (statement->guard)
        step->guard = read_term(lowering, statement->guard);
    if (step->operation == DO_BRANCH) {
        const char *label = statement->operand_count == 1 ? statement->operands[0] : "";
        for (const struct scope *scope = lowering->scope; scope && step->target < 0;
             scope = scope->outer)
            step->target = GPOINTER_TO_INT(g_hash_table_lookup(scope->labels, label)) - 1;
        return;
    }
    step->operand_count = statement->operand_count;
    step->operands = keep(lowering->program, g_new0(struct operand, step->operand_count + 1));
    for (unsigned i = 0; i < step->operand_count; i++)
        step->operands[i] = read_operand(lowering, step, statement->operands[i]);
}

static void scope_enter(struct lowering *lowering, unsigned first) {
    const struct ptx_symbol *function = lowering->routine->symbol;
    struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){lowering->scope,
                            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                            g_hash_table_new(g_str_hash, g_str_equal), G_MAXUINT};
    lowering->scope = scope;
    for (int i = (int)first, depth = 0; i < (int)function->body->len && depth >= 0; i++) {
        const struct ptx_statement *statement = ptx_statement_at(function, (unsigned)i);
        depth += (statement->kind == PTX_OPEN) - (statement->kind == PTX_CLOSE);
        scope->end = depth < 0 ? (unsigned)i : scope->end;
        if (statement->kind == PTX_LABEL && !depth)
            g_hash_table_insert(scope->labels, (char *)statement->text, GINT_TO_POINTER(i + 1));
    }
}

static void scope_leave(struct lowering *lowering) {
    g_autofree struct scope *scope = lowering->scope;
    lowering->scope = scope->outer;
    g_hash_table_unref(scope->terms);
    g_hash_table_unref(scope->labels);
}

// Compilers put a tab before the operands of their own instructions, and comments around inline
// PTX. A fatbin keeps neither, but has empty lines for those comments. A compiler's own instruction
// may stand between empty lines too, so that is only a hint.
static void mark_inline(const struct routine *routine) {
    bool tabs = false;
    FOR_EACH_IN (const struct step, step, routine->steps)
        tabs |= step->operation && strstr(step->statement->text, " \t");
    for (unsigned i = 0; i < routine->steps->len; i++) {
        struct step *step = step_at(routine, i);
        const struct ptx_statement *statement = step->statement;
        step->by_hand = !strstr(statement->text, tabs ? " \t" : ", ");
        step->stands_apart = !tabs && i && i + 1 < routine->steps->len &&
                             statement->empty_lines > (step[-1].operation >= DO_CALL) &&
                             statement[1].empty_lines > (statement[1].kind == PTX_LABEL);
    }
}

static void mark_targets(const struct routine *routine) {
    bool any = false;
    FOR_EACH_IN (const struct step, step, routine->steps)
        if (step->operation == DO_BRANCH && step->target >= 0)
            step_at(routine, (unsigned)step->target)->is_target = true;
        else
            any |= step->operation == DO_BRANCH;
    FOR_EACH_IN (struct step, step, routine->steps)
        step->is_target |= any && step->statement->kind == PTX_LABEL;
}

static void count_writes(const struct routine *routine, struct operand results, bool is_real) {
    for (unsigned i = 0; !results.is_address && i < results.count; i++) {
        int *writes = results.terms[i].kind == TERM_REGISTER
                          ? &g_array_index(routine->slots, int, results.terms[i].reg)
                          : NULL;
        if (writes && *writes >= 0)
            *writes = is_real ? -1 : *writes + 1;
    }
}

// Only a register that is written twice can hold different things in different places, and one with
// reals in it is not worth following so closely.
static void assign_slots(struct routine *routine) {
    count_writes(routine, routine->parameters, false);
    FOR_EACH_IN (const struct step, step, routine->steps)
        if (step->operand_count)
            count_writes(routine, step->operands[0], step->is_real && step->operation == DO_OTHER);
    FOR_EACH_IN (int, slot, routine->slots)
        *slot = *slot > 1 ? (int)routine->slot_count++ : -1;
}

struct routine *ptx_routine(struct ptx_program *program, const struct ptx_symbol *function) {
    struct routine *routine = g_hash_table_lookup(program->routines, function);
    if (routine)
        return routine;
    routine = g_new(struct routine, 1);
    *routine = (struct routine){
        function, g_array_sized_new(false, true, sizeof(struct step), function->body->len),
        .slots = g_array_new(false, true, sizeof(int))};
    g_hash_table_insert(program->routines, (void *)function, routine);
    struct lowering lowering = {program, routine, NULL};
    scope_enter(&lowering, 0);
    const char *name = ptx_declared_name(function->text, &(size_t){0});
    routine->results =
        declare_list(&lowering, g_strrstr_len(function->text, name - function->text, "("), name);
    routine->parameters = declare_list(&lowering, strchr(name, '('), strchr(name, '\0'));
    for (unsigned i = 0; i < function->body->len; i++) {
        const struct ptx_statement *statement = ptx_statement_at(function, i);
        g_array_append_vals(routine->steps, &(struct step){statement, routine, .target = -1}, 1);
        if (statement->kind == PTX_OPEN)
            scope_enter(&lowering, i + 1);
        else if (statement->kind == PTX_CLOSE)
            scope_leave(&lowering);
        else if (statement->kind == PTX_DIRECTIVE && !ptx_has(statement->text, "callprototype"))
            declare(&lowering, statement->text);
        else if (statement->kind == PTX_INSTRUCTION)
            read_instruction(&lowering, step_at(routine, i));
    }
    scope_leave(&lowering);
    mark_targets(routine);
    mark_inline(routine);
    assign_slots(routine);
    return routine;
}

static void add_targets(const struct ptx_program *program, const char *text) {
    size_t length = 0;
    while (text && (text = ptx_next_name(text + length, &length))) {
        g_autofree char *name = *text == '%' ? NULL : g_strndup(text, length);
        const struct ptx_symbol *symbol = name ? ptx_find(program->module, name) : NULL;
        if (symbol && symbol->kind == PTX_FUNCTION &&
            !g_ptr_array_find(program->pointer_targets, symbol, NULL))
            g_ptr_array_add(program->pointer_targets, (void *)symbol);
    }
}

const GPtrArray *ptx_pointer_targets(struct ptx_program *program) {
    if (program->pointer_targets)
        return program->pointer_targets;
    program->pointer_targets = g_ptr_array_new();
    FOR_EACH (const struct ptx_symbol, symbol, program->module->symbols) {
        add_targets(program, strchr(symbol->text, '='));
        for (unsigned i = 0; symbol->body && i < symbol->body->len; i++)
            if (ptx_opcode_is(ptx_statement_at(symbol, i)->opcode, "mov"))
                add_targets(program, strchr(ptx_statement_at(symbol, i)->text, ','));
    }
    return program->pointer_targets;
}

static void routine_free(void *pointer) {
    struct routine *routine = pointer;
    g_array_unref(routine->steps);
    g_array_unref(routine->slots);
    g_free(routine);
}

struct ptx_program *ptx_program_new(const struct ptx_module *module) {
    struct ptx_program *program = g_new(struct ptx_program, 1);
    *program = (struct ptx_program){module,
                                    g_hash_table_new_full(NULL, NULL, NULL, routine_free),
                                    g_hash_table_new(NULL, NULL),
                                    g_ptr_array_new_with_free_func(g_free),
                                    g_string_chunk_new(1 << 12),
                                    NULL};
    return program;
}

void ptx_program_free(struct ptx_program *program) {
    g_hash_table_unref(program->routines);
    g_hash_table_unref(program->variables);
    g_ptr_array_unref(program->blocks);
    g_string_chunk_free(program->names);
    g_clear_pointer(&program->pointer_targets, g_ptr_array_unref);
    g_free(program);
}
