#include "kernels/case_set.h"

struct catalogue *catalogue_empty(const struct gpu_limits *gpu) {
    struct catalogue *catalogue = g_new(struct catalogue, 1);
    *catalogue = (struct catalogue){*gpu, g_ptr_array_new_with_free_func(case_free),
                                    g_ptr_array_new_with_free_func(g_free), false};
    return catalogue;
}

void catalogue_free(struct catalogue *catalogue) {
    g_ptr_array_unref(catalogue->cases);
    g_ptr_array_unref(catalogue->prices);
    g_free(catalogue);
}

const struct bench_case *catalogue_find(const struct catalogue *catalogue, const char *name) {
    for (unsigned i = 0; i < catalogue->cases->len; i++) {
        const struct bench_case *c = catalogue->cases->pdata[i];
        if (g_ascii_strcasecmp(c->name, name) == 0)
            return c;
    }
    return NULL;
}

void catalogue_add_price(struct catalogue *catalogue, struct price_key price) {
    price = (struct price_key){g_intern_string(price.access), g_intern_string(price.operation),
                               g_intern_string(price.space), g_intern_string(price.condition),
                               g_intern_string(price.case_name)};
    g_ptr_array_add(catalogue->prices, g_memdup2(&price, sizeof price));
}
