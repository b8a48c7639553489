#include "harness/measure.h"

static void lap(json_t *seconds, const char *phase, gint64 *since) {
    const gint64 now = g_get_monotonic_time();
    set_number(seconds, phase, (double)(now - *since) / G_USEC_PER_SEC);
    *since = now;
}

static bool stage(struct measurement *m, GError **error) {
    if (!gpu_stage(m->gpu, m->planned, &m->inputs.data_address, error))
        return false;
    if (m->c->metric == METRIC_HOST)
        return true;
    m->inputs.data = g_malloc0(m->c->data.bytes);
    m->inputs.table = g_malloc0(m->c->table_bytes);
    m->inputs.lanes = g_new0(struct lane, m->c->shape.threads);
    m->c->family->fill(m->c, &m->inputs);
    return gpu_upload(m->gpu, &m->inputs, error);
}

static bool run_steps(struct bench *bench, struct measurement *m, json_t *seconds, GError **error) {
    const bool timed = m->c->metric != METRIC_PROBE;
    const bool kernel = timed && m->c->metric != METRIC_HOST;
    gint64 since = g_get_monotonic_time();
    if (!stage(m, error))
        return false;
    lap(seconds, "inputs", &since);
    if (timed && !(sampler_calibrate(m, kernel && !bench->warm, error) && sampler_sample(m, error)))
        return false;
    bench->warm |= kernel;
    lap(seconds, "timing", &since);
    if (kernel && bench->with_counters && !gpu_counters_problem(m->gpu))
        counters_prove(m);
    else
        for (unsigned i = 0; kernel && i < m->count; i++)
            record_note(record_variant(m->record, m->variants[i]), "counters were not checked");
    lap(seconds, "counters", &since);
    const bool ok = checksum_prove(m, error);
    lap(seconds, "checksums", &since);
    return ok;
}

json_t *measure_case(struct bench *bench, const struct planned_case *planned, uint32_t seed,
                     GError **error) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    json_auto_t *record = record_new(planned, NULL);
    json_auto_t *seconds = json_object();
    struct measurement m = {
        bench->gpu,       planned,          planned->c,
        .trips = 1,       .proof_trips = 1, .fixed_placement = bench->fixed_placement,
        .random = random, .record = record, .condition = {NAN, NAN, NULL}};
    for (unsigned v = 0; v < planned->c->variant_count; v++)
        if (plan_runs(planned, v))
            m.variants[m.count++] = v;
    const bool ok = run_steps(bench, &m, seconds, error);
    g_free(m.inputs.data);
    g_free(m.inputs.table);
    g_free(m.inputs.lanes);
    if (!ok)
        return NULL;
    json_object_set_new(record, "trips", json_integer(m.trips));
    json_t *reply = json_pack("{s:O, s:O}", "record", record, "seconds", seconds);
    set_number(reply, "sm_mhz", m.condition.sm_mhz);
    set_number(reply, "memory_mhz", m.condition.memory_mhz);
    set_text(reply, "counters_problem",
             bench->with_counters ? gpu_counters_problem(bench->gpu) : NULL);
    return reply;
}
