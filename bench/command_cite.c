#include "base/text.h"
#include "bench/command.h"
#include "bench/twin_results.h"
#include "report/citation.h"
#include "report/twin_text.h"
#include "report/variant_code.h"
#include "results/cards.h"
#include "scan/idiom_table.h"

enum { TOPIC_CASES_LISTED = 40, MOST_FIGURES = 20 };

#define FIX_PREFIX "fix:"

static const struct style {
    const char *name;
    enum markup markup;
    bool bibtex;
} styles[] = {
    {"text", MARKUP_PLAIN, false},        {"md", MARKUP_MARKDOWN, false},
    {"markdown", MARKUP_MARKDOWN, false}, {"latex", MARKUP_LATEX, false},
    {"bibtex", MARKUP_LATEX, true},
};

static const struct style *style_named(char *name, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++)
        if (!name || g_ascii_strcasecmp(g_strstrip(name), styles[i].name) == 0)
            return &styles[i];
    error_set(error, STATUS_USAGE, "'%s' is not a format: use text, md, latex or bibtex", name);
    return NULL;
}

static void mention_other_variants(struct finding cited) {
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const struct variant_result, v, cited.c->variants)
        if (v != cited.variant && v != cited.baseline)
            g_string_append_printf(names, ", %s", v->name);
    if (names->len)
        say("--variant can also cite %s", names->str + 2);
}

// What is no case's name may be a topic. A citation is never of a guess, so its cases are listed.
static bool offer_topic(const struct run *run, const char *topic, GError **error) {
    g_autoptr(GPtrArray) cases = cases_about(run, topic);
    if (!cases->len)
        return false;
    for (unsigned i = 0; i < MIN(cases->len, TOPIC_CASES_LISTED); i++) {
        const struct case_result *c = cases->pdata[i];
        say("  %s: %s", c->name, c->about);
    }
    if (cases->len > TOPIC_CASES_LISTED)
        say("  and %u more; another word narrows them", cases->len - TOPIC_CASES_LISTED);
    g_clear_error(error);
    return FAIL(error, STATUS_USAGE, "'%s' is a topic, not a case; cite one of the names above",
                topic);
}

// A whole name wins over those that it is a part of.
static const struct twin_kernel *pick_kernel(const struct twin_run *twin, const char *name,
                                             GError **error) {
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    FOR_EACH (struct twin_kernel, kernel, twin->kernels) {
        if (kernel->state != TWIN_MEASURED)
            continue;
        if (g_str_equal(kernel->name, name) || g_str_equal(kernel->symbol, name))
            return kernel;
        g_autofree char *part = g_strstrip(g_strdup(name));
        if (strcasestr(kernel->name, part))
            g_ptr_array_add(found, kernel);
    }
    if (found->len == 1)
        return found->pdata[0];
    error_set(error, STATUS_USAGE,
              "%s measured kernel has '%s' in its name; see `addrbench show %s`",
              found->len ? "more than one" : "no", name, twin->id);
    return NULL;
}

// `cite TWIN` is of the whole program, and `cite KERNEL TWIN` of one kernel in it.
static bool cite_twin(const struct options *options, const struct style *style, GError **error) {
    const bool whole = options->operand_count == 1;
    g_autoptr(TwinRun) twin = load_twin(options->db, options->operands[!whole], error);
    const struct twin_kernel *kernel =
        twin && !whole ? pick_kernel(twin, options->operands[0], error) : NULL;
    if (!twin || (!whole && !kernel))
        return false;
    g_autofree char *text = twin_citation(twin, kernel, style->markup);
    g_autofree char *key = g_strjoin(":", twin->id, kernel ? kernel->symbol : NULL, NULL);
    g_autofree char *title = g_strdup_printf("Generic addressing in %s on the %s",
                                             kernel ? kernel->name : twin->command[0], twin->gpu);
    g_autofree char *entry =
        style->bibtex ? bibtex_entry(key, title, twin->id, twin->date, text) : NULL;
    print_owned(g_strconcat(entry ? entry : text, "\n", NULL));
    return true;
}

// A name alone has misled readers, so they are shown the code.
static void show_code(struct finding cited) {
    const struct variant_result *const sides[] = {cited.variant, cited.baseline};
    for (int i = 0; i < 1 + (sides[0] != sides[1]); i++) {
        struct prose text = {g_string_new(NULL), MARKUP_PLAIN};
        if (prose_add_variant_code(&text, cited.c->name, sides[i]->name))
            say("%s is: %s", variant_label(cited.c->name, sides[i]->name), text.text->str);
        g_string_free(text.text, true);
    }
}

struct request {
    const struct options *options;
    const char *run, *variant, *against; // each may be NULL
    bool brief;
    struct store *store;
    GPtrArray *runs; // one for each citation, since each may have its own baseline
    GArray *citations;
    json_t *fixes;
};

static bool add_fix(struct request *request, const char *name, const char *variant,
                    GError **error) {
    json_auto_t *idiom = idiom_with_fix(name, error);
    g_autofree char *compiler = g_strstrip(g_ascii_strdown(variant ? variant : "nvcc", -1));
    if (!idiom)
        return false;
    if (!json_object_get(json_object_get(json_object_get(idiom, "timed"), "fixes"), compiler))
        return FAIL(error, STATUS_USAGE,
                    "the fix of %s was not timed with '%s'; `addrbench twin` measures a fix in "
                    "your own kernel",
                    get_text(idiom, "idiom"), compiler);
    set_text(idiom, "compiler", compiler);
    json_array_append(request->fixes, idiom);
    return true;
}

// A figure is CASE[:VARIANT[:AGAINST]] or fix:IDIOM[:COMPILER].
static bool add_figure(struct request *request, const char *figure, GError **error) {
    const char *name = figure + strspn(figure, " ");
    const bool is_fix = g_ascii_strncasecmp(name, FIX_PREFIX, strlen(FIX_PREFIX)) == 0;
    const size_t prefix = is_fix ? strlen(FIX_PREFIX)
                          : g_ascii_strncasecmp(name, OWN_PREFIX, strlen(OWN_PREFIX))
                              ? 0
                              : strlen(OWN_PREFIX);
    g_auto(GStrv) parts = g_strsplit(name + prefix, ":", 3);
    const unsigned count = g_strv_length(parts);
    const char *variant = count > 1 && *parts[1] ? parts[1] : request->variant;
    const char *against = count > 2 ? parts[2] : request->against;
    g_autofree char *case_name = g_strndup(name, prefix + (count ? strlen(parts[0]) : 0));
    if (is_fix)
        return against
                   ? FAIL(error, STATUS_USAGE, "a fix is always cited against the code without it")
                   : add_fix(request, case_name + prefix, variant, error);
    struct run *run =
        store_load_named(request->store, request->run, against ? DETAIL_FULL : DETAIL_BRIEF, error);
    if (!run)
        return false;
    g_ptr_array_add(request->runs, run);
    struct finding cited;
    const bool found = citation_find(run, case_name, variant, against, &cited, error);
    if (found && !cards_pool(request->store, run, cited.c->name, NULL, error))
        return false;
    if (request->runs->len == 1)
        remark_on_choice(run);
    if (!found)
        return !cited.c && offer_topic(run, case_name, error);
    if (!variant)
        mention_other_variants(cited);
    show_code(cited);
    g_array_append_val(request->citations, cited);
    return true;
}

static char *request_text(const struct request *request, const struct style *style) {
    const struct finding *first =
        request->citations->len ? &g_array_index(request->citations, struct finding, 0) : NULL;
    if (first && !request->brief)
        return style->bibtex ? citation_bibtex(*first) : citation_text(*first, style->markup);
    g_autofree char *text = citations_brief(request->citations, request->fixes, style->markup);
    if (!style->bibtex)
        return g_steal_pointer(&text);
    const json_t *timed = json_object_get(json_array_get(request->fixes, 0), "timed");
    const char *gpu = first ? first->run->gpu : get_text(timed, "gpu");
    return bibtex_entry(text_kept("%s:%08x", first ? first->run->id : "fixes", g_str_hash(text)),
                        text_kept("Generic addressing on the %s", gpu),
                        first ? first->run->id : "of the fixes",
                        first ? first->run->date : get_text(timed, "date"), text);
}

static bool cite_figures(struct request request, const struct style *style, GError **error) {
    const struct options *options = request.options;
    const char *last = options->operands[options->operand_count - 1];
    const bool names_run = options->operand_count > 1 && !(request.brief && strpbrk(last, "/:"));
    if (options->operand_count - names_run > MOST_FIGURES)
        return FAIL(error, STATUS_USAGE, "--brief takes at most %d figures", MOST_FIGURES);
    g_autoptr(Store) store = open_to_read(options->db, error);
    g_autoptr(GPtrArray) runs = run_array_new();
    g_autoptr(GArray) citations = g_array_new(false, false, sizeof(struct finding));
    json_auto_t *fixes = json_array();
    request.run = names_run ? last : NULL;
    request.store = store;
    request.runs = runs;
    request.citations = citations;
    request.fixes = fixes;
    for (unsigned i = 0; i < options->operand_count - names_run; i++)
        if (!store || !add_figure(&request, options->operands[i], error))
            return false;
    if (names_run && !citations->len)
        return FAIL(error, STATUS_USAGE,
                    "a fix's gain is from the published timings, and not from a run such as '%s'",
                    last);
    g_autofree char *text = request_text(&request, style);
    print_owned(g_strconcat(text, "\n", NULL));
    return true;
}

bool command_cite(char **argv, GError **error) {
    char *format = NULL;
    char *variant = NULL;
    char *against = NULL;
    gboolean brief = false;
    const GOptionEntry own[] = {
        {"variant", 0, 0, G_OPTION_ARG_FILENAME, &variant,
         "The variant to cite (generic, or the first after the baseline)", "NAME"},
        {"against", 0, 0, G_OPTION_ARG_FILENAME, &against,
         "The variant to compare it with (the baseline)", "NAME"},
        {"brief", 0, 0, G_OPTION_ARG_NONE, &brief,
         "Cite several figures, each CASE[:VARIANT[:AGAINST]], in one paragraph", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text (the default), md, latex or bibtex",
         "FORMAT"},
        {.long_name = NULL},
    };
    g_auto(Options) options = {.db = NULL};
    if (!options_parse(argv, &(struct syntax){"CASE [RUN]", 1, MOST_FIGURES + 1, 0, own}, &options,
                       error))
        return false;
    if (!brief && options.operand_count > 2)
        return FAIL(error, STATUS_USAGE, "unexpected argument '%s'; --brief takes several cases",
                    options.operands[2]);
    const struct style *style = style_named(format, error);
    if (style && is_twin_name(options.operands[options.operand_count - 1]))
        return variant || against || brief
                   ? FAIL(error, STATUS_USAGE, "--%s is not for a twin result",
                          variant   ? "variant"
                          : against ? "against"
                                    : "brief")
                   : cite_twin(&options, style, error);
    return style && cite_figures((struct request){&options, NULL, variant, against, .brief = brief},
                                 style, error);
}
