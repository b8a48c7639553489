// Pooling the cards of one model. Most runs are invented, and each digit is a card of its own.
#include "tests/support/invented_run.h"

#include "results/cards.h"

#define NAME "load/shared/b32/latency"
#define CITE(...) assert_exit(SCRIPTED("cite", __VA_ARGS__), 0).out

static struct run *card(char digit, const char *gpu, double generic_cycles) {
    struct run *run = invent_run(digit);
    text_replace(&run->uuid, run->id);
    text_replace(&run->gpu, gpu);
    invent_case(run, NAME, 100, generic_cycles);
    invent_controls(run);
    return run;
}

static struct variant_result *twin_in(const struct run *run) {
    return variant_at(run_case(run, NAME), 1);
}

static json_t *shown(const char *id) {
    return result_row(json_of(SCRIPTED("show", id, "--format=json")), NAME, "generic");
}

static const char *status_between(const char *a, const char *b) {
    return get_text(
        result_row(json_of(SCRIPTED("compare", a, b, "--format=json")), NAME, "generic"), "status");
}

TEST(cards_that_agree_give_no_more_than_their_own_intervals) {
    const struct interval cards[] = {{2, 1.99, 2.01}, {2.002, 1.992, 2.012}, {1.996, 1.986, 2.006}};
    const struct interval range = cards_range(cards, 3);
    assert_near(range.middle, 2, 1e-9);
    assert_near(range.low, 1.986, 1e-9);
    assert_near(range.high, 2.012, 1e-9);
    assert_true(isnan(cards_range(cards, 1).low));
}

TEST(the_range_holds_the_next_card_nineteen_times_in_twenty) {
    enum { TRIALS = 4000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned count = 2; count <= 8; count += 2) {
        unsigned inside = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            struct interval cards[9];
            for (unsigned i = 0; i <= count; i++) {
                const double normal = sqrt(-2 * log(1 - g_rand_double(random))) *
                                      cos(2 * G_PI * g_rand_double(random));
                cards[i].middle = cards[i].low = cards[i].high = 100 + normal;
            }
            const struct interval range = cards_range(cards, count);
            inside += range.low <= cards[count].middle && cards[count].middle <= range.high;
        }
        assert_near((double)inside / TRIALS, 0.95, 0.015);
    }
}

TEST(one_card_gives_no_range_however_often_it_runs) {
    import_run(card('1', "Alpha", 200));
    struct run *again = card('2', "Alpha", 201);
    text_replace(&again->uuid, "111111111111");
    import_run(again);
    assert_near(get_number(shown("2"), "cards"), 1, 0);
    assert_true(json_is_null(json_object_get(shown("2"), "card_low")));
    assert_contains(CITE(NAME, "2"), "so there is no range for another");
}

TEST(only_sound_runs_of_the_same_code_and_method_are_pooled) {
    struct run *runs[11];
    for (int i = 0; i < (int)G_N_ELEMENTS(runs); i++)
        runs[i] = card("0123456789a"[i], i == 3 ? "Beta" : "Alpha", i < 3 ? 200 + i : 300);
    text_replace(&runs[2]->ptxas, "12.8.1"); // which made the same code
    run_case(runs[4], NAME)->revision++;
    variant_set_texts(twin_in(runs[5]), runs[5]->texts, INVENTED_PTX, "other SASS");
    twin_in(runs[6])->disturbance = DISTURBED_BY_HEAT;
    invent_case(runs[7], "control", 1, 2)->expected_ratio = 1;
    twin_in(runs[8])->counters = PROOF_FAIL;
    g_ptr_array_set_size(runs[9]->cases, 1);
    run_case(runs[10], NAME)->threads++;
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        import_run(runs[i]);
    const json_t *row = shown("1");
    assert_near(get_number(row, "cards"), 3, 0);
    assert_near(get_number(row, "ratio"), 2.01, 1e-9);
    assert_near(get_number(row, "card_low"), 1.968, 0.001);
    assert_near(get_number(row, "card_high"), 2.052, 0.001);
    assert_contains(CITE(NAME, "1"),
                    "to expect on another card, from 3 cards; this run's interval");
    assert_contains(CITE(NAME, "1"), "The runs of 3 of the cards were imported.");
    assert_contains(CITE(NAME, "9"), "Caution: the run is without its controls.");
}

TEST(models_differ_only_beyond_the_range_of_their_cards) {
    import_run(card('1', "Alpha", 200));
    import_run(card('4', "Beta", 208));
    import_run(card('5', "Gamma", 260));
    assert_string_equal(status_between("1", "4"), "changed");
    import_run(card('2', "Alpha", 204));
    import_run(card('3', "Alpha", 196));
    assert_string_equal(status_between("1", "4"), "unchanged");
    assert_string_equal(status_between("1", "5"), "changed");
}

TEST(a_card_is_judged_by_the_others_and_cannot_widen_its_own_range) {
    import_run(card('1', "Alpha", 200));
    import_run(card('2', "Alpha", 203));
    import_run(card('3', "Alpha", 197));
    import_run(card('4', "Alpha", 205));
    assert_string_equal(status_between("1", "4"), "unchanged");
    assert_contains(SCRIPTED("compare", "1", "4").out, "the same");
    import_run(card('5', "Alpha", 300));
    assert_string_equal(status_between("1", "5"), "changed");
    assert_exit(SCRIPTED("compare", "1", "5", "--fail-on-change=5"), 1);
}

TEST(a_revised_case_or_a_cost_of_the_host_gets_no_verdict) {
    import_run(card('1', "Alpha", 200));
    struct run *revised = card('2', "Alpha", 300);
    run_case(revised, NAME)->revision++;
    text_replace(&revised->driver, "3.4");
    import_run(revised);
    assert_string_equal(status_between("1", "2"), "revised");
    assert_contains(SCRIPTED("compare", "1", "2").out, "driver");
    for (int digit = '3'; digit <= '4'; digit++) {
        struct run *run = card((char)digit, digit == '3' ? "Beta" : "Gamma", 100.0 * digit);
        text_replace(&twin_in(run)->instructions, "8 MEMBAR.ALL.SYS");
        import_run(run);
    }
    assert_string_equal(status_between("3", "4"), "host");
    assert_contains(CITE(NAME, "3"), "depends on the host too");
}

// The second of these real H200s has 1.69 where the other published ones have 1.67.
TEST(a_published_card_is_part_of_the_range_that_a_run_is_judged_by) {
    const json_t *rows =
        json_of(ADDRBENCH("compare", "ca091a71813d", "73669ca56c4a", "--penalty", "--format=json",
                          "--filter=^red/global-l2/add.u32/throughput$"));
    assert_string_equal(get_text(json_array_get(rows, 0), "status"), "unchanged");
}

// On the published runs, which are real. docs/repeatability.md has what this prints, and each card
// that it names must hold. A 95% range promises that share over cards, so a later one may miss.
TEST(a_published_card_lies_in_the_narrow_range_of_the_others) {
    g_autoptr(Store) store =
        store_open_to_read(BUILD_DIRECTORY "/share/addrbench/published.db", NULL);
    g_autoptr(GPtrArray) runs = store_runs(store, NULL);
    const char *page = read_text(SOURCE_DIRECTORY "/docs/repeatability.md");
    unsigned judged = 0;
    unsigned named = 0;
    double shares = 0;
    FOR_EACH (const struct run, listed, runs) {
        g_autoptr(Run) run =
            listed->superseded_by ? NULL : store_load_run(store, listed->id, DETAIL_BRIEF, NULL);
        if (!run || !cards_pool(store, run, NULL, run->uuid, NULL) || run->cards < 2)
            continue;
        double all = 0;
        double inside = 0;
        double narrow = 0;
        unsigned changed = 0;
        FOR_EACH (const struct case_result, c, run->cases)
            FOR_EACH (const struct variant_result, v, c->variants) {
                const struct interval range = variant_card_range(v, QUANTITY_RATIO);
                if (v->verdict == VERDICT_BASELINE || isnan(range.low))
                    continue;
                all++;
                inside += range.low <= v->ratio.middle && v->ratio.middle <= range.high;
                narrow += range.low >= 0.99 * range.middle && range.high <= 1.01 * range.middle;
                changed += !variant_is_on_host(c, v) && intervals_differ(range, v->ratio);
            }
        print_message("| %s `%s` | %.1f%% | %.1f%% | %u of %.0f |\n", run->gpu, run->id,
                      100 * inside / all, 100 * narrow / all, changed, all);
        if (strstr(page, run->id)) {
            assert_true(inside >= 0.95 * all && narrow >= 0.85 * all);
            named++;
        }
        shares += inside / all;
        judged++;
    }
    assert_true(named >= 5 && shares >= 0.95 * judged);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_that_agree_give_no_more_than_their_own_intervals),
        cmocka_unit_test(the_range_holds_the_next_card_nineteen_times_in_twenty),
        IN_SCRATCH(one_card_gives_no_range_however_often_it_runs),
        IN_SCRATCH(only_sound_runs_of_the_same_code_and_method_are_pooled),
        IN_SCRATCH(models_differ_only_beyond_the_range_of_their_cards),
        IN_SCRATCH(a_card_is_judged_by_the_others_and_cannot_widen_its_own_range),
        IN_SCRATCH(a_revised_case_or_a_cost_of_the_host_gets_no_verdict),
        IN_SCRATCH(a_published_card_is_part_of_the_range_that_a_run_is_judged_by),
        IN_SCRATCH(a_published_card_lies_in_the_narrow_range_of_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
