// What a generic access is said to cost, from runs with invented costs.
#include "kernels/catalogue.h"
#include "report/scan_group.h"
#include "tests/fixtures/scan/prices.h"

#define assert_price(run, access, operation, space, forms, expected)                               \
    assert_string_equal(price_text(price_find(run, access, operation, space, forms)), expected)

// Every case that has a price key, all with equal twins.
static struct run *level_run(void) {
    struct run *run = sample_run();
    FOR_EACH (const struct price_key, key, catalogue_builtin()->prices)
        if (!run_case(run, key->case_name))
            add_twins(run, key->case_name, 2, 2, VERDICT_SAME);
    return run;
}

static void make_slower(const struct run *run, const char *name, double generic) {
    struct variant_result *v = variant_named(run_case(run, name), "generic");
    assert_non_null(v);
    v->cost.middle = generic;
    v->verdict = VERDICT_SLOWER;
}

TEST(a_price_needs_valid_costs_and_says_what_they_lack) {
    g_autoptr(Run) run = sample_run();
    add_twins(run, "store/shared/b32/throughput", 3, 7, VERDICT_SLOWER)->counters = PROOF_UNCHECKED;
    add_twins(run, "store/shared/b64/throughput", 3, 7, VERDICT_INVALID);
    add_twins(run, "store/shared/b128/throughput", 3, NAN, VERDICT_SKIPPED);
    assert_price(run, "store", "b32", SPACE_SHARED, 0,
                 "7.00 against 3.00, slower, not fully checked");
    assert_price(run, "store", "b32", SPACE_GLOBAL, 0, "no price");
    assert_price(run, "store", "b64", SPACE_SHARED, 0, "no price");
    assert_price(run, "store", "b128", SPACE_SHARED, 0, "no price");
    assert_price(NULL, "store", "b32", SPACE_SHARED, 0, "no price");
}

TEST(same_is_said_only_where_no_case_says_otherwise_and_none_is_lacking) {
    g_autoptr(Run) run = level_run();
    assert_price(run, "load", "b32", SPACE_SHARED, 0, "2.00 against 2.00, same");
    make_slower(run, "load/shared/b32/throughput/beside=arithmetic", 3);
    assert_price(run, "load", "b32", SPACE_SHARED, 0,
                 "2.00 against 2.00, but it depends; 1.50x beside arithmetic");
    assert_price(run, "load", "b8", SPACE_SHARED, 0,
                 "2.00 against 2.00, but it depends; 1.50x beside arithmetic, for b32");
    assert_price(run, "load", "b32", SPACE_LOCAL, 0, "2.00 against 2.00, same");
    g_ptr_array_remove(run->cases, run_case(run, "load/local/b32/latency"));
    assert_price(
        run, "load", "b32", SPACE_LOCAL, 0,
        "2.00 against 2.00, but it depends; not measured when each load waits for the last");
}

TEST(a_lost_optimisation_counts_where_the_code_shows_it_and_is_never_the_same_unmeasured) {
    g_autoptr(Run) run = level_run();
    make_slower(run, "red/shared/add.u32/throughput/contention=32/operand=one", 64);
    assert_price(run, "red", "add.u32", SPACE_SHARED, 1 << FORM_PLAIN, "2.00 against 2.00, same");
    assert_near(price_find(run, "red", "add.u32.cta", SPACE_SHARED, 1 << FORM_ONE).most.ratio, 32,
                0);
    FOR_EACH (const struct price_key, key, catalogue_builtin()->prices)
        if (g_str_equal(key->operation, "b32.matrix"))
            make_slower(run, key->case_name, 5);
    assert_price(run, "load", "b32", SPACE_SHARED, 1 << FORM_MATRIX,
                 "2.00 against 2.00, but it depends; 2.50x in place of LDSM");
    assert_price(run, "store", "b8", SPACE_GLOBAL, 1 << FORM_ADJACENT,
                 "2.00 against 2.00, but it depends; not measured where explicit ones would fuse");
}

TEST(equivalent_forms_are_priced_alike_and_say_so) {
    g_autoptr(Run) run = sample_run();
    add_twins(run, "red/shared/add.u32/throughput", 1, 2, VERDICT_SLOWER);
    add_twins(run, "red/shared/add.u64/throughput", 8, 4, VERDICT_FASTER);
    add_twins(run, "load/global-l1/b64/throughput", 2, 3, VERDICT_SLOWER);
    add_twins(run, "load/global-l2/b64/throughput", 7, 9, VERDICT_SLOWER);
    assert_price(run, "red", "add.s32.sys", SPACE_SHARED, 0,
                 "2.00 against 1.00, slower (as add.u32)");
    assert_price(run, "red", "or.b64", SPACE_SHARED, 0, "4.00 against 8.00, faster (as add.u64)");
    assert_price(run, "load", "b64.strong", SPACE_GLOBAL, 0, "9.00 against 7.00, slower (as b64)");
    assert_price(run, "red", "add.f32", SPACE_SHARED, 0, "no price");
    add_twins(run, "red/shared/or.b64/throughput", 8, 9, VERDICT_SLOWER);
    assert_price(run, "red", "or.b64", SPACE_SHARED, 0, "9.00 against 8.00, slower");
}

TEST(a_filtered_or_broken_off_run_takes_no_prices_away) {
    g_autoptr(GPtrArray) runs = run_array_new();
    for (int i = 0; i < 4; i++)
        g_ptr_array_add(runs, sample_run());
    struct run **run = (struct run **)runs->pdata;
    run[0]->origin = ORIGIN_PUBLISHED;
    run[0]->complete = run[1]->complete = run[2]->complete = true;
    run[2]->filter = g_strdup("^load");
    assert_ptr_equal(price_run_pick(runs), run[1]);
    run[1]->filter = g_strdup("^store");
    assert_ptr_equal(price_run_pick(runs), run[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_price_needs_valid_costs_and_says_what_they_lack),
        IN_SCRATCH(same_is_said_only_where_no_case_says_otherwise_and_none_is_lacking),
        IN_SCRATCH(
            a_lost_optimisation_counts_where_the_code_shows_it_and_is_never_the_same_unmeasured),
        IN_SCRATCH(equivalent_forms_are_priced_alike_and_say_so),
        IN_SCRATCH(a_filtered_or_broken_off_run_takes_no_prices_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
