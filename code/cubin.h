// What a cubin says without the disassembler: the bytes of its code, and its functions.
#pragma once

#include "code/image.h"

#include <elf.h>

// A code section: a kernel with the functions that ptxas placed in it, or a lone function.
struct cubin_section {
    const char *name; // the function's symbol
    const guint8 *code;
    size_t size;
    unsigned
        symbol; // that symbol's index, for nvdisasm's --cuda-function-index; zero if it has none
    bool is_kernel;
    GPtrArray *functions; // the symbols of all that it holds
    GArray *starts;       // of guint64: the offset of each of those
    bool relocated;       // the linker or the loader has yet to patch it
    unsigned stack_bytes; // the largest frame among them
};

// A file's bytes, mapped.
GBytes *cubin_map(const char *path, GError **error);
// What image_cubin() makes, as bytes.
GBytes *cubin_of_image(const struct container *container, const struct image *image,
                       const struct toolchain *toolchain, int wanted, GError **error);

// An array of struct cubin_section, which points into the cubin. Fails if that is damaged.
GArray *cubin_sections(GBytes *cubin, GError **error);

int cubin_arch(const Elf64_Ehdr *header);

struct cubin_facts {
    bool has_lines;
    bool is_relocatable;
    int arch;
    int ptx_arch; // of the PTX that it was assembled from, or zero
};
struct cubin_facts cubin_facts(GBytes *cubin);

// The PTX that a cubin with line information carries, without its comments and source lines: an
// array with a text for each module that was linked into it.
GPtrArray *cubin_ptx(GBytes *cubin);
