// The names of functions in device code.
#pragma once

// A symbol demangled, without the parts that nvcc derives from the source file's path: the name is
// the same wherever the code was built. The caller frees it.
char *symbol_name(const char *symbol);
