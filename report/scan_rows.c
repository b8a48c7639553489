#include "report/scan_rows.h"

#include "base/text.h"
#include "code/cause.h"
#include "report/prose.h"
#include "report/scan_group.h"

const char *const scan_columns[] = {"file",
                                    "arch",
                                    "function",
                                    "kernel",
                                    "symbol",
                                    "access",
                                    "operation",
                                    "bits",
                                    "generic",
                                    "in_loop",
                                    "explicit",
                                    "opcodes",
                                    "source",
                                    "shared_generic",
                                    "shared_explicit",
                                    "shared_case",
                                    "global_generic",
                                    "global_explicit",
                                    "global_case",
                                    "price_run",
                                    "price_gpu",
                                    "price_arch",
                                    "note",
                                    "stack_bytes",
                                    "local",
                                    "instructions",
                                    "space_tests",
                                    "fallback",
                                    "toolkit",
                                    "chain",
                                    "remark",
                                    "local_generic",
                                    "local_explicit",
                                    "local_case",
                                    "const_generic",
                                    "const_explicit",
                                    "const_case",
                                    "if_shared",
                                    "if_global",
                                    "if_local",
                                    "if_const",
                                    "likely_space",
                                    "cause",
                                    "fix",
                                    "change",
                                    "cause_source",
                                    "idiom",
                                    "bug",
                                    "trial",
                                    "copied_bytes",
                                    "fences",
                                    "fences_in_loop",
                                    "called_in_loop",
                                    "scanned_archs",
                                    NULL};

const char *const scan_brief_columns[] = {"access",   "operation", "generic", "in_loop",
                                          "explicit", "opcodes",   "source",  NULL};

const char *const scan_price_columns[] = {"access",    "operation", "generic",  "if_shared",
                                          "if_global", "if_local",  "if_const", NULL};

const char *const scan_stack_columns[] = {"arch", "stack_bytes", "local", "kernel", "remark", NULL};

static bool is_priced_elsewhere(const struct function *function, const struct run *run) {
    return run && arch_number(function->arch) != arch_number(run->arch);
}

static void set_list(json_t *row, const char *key, const GPtrArray *texts, const char *joint) {
    g_autofree char *text = texts_join(texts, joint, G_MAXUINT);
    set_text(row, key, text);
}

static void set_price(json_t *columns, enum space space, struct price price) {
    const char *name = space_name(space);
    set_number(columns, text_kept("%s_generic", name), price.generic);
    set_number(columns, text_kept("%s_explicit", name), price.explicit);
    set_text(columns, text_kept("%s_case", name), price.case_name);
    set_text(columns, text_kept("if_%s", name), price_text(price));
}

// The columns that follow from the kind and its forms alone, borrowed.
static json_t *price_columns(struct prices prices, struct kind kind, unsigned forms) {
    g_autofree char *key = g_strdup_printf("%s %s %u", kind.access, kind.operation, forms);
    json_t *columns = json_object_get(prices.known, key);
    if (columns)
        return columns;
    json_object_set_new(prices.known, key, columns = json_object());
    g_autoptr(GPtrArray) notes = texts_new();
    for (const enum space *space = price_spaces(kind.access); *space; space++) {
        const struct price price =
            price_find(prices.run, kind.access, kind.operation, *space, forms);
        set_price(columns, *space, price);
        if (!price.case_name)
            continue;
        set_text(columns, "price_run", prices.run->id);
        set_text(columns, "price_gpu", prices.run->gpu);
        set_text(columns, "price_arch", prices.run->arch);
        if (*space != SPACE_SHARED && *space != SPACE_GLOBAL)
            continue; // the others' own texts say the rest
        texts_add(notes, price.stand_in ? g_strconcat("priced as ", price.stand_in, NULL) : NULL);
        texts_add(notes, g_strdup(price.unchecked ? "price not fully checked" : NULL));
        texts_add(notes, g_strdup(price.disturbed ? "price disturbed" : NULL));
        texts_add(notes, g_strdup(price.unsteady ? "price unsteady" : NULL));
    }
    set_list(columns, "note", notes, "; ");
    return columns;
}

// What usually does not run has no price.
static void set_prices(json_t *row, const struct function *function, const struct group *group,
                       struct prices prices) {
    if (group->fallback == group->generic || group->buggy == group->generic) {
        set_text(row, "note", group->buggy ? "a bug" : "only a fallback");
        return;
    }
    json_t *columns = price_columns(prices, group->kind, group->forms);
    json_object_update(row, columns);
    const char *own = !json_object_get(columns, "price_run")      ? "no price"
                      : is_priced_elsewhere(function, prices.run) ? "priced on another architecture"
                                                                  : "";
    const char *rest = get_text(columns, "note");
    set_text(row, "note", text_kept("%s%s%s", own, *own && *rest ? "; " : "", rest));
}

// The row that has a function's hazards: that of a copy's stores, or one with nothing else to say.
static const struct accesses *row_for_hazards(const struct function *function) {
    const struct accesses *best = function->accesses->len ? accesses_at(function, 0) : NULL;
    const bool copies = function_hazards(function).copied_bytes;
    FOR_EACH_IN (const struct accesses, accesses, function->accesses)
        if ((best->generic && !accesses->generic && !(copies && best->local)) ||
            (copies && accesses->local && g_str_equal(accesses->kind.access, "store")))
            best = accesses;
    return best;
}

static bool is_sites_bug(const struct function *function, const struct hazard *hazard) {
    FOR_EACH_IN (const struct site, site, function->sites)
        if (hazard->kind == HAZARD_BUG && site->diagnosis == hazard->diagnosis)
            return true;
    return false;
}

static json_t *kind_row(const struct function *function, const struct accesses *accesses,
                        struct group *group, bool has_hazards, struct prices prices) {
    const struct kind kind = accesses->kind;
    const struct hazard_counts hazards =
        has_hazards ? function_hazards(function) : (struct hazard_counts){0};
    g_autoptr(Group) empty = group ? NULL : group_new(kind);
    group = group ? group : empty;
    json_t *row = json_pack(
        "{s:s, s:s, s:s, s:s?, s:s, s:s?, s:s?, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i}",
        "file", function->file, "arch", function->arch, "function", function->name, "kernel",
        function->kernel, "symbol", function->symbol, "access", kind.access, "operation",
        kind.operation, "bits", kind.bits, "generic", accesses->generic, "in_loop",
        accesses->in_loop, "explicit", accesses->explicit, "opcodes", accesses->opcodes,
        "stack_bytes", function->stack_bytes, "local", accesses->local, "instructions",
        function->instructions, "space_tests", function->space_tests);
    json_object_update_new(row, json_pack("{s:i, s:i, s:i, s:i, s:i, s:i}", "fallback",
                                          group->fallback, "toolkit", group->toolkit,
                                          "copied_bytes", hazards.copied_bytes, "fences",
                                          hazards.fences, "fences_in_loop", hazards.fences_in_loop,
                                          "called_in_loop", function->called_in_loop));
    if (group->generic)
        set_prices(row, function, group, prices);
    if (group->lists[LIST_CAUSES]->len + group->buggy)
        set_text(row, "likely_space", spaces_text(group->spaces));
    FOR_EACH_IN (const struct hazard, hazard, function->hazards)
        if (has_hazards && !is_sites_bug(function, hazard))
            group_add_hazard(group, hazard);
    // People get the callers and headers in place of the chain.
    static const char *const keys[LISTS] = {"source",       "callers", "headers", "chain",
                                            "remark",       "cause",   "fix",     "change",
                                            "cause_source", "idiom",   "bug",     "trial"};
    for (int list = 0; list < LISTS; list++)
        set_list(row, keys[list], group->lists[list],
                 list == LIST_SOURCES || list == LIST_PLACES || list == LIST_IDIOMS ? ", " : "; ");
    return row;
}

json_t *scan_rows(const struct function *function, struct prices prices, bool always) {
    json_t *rows = json_array();
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
    FOR_EACH_IN (const struct site, site, function->sites)
        g_array_append_vals(members, &(struct member){function, site}, 1);
    g_autoptr(GPtrArray) groups = groups_of(members);
    const struct accesses *hazardous = row_for_hazards(function);
    unsigned next = 0;
    FOR_EACH_IN (const struct accesses, accesses, function->accesses)
        json_array_append_new(rows, kind_row(function, accesses,
                                             accesses->generic ? groups->pdata[next++] : NULL,
                                             accesses == hazardous, prices));
    if ((always || function->hazards->len) && !function->accesses->len)
        json_array_append_new(
            rows, kind_row(function, &(struct accesses){.generic = 0}, NULL, true, prices));
    return rows;
}

json_t *scan_price_rows(const GPtrArray *functions, struct prices prices) {
    g_autoptr(GArray) totals = g_array_new(false, true, sizeof(struct group));
    FOR_EACH (const struct function, function, functions)
        FOR_EACH_IN (const struct site, site, function->sites) {
            unsigned at = 0;
            if (site->diagnosis && site->diagnosis->is_bug)
                continue;
            while (at < totals->len &&
                   kind_compare(g_array_index(totals, struct group, at).kind, site->kind))
                at++;
            struct group *total = &g_array_index(g_array_set_size(totals, MAX(totals->len, at + 1)),
                                                 struct group, at);
            total->kind = site->kind;
            total->generic++;
            total->fallback += site->fallback;
            total->forms |= price_forms(site->form, site->fence);
        }
    json_t *rows = json_array();
    FOR_EACH_IN (const struct group, total, totals) {
        json_t *row = json_pack("{s:s, s:s, s:i, s:s, s:s}", "access", total->kind.access,
                                "operation", total->kind.operation, "generic", total->generic,
                                "if_shared", "only a fallback", "if_global", "only a fallback");
        if (total->fallback < total->generic)
            json_object_update(row, price_columns(prices, total->kind, total->forms));
        json_array_append_new(rows, row);
    }
    return rows;
}

static int compare_frames(const void *first, const void *second) {
    const struct function *a = *(const struct function *const *)first;
    const struct function *b = *(const struct function *const *)second;
    const int copies =
        (function_hazards(b).copied_bytes > 0) - (function_hazards(a).copied_bytes > 0);
    return copies ? copies : (b->stack_bytes > a->stack_bytes) - (b->stack_bytes < a->stack_bytes);
}

json_t *scan_stack_rows(const GPtrArray *functions) {
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    FOR_EACH (struct function, function, functions)
        if (function->stack_bytes && function_is_kernel(function))
            g_ptr_array_add(kernels, function);
    g_ptr_array_sort(kernels, compare_frames);
    json_t *rows = json_array();
    FOR_EACH (const struct function, kernel, kernels) {
        const unsigned copied = function_hazards(kernel).copied_bytes;
        json_t *local = kernel->instructions ? json_integer(kernel->local) : json_null();
        json_array_append_new(rows, json_pack("{s:s, s:i, s:o, s:s, s:s?}", "arch", kernel->arch,
                                              "stack_bytes", kernel->stack_bytes, "local", local,
                                              "kernel", kernel->name, "remark",
                                              copied ? copy_remark(copied) : NULL));
    }
    return rows;
}

void scan_add_notes(GPtrArray *notes, const GPtrArray *functions, const struct run *run) {
    g_autoptr(GPtrArray) other_archs = texts_new();
    bool any = false;
    bool clusters = false;
    bool lines = false;
    FOR_EACH (const struct function, function, functions)
        FOR_EACH_IN (const struct site, site, function->sites) {
            any = true;
            clusters |= site->may_be_cluster;
            lines |= site->location != NULL;
            if (is_priced_elsewhere(function, run))
                texts_add(other_archs, g_strdup(function->arch));
        }
    g_autofree char *others = texts_join(other_archs, ", ", G_MAXUINT);
    g_autofree char *source = !run ? NULL
                              : run_is_model(run)
                                  ? g_strdup_printf("medians of %u published cards", run->cards)
                                  : g_strconcat("run ", run->id, NULL);
    if (any && run)
        sentences_add(notes,
                      "Prices are cycles per warp for one instruction, generic against "
                      "explicit, on the %s (%s, %s). They do not say how much faster a "
                      "kernel would be: a static count cannot.",
                      run->gpu, run->arch, source);
    if (others)
        sentences_add(notes,
                      "That is another architecture than the code's (%s), "
                      "where the prices may differ.",
                      others);
    if (clusters)
        texts_add(
            notes,
            g_strdup(
                "Explicit shared::cluster accesses use the same opcodes as "
                "generic ones (LD, ST, ATOM). Some here may be either, and count as generic."));
    if (any && !lines)
        sentences_add(notes, "Build with -lineinfo to see the source lines.");
}

unsigned scan_add_totals(struct scan *scan, const GPtrArray *functions, bool selected) {
    struct accesses total = {.generic = 0};
    const unsigned left_out = selected ? 0 : scan->left_out;
    unsigned affected = 0;
    bool all_read = !left_out;
    FOR_EACH (const struct function, function, functions) {
        affected += function->sites->len > 0;
        all_read &= function->instructions > 0;
        FOR_EACH_IN (const struct accesses, accesses, function->accesses) {
            total.generic += accesses->generic;
            total.in_loop += accesses->in_loop;
            total.explicit += accesses->explicit;
            total.opcodes += accesses->opcodes;
        }
    }
    const char *explicit = text_kept(" Explicit accesses: %u.", total.explicit);
    sentences_add(scan->notes,
                  "Generic accesses: %u (%u in loops, %u raw opcodes), in %u of %u functions.%s",
                  total.generic, total.in_loop, total.opcodes, affected, functions->len + left_out,
                  all_read ? explicit : "");
    return total.generic;
}
