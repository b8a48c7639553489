#include "bench/compare_architectures.h"

#include "base/json.h"
#include "base/text.h"
#include "report/architectures.h"

bool is_architecture(const char *operand) {
    return g_regex_match_simple("^\\s*sm_?\\d", operand, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

// A filter may select a case that the catalogue has, and the table does not.
static bool check_filters(const struct options *options, const json_t *instructions,
                          GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_ITEM (variant, json_object_get(instructions, "variants"))
        g_ptr_array_add(names, (char *)get_text(variant, "case"));
    const char *idle = pattern_unmatched(options->filters, names);
    return !idle ||
           (options_check_filter(options, error) &&
            FAIL(error, STATUS_USAGE,
                 "no case in the table of instructions matches '%s'; it leaves out sweeps and host "
                 "calls, but `addrbench sass --arch all --filter` compiles any case",
                 idle));
}

bool compare_architectures(const struct options *options, bool all, bool brief, bool gated,
                           GError **error) {
    g_autoptr(GPtrArray) names = texts_new();
    for (char **operand = options->operands; *operand; operand++) {
        int arch = 0;
        if (!is_architecture(*operand))
            return FAIL(error, STATUS_USAGE,
                        "'%s' is not an architecture: compare takes either runs, which were "
                        "measured, or architectures such as sm_80 sm_90, which were compiled for",
                        *operand);
        if (!arch_parse(*operand, &arch, error))
            return false;
        texts_add(names, g_strdup_printf("sm_%d", arch));
    }
    if (names->len < 2)
        return FAIL(error, STATUS_USAGE, "%s is compared with itself", (char *)names->pdata[0]);
    if (gated)
        return FAIL(error, STATUS_USAGE, "the gate needs runs: architectures have no figures");
    g_ptr_array_add(names, NULL);
    g_autofree char *path = instructions_path();
    json_auto_t *instructions = instructions_read(path, error);
    if (!instructions || !check_filters(options, instructions, error))
        return false;
    char *text = architectures_text(instructions, (const char *const *)names->pdata,
                                    options->filter, options->format, all, brief, error);
    if (text)
        print_owned(text);
    return text != NULL;
}

bool suggest_architectures(const struct options *options, const char *missing, GError **error) {
    g_autoptr(GPtrArray) names = texts_new();
    for (char **operand = options->operands; *operand; operand++)
        if (architecture_of_gpu(*operand))
            texts_add(names, g_strdup_printf("sm_%d", architecture_of_gpu(*operand)));
    const bool known = names->len > 1 && architecture_of_gpu(missing);
    g_autofree char *archs = texts_join(names, " ", G_MAXUINT);
    g_autoptr(GError) cause = g_steal_pointer(error);
    return FAIL(error, error_status(cause),
                "%s. Where a GPU has no run, %s`addrbench compare %s` lists what compiles "
                "differently. If you have that GPU, `addrbench run --out run.json` makes a run to "
                "import or to contribute: see docs/contributing.md",
                cause->message, known ? "" : "a command such as ", known ? archs : "sm_80 sm_90");
}
