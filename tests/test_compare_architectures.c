// `addrbench compare sm_80 sm_90`, on a small invented table and on the one that ships.
#include "tests/support/support.h"

#include "report/architectures.h"

static char *invented(const char *const *archs, enum format format, bool whole) {
    json_auto_t *table = json_pack("{s:s, s:{s:b, s:b, s:b}, s:[]}", "ptxas", "1.2", "archs",
                                   "sm_1", true, "sm_2", true, "sm_3", true, "variants");
    static const char *const rows[][4] = {
        {"load/same", "1 LD", "1 LD", "1 LD"},
        {"atom/grows", "1 ATOM", "1 ATOM, 2 QSPC", "1 ATOM, 2 QSPC"},
        {"load/reordered", "1 LD, 2 MOV", "2 MOV, 1 LD", "1 LD, 2 MOV"},
        {"load/new", NOT_AVAILABLE, NOT_AVAILABLE, "1 LD.256"},
        {"atom/renamed", "1 RED.E", "1 RED.E", "1 REDG.E"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        json_array_append_new(json_object_get(table, "variants"),
                              json_pack("{s:s, s:s, s:s, s:s, s:s}", "case", rows[i][0], "variant",
                                        "v", "sm_1", rows[i][1], "sm_2", rows[i][2], "sm_3",
                                        rows[i][3]));
    return architectures_text(table, archs, NULL, format, whole, false, NULL);
}

TEST(only_what_differs_is_listed_by_kind_of_access) {
    g_autofree char *text =
        invented((const char *[]){"sm_1", "sm_2", "sm_3", NULL}, FORMAT_CSV, false);
    assert_string_equal(text,
                        "kind,case,variant,differs,source,ptxas,sm_1,sm_2,sm_3\n"
                        "atom,atom/grows,v,instructions,\"compiled, not measured\",1.2,1 ATOM,"
                        "\"1 ATOM, 2 QSPC\",\"1 ATOM, 2 QSPC\"\n"
                        "load,load/new,v,availability,\"compiled, not measured\",1.2,not available,"
                        "not available,1 LD.256\n");
}

TEST(people_see_the_instructions_that_differ_or_all_on_request) {
    static const char *const archs[] = {"sm_1", "sm_2", NULL};
    g_autofree char *text = invented(archs, FORMAT_MARKDOWN, false);
    assert_contains(text, "Compiled, not measured: 1 of 5 variants differ between sm_1, sm_2");
    assert_contains(text, "| atom/grows | v | sm_1 | none of these |\n|  |  | sm_2 | 2 QSPC |");
    assert_lacks(text, "load");
    g_autofree char *whole = invented(archs, FORMAT_MARKDOWN, true);
    assert_contains(whole, "| sm_2 | 1 ATOM, 2 QSPC |");
}

TEST(architectures_are_compared_without_a_run_however_they_are_typed) {
    const char *text = assert_exit(ADDRBENCH("compare", "sm_80", "sm_90", "sm_100"), 0).out;
    assert_contains(text, "Compiled, not measured");
    assert_contains(text, "load/cluster-own/");
    assert_lacks(text, "red/global-l2/and.b32/throughput");
    assert_lacks(text, "load/shared/b32/throughput");
    assert_string_equal(ADDRBENCH("compare", "SM80", " sm_90 ", "sm_80", "Sm_100").out, text);
    const json_t *rows = json_of(
        ADDRBENCH("compare", "sm_80", "sm_90", "--filter=^load/cluster-own", "--format=json"));
    assert_string_equal(get_text(json_array_get(rows, 0), "sm_80"), NOT_AVAILABLE);
    assert_null(find_by(rows, "kind", "red"));
}

TEST(a_mistake_about_architectures_names_its_cause) {
    assert_refused(ADDRBENCH("compare", "sm_80", "h100"), 2, "'h100' is not an architecture");
    assert_refused(ADDRBENCH("compare", "sm_80", "sm_90a"), 2, "not a base architecture");
    assert_refused(ADDRBENCH("compare", "sm_80", "sm_35"), 2, "has no sm_35, only sm_75, sm_80");
    assert_refused(ADDRBENCH("compare", "sm_80", "sm80"), 2, "with itself");
    assert_refused(ADDRBENCH("compare", "sm_80", "sm_90", "--fail-on-change=1"), 2, "needs runs");
    assert_refused(ADDRBENCH("compare", "sm_80", "sm_90", "--filter=nonesuch"), 2, "'nonesuch'");
    assert_refused(ADDRBENCH("compare", "sm_80", "sm_90", "--filter=^host/"), 2,
                   "leaves out sweeps and host calls");
}

TEST(a_gpu_without_a_run_points_to_its_architecture_and_to_contributing) {
    const char *message = assert_exit(ADDRBENCH("compare", "h100", "a100"), 2).err;
    assert_contains(message, "`addrbench compare sm_90 sm_80`");
    assert_contains(message, "docs/contributing.md");
    assert_refused(ADDRBENCH("compare", "RTX 4090", "h100"), 2, "compare sm_89 sm_90`");
    assert_refused(ADDRBENCH("compare", "h100", "nonesuch"), 2, "a command such as");
    assert_int_equal(architecture_of_gpu("A10"), 86);
    assert_int_equal(architecture_of_gpu("a1000"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_differs_is_listed_by_kind_of_access),
        cmocka_unit_test(people_see_the_instructions_that_differ_or_all_on_request),
        IN_SCRATCH(architectures_are_compared_without_a_run_however_they_are_typed),
        IN_SCRATCH(a_mistake_about_architectures_names_its_cause),
        IN_SCRATCH(a_gpu_without_a_run_points_to_its_architecture_and_to_contributing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
