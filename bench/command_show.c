#include "bench/command.h"

#include "results/views.h"

static json_t *selected_rows(const json_t *rows, const struct options *options) {
    json_t *selected = json_array();
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (rows, i, row)
        if (options_select(options, get_text(row, "case")))
            json_array_append(selected, row);
    return selected;
}

bool print_results(struct store *store, const json_t *runs, const struct options *options,
                   GError **error) {
    static const char *const all[] = {
        "run",       "gpu",       "arch",       "case",           "variant",         "baseline",
        "unit",      "cost",      "cost_low",   "cost_high",      "cost_ns",         "gb_per_s",
        "ratio",     "ratio_low", "ratio_high", "verdict",        "checksum",        "sass",
        "counters",  "note",      "difference", "difference_low", "difference_high", "instructions",
        "registers", NULL};
    static const char *const brief[] = {"run",        "case",     "variant", "cost",
                                        "unit",       "gb_per_s", "ratio",   "ratio_low",
                                        "ratio_high", "verdict",  "note",    NULL};
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_auto_t *results = store_results(store, get_text(json_array_get(runs, i), "id"), error);
        if (!results)
            return false;
        json_array_extend(rows, results);
    }
    json_auto_t *selected = selected_rows(rows, options);
    if (options->filter && !json_array_size(selected))
        return options_nothing_selected(options, error);
    print_table(options->format,
                format_is_for_people(options->format) ? brief + (json_array_size(runs) == 1) : all,
                selected);
    return true;
}

bool command_show(char **argv, GError **error) {
    gboolean routing = false;
    gboolean windows = false;
    const GOptionEntry own[] = {
        {"routing", 0, 0, G_OPTION_ARG_NONE, &routing, "Show which units each access reached",
         NULL},
        {"windows", 0, 0, G_OPTION_ARG_NONE, &windows, "Show the window map", NULL},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){"[RUN]", 0, 1, TAKES_FILTER | TAKES_FORMAT, own},
                       &options, error))
        return false;
    if (windows && (routing || options.filter))
        return FAIL(error, STATUS_USAGE, "--windows cannot go with --routing or --filter");
    g_autoptr(Store) store = store_open(options.db, error);
    json_auto_t *run = store ? load_named_run(store, options.operands[0],
                                              routing ? DETAIL_FULL : DETAIL_BRIEF, error)
                             : NULL;
    if (!run)
        return false;
    if (!routing && !windows) {
        json_auto_t *runs = json_pack("[O]", run);
        return print_results(store, runs, &options, error);
    }
    json_auto_t *rows = routing ? routing_rows(run) : window_rows(run);
    json_auto_t *selected = selected_rows(rows, &options);
    if (!json_array_size(selected))
        return FAIL(error, STATUS_USAGE,
                    "this run has no %s: it was filtered, or measured without %s",
                    routing ? "such routes" : "window map", routing ? "counters" : "the probes");
    print_table(options.format, routing ? routing_columns : window_columns, selected);
    return true;
}
