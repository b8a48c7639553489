#include "results/contribution.h"

#include "base/text.h"

// A path starts a word, and has a second slash; a case's name has none at its start.
static void strip_text(char **text) {
    if (!*text)
        return;
    g_autofree char *host = g_regex_escape_string(g_get_host_name(), -1);
    const char *whole_host = text_kept("(?<![\\w-])%s(?![\\w-])", host);
    g_autofree char *original = *text;
    g_autofree char *pathless =
        g_regex_replace(regex_of("(?<![\\w.)])(~|\\.{0,2})/(?!etc/modprobe)[^\\s:,;]*/[^\\s:,;]*"),
                        original, -1, 0, "PATH", 0, NULL);
    *text = g_regex_replace(regex_of(whole_host), pathless, -1, 0, "HOST", 0, NULL);
}

void contribution_strip(struct run *run) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, run->id, -1);
    memcpy(run->id, digest, strlen(run->id));
    text_replace(&run->label, "");
    g_strfreev(run->options);
    run->options = g_new0(char *, 1);
    text_replace(&run->filter, run->filter ? "some cases" : NULL);
    strip_text(&run->unwatched);
    strip_text(&run->counters_problem);
    for (unsigned i = run->cases->len; i-- > 0;)
        if (((const struct case_result *)run->cases->pdata[i])->own)
            g_ptr_array_remove_index(run->cases, i);
    FOR_EACH (const struct case_result, c, run->cases)
        FOR_EACH (struct variant_result, v, c->variants)
            strip_text(&v->note);
}

unsigned run_invalid_variants(const struct run *run) {
    unsigned count = 0;
    FOR_EACH (const struct case_result, c, run->cases)
        FOR_EACH (const struct variant_result, v, c->variants)
            count += v->verdict == VERDICT_INVALID;
    return count;
}

const char *contribution_fault(const struct run *run) {
    bool only_controls = true;
    FOR_EACH (const struct case_result, c, run->cases)
        only_controls = only_controls && (c->own || !isnan(c->expected_ratio));
    return !run->complete                 ? "it was cut short"
           : run->filter || only_controls ? "it has only some of the cases"
           : run_lacks_controls(run)      ? "it lacks its controls"
           : run_failed_control(run)      ? "a control does not hold, as happens on a busy GPU"
                                          : NULL;
}

char *contribution_file_name(const struct run *run) {
    g_autofree char *lower = g_ascii_strdown(run->gpu, -1);
    g_autofree char *gpu = g_regex_replace(
        regex_of("[^a-z0-9]+"),
        lower + (g_str_has_prefix(lower, "nvidia ") ? strlen("nvidia ") : 0), -1, 0, "-", 0, NULL);
    char *end = NULL;
    const unsigned long major = strtoul(run->ptxas, &end, 10);
    return g_strdup_printf("%s%s-cuda%lu.%lu-%s.json.gz", run_invalid_variants(run) ? "bug-" : "",
                           gpu, major, strtoul(end + (*end == '.'), NULL, 10), run->id);
}
