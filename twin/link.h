// addrbench's end of the worker. One that has faulted or hung is replaced at the next order. A
// function that fails has set `refusal` and `details`.
#pragma once

#include "code/assembler.h"
#include "twin/archive.h"

struct link {
    const struct archive *archive;
    const struct toolchain *toolchain;
    enum refusal refusal;
    char *details;
    struct gpu_note gpu;     // once a worker has started
    bool hopeless;           // none will
    struct assembly compare; // of compare.ptx
    // Of the present worker:
    int pid, socket;
    GHashTable *modules; // numbers, by code and copy
    GPtrArray *loaded;   // that code, kept so that no other gets its address
    const void *staged;  // the recording that it holds, or NULL
    uint32_t reached;
};

// For an order that waits for no kernel. It may wait for the driver's compiler.
enum { LONG_PATIENCE_S = 600 };

// Starts a worker, unless one is running.
bool link_open(struct link *link);
void link_close(struct link *link);
void link_clear(struct link *link);

bool link_refuse(struct link *link, enum refusal refusal, const char *details);

// Gives an order, and returns the reply's payload, or NULL.
GBytes *link_ask(struct link *link, enum message_type order, unsigned code, const void *payload,
                 size_t size, double patience_s);

// The same for an order whose reply holds nothing.
bool link_order(struct link *link, enum message_type order, unsigned code, const void *payload,
                size_t size, double patience_s);

// The number of a module that is loaded from this code, or zero. Each `copy` is loaded apart.
uint32_t link_module(struct link *link, GBytes *code, unsigned copy);
