// The charts that rows.gp draws: labelled rows, each with a line for every run or variant.
#include "plots/chart.h"

enum { MOST_COST_ROWS = 40 };

static const char *const INTERVALS = "Medians with 95% intervals. Lower is better.";

static void add_point(struct sheet *sheet, const json_t *run, struct finding finding,
                      const char *series, struct interval value, const char *text) {
    // The row being filled has no label yet, so the labels so far give its number.
    sheet_add(sheet, "points", "{s:i, s:i, s:f, s:f, s:f, s:s, s:s, s:s, s:s}", //
              "row", (int)sheet_count(sheet, "labels"), "series", sheet_series(sheet, series),
              "median", value.middle, "low", value.low, "high", value.high, "text", text, "run",
              get_text(run, "id"), "case", get_text(finding.record, "case"), "variant",
              get_text(finding.variant, "variant"));
}

// Labels the points from number `first` on, if there are any.
static void end_row(struct sheet *sheet, size_t first, const char *label) {
    const size_t count = sheet_count(sheet, "points") - first;
    if (count)
        sheet_add(sheet, "labels", "{s:i, s:i, s:s}", "first_point", (int)first, "point_count",
                  (int)count, "text", label);
}

static char *key_text(const json_t *run) {
    g_autofree char *name = run_gpu_name(run);
    g_autofree char *standing = run_standing(run);
    return g_strdup_printf("%s (%s; ptxas %s)", name, standing, get_text(run, "ptxas"));
}

static char *cost_text(struct finding finding) {
    struct interval cost;
    finding_interval(finding, "cost", &cost);
    return figure_text(cost);
}

static char *comparison_text(struct finding finding, const char *quantity, struct interval value) {
    const char *marks = caveat_marks(finding_caveats(finding, quantity));
    const char *unit = get_text(finding.record, "unit");
    if (strcmp(quantity, "difference") == 0) {
        g_autofree char *added = figure_text(value);
        return g_strdup_printf("%s %s%s", added, unit, marks);
    }
    g_autofree char *ratio = ratio_text(finding, value);
    // Amid noise two medians can differ the other way from the pairs that the ratio comes from.
    if (text_is(finding.variant, "verdict", "unresolved"))
        return g_strdup_printf("%s, unresolved%s", ratio, marks);
    g_autofree char *before = cost_text(finding_at(finding.record, 0));
    g_autofree char *after = cost_text(finding);
    return g_strdup_printf("%s (%s → %s %s)%s", ratio, before, after, unit, marks);
}

static void gather_comparisons(struct sheet *sheet, const json_t *runs, const char *quantity) {
    // Every run is in the key, so that it has the same marker in every chart.
    for (size_t r = 0; r < json_array_size(runs); r++) {
        g_autofree char *key = key_text(json_array_get(runs, r));
        sheet_series(sheet, key);
    }
    for (const struct chart_row *row = sheet->chart->rows; row->case_name; row++) {
        const size_t first = sheet_count(sheet, "points");
        for (size_t r = 0; r < json_array_size(runs); r++) {
            const json_t *run = json_array_get(runs, r);
            const struct finding finding = finding_in(run, row->case_name, row->variant);
            struct interval value;
            if (!sheet_take(sheet, finding, quantity, &value))
                continue;
            g_autofree char *key = key_text(run);
            g_autofree char *text = comparison_text(finding, quantity, value);
            add_point(sheet, run, finding, key, value, text);
        }
        end_row(sheet, first, row->label);
    }
    sheet_add(sheet, "notes", "{s:s}", "text", INTERVALS);
}

static void gather_ratios(struct sheet *sheet, const json_t *runs) {
    gather_comparisons(sheet, runs, "ratio");
}

static void gather_added(struct sheet *sheet, const json_t *runs) {
    gather_comparisons(sheet, runs, "difference");
}

static void add_costs(struct sheet *sheet, const json_t *run, const json_t *record) {
    const size_t first = sheet_count(sheet, "points");
    for (size_t v = 0; finding_at(record, v).variant; v++) {
        const struct finding finding = finding_at(record, v);
        const char *name = get_text(finding.variant, "variant");
        struct interval cost;
        if (!sheet_take(sheet, finding, "cost", &cost))
            continue;
        g_autofree char *figure = figure_text(cost);
        g_autofree char *text = g_strdup_printf(
            "%s%s %s", figure, caveat_marks(finding_caveats(finding, "cost")), name);
        add_point(sheet, run, finding, name, cost, text);
    }
    end_row(sheet, first, get_text(record, "case"));
}

// A filtered run shows the cases that its owner asked for, in place of the chart's own choice.
static void gather_costs(struct sheet *sheet, const json_t *runs) {
    const json_t *run = json_array_get(runs, 0);
    const json_t *cases = json_object_get(run, "cases");
    const bool filtered = json_is_string(json_object_get(run, "filter"));
    g_autofree char *key = key_text(run);
    sheet_add(sheet, "notes", "{s:s}", "text", key);
    sheet_add(sheet, "notes", "{s:s}", "text", INTERVALS);
    for (const struct chart_row *row = sheet->chart->rows; !filtered && row->case_name; row++)
        add_costs(sheet, run, find_by(cases, "case", row->case_name));
    for (size_t i = 0; filtered && i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (!text_is(record, "unit", sheet->chart->unit) || get_flag(record, "by_difference"))
            continue;
        if (sheet_count(sheet, "labels") == MOST_COST_ROWS) {
            sheet_add(sheet, "notes", "{s:s}", "text", "The run has more cases than fit here.");
            break;
        }
        add_costs(sheet, run, record);
    }
}

const struct chart_kind ratio_chart = {"ratios.gp", .gather = gather_ratios};
const struct chart_kind added_chart = {"added.gp", .gather = gather_added};
const struct chart_kind cost_chart = {"costs.gp", .per_run = true, .gather = gather_costs};
