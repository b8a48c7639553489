#include "results/cards.h"

#include "results/pick.h"

// Student's t for a two-sided 95%, by degrees of freedom.
static const double STUDENT[MOST_POOLED_RUNS] = {0,    12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36,
                                                 2.31, 2.26,  2.23, 2.20, 2.18, 2.16, 2.14, 2.13};

// A prediction interval for one more card. Only what a card's own interval does not explain counts
// as its distance from the median, so that noise is not taken for a difference between cards.
struct interval cards_range(const struct interval *figures, unsigned count) {
    double middles[MOST_POOLED_RUNS] = {0};
    for (unsigned i = 0; i < count; i++)
        middles[i] = figures[i].middle;
    struct interval range = {significant(median(middles, count)), NAN, NAN};
    if (count < 2 || isnan(range.middle))
        return range;
    double squares = 0;
    double noise = 0;
    for (const struct interval *card = figures; card < figures + count; card++) {
        squares += pow(fmax(0, fmax(card->low - range.middle, range.middle - card->high)), 2);
        noise += (card->high - card->low) / 2 / count;
        range.low = fmin(range.low, card->low);
        range.high = fmax(range.high, card->high);
    }
    const double margin = STUDENT[count - 1] * sqrt(squares / (count - 1) * (1 + 1.0 / count));
    const double floor = range.low > 0 ? 0 : -INFINITY;
    range = interval_widen(range, margin + noise);
    return (struct interval){range.middle, significant(fmax(range.low, floor)),
                             significant(range.high)};
}

// One variant's figures on the cards so far.
struct tally {
    unsigned count;
    const char *uuids[MOST_POOLED_RUNS];
    struct interval figures[QUANTITIES][MOST_POOLED_RUNS];
    double cost_ns[MOST_POOLED_RUNS], gb_per_s[MOST_POOLED_RUNS];
};

static bool same_method(const struct case_result *a, const struct case_result *b) {
    return b && a->revision == b->revision && a->metric == b->metric && a->blocks == b->blocks &&
           a->threads == b->threads && a->ops_per_trip == b->ops_per_trip &&
           g_strcmp0(a->source_hash, b->source_hash) == 0;
}

// A host call has no code. Format 1 has only the listing's hash.
static bool repeats(const struct variant_result *v, const struct variant_result *other) {
    return other && g_str_equal(v->name, other->name) && isfinite(other->cost.middle) &&
           !other->disturbance && g_strcmp0(v->code_hash, other->code_hash) == 0 &&
           (v->code_hash || g_strcmp0(v->sass_hash, other->sass_hash) == 0);
}

static void add_card(struct tally *tally, struct variant_result *v, const struct run *peer,
                     unsigned place, const struct variant_result *theirs) {
    for (unsigned i = 0; i < tally->count; i++)
        if (g_str_equal(tally->uuids[i], peer->uuid))
            return;
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        tally->figures[quantity][tally->count] = variant_interval(theirs, quantity);
    tally->cost_ns[tally->count] = theirs->cost_ns;
    tally->gb_per_s[tally->count] = theirs->gb_per_s;
    tally->uuids[tally->count++] = peer->uuid;
    v->cards.runs |= 1U << place;
}

// `tallies` are those of the run's variants in turn.
static void add_peer(const struct run *run, unsigned place, const struct run *loaded,
                     struct tally *tallies) {
    FOR_EACH (const struct case_result, c, run->cases) {
        const struct case_result *theirs = run_case(loaded, c->name);
        const bool alike =
            same_method(c, theirs) && repeats(variant_at(c, 0), variant_at(theirs, 0));
        FOR_EACH (struct variant_result, v, c->variants) {
            if (alike && isfinite(v->cost.middle) && repeats(v, variant_named(theirs, v->name)))
                add_card(tallies, v, run->pooled->pdata[place], place,
                         variant_named(theirs, v->name));
            tallies++;
        }
    }
}

static void conclude(const struct run *run, struct variant_result *v, const struct tally *tally) {
    v->cards.count = tally->count;
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        v->cards.figures[quantity] = cards_range(tally->figures[quantity], tally->count);
    if (!run->stands_for_model || tally->count < 2)
        return;
    v->cost = v->cards.figures[QUANTITY_COST];
    v->ratio = v->cards.figures[QUANTITY_RATIO];
    v->difference = v->cards.figures[QUANTITY_DIFFERENCE];
    v->sampled_cost = v->sampled_ratio = v->sampled_difference = (struct bounds){NAN, NAN};
    v->cost_ns = significant(median(tally->cost_ns, tally->count));
    v->gb_per_s = significant(median(tally->gb_per_s, tally->count));
    if (v->verdict != VERDICT_BASELINE)
        v->verdict = ratio_verdict(v->ratio);
}

// The run itself, then those of its ptxas, the published before others, and the newest first.
static int by_preference(const void *a, const void *b, void *context) {
    const struct run *run = context;
    int ranks[2];
    const struct run *const both[] = {*(struct run *const *)a, *(struct run *const *)b};
    for (int i = 0; i < 2; i++)
        ranks[i] = 4 * g_str_equal(both[i]->id, run->id) +
                   2 * g_str_equal(both[i]->ptxas, run->ptxas) +
                   (both[i]->origin == ORIGIN_PUBLISHED);
    return ranks[0] != ranks[1] ? ranks[1] - ranks[0] : strcmp(both[1]->date, both[0]->date);
}

// A model's figures come from published runs alone, so that they are the same for everyone.
static bool may_join(const struct run *run, const struct run *peer, const char *without) {
    if (g_strcmp0(peer->uuid, without) == 0)
        return false;
    return g_str_equal(peer->id, run->id) ||
           (!g_str_equal(peer->uuid, run->uuid) && !run_failed_control(peer) &&
            !run_lacks_controls(peer) && (!peer->superseded_by || run->superseded_by) &&
            (peer->origin == ORIGIN_PUBLISHED || !run->stands_for_model));
}

// Of a card's runs with one ptxas and one selection of cases, only the first is kept.
static void choose_peers(struct run *run, const char *without) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_sort_with_data(run->pooled, by_preference, run);
    for (unsigned i = 0; i < run->pooled->len;) {
        const struct run *peer = run->pooled->pdata[i];
        if (i < MOST_POOLED_RUNS && may_join(run, peer, without) &&
            g_hash_table_add(seen,
                             g_strdup_printf("%s %s %d %s", peer->uuid, peer->ptxas, peer->complete,
                                             peer->filter ? peer->filter : "")))
            i++;
        else
            g_ptr_array_remove_index(run->pooled, i);
    }
}

static struct run *load_peer(struct store *store, const char *id, const struct run *run,
                             const char *case_name) {
    const struct case_result *c = case_name ? run_case(run, case_name) : NULL;
    if (!c || !c->rebased)
        return store_load_case(store, id, case_name, NULL);
    struct run *peer = store_load_run(store, id, DETAIL_FULL, NULL);
    case_rebase(run_case(peer, case_name), variant_at(c, 0)->name);
    return peer;
}

bool cards_pool(struct store *store, struct run *run, const char *case_name, const char *without,
                GError **error) {
    g_clear_pointer(&run->pooled, g_ptr_array_unref);
    if (!(run->pooled = store_runs_like(store, run, error)))
        return false;
    choose_peers(run, without);
    size_t count = 0;
    FOR_EACH (const struct case_result, c, run->cases)
        FOR_EACH (struct variant_result, v, c->variants) {
            v->cards.runs = 0;
            count++;
        }
    g_autofree struct tally *tallies = g_new0(struct tally, count);
    for (unsigned place = 0; place < run->pooled->len; place++) {
        // One at a time, so that memory does not grow with them. A damaged one has nothing to add.
        const struct run *peer = run->pooled->pdata[place];
        g_autoptr(Run) loaded = load_peer(store, peer->id, run, case_name);
        if (loaded)
            add_peer(run, place, loaded, tallies);
    }
    const struct tally *tally = tallies;
    run->cards = 0;
    FOR_EACH (const struct case_result, c, run->cases)
        FOR_EACH (struct variant_result, v, c->variants) {
            conclude(run, v, tally++);
            run->cards = MAX(run->cards, v->cards.count);
        }
    return true;
}

struct run *cards_load_model(struct store *store, const char *id, GError **error) {
    g_autoptr(Run) model = store_load_run(store, id, DETAIL_BRIEF, error);
    if (!model)
        return NULL;
    model->stands_for_model = true;
    return cards_pool(store, model, NULL, NULL, error) ? g_steal_pointer(&model) : NULL;
}

bool cards_add_model(struct store *store, struct run *run, GError **error) {
    g_autoptr(GPtrArray) runs = store_runs_like(store, run, error);
    if (!runs)
        return false;
    const struct run *picked =
        run->stands_for_model ? NULL : run_pick(runs, run_published_name(run), NULL);
    return !picked || (run->model = cards_load_model(store, picked->id, error));
}
