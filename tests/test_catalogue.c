// What every case must satisfy, on GPUs that we have not run on too.
#include "kernels/catalogue.h"
#include "tests/support/support.h"

// From NVIDIA's architecture whitepapers and the CUDA C++ Programming Guide's table of compute
// capabilities: SMs, L2, and the most shared memory of a block.
static const struct {
    struct gpu_limits limits;
    unsigned l1_kib; // with the shared memory
} gpus[] = {
    {{75, 40, (size_t)4 * MIB, 64 * KIB}, 96},        // T4
    {{80, 108, (size_t)40 * MIB, 163 * KIB}, 192},    // A100
    {{89, 128, (size_t)72 * MIB, 99 * KIB}, 128},     // RTX 4090
    {{90, 132, (size_t)50 * MIB, 227 * KIB}, 256},    // H100
    {{90, 16, (size_t)50 * MIB / 8, 227 * KIB}, 256}, // its smallest MIG slice
    {{100, 148, (size_t)126 * MIB, 227 * KIB}, 256},  // B200
    {{120, 170, (size_t)96 * MIB, 99 * KIB}, 128},    // RTX 5090
};

#define REQUIRE(c, condition)                                                                      \
    if (!(condition))                                                                              \
    fail_msg("%s: %s", (c)->name, #condition)

static void check_sizes(const struct bench_case *c, const struct gpu_limits *gpu, size_t l1_bytes) {
    const size_t footprint = c->data.bytes * c->data.copies;
    const bool chase = c->metric == METRIC_LATENCY;
    REQUIRE(c, c->shape.blocks >= 1 && c->shape.blocks <= gpu->sm_count);
    REQUIRE(c, c->shape.threads >= 1 && c->shape.threads <= 1024);
    REQUIRE(c, c->shape.blocks % MAX(c->shape.cluster, 1) == 0);
    REQUIRE(c, c->shape.shared_bytes <= gpu->shared_bytes && c->table_bytes <= CONSTANT_BYTES);
    REQUIRE(c, footprint < (size_t)1536 * MIB && c->data.bytes < (size_t)512 * MIB);
    if (strstr(c->name, "/global-l1/"))
        REQUIRE(c, footprint <= l1_bytes / 2);
    if (strstr(c->name, "/global-l2/"))
        REQUIRE(c, footprint <= gpu->l2_bytes * (chase ? 1 : 3) / 4);
    if (g_str_has_prefix(c->name, "load/global-l2/"))
        REQUIRE(c, footprint >= 4 * l1_bytes);
    if (strstr(c->name, "/global-dram/"))
        REQUIRE(c, 10 * footprint >= 39 * gpu->l2_bytes);
}

TEST(cases_fit_the_memory_that_they_are_named_after) {
    for (size_t g = 0; g < G_N_ELEMENTS(gpus); g++) {
        g_autoptr(Catalogue) catalogue = catalogue_new(&gpus[g].limits);
        for (unsigned i = 0; i < catalogue->cases->len; i++) {
            const struct bench_case *c = catalogue->cases->pdata[i];
            if (!c->skip && c->metric != METRIC_HOST)
                check_sizes(c, &gpus[g].limits, (size_t)gpus[g].l1_kib * KIB);
        }
    }
}

TEST(exactly_what_a_gpu_lacks_is_skipped) {
    for (size_t g = 0; g < G_N_ELEMENTS(gpus); g++) {
        g_autoptr(Catalogue) catalogue = catalogue_new(&gpus[g].limits);
        for (unsigned i = 0; i < catalogue->cases->len; i++) {
            const struct bench_case *c = catalogue->cases->pdata[i];
            const int needs = strstr(c->name, "/b256/") ? 100
                              : g_regex_match_simple("cluster|mapa|\\.b128|\\.v[24]", c->name, 0, 0)
                                  ? 90
                                  : 0;
            REQUIRE(c, (c->skip != NULL) == (gpus[g].limits.arch < needs));
        }
    }
}

TEST(names_and_ptx_do_not_depend_on_the_size_of_the_gpu) {
    g_autoptr(Catalogue) large = catalogue_new(&gpus[3].limits);
    g_autoptr(Catalogue) small = catalogue_new(&gpus[4].limits);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    assert_int_equal(large->cases->len, small->cases->len);
    for (unsigned i = 0; i < large->cases->len; i++) {
        const struct bench_case *c = large->cases->pdata[i];
        const struct bench_case *same = small->cases->pdata[i];
        assert_string_equal(c->name, same->name);
        REQUIRE(c, g_hash_table_add(names, c->name));
        REQUIRE(c, g_regex_match_simple("^([^/=]+/){3}(latency|throughput|probe)(/[a-z]+=[^/]+)*$",
                                        c->name, 0, 0));
        for (unsigned v = 0; c->metric != METRIC_HOST && v < c->variant_count; v++) {
            g_autofree char *ptx = variant_ptx(c, &c->variants[v], NULL);
            g_autofree char *same_ptx = variant_ptx(same, &same->variants[v], NULL);
            REQUIRE(c, ptx && g_strcmp0(ptx, same_ptx) == 0);
        }
    }
}

TEST(every_timed_variant_declares_an_opcode_and_an_exact_count) {
    g_autoptr(Catalogue) catalogue = catalogue_for_arch(NEWEST_DECLARED_ARCH);
    for (unsigned i = 0; i < catalogue->cases->len; i++) {
        const struct bench_case *c = catalogue->cases->pdata[i];
        for (unsigned v = 0; c->metric <= METRIC_THROUGHPUT && v < c->variant_count; v++) {
            bool counted =
                c->variants[v].counts[COUNT_SHARED_ATOMICS].rule == RULE_AT_LEAST; // with retries
            for (enum counter counter = 0; counter < COUNTERS; counter++)
                counted |= c->variants[v].counts[counter].rule == RULE_EXACT ||
                           c->variants[v].counts[counter].rule == RULE_AS_AUDITED;
            REQUIRE(c, counted && c->variants[v].opcodes[0].opcode);
        }
    }
}

static uint32_t fold(const struct bench_case *c, uint32_t total, uint32_t word) {
    return word + (c->order_dependent ? total : (total ^ total >> 15) * 0x9E3779B1U);
}

// A digest of everything that the checksum looks at.
static uint32_t predicted_total(const struct bench_case *c, unsigned trips) {
    const size_t threads = (size_t)case_distinct_blocks(c) * c->shape.threads;
    g_autofree uint32_t *data = g_malloc0(c->data.bytes);
    g_autofree uint32_t *table = g_malloc0(c->table_bytes);
    g_autofree struct lane *lanes = g_new0(struct lane, c->shape.threads);
    g_autofree uint32_t *results = g_new0(uint32_t, threads);
    struct trial trial = {trips, 3, 0, {data, lanes, table, 0x7f0010000000}, results};
    c->family->fill(c, &trial.inputs);
    c->family->reference(c, &trial);
    uint32_t total = 0;
    for (size_t i = 0; i < threads; i++)
        total = fold(c, total, results[i]);
    for (size_t i = 0; c->data.written && i < c->data.bytes / 4; i++)
        total = fold(c, total, data[i]);
    return total;
}

TEST(a_dropped_trip_changes_every_checksum) {
    g_autoptr(Catalogue) catalogue =
        catalogue_new(&(struct gpu_limits){NEWEST_DECLARED_ARCH, 8, (size_t)2 * MIB, 64 * KIB});
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (unsigned i = 0; i < catalogue->cases->len; i++) {
        const struct bench_case *c = catalogue->cases->pdata[i];
        const unsigned trips = (unsigned)g_rand_int_range(random, 4, 40);
        if (c->metric <= METRIC_THROUGHPUT)
            REQUIRE(c, predicted_total(c, trips) != predicted_total(c, trips - 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(cases_fit_the_memory_that_they_are_named_after),
        IN_SCRATCH(exactly_what_a_gpu_lacks_is_skipped),
        IN_SCRATCH(names_and_ptx_do_not_depend_on_the_size_of_the_gpu),
        IN_SCRATCH(every_timed_variant_declares_an_opcode_and_an_exact_count),
        IN_SCRATCH(a_dropped_trip_changes_every_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
