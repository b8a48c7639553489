// Making a run fit to be sent to others.
#pragma once

#include "results/run.h"

// Takes out the user's own cases, the label, the options, and any path or name of the host. Being
// another run then, it gets another id, which follows from its own. A run file holds only the
// texts that its cases name, so theirs stay behind too.
void contribution_strip(struct run *run);

unsigned run_invalid_variants(const struct run *run);

// Why a run without invalid variants cannot be published, or NULL.
const char *contribution_fault(const struct run *run);

// Such as "a100-sxm4-80gb-cuda13.0-ID.json.gz". The caller frees it.
char *contribution_file_name(const struct run *run);
