#include "scan/idiom_table.h"

#include "base/json.h"
#include "base/list.h"
#include "base/text.h"
#include "base/tool.h"
#include "code/advice.h"
#include "code/disassemble.h"

// An idiom has two sides: itself and its fix.
static const struct side {
    const char *suffix, *build, *result, *copied;
} sides[] = {{"", "build", "generic", "copied_bytes"},
             {"_fixed", "fixed_build", "after_fix", "copied_after_fix"}};

// One compilation, which serves all the idioms in its source.
struct unit {
    const char *source, *build; // interned
    int arch;
    GPtrArray *functions;
};

struct job {
    const struct compiler *compiler;
    const char *sources, *workspace; // folders
    GArray *units;
    struct dictionary *dictionary; // or nvdisasm would start once for each unit
};

static void unit_clear(void *unit) {
    g_ptr_array_unref(((struct unit *)unit)->functions);
}

// Adds the unit if it is new, and returns its functions.
static GPtrArray *unit_functions(GArray *units, const json_t *source, const char *build, int arch) {
    struct unit wanted = {g_intern_string(json_string_value(source)), g_intern_string(build), arch,
                          NULL};
    FOR_EACH_IN (const struct unit, unit, units)
        if (unit->source == wanted.source && unit->build == wanted.build && unit->arch == arch)
            return unit->functions;
    wanted.functions = functions_new();
    g_array_append_val(units, wanted);
    return wanted.functions;
}

// The functions of the units that a side needs, borrowed. They are empty until compiled.
static GPtrArray *side_functions(GArray *units, const json_t *idiom, const struct side *side,
                                 int arch) {
    GPtrArray *functions = g_ptr_array_new();
    FOR_EACH_ITEM (source, json_object_get(idiom, "sources"))
        g_ptr_array_extend(functions,
                           unit_functions(units, source, get_text(idiom, side->build), arch), NULL,
                           NULL);
    return functions;
}

static const char *cubin_of(const struct job *job, unsigned index) {
    return text_kept("%s/%u.cubin", job->workspace, index);
}

static struct choice choice_of(const struct job *job, const struct unit *unit) {
    return (struct choice){.arch = text_kept("sm_%d", unit->arch), .dictionary = job->dictionary};
}

static bool blame_unit(const struct unit *unit, GError **error) {
    g_prefix_error(error, "%s for sm_%d: ", unit->source, unit->arch);
    return false;
}

static bool compile_unit(unsigned index, void *context, GError **error) {
    const struct job *job = context;
    const struct unit *unit = &g_array_index(job->units, struct unit, index);
    g_autofree char *source = g_build_filename(job->sources, unit->source, NULL);
    return compiler_run(job->compiler, unit->build, unit->arch, source, cubin_of(job, index),
                        error) ||
           blame_unit(unit, error);
}

static bool read_unit(unsigned index, void *context, GError **error) {
    const struct job *job = context;
    const struct unit *unit = &g_array_index(job->units, struct unit, index);
    return disassemble(cubin_of(job, index), choice_of(job, unit), unit->functions, NULL, error) ||
           blame_unit(unit, error);
}

static bool read_units(struct job *job, GError **error) {
    g_autofree char *nvdisasm = tool_require("nvdisasm", error);
    if (!nvdisasm)
        return false;
    g_autoptr(Dictionary) dictionary = job->dictionary = dictionary_new(nvdisasm);
    for (unsigned i = 0; i < job->units->len; i++) {
        g_autoptr(GBytes) cubin = cubin_map(cubin_of(job, i), NULL);
        if (cubin)
            disassemble_prepare(cubin, choice_of(job, &g_array_index(job->units, struct unit, i)));
    }
    dictionary_list(dictionary);
    return parallel_for(job->units->len, read_unit, job, NULL, NULL, error);
}

// The generic accesses of a kernel and its callees, as {"store b32": 1}. NULL if it has no access
// of any kind: a kernel that is missing, or was optimised away, is not a clean one. Adds to
// `copied_bytes` what it copies of its parameters to the stack.
static json_t *count_generic(const GPtrArray *all, const char *kernel, unsigned *copied_bytes) {
    g_autoptr(GPtrArray) functions = functions_named(all, kernel);
    json_auto_t *counts = json_object();
    bool any = false;
    FOR_EACH (const struct function, function, functions) {
        *copied_bytes += function_hazards(function).copied_bytes;
        FOR_EACH_IN (const struct accesses, accesses, function->accesses) {
            g_autofree char *kind =
                g_strconcat(accesses->kind.access, " ", accesses->kind.operation, NULL);
            const json_int_t before = json_integer_value(json_object_get(counts, kind));
            if (accesses->generic)
                json_object_set_new(counts, kind, json_integer(before + accesses->generic));
            any = true;
        }
    }
    return any ? json_incref(counts) : NULL;
}

static bool add_results(json_t *idiom, GArray *units, const GArray *archs, GError **error) {
    json_t *results = json_object();
    json_object_set_new(idiom, "archs", results);
    for (unsigned a = 0; a < archs->len; a++) {
        const int arch = g_array_index(archs, int, a);
        const char *name = text_kept("sm_%d", arch);
        json_t *result = json_object();
        json_object_set_new(results, name, result);
        for (const struct side *side = sides; side < sides + G_N_ELEMENTS(sides); side++) {
            g_autoptr(GPtrArray) functions = side_functions(units, idiom, side, arch);
            g_autofree char *kernel = g_strconcat(get_text(idiom, "idiom"), side->suffix, NULL);
            unsigned copied_bytes = 0;
            json_t *counts = count_generic(functions, kernel, &copied_bytes);
            if (!counts)
                return FAIL(error, STATUS_FAILED,
                            "the kernel %s is missing on %s, or has no memory access", kernel,
                            name);
            json_object_set_new(result, side->result, counts);
            if (copied_bytes)
                json_object_set_new(result, side->copied, json_integer(copied_bytes));
        }
    }
    return true;
}

static const json_t *listed(GError **error) {
    g_autofree char *path = resource_path("idioms/idioms.json");
    if (!idioms_listed())
        error_set(error, STATUS_UNAVAILABLE, "cannot read %s", path);
    return idioms_listed();
}

json_t *idiom_with_fix(const char *name, GError **error) {
    g_autofree char *key = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "- ", '_');
    g_autofree char *fixes = resource_path("idioms/fixes.cu");
    g_autofree char *timings = resource_path("published/idioms/fixes.json");
    g_autofree char *text = NULL;
    if (!listed(error) || !g_file_get_contents(fixes, &text, NULL, error))
        return NULL;
    json_auto_t *idiom = json_deep_copy(find_by(idioms_listed(), "idiom", key));
    const char *mark = text_kept("//: %s\n", get_text(idiom, "show"));
    char *code = strstr(text, mark);
    if (!code) {
        g_autoptr(GPtrArray) names = texts_new();
        FOR_EACH_ITEM (other, idioms_listed())
            texts_add(names, g_strdup(get_text(other, "idiom")));
        g_autofree char *list = texts_join(names, ", ", G_MAXUINT);
        error_set(error, STATUS_USAGE, "there is no idiom '%s'; there are %s", name, list);
        return NULL;
    }
    code += strlen(mark);
    if (strstr(code, "\n//: "))
        *strstr(code, "\n//: ") = '\0';
    set_text(idiom, "code", code);
    json_auto_t *timed = json_load_file(timings, 0, NULL);
    json_object_set_new(idiom, "timed",
                        json_pack("{s:s, s:s, s:O*, s:O*}", "gpu", get_text(timed, "gpu"), "date",
                                  get_text(timed, "date"), "compilers",
                                  json_object_get(timed, "compilers"), "fixes",
                                  json_object_get(json_object_get(timed, "idioms"), key)));
    return json_incref(idiom);
}

json_t *idiom_table_compile(const struct compiler *compiler, const GArray *archs,
                            progress_callback *progress, void *context, GError **error) {
    g_autofree char *sources = resource_path("idioms");
    json_auto_t *idioms = json_deep_copy(listed(error));
    if (!idioms)
        return NULL;
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(struct unit));
    g_array_set_clear_func(units, unit_clear);
    for (unsigned a = 0; a < archs->len; a++)
        FOR_EACH_ITEM (idiom, idioms)
            for (size_t s = 0; s < G_N_ELEMENTS(sides); s++)
                g_ptr_array_unref(
                    side_functions(units, idiom, &sides[s], g_array_index(archs, int, a)));
    g_autoptr(Workspace) workspace = workspace_new(error);
    struct job job = {compiler, sources, workspace, units, NULL};
    if (!workspace || !parallel_for(units->len, compile_unit, &job, progress, context, error) ||
        !read_units(&job, error))
        return NULL;
    FOR_EACH_ITEM (idiom, idioms)
        if (!add_results(idiom, units, archs, error))
            return NULL;
    return json_pack("{s:s, s:s, s:O}", "compiler", compiler->name, "version", compiler->version,
                     "idioms", idioms);
}

json_t *idiom_tables_published(GError **error) {
    g_autofree char *folder = resource_path("published");
    json_auto_t *tables = json_array();
    for (const char *const *name = (const char *[]){"nvcc.json", "clang.json", NULL}; *name;
         name++) {
        g_autofree char *path = g_build_filename(folder, "idioms", *name, NULL);
        json_error_t problem;
        if (json_array_append_new(tables, json_load_file(path, 0, &problem)) != 0) {
            error_set(error, STATUS_UNAVAILABLE, "cannot read %s: %s", path, problem.text);
            return NULL;
        }
    }
    return json_incref(tables);
}
