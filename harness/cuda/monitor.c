// Clocks, throttling and other processes, from NVML. Nothing here changes a setting.
#include "harness/cuda/driver.h"

#include <math.h>
#include <nvml.h>
#include <string.h>

// clang-format off
#define NVML_FUNCTIONS(X)                                                                          \
    X(nvmlInit_v2) X(nvmlSystemGetDriverVersion) X(nvmlDeviceGetHandleByPciBusId_v2)               \
    X(nvmlDeviceGetClockInfo) X(nvmlDeviceGetCurrentClocksEventReasons)                            \
    X(nvmlDeviceGetComputeRunningProcesses_v3)
// clang-format on

static struct { NVML_FUNCTIONS(LIBRARY_MEMBER) } nvml;

struct monitor {
    nvmlDevice_t device;
    bool partitioned; // under MIG, the card's other processes have their own SMs
};

struct monitor *monitor_open(const char *pci_bus_id, struct gpu_identity *identity) {
#define LIBRARY nvml
    const struct library_symbol symbols[] = {NVML_FUNCTIONS(LIBRARY_SYMBOL)};
    struct monitor monitor = {.partitioned = g_str_has_prefix(identity->uuid, "MIG")};
    if (!library_load((const char *[]){"libnvidia-ml.so.1", NULL}, symbols, G_N_ELEMENTS(symbols),
                      NULL) ||
        nvml.nvmlInit_v2() != NVML_SUCCESS ||
        nvml.nvmlDeviceGetHandleByPciBusId_v2(pci_bus_id, &monitor.device) != NVML_SUCCESS)
        return NULL;
    nvml.nvmlSystemGetDriverVersion(identity->driver, sizeof identity->driver);
    return g_memdup2(&monitor, sizeof monitor);
}

static double clock_mhz(const struct monitor *monitor, nvmlClockType_t clock) {
    unsigned mhz = 0;
    return nvml.nvmlDeviceGetClockInfo(monitor->device, clock, &mhz) == NVML_SUCCESS ? (double)mhz
                                                                                     : NAN;
}

// Processes are counted, not named: in a container NVML reports the host's process ids.
static const char *disturbance(const struct monitor *monitor) {
    nvmlProcessInfo_t processes[64];
    unsigned count = G_N_ELEMENTS(processes);
    const nvmlReturn_t result =
        nvml.nvmlDeviceGetComputeRunningProcesses_v3(monitor->device, &count, processes);
    if (!monitor->partitioned &&
        (result == NVML_SUCCESS || result == NVML_ERROR_INSUFFICIENT_SIZE) && count > 1)
        return "another process was using the GPU";
    unsigned long long reasons = 0;
    nvml.nvmlDeviceGetCurrentClocksEventReasons(monitor->device, &reasons);
    if (reasons & (nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwSlowdown))
        return "the GPU was throttled by heat or a power brake";
    return reasons & nvmlClocksEventReasonSwPowerCap ? "the GPU was throttled by its power cap"
                                                     : NULL;
}

struct gpu_condition gpu_condition(struct gpu *gpu) {
    if (!gpu->monitor)
        return (struct gpu_condition){NAN, NAN, NULL};
    return (struct gpu_condition){clock_mhz(gpu->monitor, NVML_CLOCK_SM),
                                  clock_mhz(gpu->monitor, NVML_CLOCK_MEM),
                                  disturbance(gpu->monitor)};
}
