// Finds the modules of device code in a binary, and checks that it is whole. cuobjdump says of an
// ELF file that was cut short that it has no device code, and reads a cut archive as far as it
// goes.
#pragma once

#include "base/error.h"

// What one source file, or one device link, compiled to: a fatbin, or a lone cubin.
struct module {
    guint64 start, size; // in the file
};

// How many modules have no machine code.
struct unread {
    unsigned ptx_only, lto_only;
};

// Returns an array of the modules with machine code. Fails unless the file is a whole ELF file,
// archive or fatbin. Reads headers only.
GArray *container_modules(const char *path, struct unread *unread, GError **error);

// Writes a module out as a file of its own.
bool container_copy(const char *path, struct module module, const char *copy, GError **error);
