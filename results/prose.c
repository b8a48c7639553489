#include "results/prose.h"

#include "results/table.h"

// So that 0.001, which is a little less in binary, still counts as a thousandth.
static const double SLACK = 1e-6;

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

void prose_add(struct prose *prose, const char *format, ...) {
    static char *(*const escapes[])(const char *) = {[MARKUP_PLAIN] = plain_escape,
                                                     [MARKUP_MARKDOWN] = markdown_escape,
                                                     [MARKUP_LATEX] = latex_escape};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped = escapes[prose->markup](text);
    g_string_append(prose->text, escaped);
}

void prose_add_code(struct prose *prose, const char *code) {
    if (prose->markup != MARKUP_MARKDOWN) {
        g_string_append(prose->text, prose->markup == MARKUP_LATEX ? "\\texttt{" : "");
        prose_add(prose, "%s", code);
        g_string_append(prose->text, prose->markup == MARKUP_LATEX ? "}" : "");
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

// The decimal place of a number's first digit: 2 for 0.03, and -2 for 300.
static int first_place(double number) {
    return number > 0 ? (int)CLAMP(-floor(log10(number) + SLACK), -12, 12) : 0;
}

static void write_steps(char *text, size_t size, double steps, int place) {
    g_snprintf(text, size, "%.*f", MAX(place, 0), steps == 0 ? 0 : steps / pow(10, place));
}

// The last digit is the first that the interval leaves in doubt. A figure that is known not to be
// zero keeps at least its own first digit.
static int last_place(struct interval interval) {
    const int place =
        first_place((interval.high - interval.low) / 2 / 0.95); // 0.0097 rounds to 0.01
    return interval.low > 0 || interval.high < 0 ? MAX(place, first_place(fabs(interval.middle)))
                                                 : place;
}

char *figure_like(double number, struct interval interval) {
    const int place = last_place(interval);
    char text[48];
    write_steps(text, sizeof text, round(number * pow(10, place)), place);
    return g_strdup(text);
}

struct figures interval_figures(struct interval interval) {
    const int place = last_place(interval);
    const double scale = pow(10, place);
    struct figures out;
    write_steps(out.middle, sizeof out.middle, round(interval.middle * scale), place);
    write_steps(out.low, sizeof out.low, floor(interval.low * scale + SLACK), place);
    write_steps(out.high, sizeof out.high, ceil(interval.high * scale - SLACK), place);
    return out;
}

char *bound_text(double bound) {
    const int place = first_place(bound) + 1;
    char text[48];
    write_steps(text, sizeof text, ceil(bound * pow(10, place) - SLACK), place);
    return g_strdup(text);
}
