// Counters, through CUPTI's range profiler with user ranges and user replay.
#include "harness/counter_names.h"
#include "harness/cuda/driver.h"

#include "build_info.h"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <math.h>

// clang-format off
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiGetResultString) X(cuptiProfilerInitialize) X(cuptiDeviceGetChipName)                   \
    X(cuptiProfilerGetCounterAvailability) X(cuptiProfilerHostInitialize)                          \
    X(cuptiProfilerHostDeinitialize) X(cuptiProfilerHostGetBaseMetrics)                            \
    X(cuptiProfilerHostConfigAddMetrics) X(cuptiProfilerHostGetConfigImageSize)                    \
    X(cuptiProfilerHostGetConfigImage) X(cuptiProfilerHostEvaluateToGpuValues)                     \
    X(cuptiRangeProfilerEnable) X(cuptiRangeProfilerGetCounterDataSize)                            \
    X(cuptiRangeProfilerCounterDataImageInitialize) X(cuptiRangeProfilerSetConfig)                 \
    X(cuptiRangeProfilerStart) X(cuptiRangeProfilerStop) X(cuptiRangeProfilerPushRange)            \
    X(cuptiRangeProfilerPopRange) X(cuptiRangeProfilerDecodeData)                                  \
    X(cuptiRangeProfilerGetCounterDataInfo) X(cuptiRangeProfilerDisable)
// clang-format on

static struct { CUPTI_FUNCTIONS(LIBRARY_MEMBER) } cupti;

// Declares a call's parameters. CUPTI(...) makes the call, and is false with `error` set if it
// fails.
#define PARAMETERS(type, name, ...)                                                                \
    CUpti_##type##_Params name = {.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__}
#define CUPTI(function, parameters) check(cupti.function(&(parameters)), #function, error)

enum { MAX_RANGES = 2 * MAX_VARIANTS, MAX_PASSES = 64 };

// How to collect one set of counters.
struct schedule {
    const char *metrics[COUNTERS];
    enum counter counters[COUNTERS];
    size_t count;
    uint8_t *config;
    size_t config_bytes;
};

struct profiler {
    char *problem;
    const char *chip;
    uint8_t *availability;
    CUpti_Profiler_Host_Object *evaluator;
    CUpti_RangeProfiler_Object *object;
    const struct schedule *current; // the one that `object` serves
    uint8_t *image;
    size_t image_bytes;
    char *metrics[COUNTERS]; // NULL for one that the chip lacks
    GHashTable *schedules;   // by bit mask
};

static bool check(CUptiResult result, const char *function, GError **error) {
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        return FAIL(error, STATUS_FAILED,
                    "this user may not read GPU counters (ERR_NVGPUCTRPERM). Run as root (in a "
                    "container, with CAP_SYS_ADMIN), or put `options nvidia "
                    "NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d and reboot");
    const char *text = NULL;
    cupti.cuptiGetResultString(result, &text);
    return FAIL(error, STATUS_FAILED, "%s: %s", function, text ? text : "unknown error");
}

static CUpti_Profiler_Host_Object *host_object_new(const struct profiler *profiler,
                                                   GError **error) {
    PARAMETERS(Profiler_Host_Initialize, host, .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
               .pChipName = profiler->chip, .pCounterAvailabilityImage = profiler->availability);
    return CUPTI(cuptiProfilerHostInitialize, host) ? host.pHostObject : NULL;
}

static bool find_metrics(struct profiler *profiler, GError **error) {
    PARAMETERS(Profiler_Host_GetBaseMetrics, known, .pHostObject = profiler->evaluator,
               .metricType = CUPTI_METRIC_TYPE_COUNTER);
    if (!CUPTI(cuptiProfilerHostGetBaseMetrics, known))
        return false;
    for (size_t i = 0; i < known.numMetrics; i++)
        for (enum counter counter = 0; counter < COUNTERS; counter++)
            for (int spelling = 0; spelling < 2 && !profiler->metrics[counter]; spelling++)
                if (g_strcmp0(known.ppMetricNames[i], counter_metric(counter, spelling)) == 0)
                    profiler->metrics[counter] = g_strconcat(
                        known.ppMetricNames[i], counter == COUNT_CYCLES ? ".max" : ".sum", NULL);
    return true;
}

static bool profiler_start(struct gpu *gpu, struct profiler *profiler, GError **error) {
#define LIBRARY cupti
    const struct library_symbol symbols[] = {CUPTI_FUNCTIONS(LIBRARY_SYMBOL)};
    const char *paths[] = {BUILD_CUPTI_NAME, BUILD_CUPTI_DIRECTORY "/" BUILD_CUPTI_NAME,
                           "/usr/local/cuda/lib64/" BUILD_CUPTI_NAME,
                           "/usr/local/cuda/extras/CUPTI/lib64/" BUILD_CUPTI_NAME, NULL};
    if (!library_load(paths, symbols, G_N_ELEMENTS(symbols), error)) {
        g_prefix_error(error, "put the toolkit's CUPTI on LD_LIBRARY_PATH: ");
        return false;
    }
    PARAMETERS(Profiler_Initialize, initialise, .pPriv = NULL);
    PARAMETERS(Device_GetChipName, chip, .deviceIndex = (size_t)gpu->ordinal);
    PARAMETERS(Profiler_GetCounterAvailability, available, .ctx = gpu->context);
    PARAMETERS(RangeProfiler_Enable, enable, .ctx = gpu->context);
    if (!CUPTI(cuptiProfilerInitialize, initialise) || !CUPTI(cuptiDeviceGetChipName, chip) ||
        !CUPTI(cuptiProfilerGetCounterAvailability, available))
        return false;
    profiler->chip = chip.pChipName;
    profiler->availability = g_malloc0(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = profiler->availability;
    if (!CUPTI(cuptiProfilerGetCounterAvailability, available))
        return false;
    profiler->evaluator = host_object_new(profiler, error);
    if (!profiler->evaluator || !find_metrics(profiler, error) ||
        !CUPTI(cuptiRangeProfilerEnable, enable))
        return false;
    profiler->object = enable.pRangeProfilerObject;
    profiler->schedules = g_hash_table_new(NULL, NULL);
    return true;
}

const char *gpu_counters_problem(struct gpu *gpu) {
    if (!gpu->profiler) {
        g_autoptr(GError) error = NULL;
        gpu->profiler = g_new0(struct profiler, 1);
        if (!profiler_start(gpu, gpu->profiler, &error))
            gpu->profiler->problem = g_strdup(error->message);
    }
    return gpu->profiler->problem;
}

static bool configure(struct schedule *schedule, CUpti_Profiler_Host_Object *host, GError **error) {
    PARAMETERS(Profiler_Host_ConfigAddMetrics, add, .pHostObject = host,
               .ppMetricNames = schedule->metrics, .numMetrics = schedule->count);
    PARAMETERS(Profiler_Host_GetConfigImageSize, size, .pHostObject = host);
    if (!CUPTI(cuptiProfilerHostConfigAddMetrics, add) ||
        !CUPTI(cuptiProfilerHostGetConfigImageSize, size))
        return false;
    schedule->config_bytes = size.configImageSize;
    schedule->config = g_malloc0(schedule->config_bytes);
    PARAMETERS(Profiler_Host_GetConfigImage, image, .pHostObject = host,
               .configImageSize = schedule->config_bytes, .pConfigImage = schedule->config);
    return CUPTI(cuptiProfilerHostGetConfigImage, image);
}

static struct schedule *schedule_for(struct profiler *profiler, uint32_t mask, GError **error) {
    struct schedule *schedule = g_hash_table_lookup(profiler->schedules, GUINT_TO_POINTER(mask));
    if (schedule)
        return schedule;
    g_autofree struct schedule *fresh = g_new0(struct schedule, 1);
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        if (mask >> counter & 1) {
            fresh->counters[fresh->count] = counter;
            fresh->metrics[fresh->count++] = profiler->metrics[counter];
        }
    PARAMETERS(Profiler_Host_Deinitialize, host, .pHostObject = host_object_new(profiler, error));
    if (!host.pHostObject || !configure(fresh, host.pHostObject, error) ||
        !CUPTI(cuptiProfilerHostDeinitialize, host))
        return NULL;
    g_hash_table_insert(profiler->schedules, GUINT_TO_POINTER(mask), fresh);
    return g_steal_pointer(&fresh);
}

// A range profiler keeps to the first configuration that it is given, so another takes a new one.
// That costs about 0.15 s, which is why a run takes cases with the same counters together.
static bool switch_to(struct gpu *gpu, struct schedule *schedule, GError **error) {
    struct profiler *profiler = gpu->profiler;
    if (profiler->current == schedule)
        return true;
    PARAMETERS(RangeProfiler_Disable, disable, .pRangeProfilerObject = profiler->object);
    PARAMETERS(RangeProfiler_Enable, enable, .ctx = gpu->context);
    if (!CUPTI(cuptiRangeProfilerDisable, disable) || !CUPTI(cuptiRangeProfilerEnable, enable))
        return false;
    profiler->object = enable.pRangeProfilerObject;
    PARAMETERS(RangeProfiler_GetCounterDataSize, size, .pRangeProfilerObject = profiler->object,
               .pMetricNames = schedule->metrics, .numMetrics = schedule->count,
               .maxNumOfRanges = MAX_RANGES, .maxNumRangeTreeNodes = MAX_RANGES);
    if (!CUPTI(cuptiRangeProfilerGetCounterDataSize, size))
        return false;
    g_free(profiler->image);
    profiler->image_bytes = size.counterDataSize;
    profiler->image = g_malloc0(profiler->image_bytes);
    profiler->current = schedule;
    return true;
}

static bool run_pass(struct gpu *gpu, const struct launch *launches, unsigned count,
                     unsigned *first, bool *last, GError **error) {
    CUpti_RangeProfiler_Object *object = gpu->profiler->object;
    PARAMETERS(RangeProfiler_Start, start, .pRangeProfilerObject = object);
    PARAMETERS(RangeProfiler_PopRange, pop, .pRangeProfilerObject = object);
    PARAMETERS(RangeProfiler_Stop, stop, .pRangeProfilerObject = object);
    if (!CUPTI(cuptiRangeProfilerStart, start))
        return false;
    for (unsigned i = 0; i < count; i++) {
        const char name[] = {(char)('a' + i), '\0'};
        PARAMETERS(RangeProfiler_PushRange, push, .pRangeProfilerObject = object,
                   .pRangeName = name);
        struct launch launch = launches[i];
        launch.first = *first;
        *first += launch.trips;
        if (!CUPTI(cuptiRangeProfilerPushRange, push) || !launch_enqueue(gpu, &launch, i, error) ||
            !CUPTI(cuptiRangeProfilerPopRange, pop))
            return false;
    }
    const bool ok = CUPTI(cuptiRangeProfilerStop, stop);
    *last = stop.isAllPassSubmitted;
    return ok;
}

static bool collect(struct gpu *gpu, const struct schedule *schedule, const struct launch *launches,
                    unsigned count, unsigned *first, GError **error) {
    const struct profiler *profiler = gpu->profiler;
    CUpti_RangeProfiler_Object *object = profiler->object;
    PARAMETERS(RangeProfiler_CounterDataImage_Initialize, clear, .pRangeProfilerObject = object,
               .counterDataSize = profiler->image_bytes, .pCounterData = profiler->image);
    PARAMETERS(RangeProfiler_SetConfig, config, .pRangeProfilerObject = object,
               .configSize = schedule->config_bytes, .pConfig = schedule->config,
               .counterDataImageSize = profiler->image_bytes, .pCounterDataImage = profiler->image,
               .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay,
               .maxRangesPerPass = MAX_RANGES, .numNestingLevels = 1, .minNestingLevel = 1,
               .targetNestingLevel = 1);
    PARAMETERS(RangeProfiler_DecodeData, decode, .pRangeProfilerObject = object);
    PARAMETERS(RangeProfiler_GetCounterDataInfo, info, .pCounterDataImage = profiler->image,
               .counterDataImageSize = profiler->image_bytes);
    if (!CUPTI(cuptiRangeProfilerCounterDataImageInitialize, clear) ||
        !CUPTI(cuptiRangeProfilerSetConfig, config))
        return false;
    bool last = false;
    for (int pass = 0; !last && pass < MAX_PASSES; pass++)
        if (!run_pass(gpu, launches, count, first, &last, error))
            return false;
    if (!CUPTI(cuptiRangeProfilerDecodeData, decode) ||
        !CUPTI(cuptiRangeProfilerGetCounterDataInfo, info))
        return false;
    if (!last || decode.numOfRangeDropped || info.numTotalRanges != count)
        return FAIL(error, STATUS_FAILED, "CUPTI kept %zu of %u ranges and dropped %zu",
                    info.numTotalRanges, count, decode.numOfRangeDropped);
    return true;
}

bool gpu_count(struct gpu *gpu, struct launch *launches, unsigned count, unsigned *first,
               uint32_t mask, double (*values)[COUNTERS], GError **error) {
    struct profiler *profiler = gpu->profiler;
    for (enum counter counter = 0; counter < COUNTERS; counter++) {
        mask &= ~((uint32_t)!profiler->metrics[counter] << counter);
        for (unsigned i = 0; i < count; i++)
            values[i][counter] = NAN;
    }
    if (!mask)
        return true;
    struct schedule *schedule = schedule_for(profiler, mask, error);
    if (!schedule || !switch_to(gpu, schedule, error) ||
        !collect(gpu, schedule, launches, count, first, error)) {
        profiler->problem = g_strdup((*error)->message); // no later case tries again
        return false;
    }
    for (unsigned i = 0; i < count; i++) {
        double sums[COUNTERS];
        PARAMETERS(Profiler_Host_EvaluateToGpuValues, evaluate, .pHostObject = profiler->evaluator,
                   .pCounterDataImage = profiler->image,
                   .counterDataImageSize = profiler->image_bytes, .rangeIndex = i,
                   .ppMetricNames = schedule->metrics, .numMetrics = schedule->count,
                   .pMetricValues = sums);
        if (!CUPTI(cuptiProfilerHostEvaluateToGpuValues, evaluate))
            return false;
        for (size_t m = 0; m < schedule->count; m++)
            values[i][schedule->counters[m]] = sums[m];
    }
    return launches_await(gpu, launches, count, error);
}
