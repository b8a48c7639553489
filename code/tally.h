// How often each opcode occurs in some code, and how two such counts differ.
#pragma once

#include "base/list.h"
#include "code/sass.h"

// One opcode of one width. `mnemonic` is how its first occurrence reads. The texts are interned.
struct tally {
    const char *opcode, *mnemonic;
    unsigned bits, count;
};

// An empty array of struct tally.
GArray *tallies_new(void);
void tally_add(GArray *tallies, const struct instruction *instruction);

// The instructions with this opcode, or all of them for NULL.
unsigned tally_count(const GArray *tallies, const char *opcode);

// Those of a section in nvdisasm's listing, but for NOP; NULL if there is no such section.
GArray *tallies_of(const char *listing, const char *symbol);

struct opcode_change {
    const char *opcode; // interned
    int count;          // how many more; never zero
};

// An array of struct opcode_change, the largest first. Widths are not told apart.
GArray *tallies_difference(const GArray *tallies, const GArray *baseline);

// What changes in the way that code touches memory, such as "8 LD + 4 MOVM → 2 LDSM; 41 → 33
// instructions". Interned.
const char *tallies_change_text(const GArray *before, const GArray *after);

#define EACH_TALLY(item, tallies) FOR_EACH_IN (const struct tally, item, tallies)
