#include "code/ptx_source.h"

#include "base/list.h"
#include "code/cubin.h"
#include "code/image.h"
#include "code/sass_access.h"

static void source_clear(void *pointer) {
    struct ptx_source *source = pointer;
    if (source->numbered && source->numbered != source->module)
        ptx_free(source->numbered);
    ptx_free(source->module);
}

// Adds a module, or gives its place to the copy of it that is there already: only PTX from outside
// the cubin has source lines.
static void add_source(GArray *sources, const char *text, const char *name, bool numbered,
                       GError **error) {
    struct ptx_module *module = text ? ptx_read(text, error && !*error ? error : NULL) : NULL;
    if (!module)
        return;
    FOR_EACH_IN (struct ptx_source, copy, sources)
        if (!numbered && copy->module == copy->numbered && ptx_alike(copy->module, module)) {
            *copy = (struct ptx_source){module, name, copy->numbered};
            return;
        }
    g_array_append_vals(sources, &(struct ptx_source){module, name, numbered ? module : NULL}, 1);
}

static void add_image(GArray *sources, const struct container *container, const struct image *image,
                      bool numbered, GError **error) {
    g_autofree char *text = image_ptx(container, image, error && !*error ? error : NULL);
    add_source(sources, text, image_is_file(image) ? g_intern_string(container->name) : PTX_FILE,
               numbered, error);
}

static GArray *copies_in(GBytes *cubin, GError **error) {
    GArray *sources = g_array_new(false, false, sizeof(struct ptx_source));
    g_array_set_clear_func(sources, source_clear);
    g_autoptr(GPtrArray) texts = cubin ? cubin_ptx(cubin) : g_ptr_array_new();
    FOR_EACH (const char, text, texts)
        add_source(sources, text, PTX_FILE, true, error);
    return sources;
}

static bool same_code(GBytes *first, GBytes *second) {
    g_autoptr(GArray) ours = cubin_sections(first, NULL);
    g_autoptr(GArray) theirs = cubin_sections(second, NULL);
    if (!ours || !theirs || ours->len != theirs->len)
        return false;
    unsigned count = 0;
    FOR_EACH_IN (const struct cubin_section, a, ours)
        FOR_EACH_IN (const struct cubin_section, b, theirs)
            count += g_str_equal(a->name, b->name) && a->size == b->size &&
                     memcmp(a->code, b->code, a->size) == 0;
    return count == ours->len;
}

bool ptx_file_made(const struct container *ptx, const struct container *cubin,
                   const struct toolchain *toolchain) {
    g_autoptr(GBytes) bytes = cubin_map(cubin->path, NULL);
    if (!bytes || image_at(ptx, 0)->form != IMAGE_PTX)
        return false;
    g_autoptr(GArray) copies = copies_in(bytes, NULL);
    if (copies->len) {
        add_image(copies, ptx, image_at(ptx, 0), false, NULL);
        return g_array_index(copies, struct ptx_source, 0).module !=
               g_array_index(copies, struct ptx_source, 0).numbered;
    }
    g_autoptr(GBytes) made =
        cubin_of_image(ptx, image_at(ptx, 0), toolchain, cubin_facts(bytes).arch, NULL);
    return made && same_code(made, bytes);
}

GArray *ptx_sources_of(struct cubin_origin origin, const struct toolchain *toolchain,
                       GError **error) {
    const struct container *container = origin.container;
    const struct image *own = image_at(container, origin.image);
    GArray *sources = copies_in(own->form == IMAGE_PTX ? NULL : origin.cubin, error);
    const struct container *sibling = input_sibling(origin.input, container, ".ptx");
    const struct image *best = module_ptx(container, origin.image, arch_number(origin.arch),
                                          cubin_facts(origin.cubin).ptx_arch);
    if (own->form == IMAGE_PTX)
        add_image(sources, container, own, true, error);
    else if (sibling && ptx_file_made(sibling, container, toolchain))
        add_image(sources, sibling, image_at(sibling, 0), false, error);
    else if (best)
        FOR_EACH_IN (const struct image, image, container->images)
            if (image->module == best->module && image->form == IMAGE_PTX &&
                image->arch == best->arch && *image->suffix == *best->suffix)
                add_image(sources, container, image, false, error);
    // A cubin's own copy has no comments, but its line table names clang's headers.
    size_t size = 0;
    const void *bytes = g_bytes_get_data(origin.cubin, &size);
    FOR_EACH_IN (const struct ptx_source, source, sources)
        if (source->module->dialect == DIALECT_CUDA &&
            memmem(bytes, size, "__clang_cuda", strlen("__clang_cuda")))
            source->module->dialect = DIALECT_CLANG;
    return sources;
}
