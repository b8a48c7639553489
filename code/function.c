#include "code/function.h"

#include "base/text.h"
#include "code/location.h"
#include "code/sass_fallback.h"
#include "code/symbol.h"

#include <string.h>

static void function_free(void *pointer) {
    struct function *function = pointer;
    g_array_unref(function->accesses);
    g_array_unref(function->sites);
    g_ptr_array_unref(function->callees);
    g_free(function->symbol);
    g_free(function->name);
    g_free(function->kernel);
    g_array_unref(function->hazards);
    g_ptr_array_unref(function->loop_callees);
    g_clear_pointer(&function->sources, g_hash_table_unref);
    g_ptr_array_unref(function->diagnoses);
    g_free(function);
}

GPtrArray *functions_new(void) {
    return g_ptr_array_new_with_free_func(function_free);
}

struct function *functions_add(GPtrArray *functions, const char *symbol,
                               const char *kernel_symbol) {
    struct function *function = g_new0(struct function, 1);
    function->symbol = g_utf8_make_valid(symbol, -1);
    function->name = symbol_name(symbol);
    function->kernel = kernel_symbol ? symbol_name(kernel_symbol) : NULL;
    function->accesses = g_array_new(false, false, sizeof(struct accesses));
    function->sites = g_array_new(false, false, sizeof(struct site));
    function->hazards = g_array_new(false, false, sizeof(struct hazard));
    function->diagnoses = g_ptr_array_new_with_free_func(g_free);
    function->callees = texts_new();
    function->loop_callees = texts_new();
    g_ptr_array_add(functions, function);
    return function;
}

static struct accesses *accesses_of(struct function *function, struct kind kind) {
    unsigned at = 0;
    while (at < function->accesses->len && kind_compare(accesses_at(function, at)->kind, kind) < 0)
        at++;
    if (at == function->accesses->len || kind_compare(accesses_at(function, at)->kind, kind) != 0)
        g_array_insert_vals(function->accesses, at, &(struct accesses){.kind = kind}, 1);
    return accesses_at(function, at);
}

// What is known of each instruction in a section.
struct survey {
    const struct section *section;
    struct flow *flow;
    int *owners;
    bool *fallbacks;
    struct site *sites;
    struct hazard *copy;
};

// A compiler gives line 0 to code that it has merged or moved. The nearest line stands in for it.
static const struct location *location_of(const struct section *section, int index) {
    enum { FARTHEST = 64 };
    const struct instruction *own = &section->code[index];
    const struct instruction *near = own;
    for (int step = 1; own->file && !near->line && step < 2 * FARTHEST; step++) {
        const int at = index + (step % 2 ? (step + 1) / 2 : -step / 2);
        if (at >= 0 && at < section->length && section->code[at].function == own->function &&
            section->code[at].file)
            near = &section->code[at];
    }
    return location_keep(near->file, near->line, near->caller);
}

static void add_fence(struct function *function, const struct survey *survey, int index) {
    const struct instruction *fence = &survey->section->code[index];
    const struct location *location = location_of(survey->section, index);
    int access = fenced_access(survey->section, index);
    if (access >= 0 && location && !g_str_equal(location->file, PTX_FILE) &&
        location_own(location) != location_own(location_of(survey->section, access)))
        access = -1;
    const struct hazard hazard = {HAZARD_FENCE, location, .fence = g_intern_string(fence->mnemonic),
                                  .orders =
                                      access < 0 ? SPACE_NONE : survey->section->code[access].space,
                                  .in_loop = fence->loop >= 0};
    g_array_append_val(function->hazards, hazard);
    if (access >= 0)
        survey->sites[access].fence = hazard.fence;
}

static void count_access(struct function *function, const struct survey *survey, int index) {
    const struct instruction *instruction = &survey->section->code[index];
    const struct kind kind = kind_of(&survey->section->code[survey->owners[index]]);
    struct accesses *accesses = accesses_of(function, kind);
    accesses->opcodes += is_generic(instruction);
    if (survey->owners[index] != index)
        return;
    const enum certainty cluster = is_generic(instruction)
                                       ? is_explicit_cluster(survey->section, survey->flow, index)
                                       : CERTAINLY_NOT;
    if (!is_generic(instruction) || cluster == CERTAINLY) {
        accesses->explicit += 1;
        accesses->local += instruction->space == SPACE_LOCAL;
        function->local += instruction->space == SPACE_LOCAL;
        const unsigned copied = opcode_is(instruction, "STL")
                                    ? parameter_bytes_stored(survey->section, survey->flow, index)
                                    : 0;
        if (copied && !survey->copy->bytes)
            survey->copy->location = location_of(survey->section, index);
        survey->copy->bytes = MIN(survey->copy->bytes + copied, G_MAXUINT16);
        return;
    }
    struct site site = survey->sites[index];
    site.kind = kind;
    site.in_loop = instruction->loop >= 0;
    site.fallback = survey->fallbacks[index];
    site.location = location_of(survey->section, index);
    site.internal = is_toolkit_internal(site.location, function->name);
    site.ptx_line = instruction->ptx_line;
    site.may_be_cluster = cluster == PERHAPS;
    g_array_append_val(function->sites, site);
    accesses->generic++;
    accesses->in_loop += site.in_loop;
}

static void add_callee(struct function *function, const struct instruction *call) {
    const char *label = strstr(call->text, "`(");
    const bool through_pointer = !label || label != operands_of(call);
    g_autofree char *callee =
        through_pointer ? g_strdup("") : g_strndup(label + 2, strcspn(label + 2, ")"));
    texts_add(function->callees, g_strdup(callee));
    texts_add(function->loop_callees, call->loop >= 0 ? g_strdup(callee) : NULL);
}

static const char *source_of(const struct instruction *instruction) {
    const char *file = instruction->file;
    for (const struct location *link = instruction->caller; link; link = link->caller)
        file = link->file;
    return file ? location_keep(file, 0, NULL)->file : NULL;
}

void functions_add_section(const struct section *section, void *functions) {
    g_autoptr(Flow) flow = flow_new(section);
    g_autofree int *owners = fallback_owners(section);
    g_autofree bool *fallbacks = guarded_fallbacks(section, flow);
    g_autofree struct site *sites = site_forms(section, flow);
    for (int i = 0; i < section->length; i++)
        sites[owners[i]].opcodes += is_generic(&section->code[i]);
    struct hazard copy = {.kind = HAZARD_COPY};
    const struct survey survey = {section, flow, owners, fallbacks, sites, &copy};
    struct function *first = NULL;
    struct function *function = NULL;
    for (int i = 0; i < section->length; i++) {
        const struct instruction *instruction = &section->code[i];
        if (!function || instruction->function != section->code[i - 1].function)
            function = functions_add(functions, instruction->function,
                                     section->is_kernel ? section->name : NULL);
        first = first ? first : function;
        function->source = function->source ? function->source : source_of(instruction);
        function->instructions += !opcode_is(instruction, "NOP") || !function->instructions;
        function->space_tests += instruction->kind == OPCODE_SPACE_TEST;
        if (is_access(instruction))
            count_access(function, &survey, i);
        if (sass_is_call(instruction))
            add_callee(function, instruction);
        if (opcode_is(instruction, "MEMBAR"))
            add_fence(function, &survey, i);
    }
    if (copy.bytes >= LEAST_COPY_BYTES)
        g_array_append_val(first->hazards, copy);
}

static bool matches(const struct function *function, const GRegex *pattern) {
    return g_regex_match(pattern, function->name, 0, NULL) ||
           g_regex_match(pattern, function->symbol, 0, NULL) ||
           (function->kernel && g_regex_match(pattern, function->kernel, 0, NULL));
}

GPtrArray *functions_select(const GPtrArray *functions, const GRegex *pattern) {
    g_autofree bool *kept = g_new0(bool, functions->len);
    g_autoptr(GHashTable) called = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (bool first = true, grew = true; grew; first = false) {
        grew = false;
        for (unsigned i = 0; i < functions->len; i++) {
            const struct function *function = functions->pdata[i];
            g_autofree char *key = g_strconcat(function->arch, " ", function->symbol, NULL);
            if (kept[i] ||
                !(g_hash_table_contains(called, key) || (first && matches(function, pattern))))
                continue;
            kept[i] = grew = true;
            for (unsigned c = 0; c < function->callees->len; c++)
                g_hash_table_add(
                    called, g_strconcat(function->arch, " ", function->callees->pdata[c], NULL));
        }
    }
    GPtrArray *selected = g_ptr_array_new();
    for (unsigned i = 0; i < functions->len; i++)
        if (kept[i])
            g_ptr_array_add(selected, functions->pdata[i]);
    return selected;
}

GPtrArray *functions_named(const GPtrArray *functions, const char *name) {
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autoptr(GRegex) pattern = g_regex_new(text_kept("^%s$", escaped), G_REGEX_RAW, 0, NULL);
    return functions_select(functions, pattern);
}

static void follow_loop(GHashTable *by_symbol, const struct function *caller, const char *callee) {
    // Through a pointer, it may call whatever ptxas has put beside it, or any lone function.
    const char *keys[] = {
        *callee ? text_kept("%s %s", caller->arch, callee)
                : text_kept("%s * %s", caller->arch, caller->kernel ? caller->kernel : ""),
        *callee ? "" : text_kept("%s * ", caller->arch)};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        for (const GSList *each = g_hash_table_lookup(by_symbol, keys[i]); each;
             each = each->next) {
            struct function *function = each->data;
            if (function->called_in_loop)
                continue;
            function->called_in_loop = true;
            FOR_EACH (const char, next, function->callees)
                follow_loop(by_symbol, function, next);
        }
}

void functions_follow_loops(const GPtrArray *functions) {
    g_autoptr(GHashTable) by_symbol =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    FOR_EACH (struct function, function, functions)
        for (int any = 0; any < 2 && !function_is_kernel(function); any++) {
            const char *key =
                any ? text_kept("%s * %s", function->arch, function->kernel ? function->kernel : "")
                    : text_kept("%s %s", function->arch, function->symbol);
            GSList *others = g_hash_table_lookup(by_symbol, key);
            g_hash_table_steal(by_symbol, key);
            g_hash_table_insert(by_symbol, (char *)key, g_slist_prepend(others, function));
        }
    FOR_EACH (const struct function, function, functions)
        FOR_EACH (const char, callee, function->loop_callees)
            follow_loop(by_symbol, function, callee);
}

bool function_is_excluded(const struct function *function, const GRegex *pattern) {
    return matches(function, pattern) || g_regex_match(pattern, function->file, 0, NULL) ||
           (function->source && g_regex_match(pattern, function->source, 0, NULL));
}

static bool chain_matches(const struct location *link, const GRegex *pattern) {
    while (link && !g_regex_match(pattern, link->file, 0, NULL))
        link = link->caller;
    return link;
}

struct hazard_counts function_hazards(const struct function *function) {
    struct hazard_counts counts = {0};
    FOR_EACH_IN (const struct hazard, hazard, function->hazards) {
        counts.bugs += hazard->kind == HAZARD_BUG;
        counts.copied_bytes += hazard->bytes;
        counts.fences += hazard->kind == HAZARD_FENCE;
        counts.fences_in_loop +=
            hazard->kind == HAZARD_FENCE && (hazard->in_loop || function->called_in_loop);
    }
    return counts;
}

unsigned function_exclude(struct function *function, const GRegex *pattern) {
    const unsigned before = function->sites->len;
    const bool whole = function_is_excluded(function, pattern);
    for (unsigned i = function->hazards->len; i-- > 0;)
        if (whole ||
            chain_matches(g_array_index(function->hazards, struct hazard, i).location, pattern))
            g_array_remove_index(function->hazards, i);
    for (unsigned i = before; i-- > 0;) {
        const struct site *site = &g_array_index(function->sites, struct site, i);
        if (!whole && !chain_matches(site->location, pattern))
            continue;
        struct accesses *accesses = accesses_of(function, site->kind);
        accesses->generic--;
        accesses->in_loop -= site->in_loop;
        accesses->opcodes -= site->opcodes;
        g_array_remove_index(function->sites, i);
    }
    return before - function->sites->len;
}
