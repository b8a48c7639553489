#include "results/compare.h"

#include "results/statistics.h"

#include <float.h>

const char *const compare_columns[] = {
    // clang-format off
    "run_before", "run_after", "case", "variant", "baseline", "status", "changed", "change_percent",
    "code", "unit", "cost_before", "cost_after", "cost_percent", "cost_changed",
    "cost_ns_before", "cost_ns_after", "cost_ns_percent",
    "ratio_before", "ratio_after", "ratio_percent", "ratio_changed",
    "verdict_before", "verdict_after", "note", NULL,
    // clang-format on
};

static bool far_apart(double before, double after) {
    return fabs(after - before) > SAME_WITHIN * fabs(before);
}

bool clocks_differ(const json_t *before, const json_t *after) {
    return far_apart(get_number(before, "sm_clock_mhz"), get_number(after, "sm_clock_mhz"));
}

// The only reals are clocks, which are measured and so never quite equal.
static bool fact_differs(const json_t *a, const json_t *b) {
    return json_is_real(a) && json_is_real(b) ? far_apart(json_real_value(a), json_real_value(b))
                                              : !json_equal(a, b);
}

json_t *provenance_rows(const json_t *runs) {
    static const char *const facts[] = {
        "gpu",    "arch",  "sm_count", "l2_bytes", "sm_clock_mhz", "memory_clock_mhz",
        "driver", "ptxas", "nvdisasm", "version",  "commit",       "complete",
        "filter", "label", "uuid",     "date"};
    json_t *rows = json_array();
    for (size_t f = 0; f < G_N_ELEMENTS(facts); f++) {
        json_auto_t *row = json_pack("{s:s}", "differs", facts[f]);
        bool differs = false;
        size_t i = 0;
        const json_t *run = NULL;
        json_array_foreach (runs, i, run) {
            json_t *value = json_object_get(run, facts[f]);
            differs |= fact_differs(json_object_get(json_array_get(runs, 0), facts[f]), value);
            json_object_set(row, get_text(run, "id"), value);
        }
        if (differs)
            json_array_append(rows, row);
    }
    return rows;
}

// A variant in one run. `variant` is NULL if the run lacks it.
struct side {
    const char *name;
    const json_t *run, *record, *variant, *baseline;
};

static struct side side_of(const char *name, const json_t *run, const json_t *record,
                           const char *variant) {
    const json_t *variants = json_object_get(record, "variants");
    return (struct side){name, run, record, find_by(variants, "variant", variant),
                         json_array_get(variants, 0)};
}

static void set_column(json_t *row, const char *name, const char *end, json_t *value) {
    char key[32];
    g_snprintf(key, sizeof key, "%s_%s", name, end);
    json_object_set_new(row, key, value);
}

// Sets a figure's columns. Returns its change in percent if that is established, or else 0.
static double compare_figure(json_t *row, const char *name, const struct side *before,
                             const struct side *after, bool comparable) {
    const struct interval was = variant_interval(before->variant, name);
    const struct interval is = variant_interval(after->variant, name);
    const double from = was.middle;
    const double to = is.middle;
    set_column(row, name, before->name, json_real(from));
    set_column(row, name, after->name, json_real(to));
    if (!comparable || isnan(from) || isnan(to))
        return 0;
    const double percent = to == from ? 0 : significant(100 * (to - from) / fabs(from));
    const bool disjoint = was.high < is.low || is.high < was.low;
    const bool changed = disjoint && far_apart(from, to);
    set_column(row, name, "percent", json_real(percent));
    set_column(row, name, "changed", json_boolean(changed));
    return changed ? CLAMP(percent, -FLT_MAX, FLT_MAX) : 0;
}

static bool same_text(const json_t *a, const json_t *b, const char *key) {
    return text_is(a, key, get_text(b, key));
}

// A variant that was skipped has no code, which is not other code.
static bool hash_differs(const json_t *a, const json_t *b, const char *key) {
    return *get_text(a, key) && *get_text(b, key) && !same_text(a, b, key);
}

// The baseline's code counts too, since the ratio rests on it.
static const char *code_difference(const struct side *before, const struct side *after) {
    if (hash_differs(before->variant, after->variant, "ptx_hash") ||
        hash_differs(before->baseline, after->baseline, "ptx_hash"))
        return "other PTX";
    if (hash_differs(before->variant, after->variant, "sass_hash") ||
        hash_differs(before->baseline, after->baseline, "sass_hash"))
        return "other SASS";
    return "same";
}

static char *remarks(const struct side *before, const struct side *after) {
    GString *text = g_string_new(NULL);
    const struct side *const sides[] = {before, after};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        if (*get_text(sides[i]->variant, "note"))
            g_string_append_printf(text, "; %s: %s", sides[i]->name,
                                   get_text(sides[i]->variant, "note"));
    if (before->variant && after->variant) {
        if (!same_text(before->record, after->record, "unit"))
            g_string_append(text, "; the units differ");
        if (!same_text(before->baseline, after->baseline, "variant"))
            g_string_append(text, "; the baselines differ, so the ratios are not compared");
        if (get_number(before->record, "threads") != get_number(after->record, "threads"))
            g_string_append_printf(text, "; %g threads a block, then %g",
                                   get_number(before->record, "threads"),
                                   get_number(after->record, "threads"));
    }
    return g_string_free(g_string_erase(text, 0, text->len ? 2 : 0), false);
}

static const char *status_of(const json_t *row, const struct side *before,
                             const struct side *after) {
    if (!before->variant || !after->variant)
        return before->variant ? "missing" : "new";
    if (json_object_get(row, "changed"))
        return get_flag(row, "changed") ? "changed" : "unchanged";
    const bool alike = isnan(get_number(before->variant, "cost")) &&
                       isnan(get_number(after->variant, "cost")) &&
                       same_text(before->variant, after->variant, "verdict");
    return alike ? "unmeasured" : "outcome";
}

static json_t *row_new(const struct side *before, const struct side *after) {
    const struct side *either = before->variant ? before : after;
    const bool both = before->variant && after->variant;
    g_autofree char *note = remarks(before, after);
    json_t *row = json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:s?, s:O?, s:O?, s:s}", //
        "run_before", get_text(before->run, "id"), "run_after", get_text(after->run, "id"), "case",
        get_text(either->record, "case"), "variant", get_text(either->variant, "variant"),
        "baseline", get_text(either->baseline, "variant"), "unit", get_text(either->record, "unit"),
        "code", both ? code_difference(before, after) : NULL, "verdict_before",
        json_object_get(before->variant, "verdict"), "verdict_after",
        json_object_get(after->variant, "verdict"), "note", note);
    const bool comparable = both && same_text(before->record, after->record, "unit");
    const bool has_ratio = comparable && before->variant != before->baseline &&
                           same_text(before->baseline, after->baseline, "variant");
    const double cost = compare_figure(row, "cost", before, after, comparable);
    const double ratio = compare_figure(row, "ratio", before, after, has_ratio);
    compare_figure(row, "cost_ns", before, after, comparable); // shown, but it has no interval
    if (json_object_get(row, "cost_changed")) {
        json_object_set_new(row, "changed", json_boolean(cost != 0 || ratio != 0));
        set_number(row, "change_percent", fabs(cost) >= fabs(ratio) ? cost : ratio);
    }
    set_text(row, "status", status_of(row, before, after));
    return row;
}

// The timed cases that the filter selects, by name.
static json_t *cases_by_name(const json_t *run, const GRegex *filter) {
    json_t *cases = json_object();
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (json_object_get(run, "cases"), i, record)
        if (!text_is(record, "metric", "probe") &&
            (!filter || g_regex_match(filter, get_text(record, "case"), 0, NULL)))
            json_object_set(cases, get_text(record, "case"), record);
    return cases;
}

static double change_size(const json_t *row) {
    return get_flag(row, "changed") ? fabs(get_number(row, "change_percent")) : 0;
}

static int largest_first(const void *a, const void *b) {
    const double x = change_size(*(json_t *const *)a);
    const double y = change_size(*(json_t *const *)b);
    return (x < y) - (x > y);
}

json_t *compare_rows(const json_t *before, const json_t *after, const GRegex *filter) {
    json_auto_t *old_cases = cases_by_name(before, filter);
    json_auto_t *new_cases = cases_by_name(after, filter);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (int additions = 0; additions < 2; additions++) {
        const char *name = NULL;
        const json_t *record = NULL;
        json_object_foreach (additions ? new_cases : old_cases, name, record) {
            size_t i = 0;
            const json_t *variant = NULL;
            json_array_foreach (json_object_get(record, "variants"), i, variant) {
                const char *twin = get_text(variant, "variant");
                const struct side from =
                    side_of("before", before, json_object_get(old_cases, name), twin);
                const struct side to =
                    side_of("after", after, json_object_get(new_cases, name), twin);
                if (!additions || !from.variant)
                    g_ptr_array_add(found, row_new(&from, &to));
            }
        }
    }
    g_ptr_array_sort(found, largest_first); // stable, so the rest keep the catalogue's order
    json_t *rows = json_array();
    for (unsigned i = 0; i < found->len; i++)
        json_array_append_new(rows, found->pdata[i]);
    return rows;
}

// Other code excuses nothing and fails nothing: a new toolkit is what a gate is there to judge.
const char *compare_objection(const json_t *row, double percent) {
    const bool was_known = !text_is(row, "status", "new") &&
                           !text_is(row, "verdict_before", "invalid") &&
                           !text_is(row, "verdict_before", "skipped");
    if (text_is(row, "verdict_after", "invalid") && !text_is(row, "verdict_before", "invalid"))
        return "became invalid";
    if (was_known && text_is(row, "status", "missing"))
        return "missing";
    if (was_known && text_is(row, "status", "outcome"))
        return "with another outcome";
    return change_size(row) > percent ? "changed by more than the limit" : NULL;
}
