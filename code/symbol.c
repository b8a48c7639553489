#include "code/symbol.h"

#include "base/text.h"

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

// Numba mangles a module and a function as namespaces, and tags them with "v", a number, and its
// options. It writes a byte that C does not allow in a name as "_c3". NULL for any other symbol.
static char *numba_name(const char *symbol) {
    char *at = (char *)symbol + (g_str_has_prefix(symbol, "_ZN") ? 3 : 0);
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t length = 0;
         at > symbol && (length = g_ascii_isdigit(*at) ? strtoul(at, &at, 10) : 0) &&
         length < strlen(at);
         at += length)
        g_string_append_len(g_string_truncate(name, 0), at, (gssize)length);
    if (!name->len || !text_matches(at, "^B\\d+v\\d+B\\d"))
        return NULL;
    g_autofree char *escaped =
        g_regex_replace(regex_of("_([89a-f][0-9a-f])"), name->str, -1, 0, "%\\1", 0, NULL);
    g_autofree char *decoded = g_uri_unescape_string(escaped, NULL);
    return g_utf8_make_valid(decoded && g_utf8_validate(decoded, -1, NULL) ? decoded : name->str,
                             -1);
}

char *symbol_name(const char *symbol) {
    // ptxas calls its copy of a function inside a kernel $kernel$function.
    const char *second = *symbol == '$' ? strchr(symbol + 1, '$') : NULL;
    g_autofree char *own = g_strdup(without_module(second ? second + 1 : symbol));
    own[strcspn(own, "$")] = '\0';
    char *python = numba_name(own);
    if (python)
        return python;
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

char *name_without_tags(const char *name) {
    // The second is for a symbol that is too long to demangle, and the last two leave of a Numba
    // kernel's whole name, as an older baseline has it, what symbol_name() gives.
    static const char pattern[] = "\\d*(CUB|THRUST|_V)_\\d{6}(_SM)?(_\\d{3,4}[af]?)*(_NS)?(::)?|"
                                  "\\d+_(GLOBAL__N_|INTERNAL)_[0-9a-f]{8}_\\d+_\\w+?_[0-9a-f]{8}|"
                                  "^[^[]*::(?=\\w+\\[abi:v\\d+\\]\\[abi:)|\\[abi:v\\d+\\]\\[abi:.*";
    return g_regex_replace_literal(regex_of(pattern), name, -1, 0, "", 0, NULL);
}

// Leaves "<...>" or "(...)" of each outermost pair of brackets that holds more than `most` bytes.
static char *fold_brackets(const char *name, const char pair[2], size_t most) {
    GString *out = g_string_new(NULL);
    size_t opened = 0;
    for (int depth = 0; *name; name++) {
        if (*name == pair[1] && depth && --depth == 0 && out->len - opened > most)
            g_string_append(g_string_truncate(out, opened), "...");
        g_string_append_c(out, *name);
        if (*name == pair[0] && depth++ == 0)
            opened = out->len;
    }
    return g_string_free(out, false);
}

const char *name_shortened(const char *name) {
    enum { LONGEST = 72, LONGEST_ARGUMENTS = 20 };
    g_autofree char *bare = name_without_tags(name + (g_str_has_prefix(name, "void ") ? 5 : 0));
    g_autofree char *folded =
        fold_brackets(bare, "()", strlen(bare) > LONGEST ? LONGEST_ARGUMENTS : LONGEST);
    g_autofree char *brief =
        fold_brackets(folded, "<>", strlen(folded) > LONGEST ? LONGEST_ARGUMENTS : LONGEST);
    const long excess = g_utf8_strlen(brief, -1) - LONGEST;
    return excess > 0 ? text_kept("...%s", g_utf8_offset_to_pointer(brief, excess + 3))
                      : g_intern_string(brief);
}

char *name_of_template(const char *name) {
    g_autofree char *bare = name_without_tags(name);
    g_autofree char *folded = fold_brackets(bare, "<>", 0);
    return fold_brackets(folded, "()", 0);
}
