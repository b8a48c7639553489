#include "scan/symbol.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

// From the C++ ABI. <cxxabi.h> is not C.
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

// Separate compilation calls a static function __nv_static_N_, N characters, "_" and its symbol.
static const char *without_module(const char *symbol) {
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(symbol, prefix))
        return symbol;
    char *module = NULL;
    const size_t length = strtoul(symbol + strlen(prefix), &module, 10);
    return length < strlen(module) && module[length + 1] == '_' ? module + length + 2 : symbol;
}

char *symbol_name(const char *symbol) {
    // ptxas calls its copy of a function inside a kernel $kernel$function.
    const char *second = *symbol == '$' ? strchr(symbol + 1, '$') : NULL;
    g_autofree char *own = g_strdup(without_module(second ? second + 1 : symbol));
    own[strcspn(own, "$")] = '\0';
    // Without the test, a C function called "f" would come back as the type "float".
    char *demangled = g_str_has_prefix(own, "_Z") ? __cxa_demangle(own, NULL, NULL, NULL) : NULL;
    char *name = g_utf8_make_valid(demangled ? demangled : own, -1);
    free(demangled);
    // A function of internal linkage sits in a namespace such as
    // _INTERNAL_7aa0438c_4_b_cu_3308b981.
    for (char *at = name; (at = strstr(at, "_INTERNAL_"));) {
        const char *end = at + strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
        if (g_str_has_prefix(end, "::") && (at == name || !g_ascii_isalnum(at[-1])))
            memmove(at, end + 2, strlen(end + 2) + 1);
        else
            at++;
    }
    return name;
}
