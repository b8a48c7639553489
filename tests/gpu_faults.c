// On a real GPU: faults stay contained. Nothing here changes a setting, and every kernel ends by
// itself.
#include "harness/counting.h"
#include "harness/measure.h"
#include "tests/support/real_gpu.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// A trap ends the context as an illegal address does, without troubling the memory system.
#define TRAP "@test ret; setp.eq.u32 test, zero, 0; @test trap;"

TEST(a_worker_is_replaced_after_a_kernel_faults) {
    g_autoptr(Plan) plan = real_plan("load/shared/b32/latency");
    struct kernel *sound = plan->cases->kernels[GENERIC];
    break_kernel(plan, GENERIC, "@test ret;", TRAP);
    struct worker worker = {plan, 0, .timeout_s = 60};
    g_autoptr(CaseResult) faulted = measure_with(&worker, 0, NULL);
    assert_int_equal(variant_at(faulted, GENERIC)->verdict, VERDICT_INVALID);
    assert_contains(variant_at(faulted, GENERIC)->note, "CUDA_ERROR");
    plan->cases->kernels[GENERIC] = sound;
    g_autoptr(CaseResult) again = measure_with(&worker, 0, NULL);
    worker_stop(&worker);
    assert_int_equal(variant_at(again, GENERIC)->checksum, PROOF_PASS);
}

TEST(a_case_that_does_not_fit_in_memory_is_skipped) {
    g_autoptr(Plan) plan = real_plan("load/global-dram/b128/throughput");
    case_of(plan)->data.copies <<= 16; // refused at once, so nobody else goes short
    g_autoptr(CaseResult) record = measure(plan, UNCOUNTED);
    assert_int_equal(variant_at(record, GENERIC)->verdict, VERDICT_SKIPPED);
    assert_contains(variant_at(record, GENERIC)->note, "out of memory");
}

// The other process is a worker of our own, which keeps its context.
TEST(an_idle_neighbour_disturbs_nothing) {
    g_autoptr(Plan) plan = real_plan("load/shared/b32/latency");
    struct worker other = {plan, 0, .timeout_s = 60};
    g_autoptr(CaseResult) alone = measure_with(&other, 0, NULL);
    g_autoptr(CaseResult) beside = measure(plan, UNCOUNTED);
    worker_stop(&other);
    assert_string_equal(other.unwatched, "");
    assert_int_equal(variant_at(alone, GENERIC)->disturbance, UNDISTURBED);
    assert_int_equal(variant_at(beside, GENERIC)->disturbance, UNDISTURBED);
}

// Launches kernels of a millisecond or so for ten seconds at most. Writes a byte once it has begun.
static void keep_busy(const struct plan *plan, int ready) {
    struct gpu *gpu = gpu_open(0, NULL);
    struct measurement m;
    struct launch launches[MAX_LAUNCHES];
    for (size_t i = 0; i < MAX_LAUNCHES; i++)
        launches[i] = (struct launch){.trips = 1000};
    measurement_init(&m, gpu, plan->cases, 0);
    bool ok = gpu && measurement_stage(&m, NULL) && write(ready, "", 1) == 1;
    for (const gint64 end = g_get_monotonic_time() + (gint64)10 * G_USEC_PER_SEC;
         ok && g_get_monotonic_time() < end;)
        ok = gpu_launch(gpu, launches, MAX_LAUNCHES, NULL);
    _exit(0);
}

TEST(a_busy_neighbour_is_caught) {
    g_autoptr(Plan) plan = real_plan("load/shared/b32/latency");
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    const pid_t neighbour = fork();
    if (neighbour == 0)
        keep_busy(plan, ready[1]);
    close(ready[1]);
    assert_int_equal(read(ready[0], &(char){0}, 1), 1);
    close(ready[0]);
    g_autoptr(CaseResult) beside = measure(plan, UNCOUNTED);
    kill(neighbour, SIGKILL);
    waitpid(neighbour, NULL, 0);
    assert_int_equal(variant_at(beside, GENERIC)->disturbance, DISTURBED_BY_PROCESS);
}

// The kernel is slow, not endless: it sleeps for about a millisecond 50 times.
TEST(a_worker_is_replaced_after_a_case_takes_too_long) {
    g_autoptr(Plan) plan = real_plan("load/shared/b32/latency");
    struct kernel *sound = plan->cases->kernels[GENERIC];
    break_kernel(plan, GENERIC, "@test ret;",
                 "@test ret; add.u32 scratch, zero, 50; SLEEP: nanosleep.u32 1000000;"
                 "sub.u32 scratch, scratch, 1; setp.gt.s32 test, scratch, 0; @test bra SLEEP;");
    struct worker worker = {plan, 0, .timeout_s = 1};
    g_autoptr(CaseResult) slow = measure_with(&worker, 0, NULL);
    assert_contains(variant_at(slow, GENERIC)->note, "did not answer within 1 s");
    assert_int_equal(variant_at(slow, GENERIC)->failure, FAILURE_TIMED_OUT);
    plan->cases->kernels[GENERIC] = sound;
    worker.timeout_s = 60;
    g_autoptr(CaseResult) again = measure_with(&worker, 0, NULL);
    worker_stop(&worker);
    assert_int_equal(variant_at(again, GENERIC)->checksum, PROOF_PASS);
}

TEST(a_fault_while_counting_is_blamed_on_the_kernel) {
    if (!real_gpu_counts())
        skip();
    g_autoptr(Plan) plan = real_plan("load/shared/b32/latency");
    break_kernel(plan, GENERIC, "@test ret;", TRAP);
    struct worker worker = {plan, 0, .timeout_s = 60};
    g_autoptr(GPtrArray) counted = counted_new(plan);
    assert_true(counting_run(&worker, (const bool[]){true}, counted, NULL, NULL, NULL));
    assert_string_equal(worker.counters_problem, "");
    assert_contains(variant_at(counted->pdata[0], GENERIC)->note, "CUDA_ERROR");
}

TEST(a_kernel_that_ptxas_refuses_leaves_its_twin_to_run) {
    g_autoptr(Plan) plan = real_plan("load/shared/b32/latency");
    break_kernel(plan, GENERIC, "@test ret;", "nonsense;");
    g_autoptr(CaseResult) record = measure(plan, UNCOUNTED);
    assert_int_equal(variant_at(record, GENERIC)->verdict, VERDICT_REJECTED);
    assert_int_equal(variant_at(record, EXPLICIT)->verdict, VERDICT_BASELINE);
}

#define RUN_CONTROLS(...) ADDRBENCH("run", "--filter=^control", "--no-counters", __VA_ARGS__)

static void assert_cut_short_beside(const char *earlier_file) {
    const char *earlier = read_text(earlier_file);
    assert_contains(ADDRBENCH("show", "latest").err, "INCOMPLETE");
    assert_string_equal(ADDRBENCH("export", get_text(parse_json(earlier), "id"), "--out=-").out,
                        earlier);
}

static bool has_results(const char *label) {
    const json_t *run = find_by(json_of(ADDRBENCH("runs", "--format=json")), "label", label);
    return run && strstr(ADDRBENCH("show", get_text(run, "id")).out, "load/shared");
}

TEST(a_signal_keeps_what_was_measured_and_the_earlier_runs) {
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    assert_exit(RUN_CONTROLS("--out=before.json"), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        const char *label = g_strsignal(signals[i]);
        const char *argv[] = {ADDRBENCH_PROGRAM, "run", "--no-counters", "--label", label, NULL};
        GPid pid = 0;
        int status = 0;
        assert_true(g_spawn_async(NULL, (char **)argv, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                                      G_SPAWN_STDERR_TO_DEV_NULL,
                                  NULL, NULL, &pid, NULL));
        while (!has_results(label))
            assert_int_equal(waitpid(pid, &status, WNOHANG), 0);
        kill(pid, signals[i]);
        assert_int_equal(waitpid(pid, &status, 0), pid);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
        assert_true(has_results(label));
        assert_cut_short_beside("before.json");
    }
}

// A limit on file size stands in for a full disk. It leaves room for the run's first cases.
TEST(a_full_disk_keeps_the_earlier_runs) {
#define RUN_LOADS "run", "--filter=^load/shared/b.*/throughput", "--no-counters"
    assert_exit(ADDRBENCH(RUN_LOADS, "--out=before.json"), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    struct stat database;
    assert_int_equal(stat("addrbench/results.db", &database), 0);
    g_autofree char *limit = g_strdup_printf("--fsize=%jd", (intmax_t)database.st_size + 8192);
    const char *limited[] = {"prlimit", limit, ADDRBENCH_PROGRAM, RUN_LOADS, NULL};
    assert_refused(run_program(limited), 2, "database");
    assert_cut_short_beside("before.json");
}

TEST(a_half_written_cache_entry_never_reaches_the_gpu) {
    g_autofree char *here = g_get_current_dir();
    g_setenv("XDG_CACHE_HOME", here, true);
    assert_exit(RUN_CONTROLS("--db=results.db"), 0);
    glob_t entries;
    assert_int_equal(glob("addrbench/*", 0, NULL, &entries), 0);
    for (size_t i = 0; i < entries.gl_pathc; i++)
        assert_int_equal(truncate(entries.gl_pathv[i], 5000), 0);
    globfree(&entries);
    assert_exit(RUN_CONTROLS("--db=results.db"), 0);
}

TEST(the_recorded_gpu_is_the_one_that_cuda_was_pointed_at) {
    g_setenv("CUDA_VISIBLE_DEVICES", real_gpu.uuid, true);
    assert_exit(RUN_CONTROLS("--out=run.json"), 0);
    assert_string_equal(get_text(parse_json(read_text("run.json")), "uuid"), real_gpu.uuid);
    assert_refused(ADDRBENCH("run", "--device=1"), 3, "no device 1");
}

// An argument such as "*neighbour*" selects tests.
int main(int argc, char **argv) {
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    if (!real_gpu_found())
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_worker_is_replaced_after_a_kernel_faults),
        IN_SCRATCH(a_case_that_does_not_fit_in_memory_is_skipped),
        IN_SCRATCH(an_idle_neighbour_disturbs_nothing),
        IN_SCRATCH(a_busy_neighbour_is_caught),
        IN_SCRATCH(a_worker_is_replaced_after_a_case_takes_too_long),
        IN_SCRATCH(a_fault_while_counting_is_blamed_on_the_kernel),
        IN_SCRATCH(a_kernel_that_ptxas_refuses_leaves_its_twin_to_run),
        IN_SCRATCH(a_signal_keeps_what_was_measured_and_the_earlier_runs),
        IN_SCRATCH(a_full_disk_keeps_the_earlier_runs),
        IN_SCRATCH(a_half_written_cache_entry_never_reaches_the_gpu),
        IN_SCRATCH(the_recorded_gpu_is_the_one_that_cuda_was_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
