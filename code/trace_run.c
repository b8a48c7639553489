// A register that is written once has one value. The others, and the stack, have one at each label.
// Other threads write shared and global memory at any time, so those hold all that is ever stored.
#include "code/trace_run.h"

#include "base/text.h"
#include "code/trace_memory.h"

#include <string.h>

// Each call gets its own copy of the callee, until this many statements have been copied.
enum { MOST_COPIED_STEPS = 100000 };

// What holds at one place in a routine. A value that is NULL was never written.
struct state {
    const struct value **slots;
    GArray *stack; // of struct cell; NULL where the place has not been reached
};

struct instance {
    struct routine *routine;
    const struct value **registers;
    struct state *states; // for each step that is a label; then at the entry, and at the return
    GHashTable *callees;  // struct instance, by the step or the symbol
    unsigned pass;        // that it last ran in
    bool active;
};

struct machine {
    struct trace_run *run;
    struct ptx_program *program;
    GPtrArray *instances;
    GHashTable *common;              // the instances that calls have to share, by routine
    GHashTable *initialised;         // variables
    GArray *memory, *initial_values; // of struct cell
    unsigned escaped;                // the spaces that code outside the module has addresses in
    unsigned pass, copied_steps;
    guint64 work;
    bool prunes, changed;
    bool settled; // what is still a number now will never turn out an address
};

// One instance while it runs.
struct frame {
    struct machine *machine;
    struct instance *instance;
    struct state now;
    struct step *step;
    bool perhaps; // the step may be skipped
};

static const struct value any_number = {0};

static void run_instance(struct machine *machine, struct instance *instance);

static unsigned hash_value(const void *value) {
    guint64 words[sizeof(struct value) / sizeof(guint64)];
    guint64 hash = 0;
    memcpy(words, value, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15;
    return (unsigned)(hash >> 32);
}

static gboolean equal_values(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct value)) == 0;
}

static const struct value *intern(const struct machine *machine, struct value value) {
    if (equal_values(&value, &any_number))
        return &any_number;
    struct value *kept = g_hash_table_lookup(machine->run->values, &value);
    if (!kept)
        g_hash_table_add(machine->run->values, kept = g_memdup2(&value, sizeof value));
    return kept;
}

// Returns whether *into changed.
static bool widen(const struct machine *machine, const struct value **into,
                  const struct value *value, enum loss loss, const struct step *at) {
    const struct value *before = *into;
    if (value && value != before)
        *into = before ? intern(machine, value_join(*before, *value, loss, at)) : value;
    return *into != before;
}

static struct value read_term(const struct frame *frame, const struct term *term) {
    struct value value = term->kind == TERM_LITERAL ? exactly(0) : any_number;
    if (term->kind == TERM_REGISTER) {
        const int slot = g_array_index(frame->instance->routine->slots, int, term->reg);
        const struct value *held =
            slot < 0 ? frame->instance->registers[term->reg] : frame->now.slots[slot];
        value = held ? *held : any_number;
    } else if (term->kind == TERM_VARIABLE && term->variable->space != SPACE_GENERIC) {
        const unsigned space = IN(term->variable->space);
        value = (struct value){.variable = term->variable, .known_bits = EXACT};
        if (term->variable->space == SPACE_GLOBAL)
            value.generic = (guint16)space;
        else
            value.offsets = (guint8)space;
    }
    if (term->inexact)
        value.offset = value.known_bits = 0;
    return term->negated && is_exact(value) ? exactly(!value.offset)
                                            : value_moved(value, term->offset);
}

static struct value read_operand(const struct frame *frame, unsigned index) {
    const struct operand *operand =
        index < frame->step->operand_count ? &frame->step->operands[index] : NULL;
    return operand && operand->count ? read_term(frame, operand->terms) : any_number;
}

static void write_term(struct frame *frame, const struct term *term, struct value value) {
    if (term->kind != TERM_REGISTER)
        return;
    const struct value *kept = intern(frame->machine, value);
    const int slot = g_array_index(frame->instance->routine->slots, int, term->reg);
    if (slot < 0)
        frame->machine->changed |= widen(frame->machine, &frame->instance->registers[term->reg],
                                         kept, LOST_BY_CHOICE, NULL);
    else if (frame->perhaps)
        widen(frame->machine, &frame->now.slots[slot], kept, LOST_BY_CHOICE, frame->step);
    else
        frame->now.slots[slot] = kept;
}

// The last write to a slot before a label stands for the choice that is made there.
static const struct step *choosing_step(const struct routine *routine, unsigned label,
                                        unsigned slot) {
    for (unsigned n = 1; n <= routine->steps->len; n++) {
        const struct step *step =
            step_at(routine, (label + 2 * routine->steps->len - n) % routine->steps->len);
        const struct term *result = step->operand_count ? step->operands[0].terms : NULL;
        if (result && !step->operands[0].is_address && result->kind == TERM_REGISTER &&
            g_array_index(routine->slots, int, result->reg) == (int)slot)
            return step;
    }
    return step_at(routine, 0);
}

static void flow_to(struct machine *machine, const struct instance *instance, unsigned place,
                    struct state from) {
    const struct routine *routine = instance->routine;
    struct state *to = &instance->states[place];
    machine->work += routine->slot_count / 8 + from.stack->len;
    if (!to->stack) {
        to->slots = g_memdup2(from.slots, (routine->slot_count + 1) * sizeof(void *));
        to->stack = g_array_copy(from.stack);
        machine->work += 4 * routine->slot_count + 64 * from.stack->len; // which bounds the memory
        machine->changed = true;
        return;
    }
    for (unsigned i = 0; i < routine->slot_count; i++) {
        const struct value *a = to->slots[i];
        const struct value *b = from.slots[i];
        if (a == b)
            continue;
        const bool chooses = a && b && a->generic && b->generic &&
                             (a->generic != b->generic || a->variable != b->variable) &&
                             routine->steps->len;
        machine->changed |= widen(machine, &to->slots[i], b, LOST_BY_CHOICE,
                                  chooses ? choosing_step(routine, place, i) : NULL);
    }
    machine->changed |= cells_join(to->stack, from.stack);
}

// "= {generic(table)+256, 0}", or a byte at a time as in "0xFF00(generic(table))".
static void initialise(struct machine *machine, const struct variable *variable) {
    const char *list = variable ? strchr(variable->text, '=') : NULL;
    if (!list || !g_hash_table_add(machine->initialised, (void *)variable) ||
        !ptx_next_name(list, &(size_t){0}))
        return;
    const unsigned bytes = text_matches(variable->text, "^[^=]*\\.[bsu]64\\b") ? 8 : 1;
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (unsigned i = 0; items[i]; i++) {
        const char *generic = strstr(items[i], "generic(");
        size_t length = 0;
        const char *at = ptx_next_name(generic ? generic + strlen("generic") : items[i], &length);
        g_autofree char *name = at ? g_strndup(at, length) : NULL;
        const struct variable *target = name ? ptx_variable(machine->program, name) : NULL;
        if (!target || (!generic && target->space != SPACE_GLOBAL))
            continue;
        // The host may overwrite it.
        const struct value value = {
            .variable = target, .generic = (guint16)IN(target->space), .doubted = true};
        const struct cell cell = {
            variable, variable->space,   EXACT,
            bytes,    (gint64)i * bytes, bytes == 8 ? value : value_piece(value, false)};
        g_array_append_val(machine->initial_values, cell);
    }
}

// OpenCL says where its kernels' pointers point, and then passes addresses within those spaces.
static struct value argument(const struct step *load, struct value address, unsigned bytes) {
    const char *text = address.variable ? address.variable->text : "";
    const enum space space = ptx_has(text, "ptr") ? ptx_space_in(text) : SPACE_NONE;
    if (space > SPACE_GLOBAL)
        return (struct value){.offsets = (guint8)IN(space)};
    const bool indexed = load->operands[1].terms->kind != TERM_VARIABLE;
    const struct value value = {.generic = space ? IN(SPACE_GLOBAL) : FROM_HOST,
                                .loss = indexed ? LOST_IN_STRUCT : LOST_AS_ARGUMENT,
                                .at = load};
    return bytes >= 8 ? value : value_piece(value, false);
}

// The spaces that the step's address may lie in. A variable that is named in brackets is in its
// own.
static unsigned spaces_reached(const struct frame *frame, struct value address) {
    const struct step *step = frame->step;
    if (address.misfit)
        return 0;
    if (step->space == SPACE_PARAM)
        return address.variable
                   ? IN(address.variable->space)
                   : IN(step->routine->symbol->kind == PTX_KERNEL ? SPACE_PARAM : SPACE_LOCAL);
    if (step->space != SPACE_GENERIC)
        return IN(step->space);
    if (!address.generic || address.part)
        return frame->machine->settled ? UNKNOWN : 0;
    return address.generic & FROM_HOST ? (address.generic ^ FROM_HOST) | IN(SPACE_GLOBAL)
                                       : address.generic;
}

static struct value load_from(const struct frame *frame, struct value address, enum space space,
                              unsigned bytes) {
    struct machine *machine = frame->machine;
    const struct step *step = frame->step;
    const struct cell place = cell_at(address, space, bytes);
    struct value value = any_number;
    if (space == SPACE_PARAM)
        return argument(step, address, bytes);
    if (space == SPACE_GENERIC) {
        value = address.generic & UNKNOWN ? unknown_from(address.loss, address.at)
                                          : unknown_from(LOST_UNTRACED, step);
        return bytes >= 8 ? value : value_piece(value, false);
    }
    const GArray *cells = space == SPACE_LOCAL ? frame->now.stack : machine->memory;
    machine->work += cells->len / 4;
    if (space == SPACE_GLOBAL || space == SPACE_CONST) {
        initialise(machine, place.variable);
        if (!place.variable || !cells_load(machine->initial_values, place, step, &value))
            value = (struct value){.generic = FROM_HOST,
                                   .part = bytes >= 8 ? PART_WHOLE : PART_PIECE,
                                   .doubted = true};
        value = value_lost(value, LOST_IN_MEMORY, step);
    }
    cells_load(cells, place, step, &value);
    if (value.generic && !value.at)
        value.at = step;
    if (step->space == SPACE_PARAM) {
        value = value_lost(value, LOST_IN_CALL, step);
        value.call = value.generic ? step : NULL;
    } else if (value.loss == LOST_IN_MEMORY) {
        value.reload = step;
    }
    return value;
}

static struct value load(const struct frame *frame, struct value address, unsigned bytes) {
    const unsigned spaces = frame->step->is_real ? 0 : spaces_reached(frame, address);
    struct value value = any_number;
    for (enum space space = 0; space <= SPACE_CLUSTER; space++)
        if (spaces & IN(space)) {
            const struct value found = load_from(frame, address, space, bytes);
            value =
                spaces == IN(space) ? found : value_join(value, found, LOST_IN_MEMORY, frame->step);
        }
    // A narrow load extends its sign, or not.
    return is_exact(value) && value.offset < 0 && bytes < 8 ? any_number : value;
}

static void store_to(struct frame *frame, struct cell cell, bool replaces) {
    struct machine *machine = frame->machine;
    if (cell.space == SPACE_LOCAL) {
        machine->work += frame->now.stack->len / 2;
        cells_store(frame->now.stack, cell, replaces && !frame->perhaps);
        return;
    }
    const bool is_data = !is_address(cell.value);
    if (is_number(cell.value) || (is_data && cell.space == SPACE_GLOBAL &&
                                  (cell.bytes < 8 || !(cell.value.generic & UNKNOWN))))
        return;
    if (is_data && cell.bytes < 8) // one cell will do for all such
        cell = (struct cell){cell.variable, cell.space, .bytes = 4, .value = cell.value};
    machine->work += machine->memory->len / 2;
    machine->changed |= cells_store(machine->memory, cell, false);
}

static void store(struct frame *frame, struct value address, unsigned bytes, struct value value,
                  bool replaces) {
    const struct step *step = frame->step;
    unsigned spaces = spaces_reached(frame, address);
    replaces = replaces && !(spaces & (spaces - 1));
    if (spaces & UNKNOWN)
        spaces = (spaces ^ UNKNOWN) | frame->machine->escaped;
    if (bytes < 8 && value.generic && value.part == PART_WHOLE)
        value = value_piece(value, bytes == 4);
    // A copy of a parameter is lost where it is read, as the copy has no line of its own.
    if (step->space != SPACE_PARAM && value.loss == LOST_AS_ARGUMENT && spaces == IN(SPACE_LOCAL) &&
        is_in_struct(value.at)) {
        value.loss = LOST_IN_STRUCT;
        value.at = NULL;
    } else if (step->space != SPACE_PARAM) {
        value = value_lost(value, LOST_IN_MEMORY, step);
    }
    for (enum space space = SPACE_GLOBAL; space <= SPACE_CLUSTER; space++)
        if (spaces & IN(space) && space != SPACE_CONST) {
            struct cell cell = cell_at(address, space, bytes);
            cell.value = value;
            store_to(frame, cell, replaces);
        }
}

static struct value address_at(const struct frame *frame, unsigned index) {
    struct value address = read_operand(frame, index);
    if (index < frame->step->operand_count &&
        frame->step->operands[index].terms->kind == TERM_VARIABLE &&
        frame->step->space == SPACE_GENERIC) {
        address.generic |= address.offsets;
        address.offsets = 0;
    }
    return address;
}

// Calls that share a step may bring it different spaces.
static void observe(const struct frame *frame, struct value address) {
    struct step *step = frame->step;
    if (g_hash_table_insert(frame->machine->run->steps, (void *)step->statement, step))
        step->seen = NULL;
    widen(frame->machine, &step->seen, intern(frame->machine, address), LOST_IN_CALL,
          address.call ? address.call : step);
}

static void check_addresses(const struct frame *frame) {
    bool first = true;
    for (unsigned i = 0; i < frame->step->operand_count; i++) {
        if (!frame->step->operands[i].is_address)
            continue;
        const struct misuse use = {frame->step, rule_demand(frame->step, i), address_at(frame, i)};
        if (first)
            observe(frame, use.address);
        if (rule_is_broken(use.demand, use.address))
            g_array_append_val(frame->machine->run->misuses, use);
        first = false;
    }
}

static void run_access(struct frame *frame) {
    const struct step *step = frame->step;
    const unsigned at = step->operand_count && !step->operands[0].is_address;
    if (step->operand_count < 2 || !step->operands[at].is_address)
        return;
    const struct value address = address_at(frame, at);
    const unsigned bytes = MAX(step->bits / 8, 1);
    if (step->operation == DO_COPY) { // of whatever global memory holds
        const struct value data = {.generic = FROM_HOST, .part = PART_PIECE, .doubted = true};
        struct cell cell = cell_at(address, SPACE_SHARED, 4);
        cell.value = value_lost(data, LOST_IN_MEMORY, step);
        store_to(frame, cell, false);
        return;
    }
    for (unsigned i = 0; at && i < step->operands[0].count; i++)
        write_term(frame, &step->operands[0].terms[i],
                   load(frame, value_moved(address, (gint64)i * bytes), bytes));
    if (step->operation == DO_LOAD)
        return;
    const unsigned source = at + 1 + ptx_has(step->statement->opcode, "cas");
    for (unsigned i = 0; source < step->operand_count && i < step->operands[source].count; i++)
        store(frame, value_moved(address, (gint64)i * bytes), bytes,
              read_term(frame, &step->operands[source].terms[i]), step->operation == DO_STORE);
}

// The step that alone writes a register, through any moves; or NULL.
static const struct step *sole_writer(const struct routine *routine, const struct term *term,
                                      const struct step *before) {
    if (term->kind != TERM_REGISTER || g_array_index(routine->slots, int, term->reg) >= 0)
        return NULL;
    for (const struct step *step = before; step-- > step_at(routine, 0);)
        if (step->operand_count > 1 && !step->operands[0].is_address &&
            step->operands[0].terms->kind == TERM_REGISTER &&
            step->operands[0].terms->reg == term->reg) {
            const struct step *source = step->operation == DO_MOVE
                                            ? sole_writer(routine, step->operands[1].terms, step)
                                            : NULL;
            return source ? source : step;
        }
    return NULL;
}

// As in "mapa d, a, %cluster_ctarank ^ 1".
static bool maps_to_another_block(const struct step *map) {
    const struct step *rank =
        map->operand_count == 3 ? sole_writer(map->routine, map->operands[2].terms, map) : NULL;
    if (!rank || rank->operand_count != 3 ||
        (rank->operation != DO_XOR && rank->operation != DO_ADD) ||
        rank->operands[2].terms->kind != TERM_LITERAL || !rank->operands[2].terms->offset)
        return false;
    const struct step *own = sole_writer(map->routine, rank->operands[1].terms, rank);
    return own && strstr(own->statement->text, "%cluster_ctarank");
}

static void run_arithmetic(struct frame *frame) {
    const struct step *step = frame->step;
    if (!step->operand_count || step->operands[0].is_address)
        return;
    const struct operand *results = &step->operands[0];
    const struct operand *pieces = &step->operands[1];
    struct value value = any_number;
    if (step->operation == DO_MOVE && pieces->count > 1)
        value = step->bits == 64 && pieces->count == 2
                    ? value_packed(read_term(frame, pieces->terms),
                                   read_term(frame, &pieces->terms[1]), step)
                    : any_number;
    else if (step->operation != DO_OTHER)
        value = value_computed(step, read_operand(frame, 1), read_operand(frame, 2),
                               read_operand(frame, 3));
    if (step->operation == DO_MAP)
        value.remote = maps_to_another_block(step);
    if (step->operation == DO_TEST_SPACE)
        observe(frame, read_operand(frame, 1));
    const bool unpacks = step->operation == DO_MOVE && results->count > 1;
    if (unpacks && is_number(value))
        value = any_number;
    for (unsigned i = 0; i < results->count; i++)
        write_term(frame, &results->terms[i],
                   unpacks ? value_piece(value, !i && results->count == 2)
                   : i     ? any_number
                           : value);
}

static struct instance *instance_new(struct machine *machine, struct routine *routine) {
    struct instance *instance = g_new(struct instance, 1);
    *instance = (struct instance){routine, g_new0(const struct value *, routine->slots->len + 1),
                                  g_new0(struct state, routine->steps->len + 2),
                                  .callees = g_hash_table_new(NULL, NULL)};
    machine->copied_steps += routine->steps->len;
    g_ptr_array_add(machine->instances, instance);
    return instance;
}

static void state_clear(struct state *state) {
    g_clear_pointer(&state->slots, g_free);
    g_clear_pointer(&state->stack, g_array_unref);
}

static void instance_free(void *pointer) {
    struct instance *instance = pointer;
    for (unsigned i = 0; i < instance->routine->steps->len + 2; i++)
        state_clear(&instance->states[i]);
    g_hash_table_unref(instance->callees);
    g_free(instance->registers);
    g_free(instance->states);
    g_free(instance);
}

static struct instance *callee_for(const struct frame *frame, const struct ptx_symbol *function,
                                   bool by_name) {
    struct machine *machine = frame->machine;
    const void *key = by_name ? (const void *)frame->step : function;
    struct instance *callee = g_hash_table_lookup(frame->instance->callees, key);
    if (callee)
        return callee;
    struct routine *routine = ptx_routine(machine->program, function);
    FOR_EACH (struct instance, instance, machine->instances)
        if (instance->active && instance->routine == routine) // recursion
            callee = instance;
    if (!callee && by_name && machine->copied_steps < MOST_COPIED_STEPS)
        callee = instance_new(machine, routine);
    if (!callee && !(callee = g_hash_table_lookup(machine->common, routine)))
        g_hash_table_insert(machine->common, routine, callee = instance_new(machine, routine));
    g_hash_table_insert(frame->instance->callees, (void *)key, callee);
    return callee;
}

// Gives a parameter or result of one frame what one of another holds.
static void hand_over(const struct frame *from, const struct term *source, struct frame *to,
                      const struct term *target, bool doubted) {
    g_autoptr(GArray) cells = cells_new();
    if (source->kind != TERM_VARIABLE || !source->variable->is_parameter)
        g_array_append_vals(
            cells,
            &(struct cell){.known_bits = EXACT, .bytes = 8, .value = read_term(from, source)}, 1);
    else
        FOR_EACH_IN (const struct cell, cell, from->now.stack)
            if (cell->variable == source->variable)
                g_array_append_vals(cells, cell, 1);
    if (target->kind == TERM_VARIABLE)
        cells_drop(to->now.stack, target->variable);
    else if (!cells->len)
        write_term(to, target, any_number);
    FOR_EACH_IN (struct cell, cell, cells) {
        cell->value.doubted |= doubted && !is_number(cell->value);
        cell->variable = target->variable;
        cell->space = SPACE_LOCAL;
        if (target->kind == TERM_VARIABLE)
            cells_store(to->now.stack, *cell, true);
        else
            write_term(to, target, value_lost(cell->value, LOST_IN_CALL, from->step));
    }
}

static void fill(struct frame *frame, struct operand terms, struct value value) {
    for (const struct term *term = terms.terms; term < terms.terms + terms.count; term++) {
        write_term(frame, term, value);
        if (term->kind != TERM_VARIABLE)
            continue;
        cells_drop(frame->now.stack, term->variable);
        cells_store(frame->now.stack,
                    (struct cell){term->variable, SPACE_LOCAL, .bytes = 8, .value = value}, false);
    }
}

// Code that is not here may store anything wherever it has been given an address.
static void call_outside(struct frame *frame, const char *name, struct operand results,
                         struct operand arguments) {
    struct machine *machine = frame->machine;
    const struct value unknown = unknown_from(LOST_OUTSIDE, frame->step);
    const bool harmless =
        g_strv_contains((const char *[]){"vprintf", "__assertfail", "malloc", "free", NULL}, name);
    const unsigned before = machine->escaped;
    for (const struct term *term = arguments.terms;
         !harmless && term < arguments.terms + arguments.count; term++) {
        machine->escaped |= term->kind == TERM_REGISTER ? read_term(frame, term).generic : 0;
        FOR_EACH_IN (const struct cell, cell, frame->now.stack)
            if (cell->variable == term->variable || machine->escaped & IN(SPACE_LOCAL))
                machine->escaped |= cell->value.generic;
    }
    machine->escaped &= IN(SPACE_LOCAL) | IN(SPACE_SHARED);
    machine->changed |= machine->escaped != before;
    for (enum space space = SPACE_SHARED; !harmless && space <= SPACE_LOCAL; space++)
        if (machine->escaped & IN(space))
            store_to(frame, (struct cell){.space = space, .bytes = 8, .value = unknown}, false);
    fill(frame, results,
         g_str_equal(name, "malloc")
             ? (struct value){.generic = IN(SPACE_GLOBAL), .loss = LOST_IN_MEMORY}
             : unknown);
}

// Returns the stack after the call, or NULL if it is not yet known to return.
static GArray *call_inside(struct frame *frame, struct instance *callee, struct operand results,
                           struct operand arguments, bool guessed) {
    struct machine *machine = frame->machine;
    const struct routine *routine = callee->routine;
    g_autofree const struct value **slots = g_new0(const struct value *, routine->slot_count + 1);
    g_autoptr(GArray) stack = g_array_copy(frame->now.stack);
    struct frame inner = {machine, callee, {slots, stack}, frame->step, false};
    for (unsigned i = 0; i < MIN(arguments.count, routine->parameters.count); i++)
        hand_over(frame, &arguments.terms[i], &inner, &routine->parameters.terms[i], guessed);
    flow_to(machine, callee, routine->steps->len, inner.now);
    if (!callee->active && callee->pass != machine->pass)
        run_instance(machine, callee);
    inner.now = callee->states[routine->steps->len + 1];
    if (!inner.now.stack)
        return NULL;
    struct frame after = *frame;
    after.now.stack = g_array_copy(inner.now.stack);
    after.perhaps |= guessed;
    if (callee->active)
        cells_join(after.now.stack, frame->now.stack);
    else
        cells_expire(after.now.stack, routine, G_MAXUINT);
    for (unsigned i = 0; i < MIN(results.count, routine->results.count); i++)
        hand_over(&inner, &routine->results.terms[i], &after, &results.terms[i], guessed);
    return after.now.stack;
}

static void add_outcome(GArray **outcome, GArray *stack) {
    if (*outcome && stack)
        cells_join(*outcome, stack);
    else if (stack)
        *outcome = g_array_ref(stack);
    g_clear_pointer(&stack, g_array_unref);
}

// "call (results), name, (arguments)". One through a pointer may reach any function whose address
// is taken and whose parameters are as many. Returns whether it is known to return.
static bool run_call(struct frame *frame) {
    struct machine *machine = frame->machine;
    const struct step *step = frame->step;
    const unsigned at = step->operand_count > 1 && *step->statement->operands[0] == '(';
    const char *name = step->operand_count ? step->statement->operands[at] : "";
    const struct operand results = at ? step->operands[0] : (struct operand){0};
    const struct operand arguments =
        at + 1 < step->operand_count && *step->statement->operands[at + 1] == '('
            ? step->operands[at + 1]
            : (struct operand){0};
    const struct ptx_symbol *named = ptx_find(machine->program->module, name);
    GArray *outcome = frame->perhaps ? g_array_copy(frame->now.stack) : NULL;
    bool inside = named && named->body;
    if (inside)
        add_outcome(&outcome,
                    call_inside(frame, callee_for(frame, named, true), results, arguments, false));
    if (!named)
        FOR_EACH (const struct ptx_symbol, target, ptx_pointer_targets(machine->program)) {
            const struct routine *routine =
                target->body ? ptx_routine(machine->program, target) : NULL;
            if (!routine || routine->parameters.count != arguments.count ||
                routine->results.count != results.count)
                continue;
            add_outcome(&outcome, call_inside(frame, callee_for(frame, target, false), results,
                                              arguments, true));
            inside = true;
        }
    if (!inside) {
        call_outside(frame, name, results, arguments);
        add_outcome(&outcome, g_array_ref(frame->now.stack));
    }
    if (!outcome)
        return false;
    g_array_unref(frame->now.stack);
    frame->now.stack = outcome;
    return true;
}

// Returns whether control may go on to the next step.
static bool run_step(struct frame *frame) {
    struct machine *machine = frame->machine;
    const struct step *step = frame->step;
    const struct routine *routine = step->routine;
    const struct value guard = !step->statement->guard ? exactly(1)
                               : machine->prunes       ? read_term(frame, &step->guard)
                                                       : any_number;
    if (is_exact(guard) && !guard.offset)
        return true;
    frame->perhaps = !is_exact(guard);
    machine->work += 4;
    check_addresses(frame);
    if (step->operation == DO_CALL)
        return run_call(frame);
    if (step->operation == DO_RETURN)
        flow_to(machine, frame->instance, routine->steps->len + 1, frame->now);
    else if (step->operation == DO_BRANCH && step->target >= 0)
        flow_to(machine, frame->instance, (unsigned)step->target, frame->now);
    else if (step->operation == DO_BRANCH)
        for (unsigned i = 0; i < routine->steps->len; i++) {
            if (step_at(routine, i)->statement->kind == PTX_LABEL)
                flow_to(machine, frame->instance, i, frame->now);
        }
    else if (step->operation >= DO_LOAD && step->operation <= DO_COPY)
        run_access(frame);
    else if (step->operation != DO_EXIT)
        run_arithmetic(frame);
    return step->operation < DO_BRANCH || frame->perhaps;
}

static void enter(struct frame *frame, unsigned place) {
    const struct state *state = &frame->instance->states[place];
    state_clear(&frame->now);
    if (state->stack)
        frame->now = (struct state){
            g_memdup2(state->slots, (frame->instance->routine->slot_count + 1) * sizeof(void *)),
            g_array_copy(state->stack)};
}

// One pass, in the order of the text.
static void run_instance(struct machine *machine, struct instance *instance) {
    const struct routine *routine = instance->routine;
    struct frame frame = {machine, instance, {NULL, NULL}, NULL, false};
    instance->active = true;
    instance->pass = machine->pass;
    enter(&frame, routine->steps->len);
    for (unsigned i = 0; i < routine->steps->len && !machine->run->exhausted; i++) {
        frame.step = step_at(routine, i);
        if (frame.step->is_target) {
            if (frame.now.stack)
                flow_to(machine, instance, i, frame.now);
            enter(&frame, i);
        } else if (frame.now.stack && frame.step->statement->kind == PTX_CLOSE) {
            cells_expire(frame.now.stack, routine, i);
        } else if (frame.now.stack && frame.step->operation && !run_step(&frame)) {
            state_clear(&frame.now);
        }
        machine->run->exhausted = ++machine->work > MOST_MILLION_STEPS * 1000000ULL;
    }
    if (frame.now.stack)
        flow_to(machine, instance, routine->steps->len + 1, frame.now);
    state_clear(&frame.now);
    instance->active = false;
}

static void start(struct machine *machine, struct instance *root) {
    const struct routine *routine = root->routine;
    struct frame frame = {
        machine, root, .now = {g_new0(const struct value *, routine->slot_count + 1), cells_new()}};
    if (routine->symbol->kind != PTX_KERNEL) {
        const struct value unknown = unknown_from(LOST_OUTSIDE, NULL);
        fill(&frame, routine->parameters, unknown);
        machine->escaped = IN(SPACE_SHARED);
        store_to(&frame, (struct cell){.space = SPACE_SHARED, .bytes = 8, .value = unknown}, false);
    }
    flow_to(machine, root, routine->steps->len, frame.now);
    state_clear(&frame.now);
}

struct trace_run *trace_run_new(struct ptx_program *program, const struct ptx_symbol *root,
                                bool prunes) {
    struct trace_run *run = g_new(struct trace_run, 1);
    *run = (struct trace_run){g_hash_table_new(NULL, NULL),
                              g_array_new(false, false, sizeof(struct misuse)), false,
                              g_hash_table_new_full(hash_value, equal_values, g_free, NULL)};
    g_autoptr(GPtrArray) instances = g_ptr_array_new_with_free_func(instance_free);
    g_autoptr(GHashTable) common = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) initialised = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) memory = cells_new();
    g_autoptr(GArray) initial_values = cells_new();
    struct machine machine = {run,         program, instances,      common,
                              initialised, memory,  initial_values, .prunes = prunes};
    struct instance *first = instance_new(&machine, ptx_routine(program, root));
    start(&machine, first);
    for (bool done = false; !done && !run->exhausted;) {
        machine.pass++;
        machine.changed = false;
        g_hash_table_remove_all(run->steps);
        g_array_set_size(run->misuses, 0);
        run_instance(&machine, first);
        done = machine.settled && !machine.changed;
        machine.settled |= !machine.changed;
    }
    return run;
}

void trace_run_free(struct trace_run *run) {
    g_hash_table_unref(run->steps);
    g_array_unref(run->misuses);
    g_hash_table_unref(run->values);
    g_free(run);
}
