#include "report/compare_text.h"

#include "report/compare_questions.h"
#include "report/figures.h"
#include "report/standing.h"

enum { LISTED = 20 };

char *provenance_text(enum format format, const GPtrArray *runs) {
    struct prose page = prose_for(format);
    json_auto_t *rows = provenance_rows(runs);
    g_autofree const char **columns = g_new0(const char *, runs->len + 2);
    columns[0] = "differs";
    for (size_t i = 0; i < runs->len; i++)
        columns[i + 1] = ((const struct run *)runs->pdata[i])->id;
    prose_line(&page, "## ", "Provenance");
    if (json_array_size(rows))
        prose_add_table(&page, columns, rows);
    else
        prose_line(&page, "\n", "Nothing differs.");
    return g_string_free(page.text, false);
}

// Such as "23.00 → 25.09 (+9.1%)", with an asterisk if that is an established change.
static json_t *figure_cell(const struct shift *shift) {
    if (isnan(shift->percent))
        return json_null();
    g_autofree char *before = number_text(shift->before.middle);
    g_autofree char *after = number_text(shift->after.middle);
    return json_sprintf("%s → %s (%+.1f%%)%s", before, after, shift->percent,
                        shift->changed ? "*" : "");
}

static json_t *readable_row(const struct pair *pair) {
    json_t *row = pair_row(pair);
    json_object_set_new(row, "cost", figure_cell(&pair->cost));
    json_object_set_new(row, "ns", figure_cell(&pair->ns));
    json_object_set_new(row, "ratio", figure_cell(&pair->ratio));
    set_text(row, "verdict", verdict_names[pair_subject(pair)->variant->verdict]);
    if (pair->code == CODE_SAME)
        set_text(row, "code", "");
    return row;
}

enum section {
    CHANGES,
    OTHER_PTX,
    HOST_CALLS,
    OUTCOMES,
    OTHER_CODE,
    REVISED,
    HOST,
    MISSING,
    NEW,
    INCONCLUSIVE,
    SECTIONS
};

// SECTIONS for a pair that needs no line but perhaps an inconclusive one.
static enum section section_of(const struct pair *pair) {
    static const enum section by_status[] = {[PAIR_REVISED] = REVISED,
                                             [PAIR_HOST] = HOST,
                                             [PAIR_OUTCOME] = OUTCOMES,
                                             [PAIR_MISSING] = MISSING,
                                             [PAIR_NEW] = NEW};
    if (pair->status == PAIR_UNCHANGED || pair->status == PAIR_UNMEASURED)
        return pair->code == CODE_SAME ? SECTIONS : OTHER_CODE;
    if (pair->status != PAIR_CHANGED)
        return by_status[pair->status];
    return pair->before.c->metric == METRIC_HOST ? HOST_CALLS
           : pair->code == CODE_OTHER_PTX        ? OTHER_PTX
                                                 : CHANGES;
}

static bool is_inconclusive(const struct pair *pair) {
    return pair->status != PAIR_CHANGED && pair->status != PAIR_REVISED &&
           pair->status != PAIR_HOST && !pair_differs_by_card(pair) &&
           pair_doubt(pair, 100 * SAME_WITHIN);
}

static void add_section(struct prose *page, struct comparison_style style, enum section section,
                        const GPtrArray *pairs) {
    static const char *const figures[] = {"case",  "variant", "cost", "unit", "ns",
                                          "ratio", "code",    "note", NULL};
    static const char *const host_figures[] = {"case",  "variant", "cost", "unit",
                                               "ratio", "note",    NULL};
    static const char *const ratios[] = {"case", "variant", "baseline", "ratio",
                                         "code", "note",    NULL};
    static const char *const doubts[] = {"case", "variant", "cost", "ratio", "inconclusive", NULL};
    static const char *const outcomes[] = {"case",          "variant", "verdict_before",
                                           "verdict_after", "note",    NULL};
    static const char *const sides[] = {"case", "variant", "cost", "unit", "ratio", NULL};
    static const char *const codes[] = {"case", "variant", "code", NULL};
    static const char *const names[] = {"case", "variant", "verdict", NULL};
    static const struct {
        const char *title;
        const char *const *columns;
    } sections[] = {
        [CHANGES] = {"Changes, largest first; an asterisk marks the figures that changed", figures},
        [OTHER_PTX] = {"Other figures from other PTX, so perhaps from other work", figures},
        [HOST_CALLS] = {"Changes in host calls, which also depend on the CPU", host_figures},
        [OUTCOMES] = {"Other outcomes", outcomes},
        [OTHER_CODE] = {"Other code, but no change shown", codes},
        [REVISED] = {"No verdict, since the case's work or timing has changed", sides},
        [HOST] = {"No verdict, since the cost depends on the host", sides},
        [MISSING] = {"Only in the first run", names},
        [NEW] = {"Only in the second run", names},
        [INCONCLUSIVE] = {"Inconclusive", doubts},
    };
    const size_t limit = style.all || section < OTHER_CODE ? G_MAXSIZE : LISTED;
    json_auto_t *listed = json_array();
    size_t count = 0;
    FOR_EACH (const struct pair, pair, pairs)
        if ((section == INCONCLUSIVE ? is_inconclusive(pair) : section_of(pair) == section) &&
            count++ < limit)
            json_array_append_new(listed, readable_row(pair));
    if (!count)
        return;
    g_string_append_c(page->text, '\n');
    prose_line(page, "### ", "%s (%zu)", sections[section].title, count);
    prose_add_table(
        page, style.penalty && section <= HOST_CALLS ? ratios : sections[section].columns, listed);
    if (count > limit)
        prose_line(page, "\n", "and %zu more, which --all lists", count - limit);
}

// A range is a 95% one, so a sound card has a few figures beyond it.
static const double SHARE_BEYOND_RANGE = 0.01;

static void add_summary(struct prose *page, struct comparison_style style, const struct run *before,
                        const struct run *after, const GPtrArray *pairs) {
    unsigned compared = 0;
    unsigned changed = 0;
    unsigned inconclusive = 0;
    unsigned ranged = 0;
    unsigned by_card = 0;
    unsigned on_host = 0;
    unsigned unpaired = 0;
    FOR_EACH (const struct pair, pair, pairs) {
        compared += pair_has_figures(pair);
        changed += pair->status == PAIR_CHANGED;
        inconclusive += is_inconclusive(pair);
        ranged += pair_has_figures(pair) && (pair->cost.by_cards || pair->ratio.by_cards);
        by_card += pair_differs_by_card(pair);
        on_host += pair->status == PAIR_HOST;
        unpaired += pair->status == PAIR_REVISED ||
                    (pair->status > PAIR_HOST && pair->status != PAIR_UNMEASURED);
    }
    if (same_model(before, after) && ranged > compared / 2 &&
        changed <= SHARE_BEYOND_RANGE * compared)
        prose_line(page, "- ", "These are the same, as far as cards of one model are.");
    prose_line(page, "- ", "%u of the %u %s in both runs changed.", changed, compared,
               style.penalty ? "ratios to a baseline that are" : "variants with figures");
    if (by_card)
        prose_line(page, "- ", "%u more moved, but within the range between cards of one model.",
                   by_card);
    if (inconclusive)
        prose_line(page, "- ", "%u more %s inconclusive.", inconclusive,
                   inconclusive == 1 ? "is" : "are");
    if (on_host)
        prose_line(page, "- ", "%u more depend on the host, and so say nothing of the GPUs.",
                   on_host);
    if (unpaired)
        prose_line(page, "- ", "%u more were revised, ended otherwise, or are in one run only.",
                   unpaired);
}

// What else may be behind a change.
static void add_other_causes(struct prose *page, const struct run *before,
                             const struct run *after) {
    const struct run *const both[] = {before, after};
    for (int i = 0; cards_differ(before, after) && i < (same_model(before, after) ? 1 : 2); i++)
        if (both[i]->cards < 2 && (!same_model(before, after) || after->cards < 2))
            prose_line(page, "- ",
                       "Too few cards of the %s are known to give a range, so a change may be one "
                       "card's own.",
                       both[i]->gpu);
    if (!g_str_equal(before->ptxas, after->ptxas))
        prose_line(page, "- ",
                   "ptxas differs too (%s, then %s), so a change with other SASS may be its doing.",
                   before->ptxas, after->ptxas);
    if (!g_str_equal(before->driver, after->driver))
        prose_line(page, "- ", "The driver differs too (%s, then %s).", before->driver,
                   after->driver);
}

static void add_run(struct prose *page, const char *role, const struct run *run) {
    g_autofree char *description = run_describe(run);
    prose_line(page, "- ", "%s %s", role, description);
    if (run_failed_control(run))
        prose_line(page, "- ", "Its control %s did not hold, so do not trust it.",
                   run_failed_control(run));
}

char *comparison_text(struct comparison_style style, const struct run *before,
                      const struct run *after, const GPtrArray *pairs) {
    struct prose page = prose_for(style.format);
    prose_line(&page, "## ", "%s → %s", before->id, after->id);
    g_string_append(page.text, style.format == FORMAT_MARKDOWN ? "\n" : "");
    add_run(&page, "From", before);
    add_run(&page, "To", after);
    add_summary(&page, style, before, after, pairs);
    add_other_causes(&page, before, after);
    if (!style.penalty && clocks_differ(before, after))
        prose_line(&page, "- ", "The SM clocks differ, so times differ even where cycles do not.");
    if (!style.penalty && strcmp(before->gpu, after->gpu) != 0)
        prose_line(&page, "- ",
                   "The GPUs differ; --penalty shows the changes in the generic penalty alone.");
    prose_add_questions(&page, pairs);
    for (enum section section = 0; !style.brief && section < SECTIONS; section++)
        add_section(&page, style, section, pairs);
    g_string_append_c(page.text, '\n');
    return g_string_free(page.text, false);
}
