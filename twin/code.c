#include "twin/code.h"

#include "base/list.h"
#include "code/cubin.h"
#include "code/image.h"
#include "code/inputs.h"
#include "code/ptx_link.h"

// A library's fatbins are larger, never have line information, and would take long to unpack.
enum { MOST_UNPACKED_BYTES = 1 << 20 };

// A module from --ptx.
struct supplied {
    GBytes *text;
    struct ptx_module *module;
    char *cubin_digest; // of the cubin that a compiler's cache keeps beside it, or NULL
};

struct code {
    const struct archive *archive;
    GHashTable *images;  // by the name of its file
    GHashTable *modules; // those behind some code, by its files and what the driver chose
    GPtrArray *supplied;
};

static void image_free(void *data) {
    struct program_image *image = data;
    g_clear_pointer(&image->container, container_free);
    g_bytes_unref(image->bytes);
    g_free(image);
}

static void supplied_free(void *data) {
    struct supplied *supplied = data;
    g_bytes_unref(supplied->text);
    ptx_free(supplied->module);
    g_free(supplied->cubin_digest);
    g_free(supplied);
}

static bool supply(struct code *code, const char *path, GError **error) {
    const unsigned before = code->supplied->len;
    g_autoptr(Input) input = input_open(path, NULL, error);
    if (!input)
        return false;
    FOR_EACH (const struct container, container, input->containers)
        for (unsigned i = 0; i < container->images->len; i++) {
            if (image_at(container, i)->form != IMAGE_PTX)
                continue;
            g_autofree char *text = image_ptx(container, image_at(container, i), error);
            struct supplied supplied = {.module = text ? ptx_read(text, error) : NULL};
            if (!supplied.module) {
                g_prefix_error(error, "%s: ", container->name);
                return false;
            }
            supplied.text = g_bytes_new(text, strlen(text));
            const struct container *beside = input_sibling(input, container, ".cubin");
            g_autoptr(GBytes) cubin = beside ? cubin_map(beside->path, NULL) : NULL;
            supplied.cubin_digest =
                cubin ? g_compute_checksum_for_bytes(G_CHECKSUM_MD5, cubin) : NULL;
            g_ptr_array_add(code->supplied, g_memdup2(&supplied, sizeof supplied));
        }
    return code->supplied->len > before || FAIL(error, STATUS_USAGE, "%s holds no PTX", path);
}

struct code *code_new(const struct archive *archive, char **ptx_paths, GError **error) {
    g_autoptr(Code) code = g_new(struct code, 1);
    *code = (struct code){
        archive, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, image_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new_with_free_func(supplied_free)};
    for (char **path = ptx_paths; path && *path; path++)
        if (!supply(code, *path, error)) {
            g_prefix_error(error, "--ptx: ");
            return NULL;
        }
    return g_steal_pointer(&code);
}

void code_free(struct code *code) {
    g_ptr_array_unref(code->supplied);
    g_hash_table_unref(code->modules);
    g_hash_table_unref(code->images);
    g_free(code);
}

static const struct program_image *add_image(struct code *code, const char *name, GBytes *bytes) {
    static const char option[] = "-maxrregcount"; // a fatbin keeps ptxas's options as text
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    const char *limit = memmem(data, size, option, strlen(option));
    g_autofree char *number = limit ? g_strndup(limit + strlen(option), 4) : NULL;
    g_autofree char *path = archive_path(code->archive, name);
    GBytes *mapped = cubin_map(path, NULL); // a library's are large
    struct program_image *image = g_new(struct program_image, 1);
    *image = (struct program_image){
        mapped ? mapped : g_bytes_ref(bytes), container_open(path, path, NULL),
        number && *number ? (unsigned)strtoul(number + 1, NULL, 10) : 0};
    g_hash_table_insert(code->images, g_strdup(name), image);
    return image;
}

char *code_keep(struct code *code, GBytes *bytes, GError **error) {
    char *name = archive_keep(code->archive, "code", bytes, error);
    if (name && !g_hash_table_contains(code->images, name))
        add_image(code, name, bytes);
    return name;
}

const struct program_image *code_image(struct code *code, const char *name, GError **error) {
    const struct program_image *image = g_hash_table_lookup(code->images, name);
    g_autoptr(GBytes) bytes = image ? NULL : archive_read(code->archive, name, error);
    return bytes ? add_image(code, name, bytes) : image;
}

static bool same_code(const struct ptx_kernel *a, const struct ptx_kernel *b) {
    g_autofree char *x = ptx_rewrite(a, &(struct ptx_rewrite){.spaces = NULL});
    g_autofree char *y = ptx_rewrite(b, &(struct ptx_rewrite){.spaces = NULL});
    return g_str_equal(x, y);
}

// Triton compiles many kernels of one name. The cubin in its cache says which is running.
static const struct supplied *find_supplied(const struct code *code,
                                            const struct recorded_kernel *recorded, int arch,
                                            enum refusal *refusal) {
    const struct supplied *found = NULL;
    g_autoptr(PtxKernel) first = NULL;
    bool several = false;
    FOR_EACH (const struct supplied, supplied, code->supplied) {
        g_autoptr(PtxKernel) kernel = ptx_kernel_new(supplied->module, recorded->symbol);
        if (kernel && recorded->image && supplied->cubin_digest &&
            g_str_has_suffix(recorded->image, supplied->cubin_digest))
            return supplied;
        if (!kernel || supplied->cubin_digest || (arch && supplied->module->target.arch != arch))
            continue;
        several = several || (first && !same_code(first, kernel));
        if (!first) {
            first = g_steal_pointer(&kernel);
            found = supplied;
        }
    }
    *refusal = several ? REFUSAL_AMBIGUOUS : recorded->image ? REFUSAL_NO_PTX : REFUSAL_NO_CODE;
    return several ? NULL : found;
}

// PTX that did not make the running code says nothing of it, so the driver's word on that decides.
static void add_held(GPtrArray *texts, const struct container *container, int arch,
                     struct code_note chosen, GError **error) {
    if (!container || !container->images->len || *error)
        return;
    const struct image *ptx = chosen.ptx_arch && image_at(container, 0)->in_fatbin
                                  ? module_ptx(container, 0, chosen.code_arch, chosen.ptx_arch)
                                  : module_ptx(container, 0, arch, 0);
    char *text = ptx ? image_ptx(container, ptx, error) : NULL;
    if (text)
        g_ptr_array_add(texts, text);
}

// A cubin with line information carries its PTX, though without the source's lines.
static void add_carried(GPtrArray *texts, const struct program_image *image, int arch) {
    g_autoptr(GArray) cubins = images_select(image->container, arch, &(unsigned){0});
    const struct image *first =
        cubins->len ? image_at(image->container, g_array_index(cubins, unsigned, 0)) : NULL;
    if (!first || first->form != IMAGE_CUBIN ||
        (first->in_fatbin && first->size > MOST_UNPACKED_BYTES))
        return;
    g_autoptr(GBytes) cubin = first->in_fatbin
                                  ? cubin_of_image(image->container, first, NULL, arch, NULL)
                                  : g_bytes_ref(image->bytes);
    if (cubin)
        g_ptr_array_extend_and_steal(texts, cubin_ptx(cubin));
}

// Where to look for PTX.
struct origin {
    const char *file;
    char *const *sources; // or NULL
    bool carried;         // the last resort, too
};

// The last of several modules is their link.
static GPtrArray *read_modules(struct code *code, struct origin origin, int arch,
                               struct code_note chosen, GError **error) {
    char *const *sources = origin.sources;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    const struct program_image *image = code_image(code, origin.file, error);
    add_held(texts, image ? image->container : NULL, arch, chosen, error);
    for (const bool held = texts->len; !held && !*error && sources && *sources; sources++) {
        const struct program_image *source = code_image(code, *sources, error);
        const struct container *container = source ? source->container : NULL;
        if (container && container->has_lto) {
            g_ptr_array_set_size(texts, 0);
            break;
        }
        add_held(texts, container, arch, chosen, error);
    }
    if (!texts->len && origin.carried && image && image->container)
        add_carried(texts, image, chosen.code_arch);
    GPtrArray *modules = g_ptr_array_new_with_free_func((GDestroyNotify)ptx_free);
    for (unsigned i = 0; !*error && i < texts->len; i++) {
        g_autofree char *apart = texts->len > 1 ? ptx_own_names(texts->pdata[i], i) : NULL;
        struct ptx_module *module = ptx_read(apart ? apart : texts->pdata[i], error);
        if (module)
            g_ptr_array_add(modules, module);
    }
    if (*error)
        g_clear_pointer(&modules, g_ptr_array_unref);
    else if (modules->len > 1)
        g_ptr_array_add(modules, ptx_link(modules));
    return modules;
}

static struct ptx_kernel *find_in(struct code *code, struct origin origin, const char *symbol,
                                  int arch, struct code_note chosen, GError **error) {
    if (!origin.file)
        return NULL;
    g_autofree char *key = g_strdup_printf("%s %s %d %d %d %d", origin.file,
                                           origin.sources && *origin.sources ? *origin.sources : "",
                                           origin.carried, arch, chosen.code_arch, chosen.ptx_arch);
    GPtrArray *modules = g_hash_table_lookup(code->modules, key);
    if (!modules && (modules = read_modules(code, origin, arch, chosen, error)))
        g_hash_table_insert(code->modules, g_steal_pointer(&key), modules);
    return modules && modules->len ? ptx_kernel_new(modules->pdata[modules->len - 1], symbol)
                                   : NULL;
}

struct ptx_kernel *code_find_kernel(struct code *code, struct recorded_kernel *kernel, int arch,
                                    struct code_note chosen, enum refusal *refusal,
                                    GError **error) {
    g_autoptr(GError) cause = NULL;
    const struct supplied *supplied = find_supplied(code, kernel, chosen.ptx_arch, refusal);
    struct ptx_kernel *ptx =
        find_in(code, (struct origin){kernel->image, kernel->sources, !supplied && !kernel->ptx},
                kernel->symbol, arch, chosen, &cause);
    if (!ptx && !cause && supplied && !kernel->ptx)
        kernel->ptx = code_keep(code, supplied->text, &cause);
    if (!ptx && !cause)
        ptx = find_in(code, (struct origin){.file = kernel->ptx}, kernel->symbol, arch, chosen,
                      &cause);
    if (cause) {
        *refusal = REFUSAL_TOOLS;
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return ptx;
}
