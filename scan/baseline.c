// Counts are {ARCH: {KERNEL: {FILE: {KIND: [all, in loops]}}}}.
#include "scan/baseline.h"

#include "base/json.h"
#include "base/text.h"
#include "code/function.h"
#include "code/symbol.h"
#include "results/json_file.h"

#define EVERY_ARCH "every architecture"
#define OLDER "without hazards" // a member of the counts of a baseline from before those columns
#define ANY_KIND " " // for rows that were cut down to a function, an architecture and a count
#define FENCES "fences"
#define COPIED "bytes of parameters copied to the stack"

static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static json_int_t count_at(const json_t *pair, size_t place) {
    return json_integer_value(json_array_get(pair, place));
}

static void add_pair(json_t *kinds, const char *kind, double all, double in_loop) {
    const json_t *before = json_object_get(kinds, kind);
    if (all > 0 && all <= G_MAXUINT)
        json_object_set_new(
            kinds, kind,
            json_pack("[I, I]", count_at(before, 0) + (json_int_t)all,
                      count_at(before, 1) + (json_int_t)fmax(fmin(in_loop, all), 0)));
}

// `row` has the members of a scan's row. Only one row of a function has its hazards.
static void add_counts(json_t *counts, const char *arch, const json_t *row) {
    g_autofree char *name =
        name_without_tags(get_text(row, *get_text(row, "kernel") ? "kernel" : "function"));
    json_t *kinds = member(member(member(counts, arch), name),
                           g_str_equal(arch, EVERY_ARCH) ? "" : get_text(row, "file"));
    // Release 0.1.0 had no name for an mbarrier's arrive.
    g_autoptr(GString) kind = g_string_new(NULL);
    g_string_printf(kind, "%s %s", get_text(row, "access"), get_text(row, "operation"));
    g_string_replace(kind, " other.", " arrive.", 1);
    add_pair(kinds, kind->str, get_number(row, "generic"),
             get_number(row, get_number(row, "called_in_loop") > 0 ? "generic" : "in_loop"));
    add_pair(kinds, FENCES, get_number(row, "fences"), get_number(row, "fences_in_loop"));
    add_pair(kinds, COPIED, get_number(row, "copied_bytes"), 0);
}

static bool read_row(const json_t *row, size_t index, void *counts, GError **error) {
    const double count = get_number(row, "generic");
    if (!*get_text(row, "function") || !*get_text(row, "arch") ||
        !(count >= 0 && count <= G_MAXUINT))
        return FAIL(error, STATUS_USAGE, "row %zu lacks a function, an arch or a generic count",
                    index + 1);
    add_counts(counts, get_text(row, "arch"), row);
    add_counts(counts, EVERY_ARCH, row);
    g_auto(GStrv) archs = g_strsplit(get_text(row, "scanned_archs"), ", ", -1);
    for (char **arch = archs; *arch; arch++)
        member(counts, *arch);
    if (!json_object_get(row, "fences"))
        member(counts, OLDER);
    return true;
}

// A baseline without rows has no columns to show its age. Those from before the hazards' columns
// have their brackets on two lines, and later ones on one.
json_t *baseline_load(const char *path, GError **error) {
    json_auto_t *counts = json_object();
    if (!json_file_each(path, read_row, counts, error)) {
        g_prefix_error(
            error,
            "cannot use %s as a baseline, which is the output of `scan --format json`: ", path);
        return NULL;
    }
    if (!json_object_size(counts) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        (file_has_mark(path, "[\n]") || file_has_mark(path, "[\r\n]")))
        member(counts, OLDER);
    return json_incref(counts);
}

static json_t *count_functions(const GPtrArray *functions, bool hazards) {
    json_t *counts = json_object();
    FOR_EACH (const struct function, function, functions) {
        if (!function_has_findings(function))
            continue;
        const struct hazard_counts own =
            hazards ? function_hazards(function) : (struct hazard_counts){0};
        json_auto_t *row = json_pack("{s:s, s:s, s:s?, s:i}", "file", function->file, "function",
                                     function->name, "kernel", function->kernel, "called_in_loop",
                                     hazards && function->called_in_loop);
        FOR_EACH_IN (const struct accesses, accesses, function->accesses) {
            json_object_update_new(row, json_pack("{s:s, s:s, s:i, s:i}", "access",
                                                  accesses->kind.access, "operation",
                                                  accesses->kind.operation, "generic",
                                                  accesses->generic, "in_loop", accesses->in_loop));
            add_counts(counts, function->arch, row);
        }
        json_object_update_new(row, json_pack("{s:i, s:i, s:i, s:i}", "generic", 0, "fences",
                                              own.fences, "fences_in_loop", own.fences_in_loop,
                                              "copied_bytes", own.copied_bytes));
        add_counts(counts, function->arch, row);
    }
    return counts;
}

// Takes the kernel's counts off the limits, and says what they exceed.
static GPtrArray *spend(const char *title, json_t *kinds, json_t *limits, bool by_count) {
    GPtrArray *excesses = texts_new();
    FOR_EACH_MEMBER (kind, now, kinds) {
        const bool hazard = g_str_equal(kind, FENCES) || g_str_equal(kind, COPIED);
        json_t *before = json_object_get(limits, kind);
        json_t *spare = json_object_get(limits, ANY_KIND);
        if (!before && !hazard && count_at(now, 0) <= count_at(spare, 0)) {
            json_integer_set(json_array_get(spare, 0), count_at(spare, 0) - count_at(now, 0));
            continue;
        }
        for (size_t in_loop = 0; in_loop < 2; in_loop++) {
            const json_int_t limit = count_at(before, in_loop);
            if (count_at(now, in_loop) <= limit || (limit && !by_count))
                continue;
            g_ptr_array_add(
                excesses,
                g_strdup_printf(
                    "%s: %lld %s%s, up from %lld%s%s%s%s", title, count_at(now, in_loop),
                    hazard ? kind : "generic", in_loop ? " in loops" : "", limit,
                    hazard ? "" : ": ", hazard ? "" : kind,
                    !in_loop && count_at(now, 1) > count_at(before, 1) ? ", in a loop" : "",
                    limits ? "" : " (not in the baseline)"));
            break;
        }
        for (size_t i = 0; before && by_count && i < 2; i++)
            json_integer_set(json_array_get(before, i),
                             MAX(count_at(before, i) - count_at(now, i), 0));
    }
    return excesses;
}

static bool same_base_name(const char *a, const char *b) {
    return g_str_equal(strrchr(a, '/') ? strrchr(a, '/') + 1 : a,
                       strrchr(b, '/') ? strrchr(b, '/') + 1 : b);
}

// For a file that the baseline does not name: the limits of one with its base name before any
// other, then the tightest that it keeps.
static json_t *nearest_limits(json_t *files, const char *file, json_t *kinds) {
    json_t *best = NULL;
    double best_rank = INFINITY;
    FOR_EACH_MEMBER (name, limits, files) {
        json_auto_t *left = json_deep_copy(limits);
        g_autoptr(GPtrArray) excesses = spend("", kinds, left, true);
        double rank = 2e12 * !same_base_name(name, file) + 1e12 * (excesses->len > 0);
        FOR_EACH_MEMBER (kind, pair, left)
            rank += (double)count_at(pair, 0);
        best = rank < best_rank ? limits : best;
        best_rank = fmin(rank, best_rank);
    }
    return best;
}

static void compare_kernel(const char *title, json_t *files, const json_t *allowed, bool by_count,
                           GPtrArray *excesses) {
    json_auto_t *limits = json_deep_copy(allowed);
    for (int named = 1; named >= 0; named--) {
        FOR_EACH_MEMBER (file, kinds, files) {
            json_t *own = json_object_get(limits, file);
            if ((own != NULL) == named)
                g_ptr_array_extend_and_steal(
                    excesses,
                    spend(json_object_size(files) > 1 ? text_kept("%s in %s", title, file) : title,
                          kinds, own ? own : nearest_limits(limits, file, kinds), by_count));
        }
    }
}

GPtrArray *baseline_excesses(const json_t *baseline, const GPtrArray *functions,
                             GPtrArray *warnings) {
    const bool older = json_object_get(baseline, OLDER) != NULL;
    json_auto_t *counts = count_functions(functions, !older);
    GPtrArray *excesses = texts_new();
    FOR_EACH (const struct function, function, functions)
        if (older &&
            (function_hazards(function).fences || function_hazards(function).copied_bytes ||
             (function->called_in_loop && function->sites->len)))
            texts_add(warnings, g_strdup("the baseline does not count fences, copies to the stack "
                                         "or calls in loops, so those are not guarded"));
    FOR_EACH_MEMBER (arch, kernels, counts) {
        const bool known = json_object_get(baseline, arch) != NULL;
        const json_t *limits = json_object_get(baseline, known ? arch : EVERY_ARCH);
        if (!known && limits)
            texts_add(warnings,
                      g_strdup_printf(
                          "the baseline has no %s, so only new kinds of generic access fail there",
                          arch));
        FOR_EACH_MEMBER (name, files, kernels) {
            g_autofree char *title = g_strdup_printf("%s on %s", name, arch);
            compare_kernel(title, files, json_object_get(limits, name), known, excesses);
        }
    }
    return excesses;
}
