// Generic accesses that are reported together, and the words for them and for their prices.
#pragma once

#include "base/text.h"
#include "scan/finding.h"

enum list {
    LIST_SOURCES, // "sum.cu:12 (loop)": the user's own lines
    LIST_CALLERS, // "a.cu:12, inlined at a.cu:30": where those lines were inlined
    LIST_HEADERS, // the library's file that each of those lines called into
    LIST_CHAINS,  // whole, from the innermost link
    LIST_REMARKS, // "4 LD stand where 1 LDS.128 would, if..."
    LIST_CAUSES,
    LIST_FIXES,
    LIST_CHANGES,
    LIST_PLACES, // of the causes
    LIST_IDIOMS,
    LIST_BUGS,
    LIST_TRIALS,
    LISTS
};

typedef struct group {
    struct kind kind;
    unsigned generic, in_loop;
    unsigned fallback, toolkit, buggy; // of the generic ones
    unsigned forms;                    // see price_forms()
    unsigned spaces;         // a bit for each likely enum space; that of SPACE_GENERIC for unknown
    GPtrArray *lists[LISTS]; // of texts, without repeats
} Group;

struct group *group_new(struct kind kind);
void group_free(struct group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_free)

// Adds to the lists what there is to say of a copy, a bug, or a fence before an explicit access.
void group_add_hazard(struct group *group, const struct hazard *hazard);

// Such as "copies 1408 bytes of parameters to each thread's stack". Interned.
const char *copy_remark(unsigned bytes);

// A group for each kind among an array of struct member.
GPtrArray *groups_of(const GArray *members);

// Such as "2.00 against 1.00, slower; 32.00x for an add of a literal 1", or "no price". It says
// "same" only if no case says otherwise, and none is known to be lacking. Interned.
const char *price_text(struct price price);

// Such as "in 150 kernels such as k<1>(float*), on sm_80, sm_90". Interned.
const char *finding_whereabouts(const struct scan_finding *finding);

// What there is to say of it, as a list of lines, which the caller frees. Those that go with the
// one before start with spaces.
GPtrArray *finding_lines(const struct scan_finding *finding, const struct run *run);
