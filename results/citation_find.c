#include "results/citation.h"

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

static const json_t *find_named(const json_t *array, const char *key, const char *name) {
    g_autofree char *wanted = canonical(name);
    const json_t *found = find_by(array, key, name);
    for (size_t i = 0; !found && i < json_array_size(array); i++) {
        g_autofree char *candidate = canonical(get_text(json_array_get(array, i), key));
        if (strcmp(candidate, wanted) == 0)
            found = json_array_get(array, i);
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

// A name that holds every typed word, in any order, is nearer than one that does not.
static char *nearest_names(const json_t *cases, const char *name) {
    g_autofree char *wanted = canonical(name);
    g_auto(GStrv) words = g_strsplit(wanted, "/", -1);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        struct candidate candidate = {get_text(json_array_get(cases, i), "case"), 0};
        g_autofree char *lower = canonical(candidate.name);
        for (char **word = words; *word; word++)
            if (!strstr(lower, *word))
                candidate.distance = LONGEST_NAME;
        candidate.distance += edit_distance(wanted, lower);
        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, nearest_first);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(candidates->len, SUGGESTIONS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "; the nearest are ",
                               g_array_index(candidates, struct candidate, i).name);
    return g_string_free(list, false);
}

static bool find_variant(struct citation *citation, const char *name, GError **error) {
    const json_t *variants = json_object_get(citation->record, "variants");
    citation->baseline = json_array_get(variants, 0);
    citation->variant = find_named(variants, "variant", name ? name : "generic");
    if (!name && (!citation->variant || citation->variant == citation->baseline))
        citation->variant = json_array_get(variants, json_array_size(variants) > 1);
    if (citation->variant)
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(variants); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               get_text(json_array_get(variants, i), "variant"));
    return FAIL(error, STATUS_USAGE, "%s has no variant '%s', only %s",
                get_text(citation->record, "case"), name, names->str);
}

static bool check_citable(const struct citation *citation, GError **error) {
    const char *name = get_text(citation->record, "case");
    const json_t *const both[] = {citation->variant, citation->baseline};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        if (text_is(both[i], "verdict", "invalid"))
            return FAIL(error, STATUS_FAILED, "%s cannot be cited, as its %s %s is invalid: %s",
                        name, i ? "baseline" : "variant", get_text(both[i], "variant"),
                        get_text(both[i], "note"));
    if (text_is(citation->record, "metric", "probe"))
        return FAIL(error, STATUS_USAGE, "%s has no cost to cite; see `addrbench show --windows`",
                    name);
    if (text_is(citation->variant, "verdict", "no-instruction") ||
        text_is(citation->variant, "verdict", "rejected") ||
        !isnan(get_number(citation->variant, "cost")))
        return true;
    const bool skipped = text_is(citation->variant, "verdict", "skipped");
    return FAIL(error, STATUS_USAGE, "%s cannot be cited, as its variant %s %s%s", name,
                get_text(citation->variant, "variant"),
                skipped ? "was skipped: " : "has too few samples",
                skipped ? get_text(citation->variant, "note") : "");
}

bool citation_find(const json_t *run, const char *case_name, const char *variant,
                   struct citation *citation, GError **error) {
    const json_t *cases = json_object_get(run, "cases");
    *citation = (struct citation){.run = run, .record = find_named(cases, "case", case_name)};
    if (citation->record)
        return find_variant(citation, variant, error) && check_citable(citation, error);
    g_autofree char *nearest = nearest_names(cases, case_name);
    return FAIL(error, STATUS_USAGE, "run %s%s has no case '%s'%s", get_text(run, "id"),
                !get_flag(run, "complete") ? ", which is incomplete,"
                : *get_text(run, "filter") ? ", which was filtered,"
                                           : "",
                case_name, nearest);
}
