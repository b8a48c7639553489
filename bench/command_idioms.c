#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/tool.h"
#include "bench/command.h"
#include "bench/progress.h"
#include "code/toolchain.h"
#include "report/idiom_rows.h"
#include "scan/idiom_table.h"

static bool add_table(json_t *tables, const struct compiler *compiler,
                      const struct toolchain *tools, const GArray *archs, GError **error) {
    struct progress progress = progress_new(text_kept("Compiling with %s", compiler->name));
    json_t *table = idiom_table_compile(compiler, archs, progress_update, &progress, error);
    progress_clear();
    if (!table)
        return false;
    set_text(table, "ptxas", tools->ptxas_version);
    set_text(table, "nvdisasm", tools->nvdisasm_version);
    json_array_append_new(tables, table);
    return true;
}

// A clang that was named must work. One that merely is there, and too old for the toolkit, is
// common.
static json_t *compile_tables(char *arch_text, const char *clang_path, GError **error) {
    g_autoptr(Compiler) nvcc = compiler_nvcc(error);
    g_autofree char *ptxas = nvcc ? g_build_filename(nvcc->toolkit, "bin", "ptxas", NULL) : NULL;
    g_autoptr(Toolchain) tools = nvcc ? toolchain_open(ptxas, error) : NULL;
    g_autoptr(GArray) archs = tools ? choose_archs(tools, arch_text, error) : NULL;
    if (!archs)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Compiler) clang =
        compiler_clang(clang_path, nvcc, g_array_index(archs, int, archs->len - 1), &cause);
    if (cause && clang_path) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (cause)
        say("Leaving clang out (name one with --clang): %s", cause->message);
    json_auto_t *tables = json_array();
    return add_table(tables, nvcc, tools, archs, error) &&
                   (!clang || add_table(tables, clang, tools, archs, error))
               ? json_incref(tables)
               : NULL;
}

static bool write_tables(const json_t *tables, const char *folder, GError **error) {
    FOR_EACH_ITEM (table, tables) {
        g_autofree char *path = g_strdup_printf("%s/%s.json", folder, get_text(table, "compiler"));
        g_autofree char *text = json_dumps(table, JSON_INDENT(1));
        g_autofree char *line = g_strconcat(text, "\n", NULL);
        g_autofree char *mark = g_strdup_printf("{\n \"compiler\": \"%s\",\n \"version\": ",
                                                get_text(table, "compiler"));
        if (!file_check_ours(path, file_has_mark(path, mark), error) ||
            !file_replace(path, line, -1, FOR_ANYONE, error))
            return false;
        say("Wrote %s", path);
    }
    return true;
}

bool command_idioms(char **argv, GError **error) {
    char *arch = NULL;
    char *clang = NULL;
    char *out = NULL;
    char *run_name = NULL;
    char *shown = NULL;
    gboolean published = false;
    const GOptionEntry own[] = {
        {"arch", 0, 0, G_OPTION_ARG_FILENAME, &arch,
         "The architecture to compile for (sm_90), or all", "ARCH"},
        {"clang", 0, 0, G_OPTION_ARG_FILENAME, &clang, "The clang++ to compare with nvcc", "PATH"},
        {"published", 0, 0, G_OPTION_ARG_NONE, &published,
         "Show the published tables, and compile nothing", NULL},
        {"show", 0, 0, G_OPTION_ARG_FILENAME, &shown,
         "Print an idiom's fix, ready to paste, with what it gained", "NAME"},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &run_name, "The run to take prices from", "RUN"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out,
         "Also write each compiler's table, with its version, as JSON", "DIR"},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    g_autoptr(Run) run = NULL;
    if (!options_parse(argv, &(struct syntax){.common = TAKES_FORMAT, .own = own}, &options, error))
        return false;
    if (shown && (arch || clang || out || run_name))
        return FAIL(error, STATUS_USAGE,
                    "--show prints one fix, and takes no --arch, --clang, --out or --run");
    if (shown) {
        json_auto_t *idiom = idiom_with_fix(shown, error);
        if (idiom)
            print_owned(options.format == FORMAT_JSON ? json_dumps(idiom, JSON_INDENT(1))
                                                      : idiom_text(idiom));
        return idiom != NULL;
    }
    if (published && (arch || clang))
        return FAIL(error, STATUS_USAGE, "--published compiles nothing, so it takes no %s",
                    arch ? "--arch" : "--clang");
    if (!load_prices(&options, run_name, &run, error) || (out && !directory_create(out, error)))
        return false;
    json_auto_t *tables =
        published ? idiom_tables_published(error) : compile_tables(arch, clang, error);
    if (!tables || (out && !write_tables(tables, out, error)))
        return false;
    json_auto_t *rows = idiom_table_rows(tables, run);
    print_table(options.format,
                options.format == FORMAT_TABLE
                    ? (const char *const[]){"idiom", "compiler", "archs", "generic", "after_fix",
                                            "differs_from", "price", "copied_bytes",
                                            "copied_after_fix", NULL}
                    : idiom_columns,
                rows);
    (void)fflush(stdout);
    if (run)
        say("Prices are cycles per warp, generic against explicit, on the %s (%s); other "
            "architectures may differ.",
            run->gpu, run->arch);
    return true;
}
