// The watching copy of a kernel. It counts the spaces that each generic access hits. It runs first,
// and stops by itself where the kernel would wait for ever, or use what a recording cannot hold.
#pragma once

#include "code/ptx_rewrite.h"
#include "results/twin.h"

struct site_hits {
    guint64 of[HIT_SPACES];
};

// `registers` are those of the shipped kernel. The caller frees it.
char *watch_module(const struct ptx_kernel *kernel, unsigned registers, bool cooperative);

// Adds what a watching copy counted to the hits of each site. False if the size is wrong.
bool watch_add_hits(const struct ptx_kernel *kernel, const void *counters, size_t bytes,
                    struct site_hits *hits, bool *aligned_window);

// What becomes of a site in the twin. *space is SPACE_GENERIC unless it is named.
enum site_outcome watch_decide(const struct ptx_site *site, const struct site_hits *hits,
                               enum space *space);
