// The runs in results/published/ are fit to be cited.
#include "tests/support/support.h"

#include "results/contribution.h"
#include "results/run_file.h"

#include <glob.h>
#include <unistd.h>

// No launch has more than nine times the recorded trips (harness/counters.c).
static double longest_launch_ns(const struct case_result *c) {
    const long ops =
        9 * c->trips * c->ops_per_trip * (c->metric == METRIC_THROUGHPUT ? c->threads / 32 : 1);
    double longest_ns = 0;
    FOR_EACH (const struct variant_result, v, c->variants)
        longest_ns = fmax(longest_ns, (double)ops * v->cost_ns);
    return longest_ns;
}

static void check_run(const struct run *run, const char *path) {
    if (contribution_fault(run) || run_invalid_variants(run))
        fail_msg("%s: %s", path,
                 run_invalid_variants(run) ? "a variant is invalid" : contribution_fault(run));
    if (!g_str_has_prefix(run->uuid, "GPU-") && !g_str_has_prefix(run->uuid, "MIG-"))
        fail_msg("%s is not from a real GPU: its uuid is '%s'", path, run->uuid);
    FOR_EACH (const struct case_result, c, run->cases) {
        if (c->own)
            fail_msg("%s: %s is a user's own", path, c->name);
        if (longest_launch_ns(c) > 100e6)
            fail_msg("%s: %s comes too near a display watchdog's 2 s", path, c->name);
    }
}

TEST(every_published_file_is_a_valid_whole_real_run_with_an_id_of_its_own) {
    glob_t files;
    assert_int_equal(symlink(SOURCE_DIRECTORY "/results/published", "published"), 0);
    assert_int_equal(glob("published/*.json*", 0, NULL, &files), 0);
    const json_t *listed = json_of(ADDRBENCH("runs", "--format=json"));
    assert_int_equal(json_array_size(listed), files.gl_pathc);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Run) run = run_file_read(files.gl_pathv[i], UNTRUSTED, &error);
        if (!run) {
            fail_msg("%s", error->message);
            break;
        }
        check_run(run, files.gl_pathv[i]);
        assert_string_equal(get_text(find_by(listed, "id", run->id), "origin"), "published");
    }
    globfree(&files);
}

TEST(a_new_user_can_compare_and_cite_them_by_gpu_name) {
    const json_t *rows = json_of(ADDRBENCH("compare", "h100", "h200", "--format=json"));
    const json_t *row = result_row(rows, "load/shared/b32/latency", "generic");
    assert_true(json_is_boolean(json_object_get(row, "changed")));
    const char *citation = ADDRBENCH("cite", "load/shared/b32/latency", "h200").out;
    assert_contains(citation, get_text(row, "run_after"));
    assert_lacks(citation, "Caution");
}

TEST(a_case_without_a_route_is_told_from_a_run_without_any) {
    assert_contains(
        assert_exit(ADDRBENCH("show", "h100", "--routing", "--filter=^load/global-l2/b32/latency$"),
                    0)
            .out,
        "LDG");
    assert_refused(ADDRBENCH("show", "h100", "--routing", "--filter=^load/shared/b32/throughput$"),
                   2, "only some cases have a route");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_published_file_is_a_valid_whole_real_run_with_an_id_of_its_own),
        IN_SCRATCH(a_new_user_can_compare_and_cite_them_by_gpu_name),
        IN_SCRATCH(a_case_without_a_route_is_told_from_a_run_without_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
