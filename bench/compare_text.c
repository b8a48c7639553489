#include "bench/compare_text.h"

#include "results/compare.h"
#include "results/statistics.h"

enum { LISTED = 20 };

struct page {
    GString *text;
    enum format format;
    bool all;
};

G_GNUC_PRINTF(3, 4)
static void add_line(struct page *page, const char *markup, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const bool markdown = page->format == FORMAT_MARKDOWN;
    g_autofree char *escaped = markdown ? markdown_escape(line) : plain_escape(line);
    g_string_append_printf(page->text, "%s%s\n", markdown ? markup : "", escaped);
}

static void add_table(struct page *page, const char *const *columns, const json_t *rows) {
    g_autofree char *table = table_text(page->format, columns, rows);
    g_string_append_printf(page->text, "%s%s", page->format == FORMAT_MARKDOWN ? "\n" : "", table);
}

char *provenance_text(enum format format, const json_t *runs) {
    struct page page = {g_string_new(NULL), format, true};
    json_auto_t *rows = provenance_rows(runs);
    g_autofree const char **columns = g_new0(const char *, json_array_size(runs) + 2);
    columns[0] = "differs";
    for (size_t i = 0; i < json_array_size(runs); i++)
        columns[i + 1] = get_text(json_array_get(runs, i), "id");
    add_line(&page, "## ", "Provenance");
    if (json_array_size(rows))
        add_table(&page, columns, rows);
    else
        add_line(&page, "\n", "Nothing differs.");
    return g_string_free(page.text, false);
}

// Such as "23.00 → 25.09 (+9.1%)", with an asterisk if that is an established change.
static json_t *figure_cell(const json_t *row, const char *name) {
    static const char *const ends[] = {"before", "after", "percent", "changed"};
    const json_t *values[G_N_ELEMENTS(ends)];
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_autofree char *key = g_strjoin("_", name, ends[i], NULL);
        values[i] = json_object_get(row, key);
    }
    if (!values[2])
        return json_null();
    g_autofree char *before = number_text(json_number_value(values[0]));
    g_autofree char *after = number_text(json_number_value(values[1]));
    return json_sprintf("%s → %s (%+.1f%%)%s", before, after, json_number_value(values[2]),
                        json_is_true(values[3]) ? "*" : "");
}

static json_t *readable_row(const json_t *row) {
    json_t *readable = json_copy((json_t *)row);
    json_object_set_new(readable, "cost", figure_cell(row, "cost"));
    json_object_set_new(readable, "ns", figure_cell(row, "cost_ns"));
    json_object_set_new(readable, "ratio", figure_cell(row, "ratio"));
    json_object_set_new(readable, "verdict",
                        json_sprintf("%s%s", get_text(row, "verdict_before"),
                                     get_text(row, "verdict_after"))); // where only one has any
    if (text_is(row, "code", "same"))
        set_text(readable, "code", "");
    return readable;
}

enum section { CHANGES, OTHER_PTX, HOST_CALLS, OUTCOMES, OTHER_CODE, MISSING, NEW, SECTIONS };

// SECTIONS for a row that needs no line.
static enum section section_of(const json_t *row) {
    if (text_is(row, "status", "changed") && text_is(row, "unit", "ns"))
        return HOST_CALLS;
    if (text_is(row, "status", "changed"))
        return text_is(row, "code", "other PTX") ? OTHER_PTX : CHANGES;
    if (text_is(row, "status", "outcome"))
        return OUTCOMES;
    if (text_is(row, "status", "missing"))
        return MISSING;
    if (text_is(row, "status", "new"))
        return NEW;
    return text_is(row, "code", "same") ? SECTIONS : OTHER_CODE;
}

static void add_section(struct page *page, enum section section, const json_t *rows) {
    static const char *const figures[] = {"case",  "variant", "cost", "unit", "ns",
                                          "ratio", "code",    "note", NULL};
    static const char *const host_figures[] = {"case",  "variant", "cost", "unit",
                                               "ratio", "note",    NULL};
    static const char *const outcomes[] = {"case",          "variant", "verdict_before",
                                           "verdict_after", "note",    NULL};
    static const char *const codes[] = {"case", "variant", "code", NULL};
    static const char *const names[] = {"case", "variant", "verdict", NULL};
    static const struct {
        const char *title;
        const char *const *columns;
    } sections[] = {
        [CHANGES] = {"Changes, largest first; an asterisk marks the figures that changed", figures},
        [OTHER_PTX] = {"Other figures from other PTX, so perhaps from other work", figures},
        [HOST_CALLS] = {"Changes in host calls, which also depend on the CPU", host_figures},
        [OUTCOMES] = {"Other outcomes", outcomes},
        [OTHER_CODE] = {"Other code, but no change shown", codes},
        [MISSING] = {"Only in the first run", names},
        [NEW] = {"Only in the second run", names},
    };
    const size_t limit = page->all || section < OTHER_CODE ? G_MAXSIZE : LISTED;
    json_auto_t *listed = json_array();
    size_t count = 0;
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row)
        if (section_of(row) == section && count++ < limit)
            json_array_append_new(listed, readable_row(row));
    if (!count)
        return;
    g_string_append_c(page->text, '\n');
    add_line(page, "### ", "%s (%zu)", sections[section].title, count);
    add_table(page, sections[section].columns, listed);
    if (count > limit)
        add_line(page, "\n", "and %zu more, which --all lists", count - limit);
}

static void add_summary(struct page *page, const json_t *rows) {
    size_t compared = 0;
    size_t changed = 0;
    size_t unresolved = 0;
    size_t invalid = 0;
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row) {
        compared += json_object_get(row, "changed") != NULL;
        changed += get_flag(row, "changed");
        unresolved += text_is(row, "status", "unchanged") &&
                      fmax(fabs(get_number(row, "cost_percent")),
                           fabs(get_number(row, "ratio_percent"))) > 100 * SAME_WITHIN;
        invalid += text_is(row, "status", "unmeasured") && text_is(row, "verdict_after", "invalid");
    }
    add_line(page, "- ", "%zu of the %zu variants with figures in both runs changed.", changed,
             compared);
    if (unresolved)
        add_line(page, "- ", "%zu more differ by over %g%%, but their intervals overlap.",
                 unresolved, 100 * SAME_WITHIN);
    if (invalid)
        add_line(page, "- ", "%zu are invalid in both runs.", invalid);
}

static void add_run(struct page *page, const char *role, const json_t *run) {
    g_autofree char *description = run_describe(run);
    add_line(page, "- ", "%s %s", role, description);
    if (run_failed_control(run))
        add_line(page, "- ", "Its control %s did not hold, so do not trust it.",
                 run_failed_control(run));
}

char *comparison_text(enum format format, const json_t *before, const json_t *after,
                      const json_t *rows, bool all) {
    struct page page = {g_string_new("\n"), format, all};
    add_line(&page, "## ", "%s → %s", get_text(before, "id"), get_text(after, "id"));
    g_string_append(page.text, format == FORMAT_MARKDOWN ? "\n" : "");
    add_run(&page, "From", before);
    add_run(&page, "To", after);
    add_summary(&page, rows);
    if (clocks_differ(before, after))
        add_line(&page, "- ", "The SM clocks differ, so times differ even where cycles do not.");
    for (enum section section = 0; section < SECTIONS; section++)
        add_section(&page, section, rows);
    return g_string_free(page.text, false);
}
