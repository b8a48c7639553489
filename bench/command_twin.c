#include "base/file.h"
#include "bench/command.h"
#include "bench/twin_results.h"
#include "build_commit.h"
#include "build_info.h"
#include "twin/twin.h"

#include <sys/resource.h>
#include <sys/wait.h>

typedef struct request {
    char *timeout_text, *memory_text, *output, *record, *replay, *with;
    char **kernel_texts, **ptx_paths;
    GRegex *kernel;
    GPtrArray *kernels; // each --kernel on its own
    guint64 timeout_s, memory_mib;
} Request;

static void request_clear(struct request *request) {
    g_clear_pointer(&request->kernel, g_regex_unref);
    g_clear_pointer(&request->kernels, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool parse_count(const char *option, char *text, const char *unit, guint64 *count,
                        GError **error) {
    return !text || g_ascii_string_to_unsigned(g_strstrip(text), 10, 1, G_MAXINT, count, NULL) ||
           FAIL(error, STATUS_USAGE, "%s needs a whole number of %s, not '%s'", option, unit, text);
}

// Whatever can be refused is refused before the program has run.
static bool request_check(struct request *request, GError **error) {
    if (request->replay && (request->record || request->timeout_text || request->memory_text))
        return FAIL(
            error, STATUS_USAGE,
            "--record, --timeout and --memory are for a program's run, and --replay has none");
    if (request->with && !request->replay)
        return FAIL(error, STATUS_USAGE, "--with needs --replay, and a folder from --record");
    return (!request->kernel_texts ||
            (request->kernel =
                 patterns_parse("--kernel", request->kernel_texts, &request->kernels, error))) &&
           parse_count("--timeout", request->timeout_text, "seconds", &request->timeout_s, error) &&
           parse_count("--memory", request->memory_text, "MiB", &request->memory_mib, error) &&
           (!request->output || file_check_replaceable(request->output, error));
}

// However this run ends, an earlier one's result must not pass for it.
static bool clear_output(const char *path, GError **error) {
    return !path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           file_replace(path, "", 0, FOR_OWNER, error);
}

static bool print_result(struct request *request, const struct twin_run *run, enum format format,
                         GError **error) {
    g_autofree char *text = twin_output(run, format);
    if (!request->output) {
        print_owned(g_strconcat(format_is_for_people(format) ? "\n" : "", text, NULL));
        return true;
    }
    return file_replace(request->output, text, -1, FOR_OWNER, error);
}

static void explain_nothing(const struct twin_run *run) {
    for (char **problem = run->problems; *problem; problem++)
        say("addrbench: NOT MEASURED: %s", *problem);
    if (!run->problems[0])
        say("addrbench: NOT MEASURED: no kernel was seen, as %s launched none or found no GPU; "
            "`addrbench doctor` checks the machine",
            run->command[0]);
}

// It is stored first: whoever reads the output may stop reading.
static bool keep(struct store *store, struct request *request, struct twin_run *run,
                 enum format format, GError **error) {
    text_replace(&run->version, BUILD_VERSION);
    text_replace(&run->commit, BUILD_COMMIT);
    if (!run->kernels->len) {
        explain_nothing(run);
        return true;
    }
    const bool stored = store_put_twin(store, run, error);
    const bool printed = print_result(request, run, format, stored ? error : NULL);
    (void)fflush(stdout);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const struct twin_kernel, kernel, run->kernels) {
        g_ptr_array_add(names, kernel->name);
        g_ptr_array_add(names, kernel->symbol);
    }
    const char *idle = pattern_unmatched(request->kernels, names);
    if (idle)
        say("No kernel matches '%s'; `addrbench show %s --format csv` lists them", idle, run->id);
    if (stored)
        say("Stored as %s", run->id);
    return stored && printed;
}

static void end_as_the_program_did(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // ours would replace the program's
        (void)signal(WTERMSIG(wait_status), SIG_DFL);
        (void)raise(WTERMSIG(wait_status));
    }
    exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status));
}

static bool run_twin(char **argv, int *wait_status, GError **error) {
    g_auto(Request) request = {.kernel = NULL};
    const GOptionEntry own[] = {
        {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.kernel_texts,
         "Only the kernels whose names match; may be repeated", "REGEX"},
        {"ptx", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.ptx_paths,
         "A file or folder with PTX that the program does not hold; may be repeated", "PATH"},
        {"output", 0, 0, G_OPTION_ARG_FILENAME, &request.output,
         "Print the result there, and not after the program's own output", "FILE"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &request.timeout_text,
         "Stop the program after this long, and measure what was recorded", "SECONDS"},
        {"memory", 0, 0, G_OPTION_ARG_FILENAME, &request.memory_text,
         "The host memory that a process may hold for recordings", "MIB"},
        {"record", 0, 0, G_OPTION_ARG_FILENAME, &request.record,
         "Also keep the recordings, which hold the program's data, in a new folder", "DIR"},
        {"replay", 0, 0, G_OPTION_ARG_FILENAME, &request.replay,
         "Measure such recordings, in place of running a program", "DIR"},
        {"with", 0, 0, G_OPTION_ARG_FILENAME, &request.with,
         "With --replay: a rebuilt binary, to time beside the original", "FILE"},
        {.long_name = NULL},
    };
    // Only what stands before "--" is ours, and nothing after it is looked at.
    g_autoptr(GPtrArray) ours = g_ptr_array_new();
    char **program = argv;
    for (; *program && strcmp(*program, "--") != 0; program++)
        g_ptr_array_add(ours, *program);
    g_ptr_array_add(ours, NULL);
    g_auto(Options) options = {.db = NULL};
    const struct syntax syntax = {"-- PROGRAM [ARG...] | --replay DIR", 0, G_MAXUINT,
                                  TAKES_FORMAT | TAKES_PTXAS, own};
    bool replays = false;
    for (char **word = argv; word < program; word++)
        replays = replays || g_str_has_prefix(*word, "--replay");
    const bool parsed =
        options_parse((char **)ours->pdata, &syntax, &options, *program || replays ? error : NULL);
    if (parsed && replays && (*program || options.operand_count))
        return FAIL(error, STATUS_USAGE, "--replay runs no program; --with names a rebuilt one");
    if (!replays && (!*program || (parsed && (options.operand_count || !program[1]))))
        return FAIL(error, STATUS_USAGE,
                    "twin needs its options, then --, then a program: addrbench twin -- ./program");
    if (!parsed)
        return false;
    g_autoptr(Toolchain) toolchain = toolchain_open(options.ptxas, error);
    g_autoptr(Store) store = toolchain ? store_open(options.db, error) : NULL;
    if (!store || !request_check(&request, error) || !clear_output(request.output, error))
        return false;
    g_autoptr(GError) trouble = NULL;
    g_autoptr(TwinRun) run = twin_measure(
        &(struct twin_request){replays ? NULL : program + 1,
                               replays ? request.replay : request.record, request.with,
                               request.kernel, request.ptx_paths, (unsigned)request.timeout_s,
                               request.memory_mib << 20, toolchain},
        wait_status, &trouble);
    const bool ok =
        run && keep(store, &request, run, options.format, trouble ? NULL : error) && !trouble;
    if (trouble)
        g_propagate_error(error, g_steal_pointer(&trouble));
    else if (request.record)
        say("%s holds the program's code and data; `addrbench twin --replay` measures it again",
            request.record);
    remark_on_store(store, options.db);
    return ok;
}

bool command_twin(char **argv, GError **error) {
    int wait_status = 0;
    const bool ok = run_twin(argv, &wait_status, error);
    if (!wait_status)
        return ok;
    if (!ok)
        say("addrbench: %s", (*error)->message);
    end_as_the_program_did(wait_status);
    return false;
}
