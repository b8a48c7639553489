// Real cases, for tests to break on purpose.
#pragma once

#include "harness/plan.h"

// The plan of the one case with this name.
struct plan *plan_of(struct catalogue *catalogue, const char *name);

// Replaces a variant's kernel by one in whose PTX `from` has become `to`, and audits it again.
void break_kernel(struct plan *plan, unsigned variant, const char *from, const char *to);
