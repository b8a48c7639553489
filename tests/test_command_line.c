#include "tests/support/support.h"

TEST(help_and_version_go_to_standard_output) {
    assert_contains(assert_exit(ADDRBENCH("--help"), 0).out, "doctor");
    assert_contains(assert_exit(ADDRBENCH("run", "--help"), 0).out, "--filter");
    assert_contains(assert_exit(ADDRBENCH("--version"), 0).out, "addrbench 1.");
}

TEST(bad_usage_exits_with_2_and_names_the_cause) {
    assert_refused(run_program((const char *[]){ADDRBENCH_PROGRAM, NULL}), 2, "no command");
    assert_refused(ADDRBENCH("frobnicate"), 2, "'frobnicate' is not a command");
    assert_refused(ADDRBENCH("list", "--frobnicate"), 2, "--frobnicate");
    assert_refused(ADDRBENCH("list", "extra"), 2, "unexpected argument 'extra'");
    assert_refused(ADDRBENCH("list", "--filter", "("), 2, "--filter");
    assert_refused(ADDRBENCH("list", "--filter", "nothing"), 2, "no case matches 'nothing'");
    assert_refused(ADDRBENCH("run", "--filter", "nothing"), 2, "no case matches");
    assert_refused(ADDRBENCH("run", "--device", "-1"), 2, "--device");
    assert_refused(ADDRBENCH("run", "--label", "\xff"), 2, "UTF-8");
    assert_refused(ADDRBENCH("list", "--format", "xml"), 2, "'xml' is not a format");
    assert_refused(ADDRBENCH("sass", "--arch", "hopper"), 2, "such as sm_90");
    assert_refused(ADDRBENCH("sass", "--arch", "sm_35"), 2, "not among the targets");
    assert_refused(ADDRBENCH("import"), 2, "too few arguments");
}

TEST(without_a_gpu_run_exits_with_3_and_stores_nothing) {
    g_setenv("CUDA_VISIBLE_DEVICES", "", true);
    assert_refused(ADDRBENCH("run"), 3, "no usable GPU");
    assert_contains(assert_exit(ADDRBENCH("doctor"), 3).out, "no usable GPU");
    assert_refused(ADDRBENCH("show", "latest"), 2, "no run has been measured");
    assert_contains(assert_exit(ADDRBENCH("show"), 0).err, "published");
    g_unsetenv("CUDA_VISIBLE_DEVICES");
}

TEST(a_missing_or_foreign_ptxas_exits_with_3) {
    assert_refused(ADDRBENCH("sass", "--ptxas", "./nothing"), 3, "not an executable");
    assert_refused(ADDRBENCH("sass", "--ptxas", "true"), 3, "does not report a CUDA version");
}

TEST(the_fixed_cases_have_the_fixed_variants) {
    static const char *const names[] = {
        "load/global-l1/b32/latency",       "load/shared/b32/latency",
        "load/local/b32/latency",           "load/shared/b32/throughput",
        "load/global-dram/b128/throughput", "store/shared/b32/throughput",
        "store/shared/b128/throughput",     "atom/shared/add.u32/throughput",
        "red/shared/add.f32/throughput",    "red/shared/add.u64/throughput"};
    const json_t *rows = json_of(ADDRBENCH("list", "--format", "json"));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_true(g_str_has_prefix(get_text(find_by(rows, "case", names[i]), "variants"),
                                     "explicit generic"));
        assert_contains(get_text(find_by(rows, "case", names[i]), "question"), "?");
    }
}

// tests/fixtures/variants.txt has a line for every variant that a release has had.
TEST(no_case_or_variant_is_ever_dropped) {
    const json_t *rows = json_of(ADDRBENCH("list", "--format", "json"));
    g_auto(GStrv) lines =
        g_strsplit(read_text(SOURCE_DIRECTORY "/tests/fixtures/variants.txt"), "\n", -1);
    assert_true(g_strv_length(lines) > 400);
    for (char **line = lines; **line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ",", 2);
        if (!g_str_has_prefix(get_text(find_by(rows, "case", parts[0]), "variants"), parts[1]))
            fail_msg("%s is gone", *line);
    }
}

TEST(the_fixed_columns_come_first_in_csv) {
    assert_exit(SCRIPTED("run", "--filter=^control"), 0);
    assert_true(g_str_has_prefix(
        SCRIPTED("show", "--format=csv").out,
        "run,gpu,arch,case,variant,baseline,unit,cost,cost_low,cost_high,cost_ns,gb_per_s,ratio,"
        "ratio_low,ratio_high,verdict,checksum,sass,counters,note,"));
}

TEST(letter_case_spacing_and_option_order_do_not_matter) {
    const char *clean =
        assert_exit(SCRIPTED("sass", "--arch=sm_90", "--filter=^control", "--format=csv"), 0).out;
    assert_contains(clean, "sm_90,control/shared/extra/throughput,extra,pass");
    assert_string_equal(
        SCRIPTED("SASS", "--format", " CSV", "--filter", " ^Control ", "--arch", "SM90 ").out,
        clean);
    assert_exit(SCRIPTED("--db", "a b.db", "run", "--filter=^control"), 0);
    assert_exit(SCRIPTED("show", "Latest", "--db=a b.db"), 0);
    assert_exit(SCRIPTED("show", "latest"), 2);
}

TEST(twins_are_shown_side_by_side) {
    const char *out =
        assert_exit(SCRIPTED("sass", "--twins", "--ptx", "--filter=^load/shared/b32/throughput$"),
                    0)
            .out;
    assert_true(g_regex_match_simple("LDS R.* LD\\.E R", out, 0, 0));
    assert_true(g_regex_match_simple("ld\\.shared\\.b32 .*", out, 0, 0));
    assert_lacks(out, "SR_CLOCKLO");
}

TEST(output_that_cannot_be_written_is_an_error) {
    assert_refused(run_program((const char *[]){"sh", "-c", "\"$0\" list >/dev/full",
                                                ADDRBENCH_PROGRAM, NULL}),
                   2, "cannot write");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(help_and_version_go_to_standard_output),
        IN_SCRATCH(bad_usage_exits_with_2_and_names_the_cause),
        IN_SCRATCH(without_a_gpu_run_exits_with_3_and_stores_nothing),
        IN_SCRATCH(a_missing_or_foreign_ptxas_exits_with_3),
        IN_SCRATCH(the_fixed_cases_have_the_fixed_variants),
        IN_SCRATCH(no_case_or_variant_is_ever_dropped),
        IN_SCRATCH(the_fixed_columns_come_first_in_csv),
        IN_SCRATCH(letter_case_spacing_and_option_order_do_not_matter),
        IN_SCRATCH(twins_are_shown_side_by_side),
        IN_SCRATCH(output_that_cannot_be_written_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
