#include "tests/support/broken.h"

#include "tests/support/support.h"

struct plan *plan_of(struct catalogue *catalogue, const char *name) {
    for (unsigned i = catalogue->cases->len; i-- > 0;)
        if (strcmp(((struct bench_case *)catalogue->cases->pdata[i])->name, name) != 0)
            g_ptr_array_remove_index(catalogue->cases, i);
    g_autoptr(Toolchain) tools = toolchain_open(NULL, NULL);
    assert_non_null(tools);
    struct plan *plan =
        plan_new(catalogue, tools, (struct selection){NULL, false}, NULL, NULL, NULL);
    assert_true(plan && plan->count == 1);
    return plan;
}

void break_kernel(struct plan *plan, unsigned variant, const char *from, const char *to) {
    struct planned_case *planned = plan->cases;
    const int arch = plan->catalogue->gpu.arch;
    GString *ptx = g_string_new(planned->kernels[variant]->ptx);
    assert_true(g_string_replace(ptx, from, to, 0) > 0);
    struct kernel *kernel = kernel_new(g_string_free(ptx, false));
    g_ptr_array_add(plan->kernels, kernel);
    g_autoptr(Toolchain) tools = toolchain_open(NULL, NULL);
    assert_true(kernels_assemble(tools, arch, &kernel, 1, NULL));
    planned->kernels[variant] = kernel;
    audit_clear(&planned->audits[variant]);
    planned->audits[variant] =
        audit_kernel(planned->c, &planned->c->variants[variant], kernel, planned->kernels[0], arch);
}
