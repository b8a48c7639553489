#include "bench/command.h"

#include "base/cache.h"
#include "base/tool.h"
#include "harness/worker.h"

// Takes `detail`.
static void add_row(json_t *rows, const char *part, bool present, char *detail) {
    g_autofree char *owned = detail;
    g_autofree char *text = g_utf8_make_valid(owned, -1);
    json_array_append_new(rows, json_pack("{s:s, s:s, s:s}", "part", part, "state",
                                          present ? "ok" : "missing", "detail", text));
}

static struct toolchain *check_tools(json_t *rows, const char *ptxas) {
    g_autoptr(GError) error = NULL;
    struct toolchain *tools = toolchain_open(ptxas, &error);
    if (!tools) {
        add_row(rows, "toolkit", false, g_strdup(error->message));
        return NULL;
    }
    GString *detail = g_string_new(NULL);
    g_string_printf(detail, "%s at %s, for", tools->ptxas_version, tools->ptxas);
    for (unsigned i = 0; i < tools->archs->len; i++)
        g_string_append_printf(detail, " sm_%d", g_array_index(tools->archs, int, i));
    add_row(rows, "ptxas", true, g_string_free(detail, false));
    add_row(rows, "nvdisasm", true,
            g_strdup_printf("%s at %s", tools->nvdisasm_version, tools->nvdisasm));
    return tools;
}

// Returns whether some GPU can be measured.
static bool check_gpus(json_t *rows, const struct toolchain *tools) {
    bool usable = false;
    struct gpu_identity gpu = {.device_count = 1};
    for (int ordinal = 0; ordinal < gpu.device_count; ordinal++) {
        g_autofree char *part = g_strdup_printf("gpu %d", ordinal);
        g_autoptr(GError) error = NULL;
        if (!worker_identify(ordinal, &gpu, &error) ||
            (tools && !toolchain_suits(tools, gpu.limits.arch, gpu.driver_release, &error))) {
            add_row(
                rows, part, false,
                g_strdup_printf(
                    "%s. Only `run` and `twin` need one; check nvidia-smi and CUDA_VISIBLE_DEVICES",
                    error->message));
            continue;
        }
        usable = true;
        add_row(rows, part, true,
                g_strdup_printf("%s (sm_%d), driver %s", gpu.name, gpu.limits.arch, gpu.driver));
        struct worker worker = {.ordinal = ordinal};
        worker_examine(&worker);
        add_row(
            rows, "counters", !*worker.counters_problem,
            g_strdup(*worker.counters_problem ? worker.counters_problem : "CUPTI can read them"));
        add_row(rows, "watching", !*worker.unwatched,
                *worker.unwatched ? g_strconcat("cannot watch ", worker.unwatched, NULL)
                                  : g_strdup("other processes' activity, throttling and clocks"));
    }
    return usable;
}

static void check_program(json_t *rows, const char *name, const char *purpose) {
    char *path = tool_find(name);
    add_row(rows, name, path,
            path ? path
                 : g_strdup_printf("only %s needs it; run `make setup`, or install it", purpose));
}

// Returns whether it can be read.
static bool check_database(json_t *rows, const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) writable = store_open(path, &cause);
    g_autoptr(Store) readable = writable ? NULL : store_open_to_read(path, error);
    if (writable)
        add_row(rows, "database", true, path ? g_strdup(path) : store_default_path());
    else if (readable)
        add_row(rows, "database", true,
                g_strdup_printf("read-only, so give `run` another with --db: %s", cause->message));
    else
        add_row(rows, "database", false, g_strdup((*error)->message));
    return writable || readable;
}

bool command_doctor(char **argv, GError **error) {
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){.common = TAKES_FORMAT | TAKES_PTXAS}, &options,
                       error))
        return false;
    json_auto_t *rows = json_array();
    g_autoptr(Toolchain) tools = check_tools(rows, options.ptxas);
    const bool usable = check_gpus(rows, tools) && tools;
    check_program(rows, "gnuplot", "`report`");
    check_program(rows, "cuobjdump", "`scan`");
    check_program(rows, "nvcc", "`idioms`");
    g_autoptr(GError) problem = NULL;
    const bool readable = check_database(rows, options.db, &problem);
    add_row(rows, "cache", true, cache_directory());
    print_table(options.format, (const char *[]){"part", "state", "detail", NULL}, rows);
    if (!usable)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this machine cannot measure; the stored runs can still be read");
    return readable || FAIL(error, STATUS_USAGE, "%s", problem->message);
}
