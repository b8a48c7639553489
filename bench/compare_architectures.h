// `compare sm_80 sm_90`, and the way there from a GPU that has no run.
#pragma once

#include "bench/command.h"

// Whether an operand is an architecture, such as sm_80. A bare number begins a run's id.
bool is_architecture(const char *operand);

// `gated` is whether an option asked for a verdict, which only runs can give.
bool compare_architectures(const struct options *options, bool all, bool brief, bool gated,
                           GError **error);

// Adds to the error for an operand that named no run what can be done without one. Returns false.
bool suggest_architectures(const struct options *options, const char *missing, GError **error);
