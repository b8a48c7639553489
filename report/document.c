#include "report/document.h"

#include "base/json.h"
#include "base/text.h"
#include "report/table.h"

// A cell that is longer than this wraps.
enum { LONGEST_UNBROKEN_CELL = 36 };

void document_section(struct document *document, const char *id, const char *title) {
    prose_wrap(&document->contents, "<a href=\"#", id, "\">");
    prose_wrap(&document->contents, "", title, "</a>\n");
    prose_wrap(&document->html, "<h2 id=\"", id, "\">");
    prose_wrap(&document->html, "", title, "</h2>\n");
    prose_wrap(&document->markdown, "## ", title, "\n\n");
}

void document_subsection(struct document *document, const char *id, const char *title) {
    g_string_append(document->html.text, "<h3");
    if (id)
        prose_wrap(&document->html, " id=\"", id, "\"");
    prose_wrap(&document->html, ">", title, "</h3>\n");
    prose_wrap(&document->markdown, "### ", title, "\n\n");
}

void document_paragraph(struct document *document, const char *style, const char *lead,
                        const char *text) {
    prose_wrap(&document->html, "<p class=\"", style, "\">");
    if (lead) {
        // Markdown has no bold that starts with a space.
        g_autofree char *trimmed = g_strstrip(plain_escape(lead));
        prose_wrap(&document->html, "<b>", trimmed, ".</b> ");
        prose_wrap(&document->markdown, "**", trimmed, ".** ");
    }
    prose_wrap(&document->html, "", text, "</p>\n");
    prose_wrap(&document->markdown, "", text, "\n\n");
}

static void append_link(struct document *document, const char *words, const char *name) {
    if (!json_object_get(document->cases, name)) {
        prose_wrap(&document->html, "", words, "");
        return;
    }
    g_autofree char *address = g_uri_escape_string(name, "/=", false);
    prose_wrap(&document->html, "<a href=\"#case=", address, "\">");
    prose_wrap(&document->html, "", words, "</a>");
}

void document_list(struct document *document, const char *style) {
    prose_wrap(&document->html, "<ul class=\"", style, "\">");
    g_string_truncate(document->markdown.text,
                      document->markdown.text->len - 1); // each item begins a line
}

void document_item(struct document *document) {
    g_string_append(document->html.text, "\n<li>");
    g_string_append(document->markdown.text, "\n- ");
}

void document_span(struct document *document, enum span span, const char *format, ...) {
    static const char *const tags[][2] = {[SPAN_PLAIN] = {"", ""},
                                          [SPAN_BOLD] = {"<b>", "</b>"},
                                          [SPAN_ASIDE] = {"<span class=\"aside\">", "</span>"},
                                          [SPAN_LINE] = {"<span class=\"line\">", "</span>"}};
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    const char *stars = span == SPAN_BOLD ? "**" : "";
    prose_wrap(&document->html, tags[span][0], text, tags[span][1]);
    prose_wrap(&document->markdown, stars, text, stars);
}

void document_link(struct document *document, const char *words, const char *case_name) {
    append_link(document, words, case_name);
    prose_wrap(&document->markdown, "", words, "");
}

void document_end_list(struct document *document) {
    g_string_append(document->html.text, "\n</ul>\n");
    g_string_append(document->markdown.text, "\n\n");
}

void document_table(struct document *document, const char *const *columns, const json_t *rows) {
    g_string_append(document->html.text,
                    "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>");
    for (const char *const *column = columns; *column; column++)
        prose_wrap(&document->html, "<th>", *column, "</th>");
    g_string_append(document->html.text, "</tr></thead>\n<tbody>\n");
    FOR_EACH_ITEM (row, rows) {
        g_string_append(document->html.text, "<tr>");
        for (size_t c = 0; columns[c]; c++) {
            const json_t *value = json_object_get(row, columns[c]);
            g_autofree char *text = cell_text(value);
            const bool wraps = strlen(text) > LONGEST_UNBROKEN_CELL && strchr(text, ' ');
            g_string_append(document->html.text, json_is_number(value) ? "<td class=\"number\">"
                                                 : wraps               ? "<td class=\"note\">"
                                                                       : "<td>");
            if (strcmp(columns[c], "case") == 0)
                append_link(document, text, text);
            else
                prose_wrap(&document->html, "", text, "");
            g_string_append(document->html.text, "</td>");
        }
        g_string_append(document->html.text, "</tr>\n");
    }
    g_string_append(document->html.text, "</tbody></table></div>\n");
    g_autofree char *table = table_text(FORMAT_MARKDOWN, columns, rows);
    g_string_append_printf(document->markdown.text, "%s\n", table);
}

void document_chart(struct document *document, const json_t *chart) {
    const char *name = get_text(chart, "name");
    g_autofree char *path = g_strdup_printf("%s/charts/%s.svg", document->directory, name);
    g_autofree char *picture = NULL;
    size_t size = 0;
    const bool drawn = g_file_get_contents(path, &picture, &size, NULL);
    prose_wrap(&document->html, "<figure><div class=\"scroll\" tabindex=\"0\"><img alt=\"",
               get_text(chart, "title"), "\" ");
    if (drawn) {
        g_autofree char *encoded = g_base64_encode((const guchar *)picture, size);
        g_string_append_printf(document->html.text, "src=\"data:image/svg+xml;base64,%s\">",
                               encoded);
    } else {
        g_string_append_printf(document->html.text, "src=\"charts/%s.svg\">", name);
    }
    g_string_append_printf(document->html.text,
                           "</div><figcaption>charts/%s.svg, .png, .pdf and .dat%s</figcaption>"
                           "</figure>\n",
                           name, drawn ? "" : " (shown once gnuplot has drawn it)");
    prose_wrap(&document->markdown, "![", get_text(chart, "title"), "]");
    g_string_append_printf(document->markdown.text, "(charts/%s.svg)\n\n", name);
}

void document_case_links(struct document *document, const json_t *names) {
    if (!json_object_size(names))
        return;
    g_string_append(document->html.text, "<ul class=\"help\">");
    FOR_EACH_KEY (name, names) {
        g_string_append(document->html.text, "<li>");
        append_link(document, name, name);
        g_string_append(document->html.text, "</li>");
    }
    g_string_append(document->html.text, "</ul>");
}

void document_fold(struct document *document, const char *summary) {
    prose_wrap(&document->html, "<details><summary>", summary, "</summary>\n");
    prose_wrap(&document->markdown, "#### ", summary, "\n\n");
}

void document_unfold(struct document *document) {
    g_string_append(document->html.text, "</details>\n");
}
