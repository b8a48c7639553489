// nvcc and clang, as compilers of one CUDA source to one cubin.
#pragma once

#include "base/error.h"

typedef struct compiler {
    const char *name;           // "nvcc" or "clang"
    const char *path, *version; // interned, as is the next
    const char *toolkit; // the folder of nvcc's toolkit, whose headers and ptxas clang uses too
} Compiler;

struct compiler *compiler_nvcc(GError **error);

// `program` may be NULL, to look for clang++. One that cannot compile for nvcc's toolkit is an
// error.
struct compiler *compiler_clang(const char *program, const struct compiler *nvcc, int arch,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiler, g_free)

// `build` is "" for an optimised whole program, or "separate", "debug" or "lineinfo". The paths are
// absolute.
bool compiler_run(const struct compiler *compiler, const char *build, int arch, const char *source,
                  const char *cubin, GError **error);
