// What a reader takes from the report, `compare` and `cite` leads to the right code.
#include "tests/support/invented_run.h"

#include "report/outline.h"
#include "results/finding.h"
#include "results/store.h"

#define TABLE "table/global-l1/pointers/throughput/distinct=16"
#define ON_TERMINAL(...)                                                                           \
    assert_exit(                                                                                   \
        run_program((const char *[]){"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])",  \
                                     ADDRBENCH_PROGRAM, __VA_ARGS__, NULL}),                       \
        0)                                                                                         \
        .out

static bool is_answered(struct finding finding) {
    FOR_EACH (const struct part, answer, outline_parts("answer"))
        FOR_EACH_IN (const struct subject, subject, answer->subjects)
            if (g_str_equal(subject->case_name, finding.c->name) &&
                g_str_equal(subject->variant, finding.variant->name))
                return true;
    return false;
}

TEST(each_of_a_published_runs_ten_largest_ratios_is_in_an_answer) {
    g_autoptr(Store) store =
        store_open_to_read(BUILD_DIRECTORY "/share/addrbench/published.db", NULL);
    g_autoptr(GPtrArray) runs = store_runs(store, NULL);
    unsigned checked = 0;
    FOR_EACH (const struct run, listed, runs) {
        if (listed->superseded_by || listed->filter)
            continue;
        g_autoptr(Run) run = store_load_run(store, listed->id, DETAIL_BRIEF, NULL);
        g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct finding));
        FOR_EACH (const struct case_result, c, run->cases)
            for (unsigned v = 1; !c->by_difference && v < c->variants->len; v++) {
                const struct finding finding = finding_at(run, c, v);
                g_array_append_vals(all, &finding, isfinite(finding.variant->ratio.middle));
            }
        g_array_sort(all, finding_dearest_first);
        g_array_set_size(all, 10);
        FOR_EACH_IN (const struct finding, finding, all)
            if (++checked && !is_answered(*finding))
                fail_msg("in run %s, %s %s costs %g times its baseline, and no answer says so",
                         run->id, finding->c->name, finding->variant->name,
                         finding->variant->ratio.middle);
    }
    assert_true(checked >= 20);
}

TEST(the_rows_of_a_chart_have_one_baseline) {
    FOR_EACH (const struct part, chart, outline_parts("chart")) {
        const char *baseline = NULL;
        FOR_EACH_IN (const struct subject, subject, chart->subjects) {
            const char *own =
                catalogue_find(catalogue_builtin(), subject->case_name)->variants[0].name;
            assert_string_equal(own, baseline ? baseline : own);
            baseline = own;
        }
    }
}

// On one card of the invented GPU, with these costs for a parameter, a global table and a shared
// one.
static void import_tables(char digit, double global, double shared) {
    struct run *run = invent_run(digit);
    g_autofree char *uuid = g_strdup_printf("card %c", digit);
    text_replace(&run->uuid, uuid);
    invent_controls(run);
    invent_case(run, "store/shared/b32/throughput", 10, 20);
    struct case_result *c = invent_case(run, TABLE, 32, global);
    text_replace(&variant_at(c, 0)->name, "param");
    text_replace(&variant_at(c, 1)->name, "global");
    invent_samples(case_add_variant(c, "shared"), shared, 0);
    import_run(run);
}

TEST(the_guide_recommends_what_the_runs_found_cheapest_with_its_code) {
    import_tables('1', 4, 8);
    import_tables('2', 8, 4);
    import_tables('3', 64, 64);
    import_tables('4', 4.01, 4);
    static const char *const expected[][3] = {
        {"1111", "global memory is cheapest", "use(table->rows[i]);"},
        {"2222", "shared copy is cheapest", "__shared__ Table copy;"},
        {"4444", ": global memory or shared copy is cheapest", "use(table->rows[i]);"},
        {"3333", "kernel parameter is cheapest",
         "__grid_constant__ Table table) { use(table.rows[i]); }"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_exit(SCRIPTED("report", expected[i][0], "--out=out"), 0);
        const char *item = strstr(read_text("out/report.md"), "at 16 indices a warp: ");
        g_autofree char *line = g_strndup(item, strcspn(item, "\n"));
        assert_contains(line, expected[i][1]);
        assert_contains(line, expected[i][2]);
    }
}

TEST(another_baseline_is_paired_afresh_on_every_card) {
    import_tables('1', 4, 8);
    import_tables('2', 4, 8.2);
    const struct outcome outcome =
        assert_exit(SCRIPTED("cite", TABLE, "1111", "--variant=shared", "--against=Global"), 0);
    assert_contains(
        outcome.out,
        "(shared copy) against 4.000 (global memory): shared copy is slower, at 2.000 times");
    assert_true(g_regex_match_simple(
        "\\(1\\.\\d+ to 2\\.\\d+ to expect on another card, from 2 cards", outcome.out, 0, 0));
    assert_contains(outcome.out, "variant shared against global");
    assert_contains(outcome.err, "global memory is: struct Table { const float *rows[16]; };");
    assert_refused(SCRIPTED("cite", TABLE, "1111", "--against=texture"), 2,
                   "only param, global, shared");
    assert_refused(SCRIPTED("cite", TABLE, "1111", "--variant=global", "--against=global"), 2,
                   "is itself");
}

TEST(a_brief_citation_has_several_figures_and_one_source) {
#define FIGURES                                                                                    \
    "cite", "--brief", (TABLE ":global"), (TABLE ":shared:global"), "store shared b32 throughput", \
        "1111"
    import_tables('1', 4, 8);
    assert_string_equal(assert_exit(SCRIPTED(FIGURES), 0).out,
                        "Measured on the Invented Test Device (sm_90) with ptxas 13.0.1. For an "
                        "invented load, global memory costs "
                        "0.125 times as much as kernel parameter (0.1248 to 0.1252 on this one "
                        "card). There, shared copy costs 2.00 times as much "
                        "as global memory (1.998 to 2.002 on this one card; not all proofs were "
                        "checked). For an invented load, generic costs 2.00 "
                        "times as much as explicit (1.998 to 2.002 on this one card). Source: "
                        "addrbench run 111111111111 (2001-01-02, imported). "
                        "To check on another card: addrbench run --filter '^(" TABLE
                        "|store/shared/b32/throughput)$'\n");
    assert_contains(SCRIPTED(FIGURES, "--format=md").out, "card: `addrbench run --filter '^(");
    assert_contains(SCRIPTED(FIGURES, "--format=latex").out, "(sm\\_90)");
    assert_contains(SCRIPTED(FIGURES, "--format=bibtex").out, "@misc{addrbench:111111111111:");
    assert_refused(SCRIPTED("cite", "a/b", "c/d", "1111"), 2, "--brief takes several");
    const char *many[3 + 21 + 1] = {SCRIPTED_PROGRAM, "cite", "--brief"};
    for (size_t i = 3; i < 3 + 21; i++)
        many[i] = TABLE;
    assert_refused(run_program(many), 2, "at most 20 figures");
    assert_refused(SCRIPTED("cite", "--brief", TABLE, "no/such/case", "1111"), 2,
                   "has no case 'no/such/case'");
}

TEST(a_fixs_gain_is_cited_from_the_published_timings) {
    const json_t *timings =
        parse_json(read_text(SOURCE_DIRECTORY "/results/published/idioms/fixes.json"));
    const char *text = assert_exit(ADDRBENCH("cite", "fix:aligned-uintptr:clang"), 0).out;
    assert_contains(text, get_text(timings, "gpu"));
    assert_contains(text, get_text(json_object_get(timings, "compilers"), "clang"));
    assert_true(g_regex_match_simple("leaves 0\\.\\d+ of the time", text, 0, 0));
    assert_refused(ADDRBENCH("cite", "fix:aligned_uintptr:gcc"), 2, "not timed with 'gcc'");
    assert_refused(ADDRBENCH("cite", "fix:nonesuch"), 2, "no idiom 'nonesuch'");
    assert_refused(ADDRBENCH("cite", "fix:aligned_uintptr", "h100"), 2, "not from a run");
}

static unsigned count_lines(const char *text) {
    unsigned lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

TEST(on_a_terminal_compare_gives_its_conclusion_on_one_screen) {
    const char *runs = ON_TERMINAL("compare", "h100", "h200");
    assert_in_range(count_lines(runs), 10, 40);
    assert_contains(runs, "Nothing changed in: ");
    assert_true(g_regex_match_simple("DRAM loads 3\\d{3} → 4\\d{3} \\(\\+[45]\\d%\\)", runs, 0, 0));
    assert_contains(runs, "--all lists");
    assert_contains(ON_TERMINAL("compare", "h100", "h200", "--all"), "Changes, largest first");
    const char *piped = ADDRBENCH("compare", "h100", "h200").out;
    assert_contains(strstr(strstr(piped, "In GB/s: "), "Changes, largest first"), "Provenance");
    const char *archs = ON_TERMINAL("compare", "sm_80", "sm_90", "sm_100");
    assert_in_range(count_lines(archs), 5, 24);
    assert_true(g_str_has_prefix(archs, "Plain loads and stores compile alike"));
}

TEST(a_filtered_report_has_those_cases_alone) {
    assert_exit(ADDRBENCH("report", "h100", "--filter=^atomic-ref/shared", "--out=out"), 0);
    const char *text = read_text("out/report.md");
    assert_contains(text, "atomic_ref in its default order against atomicAdd");
    assert_contains(text,
                    "`extern __shared__ unsigned tile[]; use(atomicAdd_system(&tile[i], value));`");
    assert_lacks(text, "load/shared/b32");
    assert_lacks(read_text("out/charts/atomic-ref.dat"), "global-l2");
    assert_false(g_file_test("out/charts/shared.dat", G_FILE_TEST_EXISTS));
    assert_true(strlen(read_text("out/index.html")) < 500000);
    assert_refused(ADDRBENCH("report", "h100", "--filter=typo", "--out=none"), 2,
                   "no case matches 'typo'");
    assert_false(g_file_test("none", G_FILE_TEST_EXISTS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(each_of_a_published_runs_ten_largest_ratios_is_in_an_answer),
        IN_SCRATCH(the_rows_of_a_chart_have_one_baseline),
        IN_SCRATCH(the_guide_recommends_what_the_runs_found_cheapest_with_its_code),
        IN_SCRATCH(another_baseline_is_paired_afresh_on_every_card),
        IN_SCRATCH(a_brief_citation_has_several_figures_and_one_source),
        IN_SCRATCH(a_fixs_gain_is_cited_from_the_published_timings),
        IN_SCRATCH(on_a_terminal_compare_gives_its_conclusion_on_one_screen),
        IN_SCRATCH(a_filtered_report_has_those_cases_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
