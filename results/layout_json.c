// A struct to JSON and back, by its layout.
#include "results/layout.h"

#include "base/json.h"

static json_t *real_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

// Whatever a tool or the driver said, the file must be one that can be read again.
static json_t *text_or_null(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *end = NULL;
    g_utf8_validate(valid, (gssize)strnlen(valid, MAX_FIELD_BYTES), &end);
    return json_stringn_nocheck(valid, (size_t)(end - valid));
}

static json_t *items_to_json(const struct field *field, const GPtrArray *items) {
    json_t *all = field->type == FIELD_MAP ? json_object() : json_array();
    const struct field *key = field->of->fields;
    for (unsigned i = 0; i < items->len; i++) {
        json_t *one = layout_to_json(field->of, items->pdata[i]);
        if (field->type == FIELD_LIST) {
            json_array_append_new(all, one);
            continue;
        }
        json_object_set_new(all, get_text(one, key->name), one);
        json_object_del(one, key->name);
    }
    return all;
}

static json_t *array_to_json(const struct field *field, const void *item) {
    json_t *array = json_array();
    if (field->type == FIELD_TEXTS) {
        for (char **text = FIELD_AT(GStrv, item, field); *text; text++)
            json_array_append_new(array, text_or_null(*text));
        return array;
    }
    const GArray *reals = FIELD_AT(GArray *, item, field);
    for (unsigned i = 0; i < reals->len; i++)
        json_array_append_new(array, real_or_null(g_array_index(reals, double, i)));
    return array;
}

json_t *field_to_json(const struct field *field, const void *item) {
    switch (field->type) {
    case FIELD_TEXT:
        return text_or_null(FIELD_AT(char *, item, field));
    case FIELD_INTEGER:
        return field->nullable && FIELD_AT(long, item, field) == NO_INTEGER
                   ? json_null()
                   : json_integer(FIELD_AT(long, item, field));
    case FIELD_REAL:
        return real_or_null(FIELD_AT(double, item, field));
    case FIELD_FLAG:
        return json_boolean(FIELD_AT(bool, item, field));
    case FIELD_CHOICE:
        return json_string(field->choices[FIELD_AT(unsigned, item, field)]);
    case FIELD_OBJECT:
        return FIELD_AT(json_t *, item, field) ? json_deep_copy(FIELD_AT(json_t *, item, field))
                                               : json_null();
    case FIELD_PART:
        return FIELD_AT(void *, item, field)
                   ? layout_to_json(field->of, FIELD_AT(void *, item, field))
                   : json_null();
    case FIELD_LIST:
    case FIELD_MAP:
        return items_to_json(field, FIELD_AT(GPtrArray *, item, field));
    default:
        return array_to_json(field, item);
    }
}

json_t *layout_to_json(const struct layout *layout, const void *item) {
    json_t *object = json_object();
    for (const struct field *field = layout->fields; field->name; field++)
        json_object_set_new_nocheck(object, field->name, field_to_json(field, item));
    return object;
}

static unsigned most_items(const struct field *field) {
    return field->most ? field->most : MAX_ITEMS;
}

static bool is_text(const json_t *value) {
    return json_is_string(value) && json_string_length(value) <= MAX_FIELD_BYTES;
}

static bool check_type(const struct field *field, const json_t *value, GError **error) {
    const double number = json_number_value(value);
    const char *name = field->name;
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_CHOICE:
        return is_text(value) ||
               FAIL(error, STATUS_USAGE, "\"%s\" must be a text of at most %d bytes", name,
                    MAX_FIELD_BYTES);
    case FIELD_INTEGER:
        return (json_is_number(value) && number == floor(number) &&
                (number >= 0 || field->is_signed) && fabs(number) < 0x1p53) ||
               FAIL(error, STATUS_USAGE, "\"%s\" must be a whole number", name);
    case FIELD_REAL:
        return json_is_number(value) || FAIL(error, STATUS_USAGE, "\"%s\" must be a number", name);
    case FIELD_FLAG:
        return json_is_boolean(value) ||
               FAIL(error, STATUS_USAGE, "\"%s\" must be true or false", name);
    case FIELD_TEXTS:
    case FIELD_REALS:
    case FIELD_LIST:
        return (json_is_array(value) && json_array_size(value) <= most_items(field)) ||
               FAIL(error, STATUS_USAGE, "\"%s\" must be an array of at most %u items", name,
                    most_items(field));
    default:
        return json_is_object(value) || FAIL(error, STATUS_USAGE, "\"%s\" must be an object", name);
    }
}

static bool read_choice(const struct field *field, void *item, const char *text, GError **error) {
    unsigned *choice = &FIELD_AT(unsigned, item, field);
    if (field->echo)
        return strcmp(field->choices[*choice], text) == 0 ||
               FAIL(error, STATUS_USAGE, "\"%s\" cannot be \"%s\" with that \"%s\"", field->name,
                    text, field[-1].name);
    for (unsigned i = 0; field->choices[i]; i++)
        if (strcmp(field->choices[i], text) == 0) {
            *choice = i;
            return true;
        }
    return FAIL(error, STATUS_USAGE, "\"%s\" cannot be \"%s\"", field->name, text);
}

static bool read_texts(const struct field *field, void *item, const json_t *array, GError **error) {
    g_strfreev(FIELD_AT(GStrv, item, field));
    char **texts = FIELD_AT(GStrv, item, field) = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!is_text(json_array_get(array, i)))
            return FAIL(error, STATUS_USAGE, "\"%s\" must hold only texts", field->name);
        texts[i] = g_strdup(json_string_value(json_array_get(array, i)));
    }
    return true;
}

static bool read_reals(const struct field *field, void *item, const json_t *array, GError **error) {
    GArray *reals = FIELD_AT(GArray *, item, field);
    g_array_set_size(reals, (unsigned)json_array_size(array));
    for (unsigned i = 0; i < reals->len; i++) {
        if (!json_is_number(json_array_get(array, i)))
            return FAIL(error, STATUS_USAGE, "\"%s\": sample %u is not a number", field->name,
                        i + 1);
        g_array_index(reals, double, i) = json_number_value(json_array_get(array, i));
    }
    return true;
}

bool layout_read(const struct layout *layout, void *item, const json_t *object, int format,
                 GError **error) {
    if (!json_is_object(object))
        return FAIL(error, STATUS_USAGE, "not an object");
    size_t known = 0;
    for (const struct field *field = layout->fields; field->name; field++) {
        if (field->since > format || (field->optional && !json_object_get(object, field->name)))
            continue;
        known++;
        if (!field_read(field, item, json_object_get(object, field->name), format, error))
            return false;
    }
    // An unknown member is refused, because importing would lose it.
    if (known == json_object_size(object))
        return true;
    FOR_EACH_KEY (key, object) {
        const struct field *field = layout_field(layout, key);
        if (!field || field->since > format)
            return FAIL(error, STATUS_USAGE, "\"%.80s\" is not part of the format", key);
    }
    return true;
}

static bool read_list(const struct field *field, GPtrArray *items, const json_t *array, int format,
                      GError **error) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        if (!layout_read(field->of, layout_append(field->of, items, NULL), object, format, error)) {
            g_prefix_error(error, "%s %zu (%.200s): ", field->of->noun, i + 1,
                           get_text(object, field->of->fields->name));
            return false;
        }
    }
    return true;
}

static bool read_map(const struct field *field, GPtrArray *items, const json_t *map, int format,
                     GError **error) {
    const struct layout rest = {.fields = field->of->fields + 1}; // the key is the first
    FOR_EACH_MEMBER (key, object, map) {
        void *one = layout_append(field->of, items, key);
        if (!layout_read(&rest, one, object, format, error)) {
            g_prefix_error(error, "%s %.200s: ", field->of->noun, key);
            return false;
        }
    }
    return true;
}

bool field_read(const struct field *field, void *item, const json_t *value, int format,
                GError **error) {
    if (!value)
        return FAIL(error, STATUS_USAGE, "\"%s\" is missing", field->name);
    if (json_is_null(value) && field->nullable)
        return true;
    if (!check_type(field, value, error))
        return false;
    switch (field->type) {
    case FIELD_TEXT:
        text_replace(&FIELD_AT(char *, item, field), json_string_value(value));
        return true;
    case FIELD_INTEGER:
        FIELD_AT(long, item, field) = (long)json_number_value(value);
        return true;
    case FIELD_REAL: // adding zero turns -0 into 0, as SQLite would
        FIELD_AT(double, item, field) = json_number_value(value) + 0.0;
        return true;
    case FIELD_FLAG:
        FIELD_AT(bool, item, field) = json_is_true(value);
        return true;
    case FIELD_CHOICE:
        return read_choice(field, item, json_string_value(value), error);
    case FIELD_TEXTS:
        return read_texts(field, item, value, error);
    case FIELD_REALS:
        return read_reals(field, item, value, error);
    case FIELD_OBJECT:
        FIELD_AT(json_t *, item, field) = json_deep_copy(value);
        return true;
    case FIELD_PART:
        layout_free(field->of, FIELD_AT(void *, item, field));
        FIELD_AT(void *, item, field) = layout_new(field->of);
        if (layout_read(field->of, FIELD_AT(void *, item, field), value, format, error))
            return true;
        g_prefix_error(error, "%s: ", field->name);
        return false;
    case FIELD_LIST:
        return read_list(field, FIELD_AT(GPtrArray *, item, field), value, format, error);
    default:
        return read_map(field, FIELD_AT(GPtrArray *, item, field), value, format, error);
    }
}
