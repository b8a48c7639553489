// Runs with INVENTED figures, for testing what reads runs. Their GPU is "Invented Test Device"
// unless a test names another. All of it is freed when the test ends.
#pragma once

#include "tests/support/support.h"

// A complete run without cases. Its id is the digit twelve times, and a higher one is later.
json_t *invent_run(char digit);

// Adds a latency case with the variants "explicit" and "generic", and returns it.
json_t *invent_case(json_t *run, const char *name, double explicit_cycles, double generic_cycles);

json_t *variant_of(const json_t *record, size_t place);

// Nine samples at 2 GHz, whose median is `cycles` and whose interval is `spread` either side of it.
void invent_samples(json_t *variant, double cycles, double spread);

// Takes the samples away, and gives a verdict such as "skipped".
void invent_outcome(json_t *variant, const char *verdict, const char *note);

// `key` is "ptx_hash" or "sass_hash".
void invent_code(json_t *run, json_t *variant, const char *key, const char *text);

// Summarises the run and writes it as a run file.
void write_run(json_t *run, const char *path);

// Writes it as ID.json, and imports that into the default database.
void import_run(json_t *run);
