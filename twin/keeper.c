#include "twin/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_AGAIN_US = 1000, CHUNK_BYTES = 1 << 20 };

struct keeper {
    int file, cause; // why the file is not open
    uint64_t size, most_bytes;
    GHashTable *latest; // the struct piece that was last kept, by its address
    GAsyncQueue *queue; // of struct arrival, and at last the keeper itself
    GThread *thread;
    char chunk[CHUNK_BYTES];
};

static bool is_as_before(struct keeper *keeper, const struct piece *before, const char *content) {
    for (uint64_t done = 0; done < before->bytes; done += CHUNK_BYTES) {
        const size_t bytes = MIN(before->bytes - done, CHUNK_BYTES);
        if (pread(keeper->file, keeper->chunk, bytes, (off_t)(before->offset + done)) !=
                (ssize_t)bytes ||
            memcmp(keeper->chunk, content + done, bytes) != 0)
            return false;
    }
    return true;
}

// Returns an errno, or zero.
static int keep_piece(struct keeper *keeper, struct piece *piece, const char *content) {
    const struct piece *before = g_hash_table_lookup(keeper->latest, &piece->address);
    if (!*content && memcmp(content, content + 1, piece->bytes - 1) == 0) {
        piece->offset = ALL_ZEROS;
        return 0;
    }
    if (before && before->bytes == piece->bytes && is_as_before(keeper, before, content)) {
        piece->offset = before->offset;
        return 0;
    }
    if (keeper->file < 0 || keeper->size + piece->bytes > keeper->most_bytes)
        return keeper->file < 0 ? keeper->cause : EFBIG;
    for (ssize_t more = 0, done = 0; done < (ssize_t)piece->bytes; done += more)
        if ((more = pwrite(keeper->file, content + done, piece->bytes - (size_t)done,
                           (off_t)keeper->size + done)) <= 0)
            return errno;
    piece->offset = keeper->size;
    keeper->size += piece->bytes;
    g_hash_table_replace(keeper->latest, &piece->address, piece);
    return 0;
}

// A recording that does not fit gives its room back to the others.
static void keep(struct keeper *keeper, struct arrival *arrival, size_t bytes) {
    const uint64_t size_before = keeper->size;
    char *buffer = mmap(NULL, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, arrival->buffer, 0);
    struct piece *pieces = recording_pieces(arrival->recording);
    arrival->cause = buffer == MAP_FAILED ? errno : 0;
    for (uint32_t i = 0; !arrival->cause && i < arrival->recording->pieces; i++)
        if (pieces[i].offset != ALL_ZEROS)
            arrival->cause = keep_piece(keeper, &pieces[i], buffer + pieces[i].offset);
    if (buffer != MAP_FAILED)
        munmap(buffer, bytes);
    arrival->refusal = arrival->cause ? REFUSAL_DISK : REFUSAL_NONE;
    if (arrival->cause && keeper->file >= 0 && ftruncate(keeper->file, (off_t)size_before) == 0) {
        keeper->size = size_before;
        g_hash_table_remove_all(keeper->latest);
    }
}

// Returns whether it is done with.
static bool look_at(struct keeper *keeper, struct arrival *arrival, bool last) {
    const uint32_t serial = arrival->recording->serial;
    uint32_t copied = 0;
    struct stat facts;
    arrival->refusal = REFUSAL_CUT_SHORT;
    if (pread(arrival->buffer, &copied, sizeof copied, offsetof(struct buffer_head, copied)) > 0 &&
        copied == serial && fstat(arrival->buffer, &facts) == 0)
        keep(keeper, arrival, (size_t)facts.st_size);
    else if (!last)
        return false;
    // Where this fails, the agent merely takes another buffer.
    (void)!pwrite(arrival->buffer, &serial, sizeof serial, offsetof(struct buffer_head, kept));
    close(arrival->buffer);
    return true;
}

static void *work(void *data) {
    struct keeper *keeper = data;
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (bool last = false; !last;) {
        void *next = waiting->len ? g_async_queue_timeout_pop(keeper->queue, LOOK_AGAIN_US)
                                  : g_async_queue_pop(keeper->queue);
        if (next && !(last = next == keeper))
            g_ptr_array_add(waiting, next);
        for (unsigned i = 0; i < waiting->len;)
            if (look_at(keeper, waiting->pdata[i], last))
                g_ptr_array_remove_index(waiting, i);
            else
                i++;
    }
    return NULL;
}

struct keeper *keeper_new(const char *path, uint64_t most_bytes) {
    struct keeper *keeper = g_new0(struct keeper, 1);
    keeper->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    keeper->cause = errno;
    keeper->most_bytes = most_bytes;
    keeper->latest = g_hash_table_new(g_int64_hash, g_int64_equal);
    keeper->queue = g_async_queue_new();
    keeper->thread = g_thread_new("keeper", work, keeper);
    return keeper;
}

void keeper_add(struct keeper *keeper, struct arrival *arrival) {
    g_async_queue_push(keeper->queue, arrival);
}

uint64_t keeper_finish(struct keeper *keeper) {
    g_async_queue_push(keeper->queue, keeper);
    g_thread_join(keeper->thread);
    const uint64_t size = keeper->size;
    if (keeper->file >= 0)
        close(keeper->file);
    g_async_queue_unref(keeper->queue);
    g_hash_table_unref(keeper->latest);
    g_free(keeper);
    return size;
}
