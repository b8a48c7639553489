#include "scan/scan.h"

#include "base/text.h"
#include "code/image.h"

enum { SMALL_BYTES = 1 << 20 }; // of images: nvdisasm takes about a second for that much
enum { FEW_IMAGES = 8 };

struct plan {
    struct scan_context context;
    GArray *jobs;
    GPtrArray *queue;             // of the jobs to start
    GAsyncQueue *waiting, *later; // for the dictionary to be listed, and for the next one
    int done;
    guint64 bytes;
    bool has_ptx;
    struct scan *scan;
};

static void plan_input(struct plan *plan, const struct input *input) {
    const int arch = plan->context.request->arch;
    unsigned passed_over = 0;
    FOR_EACH (const struct container, container, input->containers) {
        g_autoptr(GArray) images = images_select(container, arch, &passed_over);
        for (unsigned i = 0; i < images->len; i++) {
            const struct job job = {input, container, .image = g_array_index(images, unsigned, i)};
            g_array_append_val(plan->jobs, job);
            plan->bytes += image_at(container, job.image)->size;
            plan->has_ptx |= image_at(container, job.image)->form == IMAGE_PTX;
        }
    }
    if (passed_over)
        texts_add(
            plan->scan->notes,
            g_strdup_printf("Modules of %s that have no code for sm_%d, and were left out: %u.",
                            input->name, arch, passed_over));
}

static const struct image *image_of(const struct job *job) {
    return image_at(job->container, job->image);
}

static int compare_sizes(const void *first, const void *second) {
    const guint64 a = image_of(*(const struct job *const *)first)->size;
    const guint64 b = image_of(*(const struct job *const *)second)->size;
    return (b > a) - (b < a);
}

static bool finish_job(struct plan *plan, struct job *job, GError **error) {
    const bool ok = job_finish(job, &plan->context, error);
    g_atomic_int_inc(&plan->done);
    return ok;
}

static bool start_next(unsigned index, void *pointer, GError **error) {
    struct plan *plan = pointer;
    struct job *job = plan->queue->pdata[index];
    if (plan->context.dictionary && dictionary_is_full(plan->context.dictionary))
        g_async_queue_push(plan->later, job);
    else if (job_start(job, &plan->context))
        g_async_queue_push(plan->waiting, job);
    else
        return finish_job(plan, job, error);
    return true;
}

static bool finish_next(unsigned index G_GNUC_UNUSED, void *pointer, GError **error) {
    struct plan *plan = pointer;
    return finish_job(plan, g_async_queue_pop(plan->waiting), error);
}

static void show_progress(unsigned done G_GNUC_UNUSED, unsigned total G_GNUC_UNUSED,
                          void *pointer) {
    struct plan *plan = pointer;
    const struct scan_request *request = plan->context.request;
    if (request->progress)
        request->progress((unsigned)g_atomic_int_get(&plan->done), plan->jobs->len,
                          request->context);
}

// The largest first, so that none is left to run alone at the end.
static bool run_jobs(struct plan *plan, GError **error) {
    g_autoptr(GPtrArray) queue = plan->queue = g_ptr_array_new();
    g_autoptr(GAsyncQueue) waiting = plan->waiting = g_async_queue_new();
    g_autoptr(GAsyncQueue) later = plan->later = g_async_queue_new();
    const struct toolchain *toolchain = plan->context.toolchain;
    FOR_EACH_IN (struct job, job, plan->jobs)
        g_ptr_array_add(queue, job);
    g_ptr_array_sort(queue, compare_sizes);
    for (plan->done = 0; queue->len;) {
        g_autoptr(Dictionary) dictionary = plan->context.dictionary =
            toolchain && (plan->bytes > SMALL_BYTES || plan->jobs->len > FEW_IMAGES)
                ? dictionary_new(toolchain->nvdisasm)
                : NULL;
        if (!parallel_for(queue->len, start_next, plan, show_progress, plan, error))
            return false;
        if (dictionary)
            dictionary_list(dictionary);
        if (!parallel_for((unsigned)g_async_queue_length(waiting), finish_next, plan, show_progress,
                          plan, error))
            return false;
        g_ptr_array_set_size(queue, 0);
        for (struct job *job = NULL; (job = g_async_queue_try_pop(later));)
            g_ptr_array_add(queue, job);
    }
    return true;
}

// The architectures of its code, in the order that they first appear.
static char *list_archs(const struct plan *plan, const struct input *input) {
    g_autoptr(GPtrArray) archs = texts_new();
    FOR_EACH_IN (struct job, job, plan->jobs)
        if (job->input == input && !image_of(job)->arch)
            texts_add(archs, g_strdup(job->arch));
    FOR_EACH (const struct container, container, input->containers)
        FOR_EACH_IN (const struct image, image, container->images)
            if (image->arch && image->form == IMAGE_CUBIN)
                texts_add(archs, g_strdup_printf("sm_%d%s", image->arch, image->suffix));
    return texts_join(archs, ", ", G_MAXUINT);
}

static bool explain_nothing(const struct plan *plan, const struct input *input, const char *gap,
                            GError **error) {
    const int arch = plan->context.request->arch;
    g_autofree char *archs = list_archs(plan, input);
    if (gap)
        return FAIL(error,
                    plan->has_ptx && !plan->context.toolchain ? STATUS_UNAVAILABLE : STATUS_USAGE,
                    "%s", gap);
    if (input->excluded)
        return FAIL(error, STATUS_USAGE, "--exclude leaves no device code in %s", input->name);
    if (arch && input->containers->len)
        return FAIL(error, STATUS_USAGE, "%s has no functions for sm_%d; it has %s%s", input->name,
                    arch, archs ? "cubins for " : "only PTX for newer architectures",
                    archs ? archs : "");
    return FAIL(error, STATUS_USAGE, "%s has no device code", input->name);
}

// nvcc links an empty cubin into every executable, so it is functions that count.
static bool gather(const struct plan *plan, const struct input *input, GError **error) {
    struct scan *scan = plan->scan;
    const unsigned first_gap = scan->gaps->len;
    bool any = false;
    scan->excluded_files += input->excluded;
    FOR_EACH (const char, gap, input->gaps)
        g_ptr_array_add(scan->gaps, g_strdup(gap));
    FOR_EACH_IN (struct job, job, plan->jobs) {
        if (job->input != input)
            continue;
        const bool has_code = job->functions->len || job->left_out;
        any |= has_code;
        if (has_code && image_of(job)->form == IMAGE_PTX)
            texts_add(scan->notes,
                      g_strdup_printf("PTX in %s was assembled for %s with ptxas %s; a driver's "
                                      "compiler may make other code of it.",
                                      input->name, job->arch,
                                      plan->context.toolchain->ptxas_version));
        texts_add(scan->gaps, g_steal_pointer(&job->gap));
        if (has_code)
            texts_add(scan->archs, g_strdup(job->arch));
        if (job->unchecked)
            texts_add(scan->unchecked, g_strdup_printf("%s, for %s: %s", job->container->name,
                                                       job->arch, job->unchecked));
        scan->left_out += job->left_out;
        g_ptr_array_extend_and_steal(scan->functions, g_steal_pointer(&job->functions));
    }
    return any || explain_nothing(plan, input,
                                  first_gap < scan->gaps->len ? scan->gaps->pdata[first_gap] : NULL,
                                  error);
}

static bool run_plan(struct plan *plan, GError **error) {
    const struct scan_request *request = plan->context.request;
    // Only the listing shows whether a pattern leaves anything of a function's source.
    const bool filters =
        !request->kernel && request->pace != READ_ALL &&
        (plan->bytes > SMALL_BYTES || (request->pace == READ_GENERIC && !request->exclude));
    g_autoptr(OpcodeFilter) filter = filters ? opcode_filter_new(plan->context.toolchain) : NULL;
    plan->context.filter = filter;
    do {
        if (!run_jobs(plan, error))
            return false;
    } while (filter && !opcode_filter_confirm(filter));
    g_autofree char *slow = filter ? opcode_filter_failures(filter) : NULL;
    if (slow && *slow)
        texts_add(
            plan->scan->notes,
            g_strdup_printf("Every function for %s was disassembled, which is slow: ptxas and "
                            "nvdisasm did not confirm how generic accesses are encoded there.",
                            slow));
    return true;
}

struct scan *scan_files(const char *const *paths, const struct scan_request *request,
                        GError **error) {
    g_autoptr(Scan) scan = g_new0(struct scan, 1);
    *scan =
        (struct scan){functions_new(), 0, 0, texts_new(), texts_new(), texts_new(), texts_new()};
    g_autoptr(GError) no_toolchain = NULL;
    g_autoptr(Toolchain) toolchain = toolchain_open(request->ptxas, &no_toolchain);
    if (!toolchain && request->ptxas) {
        g_propagate_error(error, g_steal_pointer(&no_toolchain));
        return NULL;
    }
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)input_free);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct job));
    g_array_set_clear_func(jobs, job_clear);
    struct plan plan = {{request, toolchain, no_toolchain, NULL, NULL}, jobs, .scan = scan};
    for (; *paths; paths++) {
        struct input *input = input_open(*paths, request->exclude, error);
        if (!input)
            return NULL;
        g_ptr_array_add(inputs, input);
        plan_input(&plan, input);
    }
    bool ok = run_plan(&plan, error);
    for (unsigned i = 0; ok && i < inputs->len; i++)
        ok = gather(&plan, inputs->pdata[i], error);
    functions_follow_loops(scan->functions);
    return ok ? g_steal_pointer(&scan) : NULL;
}

void scan_free(struct scan *scan) {
    g_ptr_array_unref(scan->functions);
    g_ptr_array_unref(scan->gaps);
    g_ptr_array_unref(scan->notes);
    g_ptr_array_unref(scan->archs);
    g_ptr_array_unref(scan->unchecked);
    g_free(scan);
}
