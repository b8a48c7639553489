#include "results/compare.h"

#include <float.h>

static bool far_apart(double before, double after) {
    return fabs(after - before) > SAME_WITHIN * fabs(before);
}

bool clocks_differ(const struct run *before, const struct run *after) {
    return far_apart(before->sm_clock_mhz, after->sm_clock_mhz);
}

bool cards_differ(const struct run *before, const struct run *after) {
    return !g_str_equal(before->uuid, after->uuid) ||
           before->stands_for_model != after->stands_for_model || !same_model(before, after);
}

bool same_model(const struct run *before, const struct run *after) {
    return g_str_equal(before->gpu, after->gpu) && before->sm_count == after->sm_count;
}

// The only reals are clocks, which are measured and so never quite equal.
static bool fact_differs(const json_t *a, const json_t *b) {
    return json_is_real(a) && json_is_real(b) ? far_apart(json_real_value(a), json_real_value(b))
                                              : !json_equal(a, b);
}

json_t *provenance_rows(const GPtrArray *runs) {
    static const char *const facts[] = {
        "gpu",    "arch",  "sm_count", "l2_bytes", "sm_clock_mhz", "memory_clock_mhz",
        "driver", "ptxas", "nvdisasm", "version",  "commit",       "complete",
        "filter", "label", "uuid",     "date",     "unwatched"};
    json_t *rows = json_array();
    for (size_t f = 0; f < G_N_ELEMENTS(facts); f++) {
        const struct field *field = layout_field(&run_layout, facts[f]);
        json_auto_t *row = json_pack("{s:s}", "differs", facts[f]);
        json_auto_t *first = field_to_json(field, runs->pdata[0]);
        bool differs = false;
        FOR_EACH (const struct run, run, runs) {
            json_t *value = field_to_json(field, run);
            differs |= fact_differs(first, value);
            json_object_set_new(row, run->id, value);
        }
        if (differs)
            json_array_append(rows, row);
    }
    return rows;
}

static struct shift shift_of(struct interval was, struct interval is, bool comparable) {
    if (!comparable || isnan(was.middle) || isnan(is.middle))
        return (struct shift){was, is, .percent = NAN};
    const double percent =
        is.middle == was.middle ? 0 : 100 * (is.middle - was.middle) / fabs(was.middle);
    return (struct shift){was, is, significant(CLAMP(percent, -FLT_MAX, FLT_MAX)),
                          .changed = intervals_differ(was, is)};
}

// The figure within its range for another card, or within its own interval if it has none.
static struct interval across_cards(const struct variant_result *v, enum quantity quantity) {
    const struct interval own = variant_interval(v, quantity);
    const struct interval range = variant_card_range(v, quantity);
    return (struct interval){own.middle, fmin(own.low, range.low), fmax(own.high, range.high)};
}

// Two cards that ran one code share the other cards, so their ranges always meet. There it is a
// change if either card lies beyond the range of the rest.
static void allow_for_cards(struct shift *shift, const struct pair *pair, enum quantity quantity) {
    const struct variant_result *was = pair->before.variant;
    const struct variant_result *is = pair->after.variant;
    if (isnan(shift->percent) || (was->cards.count < 2 && is->cards.count < 2))
        return;
    const struct interval before = across_cards(was, quantity);
    const struct interval after = across_cards(is, quantity);
    shift->by_cards = true;
    if (same_model(pair->before.run, pair->after.run) && pair->code == CODE_SAME)
        shift->changed = (was->cards.count > 1 && intervals_differ(before, shift->after)) ||
                         (is->cards.count > 1 && intervals_differ(shift->before, after));
    else
        shift->changed = intervals_differ(before, after);
}

static struct interval time_of(const struct variant_result *v) {
    return (struct interval){v ? v->cost_ns : NAN, NAN, NAN};
}

// A variant that was skipped has no code, which is not other code.
static bool hashes_differ(const char *a, const char *b) {
    return a && b && strcmp(a, b) != 0;
}

// Format 1 has only the listing, which does not show the scheduling bits.
static enum code_difference code_difference(const struct variant_result *a,
                                            const struct variant_result *b) {
    if (hashes_differ(a->ptx_digest, b->ptx_digest))
        return CODE_OTHER_PTX;
    const bool differs = a->code_hash && b->code_hash ? hashes_differ(a->code_hash, b->code_hash)
                                                      : hashes_differ(a->sass_hash, b->sass_hash);
    return differs ? CODE_OTHER_SASS : CODE_SAME;
}

static enum pair_status status_of(const struct pair *pair) {
    const struct variant_result *was = pair->before.variant;
    const struct variant_result *is = pair->after.variant;
    if (!was || !is)
        return was ? PAIR_MISSING : PAIR_NEW;
    const bool figures = !isnan(pair->cost.percent) || !isnan(pair->ratio.percent);
    if (figures && pair->before.c->revision != pair->after.c->revision)
        return PAIR_REVISED;
    if (figures && cards_differ(pair->before.run, pair->after.run) &&
        (variant_is_on_host(pair->before.c, was) ||
         variant_is_on_host(pair->before.c, pair->before.baseline)))
        return PAIR_HOST;
    if (figures)
        return pair->cost.changed || pair->ratio.changed ? PAIR_CHANGED : PAIR_UNCHANGED;
    const bool alike =
        isnan(was->cost.middle) && isnan(is->cost.middle) && was->verdict == is->verdict;
    return alike ? PAIR_UNMEASURED : PAIR_OUTCOME;
}

static struct pair *pair_new(struct finding before, struct finding after, bool penalty) {
    const bool both = before.variant && after.variant;
    const bool comparable = both && before.c->metric == after.c->metric;
    const bool has_ratio = comparable && before.variant != before.baseline &&
                           strcmp(before.baseline->name, after.baseline->name) == 0;
    struct pair pair = {
        before,
        after,
        .cost = shift_of(variant_interval(before.variant, QUANTITY_COST),
                         variant_interval(after.variant, QUANTITY_COST), comparable && !penalty),
        .ns = shift_of(time_of(before.variant), time_of(after.variant), comparable && !penalty),
        .ratio = shift_of(variant_interval(before.variant, QUANTITY_RATIO),
                          variant_interval(after.variant, QUANTITY_RATIO), has_ratio),
    };
    if (both) // the baseline's code counts too, since the ratio rests on it
        pair.code = MAX(code_difference(before.variant, after.variant),
                        code_difference(before.baseline, after.baseline));
    if (both && cards_differ(before.run, after.run)) {
        allow_for_cards(&pair.cost, &pair, QUANTITY_COST);
        allow_for_cards(&pair.ratio, &pair, QUANTITY_RATIO);
    }
    pair.status = status_of(&pair);
    if (!pair_has_figures(&pair))
        pair.cost.changed = pair.ratio.changed = false;
    const double cost = pair.cost.changed ? pair.cost.percent : 0;
    const double ratio = pair.ratio.changed ? pair.ratio.percent : 0;
    pair.change_percent = fabs(cost) >= fabs(ratio) ? cost : ratio;
    return g_memdup2(&pair, sizeof pair);
}

const struct finding *pair_subject(const struct pair *pair) {
    return pair->before.variant ? &pair->before : &pair->after;
}

static bool is_invalid(const struct variant_result *v) {
    return v && v->verdict == VERDICT_INVALID;
}

// A probe has no figures, so there is nothing to say while it works.
static bool is_wanted(const struct pair *pair, bool penalty) {
    const struct finding *subject = pair_subject(pair);
    if (subject->c->metric != METRIC_PROBE)
        return !penalty || subject->variant != subject->baseline;
    return !penalty && (is_invalid(pair->after.variant) || pair->status == PAIR_OUTCOME ||
                        pair->status == PAIR_MISSING);
}

static GHashTable *cases_by_name(const struct run *run) {
    GHashTable *cases = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (struct case_result, c, run->cases)
        g_hash_table_insert(cases, c->name, c);
    return cases;
}

// The variants of `run`: all of them if it is the earlier, and else those that `other` lacks.
static void add_pairs(GPtrArray *pairs, const struct run *run, const struct run *other,
                      bool is_earlier, struct comparison_scope scope) {
    g_autoptr(GHashTable) others = cases_by_name(other);
    FOR_EACH (const struct case_result, c, run->cases) {
        if (scope.filter && !g_regex_match(scope.filter, c->name, 0, NULL))
            continue;
        FOR_EACH (const struct variant_result, v, c->variants) {
            const struct finding own = {run, c, v, variant_at(c, 0)};
            const struct finding theirs =
                finding_of(other, g_hash_table_lookup(others, c->name), v->name);
            g_autofree struct pair *pair = is_earlier       ? pair_new(own, theirs, scope.penalty)
                                           : theirs.variant ? NULL
                                                            : pair_new(theirs, own, scope.penalty);
            if (pair && is_wanted(pair, scope.penalty))
                g_ptr_array_add(pairs, g_steal_pointer(&pair));
        }
    }
}

static int largest_first(const void *a, const void *b) {
    const double x = fabs((*(struct pair *const *)a)->change_percent);
    const double y = fabs((*(struct pair *const *)b)->change_percent);
    return (x < y) - (x > y);
}

GPtrArray *compare_runs(const struct run *before, const struct run *after,
                        struct comparison_scope scope) {
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    add_pairs(pairs, before, after, true, scope);
    add_pairs(pairs, after, before, false, scope);
    g_ptr_array_sort(pairs, largest_first); // stable, so the rest keep the catalogue's order
    return pairs;
}

// Other code excuses nothing and fails nothing: a new toolkit is what a gate is there to judge.
const char *pair_objection(const struct pair *pair, double percent) {
    const struct variant_result *was = pair->before.variant;
    const bool was_known = was && !is_invalid(was) && was->verdict != VERDICT_SKIPPED;
    if (is_invalid(pair->after.variant) && !is_invalid(was))
        return "became invalid";
    if (was_known && pair->status == PAIR_MISSING)
        return "missing";
    if (was_known && pair->status == PAIR_OUTCOME)
        return "with another outcome";
    return fabs(pair->change_percent) > percent ? "changed by more than the limit" : NULL;
}

static bool lost_a_proof(const struct variant_result *was, const struct variant_result *is) {
    return (was->checksum == PROOF_PASS && is->checksum != PROOF_PASS) ||
           (was->sass == PROOF_PASS && is->sass != PROOF_PASS) ||
           (was->counters == PROOF_PASS && is->counters != PROOF_PASS);
}

static const char WITHIN_CARDS[] = "moved within the range between cards";

static const char *shift_doubt(const struct shift *shift, double percent) {
    if (shift->changed || !(fabs(shift->percent) > percent))
        return NULL;
    if (!far_apart(shift->before.middle, shift->after.middle))
        return "moved by more than the limit, but under the 1% that compare resolves";
    return shift->by_cards ? WITHIN_CARDS : "moved within overlapping intervals";
}

bool pair_differs_by_card(const struct pair *pair) {
    return pair->status == PAIR_UNCHANGED && pair_doubt(pair, 100 * SAME_WITHIN) == WITHIN_CARDS;
}

const char *pair_doubt(const struct pair *pair, double percent) {
    const struct finding *before = &pair->before;
    const struct finding *after = &pair->after;
    if (is_invalid(before->variant) && is_invalid(after->variant))
        return "invalid in both runs";
    if (pair->status == PAIR_REVISED)
        return "of a case whose work has changed";
    if (pair->status == PAIR_HOST)
        return "dependent on the host";
    if (!pair_has_figures(pair))
        return NULL;
    if (before->variant->disturbance || after->variant->disturbance ||
        before->baseline->disturbance || after->baseline->disturbance)
        return "disturbed";
    if (lost_a_proof(before->variant, after->variant) ||
        lost_a_proof(before->baseline, after->baseline) ||
        after->c->checksum_kind > before->c->checksum_kind)
        return "lost a proof";
    const char *ratio = shift_doubt(&pair->ratio, percent);
    return ratio ? ratio : shift_doubt(&pair->cost, percent);
}

static bool shift_could_hide(const struct shift *shift, double percent) {
    const double widest =
        fmax(shift->after.high - shift->before.low, shift->before.high - shift->after.low);
    return !isnan(shift->percent) && 100 * widest > percent * fabs(shift->before.middle);
}

bool pair_could_hide(const struct pair *pair, double percent) {
    return pair_has_figures(pair) &&
           (shift_could_hide(&pair->cost, percent) || shift_could_hide(&pair->ratio, percent));
}
