#include "bench/command.h"

bool command_slurm(char **argv, GError **error) {
    return FAIL(error, STATUS_UNAVAILABLE, "%s is not written yet", argv[0]);
}
