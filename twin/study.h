// From recordings to a result.
#pragma once

#include "twin/subject.h"
#include "twin/twin.h"

// Measures what can be, and gives every other kernel its reason. For --replay, having no GPU to
// replay on is an error.
struct twin_run *archive_study(struct archive *archive, struct code *code,
                               const struct twin_request *request, GError **error);
