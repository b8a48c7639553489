#include "report/compare_questions.h"

#include "base/text.h"
#include "report/outline.h"
#include "report/table.h"
#include "results/compare.h"

enum { LINE_COLUMNS = 100, LONGEST_NAME = 46 };

// The changes in one figure.
struct spread {
    unsigned count;
    double least, most;
};

struct group {
    unsigned compared, changed;
    struct spread cost, ratio;
    const struct pair *largest;
};

static void spread_add(struct spread *spread, const struct shift *shift) {
    if (!shift->changed)
        return;
    spread->least = spread->count ? fmin(spread->least, shift->percent) : shift->percent;
    spread->most = spread->count++ ? fmax(spread->most, shift->percent) : shift->percent;
}

static json_t *spread_cell(struct spread spread) {
    return !spread.count ? json_string("same")
           : round(spread.least) == round(spread.most)
               ? json_sprintf("%+.0f%%", spread.most)
               : json_sprintf("%+.0f%% to %+.0f%%", spread.least, spread.most);
}

// The groups by the names of their questions. A case that this version lacks counts as the user's.
static GHashTable *group_pairs(const GPtrArray *pairs) {
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH (const struct pair, pair, pairs) {
        if (!pair_has_figures(pair))
            continue;
        const struct part *question = question_of_case(pair->before.c->name);
        question = question ? question : outline_part("question", QUESTION_OWN);
        if (!g_hash_table_contains(groups, question))
            g_hash_table_insert(groups, (void *)question, g_new0(struct group, 1));
        struct group *group = g_hash_table_lookup(groups, question);
        group->compared++;
        if (pair->status == PAIR_CHANGED && !group->changed++)
            group->largest = pair; // they come in that order
        spread_add(&group->cost, &pair->cost);
        spread_add(&group->ratio, &pair->ratio);
    }
    return groups;
}

static void add_wrapped(struct prose *page, const char *lead, const GPtrArray *items,
                        const char *joint) {
    g_autofree char *list = texts_join(items, joint, G_MAXUINT);
    g_autofree char *text = g_strconcat(lead, list, ".", NULL);
    g_auto(GStrv) lines = text_wrap(text, LINE_COLUMNS);
    for (char **line = lines; list && *line; line++)
        prose_line(page, line == lines ? "- " : "  ", "%s", *line);
}

static void add_bandwidths(struct prose *page, const GPtrArray *pairs) {
    g_autoptr(GPtrArray) items = texts_new();
    FOR_EACH_IN (const struct subject, subject, outline_part("list", "bandwidths")->subjects)
        FOR_EACH (const struct pair, pair, pairs) {
            const struct variant_result *was = pair->before.variant;
            const struct variant_result *is = pair->after.variant;
            if (pair_has_figures(pair) && g_str_equal(pair->before.c->name, subject->case_name) &&
                g_str_equal(was->name, subject->variant) && isfinite(is->gb_per_s / was->gb_per_s))
                sentences_add(items, "%s %.0f → %.0f (%+.0f%%)", subject->words, was->gb_per_s,
                              is->gb_per_s, round(100 * (is->gb_per_s / was->gb_per_s - 1)) + 0.0);
        }
    add_wrapped(page, "In GB/s: ", items, "; ");
}

void prose_add_questions(struct prose *page, const GPtrArray *pairs) {
    g_autoptr(GHashTable) groups = group_pairs(pairs);
    g_autoptr(GPtrArray) same = texts_new();
    json_auto_t *rows = json_array();
    FOR_EACH (const struct part, question, outline_parts("question")) {
        const struct group *group = g_hash_table_lookup(groups, question);
        if (group && !group->changed)
            texts_add(same, g_strdup(question->name));
        if (!group || !group->changed)
            continue;
        g_autofree char *plain = plain_escape(group->largest->before.c->name);
        g_autofree char *name = text_cut(plain, LONGEST_NAME);
        json_array_append_new(
            rows,
            json_pack("{s:s, s:o, s:o, s:o, s:s}", "question", question->name, "changed",
                      json_sprintf("%u of %u", group->changed, group->compared), "costs",
                      isnan(group->largest->cost.percent) ? json_null() : spread_cell(group->cost),
                      "ratios", spread_cell(group->ratio), "most in", name));
    }
    add_wrapped(page, "Nothing changed in: ", same, ", ");
    add_bandwidths(page, pairs);
    if (!json_array_size(rows))
        return;
    g_string_append(page->text, page->markup == MARKUP_PLAIN ? "\n" : "");
    prose_add_table(
        page, (const char *[]){"question", "changed", "costs", "ratios", "most in", NULL}, rows);
}
