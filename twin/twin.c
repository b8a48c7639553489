#include "twin/twin.h"

#include "base/memory.h"
#include "twin/child.h"
#include "twin/peer.h"
#include "twin/python.h"
#include "twin/study.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

// Unless --memory says otherwise, a process may hold this part of the host's free memory, up to a
// limit. The memory file may grow to a few times that.
enum { LOOK_FOR_EXIT_MS = 10, PART_OF_MEMORY = 8, MOST_GIB = 8, FILE_FACTOR = 4 };

static int listen_as(const char *name, GError **error) {
    struct sockaddr_un address;
    const socklen_t size = socket_address(name, &address);
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    error_set(error, STATUS_UNAVAILABLE, "cannot open a local socket: %s", g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

// Returns whether anything was waiting.
static bool serve(const struct recorder *recorder, int listener, GPtrArray *peers, int wait_ms) {
    const unsigned count = peers->len;
    g_autofree struct pollfd *watched = g_new(struct pollfd, count + 1);
    for (unsigned i = 0; i < count; i++)
        watched[i] = (struct pollfd){((struct peer *)peers->pdata[i])->socket, POLLIN, 0};
    watched[count] = (struct pollfd){listener, POLLIN, 0};
    if (poll(watched, count + 1, wait_ms) <= 0)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (watched[i].revents) {
            child_awaited_socket = watched[i].fd;
            peer_serve(recorder, peers->pdata[i]);
            child_awaited_socket = -1;
        }
    const int socket = watched[count].revents ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (socket >= 0 && socket_is_ours(socket))
        g_ptr_array_add(peers, peer_new(socket));
    else if (socket >= 0)
        close(socket);
    return true;
}

// Processes that outlive the program go on without us.
static void follow(const struct recorder *recorder, int listener, GPtrArray *peers,
                   int *wait_status) {
    while (!child_has_ended(wait_status))
        serve(recorder, listener, peers, LOOK_FOR_EXIT_MS);
    for (bool more = true; more; more = serve(recorder, listener, peers, 0))
        FOR_EACH (const struct peer, peer, peers)
            shutdown(peer->socket, SHUT_RDWR); // what it has sent can still be read
}

static void describe_program(struct twin_run *run, const struct twin_request *request,
                             int wait_status) {
    g_strfreev(run->command);
    run->command = g_new0(char *, g_strv_length(request->command) + 1);
    for (size_t i = 0; request->command[i]; i++)
        run->command[i] = g_utf8_make_valid(request->command[i], -1);
    text_replace(&run->filter, request->kernel ? g_regex_get_pattern(request->kernel) : NULL);
    text_replace(&run->ending, child_ending(wait_status));
    run->complete = true;
}

static bool record(struct archive *archive, struct code *code, const struct twin_request *request,
                   int *wait_status, GError **error) {
    const guint64 memory_bytes =
        request->memory_bytes ? request->memory_bytes
                              : MIN(memory_available() / PART_OF_MEMORY, (guint64)MOST_GIB << 30);
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(Workspace) python = python_folder_new(error);
    const int listener = python ? listen_as(name, error) : -1;
    const bool started =
        listener >= 0 &&
        child_start(request->command, (struct agent_settings){name, python, memory_bytes},
                    request->timeout_s, error);
    if (started) {
        g_autofree char *path = archive_path(archive, "memory");
        g_autoptr(GPtrArray) peers = g_ptr_array_new_with_free_func((GDestroyNotify)peer_free);
        const struct recorder recorder = {
            archive, code, keeper_new(path, FILE_FACTOR * memory_bytes), request->kernel};
        follow(&recorder, listener, peers, wait_status);
        archive->memory_bytes = (long)keeper_finish(recorder.keeper);
        describe_program(archive->run, request, *wait_status);
        g_strfreev(archive->run->settings);
        archive->run->settings = python_settings(python);
        FOR_EACH (struct peer, peer, peers)
            peer_conclude(archive, peer);
    }
    if (listener >= 0)
        close(listener);
    return started;
}

struct twin_run *twin_measure(const struct twin_request *request, int *wait_status,
                              GError **error) {
    g_autoptr(Workspace) scratch = request->folder ? NULL : workspace_new(error);
    const char *folder = request->folder ? request->folder : scratch;
    g_autoptr(Archive) archive = !folder            ? NULL
                                 : request->command ? archive_new(folder)
                                                    : archive_open(folder, error);
    g_autoptr(Code) code = archive ? code_new(archive, request->ptx_paths, error) : NULL;
    if (!code ||
        (request->command && !(child_check(error) && (scratch || archive_prepare(folder, error)))))
        return NULL;
    signals_catch();
    if (request->command && !record(archive, code, request, wait_status, error))
        return NULL;
    g_autoptr(GError) unkept = NULL;
    if (request->command && !scratch && !archive_save(archive, &unkept))
        g_prefix_error(&unkept, "the recordings could not be kept: ");
    struct twin_run *run = archive_study(archive, code, request, error);
    if (run && unkept)
        g_propagate_error(error, g_steal_pointer(&unkept));
    if (signals_since_child && !*wait_status)
        *wait_status = last_signal;
    return run;
}
