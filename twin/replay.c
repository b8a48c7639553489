// The orders that replay the recordings. All of a kernel's launches are watched before its twin is
// written, since that must suit every one of them.
#include "twin/subject.h"

#include "base/parallel.h"
#include "base/text.h"
#include "twin/needs.h"
#include "twin/proof.h"

G_STATIC_ASSERT((int)COPIES == (int)TWIN_COPIES);

enum { MOST_ROUNDS = 10 * FEWEST_SAMPLES, TIMING_US = 60000, MOST_FAILURES = 2 };

// A launch counts as stuck after this long, and so many times what it took in the program.
static const double PATIENCE_S = 10, SLOWER = 20, WATCH_PATIENCE_S = 2, WATCH_SLOWER = 300;

// A launch is not timed if it took within this share of one that was.
static const double ALIKE = 0.2;

// One chosen step of a recording.
struct replay {
    struct session *session;
    struct link *link;
    GBytes *recording;
    uint32_t place;
    const struct recorded_step *step;
    struct subject *subject;
    GPtrArray *replies; // of GBytes, which it may add to and borrow from
    bool watched;
};

static double seconds_of(const struct replay *replay) {
    const struct recorded_kernel *kernel = replay->subject->recorded;
    return 1e-9 * (replay->step->seen_ns
                       ? (double)replay->step->seen_ns
                       : twin_sum(kernel->class_ns) / fmax(1, twin_sum(kernel->class_launches)));
}

static double patience_for(const struct replay *replay, size_t launches) {
    return PATIENCE_S + SLOWER * seconds_of(replay) * (double)launches;
}

static bool stage(const struct replay *replay) {
    struct link *link = replay->link;
    size_t size = 0;
    const void *bytes = g_bytes_get_data(replay->recording, &size);
    g_autofree struct recording *recording = g_memdup2(bytes, size);
    struct recorded_step *steps = recording_steps(recording);
    for (struct recorded_step *step = steps; step < steps + recording->steps; step++) {
        const struct subject *subject = replay->session->subjects->pdata[step->kernel];
        if (step->kind == STEP_KERNEL &&
            !(subject->image && (step->module = link_module(link, subject->image->bytes, 0))))
            step->kind = STEP_UNKNOWN;
        if (!link->pid)
            return false;
    }
    return link_order(link, ORDER_STAGE, 0, recording, size, LONG_PATIENCE_S);
}

// Leaves the worker just before the step, with memory saved.
static bool reach(const struct replay *replay) {
    struct link *link = replay->link;
    if (!link_open(link) ||
        ((link->staged != replay->recording || link->reached > replay->place) && !stage(replay)))
        return false;
    link->staged = replay->recording;
    link->reached = replay->place;
    return link_order(link, ORDER_REACH, replay->place, NULL, 0, 6 * PATIENCE_S + replay->place);
}

static bool bind_slots(const struct replay *replay, enum slot first, unsigned copies,
                       GBytes *cubin) {
    g_autoptr(GString) order = g_string_set_size(g_string_new(NULL), sizeof(uint32_t));
    const struct subject *subject = replay->subject;
    const bool rebuilt = first == SLOT_REBUILT;
    g_string_append_printf(order, "%s%c",
                           rebuilt ? subject->rebuilt_symbol : subject->recorded->symbol, 0);
    kernel_list_variables(order, subject->ptx, rebuilt ? FOR_REBUILT : FOR_REWRITTEN);
    for (unsigned copy = 0; copy < copies; copy++) {
        const uint32_t module = link_module(replay->link, cubin, copy);
        memcpy(order->str, &module, sizeof module);
        if (!module || !link_order(replay->link, ORDER_BIND, first + copy, order->str, order->len,
                                   LONG_PATIENCE_S))
            return false;
    }
    return true;
}

static bool watch(const struct replay *replay) {
    struct subject *subject = replay->subject;
    const double patience_s = WATCH_PATIENCE_S + WATCH_SLOWER * seconds_of(replay);
    const struct watch_order order = {(uint64_t)(patience_s * 1e9), kernel_has_calls(subject->ptx)};
    g_autoptr(GBytes) counters = NULL;
    if (!reach(replay) || !bind_slots(replay, SLOT_WATCH, 1, subject->watch.cubin) ||
        !(counters = link_ask(replay->link, ORDER_WATCH, 0, &order, sizeof order,
                              PATIENCE_S + patience_s))) {
        if (replay->step->cooperative) // a stop may have left the driver's barrier half passed
            link_close(replay->link);
        return false;
    }
    if (!subject->hits)
        subject->hits = g_new0(struct site_hits, subject->ptx->sites->len);
    subject->result->watched_ns += (double)replay->step->seen_ns;
    return watch_add_hits(subject->ptx, g_bytes_get_data(counters, NULL),
                          g_bytes_get_size(counters), subject->hits, &subject->aligned_window) ||
           link_refuse(replay->link, REFUSAL_DRIVER, "the counters have the wrong size");
}

// Decides each site's space, and assembles the twin if that names any. A failure is its kernel's
// alone.
static bool write_twin(unsigned index, void *context, GError **unused G_GNUC_UNUSED) {
    const struct session *session = context;
    struct subject *subject = session->subjects->pdata[index];
    if (!subject->hits)
        return true;
    const unsigned count = subject->ptx->sites->len;
    bool ran = false;
    bool named = false;
    subject->spaces = g_new(enum space, count);
    for (unsigned i = 0; i < count; i++) {
        ran |= watch_decide(ptx_site_at(subject->ptx, i), &subject->hits[i], &subject->spaces[i]) !=
               SITE_NEVER_RAN;
        named |= subject->spaces[i] != SPACE_GENERIC;
    }
    g_autoptr(GError) error = NULL;
    subject->failures = 0;
    if (!ran)
        subject->result->state = TWIN_IDLE;
    else if (!named)
        subject_refuse(subject, REFUSAL_MIXED, "");
    else if (!subject_assemble(session, subject, subject->spaces, &error))
        subject_refuse(subject, REFUSAL_TOOLS, error->message);
    return true;
}

static const struct difference *compare(const struct replay *replay, enum message_type order,
                                        enum slot slot) {
    GBytes *reply = link_ask(replay->link, order, slot, NULL, 0, patience_for(replay, 1));
    if (reply)
        g_ptr_array_add(replay->replies, reply);
    return reply ? g_bytes_get_data(reply, NULL) : NULL;
}

// The original runs again only where a difference needs explaining.
static bool prove(const struct replay *replay, struct behaviour *original, enum slot slot,
                  GBytes *cubin, enum memory_proof *proof, bool *proved) {
    const struct difference *other =
        bind_slots(replay, slot, COPIES, cubin) ? compare(replay, ORDER_COMPARE, slot) : NULL;
    bool tells = false;
    if (!other)
        return false;
    while ((*proof = memory_judge(original, other, &tells)) == MEMORY_DIFFERS &&
           original->rerun_count < RERUNS)
        for (int i = 0; i < 2; i++)
            if (!(original->reruns[original->rerun_count++] =
                      compare(replay, ORDER_COMPARE, SLOT_BUILT)))
                return false;
    *proved = *proved || tells;
    return true;
}

// What is timed side by side. The first is the shipped kernel.
struct lineup {
    enum slot slots[3];
    GArray *samples[3];
    unsigned count;
};

// Each round runs them all, in an order of its own.
static bool time_rounds(const struct replay *replay, const struct lineup *lineup) {
    guint8 slots[FEWEST_SAMPLES * G_N_ELEMENTS(lineup->slots)];
    guint8 kinds[sizeof slots] = {0};
    const size_t count = (size_t)FEWEST_SAMPLES * lineup->count;
    for (size_t i = 0; i < count; i++) {
        const size_t kind = i % lineup->count;
        const size_t other = i - (size_t)g_random_int_range(0, (int)kind + 1);
        kinds[i] = kinds[other];
        kinds[other] = (guint8)kind;
    }
    for (size_t i = 0; i < count; i++)
        slots[i] = (guint8)(lineup->slots[kinds[i]] + (kinds[i] ? i / lineup->count % COPIES : 0));
    g_autoptr(GBytes) reply =
        link_ask(replay->link, ORDER_TIME, 0, slots, count, patience_for(replay, count));
    const guint64 *ns = reply ? g_bytes_get_data(reply, NULL) : NULL;
    for (size_t i = 0; ns && i < count; i++)
        g_array_append_vals(lineup->samples[kinds[i]], &(double){(double)ns[i]}, 1);
    return ns;
}

// Appends a result for the launch to `list`, unless one like it is there. That then takes the
// weaker proof.
static struct twin_replay *record_in(GPtrArray *list, const struct replay *replay,
                                     enum memory_proof proof) {
    const struct recorded_step *step = replay->step;
    g_autofree char *shape = g_strdup_printf("%" G_GUINT64_FORMAT " × %u threads",
                                             (guint64)step->grid[0] * step->grid[1] * step->grid[2],
                                             step->block[0] * step->block[1] * step->block[2]);
    const double seen_ns = step->seen_ns ? (double)step->seen_ns : NAN;
    FOR_EACH (struct twin_replay, known, list)
        if (g_str_equal(known->shape, shape) && !(fabs(seen_ns / known->seen_ns - 1) > ALIKE)) {
            known->memory = MAX(known->memory, proof);
            return NULL;
        }
    struct twin_replay *record = layout_append(&twin_replay_layout, list, shape);
    record->launch = (long)step->ordinal;
    record->seen_ns = seen_ns;
    record->memory = proof;
    return record;
}

// Times `twin` against `control`, which may be the shipped kernel itself.
static bool measure(const struct replay *replay, GPtrArray *list, enum memory_proof proof,
                    enum slot control, enum slot twin) {
    struct twin_replay *record = record_in(list, replay, proof);
    if (!record)
        return true;
    const struct lineup lineup = {{SLOT_BUILT, twin, control},
                                  {record->built_ns, record->twin_ns, record->control_ns},
                                  control == SLOT_BUILT ? 2 : 3};
    const gint64 deadline = g_get_monotonic_time() + TIMING_US;
    bool ok = time_rounds(replay, &lineup);
    while (ok && record->twin_ns->len < MOST_ROUNDS && g_get_monotonic_time() < deadline)
        ok = time_rounds(replay, &lineup);
    if (control == SLOT_BUILT)
        g_array_append_vals(record->control_ns, record->built_ns->data, record->built_ns->len);
    if (!ok)
        g_ptr_array_remove(list, record);
    return ok;
}

static bool try_twin(const struct replay *replay, struct behaviour *original) {
    struct subject *subject = replay->subject;
    enum memory_proof control = MEMORY_DIFFERS;
    enum memory_proof twin = MEMORY_DIFFERS;
    if (!prove(replay, original, SLOT_CONTROL, subject->control.cubin, &control, &(bool){false}))
        return false;
    if (control == MEMORY_DIFFERS) {
        subject_invalidate(subject,
                           "merely rebuilt from its PTX, it leaves other memory than as "
                           "shipped: the PTX is of another build, or the kernel has a race");
        return true;
    }
    const bool ran =
        prove(replay, original, SLOT_TWIN, subject->twin.cubin, &twin, &subject->twin_proved);
    if (!ran && replay->link->refusal != REFUSAL_FAULT &&
        replay->link->refusal != REFUSAL_OUTSIDE && replay->link->refusal != REFUSAL_HANG)
        return false;
    if (!ran || twin == MEMORY_DIFFERS) {
        const char *reason = text_kept(
            "the twin %s: the kernel has a race, its sites' spaces vary from run to run, or its "
            "results depend on the order of its atomics",
            ran                                     ? "leaves other memory than the original"
            : replay->link->refusal == REFUSAL_HANG ? "does not end"
                                                    : "faults");
        subject_invalidate(subject, reason);
        return ran;
    }
    return measure(replay, subject->result->replays, twin, SLOT_CONTROL, SLOT_TWIN);
}

static void try_rebuilt(const struct replay *replay, struct behaviour *original) {
    struct subject *subject = replay->subject;
    enum memory_proof proof = MEMORY_DIFFERS;
    const bool ran =
        prove(replay, original, SLOT_REBUILT, subject->rebuilt, &proof, &subject->rebuilt_proved) &&
        (proof == MEMORY_DIFFERS ||
         measure(replay, subject->result->rebuilds, proof, SLOT_BUILT, SLOT_REBUILT));
    if (ran && proof != MEMORY_DIFFERS)
        return;
    text_replace(&subject->result->rebuild_problem,
                 ran ? "it leaves other memory than the original"
                 : replay->link->refusal == REFUSAL_PARAMETERS
                     ? "its parameters or variables have changed"
                     : refusal_text(replay->link->refusal, replay->link->details));
    g_ptr_array_set_size(subject->result->rebuilds, 0);
    g_clear_pointer(&subject->rebuilt, g_bytes_unref);
}

static bool try_all(const struct replay *replay) {
    struct subject *subject = replay->subject;
    const struct recording *recording = g_bytes_get_data(replay->recording, NULL);
    struct behaviour original = {.pieces = recording->pieces};
    const bool has_twin = subject->twin.cubin && subject->result->state != TWIN_INVALID;
    if (!has_twin && !subject->rebuilt)
        return true;
    if (!reach(replay) || !(original.changes = compare(replay, ORDER_REFERENCE, SLOT_BUILT)) ||
        (has_twin && !try_twin(replay, &original)))
        return false;
    if (subject->rebuilt)
        try_rebuilt(replay, &original);
    return true;
}

static bool attempt(const struct replay *replay, bool (*steps)(const struct replay *)) {
    struct subject *subject = replay->subject;
    if (subject->failures == MOST_FAILURES)
        return false;
    const bool ok = steps(replay);
    g_ptr_array_set_size(replay->replies, 0);
    subject->failures += !ok;
    if (!ok)
        subject_refuse(subject, replay->link->refusal, replay->link->details);
    return ok;
}

static int by_launch(const void *a, const void *b) {
    const long x = (*(const struct twin_replay *const *)a)->launch;
    const long y = (*(const struct twin_replay *const *)b)->launch;
    return (x > y) - (x < y);
}

// A proof that compared no written memory has not passed.
static void settle(struct subject *subject) {
    struct twin_kernel *result = subject->result;
    g_ptr_array_sort(result->replays, by_launch);
    g_ptr_array_sort(result->rebuilds, by_launch);
    if (result->replays->len && subject->twin_proved) {
        result->state = TWIN_MEASURED;
    } else if (result->replays->len) {
        subject_refuse(subject, REFUSAL_NO_WRITES, "");
        g_ptr_array_set_size(result->replays, 0);
    }
    if (subject->rebuilt && !(result->rebuilds->len && subject->rebuilt_proved)) {
        text_replace(&result->rebuild_problem, "no launch of the original could prove it");
        g_ptr_array_set_size(result->rebuilds, 0);
    }
}

void subjects_replay(struct session *session) {
    g_autoptr(GArray) replays = g_array_new(false, false, sizeof(struct replay));
    g_autoptr(GPtrArray) replies = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    FOR_EACH (GBytes, bytes, session->archive->recordings) {
        const struct recording *recording = g_bytes_get_data(bytes, NULL);
        for (uint32_t place = 0; place < recording->steps; place++) {
            const struct recorded_step *step = &recording_steps(recording)[place];
            struct replay replay = {session,
                                    &session->link,
                                    bytes,
                                    place,
                                    step,
                                    session->subjects->pdata[step->kernel],
                                    .replies = replies};
            if (!step->chosen || !replay.subject->watch.cubin || !replay.subject->control.cubin)
                continue;
            replay.watched = attempt(&replay, watch);
            g_array_append_val(replays, replay);
        }
    }
    parallel_for(session->subjects->len, write_twin, session, NULL, NULL, NULL);
    // The later launches are more like the program's steady state, so they are timed first.
    for (unsigned i = replays->len; i-- > 0;)
        if (g_array_index(replays, struct replay, i).watched)
            attempt(&g_array_index(replays, struct replay, i), try_all);
    FOR_EACH (struct subject, subject, session->subjects)
        settle(subject);
}
