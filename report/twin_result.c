#include "report/twin_result.h"

#include "base/json.h"
#include "base/text.h"
#include "code/symbol.h"
#include "report/twin_text.h"

static void add_kernel(struct prose *out, const struct twin_run *run,
                       const struct twin_kernel *kernel, enum format format) {
    const bool markdown = format == FORMAT_MARKDOWN;
    const char *name = markdown ? kernel->name : name_shortened(kernel->name);
    prose_wrap(out, markdown ? "### " : "", name, markdown ? "\n\n" : "\n");
    json_auto_t *facts = twin_kernel_facts(run, kernel);
    FOR_EACH_ITEM (fact, facts) {
        g_autofree char *label =
            g_strdup_printf(markdown ? "- **%s:** " : "  %-8s ", get_text(fact, "label"));
        prose_wrap(out, label, get_text(fact, "text"), "\n");
    }
    if (kernel->lines->len) {
        json_auto_t *rows = twin_line_rows(kernel);
        g_autofree char *table = table_text(format, twin_line_columns, rows);
        g_auto(GStrv) lines = g_strsplit(g_strchomp(table), "\n", -1);
        g_string_append_c(out->text, '\n');
        for (char **line = lines; *line; line++)
            g_string_append_printf(out->text, "%s%s\n", markdown ? "" : "  ", *line);
    }
    g_string_append_c(out->text, '\n');
}

char *twin_result_text(const struct twin_run *run, enum format format) {
    if (!format_is_for_people(format)) {
        json_auto_t *rows = twin_rows(run);
        return table_text(format, twin_columns, rows);
    }
    struct prose out = prose_for(format);
    g_autoptr(GPtrArray) remarks = twin_remarks(run);
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        if (twin_kernel_is_shown(run, kernel))
            add_kernel(&out, run, kernel, format);
    FOR_EACH (const char, remark, remarks)
        prose_wrap(&out, "", remark, "\n");
    return g_string_free(out.text, false);
}

// What one result says of all its kernels of one name.
struct side {
    double launches, ns;
    const struct twin_kernel *kernel; // the one with most time, or NULL
    const struct twin_replay *replay; // or NULL
};

static struct side side_of(const struct twin_run *run, const char *name) {
    struct side side = {.kernel = NULL};
    FOR_EACH (const struct twin_kernel, kernel, run->kernels) {
        if (!g_str_equal(kernel->name, name))
            continue;
        if (!side.kernel || twin_sum(kernel->class_ns) > twin_sum(side.kernel->class_ns))
            side.kernel = kernel;
        side.launches += twin_sum(kernel->class_launches);
        side.ns += twin_sum(kernel->class_ns);
    }
    side.replay = side.kernel ? twin_kernel_saving(side.kernel).replay : NULL;
    return side;
}

// The program's own times are another GPU's in a result that was replayed elsewhere.
static void set_side(json_t *row, const char *end, const struct twin_run *run, struct side side) {
    set_number(row, text_kept("launch_ns%s", end),
               run->recorded_on ? NAN : round(side.ns / side.launches));
    set_text(row, text_kept("state%s", end),
             side.kernel ? twin_state_names[side.kernel->state] : "absent");
    if (!side.replay)
        return;
    set_number(row, text_kept("built_ns%s", end), twin_median(side.replay->built_ns));
    set_number(row, text_kept("twin_ns%s", end), twin_median(side.replay->twin_ns));
    set_number(row, text_kept("ratio%s", end), significant(twin_ratio(side.replay).middle));
}

static void set_change(json_t *row, const char *column, const char *stem, bool is_time) {
    const char *texts[2];
    for (int i = 0; i < 2; i++) {
        const json_t *value =
            json_object_get(row, text_kept("%s_%s", stem, i ? "after" : "before"));
        g_autofree char *cell = cell_text(value);
        texts[i] = !*cell    ? "–"
                   : is_time ? time_text(json_number_value(value))
                             : g_intern_string(cell);
    }
    const char *text = text_kept("%s → %s", texts[0], texts[1]);
    set_text(row, column, g_str_equal(text, "– → –") ? "" : text);
}

static json_t *pair_row(const struct twin_run *before, const struct twin_run *after,
                        const char *name, bool for_people) {
    const struct side was = side_of(before, name);
    const struct side is = side_of(after, name);
    json_t *row = json_object();
    set_text(row, "kernel", for_people ? name_shortened(name) : name);
    set_side(row, "_before", before, was);
    set_side(row, "_after", after, is);
    if (was.replay && is.replay)
        set_text(row, "penalty",
                 !g_str_equal(was.replay->shape, is.replay->shape) ? "other launches"
                 : intervals_differ(twin_ratio(was.replay), twin_ratio(is.replay)) ? "changed"
                                                                                   : "unchanged");
    set_change(row, "state", "state", false);
    set_change(row, "a launch in the program", "launch_ns", true);
    set_change(row, "replayed", "built_ns", true);
    set_change(row, "as a twin", "twin_ns", true);
    set_change(row, "ratio", "ratio", false);
    return row;
}

static void add_source(struct prose *out, const char *word, const struct twin_run *run) {
    prose_line(out, "- ", "%s %s: %s on the %s (%s), ptxas %s, %.10s%s. %s", word, run->id,
               twin_command_text(run), run->gpu, run->arch, run->ptxas, run->date,
               run->imported ? ", imported" : "", twin_sentence(run));
}

char *twin_comparison_text(const struct twin_run *before, const struct twin_run *after,
                           const GRegex *filter, enum format format) {
    static const char *const brief[] = {"kernel",   "state",     "a launch in the program",
                                        "replayed", "as a twin", "ratio",
                                        "penalty",  NULL};
    static const char *const all[] = {"kernel",
                                      "state_before",
                                      "state_after",
                                      "launch_ns_before",
                                      "launch_ns_after",
                                      "built_ns_before",
                                      "built_ns_after",
                                      "twin_ns_before",
                                      "twin_ns_after",
                                      "ratio_before",
                                      "ratio_after",
                                      "penalty",
                                      NULL};
    const bool for_people = format_is_for_people(format);
    json_auto_t *rows = json_array();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < 2; i++)
        FOR_EACH (const struct twin_kernel, kernel, (i ? after : before)->kernels)
            if ((!for_people || twin_kernel_is_shown(i ? after : before, kernel)) &&
                (!filter || g_regex_match(filter, kernel->name, 0, NULL)) &&
                g_hash_table_add(names, kernel->name))
                json_array_append_new(rows, pair_row(before, after, kernel->name, for_people));
    if (!for_people)
        return table_text(format, all, rows);
    struct prose out = prose_for(format);
    add_source(&out, "From", before);
    add_source(&out, "To", after);
    g_string_append_c(out.text, '\n');
    if (json_array_size(rows))
        prose_add_table(&out, brief, rows);
    prose_line(&out, "", "%s",
               json_array_size(rows)
                   ? "A launch's time in the program is a mean, with no interval. The penalty has "
                     "changed where the ratios' intervals are apart."
                   : "Neither has a kernel with generic accesses to compare.");
    return g_string_free(out.text, false);
}
