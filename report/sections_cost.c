// The sections about what things cost.
#include "report/sections.h"

#include "base/json.h"
#include "base/text.h"
#include "report/answers.h"
#include "report/outline.h"

// The cases of a filtered run that its report opens with. The table at the end has them all.
enum { MOST_OPENING_ITEMS = 12 };

bool add_charts(struct document *document, const struct report *report, const char *section,
                const char *fold) {
    if (!find_by(report->charts, "section", section))
        return false;
    if (fold)
        document_fold(document, fold);
    json_auto_t *cases = json_object();
    FOR_EACH_ITEM (chart, report->charts)
        if (text_is(chart, "section", section)) {
            document_chart(document, chart);
            json_object_update(cases, json_object_get(chart, "cases"));
        }
    if (fold) {
        document_case_links(document, cases);
        document_unfold(document);
    }
    return true;
}

static void introduce(struct document *document, const struct run *run) {
    g_autofree char *description = run_describe(run);
    g_autoptr(GString) text = g_string_new(description);
    text->str[0] = g_ascii_toupper(text->str[0]);
    g_string_append_c(text, '.');
    if (*run->label)
        g_string_append_printf(text, " Label: %s.", run->label);
    if (run->origin == ORIGIN_PUBLISHED && !run_is_model(run))
        g_string_append(text, " It ships with addrbench.");
    document_paragraph(document, "run", NULL, text->str);
    const char *lead = text_kept("Do not trust run %s", run->id);
    if (run_failed_control(run))
        document_paragraph(document, "warning", lead,
                           text_kept("Its control %s did not hold.", run_failed_control(run)));
    else if (run_lacks_controls(run))
        document_paragraph(document, "warning", lead,
                           "It has no controls, so nothing shows that its timing was sound.");
}

// A rule of thumb would claim too much from the few cases of a filtered run, which shows those.
static void add_first_screen(struct document *document, const GPtrArray *runs) {
    bool whole = false;
    FOR_EACH (const struct run, run, runs)
        whole |= !run->filter && run->complete;
    if (whole && add_rules(document, runs))
        return;
    g_autoptr(GArray) subjects = subjects_of_summary(runs, NULL);
    for (unsigned i = subjects->len; i-- > 0;) // own cases have the next section
        if (g_str_has_prefix(SUBJECT_AT(subjects, i)->case_name, OWN_PREFIX))
            g_array_remove_index(subjects, i);
    const char *lead = subjects->len > MOST_OPENING_ITEMS
                           ? text_kept("The first %d of %u variants, against their baselines",
                                       MOST_OPENING_ITEMS, subjects->len)
                           : "Each variant against its baseline";
    unsigned caveats = 0;
    g_array_set_size(subjects, MIN(subjects->len, MOST_OPENING_ITEMS));
    add_clause(document, runs, lead, subjects, false, &caveats);
    add_footnotes(document, caveats);
}

void section_opening(struct document *document, const struct report *report) {
    document_paragraph(
        document, "lead", NULL,
        "An explicit access names its state space (ld.shared); a generic one leaves it to the "
        "address (ld). This is what generic costs against explicit, for equal work. \"The same\" "
        "is within 1%.");
    FOR_EACH (const struct run, run, report->runs)
        introduce(document, run);
    if (report->filter)
        document_paragraph(
            document, "run", NULL,
            text_kept("This page has only the cases that match %s, and the controls.",
                      g_regex_get_pattern(report->filter)));
    add_first_screen(document, report->runs);
    add_charts(document, report, SECTION_HEADLINE, NULL);
    document_fold(document, "How to read the figures");
    document_paragraph(
        document, "help", NULL,
        "Costs are medians, and lower is better: cycles is the latency of one "
        "dependent operation, and cycles/warp is the time that one SM spends on a warp-wide "
        "operation among many independent ones. A ratio is a variant's cost over its baseline's, "
        "from paired samples. It is the same if its interval lies within 1% of 1, and "
        "unresolved if the interval lies partly within and partly beyond. An interval is the "
        "samples' 95% one or, where that is narrower, the declared floor: how far a rerun on the "
        "same card may lie, as found on Hopper. The table of all cases says which. A model's "
        "figures are medians over its published cards, with the range to expect on another; the "
        "table of all cases has the newest of those runs. A figure that "
        "names no GPU is the first run's, and the others agree with it within 1% or their "
        "intervals. After a dash comes how the variant's machine code and its counts per "
        "operation differ from the baseline's, which need not be the whole cause.");
    document_unfold(document);
}

void section_own(struct document *document, const struct report *report) {
    g_autoptr(GArray) subjects = subjects_of_runs(report->runs, NULL, true);
    if (!subjects->len)
        return;
    document_section(document, "own", "Own cases");
    document_paragraph(
        document, "help", NULL,
        "These come from a user's case files, not from addrbench. Unless a case names a host "
        "reference, "
        "its checksum is the weaker proof: that the variants agree, and depend on the trip count.");
    unsigned caveats = 0;
    add_clause(document, report->runs, "Each variant against its baseline", subjects, false,
               &caveats);
    add_footnotes(document, caveats);
    add_charts(document, report, QUESTION_OWN, NULL);
}

void section_answers(struct document *document, const struct report *report) {
    g_autoptr(GString) unanswered = g_string_new(NULL);
    document_section(document, "answers", "Answers");
    FOR_EACH (const struct part, question, outline_parts("question")) {
        // The controls and the own cases have their places above.
        if (g_str_equal(question->name, QUESTION_TRUST) ||
            g_str_equal(question->name, QUESTION_OWN))
            continue;
        const char *text = part_text(question, "text");
        g_autofree char *id = g_strconcat("q", part_text(question, "number"), NULL);
        g_autofree char *heading = g_strdup_printf("%s. %s", id + 1, text);
        const size_t html = document->html.text->len;
        const size_t markdown = document->markdown.text->len;
        document_subsection(document, id, heading);
        const bool answered = add_answer(document, report->runs, question->name);
        if (add_charts(document, report, question->name, "Chart") || answered) {
            add_variant_code(document, report->runs, question->name);
            continue;
        }
        g_string_truncate(document->html.text, html);
        g_string_truncate(document->markdown.text, markdown);
        g_string_append_printf(unanswered, "%s%s", unanswered->len ? " " : "", text);
    }
    if (!unanswered->len || report->filter)
        return;
    document_fold(document, "No run here has data for these questions");
    document_paragraph(document, "help", NULL, unanswered->str);
    document_unfold(document);
}

static void add_provenance(struct document *document, const GPtrArray *runs) {
    static const char *const columns[] = {"run",    "arch",  "SMs",  "SM clock (MHz)", "L2",
                                          "driver", "ptxas", "date", "filter",         NULL};
    json_auto_t *rows = json_array();
    FOR_EACH (const struct run, run, runs) {
        g_autofree char *title = run_title(run);
        g_autofree char *l2 = g_format_size_full((guint64)run->l2_bytes, G_FORMAT_SIZE_IEC_UNITS);
        json_t *row =
            json_pack("{s:s, s:s, s:I, s:s, s:s, s:s, s:s, s:s?}", "run", title, "arch", run->arch,
                      "SMs", (json_int_t)run->sm_count, "L2", l2, "driver", run->driver, "ptxas",
                      run->ptxas, "date", run->date, "filter", run->filter);
        set_number(row, "SM clock (MHz)", run->sm_clock_mhz);
        json_array_append_new(rows, row);
    }
    document_table(document, columns, rows);
}

static char *cost_cell(struct finding finding, unsigned *caveats) {
    struct interval cost;
    if (!finding_interval(finding, QUANTITY_COST, &cost))
        return g_strdup(finding.variant ? verdict_names[finding.variant->verdict] : "not measured");
    const double ns = finding.variant->cost_ns;
    g_autofree char *cycles = figure_text(cost);
    g_autofree char *time = figure_text((struct interval){ns, ns, ns});
    const unsigned own = finding_caveats(finding, QUANTITY_COST);
    *caveats |= own;
    return g_strdup_printf("%s %s, %s ns%s", cycles, metric_unit(finding.c->metric), time,
                           caveat_marks(own));
}

// Runs of format 1 have only the listing's hash.
static bool same_code(const struct variant_result *one, const struct variant_result *other) {
    return one->code_hash && other->code_hash ? strcmp(one->code_hash, other->code_hash) == 0
                                              : g_strcmp0(one->sass_hash, other->sass_hash) == 0;
}

static json_t *cost_row(const GPtrArray *runs, const char *name, const char *variant,
                        unsigned *caveats) {
    json_t *row =
        json_pack("{s:s, s:s, s:s}", "case", name, "variant", variant, "machine code", "same");
    const struct variant_result *first = NULL;
    FOR_EACH (const struct run, run, runs) {
        const struct finding finding = finding_in(run, name, variant);
        g_autofree char *title = run_title(run);
        g_autofree char *cell = cost_cell(finding, caveats);
        set_text(row, title, cell);
        first = first ? first : finding.variant;
        if (finding.variant && !same_code(first, finding.variant))
            set_text(row, "machine code", "differs");
    }
    return row;
}

static void add_cost_table(struct document *document, const GPtrArray *runs, json_t *cases) {
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(columns, g_strdup("case"));
    g_ptr_array_add(columns, g_strdup("variant"));
    FOR_EACH (const struct run, run, runs)
        g_ptr_array_add(columns, run_title(run));
    g_ptr_array_add(columns, runs->len > 1 ? g_strdup("machine code") : NULL);
    g_ptr_array_add(columns, NULL);
    json_auto_t *rows = json_array();
    unsigned caveats = 0;
    FOR_EACH_KEY (name, cases) {
        json_array_append_new(rows, cost_row(runs, name, "explicit", &caveats));
        json_array_append_new(rows, cost_row(runs, name, "generic", &caveats));
    }
    document_fold(document, "The headline's costs, in cycles and in time");
    document_table(document, (const char *const *)columns->pdata, rows);
    add_footnotes(document, caveats);
    document_unfold(document);
}

void section_gpus(struct document *document, const struct report *report) {
    document_section(document, "gpus", "GPUs side by side");
    document_paragraph(document, "help", NULL,
                       "Cycles compare designs, and nanoseconds compare products. The SM clock is "
                       "the one that the run's own cycles and times imply.");
    add_provenance(document, report->runs);
    json_t *cases = json_object_get(find_by(report->charts, "name", "headline"), "cases");
    if (cases)
        add_cost_table(document, report->runs, cases);
    add_charts(document, report, SECTION_COSTS, "Charts of costs");
}

void section_sweeps(struct document *document, const struct report *report) {
    document_section(document, "sweeps", "Sweeps");
    if (!add_charts(document, report, SECTION_SWEEPS, "Charts of cost along one axis at a time"))
        document_paragraph(document, "help", NULL, "No run here has two points of a sweep.");
}
