#include "report/subjects.h"

#include "base/wrap.h"
#include "report/variant_code.h"

enum { LONGEST_OWN_LABEL = 48 };
enum { MOST_STEEP_ROWS = 3 }; // that one run adds to the headline
static const double STEEP_RATIO = 3;

// The cases of one file may share a label, which then does not tell them apart.
static bool has_own_label(struct finding finding) {
    FOR_EACH (const struct case_result, other, finding.run->cases)
        if (other != finding.c && strcmp(other->label, finding.c->label) == 0)
            return false;
    return *finding.c->label && strcmp(finding.c->label, finding.c->name) != 0;
}

static const char *words_for(struct finding finding) {
    const struct case_result *c = finding.c;
    g_autoptr(GString) words = g_string_new(c->name);
    g_autofree char *label = text_cut(c->label, LONGEST_OWN_LABEL);
    if (c->own && has_own_label(finding))
        g_string_printf(words, "Own case “%s”", label);
    if (finding.variant != finding.baseline && !finding_is_twin(finding) && !c->by_difference)
        g_string_append_printf(words, ", %s against %s",
                               variant_label(c->name, finding.variant->name),
                               variant_label(c->name, finding.baseline->name));
    return g_intern_string(words->str);
}

// Unless it is there already.
static void subjects_add(GArray *subjects, struct finding finding) {
    FOR_EACH_IN (const struct subject, known, subjects)
        if (strcmp(known->case_name, finding.c->name) == 0 &&
            strcmp(known->variant, finding.variant->name) == 0)
            return;
    const struct subject subject = {words_for(finding), finding.c->name, finding.variant->name};
    g_array_append_val(subjects, subject);
}

GArray *subjects_of_runs(const GPtrArray *runs, const GRegex *filter, bool own) {
    GArray *subjects = g_array_new(false, false, sizeof(struct subject));
    FOR_EACH (const struct run, run, runs)
        FOR_EACH (const struct case_result, c, run->cases) {
            if (c->metric == METRIC_PROBE || isfinite(c->expected_ratio) || (own && !c->own) ||
                (filter && !g_regex_match(filter, c->name, 0, NULL)))
                continue;
            for (unsigned v = c->variants->len > 1; v < c->variants->len; v++)
                subjects_add(subjects, finding_at(run, c, v));
        }
    return subjects;
}

// Whether a subject is the same case but for its axes: a sweep needs only one row.
static bool has_relative(const GArray *subjects, const char *name) {
    const char *axis = strchr(name, '=');
    const char *end = axis ? g_strrstr_len(name, axis - name, "/") : NULL;
    g_autofree char *stem = end ? g_strndup(name, (size_t)(end - name)) : g_strdup(name);
    FOR_EACH_IN (const struct subject, known, subjects)
        if (g_str_has_prefix(known->case_name, stem))
            return true;
    return false;
}

static void add_dearest(GArray *subjects, const struct run *run, unsigned most_rows) {
    g_autoptr(GArray) twins = g_array_new(false, false, sizeof(struct finding));
    FOR_EACH (const struct case_result, c, run->cases) {
        const struct finding finding = finding_of(run, c, NULL);
        if (!c->own && finding_is_twin(finding) && finding.variant->verdict == VERDICT_SLOWER)
            g_array_append_val(twins, finding);
    }
    g_array_sort(twins, finding_dearest_first);
    const unsigned most = subjects->len + most_rows;
    for (unsigned i = 0; i < twins->len && subjects->len < most; i++) {
        const struct finding finding = g_array_index(twins, struct finding, i);
        if (i == 0 || (finding.variant->ratio.middle >= STEEP_RATIO &&
                       !has_relative(subjects, finding.c->name)))
            subjects_add(subjects, finding);
    }
}

GArray *subjects_of_headline(const GPtrArray *runs) {
    GArray *subjects = g_array_copy(outline_part("chart", SECTION_HEADLINE)->subjects);
    FOR_EACH (const struct run, run, runs)
        if (!run->filter)
            add_dearest(subjects, run, MOST_STEEP_ROWS);
    return subjects;
}

GArray *subjects_of_summary(const GPtrArray *runs, const GRegex *filter) {
    g_autoptr(GPtrArray) partial = g_ptr_array_new();
    FOR_EACH (struct run, run, runs)
        if (filter || run->filter || (!run->complete && runs->len == 1))
            g_ptr_array_add(partial, run);
    if (partial->len)
        return subjects_of_runs(partial, filter, false);
    GArray *subjects = g_array_new(false, false, sizeof(struct subject));
    FOR_EACH (const struct part, question, outline_parts("question"))
        g_array_append_vals(subjects, question->subjects->data, question->subjects->len);
    FOR_EACH (const struct run, run, runs)
        add_dearest(subjects, run, 1);
    g_autoptr(GArray) own = subjects_of_runs(runs, NULL, true);
    return g_array_append_vals(subjects, own->data, own->len);
}
