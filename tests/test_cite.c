// `addrbench cite`, on invented runs.
#include "tests/support/invented_run.h"

#include "results/prose.h"

#define NAME "load/shared/b32/latency"
#define CITE(...) assert_exit(SCRIPTED("cite", __VA_ARGS__), 0).out

static void assert_figures(struct interval interval, const char *expected) {
    const struct figures shown = interval_figures(interval);
    g_autofree char *text = g_strjoin(" ", shown.middle, shown.low, shown.high, NULL);
    assert_string_equal(text, expected);
}

TEST(digits_follow_the_interval_whose_ends_are_rounded_outwards) {
    assert_figures((struct interval){1.09103, 1.08994, 1.09213}, "1.091 1.089 1.093");
    assert_figures((struct interval){1, 0.999, 1.001}, "1.000 0.999 1.001");
    assert_figures((struct interval){0.999998, 0.999001, 1.001}, "1.000 0.999 1.001");
    assert_figures((struct interval){1.3456, 1.112, 1.523}, "1.3 1.1 1.6");
    assert_figures((struct interval){6097.77, 5840, 6377}, "6100 5800 6400");
    assert_figures((struct interval){-0.002, -0.031, 0.04}, "0.00 -0.04 0.04");
    assert_figures((struct interval){2.2, 1.5, 90}, "2 1 90");
}

TEST(a_citation_holds_the_result_its_proofs_and_its_source) {
    json_t *run = invent_run('1');
    invent_case(run, NAME, 20, 25);
    import_run(run);
    assert_string_equal(
        CITE(" Load shared  B32/latency ", "1"),
        "On the Invented Test Device (sm_90, ptxas 13.0.1, driver 1.2), an invented load costs "
        "25.00 cycles (generic) against 20.00 (explicit): generic is slower, at 1.250 times the "
        "cost (95% interval 1.248 to 1.252). Proofs passed: checksum, SASS audit, hardware "
        "counters. Source: addrbench 0.1.0 (commit abc123), run 111111111111 of 2001-01-02, "
        "case " NAME ". To reproduce: addrbench run --filter '^" NAME "$'\n");
    assert_contains(CITE(NAME, "1", "--variant=Explicit"),
                    "costs 20.00 cycles (explicit; 95% interval 19.98 to 20.02).");
    assert_refused(SCRIPTED("cite", NAME, "1", "--variant=ldg"), 2, "only explicit, generic");
    assert_refused(SCRIPTED("cite", NAME, "1", "--format=csv"), 2, "latex or bibtex");
}

TEST(no_difference_is_cited_as_a_bound) {
    json_t *run = invent_run('1');
    invent_samples(variant_of(invent_case(run, "same", 100, 0), 1), 99.9, 0.332);
    invent_samples(variant_of(invent_case(run, "noisy", 100, 0), 1), 101, 3.01);
    set_text(variant_of(invent_case(run, "faster", 100, 50), 1), "note", "unsteady: it varies");
    import_run(run);
    assert_contains(CITE("same", "1"), "the same to within 0.44% (ratio 0.999, 95% interval 0.995");
    assert_contains(CITE("noisy", "1"), "unresolved, with any difference within 4.1% (ratio 1.01");
    assert_contains(CITE("faster", "1"), "generic is faster, at 0.5000 times");
    assert_contains(CITE("faster", "1"), "Caution: unsteady: it varies.");
}

TEST(a_conversion_is_cited_as_the_cycles_that_it_adds) {
    json_t *run = invent_run('1');
    json_object_set(invent_case(run, "costly", 10, 14.5), "by_difference", json_true());
    json_object_set(invent_case(run, "free", 10, 10), "by_difference", json_true());
    import_run(run);
    assert_contains(CITE("costly", "1"), "it adds 4.50 cycles (95% interval 4.49 to 4.51)");
    assert_lacks(CITE("costly", "1"), "times");
    assert_contains(CITE("free", "1"), "any difference is within 0.010 cycles");
}

TEST(findings_are_cited_and_missing_results_refused) {
    json_t *run = invent_run('1');
    static const char *const verdicts[] = {"no-instruction", "rejected", "skipped", "invalid"};
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        invent_outcome(variant_of(invent_case(run, verdicts[i], 1, 2), 1), verdicts[i], "a reason");
    invent_outcome(variant_of(invent_case(run, "base", 1, 2), 0), "invalid", "a reason");
    import_run(run);
    assert_contains(CITE("no-instruction", "1"), "emits no instruction");
    assert_contains(CITE("rejected", "1"), "ptxas rejects the variant generic. Note: a reason.");
    assert_refused(SCRIPTED("cite", "skipped", "1"), 2, "was skipped: a reason");
    assert_refused(SCRIPTED("cite", "invalid", "1"), 1, "variant generic is invalid: a reason");
    assert_refused(SCRIPTED("cite", "base", "1"), 1, "baseline explicit is invalid");
    assert_string_equal(SCRIPTED("cite", "invalid", "1").out, "");
}

TEST(every_reason_for_doubt_is_in_the_citation_itself) {
    json_t *run = invent_run('1');
    json_t *baseline = variant_of(invent_case(run, NAME, 20, 25), 0);
    set_text(baseline, "counters", "n/a");
    set_text(baseline, "note", "disturbed: throttled");
    set_number(invent_case(run, "control", 1, 2), "expected_ratio", 1);
    json_object_set(run, "complete", json_false());
    import_run(run);
    const char *text = CITE(NAME, "1");
    assert_contains(text, "Proofs passed: checksum, SASS audit. Not checked: hardware counters.");
    assert_contains(text, "Caution on the baseline: disturbed: throttled.");
    assert_contains(text, "the control control did not hold");
    assert_contains(text, "the run is incomplete");
}

TEST(the_range_covers_only_sound_repeats_of_the_same_experiment) {
    json_t *runs[9];
    json_t *twins[G_N_ELEMENTS(runs)];
    for (int i = 0; i < (int)G_N_ELEMENTS(runs); i++) {
        runs[i] = invent_run((char)('0' + i));
        twins[i] = variant_of(invent_case(runs[i], NAME, 10, 20 + i), 1);
    }
    set_text(runs[3], "gpu", "Another Invented Device");
    set_text(runs[4], "ptxas", "12.8.1");
    invent_code(runs[5], twins[5], "ptx_hash", "other");
    set_text(twins[6], "note", "disturbed: throttled");
    set_number(invent_case(runs[7], "control", 1, 2), "expected_ratio", 1);
    set_number(invent_case(runs[2], "control", 1, 1), "expected_ratio", 1);
    set_text(twins[8], "counters", "fail");
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        import_run(runs[i]);
    assert_contains(CITE(NAME, "1"), "Over 3 runs on this GPU model with this ptxas, the ratio "
                                     "ranges from 2.000 to 2.200.");
    assert_lacks(CITE(NAME, "4"), "ranges");
}

TEST(a_mistyped_case_gets_the_nearest_names) {
    json_t *run = invent_run('1');
    invent_case(run, "store/local/b32/latency", 1, 2);
    invent_case(run, NAME, 1, 2);
    set_text(run, "filter", "latency");
    import_run(run);
    assert_refused(SCRIPTED("cite", "lod/shard/b32/latency", "1"), 2, "nearest are " NAME ", st");
    assert_refused(SCRIPTED("cite", "shared load", "1"), 2, "nearest are " NAME);
    assert_refused(SCRIPTED("cite", "\xff", "1"), 2, "which was filtered");
}

TEST(the_printed_command_measures_that_case_alone) {
    static const char name[] = "convert/shared/cvta/latency/source=variable+offset";
    json_t *run = invent_run('1');
    invent_case(run, name, 1, 2);
    import_run(run);
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(strstr(CITE(name, "1"), "addrbench run"), NULL, &argv, NULL));
    const json_t *rows = json_of(SCRIPTED(argv[1], argv[2], argv[3], "--format=json"));
    result_row(rows, name, "converted");
    assert_int_equal(json_array_size(rows), 6); // with the two controls
}

TEST(hostile_text_stays_text_in_every_markup) {
    json_t *run = invent_run('1');
    set_text(run, "label", "<script>`|%_\\input{x}} é--\033\n$&#");
    invent_case(run, "a`b", 1, 2);
    import_run(run);
    assert_contains(CITE("a`b", "1"), "(<script>`|%_\\input{x}} é--  $&#)");
    const char *markdown = CITE("a`b", "1", "--format=MD");
    assert_contains(markdown, "(\\<script\\>\\`\\|%\\_\\\\input{x}} é--  \\$\\&\\#)");
    assert_contains(markdown, "case `` a`b ``.");
    static const char latex[] =
        "(\\textless{}script\\textgreater{}\\textasciigrave{}\\textbar{}\\%\\_\\textbackslash{}"
        "input\\textbraceleft{}x\\textbraceright{}\\textbraceright{} é-{}-  \\$\\&\\#)";
    assert_contains(CITE("a`b", "1", "--format=latex"), latex);
    const char *bibtex = CITE("a`b", "1", "--format=bibtex");
    assert_contains(bibtex, "@misc{addrbench:111111111111:a-b:generic,\n");
    assert_contains(bibtex, latex);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(digits_follow_the_interval_whose_ends_are_rounded_outwards),
        IN_SCRATCH(a_citation_holds_the_result_its_proofs_and_its_source),
        IN_SCRATCH(no_difference_is_cited_as_a_bound),
        IN_SCRATCH(a_conversion_is_cited_as_the_cycles_that_it_adds),
        IN_SCRATCH(findings_are_cited_and_missing_results_refused),
        IN_SCRATCH(every_reason_for_doubt_is_in_the_citation_itself),
        IN_SCRATCH(the_range_covers_only_sound_repeats_of_the_same_experiment),
        IN_SCRATCH(a_mistyped_case_gets_the_nearest_names),
        IN_SCRATCH(the_printed_command_measures_that_case_alone),
        IN_SCRATCH(hostile_text_stays_text_in_every_markup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
