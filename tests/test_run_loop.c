// The run loop, against the scripted device.
#include "tests/support/support.h"

#include <signal.h>

#define FIRST "load/shared/b8/throughput"
#define MIDDLE "load/shared/b16/throughput"
#define LAST "load/shared/b32/throughput"
#define RUN_THREE(...)                                                                             \
    SCRIPTED("run", "--filter", "^load/shared/b(8|16|32)/throughput$", __VA_ARGS__)

static json_t *shown(void) {
    return json_of(SCRIPTED("show", "--format=json"));
}

static json_t *last_run(void) {
    const json_t *runs = json_of(SCRIPTED("runs", "--format=json"));
    return json_array_get(runs, json_array_size(runs) - 1);
}

TEST(launch_overhead_cancels_and_costs_come_out_as_scripted) {
    const json_t *row =
        result_row(json_of(RUN_THREE("--format=json", "--label=first")), LAST, "generic");
    assert_near(get_number(row, "cost"), 20, 1e-9);
    assert_near(get_number(row, "cost_ns"), 20 / 1.5, 1e-4);
    assert_near(get_number(row, "gb_per_s"), 4 * 32 * 4 / (20 / 1.5), 1e-3);
    assert_near(get_number(row, "ratio"), 2, 1e-9);
    assert_string_equal(get_text(row, "verdict"), "slower");
    assert_string_equal(get_text(row, "baseline"), "explicit");
    assert_string_equal(get_text(row, "unit"), "cycles/warp");
    assert_true(text_is(row, "checksum", "pass") && text_is(row, "sass", "pass") &&
                text_is(row, "counters", "pass"));
    assert_true(json_equal(row, result_row(shown(), LAST, "generic")));
    const json_t *run = last_run();
    assert_true(get_flag(run, "complete"));
    assert_string_equal(get_text(run, "label"), "first");
    assert_near(get_number(run, "sm_clock_mhz"), 1500, 0.1);
}

TEST(a_filtered_run_still_carries_the_controls) {
    const json_t *rows = json_of(RUN_THREE("--format=json"));
    assert_int_equal(json_array_size(rows), 10);
    assert_string_equal(
        get_text(result_row(rows, "control/shared/same/throughput", "same"), "verdict"), "same");
    assert_near(get_number(result_row(rows, "control/shared/extra/throughput", "extra"), "ratio"),
                1.25, 1e-9);
}

TEST(a_control_that_does_not_hold_fails_the_run) {
    script("BROKEN_CONTROL", "1");
    assert_refused(RUN_THREE("--seed=1"), 1, "do not trust this run");
    assert_contains(SCRIPTED("show").err, "control");
}

TEST(noise_brings_more_samples_and_an_unresolved_verdict) {
    script("NOISE", "0.2");
    script("RATIO", "1");
    const json_t *row = result_row(
        json_of(RUN_THREE("--format=json", "--out=run.json", "--seed=1")), LAST, "generic");
    assert_true(get_number(row, "ratio_high") - get_number(row, "ratio_low") > 0.02);
    assert_string_not_equal(get_text(row, "verdict"), "same");
    const json_t *cases = json_object_get(parse_json(read_text("run.json")), "cases");
    const json_t *quiet = json_array_get(json_object_get(json_array_get(cases, 0), "variants"), 0);
    const json_t *noisy =
        json_array_get(json_object_get(find_by(cases, "case", LAST), "variants"), 0);
    assert_int_equal(json_array_size(json_object_get(quiet, "cycles")), 9);
    assert_true(json_array_size(json_object_get(noisy, "cycles")) > 9);
}

TEST(no_interval_is_narrower_than_the_drift_between_processes) {
    static const struct {
        const char *name;
        double drift, ratio_drift;
    } cases[] = {{LAST, 0.001, 0.001},
                 {"load/global-l2/b32/latency", 0.008, 0.001},
                 {"load/global/b32/latency/set=2MiB", 0.02, 0.001}, // the scripted L2's size
                 {"store/local/b32/throughput", 0.1, 0.001},
                 {"host/pinned/upload/latency", 0.15, 0.004}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *filter = g_strconcat(cases[i].name, "$", NULL);
        const json_t *row =
            result_row(json_of(SCRIPTED("run", "--format=json", "--filter", filter)), cases[i].name,
                       "generic");
        assert_near(get_number(row, "cost_high") / get_number(row, "cost"), 1 + cases[i].drift,
                    1e-5);
        assert_near(get_number(row, "ratio_high") / get_number(row, "ratio"),
                    1 + cases[i].ratio_drift, 1e-5);
    }
}

TEST(trips_of_unequal_cost_widen_the_interval_though_every_launch_repeats_exactly) {
    script("RIPPLE", "30");
    const json_t *row = result_row(json_of(RUN_THREE("--format=json")), LAST, "explicit");
    assert_true(get_number(row, "cost_low") <= 10 && 10 <= get_number(row, "cost_high"));
}

TEST(a_cost_that_depends_on_the_length_of_the_launch_is_marked) {
    static const char *const noises[] = {"0", "0.02"};
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        script("NOISE", noises[i]);
        script("DRIFT", "0");
        const json_t *rows = json_of(RUN_THREE("--format=json", "--seed=1"));
        assert_string_equal(get_text(result_row(rows, LAST, "generic"), "note"), "");
        script("DRIFT", "0.02");
        rows = json_of(RUN_THREE("--format=json", "--seed=1"));
        assert_contains(get_text(result_row(rows, LAST, "generic"), "note"), "unsteady");
    }
}

TEST(a_loop_that_takes_no_time_is_marked) {
    script("RATIO", "0");
    const json_t *rows = json_of(RUN_THREE("--format=json"));
    assert_contains(get_text(result_row(rows, LAST, "generic"), "note"), "took no longer");
    assert_false(get_flag(result_row(rows, LAST, "explicit"), "unsteady"));
}

// SM 0 costs 10 and SM 98 costs 19.8, so the GPU's mean is 14.9.
TEST(a_latency_off_the_sm_is_the_mean_of_all_sms) {
    script("SMS", "99");
    script("DISTANCE", "0.01");
    const json_t *rows =
        json_of(SCRIPTED("run", "--format=json", "--filter=^load/(shared|global-l2)/b32/latency$"));
    const json_t *far = result_row(rows, "load/global-l2/b32/latency", "generic");
    assert_near(get_number(far, "cost"), 2 * 14.9, 1e-6);
    assert_near(get_number(far, "ratio"), 2, 1e-9);
    assert_near(get_number(result_row(rows, "load/shared/b32/latency", "generic"), "cost"), 20,
                1e-9);
}

TEST(a_race_costs_its_cycles_over_the_trips_that_it_had_time_for) {
    script("RATIO", "7");
    const json_t *row = result_row(
        json_of(SCRIPTED("run", "--format=json", "--filter=^red/global-l2/add.u32/throughput$")),
        "red/global-l2/add.u32/throughput", "generic");
    assert_near(get_number(row, "cost"), 70, 1e-3);
    assert_near(get_number(row, "ratio"), 7, 1e-4);
}

// The generic variant of the middle case ends as `verdict`, and the cases around it are measured.
static void assert_only_middle_suffers(const char *line, int status, const char *verdict,
                                       const char *cause) {
    script(line, MIDDLE);
    assert_exit(RUN_THREE("--timeout=3"), status);
    const json_t *rows = shown();
    const json_t *row = result_row(rows, MIDDLE, "generic");
    assert_string_equal(get_text(row, "verdict"), verdict);
    assert_contains(get_text(row, "note"), cause);
    assert_true(isnan(get_number(row, "cost")) && isnan(get_number(row, "ratio")));
    const json_t *around[] = {result_row(rows, FIRST, "generic"),
                              result_row(rows, LAST, "generic")};
    for (size_t i = 0; i < G_N_ELEMENTS(around); i++) { // though one batch counted all three
        assert_string_equal(get_text(around[i], "verdict"), "slower");
        assert_string_equal(get_text(around[i], "counters"), "pass");
    }
}

TEST(a_dropped_trip_fails_the_checksum) {
    assert_only_middle_suffers("WRONG_RESULT", 1, "invalid", "the reference has");
}

TEST(one_missing_event_a_trip_fails_the_counters) {
    assert_only_middle_suffers("WRONG_COUNT", 1, "invalid", "not exactly 1");
}

TEST(a_count_that_a_cold_start_spoils_is_taken_again_at_length) {
    script("COLD_START", MIDDLE);
    assert_exit(RUN_THREE("--timeout=3"), 0);
    assert_string_equal(get_text(result_row(shown(), MIDDLE, "generic"), "counters"), "pass");
}

TEST(a_faulting_kernel_costs_only_its_case) {
    assert_only_middle_suffers("FAULT", 1, "invalid", "illegal address");
}

TEST(a_crashed_worker_is_replaced) {
    assert_only_middle_suffers("CRASH", 1, "invalid", "killed by signal 9");
}

TEST(a_hung_worker_is_replaced) {
    assert_only_middle_suffers("HANG", 1, "invalid", "did not answer within 3 s");
}

TEST(a_case_that_does_not_fit_is_skipped) {
    assert_only_middle_suffers("NO_MEMORY", 0, "skipped", "out of memory");
}

TEST(a_case_that_faults_only_when_counted_is_timed_and_says_so) {
    script("COUNTING_FAULT", MIDDLE);
    const json_t *rows = json_of(RUN_THREE("--format=json"));
    const json_t *row = result_row(rows, MIDDLE, "generic");
    assert_true(text_is(row, "counters", "n/a") && text_is(row, "verdict", "slower"));
    assert_contains(get_text(row, "note"), "counters were not checked: scripted: illegal address");
    assert_string_equal(get_text(result_row(rows, LAST, "generic"), "counters"), "pass");
}

TEST(more_cases_than_fit_in_a_batch_are_all_counted) {
    const json_t *rows =
        json_of(SCRIPTED("run", "--format=json", "--filter=^(load|store)/(shared|global-l1)/"));
    size_t counted = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        assert_true(text_is(row, "counters", "pass") || text_is(row, "verdict", "skipped"));
        counted += text_is(row, "counters", "pass");
    }
    assert_true(counted > 100);
}

TEST(without_counters_timing_goes_on_and_says_so_once) {
    script("NO_COUNTERS", "1");
    const struct outcome run = RUN_THREE("--format=json");
    assert_contains(run.err, "no permission");
    assert_lacks(strstr(run.err, "no permission") + 1, "no permission");
    const json_t *row = result_row(json_of(run), LAST, "generic");
    assert_true(text_is(row, "counters", "n/a") && text_is(row, "verdict", "slower"));
    assert_contains(get_text(row, "note"), "not checked");
}

TEST(a_passing_disturbance_is_measured_again) {
    script("DISTURBED", "2");
    const json_t *row =
        result_row(json_of(RUN_THREE("--format=json")), "control/shared/same/throughput", "same");
    assert_near(get_number(row, "cost"), 10, 1e-9);
    assert_string_equal(get_text(row, "note"), "");
}

TEST(a_lasting_disturbance_marks_the_results) {
    script("DISTURBED", "1000");
    const struct outcome run = RUN_THREE("--format=json");
    const json_t *row = result_row(json_of(run), LAST, "generic");
    assert_near(get_number(row, "cost"), 60, 1e-9);
    assert_contains(get_text(row, "note"), "disturbed: another process");
    assert_contains(run.err, "disturbed");
}

TEST(a_power_cap_disturbs_nothing_and_is_noted_only_off_the_sm) {
    script("CAPPED", "1000");
    const char *off_the_sm = "load/global-l2/b32/latency";
    const struct outcome run =
        SCRIPTED("run", "--format=json", "--filter=^load/(shared|global-l2)/b32/latency$");
    assert_lacks(run.err, "disturbed");
    assert_lacks(run.out, "disturbed");
    assert_string_equal(
        get_text(result_row(json_of(run), "load/shared/b32/latency", "generic"), "note"), "");
    assert_contains(get_text(result_row(json_of(run), off_the_sm, "generic"), "note"), "power cap");
    script("CAPPED", "3"); // the controls, and the first try
    assert_string_equal(
        get_text(result_row(json_of(SCRIPTED("run", "--format=json",
                                             "--filter=^load/global-l2/b32/latency$")),
                            off_the_sm, "generic"),
                 "note"),
        "");
}

TEST(what_could_not_be_watched_is_said_in_the_run_and_by_doctor) {
    assert_lacks(RUN_THREE("--seed=1").err, "watch");
    script("UNWATCHED", "throttling: scripted");
    assert_contains(RUN_THREE("--out=run.json").err, "could not watch throttling: scripted");
    assert_string_equal(get_text(parse_json(read_text("run.json")), "unwatched"),
                        "throttling: scripted");
    assert_contains(SCRIPTED("doctor").out, "cannot watch throttling: scripted");
}

TEST(a_signal_leaves_an_incomplete_run_and_the_earlier_ones_whole) {
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    assert_exit(RUN_THREE("--out=before.json"), 0);
    const char *id = get_text(last_run(), "id");
    script("SIGNAL_TIMING", MIDDLE);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        char number[8];
        g_snprintf(number, sizeof number, "%d", signals[i]);
        script("SIGNAL", number);
        assert_refused(RUN_THREE("--label=cut"), 128 + signals[i],
                       signals[i] == SIGKILL ? "" : "3 of 5 cases were kept");
        assert_false(get_flag(last_run(), "complete"));
        const struct outcome show = SCRIPTED("show", "latest", "--format=json");
        assert_contains(show.err, "INCOMPLETE");
        // The case before is stored while this one is measured, which `kill -9` may cut short.
        const char *kept = signals[i] == SIGKILL ? "control/shared/extra/throughput" : FIRST;
        assert_near(get_number(find_by(json_of(show), "case", kept), "cost"), 10, 1e-9);
        assert_lacks(show.out, MIDDLE);
        assert_exit(SCRIPTED("export", "latest", "--out=cut.json"), 0);
        assert_exit(SCRIPTED("import", "cut.json", "--db=other.db"), 0);
    }
    assert_string_equal(SCRIPTED("export", id, "--out=-").out, read_text("before.json"));
}

TEST(a_dismissed_worker_finishes_what_it_has_queued) {
    script("SIGNAL_TIMING", MIDDLE);
    script("FAREWELL", "farewell");
    assert_exit(RUN_THREE("--no-counters"), 128 + SIGINT);
    assert_string_equal(read_text("farewell"), MIDDLE);
}

TEST(a_signal_while_counting_ends_the_run_at_once) {
    script("SIGNAL_COUNTING", MIDDLE);
    assert_refused(RUN_THREE("--label=cut"), 128 + SIGINT, "before any case was timed");
    assert_false(get_flag(last_run(), "complete"));
    assert_contains(SCRIPTED("show", "latest").err, "INCOMPLETE");
}

// A limit on file size stands in for a full disk, at one moment after another.
TEST(a_full_disk_leaves_the_database_readable) {
    static const char *const limits[] = {"--fsize=40000", "--fsize=100000", "--fsize=160000",
                                         "--fsize=200000", "--fsize=220000"};
    assert_exit(RUN_THREE("--out=before.json"), 0);
    const char *id = get_text(last_run(), "id");
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        assert_refused(
            run_program((const char *[]){"prlimit", limits[i], SCRIPTED_PROGRAM, "run", "--filter",
                                         "^load/shared/b.*/throughput$", NULL}),
            2, "database");
        assert_true(text_is(last_run(), "id", id) || !get_flag(last_run(), "complete"));
        assert_string_equal(SCRIPTED("export", id, "--out=-").out, read_text("before.json"));
    }
    assert_false(get_flag(last_run(), "complete"));
}

TEST(what_the_gpu_or_ptxas_cannot_do_is_stored_with_its_reason) {
    script("ARCH", "80");
    const json_t *rows =
        json_of(SCRIPTED("run", "--format=json", "--filter",
                         "^(load/cluster-own/b32/throughput|convert/global/cvta/latency)$"));
    const json_t *skipped = result_row(rows, "load/cluster-own/b32/throughput", "generic");
    assert_true(text_is(skipped, "verdict", "skipped") &&
                text_is(skipped, "note", "clusters need sm_90 or later"));
    assert_true(text_is(result_row(rows, "convert/global/cvta/latency", "converted"), "verdict",
                        "no-instruction"));
    script("ARCH", "90"); // ptxas 12.0 accepts it for older ones
    rows = json_of(SCRIPTED("run", "--format=json", "--filter=^convert/shared/cvta.u32/latency$"));
    const json_t *rejected = result_row(rows, "convert/shared/cvta.u32/latency", "converted");
    assert_true(text_is(rejected, "verdict", "rejected") && isnan(get_number(rejected, "cost")));
    assert_contains(get_text(rejected, "note"), "32-");
}

TEST(a_ptxas_that_does_not_suit_is_named_as_too_old_or_too_new) {
    script("ARCH", "990");
    assert_refused(RUN_THREE("--seed=1"), 3, "too old for this GPU");
    script("ARCH", "90");
    script("DRIVER", "11080");
    assert_refused(RUN_THREE("--seed=1"), 3, "too new for the driver");
}

TEST(every_device_gets_a_run_of_its_own) {
    script("GPUS", "2");
    assert_int_equal(json_array_size(json_of(RUN_THREE("--device=ALL", "--format=json"))), 20);
    assert_string_equal(get_text(last_run(), "uuid"), "scripted-1");
    assert_exit(RUN_THREE("--device=0"), 0);
    assert_string_equal(get_text(last_run(), "uuid"), "scripted-0");
    assert_refused(RUN_THREE("--device=2"), 3, "no device 2");
}

TEST(each_benchmark_repetition_is_a_fresh_paired_block) {
    script("NOISE", "0.001");
    assert_exit(RUN_THREE("--benchmark_repetitions=3", "--benchmark_out=gb.json", "--out=run.json",
                          "--seed=1"),
                0);
    const json_t *benchmarks = json_object_get(parse_json(read_text("gb.json")), "benchmarks");
    const json_t *mean = find_by(benchmarks, "name", LAST "/generic/iterations:1/manual_time_mean");
    const json_t *spread =
        find_by(benchmarks, "name", LAST "/generic/iterations:1/manual_time_stddev");
    assert_near(get_number(mean, "real_time"), 20 / 1.5, 0.1);
    assert_near(get_number(mean, "ratio"), 2, 0.02);
    assert_true(get_number(spread, "cost") > 0);
    const json_t *cases = json_object_get(parse_json(read_text("run.json")), "cases");
    const json_t *control =
        json_array_get(json_object_get(json_array_get(cases, 0), "variants"), 1);
    assert_int_equal(json_array_size(json_object_get(control, "cycles")), 27);
}

TEST(benchmark_flags_select_list_and_print) {
    assert_contains(RUN_THREE("--benchmark_list_tests").out, LAST "/generic");
    assert_int_equal(json_array_size(json_of(SCRIPTED("runs", "--format=json"))), 0);
    const json_t *report =
        json_of(RUN_THREE("--benchmark_format=json", "--benchmark_filter=b16.*generic"));
    assert_int_equal(json_array_size(json_object_get(report, "benchmarks")), 1);
    assert_int_equal(json_array_size(shown()), 6); // its twin too, and the controls
    assert_lacks(SCRIPTED("show").out, "not checked");
    script("SIGNAL_COUNTING", LAST); // a case that is not selected is not counted
    assert_exit(RUN_THREE("--benchmark_filter=-shared/b32"), 0);
    assert_string_equal(get_text(result_row(shown(), MIDDLE, "generic"), "counters"), "pass");
    assert_refused(RUN_THREE("--benchmark_filter=nothing"), 2, "selects none");
}

TEST(benchmark_flags_without_effect_are_refused) {
    assert_refused(RUN_THREE("--benchmark_min_time=2"), 2, "cannot take effect");
    assert_refused(RUN_THREE("--benchmark_min_warmup_time=2"), 2, "cannot take effect");
    assert_refused(RUN_THREE("--benchmark_nonsense=2"), 2, "--benchmark_nonsense");
    assert_refused(RUN_THREE("--benchmark_format=xml"), 2, "formats are");
    assert_refused(RUN_THREE("--benchmark_out=no/such/folder"), 2, "No such file");
    assert_refused(RUN_THREE("--nonsense"), 2, "--nonsense");
}

TEST(benchmark_variables_count_as_their_flags) {
#define RUN_WITH(variable, ...)                                                                    \
    run_program((const char *[]){"env", variable, SCRIPTED_PROGRAM, "run", "--filter=^control",    \
                                 __VA_ARGS__, NULL})
    assert_refused(RUN_WITH("BENCHMARK_FORMAT=xml", "--seed=1"), 2, "BENCHMARK_FORMAT=xml: the");
    assert_refused(RUN_WITH("BENCHMARK_MIN_TIME=2", "--seed=1"), 2, "BENCHMARK_MIN_TIME cannot");
    assert_contains(RUN_WITH("BENCHMARK_FORMAT=json", "--seed=1").out, "\"benchmarks\"");
    assert_exit(RUN_WITH("BENCHMARK_FORMAT=xml", "--benchmark_format=json"), 0);
    assert_exit(RUN_WITH("BENCHMARK_DATA_FORMAT=xml", "--seed=1"), 0); // another program's
    assert_refused(RUN_THREE("--benchmark_filter=b8", "--benchmark_filter=b16"), 2, "twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(launch_overhead_cancels_and_costs_come_out_as_scripted),
        IN_SCRATCH(a_filtered_run_still_carries_the_controls),
        IN_SCRATCH(a_control_that_does_not_hold_fails_the_run),
        IN_SCRATCH(noise_brings_more_samples_and_an_unresolved_verdict),
        IN_SCRATCH(no_interval_is_narrower_than_the_drift_between_processes),
        IN_SCRATCH(trips_of_unequal_cost_widen_the_interval_though_every_launch_repeats_exactly),
        IN_SCRATCH(a_cost_that_depends_on_the_length_of_the_launch_is_marked),
        IN_SCRATCH(a_loop_that_takes_no_time_is_marked),
        IN_SCRATCH(a_latency_off_the_sm_is_the_mean_of_all_sms),
        IN_SCRATCH(a_race_costs_its_cycles_over_the_trips_that_it_had_time_for),
        IN_SCRATCH(a_dismissed_worker_finishes_what_it_has_queued),
        IN_SCRATCH(benchmark_variables_count_as_their_flags),
        IN_SCRATCH(a_dropped_trip_fails_the_checksum),
        IN_SCRATCH(one_missing_event_a_trip_fails_the_counters),
        IN_SCRATCH(a_count_that_a_cold_start_spoils_is_taken_again_at_length),
        IN_SCRATCH(a_faulting_kernel_costs_only_its_case),
        IN_SCRATCH(a_crashed_worker_is_replaced),
        IN_SCRATCH(a_hung_worker_is_replaced),
        IN_SCRATCH(a_case_that_does_not_fit_is_skipped),
        IN_SCRATCH(a_case_that_faults_only_when_counted_is_timed_and_says_so),
        IN_SCRATCH(more_cases_than_fit_in_a_batch_are_all_counted),
        IN_SCRATCH(without_counters_timing_goes_on_and_says_so_once),
        IN_SCRATCH(a_passing_disturbance_is_measured_again),
        IN_SCRATCH(a_lasting_disturbance_marks_the_results),
        IN_SCRATCH(a_power_cap_disturbs_nothing_and_is_noted_only_off_the_sm),
        IN_SCRATCH(what_could_not_be_watched_is_said_in_the_run_and_by_doctor),
        IN_SCRATCH(a_signal_leaves_an_incomplete_run_and_the_earlier_ones_whole),
        IN_SCRATCH(a_signal_while_counting_ends_the_run_at_once),
        IN_SCRATCH(a_full_disk_leaves_the_database_readable),
        IN_SCRATCH(what_the_gpu_or_ptxas_cannot_do_is_stored_with_its_reason),
        IN_SCRATCH(a_ptxas_that_does_not_suit_is_named_as_too_old_or_too_new),
        IN_SCRATCH(every_device_gets_a_run_of_its_own),
        IN_SCRATCH(each_benchmark_repetition_is_a_fresh_paired_block),
        IN_SCRATCH(benchmark_flags_select_list_and_print),
        IN_SCRATCH(benchmark_flags_without_effect_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
