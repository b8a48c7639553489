#include "twin/child.h"

#include "base/text.h"
#include "base/tool.h"
#include "harness/cupti_library.h"
#include "twin/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define AGENT "libaddrbench-twin.so"
#define WORKER "addrbench-replay"
#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

enum { GRACE_S = 3 }; // between a timeout's SIGTERM and its SIGKILL

volatile sig_atomic_t child_awaited_socket = -1;
volatile sig_atomic_t signals_since_child, last_signal;
static volatile sig_atomic_t child, asked, timed_out;

// The terminal sends its signals to the child too.
static void on_signal(int number, siginfo_t *origin, void *unused G_GNUC_UNUSED) {
    const int cause = errno;
    if (child && asked) {
        kill(child, SIGKILL);
        shutdown(child_awaited_socket, SHUT_RDWR);
    } else if (child && number == SIGALRM) {
        timed_out = true;
        kill(child, SIGTERM);
        alarm(GRACE_S);
    } else if (child && (origin->si_code != SI_KERNEL || number == SIGHUP)) {
        kill(child, number);
    } else if (!child && number != SIGALRM) {
        signals_since_child++;
        last_signal = number;
    }
    asked = true;
    errno = cause;
}

void signals_catch(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN || signals[i] == SIGALRM) // as under nohup
            sigaction(
                signals[i],
                &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
                NULL);
    }
}

// The caller frees it.
static char *companion(const char *name, GError **error) {
    g_autofree char *relative = g_strconcat("../../lib/addrbench/", name, NULL);
    g_autofree char *beside = resource_path(relative);
    g_autofree char *path = g_canonicalize_filename(beside, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    error_set(error, STATUS_UNAVAILABLE,
              "%s is missing: twin needs a build with a CUDA toolkit that has CUPTI", path);
    return NULL;
}

static GStrv cupti_environment(void) {
    g_auto(GStrv) paths = cupti_paths();
    g_autofree char *joined = g_strjoinv(":", paths);
    return g_environ_setenv(g_get_environ(), CUPTI_VARIABLE, joined, true);
}

bool child_check(GError **error) {
    g_autofree char *agent = companion(AGENT, error);
    const char *other = g_getenv(INJECTION_VARIABLE);
    return agent &&
           (!other || !*other ||
            FAIL(error, STATUS_USAGE,
                 INJECTION_VARIABLE " names another tool, %s, and the driver loads only one",
                 other));
}

// GLib's spawning would close the descriptors that the program inherits, and hand a file that is no
// program to a shell.
bool child_start(char **command, struct agent_settings settings, unsigned timeout_s,
                 GError **error) {
    g_autofree char *agent = companion(AGENT, error);
    g_autofree char *memory = g_strdup_printf("%" G_GUINT64_FORMAT, settings.memory_bytes);
    const char *own_path = g_getenv("PYTHONPATH");
    g_autofree char *path =
        g_strjoin(":", settings.python_folder, own_path && *own_path ? own_path : NULL, NULL);
    if (!agent)
        return false;
    g_auto(GStrv) environment =
        g_environ_setenv(cupti_environment(), INJECTION_VARIABLE, agent, true);
    environment = g_environ_setenv(environment, SOCKET_VARIABLE, settings.socket_name, true);
    environment = g_environ_setenv(environment, OFFERS_VARIABLE, settings.python_folder, true);
    environment = g_environ_setenv(environment, "PYTHONPATH", path, true);
    environment = g_environ_setenv(environment, MEMORY_VARIABLE, memory, true);
    pid_t started = 0;
    const int cause = posix_spawnp(&started, command[0], NULL, NULL, command, environment);
    if (cause)
        return FAIL(error, STATUS_USAGE, "cannot start %s: %s%s", command[0], g_strerror(cause),
                    cause == ENOENT && !strchr(command[0], '/') &&
                            g_file_test(command[0], G_FILE_TEST_IS_REGULAR)
                        ? "; put ./ before a program in this folder"
                        : "");
    child = started;
    alarm(timeout_s);
    return true;
}

bool child_has_ended(int *wait_status) {
    if (waitpid(child, wait_status, WNOHANG) == 0)
        return false;
    child = 0;
    alarm(0);
    return true;
}

const char *child_ending(int wait_status) {
    if (timed_out)
        return "was stopped at --timeout";
    if (WIFSIGNALED(wait_status))
        return text_kept("was ended by signal %d (%s)", WTERMSIG(wait_status),
                         g_strsignal(WTERMSIG(wait_status)));
    return wait_status ? text_kept("exited with status %d", WEXITSTATUS(wait_status)) : "";
}

bool worker_spawn(const char *memory_path, int *pid, int *socket, GError **error) {
    g_autofree char *worker = companion(WORKER, error);
    g_auto(GStrv) environment = g_environ_unsetenv(cupti_environment(), INJECTION_VARIABLE);
    int ends[2];
    if (!worker)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, STATUS_UNAVAILABLE, "cannot open a local socket: %s", g_strerror(errno));
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int cause = posix_spawn(pid, worker, &files, &attributes,
                                  (char *[]){worker, (char *)memory_path, NULL}, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    *socket = ends[0];
    if (!cause)
        return true;
    close(ends[0]);
    *pid = 0;
    return FAIL(error, STATUS_UNAVAILABLE, "cannot start %s: %s", worker, g_strerror(cause));
}
