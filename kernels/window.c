// The window map: a probe for each state space. See window.ptx.
#include "base/json.h"
#include "kernels/place.h"

#include <inttypes.h>

enum { CONTENT_BYTES = 128 };

struct window {
    const char *name, *tested;
    enum target target;
};

// In the order of the words that the kernel writes.
static const struct window windows[] = {
    {"global", "global", TARGET_GLOBAL}, {"shared", "shared", TARGET_SHARED},
    {"local", "local", TARGET_LOCAL},    {"const", "const", TARGET_CONST},
    {"param", "param", TARGET_PARAM},    {"cluster", "shared::cluster", TARGET_SHARED},
};

struct findings {
    uint64_t explicit_address, generic_address, first, last;
    uint32_t claimed_by[G_N_ELEMENTS(windows)];
};

static void declare(struct catalogue *catalogue) {
    for (const struct window *w = windows; w < windows + G_N_ELEMENTS(windows); w++) {
        struct bench_case *c =
            case_add(catalogue, METRIC_PROBE, w, sizeof *w, "window/%s/map/probe", w->name);
        case_about(c, "where %s space lies among the generic addresses", w->tested);
        place_case(c, catalogue, w->target, CONTENT_BYTES);
        if (strcmp(w->name, "cluster") == 0)
            case_needs_arch(c, catalogue, 90, "clusters");
        c->question = 11;
        c->data.bytes = CONTENT_BYTES + sizeof(struct findings);
        c->shape.threads = c->shape.ops_per_trip = 1;
        bind_text(c->bindings, "tested", w->tested);
        bind_number(c->bindings, "has_clusters", catalogue->gpu.arch >= 90);
        place_variant(c, w->target, "generic", true);
    }
}

static void fill(const struct bench_case *c, struct inputs *inputs) {
    const struct window *w = c->axes;
    pattern_fill(place_image(w->target, inputs), CONTENT_BYTES);
}

static void reference(const struct bench_case *c, struct trial *trial) {
    const struct window *w = c->axes;
    trial->results[0] = access_sum(place_image(w->target, &trial->inputs), 4, 64);
}

static void set_address(json_t *facts, const char *key, uint64_t address) {
    json_object_set_new(facts, key, json_sprintf("0x%" PRIx64, address));
}

static json_t *facts(const struct bench_case *c, const uint32_t *data) {
    const struct window *w = c->axes;
    struct findings found;
    memcpy(&found, data + CONTENT_BYTES / 4, sizeof found);
    json_t *facts = json_pack("{s:s}", "space", w->tested);
    set_address(facts, "explicit", found.explicit_address);
    set_address(facts, "generic", found.generic_address);
    if (w->target != TARGET_GLOBAL) { // global space is whatever the other windows leave
        set_address(facts, "first", found.first);
        set_address(facts, "last", found.last);
    }
    g_autoptr(GString) claims = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        if (found.claimed_by[i] && strcmp(windows[i].name, w->name) != 0)
            g_string_append_printf(claims, "%s%s", claims->len ? " " : "", windows[i].tested);
    set_text(facts, "also_in", claims->str);
    return facts;
}

const struct family window_family = {"window.ptx", declare, fill, reference, facts};
