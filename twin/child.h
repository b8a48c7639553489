// The processes that `twin` starts. The user's program has the agent in its environment, and shares
// our terminal, input and output. While it runs, a signal that would end addrbench ends the program
// instead, so that what was recorded is measured; a second one kills it.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdint.h>

// Fails where the program could not be traced, so that this shows before anything is changed.
bool child_check(GError **error);

// See twin/protocol.h.
struct agent_settings {
    const char *socket_name, *python_folder;
    uint64_t memory_bytes;
};

// `timeout_s` may be zero. Only one child runs at a time.
bool child_start(char **command, struct agent_settings settings, unsigned timeout_s,
                 GError **error);

// Does not wait.
bool child_has_ended(int *wait_status);

// Such as "exited with status 3", or "" for status 0.
const char *child_ending(int wait_status);

// The socket that addrbench may be waiting on, or -1. Killing the child ends that wait too, as the
// process behind the socket may be a grandchild.
extern volatile sig_atomic_t child_awaited_socket;

// From here on, such signals are only counted while no program runs. The latest is kept.
void signals_catch(void);
extern volatile sig_atomic_t signals_since_child, last_signal;

// Starts a worker on a memory file. It gets no signal from the terminal, and what its kernels print
// goes nowhere.
bool worker_spawn(const char *memory_path, int *pid, int *socket, GError **error);
