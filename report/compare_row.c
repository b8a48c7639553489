// A compared variant as a row of `compare --format csv`.
#include "report/compare_text.h"

#include "base/text.h"

const char *const compare_columns[] = {
    // clang-format off
    "run_before", "run_after", "case", "variant", "baseline", "status", "changed", "change_percent",
    "code", "unit", "cost_before", "cost_after", "cost_percent", "cost_changed",
    "cost_ns_before", "cost_ns_after", "cost_ns_percent",
    "ratio_before", "ratio_after", "ratio_percent", "ratio_changed",
    "verdict_before", "verdict_after", "note", "inconclusive", NULL,
    // clang-format on
};

static void set_shift(json_t *row, const char *name, const struct shift *shift, bool judged) {
    set_number(row, text_kept("%s_before", name), shift->before.middle);
    set_number(row, text_kept("%s_after", name), shift->after.middle);
    set_number(row, text_kept("%s_percent", name), shift->percent);
    if (judged && !isnan(shift->percent))
        json_object_set_new(row, text_kept("%s_changed", name), json_boolean(shift->changed));
}

static char *remarks(const struct finding *before, const struct finding *after) {
    GString *text = g_string_new(NULL);
    if (before->variant && *before->variant->note)
        g_string_append_printf(text, "; before: %s", before->variant->note);
    if (after->variant && *after->variant->note)
        g_string_append_printf(text, "; after: %s", after->variant->note);
    if (before->variant && after->variant) {
        if (before->c->metric != after->c->metric)
            g_string_append(text, "; the units differ");
        if (strcmp(before->baseline->name, after->baseline->name) != 0)
            g_string_append(text, "; the baselines differ, so the ratios are not compared");
        if (before->c->threads != after->c->threads)
            g_string_append_printf(text, "; %ld threads a block, then %ld", before->c->threads,
                                   after->c->threads);
    }
    return g_string_free(g_string_erase(text, 0, text->len ? 2 : 0), false);
}

static const char *verdict_of(const struct finding *side) {
    return side->variant ? verdict_names[side->variant->verdict] : NULL;
}

json_t *pair_row(const struct pair *pair) {
    static const char *const statuses[] = {"changed", "unchanged",  "revised", "host",
                                           "outcome", "unmeasured", "missing", "new"};
    static const char *const codes[] = {"same", "other SASS", "other PTX"};
    const struct finding *subject = pair_subject(pair);
    g_autofree char *note = remarks(&pair->before, &pair->after);
    json_t *row = json_object();
    set_text(row, "run_before", pair->before.run->id);
    set_text(row, "run_after", pair->after.run->id);
    set_text(row, "case", subject->c->name);
    set_text(row, "variant", subject->variant->name);
    set_text(row, "baseline", subject->baseline->name);
    set_text(row, "status", statuses[pair->status]);
    set_text(row, "code", pair->status < PAIR_MISSING ? codes[pair->code] : NULL);
    set_text(row, "unit", metric_unit(subject->c->metric));
    set_text(row, "verdict_before", verdict_of(&pair->before));
    set_text(row, "verdict_after", verdict_of(&pair->after));
    set_text(row, "note", note);
    set_text(row, "inconclusive", pair_doubt(pair, 100 * SAME_WITHIN));
    set_shift(row, "cost", &pair->cost, pair_has_figures(pair));
    set_shift(row, "cost_ns", &pair->ns, pair_has_figures(pair));
    set_shift(row, "ratio", &pair->ratio, pair_has_figures(pair));
    if (pair_has_figures(pair)) {
        json_object_set_new(row, "changed", json_boolean(pair->status == PAIR_CHANGED));
        set_number(row, "change_percent", pair->change_percent);
    }
    return row;
}
