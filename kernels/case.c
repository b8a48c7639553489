#include "kernels/case.h"

#include "kernels/template.h"

#include <stdio.h>
#include <string.h>

static GHashTable *bindings_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void bind_text(GHashTable *bindings, const char *name, const char *text) {
    g_hash_table_insert(bindings, g_strdup(name), g_strdup(text ? text : ""));
}

void bind_number(GHashTable *bindings, const char *name, size_t number) {
    char text[24];
    (void)snprintf(text, sizeof text, "%zu", number);
    bind_text(bindings, name, text);
}

struct bench_case *case_new(struct case_file *file) {
    struct bench_case *c = g_new0(struct bench_case, 1);
    c->file = case_file_ref(file);
    c->own = file->own;
    c->bindings = bindings_new();
    bind_number(c->bindings, "warps_stay_whole", 0);
    c->family = g_new0(struct family, 1);
    c->data.copies = 1;
    c->other_instructions = c->own ? UINT_MAX : 0;
    return c;
}

void case_free(void *pointer) {
    struct bench_case *c = pointer;
    for (unsigned i = 0; i < c->variant_count; i++)
        g_hash_table_unref(c->variants[i].bindings);
    g_hash_table_unref(c->bindings);
    g_free(c->name);
    g_free(c->about);
    g_free(c->label);
    g_free(c->skip);
    g_free(c->axes);
    g_free(c->family);
    case_file_unref(c->file);
    g_free(c);
}

const char *case_text(const struct bench_case *c, const char *name) {
    const char *text = g_hash_table_lookup(c->bindings, name);
    return text ? text : "";
}

unsigned case_number(const struct bench_case *c, const char *name) {
    return (unsigned)g_ascii_strtoull(case_text(c, name), NULL, 10);
}

const char *variant_text(const struct bench_case *c, const struct variant *v, const char *name) {
    const char *text = g_hash_table_lookup(v->bindings, name);
    return text ? text : g_hash_table_lookup(c->bindings, name);
}

void case_needs_arch(struct bench_case *c, const struct gpu_limits *gpu, int arch,
                     const char *feature) {
    if (gpu->arch < arch && !c->skip)
        c->skip = g_strdup_printf("%s need sm_%d or later", feature, arch);
}

void case_argument(struct bench_case *c, const char *name, size_t value) {
    g_assert(c->argument_count < MAX_ARGUMENTS && value <= UINT32_MAX);
    g_autofree char *variable = g_strconcat("at_", name, NULL);
    bind_number(c->bindings, variable, c->argument_count * sizeof(uint32_t));
    c->arguments[c->argument_count++] = (uint32_t)value;
}

struct variant *case_variant(struct bench_case *c, const char *name) {
    g_assert(c->variant_count < MAX_VARIANTS);
    struct variant *v = &c->variants[c->variant_count++];
    v->name = name;
    v->target = c->target;
    v->bindings = bindings_new();
    bind_text(v->bindings, "variant", name);
    bind_number(v->bindings, "generic", g_str_equal(name, "generic"));
    return v;
}

bool variant_holds(struct variant *v, struct declared_opcode opcode) {
    struct declared_opcode *slot = v->opcodes;
    while (slot->opcode && (strcmp(slot->opcode, opcode.opcode) != 0 || slot->bits != opcode.bits))
        slot++;
    if (slot == &v->opcodes[MAX_OPCODES - 1]) // the last stays empty, to end the list
        return false;
    opcode.least += slot->least;
    opcode.most += slot->most;
    *slot = opcode;
    return true;
}

void variant_counts(struct variant *v, enum counter counter, enum rule rule, double per_op) {
    if (rule != RULE_RECORD || v->counts[counter].rule == RULE_NONE)
        v->counts[counter] = (struct declared_count){rule, per_op};
}

bool case_times_kernels(const struct bench_case *c) {
    return c->metric == METRIC_LATENCY || c->metric == METRIC_THROUGHPUT;
}

unsigned case_warps(const struct bench_case *c) {
    return ((c->shape.active ? c->shape.active : c->shape.threads) + WARP - 1) / WARP;
}

double case_ops(const struct bench_case *c) {
    return (double)c->shape.ops_per_trip * MAX(case_warps(c), 1);
}

unsigned case_distinct_blocks(const struct bench_case *c) {
    return MAX(c->shape.distinct_blocks, 1);
}

static char *render(const struct bench_case *c, const struct variant *v, GArray *origins,
                    GError **error) {
    GHashTable *const scopes[] = {v->bindings, c->bindings, NULL};
    const struct template body = {c->file->path, c->file->body, c->file->body_line};
    return template_render_text(body, scopes, origins, error);
}

char *variant_ptx(const struct bench_case *c, const struct variant *v, GError **error) {
    return render(c, v, NULL, error);
}

unsigned variant_source_line(const struct bench_case *c, const struct variant *v, unsigned line) {
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(unsigned));
    g_free(render(c, v, origins, NULL));
    return line >= 1 && line <= origins->len ? g_array_index(origins, unsigned, line - 1) : 0;
}
