#include "twin/python.h"

#include "base/embedded.h"
#include "base/text.h"

Workspace *python_folder_new(GError **error) {
    g_autoptr(Workspace) folder = workspace_new(error);
    g_autofree char *path = folder ? g_build_filename(folder, "sitecustomize.py", NULL) : NULL;
    return path && g_file_set_contents_full(path, embedded_text("sitecustomize.py"), -1,
                                            G_FILE_SET_CONTENTS_NONE, 0600, error)
               ? g_steal_pointer(&folder)
               : NULL;
}

GStrv python_settings(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *text = NULL;
        if (g_str_has_suffix(name, ".setting") && g_file_get_contents(path, &text, NULL, NULL))
            g_strv_builder_add(settings, text);
    }
    return g_strv_builder_end(settings);
}

const char *framework_remedy(const char *loader, int arch) {
    static const char *const remedies[][2] = {
        {"/lib(torch|cublas|cudnn|cufft|cusparse|cusolver|curand|nccl)[^/]*$",
         "none, as this is a library's code, which ships without PTX for this GPU"},
        {"/cupy(_backends)?/", "set CUPY_COMPILE_WITH_PTX=1"},
        {"/(jax[^/]*|xla[^/]*)/", "none, as XLA keeps the PTX of the kernels that it writes"},
        {"/(triton|cuda/(bindings|core))/|/cuda_utils",
         "start Python without -E, -I or -S, or name the PTX with --ptx"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++)
        if (text_matches(loader, remedies[i][0]))
            return remedies[i][1];
    if (!text_matches(loader, "torch_extensions/|\\.(cpython-[^/]*|abi3)\\.so$"))
        return NULL;
    return text_kept(
        "build the extension with TORCH_CUDA_ARCH_LIST=%d.%d+PTX, or with nvcc's -arch=sm_%d",
        arch / 10, arch % 10, arch);
}
