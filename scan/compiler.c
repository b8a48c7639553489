#include "scan/compiler.h"

#include "base/text.h"
#include "base/tool.h"

#include <stdlib.h>
#include <string.h>

static const struct build {
    const char *name;
    const char *nvcc[2], *clang[4];
} builds[] = {
    {"", {NULL}, {"-O3"}},
    {"separate", {"-rdc=true"}, {"-O3", "-fgpu-rdc"}},
    {"debug", {"-G"}, {"-O0", "-g", "--cuda-noopt-device-debug"}},
    {"lineinfo", {"-lineinfo"}, {"-O3", "-gline-tables-only"}},
};

// The version follows `marker` in what --version prints.
static struct compiler *compiler_new(const char *name, const char *path, const char *marker,
                                     GError **error) {
    g_autofree char *text = NULL;
    const char *version =
        tool_run((const char *[]){path, "--version", NULL}, NULL, &text, NULL, NULL)
            ? strstr(text, marker)
            : NULL;
    if (!version) {
        error_set(error, STATUS_UNAVAILABLE, "%s does not answer --version as %s does", path, name);
        return NULL;
    }
    version += strlen(marker);
    const struct compiler compiler = {
        name, g_intern_string(path),
        .version = text_kept("%.*s", (int)strspn(version, G_CSET_DIGITS "."), version)};
    return g_memdup2(&compiler, sizeof compiler);
}

struct compiler *compiler_nvcc(GError **error) {
    g_autofree char *path = tool_require("nvcc", error);
    struct compiler *nvcc = path ? compiler_new("nvcc", path, ", V", error) : NULL;
    if (nvcc) {
        g_autofree char *real = realpath(path, NULL);
        g_autofree char *toolkit = g_canonicalize_filename("../..", real ? real : path);
        nvcc->toolkit = g_intern_string(toolkit);
    }
    return nvcc;
}

struct compiler *compiler_clang(const char *program, const struct compiler *nvcc, int arch,
                                GError **error) {
    g_autofree char *path = program ? g_find_program_in_path(program) : tool_find("clang++");
    if (!path) {
        error_set(error, STATUS_UNAVAILABLE, "%s was not found", program ? program : "clang++");
        return NULL;
    }
    g_autoptr(Compiler) clang = compiler_new("clang", path, "clang version ", error);
    g_autoptr(Workspace) folder = clang ? workspace_new(error) : NULL;
    if (!folder)
        return NULL;
    clang->toolkit = nvcc->toolkit;
    g_autofree char *cubin = g_build_filename(folder, "empty.cubin", NULL);
    g_autoptr(GError) cause = NULL;
    if (compiler_run(clang, "", arch, "/dev/null", cubin, &cause))
        return g_steal_pointer(&clang);
    const char *why = strstr(cause->message, "error: ");
    why = why ? why : cause->message;
    error_set(error, STATUS_UNAVAILABLE, "clang %s cannot compile for sm_%d with CUDA %s: %.*s",
              clang->version, arch, nvcc->version, (int)strcspn(why, "\n"), why);
    return NULL;
}

static void add_all(GStrvBuilder *argv, const char *const *arguments) {
    for (; *arguments; arguments++)
        g_strv_builder_add(argv, *arguments);
}

bool compiler_run(const struct compiler *compiler, const char *build_name, int arch,
                  const char *source, const char *cubin, GError **error) {
    const struct build *build = builds;
    while (strcmp(build->name, build_name) != 0)
        if (++build == builds + G_N_ELEMENTS(builds))
            return FAIL(error, STATUS_USAGE, "'%s' is not a kind of build", build_name);
    const bool is_clang = strcmp(compiler->name, "clang") == 0;
    g_autofree char *target =
        g_strdup_printf("--%s=sm_%d", is_clang ? "cuda-gpu-arch" : "gpu-architecture", arch);
    g_autofree char *toolkit = g_strconcat("--cuda-path=", compiler->toolkit, NULL);
    // From CUDA 13 on, libcu++ is in a folder that nvcc adds by itself.
    g_autofree char *libcudacxx = g_build_filename(compiler->toolkit, "include", "cccl", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_all(builder, (const char *[]){compiler->path, "-std=c++17", target, "-o", cubin, NULL});
    add_all(builder, is_clang ? build->clang : build->nvcc);
    add_all(builder, is_clang ? (const char *[]){"-x", "cuda", "--cuda-device-only", "-c", toolkit,
                                                 "-isystem", libcudacxx, source, NULL}
                              : (const char *[]){"-cubin", source, NULL});
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return tool_run((const char *const *)argv, NULL, NULL, NULL, error);
}
