// Streams a cubin through nvdisasm. The listing is never held whole.
#pragma once

#include "base/error.h"
#include "scan/function.h"

// Adds its functions to an array from functions_new(). `cubin` is an absolute path.
bool disassemble(const char *cubin, GPtrArray *functions, GError **error);
