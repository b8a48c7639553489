#include "bench/command.h"
#include "bench/compare_architectures.h"
#include "bench/compare_gate.h"
#include "bench/twin_results.h"
#include "report/compare_text.h"
#include "results/cards.h"
#include "results/pick.h"

#include <unistd.h>

// Without the option, the least change that can be shown.
static bool parse_limit(char *text, double *percent, GError **error) {
    *percent = 100 * SAME_WITHIN;
    if (!text)
        return true;
    char *end = NULL;
    *percent = g_ascii_strtod(g_strstrip(text), &end);
    const char *rest = end + strspn(end, " ");
    if (end == text || !isfinite(*percent) || *percent < 0 || (*rest && strcmp(rest, "%") != 0))
        return FAIL(error, STATUS_USAGE,
                    "--fail-on-change takes a percentage such as 2.5, not '%s'", text);
    return true;
}

// A gate that passes must have judged the run that the user meant, against another. On an H100,
// `h100` and `latest` are easily one run.
static bool check_choices(const GPtrArray *stored, GPtrArray *chosen, char *const *names,
                          const bool *models, bool gated, GError **error) {
    for (unsigned i = 1; i < chosen->len; i++) {
        const struct run *run = chosen->pdata[i];
        const struct run *rival = gated ? run_rival(stored, names[i], run, chosen) : NULL;
        if (rival)
            return FAIL(error, STATUS_USAGE,
                        "'%s' is run %s, but run %s was %s after it; name the one that the gate "
                        "should judge by its id",
                        names[i], run->id, rival->id, origin_names[rival->origin]);
        if (run == chosen->pdata[0] && gated)
            return FAIL(error, STATUS_USAGE,
                        "'%s' and '%s' are both run %s, so the gate would check nothing; name two "
                        "runs by their ids from `addrbench runs`",
                        names[0], names[i], run->id);
        if (run == chosen->pdata[0] && models[i] == models[0])
            say("Warning: run %s is compared with itself. A GPU's name with `published`, such as "
                "published-h100, names the published figures even if you have a run of your own",
                run->id);
    }
    return true;
}

// Only the reference and one later run are held at a time.
struct comparison {
    struct store *store;
    const GPtrArray *chosen; // the runs, with only their controls
    const bool *models;      // whether each stands for its model
    struct run *reference;
    struct comparison_scope scope;
};

static struct run *load_chosen(struct store *store, const struct run *chosen, bool model,
                               GError **error) {
    struct run *run = store_load_run(store, chosen->id, DETAIL_BRIEF, error);
    if (run)
        run->stands_for_model = model;
    return run;
}

// A card is judged by the others of its model, so it must not widen the other run's range. But a
// published card is one of those that say how far cards differ.
static const char *card_on_trial(const struct run *run) {
    return run->origin == ORIGIN_PUBLISHED ? NULL : run->uuid;
}

static bool pool_both(struct store *store, struct run *before, struct run *after, GError **error) {
    if (!cards_differ(before, after))
        return !before->stands_for_model || (cards_pool(store, before, NULL, NULL, error) &&
                                             cards_pool(store, after, NULL, NULL, error));
    return cards_pool(store, before, NULL, card_on_trial(after), error) &&
           cards_pool(store, after, NULL, card_on_trial(before), error);
}

static GPtrArray *pairs_of(const struct comparison *comparison, unsigned index, struct run **later,
                           GError **error) {
    *later = load_chosen(comparison->store, comparison->chosen->pdata[index],
                         comparison->models[index], error);
    return *later && pool_both(comparison->store, comparison->reference, *later, error)
               ? compare_runs(comparison->reference, *later, comparison->scope)
               : NULL;
}

// Each --filter must select something, which shows before anything is printed.
static bool check_filters(const struct comparison *comparison, const struct options *options,
                          GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 1; i < comparison->chosen->len && pattern_unmatched(options->filters, names);
         i++) {
        g_autoptr(Run) later = NULL;
        g_autoptr(GPtrArray) pairs = pairs_of(comparison, i, &later, error);
        if (!pairs)
            return false;
        FOR_EACH (const struct pair, pair, pairs)
            g_ptr_array_add(names, g_strdup(pair_subject(pair)->c->name));
    }
    return options_check_names(options, names, error);
}

static bool print_comparison(const struct comparison *comparison, struct comparison_style style,
                             struct gate *gate, GError **error) {
    const bool for_people = format_is_for_people(style.format);
    size_t row_count = 0;
    gate_add(gate, comparison->reference, NULL);
    for (unsigned i = 1; i < comparison->chosen->len; i++) {
        g_autoptr(Run) later = NULL;
        g_autoptr(GPtrArray) pairs = pairs_of(comparison, i, &later, error);
        if (!pairs)
            return false;
        gate_add(gate, later, pairs);
        json_auto_t *rows = json_array();
        for (unsigned p = 0; !for_people && p < pairs->len; p++)
            json_array_append_new(rows, pair_row(pairs->pdata[p]));
        print_owned(for_people ? comparison_text(style, comparison->reference, later, pairs)
                               : table_part(style.format, compare_columns, rows, &row_count));
    }
    print_owned(
        style.brief
            ? g_strdup(
                  "--all lists every variant that changed, and how the runs' provenance differs.\n")
        : for_people ? provenance_text(style.format, comparison->chosen)
                     : table_part(style.format, compare_columns, NULL, &row_count));
    (void)fflush(stdout); // the gate's lines follow the table, also in a log of both streams
    return true;
}

bool command_compare(char **argv, GError **error) {
    char *limit = NULL;
    gboolean all = false;
    gboolean strict = false;
    gboolean penalty = false;
    const GOptionEntry own[] = {
        {"fail-on-change", 0, 0, G_OPTION_ARG_FILENAME, &limit,
         "Exit with 1 on a larger change, or if a result was lost", "PERCENT"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &strict,
         "Also exit with 1 where that gate (1% unless given) is inconclusive", NULL},
        {"penalty", 0, 0, G_OPTION_ARG_NONE, &penalty,
         "Compare only each twin's ratio to its baseline, not the costs", NULL},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "List everything, on a terminal too", NULL},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    double percent = NAN;
    if (!options_parse(argv,
                       &(struct syntax){"RUN RUN... | ARCH ARCH...", 2, UINT_MAX,
                                        TAKES_FILTER | TAKES_FORMAT, own},
                       &options, error) ||
        !parse_limit(limit, &percent, error))
        return false;
    const bool gated = limit || strict;
    const bool brief =
        options.format == FORMAT_TABLE && !all && !options.filter && isatty(STDOUT_FILENO);
    if (options_any_operand(&options, is_twin_name))
        return compare_twins(&options, gated || penalty, error);
    if (options_any_operand(&options, is_architecture))
        return compare_architectures(&options, all, brief, gated || penalty, error);
    g_autoptr(Store) store = open_to_read(options.db, error);
    g_autoptr(GPtrArray) stored = store ? store_runs(store, error) : NULL;
    if (!stored)
        return false;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autofree bool *models = g_new0(bool, options.operand_count);
    for (char **name = options.operands; *name; name++) {
        const struct run *run = run_pick(stored, *name, error);
        if (!run)
            return suggest_architectures(&options, *name, error);
        remark_on_choice(run);
        models[chosen->len] = run_names_model(stored, *name, run);
        g_ptr_array_add(chosen, (struct run *)run);
    }
    if (!check_choices(stored, chosen, options.operands, models, gated, error))
        return false;
    g_autoptr(Run) reference = load_chosen(store, chosen->pdata[0], models[0], error);
    const struct comparison comparison = {
        store, chosen, models, reference, {options.filter, penalty}};
    g_auto(Gate) gate = gate_new(percent, strict);
    return reference && check_filters(&comparison, &options, error) &&
           print_comparison(
               &comparison,
               (struct comparison_style){options.format, all, brief && !gated, penalty}, &gate,
               error) &&
           (!gated || gate_check(&gate, error));
}
