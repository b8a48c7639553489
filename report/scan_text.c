#include "report/scan_text.h"

#include "base/json.h"
#include "base/text.h"
#include "code/location.h"
#include "code/symbol.h"
#include "report/scan_group.h"

enum { MOST_LINES = 12, MOST_FRAMES = 5 }; // on a terminal

// A function at a time: the JSON of a vendor library's rows would take more memory than the scan.
void write_scan_rows(const struct view *view) {
    g_autofree char *archs = texts_join(view->archs, ", ", G_MAXUINT);
    size_t count = 0;
    FOR_EACH (const struct function, function, view->functions) {
        if (view->generic_only && !function_has_findings(function))
            continue;
        json_auto_t *rows = scan_rows(function, view->prices, view->all);
        FOR_EACH_ITEM (row, rows)
            set_text(row, "scanned_archs", archs);
        view->write(table_part(view->format, scan_columns, rows, &count));
    }
    view->write(table_part(view->format, scan_columns, NULL, &count)); // see baseline_load()
}

void write_paragraph(const struct view *view, const char *text) {
    const enum format format = view->format;
    view->write(format == FORMAT_MARKDOWN ? markdown_escape(text) : plain_escape(text));
    view->write(g_strdup(format == FORMAT_MARKDOWN ? "\n\n" : "\n"));
}

// What the brief columns do not hold.
static void write_remarks(const struct function *function, const json_t *rows,
                          const struct view *view) {
    static const struct {
        const char *column, *words;
    } columns[] = {
        {"fallback", "only a fallback, behind a space test: "},
        {"toolkit", "in the toolkit's internals: "},
        {"remark", ""},
        {"callers", "called from "},
        {"headers", "through "},
        {"bug", "BUG: "},
        {"cause", "why: "},
        {"fix", "fix: "},
        {"idiom", "idioms --show "},
        {"trial", "tried: "},
    };
    g_autoptr(GPtrArray) lines = texts_new();
    FOR_EACH_ITEM (row, rows)
        for (size_t c = 0; c < G_N_ELEMENTS(columns); c++) {
            const double count = get_number(row, columns[c].column);
            const char *value =
                count > 0 ? text_kept("%.0f", count) : get_text(row, columns[c].column);
            if (*value)
                texts_add(lines,
                          g_strdup_printf("%s %s: %s%s", get_text(row, "access"),
                                          get_text(row, "operation"), columns[c].words, value));
        }
    if (function->space_tests)
        texts_add(lines,
                  g_strdup_printf("%u space test%s among %u instructions", function->space_tests,
                                  plural(function->space_tests), function->instructions));
    if (function->change)
        texts_add(lines, g_strconcat("the kernel with its spaces named: ", function->change, NULL));
    view->write(g_strdup(view->format == FORMAT_MARKDOWN && lines->len ? "\n" : ""));
    FOR_EACH (const char, line, lines)
        write_paragraph(view, line);
}

static void write_function(const struct view *view, const struct function *function) {
    const bool inside = function->kernel && !function_is_kernel(function);
    g_autofree char *heading =
        g_strdup_printf("%s, %s: %s %s%s%s", function->file, function->arch,
                        function_is_kernel(function) ? "kernel" : "function", function->name,
                        inside ? " in kernel " : "", inside ? function->kernel : "");
    json_auto_t *rows = scan_rows(function, view->prices, false);
    write_paragraph(view, heading);
    if (json_array_size(rows))
        view->write(table_text(view->format, scan_brief_columns, rows));
    else
        write_paragraph(view, "no loads, stores or atomics");
    write_remarks(function, rows, view);
    view->write(g_strdup("\n"));
}

// Returns how many it left out.
static unsigned write_frames(const struct view *view, bool shortened, unsigned most) {
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH (struct function, function, view->functions)
        if (!view->generic_only || function_has_findings(function))
            g_ptr_array_add(shown, function);
    json_auto_t *rows = scan_stack_rows(shown);
    const unsigned count = (unsigned)json_array_size(rows);
    if (!count)
        return 0;
    for (unsigned i = count; i-- > most;)
        json_array_remove(rows, i);
    FOR_EACH_ITEM (row, rows)
        if (shortened)
            set_text(row, "kernel", name_shortened(get_text(row, "kernel")));
    write_paragraph(view, "Stack frames, and explicit accesses to local memory:");
    view->write(table_text(view->format, scan_stack_columns, rows));
    view->write(g_strdup("\n"));
    return count - MIN(count, most);
}

static void write_finding(const struct view *view, const struct scan_finding *finding,
                          const char *here, bool after_frames) {
    const bool markdown = view->format == FORMAT_MARKDOWN;
    const char *whereabouts = finding_whereabouts(finding);
    const struct location *own = finding->line;
    const bool in_file = own && !g_str_equal(own->file, PTX_FILE);
    g_autofree char *heading =
        own ? g_strdup_printf("%s%s%s:%u: %s", in_file ? "" : finding->first->file,
                              in_file ? "" : ", ", own->file, own->line, whereabouts)
            : g_strdup_printf("%s: %s", finding->first->file, whereabouts);
    g_autofree char *title = text_relative(heading, here);
    write_paragraph(view, title);
    g_autoptr(GPtrArray) lines = finding_lines(finding, view->prices.run);
    FOR_EACH (const char, line, lines) {
        if (after_frames && g_str_has_prefix(line, "copies "))
            continue;
        const int indent = (int)strspn(line, " ");
        g_autofree char *text = text_relative(line + indent, here);
        g_autofree char *escaped = markdown ? markdown_escape(text) : plain_escape(text);
        view->write(g_strdup_printf("%*s%s%s\n", indent, "", markdown ? "- " : "    ", escaped));
    }
    view->write(g_strdup("\n"));
}

// The findings that no function's table shows: either the bugs, or the copies and fences.
static void write_hazards(const struct view *view, const GPtrArray *findings, bool bugs) {
    g_autofree char *here = g_get_current_dir();
    FOR_EACH (const struct scan_finding, finding, findings)
        if (!finding->members->len && (finding->standing == STANDING_BUG) == bugs)
            write_finding(view, finding, here, true);
}

void write_scan_tables(const struct view *view) {
    g_autoptr(GPtrArray) findings = findings_rank(view->functions, view->prices.run);
    write_hazards(view, findings, true);
    FOR_EACH (const struct function, function, view->functions)
        if (function->sites->len || (view->all && !view->generic_only))
            write_function(view, function);
    json_auto_t *prices = scan_price_rows(view->functions, view->prices);
    if (view->prices.run && json_array_size(prices)) {
        view->write(table_text(view->format, scan_price_columns, prices));
        view->write(g_strdup("\n"));
    }
    write_frames(view, false, G_MAXUINT);
    write_hazards(view, findings, false);
}

unsigned write_scan_lines(const struct view *view, bool brief) {
    g_autoptr(GPtrArray) findings = findings_rank(view->functions, view->prices.run);
    g_autofree char *here = g_get_current_dir();
    const unsigned count = brief ? MIN(findings->len, MOST_LINES) : findings->len;
    for (unsigned i = 0; i < count; i++)
        write_finding(view, findings->pdata[i], here, false);
    return findings->len - count + write_frames(view, true, brief ? MOST_FRAMES : G_MAXUINT);
}
