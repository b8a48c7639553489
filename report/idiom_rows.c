#include "report/idiom_rows.h"

#include "base/json.h"
#include "base/wrap.h"
#include "report/scan_group.h"
#include "scan/idiom_table.h"

const char *const idiom_columns[] = {
    "idiom", "about",     "compiler",     "archs",        "generic",          "price", "priced_on",
    "fix",   "after_fix", "differs_from", "copied_bytes", "copied_after_fix", NULL};

static void set_counts(json_t *row, const char *key, const json_t *result) {
    g_autoptr(GPtrArray) items = texts_new();
    FOR_EACH_MEMBER (kind, count, json_object_get(result, key))
        texts_add(items, g_strdup_printf("%lld %s", json_integer_value(count), kind));
    g_autofree char *list = texts_join(items, ", ", G_MAXUINT);
    set_text(row, key, list ? list : "none");
}

static void set_prices(json_t *row, const json_t *idiom, json_t *counts, const struct run *run) {
    g_autoptr(GPtrArray) items = texts_new();
    bool priced = false;
    FOR_EACH_MEMBER (kind, count, counts) {
        g_auto(GStrv) words = g_strsplit(kind, " ", 2);
        FOR_EACH_ITEM (space, json_object_get(idiom, "spaces")) {
            const struct price price =
                price_find(run, words[0], words[1], space_named(json_string_value(space)), 0);
            const char *cost = price_text(price);
            texts_add(items, g_strdup_printf("%s %s: %s", json_string_value(space), kind, cost));
            priced |= price.case_name != NULL;
        }
    }
    g_autofree char *list = run ? texts_join(items, "; ", G_MAXUINT) : NULL;
    set_text(row, "price", list);
    set_text(row, "priced_on", priced ? text_kept("%s (%s)", run->gpu, run->arch) : NULL);
}

static json_t *results_of(const json_t *table, const char *idiom) {
    return json_object_get(find_by(json_object_get(table, "idioms"), "idiom", idiom), "archs");
}

// The other compiler, if it has another result for the idiom on this architecture; or NULL.
static const char *dissenter(const json_t *tables, const char *idiom, const char *arch,
                             const json_t *result) {
    FOR_EACH_ITEM (table, tables) {
        const json_t *other = json_object_get(results_of(table, idiom), arch);
        if (other && !json_equal(other, result))
            return get_text(table, "compiler");
    }
    return NULL;
}

static const char *fix_for(const json_t *table, const json_t *idiom) {
    const bool has_own = text_is(table, "compiler", "clang") && json_object_get(idiom, "clang_fix");
    return get_text(idiom, has_own ? "clang_fix" : "fix");
}

// Neighbours in the table's list of architectures share a row, as "sm_75 to sm_89".
static void add_rows(json_t *rows, const json_t *tables, const json_t *table, const json_t *idiom,
                     const struct run *run) {
    const char *name = get_text(idiom, "idiom");
    const char *first = NULL;
    const json_t *previous = NULL;
    json_t *row = NULL;
    FOR_EACH_MEMBER (arch, result, results_of(table, name)) {
        const char *other = dissenter(tables, name, arch, result);
        if (json_equal(result, previous) && text_is(row, "differs_from", other ? other : "")) {
            json_object_set_new(row, "archs", json_sprintf("%s to %s", first, arch));
            continue;
        }
        row = json_pack(
            "{s:s, s:s, s:o, s:s, s:s, s:s?}", "idiom", name, "about", get_text(idiom, "about"),
            "compiler",
            json_sprintf("%s %s", get_text(table, "compiler"), get_text(table, "version")), "archs",
            arch, "fix", fix_for(table, idiom), "differs_from", other);
        set_counts(row, "generic", result);
        set_counts(row, "after_fix", result);
        for (const char *const *key = (const char *[]){"copied_bytes", "copied_after_fix", NULL};
             *key; key++)
            json_object_set_new(row, *key,
                                json_integer(json_integer_value(json_object_get(result, *key))));
        set_prices(row, idiom, json_object_get(result, "generic"), run);
        json_array_append_new(rows, row);
        first = arch;
        previous = result;
    }
}

json_t *idiom_table_rows(const json_t *tables, const struct run *run) {
    json_t *rows = json_array();
    FOR_EACH_ITEM (idiom, json_object_get(json_array_get(tables, 0), "idioms"))
        FOR_EACH_ITEM (table, tables)
            add_rows(rows, tables, table, idiom, run);
    return rows;
}

json_t *idiom_rows(const struct run *run) {
    json_auto_t *tables = idiom_tables_published(NULL);
    return idiom_table_rows(tables, run);
}

static void add_comment(GString *text, const char *sentence) {
    g_auto(GStrv) lines = text_wrap(sentence, 97);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "// %s\n", *line);
}

char *idiom_text(const json_t *idiom) {
    static const char *const parts[][2] = {{"fix", "Fix: "},
                                           {"clang_fix", "With clang: "},
                                           {"numba_fix", "In Numba: "},
                                           {"triton_fix", "In Triton: "},
                                           {"changes", ""}};
    GString *text = g_string_new(NULL);
    add_comment(text, text_kept("%s: %s.", get_text(idiom, "idiom"), get_text(idiom, "about")));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (*get_text(idiom, parts[i][0]))
            add_comment(text, text_kept("%s%s.", parts[i][1], get_text(idiom, parts[i][0])));
    const json_t *timed = json_object_get(idiom, "timed");
    FOR_EACH_MEMBER (compiler, fixes, json_object_get(timed, "fixes")) {
        const char *chosen = get_text(json_object_get(idiom, "timed_as"), compiler);
        const json_t *fix = json_object_get(fixes, chosen);
        add_comment(
            text,
            text_kept("Measured on the %s, with %s %s: %s", get_text(timed, "gpu"), compiler,
                      get_text(json_object_get(timed, "compilers"), compiler),
                      g_str_equal(chosen, "nothing")
                          ? "no fix paid."
                          : text_kept("the fixed kernel takes %.2f of the time (%.2f to %.2f).",
                                      get_number(fix, "ratio"), get_number(fix, "low"),
                                      get_number(fix, "high"))));
    }
    add_comment(
        text, json_object_get(timed, "fixes")
                  ? "Your kernel will gain more or less; `addrbench twin` measures that."
                  : "Its gain is not measured here; `addrbench twin` measures it in your kernel.");
    g_string_append_printf(text, "\n%s", get_text(idiom, "code"));
    return g_string_free(text, false);
}
