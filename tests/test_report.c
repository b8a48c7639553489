// `addrbench report`, on scripted runs whose figures are known, and on the published ones.
#include "tests/support/invented_run.h"

#include "base/tool.h"
#include "results/store.h"

#include <glib/gstdio.h>
#include <signal.h>

#define LOAD "load/shared/b32/throughput"
#define STORE "store/shared/b32/throughput"
#define MEASURE(...)                                                                               \
    SCRIPTED("run", "--filter", "^(load|store)/shared/b32/throughput$", __VA_ARGS__)
#define REPORT(...) SCRIPTED("report", "--out=out", __VA_ARGS__)

static bool exists(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static const char *report_of_latest(void) {
    assert_exit(REPORT("latest"), 0);
    return read_text("out/report.md");
}

static const char *headline_data(void) {
    return read_text("out/charts/headline.dat");
}

TEST(the_answers_follow_the_data) {
    script("RATIO", "3");
    assert_exit(MEASURE("--seed=1"), 0);
    assert_contains(report_of_latest(),
                    "- for 32-bit stores: **3.00×** (30.0 against 10.0 cycles/warp)");
    assert_contains(headline_data(), "\t3\t2.997\t3.003\t\"3.00× (10.0 → 30.0 cycles/warp)\"");
    assert_contains(read_text("out/charts/headline.svg"), "3.00× (10.0 → 30.0 cycles/warp)");
    script("RATIO", "0.8");
    assert_exit(MEASURE("--seed=1"), 0);
    assert_contains(report_of_latest(), "for 32-bit stores: **0.80×** (8.00 against 10.0");
    script("RATIO", "1");
    assert_exit(MEASURE("--seed=1"), 0);
    assert_contains(report_of_latest(),
                    "for independent 32-bit loads and for 32-bit stores: **the same**");
    script("RATIO", "1.0105");
    assert_exit(MEASURE("--seed=1"), 0);
    assert_contains(report_of_latest(), "for 32-bit stores: **1.00–1.02×, unresolved**");
    assert_contains(headline_data(), "1.00–1.02×, unresolved");
}

TEST(a_conversion_is_worded_as_cycles_added) {
    script("RATIO", "1.4");
    assert_exit(SCRIPTED("run", "--filter", "^convert/(shared|global)/cvta/latency$"), 0);
    const char *text = report_of_latest();
    assert_contains(text,
                    "from cvta.global: **no instruction**\n- from cvta.shared: **+4.00 cycles**");
    assert_lacks(text, "### 2.");
    assert_contains(strstr(text, "No run here has data for these"), "atomic cost?");
    assert_contains(read_text("out/charts/conversions.dat"), "\"4.00 cycles\"");
}

TEST(an_invalid_variant_is_neither_charted_nor_worded) {
    script("WRONG_COUNT", STORE);
    assert_exit(MEASURE("--seed=1"), 1);
    const char *text = report_of_latest();
    assert_contains(text, "for independent 32-bit loads");
    assert_lacks(text, "for 32-bit stores");
    assert_contains(text, "Results that failed a proof are left out.");
    assert_contains(headline_data(), LOAD);
    assert_lacks(headline_data(), STORE);
    assert_contains(read_text("out/charts/headline.svg"), "failed a proof");
}

TEST(a_clean_run_has_no_marks_and_a_doubtful_one_has_them_all) {
    static const char *const marks[] = {"†", "‡", "§", "CONTROL FAILED"};
    assert_exit(MEASURE("--seed=1"), 0);
    const char *clean = report_of_latest();
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        assert_lacks(clean, marks[i]);
        assert_lacks(headline_data(), marks[i]);
    }
    script("NO_COUNTERS", "1");
    script("DISTURBED", "100000");
    script("BROKEN_CONTROL", "1");
    script("NOISE", "0.02");
    script("DRIFT", "0.05");
    assert_exit(MEASURE("--seed=1"), 1);
    const char *text = report_of_latest();
    assert_contains(text, "×†‡§** (");
    assert_contains(text, "were not checked. ‡ Disturbed");
    assert_contains(text, "Do not trust run");
    assert_contains(text, "This run has no routes");
    assert_contains(headline_data(), "cycles/warp)†‡§");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        assert_contains(read_text("out/charts/headline.svg"), marks[i]);
}

TEST(an_interrupted_run_says_so) {
    script("SIGNAL_TIMING", STORE);
    assert_int_not_equal(MEASURE("--seed=1").status, 0);
    assert_contains(report_of_latest(), "INCOMPLETE");
    assert_contains(headline_data(), ", INCOMPLETE");
}

TEST(a_sweep_is_in_order_and_ends_with_the_case_that_has_no_axis) {
    assert_exit(SCRIPTED("run", "--filter", "^load/shared/b32/throughput(/warps=(2|16))?$"), 0);
    report_of_latest();
    const char *data = read_text("out/charts/warps-load.dat");
    const char *two = strstr(data, "\t2\t\"2\"");
    assert_non_null(two);
    assert_contains(strstr(two, "\t16\t\"16\""), "\t32\t\"32\"");
    assert_false(exists("out/charts/warps-store.dat"));
}

TEST(names_and_labels_stay_text) {
    script("NAME", "é `touch ran` \"<script>\\n&#x|%s_^@'");
    assert_exit(MEASURE("--label=</script><b>=1|*x*"), 0);
    const char *text = report_of_latest();
    assert_contains(text, "| é \\`touch ran\\` \"\\<script\\>\\\\n\\&\\#x\\|%s\\_^@' (run ");
    assert_contains(text, "\\</script\\>\\<b\\>=1\\|\\*x\\*");
    const char *page = read_text("out/index.html");
    assert_contains(page, "&lt;/script&gt;&lt;b&gt;=1|*x*");
    assert_lacks(page, "\"<script>");
    assert_contains(read_text("out/charts/headline.svg"),
                    "é `touch ran` ″&lt;script>∖n&amp;♯x|%s_^@'");
    assert_false(exists("out/charts/ran"));
}

static void invent_own(struct run *run, const char *name, const char *label, double cycles) {
    struct case_result *c = invent_case(run, name, 10, cycles);
    text_replace(&c->label, label);
    c->checksum_kind = CHECKSUM_AGREEMENT;
}

TEST(own_cases_are_charted_and_worded_as_such_and_their_labels_stay_text) {
    struct run *run = invent_run('1');
    invent_controls(run);
    invent_case(run, "load/shared/b32/latency", 10, 11);
    invent_own(run, "own:load/shared/b32/latency", "<b>*mine*\"`touch ran`", 70);
    invent_own(run, "own:pair/one", "twice", 20);
    invent_own(run, "own:pair/two", "twice", 30);
    import_run(run);
    assert_exit(REPORT(run->id), 0);
    const char *text = read_text("out/report.md");
    assert_contains(
        strstr(text, "## Own cases"),
        "- Own case “\\<b\\>\\*mine\\*\"\\`touch ran\\`”: **7.00×** (70.0 against 10.0");
    assert_contains(text, "- own:pair/two: **3.00×**");
    assert_contains(text, "for a dependent load: **1.10×**");
    assert_lacks(read_text("out/index.html"), "<b>*mine");
    assert_contains(read_text("out/charts/own.svg"), "Own case “&lt;b>*mine*″`touch ran`”");
    assert_contains(read_text("out/charts/own.svg"), "imported");
    assert_contains(read_text("out/charts/latency-111111111111.dat"), "own:pair/one");
    assert_lacks(headline_data(), "own:");
    assert_false(exists("out/charts/ran"));
    assert_contains(SCRIPTED("summary", run->id).out, "Own case “<b>*mine*");
}

TEST(rules_of_thumb_follow_the_data_and_a_run_without_controls_says_so) {
    struct run *run = invent_run('1');
    invent_case(run, "load/global-l1/b32/latency", 10, 15);
    invent_case(run, STORE, 10, 10);
    import_run(run);
    assert_exit(REPORT(run->id), 0);
    const char *text = read_text("out/report.md");
    assert_contains(text,
                    "**Global loads and stores: generic costs more.** It costs **1.50×** for a "
                    "dependent load from L1. Fix: ");
    assert_contains(text,
                    "**Shared stores and atomics: generic is free.** It costs **the same** for "
                    "a 32-bit store.\n");
    assert_lacks(text, "Counting in shared memory");
    assert_contains(text, "Do not trust run 111111111111.** It has no controls");
    assert_contains(headline_data(), "imported, NO CONTROLS");
    assert_contains(SCRIPTED("summary", run->id).out, "111111111111 (no controls)");
}

TEST(eight_runs_each_get_a_line_and_one_named_twice_gets_one) {
    script("GPUS", "8");
    assert_exit(MEASURE("--device=all"), 0);
    const json_t *runs = json_of(SCRIPTED("runs", "--format=json"));
    const char *id[8];
    for (size_t i = 0; i < G_N_ELEMENTS(id); i++)
        id[i] = get_text(json_array_get(runs, i), "id");
    assert_exit(REPORT(id[0], id[1], id[2], id[3], id[4], id[5], id[6], id[7], id[0]), 0);
    g_auto(GStrv) between = g_strsplit(headline_data(), STORE, -1);
    assert_int_equal(g_strv_length(between), 8 + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(id); i++)
        assert_contains(read_text("out/charts/headline.svg"), id[i]);
}

TEST(a_second_report_removes_the_first_ones_charts_and_no_other_file) {
    assert_exit(MEASURE("--seed=1"), 0);
    report_of_latest();
    assert_true(exists("out/charts/headline.png"));
    write_text("out/charts/mine.dat", "1 2\n");
    write_text("out/charts/mine.png", "a picture");
    assert_exit(SCRIPTED("run", "--filter", "^load/shared/b8/throughput$"), 0);
    assert_lacks(report_of_latest(), "headline");
    assert_false(exists("out/charts/headline.png"));
    assert_true(exists("out/charts/mine.dat") && exists("out/charts/mine.png"));
}

static const char *listing(void) {
    return run_program((const char *[]){"sh", "-c",
                                        "find out | sort; cat out/*.* out/charts/* | cksum", NULL})
        .out;
}

// A stand-in for gnuplot sends the signal, so that it comes while the charts are drawn.
static struct outcome report_ended_by(const char *signal) {
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autofree char *text = g_strdup_printf("#!/bin/sh\nkill -%s $PPID\n", signal);
    write_text("gnuplot", text);
    assert_int_equal(g_chmod("gnuplot", 0755), 0);
    g_setenv("PATH", ".", true);
    const struct outcome outcome = REPORT("latest");
    g_setenv("PATH", path, true);
    return outcome;
}

TEST(an_interrupted_report_leaves_its_folder_as_it_was) {
    assert_exit(MEASURE("--seed=1"), 0);
    assert_refused(report_ended_by("TERM"), 128 + SIGTERM, "nothing was written");
    assert_false(exists("out"));
    const char *text = report_of_latest();
    const char *before = listing();
    script("NAME", "Another Device");
    assert_exit(MEASURE("--seed=1"), 0);
    assert_exit(report_ended_by("TERM"), 128 + SIGTERM);
    assert_string_equal(listing(), before);
    assert_exit(report_ended_by("KILL"), 128 + SIGKILL);
    assert_string_equal(read_text("out/report.md"), text);
    assert_lacks(headline_data(), "Another Device");
    assert_contains(report_of_latest(), "Another Device");
    assert_lacks(listing(), "draft");
}

TEST(a_report_that_cannot_take_its_place_puts_the_earlier_one_back) {
    assert_exit(MEASURE("--seed=1"), 0);
    report_of_latest();
    assert_int_equal(g_remove("out/charts/shared.png"), 0);
    assert_int_equal(g_mkdir("out/charts/shared.png", 0755), 0);
    const char *before = listing();
    assert_exit(MEASURE("--seed=2"), 0);
    assert_refused(REPORT("latest"), 2, "shared.png: it is a folder");
    assert_string_equal(listing(), before);
}

TEST(without_gnuplot_the_rest_is_written_and_can_be_drawn_later) {
    assert_exit(MEASURE("--seed=1"), 0);
    g_autofree char *gnuplot = tool_find("gnuplot");
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    // One among the build's dependencies would still be found, so there a broken one stands in.
    g_setenv("PATH", ".", true);
    g_autofree char *bundled = tool_find("gnuplot");
    if (bundled) {
        write_text("gnuplot", "#!/bin/sh\nexit 1\n");
        assert_int_equal(g_chmod("gnuplot", 0755), 0);
    }
    const struct outcome outcome = REPORT("latest");
    g_setenv("PATH", path, true);
    assert_refused(outcome, 3, "cd 'out/charts' && gnuplot all.gp");
    assert_contains(read_text("out/index.html"), "src=\"charts/headline.svg\"");
    assert_contains(read_text("out/report.md"), "for 32-bit stores");
    assert_false(exists("out/charts/headline.svg"));
    assert_true(
        tool_run((const char *[]){gnuplot, "all.gp", NULL}, "out/charts", NULL, NULL, NULL));
    assert_contains(read_text("out/charts/shared.svg"), "32-bit store");
}

TEST(bad_usage_names_its_cause) {
    assert_refused(SCRIPTED("report"), 2, "--out DIR");
    assert_exit(MEASURE("--seed=1"), 0);
    assert_refused(REPORT("latest", "nonesuch"), 2, "nonesuch");
    assert_false(exists("out"));
    const char *many[2 + 1 + 33 + 1] = {SCRIPTED_PROGRAM, "report", "--out=out"};
    for (size_t i = 3; i + 1 < G_N_ELEMENTS(many); i++)
        many[i] = "latest";
    assert_refused(run_program(many), 2, "33 runs were named, and the limit is 32");
    write_text("out", "a file");
    assert_refused(REPORT("latest"), 2, "cannot create the folder out");
}

static const char *published_id(void) {
    return get_text(json_array_get(json_of(ADDRBENCH("show", "h100", "--format=json")), 0), "run");
}

TEST(the_published_runs_answer_the_questions_of_their_cases_and_are_marked) {
    assert_contains(assert_exit(ADDRBENCH("report", "h100", "h200", "--out=out"), 0).err,
                    "out/index.html");
    const char *text = read_text("out/report.md");
    g_autoptr(Store) store =
        store_open_to_read(BUILD_DIRECTORY "/share/addrbench/published.db", NULL);
    g_autoptr(Run) run = store_load_run(store, published_id(), DETAIL_BRIEF, NULL);
    FOR_EACH (const struct case_result, c, run->cases) {
        g_autofree char *heading = g_strdup_printf("\n### %ld. ", c->question);
        if (isnan(c->expected_ratio))
            assert_contains(text, heading);
    }
    assert_contains(text,
                    "**Counting in shared memory: generic costs more.** It costs **32.0×** for");
    assert_contains(text, "**Global loads and stores: generic is free.**");
    assert_contains(read_text("out/charts/headline.dat"), "explicit runs a compare-and-swap loop");
    assert_contains(text, "the data behind a \\_\\_constant\\_\\_ pointer comes through");
    assert_contains(text, "| shared::cluster |");
    assert_lacks(text, "no table of idioms");
    assert_true(strlen(read_text("out/index.html")) < 5000000);
    double last = 0;
    g_auto(GStrv) lines = g_strsplit(read_text("out/charts/headline.dat"), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        if (g_strv_length(cells) == 9 && g_str_equal(cells[1], "0")) { // a point of the first run
            assert_true(g_ascii_strtod(cells[2], NULL) >= last);
            last = g_ascii_strtod(cells[2], NULL);
        }
    }
    assert_true(last > 10);
    assert_lacks(read_text("out/index.html"), "src=\"charts/");
    g_autoptr(GDir) charts = g_dir_open("out/charts", 0, NULL);
    for (const char *file = NULL; (file = g_dir_read_name(charts));) {
        if (!g_str_has_suffix(file, ".dat"))
            continue;
        const int length = (int)(strlen(file) - strlen(".dat"));
        g_autofree char *svg = g_strdup_printf("out/charts/%.*s.svg", length, file);
        g_autofree char *png = g_strdup_printf("out/charts/%.*s.png", length, file);
        g_autofree char *pdf = g_strdup_printf("out/charts/%.*s.pdf", length, file);
        assert_contains(text, svg + strlen("out/"));
        assert_contains(read_text(svg), "published");
        assert_true(g_str_has_prefix(read_text(png), "\x89PNG"));
        assert_true(g_str_has_prefix(read_text(pdf), "%PDF"));
    }
    assert_true(exists("out/charts/headline.dat"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_answers_follow_the_data),
        IN_SCRATCH(a_conversion_is_worded_as_cycles_added),
        IN_SCRATCH(an_invalid_variant_is_neither_charted_nor_worded),
        IN_SCRATCH(a_clean_run_has_no_marks_and_a_doubtful_one_has_them_all),
        IN_SCRATCH(an_interrupted_run_says_so),
        IN_SCRATCH(a_sweep_is_in_order_and_ends_with_the_case_that_has_no_axis),
        IN_SCRATCH(names_and_labels_stay_text),
        IN_SCRATCH(own_cases_are_charted_and_worded_as_such_and_their_labels_stay_text),
        IN_SCRATCH(rules_of_thumb_follow_the_data_and_a_run_without_controls_says_so),
        IN_SCRATCH(eight_runs_each_get_a_line_and_one_named_twice_gets_one),
        IN_SCRATCH(a_second_report_removes_the_first_ones_charts_and_no_other_file),
        IN_SCRATCH(an_interrupted_report_leaves_its_folder_as_it_was),
        IN_SCRATCH(a_report_that_cannot_take_its_place_puts_the_earlier_one_back),
        IN_SCRATCH(without_gnuplot_the_rest_is_written_and_can_be_drawn_later),
        IN_SCRATCH(bad_usage_names_its_cause),
        IN_SCRATCH(the_published_runs_answer_the_questions_of_their_cases_and_are_marked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
