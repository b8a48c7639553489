// Every case, sized for one GPU.
#pragma once

#include "kernels/case_set.h"

// The built-in cases and those of `own_files`, an array of struct case_file or NULL. Case names do
// not depend on the limits, and PTX depends on `arch` alone. With no `gpu`, which is quicker, the
// built-in cases have only their names.
struct catalogue *catalogue_open(const struct gpu_limits *gpu, const GPtrArray *own_files,
                                 GError **error);

// For listing or auditing an architecture with no GPU at hand.
struct gpu_limits nominal_gpu(int arch);

// The built-in cases alone. These are for callers that can do nothing about a damaged build, and
// abort on one; `addrbench list` reports it.
struct catalogue *catalogue_new(const struct gpu_limits *gpu);
struct catalogue *catalogue_for_arch(int arch);
const struct catalogue *catalogue_builtin(void); // made once, for the newest architecture
