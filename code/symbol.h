// The names of functions in device code.
#pragma once

// A symbol demangled, without the parts that nvcc derives from the source file's path: the name is
// the same wherever the code was built. A Numba kernel gets its name in Python, such as "jacobi".
// The caller frees it.
char *symbol_name(const char *symbol);

// Such a name without the namespaces in which CUB and Thrust spell their version and the build's
// list of architectures. The caller frees it.
char *name_without_tags(const char *name);

// For a terminal: without long lists of arguments. Interned.
const char *name_shortened(const char *name);

// What the instances of a template have in common. The caller frees it.
char *name_of_template(const char *name);
