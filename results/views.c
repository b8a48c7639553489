#include "results/views.h"

const char *const window_columns[] = {
    "space", "first", "last", "size", "explicit", "generic", "cvta_changes_bits", "also_in", NULL};

static guint64 address(const json_t *facts, const char *key) {
    return g_ascii_strtoull(get_text(facts, key), NULL, 16);
}

json_t *window_rows(const json_t *run) {
    json_t *rows = json_array();
    size_t i = 0;
    const json_t *record = NULL;
    json_array_foreach (json_object_get(run, "cases"), i, record) {
        const json_t *facts = json_object_get(record, "facts");
        if (!*get_text(facts, "space"))
            continue;
        json_t *row = json_deep_copy(facts);
        g_autofree char *size = g_format_size_full(
            address(facts, "last") - address(facts, "first") + 1, G_FORMAT_SIZE_IEC_UNITS);
        set_text(row, "size", *get_text(facts, "last") ? size : "the rest");
        set_text(row, "cvta_changes_bits",
                 address(facts, "explicit") != address(facts, "generic") ? "yes" : "no");
        json_array_append_new(rows, row);
    }
    return rows;
}

const char *const routing_columns[] = {"case",     "variant", "instructions", "shared", "l1",
                                       "constant", "l2",      "dram",         "system", NULL};

// In the order of the columns. A variant is routed if it recorded the constant cache and DRAM
// alike.
static const char *const unit_metrics[] = {
    "l1tex__data_pipe_lsu_wavefronts_mem_shared",
    "l1tex__t_sectors",
    "idc__requests",
    "lts__t_sectors_srcunit_tex",
    "dram__sectors_read",
    "lts__t_sectors_srcunit_tex_aperture_sysmem",
};

json_t *routing_rows(const json_t *run) {
    json_t *rows = json_array();
    size_t i = 0;
    const json_t *record = NULL;
    json_array_foreach (json_object_get(run, "cases"), i, record) {
        size_t v = 0;
        const json_t *variant = NULL;
        json_array_foreach (json_object_get(record, "variants"), v, variant) {
            const json_t *counts = json_object_get(variant, "counts");
            if (text_is(variant, "verdict", "invalid") ||
                !json_object_get(counts, unit_metrics[2]) ||
                !json_object_get(counts, unit_metrics[4]))
                continue;
            json_t *row = json_pack("{s:s, s:s, s:s}", "case", get_text(record, "case"), "variant",
                                    get_text(variant, "variant"), "instructions",
                                    get_text(variant, "instructions"));
            for (size_t unit = 0; unit < G_N_ELEMENTS(unit_metrics); unit++)
                set_number(row, routing_columns[3 + unit],
                           get_number(json_object_get(counts, unit_metrics[unit]), "per_op"));
            json_array_append_new(rows, row);
        }
    }
    return rows;
}
