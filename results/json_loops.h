// Loops over jansson's arrays and objects, which declare their variables as FOR_EACH does. NULL
// counts as empty.
#pragma once

#include "base/json.h"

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
