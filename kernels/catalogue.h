// Every case, sized for one GPU.
#pragma once

#include "kernels/case.h"

typedef struct catalogue Catalogue;

// Case names do not depend on the limits, and PTX depends on `arch` alone.
struct catalogue *catalogue_new(const struct gpu_limits *gpu);
void catalogue_free(struct catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalogue, catalogue_free)

// The catalogue for listing or auditing an architecture with no GPU at hand.
struct catalogue *catalogue_for_arch(int arch);

// The question that a case's `question` stands for.
const char *question_text(int question);
