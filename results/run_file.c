#include "results/run_file.h"

#include "results/statistics.h"

#include <errno.h>
#include <glib/gstdio.h>

static const char FORMAT[] = "addrbench-run";

static bool has_type(const json_t *value, enum field_type type) {
    const double number = json_number_value(value);
    switch (type) {
    case FIELD_TEXT:
        return json_is_string(value) && json_string_length(value) <= MAX_FIELD_BYTES;
    case FIELD_INTEGER:
        return json_is_number(value) && number == floor(number) && number >= 0 && number < 0x1p53;
    case FIELD_REAL:
        return json_is_number(value);
    case FIELD_FLAG:
        return json_is_boolean(value);
    case FIELD_ARRAY:
        return json_is_array(value) && json_array_size(value) <= MAX_SAMPLES;
    default:
        return json_is_object(value);
    }
}

// `extra` names the members that the object has beside its fields. An unknown one is refused,
// because importing would lose it.
static bool check_fields(json_t *object, const struct field *fields, const char *const *extra,
                         GError **error) {
    static const char *const types[] = {
        "a text of at most 4096 bytes",     "a whole number", "a number", "true or false",
        "an array of at most 100000 items", "an object"};
    if (!json_is_object(object))
        return FAIL(error, STATUS_USAGE, "not an object");
    for (const struct field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        if (!value)
            return FAIL(error, STATUS_USAGE, "\"%s\" is missing", field->name);
        if (json_is_null(value) && field->nullable)
            continue;
        if (!has_type(value, field->type))
            return FAIL(error, STATUS_USAGE, "\"%s\" must be %s", field->name, types[field->type]);
        if (field->choices && !g_strv_contains(field->choices, json_string_value(value)))
            return FAIL(error, STATUS_USAGE, "\"%s\" cannot be \"%s\"", field->name,
                        json_string_value(value));
        if (field->type == FIELD_INTEGER)
            json_object_set_new(object, field->name,
                                json_integer((json_int_t)json_number_value(value)));
        else if (field->type == FIELD_REAL && json_number_value(value) == 0)
            set_number(object, field->name, 0); // SQLite would drop the sign of -0
    }
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const struct field *field = fields;
        while (field->name && strcmp(field->name, key) != 0)
            field++;
        if (!field->name && !g_strv_contains(extra, key))
            return FAIL(error, STATUS_USAGE, "\"%.80s\" is not part of the format", key);
    }
    return true;
}

static bool check_samples(const json_t *record, const json_t *variant, GError **error) {
    const json_t *cycles = json_object_get(variant, "cycles");
    const json_t *ns = json_object_get(variant, "ns");
    const size_t count = json_array_size(ns);
    if (json_array_size(cycles) != (text_is(record, "unit", "ns") ? 0 : count))
        return FAIL(error, STATUS_USAGE, "%zu samples in cycles do not go with %zu in ns",
                    json_array_size(cycles), count);
    for (size_t i = 0; i < count; i++)
        if (!json_is_number(json_array_get(ns, i)) ||
            (json_array_size(cycles) && !json_is_number(json_array_get(cycles, i))))
            return FAIL(error, STATUS_USAGE, "sample %zu is not a number", i + 1);
    return true;
}

// Copies the texts that the variant names from `texts` into `used`.
static bool check_texts(const json_t *variant, const json_t *texts, json_t *used, GError **error) {
    static const char *const keys[] = {"ptx_hash", "sass_hash"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *hash = json_string_value(json_object_get(variant, keys[i]));
        if (!hash || json_object_get(used, hash))
            continue;
        g_autofree char *actual = text_hash(get_text(texts, hash));
        if (strcmp(actual, hash) != 0)
            return FAIL(error, STATUS_USAGE, "the text for %s %s is missing or altered", keys[i],
                        hash);
        set_text(used, hash, get_text(texts, hash));
    }
    return true;
}

static bool check_summaries(const json_t *record, GError **error) {
    json_auto_t *fresh = json_deep_copy(record);
    case_summarise(fresh);
    size_t i = 0;
    const json_t *stated = NULL;
    json_array_foreach (json_object_get(record, "variants"), i, stated) {
        const json_t *derived = json_array_get(json_object_get(fresh, "variants"), i);
        for (const struct field *field = variant_fields; field->name; field++) {
            const double expected = get_number(derived, field->name);
            if (field->derived &&
                !json_equal(json_object_get(stated, field->name),
                            json_object_get(derived, field->name)) &&
                !(fabs(get_number(stated, field->name) - expected) <= 1e-5 * fabs(expected)))
                return FAIL(error, STATUS_USAGE,
                            "variant %s: \"%s\" does not follow from its samples and proofs",
                            get_text(stated, "variant"), field->name);
        }
    }
    return true;
}

static bool check_case(json_t *record, const json_t *texts, json_t *used, GError **error) {
    if (!check_fields(record, case_fields, (const char *[]){"variants", NULL}, error))
        return false;
    const json_t *variants = json_object_get(record, "variants");
    if (json_array_size(variants) < 1 || json_array_size(variants) > MAX_VARIANTS_PER_CASE)
        return FAIL(error, STATUS_USAGE, "\"variants\" must be an array of 1 to %d",
                    MAX_VARIANTS_PER_CASE);
    size_t i = 0;
    json_t *variant = NULL;
    json_array_foreach (variants, i, variant) {
        const bool ok = check_fields(variant, variant_fields, (const char *[]){NULL}, error) &&
                        (find_by(variants, "variant", get_text(variant, "variant")) == variant ||
                         FAIL(error, STATUS_USAGE, "it appears twice")) &&
                        check_samples(record, variant, error) &&
                        check_texts(variant, texts, used, error);
        if (!ok) {
            g_prefix_error(error, "variant %.80s: ", get_text(variant, "variant"));
            return false;
        }
    }
    return check_summaries(record, error);
}

static bool check_header(json_t *run, GError **error) {
    const double version = get_number(run, "format_version");
    if (!text_is(run, "format", FORMAT) || isnan(version))
        return FAIL(error, STATUS_USAGE, "not an addrbench run file");
    if (version != RUN_FORMAT_VERSION)
        return FAIL(error, STATUS_USAGE,
                    "it has format version %g, and this addrbench reads version %d%s", version,
                    RUN_FORMAT_VERSION,
                    version > RUN_FORMAT_VERSION ? "; use a newer addrbench" : "");
    if (!check_fields(run, run_fields,
                      (const char *[]){"format", "format_version", "cases", "texts", NULL}, error))
        return false;
    if (!g_regex_match_simple("\\A[0-9a-f]{12}\\z", get_text(run, "id"), 0, 0))
        return FAIL(error, STATUS_USAGE, "\"id\" must be 12 lower-case hexadecimal digits");
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(get_text(run, "date"), NULL);
    g_autoptr(GDateTime) utc = date ? g_date_time_to_utc(date) : NULL;
    if (!utc)
        return FAIL(error, STATUS_USAGE, "\"date\" must look like 2026-01-31T12:00:00Z");
    g_autofree char *sortable = g_date_time_format(utc, "%Y-%m-%dT%H:%M:%SZ");
    set_text(run, "date", sortable);
    const json_t *options = json_object_get(run, "options");
    for (size_t i = 0; i < json_array_size(options); i++)
        if (!has_type(json_array_get(options, i), FIELD_TEXT))
            return FAIL(error, STATUS_USAGE, "\"options\" must hold only texts");
    const json_t *cases = json_object_get(run, "cases");
    if (!json_is_array(cases) || json_array_size(cases) > MAX_CASES)
        return FAIL(error, STATUS_USAGE, "\"cases\" must be an array of at most %d", MAX_CASES);
    return true;
}

static bool check_run(json_t *run, GError **error) {
    if (!check_header(run, error))
        return false;
    const json_t *texts = json_object_get(run, "texts");
    json_auto_t *used = json_object();
    json_auto_t *names = json_object();
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (json_object_get(run, "cases"), i, record) {
        const char *name = get_text(record, "case");
        if (!check_case(record, texts, used, error) ||
            (json_object_get(names, name) && !FAIL(error, STATUS_USAGE, "it appears twice"))) {
            g_prefix_error(error, "case %zu (%.200s): ", i + 1, name);
            return false;
        }
        json_object_set(names, name, json_true());
    }
    if (!json_is_object(texts) || json_object_size(texts) != json_object_size(used))
        return FAIL(error, STATUS_USAGE,
                    "\"texts\" must hold exactly the texts that variants name");
    return true;
}

struct source {
    FILE *file;
    size_t bytes;
};

// Counts as it reads, so that the limit also holds for a pipe.
static size_t read_chunk(void *buffer, size_t size, void *context) {
    struct source *source = context;
    size_t got = fread(buffer, 1, size, source->file);
    if (source->bytes == 0 && got >= 3 && memcmp(buffer, "\xEF\xBB\xBF", 3) == 0)
        memset(buffer, ' ', 3); // the byte order mark that Windows editors add
    source->bytes += got;
    return source->bytes > MAX_RUN_FILE_BYTES || ferror(source->file) ? (size_t)-1 : got;
}

// jansson takes half a word or number for a syntax error.
static bool is_cut_short(const json_error_t *problem, size_t bytes) {
    return json_error_code(problem) == json_error_premature_end_of_input ||
           (json_error_code(problem) == json_error_invalid_syntax &&
            (size_t)problem->position == bytes);
}

static json_t *parse(const char *path, GError **error) {
    GStatBuf status;
    struct source source = {g_stat(path, &status) == 0 ? fopen(path, "rb") : NULL, 0};
    if (!source.file) {
        error_set(error, STATUS_USAGE, "%s", g_strerror(errno));
        return NULL;
    }
    json_error_t problem = {.line = 0};
    json_t *run = NULL;
    if (status.st_size <= MAX_RUN_FILE_BYTES)
        run = json_load_callback(read_chunk, &source,
                                 JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (ferror(source.file))
        error_set(error, STATUS_USAGE, "%s", g_strerror(errno));
    else if (MAX((size_t)status.st_size, source.bytes) > MAX_RUN_FILE_BYTES)
        error_set(error, STATUS_USAGE, "larger than the limit of %d MiB", MAX_RUN_FILE_BYTES >> 20);
    else if (!run && is_cut_short(&problem, source.bytes))
        error_set(error, STATUS_USAGE, "the file is cut short: it ends at line %d", problem.line);
    else if (!run)
        error_set(error, STATUS_USAGE, "not JSON in UTF-8: line %d: %s", problem.line,
                  problem.text);
    (void)fclose(source.file);
    return run;
}

json_t *run_file_read(const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    json_auto_t *run = parse(path, &cause);
    if (!cause && check_run(run, &cause))
        return json_incref(run);
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), "%s: ", path);
    return NULL;
}

static void append_json(GString *text, const json_t *value) {
    g_autofree char *dump = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY |
                                                  JSON_REAL_PRECISION(15));
    g_string_append(text, dump);
}

// A line for each field, case and text, so that the file can be searched and diffed.
char *run_file_text(const json_t *run) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "{\n\"format\":\"%s\",\n\"format_version\":%d,\n", FORMAT,
                    RUN_FORMAT_VERSION);
    for (const struct field *field = run_fields; field->name; field++) {
        g_string_append_printf(text, "\"%s\":", field->name);
        append_json(text, json_object_get(run, field->name));
        g_string_append(text, ",\n");
    }
    g_string_append(text, "\"cases\":[");
    size_t i = 0;
    const json_t *value = NULL;
    json_array_foreach (json_object_get(run, "cases"), i, value) {
        g_string_append(text, i ? ",\n" : "\n");
        append_json(text, value);
    }
    g_string_append(text, "\n],\n\"texts\":");
    g_autofree char *texts =
        json_dumps(json_object_get(run, "texts"), JSON_INDENT(1) | JSON_SORT_KEYS);
    g_string_append_printf(text, "%s\n}\n", texts);
    return g_string_free(text, false);
}
