#include "harness/plan.h"

// nvdisasm is slow to start, so a module should not be small; and there should be enough modules
// to keep every core busy. One file in so many, picked by its name, may begin a module, so that a
// new kernel leaves most of the cached modules as they are.
enum { FEWEST_KERNELS = 80, MOST_KERNELS = 160, FILES_PER_BEGINNING = 5 };

struct workshop {
    const struct toolchain *toolchain;
    struct plan *plan;
    GPtrArray *modules; // each an array of kernels
};

static bool assemble_module(unsigned index, void *context, GError **error) {
    const struct workshop *shop = context;
    const GPtrArray *module = shop->modules->pdata[index];
    return kernels_assemble(shop->toolchain, shop->plan->catalogue->gpu.arch,
                            (struct kernel **)module->pdata, module->len, error);
}

static unsigned kernel_count(const struct bench_case *c) {
    return c->skip || c->metric == METRIC_HOST ? 0 : c->variant_count;
}

static bool is_selected(const struct bench_case *c, struct selection selection) {
    return !selection.filter || g_regex_match(selection.filter, c->name, 0, NULL) ||
           (selection.with_controls && c->expected_ratio > 0);
}

// Where the cases end that share a module with the first. That follows from their declarations, so
// the PTX of a module that is not wanted is never written. Every run wants the controls.
static struct bench_case **group_end(struct bench_case **first, struct bench_case **end) {
    struct bench_case **c = first + 1;
    for (unsigned kernels = kernel_count(*first); c < end && !(*c)->own; c++) {
        const bool begins =
            kernels >= FEWEST_KERNELS && g_str_hash((*c)->file->path) % FILES_PER_BEGINNING == 0;
        if ((kernels += kernel_count(*c)) > MOST_KERNELS ||
            ((*c)->file != c[-1]->file && (begins || c[-1]->expected_ratio > 0)))
            break;
    }
    return c;
}

// Begins the module if it is NULL.
static struct kernel *intern_kernel(const struct workshop *shop, GPtrArray **module, bool alone,
                                    char *ptx) {
    const GPtrArray *known = alone ? shop->plan->kernels : *module;
    for (unsigned i = 0; known && i < known->len; i++)
        if (g_str_equal(((struct kernel *)known->pdata[i])->ptx, ptx)) {
            g_free(ptx);
            return known->pdata[i];
        }
    if (!*module)
        g_ptr_array_add(shop->modules, *module = g_ptr_array_new());
    struct kernel *kernel = kernel_new(ptx);
    g_ptr_array_add(shop->plan->kernels, kernel);
    g_ptr_array_add(*module, kernel);
    return kernel;
}

// A kernel that ptxas may refuse, or that a user wrote, gets a module to itself.
static bool add_group(const struct workshop *shop, struct bench_case **first,
                      struct bench_case **end, struct selection selection, GError **error) {
    bool wanted = false;
    for (struct bench_case **c = first; c < end; c++)
        wanted |= kernel_count(*c) && is_selected(*c, selection);
    GPtrArray *shared = NULL;
    for (; first < end; first++) {
        const struct bench_case *c = *first;
        const bool selected = is_selected(c, selection);
        struct planned_case planned = {.c = c};
        for (unsigned i = 0; i < c->variant_count; i++) {
            planned.audits[i].finding = AUDIT_NOT_APPLICABLE;
            const bool alone = c->own || c->variants[i].may_be_rejected;
            if (!kernel_count(c) || !(alone ? selected : wanted))
                continue;
            char *ptx = variant_ptx(c, &c->variants[i], error);
            if (!ptx) {
                g_prefix_error(error, "%s: ", c->name);
                return false;
            }
            GPtrArray *own = NULL;
            planned.kernels[i] = intern_kernel(shop, alone ? &own : &shared, alone, ptx);
        }
        if (selected)
            shop->plan->cases[shop->plan->count++] = planned;
    }
    return true;
}

struct plan *plan_new(struct catalogue *catalogue, const struct toolchain *toolchain,
                      struct selection selection, progress_callback *progress, void *context,
                      GError **error) {
    g_autoptr(Plan) plan = g_new0(struct plan, 1);
    plan->catalogue = catalogue;
    plan->cases = g_new0(struct planned_case, catalogue->cases->len);
    plan->kernels = g_ptr_array_new_with_free_func(kernel_free);
    for (unsigned i = 0; i < catalogue->cases->len; i++) {
        struct bench_case *c = catalogue->cases->pdata[i];
        if (c->release > toolchain->release && !c->skip)
            c->skip = g_strdup_printf("it needs ptxas %d.%d or later", c->release / 1000,
                                      c->release % 1000 / 10);
    }
    g_autoptr(GPtrArray) modules =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    struct workshop shop = {toolchain, plan, modules};
    struct bench_case **first = (struct bench_case **)catalogue->cases->pdata;
    for (struct bench_case **end = first + catalogue->cases->len, **next; first < end; first = next)
        if (!add_group(&shop, first, next = group_end(first, end), selection, error))
            return NULL;
    if (!parallel_for(modules->len, assemble_module, &shop, progress, context, error))
        return NULL;
    const int arch = catalogue->gpu.arch;
    for (struct planned_case *p = plan->cases; p < plan->cases + plan->count; p++)
        for (unsigned i = 0; i < p->c->variant_count && p->kernels[i]; i++)
            p->audits[i] =
                audit_kernel(p->c, &p->c->variants[i], p->kernels[i], p->kernels[0], arch);
    return g_steal_pointer(&plan);
}

void plan_free(struct plan *plan) {
    for (unsigned i = 0; i < plan->count; i++)
        for (unsigned v = 0; v < MAX_VARIANTS; v++)
            audit_clear(&plan->cases[i].audits[v]);
    g_ptr_array_unref(plan->kernels);
    catalogue_free(plan->catalogue);
    g_free(plan->cases);
    g_free(plan);
}

bool plan_runs(const struct planned_case *planned, unsigned variant) {
    const enum audit_finding finding = planned->audits[variant].finding;
    return !planned->c->skip && (finding == AUDIT_PASS || finding == AUDIT_NOT_APPLICABLE);
}

bool plan_needs_gpu(const struct planned_case *planned) {
    for (unsigned v = 0; v < planned->c->variant_count; v++)
        if (plan_runs(planned, v))
            return true;
    return false;
}

bool plan_is_timed(const struct planned_case *planned) {
    return planned->c->metric != METRIC_PROBE && plan_needs_gpu(planned);
}
