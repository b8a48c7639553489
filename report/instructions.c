#include "report/instructions.h"

#include "base/json.h"
#include "base/text.h"
#include "base/tool.h"

char *instructions_path(void) {
    return resource_path("published/compiled/instructions.json");
}

static const char *cell_text(const json_t *row) {
    const char *audit = get_text(row, "audit");
    const char *instructions = get_text(row, "instructions");
    return g_str_equal(audit, "pass")      ? instructions
           : g_str_equal(audit, "fail")    ? text_kept("failed the audit: %s", instructions)
           : g_str_equal(audit, "skipped") ? NOT_AVAILABLE
                                           : audit;
}

json_t *instructions_read(const char *path, GError **error) {
    json_error_t problem;
    json_auto_t *file = json_load_file(path, 0, &problem);
    if (!json_is_array(json_object_get(file, "rows"))) {
        error_set(error, STATUS_USAGE, "%s: %s", path, file ? "it has no rows" : problem.text);
        return NULL;
    }
    json_t *archs = json_object();
    json_t *variants = json_array();
    json_auto_t *by_name = json_object();
    FOR_EACH_ITEM (row, json_object_get(file, "rows")) {
        const char *name = get_text(row, "case");
        const char *variant = get_text(row, "variant");
        g_autofree char *key = g_strjoin(" ", name, variant, NULL);
        if (!json_object_get(by_name, key)) {
            json_object_set_new(by_name, key,
                                json_pack("{s:s, s:s}", "case", name, "variant", variant));
            json_array_append(variants, json_object_get(by_name, key));
        }
        set_text(json_object_get(by_name, key), get_text(row, "arch"), cell_text(row));
        json_object_set_new(archs, get_text(row, "arch"), json_true());
    }
    return json_pack("{s:s, s:o, s:o}", "ptxas", get_text(file, "ptxas"), "archs", archs,
                     "variants", variants);
}

static bool agree_throughout(const json_t *variants, const char *one, const char *other) {
    FOR_EACH_ITEM (variant, variants)
        if (!text_is(variant, one, get_text(variant, other)))
            return false;
    return true;
}

// Under the first architecture of each set that agrees throughout, the names of them all.
static json_t *merged(const json_t *instructions) {
    json_t *sets = json_object();
    FOR_EACH_KEY (arch, json_object_get(instructions, "archs")) {
        const char *first = arch;
        FOR_EACH_KEY (other, sets)
            if (agree_throughout(json_object_get(instructions, "variants"), other, arch))
                first = other;
        set_text(sets, first,
                 first == arch ? arch : text_kept("%s, %s", get_text(sets, first), arch));
    }
    return sets;
}

json_t *instruction_table(const json_t *instructions) {
    json_auto_t *sets = merged(instructions);
    json_t *columns = json_pack("[s, s]", "case", "variant");
    json_t *rows = json_array();
    FOR_EACH_MEMBER (arch, names, sets)
        json_array_append(columns, names);
    FOR_EACH_ITEM (variant, json_object_get(instructions, "variants")) {
        json_t *row = json_pack("{s:s, s:s}", "case", get_text(variant, "case"), "variant",
                                get_text(variant, "variant"));
        const char *left = "";
        FOR_EACH_MEMBER (arch, names, sets) {
            const char *cell = get_text(variant, arch);
            set_text(row, json_string_value(names),
                     *cell && strcmp(cell, left) == 0 ? SAME_AS_LEFT : cell);
            left = cell;
        }
        json_array_append_new(rows, row);
    }
    return json_pack("{s:o, s:o}", "columns", columns, "rows", rows);
}
