// A twin result in words and rows, for the terminal, the report and citations alike. The caller
// frees what these return, unless it is const.
#pragma once

#include "report/figures.h"
#include "report/prose.h"
#include "results/twin.h"

// Such as "47.1 µs".
const char *time_text(double ns);

// The command line, quoted as a shell would need it.
const char *twin_command_text(const struct twin_run *run);

// Whether a kernel gets a paragraph of its own. The others are only counted.
bool twin_kernel_is_shown(const struct twin_run *run, const struct twin_kernel *kernel);

// What is known of a kernel, as rows of {"label", "text"}.
json_t *twin_kernel_facts(const struct twin_run *run, const struct twin_kernel *kernel);

// Its source lines, for people.
extern const char *const twin_line_columns[];
json_t *twin_line_rows(const struct twin_kernel *kernel);

// For programs: a row for each line of each kernel, or for the kernel alone if it has none.
extern const char *const twin_columns[];
json_t *twin_rows(const struct twin_run *run);

// Sentences on the kernels that are not shown, and on whatever limits the result.
GPtrArray *twin_notes(const struct twin_run *run);

// How much of the program's GPU time a fix would save.
const char *twin_sentence(const struct twin_run *run);

// The notes, and then that sentence.
GPtrArray *twin_remarks(const struct twin_run *run);

// That sentence with its source, for a review; or the same of one measured kernel.
char *twin_citation(const struct twin_run *run, const struct twin_kernel *kernel,
                    enum markup markup);
