// Running the toolkit's programs side by side.
#pragma once

#include "base/error.h"

typedef void scan_progress(unsigned done, unsigned total, void *context);

typedef bool work_step(unsigned index, void *context, GError **error);

// Calls `step` for each index below `count`, on a few threads, and starts no more once one fails.
// `progress`, unless NULL, is called on the caller's thread.
bool work_through(unsigned count, work_step *step, void *context, scan_progress *progress,
                  void *progress_context, GError **error);

// tool_find(), with an error for a program that is missing.
char *work_tool(const char *name, GError **error);
