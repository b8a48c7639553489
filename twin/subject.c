#include "twin/subject.h"

#include "base/text.h"
#include "code/ptx_mend.h"
#include "twin/python.h"

static const struct {
    const char *reason, *remedy;
} refusals[REFUSALS] = {
    [REFUSAL_UNSEEN] =
        {"none of its launches was recorded, as it ran only from the device, inside a "
         "conditional node, or with parameters that an older driver cannot tell",
         "launch it once from the host, as a warm-up would"},
    [REFUSAL_CONTEXT] = {"its stream does not belong to the current context",
                         "launch it once in a stream of the current context"},
    [REFUSAL_HOST_MEMORY] = {"there was no room in the host's memory for a copy of its input",
                             "allow more with --memory, or take fewer kernels with --kernel"},
    [REFUSAL_DISK] =
        {"its recording could not be written",
         "give --record or TMPDIR a folder with more room, and --memory a quarter of that"},
    [REFUSAL_CUT_SHORT] = {"the program ended before its input was copied",
                           "let the program wait for the kernel before it ends"},
    [REFUSAL_DRIVER] = {"the driver refused a step",
                        "check that the launch succeeds without addrbench, that this GPU can run "
                        "the code, and that --ptxas suits the driver"},
    [REFUSAL_ADDRESS] = {"the addresses of its memory could not be had again",
                         "leave address space randomisation on, and run twin again"},
    [REFUSAL_GPU_MEMORY] = {"the GPU has too little free memory for its recording and two copies",
                            "record less with --memory, or run a smaller input"},
    [REFUSAL_PARAMETERS] = {"its PTX has other parameters or variables than the running kernel",
                            "give --ptx the PTX of this very build"},
    [REFUSAL_GRAPH] = {"an earlier node of its graph cannot be repeated",
                       "launch it once outside the graph, as a warm-up would"},
    [REFUSAL_OUTSIDE] = {"it reaches memory that was left out of its recording",
                         "record more with --memory"},
    [REFUSAL_FAULT] = {"its replay faulted: it reaches another process's or GPU's memory or the "
                       "device's heap, or another stream changed its input during the copy",
                       "launch it once on memory from cudaMalloc, with no other stream at work"},
    [REFUSAL_HANG] = {"its replay did not end", "run an input in which it can end by itself"},
    [REFUSAL_TORN] = {"its recording is damaged", "record it again"},
    [REFUSAL_INTERRUPTED] = {"the replay was interrupted",
                             "let it finish; --record keeps the recordings for later"},
    [REFUSAL_CALL] = {"it calls malloc, free or the device runtime, whose state is not recorded",
                      "measure a build without that call"},
    [REFUSAL_INDIRECT] =
        {"it calls a virtual function or a function pointer, and addresses of code "
         "mean nothing in a replay",
         "measure a build that calls the function by name"},
    [REFUSAL_TEXTURE] = {"it uses a texture or a surface, whose handle means nothing in a replay",
                         "measure a build that uses linear memory"},
    [REFUSAL_DEADLINE] = {"its watching copy had not ended in time: it waits for the host or for "
                          "another kernel",
                          "run an input in which it can end by itself"},
    [REFUSAL_NO_PTX] = {"the program does not hold the PTX that it was built from",
                        "build with -arch=sm_NN (native embeds no PTX) or with -lineinfo, or name "
                        "the PTX with --ptx"},
    [REFUSAL_AMBIGUOUS] = {"--ptx holds several different kernels of this name",
                           "name only the file that this one was compiled from"},
    [REFUSAL_NO_CODE] = {"the code that it came from was not seen being loaded",
                         "launch it once from the host, outside any graph"},
    [REFUSAL_LINKED] = {"it uses a function or variable whose PTX the program does not hold",
                        "build each of its source files with -arch=sm_NN"},
    [REFUSAL_MIXED] = {"no site that ran can be made explicit as it stands",
                       "give each space a copy of the code, and time that with --with"},
    [REFUSAL_NO_WRITES] = {"its recorded launches changed no memory, or none that repeats, so "
                           "nothing proves its twin",
                           "let one launch write a result that repeats, onto a cleared output"},
    [REFUSAL_TOOLS] = {"its code could not be rebuilt",
                       "name a ptxas as new as the program's compiler with --ptxas"},
};

void subject_free(struct subject *subject) {
    g_clear_pointer(&subject->ptx, ptx_kernel_free);
    g_clear_pointer(&subject->rebuilt, g_bytes_unref);
    assembly_clear(&subject->watch);
    assembly_clear(&subject->control);
    assembly_clear(&subject->twin);
    g_free(subject->hits);
    g_free(subject->spaces);
    g_free(subject);
}

const char *refusal_text(enum refusal refusal, const char *details) {
    g_autofree char *valid = g_utf8_make_valid(details, (gssize)strcspn(details, "\n"));
    return *valid ? text_kept("%s (%s)", refusals[refusal].reason, valid)
                  : refusals[refusal].reason;
}

void subject_refuse(struct subject *subject, enum refusal refusal, const char *details) {
    struct twin_kernel *result = subject->result;
    if (result->state == TWIN_MEASURED || result->state == TWIN_INVALID)
        return;
    if (refusal == REFUSAL_TOOLS && strstr(details, "Unresolved extern"))
        refusal = REFUSAL_LINKED;
    result->state = TWIN_NOT_MEASURED;
    text_replace(&result->reason, refusal_text(refusal, details));
    const char *remedy = refusal == REFUSAL_NO_PTX
                             ? framework_remedy(subject->recorded->loader, subject->arch)
                             : NULL;
    text_replace(&result->remedy, remedy ? remedy : refusals[refusal].remedy);
}

void subject_invalidate(struct subject *subject, const char *reason) {
    subject->result->state = TWIN_INVALID;
    g_ptr_array_set_size(subject->result->replays, 0);
    text_replace(&subject->result->reason, reason);
    text_replace(&subject->result->remedy, "");
}

// A field of a result is short, so the text is kept in pieces of whole lines.
static void keep_lines(GStrv *field, const char *text) {
    enum { PIECE_BYTES = MAX_FIELD_BYTES / 2 };
    GPtrArray *pieces = g_ptr_array_new();
    for (size_t left = strlen(text), length = 0; left; text += length, left -= length) {
        const char *end = g_strrstr_len(text, PIECE_BYTES, "\n");
        length = end ? (size_t)(end + 1 - text) : MIN(left, PIECE_BYTES);
        g_ptr_array_add(pieces, g_strndup(text, length));
    }
    g_ptr_array_add(pieces, NULL);
    g_strfreev(*field);
    *field = (GStrv)g_ptr_array_free(pieces, false);
}

bool subject_assemble(const struct session *session, struct subject *subject,
                      const enum space *spaces, GError **error) {
    struct assembly *assembly = spaces ? &subject->twin : &subject->control;
    g_autofree char *module = ptx_mend(
        subject->ptx, NULL,
        (struct ptx_rewrite){.spaces = spaces,
                             .aligned_window = subject->aligned_window,
                             .borrows = true,
                             .max_registers = subject->image ? subject->image->max_registers : 0});
    keep_lines(spaces ? &subject->result->twin_ptx : &subject->result->control_ptx, module);
    assembly_clear(assembly);
    return assemble_unlisted(session->toolchain, subject->arch, module, assembly, error);
}
