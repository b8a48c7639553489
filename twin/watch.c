#include "twin/watch.h"

#include "base/embedded.h"
#include "base/text.h"
#include "twin/needs.h"

enum { BANKS = 32, FIRST_CLUSTER_ARCH = 90 };

// This many registers fit any block. A cooperative launch needs all its blocks to fit at once.
enum { ROOMY_REGISTERS = 64, FEWEST_REGISTERS = 32 };

static void add_call(GString *out, const struct ptx_statement *statement, const char *call) {
    g_string_append_printf(out, "\t%s%s call %s;\n", statement->guard ? "@" : "",
                           statement->guard ? statement->guard : "", call);
}

// An access that may see what another thread or the host writes meanwhile.
static bool synchronises(const char *opcode) {
    return ptx_opcode_is(opcode, "atom") ||
           (ptx_opcode_is(opcode, "ld") &&
            (ptx_has(opcode, "volatile") || ptx_has(opcode, "relaxed") ||
             ptx_has(opcode, "acquire") || ptx_has(opcode, "cv") || ptx_has(opcode, "cg")));
}

// Puts the address of "[base+offset]" in a register.
static void add_address(GString *out, const char *operand) {
    const char *offset = NULL;
    g_autofree char *base = ptx_address_base(operand, &offset);
    g_string_append_printf(out, "\t.reg .b64 %%addrbench_at;\n\tmov.b64 %%addrbench_at, %s;\n",
                           base);
    if (*offset == '+' || *offset == '-')
        g_string_append_printf(out, "\tadd.s64 %%addrbench_at, %%addrbench_at, 0%.*s;\n",
                               (int)strcspn(offset, "],"), offset);
}

static void before(GString *out, const struct ptx_statement *statement, int site,
                   const void *kernel) {
    const enum refusal refusal = statement_refusal(kernel, statement);
    struct ptx_access access;
    if (refusal) {
        add_call(out, statement, text_kept("addrbench_stop, (%d)", refusal));
    } else if (site >= 0 && ptx_access_of(statement, &access)) {
        add_address(out, statement->operands[access.operand]);
        add_call(out, statement, text_kept("addrbench_hit, (%%addrbench_at, %d)", site));
    }
}

static void after(GString *out, const struct ptx_statement *statement, int site G_GNUC_UNUSED,
                  const void *context G_GNUC_UNUSED) {
    const char *opcode = statement->opcode;
    const bool barrier = ptx_opcode_is(opcode, "bar") || ptx_opcode_is(opcode, "barrier");
    if (synchronises(opcode) || (barrier && !ptx_has(opcode, "arrive")) ||
        ptx_has(opcode, "try_wait") || ptx_has(opcode, "test_wait") ||
        ptx_opcode_is(opcode, "nanosleep") || ptx_opcode_is(opcode, "shfl.sync.idx"))
        add_call(out, statement, "addrbench_poll");
}

static void set_number_in(GString *text, const char *name, gint64 value) {
    g_string_replace(text, name, text_kept("%" G_GINT64_FORMAT, value), 0);
}

char *watch_module(const struct ptx_kernel *kernel, unsigned registers, bool cooperative) {
    const struct ptx_module *module = kernel->module;
    g_autoptr(GString) preamble = g_string_new(embedded_text("watch.ptx"));
    const gint64 counters = (gint64)BANKS * kernel->sites->len * HIT_SPACES;
    set_number_in(preamble, "@COUNTERS@", counters);
    set_number_in(preamble, "@WORDS@", counters + 1);
    set_number_in(preamble, "@BANKS@", BANKS);
    set_number_in(preamble, "@SITES@", kernel->sites->len);
    set_number_in(preamble, "@DEADLINE@", REFUSAL_DEADLINE);
    g_string_replace(preamble, "@CLUSTERS@", module->target.arch >= FIRST_CLUSTER_ARCH ? "" : "// ",
                     0);
    // The calls need what sm_70 and PTX 6.3 brought.
    return ptx_rewrite(
        kernel,
        &(struct ptx_rewrite){
            .borrows = true,
            .overrules_bounds = cooperative,
            .max_registers = MAX(registers, cooperative ? FEWEST_REGISTERS : ROOMY_REGISTERS),
            .version = g_ascii_strtod(module->version, NULL) < 6.3 ? "6.3" : NULL,
            .target = module->target.arch < 70 ? "sm_70" : NULL,
            .preamble = preamble->str,
            .prologue = "\tcall addrbench_poll;\n",
            .prefix = before,
            .suffix = after,
            .context = kernel,
        });
}

bool watch_add_hits(const struct ptx_kernel *kernel, const void *counters, size_t bytes,
                    struct site_hits *hits, bool *aligned_window) {
    const struct site_hits *counted = counters;
    const size_t sites = kernel->sites->len;
    if (bytes != BANKS * sites * sizeof *counted + sizeof(guint64))
        return false;
    *aligned_window = !*(const guint64 *)&counted[BANKS * sites];
    for (size_t i = 0; i < BANKS * sites; i++)
        for (int space = 0; space < HIT_SPACES; space++)
            hits[i % sites].of[space] += counted[i].of[space];
    return true;
}

enum site_outcome watch_decide(const struct ptx_site *site, const struct site_hits *hits,
                               enum space *space) {
    static const enum space spaces[] = {SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONST,
                                        SPACE_CLUSTER};
    unsigned count = 0;
    enum space found = SPACE_GENERIC;
    for (int i = 0; i < HIT_SPACES; i++)
        // The cluster's window includes the block's own.
        if (hits->of[i] && !(i == HIT_SHARED && hits->of[HIT_CLUSTER])) {
            count++;
            found = spaces[i];
        }
    const enum site_outcome outcome = count == 0                     ? SITE_NEVER_RAN
                                      : count > 1                    ? SITE_SEVERAL_SPACES
                                      : ptx_site_allows(site, found) ? SITE_NAMED
                                                                     : SITE_NO_FORM;
    *space = outcome == SITE_NAMED ? found : SPACE_GENERIC;
    return outcome;
}
