#include "bench/command.h"

bool command_runs(char **argv, GError **error) {
    static const char *const brief[] = {"id",     "date",     "gpu",    "arch",          "ptxas",
                                        "origin", "complete", "filter", "superseded_by", "label",
                                        NULL};
    static const char *const all[] = {"id",
                                      "date",
                                      "gpu",
                                      "arch",
                                      "ptxas",
                                      "origin",
                                      "complete",
                                      "filter",
                                      "superseded_by",
                                      "label",
                                      "uuid",
                                      "sm_count",
                                      "l2_bytes",
                                      "sm_clock_mhz",
                                      "nvml_sm_clock_mhz",
                                      "memory_clock_mhz",
                                      "driver",
                                      "nvdisasm",
                                      "version",
                                      "commit",
                                      "seed",
                                      NULL};
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){.common = TAKES_FORMAT}, &options, error))
        return false;
    g_autoptr(Store) store = store_open(options.db, error);
    json_auto_t *runs = store ? store_runs(store, error) : NULL;
    if (runs)
        print_table(options.format, format_is_for_people(options.format) ? brief : all, runs);
    return runs != NULL;
}
