// Every chart, in the order in which a report shows those of one section.
#include "plots/chart.h"

// clang-format off
#define ROWS(...) (const struct chart_row[]){__VA_ARGS__, {NULL, NULL, NULL}}
#define ROW(label, case_name) {label, case_name, NULL}
#define CASE(case_name) {NULL, case_name, NULL}

static const char GENERIC[] = "generic cost / explicit cost";

const struct chart chart_catalogue[] = {
    {"headline", SECTION_HEADLINE, &ratio_chart, "What a generic address costs", GENERIC, .rows = ROWS(
        ROW("Global load from L1, latency", "load/global-l1/b32/latency"),
        ROW("Shared load, latency", "load/shared/b32/latency"),
        ROW("Local load, latency", "load/local/b32/latency"),
        ROW("Shared 32-bit load", "load/shared/b32/throughput"),
        ROW("DRAM 128-bit load", "load/global-dram/b128/throughput"),
        ROW("Shared 32-bit store", "store/shared/b32/throughput"),
        ROW("Shared 128-bit store", "store/shared/b128/throughput"),
        ROW("Shared atom.add.u32", "atom/shared/add.u32/throughput"),
        ROW("Shared red.add.f32", "red/shared/add.f32/throughput"),
        ROW("Shared red.add.u64", "red/shared/add.u64/throughput"))},

    {"shared", 1, &ratio_chart, "Generic accesses to shared memory", GENERIC, .rows = ROWS(
        ROW("Load, latency", "load/shared/b32/latency"),
        ROW("Load and address add, latency", "load/shared/b32/latency/arithmetic=add"),
        ROW("32-bit load", "load/shared/b32/throughput"),
        ROW("128-bit load", "load/shared/b128/throughput"),
        ROW("Load beside arithmetic", "load/shared/b32/throughput/beside=arithmetic"),
        ROW("32-bit store", "store/shared/b32/throughput"),
        ROW("64-bit store", "store/shared/b64/throughput"),
        ROW("128-bit store", "store/shared/b128/throughput"),
        ROW("Store, 2-way bank conflict", "store/shared/b32/throughput/stride=8B"),
        ROW("Store beside arithmetic", "store/shared/b32/throughput/beside=arithmetic"),
        ROW("Store beside loads", "store/shared/b32/throughput/beside=loads"))},
    {"atomics", 2, &ratio_chart, "Generic atomics", GENERIC, .rows = ROWS(
        ROW("Shared atom.add.u32", "atom/shared/add.u32/throughput"),
        {"Shared atom.add.u32, guarded", "atom/shared/add.u32/throughput", "guarded"},
        ROW("Shared atom.add.u32, 8 lanes a word", "atom/shared/add.u32/throughput/contention=8"),
        ROW("Shared atom.add.u64", "atom/shared/add.u64/throughput"),
        ROW("Shared atom.add.f32", "atom/shared/add.f32/throughput"),
        ROW("Shared atom.cas.b32", "atom/shared/cas.b32/throughput"),
        ROW("Shared red of 1, 32 lanes a word", "red/shared/add.u32/throughput/contention=32/operand=one"),
        ROW("Global atom.add.u32", "atom/global-l2/add.u32/throughput"),
        {"Global atom.add.u32, guarded", "atom/global-l2/add.u32/throughput", "guarded"},
        ROW("Global red.add.u32", "red/global-l2/add.u32/throughput"),
        ROW("Global red.add.f32", "red/global-l2/add.f32/throughput"))},
    {"global", 3, &ratio_chart, "Generic accesses to global memory", GENERIC, .rows = ROWS(
        ROW("L1 load, latency", "load/global-l1/b32/latency"),
        ROW("L2 load, latency", "load/global-l2/b32/latency"),
        ROW("DRAM load, latency", "load/global-dram/b32/latency"),
        ROW("L1 32-bit load", "load/global-l1/b32/throughput"),
        ROW("L2 32-bit load", "load/global-l2/b32/throughput"),
        ROW("DRAM 128-bit load", "load/global-dram/b128/throughput"),
        ROW("L2 32-bit store", "store/global-l2/b32/throughput"),
        ROW("DRAM 128-bit store", "store/global-dram/b128/throughput"))},
    {"tables", 4, &ratio_chart, "Where a table of pointers lives", "cost / cost in kernel parameters", .rows = ROWS(
        {"Uniform index: constant", "table/global-l1/indexed/throughput", "constant"},
        {"Uniform index: grid constant", "table/global-l1/indexed/throughput", "grid-constant"},
        {"Uniform index: global", "table/global-l1/indexed/throughput", "global"},
        {"Uniform index: local copy", "table/global-l1/indexed/throughput", "local"},
        {"32 indices: constant", "table/global-l1/indexed/throughput/distinct=32", "constant"},
        {"32 indices: grid constant", "table/global-l1/indexed/throughput/distinct=32", "grid-constant"},
        {"32 indices: global", "table/global-l1/indexed/throughput/distinct=32", "global"},
        {"32 indices: local copy", "table/global-l1/indexed/throughput/distinct=32", "local"})},
    {"optimisations", 5, &ratio_chart, "The instruction, and what ptxas may do around it", GENERIC, .rows = ROWS(
        ROW("The shared load alone", "load/shared/b32/throughput"),
        ROW("Loads that it may fuse", "optimise/shared/vectorise/throughput"),
        ROW("A load whose index it may narrow", "optimise/shared/narrow/throughput"),
        ROW("The shared store alone", "store/shared/b32/throughput"),
        ROW("A store past which it may hoist", "optimise/shared/hoist/throughput"))},
    {"fixes", 6, &ratio_chart, "Fixes for a generic pointer", "cost / cost of one cvta (loads), or of a copy per space (calls)", .rows = ROWS(
        ROW("Shared load: left generic", "remedy/shared/b32/latency"),
        {"Shared load: cvta at each access", "remedy/shared/b32/latency", "cvta-each"},
        {"Shared load: isspacep at each access", "remedy/shared/b32/latency", "test-each"},
        {"Shared load: isspacep once a trip", "remedy/shared/b32/latency", "test-per-trip"},
        ROW("Call: one generic copy", "call/mixed/sum4/latency"),
        {"Call: inlined, generic", "call/mixed/sum4/latency", "inline-generic"},
        {"Call: inlined, explicit", "call/mixed/sum4/latency", "inline"})},
    {"pointer-width", 7, &ratio_chart, "Linked lists in shared memory", "cost / cost with 32-bit shared pointers", .rows = ROWS(
        {"64-bit shared, latency", "pointer-width/shared/b32/latency", "explicit-64"},
        ROW("64-bit generic, latency", "pointer-width/shared/b32/latency"),
        {"32-bit made generic, latency", "pointer-width/shared/b32/latency", "cvta-each"},
        {"64-bit shared", "pointer-width/shared/b32/throughput", "explicit-64"},
        ROW("64-bit generic", "pointer-width/shared/b32/throughput"),
        {"32-bit made generic", "pointer-width/shared/b32/throughput", "cvta-each"})},
    {"ldg", 8, &ratio_chart, "ld.global.nc against ld.global", "ld.global.nc cost / ld.global cost", .rows = ROWS(
        {"L1 load, latency", "load/global-l1/b32/latency", "ldg"},
        {"L2 load, latency", "load/global-l2/b32/latency", "ldg"},
        {"DRAM load, latency", "load/global-dram/b32/latency", "ldg"},
        {"L1 32-bit load", "load/global-l1/b32/throughput", "ldg"},
        {"L2 32-bit load", "load/global-l2/b32/throughput", "ldg"},
        {"DRAM 128-bit load", "load/global-dram/b128/throughput", "ldg"})},
    {"clusters", 9, &ratio_chart, "Shared memory in a cluster", "cost / cost of shared::cta (own) or shared::cluster (neighbour)", .rows = ROWS(
        {"Own, shared::cluster load, latency", "load/cluster-own/b32/latency", "cluster"},
        ROW("Own, generic load, latency", "load/cluster-own/b32/latency"),
        {"Own, shared::cluster load", "load/cluster-own/b32/throughput", "cluster"},
        {"Own, shared::cluster store", "store/cluster-own/b32/throughput", "cluster"},
        ROW("Neighbour, generic load, latency", "load/cluster-neighbour/b32/latency"),
        ROW("Neighbour, generic load", "load/cluster-neighbour/b32/throughput"),
        ROW("Neighbour, generic store", "store/cluster-neighbour/b32/throughput"))},
    {"other-spaces", 10, &ratio_chart, "Local, constant and mixed spaces", GENERIC, .rows = ROWS(
        ROW("Local load, latency", "load/local/b32/latency"),
        ROW("Local load", "load/local/b32/throughput"),
        ROW("Local store", "store/local/b32/throughput"),
        ROW("Constant load and add, latency", "load/const/b32/latency/arithmetic=add"),
        ROW("Constant load, one address", "load/const/b32/throughput"),
        ROW("Constant load, 32 addresses", "load/const/b32/throughput/stride=4B"),
        ROW("Mixed lanes, load and add, latency", "load/mixed/b32/latency/arithmetic=add"),
        ROW("Mixed lanes, load", "load/mixed/b32/throughput"))},
    {"conversions", 11, &added_chart, "What a conversion adds to a dependent chain", "cycles added", .rows = ROWS(
        {"cvta.shared", "convert/shared/cvta/latency", "converted"},
        {"cvta.to.shared", "convert/shared/cvta.to/latency", "converted"},
        {"cvta.local", "convert/local/cvta/latency", "converted"},
        {"cvta.to.local", "convert/local/cvta.to/latency", "converted"},
        {"cvta.const", "convert/const/cvta/latency", "converted"},
        {"cvta.to.const", "convert/const/cvta.to/latency", "converted"},
        {"mapa", "convert/shared/mapa/latency", "converted"},
        {"isspacep.shared", "convert/shared/isspacep/latency", "converted"},
        {"isspacep.global", "convert/global/isspacep/latency", "converted"})},
    {"host", 12, &ratio_chart, "Copies of 64 bytes", "cuMemcpy cost / cuMemcpyHtoD, DtoH or DtoD cost", .rows = ROWS(
        ROW("Upload, pageable", "host/pageable/upload/latency"),
        ROW("Download, pageable", "host/pageable/download/latency"),
        ROW("Upload, pinned", "host/pinned/upload/latency"),
        ROW("Download, pinned", "host/pinned/download/latency"),
        ROW("Device to device", "host/device/copy/latency"))},
    {"kernels", 13, &ratio_chart, "Whole kernels", GENERIC, .rows = ROWS(
        ROW("Histogram in shared memory", "kernel/shared/histogram/throughput"),
        ROW("The same, on skewed data", "kernel/shared/histogram/throughput/data=skewed"),
        ROW("Tiled transpose", "kernel/shared/transpose/throughput"),
        ROW("Tiled matrix product", "kernel/shared/matmul/throughput"),
        ROW("Gather from global memory", "kernel/global/gather/throughput"))},

    {"latency", SECTION_COSTS, &cost_chart, "Latency", .unit = "cycles", .rows = ROWS(
        CASE("load/shared/b32/latency"), CASE("load/local/b32/latency"),
        CASE("load/global-l1/b32/latency"), CASE("load/global-l2/b32/latency"),
        CASE("load/global-dram/b32/latency"), CASE("atom/shared/add.u32/latency"),
        CASE("atom/global-l2/add.u32/latency"))},
    {"throughput", SECTION_COSTS, &cost_chart, "Throughput, as cost on one SM", .unit = "cycles/warp", .rows = ROWS(
        CASE("load/shared/b32/throughput"), CASE("store/shared/b32/throughput"),
        CASE("store/shared/b128/throughput"), CASE("atom/shared/add.u32/throughput"),
        CASE("red/shared/add.f32/throughput"), CASE("red/shared/add.u64/throughput"),
        CASE("red/global-l2/add.u32/throughput"), CASE("load/global-dram/b128/throughput"))},
    {"calls", SECTION_COSTS, &cost_chart, "Host calls", .unit = "ns", .rows = ROWS(
        CASE("host/pinned/upload/latency"), CASE("host/pageable/query/latency"),
        CASE("host/pinned/query/latency"), CASE("host/device/query/latency"))},

    {"set-latency", SECTION_SWEEPS, &sweep_chart, "Global load latency by working set", "working set",
        .sweep = {"load/global/b32/latency", "set", NULL}},
    {"set-throughput", SECTION_SWEEPS, &sweep_chart, "Streaming global loads by working set", "working set",
        .sweep = {"load/global/b32/throughput", "set", NULL}},
    {"set-constant", SECTION_SWEEPS, &sweep_chart, "Constant load latency by working set", "working set",
        .sweep = {"load/const/b32/latency/arithmetic=add", "set", NULL}},
    {"warps-load", SECTION_SWEEPS, &sweep_chart, "Shared loads by occupancy", "warps per SM",
        .sweep = {"load/shared/b32/throughput", "warps", "32"}},
    {"warps-store", SECTION_SWEEPS, &sweep_chart, "Shared stores by occupancy", "warps per SM",
        .sweep = {"store/shared/b32/throughput", "warps", "32"}},
    {"warps-dram", SECTION_SWEEPS, &sweep_chart, "DRAM loads by occupancy", "warps per SM",
        .sweep = {"load/global-dram/b128/throughput", "warps", "32"}},
    {"stride-store", SECTION_SWEEPS, &sweep_chart, "Shared stores with bank conflicts", "distance between lanes",
        .sweep = {"store/shared/b32/throughput", "stride", "4B"}},
    {"stride-constant", SECTION_SWEEPS, &sweep_chart, "Constant loads from 32 addresses", "distance between lanes",
        .sweep = {"load/const/b32/throughput", "stride", NULL}},
    {"contention", SECTION_SWEEPS, &sweep_chart, "Shared atom.add.u32 under contention", "lanes on each word",
        .sweep = {"atom/shared/add.u32/throughput", "contention", "1"}},
    {"distinct", SECTION_SWEEPS, &sweep_chart, "A table of pointers, by divergence", "distinct indices in a warp",
        .sweep = {"table/global-l1/indexed/throughput", "distinct", "1"}},
    // The case without the axis has less arithmetic in its chain, so it is not on this curve.
    {"entries", SECTION_SWEEPS, &sweep_chart, "A table of pointers, by size", "entries",
        .sweep = {"table/global-l1/indexed/throughput", "entries", NULL}},
    {"allocations", SECTION_SWEEPS, &sweep_chart, "cuPointerGetAttribute on device memory", "live allocations",
        .sweep = {"host/device/query/latency", "allocations", "1"}},

    {"window-map", SECTION_WINDOWS, &window_chart, "The windows in the generic address space",
        .axis_title = "generic addresses, in order and not to scale"},
    {.name = NULL},
};
// clang-format on
