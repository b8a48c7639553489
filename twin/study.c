#include "twin/study.h"

#include "base/parallel.h"
#include "code/symbol.h"
#include "twin/child.h"
#include "twin/needs.h"
#include "twin/peer.h"
#include "twin/rebuilt.h"

static bool add_subject(struct session *session, struct twin_run *run,
                        struct recorded_kernel *recorded, const GRegex *selection, GError **error) {
    struct twin_kernel *result = layout_append(&twin_kernel_layout, run->kernels, recorded->symbol);
    struct subject *subject = g_new(struct subject, 1);
    *subject = (struct subject){
        result, recorded, .arch = (int)recorded->arch,
        .code = {(int)recorded->registers, (int)recorded->ptx_arch, (int)recorded->code_arch}};
    g_ptr_array_add(session->subjects, subject);
    g_free(result->name);
    result->name = symbol_name(recorded->symbol);
    result->watched_ns = 0;
    g_array_append_vals(result->class_launches, recorded->class_launches->data,
                        recorded->class_launches->len);
    g_array_append_vals(result->class_ns, recorded->class_ns->data, recorded->class_ns->len);
    subject_refuse(subject, (enum refusal)recorded->refusal, recorded->details);
    if (!recorded->selected || !is_selected(selection, recorded->symbol))
        result->state = TWIN_UNSELECTED;
    return !recorded->image || (subject->image = code_image(session->code, recorded->image, error));
}

static void find_recordings(const struct session *session) {
    FOR_EACH (GBytes, bytes, session->archive->recordings) {
        const struct recording *recording = g_bytes_get_data(bytes, NULL);
        const struct recorded_step *steps = recording_steps(recording);
        for (const struct recorded_step *step = steps; step < steps + recording->steps; step++) {
            struct subject *subject = session->subjects->pdata[step->kernel];
            subject->has_recordings |=
                step->chosen && subject->image && subject->result->state != TWIN_UNSELECTED;
            subject->cooperative |= step->cooperative;
        }
    }
}

// Another GPU may run another of the image's codes, built from other PTX.
static bool ask_for_code(struct link *link, struct subject *subject) {
    const char *symbol = subject->recorded->symbol;
    const uint32_t module = link_module(link, subject->image->bytes, 0);
    g_autoptr(GBytes) reply =
        module ? link_ask(link, ORDER_DESCRIBE, module, symbol, strlen(symbol), LONG_PATIENCE_S)
               : NULL;
    if (!reply)
        return false;
    subject->arch = link->gpu.arch;
    subject->code = *(const struct code_note *)g_bytes_get_data(reply, NULL);
    return true;
}

static void find_ptx(struct session *session, struct subject *subject) {
    enum refusal refusal = REFUSAL_NONE;
    g_autoptr(GError) error = NULL;
    if (subject->result->state == TWIN_UNSELECTED)
        return;
    if (subject->has_recordings &&
        !(subject->has_recordings = ask_for_code(&session->link, subject)))
        subject_refuse(subject, session->link.refusal, session->link.details);
    subject->ptx = code_find_kernel(session->code, subject->recorded, subject->arch, subject->code,
                                    &refusal, &error);
    if (!subject->ptx && subject->recorded->refusal != REFUSAL_DISK)
        subject_refuse(subject, refusal, error ? error->message : "");
    else if (subject->ptx && !subject->ptx->sites->len &&
             kernel_calls_through_pointers(subject->ptx))
        subject_refuse(subject, REFUSAL_INDIRECT, "");
    else if (subject->ptx && !subject->ptx->sites->len)
        subject->result->state = TWIN_EXPLICIT;
    subject->has_recordings &= subject->ptx && subject->ptx->sites->len;
}

// The control and the watching copy of each kernel. A failure is its kernel's alone.
static bool assemble_part(unsigned index, void *context, GError **unused G_GNUC_UNUSED) {
    static GMutex lock;
    const struct session *session = context;
    struct subject *subject = session->subjects->pdata[index / 2];
    g_autoptr(GError) error = NULL;
    if (!subject->has_recordings)
        return true;
    g_autofree char *module =
        index % 2
            ? NULL
            : watch_module(subject->ptx, (unsigned)subject->code.registers, subject->cooperative);
    if (module
            ? assemble_unlisted(session->toolchain, subject->arch, module, &subject->watch, &error)
            : subject_assemble(session, subject, NULL, &error))
        return true;
    g_mutex_lock(&lock);
    subject_refuse(subject, REFUSAL_TOOLS, error->message);
    g_mutex_unlock(&lock);
    return true;
}

// The program's run is as it was recorded. The GPU is the one that replayed.
static void describe_run(struct twin_run *run, const struct session *session,
                         const struct twin_request *request) {
    const struct twin_run *recorded = session->archive->run;
    const struct gpu_note *gpu = &session->link.gpu;
    g_strfreev(run->command);
    g_strfreev(run->problems);
    g_strfreev(run->settings);
    run->command = g_strdupv(recorded->command);
    run->problems = g_strdupv(recorded->problems);
    run->settings = g_strdupv(recorded->settings);
    run->complete = recorded->complete;
    run->lost_launches = recorded->lost_launches;
    text_replace(&run->ending, recorded->ending);
    text_replace(&run->filter,
                 request->kernel ? g_regex_get_pattern(request->kernel) : recorded->filter);
    text_replace(&run->ptxas, session->toolchain->ptxas_version);
    run->with = request->with ? g_utf8_make_valid(request->with, -1) : NULL;
    if (gpu->arch) {
        twin_run_add_gpu(run, gpu->name, gpu->arch, gpu->driver_release);
        text_replace(&run->recorded_on,
                     g_str_equal(run->gpu, recorded->gpu) ? NULL : recorded->gpu);
        return;
    }
    text_replace(&run->gpu, recorded->gpu);
    text_replace(&run->arch, recorded->arch);
    text_replace(&run->driver, recorded->driver);
}

static bool study(struct session *session, struct twin_run *run, const struct twin_request *request,
                  GError **error) {
    g_autoptr(Input) with = request->with ? rebuilt_open(request->with, error) : NULL;
    if (request->with && !with)
        return false;
    FOR_EACH (struct recorded_kernel, recorded, session->archive->kernels)
        if (!add_subject(session, run, recorded, request->kernel, error))
            return false;
    find_recordings(session);
    FOR_EACH (struct subject, subject, session->subjects)
        find_ptx(session, subject);
    if (!request->command && session->link.hopeless && !signals_since_child)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "cannot replay here: %s; `addrbench doctor` checks the machine",
                    session->link.details);
    parallel_for(2 * session->subjects->len, assemble_part, session, NULL, NULL, NULL);
    if (with && !rebuilt_find(session, with, error))
        return false;
    subjects_replay(session);
    link_close(&session->link);
    subjects_conclude(session);
    describe_run(run, session, request);
    twin_run_sort(run);
    return true;
}

struct twin_run *archive_study(struct archive *archive, struct code *code,
                               const struct twin_request *request, GError **error) {
    g_autoptr(TwinRun) run = twin_run_create();
    g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
    struct session session = {request->toolchain, archive, code, subjects,
                              .link = {archive, .toolchain = request->toolchain}};
    const bool ok = study(&session, run, request, error);
    link_clear(&session.link);
    return ok ? g_steal_pointer(&run) : NULL;
}
