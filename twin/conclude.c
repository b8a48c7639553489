// What is left until the program has ended, as it needs the disassembler, which is slow.
#include "twin/subject.h"

#include "base/parallel.h"
#include "code/tally.h"
#include "twin/lines.h"
#include "twin/needs.h"
#include "twin/shipped.h"

static void count_sites(const struct section *section, void *context) {
    GArray *counts = context;
    for (const struct instruction *at = section->code; at < section->code + section->length; at++)
        if (at->space == SPACE_GENERIC && at->bits && at->line >= PTX_FIRST_SITE_LINE &&
            at->line - PTX_FIRST_SITE_LINE < counts->len)
            g_array_index(counts, unsigned, at->line - PTX_FIRST_SITE_LINE)++;
}

// How many generic instructions each site became. The caller frees it.
static unsigned *generic_by_site(const struct subject *subject, const struct assembly *assembly) {
    GArray *counts =
        g_array_set_size(g_array_new(false, true, sizeof(unsigned)), subject->ptx->sites->len);
    sass_read(assembly->listing, count_sites, counts);
    return (unsigned *)g_array_free(counts, false);
}

static long registers_of(const struct assembly *assembly) {
    const char *used = strstr(assembly->report, "Used ");
    return used ? strtol(used + strlen("Used "), NULL, 10) : NO_INTEGER;
}

// An explicit access to a cluster has the generic opcode, so the audit cannot tell there.
static void audit(struct subject *subject) {
    g_autofree unsigned *left = generic_by_site(subject, &subject->twin);
    for (unsigned i = 0; i < subject->ptx->sites->len; i++)
        if (left[i] && subject->spaces[i] != SPACE_GENERIC && subject->spaces[i] != SPACE_CLUSTER) {
            subject_invalidate(subject,
                               "ptxas keeps a generic access at a site that was rewritten");
            return;
        }
    g_autoptr(GArray) before = tallies_of(subject->control.listing, subject->result->symbol);
    g_autoptr(GArray) after = tallies_of(subject->twin.listing, subject->result->symbol);
    text_replace(&subject->result->change,
                 before && after ? tallies_change_text(before, after) : "unknown");
    subject->result->control_registers = registers_of(&subject->control);
    subject->result->twin_registers = registers_of(&subject->twin);
}

// ptxas finds some spaces by itself. A site that can only be shared has no generic opcode, but pays
// for a conversion.
static void conclude(struct subject *subject) {
    g_autofree unsigned *generic = generic_by_site(subject, &subject->control);
    bool any = false;
    for (unsigned i = 0; i < subject->ptx->sites->len; i++) {
        generic[i] += ptx_site_at(subject->ptx, i)->access.only_shared;
        any = any || generic[i];
    }
    if (!any) {
        subject->result->state = TWIN_EXPLICIT;
        g_ptr_array_set_size(subject->result->replays, 0);
        if (kernel_calls_through_pointers(subject->ptx))
            subject_refuse(subject, REFUSAL_INDIRECT, "");
        return;
    }
    if (subject->hits)
        lines_add(subject->result, subject->ptx, subject->hits, generic);
    if (subject->result->state == TWIN_MEASURED)
        audit(subject);
}

// A failure is its kernel's alone.
static bool list_one(unsigned index, void *context, GError **unused G_GNUC_UNUSED) {
    const struct session *session = context;
    struct subject *subject = session->subjects->pdata[index / 2];
    const struct toolchain *tools = session->toolchain;
    GError **error = &subject->listing_errors[index % 2];
    if (!subject->ptx || !subject->ptx->sites->len)
        return true;
    if (index % 2 && subject->result->state == TWIN_MEASURED)
        assembly_list(tools, &subject->twin, error);
    if (index % 2 == 0 &&
        (subject->control.cubin || subject_assemble(session, subject, NULL, error)))
        assembly_list(tools, &subject->control, error);
    return true;
}

static void tidy(struct twin_kernel *result) {
    if (result->state != TWIN_NOT_MEASURED && result->state != TWIN_INVALID) {
        text_replace(&result->reason, "");
        text_replace(&result->remedy, "");
    }
    // A crash can lose the record of the very launch that was replayed.
    if (!result->class_ns->len && result->replays->len) {
        const struct twin_replay *replay = result->replays->pdata[0];
        g_array_append_vals(result->class_launches, &(double){1}, 1);
        g_array_append_vals(result->class_ns, &(double){twin_median(replay->built_ns)}, 1);
    }
}

void subjects_conclude(struct session *session) {
    parallel_for(2 * session->subjects->len, list_one, session, NULL, NULL, NULL);
    shipped_classify(session->subjects);
    FOR_EACH (struct subject, subject, session->subjects) {
        g_autoptr(GError) control = subject->listing_errors[0];
        g_autoptr(GError) twin = subject->listing_errors[1];
        if (control || twin) { // without its audit a measurement does not count
            if (subject->result->state == TWIN_MEASURED)
                subject->result->state = TWIN_NOT_MEASURED;
            g_ptr_array_set_size(subject->result->replays, 0);
            subject_refuse(subject, REFUSAL_TOOLS, (control ? control : twin)->message);
        } else if (subject->control.listing) {
            conclude(subject);
        }
        tidy(subject->result);
    }
}
