// The rules of thumb that a report opens with. The runs say whether each costs anything.
#include "base/text.h"
#include "report/answers.h"
#include "report/variant_code.h"

static const char *verdict_words(unsigned bearings) {
    return bearings == 1U << DEARER      ? "costs more"
           : bearings & 1U << DEARER     ? "can cost more"
           : bearings == 1U << FREE      ? "is free"
           : bearings & 1U << UNRESOLVED ? "shows no cost"
                                         : "costs no more";
}

// Where the runs differ, only the two ends: the answers below have the rest. *last is the figure
// that all runs had for the subject before, which is not repeated. *joint goes before them, and
// becomes that for the next.
static void add_figures(struct document *document, const GPtrArray *statements, const char **joint,
                        char **last) {
    if (!statements->len)
        return;
    document_span(document, SPAN_PLAIN, "%s", *joint);
    *joint = "; ";
    const struct statement *ends[2] = {statements->pdata[0], statements->pdata[0]};
    FOR_EACH (const struct statement, statement, statements) {
        ends[0] = statement->value.middle < ends[0]->value.middle ? statement : ends[0];
        ends[1] = statement->value.middle >= ends[1]->value.middle ? statement : ends[1];
    }
    for (int end = 0; end <= (ends[0] != ends[1]); end++) {
        g_autofree char *figure = statement_figure(ends[end], ", unresolved");
        if (*ends[end]->where || g_strcmp0(figure, *last) != 0) {
            document_span(document, SPAN_PLAIN, "%s",
                          !end                  ? ""
                          : statements->len > 2 ? "up to "
                                                : "but ");
            document_span(document, SPAN_BOLD, "%s", figure);
            document_span(document, SPAN_PLAIN, "%s ", ends[end]->where);
        }
        text_replace(last, *ends[end]->where ? NULL : figure);
    }
    document_link(document, ends[0]->subject->words, ends[0]->subject->case_name);
}

static unsigned bearings_of(const GPtrArray *runs, const GArray *subjects, unsigned *caveats) {
    g_autoptr(GPtrArray) statements = statements_on_all(runs, subjects, caveats);
    unsigned bearings = 0;
    FOR_EACH (const struct statement, statement, statements)
        bearings |= 1U << statement->bearing;
    return bearings;
}

// NaN if no run has one.
static double mean_ratio(const GPtrArray *runs, const struct case_result *c, const char *variant) {
    double sum = 0;
    double count = 0;
    struct interval ratio;
    FOR_EACH (const struct run, run, runs)
        if (finding_interval(finding_in(run, c->name, variant), QUANTITY_RATIO, &ratio)) {
            sum += ratio.middle;
            count++;
        }
    return count > 0 ? sum / count : NAN;
}

// Adds the labels of all within SAME_WITHIN of the least cost, and returns the first one's name.
static const char *cheapest_of(const GPtrArray *runs, const struct case_result *c,
                               GPtrArray *labels) {
    const char *first = variant_at(c, 0)->name;
    double least = 1;
    FOR_EACH (const struct variant_result, v, c->variants)
        least = fmin(least, mean_ratio(runs, c, v->name));
    FOR_EACH (const struct variant_result, v, c->variants)
        if (mean_ratio(runs, c, v->name) <= least * (1 + SAME_WITHIN)) {
            first = labels->len ? first : v->name;
            texts_add(labels, g_strdup(variant_label(c->name, v->name)));
        }
    return first;
}

// Every other variant against the baseline, and then the cheapest with its code.
static void add_options(struct document *document, const GPtrArray *runs, const char *topic,
                        const struct case_result *c, unsigned *caveats) {
    g_autoptr(GPtrArray) labels = texts_new();
    const char *cheapest = cheapest_of(runs, c, labels);
    g_autofree char *names = texts_join(labels, " or ", G_MAXUINT);
    document_span(document, SPAN_BOLD, "%s: %s is cheapest.", topic, names);
    document_span(document, SPAN_PLAIN, " Against a %s, it costs",
                  variant_label(c->name, variant_at(c, 0)->name));
    const char *joint = " ";
    for (unsigned v = 1; v < c->variants->len; v++) {
        const char *name = variant_at(c, v)->name;
        const struct subject option = {text_kept("with %s", variant_label(c->name, name)), c->name,
                                       name};
        g_autoptr(GPtrArray) statements = statements_on(runs, &option, false, caveats);
        g_autofree char *last = NULL;
        add_figures(document, statements, &joint, &last);
    }
    document_span(document, SPAN_PLAIN, ". ");
    prose_wrap(&document->html, "<span class=\"line\">", "Write: ", "");
    prose_add(&document->markdown, "Write: ");
    prose_add_variant_code(&document->html, c->name, cheapest);
    prose_add_variant_code(&document->markdown, c->name, cheapest);
    g_string_append(document->html.text, "</span>");
}

static bool add_choices(struct document *document, const GPtrArray *runs, bool any,
                        unsigned *caveats) {
    FOR_EACH (const struct part, choice, outline_parts("choice"))
        FOR_EACH_IN (const struct subject, subject, choice->subjects) {
            const struct case_result *c = NULL;
            FOR_EACH (const struct run, run, runs)
                if (!c &&
                    isfinite(variant_interval(variant_at(run_case(run, subject->case_name), 0),
                                              QUANTITY_COST)
                                 .middle))
                    c = run_case(run, subject->case_name);
            if (!c)
                continue;
            if (!any)
                document_list(document, "rules");
            any = true;
            document_item(document);
            const char *words = text_kept("%s %s", part_text(choice, "topic"), subject->words);
            add_options(document, runs, words, c, caveats);
        }
    return any;
}

bool add_rules(struct document *document, const GPtrArray *runs) {
    unsigned caveats = 0;
    bool any = false;
    FOR_EACH (const struct part, rule, outline_parts("rule")) {
        const unsigned bearings = bearings_of(runs, rule->subjects, &caveats);
        if (!bearings)
            continue;
        if (!any)
            document_list(document, "rules");
        any = true;
        document_item(document);
        document_span(document, SPAN_BOLD, "%s: %s %s.", part_text(rule, "topic"),
                      part_text(rule, "suspect"), verdict_words(bearings));
        const char *joint = " It costs ";
        g_autofree char *last = NULL;
        FOR_EACH_IN (const struct subject, subject, rule->subjects) {
            g_autoptr(GPtrArray) statements = statements_on(runs, subject, false, &caveats);
            add_figures(document, statements, &joint, &last);
        }
        document_span(document, SPAN_PLAIN, ".");
        if (bearings & 1U << DEARER)
            document_span(document, SPAN_LINE, " Fix: %s", part_text(rule, "fix"));
    }
    any = add_choices(document, runs, any, &caveats);
    if (any) {
        document_end_list(document);
        add_footnotes(document, caveats);
    }
    return any;
}
