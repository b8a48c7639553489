#include "kernels/catalogue.h"

#include "base/embedded.h"
#include "base/list.h"
#include "kernels/case_loader.h"

#include <string.h>

static const char CONTROLS[] = "control.ptx";

// The controls come first. A mistake in the syntax of a built-in file is a damaged build.
static void *parse_built_in(void *unused G_GNUC_UNUSED) {
    GPtrArray *files = g_ptr_array_new();
    for (const char *const *path = embedded_paths; *path; path++) {
        if (!g_str_has_prefix(*path, "cases/"))
            continue;
        const char *name = strrchr(*path, '/') + 1;
        g_autofree char *shown = g_strconcat("kernels/", *path, NULL);
        GError *error = NULL;
        struct case_file *file = case_file_parse(shown, embedded_text(name), false, &error);
        if (!file)
            g_error("%s", error->message);
        g_ptr_array_insert(files, g_str_equal(name, CONTROLS) ? 0 : -1, file);
    }
    return files;
}

struct catalogue *catalogue_open(const struct gpu_limits *gpu, const GPtrArray *own_files,
                                 GError **error) {
    static GOnce once = G_ONCE_INIT;
    const GPtrArray *built_in = g_once(&once, parse_built_in, NULL);
    const struct gpu_limits nominal = nominal_gpu(NEWEST_DECLARED_ARCH);
    g_autoptr(Catalogue) catalogue = catalogue_empty(gpu ? gpu : &nominal);
    catalogue->names_only = !gpu;
    FOR_EACH (struct case_file, file, built_in)
        if (!cases_load(catalogue, file, error))
            return NULL;
    for (unsigned i = 0; own_files && i < own_files->len; i++)
        if (!cases_load(catalogue, own_files->pdata[i], error))
            return NULL;
    return g_steal_pointer(&catalogue);
}

struct gpu_limits nominal_gpu(int arch) {
    return (struct gpu_limits){.arch = arch,
                               .sm_count = 64,
                               .l2_bytes = (size_t)32 * MIB,
                               .shared_bytes = MAX_SHARED_BYTES};
}

struct catalogue *catalogue_new(const struct gpu_limits *gpu) {
    GError *error = NULL;
    struct catalogue *catalogue = catalogue_open(gpu, NULL, &error);
    if (!catalogue)
        g_error("%s", error->message);
    return catalogue;
}

struct catalogue *catalogue_for_arch(int arch) {
    const struct gpu_limits gpu = nominal_gpu(arch);
    return catalogue_new(&gpu);
}

const struct catalogue *catalogue_builtin(void) {
    static struct catalogue *catalogue;
    if (g_once_init_enter(&catalogue))
        g_once_init_leave(&catalogue, catalogue_for_arch(NEWEST_DECLARED_ARCH));
    return catalogue;
}
