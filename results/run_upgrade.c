// Format 1 kept its states in the notes, its loops in the listings, and only the widened intervals.
#include "results/run_file.h"

#include "code/digest.h"
#include "code/tally.h"

// The words are those that format 1 was written with, whatever notes say now.
static void read_states(struct variant_result *v) {
    if (strstr(v->note, "disturbed: "))
        v->disturbance = strstr(v->note, "throttled by heat")     ? DISTURBED_BY_HEAT
                         : strstr(v->note, "by its power cap")    ? DISTURBED_BY_POWER_CAP
                         : strstr(v->note, "blocks shared an SM") ? DISTURBED_BY_CROWDING
                                                                  : DISTURBED_BY_PROCESS;
    v->unsteady = strstr(v->note, "unsteady: ") != NULL;
    // A kernel that never ended also failed its checksum, but with no comparison to report.
    const bool compared = strstr(v->note, "the reference") || strstr(v->note, "expected effect");
    if (v->checksum == PROOF_FAIL && !compared)
        v->failure = strstr(v->note, "did not answer within") ? FAILURE_TIMED_OUT : FAILURE_FAULTED;
}

// A line of the timed loop reads "01a0 | @P0 LDS.128 R4, [R2]".
static GArray *loop_of(const char *listing) {
    GArray *tallies = tallies_new();
    for (const char *line = listing; line && *line; line += *line == '\n') {
        const char *at = line + strcspn(line, " \n");
        line = at + strcspn(at, "\n");
        if (strncmp(at, " | ", 3) != 0)
            continue;
        at += 3;
        if (*at == '@') {
            at += strcspn(at, " \n");
            at += strspn(at, " ");
        }
        g_autofree char *mnemonic = g_strndup(at, strcspn(at, " \n"));
        tally_add(tallies,
                  &(struct instruction){.mnemonic = mnemonic, .opcode = opcode_name(mnemonic)});
    }
    return tallies;
}

static void read_code(const struct run *run, struct variant_result *v, const GArray *baseline) {
    const char *ptx = run_text(run, v->ptx_hash);
    g_autoptr(GArray) loop = loop_of(run_text(run, v->sass_hash));
    g_autoptr(GArray) changes = tallies_difference(loop, baseline);
    v->ptx_digest = ptx ? digest_ptx(ptx) : NULL;
    v->loop_length = loop->len ? (long)tally_count(loop, NULL) : NO_INTEGER;
    if (loop->len && baseline->len)
        FOR_EACH_IN (const struct opcode_change, change, changes)
            variant_add_opcode(v, change->opcode, change->count);
}

void case_upgrade(const struct run *run, struct case_result *c) {
    c->own = g_str_has_prefix(c->name, OWN_PREFIX);
    g_autoptr(GPtrArray) fresh = case_summarised_afresh(c);
    g_autoptr(GArray) baseline = loop_of(run_text(run, variant_at(c, 0)->sass_hash));
    for (unsigned i = 0; i < fresh->len; i++) {
        struct variant_result *v = variant_at(c, i);
        const struct variant_result *derived = fresh->pdata[i];
        read_states(v);
        read_code(run, v, baseline);
        v->sampled_cost = derived->sampled_cost;
        v->sampled_ratio = derived->sampled_ratio;
        v->sampled_difference = derived->sampled_difference;
    }
}
