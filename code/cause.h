// Why an access is generic and what would mend that, or why it is a bug: the tracer's findings in
// the words that scan and twin share. All texts are interned.
#pragma once

#include "code/advice.h"

#define DEBUG_BUILD "in a debug build" // as `how`: one cause, whatever the line

struct cause cause_of(const struct trace *trace, const struct ptx_statement *access,
                      struct circumstances circumstances);

// Its `how` says what is wrong, and `step` is the conversion or the use that is.
struct cause cause_of_bug(const struct misuse *use, enum dialect dialect);

// Such as "shared or global", for bits as in struct cause.
const char *spaces_text(unsigned spaces);
