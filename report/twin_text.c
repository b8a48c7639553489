#include "report/twin_text.h"

#include "base/text.h"
#include "report/table.h"
#include "results/run.h"

// A replay that is further than this from the launch in the program says so.
static const double FAITHFUL = 0.05;

// Kernels without PTX that have less than this share of the time are only counted.
static const double MINOR = 0.1;

static const char *const memory_texts[] = {
    [MEMORY_IDENTICAL] = "the twin leaves the same memory",
    [MEMORY_REORDERED] = "the order of its results varies, so only their values were compared, "
                         "which are the same",
    [MEMORY_ROUNDED] = "the rounding of its results varies, so they were compared as "
                       "floating-point numbers, which agree",
    [MEMORY_PARTLY] = "the original does not agree with itself in some allocations, so only the "
                      "others were compared, which agree",
};

static const char *const outcome_texts[] = {
    [SITE_NAMED] = "explicit",
    [SITE_NEVER_RAN] = "left generic: never ran",
    [SITE_SEVERAL_SPACES] = "left generic: several spaces",
    [SITE_NO_FORM] = "left generic: PTX has no explicit form",
};

const char *time_text(double ns) {
    const double value = ns < 1e6 ? ns / 1e3 : ns / 1e6;
    return text_kept("%.*f %s", value < 10 ? 2 : 1, value, ns < 1e6 ? "µs" : "ms");
}

// A share that is not zero never reads as zero.
static const char *share_text(double part, double whole) {
    const double percent = whole > 0 ? 100 * part / whole : 0;
    return percent > 0 && percent < 0.05 ? "under 0.1%" : text_kept("%.1f%%", percent);
}

const char *twin_command_text(const struct twin_run *run) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **word = run->command; *word; word++) {
        const bool plain =
            **word && !(*word)[strspn(*word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=./:,")];
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted);
    }
    return g_intern_string(text->str);
}

// A framework runs many such kernels, of which there is little to say; and nothing, for a
// library's.
static bool is_minor(const struct twin_run *run, const struct twin_kernel *kernel) {
    return kernel->generic_instructions > 0 &&
           (twin_sum(kernel->class_ns) < MINOR * twin_total_ns(run) ||
            g_str_has_prefix(kernel->remedy, "none"));
}

bool twin_kernel_is_shown(const struct twin_run *run, const struct twin_kernel *kernel) {
    return kernel->state != TWIN_EXPLICIT && kernel->state != TWIN_UNSELECTED &&
           !is_minor(run, kernel);
}

static enum memory_proof weakest_proof(const GPtrArray *replays) {
    enum memory_proof proof = MEMORY_IDENTICAL;
    FOR_EACH (const struct twin_replay, replay, replays)
        proof = MAX(proof, replay->memory);
    return proof;
}

static const char *median_text(const GArray *samples) {
    return time_text(twin_median(samples));
}

static const char *times_text(const struct twin_replay *replay) {
    return text_kept("%s as built, %s as a twin", median_text(replay->built_ns),
                     median_text(replay->twin_ns));
}

// `baseline` names what the twin is timed against.
static const char *verdict_text(const struct twin_replay *replay, const char *baseline) {
    const struct interval ratio = twin_ratio(replay);
    const struct figures figures = interval_figures(ratio);
    const enum verdict verdict = ratio_verdict(ratio);
    const char *words =
        verdict == VERDICT_UNRESOLVED
            ? "no difference is resolved"
            : text_kept("%s is %s", baseline,
                        verdict == VERDICT_SAME ? "the same" : verdict_names[verdict]);
    return text_kept("%s, at %s times (95%% interval %s to %s)", words, figures.middle, figures.low,
                     figures.high);
}

static const char *control_text(const struct twin_replay *replay) {
    const enum verdict verdict = ratio_verdict(twin_control_ratio(replay));
    return text_kept("%s when only rebuilt from its PTX%s", median_text(replay->control_ns),
                     verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER
                         ? ". That difference is the assembler's or its flags', so the ratio is "
                           "against this time"
                         : "");
}

G_GNUC_PRINTF(3, 4)
static void add_fact(json_t *facts, const char *label, const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    json_array_append_new(facts, json_pack("{s:s, s:s}", "label", label, "text", text));
}

// Times of two GPUs say nothing of how true a replay is.
static void add_fidelity(json_t *facts, const struct twin_run *run,
                         const struct twin_replay *replay) {
    const double off = twin_median(replay->built_ns) / replay->seen_ns - 1;
    if (!run->recorded_on && fabs(off) > FAITHFUL)
        add_fact(
            facts, "caution",
            "that launch took %s in the program, and its replay %.0f%% %s. A replay runs alone, "
            "and with warm caches",
            time_text(replay->seen_ns), 100 * fabs(off), off > 0 ? "more" : "less");
}

static void add_rebuild(json_t *facts, const struct twin_kernel *kernel) {
    const struct twin_replay *replay = twin_rebuild_saving(kernel).replay;
    if (replay)
        add_fact(facts, "rebuilt", "%s against %s: %s; memory: %s", median_text(replay->twin_ns),
                 median_text(replay->built_ns), verdict_text(replay, "the original"),
                 memory_proof_names[weakest_proof(kernel->rebuilds)]);
    else if (*kernel->rebuild_problem)
        add_fact(facts, "rebuilt", "NOT MEASURED: %s", kernel->rebuild_problem);
}

static void add_measurement(json_t *facts, const struct twin_run *run,
                            const struct twin_kernel *kernel) {
    const struct twin_replay *replay = twin_kernel_saving(kernel).replay;
    add_fact(facts, "time", "%s (launch %ld: %s)", times_text(replay), replay->launch,
             replay->shape);
    add_fact(facts, "verdict", "%s", verdict_text(replay, "generic"));
    add_fact(facts, "control", "%s", control_text(replay));
    add_fidelity(facts, run, replay);
    add_fact(facts, "code", "%s; %ld → %ld registers", kernel->change, kernel->control_registers,
             kernel->twin_registers);
    add_fact(facts, "proofs", "%s; the rewritten sites are explicit",
             memory_texts[weakest_proof(kernel->replays)]);
}

// A fix is offered where there is a gain, or where the twin could not tell.
static void add_fixes(json_t *facts, const struct twin_kernel *kernel) {
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    const bool gains = twin_kernel_saving(kernel).ns.middle > 0;
    FOR_EACH (const struct twin_line, line, kernel->lines) {
        if (!*line->fix || (line->outcome == SITE_NAMED && !gains))
            continue;
        if (*line->cause && g_hash_table_add(said, line->cause))
            add_fact(facts, "cause", "%s", line->cause);
        if (g_hash_table_add(said, line->fix))
            add_fact(facts, "fix", "%s", line->fix);
    }
}

static void add_unknown(json_t *facts, const struct twin_kernel *kernel) {
    const double unknown_ns = twin_kernel_saving(kernel).unknown_ns;
    const char *share = share_text(unknown_ns, twin_sum(kernel->class_ns));
    if (unknown_ns <= 0)
        return;
    add_fact(facts, "unknown", "%s of its time is in launches %s", share,
             twin_kernel_has_idle_sites(kernel) ? "that were not watched, where other sites may run"
                                                : "unlike any that was measured");
    add_fact(facts, "remedy",
             "launch such a case first, or alone: a kernel's first launch of each size is always "
             "recorded");
}

json_t *twin_kernel_facts(const struct twin_run *run, const struct twin_kernel *kernel) {
    json_t *facts = json_array();
    const double launches = twin_sum(kernel->class_launches);
    const char *share = share_text(twin_sum(kernel->class_ns), twin_total_ns(run));
    add_fact(facts, "share", "%s of the GPU time, in %.0f launch%s", share, launches,
             launches == 1 ? "" : "es");
    if (kernel->state == TWIN_MEASURED)
        add_measurement(facts, run, kernel);
    else if (kernel->state == TWIN_IDLE)
        add_fact(facts, "verdict",
                 "none of its generic accesses ran in the launches that were watched");
    else
        add_fact(facts, "verdict", "%s: %s",
                 kernel->state == TWIN_INVALID ? "INVALID" : "NOT MEASURED", kernel->reason);
    if (kernel->state == TWIN_MEASURED || kernel->state == TWIN_IDLE)
        add_unknown(facts, kernel);
    if (kernel->generic_instructions > 0)
        add_fact(facts, "code", "%ld generic instruction%s", kernel->generic_instructions,
                 plural((unsigned)kernel->generic_instructions));
    add_rebuild(facts, kernel);
    if (*kernel->remedy)
        add_fact(facts, "remedy", "%s", kernel->remedy);
    add_fixes(facts, kernel);
    return facts;
}

const char *const twin_line_columns[] = {"source", "access", "sites", "hit", "twin", NULL};

json_t *twin_line_rows(const struct twin_kernel *kernel) {
    json_t *rows = json_array();
    FOR_EACH (const struct twin_line, line, kernel->lines) {
        g_autoptr(GString) hit = g_string_new(NULL);
        for (int space = 0; space < HIT_SPACES; space++)
            if (line->hits[space])
                g_string_append_printf(hit, "%s%s × %ld", hit->len ? ", " : "", hit_names[space],
                                       line->hits[space]);
        json_t *row = layout_to_json(&twin_line_layout, line);
        set_text(row, "hit", hit->str);
        set_text(row, "twin", outcome_texts[line->outcome]);
        json_array_append_new(rows, row);
    }
    return rows;
}

// clang-format off
const char *const twin_columns[] = {
    "id", "gpu", "kernel", "symbol", "state", "launches", "gpu_ns", "share", "saving",
    "saving_low", "saving_high", "unknown_share", "built_ns", "control_ns", "twin_ns", "ratio",
    "ratio_low", "ratio_high", "verdict", "control_ratio", "memory", "change", "control_registers",
    "twin_registers", "reason", "remedy", "source", "access", "sites", "hits_global", "hits_shared",
    "hits_local", "hits_const", "hits_cluster", "outcome", "cause", "fix", "seen_ns", "rebuilt_ns",
    "rebuilt_ratio", "rebuilt_ratio_low", "rebuilt_ratio_high", "rebuilt_memory", "rebuild_problem",
    "generic_instructions", NULL};
// clang-format on

static void set_interval(json_t *row, const char *name, struct interval interval) {
    set_number(row, name, significant(interval.middle));
    set_number(row, text_kept("%s_low", name), significant(interval.low));
    set_number(row, text_kept("%s_high", name), significant(interval.high));
}

static void set_replay(json_t *row, const struct twin_replay *replay) {
    const struct interval ratio = twin_ratio(replay);
    set_number(row, "seen_ns", replay->seen_ns);
    set_number(row, "built_ns", twin_median(replay->built_ns));
    set_number(row, "control_ns", twin_median(replay->control_ns));
    set_number(row, "twin_ns", twin_median(replay->twin_ns));
    set_interval(row, "ratio", ratio);
    set_text(row, "verdict", verdict_names[ratio_verdict(ratio)]);
    set_number(row, "control_ratio", significant(twin_control_ratio(replay).middle));
}

static void set_rebuild(json_t *row, const struct twin_kernel *kernel) {
    const struct twin_replay *replay = twin_rebuild_saving(kernel).replay;
    if (!replay)
        return;
    set_number(row, "rebuilt_ns", twin_median(replay->twin_ns));
    set_interval(row, "rebuilt_ratio", twin_ratio(replay));
    set_text(row, "rebuilt_memory", memory_proof_names[weakest_proof(kernel->rebuilds)]);
}

// A saving that is not known is null, not zero.
static json_t *kernel_row(const struct twin_run *run, const struct twin_kernel *kernel) {
    const double total = twin_total_ns(run);
    const double ns = twin_sum(kernel->class_ns);
    const struct saving saving = twin_kernel_saving(kernel);
    const double whole = saving.unknown_ns < ns ? total : NAN;
    json_t *row = layout_to_json(&twin_kernel_layout, kernel);
    set_text(row, "id", run->id);
    set_text(row, "gpu", run->gpu);
    json_object_set_new(row, "launches", json_integer((long)twin_sum(kernel->class_launches)));
    json_object_set_new(row, "gpu_ns", json_integer((long)ns));
    set_number(row, "share", significant(ns / total));
    set_number(row, "saving", significant(saving.ns.middle / whole));
    set_number(row, "saving_low", significant(saving.ns.low / whole));
    set_number(row, "saving_high", significant(saving.ns.high / whole));
    set_number(row, "unknown_share", significant(saving.unknown_ns / total));
    set_rebuild(row, kernel);
    if (saving.replay) {
        set_replay(row, saving.replay);
        set_text(row, "memory", memory_proof_names[weakest_proof(kernel->replays)]);
    }
    return row;
}

json_t *twin_rows(const struct twin_run *run) {
    json_t *rows = json_array();
    FOR_EACH (const struct twin_kernel, kernel, run->kernels) {
        json_auto_t *common = kernel_row(run, kernel);
        if (!kernel->lines->len)
            json_array_append(rows, common);
        FOR_EACH (const struct twin_line, line, kernel->lines) {
            json_t *row = layout_to_json(&twin_line_layout, line);
            json_object_update(row, common);
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

static void note_unshown(GPtrArray *notes, const struct twin_run *run, enum twin_state state,
                         const char *what) {
    unsigned count = 0;
    double ns = 0;
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        if (kernel->state == state) {
            count++;
            ns += twin_sum(kernel->class_ns);
        }
    const char *share = share_text(ns, twin_total_ns(run));
    if (count)
        sentences_add(notes, "%s: %u kernel%s, with %s of the GPU time.", what, count,
                      plural(count), share);
}

// One note for those that share a remedy.
static void note_minor(GPtrArray *notes, const struct twin_run *run, const char *remedy) {
    unsigned count = 0;
    long instructions = 0;
    double ns = 0;
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        if (is_minor(run, kernel) && g_str_equal(kernel->remedy, remedy)) {
            count++;
            instructions += kernel->generic_instructions;
            ns += twin_sum(kernel->class_ns);
        }
    const char *share = share_text(ns, twin_total_ns(run));
    sentences_add(notes,
                  "NOT MEASURED, for want of PTX: %u kernel%s, with %ld generic "
                  "instruction%s and %s of the GPU time. Remedy: %s.",
                  count, plural(count), instructions, plural((unsigned)instructions), share,
                  remedy);
}

static void note_limits(GPtrArray *notes, const struct twin_run *run) {
    for (char **setting = run->settings; *setting; setting++)
        g_ptr_array_add(notes, g_strdup(*setting));
    if (run->recorded_on)
        sentences_add(notes,
                      "The program ran on the %s, which gives the shares of "
                      "its time. Its launches were replayed on the %s.",
                      run->recorded_on, run->gpu);
    if (*run->ending || !run->complete)
        sentences_add(notes, "The program %s%s.", *run->ending ? run->ending : "ended abruptly",
                      run->complete ? "" : ", so its last launches may be missing");
    if (run->lost_launches)
        sentences_add(notes, "Launches whose time is unknown, and left out: %ld.",
                      run->lost_launches);
    for (char **problem = run->problems; *problem; problem++)
        sentences_add(notes, "A process was not traced: %s.", *problem);
}

GPtrArray *twin_notes(const struct twin_run *run) {
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    note_unshown(notes, run, TWIN_EXPLICIT, "No generic access");
    note_unshown(notes, run, TWIN_UNSELECTED, "Left out by --kernel");
    g_autoptr(GHashTable) remedies = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        if (is_minor(run, kernel) && g_hash_table_add(remedies, kernel->remedy))
            note_minor(notes, run, kernel->remedy);
    note_limits(notes, run);
    return notes;
}

static bool leaves_busy_sites(const struct twin_run *run) {
    bool leaves = false;
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        FOR_EACH (const struct twin_line, line, kernel->lines)
            leaves = leaves || (kernel->state == TWIN_MEASURED && line->outcome != SITE_NAMED &&
                                line->outcome != SITE_NEVER_RAN);
    return leaves;
}

static const char *would_save(const struct twin_run *run) {
    const double total = twin_total_ns(run);
    const struct saving saving = twin_run_saving(run);
    if (saving.unknown_ns >= total * (1 - 1e-9))
        return "What a fix would save is unknown: none of the program's GPU time was measured.";
    const struct interval percent = {100 * saving.ns.middle / total, 100 * saving.ns.low / total,
                                     100 * saving.ns.high / total};
    const struct figures figures = interval_figures(percent);
    const char *opening =
        saving.unknown_ns > 0
            ? text_kept("For %s of the GPU time the gain is unknown; in the other %s, a",
                        share_text(saving.unknown_ns, total),
                        share_text(total - saving.unknown_ns, total))
            : "A";
    const char *amount =
        percent.middle > 0 ? text_kept("%s%% (%s to %s)", figures.middle, figures.low, figures.high)
        : percent.high > 0 ? text_kept("nothing: at most %s%%", bound_text(percent.high))
                           : NULL;
    return text_kept("%s fix would save %s of the program's %s on the GPU%s%s.", opening,
                     amount ? amount : "nothing", time_text(total),
                     amount ? "" : ": no generic access was seen to run",
                     leaves_busy_sites(run) ? ", apart from the sites that were left generic" : "");
}

// Here a loss counts too, so each kernel adds its change as it was measured.
const char *twin_sentence(const struct twin_run *run) {
    const char *would = would_save(run);
    struct interval percent = {0, 0, 0};
    unsigned timed = 0;
    FOR_EACH (const struct twin_kernel, kernel, run->kernels) {
        const struct saving saving = twin_rebuild_saving(kernel);
        const double scale = 100 / twin_total_ns(run);
        percent = (struct interval){percent.middle + scale * saving.ns.middle,
                                    percent.low + scale * saving.ns.low,
                                    percent.high + scale * saving.ns.high};
        timed += saving.replay != NULL;
    }
    if (!timed)
        return would;
    const bool loses = percent.middle < 0;
    const struct figures figures = interval_figures(
        loses ? (struct interval){-percent.middle, -percent.high, -percent.low} : percent);
    return text_kept("%s %s did %s %s%% (%s to %s), in the %u kernel%s timed with it.", would,
                     run->with ? run->with : "The rebuilt binary", loses ? "add" : "save",
                     figures.middle, figures.low, figures.high, timed, plural(timed));
}

GPtrArray *twin_remarks(const struct twin_run *run) {
    GPtrArray *remarks = twin_notes(run);
    g_ptr_array_add(remarks, g_strdup(twin_sentence(run)));
    return remarks;
}

static void cite_kernel(struct prose *prose, const struct twin_run *run,
                        const struct twin_kernel *kernel) {
    const struct twin_replay *replay = twin_kernel_saving(kernel).replay;
    const char *share = share_text(twin_sum(kernel->class_ns), twin_total_ns(run));
    prose_add(prose, "The kernel ");
    prose_add_code(prose, kernel->name);
    prose_add(prose,
              ", with %s of the GPU time, takes %s with explicit address spaces: %s. It takes %s. "
              "Proofs: %s; the rewritten sites are explicit. ",
              share, times_text(replay), verdict_text(replay, "generic"), control_text(replay),
              memory_texts[weakest_proof(kernel->replays)]);
}

char *twin_citation(const struct twin_run *run, const struct twin_kernel *kernel,
                    enum markup markup) {
    struct prose prose = {g_string_new(NULL), markup};
    const char *command = twin_command_text(run);
    g_autoptr(GPtrArray) limits = g_ptr_array_new_with_free_func(g_free);
    note_limits(limits, run);
    prose_add(&prose, "Generic addressing in ");
    prose_add_code(&prose, command);
    prose_add(&prose, ", measured on the %s (%s, ptxas %s, driver for CUDA %s). ", run->gpu,
              run->arch, run->ptxas, run->driver);
    if (kernel)
        cite_kernel(&prose, run, kernel);
    prose_add(&prose, "%s ", twin_sentence(run));
    FOR_EACH (const char, limit, limits)
        prose_add(&prose, "%s ", limit);
    prose_add(&prose,
              "Source: addrbench %s (commit %s), %s%s of %.10s. To reproduce: ", run->version,
              run->commit, run->imported ? "imported " : "", run->id, run->date);
    prose_add_code(&prose, text_kept("addrbench twin -- %s", command));
    return g_string_free(prose.text, false);
}
