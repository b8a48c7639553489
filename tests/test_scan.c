// What scan counts, on real nvcc output.
#include "tests/fixtures/scan/support.h"

#define LOOPING "void demo::looping<3>(float*, int)"

static const char *const archs[] = {"-arch=sm_75", "-arch=sm_80", "-arch=sm_90", "-arch=sm_120"};

TEST(accesses_are_counted_by_function_width_and_loop) {
    for (size_t a = 0; a < G_N_ELEMENTS(archs) && toolkit_has(archs[a]); a++) {
        NVCC("-cubin", archs[a], ACCESSES, "-o", "a.cubin");
        const json_t *rows = SCAN_ROWS("a.cubin");
        assert_int_equal(sum_where(rows, "generic", "arch", archs[a] + strlen("-arch=")),
                         GENERIC_IN_ACCESSES);
        assert_count(scan_row(rows, "widths", "load", "b16"), "generic", 1);
        assert_count(scan_row(rows, "widths", "load", "b128"), "bits", 128);
        assert_count(scan_row(rows, "widths", "store", "b8"), "generic", 1);
        assert_count(scan_row(rows, "widths", "store", "b64"), "generic", 0);
        assert_count(scan_row(rows, "widths", "store", "b64"), "explicit", 1);
        assert_count(scan_row(rows, LOOPING, "store", "b32"), "generic", 2);
        assert_count(scan_row(rows, LOOPING, "store", "b32"), "in_loop", 1);
        assert_count(scan_row(rows, "f", "store", "b32"), "explicit", 1);
        const json_t *callee = scan_row(rows, "put(float*)", "store", "b32");
        assert_count(callee, "generic", 1);
        assert_string_equal(get_text(callee, "kernel"), "calling");
        assert_true(json_is_null(json_object_get(callee, "source")));
    }
}

static void assert_source(const json_t *row, const char *comment, const char *after) {
    const char *text = read_text(ACCESSES);
    int line = 1;
    for (const char *at = strstr(text, comment); at > text; at--)
        line += *at == '\n';
    g_autofree char *expected = g_strdup_printf("/accesses.cu:%d%s", line, after);
    g_autofree char *found = g_strconcat(get_text(row, "source"), ",", NULL);
    assert_contains(found, expected);
}

TEST(line_information_points_at_the_users_line_and_not_into_a_header) {
    NVCC("-cubin", "-arch=sm_90", "-lineinfo", ACCESSES, "-o", "a.cubin");
    const json_t *rows = SCAN_ROWS("a.cubin");
    assert_source(scan_row(rows, "widths", "store", "b8"), "// narrow", ",");
    assert_source(scan_row(rows, LOOPING, "store", "b32"), "// before the loop", ",");
    assert_source(scan_row(rows, LOOPING, "store", "b32"), "// in the loop", " (loop),");
    assert_source(scan_row(rows, "counting", "red", "add.u32"), "// a header's function", ",");
}

static int count_generic_opcodes(const char *cubin) {
    g_auto(GStrv) parts = g_regex_split_simple(" (?:LD|ST|ATOM)[. ]",
                                               TOOL("nvdisasm", "--print-code", cubin).out, 0, 0);
    return (int)g_strv_length(parts) - 1;
}

static void assert_expansions_count_once(const json_t *rows, const char *name) {
    static const struct {
        const char *suffix;
        int generic, in_loop, explicit;
    } kernels[] = {
        {"_used", 1, 0, 1}, {"_unused", 1, 0, 0}, {"_among", 12, 0, 0}, {"_loop", 3, 3, 0}};
    for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
        g_autofree char *kernel = g_strconcat(name, kernels[k].suffix, NULL);
        const int generic = sum_where(rows, "generic", "function", kernel);
        const int in_loop = sum_where(rows, "in_loop", "function", kernel);
        const int explicit = sum_where(rows, "explicit", "function", kernel);
        if (generic != kernels[k].generic || in_loop != kernels[k].in_loop ||
            explicit != kernels[k].explicit ||
            sum_where(rows, "opcodes", "function", kernel) <= generic)
            fail_msg("%s on %s: %d generic, %d in loops, %d explicit", kernel,
                     get_text(json_array_get(rows, 0), "arch"), generic, in_loop, explicit);
    }
}

TEST(an_atomic_and_its_fallbacks_are_one_access_and_its_neighbours_are_not_swallowed) {
    static const char *const names[] = {"add_f32", "add_f64",  "add_f16x2", "add_u64",
                                        "max_s64", "exch_b64", "cas_b64"};
    for (size_t a = 0; a < G_N_ELEMENTS(archs) && toolkit_has(archs[a]); a++) {
        NVCC("-cubin", archs[a], ATOMICS, "-o", "a.cubin");
        const json_t *rows = SCAN_ROWS("a.cubin");
        for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
            assert_expansions_count_once(rows, names[n]);
        assert_int_equal(sum_where(rows, "opcodes", NULL, NULL), count_generic_opcodes("a.cubin"));
        assert_count(scan_row(rows, "add_f32_used", "atom", "add.f32"), "generic", 1);
        assert_count(scan_row(rows, "add_f32_unused", "red", "add.f32"), "generic", 1);
        assert_count(scan_row(rows, "max_s64_among", "store", "b64"), "generic", 4);
        assert_count(scan_row(rows, "exch_b64_unused", "atom", "exch.b64"), "generic", 1);
    }
}

TEST(a_debug_build_is_generic_throughout_and_its_expansions_count_once) {
    NVCC("-cubin", "-arch=sm_90", "-G", ATOMICS, "-o", "atomics.cubin");
    const json_t *rows = SCAN_ROWS("atomics.cubin", "--kernel=_used$");
    assert_int_equal(sum_where(rows, "generic", "access", "atom"), 7);
    assert_int_equal(sum_where(rows, "generic", "access", "store"), 7);
    assert_int_equal(sum_where(rows, "generic", "access", "load"), 0);
    NVCC("-cubin", "-arch=sm_90", "-G", ACCESSES, "-o", "a.cubin");
    rows = SCAN_ROWS("a.cubin");
    assert_count(scan_row(rows, "f", "store", "b32"), "generic", 1);
    assert_source(scan_row(rows, LOOPING, "store", "b32"), "// in the loop", " (loop),");
}

TEST(cluster_accesses_are_explicit_where_that_is_certain_and_generic_where_not) {
    for (const char *const *arch =
             (const char *[]){"-arch=sm_90", "-arch=sm_100", "-arch=sm_120", NULL};
         *arch && toolkit_has(*arch); arch++) {
        NVCC("-cubin", *arch, ATOMICS, "-o", "a.cubin");
        struct outcome outcome = SCAN("a.cubin", "--kernel=^cluster$", "--format=json");
        assert_int_equal(generic_total(json_of(outcome)), 0);
        assert_int_equal(sum_where(json_of(outcome), "explicit", NULL, NULL), 2);
        assert_lacks(outcome.err, "shared::cluster");
        outcome = SCAN("a.cubin", "--kernel=^cluster_swap$", "--format=json");
        assert_int_equal(generic_total(json_of(outcome)), 1);
        assert_contains(outcome.err, "shared::cluster accesses use the same opcodes");
    }
}

TEST(kernel_selects_callees_too_and_selecting_nothing_is_not_clean) {
    NVCC("-cubin", "-arch=sm_90", "-rdc=true", ACCESSES, "-o", "a.cubin");
    const json_t *rows = SCAN_ROWS("a.cubin", "--kernel", "^CALLING$");
    assert_int_equal(generic_total(rows), 1);
    assert_count(scan_row(rows, "put(float*)", "store", "b32"), "generic", 1);
    assert_int_equal(generic_total(SCAN_ROWS("a.cubin", "--kernel=demo::looping<3>")), 2);
    assert_refused(SCAN("a.cubin", "--kernel=absent", "--max-generic=0"), 2, "matches 'absent'");
    assert_refused(SCAN("a.cubin", "--kernel=("), 2, "--kernel");
}

TEST(max_generic_fails_above_its_limit_only) {
    NVCC("-cubin", "-arch=sm_90", ACCESSES, "-o", "a.cubin");
    assert_exit(SCAN("a.cubin", "--max-generic=8"), 0);
    assert_refused(SCAN("a.cubin", "--max-generic=7"), 1, "8, more than --max-generic 7");
    assert_exit(SCAN("a.cubin", "--max-generic=0", "--kernel=^f$"), 0);
    assert_refused(SCAN("a.cubin", "--max-generic=-1"), 2, "whole number");
}

TEST(a_baseline_fails_a_kernel_that_got_worse_or_is_new) {
    NVCC("-cubin", "-arch=sm_90", ACCESSES, "-o", "old.cubin");
    NVCC("-cubin", "-arch=sm_90", "-DONE_MORE", ACCESSES, "-o", "new.cubin");
    write_text("old.json", SCAN("old.cubin", "--format=json").out);
    write_text("new.json", SCAN("new.cubin", "--format=json").out);
    assert_exit(SCAN("old.cubin", "--baseline=old.json"), 0);
    assert_exit(SCAN("old.cubin", "--baseline=new.json"), 0);
    assert_refused(SCAN("new.cubin", "--baseline=old.json"), 1,
                   LOOPING " on sm_90: 3 generic, up from 2");
    NVCC("-cubin", "-arch=sm_90", MAIN, "-o", "main.cubin");
    assert_refused(SCAN("main.cubin", "--baseline=old.json"), 1, "not in the baseline");
    write_text("other.json", "[{\"case\": \"load\"}]");
    assert_refused(SCAN("old.cubin", "--baseline=other.json"), 2, "row 1 lacks");
    assert_refused(SCAN("old.cubin", "--baseline=old.cubin"), 2, "as a baseline");
    assert_refused(SCAN("old.cubin", "--baseline=absent.json"), 2, "absent.json");
}

TEST(a_baseline_holds_for_the_same_code_built_elsewhere) {
    RUN("mkdir", "here", "elsewhere");
    RUN("cp", ACCESSES, "here/one.cu");
    RUN("cp", ACCESSES, "elsewhere/other.cu");
    NVCC("-cubin", "-arch=sm_90", "-G", "-rdc=true", "here/one.cu", "-o", "one.cubin");
    NVCC("-cubin", "-arch=sm_90", "-G", "-rdc=true", "elsewhere/other.cu", "-o", "other.cubin");
    write_text("one.json", SCAN("one.cubin", "--format=json").out);
    assert_exit(SCAN("other.cubin", "--baseline=one.json"), 0);
}

TEST(prices_are_the_runs_own_and_name_its_gpu) {
    NVCC("-cubin", "-arch=sm_80", ACCESSES, "-o", "a.cubin");
    const json_t *rows = json_of(ADDRBENCH("scan", "a.cubin", "--run=h100", "--format=json"));
    const json_t *row = scan_row(rows, "counting", "red", "add.u32");
    const json_t *results = json_of(ADDRBENCH("show", "h100", "--format=json"));
    const json_t *shared = result_row(results, "red/shared/add.u32/throughput", "generic");
    const json_t *global = result_row(results, "red/global-l2/add.u32/throughput", "explicit");
    assert_count(row, "shared_generic", get_number(shared, "cost"));
    assert_count(row, "global_explicit", get_number(global, "cost"));
    assert_string_equal(get_text(row, "price_gpu"), get_text(shared, "gpu"));
    assert_contains(get_text(row, "note"), "another architecture");
    row = scan_row(rows, "signed_min", "red", "min.s32");
    assert_string_equal(get_text(row, "shared_case"), "red/shared/max.s32/throughput");
    // This run has no signed case.
    rows = json_of(ADDRBENCH("scan", "a.cubin", "--run=147cb915fc03", "--format=json"));
    row = scan_row(rows, "signed_min", "red", "min.s32");
    assert_string_equal(get_text(row, "shared_case"), "red/shared/min.u32/throughput");
    assert_contains(get_text(row, "note"), "priced as min.u32");
    const char *text = ADDRBENCH("scan", "a.cubin", "--run=h100").out;
    assert_contains(text, "(sm_90, medians of ");
    assert_contains(text, get_text(shared, "gpu"));
    assert_contains(text, "another architecture than the code's (sm_80)");
    assert_contains(text, "do not say how much faster");
    NVCC("-cubin", "-arch=sm_90a", ACCESSES, "-o", "a.cubin");
    assert_lacks(assert_exit(ADDRBENCH("scan", "a.cubin", "--run=h100"), 0).out, "another arch");
    assert_refused(ADDRBENCH("scan", "a.cubin", "--run=abacus"), 2, "abacus");
}

TEST(every_format_has_the_rows) {
    NVCC("-cubin", "-arch=sm_90", ACCESSES, "-o", "a.cubin");
    g_auto(GStrv) lines = g_strsplit(SCAN("a.cubin", "--format=csv").out, "\n", -1);
    assert_int_equal(g_strv_length(lines), json_array_size(SCAN_ROWS("a.cubin")) + 2);
    assert_true(g_str_has_prefix(lines[0], "file,arch,function,"));
    assert_contains(SCAN("a.cubin", "--format=md").out, "looping\\<3\\>");
    assert_lacks(assert_exit(SCAN("a.cubin"), 0).out, "kernel f\n");
    assert_contains(SCAN("a.cubin", "--all").out, "kernel f\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(accesses_are_counted_by_function_width_and_loop),
        IN_SCRATCH(line_information_points_at_the_users_line_and_not_into_a_header),
        IN_SCRATCH(an_atomic_and_its_fallbacks_are_one_access_and_its_neighbours_are_not_swallowed),
        IN_SCRATCH(a_debug_build_is_generic_throughout_and_its_expansions_count_once),
        IN_SCRATCH(cluster_accesses_are_explicit_where_that_is_certain_and_generic_where_not),
        IN_SCRATCH(kernel_selects_callees_too_and_selecting_nothing_is_not_clean),
        IN_SCRATCH(max_generic_fails_above_its_limit_only),
        IN_SCRATCH(a_baseline_fails_a_kernel_that_got_worse_or_is_new),
        IN_SCRATCH(a_baseline_holds_for_the_same_code_built_elsewhere),
        IN_SCRATCH(prices_are_the_runs_own_and_name_its_gpu),
        IN_SCRATCH(every_format_has_the_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
