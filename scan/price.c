#include "scan/price.h"

#include "base/text.h"
#include "kernels/catalogue.h"
#include "results/pick.h"

#include <math.h>
#include <string.h>

enum { FENCE_CTA = 1 << 8, FENCE_GPU = 1 << 9, FENCE_SYS = 1 << 10, FENCE_SC = 1 << 11 };

struct query {
    const struct run *run;
    const char *access, *space;
    unsigned forms;
};

static bool has_cost(const struct variant_result *v) {
    return v && v->verdict != VERDICT_INVALID && isfinite(v->cost.middle);
}

static bool is_unchecked(const struct variant_result *v) {
    return v->checksum != PROOF_PASS || v->sass != PROOF_PASS || v->counters != PROOF_PASS;
}

static bool key_fits(const struct price_key *key, const struct query *query,
                     const char *operation) {
    return g_str_equal(key->operation, operation) && g_str_equal(key->access, query->access) &&
           g_str_equal(key->space, query->space) &&
           (!strstr(key->case_name, "operand=one") || query->forms & 1U << FORM_ONE);
}

static struct price variants_price(const struct run *run, const char *name, const char *dear,
                                   const char *cheap) {
    const struct case_result *c = run ? run_case(run, name) : NULL;
    const struct variant_result *generic = variant_named(c, dear);
    const struct variant_result *explicit = variant_named(c, cheap);
    if (!has_cost(generic) || !has_cost(explicit))
        return (struct price){.generic = NAN, .explicit = NAN};
    return (struct price){
        .case_name = name,
        .generic = generic->cost.middle,
        .explicit = explicit->cost.middle,
        .verdict = generic->verdict,
        .unchecked = is_unchecked(generic) || is_unchecked(explicit),
        .disturbed = generic->disturbance || explicit->disturbance,
        .unsteady = generic->unsteady || explicit->unsteady,
    };
}

unsigned price_forms(enum form form, const char *fence) {
    return 1U << form | (!fence ? 0
                                : (has_modifier(fence, "SC") ? FENCE_SC : 0) |
                                      (has_modifier(fence, "SYS")   ? FENCE_SYS
                                       : has_modifier(fence, "GPU") ? FENCE_GPU
                                                                    : FENCE_CTA));
}

static struct price fenced_price(const struct query *query, const char *operation) {
    const char *name = text_kept("atomic-ref/%s%s/add.u32/throughput/scope=%s", query->space,
                                 g_str_equal(query->space, "global") ? "-l2" : "",
                                 query->forms & FENCE_SYS   ? "sys"
                                 : query->forms & FENCE_GPU ? "gpu"
                                                            : "cta");
    struct price price = variants_price(
        query->run, name, query->forms & FENCE_SC ? "seq-cst" : "acq-rel", "explicit");
    price.stand_in = price.case_name && !g_str_has_prefix(operation, "add.u32") ? "add.u32" : NULL;
    price.fenced = true;
    return price;
}

struct price price_of_copy(const struct run *run, unsigned bytes) {
    unsigned size = 64;
    while (size < 4000 && bytes > 2 * size)
        size = MIN(4 * size, 4000);
    struct price price = variants_price(
        run, text_kept("stack/param/struct/throughput/size=%uB", size), "stack", "grid-constant");
    price.stand_in = size == bytes ? NULL : text_kept("%u bytes", size);
    return price;
}

// A volatile or atomic load of global memory passes L1 by, so a plain one stands in for it in L2.
static struct price plain_price(const struct query *query, const char *operation, bool past_l1) {
    struct price price = {.generic = NAN, .explicit = NAN};
    FOR_EACH (const struct price_key, key, catalogue_builtin()->prices)
        if (!price.case_name && key_fits(key, query, operation) &&
            (past_l1 ? g_str_has_prefix(key->case_name, "load/global-l2/") &&
                           g_str_has_suffix(key->case_name, "/throughput")
                     : !key->condition))
            price = variants_price(query->run, key->case_name, "generic", "explicit");
    return price;
}

// The next operation whose machine code is the same but for a modifier, interned; or NULL.
static const char *equivalent(const char *operation) {
    static const struct {
        const char *pattern, *replacement;
    } steps[] = {
        {"\\.(cta|sys|strong)$", ""},
        {"\\.s(32|64)$", ".u\\1"},
        {"^dec\\.", "inc."},
        {"bf16", "f16"},
        {"^(add\\.v[24])\\.f16x2$", "\\1.f32"},
        // Shared memory has none of these, so ptxas makes the same loop of each.
        {"^(min|max|and|or|xor)\\.[bu]64$", "add.u64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *next = g_regex_replace(regex_of(steps[i].pattern), operation, -1, 0,
                                                steps[i].replacement, 0, NULL);
        if (!g_str_equal(next, operation))
            return g_intern_string(next);
    }
    return NULL;
}

// Widens the range by an operation's cases that have a condition, or by all of them if `usual`
// words the lack of one. `borrowed` is for struct extreme. Returns whether the run has any.
static bool widen(struct price *price, const struct query *query, const char *operation,
                  const char *usual, const char *borrowed) {
    bool any = false;
    FOR_EACH (const struct price_key, key, catalogue_builtin()->prices) {
        if (!key_fits(key, query, operation) || (!key->condition && !usual))
            continue;
        const struct price other =
            variants_price(query->run, key->case_name, "generic", "explicit");
        const struct extreme extreme = {other.generic / other.explicit,
                                        usual ? usual : key->condition, borrowed};
        if (price->verdict == VERDICT_SAME && !price->unmeasured &&
            !run_case(query->run, key->case_name))
            price->unmeasured = extreme.condition;
        any |= other.case_name != NULL;
        if (!other.case_name || other.verdict == VERDICT_UNRESOLVED ||
            (other.verdict == VERDICT_SAME && price->verdict == VERDICT_SAME))
            continue;
        if (extreme.ratio < price->least.ratio * (1 - SAME_WITHIN))
            price->least = extreme;
        if (extreme.ratio > price->most.ratio * (1 + SAME_WITHIN))
            price->most = extreme;
    }
    return any;
}

static void add_forms(struct price *price, const struct query *query, const char *operation) {
    static const struct {
        enum form form;
        const char *suffix, *condition;
    } forms[] = {
        {FORM_ADJACENT, ".adjacent", "where explicit ones would fuse"},
        {FORM_MATRIX, ".matrix", "in place of LDSM"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (query->forms & 1U << forms[i].form &&
            (forms[i].form != FORM_MATRIX || g_str_equal(query->space, "shared")) &&
            !widen(price, query, text_kept("%s%s", operation, forms[i].suffix), forms[i].condition,
                   NULL))
            price->unmeasured = forms[i].condition;
}

// Most conditions are measured on one operation only. They still forbid calling its kin the same.
static void add_range(struct price *price, const struct query *query, const char *operation) {
    const bool plain = g_str_equal(query->access, "load") || g_str_equal(query->access, "store");
    const char *typical = plain ? "b32" : "add.u32";
    price->least = price->most = (struct extreme){.ratio = price->generic / price->explicit};
    for (const char *each = operation; each; each = equivalent(each))
        if (each == operation || !g_str_has_suffix(operation, ".strong") ||
            !g_str_equal(query->space, "global"))
            widen(price, query, each, NULL, NULL);
    if (price->verdict == VERDICT_SAME && !price->least.condition && !price->most.condition &&
        !g_str_has_prefix(operation, typical))
        widen(price, query, typical, NULL, typical);
    add_forms(price, query, operation);
}

// A case file may give the price of other operations than the one in its cases' names, which are
// such as "red/shared/add.u32/throughput".
static const char *stand_in_for(const char *operation, const char *key, const char *case_name) {
    g_auto(GStrv) parts = g_strsplit(case_name, "/", 4);
    if (g_strv_length(parts) > 2 && !strstr(key, parts[2]))
        return g_intern_string(parts[2]);
    return key != operation ? key : NULL;
}

struct price price_find(const struct run *run, const char *access, const char *operation,
                        enum space space, unsigned forms) {
    const struct query query = {run, access, space_name(space), forms};
    const bool strong = space == SPACE_GLOBAL && g_str_equal(access, "load") &&
                        g_str_has_suffix(operation, ".strong");
    struct price price = {.generic = NAN, .explicit = NAN};
    if (forms >= FENCE_CTA && (price = fenced_price(&query, operation)).case_name)
        return price;
    for (const char *each = operation; run && each && !price.case_name; each = equivalent(each)) {
        price = plain_price(&query, each, strong && each != operation);
        price.stand_in = price.case_name ? stand_in_for(operation, each, price.case_name) : NULL;
    }
    if (price.case_name)
        add_range(&price, &query, operation);
    if (forms >= FENCE_CTA)
        price.unmeasured = "with its fence";
    return price;
}

const enum space *price_spaces(const char *access) {
    static const enum space loads[] = {SPACE_SHARED, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONST,
                                       SPACE_NONE};
    static const enum space stores[] = {SPACE_SHARED, SPACE_GLOBAL, SPACE_LOCAL, SPACE_NONE};
    static const enum space atomics[] = {SPACE_SHARED, SPACE_GLOBAL, SPACE_NONE};
    return g_str_equal(access, "load") ? loads : g_str_equal(access, "store") ? stores : atomics;
}

const struct run *price_run_pick(const GPtrArray *runs) {
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    FOR_EACH (struct run, run, runs)
        if (run->complete && !run->filter)
            g_ptr_array_add(whole, run);
    const struct run *best = run_pick(whole, NULL, NULL);
    return best ? best : run_pick(runs, NULL, NULL);
}
