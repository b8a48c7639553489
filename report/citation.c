#include "report/citation.h"

#include "base/text.h"
#include "report/figures.h"
#include "report/variant_code.h"

enum { OPCODES_NAMED = 3 };

// Loops whose lengths differ by more than this share are worth a remark.
static const double NOTABLE = 0.1;

// Otherwise the citation is of a finding about ptxas.
static bool has_figures(struct finding cited) {
    return !isnan(cited.variant->cost.middle);
}

// The figure that the citation is about.
static enum quantity headline(struct finding cited) {
    if (isnan(cited.variant->difference.middle))
        return QUANTITY_COST;
    return cited.c->by_difference ? QUANTITY_DIFFERENCE : QUANTITY_RATIO;
}

// What the figure rests on beside the variant; for a cost, the variant again.
static const struct variant_result *other_side(struct finding cited) {
    return headline(cited) == QUANTITY_COST ? cited.variant : cited.baseline;
}

static const char *unit_words(const struct case_result *record) {
    return record->metric == METRIC_THROUGHPUT ? "cycles per warp on one SM"
                                               : metric_unit(record->metric);
}

// Whether the figures are medians over several cards, and their intervals the range for another.
static bool is_of_model(struct finding cited) {
    return cited.run->stands_for_model && cited.variant->cards.count > 1;
}

static const char *label_of(struct finding cited, const struct variant_result *v) {
    return variant_label(cited.c->name, v->name);
}

// The range for another card comes first. Only the samples' own interval has a confidence level.
static void add_interval(struct prose *out, struct finding cited) {
    const unsigned cards = cited.variant->cards.count;
    if (cards > 1) {
        const struct figures range =
            interval_figures(variant_card_range(cited.variant, headline(cited)));
        prose_add(out, "%s to %s to expect on another card, from %u cards%s", range.low, range.high,
                  cards, is_of_model(cited) ? ")." : "; this run's ");
    }
    const struct figures shown = interval_figures(variant_interval(cited.variant, headline(cited)));
    if (!is_of_model(cited))
        prose_add(out, "%sinterval %s to %s).",
                  variant_floored_ends(cited.variant, headline(cited)) ? "" : "95% ", shown.low,
                  shown.high);
}

static void add_ratio(struct prose *out, struct finding cited) {
    const struct interval ratio = cited.variant->ratio;
    const struct figures shown = interval_figures(ratio);
    const char *bound = bound_text(100 * fmax(ratio.high - 1, 1 - ratio.low));
    if (cited.variant->verdict == VERDICT_SAME)
        prose_add(out, "the same to within %s%% (ratio %s, ", bound, shown.middle);
    else if (cited.variant->verdict == VERDICT_UNRESOLVED)
        prose_add(out, "unresolved, with any difference within %s%% (ratio %s, ", bound,
                  shown.middle);
    else
        prose_add(out, "%s is %s, at %s times the cost (", label_of(cited, cited.variant),
                  verdict_names[cited.variant->verdict], shown.middle);
}

static void add_difference(struct prose *out, struct finding cited) {
    const struct interval added = cited.variant->difference;
    const char *bound = bound_text(fmax(added.high, -added.low));
    if (added.low <= 0 && added.high >= 0)
        prose_add(out, "any difference is within %s %s (", bound, unit_words(cited.c));
    else
        prose_add(out, "it adds %s %s (", interval_figures(added).middle, unit_words(cited.c));
}

static void add_finding(struct prose *out, struct finding cited) {
    const bool operation = cited.c->by_difference;
    prose_add(out, "for %s, ptxas %s %s%s.", cited.c->about,
              cited.variant->verdict == VERDICT_REJECTED ? "rejects"
                                                         : "emits no instruction in the loop for",
              operation ? "that operation" : "the variant ", operation ? "" : cited.variant->name);
}

static void add_result(struct prose *out, struct finding cited) {
    const char *about = cited.c->about;
    const struct figures cost = interval_figures(cited.variant->cost);
    prose_add(out, "%s%s costs %s %s", about, strchr(about, ',') ? "," : "", cost.middle,
              unit_words(cited.c));
    if (headline(cited) == QUANTITY_COST) {
        prose_add(out, " (%s; ", label_of(cited, cited.variant));
    } else if (headline(cited) == QUANTITY_DIFFERENCE) {
        prose_add(out, " against %s without that operation: ",
                  interval_figures(cited.baseline->cost).middle);
        add_difference(out, cited);
    } else {
        prose_add(out, " (%s) against %s (%s): ", label_of(cited, cited.variant),
                  interval_figures(cited.baseline->cost).middle, label_of(cited, cited.baseline));
        add_ratio(out, cited);
    }
    add_interval(out, cited);
}

static void add_coverage(struct prose *out, struct finding cited) {
    static const char *const kinds[] = {
        "The interval is that of the samples, and wider than the declared floor.",
        "One end of the interval is the declared floor, and the other is from the samples.",
        "The interval is the declared floor; the samples alone give a narrower one.",
    };
    if (is_of_model(cited)) {
        prose_add(out, " The figures are medians over those cards.");
        return;
    }
    prose_add(out, " %s It covers a rerun on the same card, by floors that were set on Hopper%s.",
              kinds[variant_floored_ends(cited.variant, headline(cited))],
              strcmp(cited.run->arch, "sm_90") == 0 ? "" : " and may not hold on this GPU");
}

// Those that `v` has more of than the other twin.
static void add_opcodes(struct prose *out, struct finding cited, const struct variant_result *v) {
    unsigned count = 0;
    FOR_EACH (const struct opcode_delta, delta, cited.variant->opcodes) {
        if ((delta->more > 0) != (v == cited.variant) || count++ >= OPCODES_NAMED)
            continue;
        if (count == 1)
            prose_add(out, "; %s has", label_of(cited, v));
        prose_add(out, "%s %ld more %s", count > 1 ? "," : "", labs(delta->more), delta->opcode);
    }
    prose_add(out, "%s", count > OPCODES_NAMED ? " and others" : "");
}

// Where an operation is added on purpose, a longer loop is no news.
static void add_loops(struct prose *out, struct finding cited) {
    const long own = cited.variant->loop_length;
    const long base = cited.baseline->loop_length;
    if (headline(cited) != QUANTITY_RATIO || MIN(own, base) <= 0 ||
        (double)labs(own - base) <= NOTABLE * (double)MIN(own, base))
        return;
    prose_add(out, " The loops differ in length, with %ld instructions (%s) against %ld (%s)", own,
              label_of(cited, cited.variant), base, label_of(cited, cited.baseline));
    add_opcodes(out, cited, own > base ? cited.variant : cited.baseline);
    add_opcodes(out, cited, own > base ? cited.baseline : cited.variant);
    prose_add(out, ".");
}

static void add_registers(struct prose *out, struct finding cited) {
    if (!finding_is_about_registers(
            (struct finding){cited.run, cited.c, cited.variant, other_side(cited)}))
        return;
    prose_add(out, " A thread uses %ld registers", cited.variant->registers);
    if (other_side(cited) != cited.variant)
        prose_add(out, " (%s) against %ld (%s)", cited.variant->name, cited.baseline->registers,
                  cited.baseline->name);
    prose_add(out, ".");
}

static void add_cards(struct prose *out, struct finding cited) {
    g_autoptr(GPtrArray) runs = finding_backers(cited);
    unsigned imported = 0;
    FOR_EACH (const struct run, run, runs)
        imported += run->origin == ORIGIN_IMPORTED;
    if (runs->len < 2)
        prose_add(out,
                  " Fewer than two cards of this model have measured this code undisturbed, so "
                  "there is no range for another.");
    else if (imported)
        prose_add(out, " The runs of %u of the cards were imported.", imported);
    if (variant_is_on_host(cited.c, cited.variant) ||
        variant_is_on_host(cited.c, other_side(cited)))
        prose_add(out, " This cost depends on the host too, and may differ in another machine.");
}

// A ratio is only as well proved as both of its sides.
static void add_proofs(struct prose *out, struct finding cited) {
    const struct variant_result *v = cited.variant;
    const struct variant_result *other = other_side(cited);
    const struct {
        const char *name;
        bool passed;
    } proofs[] = {
        {"checksum", v->checksum == PROOF_PASS && other->checksum == PROOF_PASS},
        {"SASS audit", v->sass == PROOF_PASS && other->sass == PROOF_PASS},
        {"hardware counters", v->counters == PROOF_PASS && other->counters == PROOF_PASS},
    };
    for (int passed = 1; passed >= 0; passed--) {
        const char *lead = passed ? " Proofs passed: " : " Not checked: ";
        size_t count = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(proofs); i++)
            if (proofs[i].passed == passed)
                prose_add(out, "%s%s", count++ ? ", " : lead, proofs[i].name);
        prose_add(out, "%s", count ? "." : "");
    }
    if (proofs[0].passed && cited.c->checksum_kind == CHECKSUM_AGREEMENT)
        prose_add(out, " The checksum is the weaker proof: the variants agree and depend on the "
                       "trip count, with no host reference.");
}

static void add_note(struct prose *out, const struct variant_result *v, const char *whose) {
    const char *note = *v->note         ? v->note
                       : v->disturbance ? disturbance_text(v->disturbance)
                       : v->unsteady    ? "unsteady"
                                        : NULL;
    if (note)
        prose_add(out, " %s%s: %s%s", v->disturbance || v->unsteady ? "Caution" : "Note", whose,
                  note, g_str_has_suffix(note, ".") ? "" : ".");
}

static void add_cautions(struct prose *out, struct finding cited) {
    const struct run *run = cited.run;
    const struct variant_result *other = other_side(cited);
    add_note(out, cited.variant, "");
    if (strcmp(other->note, cited.variant->note) != 0 ||
        other->disturbance != cited.variant->disturbance)
        add_note(out, other, " on the baseline");
    if (run->unwatched)
        prose_add(out, " Note: the run could not watch %s.", run->unwatched);
    if (run_failed_control(run))
        prose_add(out, " Caution: the control %s did not hold in this run, so do not trust it.",
                  run_failed_control(run));
    else if (run_lacks_controls(run))
        prose_add(out, " Caution: the run is without its controls.");
    if (!run->complete)
        prose_add(out, " Caution: the run is incomplete.");
    if (run->superseded_by)
        prose_add(out, " Caution: the run is superseded by run %s.", run->superseded_by);
}

void prose_add_run_command(struct prose *out, const char *pattern, bool own) {
    g_autofree char *quoted = g_shell_quote(text_kept("^%s$", pattern));
    prose_add_code(out,
                   text_kept("addrbench run %s--filter %s", own ? "--case FILE " : "", quoted));
}

static void add_source(struct prose *out, struct finding cited) {
    const struct run *run = cited.run;
    const bool here = run->origin == ORIGIN_MEASURED;
    g_autofree char *escaped = g_regex_escape_string(cited.c->name, -1);
    prose_add(out, " Source: addrbench %s (commit %s), %s%srun %s of %.10s", run->version,
              run->commit, here ? "" : origin_names[run->origin], here ? "" : " ", run->id,
              run->date);
    if (*run->label)
        prose_add(out, " (%s)", run->label);
    g_autoptr(GPtrArray) runs = finding_backers(cited);
    const char *joint = " with runs ";
    FOR_EACH (const struct run, other, runs)
        if (is_of_model(cited) && !g_str_equal(other->id, run->id)) {
            prose_add(out, "%s%s", joint, other->id);
            joint = ", ";
        }
    prose_add(out, ", case ");
    prose_add_code(out, cited.c->name);
    if (label_of(cited, cited.variant) != cited.variant->name || cited.c->rebased)
        prose_add(out, ", variant %s%s%s", cited.variant->name, cited.c->rebased ? " against " : "",
                  cited.c->rebased ? cited.baseline->name : "");
    if (cited.c->own)
        prose_add(out, ", which is a user's own and not in the catalogue");
    if (cited.c->source_hash)
        prose_add(out, "; the run file holds its FILE as the text %s", cited.c->source_hash);
    prose_add(out, ". To reproduce: ");
    // Last and without a full stop, so that it can be copied.
    prose_add_run_command(out, escaped, cited.c->own);
}

char *citation_text(struct finding cited, enum markup markup) {
    const struct run *run = cited.run;
    struct prose out = {g_string_new(NULL), markup};
    prose_add(&out, "On the %s (%s, ptxas %s, driver %s), ", run->gpu, run->arch, run->ptxas,
              run->driver);
    if (has_figures(cited)) {
        add_result(&out, cited);
        add_registers(&out, cited);
        add_loops(&out, cited);
        add_coverage(&out, cited);
        add_cards(&out, cited);
    } else {
        add_finding(&out, cited);
    }
    if (has_figures(cited) || cited.variant->sass == PROOF_PASS)
        add_proofs(&out, cited);
    add_cautions(&out, cited);
    add_source(&out, cited);
    return g_string_free(out.text, false);
}

// A run does not record who measured it, so the entry has a key in place of an author.
char *bibtex_entry(const char *name, const char *title, const char *id, const char *date,
                   const char *note) {
    g_autofree char *key = g_strconcat("addrbench:", name, NULL);
    g_strcanon(key, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ":.+", '-');
    struct prose escaped = {g_string_new(NULL), MARKUP_LATEX};
    prose_add(&escaped, "%s", title);
    g_autofree char *title_text = g_string_free(escaped.text, false);
    return g_strdup_printf("@misc{%s,\n  key = {addrbench},\n  title = {{%s}},\n"
                           "  howpublished = {addrbench run %s},\n  year = {%.4s},\n"
                           "  note = {%s}\n}",
                           key, title_text, id, date, note);
}

char *citation_bibtex(struct finding cited) {
    const struct run *run = cited.run;
    const char *name = cited.c->name;
    const char *variant = cited.variant->name;
    g_autofree char *key = g_strjoin(":", run->id, name, variant, NULL);
    const char *title = text_kept("%s (%s) on the %s", name, variant, run->gpu);
    g_autofree char *note = citation_text(cited, MARKUP_LATEX);
    return bibtex_entry(key, title, run->id, run->date, note);
}
