#include "harness/counting.h"

#include "harness/counters.h"

// A batch's inputs stay in host memory from pass to pass.
enum { MOST_BATCH_BYTES = 256 * MIB };

static void free_if_any(void *result) {
    if (result)
        case_result_free(result);
}

GPtrArray *counted_new(const struct plan *plan) {
    GPtrArray *counted = g_ptr_array_new_with_free_func(free_if_any);
    g_ptr_array_set_size(counted, (int)plan->count);
    return counted;
}

static struct case_result *unchecked(const struct bench_case *c, const char *why) {
    struct case_result *result = case_result_new(c->name, c->metric);
    for (unsigned v = 0; v < c->variant_count; v++)
        variant_note(case_add_variant(result, c->variants[v].name), "counters were not checked: %s",
                     why);
    return result;
}

static bool missed_a_count(const struct case_result *result) {
    for (unsigned v = 0; result && v < result->variants->len; v++)
        if (variant_at(result, v)->counters == PROOF_FAIL)
            return true;
    return false;
}

// One faulty kernel spoils its batch, whose cases are then counted one by one. A case that fails
// alone gets the cause in place of its proofs.
// Hits and sectors at the start of a launch depend on what the caches held, and that can tip a
// short count over its bound. So a case that misses is counted once more, at length, which decides.
static bool count_batch(struct worker *worker, const struct batch *batch, GPtrArray *counted,
                        GError **error) {
    g_autoptr(GError) cause = NULL;
    if (*worker->counters_problem)
        return true;
    if (!worker_count(worker, batch, counted, &cause, error))
        return false;
    struct batch again = {.at_length = true};
    for (const unsigned *index = batch->cases; index < batch->cases + batch->count; index++) {
        if (cause && batch->count > 1) {
            if (!count_batch(worker, &(struct batch){1, {*index}, batch->at_length}, counted,
                             error))
                return false;
        } else if (cause && !batch->at_length) {
            counted->pdata[*index] = unchecked(worker->plan->cases[*index].c, cause->message);
        } else if (!batch->at_length && missed_a_count(counted->pdata[*index])) {
            again.cases[again.count++] = *index;
        }
    }
    return !again.count || count_batch(worker, &again, counted, error);
}

// The next batch: as many pending cases with these counters as fit. Empty if there is none.
static struct batch take_batch(const struct plan *plan, bool *pending, uint32_t mask) {
    struct batch batch = {.count = 0};
    size_t bytes = 0;
    for (unsigned i = 0, room = MAX_COUNTED_VARIANTS; i < plan->count; i++) {
        const struct bench_case *c = plan->cases[i].c;
        if (pending[i] && c->variant_count <= room && counters_mask(c) == mask &&
            (!batch.count || bytes + c->data.bytes <= MOST_BATCH_BYTES)) {
            batch.cases[batch.count++] = i;
            pending[i] = false;
            room -= c->variant_count;
            bytes += c->data.bytes;
        }
    }
    return batch;
}

bool counting_run(struct worker *worker, const bool *wanted, GPtrArray *counted,
                  progress_callback *progress, void *context, GError **error) {
    const struct plan *plan = worker->plan;
    g_autofree bool *pending = g_new0(bool, plan->count);
    unsigned total = 0;
    for (unsigned i = 0; i < plan->count; i++) {
        pending[i] =
            wanted[i] && plan_is_timed(&plan->cases[i]) && case_times_kernels(plan->cases[i].c);
        total += pending[i];
    }
    bool ok = true;
    uint32_t mask = 0;
    for (unsigned first = 0, done = 0; ok && done < total;) {
        const struct batch batch = take_batch(plan, pending, mask);
        if (!batch.count) { // changing counters is slow, so not until now
            while (!pending[first])
                first++;
            mask = counters_mask(plan->cases[first].c);
            continue;
        }
        ok = count_batch(worker, &batch, counted, error);
        done += batch.count;
        if (progress)
            progress(done, total, context);
    }
    worker_stop(worker);
    return ok;
}
