// A kernel of the user's program while it is being studied, and the session that it belongs to.
#pragma once

#include "code/assembler.h"
#include "twin/code.h"
#include "twin/link.h"
#include "twin/watch.h"

struct subject {
    struct twin_kernel *result;
    struct recorded_kernel *recorded;
    const struct program_image *image; // or NULL
    int arch;                          // of the GPU
    struct code_note code;             // that the driver chose there
    struct ptx_kernel *ptx;            // or NULL
    bool has_recordings, cooperative;
    unsigned failures;      // of its replays. Each may cost a worker, so only a few are tried
    struct site_hits *hits; // for each site; NULL until a launch has been watched
    enum space *spaces;     // that `twin` names
    struct assembly watch, control, twin;
    GError *listing_errors[2];        // of the last two, while they are being concluded
    bool aligned_window;              // as the watching copy found
    GBytes *rebuilt;                  // its cubin from --with, or NULL
    const char *rebuilt_symbol;       // interned; nvcc may derive it from another path
    bool twin_proved, rebuilt_proved; // a proof has compared memory that the kernel changed
};

struct session {
    const struct toolchain *toolchain;
    struct archive *archive;
    struct code *code;
    GPtrArray *subjects; // one for each of the archive's kernels
    struct link link;
};

void subject_free(struct subject *subject);

// Why a kernel is not measured, as a reason reads. `details` may be empty. Interned.
const char *refusal_text(enum refusal refusal, const char *details);

// Records that, unless it is measured or invalid.
void subject_refuse(struct subject *subject, enum refusal refusal, const char *details);

// Records that a proof failed, and drops its samples.
void subject_invalidate(struct subject *subject, const char *reason);

// Assembles the control if `spaces` is NULL, and else the twin, without a listing.
bool subject_assemble(const struct session *session, struct subject *subject,
                      const enum space *spaces, GError **error);

// Watches every recorded launch, and then proves and times the twins on them.
void subjects_replay(struct session *session);

// Audits the machine code, and fills in the results.
void subjects_conclude(struct session *session);
