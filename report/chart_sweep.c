// The charts that sweep.gp draws: cost along an axis, with a curve for each variant.
#include "base/text.h"
#include "report/sheet.h"
#include "report/variant_code.h"

// Returns the value in a case's name, such as "32KiB", or NULL if the case is not on the sweep.
static const char *swept_value(const struct part *sweep, const char *case_name) {
    if (g_str_equal(case_name, part_text(sweep, "case")))
        return part_text(sweep, "usual");
    const char *prefix = text_kept("%s/%s=", part_text(sweep, "case"), part_text(sweep, "along"));
    if (!g_str_has_prefix(case_name, prefix))
        return NULL;
    const char *value = case_name + strlen(prefix);
    return strchr(value, '/') ? NULL : value;
}

// Zero for a word, such as "block".
static double magnitude(const char *value) {
    char *suffix = NULL;
    const double number = (double)g_ascii_strtoull(value, &suffix, 10);
    return ldexp(number, *suffix == 'K' ? 10 : *suffix == 'M' ? 20 : *suffix == 'G' ? 30 : 0);
}

struct step {
    double x;
    const char *value;
    const struct case_result *c;
};

static int by_x(const void *a, const void *b) {
    const double difference = ((const struct step *)a)->x - ((const struct step *)b)->x;
    return (difference > 0) - (difference < 0);
}

static GArray *steps_of(const struct part *sweep, const struct run *run) {
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    FOR_EACH (const struct case_result, c, run->cases) {
        const char *value = swept_value(sweep, c->name);
        const struct step step = {value ? magnitude(value) : 0, value, c};
        if (step.x > 0)
            g_array_append_val(steps, step);
    }
    g_array_sort(steps, by_x);
    return steps;
}

static unsigned steps_with(const GArray *steps, const char *variant) {
    unsigned count = 0;
    FOR_EACH_IN (const struct step, step, steps)
        count += variant_named(step->c, variant) != NULL;
    return count;
}

static char *tick_text(const struct part *sweep, const struct step *step) {
    const double unit_bytes = magnitude(part_text(sweep, "unit_bytes"));
    return unit_bytes > 0 ? g_strdup_printf("%gKiB", step->x * unit_bytes / KIB)
                          : g_strdup(step->value);
}

static void add_panel(struct sheet *sheet, const struct run *run) {
    g_autoptr(GArray) steps = steps_of(sheet->chart, run);
    const size_t first = sheet_count(sheet, "points");
    unsigned caveats = 0;
    FOR_EACH_IN (const struct step, step, steps) {
        g_autofree char *tick = tick_text(sheet->chart, step);
        for (size_t v = 0; v < step->c->variants->len; v++) {
            const struct finding finding = finding_at(run, step->c, v);
            const char *name = finding.variant->name;
            struct interval cost;
            // One point makes no curve.
            if (steps_with(steps, name) < 2 || !sheet_take(sheet, finding, QUANTITY_COST, &cost))
                continue;
            const unsigned own = finding_caveats(finding, QUANTITY_COST);
            caveats |= own;
            sheet_add(sheet, "points", "{s:i, s:i, s:f, s:f, s:f, s:f, s:s, s:s, s:s, s:s, s:s}",
                      "panel", (int)sheet_count(sheet, "panels"), "series",
                      sheet_series(sheet, variant_label(step->c->name, name)), "median",
                      cost.middle, "low", cost.low, "high", cost.high, "x", step->x, "tick", tick,
                      "marks", caveat_marks(own & (CAVEAT_DISTURBED | CAVEAT_UNSTEADY)), "run",
                      run->id, "case", step->c->name, "variant", name);
        }
    }
    g_autofree char *name = run_gpu_name(run);
    g_autofree char *standing = run_standing(run);
    if (sheet_count(sheet, "points") > first)
        sheet_add(sheet, "panels", "{s:s+, s:s}", "gpu", name, caveat_marks(caveats), "run",
                  standing);
}

void gather_sweep(struct sheet *sheet, const GPtrArray *runs) {
    FOR_EACH (const struct run, run, runs)
        add_panel(sheet, run);
    sheet_note(sheet, "%s", part_text(sheet->chart, "case"));
}
