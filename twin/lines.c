#include "twin/lines.h"

#include "base/text.h"
#include "code/cause.h"
#include "code/location.h"

// Short, as it is read in a table: relative to this folder, or to the toolkit's headers. Interned.
static const char *source_of(const struct ptx_statement *statement) {
    const struct location *own = location_own(statement_location(statement));
    if (!own)
        return text_kept("PTX line %u", statement->line);
    g_autofree char *here = g_get_current_dir();
    const char *below = path_below(own->file, here);
    const char *header = path_is_toolkits(own->file) ? g_strrstr(own->file, "/include/") : NULL;
    return header ? text_kept("<%s>:%u", header + strlen("/include/"), own->line)
                  : text_kept("%s:%u", below ? below : own->file, own->line);
}

// The trace knows how the space was lost. Where what it says of the space is not what was seen, the
// fix is the one that suits any pointer into that space, in a language that has the means.
static const char *fix_for(struct cause cause, bool agrees, enum space seen, enum dialect dialect) {
    const char *space = seen == SPACE_CONST ? "constant" : space_name(seen);
    if (!(agrees && cause.fix) && seen == SPACE_GENERIC)
        advise(&cause, "runtime_choice", NULL, dialect);
    if ((agrees || seen == SPACE_GENERIC) && cause.fix)
        return cause.fix;
    if (seen == SPACE_GENERIC || (dialect != DIALECT_CUDA && dialect != DIALECT_CLANG))
        return "";
    return text_kept("pass the pointer through __cvta_generic_to_%s, an empty asm and "
                     "__cvta_%s_to_generic; an access in inline PTX must name the space itself",
                     space, space);
}

static void explain(struct twin_line *line, const struct ptx_kernel *kernel,
                    const struct trace *trace, const struct ptx_site *site, enum space seen) {
    if (line->outcome == SITE_NEVER_RAN || line->outcome == SITE_NO_FORM || seen == SPACE_CLUSTER)
        return;
    const struct ptx_module *module = kernel->module;
    struct cause cause =
        cause_of(trace, site->statement,
                 (struct circumstances){module->dialect, module->target.debug,
                                        statement_location(site->statement), .fenced = false});
    if (site->function->unit != kernel->entry->unit &&
        g_strcmp0(cause.idiom, "noinline_call") == 0) {
        cause.how = "in a call across files";
        advise(&cause, "separate_compilation", NULL, module->dialect);
    }
    const bool agrees = seen == SPACE_GENERIC
                            ? __builtin_popcount(cause.spaces & ~(1U << SPACE_GENERIC)) > 1
                            : cause.spaces & 1U << seen;
    text_replace(&line->fix, fix_for(cause, agrees, seen, module->dialect));
    if (agrees && cause.step) {
        // A value that several branches give has no line, so the access stands in for it.
        const struct location *own = location_own(statement_location(cause.step->statement));
        const bool lineless = own && !own->line;
        const char *place = source_of(lineless ? site->statement : cause.step->statement);
        const bool vague =
            lineless || (cause.origin && source_of(cause.origin->statement) == place);
        text_replace(&line->cause, text_kept("the space is lost %s, %s %s", cause.how,
                                             vague ? "at or before" : "at", place));
    }
}

static char *access_of(const char *opcode) {
    const size_t first = strcspn(opcode, ".");
    return g_strndup(opcode, ptx_opcode_is(opcode, "wmma")
                                 ? first + 1 + strcspn(opcode + first + 1, ".")
                                 : first);
}

static bool hit_alike(const struct twin_line *line, const struct site_hits *hits) {
    for (int space = 0; space < HIT_SPACES; space++)
        if (!line->hits[space] != !hits->of[space])
            return false;
    return true;
}

static struct twin_line *line_for(GPtrArray *lines, const struct ptx_kernel *kernel,
                                  const struct trace *trace, const struct ptx_site *site,
                                  const struct site_hits *hits) {
    enum space space = SPACE_GENERIC;
    const enum site_outcome outcome = watch_decide(site, hits, &space);
    const char *source = source_of(site->statement);
    g_autofree char *access = access_of(site->statement->opcode);
    // Without line information, like sites go together under the first of them.
    FOR_EACH (struct twin_line, line, lines)
        if ((g_str_equal(line->source, source) ||
             (g_str_has_prefix(source, "PTX ") && g_str_has_prefix(line->source, "PTX "))) &&
            g_str_equal(line->access, access) && line->outcome == outcome && hit_alike(line, hits))
            return line;
    struct twin_line *line = layout_append(&twin_line_layout, lines, source);
    text_replace(&line->access, access);
    line->outcome = outcome;
    explain(line, kernel, trace, site, space);
    return line;
}

void lines_add(struct twin_kernel *result, const struct ptx_kernel *kernel,
               const struct site_hits *hits, const unsigned *generic) {
    g_autoptr(Trace) trace = trace_new(kernel->module, kernel->entry);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < kernel->sites->len; i++) {
        struct twin_line *line =
            line_for(result->lines, kernel, trace, ptx_site_at(kernel, i), &hits[i]);
        line->sites++;
        for (int space = 0; space < HIT_SPACES; space++)
            line->hits[space] += (long)hits[i].of[space];
        if (generic[i])
            g_hash_table_add(wanted, line);
    }
    for (unsigned i = result->lines->len; i-- > 0;)
        if (!g_hash_table_contains(wanted, result->lines->pdata[i]))
            g_ptr_array_remove_index(result->lines, i);
}
