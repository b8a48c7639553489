// The tracer, on pieces of PTX whose spaces and bugs are known by construction.
#include "base/text.h"
#include "code/cause.h"
#include "code/ptx_rewrite.h"
#include "tests/fixtures/scan/support.h"

// %in is from the host. %tile, %table and %stack are generic addresses, and %offset is within
// shared memory.
static struct ptx_module *module_of(const char *body) {
    g_autofree char *text =
        g_strconcat(".version 8.6\n.target sm_100a\n.shared .align 16 .b8 tile[64];\n.shared "
                    ".align 8 .b8 other[64];\n.const .b8 table[64];\n.global .b64 parked;\n"
                    ".extern .func (.reg .b64 r) outside(.reg .b64 a);\n"
                    ".func (.param .b64 r) same(.param .b64 a) { ld.param.b64 %a, [a]; "
                    "st.param.b64 [r], %a; ret; }\n"
                    ".entry k(.param .u64 in) { .local .align 8 .b8 stack[64]; ld.param.u64 %in, "
                    "[in]; cvta.shared.u64 %tile, tile; cvta.const.u64 %table, table; "
                    "cvta.local.u64 %stack, stack; mov.u32 %offset, tile;",
                    body, "}", NULL);
    struct ptx_module *module = ptx_read(text, NULL);
    assert_non_null(module);
    return module;
}

static void assert_spaces(const char *body, const char *expected) {
    g_autoptr(PtxModule) module = module_of(text_kept("%s st.u32 [%%p+4], 1;", body));
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(module, "k");
    g_autoptr(Trace) trace = trace_new(module, kernel->entry);
    const struct cause cause =
        cause_of(trace, ptx_site_at(kernel, kernel->sites->len - 1)->statement,
                 (struct circumstances){.dialect = DIALECT_CUDA});
    const char *spaces = spaces_text(cause.spaces);
    if (!g_str_equal(spaces, expected))
        fail_msg("%s, and not %s, after: %s", spaces, expected, body);
    if (cause.spaces & UNKNOWN && cause.fix)
        assert_lacks(cause.fix, "cvta");
}

TEST(pointers_are_followed_through_integers_memory_and_calls) {
    static const char *const cases[][2] = {
        {"add.s64 %p, %in, %tile;", "shared"},
        {"and.b64 %low, %tile, 127; add.s64 %p, %low, %in;", "global"},
        {"sub.s64 %d, %tile, %tile; add.s64 %p, %d, %in;", "global"},
        {"shr.u64 %q, %tile, 4; shl.b64 %p, %q, 4;", "shared"},
        {"mov.u64 %p, %tile; L: add.s64 %p, %p, 8; @%more bra L;", "shared"},
        {"{ .reg .b64 t; mov.u64 t, %in; { .reg .b64 t; mov.u64 t, %tile; } mov.u64 %p, t; }",
         "global"},
        {"selp.b64 %p, %tile, 0, %which;", "shared"},
        {"selp.b64 %p, %tile, %in, %which;", "global or shared"},
        {"mov.u64 %p, %in; @%which mov.u64 %p, %stack;", "global or local"},
        {"mov.b64 {%a, %b}, %tile; shfl.sync.bfly.b32 %c, %b, 1, 31, -1; mov.b64 %p, {%a, %c};",
         "shared"},
        {"st.local.v2.u64 [stack], {%tile, %in}; ld.u64 %p, [%stack+8];", "global"},
        {"st.local.u64 [stack], %in; st.u64 [%stack], %tile; ld.local.u64 %p, [stack];", "shared"},
        {"mov.b64 {%a, %b}, %tile; st.local.v2.b32 [stack], {%a, %b}; ld.local.b64 %p, [stack];",
         "shared"},
        {"st.shared.u64 [other], %tile; ld.shared.u64 %p, [other];", "shared"},
        {"ld.global.u64 %p, [%in];", "global"},
        {"st.global.u64 [parked], %tile; ld.global.u64 %p, [parked];", "global or shared"},
        {"{ .param .b64 a; .param .b64 r; st.param.b64 [a], %in; call (r), same, (a); } { .param "
         ".b64 a; .param .b64 r; st.param.b64 [a], %tile; call (r), same, (a); ld.param.b64 %p, "
         "[r]; }",
         "shared"},
        {"mapa.u64 %p, %tile, 1;", "shared::cluster"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_spaces(cases[i][0], cases[i][1]);
    g_autoptr(GString) chain = g_string_new("mov.u64 %q0, %tile;");
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(chain, "add.s64 %%q%d, %%q%d, 4;", i + 1, i);
    assert_spaces(g_string_append(chain, "mov.u64 %p, %q5000;")->str, "shared");
}

TEST(what_cannot_be_known_is_unknown) {
    assert_spaces("mov.b64 %p, {%low, %high};", "unknown");
    assert_spaces("ld.shared.u64 %p, [tile];", "unknown");
    assert_spaces("call (%p), outside, (%in);", "unknown");
    assert_spaces(
        "st.local.u64 [stack], %tile; call (%q), outside, (%stack); ld.local.u64 %p, [stack];",
        "shared or unknown");
    assert_spaces("sub.s64 %gap, %in, %tile; add.s64 %p, %tile, %gap;", "unknown");
}

TEST(each_undefined_use_is_a_bug_and_its_defined_neighbour_is_not) {
    static const char *const cases[][3] = {
        {"st.u32 [%offset], 1;", "st.shared.u32 [%offset], 1;",
         "a shared offset (in `tile`) is used as a generic address"},
        {"ld.shared.u32 %v, [%tile];", "ld.u32 %v, [%tile];", "is used as an offset"},
        {"ld.global.nc.u32 %v, [%table];", "ld.u32 %v, [%table];", "a constant address"},
        {"ld.global.u32 %v, [%tile];", "ld.global.u32 %v, [%in];", "needs global memory"},
        {"st.u32 [%table], 1;", "st.u32 [%stack], 1;", "read-only"},
        {"cvta.param.u64 %p, in; st.u32 [%p], 1;", "cvta.param.u64 %p, in; ld.u32 %v, [%p];",
         "read-only"},
        {"atom.add.u32 %v, [%stack], 1;", "atom.add.u32 %v, [%tile], 1;", "a local address"},
        {"red.v2.f32.add [%tile], {%a, %b};", "red.v2.f32.add [%in], {%a, %b};",
         "needs global memory"},
        {"ld.acquire.gpu.u32 %v, [%stack];", "ld.acquire.gpu.u32 %v, [%tile];", "ld.acquire"},
        {"cvta.to.shared.u64 %p, %stack; ld.shared.u32 %v, [%p];",
         "cvta.to.local.u64 %p, %stack; ld.local.u32 %v, [%p];", "cvta.to.shared"},
        {"cvta.to.shared.u64 %q, %in; cvt.u32.u64 %p, %q; st.shared.u32 [%p], 1;",
         "cvt.u32.u64 %p, %in; st.shared.u32 [%p], 1;", "a global address feeds cvta.to.shared"},
        {"cvta.to.global.u64 %p, %tile; st.global.u32 [%p], 1;", "cvta.to.global.u64 %p, %tile;",
         "cvta.to.global"},
        {"cvta.shared.u64 %p, %tile; st.u32 [%p], 1;", "cvta.shared.u64 %p, tile; st.u32 [%p], 1;",
         "used as an offset"},
        {"ldmatrix.sync.aligned.m8n8.x1.b16 {%v}, [%in];",
         "ldmatrix.sync.aligned.m8n8.x1.b16 {%v}, [%tile];", "needs shared memory"},
        {"wmma.store.d.sync.aligned.row.m16n16k16.f16 [%stack], {%v}, 16;",
         "wmma.store.d.sync.aligned.row.m16n16k16.f16 [%in], {%v}, 16;", "a local address"},
        {"mbarrier.init.b64 [%in], 1;", "mbarrier.init.b64 [%tile], 1;", "needs shared memory"},
        {"cp.async.ca.shared.global [%tile], [%in], 4;",
         "cp.async.ca.shared.global [%offset], [%in], 4;", "used as an offset"},
        {"cp.async.ca.shared.global [%offset], [%stack], 4;",
         "cp.async.ca.shared.global [%offset], [%in], 4;", "needs global memory"},
        {"cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%offset], "
         "[%stack, {%x}], [%offset];",
         "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%offset], "
         "[%table, {%x}], [%offset];",
         "a local address"},
        {"mov.u32 %r, %cluster_ctarank; xor.b32 %s, %r, 1; mapa.shared::cluster.u32 %p, %offset, "
         "%s; ld.shared.u32 %v, [%p];",
         "mapa.shared::cluster.u32 %p, %offset, %any; ld.shared.u32 %v, [%p];", "another block"},
        {"isspacep.local %t, %stack; @%t atom.add.u32 %v, [%stack], 1;",
         "isspacep.local %t, %stack; @!%t atom.add.u32 %v, [%stack], 1;", "a local address"},
        {"selp.b64 %p, %stack, %table, %w; red.add.u32 [%p], 1;",
         "selp.b64 %p, %stack, %tile, %w; red.add.u32 [%p], 1;", "red.add"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (unsigned side = 0; side < 2; side++) {
            g_autoptr(PtxModule) module = module_of(cases[i][side]);
            g_autoptr(Trace) trace = trace_new(module, NULL);
            if (trace->bugs->len != !side)
                fail_msg("%u bugs in: %s", trace->bugs->len, cases[i][side]);
            FOR_EACH_IN (const struct trace_bug, bug, trace->bugs)
                assert_contains(cause_of_bug(&bug->use, DIALECT_PTX).how, cases[i][2]);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(pointers_are_followed_through_integers_memory_and_calls),
        IN_SCRATCH(what_cannot_be_known_is_unknown),
        IN_SCRATCH(each_undefined_use_is_a_bug_and_its_defined_neighbour_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
