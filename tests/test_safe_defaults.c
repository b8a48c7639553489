// With default settings, no command overwrites, exposes or silently drops what is the user's. Each
// test is of one kind of fault, and goes over every command that the kind applies to.
#include "tests/support/invented_run.h"

#include "base/parallel.h"
#include "base/tool.h"
#include "results/run_file.h"
#include "results/sql.h"
#include "results/store.h"

#include <glib/gstdio.h>
#include <sched.h>
#include <signal.h>

#define DATABASE "addrbench/results.db"
#define LOAD "load/shared/b32/latency"
#define RUN "run --no-counters --filter=^" LOAD "$"
#define TWIN(options) "twin " options " -- \"$PROGRAM\" \"$STIR\""

// Runs a line of shell, in which `ab` is the program with the published runs, and `scripted` the
// one with the scripted device.
G_GNUC_PRINTF(1, 2) static struct outcome shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *all = g_strconcat(
        "ab() { \"$AB\" \"$@\"; }; scripted() { \"$SCRIPTED\" \"$@\"; }; umask 022; ", line, NULL);
    return run_program((const char *[]){"sh", "-c", all, NULL});
}

static int mode_of(const char *path) {
    GStatBuf status;
    assert_int_equal(g_stat(path, &status), 0);
    return (int)(status.st_mode & 0777);
}

static const char *listing(void) {
    return shell("find . -type d | sort; find . -type f -exec cksum {} + | sort").out;
}

static void write_script(const char *path, const char *text) {
    g_autofree char *script = g_strconcat("#!/bin/sh\n", text, "\n", NULL);
    write_text(path, script);
    assert_int_equal(g_chmod(path, 0755), 0);
}

// Stand-ins for gnuplot, which is slow, and for Slurm, whose one job runs here and at once.
#define STAND_INS "PATH=$PWD/bin:$PATH; "
static void write_stand_ins(void) {
    assert_int_equal(g_mkdir("bin", 0777), 0);
    write_script("bin/gnuplot", "");
    write_script("bin/sinfo", "echo 'batch up gpu:invented:1'");
    write_script("bin/squeue", "");
    write_script("bin/sbatch",
                 "echo 1; while [ \"${1#-}\" != \"$1\" ]; do shift; done; sh \"$@\" >/dev/null");
}

// Runs 1 and 2, in which the case "b" becomes ten times dearer.
static void import_two_runs(void) {
    for (int i = 0; i < 2; i++) {
        struct run *run = invent_run((char)('1' + i));
        invent_controls(run);
        invent_case(run, LOAD, 10, 20);
        invent_case(run, "b", 10, i ? 200 : 20);
        import_run(run);
    }
}

// The first group of each match, ending with NULL.
static GStrv all_matches(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_free(found, false);
}

static GStrv all_commands(void) {
    GStrv commands = all_matches("^  ([a-z]+) ", ADDRBENCH("--help").out);
    assert_true(g_strv_length(commands) >= 16);
    return commands;
}

TEST(a_named_file_is_replaced_whole_or_not_at_all_and_keeps_its_mode) {
    static const char *const commands[] = {"export 111111 --out=mine", RUN " --out=mine",
                                           TWIN("--output=mine"), "export twin --out=mine",
                                           RUN " --benchmark_out=mine"};
    import_two_runs();
    assert_exit(shell("ln -s target mine"), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_exit(shell("echo precious > target; chmod 640 target; ln -f target old"), 0);
        assert_exit(shell("scripted %s", commands[i]), 0);
        assert_lacks(read_text("target"), "precious");
        assert_string_equal(read_text("old"), "precious\n"); // so it was not written in place
        assert_int_equal(mode_of("target"), 0640);
        assert_true(g_file_test("mine", G_FILE_TEST_IS_SYMLINK));
    }
    write_stand_ins();
    assert_exit(
        shell(STAND_INS "ab idioms --published --out=folder; ab report 111111 --out=folder"), 0);
    const char *before = listing();
    static const char *const too_large[] = {
        "export 111111 --out=mine", "export h100 --out=new.json.gz",
        "idioms --published --out=folder", "report 222222 --out=folder"};
    for (size_t i = 0; i < G_N_ELEMENTS(too_large); i++) {
        assert_refused(shell(STAND_INS "ulimit -f 2; ab %s", too_large[i]), 2, "File too large");
        assert_string_equal(listing(), before);
    }
}

TEST(in_a_named_folder_only_our_own_files_are_replaced) {
    static const char *const tries[][2] = {
        {"scripted report 1", "index.html"},
        {"scripted report 1", "report.md"},
        {"scripted report 1", "charts/style.gp"},
        {"scripted report 1", "charts/all.gp"},
        {"scripted report 1", "charts/headline.dat"},
        {"ab idioms --published", "nvcc.json"},
        {"scripted slurm --no-counters --filter=^control", "addrbench-job.sh"},
    };
    import_two_runs();
    write_stand_ins();
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        g_autofree char *path = g_strconcat("site/", tries[i][1], NULL);
        assert_exit(shell("rm -rf site; mkdir -p site/charts; echo precious > %s", path), 0);
        const char *before = listing();
        assert_refused(shell(STAND_INS "%s --out=site", tries[i][0]), 2, path);
        assert_string_equal(listing(), before);
        assert_exit(shell(STAND_INS "rm %s; %s --out=site", path, tries[i][0]), 0);
        assert_exit(shell(STAND_INS "chmod 640 %s; %s --out=site", path, tries[i][0]), 0);
        assert_int_equal(mode_of(path), 0640);
    }
}

// A stand-in for a tool sends the signal, so that it comes while there is a temporary folder.
TEST(temporary_files_go_on_every_way_out) {
    static const char *const commands[] = {"scan x.whl", "scan --ptxas=bin/ptxas \"$STIR\"",
                                           "sass --filter=^control --ptxas=bin/ptxas",
                                           RUN " --ptxas=bin/ptxas"};
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGKILL};
    assert_exit(shell("mkdir tmp bin; python3 -m zipfile -c x.whl \"$STIR\""), 0);
    g_autofree char *ptxas = tool_find("ptxas");
    g_autofree char *text = g_strdup_printf("case $* in *--version* | *--help*) exec '%s' \"$@\";; "
                                            "esac; touch left; kill -$SIGNAL $PPID",
                                            ptxas);
    write_script("bin/ptxas", text);
    write_script("bin/python3", text);
    for (size_t c = 0; c < G_N_ELEMENTS(commands); c++)
        for (size_t s = 0; s < G_N_ELEMENTS(signals); s++) {
            assert_exit(shell(STAND_INS "TMPDIR=$PWD/tmp XDG_CACHE_HOME=$PWD SIGNAL=%d exec env "
                                        "--default-signal \"$SCRIPTED\" %s",
                              signals[s], commands[c]),
                        128 + signals[s]);
            assert_int_equal(*shell("ls tmp").out != '\0', signals[s] == SIGKILL);
        }
    write_script("bin/gnuplot", "kill -USR1 $PPID");
    assert_exit(shell(STAND_INS "exec \"$AB\" report --out=tmp"), 128 + SIGUSR1);
    assert_exit(shell("TMPDIR=$PWD/tmp scripted scan x.whl"), 0);
    assert_string_equal(shell("ls -A tmp").out, "");
}

TEST(the_users_code_is_private_until_they_share_it) {
    static const char *const commands[] = {
        "run --no-counters --case=\"$CASE\" --out=own.json",
        "export latest --out=own.json.gz",
        "report latest --out=own",
        (TWIN("--output=twin.txt")),
        "export twin --out=twin.json",
        "report twin latest --out=twin",
        "import twin.json --db=other.db",
        "scan --explain \"$STIR\"",
    };
    write_stand_ins();
    assert_exit(shell("mkdir -p cache/addrbench"), 0); // as an older release left it
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_exit(shell(STAND_INS "XDG_CACHE_HOME=$PWD/cache scripted %s", commands[i]), 0);
    assert_string_equal(shell("find . -type f -perm /077 ! -path './bin/*'").out, "");
    assert_int_equal(mode_of("cache/addrbench"), 0700);
    assert_int_equal(g_chmod("other.db", 0664), 0);
    assert_exit(shell("ab import own.json --db=other.db && ab export h100 --out=public.json"), 0);
    assert_int_equal(mode_of("other.db"), 0664);
    assert_int_equal(mode_of("public.json"), 0644);
}

TEST(a_released_database_becomes_private_unless_its_mode_was_chosen) {
    static const int modes[][2] = {{0644, 0600}, {0664, 0664}, {0640, 0640}};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        const struct outcome outcome =
            shell("tar -xzf \"$SOURCE/tests/fixtures/scripted-schema-2.tar.gz\"; chmod %o "
                  "results.db; scripted import twin-*.json --db=results.db",
                  modes[i][0]);
        assert_int_equal(strstr(assert_exit(outcome, 0).err, "only you") != NULL, i == 0);
        assert_int_equal(mode_of("results.db"), modes[i][1]);
    }
}

// The files are sparse.
TEST(the_cache_is_bounded_and_keeps_what_was_used_last) {
#define ENTRY(digit) "addrbench/$(printf %%064d " #digit ")"
    assert_exit(shell("mkdir addrbench; truncate -s 300M " ENTRY(1) " " ENTRY(
                    2) " addrbench/other;"
                       "touch -d yesterday " ENTRY(1) "; touch -d '1 year ago' " ENTRY(3)),
                0);
    assert_exit(shell("XDG_CACHE_HOME=$PWD ab sass --filter=^control/shared/same"), 0);
    assert_string_equal(shell("ls addrbench | grep -E '^(00000000|other)' | tr -d 0").out,
                        "2\nother\n");
}

TEST(an_option_given_twice_adds_up_or_is_refused) {
    static const char *const adding[] = {"filter",    "kernel",     "exclude", "case",   "ptx",
                                         "partition", "constraint", "gres",    "sbatch", NULL};
    g_auto(GStrv) commands = all_commands();
    for (char **command = commands; *command; command++) {
        g_auto(GStrv) options = all_matches("^  --([a-z-]+)=", ADDRBENCH(*command, "--help").out);
        assert_true(g_strv_contains((const char **)options, "db"));
        for (char **option = options; *option; option++)
            if (!g_strv_contains(adding, *option))
                assert_refused(
                    shell("scripted %s --%s=1 --%s 2 -- true", *command, *option, *option), 2,
                    "takes one value, but was given '1' and '2'");
    }
    assert_refused(SCRIPTED("--db=a", "runs", "--db=b"), 2, "--db takes one value");
    assert_exit(SCRIPTED("runs", "--format=csv", "--format=csv"), 0);
}

TEST(every_pattern_counts_and_must_select_something) {
    static const char *const commands[] = {"ab list",
                                           "ab show h100",
                                           "ab summary h100",
                                           "ab sass",
                                           "ab compare h100 h200",
                                           "ab compare sm_80 sm_90 --all",
                                           "scripted run --no-counters"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *either = "--filter='^" LOAD "$|^store/shared/b32/throughput$'";
        const char *both = "--filter=^" LOAD "$ --filter=^store/shared/b32/throughput$";
        const char *expected = assert_exit(shell("%s %s", commands[i], either), 0).out;
        assert_string_equal(assert_exit(shell("%s %s", commands[i], both), 0).out, expected);
        assert_refused(shell("%s --filter=typo %s", commands[i], both), 2,
                       "no case matches 'typo'");
    }
    assert_refused(shell("scripted slurm --out=x --filter=typo --filter=load"), 2, "'typo'");
    assert_exit(shell("ab scan \"$STIR\" --kernel=stir --kernel='(z)\\1|stir' --max-generic=0"), 1);
    assert_refused(shell("ab scan \"$STIR\" --kernel=typo --kernel=stir --max-generic=9"), 2,
                   "matches 'typo'");
    const struct outcome twin = assert_exit(shell("ab " TWIN("--kernel=stir --kernel=typo")), 0);
    assert_contains(twin.out, "generic is slower");
    assert_contains(twin.err, "No kernel matches 'typo'");
}

TEST(a_gate_passes_only_what_the_user_meant_to_check) {
#define GATE(...) SCRIPTED("compare", "--fail-on-change=3", __VA_ARGS__)
    const char *reference =
        get_text(json_array_get(
                     json_of(shell("scripted " RUN " --format=json --db=a.db --out=ref.json")), 0),
                 "run");
    assert_exit(shell("SCRIPTED_RATIO=9 scripted " RUN " --db=a.db --out=regressed.json"), 0);
    const char *regressed = get_text(parse_json(read_text("regressed.json")), "id");
    assert_exit(shell("scripted " RUN " && scripted import ref.json"), 0);
    assert_exit(GATE(reference, "latest"), 0); // the run that was imported later is accounted for
    assert_exit(SCRIPTED("import", "regressed.json"), 0);
    assert_refused(GATE(reference, "latest"), 2, regressed);
    assert_exit(GATE(reference, regressed), 1);
    assert_refused(GATE(reference, reference), 2, "would check nothing");
    assert_refused(SCRIPTED("compare", "latest", "latest", "--strict"), 2, "the gate");
    import_two_runs();
    assert_exit(GATE("1111", "2222", "--filter=^b$", "--filter=load"), 1);
    struct run *older = invent_run('0'); // by its date, so the GPU's name does not pick it
    invent_case(older, LOAD, 10, 200);
    import_run(older);
    assert_refused(GATE("1111", "invented", "--filter=load"), 2, "run 000000000000 was imported");
}

TEST(a_command_that_only_reads_creates_nothing) {
    static const char *const uses[][2] = {
        {"list", ""},
        {"sass", "--filter=^control"},
        {"doctor", ""},
        {"runs", ""},
        {"summary", "h100"},
        {"show", ""},
        {"compare", "h100 h200"},
        {"cite", LOAD},
        {"export", "h100 --out=-"},
        {"scan", "\"$STIR\""},
        {"idioms", "--published"},
        {"report", "--out=report && rm -r report"},
    };
    static const char *const writers[] = {"run", "import", "slurm", "twin", "contribute", NULL};
    write_stand_ins();
    const char *before = listing();
    g_auto(GStrv) commands = all_commands();
    assert_int_equal(g_strv_length(commands), G_N_ELEMENTS(uses) + G_N_ELEMENTS(writers) - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        const bool reads_runs = i >= 3;
        assert_in_range(shell(STAND_INS "ab %s %s", uses[i][0], uses[i][1]).status, 0,
                        reads_runs ? 0 : 3);
        const char *said = shell(STAND_INS "ab %s --db=a/typo.db %s", uses[i][0], uses[i][1]).err;
        assert_int_equal(strstr(said, "a/typo.db does not exist") != NULL, reads_runs);
        assert_string_equal(listing(), before);
    }
}

TEST(an_open_query_makes_no_writer_lose_anything) {
    import_two_runs();
    write_stand_ins();
    write_run(invent_run('3'), "third.json");
    assert_int_equal(g_chmod(DATABASE, 0660), 0);
    sqlite3 *db = NULL;
    sqlite3_stmt *cursor = NULL;
    assert_int_equal(sqlite3_open(DATABASE, &db), SQLITE_OK);
    sqlite3_prepare_v2(db, "SELECT * FROM variants", -1, &cursor, NULL);
    assert_int_equal(sqlite3_step(cursor), SQLITE_ROW);
    const struct outcome outcome = shell(
        STAND_INS "scripted " RUN " --out=run.json & a=$!; scripted import third.json & b=$!;"
                  "scripted slurm --out=jobs --no-counters --filter=^control & c=$!; ab " TWIN(
                      "") " && wait $a && wait $b && wait $c");
    assert_refused(outcome, 0, "results.db-aside-");
    assert_string_equal(shell("stat -c %%a addrbench/*-aside-*").out, "660\n660\n660\n660\n");
    for (int round = 0; round < 2; round++) {
        assert_contains(assert_exit(SCRIPTED("show", "twin"), 0).out, "generic is slower");
        assert_exit(SCRIPTED("show", "333333333333"), 0);
        assert_string_equal(SCRIPTED("export", "latest", "--out=-").out, read_text("run.json"));
        sqlite3_reset(cursor);
        assert_contains(assert_exit(SCRIPTED("import", "third.json"), 0).out, "false");
        assert_string_equal(shell("ls addrbench").out, "results.db\n");
    }
    json_auto_t *rows =
        sql_query(db, "SELECT id FROM runs WHERE origin != 'published'", NULL, NULL);
    assert_int_equal(json_array_size(rows), 5);
    sqlite3_finalize(cursor);
    sqlite3_close(db);
}

TEST(a_query_that_opens_amid_a_run_costs_it_no_sample) {
    struct run *run = invent_run('1');
    run->complete = false;
    g_autoptr(Store) store = store_open(DATABASE, NULL);
    assert_true(store_put_case(store, run, 0, invent_case(run, "before", 1, 2), NULL));
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(DATABASE, &db), SQLITE_OK);
    assert_true(sql_script(db, "BEGIN; SELECT * FROM runs", NULL));
    assert_true(store_put_case(store, run, 5, invent_case(run, "during", 3, 4), NULL));
    run->complete = true;
    assert_true(store_put_run(store, run, NULL));
    sqlite3_close(db);
    g_autofree char *expected = run_file_text(run);
    assert_string_equal(SCRIPTED("export", "1", "--out=-").out, expected);
    import_run(invent_run('2'));
    assert_string_equal(shell("ls addrbench").out, "results.db\n");
    assert_string_equal(SCRIPTED("export", "1", "--out=-").out, expected);
}

TEST(an_imported_twin_result_says_so_and_its_date_is_a_time) {
#define EDIT(id, date)                                                                             \
    "sed 's/twin-[0-9a-f]*/twin-" id "/; s|\"date\": \".*\"|\"date\": \"" date "\"|' twin-*.json"  \
    " | scripted import -"
    assert_exit(shell("tar -xzf \"$SOURCE/tests/fixtures/scripted-schema-2.tar.gz\""), 0);
    assert_refused(shell(EDIT("000000000000", "29/12/2026")), 2, "\"date\" must look like");
    assert_exit(shell(EDIT("111111111111", "2001-01-01T23:00:00-05:00")), 0);
    assert_exit(shell(EDIT("222222222222", "2001-01-02T01:00:00Z")), 0);
    assert_contains(SCRIPTED("cite", "twin").out, "imported twin-111111111111 of 2001-01-02");
    assert_contains(SCRIPTED("show", "twin").err, "imported");
    assert_contains(SCRIPTED("runs", "--twins").out, "imported");
    assert_lacks(assert_exit(SCRIPTED("cite", "twin", "--db=results.db"), 0).out, "imported");
}

static void write_repeated(const char *head, const char *item, size_t count, const char *tail) {
    g_autoptr(GString) text = g_string_new(head);
    for (size_t i = 0; i < count; i++)
        g_string_append(text, item);
    write_text("large.json", g_string_append(text, tail)->str);
}

TEST(json_past_a_limit_is_refused_with_the_limit) {
    static const char *const heads[] = {
        "{\"format\":\"addrbench-run\",\"format_version\":2,\"cases\":[",
        "{\"format\":\"addrbench-twin\",\"format_version\":1,\"twin\":[", "[["};
    static const struct {
        const char *item;
        size_t count;
    } shapes[] = {{"[{},{},{}],", MAX_JSON_CONTAINERS / 4},
                  {"{\"a\":", 300000},
                  {"{\"a\":0,\"b\":0,\"c\":0,\"d\":0,\"e\":0,\"f\":0},", MAX_JSON_VALUES / 24 + 1}};
    for (size_t h = 0; h < G_N_ELEMENTS(heads); h++)
        for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++) {
            write_repeated(heads[h], shapes[s].item, shapes[s].count, "0]}");
            assert_refused(shell("scripted %s large.json", h < 2 ? "import" : "scan x --baseline"),
                           2, "than the limit of");
        }
}

TEST(a_baseline_may_have_any_number_of_rows) {
    const char *rows = assert_exit(shell("scripted scan \"$STIR\" --format=json"), 0).out;
    write_repeated(" [", "{\"function\": \"other\", \"arch\": \"sm_90\", \"generic\": 0} ,\r\n",
                   MAX_ITEMS + 1, rows + 1);
    assert_exit(shell("gzip -1 < large.json | scripted scan \"$STIR\" --baseline=/dev/stdin"), 0);
    assert_refused(shell("head -c -3 large.json > cut; scripted scan \"$STIR\" --baseline=cut"), 2,
                   "cut short");
    assert_exit(shell("echo '[ ]' > none; scripted scan \"$STIR\" --baseline=none"), 1);
}

static bool note_thread(unsigned index, void *threads, GError **error G_GNUC_UNUSED) {
    ((GThread **)threads)[index] = g_thread_self();
    g_usleep(20000);
    return true;
}

TEST(a_job_with_one_processor_runs_one_tool_at_a_time) {
    cpu_set_t all;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    GThread *threads[2];
    assert_int_equal(
        sched_getaffinity(0, sizeof all, &all) | sched_setaffinity(0, sizeof one, &one), 0);
    assert_true(parallel_for(2, note_thread, threads, NULL, NULL, NULL));
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_ptr_equal(threads[0], threads[1]);
}

int main(void) {
    g_setenv("AB", ADDRBENCH_PROGRAM, true);
    g_setenv("SOURCE", SOURCE_DIRECTORY, true);
    g_setenv("SCRIPTED", SCRIPTED_PROGRAM, true);
    g_setenv("PROGRAM", BUILD_DIRECTORY "/tests/bin/scripted-program", true);
    g_setenv("LD_LIBRARY_PATH", BUILD_DIRECTORY "/tests/libcupti.so.scripted", true);
    g_setenv("STIR", SOURCE_DIRECTORY "/tests/fixtures/twin/stir.ptx", true);
    g_setenv("CASE", SOURCE_DIRECTORY "/examples/case.ptx", true);
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_named_file_is_replaced_whole_or_not_at_all_and_keeps_its_mode),
        IN_SCRATCH(in_a_named_folder_only_our_own_files_are_replaced),
        IN_SCRATCH(temporary_files_go_on_every_way_out),
        IN_SCRATCH(the_users_code_is_private_until_they_share_it),
        IN_SCRATCH(a_released_database_becomes_private_unless_its_mode_was_chosen),
        IN_SCRATCH(the_cache_is_bounded_and_keeps_what_was_used_last),
        IN_SCRATCH(an_option_given_twice_adds_up_or_is_refused),
        IN_SCRATCH(every_pattern_counts_and_must_select_something),
        IN_SCRATCH(a_gate_passes_only_what_the_user_meant_to_check),
        IN_SCRATCH(a_command_that_only_reads_creates_nothing),
        IN_SCRATCH(an_open_query_makes_no_writer_lose_anything),
        IN_SCRATCH(a_query_that_opens_amid_a_run_costs_it_no_sample),
        IN_SCRATCH(an_imported_twin_result_says_so_and_its_date_is_a_time),
        IN_SCRATCH(json_past_a_limit_is_refused_with_the_limit),
        IN_SCRATCH(a_baseline_may_have_any_number_of_rows),
        IN_SCRATCH(a_job_with_one_processor_runs_one_tool_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
