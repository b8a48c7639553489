#include "bench/command.h"

#include "base/json.h"
#include "base/text.h"
#include "report/outline.h"
#include "report/standing.h"
#include "results/cards.h"
#include "results/pick.h"
#include "scan/price.h"

void say(const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    g_autofree char *plain = plain_escape(text);
    (void)fprintf(stderr, "%s\n", plain);
}

void print_owned(char *text) {
    (void)fputs(text, stdout);
    g_free(text);
}

void print_table(enum format format, const char *const *columns, const json_t *rows) {
    print_owned(table_text(format, columns, rows));
}

static GRegex *pattern_parse(const char *option, const char *text, GError **error) {
    g_autofree char *pattern = g_strstrip(g_utf8_make_valid(text, -1));
    GRegex *regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, error);
    if (!regex)
        g_prefix_error(error, "%s: ", option);
    return regex;
}

GRegex *patterns_parse(const char *option, char **texts, GPtrArray **each, GError **error) {
    *each = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    g_autoptr(GString) any = g_string_new("(?"); // in (?|...) each numbers its groups from 1
    for (char **text = texts; *text; text++) {
        GRegex *pattern = pattern_parse(option, *text, error);
        if (!pattern)
            return NULL;
        g_ptr_array_add(*each, pattern);
        g_string_append_printf(any, "|(?:%s)", g_regex_get_pattern(pattern));
    }
    return pattern_parse(option, texts[1] ? g_string_append_c(any, ')')->str : texts[0], error);
}

const char *pattern_unmatched(const GPtrArray *each, const GPtrArray *names) {
    for (unsigned p = 0; each && p < each->len; p++) {
        unsigned n = 0;
        while (n < names->len && !g_regex_match(each->pdata[p], names->pdata[n], 0, NULL))
            n++;
        if (n == names->len)
            return g_regex_get_pattern(each->pdata[p]);
    }
    return NULL;
}

static bool check_once(const char *name, char **values, GError **error) {
    for (char **value = values; value && *value; value++)
        if (strcmp(*value, values[0]) != 0)
            return FAIL(error, STATUS_USAGE, "--%s takes one value, but was given '%s' and '%s'",
                        name, values[0], *value);
    return true;
}

// GLib keeps an option's last value, so the arguments are first parsed with every option as a list.
static bool check_repeats(char **argv, const GOptionEntry *all, unsigned count, GError **error) {
    g_autofree GOptionEntry *lists = g_new0(GOptionEntry, count + 1);
    g_autofree char ***values = g_new0(char **, count);
    for (unsigned i = 0; i < count; i++)
        lists[i] = (GOptionEntry){
            all[i].long_name, all[i].short_name,
            .arg = all[i].arg == G_OPTION_ARG_NONE ? all[i].arg : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = all[i].arg == G_OPTION_ARG_NONE ? all[i].arg_data : (void *)&values[i]};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_ignore_unknown_options(context, true);
    g_option_context_add_main_entries(context, lists, NULL);
    g_auto(GStrv) rest = g_strdupv(argv);
    const bool parsed = g_option_context_parse_strv(context, &rest, NULL);
    bool ok = true;
    for (unsigned i = 0; parsed && i < count; i++) {
        ok = ok && (all[i].arg == G_OPTION_ARG_FILENAME_ARRAY ||
                    check_once(all[i].long_name, values[i], error));
        g_strfreev(values[i]);
    }
    return ok;
}

static bool check_operands(const struct syntax *syntax, const struct options *options,
                           const char *name, GError **error) {
    if (options->operand_count > syntax->most)
        return FAIL(error, STATUS_USAGE, "unexpected argument '%s'; see `addrbench %s --help`",
                    options->operands[syntax->most], name);
    if (options->operand_count < syntax->fewest)
        return FAIL(error, STATUS_USAGE, "too few arguments: addrbench %s %s", name,
                    syntax->operands);
    if (options->db && !*options->db)
        return FAIL(error, STATUS_USAGE, "--db needs a file name");
    return true;
}

// Checks the files whole, so that a mistake shows before a GPU or a tool is looked for.
static bool read_cases(char **paths, struct options *options, GError **error) {
    options->cases = g_ptr_array_new_with_free_func(case_file_unref);
    for (char **path = paths; *path; path++) {
        struct case_file *file = case_file_read(*path, error);
        if (!file)
            return false;
        g_ptr_array_add(options->cases, file);
    }
    if (!options->filter)
        options->filter = pattern_parse("--case", "^" OWN_PREFIX, NULL);
    return options_check_filter(options, error);
}

bool options_parse(char **argv, const struct syntax *syntax, struct options *options,
                   GError **error) {
    g_auto(GStrv) filters = NULL;
    g_autofree char *format = NULL;
    g_auto(GStrv) cases = NULL;
    const GOptionEntry common[] = {
        // in the order of enum common_option
        {"filter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters,
         "Only the cases whose names match; may be repeated", "REGEX"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "table (the default), csv, json or md",
         "FORMAT"},
        {"ptxas", 0, 0, G_OPTION_ARG_FILENAME, &options->ptxas, "The assembler to use", "PATH"},
        {"case", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cases,
         "A case file of your own; may be repeated", "FILE"},
    };
    const GOptionEntry always[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->operands, NULL, NULL},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &options->db, "The results database", "FILE"},
    };
    const bool unknown = syntax->common & TAKES_UNKNOWN;
    g_autoptr(GArray) entries = g_array_new(true, false, sizeof(GOptionEntry));
    for (const GOptionEntry *own = syntax->own; own && own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    options->own = g_array_copy(entries);
    g_array_append_vals(entries, always + unknown, 2U - unknown);
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++)
        g_array_append_vals(entries, &common[i], syntax->common >> i & 1);
    if (!check_repeats(argv, (void *)entries->data, entries->len, error))
        return false;
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->operands);
    g_option_context_set_ignore_unknown_options(context, unknown);
    g_option_context_add_main_entries(context, (void *)entries->data, NULL);
    g_auto(GStrv) rest = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &rest, error))
        return false;
    if (!options->operands)
        options->operands = g_strdupv(rest + 1);
    options->operand_count = g_strv_length(options->operands);
    if (filters &&
        !(options->filter = patterns_parse("--filter", filters, &options->filters, error)))
        return false;
    return format_parse(format, &options->format, error) &&
           check_operands(syntax, options, argv[0], error) &&
           (!cases || read_cases(cases, options, error));
}

void options_clear(struct options *options) {
    FOR_EACH_IN (const GOptionEntry, entry, options->own)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)entry->arg_data, g_free);
        else if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
            g_clear_pointer((char ***)entry->arg_data, g_strfreev);
    g_array_unref(options->own);
    g_free(options->db);
    g_free(options->ptxas);
    g_strfreev(options->operands);
    g_clear_pointer(&options->cases, g_ptr_array_unref);
    g_clear_pointer(&options->filters, g_ptr_array_unref);
    g_clear_pointer(&options->filter, g_regex_unref);
}

bool options_any_operand(const struct options *options, bool (*test)(const char *operand)) {
    for (char **operand = options->operands; *operand; operand++)
        if (test(*operand))
            return true;
    return false;
}

bool options_select(const struct options *options, const char *case_name) {
    return !options->filter || g_regex_match(options->filter, case_name, 0, NULL);
}

bool options_check_names(const struct options *options, const GPtrArray *names, GError **error) {
    const char *idle = pattern_unmatched(options->filters, names);
    return !idle || FAIL(error, STATUS_USAGE,
                         "no case matches '%s'; `addrbench list` shows the names", idle);
}

bool options_check_rows(const struct options *options, const json_t *rows, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_ITEM (row, rows)
        g_ptr_array_add(names, (char *)get_text(row, "case"));
    return options_check_names(options, names, error);
}

bool options_check_runs(const struct options *options, const GPtrArray *runs, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const struct run, run, runs)
        FOR_EACH (const struct case_result, c, run->cases)
            g_ptr_array_add(names, c->name);
    return options_check_names(options, names, error);
}

bool options_check_filter(const struct options *options, GError **error) {
    g_autoptr(Catalogue) catalogue = outlined_catalogue(NULL, options->cases, error);
    if (!catalogue)
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool own = false;
    FOR_EACH (const struct bench_case, c, catalogue->cases) {
        g_ptr_array_add(names, (char *)c->name);
        own |= c->own && options_select(options, c->name);
    }
    if (options->cases && !own)
        return FAIL(error, STATUS_USAGE,
                    "'%s' matches no case of --case; their names begin with %s",
                    g_regex_get_pattern(options->filter), OWN_PREFIX);
    return options_check_names(options, names, error);
}

struct store *open_to_read(const char *db, GError **error) {
    static bool said;
    struct store *store = store_open_to_read(db, error);
    if (store && db && !said && (said = !g_file_test(db, G_FILE_TEST_EXISTS)))
        say("Warning: the database %s does not exist, so there are only the published runs", db);
    return store;
}

void remark_on_store(struct store *store, const char *db) {
    const struct store_notes notes = store_take_notes(store);
    g_autofree char *path = db ? g_strdup(db) : store_default_path();
    if (notes.made_private)
        say("Anyone could read %s, which can hold your code, so now only you can. To share it, use "
            "chmod",
            path);
    if (notes.aside)
        say("Another program is holding the database, so this is kept in %s. addrbench reads it "
            "there, and the next command that stores anything moves it in",
            notes.aside);
    g_free(notes.aside);
}

void remark_on_choice(const struct run *run) {
    g_autofree char *description = run_describe(run);
    say("Using %s", description);
    if (run_failed_control(run))
        say("Warning: its control %s did not hold, so do not trust it", run_failed_control(run));
}

struct run *load_run(struct store *store, const char *name, enum detail detail, GError **error) {
    struct run *run = store_load_named(store, name, detail, error);
    if (run)
        remark_on_choice(run);
    return run;
}

struct run *load_pooled(struct store *store, const char *name, enum detail detail, GError **error) {
    g_autoptr(Run) run = store_load_named(store, name, detail, error);
    if (!run || !cards_pool(store, run, NULL, NULL, error))
        return NULL;
    remark_on_choice(run);
    return g_steal_pointer(&run);
}

bool load_prices(const struct options *options, const char *name, struct run **run,
                 GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) store = open_to_read(options->db, &cause);
    g_autoptr(GPtrArray) runs = store && !name ? store_candidates(store, NULL) : NULL;
    const struct run *whole = runs ? price_run_pick(runs) : NULL;
    const char *picked = !whole                              ? name
                         : whole->origin == ORIGIN_PUBLISHED ? run_published_name(whole)
                                                             : whole->id;
    *run = store ? load_pooled(store, picked, DETAIL_BRIEF, &cause) : NULL;
    if (cause && (name || (!store && options->db)))
        return FAIL(error, error_status(cause), "%s", cause->message);
    if (cause)
        say("No prices: %s", cause->message);
    return true;
}

GArray *choose_archs(const struct toolchain *tools, char *text, GError **error) {
    int arch = 90;
    if (text && g_ascii_strcasecmp(g_strstrip(text), "all") == 0)
        return g_array_ref(tools->archs);
    if (text && !arch_parse(text, &arch, error))
        return NULL;
    if (toolchain_targets(tools, arch))
        return g_array_append_val(g_array_new(false, false, sizeof(int)), arch);
    error_set(error, STATUS_USAGE,
              "sm_%d is not among the targets of ptxas %s; `addrbench doctor` lists them", arch,
              tools->ptxas_version);
    return NULL;
}
