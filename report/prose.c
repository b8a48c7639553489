#include "report/prose.h"

#include "base/text.h"

#include <string.h>

// BibTeX counts braces even after a backslash, and the default font encoding has other glyphs in
// the places of most of these.
static const char *const latex_names[128] = {
    ['\\'] = "\\textbackslash{}",  ['{'] = "\\textbraceleft{}",    ['}'] = "\\textbraceright{}",
    ['^'] = "\\textasciicircum{}", ['~'] = "\\textasciitilde{}",   ['<'] = "\\textless{}",
    ['>'] = "\\textgreater{}",     ['|'] = "\\textbar{}",          ['"'] = "\\texttt{\\char34}",
    ['`'] = "\\textasciigrave{}",  ['\''] = "\\textquotesingle{}",
};

static char *latex_escape(const char *text) {
    g_autofree char *plain = plain_escape(text);
    g_autofree char *composed = g_utf8_normalize(plain, -1, G_NORMALIZE_NFC);
    GString *out = g_string_new(NULL);
    for (const char *at = composed; *at; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (byte < G_N_ELEMENTS(latex_names) && latex_names[byte])
            g_string_append(out, latex_names[byte]);
        else // two hyphens would become a dash
            g_string_append_printf(out, "%s%c%s", strchr("#$%&_", *at) ? "\\" : "", *at,
                                   at[0] == '-' && at[1] == '-' ? "{}" : "");
    }
    return g_string_free(out, false);
}

char *markdown_escape(const char *text) {
    g_autofree char *plain = plain_escape(text);
    GString *out = g_string_new(NULL);
    for (const char *at = plain; *at; at++) {
        // An underscore inside a word, as in sm_90, is no emphasis.
        const bool inner =
            *at == '_' && at > plain && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*_[]<>|&~$#", *at) && !inner)
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

static char *html_escape(const char *text) {
    g_autofree char *plain = plain_escape(text);
    return g_markup_escape_text(plain, -1);
}

void prose_wrap(struct prose *prose, const char *before, const char *text, const char *after) {
    static char *(*const escapes[])(const char *) = {[MARKUP_PLAIN] = plain_escape,
                                                     [MARKUP_MARKDOWN] = markdown_escape,
                                                     [MARKUP_LATEX] = latex_escape,
                                                     [MARKUP_HTML] = html_escape};
    g_autofree char *escaped = escapes[prose->markup](text);
    g_string_append_printf(prose->text, "%s%s%s", before, escaped, after);
}

void prose_add(struct prose *prose, const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    prose_wrap(prose, "", text, "");
}

void prose_line(struct prose *prose, const char *lead, const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    prose_wrap(prose, prose->markup == MARKUP_MARKDOWN ? lead : "", text, "\n");
}

void sentences_add(GPtrArray *sentences, const char *format, ...) {
    char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    g_ptr_array_add(sentences, text);
}

void prose_add_code(struct prose *prose, const char *code) {
    static const char *const tags[][2] = {[MARKUP_PLAIN] = {"", ""},
                                          [MARKUP_LATEX] = {"\\texttt{", "}"},
                                          [MARKUP_HTML] = {"<code>", "</code>"}};
    if (prose->markup != MARKUP_MARKDOWN) {
        prose_wrap(prose, tags[prose->markup][0], code, tags[prose->markup][1]);
        return;
    }
    // Nothing can be escaped inside a code span; it ends only at a fence as long as its own.
    g_autofree char *plain = plain_escape(code);
    g_autoptr(GString) fence = g_string_new("`");
    while (strstr(plain, fence->str))
        g_string_append_c(fence, '`');
    const char *pad = fence->len > 1 ? " " : "";
    g_string_append_printf(prose->text, "%s%s%s%s%s", fence->str, pad, plain, pad, fence->str);
}
