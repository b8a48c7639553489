#include "twin/shipped.h"

#include "base/text.h"
#include "scan/scan.h"
#include "twin/subject.h"

static bool is_pending(const struct subject *subject) {
    return !subject->ptx && subject->result->state == TWIN_NOT_MEASURED && subject->image &&
           subject->image->container;
}

static long count_generic(const struct scan *scan, const struct subject *subject) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    FOR_EACH (struct function, function, scan->functions)
        if (g_str_equal(function->file, subject->image->container->name))
            g_ptr_array_add(own, function);
    g_autoptr(GPtrArray) reached = functions_named(own, subject->result->symbol);
    long count = 0;
    // Whatever it may call through a pointer is compiled into it too.
    FOR_EACH (const struct function, function, own)
        if (g_strcmp0(function->kernel, subject->result->name) == 0 ||
            g_ptr_array_find(reached, function, NULL))
            count += function->sites->len;
    return count;
}

static void classify_for(const GPtrArray *subjects, int arch) {
    g_autoptr(GPtrArray) paths = texts_new();
    g_autoptr(GString) symbols = g_string_new(NULL);
    FOR_EACH (const struct subject, subject, subjects)
        if (is_pending(subject) && subject->code.code_arch == arch) {
            g_autofree char *escaped = g_regex_escape_string(subject->result->symbol, -1);
            g_string_append_printf(symbols, "%s^%s$", symbols->len ? "|" : "", escaped);
            texts_add(paths, g_strdup(subject->image->container->path));
        }
    g_ptr_array_add(paths, NULL);
    // Too many names for one pattern only make it slower.
    g_autoptr(GRegex) pattern = g_regex_new(symbols->str, 0, 0, NULL);
    g_autoptr(Scan) scan =
        scan_files((const char *const *)paths->pdata,
                   &(struct scan_request){arch, READ_ALL, .kernel = pattern}, NULL);
    if (scan && !scan->gaps->len)
        FOR_EACH (const struct subject, subject, subjects)
            if (is_pending(subject) && subject->code.code_arch == arch &&
                !(subject->result->generic_instructions = count_generic(scan, subject)))
                subject->result->state = TWIN_EXPLICIT;
}

void shipped_classify(const GPtrArray *subjects) {
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct subject, subject, subjects)
        if (is_pending(subject) && g_hash_table_add(done, GINT_TO_POINTER(subject->code.code_arch)))
            classify_for(subjects, subject->code.code_arch);
}
