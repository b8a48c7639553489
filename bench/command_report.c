// `report` and `summary`: what runs say, on a page and on one screen.
#include "bench/command.h"
#include "bench/twin_results.h"

#include "plots/plots.h"
#include "report/charts.h"
#include "report/draft.h"
#include "report/report.h"
#include "report/summary.h"
#include "results/cards.h"
#include "results/pick.h"

enum { MOST_RUNS = 32 };

// A run that is named twice is loaded once.
static GPtrArray *load_runs(struct store *store, const struct options *options, enum detail detail,
                            GError **error) {
    if (options->operand_count > MOST_RUNS) {
        error_set(error, STATUS_USAGE, "%u runs were named, and the limit is %d",
                  options->operand_count, MOST_RUNS);
        return NULL;
    }
    g_autoptr(GPtrArray) runs = run_array_new();
    for (unsigned i = 0; i < MAX(options->operand_count, 1); i++) {
        g_autoptr(Run) run = load_pooled(store, options->operands[i], detail, error);
        if (!run || !cards_add_model(store, run, error))
            return NULL;
        if (!layout_find(&run_layout, runs, run->id))
            g_ptr_array_add(runs, g_steal_pointer(&run));
    }
    return g_steal_pointer(&runs);
}

static bool has_model(const GPtrArray *runs, const char *gpu) {
    FOR_EACH (const struct run, run, runs)
        if (run->stands_for_model && g_str_equal(run->gpu, gpu))
            return true;
    return false;
}

// One of the runs may have brought that model along. Otherwise it is loaded, and `loaded` owns it.
static struct run *model_of(struct store *store, const char *id, const GPtrArray *runs,
                            GPtrArray *loaded, GError **error) {
    FOR_EACH (const struct run, run, runs)
        if (run->model && g_str_equal(run->model->id, id))
            return run->model;
    struct run *model = cards_load_model(store, id, error);
    if (model)
        g_ptr_array_add(loaded, model);
    return model;
}

// The published models that stand beside the runs, borrowed, the first run's own first. Whoever
// names only models gets no others.
static GPtrArray *list_models(struct store *store, const GPtrArray *runs, bool named,
                              GPtrArray *loaded, GError **error) {
    bool wanted = !named;
    FOR_EACH (const struct run, run, runs)
        wanted |= !run->stands_for_model;
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_autoptr(GPtrArray) stored = wanted ? store_candidates(store, error) : run_array_new();
    if (!stored)
        return NULL;
    FOR_EACH (const struct run, run, stored) {
        if (run->origin != ORIGIN_PUBLISHED || run->filter || !run->complete ||
            has_model(runs, run->gpu) || has_model(models, run->gpu))
            continue;
        const struct run *picked = run_pick(stored, run_published_name(run), error);
        struct run *model = picked ? model_of(store, picked->id, runs, loaded, error) : NULL;
        if (!model)
            return NULL;
        const bool own = g_str_equal(model->gpu, ((const struct run *)runs->pdata[0])->gpu);
        g_ptr_array_insert(models, own ? 0 : -1, model);
    }
    return g_steal_pointer(&models);
}

bool command_summary(char **argv, GError **error) {
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){"[RUN...]", 0, UINT_MAX, TAKES_FILTER, NULL},
                       &options, error))
        return false;
    g_autoptr(Store) store = open_to_read(options.db, error);
    g_autoptr(GPtrArray) runs = store ? load_runs(store, &options, DETAIL_BRIEF, error) : NULL;
    if (!runs || !options_check_runs(&options, runs, error))
        return false;
    g_autoptr(GPtrArray) loaded = run_array_new();
    g_autoptr(GPtrArray) models =
        list_models(store, runs, options.operand_count > 0, loaded, error);
    if (models)
        print_owned(summary_text(runs, models, options.filter));
    return models;
}

static volatile sig_atomic_t interruption;

static void on_signal(int number) {
    interruption = number;
}

// A signal only asks to stop, so that it neither leaves a draft nor falls amid the moves.
static void defer_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) // as under nohup
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

static bool write_report(struct store *store, const GPtrArray *runs, const GPtrArray *twins,
                         const GRegex *filter, const char *out, GError **error) {
    bool is_private = twins->len > 0;
    FOR_EACH (struct run, run, runs) {
        run_narrow(run, filter);
        is_private |= run_has_own_case(run);
    }
    g_autoptr(Draft) draft = draft_new(out, is_private, error);
    defer_signals();
    json_auto_t *charts = draft ? charts_write(runs, draft->charts, error) : NULL;
    if (!charts)
        return false;
    g_autoptr(GError) undrawn = NULL;
    charts_draw(charts, draft->charts, &interruption, &undrawn);
    if (!report_write(&(struct report){.store = store,
                                       .runs = runs,
                                       .twins = twins,
                                       .filter = filter,
                                       .charts = charts,
                                       .directory = draft->path},
                      error))
        return false;
    if (interruption) {
        say("Interrupted: nothing was written, and %s is as it was", out);
        return true;
    }
    if (!draft_commit(draft, error))
        return false;
    g_autofree char *page = g_build_filename(out, "index.html", NULL);
    g_autofree char *folder = g_build_filename(out, "charts", NULL);
    say("Wrote %s, report.md beside it, and %s%zu charts in %s", page,
        undrawn ? "the data and scripts of " : "", json_array_size(charts), folder);
    if (is_private)
        say("It holds your code, so only you can read it. To share it, use chmod");
    g_autofree char *quoted = g_shell_quote(folder);
    return !undrawn ||
           FAIL(error, STATUS_UNAVAILABLE,
                "%s. To draw the charts later, with gnuplot 5.4 or newer: cd %s && gnuplot all.gp "
                "(or run this command again, which also puts them inside the page)",
                undrawn->message, quoted);
}

// Loads the twin results among the operands, and leaves the runs there.
static GPtrArray *take_twins(struct options *options, GError **error) {
    g_autoptr(GPtrArray) twins = g_ptr_array_new_with_free_func((GDestroyNotify)twin_run_free);
    for (unsigned i = options->operand_count; i-- > 0;) {
        if (!is_twin_name(options->operands[i]))
            continue;
        g_autoptr(TwinRun) twin = load_twin(options->db, options->operands[i], error);
        if (!twin)
            return NULL;
        if (!layout_find(&twin_run_layout, twins, twin->id))
            g_ptr_array_insert(twins, 0, g_steal_pointer(&twin));
        g_free(options->operands[i]);
        memmove(&options->operands[i], &options->operands[i + 1],
                (options->operand_count-- - i) * sizeof *options->operands);
    }
    return g_steal_pointer(&twins);
}

bool command_report(char **argv, GError **error) {
    g_autofree char *out = NULL;
    const GOptionEntry own[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "The folder to write the report to", "DIR"},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){"[RUN...] --out DIR", 0, UINT_MAX, TAKES_FILTER, own},
                       &options, error))
        return false;
    if (!out || !*out)
        return FAIL(error, STATUS_USAGE, "report needs a folder to write to: --out DIR");
    g_autoptr(GPtrArray) twins = take_twins(&options, error);
    g_autoptr(Store) store = twins ? open_to_read(options.db, error) : NULL;
    g_autoptr(GPtrArray) runs = store ? load_runs(store, &options, DETAIL_COUNTED, error) : NULL;
    const bool ok = runs && options_check_runs(&options, runs, error) &&
                    write_report(store, runs, twins, options.filter, out, error);
    if (interruption) { // so that a shell sees how it ended
        (void)signal(interruption, SIG_DFL);
        (void)raise(interruption);
    }
    return ok;
}
