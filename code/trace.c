#include "code/trace.h"

#include "base/list.h"

static void add_addresses(struct trace *trace, const struct trace_run *run) {
    GHashTableIter each;
    const struct step *step = NULL;
    g_hash_table_iter_init(&each, run->steps);
    while (g_hash_table_iter_next(&each, NULL, (void **)&step)) {
        struct traced *known = g_hash_table_lookup(trace->addresses, step->statement);
        const struct value seen = *step->seen;
        if (known)
            known->address =
                value_join(known->address, seen, LOST_IN_CALL, seen.call ? seen.call : step);
        else
            g_hash_table_insert(trace->addresses, (void *)step->statement,
                                g_memdup2(&(struct traced){step, seen, NULL}, sizeof *known));
        g_hash_table_add(trace->reached, (void *)step->routine->symbol);
    }
}

// Causes are wanted even for code behind a space test that is sure to fail, but that has no bugs.
static void add_root(struct trace *trace, const struct ptx_symbol *root) {
    g_autoptr(TraceRun) run = trace_run_new(trace->program, root, false);
    if (!run->exhausted)
        add_addresses(trace, run);
    g_autoptr(TraceRun) pruned =
        run->misuses->len && !run->exhausted ? trace_run_new(trace->program, root, true) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (run->exhausted || (pruned && pruned->exhausted))
        g_ptr_array_add(trace->abandoned, (void *)root);
    else if (pruned)
        FOR_EACH_IN (const struct misuse, use, pruned->misuses)
            if (g_hash_table_add(seen, (void *)use->step))
                g_array_append_vals(trace->bugs, &(struct trace_bug){root, *use}, 1);
}

// Compilers write a function before those that call it.
struct trace *trace_new(const struct ptx_module *module, const struct ptx_symbol *kernel) {
    struct trace *trace = g_new(struct trace, 1);
    *trace = (struct trace){.bugs = g_array_new(false, false, sizeof(struct trace_bug)),
                            .abandoned = g_ptr_array_new(),
                            .reached = g_hash_table_new(NULL, NULL),
                            .program = ptx_program_new(module),
                            .addresses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    FOR_EACH (const struct ptx_symbol, symbol, module->symbols)
        if (kernel ? symbol == kernel : symbol->kind == PTX_KERNEL && symbol->body)
            add_root(trace, symbol);
    for (unsigned i = kernel ? 0 : module->symbols->len; i-- > 0;) {
        const struct ptx_symbol *symbol = module->symbols->pdata[i];
        if (symbol->kind == PTX_FUNCTION && symbol->body &&
            !g_hash_table_contains(trace->reached, symbol))
            add_root(trace, symbol);
    }
    return trace;
}

void trace_free(struct trace *trace) {
    ptx_program_free(trace->program);
    g_hash_table_unref(trace->addresses);
    g_hash_table_unref(trace->reached);
    g_array_unref(trace->bugs);
    g_ptr_array_unref(trace->abandoned);
    g_free(trace);
}

struct traced trace_address(const struct trace *trace, const struct ptx_statement *statement) {
    const struct traced *known = g_hash_table_lookup(trace->addresses, statement);
    if (!known)
        return (struct traced){.step = NULL};
    const struct step *reload = known->address.reload;
    const struct traced *source =
        reload ? g_hash_table_lookup(trace->addresses, reload->statement) : NULL;
    return (struct traced){known->step, known->address, source ? source->address.variable : NULL};
}

const struct routine *trace_routine(const struct trace *trace, const struct ptx_symbol *function) {
    return ptx_routine(trace->program, function);
}

const struct location *statement_location(const struct ptx_statement *statement) {
    const struct location *at = statement->location;
    return at ? location_keep(at->file, at->line, at->caller) : NULL;
}
