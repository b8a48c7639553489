#include "report/mechanism.h"

#include "base/text.h"
#include "report/variant_code.h"

enum { MOST_NAMED = 3 };

// Loops and counts that differ by less than this share are alike.
static const double NOTABLE = 0.1;

G_GNUC_PRINTF(2, 3)
static void add_part(GString *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append(text, text->len ? "; " : "");
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

// The instructions under test, without their counts and the modifiers that nearly all have.
static GStrv mnemonics(const struct variant_result *v) {
    const GRegex *noise = regex_of("\\b\\d+ |\\.(E|U|STRONG|GPU|SYS|FTZ|RN)\\b");
    g_autofree char *bare = g_regex_replace_literal(noise, v->instructions, -1, 0, "", 0, NULL);
    return g_strsplit(bare, ", ", -1);
}

// NULL for none.
static char *only_in(const struct variant_result *one, const struct variant_result *other) {
    g_auto(GStrv) own = mnemonics(one);
    g_auto(GStrv) others = mnemonics(other);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **name = own; *name; name++)
        if (!g_strv_contains((const char **)others, *name))
            g_ptr_array_add(names, *name);
    return texts_join(names, ", ", MOST_NAMED);
}

static double counted(const struct variant_result *v, const char *counter) {
    const struct count *count = variant_count_named(v, counter);
    return count ? count->per_op : NAN;
}

// Shared memory lacks some atomics, which become a loop. A generic one holds that loop too, as a
// fallback, so only the counter tells whether it runs.
static bool escapes_loop(struct finding finding) {
    static const char counter[] = "smsp__inst_executed_op_shared_atom";
    return strstr(finding.baseline->instructions, "ATOMS.CAST.SPIN") &&
           counted(finding.baseline, counter) > 0 && counted(finding.variant, counter) == 0;
}

static void add_instructions(GString *text, struct finding finding) {
    g_autofree char *gained = only_in(finding.variant, finding.baseline);
    // An added operation's instructions are only those that the baseline's loop lacks.
    g_autofree char *lost =
        finding.c->by_difference ? NULL : only_in(finding.baseline, finding.variant);
    if (gained && lost)
        add_part(text, "%s in place of %s", gained, lost);
    else if (gained || lost)
        add_part(text, "%s %s", gained ? "adds" : "drops", gained ? gained : lost);
}

static void add_loop(GString *text, struct finding finding) {
    const long own = finding.variant->loop_length;
    const long baseline = finding.baseline->loop_length;
    if (own == NO_INTEGER || baseline == NO_INTEGER ||
        (double)labs(own - baseline) <= NOTABLE * (double)baseline)
        return;
    add_part(text, "a loop of %ld instructions against %ld", own, baseline);
    // An opcode under test that gives way to another has been named, and explains no length.
    const struct opcode_delta *most = NULL;
    long most_extra = 0;
    FOR_EACH (const struct opcode_delta, count, finding.variant->opcodes) {
        const long extra = own > baseline ? count->more : -count->more;
        if (extra > most_extra && !strstr(text->str, count->opcode)) {
            most = count;
            most_extra = extra;
        }
    }
    if (most && 3 * most_extra >= labs(own - baseline))
        g_string_append_printf(text, " (%ld %s %s)", most_extra, own > baseline ? "more" : "fewer",
                               most->opcode);
}

// In three digits, but never as 1.06e+03.
static int decimals(double count) {
    return count == round(count) || count >= 100 ? 0 : count >= 10 ? 1 : 2;
}

static void add_traffic(GString *text, struct finding finding) {
    static const char *const units[][2] = {
        {"l1tex__data_pipe_lsu_wavefronts_mem_shared", "shared-memory wavefronts"},
        {"idc__requests", "constant-cache requests"},
        {"l1tex__t_sectors", "L1 sectors"},
        {"lts__t_sectors_srcunit_tex", "L2 sectors"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        const double own = round(100 * counted(finding.variant, units[i][0])) / 100;
        const double baseline = round(100 * counted(finding.baseline, units[i][0])) / 100;
        if (fabs(own - baseline) > NOTABLE * fmax(own, baseline))
            add_part(text, "%s %.*f against %.*f", units[i][1], decimals(own), own + 0.0,
                     decimals(baseline), baseline + 0.0);
        else if (isnan(own) != isnan(baseline) && fmax(own, baseline) > 0) // counted for one only
            add_part(text, "%s %.*f in %s", units[i][1], decimals(fmax(own, baseline)),
                     fmax(own, baseline),
                     variant_label(finding.c->name,
                                   (isnan(own) ? finding.baseline : finding.variant)->name));
        else if (own > 0 && own == baseline && text->len)
            add_part(text, "as many %s", units[i][1]);
    }
}

char *mechanism_text(struct finding finding) {
    GString *text = g_string_new(NULL);
    if (finding.variant == finding.baseline)
        return g_string_free(text, false);
    if (escapes_loop(finding)) { // most of the listed code then never runs
        add_part(text, "%s runs a compare-and-swap loop (ATOMS.CAST.SPIN), and %s does not",
                 finding.baseline->name, finding.variant->name);
    } else {
        add_instructions(text, finding);
        add_loop(text, finding);
    }
    add_traffic(text, finding);
    if (finding_is_about_registers(finding))
        add_part(text, "%ld registers against %ld", finding.variant->registers,
                 finding.baseline->registers);
    return g_string_free(text, false);
}
