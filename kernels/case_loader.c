#include "kernels/case_loader.h"

#include "base/list.h"
#include "kernels/case_checks.h"
#include "kernels/case_keys.h"
#include "kernels/family.h"
#include "kernels/place.h"
#include "kernels/template.h"

#include <string.h>

enum { MAX_CASES_IN_FILE = 128, RACE_INSTRUCTIONS = 8 }; // the latter in parts/stop.ptx

// One point of a sweep, on its way to being a case.
struct loader {
    struct catalogue *catalogue;
    struct case_file *file;
    const struct header_section *sweep; // NULL in a file without one
    GHashTable *chosen;                 // the point: a value for each of the sweep's `each` entries
    unsigned count;                     // of the file's cases so far
    struct bench_case *c;
    GPtrArray *waiting; // entries of variables that use what no key has set yet
    bool names_only;
    GError **error;
};

static bool applies(const struct loader *l, const struct header_section *section,
                    const struct variant *v) {
    const int arch = l->catalogue->gpu.arch;
    if (section->kind == HEADER_SWEEP)
        return section == l->sweep;
    return (!section->variant || (v && v->name == section->variant)) &&
           arch >= section->from_arch && arch < section->before_arch &&
           (!section->patterns->len || (l->c->name && section_names(section, l->c)));
}

// The entries in force for the case, or for one of its variants: `=` replaces what earlier lines
// gave a key, and `+=` adds to it.
static GPtrArray *entries_in_force(const struct loader *l, const struct variant *v) {
    GPtrArray *entries = g_ptr_array_new();
    for (unsigned s = 0; s < l->file->sections->len; s++) {
        const struct header_section *section = l->file->sections->pdata[s];
        if (!applies(l, section, v))
            continue;
        for (unsigned e = 0; e < section->entries->len; e++) {
            struct header_entry *entry = section->entries->pdata[e];
            if (v && *entry->key == '$' && !section->variant)
                continue; // the case has it already
            for (unsigned i = entries->len; !entry->appends && i-- > 0;)
                if (entries_collide(entries->pdata[i], entry))
                    g_ptr_array_remove_index(entries, i);
            g_ptr_array_add(entries, entry);
        }
    }
    return entries;
}

// `key` is NULL for a variable.
static bool apply_entry(const struct loader *l, const struct key *key,
                        const struct header_entry *entry, struct variant *v, GError **error) {
    GHashTable *const scopes[] = {v ? v->bindings : l->c->bindings, l->c->bindings, NULL};
    const char *text = entry->each ? g_hash_table_lookup(l->chosen, entry) : entry->value;
    g_autofree char *value = template_expand(text, scopes, error);
    if (value && !key) {
        bind_text(scopes[0], entry->key + 1, value);
        return true;
    }
    const struct setting setting = {key, entry->subject, value, entry->line, l->catalogue, l->c, v};
    if (value && key->apply(&setting, error))
        return true;
    g_prefix_error(error, "%s:%u: %s: ", l->file->path, entry->line, entry->key);
    return false;
}

// A variable of the case may wait for a key, as `$pitch = ${threads * 4}` does.
static bool apply_variables(const struct loader *l, const GPtrArray *entries, struct variant *v) {
    g_ptr_array_set_size(l->waiting, 0);
    FOR_EACH (struct header_entry, entry, entries) {
        if (*entry->key != '$' || apply_entry(l, NULL, entry, v, v ? l->error : NULL))
            continue;
        if (v)
            return false;
        g_hash_table_remove(l->c->bindings, entry->key + 1);
        g_ptr_array_add(l->waiting, entry);
    }
    return true;
}

static void retry_variables(const struct loader *l) {
    for (unsigned i = 0; i < l->waiting->len;)
        if (apply_entry(l, NULL, l->waiting->pdata[i], NULL, NULL))
            g_ptr_array_remove_index(l->waiting, i);
        else
            i++;
}

// Where a key failed for want of a variable that is still waiting, that one is the cause.
static bool blame_variable(const struct loader *l) {
    FOR_EACH (const struct header_entry, entry, l->waiting) {
        g_autofree char *pattern = g_strdup_printf("[$']%s\\b", entry->key + 1);
        if (l->error && g_regex_match_simple(pattern, (*l->error)->message, G_REGEX_RAW, 0)) {
            g_clear_error(l->error);
            (void)apply_entry(l, NULL, entry, NULL, l->error);
            break;
        }
    }
    return false;
}

// Where a mistake that concerns a whole case is reported.
static unsigned case_line(const struct loader *l) {
    const struct header_section *first = l->file->sections->pdata[0];
    return (l->sweep ? l->sweep : first)->line;
}

static bool apply_keys(const struct loader *l, const GPtrArray *entries, enum key_stage stage,
                       struct variant *v) {
    for (const struct key *key = case_keys; key->name; key++) {
        const bool due =
            key->stage == stage && (!v || stage == STAGE_VARIANT || key->traits & KEY_IN_VARIANT);
        bool found = false;
        for (unsigned i = 0; due && i < entries->len; i++) {
            const struct header_entry *entry = entries->pdata[i];
            if (!g_str_equal(entry->key, key->name))
                continue;
            found = true;
            if (!apply_entry(l, key, entry, v, l->error))
                return blame_variable(l);
            retry_variables(l);
        }
        if (!found && due && key->traits & KEY_REQUIRED)
            return FAIL_AT(l->file, case_line(l), l->error, "the case has no `%s`", key->name);
    }
    return true;
}

// Sections that pick cases by name can only apply after this.
static bool name_case(const struct loader *l) {
    g_autoptr(GPtrArray) entries = entries_in_force(l, NULL);
    if (!apply_keys(l, entries, STAGE_PLACE, NULL) || !apply_variables(l, entries, NULL) ||
        !apply_keys(l, entries, STAGE_NAME, NULL))
        return false;
    unsigned line = 0;
    for (unsigned i = 0; i < entries->len; i++) {
        const struct header_entry *entry = entries->pdata[i];
        line = g_str_equal(entry->key, "name") ? entry->line : line;
    }
    return case_settle_name(l->catalogue, l->c, line, l->error);
}

static bool add_variant(const struct loader *l, const struct header_section *section) {
    struct bench_case *c = l->c;
    for (unsigned i = 0; i < c->variant_count; i++)
        if (c->variants[i].name == section->variant)
            return true;
    if (!applies(l, section, &(struct variant){.name = section->variant}))
        return true;
    if (c->variant_count == MAX_VARIANTS)
        return FAIL_AT(l->file, section->line, l->error, "a case may have %d variants",
                       MAX_VARIANTS);
    struct variant *v = case_variant(c, section->variant);
    v->resident = c->shape.threads;
    bind_number(v->bindings, "resident", v->resident);
    g_autoptr(GPtrArray) entries = entries_in_force(l, v);
    if (!apply_keys(l, entries, STAGE_PLACE, v) || !apply_variables(l, entries, v) ||
        !apply_keys(l, entries, STAGE_VARIANT, v))
        return false;
    place_variant(c, v);
    if (c->metric == METRIC_THROUGHPUT) // a second opinion on %clock64
        variant_counts(v, COUNT_CYCLES, RULE_RECORD, 0);
    return true;
}

// What follows from the launch and the buffers, whoever declared them.
static void complete_case(struct bench_case *c, const struct gpu_limits *gpu) {
    const size_t shared_bytes = c->shape.shared_bytes;
    if (!c->label)
        c->label = g_strdup(c->name);
    // A kernel that reads its block's number itself would take a tour's many blocks for its own.
    if (c->metric == METRIC_LATENCY && !c->shape.on_chip && !strstr(c->file->body, "ctaid"))
        c->shape.stops = MAX(gpu->sm_count / c->shape.blocks, 1);
    c->revision += c->shape.stops || c->shape.races; // at first, one SM's clock stood for the GPU
    bind_number(c->bindings, "races", c->shape.races);
    if (c->shape.races)
        c->other_instructions += MIN(RACE_INSTRUCTIONS, UINT_MAX - c->other_instructions);
    bind_number(c->bindings, "tours", c->shape.stops > 0);
    if (c->metric != METRIC_PROBE && !c->shape.on_chip)
        c->drift = MAX(c->drift, CLOCK_DRIFT);
    if (!c->data.cold && c->data.bytes * c->data.copies > gpu->l2_bytes / 2)
        c->drift = MAX(c->drift, PAGE_DRIFT);
    if (!c->skip && shared_bytes > gpu->shared_bytes)
        c->skip = g_strdup_printf("it needs %zu bytes of shared memory, and a block may have %u",
                                  shared_bytes, gpu->shared_bytes);
    if (!c->skip && c->shape.blocks > MAX(gpu->sm_count, 2))
        c->skip = g_strdup_printf("it needs %u SMs", c->shape.blocks);
}

static bool add_case(struct loader *l) {
    if (++l->count > MAX_CASES_IN_FILE)
        return FAIL_AT(l->file, case_line(l), l->error, "a file may declare %d cases",
                       MAX_CASES_IN_FILE);
    struct bench_case *c = l->c = case_new(l->file);
    g_ptr_array_add(l->catalogue->cases, c);
    *c->family = pattern_family;
    place_target(c, TARGET_NONE);
    if (!name_case(l))
        return false;
    if (l->names_only)
        return true;
    place_launch(c, &l->catalogue->gpu);
    g_autoptr(GPtrArray) entries = entries_in_force(l, NULL);
    if (!apply_variables(l, entries, NULL) || !apply_keys(l, entries, STAGE_CASE, NULL))
        return false;
    if (l->waiting->len)
        return apply_entry(l, NULL, l->waiting->pdata[0], NULL, l->error);
    for (unsigned s = 0; s < l->file->sections->len; s++) {
        const struct header_section *section = l->file->sections->pdata[s];
        if (section->variant && !add_variant(l, section))
            return false;
    }
    complete_case(c, &l->catalogue->gpu);
    return check_case(c, case_line(l), l->error);
}

// A case for every combination of the values of the `each` entries from this one on.
static bool add_points(struct loader *l, unsigned index) {
    if (index == l->sweep->entries->len)
        return add_case(l);
    struct header_entry *entry = l->sweep->entries->pdata[index];
    if (!entry->each)
        return add_points(l, index + 1);
    g_auto(GStrv) values = split_words(entry->value);
    if (!*values)
        return FAIL_AT(l->file, entry->line, l->error, "`each %s` lists no values", entry->key);
    for (char **value = values; *value; value++) {
        g_hash_table_insert(l->chosen, entry, *value);
        if (!add_points(l, index + 1))
            return false;
    }
    return true;
}

bool cases_load(struct catalogue *catalogue, struct case_file *file, GError **error) {
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    struct loader l = {catalogue, file, NULL, chosen, .waiting = waiting, .error = error};
    l.names_only = catalogue->names_only && !file->own;
    const unsigned first = catalogue->cases->len;
    if (!check_keys(file, error))
        return false;
    for (unsigned s = 0; s < file->sections->len; s++) {
        const struct header_section *section = file->sections->pdata[s];
        if (section->kind != HEADER_SWEEP)
            continue;
        l.sweep = section;
        if (!add_points(&l, 0))
            return false;
    }
    return (l.sweep || add_case(&l)) &&
           (l.names_only || check_file(file, (struct bench_case **)catalogue->cases->pdata + first,
                                       l.count, error));
}
