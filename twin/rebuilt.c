#include "twin/rebuilt.h"

#include "base/text.h"
#include "code/cubin.h"
#include "code/symbol.h"

struct input *rebuilt_open(const char *path, GError **error) {
    g_autoptr(Input) input = input_open(path, NULL, error);
    if (input &&
        (input->containers->len || FAIL(error, STATUS_USAGE, "%s holds no device code", path)))
        return g_steal_pointer(&input);
    g_prefix_error(error, "--with: ");
    return NULL;
}

// Up to its parameters, which a mangled name spells out.
static char *bare_name(const char *symbol) {
    char *name = symbol_name(symbol);
    char *parameters = g_str_has_suffix(name, ")") ? name + strlen(name) - 1 : NULL;
    for (int depth = 0; parameters && parameters > name; parameters--)
        if (!(depth += (*parameters == ')') - (*parameters == '(')))
            break;
    if (parameters)
        *parameters = '\0';
    return name;
}

static void search(struct subject *subject, GBytes *cubin) {
    g_autoptr(GArray) sections = cubin_sections(cubin, NULL);
    g_autofree char *wanted = bare_name(subject->recorded->symbol);
    for (unsigned i = 0; sections && !subject->rebuilt && i < sections->len; i++) {
        const char *symbol = g_array_index(sections, struct cubin_section, i).name;
        g_autofree char *bare = bare_name(symbol);
        g_autofree char *name = symbol_name(symbol);
        if (g_str_equal(name, subject->result->name)) {
            subject->rebuilt = g_bytes_ref(cubin);
            subject->rebuilt_symbol = g_intern_string(symbol);
            text_replace(&subject->result->rebuild_problem, "");
        } else if (g_str_equal(bare, wanted)) {
            text_replace(&subject->result->rebuild_problem,
                         text_kept("its parameters have changed: it is now %s", name));
        }
    }
}

bool rebuilt_find(const struct session *session, const struct input *input, GError **error) {
    g_autoptr(GPtrArray) cubins = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const int arch = session->link.gpu.arch;
    for (unsigned i = 0; arch && i < input->containers->len; i++) {
        const struct container *container = input->containers->pdata[i];
        g_autoptr(GArray) images = images_select(container, arch, &(unsigned){0});
        FOR_EACH_IN (const unsigned, image, images) {
            GBytes *cubin = cubin_of_image(container, image_at(container, *image),
                                           session->toolchain, arch, error);
            if (!cubin)
                return false;
            g_ptr_array_add(cubins, cubin);
        }
    }
    const struct subject *refused = NULL;
    bool any = false;
    FOR_EACH (struct subject, subject, session->subjects) {
        if (!subject->has_recordings)
            continue;
        text_replace(&subject->result->rebuild_problem,
                     "it has no kernel of this name for this GPU");
        FOR_EACH (GBytes, cubin, cubins)
            search(subject, cubin);
        any = any || subject->rebuilt;
        refused = refused || subject->rebuilt ? refused : subject;
    }
    if (!any && refused)
        return FAIL(error, STATUS_USAGE, "--with %s cannot stand in for %s: %s", input->name,
                    refused->result->name, refused->result->rebuild_problem);
    return any || FAIL(error, STATUS_USAGE, "--with: no launch was recorded that could be timed");
}
