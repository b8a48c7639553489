#include "kernels/template.h"

#include "base/embedded.h"
#include "base/error.h"
#include "kernels/arithmetic.h"
#include "kernels/comments.h"

#include <string.h>

// Far beyond any experiment, and soon reached by a mistake.
enum { MAX_REPEAT = 4096, MAX_STEPS = 50000, MAX_DEPTH = 32, MAX_LINE_BYTES = 1000 };

struct renderer {
    GHashTable *const *scopes;
    GHashTable *indices;
    GString *out;
    GArray *origins;
    char **lines;     // the template's own, without comments
    size_t at;        // the index of the one at hand, or of the one that included the part at hand
    const char *part; // or NULL
    unsigned first_line, steps, depth;
    GError **error;
};

static const char *lookup(const void *renderer, const char *name) {
    const struct renderer *r = renderer;
    const char *value = r->indices ? g_hash_table_lookup(r->indices, name) : NULL;
    for (GHashTable *const *scope = r->scopes; !value && *scope; scope++)
        value = g_hash_table_lookup(*scope, name);
    if (!value)
        error_set(r->error, STATUS_USAGE, "there is no variable '%s'", name);
    return value;
}

// A variable's text, or the result of arithmetic. The caller frees it.
static char *value_of(const struct renderer *r, const char *text) {
    if (text[strspn(text, G_CSET_DIGITS)] && !strpbrk(text, " +-*/%(),"))
        return g_strdup(lookup(r, text));
    gint64 value = 0;
    return arithmetic_evaluate(text, lookup, r, &value, r->error)
               ? g_strdup_printf("%" G_GINT64_FORMAT, value)
               : NULL;
}

// What follows the keyword in "${keyword ...}", or NULL. The line begins with a dollar sign.
static char *directive(const char *line, const char *keyword) {
    const size_t length = strlen(keyword);
    if (line[1] != '{' || line[2] != *keyword || strncmp(line + 2, keyword, length) != 0 ||
        line[2 + length] != ' ' || strchr(line, '}') != line + strlen(line) - 1)
        return NULL;
    return g_strstrip(g_strndup(line + 3 + length, strlen(line) - 4 - length));
}

// The ${end} of the block that `line` opens, and its ${else} (or the end again).
static char **block_end(char **line, char **end, char ***otherwise) {
    *otherwise = NULL;
    for (int depth = 0; line < end; line++) {
        if (**line != '$')
            continue;
        if (g_str_has_prefix(*line, "${if ") || g_str_has_prefix(*line, "${repeat "))
            depth++;
        else if (depth == 1 && !*otherwise && strcmp(*line, "${else}") == 0)
            *otherwise = line;
        else if (strcmp(*line, "${end}") == 0 && --depth == 0)
            break;
    }
    if (!*otherwise)
        *otherwise = line;
    return line < end ? line : NULL;
}

static bool is_directive(const char *text) {
    return g_str_has_prefix(text, "if ") || g_str_has_prefix(text, "repeat ") ||
           g_str_has_prefix(text, "include ") || g_str_equal(text, "end") ||
           g_str_equal(text, "else");
}

static bool expand(const struct renderer *r, const char *line) {
    const size_t start = r->out->len;
    for (const char *at = line; *at; at++) {
        if (at[0] != '$' || at[1] != '{') {
            const size_t length = 1 + strcspn(at + 1, "$");
            g_string_append_len(r->out, at, (gssize)length);
            at += length - 1;
        } else {
            const char *close = strchr(at, '}');
            if (!close)
                return FAIL(r->error, STATUS_USAGE, "a ${ is not closed");
            g_autofree char *name = g_strstrip(g_strndup(at + 2, (size_t)(close - at - 2)));
            if (is_directive(name))
                return FAIL(r->error, STATUS_USAGE,
                            "${%s} is out of place; ${if}, ${else}, ${repeat}, ${end} and "
                            "${include} each stand alone on a line, and must pair up",
                            name);
            g_autofree char *value = value_of(r, name);
            if (!value)
                return false;
            g_string_append(r->out, value);
            at = close;
        }
        if (r->out->len - start > MAX_LINE_BYTES)
            return FAIL(r->error, STATUS_USAGE, "the line is longer than %d bytes", MAX_LINE_BYTES);
    }
    return true;
}

static bool render_line(struct renderer *r, const char *line) {
    if (!*line)
        return true;
    const unsigned origin = r->first_line + (unsigned)r->at;
    if (r->origins)
        g_array_append_val(r->origins, origin);
    const bool ok = expand(r, line);
    g_string_append_c(r->out, '\n');
    return ok;
}

static bool render_lines(struct renderer *r, char **line, char **end);

static bool render_if(struct renderer *r, const char *condition, char **line, char **otherwise,
                      char **end) {
    g_auto(GStrv) sides = g_strsplit(*condition ? condition : " ", "=", 2);
    const char *value = lookup(r, g_strstrip(sides[0]));
    if (!value)
        return false;
    const bool holds =
        sides[1] ? g_str_equal(value, g_strstrip(sides[1])) : *value && !g_str_equal(value, "0");
    return holds ? render_lines(r, line, otherwise) : render_lines(r, otherwise + 1, end);
}

static bool render_repeat(struct renderer *r, const char *clause, char **line, char **end) {
    g_auto(GStrv) parts = g_strsplit(*clause ? clause : " ", " as ", 2);
    g_autofree char *text = value_of(r, parts[0]);
    guint64 count = 0;
    if (!text)
        return false;
    if (!g_ascii_string_to_unsigned(text, 10, 0, MAX_REPEAT, &count, NULL))
        return FAIL(r->error, STATUS_USAGE, "'%s' is not a count from 0 to %d to repeat by", text,
                    MAX_REPEAT);
    if (parts[1] && g_hash_table_contains(r->indices, parts[1]))
        return FAIL(r->error, STATUS_USAGE, "an outer ${repeat} already counts with '%s'",
                    parts[1]);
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

// Without comments, and with single spaces.
static char **plain_lines(const char *text) {
    char **lines = g_strsplit(text, "\n", -1);
    bool in_comment = false;
    for (char **line = lines; *line; line++)
        line_strip(*line, LINE_PTX, &in_comment);
    return lines;
}

static const char *part_text(const char *name) {
    const char *text = g_str_has_suffix(name, ".ptx") ? embedded_text(name) : NULL;
    return text && !strstr(text, "\n[ptx]\n") ? text : NULL;
}

// The lines of each part, by its name. A run includes them some 20,000 times.
static void *read_parts(void *unused G_GNUC_UNUSED) {
    GHashTable *parts = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *path = embedded_paths; *path; path++) {
        char *name = strrchr(*path, '/') + 1;
        if (part_text(name))
            g_hash_table_insert(parts, name, plain_lines(part_text(name)));
    }
    return parts;
}

static bool render_part(struct renderer *r, const char *name) {
    static GOnce once = G_ONCE_INIT;
    char **lines = g_hash_table_lookup(g_once(&once, read_parts, NULL), name);
    if (!lines)
        return FAIL(r->error, STATUS_USAGE, "there is no built-in part %s to include", name);
    const char *outer = r->part;
    r->part = g_intern_string(name);
    if (!render_lines(r, lines, lines + g_strv_length(lines)))
        return false;
    r->part = outer;
    return true;
}

// Leaves *line at the last line that it used.
static bool render_statement(struct renderer *r, char ***line, char **end) {
    if (***line != '$')
        return render_line(r, **line);
    g_autofree char *condition = directive(**line, "if");
    g_autofree char *repeat = directive(**line, "repeat");
    g_autofree char *include = directive(**line, "include");
    if (include)
        return render_part(r, include);
    if (!condition && !repeat)
        return render_line(r, **line);
    char **opening = *line;
    char **otherwise = NULL;
    *line = block_end(opening, end, &otherwise);
    if (!*line)
        return FAIL(r->error, STATUS_USAGE, "%s has no ${end}", *opening);
    return repeat ? render_repeat(r, repeat, opening + 1, *line)
                  : render_if(r, condition, opening + 1, otherwise, *line);
}

static bool render_lines(struct renderer *r, char **line, char **end) {
    if (++r->depth > MAX_DEPTH)
        return FAIL(r->error, STATUS_USAGE, "blocks nest more than %d deep", MAX_DEPTH);
    r->steps += 1 + (line < end ? (unsigned)(end - line) : 0);
    if (r->steps > MAX_STEPS)
        return FAIL(r->error, STATUS_USAGE, "the kernel grows past %d lines", MAX_STEPS);
    for (; line < end; line++) {
        if (!r->part)
            r->at = (size_t)(line - r->lines);
        if (!render_statement(r, &line, end))
            return false;
    }
    r->depth--;
    return true;
}

char *template_render_text(struct template template, GHashTable *const *scopes, GArray *origins,
                           GError **error) {
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) lines = plain_lines(template.text);
    struct renderer r = {scopes,        indices, g_string_new(NULL),
                         origins,       lines,   .first_line = template.first_line,
                         .error = error};
    const bool ok = render_lines(&r, lines, lines + g_strv_length(lines));
    if (!ok && r.part)
        g_prefix_error(error, "in %s, ", r.part);
    if (!ok)
        g_prefix_error(error, "%s:%zu: ", template.path, template.first_line + r.at);
    return g_string_free(r.out, !ok);
}

char *template_render(const char *name, GHashTable *const *scopes, GError **error) {
    return template_render_text((struct template){name, part_text(name), 1}, scopes, NULL, error);
}

char *template_expand(const char *text, GHashTable *const *scopes, GError **error) {
    if (!strchr(text, '$') && strlen(text) <= MAX_LINE_BYTES)
        return g_strdup(text);
    const struct renderer r = {scopes, .out = g_string_new(NULL), .error = error};
    const bool ok = expand(&r, text);
    return g_string_free(r.out, !ok);
}

void template_collect_words(const char *text, GHashTable *words) {
    for (const char *at = text; (at = strchr(at, '$'));)
        for (bool inside = *++at == '{'; inside; inside = !strchr("}\n", *at)) {
            char *word = g_strndup(at + 1, strcspn(at + 1, " \t=+-*/%(),}\n"));
            const char *part = part_text(word);
            at += 1 + strlen(word);
            if (g_hash_table_add(words, word) && part)
                template_collect_words(part, words);
        }
}
