// What the tests share. Every test runs in a scratch folder of its own, which is its working
// directory and holds its default database.
#pragma once

#include "base/error.h"
#include "base/json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state G_GNUC_UNUSED)
#define IN_SCRATCH(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int scratch_enter(void **state);

// Also unsets the SCRIPTED_ variables, and frees what the functions below returned.
int scratch_leave(void **state);

struct outcome {
    int status; // the exit status, or 128 plus the signal
    const char *out, *err;
};

// Runs a program, found on the PATH, to its end. The arguments end with NULL.
struct outcome run_program(const char *const *argv);

// The real program, with the published runs; and the one with the scripted device and without them.
#define ADDRBENCH(...) run_program((const char *[]){ADDRBENCH_PROGRAM, __VA_ARGS__, NULL})
#define SCRIPTED(...) run_program((const char *[]){SCRIPTED_PROGRAM, __VA_ARGS__, NULL})

// Sets a line of the scripted device's script (tests/scripted/device.c).
void script(const char *name, const char *value);

// These fail the test rather than return NULL.
json_t *parse_json(const char *text);
const char *read_text(const char *path);
void write_text(const char *path, const char *text);

// The standard output of a command that must succeed, as JSON.
json_t *json_of(struct outcome outcome);

// A row of `show --format json`.
json_t *result_row(const json_t *rows, const char *name, const char *variant);

#define assert_contains(text, part) assert_search(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) assert_search(text, part, false, __FILE__, __LINE__)
#define assert_near(value, expected, slack)                                                        \
    assert_within(value, expected, slack, __FILE__, __LINE__)
#define assert_exit(outcome, expected) assert_status(outcome, expected, __FILE__, __LINE__)

// The command ended with this status, and its message names this cause.
#define assert_refused(command, expected, cause)                                                   \
    assert_contains(assert_exit(command, expected).err, cause)

void assert_search(const char *text, const char *part, bool wanted, const char *file, int line);
void assert_within(double value, double expected, double slack, const char *file, int line);
struct outcome assert_status(struct outcome outcome, int expected, const char *file, int line);
