#include "code/container.h"

#include "base/text.h"

void container_free(struct container *container) {
    g_free(container->path);
    g_free(container->name);
    g_array_unref(container->images);
    g_ptr_array_unref(container->gaps);
    g_free(container);
}

unsigned container_next_module(const struct container *container) {
    const unsigned count = container->images->len;
    return count ? image_at(container, count - 1)->module + 1 : 0;
}

void container_add_lone(struct container *container, struct image image) {
    image.module = container_next_module(container);
    g_array_append_val(container->images, image);
}

void container_add_gap(struct container *container, const char *format, ...) {
    char *gap = NULL;
    FORMAT_ARGUMENTS(gap, format);
    texts_add(container->gaps, gap);
}
