// `addrbench summary` and `make bench`, on scripted runs whose figures are known, and on the
// published ones.
#include "tests/support/support.h"

#include "base/wrap.h"
#include "report/outline.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define LOAD "load/shared/b32/throughput"
#define STORE "store/shared/b32/throughput"
#define MEASURE(...)                                                                               \
    SCRIPTED("run", "--filter", "^(load|store)/shared/b32/throughput$", __VA_ARGS__)

static const char *one_screen(struct outcome outcome) {
    g_auto(GStrv) lines = g_strsplit(assert_exit(outcome, 0).out, "\n", -1);
    assert_in_range(g_strv_length(lines) - 1, 3, 40);
    for (char **line = lines; *line; line++)
        assert_in_range(text_columns(*line), 0, 100);
    return outcome.out;
}

static const char *summary_at(const char *ratio) {
    script("RATIO", ratio);
    assert_exit(MEASURE("--seed=1"), 0);
    return one_screen(SCRIPTED("summary"));
}

// The line that begins with `start`, with one bar in place of each gap between its cells.
static const char *row_of(const char *text, const char *start) {
    g_autofree char *needle = g_strconcat("\n", start, NULL);
    assert_contains(text, needle);
    const char *line = strstr(text, needle) + 1;
    g_autoptr(GRegex) gap = g_regex_new("  +", 0, 0, NULL);
    g_autofree char *row = g_regex_replace(gap, line, (gssize)strcspn(line, "\n"), 0, "|", 0, NULL);
    return g_intern_string(row);
}

TEST(a_lone_run_shows_each_figure_with_its_two_costs) {
    assert_string_equal(row_of(summary_at("3"), LOAD), LOAD "|3.00×|30.0 against 10.0 cycles/warp");
    assert_contains(row_of(summary_at("0.8"), LOAD), "|0.80×|");
    const char *text = summary_at("1.0105");
    assert_string_equal(row_of(text, LOAD), LOAD "|1.00–1.02×?");
    assert_contains(text, "\n? Unresolved");
    text = summary_at("1");
    assert_contains(row_of(text, LOAD), "|the same|");
    assert_contains(text, "2 generic twins: 2 same.");
    assert_contains(text, "it has no range");
    assert_contains(text, "Nothing is invalid, disturbed or unchecked");
    assert_lacks(text, "Unresolved");
}

TEST(what_is_invalid_disturbed_or_unchecked_is_named) {
    script("WRONG_COUNT", STORE);
    assert_exit(MEASURE("--seed=1"), 1);
    const char *text = one_screen(SCRIPTED("summary"));
    assert_contains(text, "Invalid (1): " STORE);
    assert_string_equal(row_of(text, STORE), STORE "|invalid");
    assert_lacks(text, "Nothing is invalid");
    script("NO_COUNTERS", "1");
    script("DISTURBED", "100000");
    script("BROKEN_CONTROL", "1");
    assert_exit(MEASURE("--seed=1"), 1);
    text = one_screen(SCRIPTED("summary"));
    assert_contains(strstr(text, "‡ Disturbed (4)"), STORE);
    assert_contains(strstr(text, "† Unchecked (4)"), STORE);
    assert_contains(text, "×†‡");
    assert_contains(text, "(a control failed)");
}

TEST(an_invalid_probe_is_named) {
    script("FAULT", "window/shared/map/probe");
    assert_exit(SCRIPTED("run", "--filter=^window/shared/"), 1);
    assert_contains(one_screen(SCRIPTED("summary")), "Invalid (1): window/shared/map/probe");
}

TEST(each_run_has_a_column_and_the_report_says_once_what_agrees) {
    static const char *const runs[][2] = {{"Alpha", "2"}, {"Beta", "2.01"}, {"Gamma", "1.5"}};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        script("NAME", runs[i][0]);
        summary_at(runs[i][1]);
    }
    const json_t *rows = json_of(SCRIPTED("runs", "--format=json"));
    const char *alpha = get_text(find_by(rows, "gpu", "Alpha"), "id");
    const char *beta = get_text(find_by(rows, "gpu", "Beta"), "id");
    const char *text = one_screen(SCRIPTED("summary", alpha, beta, "latest"));
    assert_string_equal(row_of(text, "   "), "|Alpha|Beta|Gamma");
    assert_string_equal(row_of(text, STORE), STORE "|2.00×|2.01×|1.50×");
    assert_exit(SCRIPTED("report", alpha, beta, "latest", "--out=out"), 0);
    assert_contains(
        read_text("out/report.md"),
        "for 32-bit stores: **2.00×** on Alpha and Beta (20.0 against 10.0 cycles/warp); "
        "**1.50×** on Gamma (15.0");
}

TEST(an_imported_run_says_so) {
    assert_exit(MEASURE("--out=run.json", "--db=elsewhere.db"), 0);
    assert_exit(SCRIPTED("import", "run.json"), 0);
    const char *id = get_text(json_array_get(json_of(SCRIPTED("runs", "--format=json")), 0), "id");
    summary_at("3");
    const char *text = one_screen(SCRIPTED("summary", "latest", id));
    assert_contains(text, ", imported, filtered");
    assert_true(g_regex_match_simple("your card +run ", text, 0, 0));
}

TEST(a_users_case_is_marked_as_such_with_its_weaker_proof) {
    assert_exit(SCRIPTED("run", "--case", (SOURCE_DIRECTORY "/examples/case.ptx")), 0);
    const char *text = one_screen(SCRIPTED("summary"));
    assert_contains(text, "\nOwn case “");
    assert_contains(text, "the weaker proof");
    assert_lacks(summary_at("2"), "weaker");
}

TEST(many_doubtful_runs_with_long_wide_names_still_fit) {
    script("GPUS", "8");
    script("NAME", "測試裝置測試裝置測試裝置測試裝置\t測試裝置測試裝置測試裝置測試裝置");
    script("NOISE", "0.02");
    script("NO_COUNTERS", "1");
    script("DISTURBED", "100000");
    script("BROKEN_CONTROL", "1");
    assert_exit(SCRIPTED("run", "--filter=^store/shared/", "--device=all", "--seed=1"), 1);
    const json_t *runs = json_of(SCRIPTED("runs", "--format=json"));
    const char *argv[2 + 8 + 1] = {SCRIPTED_PROGRAM, "summary"};
    for (size_t i = 0; i < 8; i++)
        argv[2 + i] = get_text(json_array_get(runs, i), "id");
    const char *text = one_screen(run_program(argv));
    assert_contains(text, "Runs not to be trusted (8)");
    assert_contains(text, "No room for these");
}

TEST(every_question_has_a_row_with_a_figure_for_each_published_model) {
    const char *text = one_screen(ADDRBENCH("summary", "h100", "h200"));
    const json_t *published = json_of(ADDRBENCH("show", "h100", "--format=json"));
    FOR_EACH (const struct part, question, outline_parts("question")) {
        assert_true(question->subjects->len || g_str_equal(question->name, QUESTION_TRUST) ||
                    g_str_equal(question->name, QUESTION_OWN));
        FOR_EACH_IN (const struct subject, subject, question->subjects) {
            assert_in_range(text_columns(subject->words), 1, 48);
            if (!find_by(published, "case", subject->case_name))
                continue; // a new question, which no GPU has answered yet
            assert_true(g_regex_match_simple("^[^|]+(\\|(the same|\\+?\\d)[^|]*){2}$",
                                             row_of(text, subject->words), 0, 0));
        }
    }
    assert_string_equal(row_of(text, "A generic shared store?"),
                        "A generic shared store?|2.00×|2.00×");
    assert_lacks(text, "furthest");
    assert_lacks(one_screen(ADDRBENCH("summary", "h100")), "H200");
    text = one_screen(ADDRBENCH("summary"));
    assert_true(strstr(text, "H100") && strstr(text, "H200"));
}

TEST(a_card_stands_beside_its_own_model_and_then_the_others) {
    script("NAME", "NVIDIA H200");
    script("SMS", "132");
    script("RATIO", "2");
    assert_exit(MEASURE("--db=my.db"), 0);
    const char *text = one_screen(ADDRBENCH("summary", "--db=my.db"));
    assert_true(g_str_has_prefix(row_of(text, "   "), "|H200|H200|"));
    assert_contains(text, "your card  ");
    assert_true(g_str_has_prefix(row_of(text, LOAD), LOAD "|2.00×!|the same|the same"));
    assert_true(g_str_has_prefix(row_of(text, STORE), STORE "|2.00×|2.00×|2.00×"));
    assert_contains(text, "! Outside its model's range: 1 of 2 figures.");
    text = one_screen(ADDRBENCH("summary", "--db=my.db", "--filter=^store"));
    assert_contains(text, "Outside its model's range: none of 1 figure.");
}

TEST(a_new_gpu_without_counters_keeps_the_row_of_every_question) {
    script("NAME", "NVIDIA GeForce RTX 3090 Ti");
    script("NO_COUNTERS", "1");
    script("RATIO", "3.5");
    assert_exit(SCRIPTED("run", "--db=my.db"), 0);
    const char *text = one_screen(ADDRBENCH("summary", "--db=my.db"));
    assert_contains(text, "No counters: scripted");
    assert_contains(row_of(text, "cuMemcpy"), "|the same¶");
    assert_lacks(text, "furthest");
}

// The released run is from before a latency off the SM was taken on every SM.
TEST(a_figure_of_other_work_is_not_set_beside_a_run) {
    const char *text =
        one_screen(ADDRBENCH("summary", "c619adaefd00", "--filter=^load/global-l2/b32/latency$"));
    assert_lacks(text, "published cards");
    text = one_screen(ADDRBENCH("summary", "c619adaefd00"));
    assert_contains(row_of(text, "A generic global reduction?"), "|revised|revised");
}

TEST(a_filter_shows_its_cases_and_of_too_many_the_largest) {
    const char *text = one_screen(ADDRBENCH("summary", "h100", "--filter=^convert/shared/cvta/"));
    assert_contains(text, "convert/shared/cvta/latency ");
    assert_lacks(text, "32.0×");
    text = one_screen(ADDRBENCH("summary", "h100", "h200", "--filter=."));
    assert_contains(strstr(text, "32.0×"), "rows furthest from their baselines");
    assert_refused(ADDRBENCH("summary", "--filter=nonesuch"), 2, "no case matches");
}

// The build is already there, so `make` is a stand-in that does nothing.
static struct outcome bench(const char *program, const char *filter) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", here, g_getenv("PATH"));
    g_autofree char *db = g_strdup_printf("ADDRBENCH_DB=%s/my runs.db", here);
    write_text("make", "#!/bin/sh\necho '[ 10%] Building C object'\n");
    assert_int_equal(g_chmod("make", 0755), 0);
    assert_int_equal(symlink(program, "addrbench"), 0);
    return run_program((const char *[]){"env", path, db, filter, "CUDA_VISIBLE_DEVICES=",
                                        (SOURCE_DIRECTORY "/scripts/bench.sh"), here, NULL});
}

TEST(make_bench_ends_with_the_summary_the_report_and_what_to_type) {
    script("WRONG_COUNT", LOAD);
    const struct outcome outcome = assert_exit(
        bench(SCRIPTED_PROGRAM, "ADDRBENCH_FILTER=^(load|store)/shared/b32/throughput$"), 1);
    const char *summary = one_screen(SCRIPTED("summary", "--db=my runs.db"));
    assert_contains(strstr(strstr(outcome.out, summary), "/report/index.html"), "addrbench cite ");
    assert_lacks(outcome.out, "cost_low");
    assert_lacks(outcome.err, "Building C object");
    assert_contains(read_text("report/report.md"), STORE);
}

TEST(make_bench_with_no_gpu_says_that_nothing_was_measured) {
    const struct outcome outcome = bench(ADDRBENCH_PROGRAM, "ADDRBENCH_FILTER=");
    const bool has_gpu = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
    assert_exit(outcome, has_gpu ? 3 : 0);
    assert_contains(strstr(outcome.out, "NOT MEASURED ON THIS MACHINE"), "A generic shared store?");
    g_auto(GStrv) lines = g_strsplit(outcome.out, "\n", -1);
    assert_in_range(g_strv_length(lines), 20, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_lone_run_shows_each_figure_with_its_two_costs),
        IN_SCRATCH(what_is_invalid_disturbed_or_unchecked_is_named),
        IN_SCRATCH(an_invalid_probe_is_named),
        IN_SCRATCH(each_run_has_a_column_and_the_report_says_once_what_agrees),
        IN_SCRATCH(an_imported_run_says_so),
        IN_SCRATCH(a_users_case_is_marked_as_such_with_its_weaker_proof),
        IN_SCRATCH(many_doubtful_runs_with_long_wide_names_still_fit),
        IN_SCRATCH(every_question_has_a_row_with_a_figure_for_each_published_model),
        IN_SCRATCH(a_card_stands_beside_its_own_model_and_then_the_others),
        IN_SCRATCH(a_new_gpu_without_counters_keeps_the_row_of_every_question),
        IN_SCRATCH(a_figure_of_other_work_is_not_set_beside_a_run),
        IN_SCRATCH(a_filter_shows_its_cases_and_of_too_many_the_largest),
        IN_SCRATCH(make_bench_ends_with_the_summary_the_report_and_what_to_type),
        IN_SCRATCH(make_bench_with_no_gpu_says_that_nothing_was_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
