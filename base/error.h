// Errors are GError values whose code is the exit status that they deserve.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,      // a check or gate failed
    STATUS_USAGE = 2,       // bad usage or input
    STATUS_UNAVAILABLE = 3, // no usable GPU, or a required tool is missing
};

// Sets *error, unless error is NULL.
void error_set(GError **error, enum status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

// error_set() as an expression that is false, for `return FAIL(...)`.
#define FAIL(...) (error_set(__VA_ARGS__), false)

// The exit status for any error. GLib's own (a file, an option, a pattern) are bad input.
enum status error_status(const GError *error);
