#include "report/standing.h"

#include "base/wrap.h"

enum { LONGEST_GPU_NAME = 44 };

const char *caveat_marks(unsigned caveats) {
    static const char *const marks[] = {"",  "†",  "‡",  "†‡",  "§",  "†§",  "‡§",  "†‡§",
                                        "¶", "†¶", "‡¶", "†‡¶", "§¶", "†§¶", "‡§¶", "†‡§¶"};
    return marks[caveats & (CAVEAT_INVALID - 1)];
}

const char *caveat_footnote(enum caveat caveat) {
    return caveat == CAVEAT_UNCHECKED   ? "† The counters, or another proof, were not checked."
           : caveat == CAVEAT_DISTURBED ? "‡ Disturbed by throttling or another process."
           : caveat == CAVEAT_UNSTEADY  ? "§ Unsteady: shorter launches gave another cost."
           : caveat == CAVEAT_HOST
               ? "¶ Depends on the host too, so it is no difference between GPUs."
               : "Results that failed a proof are left out.";
}

char *caveat_footnotes(unsigned caveats) {
    GString *text = g_string_new(NULL);
    for (unsigned caveat = 1; caveat <= CAVEAT_INVALID; caveat <<= 1)
        if (caveats & caveat)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", caveat_footnote(caveat));
    return g_string_free(text, false);
}

char *run_remarks(const struct run *run) {
    GString *text = g_string_new(NULL);
    if (run->origin != ORIGIN_MEASURED)
        g_string_append_printf(text, ", %s", origin_names[run->origin]);
    if (run->superseded_by)
        g_string_append_printf(text, ", superseded by %s", run->superseded_by);
    if (run->filter)
        g_string_append(text, ", filtered");
    if (!run->complete)
        g_string_append(text, ", INCOMPLETE");
    if (run_failed_control(run))
        g_string_append(text, ", CONTROL FAILED");
    else if (run_lacks_controls(run))
        g_string_append(text, ", NO CONTROLS");
    return g_string_free(g_string_erase(text, 0, text->len ? 2 : 0), false);
}

char *run_describe(const struct run *run) {
    if (run_is_model(run))
        return g_strdup_printf(
            "%u published cards: %s (%s), ptxas %s; the newest is run %s of %.10s", run->cards,
            run->gpu, run->arch, run->ptxas, run->id, run->date);
    g_autofree char *remarks = run_remarks(run);
    return g_strdup_printf("run %s: %s (%s), ptxas %s, %.10s%s%s", run->id, run->gpu, run->arch,
                           run->ptxas, run->date, *remarks ? ", " : "", remarks);
}

const char *gpu_without_maker(const char *gpu) {
    return gpu + (g_str_has_prefix(gpu, "NVIDIA ") ? strlen("NVIDIA ") : 0);
}

char *run_gpu_name(const struct run *run) {
    return text_cut(run->gpu, LONGEST_GPU_NAME);
}

char *run_standing(const struct run *run) {
    if (run_is_model(run))
        return g_strdup_printf("range from %u published cards", run->cards);
    g_autofree char *remarks = run_remarks(run);
    return g_strconcat("run ", run->id, *remarks ? ", " : "", remarks, NULL);
}

char *run_title(const struct run *run) {
    g_autofree char *name = run_gpu_name(run);
    g_autofree char *standing = run_standing(run);
    return g_strdup_printf("%s (%s)", name, standing);
}
