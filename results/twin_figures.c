// What follows from a twin result's samples. docs/twin-method.md gives the reasons.
#include "results/twin.h"

// A replay speaks for launches that are no more than this many times as long or as short.
static const double LIKE = 3;

// Equal kernels differ by this much with where their code lies, however many samples are taken.
static const double PLACEMENT_NS = 100;

double twin_sum(const GArray *values) {
    double sum = 0;
    for (unsigned i = 0; i < values->len; i++)
        sum += g_array_index(values, double, i);
    return sum;
}

double twin_median(const GArray *samples) {
    return median((const double *)samples->data, samples->len);
}

// How far apart the copies of one kernel are, as a share of its time.
static double spread_of_copies(const GArray *samples) {
    g_autofree double *own = g_new(double, samples->len);
    double least = INFINITY;
    double most = 0;
    for (unsigned copy = 0; copy < TWIN_COPIES; copy++) {
        size_t count = 0;
        for (unsigned i = copy; i < samples->len; i += TWIN_COPIES)
            own[count++] = g_array_index(samples, double, i);
        least = fmin(least, median(own, count));
        most = fmax(most, median(own, count));
    }
    return (most - least) / twin_median(samples);
}

static struct interval paired_ratio(const struct twin_replay *replay, const GArray *over,
                                    const GArray *under) {
    const struct interval ratio =
        ratio_interval((const double *)over->data, (const double *)under->data, over->len);
    const double spread =
        fmax(fmax(spread_of_copies(replay->control_ns), spread_of_copies(replay->twin_ns)),
             PLACEMENT_NS / twin_median(under));
    struct interval widened = interval_widen(ratio, ratio.middle * spread);
    widened.low = fmax(widened.low, fmin(ratio.low, ratio.middle / 2)); // it stays above zero
    return widened;
}

struct interval twin_ratio(const struct twin_replay *replay) {
    return paired_ratio(replay, replay->control_ns, replay->twin_ns);
}

struct interval twin_control_ratio(const struct twin_replay *replay) {
    return paired_ratio(replay, replay->built_ns, replay->control_ns);
}

double twin_total_ns(const struct twin_run *run) {
    double total = 0;
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        total += twin_sum(kernel->class_ns);
    return total;
}

// Whatever the control gains over the shipped kernel is left out, and where it loses, the twin has
// to make that up first. A gain counts only once it is certain; the upper end is a bound in any
// case.
static struct interval share_saved(const struct twin_replay *replay) {
    const struct interval ratio = twin_ratio(replay);
    const struct interval control = twin_control_ratio(replay);
    const double scale = fmin(1, 1 / control.middle);
    const double lag = ratio_verdict(control) == VERDICT_FASTER ? 1 / control.middle : 1;
    const double certain = ratio_verdict(ratio) == VERDICT_SLOWER;
    return (struct interval){certain * scale * fmax(0, 1 - lag / ratio.middle),
                             certain * scale * fmax(0, 1 - lag / ratio.low),
                             scale * fmax(RESOLUTION, 1 - 1 / ratio.high)};
}

// Of replays that are about as near, the later is more like the program's steady state. A first
// launch may take far longer in the program than when it is repeated.
static int nearest_replay(const GPtrArray *replays, double launch_ns, bool as_seen) {
    int nearest = -1;
    double least = log(LIKE);
    for (unsigned i = 0; i < replays->len; i++) {
        const struct twin_replay *replay = replays->pdata[i];
        const double ns = as_seen ? replay->seen_ns : twin_median(replay->built_ns);
        const double distance = fmax(fabs(log(ns / launch_ns)), 0.1);
        if (!isnan(ns) && distance <= least) {
            least = distance;
            nearest = (int)i;
        }
    }
    return nearest;
}

static void add_scaled(struct interval *sum, struct interval part, double scale) {
    *sum = (struct interval){sum->middle + part.middle * scale, sum->low + part.low * scale,
                             sum->high + part.high * scale};
}

static struct interval share_changed(const struct twin_replay *replay) {
    const struct interval ratio = twin_ratio(replay);
    return (struct interval){1 - 1 / ratio.middle, 1 - 1 / ratio.low, 1 - 1 / ratio.high};
}

static struct saving saving_of(const struct twin_kernel *kernel, const GPtrArray *replays,
                               struct interval (*share)(const struct twin_replay *)) {
    struct saving saving = {.replay = NULL};
    g_autofree double *spoken_for = g_new0(double, replays->len);
    for (unsigned i = 0; i < kernel->class_ns->len; i++) {
        const double ns = g_array_index(kernel->class_ns, double, i);
        const double launch_ns = ns / g_array_index(kernel->class_launches, double, i);
        int replay = nearest_replay(replays, launch_ns, true);
        replay = replay < 0 ? nearest_replay(replays, launch_ns, false) : replay;
        *(replay < 0 ? &saving.unknown_ns : &spoken_for[replay]) += ns;
    }
    for (unsigned i = 0, best = 0; i < replays->len; i++) {
        add_scaled(&saving.ns, share(replays->pdata[i]), spoken_for[i]);
        best = spoken_for[i] >= spoken_for[best] ? i : best;
        saving.replay = replays->pdata[best];
    }
    return saving;
}

bool twin_kernel_has_idle_sites(const struct twin_kernel *kernel) {
    bool has = kernel->state == TWIN_IDLE;
    FOR_EACH (const struct twin_line, line, kernel->lines)
        has = has || line->outcome == SITE_NEVER_RAN;
    return has;
}

// A site that never ran while it was watched may run in any other launch. So where nothing else
// gains, "nothing" is known only of the launches that were watched.
struct saving twin_kernel_saving(const struct twin_kernel *kernel) {
    if (kernel->state == TWIN_EXPLICIT)
        return (struct saving){.replay = NULL};
    struct saving saving = saving_of(kernel, kernel->replays, share_saved);
    const double all_ns = twin_sum(kernel->class_ns);
    const double unwatched_ns = fmax(0, all_ns - fmax(kernel->watched_ns, 0));
    if (kernel->state == TWIN_IDLE) {
        saving.unknown_ns = unwatched_ns;
    } else if (twin_kernel_has_idle_sites(kernel) && saving.ns.middle == 0 &&
               unwatched_ns > saving.unknown_ns) {
        saving.ns.high *= (all_ns - unwatched_ns) / (all_ns - saving.unknown_ns);
        saving.unknown_ns = unwatched_ns;
    }
    return saving;
}

struct saving twin_rebuild_saving(const struct twin_kernel *kernel) {
    return saving_of(kernel, kernel->rebuilds, share_changed);
}

struct saving twin_run_saving(const struct twin_run *run) {
    struct saving total = {.replay = NULL};
    FOR_EACH (const struct twin_kernel, kernel, run->kernels) {
        const struct saving saving = twin_kernel_saving(kernel);
        add_scaled(&total.ns, saving.ns, 1);
        total.unknown_ns += saving.unknown_ns;
    }
    return total;
}

static int by_saving(const void *a, const void *b) {
    const struct twin_kernel *x = *(const struct twin_kernel *const *)a;
    const struct twin_kernel *y = *(const struct twin_kernel *const *)b;
    double lead = twin_kernel_saving(y).ns.middle - twin_kernel_saving(x).ns.middle;
    if (lead == 0)
        lead = twin_sum(y->class_ns) - twin_sum(x->class_ns);
    return (lead > 0) - (lead < 0);
}

void twin_run_sort(struct twin_run *run) {
    g_ptr_array_sort(run->kernels, by_saving);
}
