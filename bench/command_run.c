#include "bench/benchmark_flags.h"
#include "bench/command.h"
#include "bench/progress.h"
#include "bench/run_remarks.h"
#include "bench/runner.h"
#include "bench/session.h"
#include "results/cards.h"

#include "base/file.h"
#include "base/text.h"
#include "build_commit.h"
#include "build_info.h"
#include "report/outline.h"

enum { DEFAULT_TIMEOUT_S = 60 };

struct request {
    struct options *options;
    char **argv;
    char *device, *label, *out;
    gboolean no_counters, fixed_placement;
    gint64 seed;
    int timeout_s;
    bool display;
    GPtrArray *finished; // the runs, for the table at the end
    unsigned faults;
};

static void on_signal(int number) {
    worker_signal = number;
}

static struct run *describe_run(const struct request *request, const struct gpu_identity *gpu,
                                const struct toolchain *tools) {
    struct run *run = run_create();
    text_replace(&run->label, request->label ? request->label : "");
    run->filter = g_strdup(request->options->filter ? g_regex_get_pattern(request->options->filter)
                                                    : runner_filter());
    text_replace(&run->gpu, gpu->name);
    text_replace(&run->uuid, gpu->uuid);
    text_replace(&run->arch, text_kept("sm_%d", gpu->limits.arch));
    run->sm_count = gpu->limits.sm_count;
    run->l2_bytes = (long)gpu->limits.l2_bytes;
    text_replace(&run->driver, gpu->driver);
    text_replace(&run->ptxas, tools->ptxas_version);
    text_replace(&run->nvdisasm, tools->nvdisasm_version);
    text_replace(&run->version, BUILD_VERSION);
    text_replace(&run->commit, BUILD_COMMIT);
    g_strfreev(run->options);
    run->options = g_new0(char *, g_strv_length(request->argv));
    for (size_t i = 0; request->argv[i + 1]; i++)
        run->options[i] = g_utf8_make_valid(request->argv[i + 1], -1);
    run->seed = request->seed;
    return run;
}

static bool save_benchmark_out(GError **error) {
    const char *path = NULL;
    const char *draft = runner_output(&path);
    return !draft || file_copy(draft, path, error);
}

static bool run_device(struct request *request, struct store *store, int ordinal, int *device_count,
                       GError **error) {
    const struct progress whole = progress_new(NULL);
    struct gpu_identity gpu;
    if (!worker_identify(ordinal, &gpu, error))
        return false;
    *device_count = gpu.device_count;
    g_autoptr(Toolchain) tools = toolchain_open(request->options->ptxas, error);
    if (!tools || !toolchain_suits(tools, gpu.limits.arch, gpu.driver_release, error))
        return false;
    say("Device %d: %s (sm_%d), driver %s, ptxas %s", ordinal, gpu.name, gpu.limits.arch,
        gpu.driver, tools->ptxas_version);
    struct catalogue *catalogue = outlined_catalogue(&gpu.limits, request->options->cases, error);
    if (!catalogue)
        return false;
    struct progress progress = progress_new("Assembling");
    g_autoptr(Plan) plan =
        plan_new(catalogue, tools, (struct selection){request->options->filter, true},
                 progress_update, &progress, error);
    if (!plan)
        return false;
    g_autoptr(Run) run = describe_run(request, &gpu, tools);
    struct worker worker = {plan, ordinal, request->fixed_placement,
                            .timeout_s = request->timeout_s};
    g_autoptr(Loop) loop = loop_new(&worker, store, run);
    loop->seconds[PHASE_ASSEMBLING] = progress_seconds(&progress);
    // A second signal is not caught, and ends the program at once.
    const struct sigaction catch = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &catch, NULL);
    sigaction(SIGTERM, &catch, NULL);
    const bool ok = session_run(loop, !request->no_counters, request->display, error) &&
                    save_benchmark_out(error);
    if (loop->schedule->len)
        request->faults += remark_on_run(loop, progress_seconds(&whole));
    remark_on_store(store, request->options->db);
    if (run->cases->len)
        g_ptr_array_add(request->finished, g_steal_pointer(&run));
    if (worker_signal) // so that a shell or Slurm sees how it ended
        (void)raise(worker_signal);
    return ok;
}

static bool check_request(struct request *request, int *ordinal, GError **error) {
    guint64 number = 0;
    const bool all = request->device && g_ascii_strcasecmp(g_strstrip(request->device), "all") == 0;
    if (request->device && !all &&
        !g_ascii_string_to_unsigned(request->device, 10, 0, 1023, &number, NULL))
        return FAIL(error, STATUS_USAGE, "--device takes a number or `all`, not '%s'",
                    request->device);
    *ordinal = all ? -1 : (int)number;
    if (all && request->out)
        return FAIL(error, STATUS_USAGE, "--out holds one run, so it cannot go with --device all");
    if (request->label && !g_utf8_validate(request->label, -1, NULL))
        return FAIL(error, STATUS_USAGE, "--label is not UTF-8");
    for (char **argument = request->argv; *argument; argument++)
        if (strlen(*argument) > MAX_FIELD_BYTES)
            return FAIL(error, STATUS_USAGE, "an argument is longer than the limit of %d bytes",
                        MAX_FIELD_BYTES);
    if (request->timeout_s < 1 || request->timeout_s > 86400)
        return FAIL(error, STATUS_USAGE, "--timeout takes 1 to 86400 seconds");
    if (request->seed < 0 || request->seed > UINT32_MAX)
        return FAIL(error, STATUS_USAGE, "--seed takes 0 to %u", UINT32_MAX);
    if (request->out && !g_str_equal(request->out, "-") &&
        !file_check_replaceable(request->out, error))
        return false;
    return options_check_filter(request->options, error) &&
           benchmark_flags_apply(request->options->operands, all, &request->display, error);
}

// An ordinal of -1 means all. A device that fails does not keep the others from running; the first
// failure is the one returned.
static void run_devices(struct request *request, struct store *store, int ordinal,
                        GError **failure) {
    int count = 1;
    run_device(request, store, MAX(ordinal, 0), &count, failure);
    for (int device = 1; ordinal < 0 && device < count; device++) {
        g_autoptr(GError) later = NULL;
        if (!run_device(request, store, device, &count, *failure ? &later : failure) && later)
            say("addrbench: device %d: %s", device, later->message);
    }
}

// One CSV or JSON table holds the runs of all devices.
static bool print_finished(struct request *request, struct store *store, GError **error) {
    g_clear_pointer(&request->options->filter, g_regex_unref); // the controls are shown too
    g_clear_pointer(&request->options->filters, g_ptr_array_unref);
    FOR_EACH (struct run, run, request->finished)
        if (!request->display && !cards_pool(store, run, NULL, NULL, error))
            return false;
    if (!request->display && request->finished->len &&
        !print_results(request->finished, request->options, error))
        return false;
    if (!request->out || !request->finished->len)
        return true;
    const struct run *first = request->finished->pdata[0];
    g_autoptr(Run) run = store_load_run(store, first->id, DETAIL_FULL, error);
    return run && export_run(run, request->out, error);
}

bool command_run(char **argv, GError **error) {
    g_autoptr(GPtrArray) finished = run_array_new();
    struct request request = {
        .argv = argv, .seed = g_random_int(), .timeout_s = DEFAULT_TIMEOUT_S, .finished = finished};
    const GOptionEntry own[] = {
        {"device", 0, 0, G_OPTION_ARG_FILENAME, &request.device,
         "CUDA's number for the GPU (0), or all", "N|all"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME, &request.label, "A remark to store with the run",
         "TEXT"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &request.out, "Also write the run to a run file",
         "FILE"},
        {"no-counters", 0, 0, G_OPTION_ARG_NONE, &request.no_counters,
         "Leave out the counter proof", NULL},
        {"fixed-placement", 0, 0, G_OPTION_ARG_NONE, &request.fixed_placement,
         "Keep buffers at one address, to see what placement does", NULL},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &request.seed, "For the order of samples (random)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &request.timeout_s,
         "Give up on a case after this long (60)", "SECONDS"},
        {.long_name = NULL},
    };
    const struct syntax syntax = {
        "[--benchmark_FLAG=VALUE...]", 0, UINT_MAX,
        TAKES_FILTER | TAKES_FORMAT | TAKES_PTXAS | TAKES_CASES | TAKES_UNKNOWN, own};
    g_auto(Options) options = {.db = NULL};
    request.options = &options;
    int ordinal = 0;
    if (!options_parse(argv, &syntax, &options, error) || !check_request(&request, &ordinal, error))
        return false;
    g_autoptr(Store) store = store_open(options.db, error);
    if (!store)
        return false;
    g_autoptr(GError) failure = NULL;
    run_devices(&request, store, ordinal, &failure);
    if (!print_finished(&request, store, error))
        return false;
    if (failure)
        return FAIL(error, error_status(failure), "%s", failure->message);
    return !request.faults ||
           FAIL(error, STATUS_FAILED, "checks failed: %u; the notes in `addrbench show` say why",
                request.faults);
}
