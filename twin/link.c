#include "twin/link.h"

#include "base/embedded.h"
#include "twin/child.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Each start lays the worker's own memory out anew.
enum { MOST_STARTS = 4, LOOK_FOR_SIGNALS_MS = 100 };

bool link_refuse(struct link *link, enum refusal refusal, const char *details) {
    link->refusal = refusal;
    text_replace(&link->details, details);
    return false;
}

// A worker ends by itself once its socket is closed, unless it is stuck in a kernel.
void link_close(struct link *link) {
    if (!link->pid)
        return;
    close(link->socket);
    while (waitpid(link->pid, NULL, 0) < 0 && errno == EINTR)
        ;
    g_clear_pointer(&link->modules, g_hash_table_unref);
    g_clear_pointer(&link->loaded, g_ptr_array_unref);
    link->pid = 0;
    link->staged = NULL;
}

void link_clear(struct link *link) {
    link_close(link);
    g_free(link->details);
    assembly_clear(&link->compare);
}

// A first signal lets the kernels in flight end, as killing them can harm others under MPS.
static bool await_reply(const struct link *link, double patience_s) {
    const double deadline = (double)g_get_monotonic_time() + patience_s * G_USEC_PER_SEC;
    while (poll(&(struct pollfd){link->socket, POLLIN, 0}, 1, LOOK_FOR_SIGNALS_MS) <= 0)
        if ((double)g_get_monotonic_time() > deadline || signals_since_child > 1)
            return false;
    return true;
}

GBytes *link_ask(struct link *link, enum message_type order, unsigned code, const void *payload,
                 size_t size, double patience_s) {
    struct message reply;
    if (signals_since_child) {
        link_refuse(link, REFUSAL_INTERRUPTED, "");
        return NULL;
    }
    const bool sent = message_send(link->socket, order, code, payload, size, NULL, 0);
    const bool stuck = sent && !await_reply(link, patience_s);
    if (!sent || stuck || !message_receive(link->socket, &reply)) {
        if (link->pid)
            kill(link->pid, SIGKILL);
        link_close(link);
        link_refuse(link,
                    signals_since_child ? REFUSAL_INTERRUPTED
                    : stuck             ? REFUSAL_HANG
                                        : REFUSAL_DRIVER,
                    stuck ? "" : "the worker died");
        return NULL;
    }
    if (!reply.code)
        return g_bytes_new_with_free_func(reply.payload, reply.size, free, reply.payload);
    link_refuse(link, reply.code, reply.payload);
    free(reply.payload);
    if (reply.code == REFUSAL_FAULT || reply.code == REFUSAL_OUTSIDE) // its context is lost
        link_close(link);
    link->staged = NULL;
    return NULL;
}

bool link_order(struct link *link, enum message_type order, unsigned code, const void *payload,
                size_t size, double patience_s) {
    g_autoptr(GBytes) reply = link_ask(link, order, code, payload, size, patience_s);
    return reply != NULL;
}

static GByteArray *start_order(const struct archive *archive) {
    struct gpu_note gpu = {.arch = 0};
    size_t size = 0;
    g_autofree guchar *uuid = g_base64_decode(archive->uuid, &size);
    memcpy(gpu.uuid, uuid, MIN(size, sizeof gpu.uuid));
    GByteArray *order = g_byte_array_append(g_byte_array_new(), (const guint8 *)&gpu, sizeof gpu);
    FOR_EACH (GBytes, bytes, archive->recordings) {
        const struct recording *recording = g_bytes_get_data(bytes, NULL);
        const struct piece *pieces = recording_pieces(recording);
        for (const struct piece *piece = pieces; piece < pieces + recording->pieces; piece++)
            if (piece->kind != PIECE_VARIABLE)
                g_byte_array_append(
                    order,
                    (const guint8 *)&(struct span){piece->address, piece->address + piece->bytes},
                    sizeof(struct span));
    }
    return order;
}

static bool start(struct link *link) {
    g_autoptr(GByteArray) order = start_order(link->archive);
    g_autofree char *memory = archive_path(link->archive, "memory");
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) error = NULL;
        if (!worker_spawn(memory, &link->pid, &link->socket, &error))
            return link_refuse(link, REFUSAL_DRIVER, error->message);
        link->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        link->loaded = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_autoptr(GBytes) reply =
            link_ask(link, ORDER_START, 0, order->data, order->len, LONG_PATIENCE_S);
        const struct start_note *note = reply ? g_bytes_get_data(reply, NULL) : NULL;
        if (note && (note->has_addresses || attempt == MOST_STARTS)) {
            link->gpu = note->gpu;
            return true;
        }
        link_close(link);
        if (!note)
            return false;
    }
}

static bool load_compare(struct link *link) {
    g_autoptr(GError) error = NULL;
    if (!link->compare.cubin &&
        (!toolchain_suits(link->toolchain, link->gpu.arch, link->gpu.driver_release, &error) ||
         !assemble_unlisted(link->toolchain, link->gpu.arch, embedded_text("compare.ptx"),
                            &link->compare, &error)))
        return link_refuse(link, REFUSAL_TOOLS, error->message);
    return link_order(link, ORDER_LOAD, 0, g_bytes_get_data(link->compare.cubin, NULL),
                      g_bytes_get_size(link->compare.cubin), LONG_PATIENCE_S);
}

bool link_open(struct link *link) {
    if (!link->pid && !link->hopeless && (link->hopeless = !start(link) || !load_compare(link)))
        link_close(link);
    return link->pid;
}

uint32_t link_module(struct link *link, GBytes *code, unsigned copy) {
    if (!link_open(link))
        return 0;
    g_autofree char *key = g_strdup_printf("%p %u", (void *)code, copy);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(link->modules, key));
    if (number)
        return number;
    number = link->loaded->len + 1;
    if (!link_order(link, ORDER_LOAD, number, g_bytes_get_data(code, NULL), g_bytes_get_size(code),
                    LONG_PATIENCE_S))
        return 0;
    g_ptr_array_add(link->loaded, g_bytes_ref(code));
    g_hash_table_insert(link->modules, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    return number;
}
