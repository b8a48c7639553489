// The twins and watching copies of what real compilers emit. They are assembled, never run.
#include "base/tool.h"
#include "code/assembler.h"
#include "code/ptx_mend.h"
#include "code/sass_dictionary.h"
#include "tests/support/support.h"
#include "twin/watch.h"

#define RUN(...) assert_exit(run_program((const char *[]){__VA_ARGS__, NULL}), 0)
#define FIXTURE(name) (SOURCE_DIRECTORY "/tests/fixtures/twin/" name)
#define WHOLE (TEST_CACHE "/whole.cu") // at a lasting path, so that nvcc's answer is remembered

static Toolchain *tools;
static GPtrArray *twins; // the cubins that await their audit

static void refuse_generic(const struct section *section, void *unused G_GNUC_UNUSED) {
    for (int i = 0; i < section->length; i++)
        if (section->code[i].space == SPACE_GENERIC && section->code[i].bits)
            fail_msg("%s is left in %s", section->code[i].text, section->name);
}

// All at once, since nvdisasm is slow to start.
static void audit_twins(void) {
    g_autoptr(Dictionary) dictionary = dictionary_new(tools->nvdisasm);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct cubin_section));
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    FOR_EACH (GBytes, cubin, twins) {
        GArray *sections = cubin_sections(cubin, NULL);
        assert_true(sections && sections->len);
        g_ptr_array_add(kept, sections);
        g_array_append_vals(all, sections->data, sections->len);
    }
    FOR_EACH_IN (const struct cubin_section, section, all)
        dictionary_add(dictionary, "sm_90a", section);
    dictionary_list(dictionary);
    FOR_EACH_IN (const struct cubin_section, section, all)
        assert_true(dictionary_read(dictionary, "sm_90a", section, false, refuse_generic, NULL));
    g_ptr_array_set_size(twins, 0);
}

static void must_assemble(const char *name, const char *text, bool audited) {
    g_autoptr(GError) error = NULL;
    struct assembly assembly = {0};
    if (!assemble_unlisted(tools, 90, text, &assembly, &error))
        fail_msg("%s: %s", name, error->message);
    if (audited)
        g_ptr_array_add(twins, g_bytes_ref(assembly.cubin));
    assembly_clear(&assembly);
}

// As if each site had hit shared memory, or else global memory.
static void check_kernel(const struct ptx_kernel *kernel, bool audited) {
    g_autofree enum space *spaces = g_new(enum space, kernel->sites->len);
    for (unsigned i = 0; i < kernel->sites->len; i++)
        spaces[i] =
            ptx_site_allows(ptx_site_at(kernel, i), SPACE_SHARED) ? SPACE_SHARED : SPACE_GLOBAL;
    g_autofree char *twin =
        ptx_mend(kernel, NULL, (struct ptx_rewrite){.spaces = spaces, .borrows = true});
    g_autofree char *watch = watch_module(kernel, 32, true);
    must_assemble(kernel->entry->name, twin, audited);
    must_assemble(kernel->entry->name, watch, false);
}

// Returns how many kernels had sites.
static unsigned check_module(const char *path, bool audited) {
    g_autoptr(PtxModule) module = ptx_read(read_text(path), NULL);
    assert_non_null(module);
    unsigned count = 0;
    FOR_EACH (const struct ptx_symbol, symbol, module->symbols) {
        g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, symbol->name);
        if (symbol->kind == PTX_KERNEL && kernel && kernel->sites->len) {
            check_kernel(kernel, audited);
            count++;
        }
    }
    return count;
}

static unsigned check_source(const char *path, const char *option, bool audited) {
    g_autofree char *nvcc = tool_find("nvcc");
    RUN(nvcc, "-std=c++17", "-arch=sm_90", "-ptx", option, path, "-o", "module.ptx");
    return check_module("module.ptx", audited);
}

TEST(every_idioms_twin_has_no_generic_access_left) {
    const json_t *idioms = parse_json(read_text(SOURCE_DIRECTORY "/idioms/idioms.json"));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned count = 0;
    for (size_t i = 0; i < json_array_size(idioms); i++) {
        const json_t *idiom = json_array_get(idioms, i);
        const json_t *sources = json_object_get(idiom, "sources");
        if (!g_hash_table_add(seen, (char *)json_string_value(json_array_get(sources, 0))))
            continue;
        g_autoptr(GString) whole = g_string_new(NULL);
        for (size_t k = 0; k < json_array_size(sources); k++)
            g_string_append_printf(whole, "#include \"" SOURCE_DIRECTORY "/idioms/%s\"\n",
                                   json_string_value(json_array_get(sources, k)));
        write_text(WHOLE, whole->str);
        count += check_source(WHOLE, *get_text(idiom, "build") ? "-G" : "-lineinfo", true);
    }
    audit_twins();
    assert_true(count >= json_array_size(idioms) / 2);
}

TEST(whole_programs_and_libraries_are_rewritten) {
    assert_int_equal(check_source(SOURCE_DIRECTORY "/examples/twin/tensor.cu", "-lineinfo", true),
                     1);
    assert_true(check_source(FIXTURE("hazards.cu"), "-lineinfo", true) > 15);
    assert_true(check_source(SOURCE_DIRECTORY "/examples/twin/libraries.cu", "-lineinfo", false) >
                0);
    assert_int_equal(check_module(FIXTURE("forms.ptx"), true), 1);
    audit_twins();
}

TEST(clangs_ptx_is_rewritten) {
    g_autofree char *clang = tool_find("clang++");
    if (!clang)
        skip();
    for (const char *const *level = (const char *[]){"-O0", "-O3", NULL}; *level; level++) {
        RUN(clang, "-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_75", "-nocudainc",
            "-nocudalib", "-Xclang", "-target-feature", "-Xclang", "+ptx63", "-g", *level, "-S",
            FIXTURE("clang.cu"), "-o", "module.ptx");
        assert_int_equal(check_module("module.ptx", true), 1);
    }
    audit_twins();
}

int main(void) {
    g_autoptr(Toolchain) toolchain = toolchain_open(NULL, NULL);
    tools = toolchain;
    twins = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_idioms_twin_has_no_generic_access_left),
        IN_SCRATCH(whole_programs_and_libraries_are_rewritten),
        IN_SCRATCH(clangs_ptx_is_rewritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
