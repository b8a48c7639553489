#include "report/outline.h"

#include "base/embedded.h"

#include <stdlib.h>
#include <string.h>

static void read_line(struct part *part, const char *key, const char *value) {
    if (*key == '.') {
        g_hash_table_insert(part->settings, g_strdup(key + 1), g_strdup(value));
        return;
    }
    g_auto(GStrv) words = split_words(value);
    const struct subject subject = {g_intern_string(key), g_intern_string(words[0]),
                                    g_intern_string(words[0] && words[1] ? words[1] : "generic")};
    g_array_append_val(part->subjects, subject);
}

// Returns the arrays of parts, by kind. A mistake in the outline is a damaged build.
static void *read_outline(void *unused G_GNUC_UNUSED) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    GError *error = NULL;
    if (!g_key_file_load_from_data(file, embedded_text("outline.ini"), G_MAXSIZE, 0, &error))
        g_error("report/outline.ini: %s", error->message);
    GHashTable *kinds = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    const char *section = "";
    for (char **group = groups; *group; group++) {
        g_auto(GStrv) heading = split_words(*group);
        g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);
        if (g_str_equal(heading[0], "section") || g_str_equal(heading[0], "question"))
            section = g_intern_string(heading[1]);
        struct part part = {g_intern_string(heading[0]), g_intern_string(heading[1]), section,
                            g_hash_table_new(g_str_hash, g_str_equal),
                            g_array_new(false, false, sizeof(struct subject))};
        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(file, *group, *key, NULL);
            read_line(&part, *key, value);
        }
        if (!g_hash_table_contains(kinds, part.kind))
            g_hash_table_insert(kinds, (char *)part.kind, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(kinds, part.kind), g_memdup2(&part, sizeof part));
    }
    return kinds;
}

const GPtrArray *outline_parts(const char *kind) {
    static GOnce once = G_ONCE_INIT;
    return g_hash_table_lookup(g_once(&once, read_outline, NULL), kind);
}

const struct part *outline_part(const char *kind, const char *name) {
    FOR_EACH (const struct part, part, outline_parts(kind))
        if (g_ascii_strcasecmp(part->name, name) == 0)
            return part;
    return NULL;
}

const char *part_text(const struct part *part, const char *setting) {
    const char *text = g_hash_table_lookup(part->settings, setting);
    return text ? text : "";
}

size_t part_matches(const struct part *part, const char *setting, const char *text) {
    size_t longest = 0;
    for (const char *at = part_text(part, setting); *(at += strspn(at, " \t,"));) {
        const size_t length = strcspn(at, " \t,");
        g_autofree char *pattern =
            strncmp(at, text, strcspn(at, "* \t,")) == 0 ? g_strndup(at, length) : NULL;
        if (pattern && g_pattern_match_simple(pattern, text))
            longest = MAX(longest, length);
        at += length;
    }
    return longest;
}

bool outline_shows(const char *case_name) {
    for (const char *const *kind = (const char *[]){"rule", "choice", "answer", "chart", NULL};
         *kind; kind++)
        FOR_EACH (const struct part, part, outline_parts(*kind))
            FOR_EACH_IN (const struct subject, subject, part->subjects)
                if (g_str_equal(subject->case_name, case_name))
                    return true;
    return false;
}

const struct part *question_of_case(const char *case_name) {
    if (g_str_has_prefix(case_name, OWN_PREFIX))
        return outline_part("question", QUESTION_OWN);
    const struct part *found = NULL;
    size_t longest = 0;
    FOR_EACH (const struct part, question, outline_parts("question")) {
        const size_t length = part_matches(question, "cases", case_name);
        found = length > longest ? question : found;
        longest = MAX(longest, length);
    }
    return found;
}

static bool refuse_question(const struct bench_case *c, GError **error) {
    if (!c->question_name)
        return FAIL(error, STATUS_USAGE, "no question in report/outline.ini has the case %s",
                    c->name);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const struct part, question, outline_parts("question"))
        if (!g_str_equal(question->name, QUESTION_TRUST))
            g_string_append_printf(names, ", %s", question->name);
    return FAIL_AT(c->file, c->question_line, error, "question: '%s' is not one of: %s",
                   c->question_name, names->str + 2);
}

struct catalogue *outlined_catalogue(const struct gpu_limits *gpu, const GPtrArray *own_files,
                                     GError **error) {
    g_autoptr(Catalogue) catalogue = catalogue_open(gpu, own_files, error);
    for (unsigned i = 0; catalogue && i < catalogue->cases->len; i++) {
        struct bench_case *c = catalogue->cases->pdata[i];
        const struct part *question = c->question_name ? outline_part("question", c->question_name)
                                                       : question_of_case(c->name);
        if (!question || (c->own && g_str_equal(question->name, QUESTION_TRUST))) {
            refuse_question(c, error);
            return NULL;
        }
        c->question_name = question->name;
        c->question = strtol(part_text(question, "number"), NULL, 10);
    }
    return g_steal_pointer(&catalogue);
}
