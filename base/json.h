// Shorthands for jansson objects whose shape is already known to be right.
#pragma once

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

// "" when the member is absent or null.
static inline const char *get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

// NaN when the member is absent or null.
static inline double get_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline bool get_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline bool text_is(const json_t *object, const char *key, const char *text) {
    return strcmp(get_text(object, key), text) == 0;
}

// NULL is stored as null.
static inline void set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, text ? json_string(text) : json_null());
}

// NaN and the infinities are stored as null.
static inline void set_number(json_t *object, const char *key, double number) {
    json_object_set_new(object, key, isfinite(number) ? json_real(number) : json_null());
}

// The first object of an array whose member `key` is `text`, borrowed, or NULL.
static inline json_t *find_by(const json_t *array, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (text_is(json_array_get(array, i), key, text))
            return json_array_get(array, i);
    return NULL;
}

// These loops declare their variables, as FOR_EACH does. NULL counts as empty.
#define FOR_EACH_ITEM(item, array)                                                                 \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0)                      \
        for (json_t * item; (item = json_array_get(array, item##_at)); item##_at++)

#define FOR_EACH_KEY(key, object)                                                                  \
    for (const char *key = json_object_iter_key(json_object_iter((json_t *)(object))); key;        \
         key = json_object_iter_key(                                                               \
             json_object_iter_next((json_t *)(object), json_object_key_to_iter(key))))

#define FOR_EACH_MEMBER(key, value, object)                                                        \
    for (json_t * value, *value##_of = (json_t *)(object); value##_of; value##_of = NULL)          \
        for (const char *key = json_object_iter_key(json_object_iter(value##_of));                 \
             key && (value = json_object_iter_value(json_object_key_to_iter(key)));                \
             key = json_object_iter_key(                                                           \
                 json_object_iter_next(value##_of, json_object_key_to_iter(key))))
