#include "bench/command.h"
#include "bench/twin_results.h"

#include "base/json.h"
#include "report/views.h"

#include <unistd.h>

static json_t *selected_rows(const json_t *rows, const struct options *options) {
    json_t *selected = json_array();
    FOR_EACH_ITEM (row, rows)
        if (options_select(options, get_text(row, "case")))
            json_array_append(selected, row);
    return selected;
}

bool print_results(const GPtrArray *runs, const struct options *options, GError **error) {
    static const char *const all[] = {
        // clang-format off
        "run", "gpu", "arch", "case", "variant", "baseline", "unit", "cost", "cost_low",
        "cost_high", "cost_ns", "gb_per_s", "ratio", "ratio_low", "ratio_high", "verdict",
        "checksum", "sass", "counters", "note", "difference", "difference_low", "difference_high",
        "instructions", "registers", "own", "checksum_kind", "disturbance", "unsteady",
        "failure", "sampled_cost_low", "sampled_cost_high", "sampled_ratio_low",
        "sampled_ratio_high", "sampled_difference_low", "sampled_difference_high", "code_hash",
        "loop_length", "cards", "card_low", "card_high", "card_cost_low", "card_cost_high",
        "on_host", "revision", NULL,
        // clang-format on
    };
    // In a pipe, the released columns keep their places.
#define BRIEF                                                                                      \
    "run", "case", "variant", "cost", "unit", "gb_per_s", "ratio", "ratio_low", "ratio_high",      \
        "verdict"
    static const char *const shown[] = {BRIEF, "cards", "card_low", "card_high", "note", NULL};
    static const char *const piped[] = {BRIEF, "note", "cards", "card_low", "card_high", NULL};
    const char *const *brief = isatty(STDOUT_FILENO) ? shown : piped;
    json_auto_t *rows = json_array();
    FOR_EACH (const struct run, run, runs) {
        json_auto_t *results = run_results(run);
        json_array_extend(rows, results);
    }
    json_auto_t *selected = selected_rows(rows, options);
    if (!options_check_rows(options, selected, error))
        return false;
    print_table(options->format,
                format_is_for_people(options->format) ? brief + (runs->len == 1) : all, selected);
    return true;
}

static bool show_twin(const struct options *options, bool narrowed, GError **error) {
    if (narrowed)
        return FAIL(error, STATUS_USAGE,
                    "--filter, --routing and --windows are not for a twin result");
    g_autoptr(TwinRun) twin = load_twin(options->db, options->operands[0], error);
    if (twin)
        print_owned(twin_output(twin, options->format));
    return twin != NULL;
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
    if (is_twin_name(options.operands[0]))
        return show_twin(&options, routing || windows || options.filter, error);
    if (windows && (routing || options.filter))
        return FAIL(error, STATUS_USAGE, "--windows cannot go with --routing or --filter");
    g_autoptr(Store) store = open_to_read(options.db, error);
    g_autoptr(Run) run = store ? load_pooled(store, options.operands[0],
                                             routing ? DETAIL_COUNTED : DETAIL_BRIEF, error)
                               : NULL;
    if (!run)
        return false;
    if (!routing && !windows) {
        g_autoptr(GPtrArray) runs = g_ptr_array_new();
        g_ptr_array_add(runs, run);
        if (run->cards < 2)
            say("No other card of this model has measured this code, so there is no range for one");
        return print_results(runs, &options, error);
    }
    json_auto_t *rows = routing ? run_routes(run) : run_windows(run);
    json_auto_t *selected = selected_rows(rows, &options);
    if (!json_array_size(rows))
        return FAIL(error, STATUS_USAGE,
                    "this run has no %s: it was filtered, or measured without %s",
                    routing ? "routes" : "window map", routing ? "counters" : "the probes");
    if (!json_array_size(selected))
        return FAIL(error, STATUS_USAGE,
                    "only some cases have a route, and --filter matches none of those");
    if (!options_check_rows(&options, selected, error))
        return false;
    print_table(options.format, routing ? routing_columns : window_columns, selected);
    return true;
}
