#include "kernels/template.h"

#include "base/embedded.h"
#include "base/error.h"

#include <string.h>

struct renderer {
    GHashTable *const *scopes;
    GHashTable *indices;
    GString *out;
    GError **error;
};

static const char *lookup(const struct renderer *r, const char *name) {
    const char *value = g_hash_table_lookup(r->indices, name);
    for (GHashTable *const *scope = r->scopes; !value && *scope; scope++)
        value = g_hash_table_lookup(*scope, name);
    return value;
}

// What follows the keyword in "${keyword ...}", or NULL if the line is something else.
static char *directive(const char *line, const char *keyword) {
    const size_t length = strlen(keyword);
    if (!g_str_has_prefix(line, "${") || strncmp(line + 2, keyword, length) != 0 ||
        line[2 + length] != ' ' || !g_str_has_suffix(line, "}"))
        return NULL;
    return g_strndup(line + 3 + length, strlen(line) - 4 - length);
}

// The ${end} of the block that `line` opens, and its ${else} (or the end again).
static char **block_end(char **line, char ***otherwise) {
    *otherwise = NULL;
    for (int depth = 0; *line; line++) {
        if (g_str_has_prefix(*line, "${if ") || g_str_has_prefix(*line, "${repeat "))
            depth++;
        else if (depth == 1 && strcmp(*line, "${else}") == 0)
            *otherwise = line;
        else if (strcmp(*line, "${end}") == 0 && --depth == 0)
            break;
    }
    if (!*otherwise)
        *otherwise = line;
    return *line ? line : NULL;
}

static bool holds(const struct renderer *r, const char *condition) {
    g_auto(GStrv) sides = g_strsplit(condition, "=", 2);
    const char *value = lookup(r, sides[0]);
    if (!value)
        return false;
    return sides[1] ? strcmp(value, sides[1]) == 0 : *value && strcmp(value, "0") != 0;
}

static bool render_line(struct renderer *r, const char *line) {
    for (const char *at = line; *at; at++) {
        const char *close = g_str_has_prefix(at, "${") ? strchr(at, '}') : NULL;
        if (close) {
            g_autofree char *name = g_strndup(at + 2, (size_t)(close - at - 2));
            const char *value = lookup(r, name);
            if (!value)
                return FAIL(r->error, STATUS_FAILED, "nothing is bound to '%s' in: %s", name, line);
            g_string_append(r->out, value);
            at = close;
        } else if (at[0] != ' ' || at[1] != ' ') {
            g_string_append_c(r->out, *at);
        }
    }
    if (*line)
        g_string_append_c(r->out, '\n');
    return true;
}

static bool render_lines(struct renderer *r, char **line, char **end);

static bool render_repeat(struct renderer *r, const char *clause, char **line, char **end) {
    g_auto(GStrv) parts = g_strsplit(clause, " as ", 2);
    const char *bound = lookup(r, parts[0]);
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(bound ? bound : parts[0], 10, 0, 4096, &count, NULL))
        return FAIL(r->error, STATUS_FAILED, "'%s' is not a count to repeat by", parts[0]);
    for (unsigned i = 0; i < count; i++) {
        if (parts[1])
            g_hash_table_insert(r->indices, g_strdup(parts[1]), g_strdup_printf("%u", i));
        if (!render_lines(r, line, end))
            return false;
    }
    if (parts[1])
        g_hash_table_remove(r->indices, parts[1]);
    return true;
}

static bool render_text(struct renderer *r, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *comment = strstr(*line, "//");
        if (comment)
            *comment = '\0';
        g_strstrip(*line);
    }
    return render_lines(r, lines, lines + g_strv_length(lines));
}

static bool render_lines(struct renderer *r, char **line, char **end) {
    for (bool ok = true; line < end; line++) {
        g_autofree char *condition = directive(*line, "if");
        g_autofree char *repeat = directive(*line, "repeat");
        g_autofree char *include = directive(*line, "include");
        if (condition || repeat) {
            char **otherwise = NULL;
            char **close = block_end(line, &otherwise);
            if (!close)
                return FAIL(r->error, STATUS_FAILED, "%s has no ${end}", *line);
            if (repeat)
                ok = render_repeat(r, repeat, line + 1, close);
            else if (holds(r, condition))
                ok = render_lines(r, line + 1, otherwise);
            else
                ok = render_lines(r, otherwise + 1, close);
            line = close;
        } else if (include) {
            const char *text = embedded_text(include);
            ok = text ? render_text(r, text)
                      : FAIL(r->error, STATUS_FAILED, "there is no template %s", include);
        } else {
            ok = render_line(r, *line);
        }
        if (!ok)
            return false;
    }
    return true;
}

char *template_render_text(const char *text, GHashTable *const *scopes, GError **error) {
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct renderer r = {scopes, indices, g_string_new(NULL), error};
    const bool ok = render_text(&r, text);
    return g_string_free(r.out, !ok);
}

char *template_render(const char *name, GHashTable *const *scopes, GError **error) {
    g_autofree char *text = g_strdup_printf("${include %s}", name);
    return template_render_text(text, scopes, error);
}
