// The tracer against what a GPU did.
#include "base/text.h"
#include "code/cause.h"
#include "code/ptx_rewrite.h"
#include "tests/fixtures/scan/support.h"

enum { SOURCE, OPTION, SYMBOL, ACCESS, SPACES, TEXT, FIELDS };

static bool is_on_line(const struct ptx_statement *statement, const char *wanted) {
    const struct location *own = location_own(statement_location(statement));
    g_auto(GStrv) lines = own ? g_strsplit(read_text(own->file), "\n", -1) : NULL;
    return lines && own->line && own->line <= g_strv_length(lines) &&
           g_str_equal(g_strstrip(lines[own->line - 1]), wanted);
}

// Zero if the line has no such generic access.
static unsigned traced_spaces(const struct ptx_module *module, char **row) {
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, row[SYMBOL]);
    g_autoptr(Trace) trace = kernel ? trace_new(module, kernel->entry) : NULL;
    unsigned spaces = 0;
    for (unsigned i = 0; kernel && i < kernel->sites->len; i++) {
        const struct ptx_statement *access = ptx_site_at(kernel, i)->statement;
        if (ptx_opcode_is(access->opcode, row[ACCESS]) && is_on_line(access, row[TEXT]))
            spaces |=
                cause_of(trace, access, (struct circumstances){.dialect = module->dialect}).spaces;
    }
    assert_true(!trace || !trace->bugs->len);
    return spaces;
}

TEST(no_space_that_was_hit_is_one_that_the_tracer_rules_out) {
    g_auto(GStrv) rows =
        g_strsplit(read_text(SOURCE_DIRECTORY "/tests/fixtures/scan/observed.tsv"), "\n", -1);
    g_autoptr(PtxModule) module = NULL;
    const char *built = NULL;
    unsigned count = 0;
    unsigned exact = 0;
    for (char **text = rows; *text; text++) {
        g_auto(GStrv) row = g_strsplit(*text, "\t", FIELDS);
        if (g_strv_length(row) < FIELDS)
            continue;
        if (built != text_kept("%s %s", row[SOURCE], row[OPTION])) {
            built = text_kept("%s %s", row[SOURCE], row[OPTION]);
            NVCC("-ptx", "-std=c++17", "-arch=sm_90", row[OPTION],
                 text_kept(SOURCE_DIRECTORY "/examples/%s", row[SOURCE]), "-o", "a.ptx");
            g_clear_pointer(&module, ptx_free);
            module = ptx_read(read_text("a.ptx"), NULL);
        }
        unsigned hit = 0;
        for (enum space space = SPACE_GLOBAL; space <= SPACE_CONST; space++)
            hit |= strstr(row[SPACES], space_name(space)) ? IN(space) : 0;
        const unsigned traced = traced_spaces(module, row);
        if (traced && !(traced & UNKNOWN) && hit & ~traced)
            fail_msg("the tracer says %s of: %s", spaces_text(traced), *text);
        count++;
        exact += traced == hit;
    }
    // Saying "unknown" contradicts nothing, so most rows must be told exactly.
    print_message("%u of %u rows are told exactly\n", exact, count);
    assert_true(3 * exact > 2 * count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(no_space_that_was_hit_is_one_that_the_tracer_rules_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
