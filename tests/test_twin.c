// `twin` and its real agent and worker, around tests/scripted/cuda_driver.c, whose times are
// invented.
#include "base/tool.h"
#include "code/ptx_link.h"
#include "tests/support/support.h"
#include "twin/needs.h"

#include <glib/gstdio.h>
#include <signal.h>

#define FIXTURE(name) (SOURCE_DIRECTORY "/tests/fixtures/twin/" name)
#define STIR FIXTURE("stir.ptx")
#define PROGRAM (BUILD_DIRECTORY "/tests/bin/scripted-program")
#define AGENT (BUILD_DIRECTORY "/lib/addrbench/libaddrbench-twin.so")
#define RUN(...) run_program((const char *[]){__VA_ARGS__, NULL})
// Without the published runs, which each new database would copy.
#define TWIN(...) SCRIPTED("twin", __VA_ARGS__)

// Whatever else happens, the program's output comes first and is its own.
static const char *twin_of(const char *code, int status) {
    const struct outcome outcome = assert_exit(TWIN("--", PROGRAM, code), status);
    assert_true(g_str_has_prefix(outcome.out, "checksum 26\n"));
    return outcome.out;
}

static const json_t *stored_row(void) {
    return json_array_get(json_of(ADDRBENCH("show", "twin", "--format=json")), 0);
}

// With its lines, the cubin would carry its PTX.
static void assemble_to(const char *ptx, const char *cubin) {
    g_autofree char *ptxas = tool_find("ptxas");
    write_text("bare", RUN("grep", "-Ev", "\\.(loc|file)\\b", ptx).out);
    assert_exit(RUN(ptxas, "-arch=sm_90", "bare", "-o", cubin), 0);
}

static void write_changed(const char *path, const char *from, const char *to) {
    g_autoptr(GString) text = g_string_new(read_text(STIR));
    assert_true(g_string_replace(text, from, to, 0));
    write_text(path, text->str);
}

TEST(a_gain_is_reported_with_its_lines_code_and_fix) {
    assert_string_equal(RUN(PROGRAM, STIR).out, "checksum 26\n");
    const char *out = twin_of(STIR, 0);
    assert_contains(out, "100.0% of the GPU time, in 3 launches");
    assert_contains(out, "100.0 µs as built, 50.0 µs as a twin");
    assert_contains(out, "generic is slower, at 2.000 times");
    assert_contains(out, "1 ST + 1 LD → 1 STS + 1 LDS");
    assert_contains(out, "/src/stir.cu:4");
    assert_contains(out, "__cvta_generic_to_shared");
    assert_contains(
        out, "A fix would save 50.0% (49.8 to 50.1) of the program's 300.0 µs on the GPU.\n");
    assert_near(get_number(stored_row(), "saving"), 0.5, 1e-6);
}

TEST(what_rebuilding_gains_is_not_credited_to_addressing) {
    script("CONTROL_NS", "50000");
    const char *out = twin_of(STIR, 0);
    assert_contains(out, "That difference is the assembler's");
    assert_contains(out, "would save nothing: at most 0.1");
    assert_lacks(out, "__cvta");
    script("CONTROL_NS", "160000");
    script("TWIN_NS", "80000");
    twin_of(STIR, 0);
    assert_near(get_number(stored_row(), "saving"), 0.2, 1e-6);
}

TEST(a_twin_or_control_that_leaves_other_memory_is_invalid_and_does_no_harm) {
    script("WRONG", "twin");
    assert_contains(twin_of(STIR, 0), "INVALID: the twin leaves other memory");
    script("WRONG", "control");
    const char *out = twin_of(STIR, 0);
    assert_contains(out, "INVALID: merely rebuilt");
    assert_contains(out, "What a fix would save is unknown");
    script("WRONG", "none");
    script("FAULTS", "twin");
    assert_contains(twin_of(STIR, 0), "INVALID: the twin faults");
}

TEST(what_cannot_be_replayed_never_reads_as_nothing_to_gain) {
    static const char *const scenes[][3] = {
        {"MEMORY", "unknown", "its replay faulted"},
        {"HITS", "global", "no site that ran can be"},
        {"EFFECT", "none", "nothing proves its twin"},
        {"TAKEN", "4096", "could not be had again"},
        {"NO_GPU", "yes", "the driver refused a step (cuInit"},
        {"FAULTS", "control", "its replay faulted"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        g_autofree char *variable = g_strconcat("SCRIPTED_", scenes[i][0], NULL);
        script(scenes[i][0], scenes[i][1]);
        const char *out = assert_exit(TWIN("--", PROGRAM, STIR), 0).out;
        assert_contains(out, "NOT MEASURED");
        assert_contains(out, scenes[i][2]);
        assert_contains(out, "remedy");
        assert_lacks(out, "save nothing");
        assert_true(json_is_null(json_object_get(stored_row(), "saving")));
        g_unsetenv(variable);
    }
}

TEST(memory_that_never_repeats_proves_nothing) {
    script("EFFECT", "varies");
    assert_contains(TWIN("--", PROGRAM, STIR).out, "none that repeats, so nothing proves its twin");
}

TEST(sites_that_never_ran_are_free_only_in_the_launches_that_were_watched) {
    script("HITS", "none");
    script("LAUNCHES", "5");
    const char *out = assert_exit(TWIN("--", PROGRAM, STIR), 0).out;
    assert_contains(out, "left generic: never ran");
    assert_contains(out, "60.0% of its time is in launches that were not watched");
    assert_contains(out, "For 60.0% of the GPU time the gain is unknown");
}

TEST(a_call_through_a_pointer_is_never_said_to_be_free) {
    g_autofree char *nvcc = tool_find("nvcc");
    assert_exit(RUN(nvcc, "-arch=sm_90", "-ptx", FIXTURE("function_pointer.cu"), "-o", "a.ptx"), 0);
    assemble_to("a.ptx", "a.cubin");
    assert_contains(twin_of("a.ptx", 0), "NOT MEASURED: it calls a virtual function");
    assert_lacks(twin_of("a.cubin", 0), "save nothing");
}

// The fill sets the flag that makes the sites global, so they are only if it ran first.
TEST(a_graphs_kernel_is_replayed_after_the_nodes_that_it_depends_on) {
    script("GRAPH", "yes");
    script("HITS", "global");
    script("LAUNCHES", "1");
    assert_contains(assert_exit(TWIN("--", PROGRAM, STIR), 0).out, "global × 64");
    assert_string_equal(get_text(stored_row(), "state"), "measured");
}

TEST(a_free_waits_for_the_copy_and_a_copy_that_never_came_is_no_recording) {
    script("COPIES", "late");
    script("LAUNCHES", "1");
    assert_contains(TWIN("--", PROGRAM, STIR).out, "ended before its input was copied");
    script("MEMORY", "freed");
    assert_contains(TWIN("--", PROGRAM, STIR).out, "generic is slower");
}

TEST(no_room_for_a_recording_costs_only_that_result) {
    script("SPARE_MIB", "4");
    assert_contains(ADDRBENCH("twin", "--memory=1", "--", PROGRAM, STIR).out,
                    "no room in the host's memory");
    const char *limited = "ulimit -f 1024; exec \"$@\"";
    const struct outcome outcome =
        RUN("sh", "-c", limited, "sh", ADDRBENCH_PROGRAM, "twin", "--", PROGRAM, STIR);
    assert_contains(assert_exit(outcome, 0).out, "checksum 26");
    assert_contains(outcome.out, "no room in the host's memory");
}

// The database has no room either, and the result is printed all the same.
TEST(a_recording_that_cannot_be_written_costs_only_that_result) {
    const char *limited = "ulimit -S -f 1024; exec \"$0\" twin -- sh -c 'ulimit -S -f unlimited; "
                          "exec \"$@\"' sh \"$@\"";
    const char *out = RUN("sh", "-c", limited, ADDRBENCH_PROGRAM, PROGRAM, STIR).out;
    assert_true(g_str_has_prefix(out, "checksum 26\n"));
    assert_contains(out, "its recording could not be written (File too large)");
}

TEST(ptx_that_did_not_make_the_running_code_says_nothing_of_it) {
    g_autofree char *nvcc = tool_find("nvcc");
    assert_exit(RUN(nvcc, "-gencode=arch=compute_90,code=sm_90",
                    "-gencode=arch=compute_80,code=compute_80", "-fatbin",
                    FIXTURE("hopper_only.cu"), "-o", "a.fatbin"),
                0);
    script("GRAPH", "yes");
    assert_lacks(assert_exit(TWIN("--", PROGRAM, "a.fatbin"), 0).out, "save nothing");
    assert_near(get_number(stored_row(), "generic_instructions"), 2, 0);
}

TEST(a_replay_that_is_far_from_the_program_says_so) {
    script("SEEN_NS", "125000");
    assert_contains(twin_of(STIR, 0), "took 125.0 µs in the program, and its replay 20% less");
    script("SEEN_NS", "103000");
    assert_lacks(twin_of(STIR, 0), "caution");
}

static long size_of(const char *path) {
    GStatBuf facts;
    assert_int_equal(g_stat(path, &facts), 0);
    assert_int_equal(facts.st_mode & 077, 0);
    return facts.st_size;
}

TEST(recordings_are_private_hold_what_is_unchanged_once_and_are_kept_only_on_request) {
    assert_true(directory_create("temporary", NULL));
    assert_exit(RUN("env", "TMPDIR=temporary", ADDRBENCH_PROGRAM, "twin", "--", PROGRAM, STIR), 0);
    assert_int_equal(g_rmdir("temporary"), 0);
    assert_exit(TWIN("--record=kept", "--", PROGRAM, STIR), 0);
    assert_in_range(size_of("kept/memory"), 1 << 20, (1 << 20) + 1000);
    assert_true(size_of("kept") && size_of("kept/recordings.json"));
    assert_refused(TWIN("--record=kept", "--", "touch", "ran"), 2, "new or empty folder");
}

TEST(recordings_are_replayed_later_and_compared_across_gpus) {
    assert_exit(TWIN("--record=kept", "--", PROGRAM, STIR), 0);
    const char *first = get_text(stored_row(), "id");
    script("GPU", "Another GPU");
    script("BUILT_NS", "400000");
    script("CONTROL_NS", "400000");
    script("TWIN_NS", "100000");
    const char *out = assert_exit(TWIN("--replay", "kept"), 0).out;
    assert_contains(out, "generic is slower, at 4.000 times");
    assert_contains(out, "The program ran on the Scripted GPU");
    assert_contains(out, "A fix would save 75.0");
    assert_lacks(out, "caution");
    out = assert_exit(ADDRBENCH("compare", first, "twin"), 0).out;
    assert_contains(out, "100.0 µs → 400.0 µs");
    const json_t *row =
        json_array_get(json_of(ADDRBENCH("compare", first, "twin", "--format=json")), 0);
    assert_string_equal(get_text(row, "penalty"), "changed");
    assert_true(json_is_null(json_object_get(row, "launch_ns_after")));
    assert_refused(ADDRBENCH("compare", first, "h100"), 2, "with one other twin result");
    assert_refused(ADDRBENCH("compare", first, "twin", "--strict"), 2, "are for runs");
    script("NO_GPU", "yes");
    assert_refused(TWIN("--replay=kept"), 3, "cannot replay here");
}

TEST(a_rebuilt_binary_is_timed_with_the_same_proof) {
    assert_exit(TWIN("--record=kept", "--", PROGRAM, STIR), 0);
    assemble_to(STIR, "fixed.cubin");
    const char *out = assert_exit(TWIN("--replay=kept", "--with=fixed.cubin"), 0).out;
    assert_contains(out, "40.0 µs against 100.0 µs: the original is slower, at 2.500 times");
    assert_contains(out, "fixed.cubin did save 60.0");
    assert_near(get_number(stored_row(), "rebuilt_ratio"), 2.5, 1e-9);
    script("REBUILT_NS", "150000");
    assert_contains(TWIN("--replay=kept", "--with=fixed.cubin").out, "did add 50.0");
    static const char *const scenes[][2] = {{"WRONG", "it leaves other memory"},
                                            {"FAULTS", "its replay faulted"}};
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        script(scenes[i][0], "rebuilt");
        assert_exit(TWIN("--replay=kept", "--with=fixed.cubin"), 0);
        assert_contains(get_text(stored_row(), "rebuild_problem"), scenes[i][1]);
        assert_string_equal(get_text(stored_row(), "verdict"), "slower");
    }
    write_changed("other.ptx", "entry stir", "entry _Z4stirPji");
    assert_refused(TWIN("--replay=kept", "--with=other.ptx"), 2,
                   "stir: its parameters have changed: it is now stir(unsigned int*, int)");
    assert_refused(TWIN("--with=fixed.cubin", "--", "touch", "ran"), 2, "--with needs --replay");
}

TEST(a_damaged_recording_is_refused_by_name) {
    static const char *const damages[][2] = {
        {"truncate -s -1 copy/memory", "copy/memory is cut short"},
        {"truncate -s -1 copy/launch-*", "is cut short or damaged"},
        {"truncate -s -1 copy/code-*", "is cut short or damaged"},
        {"rm copy/launch-*", "is missing"},
        {"rm copy/recordings.json", "recordings.json is missing"},
        {"truncate -s 200 copy/recordings.json", "recordings.json"},
        {"sed -i '0,/version\": 1/s//version\": 99/' copy/recordings.json", "of format 99"},
    };
    assert_exit(TWIN("--record=kept", "--", PROGRAM, STIR), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        assert_exit(RUN("sh", "-c", "rm -rf copy; cp -r kept copy"), 0);
        assert_exit(RUN("sh", "-c", damages[i][0]), 0);
        assert_refused(TWIN("--replay=copy"), 2, damages[i][1]);
    }
}

TEST(an_older_driver_gets_the_parameters_from_the_ptx) {
    g_autoptr(PtxModule) module = ptx_read(
        ".version 8.0\n.target sm_90\n.entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b,\n"
        ".param .f32 c, .param .align 16 .b8 d[ 20 ], .param .u16 e) .maxntid 32 {\nret;\n}\n",
        NULL);
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "k");
    g_autoptr(GArray) parameters = kernel_parameters(kernel);
    static const struct parameter expected[] = {{0, 1}, {8, 8}, {16, 4}, {32, 20}, {52, 2}};
    assert_int_equal(parameters->len, G_N_ELEMENTS(expected));
    assert_memory_equal(parameters->data, expected, sizeof expected);
}

TEST(pythons_own_sitecustomize_still_runs_and_a_framework_offers_its_ptx) {
    assert_true(directory_create("own/triton/compiler", NULL));
    write_text("own/sitecustomize.py", "print('customised')\n");
    write_text("own/triton/__init__.py", "");
    write_text("own/triton/compiler/__init__.py", "");
    // A test double of Triton. The program takes over its process, and so its thread's number.
    write_text("own/triton/compiler/compiler.py",
               "import os, sys\n"
               "class CompiledKernel:\n"
               "    module, asm = None, {'ptx': open(sys.argv[2]).read()}\n"
               "    def _init_handles(self):\n"
               "        os.execv(sys.argv[1], [sys.argv[1], 'code.cubin'])\n");
    assemble_to(STIR, "code.cubin");
    const char *out =
        assert_exit(RUN("env", "PYTHONPATH=own", ADDRBENCH_PROGRAM, "twin", "--", "python3", "-uc",
                        "from triton.compiler.compiler import *; CompiledKernel()._init_handles()",
                        PROGRAM, STIR),
                    0)
            .out;
    assert_true(g_str_has_prefix(out, "customised\nchecksum 26\n"));
    assert_contains(out, "generic is slower");
}

TEST(a_torch_extension_that_would_lack_ptx_is_built_with_it_outside_the_users_cache) {
    static const char *const tries[][3] = {
        {"8.0 9.0a;12.0+PTX", "", "8.0+PTX 9.0a+PTX;12.0+PTX True\n8.0 9.0a;12.0+PTX\n"},
        {"9.0+PTX", "", "9.0+PTX False\n"},
        {"Hopper", "", "Hopper False\n"},
        {"9.0", ", 'mine'", "9.0 False\n"},
    };
    assert_true(directory_create("torch/utils", NULL));
    // A test double of PyTorch. Without its __init__.py, an installed PyTorch would be preferred.
    write_text("torch/__init__.py", "");
    write_text(
        "torch/utils/cpp_extension.py",
        "import os\n"
        "def load(name, build_directory=None):\n"
        "    print(os.getenv('TORCH_CUDA_ARCH_LIST'), os.path.isdir(build_directory or ''))\n"
        "load_inline = load\n");
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        g_autofree char *list = g_strconcat("TORCH_CUDA_ARCH_LIST=", tries[i][0], NULL);
        g_autofree char *code =
            g_strdup_printf("from torch.utils.cpp_extension import *; load('a'%s);"
                            "print(os.getenv('TORCH_CUDA_ARCH_LIST'))",
                            tries[i][1]);
        assert_contains(TWIN("--", "env", list, "python3", "-c", code).out, tries[i][2]);
    }
}

TEST(modules_that_were_compiled_apart_are_linked_into_one_that_assembles) {
    g_autofree char *nvcc = tool_find("nvcc");
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)ptx_free);
    const char *const sources[] = {FIXTURE("caller.cu"), FIXTURE("callee.cu")};
    for (unsigned i = 0; i < G_N_ELEMENTS(sources); i++) {
        assert_exit(RUN(nvcc, "-arch=sm_90", "-rdc=true", "-ptx", sources[i], "-o", "a.ptx"), 0);
        g_autofree char *text = ptx_own_names(read_text("a.ptx"), i);
        g_ptr_array_add(modules, ptx_read(text, NULL));
    }
    g_autoptr(PtxModule) linked = ptx_link(modules);
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(linked, "_Z6acrossPj");
    assert_int_equal(ptx_site_at(kernel, 0)->function->unit, 1);
    g_autofree char *module = ptx_rewrite(kernel, &(struct ptx_rewrite){.borrows = true});
    assert_contains(module, "$str_0_");
    assert_contains(module, "$str_1_");
    write_text("linked.ptx", module);
    assemble_to("linked.ptx", "linked.cubin");
}

TEST(an_earlier_output_never_passes_for_this_runs) {
    write_text("rows.json", "[\"of an earlier run\"]");
    assert_exit(TWIN("--output=rows.json", "--", "true"), 0);
    assert_string_equal(read_text("rows.json"), "");
}

TEST(a_kernel_without_ptx_is_told_from_one_without_generic_accesses) {
    write_changed("once.ptx", "st.u32 ", "st.shared.u32 ");
    g_autoptr(GString) clean = g_string_new(read_text("once.ptx"));
    g_string_replace(clean, "ld.u32 ", "ld.shared.u32 ", 0);
    write_text("clean.ptx", clean->str);
    assemble_to(STIR, "generic.cubin");
    assemble_to("clean.ptx", "clean.cubin");
    assert_contains(twin_of("generic.cubin", 0), "does not hold the PTX");
    assert_near(get_number(stored_row(), "generic_instructions"), 2, 0);
    g_autofree char *ptxas = tool_find("ptxas");
    assert_exit(RUN(ptxas, "-arch=sm_90", "-lineinfo", STIR, "-o", "lines.cubin"), 0);
    assert_contains(twin_of("lines.cubin", 0), "generic is slower");
    assert_contains(twin_of("clean.cubin", 0), "No generic access: 1 kernel");
    assert_contains(twin_of("clean.ptx", 0), "No generic access: 1 kernel");
}

TEST(supplied_ptx_is_used_only_if_it_is_certain_which) {
    assert_true(directory_create("cache", NULL));
    write_text("cache/a.ptx", read_text(STIR));
    assemble_to(STIR, "code.cubin");
    assert_contains(TWIN("--ptx=cache", "--", PROGRAM, "code.cubin").out, "generic is slower");
    write_changed("cache/b.ptx", "127", "128");
    assert_contains(TWIN("--ptx=cache", "--", PROGRAM, "code.cubin").out,
                    "several different kernels");
    assemble_to(STIR, "cache/a.cubin");
    assert_contains(TWIN("--ptx=cache", "--", PROGRAM, "code.cubin").out, "generic is slower");
}

TEST(the_programs_ending_is_ours_and_keeps_what_was_measured) {
    script("ENDING", "7");
    assert_contains(twin_of(STIR, 7), "The program exited with status 7.");
    script("ENDING", "crash");
    assert_contains(twin_of(STIR, 128 + SIGKILL), "generic is slower");
    assert_string_equal(get_text(stored_row(), "verdict"), "slower");
    script("ENDING", "quick");
    assert_contains(twin_of(STIR, 0), "in 3 launches");
    assert_lacks(twin_of(STIR, 0), "abruptly");
    script("ENDING", "hang");
    const char *out = assert_exit(TWIN("--timeout=1", "--", PROGRAM, STIR), 128 + SIGTERM).out;
    assert_contains(out, "stopped at --timeout");
    assert_contains(out, "in 3 launches");
}

TEST(an_interrupt_reaches_the_program_and_keeps_what_was_measured) {
    script("ENDING", "hang");
    const char *when_it_hangs =
        "mkfifo pipe; { read line; kill -INT $$; cat >rest; } <pipe & exec \"$@\" >pipe";
    assert_exit(
        RUN("sh", "-c", when_it_hangs, "sh", ADDRBENCH_PROGRAM, "twin", "--", PROGRAM, STIR),
        128 + SIGINT);
    assert_string_equal(get_text(stored_row(), "verdict"), "slower");
}

TEST(kernel_narrows_and_output_keeps_the_programs_stream_clean) {
    const struct outcome outcome =
        TWIN("--kernel=other", "--format=csv", "--output=rows.csv", "--", PROGRAM, STIR);
    assert_string_equal(assert_exit(outcome, 0).out, "checksum 26\n");
    assert_contains(outcome.err, "No kernel matches 'other'");
    assert_contains(outcome.err, "is unknown");
    assert_contains(read_text("rows.csv"), "stir,stir,unselected,3,");
    assert_contains(TWIN("--kernel= STIR ", "--format=md", "--", PROGRAM, STIR).out,
                    "- **verdict:** generic is slower");
}

TEST(a_program_that_cannot_be_traced_runs_as_usual) {
    const struct outcome plain = assert_exit(TWIN("--", "echo", "$HOME;", "--help", "--"), 0);
    assert_string_equal(plain.out, "$HOME; --help --\n");
    assert_contains(plain.err, "NOT MEASURED: no kernel was seen");
    script("SUBSCRIBED", "yes");
    assert_contains(assert_exit(TWIN("--", PROGRAM, STIR), 0).err, "uses CUPTI itself");
}

TEST(bad_usage_is_refused_before_the_program_runs) {
    write_text("empty.ptx", "nothing");
    assert_refused(TWIN("touch", "ran"), 2, "then --, then a program");
    assert_refused(TWIN("--"), 2, "then --, then a program");
    assert_refused(TWIN("--", "./absent"), 2, "cannot start ./absent");
    assert_refused(TWIN("--kernel=(", "--", "touch", "ran"), 2, "--kernel");
    assert_refused(TWIN("--timeout=soon", "--", "touch", "ran"), 2, "--timeout");
    assert_refused(TWIN("--ptx=empty.ptx", "--", "touch", "ran"), 2, "--ptx");
    assert_refused(TWIN("--output=absent/x", "--", "touch", "ran"), 2, "cannot write");
    write_text("a.db", "SQLite format 3");
    assert_refused(TWIN("--output=a.db", "--", "touch", "ran"), 2, "is a database");
    assert_refused(
        RUN("env", "CUDA_INJECTION64_PATH=x.so", ADDRBENCH_PROGRAM, "twin", "--", "touch", "ran"),
        2, "another tool");
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
}

TEST(a_result_is_cited_exported_imported_and_reported) {
    assert_refused(ADDRBENCH("show", "twin"), 2, "no twin result matches");
    assert_exit(TWIN("--", PROGRAM, STIR, "<b>50%_off"), 0);
    const char *id = get_text(stored_row(), "id");
    assert_contains(ADDRBENCH("runs", "--twins").out, id);
    assert_contains(ADDRBENCH("cite", id).out, "on the Scripted GPU (sm_90, ");
    assert_contains(ADDRBENCH("cite", "STI", "twin", "--format=bibtex").out, "50\\%\\_off");
    assert_refused(ADDRBENCH("cite", "other", id), 2, "no measured kernel");
    assert_contains(ADDRBENCH("export", id, "--out=twin.json").err, "It holds your code");
    assert_contains(read_text("twin.json"), "ld.u32.shared");
    assert_exit(ADDRBENCH("import", "twin.json", "twin.json", "--db=other.db"), 0);
    assert_string_equal(ADDRBENCH("show", id, "--db=other.db").out, ADDRBENCH("show", id).out);
    g_autoptr(GString) edited = g_string_new(read_text("twin.json"));
    g_string_replace(edited, " 50000.0", " 40000.0", 1);
    write_text("edited.json", edited->str);
    assert_refused(ADDRBENCH("import", "edited.json"), 2, "another result is stored");
    g_string_replace(edited, " 50000.0", " -1", 1);
    write_text("edited.json", edited->str);
    assert_refused(ADDRBENCH("import", "edited.json"), 2, "cannot have been measured");
    ADDRBENCH("report", id, "--out=report"); // it exits with 3 where there is no gnuplot
    assert_contains(read_text("report/index.html"), "&lt;b&gt;50%_off");
    assert_contains(read_text("report/report.md"), "generic is slower, at 2.000 times");
}

TEST(the_agent_exports_its_entry_point_alone_and_needs_only_libc) {
    const char *symbols = assert_exit(RUN("nm", "--dynamic", "--defined-only", AGENT), 0).out;
    assert_true(g_regex_match_simple("^\\w+ T InitializeInjection\n$", symbols, 0, 0));
    const char *headers = assert_exit(RUN("objdump", "-p", AGENT), 0).out;
    assert_false(g_regex_match_simple("NEEDED +(?! |lib(c|dl|pthread)\\.so|ld-linux)|RPATH|RUNPATH",
                                      headers, 0, 0));
}

int main(void) {
    if (!g_file_test(AGENT, G_FILE_TEST_EXISTS))
        return 77; // the toolkit has no CUPTI
    g_setenv("LD_LIBRARY_PATH", BUILD_DIRECTORY "/tests/libcupti.so.scripted", true);
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_gain_is_reported_with_its_lines_code_and_fix),
        IN_SCRATCH(what_rebuilding_gains_is_not_credited_to_addressing),
        IN_SCRATCH(a_twin_or_control_that_leaves_other_memory_is_invalid_and_does_no_harm),
        IN_SCRATCH(what_cannot_be_replayed_never_reads_as_nothing_to_gain),
        IN_SCRATCH(memory_that_never_repeats_proves_nothing),
        IN_SCRATCH(sites_that_never_ran_are_free_only_in_the_launches_that_were_watched),
        IN_SCRATCH(a_call_through_a_pointer_is_never_said_to_be_free),
        IN_SCRATCH(a_graphs_kernel_is_replayed_after_the_nodes_that_it_depends_on),
        IN_SCRATCH(a_free_waits_for_the_copy_and_a_copy_that_never_came_is_no_recording),
        IN_SCRATCH(no_room_for_a_recording_costs_only_that_result),
        IN_SCRATCH(a_recording_that_cannot_be_written_costs_only_that_result),
        IN_SCRATCH(ptx_that_did_not_make_the_running_code_says_nothing_of_it),
        IN_SCRATCH(a_replay_that_is_far_from_the_program_says_so),
        IN_SCRATCH(recordings_are_private_hold_what_is_unchanged_once_and_are_kept_only_on_request),
        IN_SCRATCH(recordings_are_replayed_later_and_compared_across_gpus),
        IN_SCRATCH(a_rebuilt_binary_is_timed_with_the_same_proof),
        IN_SCRATCH(a_damaged_recording_is_refused_by_name),
        cmocka_unit_test(an_older_driver_gets_the_parameters_from_the_ptx),
        IN_SCRATCH(pythons_own_sitecustomize_still_runs_and_a_framework_offers_its_ptx),
        IN_SCRATCH(a_torch_extension_that_would_lack_ptx_is_built_with_it_outside_the_users_cache),
        IN_SCRATCH(modules_that_were_compiled_apart_are_linked_into_one_that_assembles),
        IN_SCRATCH(an_earlier_output_never_passes_for_this_runs),
        IN_SCRATCH(a_kernel_without_ptx_is_told_from_one_without_generic_accesses),
        IN_SCRATCH(supplied_ptx_is_used_only_if_it_is_certain_which),
        IN_SCRATCH(the_programs_ending_is_ours_and_keeps_what_was_measured),
        IN_SCRATCH(an_interrupt_reaches_the_program_and_keeps_what_was_measured),
        IN_SCRATCH(kernel_narrows_and_output_keeps_the_programs_stream_clean),
        IN_SCRATCH(a_program_that_cannot_be_traced_runs_as_usual),
        IN_SCRATCH(bad_usage_is_refused_before_the_program_runs),
        IN_SCRATCH(a_result_is_cited_exported_imported_and_reported),
        IN_SCRATCH(the_agent_exports_its_entry_point_alone_and_needs_only_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
