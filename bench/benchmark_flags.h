// Which of Google Benchmark's flags can take effect here.
#pragma once

#include "base/error.h"

// Checks the flags and hands them to the library. Sets *display if they ask for its own report on
// standard output, which then takes the place of the table.
bool benchmark_flags_apply(char **flags, bool several_devices, bool *display, GError **error);
