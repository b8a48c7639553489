// Text for people, written once for any markup. Whatever is added stays text.
#pragma once

#include "base/wrap.h"

enum markup { MARKUP_PLAIN, MARKUP_MARKDOWN, MARKUP_LATEX, MARKUP_HTML };

struct prose {
    GString *text;
    enum markup markup;
};

void prose_add(struct prose *prose, const char *format, ...) G_GNUC_PRINTF(2, 3);

// A name or a command, in a fixed-width font where the markup has one.
void prose_add_code(struct prose *prose, const char *code);

// A text between two pieces of markup, which are added as they are.
void prose_wrap(struct prose *prose, const char *before, const char *text, const char *after);

// A whole line. In Markdown it follows `lead`, such as "## " or "- ".
void prose_line(struct prose *prose, const char *lead, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Appends a formatted text to a list from texts_new(), whether or not it is there already.
void sentences_add(GPtrArray *sentences, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Text that Markdown shows as it is. The caller frees it.
char *markdown_escape(const char *text);
