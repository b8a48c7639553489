#include "scan/baseline.h"

#include "scan/function.h"

static void add_count(json_t *counts, const char *kernel, const char *function, const char *arch,
                      json_int_t count) {
    g_autofree char *key = g_strdup_printf("%s on %s", kernel && *kernel ? kernel : function, arch);
    count += json_integer_value(json_object_get(counts, key));
    json_object_set_new(counts, key, json_integer(count));
}

static json_t *refuse(const char *path, const char *why, GError **error) {
    error_set(error, STATUS_USAGE,
              "cannot use %s as a baseline, which is the output of `scan --format json`: %s", path,
              why);
    return NULL;
}

json_t *baseline_load(const char *path, GError **error) {
    json_error_t problem;
    json_auto_t *rows = json_load_file(path, 0, &problem);
    if (!json_is_array(rows))
        return refuse(path, rows ? "it is not an array of rows" : problem.text, error);
    json_auto_t *counts = json_object();
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row) {
        const double count = get_number(row, "generic");
        if (!*get_text(row, "function") || !*get_text(row, "arch") ||
            !(count >= 0 && count <= G_MAXUINT)) {
            g_autofree char *why =
                g_strdup_printf("row %zu lacks a function, an arch or a generic count", i + 1);
            return refuse(path, why, error);
        }
        add_count(counts, get_text(row, "kernel"), get_text(row, "function"), get_text(row, "arch"),
                  (json_int_t)count);
    }
    return json_incref(counts);
}

GPtrArray *baseline_excesses(const json_t *baseline, const GPtrArray *functions) {
    json_auto_t *counts = json_object();
    for (unsigned i = 0; i < functions->len; i++) {
        const struct function *function = functions->pdata[i];
        add_count(counts, function->kernel, function->name, function->arch,
                  function_generic_count(function));
    }
    GPtrArray *excesses = g_ptr_array_new_with_free_func(g_free);
    const char *key = NULL;
    const json_t *count = NULL;
    json_object_foreach (counts, key, count) {
        const json_t *before = json_object_get(baseline, key);
        if (json_integer_value(count) > json_integer_value(before))
            g_ptr_array_add(excesses,
                            g_strdup_printf("%s: %lld generic, up from %lld%s", key,
                                            json_integer_value(count), json_integer_value(before),
                                            before ? "" : " (not in the baseline)"));
    }
    return excesses;
}
