// What cvta, isspacep and mapa add to a dependent chain. See convert.ptx.
#include "kernels/place.h"

#include <string.h>

enum { LINKS = 16, RING_WORDS = 31 };

struct form {
    const char *name, *about;
    bool from_generic, to_generic;
    bool shared_only, narrows, rejected;
};

static const struct form forms[] = {
    {"cvta", "a cvta from", .to_generic = true},
    {"cvta.to", "a cvta.to", .from_generic = true},
    {"round-trip", "a cvta.to and cvta back for", true, .to_generic = true},
    {"round-trip.u32", "a cvta.to, a 32-bit integer and cvta back for", true, true,
     .narrows = true},
    {"cvta.to.narrow", "a cvta.to and cvt to 32 bits for", true, .shared_only = true},
    {"cvta.u32", "a 32-bit cvta from", false, true, .shared_only = true, .rejected = true},
    {"cvta.to.u32", "a 32-bit cvta.to", true, .shared_only = true, .rejected = true},
    {"isspacep", "an isspacep test for", true, .to_generic = true},
    {"mapa", "a mapa of a shared::cluster address in", .shared_only = true},
    {"mapa.generic", "a mapa of a generic address in", true, true, .shared_only = true},
};

struct convert {
    enum target target;
    const char *variable; // converted instead of a register
    unsigned displacement;
};

static void add(struct catalogue *catalogue, const struct form *form, struct convert s) {
    const char *memory = target_facts(s.target)->memory;
    const bool maps = g_str_has_prefix(form->name, "mapa");
    struct bench_case *c = case_add(catalogue, METRIC_LATENCY, &s, sizeof s,
                                    "convert/%s/%s/latency", memory, form->name);
    case_about(c, "a link of a chain with %s %s space", form->about, memory);
    if (s.variable) {
        case_axis(c, "source", s.displacement ? "variable+offset" : "variable");
        case_about(c, s.displacement ? "of a variable plus an offset" : "of a variable");
    }
    place_case(c, catalogue, s.target, 128);
    if (maps) {
        case_needs_arch(c, catalogue, 90, "clusters");
        c->shape.cluster = 1;
    }
    c->question = maps ? 9 : 11;
    c->by_difference = true;
    c->shape.threads = 1;
    c->shape.ops_per_trip = LINKS;
    c->other_instructions = 16 + 12 * LINKS;
    bind_number(c->bindings, "links", LINKS);
    bind_text(c->bindings, "variable", s.variable);
    bind_number(c->bindings, "displacement", s.displacement);

    g_autofree char *space = g_strconcat(".", memory, NULL);
    struct variant *v = place_variant(c, s.target, "none", form->from_generic);
    bind_text(v->bindings, "form", "none");
    bind_text(v->bindings, "outcome", form->from_generic ? "" : space);
    bind_text(v->bindings, "guard", "");
    variant_holds(v, "PRMT", 0, 2 * LINKS, 2 * LINKS);

    v = place_variant(c, s.target, "converted", form->from_generic);
    bind_text(v->bindings, "form", form->name);
    bind_text(v->bindings, "outcome", form->to_generic ? "" : maps ? ".shared::cluster" : space);
    bind_text(v->bindings, "guard", strcmp(form->name, "isspacep") == 0 ? "@test " : "");
    variant_holds(v, "PRMT", 0, 2 * LINKS, (maps ? 4 : 2) * LINKS);
    v->may_vanish = true;
    v->may_be_rejected = form->rejected;
    case_counts(c, COUNT_INSTRUCTIONS, RULE_AS_AUDITED, 0);
}

static void declare(struct catalogue *catalogue) {
    static const struct convert spaces[] = {
        {TARGET_GLOBAL, .variable = "global_variable"},
        {TARGET_SHARED, .variable = "shared_data"},
        {TARGET_LOCAL, .variable = "local_data"},
        {TARGET_CONST, .variable = "constant_table"},
        {TARGET_PARAM, .variable = "param_table"},
    };
    for (const struct convert *s = spaces; s < spaces + G_N_ELEMENTS(spaces); s++) {
        for (const struct form *form = forms; form < forms + G_N_ELEMENTS(forms); form++)
            if ((!form->shared_only || s->target == TARGET_SHARED) &&
                (!form->narrows || s->target != TARGET_GLOBAL))
                add(catalogue, form, (struct convert){.target = s->target});
        add(catalogue, &forms[0], *s);
        add(catalogue, &forms[0], (struct convert){s->target, s->variable, 8});
    }
}

static void fill(const struct bench_case *c, struct inputs *inputs) {
    const struct convert *s = c->axes;
    pattern_fill(place_image(s->target, inputs), RING_WORDS * sizeof(uint32_t));
}

static void reference(const struct bench_case *c, struct trial *trial) {
    const struct convert *s = c->axes;
    const uint32_t *ring = place_image(s->target, &trial->inputs);
    trial->results[0] =
        ring[trial->trips % RING_WORDS] + (s->variable ? ring[s->displacement / 4] : 0);
}

const struct family convert_family = {"convert.ptx", declare, fill, reference, NULL};
