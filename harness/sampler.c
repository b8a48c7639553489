// Paired samples. A round runs every variant once, in a random order, at one placement.
#include "harness/measure.h"

#include "results/statistics.h"

enum {
    FEWEST_ROUNDS = 9, // the fewest whose 95% interval survives one outlier on each side
    MOST_ROUNDS = 65,
    MOST_GROWTH = 6,
    LAUNCHES_PER_SAMPLE = 3,
    ATTEMPTS = 3,
    PILOT_TRIPS = 2,
    MOST_TRIPS = 100000,
    PLACEMENT_STEP = 4 * KIB,
};

G_STATIC_ASSERT(FEWEST_ROUNDS *LAUNCHES_PER_SAMPLE *MAX_VARIANTS <= MAX_LAUNCHES);
G_STATIC_ASSERT((MOST_ROUNDS - 1) % (FEWEST_ROUNDS - 1) == 0);

static const double TARGET_NS = 80e3;             // for N trips
static const double BUDGET_NS_PER_VARIANT = 30e6; // past this, a wide interval is left wide
static const double WANTED_HALF_WIDTH = 0.005;
static const double UNSTEADY = 0.1;
static const double STEADY_CLOCK = 0.003;

struct samples {
    double cycles[MAX_VARIANTS][MOST_ROUNDS], ns[MAX_VARIANTS][MOST_ROUNDS];
    unsigned rounds;
    double spent_ns;
    bool crowded;
};

static void shuffle(GRand *random, unsigned *order, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        const unsigned j = (unsigned)g_rand_int_range(random, 0, (int)i + 1);
        order[i] = i == j ? i : order[j];
        order[j] = i;
    }
}

// A sample is three launches. One trip brings in the code and the placement's lines; then come N
// and 2N trips, whose difference leaves out the launch and the set-up.
static bool take_rounds(struct measurement *m, struct samples *samples, unsigned rounds,
                        GError **error) {
    struct launch launches[MAX_LAUNCHES];
    unsigned slots[MAX_LAUNCHES / LAUNCHES_PER_SAMPLE];
    unsigned count = 0;
    for (unsigned round = 0; round < rounds; round++) {
        if (!m->fixed_placement || m->first == 0)
            m->placement = PLACEMENT_STEP *
                           (size_t)g_rand_int_range(m->random, 0, MOVING_BYTES / PLACEMENT_STEP);
        unsigned *order = &slots[(size_t)round * m->count];
        shuffle(m->random, order, m->count);
        for (unsigned i = 0; i < m->count * LAUNCHES_PER_SAMPLE; i++) {
            const unsigned trips = MAX(1, i % LAUNCHES_PER_SAMPLE * m->trips);
            launches[count++] =
                (struct launch){m->variants[order[i / LAUNCHES_PER_SAMPLE]], trips, m->first,
                                .placement = m->c->data.moves ? m->placement : 0, .by_sm = true};
            m->first += trips;
        }
    }
    if (!gpu_launch(m->gpu, launches, count, error))
        return false;
    const double ops = measurement_ops(m) * m->trips;
    for (unsigned s = 0; s < count / LAUNCHES_PER_SAMPLE; s++) {
        const struct launch *once = &launches[s * LAUNCHES_PER_SAMPLE + 1];
        const struct launch *twice = once + 1;
        const unsigned round = samples->rounds + s / m->count;
        samples->cycles[slots[s]][round] = (twice->cycles - once->cycles) / ops;
        samples->ns[slots[s]][round] = (twice->elapsed_ns - once->elapsed_ns) / ops;
        samples->spent_ns += once[-1].elapsed_ns + once->elapsed_ns + twice->elapsed_ns;
        samples->crowded |= once->crowded || twice->crowded;
    }
    samples->rounds += rounds;
    return true;
}

static const double *costs(const struct measurement *m, const struct samples *samples, unsigned i) {
    return m->c->metric == METRIC_HOST ? samples->ns[i] : samples->cycles[i];
}

// Runs until the clock that cycles and events imply has stopped changing, or for a second.
static bool warm_up(struct measurement *m, GError **error) {
    double before_ghz = 0;
    const gint64 deadline = g_get_monotonic_time() + G_USEC_PER_SEC;
    for (int steady = 0; steady < 4 && g_get_monotonic_time() < deadline;) {
        struct samples samples = {.rounds = 0};
        if (!take_rounds(m, &samples, FEWEST_ROUNDS, error))
            return false;
        const double ghz =
            median(samples.cycles[0], samples.rounds) / median(samples.ns[0], samples.rounds);
        steady = fabs(ghz / before_ghz - 1) < STEADY_CLOCK ? steady + 1 : 0;
        before_ghz = ghz;
    }
    return true;
}

static unsigned most_trips(const struct measurement *m) {
    return m->c->shape.max_trips ? m->c->shape.max_trips : MOST_TRIPS;
}

// All variants get the same N, which their geometric mean takes TARGET_NS to run. A short pilot
// can be swamped by noise, so it is repeated, longer, until it agrees with itself.
static bool choose_trips(struct measurement *m, GError **error) {
    const unsigned most = most_trips(m);
    for (m->trips = PILOT_TRIPS;;) {
        struct samples pilot = {.rounds = 0};
        if (!take_rounds(m, &pilot, 1, error))
            return false;
        double log_sum = 0;
        for (unsigned i = 0; i < m->count; i++) // cycles are quieter; any clock is 1 to 3 GHz
            log_sum += log(MAX(1, costs(m, &pilot, i)[0] * measurement_ops(m) * m->trips /
                                      (m->c->metric == METRIC_HOST ? 1 : 2)));
        const double growth = TARGET_NS / exp(log_sum / m->count);
        const double wanted = MAX(ceil(m->trips * MIN(growth, 16)), m->c->shape.min_trips);
        m->trips = (unsigned)CLAMP(wanted, PILOT_TRIPS, most);
        m->proof_trips = m->trips;
        if (growth <= 16 || m->trips == most)
            return true;
    }
}

bool sampler_calibrate(struct measurement *m, bool with_warm_up, GError **error) {
    return choose_trips(m, error) && (!with_warm_up || warm_up(m, error));
}

static bool precise_enough(const struct measurement *m, const struct samples *samples) {
    for (unsigned i = m->count > 1; i < m->count; i++) {
        const double *values = costs(m, samples, i);
        const struct interval found =
            i ? ratio_interval(values, costs(m, samples, 0), samples->rounds)
              : median_interval(values, samples->rounds);
        if (MAX(found.high - found.middle, found.middle - found.low) >
            WANTED_HALF_WIDTH * found.middle)
            return false;
    }
    return true;
}

// 2N less N assumes that every trip costs the same. Where longer launches show otherwise, say so.
static void note_unsteady(const struct measurement *m, const struct samples *brief,
                          const struct samples *longer) {
    for (unsigned i = 0; m->c->metric != METRIC_HOST && i < m->count; i++) {
        const struct interval before = median_interval(brief->cycles[i], brief->rounds);
        const struct interval after = median_interval(longer->cycles[i], longer->rounds);
        const double change = before.middle / after.middle - 1;
        if (fabs(change) > UNSTEADY && (before.low > after.high || before.high < after.low))
            record_note(record_variant(m->record, m->variants[i]),
                        "unsteady: in shorter launches the cost was %+.0f%%", 100 * change);
    }
}

// Most noise comes from how a launch begins and ends, so longer launches cut it faster than more of
// them do. A case that is not precise at once starts afresh with longer ones, and then adds rounds.
static bool take_samples(struct measurement *m, struct samples *samples, GError **error) {
    const double budget_ns = BUDGET_NS_PER_VARIANT * m->count;
    *samples = (struct samples){.rounds = 0};
    if (!take_rounds(m, samples, FEWEST_ROUNDS, error))
        return false;
    if (precise_enough(m, samples))
        return true;
    const unsigned growth = (unsigned)CLAMP(budget_ns / 2 / samples->spent_ns, 1, MOST_GROWTH);
    const struct samples brief = *samples;
    m->trips = MIN(m->trips * growth, most_trips(m));
    *samples = (struct samples){.rounds = 0};
    do {
        if (!take_rounds(m, samples, samples->rounds ? FEWEST_ROUNDS - 1 : FEWEST_ROUNDS, error))
            return false;
    } while (samples->rounds < MOST_ROUNDS && samples->spent_ns < budget_ns &&
             !precise_enough(m, samples));
    note_unsteady(m, &brief, samples);
    return true;
}

static json_t *to_array(const double *values, unsigned count) {
    json_t *array = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(array, json_real(significant(values[i])));
    return array;
}

bool sampler_sample(struct measurement *m, GError **error) {
    struct samples samples;
    const char *disturbance = NULL;
    int attempts = 0;
    do {
        if (!take_samples(m, &samples, error))
            return false;
        m->condition = gpu_condition(m->gpu);
        disturbance = samples.crowded ? "two blocks shared an SM" : m->condition.disturbance;
    } while (disturbance && ++attempts < ATTEMPTS);
    for (unsigned i = 0; i < m->count; i++) {
        json_t *variant = record_variant(m->record, m->variants[i]);
        json_object_set_new(variant, "ns", to_array(samples.ns[i], samples.rounds));
        if (m->c->metric != METRIC_HOST)
            json_object_set_new(variant, "cycles", to_array(samples.cycles[i], samples.rounds));
        if (disturbance)
            record_note(variant, "disturbed: %s", disturbance);
    }
    return true;
}
