// Run files: one run as JSON. docs/run-files.md describes the format.
#pragma once

#include "results/run.h"

enum {
    RUN_FORMAT_VERSION = 1,
    MAX_RUN_FILE_BYTES = 128 << 20,
    MAX_CASES = 50000,
    MAX_VARIANTS_PER_CASE = 64,
    MAX_SAMPLES = 100000,
    MAX_FIELD_BYTES = 4096,
};

// Reads and checks a file: its shape, its hashes, and that its summaries follow from its samples.
// Errors name the file. Whole numbers that a tool wrote as 3.0, and reals as 3, are read alike.
json_t *run_file_read(const char *path, GError **error);

// The file's text, which is the same for equal runs. The caller frees it.
char *run_file_text(const json_t *run);
