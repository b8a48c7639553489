// The cases that have been loaded for one GPU, and the prices that they give.
#pragma once

#include "kernels/case.h"

// A case that times what `scan` calls an access, such as "red", "add.u32" and "shared".
struct price_key {
    const char *access, *operation, *space;
    const char *condition; // such as "beside arithmetic"; NULL for the plain price
    const char *case_name;
};

typedef struct catalogue {
    struct gpu_limits gpu;
    GPtrArray *cases;  // the controls, the other built-in ones by file, then the user's
    GPtrArray *prices; // of built-in cases only
    bool names_only;   // the built-in cases have nothing else
} Catalogue;

struct catalogue *catalogue_empty(const struct gpu_limits *gpu);
void catalogue_free(struct catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalogue, catalogue_free)

// In any letter case. NULL if there is none.
const struct bench_case *catalogue_find(const struct catalogue *catalogue, const char *name);

void catalogue_add_price(struct catalogue *catalogue, struct price_key price);
