#include "base/text.h"
#include "bench/command.h"
#include "bench/slurm.h"

typedef struct survey {
    struct options options;
    struct gpu_types types;
    char **sbatch;
    char *out, *label, *program;
    gboolean no_counters, report;
    GPtrArray *ids;      // of the runs that came back
    GPtrArray *failures; // a line for each job that failed
} Survey;

static void survey_clear(struct survey *survey) {
    options_clear(&survey->options);
    g_ptr_array_unref(survey->ids);
    g_ptr_array_unref(survey->failures);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

// The jobs run in another folder. A bare name is left for the node's PATH.
static void make_absolute(char **path) {
    g_autofree char *given = *path && strchr(*path, '/') ? *path : NULL;
    if (given)
        *path = g_canonicalize_filename(given, NULL);
}

// A mistake should not have to wait in the queue to be found.
static bool check_survey(struct survey *survey, GError **error) {
    if (!survey->out || !*survey->out)
        return FAIL(error, STATUS_USAGE, "slurm needs --out DIR, a folder that the nodes share");
    if (survey->label && !g_utf8_validate(survey->label, -1, NULL))
        return FAIL(error, STATUS_USAGE, "--label is not UTF-8");
    for (char **option = survey->sbatch; option && *option; option++)
        if (**option != '-')
            return FAIL(error, STATUS_USAGE,
                        "--sbatch takes one option, as in --sbatch=--time=10, not '%s'", *option);
    if (!survey->program && !(survey->program = g_file_read_link("/proc/self/exe", error)))
        return false;
    make_absolute(&survey->program);
    make_absolute(&survey->options.ptxas);
    return options_check_filter(&survey->options, error);
}

// Nothing is added for a NULL value.
static void add_option(GPtrArray *arguments, const char *prefix, const char *value) {
    if (value)
        g_ptr_array_add(arguments, g_strconcat(prefix, value, NULL));
}

static void submit(struct survey *survey, struct job *job) {
    const GRegex *filter = survey->options.filter;
    g_autoptr(GPtrArray) run = texts_new();
    add_option(run, "", survey->program);
    add_option(run, "", "run");
    add_option(run, "--out=", text_kept("%s.json", job->stem));
    add_option(run, "--label=", survey->label ? survey->label : job->name);
    add_option(run, "--filter=", filter ? g_regex_get_pattern(filter) : NULL);
    add_option(run, "--ptxas=", survey->options.ptxas);
    add_option(run, "", survey->no_counters ? "--no-counters" : NULL);
    g_ptr_array_add(run, NULL);
    g_autoptr(GError) error = NULL;
    if (slurm_submit(job, survey->out, survey->sbatch, (const char *const *)run->pdata, &error))
        say("Submitted job %s for %s", job->id, job->name);
    else
        sentences_add(survey->failures, "%s: %s", job->name, error->message);
}

// A job whose checks failed still leaves a run, and the run's notes say what went wrong.
static void collect(struct survey *survey, struct store *store, struct job *job) {
    g_autofree char *stem = g_build_filename(survey->out, job->stem, NULL);
    g_autofree char *file = g_strconcat(stem, ".json", NULL);
    g_autoptr(GError) error = NULL;
    if (!slurm_has_ended(job, &error))
        return;
    if (job->obstacle) { // it never ran, and has no log
        sentences_add(survey->failures, "%s: %s", job->name, error->message);
        return;
    }
    json_auto_t *outcomes =
        store_import(store, (const char *[]){file, NULL}, error ? NULL : &error);
    remark_on_store(store, survey->options.db);
    if (outcomes) {
        job->run = g_intern_string(get_text(json_array_get(outcomes, 0), "id"));
        say("Imported run %s from job %s (%s)", job->run, job->id, job->name);
    }
    if (error)
        sentences_add(survey->failures, "%s: %s; see %s.log", job->name, error->message, stem);
}

// Imports each run as its job ends. Slurm is asked about the others less and less often.
static void collect_all(struct survey *survey, struct store *store, const GPtrArray *jobs) {
    enum { TICK_US = 100000, FIRST_QUERY_TICKS = 20, LONGEST_PAUSE_TICKS = 600 };
    for (unsigned tick = 0, query = FIRST_QUERY_TICKS, waiting = 1; waiting; tick++) {
        g_usleep(TICK_US);
        waiting = 0;
        FOR_EACH (struct job, job, jobs) {
            if (job->sbatch && tick == query)
                slurm_check_queued(job);
            if (job->sbatch)
                collect(survey, store, job);
            waiting += job->sbatch != 0;
        }
        query += tick == query ? MIN(query, LONGEST_PAUSE_TICKS) : 0;
    }
    FOR_EACH (const struct job, job, jobs)
        if (job->run)
            g_ptr_array_add(survey->ids, g_strdup(job->run));
}

// Runs another command on the runs that came back.
static bool hand_over(const struct survey *survey, command *run, const char *name,
                      const char *option, const char *value, GError **error) {
    g_autoptr(GPtrArray) argv = texts_new();
    add_option(argv, "", name);
    for (unsigned i = 0; i < survey->ids->len; i++)
        add_option(argv, "", survey->ids->pdata[i]);
    add_option(argv, "--db=", survey->options.db);
    add_option(argv, option, value);
    g_ptr_array_add(argv, NULL);
    return run((char **)argv->pdata, error);
}

static bool present(const struct survey *survey, GError **error) {
    g_autofree char *folder = g_build_filename(survey->out, "report", NULL);
    if (survey->ids->len == 1)
        say("Only one run came back, so there is nothing to compare");
    return (survey->ids->len < 2 || hand_over(survey, command_compare, "compare", "--format=",
                                              format_name(survey->options.format), error)) &&
           (!survey->report || !survey->ids->len ||
            hand_over(survey, command_report, "report", "--out=", folder, error));
}

static bool survey_run(struct survey *survey, GError **error) {
    g_autoptr(GPtrArray) jobs = slurm_jobs(&survey->types, error);
    g_autoptr(Store) store = jobs ? store_open(survey->options.db, error) : NULL;
    if (!store || !slurm_prepare(survey->out, error))
        return false;
    for (unsigned i = 0; i < jobs->len; i++)
        submit(survey, jobs->pdata[i]);
    if (survey->failures->len < jobs->len)
        say("Waiting. If this is interrupted the jobs go on, and leave their run files in %s for "
            "`addrbench import`.",
            survey->out);
    collect_all(survey, store, jobs);
    const bool presented = present(survey, error);
    (void)fflush(stdout);
    FOR_EACH (const char, failure, survey->failures)
        say("FAILED %s", failure);
    return presented &&
           (!survey->failures->len ||
            FAIL(error, STATUS_FAILED, "%u of %u jobs failed", survey->failures->len, jobs->len));
}

bool command_slurm(char **argv, GError **error) {
    g_auto(Survey) survey = {.ids = texts_new(), .failures = texts_new()};
    const GOptionEntry own[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &survey.out,
         "A folder that the nodes share, for run files and logs", "DIR"},
        {"partition", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &survey.types.partitions,
         "A job in this partition; repeat for each GPU type", "NAME"},
        {"constraint", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &survey.types.constraints,
         "A job on a node with these features; likewise", "FEATURES"},
        {"gres", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &survey.types.gres,
         "A job with this resource, such as gpu:a100:1; likewise", "GRES"},
        {"sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &survey.sbatch,
         "For every job, as in --sbatch=--time=10; may be repeated", "OPTION"},
        {"program", 0, 0, G_OPTION_ARG_FILENAME, &survey.program,
         "The addrbench that the nodes run (this one)", "PATH"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME, &survey.label,
         "A remark to store with each run (its GPU type)", "TEXT"},
        {"no-counters", 0, 0, G_OPTION_ARG_NONE, &survey.no_counters, "Leave out the counter proof",
         NULL},
        {"report", 0, 0, G_OPTION_ARG_NONE, &survey.report, "Also write a report in DIR/report",
         NULL},
        {.long_name = NULL},
    };
    const struct syntax syntax = {"--out DIR", 0, 0, TAKES_FILTER | TAKES_FORMAT | TAKES_PTXAS,
                                  own};
    return options_parse(argv, &syntax, &survey.options, error) && check_survey(&survey, error) &&
           survey_run(&survey, error);
}
