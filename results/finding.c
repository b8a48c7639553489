#include "results/finding.h"

struct finding finding_in(const struct run *run, const char *case_name, const char *variant) {
    return finding_of(run, run_case(run, case_name), variant);
}

struct finding finding_of(const struct run *run, const struct case_result *c, const char *variant) {
    return (struct finding){run, c, variant_named(c, variant ? variant : "generic"),
                            variant_at(c, 0)};
}

struct finding finding_at(const struct run *run, const struct case_result *c, size_t place) {
    return (struct finding){run, c, variant_at(c, place), variant_at(c, 0)};
}

struct finding finding_of_model(struct finding finding) {
    const struct run *model = finding.run->model;
    const struct case_result *c =
        model && finding.variant ? run_case(model, finding.c->name) : NULL;
    if (!c || c->revision != finding.c->revision)
        return (struct finding){.run = model};
    return finding_of(model, c, finding.variant->name);
}

bool finding_is_twin(struct finding finding) {
    return finding.variant && strcmp(finding.variant->name, "generic") == 0 &&
           strcmp(finding.baseline->name, "explicit") == 0;
}

bool finding_is_about_registers(struct finding finding) {
    const struct case_result *c = finding.c;
    g_autofree char *subject = g_strjoin(" ", c->name, c->question_name, c->label, NULL);
    return finding.variant->registers != NO_INTEGER && finding.baseline->registers != NO_INTEGER &&
           g_regex_match_simple("register|occupancy|pointer-width", subject, G_REGEX_CASELESS, 0);
}

GPtrArray *finding_backers(struct finding finding) {
    GPtrArray *runs = g_ptr_array_new();
    for (unsigned i = 0; finding.run->pooled && i < finding.run->pooled->len; i++)
        if (finding.variant->cards.runs >> i & 1)
            g_ptr_array_add(runs, finding.run->pooled->pdata[i]);
    return runs;
}

int finding_dearest_first(const void *a, const void *b) {
    const double one = ((const struct finding *)a)->variant->ratio.middle;
    const double other = ((const struct finding *)b)->variant->ratio.middle;
    return (one < other) - (one > other);
}

enum quantity finding_quantity(struct finding finding) {
    return finding.variant == finding.baseline ? QUANTITY_COST
           : finding.c->by_difference          ? QUANTITY_DIFFERENCE
                                               : QUANTITY_RATIO;
}

bool finding_interval(struct finding finding, enum quantity quantity, struct interval *interval) {
    *interval = variant_interval(finding.variant, quantity);
    // case_summarise() leaves whatever rests on a failed proof without figures.
    return isfinite(interval->middle);
}

// A probe and a host call have only a checksum, and a variant that never ran has nothing to check.
static bool is_unchecked(const struct case_result *c, const struct variant_result *v) {
    const bool ran =
        c->metric == METRIC_PROBE ? v->verdict == VERDICT_BASELINE : isfinite(v->cost.middle);
    const bool has_loop = c->metric == METRIC_LATENCY || c->metric == METRIC_THROUGHPUT;
    return ran && (v->checksum == PROOF_UNCHECKED ||
                   (has_loop && (v->sass == PROOF_UNCHECKED || v->counters == PROOF_UNCHECKED)));
}

static unsigned variant_caveats(const struct case_result *c, const struct variant_result *v) {
    if (v->verdict == VERDICT_INVALID)
        return CAVEAT_INVALID;
    return (is_unchecked(c, v) ? CAVEAT_UNCHECKED : 0) |
           (v->disturbance != UNDISTURBED ? CAVEAT_DISTURBED : 0) |
           (v->unsteady ? CAVEAT_UNSTEADY : 0) | (variant_is_on_host(c, v) ? CAVEAT_HOST : 0);
}

unsigned finding_caveats(struct finding finding, enum quantity quantity) {
    if (!finding.variant)
        return 0;
    const unsigned caveats =
        variant_caveats(finding.c, finding.variant) |
        (quantity == QUANTITY_COST ? 0 : variant_caveats(finding.c, finding.baseline));
    return caveats & CAVEAT_INVALID ? CAVEAT_INVALID : caveats;
}
