// Several figures in one short paragraph, with one source.
#include "report/citation.h"

#include "base/json.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/standing.h"
#include "report/variant_code.h"

// What the figure holds for, and each reason to doubt it.
static void add_range(struct prose *out, struct finding finding, enum quantity quantity) {
    const unsigned cards = finding.variant->cards.count;
    const unsigned caveats = finding_caveats(finding, quantity);
    const struct figures range =
        interval_figures(cards > 1 ? variant_card_range(finding.variant, quantity)
                                   : variant_interval(finding.variant, quantity));
    prose_add(out, " (%s to %s", range.low, range.high);
    if (cards > 1)
        prose_add(out, " on another card, from %u", cards);
    else
        prose_add(out, " on this one card");
    prose_add(out, "%s%s%s%s%s)", caveats & CAVEAT_HOST ? "; it depends on the host" : "",
              caveats & CAVEAT_DISTURBED ? "; disturbed" : "",
              caveats & CAVEAT_UNSTEADY ? "; unsteady" : "",
              caveats & CAVEAT_UNCHECKED ? "; not all proofs were checked" : "",
              finding.c->checksum_kind == CHECKSUM_AGREEMENT ? "; the weaker checksum" : "");
}

static void add_figure(struct prose *out, struct finding finding, const struct finding *previous) {
    const enum quantity quantity = finding_quantity(finding);
    const char *label = variant_label(finding.c->name, finding.variant->name);
    struct interval value;
    if (previous && g_str_equal(previous->c->name, finding.c->name))
        prose_add(out, " There, ");
    else
        prose_add(out, " For %s, ", finding.c->about);
    if (!finding_interval(finding, quantity, &value)) {
        prose_add(out,
                  finding.variant->verdict == VERDICT_REJECTED ? "ptxas rejects %s."
                  : finding.variant->verdict == VERDICT_NO_INSTRUCTION
                      ? "ptxas emits no instruction for %s."
                      : "%s has no baseline to compare with.",
                  label);
        return;
    }
    g_autofree char *figure = figure_text(value);
    if (quantity == QUANTITY_RATIO)
        prose_add(out, "%s costs %s times as much as %s", label, figure,
                  variant_label(finding.c->name, finding.baseline->name));
    else
        prose_add(out, "%s %s %s %s", quantity == QUANTITY_COST ? label : "that",
                  quantity == QUANTITY_COST ? "costs" : "adds", figure,
                  metric_unit(finding.c->metric));
    add_range(out, finding, quantity);
    prose_add(out, ".");
}

static void add_gain(struct prose *out, const json_t *idiom) {
    const json_t *timed = json_object_get(idiom, "timed");
    const char *compiler = get_text(idiom, "compiler");
    const char *chosen = get_text(json_object_get(idiom, "timed_as"), compiler);
    const json_t *fix =
        json_object_get(json_object_get(json_object_get(timed, "fixes"), compiler), chosen);
    const char *own = g_str_equal(compiler, "clang") ? get_text(idiom, "clang_fix") : "";
    const struct figures ratio = interval_figures((struct interval){
        get_number(fix, "ratio"), get_number(fix, "low"), get_number(fix, "high")});
    prose_add(out, "%sOn one %s with %s %s, in a test kernel with %s, ", out->text->len ? " " : "",
              get_text(timed, "gpu"), compiler,
              get_text(json_object_get(timed, "compilers"), compiler), get_text(idiom, "about"));
    if (g_str_equal(chosen, "nothing"))
        prose_add(out, "no fix paid.");
    else
        prose_add(out, "the fix (%s) leaves %s of the time (%s to %s).",
                  *own ? own : get_text(idiom, "fix"), ratio.middle, ratio.low, ratio.high);
}

static void add_source(struct prose *out, const GArray *citations) {
    const struct run *run = g_array_index(citations, struct finding, 0).run;
    g_autoptr(GPtrArray) patterns = texts_new();
    g_autoptr(GPtrArray) ids = texts_new();
    bool own = false;
    texts_add(ids, g_strdup(run->id));
    FOR_EACH_IN (const struct finding, cited, citations) {
        texts_add(patterns, g_regex_escape_string(cited->c->name, -1));
        own |= cited->c->own;
        g_autoptr(GPtrArray) backers = finding_backers(*cited);
        FOR_EACH (const struct run, backer, backers)
            texts_add(ids, g_strdup(backer->id));
    }
    g_autofree char *all_ids = texts_join(ids, ", ", G_MAXUINT);
    g_autofree char *remarks = run_remarks(run);
    g_autofree char *names = texts_join(patterns, "|", G_MAXUINT);
    prose_add(out, " run%s %s (%.10s%s%s). To check on another card: ", plural(ids->len), all_ids,
              run->date, *remarks ? ", " : "", remarks);
    prose_add_run_command(out, text_kept("(%s)", names), own);
}

char *citations_brief(const GArray *citations, const json_t *fixes, enum markup markup) {
    struct prose out = {g_string_new(NULL), markup};
    const struct finding *previous = NULL;
    FOR_EACH_IN (const struct finding, cited, citations) {
        if (!previous)
            prose_add(&out, "Measured on the %s (%s) with ptxas %s.", cited->run->gpu,
                      cited->run->arch, cited->run->ptxas);
        add_figure(&out, *cited, previous);
        previous = cited;
    }
    FOR_EACH_ITEM (fix, fixes)
        add_gain(&out, fix);
    prose_add(&out, " Source: addrbench");
    if (json_array_size(fixes))
        prose_add(&out, ", the published timings of fixes (%s)%s",
                  get_text(json_object_get(json_array_get(fixes, 0), "timed"), "date"),
                  previous ? ", and" : ". To check on another card: ");
    if (previous)
        add_source(&out, citations);
    else
        prose_add_code(&out, "scripts/time-fixes.py");
    return g_string_free(out.text, false);
}
