// The PTX reader and rewriter, on hand-written forms and on what compilers emit.
#include "code/assembler.h"
#include "code/formats.h"
#include "code/image.h"
#include "code/ptx_mend.h"
#include "code/tally.h"
#include "tests/fixtures/scan/support.h"
#include "twin/watch.h"

#define FORMS (SOURCE_DIRECTORY "/tests/fixtures/twin/forms.ptx")

enum { SITES_IN_FORMS = 15, MUTATIONS = 3000 };

static struct ptx_module *must_read(const char *text) {
    g_autoptr(GError) error = NULL;
    struct ptx_module *module = ptx_read(text, &error);
    if (!module)
        fail_msg("%s", error->message);
    return module;
}

// The first of the spaces that each site allows.
static char *rewrite_for(const struct ptx_kernel *kernel, enum space first, enum space second) {
    g_autofree enum space *spaces = g_new(enum space, kernel->sites->len);
    for (unsigned i = 0; i < kernel->sites->len; i++)
        spaces[i] = ptx_site_allows(ptx_site_at(kernel, i), first)    ? first
                    : ptx_site_allows(ptx_site_at(kernel, i), second) ? second
                                                                      : SPACE_GENERIC;
    return ptx_mend(kernel, NULL, (struct ptx_rewrite){.spaces = spaces, .borrows = true});
}

static void count_generic(const struct section *section, void *count) {
    for (int i = 0; i < section->length; i++) {
        const struct opcode *opcode = opcode_find(section->code[i].opcode);
        *(unsigned *)count +=
            opcode && opcode->space == SPACE_GENERIC && opcode_touches_memory(opcode);
    }
}

static unsigned generic_in_machine_code(const char *text) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Toolchain) tools = toolchain_open(NULL, &error);
    struct assembly assembly = {0};
    if (!tools || !assemble(tools, 90, text, &assembly, &error))
        fail_msg("%s\n%s", error->message, text);
    unsigned count = 0;
    sass_read(assembly.listing, count_generic, &count);
    assembly_clear(&assembly);
    return count;
}

TEST(statements_are_found_however_they_are_laid_out) {
    g_autoptr(PtxModule) module = must_read(read_text(FORMS));
    assert_int_equal(module->target.arch, 90);
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "forms");
    assert_int_equal(kernel->sites->len, SITES_IN_FORMS);
    const struct ptx_statement *load = ptx_site_at(kernel, 0)->statement;
    assert_int_equal(load->line, 23);
    assert_int_equal(load->operand_count, 2);
    assert_string_equal(load->operands[1], "[p+16]");
    assert_string_equal(ptx_site_at(kernel, 1)->statement->guard, "!odd");
    assert_string_equal(ptx_site_at(kernel, 3)->statement->opcode, "ld.relaxed.gpu.u32");
    assert_string_equal(ptx_site_at(kernel, 5)->statement->opcode, "red.add.f32");
    assert_string_equal(ptx_site_at(kernel, SITES_IN_FORMS - 1)->function->name, "fetch");
    assert_null(ptx_kernel_new(module, "absent"));
}

TEST(a_location_leads_through_its_callers_to_files_named_later) {
    g_autoptr(PtxModule) module = must_read(read_text(FORMS));
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "forms");
    const struct location *location = ptx_site_at(kernel, 1)->statement->location;
    assert_int_equal(location->line, 99);
    assert_string_equal(location->caller->file, "/src/helper.h");
    assert_string_equal(location->caller->caller->file, "/home/José/a;b.cu");
    assert_null(location->caller->caller->caller);
    assert_null(ptx_site_at(kernel, SITES_IN_FORMS - 1)->statement->location);
}

TEST(a_kernel_takes_only_what_it_needs_and_borrows_its_variables) {
    g_autoptr(PtxModule) module = must_read(read_text(FORMS));
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "forms");
    g_autofree char *text = ptx_rewrite(kernel, &(struct ptx_rewrite){.borrows = true});
    assert_lacks(text, "unused");
    assert_lacks(text, "[counter");
    assert_contains(text, "[" PTX_BORROWED "counter]");
    assert_true(generic_in_machine_code(text) > 0);
}

TEST(every_space_that_a_site_allows_assembles) {
    g_autoptr(PtxModule) module = must_read(read_text(FORMS));
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "forms");
    g_autofree char *shared = rewrite_for(kernel, SPACE_SHARED, SPACE_GLOBAL);
    g_autofree char *global = rewrite_for(kernel, SPACE_GLOBAL, SPACE_SHARED);
    assert_int_equal(generic_in_machine_code(shared), 0);
    assert_int_equal(generic_in_machine_code(global), 0);
    static const enum space others[] = {SPACE_LOCAL, SPACE_CONST, SPACE_CLUSTER};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *text = rewrite_for(kernel, others[i], SPACE_GLOBAL);
        g_autofree char *wanted = g_strdup_printf("ld.v4.f32.%s ", space_name(others[i]));
        assert_contains(text, wanted);
        generic_in_machine_code(text);
    }
}

static void must_assemble(int arch, const char *text) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Toolchain) tools = toolchain_open(NULL, &error);
    struct assembly assembly = {0};
    if (!assemble_unlisted(tools, arch, text, &assembly, &error))
        fail_msg("%s\n%s", error->message, text);
    assembly_clear(&assembly);
}

TEST(names_are_scoped_and_every_form_of_address_assembles) {
    g_autoptr(PtxModule) module =
        must_read(read_text(SOURCE_DIRECTORY "/tests/fixtures/twin/names.ptx"));
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "names");
    g_autoptr(Trace) trace = trace_new(module, kernel->entry);
    static const enum space spaces[] = {SPACE_SHARED, SPACE_SHARED, SPACE_GLOBAL, SPACE_GLOBAL,
                                        SPACE_SHARED};
    assert_int_equal(kernel->sites->len, G_N_ELEMENTS(spaces));
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(
            value_spaces(trace_address(trace, ptx_site_at(kernel, i)->statement).address),
            IN(spaces[i]));
    g_autofree char *twin = ptx_mend(kernel, trace, (struct ptx_rewrite){spaces, .borrows = true});
    g_autofree char *watch = watch_module(kernel, 32, false);
    assert_int_equal(generic_in_machine_code(twin), 0);
    must_assemble(90, watch);
    assert_contains(twin, "cvt.f32.f16 f, low;");
    assert_contains(watch, "mov.u64 %addrbench_1, tile;\n\tcvta.shared.u64 %addrbench_1,");
    assert_lacks(twin, "st.global.u32 table");
}

TEST(a_bulk_store_names_the_blocks_own_shared_memory) {
    if (!toolkit_has("sm_100"))
        skip();
    g_autoptr(PtxModule) module =
        must_read(".version 8.6\n.target sm_100\n.entry k(.param .u64 a) { .reg .b64 p; "
                  "ld.param.u64 p, [a]; st.bulk.weak [p], 64, 0; }");
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "k");
    g_autofree char *twin = rewrite_for(kernel, SPACE_SHARED, SPACE_GLOBAL);
    assert_contains(twin, ".shared::cta");
    must_assemble(100, twin);
}

static unsigned instructions_in(const char *text, const char *symbol) {
    g_autoptr(Toolchain) tools = toolchain_open(NULL, NULL);
    struct assembly assembly = {0};
    assert_true(assemble(tools, 90, text, &assembly, NULL));
    g_autoptr(GArray) tallies = tallies_of(assembly.listing, symbol);
    assembly_clear(&assembly);
    return tally_count(tallies, NULL);
}

TEST(a_space_named_at_its_cause_gives_the_code_of_the_fix_in_the_source) {
    static const char symbol[] = "_Z5tallyPKjPj";
    NVCC("-ptx", "-arch=sm_90", (SOURCE_DIRECTORY "/examples/twin/tally.cu"));
    NVCC("-ptx", "-arch=sm_90", "-DFIXED", (SOURCE_DIRECTORY "/examples/twin/tally.cu"), "-o",
         "fixed.ptx");
    g_autoptr(PtxModule) module = must_read(read_text("tally.ptx"));
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, symbol);
    g_autofree enum space *spaces = g_new(enum space, kernel->sites->len);
    for (unsigned i = 0; i < kernel->sites->len; i++)
        spaces[i] = SPACE_SHARED;
    const struct ptx_rewrite how = {spaces, .aligned_window = true};
    g_autofree char *at_cause = ptx_mend(kernel, NULL, how);
    g_autofree char *at_access = ptx_rewrite(kernel, &how);
    const unsigned fixed = instructions_in(read_text("fixed.ptx"), symbol);
    assert_true(instructions_in(at_cause, symbol) <= fixed + 2);
    assert_true(instructions_in(at_access, symbol) > fixed + 10);
}

TEST(a_pointer_that_may_be_null_keeps_its_tests) {
    g_autoptr(PtxModule) module = must_read(
        ".version 8.0\n.target sm_90\n.shared .b8 tile[64];\n.entry k() { .reg .b64 t, p; .reg "
        ".pred a, b, c; cvta.shared.u64 t, tile; setp.eq.u32 a, %tid.x, 0; selp.b64 p, t, 0, a;"
        "isspacep.shared b, p; isspacep.shared c, t; @b st.u32 [p], 1; @c st.u32 [t+4], 1; }");
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "k");
    g_autofree char *twin = rewrite_for(kernel, SPACE_SHARED, SPACE_GLOBAL);
    assert_contains(twin, "selp.b64 p, t, 0, a;");
    assert_contains(twin, "isspacep.shared b, p;");
    assert_contains(twin, "mov.pred c, 1;");
}

TEST(a_cubin_for_one_architecture_alone_may_come_from_plain_ptx) {
    static const char *const builds[][2] = {
        {"-gencode=arch=compute_90,code=[sm_90a,compute_90]", ""},
        {"-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "a"}};
    write_text("k.cu", "__global__ void k() {}");
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        NVCC("-fatbin", builds[i][0], "-gencode=arch=compute_80,code=compute_80", "k.cu");
        g_autoptr(Container) container = container_open("k.fatbin", "k.fatbin", NULL);
        const struct image *ptx = module_ptx(container, 0, 90, 90);
        assert_true(ptx && ptx->form == IMAGE_PTX && ptx->arch == 90);
        assert_string_equal(ptx->suffix, builds[i][1]);
    }
}

TEST(windows_line_ends_and_a_byte_order_mark_change_nothing) {
    g_autoptr(GString) saved = g_string_new(read_text(FORMS));
    g_string_replace(saved, "\n", "\r\n", 0);
    g_string_prepend(saved, "\xef\xbb\xbf");
    g_autoptr(PtxModule) module = must_read(saved->str);
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "forms");
    assert_int_equal(kernel->sites->len, SITES_IN_FORMS);
    assert_true(module->target.arch == 90 && !*module->target.suffix);
    assert_int_equal(ptx_site_at(kernel, 0)->statement->line, 23);
}

TEST(text_that_is_no_whole_ptx_is_refused_with_its_line) {
#define HEAD ".version 8.0\n.target sm_80\n"
    static const char *const bad[][2] = {
        {"", "line 1: PTX starts with"},
        {"\n#include <x>\nint main() {}", "line 3: PTX starts with"},
        {HEAD ".entry k() {\n ret;\n", "line 3: the text ends inside k"},
        {HEAD ".entry k() {\n ret\n}", "line 4: a statement has no semicolon"},
        {HEAD ".global .u32 x", "line 3: this is not a whole declaration"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(ptx_read(bad[i][0], &error));
        assert_contains(error->message, bad[i][1]);
    }
}

static void mutate(GString *text, GRand *random) {
    static const char characters[] = "{}[]();:,.\"\\/*@!%+-= \n0a\xff";
    const int at = g_rand_int_range(random, 0, (int)text->len);
    const int length = g_rand_int_range(random, 1, MIN(40, (int)text->len - at) + 1);
    g_autofree char *piece = g_strndup(text->str + at, (size_t)length);
    const int kind = g_rand_int_range(random, 0, 20);
    if (kind < 12)
        text->str[at] = characters[g_rand_int_range(random, 0, sizeof characters - 1)];
    else if (kind < 15)
        g_string_erase(text, at, length);
    else if (kind < 19)
        g_string_insert(text, g_rand_int_range(random, 0, (int)text->len), piece);
    else
        g_string_truncate(text, (size_t)at);
}

TEST(a_mutated_module_is_refused_or_rewritten_and_never_crashes) {
    const char *original = read_text(FORMS);
    g_autoptr(GRand) random = g_rand_new_with_seed(12);
    unsigned rewritten = 0;
    for (int i = 0; i < MUTATIONS; i++) {
        g_autoptr(GString) text = g_string_new(original);
        for (int k = 0; k <= i % 4 && text->len; k++)
            mutate(text, random);
        g_autoptr(GError) error = NULL;
        g_autoptr(PtxModule) module = ptx_read(text->str, &error);
        assert_true(!module != !error);
        g_autoptr(PtxKernel) kernel = module ? ptx_kernel_new(module, "forms") : NULL;
        g_autofree char *twin = kernel ? rewrite_for(kernel, SPACE_SHARED, SPACE_GLOBAL) : NULL;
        rewritten += twin != NULL;
    }
    assert_in_range(rewritten, MUTATIONS / 4, MUTATIONS - MUTATIONS / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(statements_are_found_however_they_are_laid_out),
        IN_SCRATCH(a_location_leads_through_its_callers_to_files_named_later),
        IN_SCRATCH(a_kernel_takes_only_what_it_needs_and_borrows_its_variables),
        IN_SCRATCH(every_space_that_a_site_allows_assembles),
        IN_SCRATCH(names_are_scoped_and_every_form_of_address_assembles),
        IN_SCRATCH(a_bulk_store_names_the_blocks_own_shared_memory),
        IN_SCRATCH(a_space_named_at_its_cause_gives_the_code_of_the_fix_in_the_source),
        IN_SCRATCH(a_pointer_that_may_be_null_keeps_its_tests),
        IN_SCRATCH(a_cubin_for_one_architecture_alone_may_come_from_plain_ptx),
        IN_SCRATCH(windows_line_ends_and_a_byte_order_mark_change_nothing),
        IN_SCRATCH(text_that_is_no_whole_ptx_is_refused_with_its_line),
        IN_SCRATCH(a_mutated_module_is_refused_or_rewritten_and_never_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
