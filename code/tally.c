#include "code/tally.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

GArray *tallies_new(void) {
    return g_array_new(false, false, sizeof(struct tally));
}

unsigned tally_count(const GArray *tallies, const char *opcode) {
    unsigned count = 0;
    FOR_EACH_IN (const struct tally, tally, tallies)
        count += !opcode || g_str_equal(tally->opcode, opcode) ? tally->count : 0;
    return count;
}

void tally_add(GArray *tallies, const struct instruction *instruction) {
    FOR_EACH_IN (struct tally, tally, tallies) {
        if (tally->opcode == instruction->opcode && tally->bits == instruction->bits) {
            tally->count++;
            return;
        }
    }
    const struct tally tally = {instruction->opcode, g_intern_string(instruction->mnemonic),
                                instruction->bits, 1};
    g_array_append_val(tallies, tally);
}

struct search {
    const char *symbol;
    GArray *tallies;
};

static void tally_section(const struct section *section, void *context) {
    struct search *search = context;
    if (search->tallies || !g_str_equal(section->name, search->symbol))
        return;
    search->tallies = tallies_new();
    for (int i = 0; i < section->length; i++)
        if (!opcode_is(&section->code[i], "NOP"))
            tally_add(search->tallies, &section->code[i]);
}

GArray *tallies_of(const char *listing, const char *symbol) {
    struct search search = {symbol, NULL};
    sass_read(listing, tally_section, &search);
    return search.tallies;
}

static int compare_changes(const void *first, const void *second) {
    const struct opcode_change *a = first;
    const struct opcode_change *b = second;
    return abs(a->count) != abs(b->count) ? abs(b->count) - abs(a->count)
                                          : strcmp(a->opcode, b->opcode);
}

GArray *tallies_difference(const GArray *tallies, const GArray *baseline) {
    GArray *changes = g_array_new(false, false, sizeof(struct opcode_change));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int side = 0; side < 2; side++)
        EACH_TALLY (tally, side ? baseline : tallies) {
            const struct opcode_change change = {tally->opcode,
                                                 (int)tally_count(tallies, tally->opcode) -
                                                     (int)tally_count(baseline, tally->opcode)};
            if (change.count && g_hash_table_add(seen, (char *)tally->opcode))
                g_array_append_val(changes, change);
        }
    g_array_sort(changes, compare_changes);
    return changes;
}

// What `tallies` has more of than `others`, width by width.
static char *describe_surplus(const GArray *tallies, const GArray *others) {
    GString *text = g_string_new(NULL);
    EACH_TALLY (tally, tallies) {
        const struct opcode *opcode = opcode_find(tally->opcode);
        unsigned before = 0;
        FOR_EACH_IN (const struct tally, other, others)
            before +=
                other->opcode == tally->opcode && other->bits == tally->bits ? other->count : 0;
        if (tally->count <= before || (!g_str_equal(tally->opcode, "MOVM") &&
                                       (!opcode || opcode->kind == OPCODE_OTHER ||
                                        (opcode->space == SPACE_CONST && !tally->bits))))
            continue;
        g_string_append_printf(text, "%s%u %s", text->len ? " + " : "", tally->count - before,
                               tally->opcode);
        if (tally->bits > 32 && opcode->kind <= OPCODE_ATOMIC)
            g_string_append_printf(text, ".%u", tally->bits);
    }
    return g_string_free(text->len ? text : g_string_append(text, "nothing"), false);
}

const char *tallies_change_text(const GArray *before, const GArray *after) {
    g_autofree char *gone = describe_surplus(before, after);
    g_autofree char *come = describe_surplus(after, before);
    const bool same = g_str_equal(gone, come);
    return text_kept("%s%s%s; %u → %u instructions", same ? "the same memory opcodes" : gone,
                     same ? "" : " → ", same ? "" : come, tally_count(before, NULL),
                     tally_count(after, NULL));
}
