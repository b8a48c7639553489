#include "bench/twin_results.h"

#include "report/twin_result.h"
#include "report/twin_text.h"

char *twin_output(const struct twin_run *run, enum format format) {
    g_autoptr(GPtrArray) remarks = twin_remarks(run);
    FOR_EACH (const char, remark, remarks)
        if (!format_is_for_people(format))
            say("%s", remark);
    return twin_result_text(run, format);
}

struct twin_run *load_twin(const char *db, const char *name, GError **error) {
    g_autoptr(Store) store = open_to_read(db, error);
    struct twin_run *run = store ? store_load_twin(store, name, error) : NULL;
    if (run)
        say("Using %s: %s on the %s, %.10s%s", run->id, run->command[0], run->gpu, run->date,
            run->imported ? ", imported" : "");
    return run;
}

bool compare_twins(const struct options *options, bool gated, GError **error) {
    char *const *names = options->operands;
    if (options->operand_count != 2 || !is_twin_name(names[0]) || !is_twin_name(names[1]))
        return FAIL(error, STATUS_USAGE, "a twin result is compared with one other twin result");
    if (gated)
        return FAIL(error, STATUS_USAGE, "--fail-on-change, --strict and --penalty are for runs");
    g_autoptr(TwinRun) before = load_twin(options->db, names[0], error);
    g_autoptr(TwinRun) after = before ? load_twin(options->db, names[1], error) : NULL;
    if (!after)
        return false;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (int i = 0; i < 2; i++)
        FOR_EACH (const struct twin_kernel, kernel, (i ? after : before)->kernels)
            g_ptr_array_add(kernels, kernel->name);
    if (!options_check_names(options, kernels, error))
        return false;
    print_owned(twin_comparison_text(before, after, options->filter, options->format));
    return true;
}
