// Whose source an instruction came from: the user's, a library's on the user's behalf, or the
// toolkit's own.
#pragma once

#include <stdbool.h>

#define PTX_FILE "PTX"

// A place in the source, and the place that it was inlined at.
struct location {
    const char *file;
    unsigned line;
    const struct location *caller;
};

// The one copy of a chain, which lasts as long as the process, so kept chains compare by pointer.
// `caller` need not be kept. NULL if `file` is.
const struct location *location_keep(const char *file, unsigned line,
                                     const struct location *caller);

// Whether a file is a header of the toolkit, or of CCCL wherever that lies; or a part of Numba,
// Triton or CuPy.
bool path_is_toolkits(const char *path);
// The base name of a link's file if it is one of those, interned; or NULL, as for NULL.
const char *toolkit_header(const struct location *link);

// The innermost link of a chain that the user wrote; failing that, the outermost. Where the
// kernel's file lies in a Git repository, code from outside that is not the user's. NULL for NULL.
const struct location *location_own(const struct location *chain);

// Whether an access is the toolkit's own affair, which no change to the user's pointers would mend.
// `chain` may be NULL.
bool is_toolkit_internal(const struct location *chain, const char *function_name);

// The top of the Git repository that a path lies in, interned; or NULL.
const char *repository_of(const char *path);

// The part of a path below a folder, or NULL if it does not lie there.
const char *path_below(const char *path, const char *folder);

// Such as "a.cu:12", interned. NULL for NULL.
const char *location_text(const struct location *link);
// Such as "a.cuh:7, inlined at a.cu:12": from `from` outwards. The caller frees it.
char *chain_text(const struct location *from);

// A text with the paths in it that lie below a folder made relative to that. The caller frees it.
char *text_relative(const char *text, const char *folder);
