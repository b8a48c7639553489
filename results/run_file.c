#include "results/run_file.h"

#include "base/json.h"

static const char FORMAT[] = "addrbench-run";

static bool read_version(const json_t *root, int *format, GError **error) {
    const double version = get_number(root, "format_version");
    if (!text_is(root, "format", FORMAT) || isnan(version))
        return FAIL(error, STATUS_USAGE, "not an addrbench run file");
    if (version < 1 || version > RUN_FORMAT_VERSION || version != floor(version))
        return FAIL(error, STATUS_USAGE,
                    "it has format version %g, and this addrbench reads versions 1 to %d%s",
                    version, RUN_FORMAT_VERSION,
                    version > RUN_FORMAT_VERSION ? "; use a newer addrbench" : "");
    *format = (int)version;
    return true;
}

static bool read_texts(struct run *run, json_t *texts, GError **error) {
    FOR_EACH_MEMBER (hash, text, texts)
        g_hash_table_insert(run->texts, g_strdup(hash), g_strdup(json_string_value(text)));
    return json_is_object(texts) || FAIL(error, STATUS_USAGE, "\"texts\" must be an object");
}

bool date_normalise(char **text, GError **error) {
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(*text, NULL);
    g_autoptr(GDateTime) utc = date ? g_date_time_to_utc(date) : NULL;
    if (!utc)
        return FAIL(error, STATUS_USAGE, "\"date\" must look like 2026-01-31T12:00:00Z, not %.80s",
                    *text);
    g_free(*text);
    *text = g_date_time_format(utc, "%Y-%m-%dT%H:%M:%SZ");
    return true;
}

static bool read_run(struct run *run, json_t *root, GError **error) {
    int format = 0;
    if (!read_version(root, &format, error) ||
        !read_texts(run, json_object_get(root, "texts"), error))
        return false;
    json_object_del(root, "format");
    json_object_del(root, "format_version");
    json_object_del(root, "texts");
    if (!layout_read(&run_layout, run, root, format, error) || !date_normalise(&run->date, error))
        return false;
    FOR_EACH (struct case_result, c, run->cases) {
        if (!c->variants->len)
            return FAIL(error, STATUS_USAGE, "case %.200s has no variants", c->name);
        if (format == 1)
            case_upgrade(run, c);
    }
    return true;
}

struct run *run_from_json(json_t *root, GError **error) {
    g_autoptr(Run) run = run_create();
    return read_run(run, root, error) ? g_steal_pointer(&run) : NULL;
}

bool run_file_vet(json_t *outline, GError **error) {
    g_autoptr(Run) run = run_from_json(outline, error);
    return run != NULL;
}

struct run *run_file_read(const char *path, enum trust trust, GError **error) {
    json_auto_t *root = json_file_read(path, run_file_vet, error);
    g_autoptr(Run) run = root ? run_from_json(root, error) : NULL;
    if (run && (trust == TRUSTED || run_check(run, error)))
        return g_steal_pointer(&run);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static void append_json(GString *text, json_t *owned, size_t flags) {
    g_autofree char *dump =
        json_dumps(owned, flags | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    g_string_append(text, dump);
    json_decref(owned);
}

// A line for each field, case and text, so that the file can be searched and diffed.
char *run_file_text(const struct run *run) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "{\n\"format\":\"%s\",\n\"format_version\":%d,\n", FORMAT,
                    RUN_FORMAT_VERSION);
    for (const struct field *field = run_layout.fields; !field->table; field++) {
        g_string_append_printf(text, "\"%s\":", field->name);
        append_json(text, field_to_json(field, run), JSON_COMPACT);
        g_string_append(text, ",\n");
    }
    g_string_append(text, "\"cases\":[");
    for (unsigned i = 0; i < run->cases->len; i++) {
        g_string_append(text, i ? ",\n" : "\n");
        append_json(text, case_to_json(run->cases->pdata[i]), JSON_COMPACT);
    }
    g_string_append(text, "\n],\n\"texts\":");
    json_t *texts = json_object();
    FOR_EACH (const struct case_result, c, run->cases) {
        g_autoptr(GPtrArray) hashes = case_text_hashes(c);
        FOR_EACH (const char, hash, hashes)
            set_text(texts, hash, run_text(run, hash));
    }
    append_json(text, texts, JSON_INDENT(1));
    return g_string_free(g_string_append(text, "\n}\n"), false);
}
