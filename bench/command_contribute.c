#include "bench/command.h"

#include "report/contribution_text.h"
#include "results/contribution.h"

bool command_contribute(char **argv, GError **error) {
    char *out = NULL;
    const GOptionEntry own[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out,
         "The file to write (one named after the GPU, in this folder)", "FILE"},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){"[RUN]", 0, 1, 0, own}, &options, error))
        return false;
    g_autoptr(Store) store = open_to_read(options.db, error);
    g_autoptr(Run) run =
        store ? load_run(store, options.operand_count ? options.operands[0] : "latest", DETAIL_FULL,
                         error)
              : NULL;
    if (!run)
        return false;
    if (run->origin == ORIGIN_PUBLISHED)
        return FAIL(error, STATUS_USAGE,
                    "run %s is published already; `addrbench run` measures your GPU", run->id);
    contribution_strip(run);
    const char *fault = run_invalid_variants(run) ? NULL : contribution_fault(run);
    if (fault)
        return FAIL(error, STATUS_FAILED,
                    "this run cannot be published: %s; measure again with a plain `addrbench run`",
                    fault);
    g_autofree char *name = contribution_file_name(run);
    const char *path = out ? out : name;
    if (g_str_equal(path, "-"))
        return FAIL(error, STATUS_USAGE, "--out needs a file, since what it holds is printed");
    if (!export_run(run, path, error))
        return false;
    print_owned(contribution_text(run, path));
    return true;
}
