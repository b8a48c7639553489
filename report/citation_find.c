#include "report/citation.h"

enum { SUGGESTIONS = 5, LONGEST_NAME = 200 };

// Lower case, with one slash between words.
static char *canonical(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *lower = g_utf8_strdown(valid, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, "/ \t\r\n", -1);
    GString *out = g_string_new(NULL);
    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(out, "%s%s", out->len ? "/" : "", *word);
    return g_string_free(out, false);
}

static const void *find_named(const struct layout *layout, const GPtrArray *list,
                              const char *name) {
    g_autofree char *wanted = canonical(name);
    const void *found = layout_find(layout, list, name);
    for (unsigned i = 0; !found && i < list->len; i++) {
        g_autofree char *candidate = canonical(FIELD_AT(char *, list->pdata[i], layout->fields));
        if (strcmp(candidate, wanted) == 0)
            found = list->pdata[i];
    }
    return found;
}

static size_t edit_distance(const char *a, const char *b) {
    const size_t length = strnlen(b, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST_NAME && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t above = row[j];
            row[j] = MIN(MIN(above, row[j - 1]) + 1, diagonal + (a[i] != b[j - 1]));
            diagonal = above;
        }
    }
    return row[length];
}

struct candidate {
    const char *name;
    size_t distance;
};

static int nearest_first(const void *a, const void *b) {
    const size_t x = ((const struct candidate *)a)->distance;
    const size_t y = ((const struct candidate *)b)->distance;
    return (x > y) - (x < y);
}

static char *nearest_names(const GPtrArray *cases, const char *name) {
    g_autofree char *wanted = canonical(name);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    FOR_EACH (const struct case_result, c, cases) {
        g_autofree char *lower = canonical(c->name);
        const struct candidate candidate = {c->name, edit_distance(wanted, lower)};
        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, nearest_first);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(candidates->len, SUGGESTIONS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "; the nearest are ",
                               g_array_index(candidates, struct candidate, i).name);
    return g_string_free(list, false);
}

// A word need only begin one of the case's, so that "atomic" finds "atomics".
GPtrArray *cases_about(const struct run *run, const char *topic) {
    g_autofree char *words = canonical(topic);
    g_auto(GStrv) tokens = g_str_tokenize_and_fold(words, NULL, NULL);
    GPtrArray *found = g_ptr_array_new();
    int named = 0;
    FOR_EACH (struct case_result, c, run->cases) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s %s %s %s", c->name, c->question_name, c->label, c->about);
        FOR_EACH (const struct variant_result, v, c->variants)
            g_string_append_printf(text, " %s %s", v->name, v->instructions);
        if (*tokens && c->metric != METRIC_PROBE && g_str_match_string(words, text->str, false))
            g_ptr_array_insert(found, g_str_match_string(words, c->name, false) ? named++ : -1, c);
    }
    return found;
}

static const struct variant_result *find_variant(const struct case_result *record, const char *name,
                                                 GError **error) {
    const struct variant_result *found = find_named(&variant_layout, record->variants, name);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const struct variant_result, v, record->variants)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", v->name);
    if (!found)
        error_set(error, STATUS_USAGE, "%s has no variant '%s', only %s", record->name, name,
                  names->str);
    return found;
}

static bool find_sides(struct finding *cited, const char *name, const char *against,
                       GError **error) {
    const struct case_result *record = cited->c;
    cited->baseline = against ? find_variant(record, against, error) : variant_at(record, 0);
    if (!cited->baseline)
        return false;
    if (against)
        case_rebase(run_case(cited->run, record->name), cited->baseline->name);
    cited->variant = find_variant(record, name ? name : "generic", name ? error : NULL);
    if (!name && (!cited->variant || cited->variant == cited->baseline))
        cited->variant = variant_at(record, record->variants->len > 1);
    if (against && cited->variant &&
        (cited->variant == cited->baseline || isnan(cited->baseline->cost.middle)))
        return FAIL(error, STATUS_USAGE, "%s cannot be cited against %s, which %s",
                    cited->variant->name, cited->baseline->name,
                    cited->variant == cited->baseline ? "is itself" : "has no cost");
    return cited->variant != NULL;
}

static bool check_citable(const struct finding *cited, GError **error) {
    const char *name = cited->c->name;
    const struct variant_result *v = cited->variant;
    const struct variant_result *const both[] = {v, cited->baseline};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        if (both[i]->verdict == VERDICT_INVALID)
            return FAIL(error, STATUS_FAILED, "%s cannot be cited, as its %s %s is invalid: %s",
                        name, i ? "baseline" : "variant", both[i]->name, both[i]->note);
    if (cited->c->metric == METRIC_PROBE)
        return FAIL(error, STATUS_USAGE, "%s has no cost to cite; see `addrbench show --windows`",
                    name);
    if (v->verdict == VERDICT_NO_INSTRUCTION || v->verdict == VERDICT_REJECTED ||
        !isnan(v->cost.middle))
        return true;
    const bool skipped = v->verdict == VERDICT_SKIPPED;
    return FAIL(error, STATUS_USAGE, "%s cannot be cited, as its variant %s %s%s", name, v->name,
                skipped ? "was skipped: " : "has too few samples", skipped ? v->note : "");
}

bool citation_find(struct run *run, const char *case_name, const char *variant, const char *against,
                   struct finding *cited, GError **error) {
    *cited = (struct finding){run, .c = find_named(&case_layout, run->cases, case_name)};
    if (cited->c)
        return find_sides(cited, variant, against, error) && check_citable(cited, error);
    g_autofree char *nearest = nearest_names(run->cases, case_name);
    return FAIL(error, STATUS_USAGE, "run %s%s has no case '%s'%s", run->id,
                !run->complete ? ", which is incomplete,"
                : run->filter  ? ", which was filtered,"
                               : "",
                case_name, nearest);
}
