// The answers on one screen.
#pragma once

#include <glib.h>

enum { SUMMARY_LINES = 40, SUMMARY_COLUMNS = 100 };

// Plain text within those limits, about `runs`, with the published `models` beside them. The
// caller frees it.
char *summary_text(const GPtrArray *runs, const GPtrArray *models, const GRegex *filter);
