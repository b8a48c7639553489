#include "report/scan_group.h"

#include "code/symbol.h"
#include "report/prose.h"

enum { MOST_LISTED = 3 };

struct group *group_new(struct kind kind) {
    struct group *group = g_new0(struct group, 1);
    group->kind = kind;
    for (int list = 0; list < LISTS; list++)
        group->lists[list] = texts_new();
    return group;
}

void group_free(struct group *group) {
    for (int list = 0; list < LISTS; list++)
        g_ptr_array_unref(group->lists[list]);
    g_free(group);
}

const char *copy_remark(unsigned bytes) {
    return text_kept("copies %u bytes of parameters to each thread's stack", bytes);
}

// A pointer of the toolkit's own is not the user's to fix.
static void add_diagnosis(struct group *group, const struct diagnosis *diagnosis, bool internal) {
    if (!diagnosis)
        return;
    texts_add(group->lists[diagnosis->is_bug ? LIST_BUGS : LIST_CAUSES],
              g_strdup(diagnosis->cause));
    texts_add(group->lists[LIST_PLACES], g_strdup(location_text(diagnosis->place)));
    if (internal && !diagnosis->is_bug)
        return;
    texts_add(group->lists[LIST_FIXES], g_strdup(diagnosis->fix));
    texts_add(group->lists[LIST_IDIOMS], g_strdup(diagnosis->idiom));
    texts_add(group->lists[LIST_TRIALS], g_strdup(diagnosis->trial));
}

void group_add_hazard(struct group *group, const struct hazard *hazard) {
    if (hazard->kind == HAZARD_COPY)
        texts_add(group->lists[LIST_REMARKS], g_strdup(copy_remark(hazard->bytes)));
    if (hazard->kind != HAZARD_FENCE || (hazard->diagnosis && hazard->diagnosis->fix))
        add_diagnosis(group, hazard->diagnosis,
                      hazard->kind == HAZARD_FENCE && is_toolkit_internal(hazard->location, ""));
}

static void add_location(struct group *group, const struct site *site) {
    const struct location *own = location_own(site->location);
    const struct location *called = site->location;
    while (called != own && called->caller != own)
        called = called->caller;
    texts_add(group->lists[LIST_SOURCES],
              g_strdup_printf("%s:%u%s", own->file, own->line, site->in_loop ? " (loop)" : ""));
    texts_add(group->lists[LIST_CHAINS], chain_text(site->location));
    if (own->caller)
        texts_add(group->lists[LIST_CALLERS], chain_text(own->caller));
    if (called != own)
        texts_add(group->lists[LIST_HEADERS], g_path_get_basename(called->file));
}

static void append_fusion(GString *text, const GPtrArray *sites, unsigned fused_bits) {
    unsigned count = 0;
    FOR_EACH (const struct site, site, sites)
        count += site->fused_bits == fused_bits;
    const struct kind kind = ((const struct site *)sites->pdata[0])->kind;
    const char *opcode = g_str_equal(kind.access, "load") ? "LD" : "ST";
    if (count)
        g_string_append_printf(text, "; %u %s stand where %u %sS.%u would, if shared and aligned",
                               count, opcode, (count * kind.bits + fused_bits - 1) / fused_bits,
                               opcode, fused_bits);
}

// What these sites stand in place of, or NULL.
static char *sites_remark(const GPtrArray *sites) {
    unsigned forms[FORM_MATRIX + 1] = {0};
    unsigned transposed = 0;
    bool arrives = false;
    const char *fence = NULL;
    FOR_EACH (const struct site, site, sites) {
        forms[site->form]++;
        transposed += site->transposed;
        fence = site->fence ? site->fence : fence;
        arrives |= g_str_has_prefix(site->kind.operation, "arrive");
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (forms[FORM_MATRIX]) {
        g_string_append_printf(text, "; %u LD", forms[FORM_MATRIX]);
        if (transposed)
            g_string_append_printf(text, " and %u MOVM", transposed);
        g_string_append_printf(text, " stand where %u LDSM would, if shared",
                               (forms[FORM_MATRIX] + 3) / 4);
    }
    for (unsigned bits = 8 * WIDEST_BYTES; forms[FORM_ADJACENT] && bits > 8; bits /= 2)
        append_fusion(text, sites, bits);
    if (forms[FORM_ONE])
        g_string_append(text, "; adds a literal 1, which ATOMS.POPC.INC would do once for all the "
                              "lanes on an address, if shared");
    if (fence)
        g_string_append_printf(text, "; a fence stands before it: %s", fence);
    if (arrives)
        g_string_append(text, "; an mbarrier arrive");
    return text->len ? g_strdup(text->str + 2) : NULL;
}

// `sites` are a function's, of the group's kind.
static void group_add(struct group *group, const struct function *function,
                      const GPtrArray *sites) {
    const struct site *last = NULL;
    FOR_EACH (const struct site, site, sites) {
        group->generic++;
        group->in_loop += site->in_loop;
        group->fallback += site->fallback;
        group->toolkit += site->internal;
        group->buggy += site->diagnosis && site->diagnosis->is_bug;
        group->forms |= price_forms(site->form, site->fence);
        group->spaces |= site->diagnosis ? site->diagnosis->spaces : 1U << SPACE_GENERIC;
        if (site->location &&
            (!last || last->location != site->location || last->in_loop != site->in_loop))
            add_location(group, site);
        if (!last || last->diagnosis != site->diagnosis || last->internal != site->internal)
            add_diagnosis(group, site->diagnosis, site->internal);
        last = site;
    }
    texts_add(group->lists[LIST_REMARKS], sites_remark(sites));
    texts_add(group->lists[LIST_CHANGES], g_strdup(function->change));
}

static struct group *group_for(GPtrArray *groups, struct kind kind) {
    int place = 0;
    FOR_EACH (struct group, group, groups) {
        if (!kind_compare(group->kind, kind))
            return group;
        place += kind_compare(group->kind, kind) < 0;
    }
    struct group *group = group_new(kind);
    g_ptr_array_insert(groups, place, group);
    return group;
}

GPtrArray *groups_of(const GArray *members) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    const struct member *all = (const void *)members->data;
    for (unsigned first = 0, end = 0; first < members->len; first = end)
        FOR_EACH_IN (const struct accesses, accesses, all[first].function->accesses) {
            g_autoptr(GPtrArray) sites = g_ptr_array_new();
            for (end = first; end < members->len && all[end].function == all[first].function; end++)
                if (!kind_compare(all[end].site->kind, accesses->kind))
                    g_ptr_array_add(sites, (void *)all[end].site);
            if (sites->len)
                group_add(group_for(groups, accesses->kind), all[first].function, sites);
        }
    return groups;
}

static void append_extreme(GString *text, struct extreme extreme) {
    if (extreme.condition)
        g_string_append_printf(text, "; %.2fx %s%s%s", extreme.ratio, extreme.condition,
                               extreme.operation ? ", for " : "",
                               extreme.operation ? extreme.operation : "");
}

const char *price_text(struct price price) {
    if (!price.case_name)
        return "no price";
    const bool depends = price.least.condition || price.most.condition || price.unmeasured;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%.2f against %.2f, %s%s%s%s", price.generic, price.explicit,
                    price.verdict == VERDICT_SAME && depends ? "but it depends"
                                                             : verdict_names[price.verdict],
                    price.unchecked ? ", not fully checked" : "",
                    price.disturbed ? ", disturbed" : "", price.unsteady ? ", unsteady" : "");
    if (price.fenced)
        g_string_append(text, ", with the fence");
    if (price.stand_in)
        g_string_append_printf(text, " (as %s)", price.stand_in);
    append_extreme(text, price.most);
    append_extreme(text, price.least);
    if (price.unmeasured)
        g_string_append_printf(text, "; not measured %s", price.unmeasured);
    return g_intern_string(text->str);
}

const char *finding_whereabouts(const struct scan_finding *finding) {
    const struct function *first = finding->first;
    const unsigned count = g_hash_table_size(finding->kernels);
    const char *name = name_shortened(first->kernel ? first->kernel : first->name);
    g_autofree char *archs = texts_join(finding->archs, ", ", G_MAXUINT);
    return count == 1 ? text_kept("in %s, on %s", name, archs)
                      : text_kept("in %u %s such as %s, on %s", count,
                                  first->kernel ? "kernels" : "functions", name, archs);
}

// Adds what the groups have in one of their lists: on one line, or with `apart` on a line each.
static void add_list(GPtrArray *lines, const GPtrArray *groups, const char *lead, enum list list,
                     bool apart) {
    g_autoptr(GPtrArray) all = texts_new();
    FOR_EACH (const struct group, group, groups)
        FOR_EACH (const char, text, group->lists[list])
            texts_add(all, g_strdup(text));
    g_autofree char *joined = apart ? NULL : texts_join(all, "; ", MOST_LISTED);
    if (joined)
        g_ptr_array_add(lines, g_strconcat(lead, joined, NULL));
    for (unsigned i = 0; apart && i < MIN(all->len, list == LIST_TRIALS ? 1 : MOST_LISTED); i++)
        g_ptr_array_add(lines, g_strconcat(lead, all->pdata[i], NULL));
}

// Local and constant memory are seldom the target, so they appear only where they are likely.
static void add_group(GPtrArray *lines, const struct group *group, const struct location *line,
                      const struct run *run) {
    const struct kind kind = group->kind;
    const GPtrArray *sources = group->lists[LIST_SOURCES];
    const char *loops = text_kept(", %u in a loop", group->in_loop);
    const char *own = location_text(line);
    g_autofree char *list = texts_join(sources, ", ", 2 * MOST_LISTED);
    bool elsewhere = false;
    FOR_EACH (const char, source, sources)
        elsewhere |=
            own && (!g_str_has_prefix(source, own) || g_ascii_isdigit(source[strlen(own)]));
    sentences_add(lines, "%u generic %s %s%s%s%s", group->generic, kind.access, kind.operation,
                  group->in_loop ? loops : "", elsewhere ? ", at " : "", elsewhere ? list : "");
    g_autofree char *remarks = texts_join(group->lists[LIST_REMARKS], "; ", 1);
    if (remarks)
        g_ptr_array_add(lines, g_strconcat("  ", remarks, NULL));
    for (const enum space *space = price_spaces(kind.access); run && *space; space++) {
        if (*space == SPACE_SHARED || *space == SPACE_GLOBAL
                ? !(group->spaces & (1U << *space | 1U << SPACE_GENERIC))
                : !(group->spaces & 1U << *space))
            continue;
        const char *price =
            price_text(price_find(run, kind.access, kind.operation, *space, group->forms));
        sentences_add(lines, "  if %s: %s", space_name(*space), price);
    }
}

static void add_hazards(GPtrArray *lines, const struct scan_finding *finding,
                        const struct run *run) {
    const struct hazard *first = finding->hazards->pdata[0];
    const unsigned count = finding->hazards->len;
    if (first->kind == HAZARD_COPY) {
        g_ptr_array_add(lines, g_strdup(copy_remark(first->bytes)));
        if (run)
            sentences_add(lines,
                          "  eight reads of a copy, against a __grid_constant__ parameter: %s",
                          price_text(price_of_copy(run, first->bytes)));
    }
    if (first->kind != HAZARD_FENCE)
        return;
    unsigned in_loop = 0;
    FOR_EACH (const struct hazard, hazard, finding->hazards)
        in_loop += hazard->in_loop || finding->first->called_in_loop;
    sentences_add(lines, "%u fence%s %s%s", count, plural(count), first->fence,
                  in_loop ? text_kept(", %u in a loop", in_loop) : "");
    const enum space space = first->orders == SPACE_SHARED ? SPACE_SHARED : SPACE_GLOBAL;
    const struct price price =
        price_find(run, "atom", "add.u32", space, price_forms(FORM_PLAIN, first->fence));
    const char *text = price.fenced ? price_text(price) : "no price";
    if (run && !finding->members->len)
        sentences_add(lines, "  an atomic add to %s memory: %s", space_name(space), text);
}

GPtrArray *finding_lines(const struct scan_finding *finding, const struct run *run) {
    GPtrArray *lines = texts_new();
    g_autoptr(GPtrArray) groups = groups_of(finding->members);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(Group) hazards = group_new((struct kind){NULL, NULL, 0});
    FOR_EACH (const struct hazard, hazard, finding->hazards)
        if (!finding->members->len)
            group_add_hazard(hazards, hazard);
    g_ptr_array_extend(all, groups, NULL, NULL);
    g_ptr_array_add(all, hazards);
    add_list(lines, all, "BUG: ", LIST_BUGS, true);
    if (finding->standing == STANDING_TOOLKITS)
        sentences_add(lines, "belongs to the toolkit's internals");
    if (finding->standing == STANDING_FALLBACK)
        sentences_add(lines,
                      "only a fallback: the function has %u space test%s among its %u instructions",
                      finding->first->space_tests, plural(finding->first->space_tests),
                      finding->first->instructions);
    add_list(lines, groups, "called from ", LIST_CALLERS, false);
    add_list(lines, groups, "through ", LIST_HEADERS, false);
    run = finding->standing == STANDING_USERS ? run : NULL;
    FOR_EACH (const struct group, group, groups)
        add_group(lines, group, finding->line, run);
    if (finding->hazards->len)
        add_hazards(lines, finding, run);
    add_list(lines, all, "why: ", LIST_CAUSES, true);
    add_list(lines, all, "fix: ", LIST_FIXES, true);
    add_list(lines, all, "to paste: addrbench idioms --show ", LIST_IDIOMS, true);
    add_list(lines, all, "tried: ", LIST_TRIALS, true);
    return lines;
}
