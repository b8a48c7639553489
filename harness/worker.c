#include "harness/worker.h"

#include "base/json.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    START_TIMEOUT_S = 120, // a driver without persistence mode is slow to start on many GPUs
    DISMISSAL = SIGUSR1,
    GRACE_S = 5, // far longer than any queue of launches that is not hung
};

volatile sig_atomic_t worker_signal;

// Messages are lines of JSON. A failure is {"error": text, "status": number}.
static void send_message(int socket, json_t *message) {
    g_autofree char *text = json_dumps(message, JSON_COMPACT);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    json_decref(message);
    for (const char *at = line; *at;) {
        const ssize_t sent = send(socket, at, strlen(at), MSG_NOSIGNAL);
        if (sent < 0)
            return; // the other side will be found gone when it is next read
        at += sent;
    }
}

static json_t *error_message(const GError *error) {
    return json_pack("{s:s, s:i}", "error", error->message, "status", (int)error_status(error));
}

// Waits in short spells, since a signal that came just before the wait would not end it. A negative
// timeout is none.
static bool await_input(int socket, int timeout_s) {
    const gint64 deadline = g_get_monotonic_time() + (gint64)timeout_s * G_USEC_PER_SEC;
    while (!worker_signal && (timeout_s < 0 || g_get_monotonic_time() < deadline))
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 100) > 0)
            return true;
    errno = worker_signal ? EINTR : ETIMEDOUT;
    return false;
}

// NULL with errno set: 0 at the end of the stream, ETIMEDOUT or EINTR.
static json_t *receive_message(int socket, int timeout_s) {
    g_autoptr(GString) line = g_string_new(NULL);
    while (line->len == 0 || line->str[line->len - 1] != '\n') {
        char chunk[1 << 14];
        if (!await_input(socket, timeout_s))
            return NULL;
        const ssize_t got = read(socket, chunk, sizeof chunk);
        errno = 0;
        if (got <= 0)
            return NULL;
        g_string_append_len(line, chunk, got);
    }
    return json_loads(line->str, 0, NULL);
}

// A client of MPS that is killed with kernels in flight can leave the server and its other clients
// undefined. So a child first waits for its kernels, and only the alarm cuts that short.
static void on_dismissal(int number) {
    if (!worker_signal)
        alarm(GRACE_S);
    worker_signal = number;
}

// Returns the wait status.
static int reap(struct worker *worker) {
    int status = 0;
    if (!worker->pid)
        return status;
    close(worker->socket);
    kill(worker->pid, DISMISSAL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    worker->pid = worker->socket = 0;
    return status;
}

// The child sees the end of the stream and leaves by itself, which lets a profiler or sanitizer
// that is attached to it finish its report.
void worker_stop(struct worker *worker) {
    if (worker->pid && shutdown(worker->socket, SHUT_WR) == 0)
        json_decref(receive_message(worker->socket, worker->timeout_s));
    reap(worker);
}

// A child that reported a failure may be beyond repair, so it is ended too.
static json_t *await_reply(struct worker *worker, int timeout_s, GError **error) {
    json_auto_t *reply = receive_message(worker->socket, timeout_s);
    const int cause = errno;
    worker->timed_out = !reply && cause == ETIMEDOUT;
    if (reply && !json_object_get(reply, "error"))
        return json_incref(reply);
    const enum status status = reply ? (enum status)get_number(reply, "status") : STATUS_FAILED;
    const int ending = status == STATUS_UNAVAILABLE ? 0 : reap(worker);
    if (reply)
        error_set(error, status, "%s", get_text(reply, "error"));
    else if (cause == EINTR)
        error_set(error, STATUS_USAGE, "interrupted");
    else if (cause == ETIMEDOUT)
        error_set(error, status, "the GPU did not answer within %d s", timeout_s);
    else if (WIFSIGNALED(ending))
        error_set(error, status, "the worker was killed by signal %d", WTERMSIG(ending));
    else
        error_set(error, status, "the worker exited with status %d", WEXITSTATUS(ending));
    return NULL;
}

typedef void child_main(const struct worker *worker, int socket);

// Starts a child, and returns its first message.
static json_t *start(struct worker *worker, child_main *run, GError **error) {
    int ends[2];
    const pid_t parent = getpid();
    const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid < 0) {
        error_set(error, STATUS_UNAVAILABLE, "cannot start a worker: %s", g_strerror(errno));
        return NULL;
    }
    close(ends[pid ? 1 : 0]);
    if (pid == 0) {
        // The parent decides what a signal means, and the child ends when it does.
        sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        sigaction(DISMISSAL, &(struct sigaction){.sa_handler = on_dismissal}, NULL);
        sigset_t none;
        sigemptyset(&none);
        pthread_sigmask(SIG_SETMASK, &none, NULL);
        if (prctl(PR_SET_PDEATHSIG, DISMISSAL) == 0 && getppid() == parent)
            run(worker, ends[1]);
        _exit(0); // the parent's database and buffered output are not the child's to close
    }
    worker->pid = pid;
    worker->socket = ends[0];
    g_autoptr(GError) cause = NULL;
    json_t *greeting = await_reply(worker, START_TIMEOUT_S, &cause);
    if (cause) {
        reap(worker);
        error_set(error, STATUS_UNAVAILABLE, "no usable GPU: %s", cause->message);
    }
    return greeting;
}

// Both ends are the same program, so a plain struct travels as it is.
static json_t *pack_struct(const void *plain, size_t size) {
    g_autofree char *text = g_base64_encode(plain, size);
    return json_string(text);
}

static void unpack_struct(const json_t *message, const char *key, void *plain, size_t size) {
    size_t found = 0;
    g_autofree guchar *bytes = g_base64_decode(get_text(message, key), &found);
    memcpy(plain, bytes, MIN(found, size));
}

static void identify(const struct worker *worker, int socket) {
    struct gpu_identity identity = {.device_count = 0};
    g_autoptr(GError) error = NULL;
    const bool ok = gpu_identify(worker->ordinal, &identity, &error);
    send_message(socket,
                 ok ? json_pack("{s:o}", "identity", pack_struct(&identity, sizeof identity))
                    : error_message(error));
}

bool worker_identify(int ordinal, struct gpu_identity *identity, GError **error) {
    struct worker worker = {.ordinal = ordinal, .timeout_s = START_TIMEOUT_S};
    json_auto_t *reply = start(&worker, identify, error);
    worker_stop(&worker);
    if (reply)
        unpack_struct(reply, "identity", identity, sizeof *identity);
    return reply;
}

static json_t *serve_count(struct gpu *gpu, const struct plan *plan, const json_t *request,
                           GError **error) {
    struct batch batch = {.count = 0};
    unpack_struct(request, "count", &batch, sizeof batch);
    g_autoptr(GPtrArray) results = NULL;
    if (!gpu_counters_problem(gpu) && batch.count)
        results = counters_prove(gpu, plan, &batch, error);
    if (!gpu_counters_problem(gpu) && *error) {
        (*error)->code = STATUS_FAILED; // a pass is open, so this process can count no more
        return NULL;
    }
    json_t *counted = json_array();
    for (unsigned i = 0; results && i < results->len; i++)
        json_array_append_new(counted, case_to_json(results->pdata[i]));
    return json_pack("{s:o, s:s*}", "counted", counted, "problem", gpu_counters_problem(gpu));
}

static json_t *serve_measure(struct bench *bench, const struct plan *plan, const json_t *request,
                             GError **error) {
    struct readings readings = {.sm_mhz = NAN};
    g_autoptr(CaseResult) result =
        measure_case(bench, &plan->cases[(size_t)get_number(request, "case")],
                     (uint32_t)get_number(request, "seed"), &readings, error);
    return result ? json_pack("{s:o, s:o}", "result", case_to_json(result), "readings",
                              pack_struct(&readings, sizeof readings))
                  : NULL;
}

static void serve(const struct worker *worker, int socket) {
    g_autoptr(GError) error = NULL;
    struct bench bench = {gpu_open(worker->ordinal, &error),
                          .fixed_placement = worker->fixed_placement, .brief = worker->brief};
    send_message(socket, bench.gpu ? json_pack("{s:s}", "unwatched", gpu_unwatched(bench.gpu))
                                   : error_message(error));
    for (json_t *request = NULL; bench.gpu && (request = receive_message(socket, -1));
         json_decref(request)) {
        json_t *reply = json_object_get(request, "count")
                            ? serve_count(bench.gpu, worker->plan, request, &error)
                            : serve_measure(&bench, worker->plan, request, &error);
        send_message(socket, reply ? reply : error_message(error));
        g_clear_error(&error);
    }
}

// Takes the request.
static bool send_request(struct worker *worker, json_t *request, GError **error) {
    json_auto_t *greeting = worker->pid ? json_null() : start(worker, serve, error);
    if (!greeting) {
        json_decref(request);
        return false;
    }
    if (json_is_object(greeting))
        g_strlcpy(worker->unwatched, get_text(greeting, "unwatched"), sizeof worker->unwatched);
    send_message(worker->socket, request);
    return true;
}

// A failure of this request alone is `cause`; one that ends the run is `error`.
static json_t *await_answer(struct worker *worker, int timeout_s, GError **cause, GError **error) {
    json_t *reply = await_reply(worker, timeout_s, cause);
    if (!reply && error_status(*cause) == STATUS_USAGE)
        g_propagate_error(error, g_steal_pointer(cause));
    return reply;
}

static void set_problem(struct worker *worker, const char *problem) {
    g_strlcpy(worker->counters_problem, problem, sizeof worker->counters_problem);
}

static json_t *ask_to_count(struct worker *worker, const struct batch *batch, int timeout_s,
                            GError **cause, GError **error) {
    json_t *request = json_pack("{s:o}", "count", pack_struct(batch, sizeof *batch));
    json_t *reply =
        send_request(worker, request, error) ? await_answer(worker, timeout_s, cause, error) : NULL;
    set_problem(worker, get_text(reply, "problem"));
    return reply;
}

// Counting no cases starts the profiler, which is slow, and whose failure is no case's fault.
static bool start_counting(struct worker *worker, GError **error) {
    g_autoptr(GError) cause = NULL;
    json_auto_t *reply =
        ask_to_count(worker, &(struct batch){.count = 0}, START_TIMEOUT_S, &cause, error);
    if (cause)
        set_problem(worker, cause->message);
    return reply || cause;
}

bool worker_count(struct worker *worker, const struct batch *batch, GPtrArray *counted,
                  GError **cause, GError **error) {
    if (!worker->pid && !start_counting(worker, error))
        return false;
    if (*worker->counters_problem)
        return true;
    json_auto_t *reply = ask_to_count(worker, batch, worker->timeout_s, cause, error);
    const json_t *results = json_object_get(reply, "counted");
    for (size_t i = 0; i < json_array_size(results); i++) {
        g_clear_pointer(&counted->pdata[batch->cases[i]], case_result_free);
        if (!(counted->pdata[batch->cases[i]] = case_from_json(json_array_get(results, i), error)))
            return false;
    }
    return reply || *cause;
}

void worker_examine(struct worker *worker) {
    g_autoptr(GError) error = NULL;
    start_counting(worker, &error);
    if (error)
        set_problem(worker, error->message);
    reap(worker);
}

bool worker_order(struct worker *worker, unsigned index, uint32_t seed, GError **error) {
    return send_request(worker, json_pack("{s:i, s:I}", "case", index, "seed", (json_int_t)seed),
                        error);
}

struct case_result *worker_collect(struct worker *worker, unsigned index, struct readings *readings,
                                   GError **error) {
    g_autoptr(GError) cause = NULL;
    json_auto_t *reply = await_answer(worker, worker->timeout_s, &cause, error);
    *readings = (struct readings){.sm_mhz = NAN, .memory_mhz = NAN};
    if (reply) {
        unpack_struct(reply, "readings", readings, sizeof *readings);
        return case_from_json(json_object_get(reply, "result"), error);
    }
    if (!cause)
        return NULL;
    const enum failure failure = error_status(cause) == STATUS_UNAVAILABLE ? FAILURE_NONE
                                 : worker->timed_out                       ? FAILURE_TIMED_OUT
                                                                           : FAILURE_FAULTED;
    struct case_result *result = record_new(&worker->plan->cases[index], NULL);
    record_abandon(result, &worker->plan->cases[index], failure, cause->message);
    return result;
}
