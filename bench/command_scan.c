#include "base/text.h"
#include "bench/command.h"
#include "bench/progress.h"
#include "report/sarif.h"
#include "report/scan_text.h"
#include "scan/baseline.h"

#include <unistd.h>

typedef struct request {
    char *arch_text, *most_text, *baseline_path, *run_name, *format_text;
    char **kernel_texts, **exclude_texts;
    gboolean all, generic_only, by_line, explain, fail_on_bug;
    // What those mean:
    int arch; // zero for all
    GRegex *kernel, *exclude;
    GPtrArray *kernels; // each --kernel on its own
    guint64 most_generic;
    json_t *baseline;
    enum format format;
    bool sarif;
    bool brief; // by line, and only the first of them
} Request;

static void request_clear(struct request *request) {
    g_clear_pointer(&request->kernels, g_ptr_array_unref);
    g_clear_pointer(&request->kernel, g_regex_unref);
    g_clear_pointer(&request->exclude, g_regex_unref);
    json_decref(request->baseline);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool check_format(struct request *request, GError **error) {
    const char *name = request->format_text ? g_strstrip(request->format_text) : NULL;
    request->sarif = name && g_ascii_strcasecmp(name, "sarif") == 0;
    if (!format_parse(request->sarif ? "json" : name, &request->format, NULL))
        return FAIL(error, STATUS_USAGE, "'%s' is not a format: use table, csv, json, md or sarif",
                    name);
    if (request->by_line && (request->all || !format_is_for_people(request->format)))
        return FAIL(error, STATUS_USAGE,
                    "--by-line goes with --format table or md, and not with --all");
    request->brief = request->format == FORMAT_TABLE && !request->all && !request->by_line &&
                     isatty(STDOUT_FILENO);
    return true;
}

// An empty pattern, as from a variable that is not set, would exclude everything.
static bool check_excludes(struct request *request, GError **error) {
    if (!request->exclude_texts)
        return true;
    g_autoptr(GPtrArray) each = NULL;
    request->exclude = patterns_parse("--exclude", request->exclude_texts, &each, error);
    for (unsigned i = 0; request->exclude && i < each->len; i++)
        if (g_regex_match(each->pdata[i], "", 0, NULL))
            return FAIL(error, STATUS_USAGE, "--exclude '%s' matches everything",
                        request->exclude_texts[i]);
    return request->exclude != NULL;
}

static bool request_check(struct request *request, GError **error) {
    if (!check_format(request, error) || !check_excludes(request, error))
        return false;
    char *arch = request->arch_text ? g_strstrip(request->arch_text) : NULL;
    if (arch && g_ascii_strcasecmp(arch, "all") != 0) {
        const size_t length = strlen(arch);
        if (length > 2 && g_ascii_isdigit(arch[length - 2]) && strchr("afAF", arch[length - 1]))
            arch[length - 1] = '\0';
        if (!arch_parse(arch, &request->arch, error))
            return false;
    }
    if (request->kernel_texts &&
        !(request->kernel =
              patterns_parse("--kernel", request->kernel_texts, &request->kernels, error)))
        return false;
    if (request->most_text &&
        !g_ascii_string_to_unsigned(g_strstrip(request->most_text), 10, 0, G_MAXUINT64,
                                    &request->most_generic, NULL))
        return FAIL(error, STATUS_USAGE, "--max-generic needs a whole number from 0 up, not '%s'",
                    request->most_text);
    return !request->baseline_path ||
           (request->baseline = baseline_load(request->baseline_path, error));
}

static bool has_gate(const struct request *request) {
    return request->most_text || request->baseline || request->fail_on_bug;
}

static struct scan *read_files(const struct request *request, const struct options *options,
                               GError **error) {
    struct progress progress = progress_new("Reading device code");
    const bool lists_all =
        request->all || (!format_is_for_people(request->format) && !request->sarif);
    const struct scan_request wanted = {
        .arch = request->arch,
        .pace = request->generic_only ? READ_GENERIC
                : lists_all           ? READ_ALL
                                      : READ_ALL_IF_SMALL,
        .kernel = request->kernel,
        .exclude = request->exclude,
        .explains = request->explain,
        .finds_bugs = request->fail_on_bug,
        .ptxas = options->ptxas,
        .progress = progress_update,
        .context = &progress,
    };
    g_autoptr(Scan) scan = scan_files((const char *const *)options->operands, &wanted, error);
    progress_clear();
    if (!scan)
        return NULL;
    FOR_EACH (const char, gap, scan->gaps)
        say("Warning: not scanned: %s", gap);
    g_autofree char *unchecked = texts_join(scan->unchecked, "; ", 3);
    if (scan->gaps->len && has_gate(request))
        error_set(error, STATUS_USAGE,
                  "some device code could not be read, so no gate can pass it");
    else if (unchecked && request->fail_on_bug)
        error_set(error, STATUS_USAGE, "--fail-on-bug cannot check %s", unchecked);
    else if (unchecked)
        sentences_add(scan->notes, "Not checked for bugs: %s.", unchecked);
    return *error ? NULL : g_steal_pointer(&scan);
}

// A gate must not pass what a pattern has taken from it.
static bool exclude(const struct request *request, char **paths, struct scan *scan,
                    const GPtrArray *functions, GError **error) {
    unsigned count = 0;
    bool any_left = scan->left_out && !request->kernel;
    FOR_EACH (struct function, function, functions) {
        any_left |= !function_is_excluded(function, request->exclude);
        count += function_exclude(function, request->exclude);
    }
    for (; has_gate(request) && *paths; paths++) {
        g_autofree char *name = g_utf8_make_valid(*paths, -1);
        if (g_regex_match(request->exclude, name, 0, NULL))
            return FAIL(error, STATUS_USAGE,
                        "--exclude matches %s itself, which leaves a gate nothing to check there",
                        name);
    }
    if (has_gate(request) && !any_left)
        return FAIL(error, STATUS_USAGE,
                    "--exclude matches every function, or its source file, which leaves a gate "
                    "nothing to check");
    if (scan->excluded_files)
        sentences_add(scan->notes, "Files and folders that --exclude left out unread: %u.",
                      scan->excluded_files);
    if (count || !scan->excluded_files)
        sentences_add(scan->notes, "Generic accesses that --exclude left out: %u.", count);
    return true;
}

static void print_scan(const struct request *request, struct scan *scan, const GPtrArray *functions,
                       const struct run *run) {
    json_auto_t *known = json_object();
    const struct view view = {functions,    scan->archs,           {run, known}, request->format,
                              request->all, request->generic_only, print_owned};
    if (request->sarif) {
        json_auto_t *log = scan_sarif(scan, functions, run);
        print_owned(json_dumps(log, JSON_INDENT(1)));
        print_owned(g_strdup("\n"));
    } else if (!format_is_for_people(request->format)) {
        write_scan_rows(&view);
    } else if (!request->brief && !request->by_line) {
        write_scan_tables(&view);
    } else {
        const unsigned more = write_scan_lines(&view, request->brief);
        if (request->brief)
            sentences_add(scan->notes, "%sFor a table of each function, pipe this or add --all.",
                          more ? text_kept("--by-line shows %u more. ", more) : "");
    }
    (void)fflush(stdout);
    FOR_EACH (const char, note, scan->notes)
        if (format_is_for_people(request->format))
            write_paragraph(&view, note);
        else
            say("%s", note);
    (void)fflush(stdout);
}

static bool check_gates(const struct request *request, const GPtrArray *functions, unsigned generic,
                        GError **error) {
    g_autoptr(GPtrArray) warnings = texts_new();
    g_autoptr(GPtrArray) excesses =
        request->baseline ? baseline_excesses(request->baseline, functions, warnings) : texts_new();
    FOR_EACH (const char, warning, warnings)
        say("Warning: %s; write it anew", warning);
    FOR_EACH (const char, excess, excesses)
        say("%s", excess);
    g_autoptr(GPtrArray) bugs = texts_new();
    FOR_EACH (const struct function, function, functions)
        FOR_EACH_IN (const struct hazard, hazard, function->hazards)
            texts_add(bugs, hazard->kind == HAZARD_BUG ? g_strdup(hazard->diagnosis->cause) : NULL);
    g_autofree char *list = texts_join(bugs, "; ", 3);
    if (request->fail_on_bug && list)
        return FAIL(error, STATUS_FAILED, "address-space bugs: %s", list);
    if (request->most_text && generic > request->most_generic)
        return FAIL(error, STATUS_FAILED, "generic accesses: %u, more than --max-generic %s",
                    generic, request->most_text);
    return !excesses->len || FAIL(error, STATUS_FAILED,
                                  "kernels have more generic accesses, fences or copies than in %s",
                                  request->baseline_path);
}

static bool request_parse(char **argv, struct request *request, struct options *options,
                          GError **error) {
    const GOptionEntry own[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &request->format_text,
         "table, csv, json, md or sarif", "FORMAT"},
        {"arch", 0, 0, G_OPTION_ARG_FILENAME, &request->arch_text,
         "Only the code for this architecture, such as sm_90", "ARCH"},
        {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->kernel_texts,
         "Only the functions whose names match, and those that they call; may be repeated",
         "REGEX"},
        {"exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->exclude_texts,
         "Leave out the generic accesses whose path or function matches", "REGEX"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &request->all,
         "Also list the functions without generic accesses, and those without any", NULL},
        {"generic-only", 0, 0, G_OPTION_ARG_NONE, &request->generic_only,
         "Leave out the functions with nothing to report in every format, which is far quicker",
         NULL},
        {"by-line", 0, 0, G_OPTION_ARG_NONE, &request->by_line,
         "Group by cause or source line and rank by likely cost, as on a terminal, but in full",
         NULL},
        {"explain", 0, 0, G_OPTION_ARG_NONE, &request->explain,
         "From the PTX: bugs, each pointer's space, where that was lost, and a fix that was tried",
         NULL},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &request->run_name, "The run to take prices from",
         "RUN"},
        {"max-generic", 0, 0, G_OPTION_ARG_FILENAME, &request->most_text,
         "Exit with 1 above N generic accesses in all", "N"},
        {"fail-on-bug", 0, 0, G_OPTION_ARG_NONE, &request->fail_on_bug,
         "Exit with 1 if an address is used in a space that it cannot be in", NULL},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &request->baseline_path,
         "Exit with 1 if a kernel has more accesses of a kind, fences or copies than in this "
         "scan's JSON",
         "FILE"},
        {.long_name = NULL},
    };
    return options_parse(argv, &(struct syntax){"FILE...", 1, G_MAXUINT, TAKES_PTXAS, own}, options,
                         error) &&
           request_check(request, error);
}

bool command_scan(char **argv, GError **error) {
    g_auto(Request) request = {.arch = 0};
    g_auto(Options) options = {.db = NULL};
    g_autoptr(Run) run = NULL;
    if (!request_parse(argv, &request, &options, error) ||
        !load_prices(&options, request.run_name, &run, error))
        return false;
    g_autoptr(Scan) scan = read_files(&request, &options, error);
    if (!scan)
        return false;
    g_autoptr(GPtrArray) functions = request.kernel
                                         ? functions_select(scan->functions, request.kernel)
                                         : g_ptr_array_ref(scan->functions);
    for (unsigned i = 0; request.kernels && i < request.kernels->len; i++) {
        g_autoptr(GPtrArray) own = functions_select(functions, request.kernels->pdata[i]);
        if (!own->len)
            return FAIL(error, STATUS_USAGE, "no kernel or function matches '%s'; --all lists them",
                        request.kernel_texts[i]);
    }
    if (request.exclude && !exclude(&request, options.operands, scan, functions, error))
        return false;
    scan_add_notes(scan->notes, functions, run);
    const unsigned generic = scan_add_totals(scan, functions, request.kernel != NULL);
    print_scan(&request, scan, functions, run);
    return check_gates(&request, functions, generic, error);
}
