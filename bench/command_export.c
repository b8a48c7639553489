#include "bench/command.h"
#include "bench/twin_results.h"

#include "results/json_file.h"
#include "results/run_file.h"

static bool export_text(const char *text, const char *path, enum audience audience,
                        GError **error) {
    if (strcmp(path, "-") == 0) {
        print_owned(g_strdup(text));
        return true;
    }
    if (!json_file_write(path, text, audience, error))
        return false;
    say("Wrote %s", path);
    return true;
}

bool export_run(const struct run *run, const char *path, GError **error) {
    g_autofree char *text = run_file_text(run);
    return export_text(text, path, run_has_own_case(run) ? FOR_OWNER : FOR_ANYONE, error);
}

static bool export_twin(const struct options *options, const char *path, GError **error) {
    g_autoptr(TwinRun) twin = load_twin(options->db, options->operands[0], error);
    g_autofree char *text = twin ? twin_run_text(twin) : NULL;
    if (!text || !export_text(text, path, FOR_OWNER, error))
        return false;
    say("It holds your code: the PTX of your kernels, their names, your source paths and the "
        "command line");
    return true;
}

bool command_export(char **argv, GError **error) {
    char *out = NULL;
    const GOptionEntry own[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out,
         "The run file to write, or - for standard output", "FILE"},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){"RUN --out FILE", 1, 1, 0, own}, &options, error))
        return false;
    if (!out)
        return FAIL(error, STATUS_USAGE, "export needs --out FILE");
    if (is_twin_name(options.operands[0]))
        return export_twin(&options, out, error);
    g_autoptr(Store) store = open_to_read(options.db, error);
    g_autoptr(Run) run = store ? load_run(store, options.operands[0], DETAIL_FULL, error) : NULL;
    return run && export_run(run, out, error);
}
