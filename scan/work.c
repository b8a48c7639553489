#include "scan/work.h"

#include "base/tool.h"

enum { MOST_THREADS = 8 }; // nvdisasm can take a gigabyte for a vendor's cubin

struct work {
    work_step *step;
    void *context;
    GAsyncQueue *finished;
    int failed;
};

struct task {
    unsigned index;
    GError *error;
};

static void run_task(void *task_pointer, void *work_pointer) {
    struct task *task = task_pointer;
    struct work *work = work_pointer;
    if (!g_atomic_int_get(&work->failed) && !work->step(task->index, work->context, &task->error))
        g_atomic_int_set(&work->failed, true);
    g_async_queue_push(work->finished, task);
}

bool work_through(unsigned count, work_step *step, void *context, scan_progress *progress,
                  void *progress_context, GError **error) {
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    g_autofree struct task *tasks = g_new0(struct task, count);
    struct work work = {step, context, finished, false};
    GThreadPool *pool = g_thread_pool_new(
        run_task, &work, (int)MIN(g_get_num_processors(), MOST_THREADS), true, error);
    if (!pool)
        return false;
    for (unsigned i = 0; i < count; i++) {
        tasks[i].index = i;
        g_thread_pool_push(pool, &tasks[i], NULL);
    }
    for (unsigned done = 1; done <= count; done++) {
        g_async_queue_pop(finished);
        if (progress && !g_atomic_int_get(&work.failed))
            progress(done, count, progress_context);
    }
    g_thread_pool_free(pool, false, true);
    for (unsigned i = 0; i < count; i++)
        if (tasks[i].error)
            g_propagate_error(error && !*error ? error : NULL, tasks[i].error);
    return !work.failed;
}

char *work_tool(const char *name, GError **error) {
    char *path = tool_find(name);
    if (!path)
        error_set(error, STATUS_UNAVAILABLE,
                  "%s was not found; put the CUDA toolkit on the PATH, or run `make setup`", name);
    return path;
}
