// Twin results for the commands that print them.
#pragma once

#include "bench/command.h"
#include "results/twin_store.h"

// twin_result_text(), which in a format for programs also says the remarks on standard error.
char *twin_output(const struct twin_run *run, enum format format);

// Loads the result that a name means from the database (NULL for the default one), and says which
// that is.
struct twin_run *load_twin(const char *db, const char *name, GError **error);

// `compare`, where any operand names a twin result.
bool compare_twins(const struct options *options, bool gated, GError **error);
