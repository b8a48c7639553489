#include "scan/diagnosis.h"

#include "base/text.h"

enum { FARTHEST = 64 }; // statements

unsigned numbered_line(const struct ptx_source *source, const struct ptx_symbol *function,
                       const struct ptx_statement *statement) {
    const struct ptx_symbol *copy =
        source->numbered ? ptx_find(source->numbered, function->name) : NULL;
    const unsigned index = (unsigned)(statement - ptx_statement_at(function, 0));
    return copy && copy->body && index < copy->body->len ? ptx_statement_at(copy, index)->line : 0;
}

static const struct location *own_chain(struct lines lines, const struct ptx_symbol *function,
                                        const struct ptx_statement *statement) {
    const struct location *chain = statement_location(statement);
    FOR_EACH (const struct function, code, lines.functions)
        if (!statement->location && !chain && code->sources)
            chain = g_hash_table_lookup(
                code->sources, GUINT_TO_POINTER(numbered_line(lines.source, function, statement)));
    return chain && chain->line ? chain : NULL;
}

// A statement that left no machine code, or that the compiler gave line 0, takes a neighbour's
// line: one that no empty line parts it from, since a cubin's PTX has those for each .loc; or the
// next.
const struct location *source_chain(struct lines lines, const struct ptx_symbol *function,
                                    const struct ptx_statement *statement) {
    const struct ptx_statement *first = ptx_statement_at(function, 0);
    const struct ptx_statement *end = first + function->body->len;
    const struct location *chain = own_chain(lines, function, statement);
    for (const struct ptx_statement *at = statement; !chain && !statement->location && at > first &&
                                                     !at->empty_lines && statement - at < FARTHEST;)
        chain = own_chain(lines, function, --at);
    for (const struct ptx_statement *at = statement + 1;
         !chain && at < end && at - statement < FARTHEST; at++)
        chain = own_chain(lines, function, at);
    for (const struct ptx_statement *at = statement;
         !chain && at > first && statement - at < FARTHEST;)
        chain = own_chain(lines, function, --at);
    return chain;
}

static const struct location *place_of(struct lines lines, const struct ptx_symbol *function,
                                       const struct ptx_statement *statement) {
    const struct location *chain = source_chain(lines, function, statement);
    return chain ? location_own(chain) : location_keep(lines.source->name, statement->line, NULL);
}

static const struct location *place_of_step(struct lines lines, const struct step *step) {
    return step ? place_of(lines, step->routine->symbol, step->statement) : NULL;
}

// nvcc gives arithmetic on a constant address the line of one of its uses.
static bool is_moved(struct lines lines, const struct ptx_kernel *kernel, struct cause cause,
                     const struct location *place) {
    if (!cause.origin || cause.origin->operation != DO_TO_GENERIC ||
        cause.step->operation < DO_ADD || cause.step->operation > DO_MIX ||
        place != place_of_step(lines, cause.origin))
        return false;
    FOR_EACH_IN (const struct ptx_site, site, kernel->sites)
        if (place_of(lines, site->function, site->statement) == place)
            return true;
    return false;
}

// Arithmetic in one of NVIDIA's headers is not the user's to edit.
static const char *fix_of(struct lines lines, struct cause cause) {
    const struct step *step = cause.fix ? cause.step : NULL;
    const struct location *chain = step && step->operation >= DO_ADD && step->operation <= DO_EITHER
                                       ? own_chain(lines, step->routine->symbol, step->statement)
                                       : NULL;
    const char *header = toolkit_header(chain);
    return header ? text_kept("%s does this, so write your own in its place, and there %s", header,
                              cause.fix)
                  : cause.fix;
}

struct diagnosis diagnosis_of_cause(struct lines lines, const struct ptx_kernel *kernel,
                                    struct cause cause) {
    const struct location *place = place_of_step(lines, cause.step);
    const char *space =
        cause.spaces == UNKNOWN
            ? "the space is unknown"
            : text_kept("%s%s", cause.sure ? "" : "most likely ", spaces_text(cause.spaces));
    const char *detail = cause.detail ? text_kept(": %s", cause.detail) : "";
    const char *text =
        !place              ? text_kept("cannot tell: %s", cause.how)
        : cause.is_sentence ? text_kept("%s; at %s %s", space, location_text(place), cause.how)
        : is_moved(lines, kernel, cause, place)
            ? text_kept("%s; lost %s%s, which the PTX shows only at one of its uses, %s", space,
                        cause.how, detail, location_text(place))
            : text_kept("%s; lost at %s %s%s", space, location_text(place), cause.how, detail);
    return (struct diagnosis){false,       cause.spaces,         place, cause.how, text,
                              cause.idiom, fix_of(lines, cause), NULL};
}

struct diagnosis diagnosis_of_bug(struct lines lines, const struct misuse *use) {
    const struct cause cause = cause_of_bug(use, lines.source->module->dialect);
    const struct location *place = place_of_step(lines, cause.step);
    return (struct diagnosis){true,
                              cause.spaces,
                              place,
                              cause.how,
                              text_kept("%s, at %s", cause.how, location_text(place)),
                              .fix = cause.fix};
}

struct diagnosis diagnosis_of_hazard(const struct hazard *hazard, enum dialect dialect) {
    struct cause cause = {0};
    if (hazard->kind == HAZARD_COPY)
        advise(&cause, "helper_by_value", NULL, dialect);
    else if (hazard->orders && hazard->location)
        advise(&cause, "atomic_ref_order", NULL, dialect);
    return (struct diagnosis){
        .place = location_own(hazard->location), .idiom = cause.idiom, .fix = cause.fix};
}

bool diagnosis_merge(struct diagnosis *first, const struct diagnosis *second) {
    const GRegex *pattern = regex_of("the pointers? (`.*`) (?:is|are) kept ");
    g_autoptr(GMatchInfo) ours = NULL;
    g_autoptr(GMatchInfo) theirs = NULL;
    if (first->place != second->place || first->how != second->how ||
        first->spaces != second->spaces || first->is_bug != second->is_bug)
        return false;
    if (!g_regex_match(pattern, first->cause, 0, &ours) ||
        !g_regex_match(pattern, second->cause, 0, &theirs))
        return first->cause == second->cause;
    g_autofree char *names = g_match_info_fetch(ours, 1);
    g_autofree char *name = g_match_info_fetch(theirs, 1);
    g_autoptr(GString) list = g_string_new(names);
    g_string_replace(list, " and ", ", ", 0);
    g_autofree char *both = g_regex_replace_literal(
        pattern, first->cause, -1, 0,
        text_kept("the pointers %s and %s are kept ", list->str, name), 0, NULL);
    first->cause = strstr(names, name) ? first->cause : g_intern_string(both);
    return true;
}
