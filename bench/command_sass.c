#include "base/text.h"
#include "bench/command.h"
#include "bench/progress.h"
#include "harness/plan.h"
#include "report/outline.h"

static void add_rows(json_t *rows, const struct planned_case *planned, int arch, unsigned *faults) {
    static const char *const findings[] = {"pass", "fail", "no-instruction", "rejected", "n/a"};
    const struct bench_case *c = planned->c;
    for (unsigned v = 0; v < c->variant_count; v++) {
        const struct audit *audit = &planned->audits[v];
        const struct kernel *kernel = planned->kernels[v];
        *faults += audit_is_fault(audit, &c->variants[v]);
        json_array_append_new(
            rows,
            json_pack("{s:o, s:s, s:s, s:s, s:s?, s:o, s:s?}", "arch", json_sprintf("sm_%d", arch),
                      "case", c->name, "variant", c->variants[v].name, "audit",
                      c->skip ? "skipped" : findings[audit->finding], "instructions",
                      audit->instructions, "registers",
                      kernel && kernel->cubin ? json_integer(kernel->registers) : json_null(),
                      "note", c->skip ? c->skip : audit->note));
    }
}

// A column for each variant, and a row for each line of the timed loop or of the PTX.
static void print_twins(const struct planned_case *planned, int arch, bool ptx,
                        enum format format) {
    const char *columns[MAX_VARIANTS + 1] = {NULL};
    json_auto_t *rows = json_array();
    for (unsigned v = 0; v < planned->c->variant_count && planned->kernels[v]; v++) {
        const char *text = ptx ? planned->kernels[v]->ptx : planned->kernels[v]->sass;
        g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
        columns[v] = planned->c->variants[v].name;
        size_t row = 0;
        for (char **line = lines; *line && **line; line++) {
            const char *timed = strstr(*line, " | ");
            if (!ptx && timed != strchr(*line, ' '))
                continue;
            if (row == json_array_size(rows))
                json_array_append_new(rows, json_object());
            set_text(json_array_get(rows, row++), columns[v], ptx ? *line : timed + 3);
        }
    }
    if (!json_array_size(rows))
        return;
    print_owned(g_strdup_printf("\n%s on sm_%d\n\n", planned->c->name, arch));
    print_table(format, columns, rows);
}

bool command_sass(char **argv, GError **error) {
    char *arch_text = NULL;
    gboolean twins = false;
    gboolean ptx = false;
    const GOptionEntry own[] = {
        {"arch", 0, 0, G_OPTION_ARG_FILENAME, &arch_text,
         "The architecture to audit for (sm_90), or all", "ARCH"},
        {"twins", 0, 0, G_OPTION_ARG_NONE, &twins, "Show the twins' timed loops side by side",
         NULL},
        {"ptx", 0, 0, G_OPTION_ARG_NONE, &ptx, "Show the twins' PTX side by side", NULL},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(
            argv,
            &(struct syntax){.common = TAKES_FILTER | TAKES_FORMAT | TAKES_PTXAS | TAKES_CASES,
                             .own = own},
            &options, error))
        return false;
    if ((twins || ptx) && !format_is_for_people(options.format))
        return FAIL(error, STATUS_USAGE, "--twins and --ptx go with --format table or md");
    g_autoptr(Toolchain) tools = toolchain_open(options.ptxas, error);
    g_autoptr(GArray) archs = tools ? choose_archs(tools, arch_text, error) : NULL;
    if (!archs)
        return false;
    json_auto_t *rows = json_array();
    unsigned faults = 0;
    for (unsigned a = 0; a < archs->len; a++) {
        const int arch = g_array_index(archs, int, a);
        const struct gpu_limits gpu = nominal_gpu(arch);
        struct catalogue *catalogue = outlined_catalogue(&gpu, options.cases, error);
        if (!catalogue)
            return false;
        struct progress progress = progress_new(text_kept("Assembling for sm_%d", arch));
        g_autoptr(Plan) plan = plan_new(catalogue, tools, (struct selection){options.filter, false},
                                        progress_update, &progress, error);
        if (!plan)
            return false;
        for (unsigned i = 0; i < plan->count; i++) {
            add_rows(rows, &plan->cases[i], arch, &faults);
            if (ptx)
                print_twins(&plan->cases[i], arch, true, options.format);
            if (twins)
                print_twins(&plan->cases[i], arch, false, options.format);
        }
    }
    if (!options_check_rows(&options, rows, error))
        return false;
    if (twins || ptx)
        print_owned(g_strdup("\n"));
    print_table(options.format,
                (const char *[]){"arch", "case", "variant", "audit", "registers", "instructions",
                                 "note", NULL},
                rows);
    return !faults || FAIL(error, STATUS_FAILED, "%u of %zu variants failed the audit", faults,
                           json_array_size(rows));
}
