#include "harness/counter_names.h"

const char *counter_metric(enum counter counter, int spelling) {
    static const char *const metrics[COUNTERS][2] = {
        [COUNT_INSTRUCTIONS] = {"smsp__inst_executed"},
        [COUNT_GENERIC_LOADS] = {"smsp__inst_executed_op_generic_ld"},
        [COUNT_GLOBAL_LOADS] = {"smsp__inst_executed_op_global_ld"},
        [COUNT_SHARED_LOADS] = {"smsp__inst_executed_op_shared_ld"},
        [COUNT_LOCAL_LOADS] = {"smsp__inst_executed_op_local_ld"},
        [COUNT_CONSTANT_LOADS] = {"smsp__inst_executed_op_ldc"},
        [COUNT_GENERIC_STORES] = {"smsp__inst_executed_op_generic_st"},
        [COUNT_GLOBAL_STORES] = {"smsp__inst_executed_op_global_st"},
        [COUNT_SHARED_STORES] = {"smsp__inst_executed_op_shared_st"},
        [COUNT_LOCAL_STORES] = {"smsp__inst_executed_op_local_st"},
        [COUNT_ATOMICS] = {"smsp__inst_executed_op_generic_atom"},
        [COUNT_SHARED_ATOMICS] = {"smsp__inst_executed_op_shared_atom"},
        [COUNT_GLOBAL_REDUCTIONS] = {"smsp__inst_executed_op_global_red"},
        [COUNT_SHARED_WAVEFRONTS] = {"l1tex__data_pipe_lsu_wavefronts_mem_shared"},
        [COUNT_L1_SECTORS] = {"l1tex__t_sectors"},
        [COUNT_L1_HITS] = {"l1tex__t_sectors_lookup_hit"},
        [COUNT_CONSTANT_REQUESTS] = {"idc__requests"},
        [COUNT_L2_SECTORS] = {"lts__t_sectors_srcunit_tex"},
        [COUNT_L2_MISSES] = {"lts__t_sectors_srcunit_tex_lookup_miss"},
        [COUNT_DRAM_READS] = {"dram__sectors_read", "dram__sectors_op_read"},
        [COUNT_DRAM_WRITES] = {"dram__sectors_write", "dram__sectors_op_write"},
        [COUNT_SYSTEM_SECTORS] = {"lts__t_sectors_srcunit_tex_aperture_sysmem",
                                  "syslts__t_sectors_srcunit_tex_aperture_sysmem"},
        [COUNT_CLUSTER_REQUESTS] = {"l1tex__t_requests_pipe_lsu_mem_dshared"},
        [COUNT_CYCLES] = {"sm__cycles_active"},
    };
    return metrics[counter][spelling];
}
