#include "report/statement.h"

enum { MOST_NAMED_RUNS = 3 };

// "a", "a and b", or "a, b and c".
static char *listed(const GPtrArray *texts) {
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < texts->len; i++) {
        g_string_append(text, i == 0 ? "" : i + 1 < texts->len ? ", " : " and ");
        g_string_append(text, texts->pdata[i]);
    }
    return g_string_free(text, false);
}

char *run_short_name(const GPtrArray *runs, const struct run *run) {
    g_autofree char *gpu = run_gpu_name(run);
    GString *name = g_string_new(gpu_without_maker(gpu));
    unsigned namesakes = 0;
    FOR_EACH (const struct run, other, runs)
        namesakes += other != run && strcmp(other->gpu, run->gpu) == 0;
    if (namesakes)
        g_string_append_printf(name, " %.6s", run->id);
    g_autofree char *remarks = run_remarks(run);
    if (run->origin == ORIGIN_IMPORTED || run_failed_control(run) || run_lacks_controls(run))
        g_string_append_printf(name, " (%s)", remarks);
    return g_string_free(name, false);
}

// A model's name stands for all its runs if they all are among `some`.
static char *where_text(const GPtrArray *runs, const GPtrArray *some) {
    g_autoptr(GPtrArray) others = g_ptr_array_copy((GPtrArray *)runs, NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_free_func(others, NULL);
    FOR_EACH (struct run, run, some)
        g_ptr_array_remove(others, run);
    if (!others->len)
        return g_strdup("");
    FOR_EACH (const struct run, run, some) {
        g_autofree char *name = run_short_name(others, run);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    const unsigned count = names->len;
    if (count > MOST_NAMED_RUNS) {
        g_ptr_array_set_size(names, MOST_NAMED_RUNS - 1);
        g_ptr_array_add(names, g_strdup_printf("%u more", count - names->len));
    }
    g_autofree char *list = listed(names);
    return g_strconcat(" on ", list, NULL);
}

static enum bearing bearing_of(struct finding finding, enum quantity quantity) {
    const enum verdict verdict = finding.variant->verdict;
    return quantity == QUANTITY_COST                                      ? UNCOMPARED
           : verdict == VERDICT_SAME || verdict == VERDICT_NO_INSTRUCTION ? FREE
           : verdict == VERDICT_SLOWER                                    ? DEARER
           : verdict == VERDICT_FASTER                                    ? CHEAPER
                                                                          : UNRESOLVED;
}

static bool agrees(const struct statement *statement, struct finding finding,
                   enum quantity quantity) {
    const struct variant_result *first = statement->finding.variant;
    return statement->quantity == quantity &&
           (quantity == QUANTITY_COST || first->verdict == finding.variant->verdict) &&
           (statement->bearing == FREE ||
            !intervals_differ(variant_interval(first, quantity),
                              variant_interval(finding.variant, quantity)));
}

static void statement_free(void *pointer) {
    struct statement *statement = pointer;
    g_ptr_array_unref(statement->runs);
    g_free(statement->where);
    g_free(statement);
}

static struct statement *statement_for(GPtrArray *statements, const struct subject *subject,
                                       struct finding finding, enum quantity quantity) {
    FOR_EACH (struct statement, statement, statements)
        if (agrees(statement, finding, quantity))
            return statement;
    struct statement *statement = g_new(struct statement, 1);
    *statement = (struct statement){subject,
                                    finding,
                                    g_ptr_array_new(),
                                    .bearing = bearing_of(finding, quantity),
                                    .quantity = quantity,
                                    .value = variant_interval(finding.variant, quantity),
                                    .costs_agree = true};
    g_ptr_array_add(statements, statement);
    return statement;
}

GPtrArray *statements_on(const GPtrArray *runs, const struct subject *subject, bool as_cost,
                         unsigned *caveats) {
    GPtrArray *statements = g_ptr_array_new_with_free_func(statement_free);
    FOR_EACH (struct run, run, runs) {
        const struct finding finding = finding_in(run, subject->case_name, subject->variant);
        if (!finding.variant)
            continue;
        const enum quantity quantity = as_cost ? QUANTITY_COST : finding_quantity(finding);
        const unsigned own = finding_caveats(finding, quantity);
        struct interval value;
        *caveats |= own & CAVEAT_INVALID;
        if (!finding_interval(finding, quantity, &value) &&
            (own & CAVEAT_INVALID || bearing_of(finding, quantity) != FREE))
            continue;
        struct statement *statement = statement_for(statements, subject, finding, quantity);
        g_ptr_array_add(statement->runs, run);
        statement->value.low = fmin(statement->value.low, value.low);
        statement->value.high = fmax(statement->value.high, value.high);
        statement->costs_agree &=
            !intervals_differ(statement->finding.variant->cost, finding.variant->cost) &&
            !intervals_differ(statement->finding.baseline->cost, finding.baseline->cost);
        statement->caveats |= own;
        *caveats |= own;
    }
    FOR_EACH (struct statement, statement, statements)
        statement->where = where_text(runs, statement->runs);
    return statements;
}

GPtrArray *statements_on_all(const GPtrArray *runs, const GArray *subjects, unsigned *caveats) {
    GPtrArray *all = g_ptr_array_new_with_free_func(statement_free);
    for (unsigned i = 0; i < subjects->len; i++)
        g_ptr_array_extend_and_steal(all,
                                     statements_on(runs, SUBJECT_AT(subjects, i), false, caveats));
    return all;
}

char *statement_figure(const struct statement *statement, const char *if_unresolved) {
    const char *marks = caveat_marks(statement->caveats);
    const char *doubt = statement->bearing == UNRESOLVED ? if_unresolved : "";
    if (statement->bearing == FREE)
        return g_strconcat(statement->finding.variant->verdict == VERDICT_SAME ? "the same"
                                                                               : "no instruction",
                           marks, NULL);
    if (statement->quantity == QUANTITY_RATIO) {
        g_autofree char *ratio = ratio_text(statement->finding, statement->value);
        return g_strconcat(ratio, doubt, marks, NULL);
    }
    g_autofree char *figure = figure_text(statement->value);
    return g_strconcat(statement->quantity == QUANTITY_DIFFERENCE && *figure != '-' ? "+" : "",
                       figure, " ", metric_unit(statement->finding.c->metric), doubt, marks, NULL);
}

char *statement_costs(const struct statement *statement) {
    const struct finding finding = statement->finding;
    // Amid noise two medians can differ the other way from the pairs that the ratio comes from.
    if (!statement->costs_agree || statement->quantity != QUANTITY_RATIO ||
        statement->bearing == UNRESOLVED)
        return g_strdup("");
    g_autofree char *own = figure_text(finding.variant->cost);
    g_autofree char *baseline = figure_text(finding.baseline->cost);
    return g_strdup_printf("%s against %s %s", own, baseline, metric_unit(finding.c->metric));
}
