#include "report/architectures.h"

#include "base/json.h"
#include "base/text.h"
#include "report/outline.h"

int architecture_of_gpu(const char *name) {
    static const struct {
        const char *models;
        int arch;
    } known[] = {
        {"t4|(rtx)?20[678]0", 75},
        {"a100|a30", 80},
        {"a2|a10|a16|a40|a[2456][05]00|(rtx)?30[5-9]0", 86},
        {"l4|l40s?|(rtx)?40[5-9]0", 89},
        {"h100|g?h200", 90},
        {"g?b200", 100},
        {"g?b300", 103},
        {"(rtx)?50[5-9]0", 120},
        {"gb10", 121},
    };
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_regex_match_simple(text_kept("\\b(%s)\\b", known[i].models), valid, G_REGEX_CASELESS,
                                 0))
            return known[i].arch;
    return 0;
}

static bool is_available(const json_t *variant, const char *arch) {
    return !text_is(variant, arch, NOT_AVAILABLE);
}

// RED is called REDG from sm_90 on, which is no difference.
static GStrv entries_of(const json_t *variant, const char *arch) {
    g_autoptr(GString) text = g_string_new(get_text(variant, arch));
    for (const char *at = NULL; (at = strstr(text->str, " RED."));)
        g_string_insert_c(text, at + strlen(" RED") - text->str, 'G');
    return g_strsplit(text->str, ", ", -1);
}

// Whether every architecture that has the variant has this entry, such as "8 LDS".
static bool is_common(const json_t *variant, const char *const *archs, const char *entry) {
    for (const char *const *arch = archs; *arch; arch++) {
        g_auto(GStrv) entries = entries_of(variant, *arch);
        if (is_available(variant, *arch) && !g_strv_contains((const char **)entries, entry))
            return false;
    }
    return true;
}

// An architecture's entries that another lacks. The order of a loop's opcodes is no difference.
static char *own_entries(const json_t *variant, const char *const *archs, const char *arch) {
    g_auto(GStrv) entries = entries_of(variant, arch);
    GString *text = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++)
        if (!is_common(variant, archs, *entry))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", *entry);
    return g_string_free(text, false);
}

// "instructions", "availability" where only that differs, or NULL.
static const char *difference(const json_t *variant, const char *const *archs) {
    unsigned lacking = 0;
    unsigned count = 0;
    for (; archs[count]; count++) {
        g_autofree char *own = own_entries(variant, archs, archs[count]);
        if (!is_available(variant, archs[count]))
            lacking++;
        else if (*own)
            return "instructions";
    }
    return lacking && lacking < count ? "availability" : NULL;
}

// Adds `item` to the list that an object holds under `key`.
static void list_under(json_t *lists, const char *key, const char *item) {
    const char *before = get_text(lists, key);
    json_object_set_new(lists, key, json_sprintf("%s%s%s", before, *before ? ", " : "", item));
}

// A line for each set of architectures that agree.
static void add_lines(json_t *lines, const json_t *row, const char *const *archs, bool whole) {
    json_auto_t *sets = json_object();
    for (const char *const *arch = archs; *arch; arch++) {
        g_autofree char *own = own_entries(row, archs, *arch);
        list_under(sets, whole ? get_text(row, *arch) : *own ? own : "none of these", *arch);
    }
    FOR_EACH_MEMBER (code, names, sets) {
        const json_t *named =
            strcmp(code, json_object_iter_key(json_object_iter(sets))) ? NULL : row;
        json_array_append_new(
            lines, json_pack("{s:s, s:s, s:O, s:s}", "case", get_text(named, "case"), "variant",
                             get_text(named, "variant"), "on", names, "instructions", code));
    }
}

// One line for a case that some architectures lack, however many variants it has.
static void add_absence(json_t *lines, const json_t *row, const char *const *archs) {
    json_auto_t *sets = json_object();
    for (const char *const *arch = archs; *arch; arch++)
        if (!is_available(row, *arch))
            list_under(sets, "on", *arch);
    json_t *last = json_array_get(lines, json_array_size(lines) - 1);
    if (text_is(last, "case", get_text(row, "case")) && text_is(last, "on", get_text(sets, "on")))
        list_under(last, "variant", get_text(row, "variant"));
    else
        json_array_append_new(lines,
                              json_pack("{s:s, s:s, s:s, s:s}", "case", get_text(row, "case"),
                                        "variant", get_text(row, "variant"), "on",
                                        get_text(sets, "on"), "instructions", NOT_AVAILABLE));
}

static void add_kind(struct prose *prose, const char *kind, const json_t *rows,
                     const char *const *archs, bool whole) {
    json_auto_t *lines = json_array();
    json_auto_t *absences = json_array();
    FOR_EACH_ITEM (row, rows)
        if (whole || text_is(row, "differs", "instructions"))
            add_lines(lines, row, archs, whole);
        else
            add_absence(absences, row, archs);
    json_array_extend(lines, absences);
    g_string_append_c(prose->text, '\n');
    prose_line(prose, "## ", "%s", kind);
    prose_add_table(prose, (const char *[]){"case", "variant", "on", "instructions", NULL}, lines);
}

// The rows that differ, in an array under each kind of access: the first part of a case's name.
static json_t *differences(const json_t *instructions, const char *const *archs,
                           const GRegex *filter, size_t *compared) {
    json_t *kinds = json_object();
    FOR_EACH_ITEM (variant, json_object_get(instructions, "variants")) {
        const char *name = get_text(variant, "case");
        if (filter && !g_regex_match(filter, name, 0, NULL))
            continue;
        ++*compared;
        const char *differs = difference(variant, archs);
        if (!differs)
            continue;
        g_autofree char *kind = g_strndup(name, strcspn(name, "/"));
        json_t *row = json_pack("{s:s, s:s, s:s, s:s}", "kind", kind, "differs", differs, "source",
                                "compiled, not measured", "ptxas", get_text(instructions, "ptxas"));
        json_object_update(row, variant);
        if (!json_object_get(kinds, kind))
            json_object_set_new(kinds, kind, json_array());
        json_array_append_new(json_object_get(kinds, kind), row);
    }
    return kinds;
}

// Whether its name is that of a load or a store with no order, scope or cluster.
#define PLAIN_ACCESS                                                                               \
    "^(load|store)/(shared|global[^/]*|local|const|param)/b\\d+/[a-z]+(/arithmetic=add)?$"

static void add_plain_accesses(struct prose *prose, const json_t *instructions, const json_t *rows,
                               const GRegex *filter) {
    unsigned plain = 0;
    unsigned other = 0;
    unsigned lacking = 0;
    FOR_EACH_ITEM (row, json_object_get(instructions, "variants"))
        plain += text_matches(get_text(row, "case"), PLAIN_ACCESS) &&
                 (!filter || g_regex_match(filter, get_text(row, "case"), 0, NULL));
    FOR_EACH_ITEM (row, rows)
        if (text_matches(get_text(row, "case"), PLAIN_ACCESS))
            ++*(text_is(row, "differs", "instructions") ? &other : &lacking);
    if (other)
        prose_line(prose, "", "%u of the %u plain loads and stores compile differently.", other,
                   plain);
    else if (plain > lacking)
        prose_line(
            prose, "",
            "Plain loads and stores compile alike, generic or explicit, wherever they exist.");
}

// The first parts of the mnemonics that one architecture has and another lacks.
static void add_opcodes(GPtrArray *opcodes, const json_t *row, const char *const *archs) {
    for (const char *const *arch = archs; *arch; arch++) {
        g_autofree char *own = own_entries(row, archs, *arch);
        g_auto(GStrv) words = g_strsplit_set(own, " ,", -1);
        for (char **word = words; is_available(row, *arch) && *word; word++)
            if (g_ascii_isupper(**word))
                texts_add(opcodes, g_strndup(*word, strcspn(*word, ".")));
    }
}

static void add_questions(struct prose *prose, const json_t *rows, const char *const *archs) {
    json_auto_t *lines = json_array();
    FOR_EACH (const struct part, question, outline_parts("question")) {
        g_autoptr(GPtrArray) opcodes = texts_new();
        int counts[2] = {0, 0};
        FOR_EACH_ITEM (row, rows)
            if (question_of_case(get_text(row, "case")) == question) {
                counts[text_is(row, "differs", "availability")]++;
                add_opcodes(opcodes, row, archs);
            }
        g_autofree char *names = texts_join(opcodes, ", ", 6);
        if (counts[0] || counts[1])
            json_array_append_new(
                lines, json_pack("{s:s, s:i, s:i, s:s?}", "question", question->name, "differ",
                                 counts[0], "only on some", counts[1], "in the opcodes", names));
    }
    g_string_append(prose->text,
                    prose->markup == MARKUP_PLAIN && json_array_size(lines) ? "\n" : "");
    if (json_array_size(lines))
        prose_add_table(
            prose, (const char *[]){"question", "differ", "only on some", "in the opcodes", NULL},
            lines);
}

static char *text_for_programs(const json_t *rows, const char *const *archs, enum format format) {
    static const char *const fixed[] = {"kind", "case", "variant", "differs", "source", "ptxas"};
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(columns, (char *)fixed[i]);
    for (const char *const *arch = archs; *arch; arch++)
        g_ptr_array_add(columns, (char *)*arch);
    g_ptr_array_add(columns, NULL);
    return table_text(format, (const char *const *)columns->pdata, rows);
}

static bool check_known(const json_t *instructions, const char *const *archs, GError **error) {
    json_t *known = json_object_get(instructions, "archs");
    json_auto_t *lists = json_object();
    FOR_EACH_KEY (name, known)
        list_under(lists, "known", name);
    for (const char *const *arch = archs; *arch; arch++)
        if (!json_object_get(known, *arch))
            return FAIL(error, STATUS_USAGE,
                        "the table from ptxas %s has no %s, only %s; `addrbench sass --arch %s` "
                        "compiles for it, if your ptxas can",
                        get_text(instructions, "ptxas"), *arch, get_text(lists, "known"), *arch);
    return true;
}

char *architectures_text(const json_t *instructions, const char *const *archs, const GRegex *filter,
                         enum format format, bool whole, bool brief, GError **error) {
    if (!check_known(instructions, archs, error))
        return NULL;
    size_t compared = 0;
    json_auto_t *kinds = differences(instructions, archs, filter, &compared);
    json_auto_t *rows = json_array();
    FOR_EACH_MEMBER (kind, of_kind, kinds)
        json_array_extend(rows, of_kind);
    if (!format_is_for_people(format))
        return text_for_programs(rows, archs, format);
    struct prose prose = prose_for(format);
    g_autofree char *names = g_strjoinv(", ", (char **)archs);
    add_plain_accesses(&prose, instructions, rows, filter);
    prose_add(&prose,
              "Compiled, not measured: %zu of %zu variants differ between %s under ptxas %s.",
              json_array_size(rows), compared, names, get_text(instructions, "ptxas"));
    g_string_append(prose.text, "\nCompared are the instructions under test in one trip of a timed "
                                "loop, not the arithmetic around them.\nThe same instructions "
                                "need not cost the same on another architecture.\n");
    add_questions(&prose, rows, archs);
    if (brief)
        return g_string_free(
            g_string_append(prose.text, "\n--all lists every variant that differs.\n"), false);
    FOR_EACH_MEMBER (kind, of_kind, kinds)
        add_kind(&prose, kind, of_kind, archs, whole);
    if (!whole && json_array_size(rows))
        g_string_append(prose.text, "\nInstructions that they have in common are left out, and RED "
                                    "is written REDG, as from "
                                    "sm_90 on.\n--all shows each loop as it is.\n");
    return g_string_free(prose.text, false);
}
