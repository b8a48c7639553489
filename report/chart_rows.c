// The charts that rows.gp draws: labelled rows, each with a line for every run or variant.
#include "report/sheet.h"

#include "base/text.h"
#include "base/wrap.h"
#include "report/mechanism.h"
#include "report/variant_code.h"

enum { MOST_ROWS = 40, LONGEST_LABEL = 68 };

static void add_point(struct sheet *sheet, struct finding finding, const char *series,
                      struct interval value, const char *text) {
    // The row being filled has no label yet, so the labels so far give its number.
    sheet_add(sheet, "points", "{s:i, s:i, s:f, s:f, s:f, s:s, s:s, s:s, s:s}", //
              "row", (int)sheet_count(sheet, "labels"), "series", sheet_series(sheet, series),
              "median", value.middle, "low", value.low, "high", value.high, "text", text, "run",
              finding.run->id, "case", finding.c->name, "variant", finding.variant->name);
}

// Labels the points from number `first` on, if there are any.
static void end_row(struct sheet *sheet, size_t first, const char *label) {
    const size_t count = sheet_count(sheet, "points") - first;
    g_autofree char *text = text_cut(label, LONGEST_LABEL);
    if (count)
        sheet_add(sheet, "labels", "{s:i, s:i, s:s}", "first_point", (int)first, "point_count",
                  (int)count, "text", text);
}

static bool has_room(struct sheet *sheet) {
    if (sheet_count(sheet, "labels") < MOST_ROWS)
        return true;
    sheet_note(sheet, "There are more cases than fit here.");
    return false;
}

static const char *key_text(const struct run *run) {
    g_autofree char *name = run_gpu_name(run);
    g_autofree char *standing = run_standing(run);
    return text_kept("%s (%s; ptxas %s)", name, standing, run->ptxas);
}

static char *comparison_text(struct finding finding, enum quantity quantity,
                             struct interval value) {
    const char *marks = caveat_marks(finding_caveats(finding, quantity));
    const char *unit = metric_unit(finding.c->metric);
    if (quantity == QUANTITY_DIFFERENCE) {
        g_autofree char *added = figure_text(value);
        return g_strdup_printf("%s %s%s", added, unit, marks);
    }
    g_autofree char *ratio = ratio_text(finding, value);
    // Amid noise two medians can differ the other way from the pairs that the ratio comes from.
    if (finding.variant->verdict == VERDICT_UNRESOLVED)
        return g_strdup_printf("%s, unresolved%s", ratio, marks);
    g_autofree char *before = figure_text(finding.baseline->cost);
    g_autofree char *after = figure_text(finding.variant->cost);
    return g_strdup_printf("%s (%s → %s %s)%s", ratio, before, after, unit, marks);
}

// A generic access that wins is a surprise, which a chart must not leave without a word.
static bool explain_win(struct sheet *sheet, struct finding finding, const char *label) {
    if (!finding_is_twin(finding) || finding.variant->verdict != VERDICT_FASTER)
        return false;
    g_autofree char *mechanism = mechanism_text(finding);
    if (*mechanism)
        sheet_note(sheet, "%s, on %s: %s.", label, finding.run->arch, mechanism);
    return *mechanism;
}

// Each run, after the published figures of its model unless those are there already.
static GPtrArray *series_of(const GPtrArray *runs) {
    GPtrArray *series = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const struct run, run, runs)
        g_hash_table_add(seen, run->id);
    FOR_EACH (struct run, run, runs) {
        if (run->model && run->origin != ORIGIN_PUBLISHED && g_hash_table_add(seen, run->model->id))
            g_ptr_array_add(series, run->model);
        g_ptr_array_add(series, run);
    }
    return series;
}

static void add_comparisons(struct sheet *sheet, const GPtrArray *runs,
                            const struct subject *subject, enum quantity quantity) {
    const size_t first = sheet_count(sheet, "points");
    bool explained = false;
    g_autoptr(GPtrArray) series = series_of(runs);
    for (unsigned i = 0; i < series->len; i++) {
        const struct run *run = series->pdata[i];
        const struct run *next = i + 1 < series->len ? series->pdata[i + 1] : run;
        const struct finding finding =
            next->model == run
                ? finding_of_model(finding_in(next, subject->case_name, subject->variant))
                : finding_in(run, subject->case_name, subject->variant);
        struct interval value;
        if (finding_quantity(finding) != quantity || !sheet_take(sheet, finding, quantity, &value))
            continue;
        g_autofree char *text = comparison_text(finding, quantity, value);
        add_point(sheet, finding, key_text(run), value, text);
        explained = explained || explain_win(sheet, finding, subject->words);
    }
    end_row(sheet, first, subject->words);
}

static double first_ratio(const struct subject *subject, const GPtrArray *runs) {
    struct interval ratio;
    FOR_EACH (const struct run, run, runs)
        if (finding_interval(finding_in(run, subject->case_name, subject->variant), QUANTITY_RATIO,
                             &ratio))
            return ratio.middle;
    return 0;
}

static int cheapest_first(const void *a, const void *b, void *runs) {
    return (first_ratio(a, runs) > first_ratio(b, runs)) -
           (first_ratio(a, runs) < first_ratio(b, runs));
}

static void gather_comparisons(struct sheet *sheet, const GPtrArray *runs, enum quantity quantity) {
    // Every run is in the key, so that it has the same marker in every chart.
    g_autoptr(GPtrArray) series = series_of(runs);
    FOR_EACH (const struct run, run, series)
        sheet_series(sheet, key_text(run));
    const char *section = sheet->chart->section;
    g_autoptr(GArray) subjects =
        strcmp(section, QUESTION_OWN) == 0       ? subjects_of_runs(runs, NULL, true)
        : strcmp(section, SECTION_HEADLINE) == 0 ? subjects_of_headline(runs)
                                                 : g_array_ref(sheet->chart->subjects);
    if (g_str_equal(section, SECTION_HEADLINE))
        g_array_sort_with_data(subjects, cheapest_first, (void *)runs);
    for (unsigned i = 0; i < subjects->len && has_room(sheet); i++)
        add_comparisons(sheet, runs, SUBJECT_AT(subjects, i), quantity);
}

void gather_ratios(struct sheet *sheet, const GPtrArray *runs) {
    gather_comparisons(sheet, runs, QUANTITY_RATIO);
}

void gather_added(struct sheet *sheet, const GPtrArray *runs) {
    gather_comparisons(sheet, runs, QUANTITY_DIFFERENCE);
}

static void add_costs(struct sheet *sheet, const struct run *run, const struct case_result *c) {
    const size_t first = sheet_count(sheet, "points");
    for (size_t v = 0; v < c->variants->len; v++) {
        const struct finding finding = finding_at(run, c, v);
        struct interval cost;
        if (!sheet_take(sheet, finding, QUANTITY_COST, &cost))
            continue;
        g_autofree char *figure = figure_text(cost);
        const char *label = variant_label(c->name, finding.variant->name);
        g_autofree char *text = g_strdup_printf(
            "%s%s %s", figure, caveat_marks(finding_caveats(finding, QUANTITY_COST)), label);
        add_point(sheet, finding, label, cost, text);
    }
    end_row(sheet, first, c->name);
}

// A filtered run shows the cases that its owner asked for, in place of the chart's own choice.
void gather_costs(struct sheet *sheet, const GPtrArray *runs) {
    const struct run *run = runs->pdata[0];
    g_auto(GStrv) names = split_words(part_text(sheet->chart, "cases"));
    sheet_note(sheet, "%s", key_text(run));
    for (char **name = names; !run->filter && *name; name++)
        if (run_case(run, *name))
            add_costs(sheet, run, run_case(run, *name));
    FOR_EACH (const struct case_result, c, run->cases) {
        if (!(run->filter || c->own) || c->by_difference ||
            !g_str_equal(metric_name(c->metric), part_text(sheet->chart, "metric")))
            continue;
        if (!has_room(sheet))
            break;
        add_costs(sheet, run, c);
    }
}
