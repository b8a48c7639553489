// Records a user's program, and then times each of its kernels that has generic accesses beside a
// twin that names their spaces. docs/twin-method.md has the method.
#pragma once

#include "code/toolchain.h"
#include "results/twin.h"

struct twin_request {
    char **command;       // or NULL to replay `folder`
    const char *folder;   // of the recordings; or NULL, and then they are not kept
    const char *with;     // a rebuilt binary, or NULL
    const GRegex *kernel; // or NULL
    char **ptx_paths;     // or NULL
    unsigned timeout_s;   // or zero
    guint64 memory_bytes; // that a process of the program may hold for recordings; zero to choose
    const struct toolchain *toolchain;
};

// Without a result, the program was not started or the recordings could not be replayed. Otherwise
// the result holds whatever was measured, which may be no kernel at all, and an error says that the
// recordings could not be kept. *wait_status is how the program ended, or the signal that cut the
// replay short.
struct twin_run *twin_measure(const struct twin_request *request, int *wait_status, GError **error);
