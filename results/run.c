// Making a run, and looking things up in it.
#include "results/run.h"

#include "base/text.h"
#include "code/digest.h"

static const double NEAR = 0.1;

struct run *run_create(void) {
    struct run *run = layout_new(&run_layout);
    g_autofree char *id = g_strdup_printf("%06x%06x", g_random_int() >> 8, g_random_int() >> 8);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    text_replace(&run->id, id);
    text_replace(&run->date, date);
    run->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return run;
}

void run_free(struct run *run) {
    if (!run)
        return;
    g_hash_table_unref(run->texts);
    g_free(run->superseded_by);
    g_clear_pointer(&run->pooled, g_ptr_array_unref);
    run_free(run->model);
    layout_free(&run_layout, run);
}

GPtrArray *run_array_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
}

struct case_result *case_result_new(const char *name, enum metric metric) {
    struct case_result *c = layout_new(&case_layout);
    text_replace(&c->name, name);
    c->metric = metric;
    c->own = g_str_has_prefix(name, OWN_PREFIX);
    return c;
}

struct case_result *case_result_copy(const struct case_result *c) {
    json_auto_t *object = case_to_json(c);
    return case_from_json(object, NULL);
}

void case_result_free(struct case_result *c) {
    layout_free(&case_layout, c);
}

json_t *case_to_json(const struct case_result *c) {
    return layout_to_json(&case_layout, c);
}

struct case_result *case_from_json(const json_t *object, GError **error) {
    g_autoptr(CaseResult) c = layout_new(&case_layout);
    return layout_read(&case_layout, c, object, RUN_FORMAT_VERSION, error) ? g_steal_pointer(&c)
                                                                           : NULL;
}

struct variant_result *case_add_variant(struct case_result *c, const char *name) {
    return layout_append(&variant_layout, c->variants, name);
}

char *text_hash(const char *text) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, 24);
}

void text_keep(char **hash, GHashTable *texts, const char *text) {
    g_free(*hash);
    *hash = text ? text_hash(text) : NULL;
    if (text && texts)
        g_hash_table_insert(texts, g_strdup(*hash), g_strdup(text));
}

void variant_set_texts(struct variant_result *v, GHashTable *texts, const char *ptx,
                       const char *sass) {
    text_keep(&v->ptx_hash, texts, ptx);
    text_keep(&v->sass_hash, texts, sass);
    g_free(v->ptx_digest);
    v->ptx_digest = ptx ? digest_ptx(ptx) : NULL;
}

void variant_note(struct variant_result *v, const char *format, ...) {
    g_autofree char *remark = NULL;
    FORMAT_ARGUMENTS(remark, format);
    if (strstr(v->note, remark))
        return;
    g_autofree char *before = v->note;
    v->note = g_strconcat(before, *before ? "; " : "", remark, NULL);
}

const char *disturbance_text(enum disturbance cause) {
    static const char *const texts[] = {
        [UNDISTURBED] = "nothing disturbed it",
        [DISTURBED_BY_PROCESS] = "another process was using the GPU",
        [DISTURBED_BY_HEAT] = "the GPU was throttled by heat or a power brake",
        [DISTURBED_BY_POWER_CAP] = "the GPU was throttled by its power cap",
        [DISTURBED_BY_CROWDING] = "two blocks shared an SM",
    };
    return texts[cause];
}

void variant_set_disturbed(struct variant_result *v, enum disturbance cause) {
    if (cause == UNDISTURBED)
        return;
    v->disturbance = cause;
    variant_note(v, "disturbed: %s", disturbance_text(cause));
}

bool count_obeys(const struct count *count, double slack) {
    const double excess = count->per_op - count->declared;
    const double room = slack * count->declared;
    switch (count->rule) {
    case RULE_EXACT:
    case RULE_AS_AUDITED:
        return fabs(excess) <= room;
    case RULE_AT_LEAST:
        return excess >= -room;
    case RULE_AT_MOST:
        return excess <= room;
    case RULE_NEAR:
        return fabs(excess) <= NEAR * count->declared + room;
    default:
        return true;
    }
}

bool variant_add_count(struct variant_result *v, const char *name, double per_op, enum rule rule,
                       double declared) {
    struct count *count = layout_append(&count_layout, v->counts, name);
    *count = (struct count){count->name, per_op, declared, rule};
    const bool obeys = count_obeys(count, 1e-12); // for the division only: far less than one event
    count->per_op = significant(per_op);
    count->declared = significant(declared);
    return obeys;
}

void variant_add_opcode(struct variant_result *v, const char *opcode, long more) {
    struct opcode_delta *delta = layout_append(&opcode_layout, v->opcodes, opcode);
    delta->more = more;
}

struct case_result *run_case(const struct run *run, const char *name) {
    return run ? layout_find(&case_layout, run->cases, name) : NULL;
}

struct variant_result *variant_at(const struct case_result *c, size_t place) {
    return c && place < c->variants->len ? c->variants->pdata[place] : NULL;
}

struct variant_result *variant_named(const struct case_result *c, const char *name) {
    return c ? layout_find(&variant_layout, c->variants, name) : NULL;
}

const struct count *variant_count_named(const struct variant_result *v, const char *name) {
    return v ? layout_find(&count_layout, v->counts, name) : NULL;
}

const char *run_text(const struct run *run, const char *hash) {
    return run && hash ? g_hash_table_lookup(run->texts, hash) : NULL;
}

bool run_has_own_case(const struct run *run) {
    FOR_EACH (const struct case_result, c, run->cases)
        if (c->own)
            return true;
    return false;
}

GPtrArray *case_text_hashes(const struct case_result *c) {
    GPtrArray *hashes = g_ptr_array_new();
    if (c->source_hash)
        g_ptr_array_add(hashes, c->source_hash);
    FOR_EACH (const struct variant_result, v, c->variants) {
        if (v->ptx_hash)
            g_ptr_array_add(hashes, v->ptx_hash);
        if (v->sass_hash)
            g_ptr_array_add(hashes, v->sass_hash);
    }
    return hashes;
}

void run_narrow(struct run *run, const GRegex *filter) {
    if (!filter)
        return;
    g_autoptr(GHashTable) all_texts = run->texts;
    run->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    text_replace(&run->filter, g_regex_get_pattern(filter));
    for (unsigned i = run->cases->len; i-- > 0;) {
        const struct case_result *c = run->cases->pdata[i];
        if (isnan(c->expected_ratio) && !g_regex_match(filter, c->name, 0, NULL)) {
            g_ptr_array_remove_index(run->cases, i);
            continue;
        }
        g_autoptr(GPtrArray) hashes = case_text_hashes(c);
        FOR_EACH (const char, hash, hashes)
            if (g_hash_table_contains(all_texts, hash))
                g_hash_table_insert(run->texts, g_strdup(hash),
                                    g_strdup(g_hash_table_lookup(all_texts, hash)));
    }
}
