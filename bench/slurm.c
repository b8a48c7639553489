#include "bench/slurm.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/tool.h"

#include <signal.h>
#include <sys/wait.h>

#define SCRIPT_NAME "addrbench-job.sh"

// Slurm takes only a script. This one never varies: whatever the user typed arrives as arguments.
static const char SCRIPT[] =
    "#!/bin/sh\n"
    "# The database stays on the node, as SQLite is not safe on a network file system.\n"
    "scratch=$(mktemp -d) || exit 2\n"
    "trap 'rm -rf \"$scratch\"' EXIT\n"
    "trap 'exit 143' TERM\n"
    "\"$@\" --db \"$scratch/results.db\"\n";

static void job_free(void *pointer) {
    struct job *job = pointer;
    g_strfreev(job->partitions);
    g_ptr_array_unref(job->wishes);
    g_free(job);
}

// The random part keeps the file of an earlier job from passing for that of one that failed.
static struct job *add_job(GPtrArray *jobs, const char *option, const char *value) {
    struct job *job = g_new0(struct job, 1);
    job->name = text_kept("%s %s", option, value);
    g_autofree char *stem = g_strdup_printf("%.60s-%08x", job->name, g_random_int());
    job->stem = g_intern_string(g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-'));
    job->wishes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(job->wishes, g_strdup_printf("--%s=%s", option, value));
    g_ptr_array_add(jobs, job);
    return job;
}

static char *find_slurm_tool(const char *name, GError **error) {
    char *path = g_find_program_in_path(name);
    if (!path)
        error_set(error, STATUS_UNAVAILABLE,
                  "%s is not on the PATH; run this on a node from which Slurm jobs are submitted",
                  name);
    return path;
}

// Lines such as "batch up gpu:a100:4(S:0-1),gpu:t4:1".
static char *list_resources(GError **error) {
    g_autofree char *sinfo = find_slurm_tool("sinfo", error);
    char *listing = NULL;
    g_autoptr(GError) cause = NULL;
    if (sinfo && !tool_run((const char *[]){sinfo, "--noheader", "--format=%R %a %G", NULL}, NULL,
                           &listing, NULL, &cause))
        error_set(error, STATUS_UNAVAILABLE, "%s", cause->message);
    return listing;
}

// Slurm accepts a job for a partition that is down, and then queues it for ever. One that drains
// still starts those that it has.
static bool are_all_down(const char *listing, const char *partitions) {
    g_auto(GStrv) names = g_strsplit(partitions, ",", -1);
    bool down = *names;
    for (char **name = names; *name; name++) {
        g_autofree char *escaped = g_regex_escape_string(*name, -1);
        g_autofree char *line = g_strdup_printf("^%s (down|inact)", escaped);
        down &= g_regex_match_simple(line, listing, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    }
    return down;
}

// A type may be outside the default partition, so its job names every one that has it and is up.
static void add_listed_types(GPtrArray *jobs, const char *listing) {
    const GRegex *typed = regex_of("[ ,](gpu:[^:,( ]+):\\d");
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    json_auto_t *types = json_object(); // each with the set of its partitions
    for (char **line = lines; *line; line++) {
        g_autofree char *partition = g_strndup(*line, strcspn(*line, " "));
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(typed, *line, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *type = g_match_info_fetch(match, 1);
            if (!json_object_get(types, type))
                json_object_set_new(types, type, json_object());
            if (g_str_has_prefix(*line + strlen(partition), " up "))
                json_object_set(json_object_get(types, type), partition, json_true());
        }
    }
    FOR_EACH_MEMBER (type, partitions, types) {
        struct job *job = add_job(jobs, "gres", text_kept("%s:1", type));
        char **name = job->partitions = g_new0(char *, json_object_size(partitions) + 1);
        FOR_EACH_KEY (partition, partitions)
            *name++ = g_strdup(partition);
        if (!*job->partitions)
            job->obstacle = "no partition that has it is up";
    }
}

// Slurm refuses a request for a GPU on a cluster that hands out whole nodes and counts none.
static bool add_named_types(GPtrArray *jobs, const char *option, char **values, bool ask_for_gpu,
                            GError **error) {
    for (char **value = values; value && *value; value++) {
        if (!*g_strstrip(*value) || !g_utf8_validate(*value, -1, NULL))
            return FAIL(error, STATUS_USAGE, "--%s needs a name, in UTF-8", option);
        struct job *job = add_job(jobs, option, *value);
        if (ask_for_gpu)
            g_ptr_array_add(job->wishes, g_strdup("--gres=gpu:1"));
    }
    return true;
}

GPtrArray *slurm_jobs(const struct gpu_types *types, GError **error) {
    g_autofree char *listing = list_resources(error);
    if (!listing)
        return NULL;
    const bool counts_gpus = text_matches(listing, "[ ,]gpu\\b");
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(job_free);
    if (!add_named_types(jobs, "partition", types->partitions, counts_gpus, error) ||
        !add_named_types(jobs, "constraint", types->constraints, counts_gpus, error) ||
        !add_named_types(jobs, "gres", types->gres, false, error))
        return NULL;
    for (unsigned i = 0; types->partitions && types->partitions[i]; i++)
        if (are_all_down(listing, types->partitions[i]))
            ((struct job *)jobs->pdata[i])->obstacle = "it is down";
    if (!jobs->len)
        add_listed_types(jobs, listing);
    if (jobs->len)
        return g_steal_pointer(&jobs);
    error_set(error, STATUS_USAGE,
              "sinfo lists no GPU types; name each with --partition, --constraint or --gres");
    return NULL;
}

bool slurm_prepare(const char *directory, GError **error) {
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    g_autofree char *path = g_build_filename(directory, SCRIPT_NAME, NULL);
    if (strchr(absolute, '\\'))
        return FAIL(error, STATUS_USAGE, "Slurm cannot write a log in %s, as it drops backslashes",
                    absolute);
    return directory_create(directory, error) &&
           file_check_ours(path, file_has_mark(path, "# The database stays on the node"), error) &&
           file_replace(path, SCRIPT, -1, FOR_ANYONE, error);
}

// Slurm reads the whole path as a pattern, even the part that comes from the working directory.
static char *log_option(const struct job *job, const char *directory) {
    g_autofree char *absolute = realpath(directory, NULL);
    GString *option = g_string_new(NULL);
    g_string_printf(option, "--output=%s/%s.log", absolute ? absolute : directory, job->stem);
    g_string_replace(option, "%", "%%", 0);
    return g_string_free(option, false);
}

static void add_arguments(GPtrArray *argv, const char *const *arguments) {
    for (const char *const *argument = arguments; argument && *argument; argument++)
        g_ptr_array_add(argv, (char *)*argument);
}

static bool reap(struct job *job, int options, GError **error) {
    int status = -1;
    if (waitpid(job->sbatch, &status, options) == 0)
        return false;
    job->sbatch = 0;
    if (job->replies)
        (void)fclose(g_steal_pointer(&job->replies));
    if (job->obstacle)
        error_set(error, STATUS_FAILED, "job %s was cancelled, as %s", job->id, job->obstacle);
    else if (!WIFEXITED(status))
        error_set(error, STATUS_FAILED, "sbatch stopped waiting for job %s", job->id);
    else if (status != 0)
        error_set(error, STATUS_FAILED, "job %s ended with status %d", job->id,
                  WEXITSTATUS(status));
    return true;
}

// `partitions` may be NULL.
static bool submit_to(struct job *job, const char *partitions, const char *directory,
                      char *const *extra, const char *const *command, GError **error) {
    g_autofree char *sbatch = find_slurm_tool("sbatch", error);
    g_autofree char *log = log_option(job, directory);
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    add_arguments(argv, (const char *[]){sbatch, "--parsable", "--wait", "--job-name=addrbench",
                                         "--nodes=1", "--ntasks=1", log, NULL});
    g_ptr_array_extend(argv, job->wishes, NULL, NULL);
    g_autofree char *where = partitions ? g_strconcat("--partition=", partitions, NULL) : NULL;
    add_arguments(argv, (const char *[]){where, NULL});
    add_arguments(argv, (const char *const *)extra);
    g_ptr_array_add(argv, "./" SCRIPT_NAME);
    add_arguments(argv, command);
    g_ptr_array_add(argv, NULL);
    int out = -1;
    if (!sbatch ||
        !g_spawn_async_with_pipes(directory, (char **)argv->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                  NULL, NULL, &job->sbatch, NULL, &out, NULL, error))
        return false;
    job->replies = fdopen(out, "r");
    char line[256]; // "ID" or "ID;CLUSTER", after whatever a site's wrapper has to say
    while (!job->id && job->replies && fgets(line, sizeof line, job->replies))
        if (text_matches(line, "^\\d+(;.*)?$"))
            job->id = text_kept("%.*s", (int)strcspn(line, ";\n"), line);
    if (job->id && strchr(line, ';'))
        job->cluster = text_kept("--clusters=%s", g_strchomp(strchr(line, ';') + 1));
    if (job->id)
        return true;
    reap(job, 0, NULL);
    return FAIL(error, STATUS_FAILED, "sbatch did not accept it");
}

// Under EnforcePartLimits=ALL a job must fit every partition that it names, so if they are refused
// together, each is tried alone.
bool slurm_submit(struct job *job, const char *directory, char *const *extra,
                  const char *const *command, GError **error) {
    if (job->obstacle)
        return FAIL(error, STATUS_FAILED, "%s", job->obstacle);
    g_autofree char *all = job->partitions ? g_strjoinv(",", job->partitions) : NULL;
    g_autoptr(GError) cause = NULL;
    bool ok = submit_to(job, all, directory, extra, command, &cause);
    for (char **one = job->partitions; !ok && all && strchr(all, ',') && *one; one++)
        ok = submit_to(job, *one, directory, extra, command, NULL);
    return ok || FAIL(error, error_status(cause), "%s", cause->message);
}

bool slurm_has_ended(struct job *job, GError **error) {
    return reap(job, WNOHANG, error);
}

static char *ask_about(const struct job *job, const char *tool, const char *first,
                       const char *second, const char *third) {
    g_autofree char *path = find_slurm_tool(tool, NULL);
    char *reply = NULL;
    const char *const argv[] = {path, first, second, third, job->cluster, NULL};
    return path && tool_run(argv, NULL, &reply, NULL, NULL) ? reply : NULL;
}

// The reason is that of one partition only, so with several it does not show that all are closed.
void slurm_check_queued(struct job *job) {
    g_autofree char *which = g_strconcat("--jobs=", job->id, NULL);
    g_autofree char *reply = ask_about(job, "squeue", which, "--noheader", "--format=%T %P %r");
    const char *pending = reply ? strstr(reply, "PENDING ") : NULL;
    g_auto(GStrv) words = g_strsplit_set(pending ? pending : "", " \n", 4);
    if (g_strv_length(words) < 3)
        return;
    const bool several = strchr(words[1], ',');
    g_autofree char *listing = several && !job->cluster ? list_resources(NULL) : NULL;
    if (several ? !listing || !are_all_down(listing, words[1])
                : !text_matches(words[2], "^Partition(Down|Inactive|TimeLimit|Config)$"))
        return;
    g_autofree char *cancelled = ask_about(job, "scancel", job->id, "--state=PENDING", "--quiet");
    if (!cancelled)
        return;
    job->obstacle = text_kept("it cannot start in %s (%s)", words[1], words[2]);
    kill(job->sbatch, SIGTERM); // which would take up to half a minute to notice
    waitid(P_PID, (id_t)job->sbatch, &(siginfo_t){.si_pid = 0}, WEXITED | WNOWAIT);
}
