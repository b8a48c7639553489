#include "report/summary.h"

#include "base/text.h"
#include "base/wrap.h"
#include "report/summary_grid.h"

struct screen {
    const GPtrArray *runs;
    const GRegex *filter;
    const struct grid *grid;
    unsigned list_lines, limit; // for each list of names, and of the rows; both fall until all fits
    GPtrArray *lines;
};

// Adds text in at most `most` lines. Those after the first are indented further.
G_GNUC_PRINTF(4, 5)
static void add_text(struct screen *screen, unsigned indent, unsigned most, const char *format,
                     ...) {
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    g_autofree char *plain = g_strchomp(plain_escape(text));
    const unsigned columns = SUMMARY_COLUMNS - indent - 2;
    g_auto(GStrv) lines = text_wrap(plain, columns);
    for (unsigned i = 0; i < most && lines[i]; i++) {
        g_autofree char *rest = g_strjoinv(" ", lines + i);
        g_autofree char *line = text_cut(i + 1 < most ? lines[i] : rest, columns);
        g_ptr_array_add(screen->lines,
                        g_strdup_printf("%*s%s", (int)indent + (i ? 2 : 0), "", g_strstrip(line)));
    }
}

static void add_gap(struct screen *screen) {
    g_ptr_array_add(screen->lines, g_strdup(""));
}

static bool is_selected(const GRegex *filter, const struct case_result *c) {
    return !filter || g_regex_match(filter, c->name, 0, NULL);
}

static void add_tally(struct screen *screen, const struct run *run) {
    unsigned counts[VERDICT_SKIPPED + 1] = {0};
    unsigned total = 0;
    FOR_EACH (const struct case_result, c, run->cases) {
        const struct finding finding = finding_of(run, c, NULL);
        if (finding_is_twin(finding) && is_selected(screen->filter, c)) {
            counts[finding.baseline->verdict == VERDICT_INVALID ? VERDICT_INVALID
                                                                : finding.variant->verdict]++;
            total++;
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 1; i <= G_N_ELEMENTS(counts); i++) { // the unresolved last
        const unsigned verdict = i % G_N_ELEMENTS(counts);
        if (counts[verdict])
            g_string_append_printf(text, ", %u %s", counts[verdict], verdict_names[verdict]);
    }
    if (total)
        add_text(screen, 2, 1, "%u generic twin%s: %s.", total, total > 1 ? "s" : "",
                 text->str + 2);
}

static void add_legend(struct screen *screen) {
    const struct grid *grid = screen->grid;
    for (unsigned i = 0; i < grid->columns->len; i++) {
        const struct run *run = grid_run(grid, i);
        g_autofree char *name = run_gpu_name(run);
        g_autofree char *standing = run_standing(run);
        add_text(screen, 0, 2, "%s (%s), %s; ptxas %s, %.10s", name, run->arch, standing,
                 run->ptxas, run->date);
        if (i == 0)
            add_tally(screen, run);
    }
}

// What the first card's model says of it.
static void add_range(struct screen *screen) {
    const struct run *run = screen->runs->pdata[0];
    const struct grid *grid = screen->grid;
    if (grid->outside)
        add_text(screen, 0, 1, "! Outside its model's range: %u of %u figures.", grid->outside,
                 grid->held_to_range);
    else if (grid->held_to_range)
        add_text(screen, 0, 1, "Outside its model's range: none of %u figure%s.",
                 grid->held_to_range, plural(grid->held_to_range));
    else if (screen->runs->len == 1 && !run_is_model(run) &&
             !(run->model && run_is_model(run->model)))
        add_text(screen, 0, 1,
                 "Fewer than two cards like this one are published, so it has no range.");
}

// Adds a title and as many names as fit in a few lines. Returns whether there were any.
static bool add_names(struct screen *screen, const char *title, const GPtrArray *names) {
    const unsigned most = screen->list_lines;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s (%u):", title, names->len);
    unsigned count = 0;
    for (; count < names->len; count++) {
        g_autofree char *longer = g_strdup_printf("%s, %s and %u more", text->str,
                                                  (char *)names->pdata[count], names->len);
        g_auto(GStrv) lines = text_wrap(longer, SUMMARY_COLUMNS - 2);
        if (count && g_strv_length(lines) > most)
            break;
        g_string_append_printf(text, "%s %s", count ? "," : "", (char *)names->pdata[count]);
    }
    if (count < names->len)
        g_string_append_printf(text, " and %u more", names->len - count);
    if (names->len)
        add_text(screen, 0, MAX(most, 2), "%s", text->str);
    return names->len;
}

static bool add_cases_with(struct screen *screen, const char *title, enum caveat caveat) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const struct run, run, screen->runs)
        FOR_EACH (const struct case_result, c, run->cases)
            for (unsigned v = 0; is_selected(screen->filter, c) && v < c->variants->len; v++)
                if (finding_caveats(finding_at(run, c, v), QUANTITY_COST) & caveat &&
                    g_hash_table_add(seen, c->name))
                    g_ptr_array_add(names, c->name);
    return add_names(screen, title, names);
}

static bool has_weaker_proof(const struct screen *screen) {
    FOR_EACH (const struct run, run, screen->runs)
        FOR_EACH (const struct case_result, c, run->cases)
            if (c->checksum_kind == CHECKSUM_AGREEMENT && is_selected(screen->filter, c))
                return true;
    return false;
}

static void add_checks(struct screen *screen, unsigned caveats) {
    g_autoptr(GPtrArray) untrusted = g_ptr_array_new_with_free_func(g_free);
    const char *counters_problem = NULL;
    const char *unwatched = NULL;
    FOR_EACH (const struct run, run, screen->runs) {
        if (run_failed_control(run) || run_lacks_controls(run))
            g_ptr_array_add(untrusted, g_strdup_printf("%s (%s)", run->id,
                                                       run_failed_control(run) ? "a control failed"
                                                                               : "no controls"));
        counters_problem = counters_problem ? counters_problem : run->counters_problem;
        unwatched = unwatched ? unwatched : run->unwatched;
    }
    bool any = add_names(screen, "Runs not to be trusted", untrusted);
    any |= add_cases_with(screen, "Invalid", CAVEAT_INVALID);
    const bool disturbed = add_cases_with(screen, "‡ Disturbed", CAVEAT_DISTURBED);
    const bool unchecked = add_cases_with(screen, "† Unchecked", CAVEAT_UNCHECKED);
    any |= disturbed || unchecked;
    caveats &= ~(unsigned)((disturbed ? CAVEAT_DISTURBED : 0) | (unchecked ? CAVEAT_UNCHECKED : 0));
    if (counters_problem)
        add_text(screen, 2, 2, "No counters: %s", counters_problem);
    if (!any)
        add_text(screen, 0, 1,
                 "Nothing is invalid, disturbed or unchecked, and the controls held.");
    if (has_weaker_proof(screen))
        add_text(screen, 0, 1,
                 "An own case's checksum shows only that its variants agree: the weaker proof.");
    if (unwatched)
        add_text(screen, 0, 1, "Not watched: %s", unwatched);
    for (unsigned caveat = CAVEAT_UNCHECKED; caveat <= CAVEAT_HOST; caveat <<= 1)
        if (caveats & caveat)
            add_text(screen, 0, 1, "%s", caveat_footnote(caveat));
    if (caveats & MARK_UNRESOLVED)
        add_text(screen, 0, 1, "? Unresolved: it may or may not lie within 1%% of its baseline.");
}

static void add_left_out(struct screen *screen) {
    const struct grid *grid = screen->grid;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const struct run, run, grid->left_out)
        g_ptr_array_add(names, run_title(run));
    add_names(screen, "No room for these, unless they are named first", names);
    if (grid->rows->len > screen->limit)
        add_text(screen, 0, 1,
                 "These are the %u of %u rows furthest from their baselines; `show` has all.",
                 screen->limit, grid->rows->len);
}

static void fill(struct screen *screen) {
    g_ptr_array_set_size(screen->lines, 0);
    add_legend(screen);
    add_gap(screen);
    unsigned caveats = 0;
    if (screen->grid->rows->len) {
        add_text(screen, 0, 1,
                 "What does it cost, against the explicit form or what the row names? "
                 "\"The same\" is within 1%%.");
        caveats = grid_write(screen->grid, screen->limit, screen->lines);
    } else {
        add_text(screen, 0, 1, "No timed case has a figure to show.");
    }
    add_gap(screen);
    add_left_out(screen);
    add_range(screen);
    add_checks(screen, caveats);
}

char *summary_text(const GPtrArray *runs, const GPtrArray *models, const GRegex *filter) {
    g_autoptr(GArray) subjects = subjects_of_summary(runs, filter);
    g_autoptr(Grid) grid = grid_new(runs, models, subjects, SUMMARY_COLUMNS);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    struct screen screen = {runs, filter, grid, 3, SUMMARY_LINES, lines};
    for (fill(&screen); lines->len > SUMMARY_LINES && screen.limit; fill(&screen))
        if (screen.list_lines > 1)
            screen.list_lines--;
        else
            screen.limit--;
    g_ptr_array_add(lines, g_strdup(""));
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}
