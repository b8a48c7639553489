// The CUDA C++ that people are shown for a variant compiles to that variant's instructions.
#include "tests/support/support.h"

#include "base/tool.h"
#include "code/tally.h"
#include "report/variant_code.h"
#include "scan/compiler.h"

enum { ARCH = 90 };

// use() needs a value in registers, and adds no access of its own.
static const char PRELUDE[] =
    "#include <cooperative_groups.h>\n#include <cuda/atomic>\n#include "
    "<cuda_awbarrier_primitives.h>\n"
    "#include <cuda_pipeline_primitives.h>\n#include <mma.h>\nusing namespace nvcuda;\n"
    "template <class T> __device__ __forceinline__ void use(T value) {\n"
    "    unsigned words[(sizeof value + 3) / 4] = {};\n    memcpy(words, &value, sizeof value);\n"
    "    for (unsigned word : words) asm volatile(\"nanosleep.u32 %0;\" ::\"r\"(word));\n}\n";

struct sample {
    const struct bench_case *c;
    const struct variant *v;
    const struct part *code;
    unsigned kernel; // its number in the source
};

// Every variant of a case that is shown needs code if it is a subject or the baseline.
static bool is_subject(const char *name, const char *variant) {
    for (const char *const *kind =
             (const char *[]){"question", "rule", "answer", "chart", "list", NULL};
         *kind; kind++)
        FOR_EACH (const struct part, part, outline_parts(*kind))
            FOR_EACH_IN (const struct subject, subject, part->subjects)
                if (g_str_equal(subject->case_name, name) && g_str_equal(subject->variant, variant))
                    return true;
    return false;
}

// Writes code.cu, with each distinct kernel once.
static GArray *write_samples(const struct catalogue *catalogue) {
    GArray *samples = g_array_new(false, false, sizeof(struct sample));
    g_autoptr(GString) source = g_string_new(PRELUDE);
    g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const struct bench_case, c, catalogue->cases)
        for (unsigned v = 0; outline_shows(c->name) && v < c->variant_count; v++) {
            struct sample sample = {c, &c->variants[v], code_of(c->name, c->variants[v].name),
                                    seen->len};
            if (!sample.code && (!v || is_subject(c->name, sample.v->name)))
                fail_msg("the outline has no code for %s %s", c->name, sample.v->name);
            if (!sample.code || !*part_text(sample.code, "code"))
                continue;
            g_autofree char *body = code_text(sample.code, "code", c->name);
            g_autofree char *declares = code_text(sample.code, "declares", c->name);
            g_autofree char *parameter = code_text(sample.code, "parameter", c->name);
            const char *type = code_type(c);
            char *key = g_strjoin(" ", body, declares, parameter, type, NULL);
            if (!g_ptr_array_find_with_equal_func(seen, key, g_str_equal, &sample.kernel))
                g_string_append_printf(
                    source, // dynamic shared arrays of one name must have one type
                    "#define tile tile%u\nnamespace n%u {\n%s\nextern \"C\" __global__ void "
                    "sample%u(%s *global, bool flag, "
                    "unsigned i, %s value%s%s) {\n%s\n}\n}\n#undef tile\n",
                    seen->len, seen->len, declares, seen->len, type, type, *parameter ? ", " : "",
                    parameter, body);
            g_ptr_array_add(seen, key);
            g_array_append_val(samples, sample);
        }
    write_text("code.cu", source->str);
    return samples;
}

static bool declares(const struct variant *v, const char *opcode, unsigned bits) {
    for (const struct declared_opcode *o = v->opcodes; o->opcode; o++)
        if (g_str_equal(o->opcode, opcode) && (!o->bits || !bits || o->bits == bits))
            return true;
    return false;
}

static unsigned variants_with(const struct bench_case *c, const char *opcode, unsigned bits) {
    unsigned count = 0;
    for (unsigned v = 0; v < c->variant_count; v++)
        count += declares(&c->variants[v], opcode, bits);
    return count;
}

static bool has(const GArray *tallies, const struct declared_opcode *o) {
    EACH_TALLY (tally, tallies)
        if (g_str_equal(tally->opcode, o->opcode) && (!o->bits || tally->bits == o->bits))
            return true;
    return false;
}

// It has the accesses that tell the variant from its twins, or else one that they share; and no
// generic access that the variant lacks.
static const char *sass_fault(const struct sample *s, const GArray *tallies) {
    bool any = false;
    for (const struct declared_opcode *o = s->v->opcodes; o->opcode; o++) {
        const enum opcode_kind kind = opcode_find(o->opcode)->kind;
        const bool telling = variants_with(s->c, o->opcode, o->bits) < s->c->variant_count;
        any |= kind > OPCODE_OTHER && has(tallies, o);
        // A copy's own loads are at fixed addresses, and so are operands.
        const bool operand = g_str_equal(o->opcode, "LDC") && declares(s->v, "STL", 0);
        if (kind > OPCODE_OTHER && o->least && telling && !operand && !has(tallies, o))
            return o->opcode;
    }
    EACH_TALLY (tally, tallies)
        if (opcode_find(tally->opcode) && opcode_find(tally->opcode)->space == SPACE_GENERIC &&
            !declares(s->v, tally->opcode, 0))
            return tally->opcode;
    return any || *part_text(s->code, "ptx") ? NULL : "any access of the variant's";
}

// With line information a cubin holds its PTX, with NUL for a line's end.
static bool ptx_has(const GString *cubin, const char *symbol, const char *instruction) {
    g_autofree char *head = g_strdup_printf(".entry %s(", symbol);
    const char *start = strstr(cubin->str, head);
    const char *found = start ? strstr(start, instruction) : NULL;
    const char *next = start ? strstr(start + 1, ".entry ") : NULL;
    return found && (!next || found < next);
}

static void check_with(const struct compiler *compiler) {
    g_autoptr(Catalogue) catalogue = catalogue_for_arch(ARCH);
    g_autoptr(GArray) samples = write_samples(catalogue);
    g_autofree char *source = g_canonicalize_filename("code.cu", NULL);
    g_autofree char *path = g_canonicalize_filename("code.cubin", NULL);
    g_autoptr(GError) error = NULL;
    if (!compiler_run(compiler, "lineinfo", ARCH, source, path, &error))
        fail_msg("%s", error->message);
    g_autofree char *nvdisasm = tool_find("nvdisasm");
    const char *listing =
        assert_exit(run_program((const char *[]){nvdisasm, "--print-code", path, NULL}), 0).out;
    g_autoptr(GMappedFile) bytes = g_mapped_file_new(path, false, NULL);
    g_autoptr(GString) cubin = g_string_new_len(g_mapped_file_get_contents(bytes),
                                                (gssize)g_mapped_file_get_length(bytes));
    for (size_t i = 0; i < cubin->len; i++)
        if (!cubin->str[i])
            cubin->str[i] = '\n';
    unsigned faults = 0;
    FOR_EACH_IN (const struct sample, s, samples) {
        const char *only = part_text(s->code, "only");
        const char *ptx = part_text(s->code, "ptx");
        g_autofree char *symbol = g_strdup_printf("sample%u", s->kernel);
        g_autoptr(GArray) tallies = tallies_of(listing, symbol);
        const char *fault = *ptx && !ptx_has(cubin, symbol, ptx) ? ptx : sass_fault(s, tallies);
        if (fault && (!*only || g_str_equal(only, compiler->name)) && ++faults)
            print_error("%s: [code %s] for %s %s differs in %s\n", compiler->name, s->code->name,
                        s->c->name, s->v->name, fault);
    }
    assert_int_equal(faults, 0);
    assert_true(samples->len > 200);
}

TEST(nvcc_gives_each_variants_instructions) {
    g_autoptr(Compiler) nvcc = compiler_nvcc(NULL);
    assert_non_null(nvcc);
    check_with(nvcc);
}

TEST(so_does_a_clang_that_can_compile_for_this_toolkit) {
    g_autoptr(Compiler) nvcc = compiler_nvcc(NULL);
    g_autoptr(Compiler) clang = compiler_clang(NULL, nvcc, ARCH, NULL);
    if (!clang) {
        g_clear_pointer(&nvcc, g_free); // skip() does not return
        skip();
    }
    check_with(clang);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(nvcc_gives_each_variants_instructions),
        IN_SCRATCH(so_does_a_clang_that_can_compile_for_this_toolkit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
