// What follows from a run's samples.
#include "results/run.h"

static const struct interval NO_INTERVAL = {NAN, NAN, NAN};

static const double *samples_of(const GArray *samples) {
    return (const void *)samples->data;
}

// No interval is narrower than RESOLUTION of `scale`, or than `drift`.
static void set_figure(struct interval *figure, struct bounds *sampled, struct interval exact,
                       double scale, double drift) {
    const struct interval wide = interval_widen(exact, fmax(RESOLUTION * fabs(scale), drift));
    *figure =
        (struct interval){significant(wide.middle), significant(wide.low), significant(wide.high)};
    *sampled = (struct bounds){significant(exact.low), significant(exact.high)};
}

// Sets the figures, and returns the verdict.
static enum verdict summarise_samples(const struct case_result *c, struct variant_result *v) {
    const struct variant_result *baseline = variant_at(c, 0);
    const GArray *own = c->metric == METRIC_HOST ? v->ns : v->cycles;
    const GArray *base = c->metric == METRIC_HOST ? baseline->ns : baseline->cycles;
    const enum verdict verdict = v == baseline ? VERDICT_BASELINE : VERDICT_UNRESOLVED;
    if (own->len < FEWEST_SAMPLES)
        return verdict;
    const double cost_ns = median(samples_of(v->ns), v->ns->len);
    const struct interval cost = sampled_median(samples_of(own), own->len);
    const double drift = fmax(c->drift, v->drift);
    const double ratio_drift = fmax(c->ratio_drift, fmax(v->drift, baseline->drift));
    set_figure(&v->cost, &v->sampled_cost, cost, cost.middle, drift * cost.middle);
    v->cost_ns = significant(cost_ns);
    v->gb_per_s = significant(c->bytes_per_op / cost_ns);
    if (v == baseline) {
        set_figure(&v->ratio, &v->sampled_ratio, (struct interval){1, 1, 1}, 0, 0);
        return verdict;
    }
    if (isnan(baseline->cost.middle) || base->len != own->len)
        return verdict;
    const struct interval ratio = sampled_ratio(samples_of(own), samples_of(base), own->len);
    set_figure(&v->ratio, &v->sampled_ratio, ratio, ratio.middle, ratio_drift * ratio.middle);
    set_figure(&v->difference, &v->sampled_difference,
               sampled_difference(samples_of(own), samples_of(base), own->len),
               median(samples_of(base), base->len), ratio_drift * cost.middle);
    return ratio_verdict(v->ratio);
}

void case_summarise(struct case_result *c) {
    FOR_EACH (struct variant_result, v, c->variants) {
        for (const struct field *field = variant_layout.fields; field->name; field++)
            if (field->derived && field->type == FIELD_REAL)
                FIELD_AT(double, v, field) = NAN;
        if (v->checksum == PROOF_FAIL || v->sass == PROOF_FAIL || v->counters == PROOF_FAIL)
            v->verdict = VERDICT_INVALID;
        else if (v->verdict != VERDICT_SKIPPED && v->verdict != VERDICT_REJECTED &&
                 v->verdict != VERDICT_NO_INSTRUCTION)
            v->verdict = summarise_samples(c, v);
    }
}

bool case_rebase(struct case_result *c, const char *baseline) {
    unsigned place = 0;
    if (!c || !g_ptr_array_find(c->variants, variant_named(c, baseline), &place))
        return false;
    g_ptr_array_insert(c->variants, 0, g_ptr_array_steal_index(c->variants, place));
    FOR_EACH (struct variant_result, v, c->variants) // these were counted against the old one
        g_ptr_array_set_size(v->opcodes, place ? 0 : (int)v->opcodes->len);
    c->rebased = true;
    case_summarise(c);
    return true;
}

GPtrArray *case_summarised_afresh(const struct case_result *c) {
    struct case_result copy = *c;
    copy.variants = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const struct variant_result, v, c->variants)
        g_ptr_array_add(copy.variants, g_memdup2(v, sizeof *v));
    case_summarise(&copy);
    return copy.variants;
}

struct interval variant_interval(const struct variant_result *v, enum quantity quantity) {
    return !v                           ? NO_INTERVAL
           : quantity == QUANTITY_COST  ? v->cost
           : quantity == QUANTITY_RATIO ? v->ratio
                                        : v->difference;
}

struct interval variant_card_range(const struct variant_result *v, enum quantity quantity) {
    return v && v->cards.count > 1 ? v->cards.figures[quantity] : NO_INTERVAL;
}

bool variant_is_on_host(const struct case_result *c, const struct variant_result *v) {
    return c->metric == METRIC_HOST || strstr(c->name, "/global-host/") ||
           strstr(v->instructions, "MEMBAR.ALL.SYS") || strstr(v->instructions, "MEMBAR.SC.SYS");
}

unsigned variant_floored_ends(const struct variant_result *v, enum quantity quantity) {
    const struct interval wide = variant_interval(v, quantity);
    const struct bounds sampled = quantity == QUANTITY_COST    ? v->sampled_cost
                                  : quantity == QUANTITY_RATIO ? v->sampled_ratio
                                                               : v->sampled_difference;
    return (wide.low < sampled.low ? 1U : 0U) + (wide.high > sampled.high ? 1U : 0U);
}

double run_clock_mhz(const struct run *run) {
    g_autofree double *clocks = g_new(double, run->cases->len);
    size_t count = 0;
    FOR_EACH (const struct case_result, c, run->cases) {
        const double mhz = 1000 * variant_at(c, 0)->cost.middle / variant_at(c, 0)->cost_ns;
        if (isfinite(mhz) && c->metric != METRIC_HOST)
            clocks[count++] = mhz;
    }
    return significant(median(clocks, count));
}
