#include "report/answers.h"

#include "base/text.h"
#include "report/mechanism.h"
#include "report/views.h"

void add_footnotes(struct document *document, unsigned caveats) {
    g_autofree char *footnotes = caveat_footnotes(caveats);
    if (caveats)
        document_paragraph(document, "help", NULL, footnotes);
}

// Once if every run that shows a cost has the same; else each that is new, with its architecture
// and assembler, which decide the code.
static void add_mechanisms(struct document *document, const GPtrArray *statements) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    FOR_EACH (const struct statement, statement, statements)
        FOR_EACH (struct run, run, statement->runs) {
            const struct subject *subject = statement->subject;
            g_autofree char *text =
                mechanism_text(finding_in(run, subject->case_name, subject->variant));
            if ((statement->bearing != DEARER && statement->bearing != CHEAPER) || !*text ||
                g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
                continue;
            g_ptr_array_add(texts, g_steal_pointer(&text));
            g_ptr_array_add(runs, run);
        }
    bool one_code = true;
    FOR_EACH (const struct run, run, runs) {
        const struct run *first = runs->pdata[0];
        one_code &= strcmp(run->arch, first->arch) == 0 && strcmp(run->ptxas, first->ptxas) == 0;
    }
    for (unsigned i = 0; i < MIN(texts->len, one_code ? 1 : texts->len); i++) {
        const struct run *run = runs->pdata[i];
        if (one_code)
            document_span(document, SPAN_ASIDE, " — %s", (char *)texts->pdata[i]);
        else
            document_span(document, SPAN_ASIDE, " — %s, ptxas %s: %s", run->arch, run->ptxas,
                          (char *)texts->pdata[i]);
    }
}

static void add_item(struct document *document, const GPtrArray *statements) {
    const struct statement *first = statements->pdata[0];
    document_item(document);
    document_link(document, first->subject->words, first->subject->case_name);
    FOR_EACH (const struct statement, statement, statements) {
        g_autofree char *figure = statement_figure(statement, ", unresolved");
        g_autofree char *costs = statement_costs(statement);
        document_span(document, SPAN_PLAIN, "%s ", statement == first ? ":" : ";");
        document_span(document, SPAN_BOLD, "%s", figure);
        document_span(document, SPAN_PLAIN, "%s", statement->where);
        if (*costs && statement->bearing != FREE)
            document_span(document, SPAN_PLAIN, " (%s)", costs);
    }
    add_mechanisms(document, statements);
}

// Subjects that are free alike on every GPU share one item.
static void add_free_item(struct document *document, const GPtrArray *free) {
    document_item(document);
    for (unsigned i = 0; i < free->len; i++) {
        const struct statement *statement = free->pdata[i];
        document_span(document, SPAN_PLAIN, "%s", i == 0 ? "" : i + 1 < free->len ? ", " : " and ");
        document_link(document, statement->subject->words, statement->subject->case_name);
    }
    g_autofree char *figure = statement_figure(free->pdata[0], "");
    document_span(document, SPAN_PLAIN, ": ");
    document_span(document, SPAN_BOLD, "%s", figure);
}

static bool joins_free(const GPtrArray *free, const struct statement *statement) {
    const struct statement *first = free->len ? free->pdata[0] : statement;
    return statement->bearing == FREE && !*statement->where &&
           statement->caveats == first->caveats &&
           statement->finding.variant->verdict == first->finding.variant->verdict;
}

bool add_clause(struct document *document, const GPtrArray *runs, const char *lead,
                const GArray *subjects, bool as_cost, unsigned *caveats) {
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) free = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH_IN (const struct subject, subject, subjects) {
        GPtrArray *statements = statements_on(runs, subject, as_cost, caveats);
        g_ptr_array_add(items, statements);
        if (statements->len && joins_free(free, statements->pdata[0]))
            g_ptr_array_add(free, statements->pdata[0]);
        else if (statements->len)
            g_ptr_array_add(others, statements);
    }
    if (!free->len && !others->len)
        return false;
    document_paragraph(document, "lead", NULL, text_kept("%s:", lead));
    document_list(document, "answer");
    if (free->len)
        add_free_item(document, free);
    FOR_EACH (const GPtrArray, statements, others)
        add_item(document, statements);
    document_end_list(document);
    return true;
}

static const char *route_of(const struct run *run, const char *case_name) {
    json_auto_t *routes = run_routes(run);
    const json_t *route = find_by(routes, "case", case_name);
    const double l1 = get_number(route, "l1");
    const double constant = get_number(route, "constant");
    return isnan(l1) || isnan(constant) || (l1 < 0.5 && constant < 0.5) ? NULL
           : constant < 0.5 ? "L1, not the constant cache"
           : l1 < 0.5       ? "the constant cache, not L1"
                            : "both L1 and the constant cache";
}

// Answers by where its accesses went, not by its cost.
static bool add_route(struct document *document, const GPtrArray *runs,
                      const struct subject *subject) {
    g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func(g_free);
    const char *first = route_of(runs->pdata[0], subject->case_name);
    bool agree = true;
    FOR_EACH (const struct run, run, runs) {
        const char *route = route_of(run, subject->case_name);
        g_autofree char *name = run_short_name(runs, run);
        agree &= g_strcmp0(route, first) == 0;
        if (route)
            sentences_add(routes, "%s, on %s", route, name);
    }
    g_autofree char *each = texts_join(routes, "; ", G_MAXUINT);
    if (each)
        document_paragraph(document, "lead", NULL,
                           text_kept("By the counters, %s comes through %s.", subject->words,
                                     agree ? first : each));
    return each != NULL;
}

bool add_answer(struct document *document, const GPtrArray *runs, const char *question) {
    unsigned caveats = 0;
    bool answered = false;
    FOR_EACH (const struct part, answer, outline_parts("answer")) {
        const char *shows = part_text(answer, "shows");
        if (g_str_equal(answer->section, question))
            answered |= g_str_equal(shows, "route")
                            ? add_route(document, runs, SUBJECT_AT(answer->subjects, 0))
                            : add_clause(document, runs, part_text(answer, "lead"),
                                         answer->subjects, g_str_equal(shows, "costs"), &caveats);
    }
    add_footnotes(document, caveats);
    return answered || caveats;
}
