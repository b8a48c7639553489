// Running text for pasting elsewhere, written once for any markup. Whatever is added stays text.
#pragma once

#include "results/statistics.h"

#include <glib.h>

enum markup { MARKUP_PLAIN, MARKUP_MARKDOWN, MARKUP_LATEX };

struct prose {
    GString *text;
    enum markup markup;
};

void prose_add(struct prose *prose, const char *format, ...) G_GNUC_PRINTF(2, 3);

// A name or a command, in a fixed-width font where the markup has one.
void prose_add_code(struct prose *prose, const char *code);

// An interval with the digits that its width justifies. The ends are rounded outwards.
struct figures {
    char middle[48], low[48], high[48];
};
struct figures interval_figures(struct interval interval);

// Another number with the digits of that interval. The caller frees it.
char *figure_like(double number, struct interval interval);

// An upper bound, rounded up to two digits. The caller frees it.
char *bound_text(double bound);
