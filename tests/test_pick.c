// What a RUN argument means. The GPU names are only names; no run here holds a figure.
#include "tests/support/support.h"

#include "results/pick.h"

static json_t *runs;

// Each run is later than those before it.
static json_t *add(const char *id, const char *gpu, const char *origin, const char *ptxas) {
    json_t *run = json_pack("{s:s, s:s, s:s, s:s, s:b, s:n}", "id", id, "gpu", gpu, "origin",
                            origin, "ptxas", ptxas, "complete", true, "filter");
    json_array_append_new(runs, run);
    return run;
}

// The id, or the error's message.
static const char *pick(const char *name) {
    static char answer[200];
    g_autoptr(GError) error = NULL;
    const json_t *run = run_pick(runs, name, &error);
    g_strlcpy(answer, run ? get_text(run, "id") : error->message, sizeof answer);
    return answer;
}

TEST(a_name_is_whole_words_in_any_case_order_and_spacing) {
    runs = parse_json("[]");
    add("01", "NVIDIA H100 80GB HBM3", "published", "13.0");
    add("02", "NVIDIA GH200 480GB", "published", "13.0");
    add("03", "NVIDIA H200", "published", "13.0");
    add("04", "Écran 100%_<b>", "imported", "13.0");
    assert_string_equal(pick("h100"), "01");
    assert_string_equal(pick("  hbm3   H100 "), "01");
    assert_string_equal(pick("h200"), "03");
    assert_string_equal(pick("éCRAN"), "04");
    static const char *const strangers[] = {"h10", "%", "_", "", "h100 pcie", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++)
        assert_contains(pick(strangers[i]), "no run id or GPU name fits");
}

TEST(a_name_that_fits_several_models_gets_the_list_unless_it_is_whole) {
    runs = parse_json("[]");
    add("01", "NVIDIA H200 NVL", "imported", "13.0");
    add("02", "NVIDIA H200", "published", "13.0");
    assert_contains(pick("h200"), "several GPU models: NVIDIA H200 NVL; NVIDIA H200");
    assert_string_equal(pick("nvidia h200"), "02");
    assert_string_equal(pick("h200-nvl"), "01");
}

TEST(a_name_prefers_a_whole_run_then_the_users_own_then_the_newest_toolkit) {
    runs = parse_json("[]");
    set_text(add("01", "GPU", "measured", "13.0"), "filter", "load");
    assert_contains(pick("gpu"), "only filtered or incomplete");
    add("02", "GPU", "published", "13.10.1");
    add("03", "GPU", "published", "13.9.1");
    assert_string_equal(pick("gpu"), "02");
    add("04", "GPU", "published", "13.10.1");
    assert_string_equal(pick("gpu"), "04");
    add("05", "GPU", "measured", "13.0");
    add("06", "GPU", "imported", "12.0");
    add("07", "GPU", "published", "14.0");
    json_object_set(add("08", "GPU", "measured", "14.0"), "complete", json_false());
    assert_string_equal(pick("gpu"), "06");
}

TEST(latest_is_the_newest_run_measured_here) {
    runs = parse_json("[]");
    add("01", "GPU", "published", "13.0");
    assert_contains(pick("latest"), "no run has been measured");
    add("02", "GPU", "measured", "13.0");
    add("03", "GPU", "measured", "13.0");
    add("04", "GPU", "imported", "13.0");
    assert_string_equal(pick(" Latest"), "03");
}

TEST(an_id_may_be_cut_short_while_it_is_unique_and_no_gpu) {
    runs = parse_json("[]");
    add("a100bc", "NVIDIA T4", "imported", "13.0");
    add("a1ffff", "NVIDIA A100-SXM4", "imported", "13.0");
    assert_string_equal(pick("A100B"), "a100bc");
    assert_string_equal(pick("a100"), "a1ffff");
    assert_contains(pick("a1"), "several run ids");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_name_is_whole_words_in_any_case_order_and_spacing),
        IN_SCRATCH(a_name_that_fits_several_models_gets_the_list_unless_it_is_whole),
        IN_SCRATCH(a_name_prefers_a_whole_run_then_the_users_own_then_the_newest_toolkit),
        IN_SCRATCH(latest_is_the_newest_run_measured_here),
        IN_SCRATCH(an_id_may_be_cut_short_while_it_is_unique_and_no_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
