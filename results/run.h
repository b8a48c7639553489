// A run: what was measured, on what, and what came out. Run files (docs/run-files.md) and the
// database (docs/database.md) are its two edges. Each struct owns its members. Those marked ° may
// be absent: NULL, NaN or NO_INTEGER.
#pragma once

#include "base/metric.h"
#include "results/layout.h"
#include "results/statistics.h"

enum {
    RUN_FORMAT_VERSION = 3,
    MAX_CASES = 50000,
    MAX_VARIANTS_PER_CASE = 64,
    MOST_POOLED_RUNS = 16
};

enum origin { ORIGIN_MEASURED, ORIGIN_IMPORTED, ORIGIN_PUBLISHED };

enum proof { PROOF_UNCHECKED, PROOF_PASS, PROOF_FAIL };

// What a checksum was compared with.
enum checksum_kind {
    CHECKSUM_REFERENCE, // a prediction made on the host
    CHECKSUM_AGREEMENT, // weaker: the variants agree, and depend on the trip count
};

// What outlasted the retakes.
enum disturbance {
    UNDISTURBED,
    DISTURBED_BY_PROCESS,
    DISTURBED_BY_HEAT,
    DISTURBED_BY_POWER_CAP,
    DISTURBED_BY_CROWDING, // two blocks shared an SM
};

// Why a variant's kernel did not run to its end.
enum failure { FAILURE_NONE, FAILURE_TIMED_OUT, FAILURE_FAULTED };

enum quantity { QUANTITY_COST, QUANTITY_RATIO, QUANTITY_DIFFERENCE, QUANTITIES };

// A hardware counter's events per warp-wide operation.
struct count {
    char *name; // CUPTI's
    double per_op, declared;
    enum rule rule;
};

// An opcode that a variant's loop holds more or less often than its baseline's does.
struct opcode_delta {
    char *opcode;
    long more; // or fewer, if negative
};

struct variant_result {
    char *name;
    GArray *cycles, *ns; // of double: the samples, per operation. Host calls have no cycles
    enum proof checksum, sass, counters;
    GPtrArray *counts; // of struct count
    enum disturbance disturbance;
    bool unsteady; // the cost depends on the length of the launch
    enum failure failure;
    double drift; // a floor of its own for its cost and its ratio, beside the case's
    char *note;   // for people; no code reads it

    char *instructions;
    long registers;             // °
    char *ptx_hash, *sass_hash; // ° their names among the run's texts
    char *ptx_digest;           // ° of the PTX without comments and spacing
    char *code_hash;            // ° of the machine code's bytes; format 1 has none
    long loop_length;           // ° instructions in the timed loop
    GPtrArray *opcodes;         // of struct opcode_delta, largest first

    // What case_summarise() derives, all °: medians with their intervals as widened to the case's
    // floors, and with the 95% intervals of the samples alone.
    struct interval cost, ratio, difference;
    struct bounds sampled_cost, sampled_ratio, sampled_difference;
    double cost_ns, gb_per_s;
    enum verdict verdict; // skipped, rejected and no-instruction are given, and stay

    // What cards_pool() finds, which is not stored.
    struct {
        unsigned count;
        unsigned runs;                       // a bit for each of the run's `pooled` that counts
        struct interval figures[QUANTITIES]; // medians over the cards, and the range for another
    } cards;
};

typedef struct case_result {
    char *name, *about;
    long question;
    char *question_name, *label; // empty in format 1
    bool own;                    // a user's; exactly then the name begins with OWN_PREFIX
    char *source_hash;           // ° a user's case file, among the run's texts
    enum checksum_kind checksum_kind;
    enum metric metric;
    bool by_difference;        // the result is the cycles added to the baseline
    double expected_ratio;     // ° for a control
    double drift, ratio_drift; // the floors: least half-widths, as shares of the median
    double bytes_per_op;       // °
    long revision;             // grows when the work or its timing changes; 0 before format 3
    long blocks, threads, ops_per_trip, trips;
    bool rebased;        // see case_rebase(); not stored
    json_t *facts;       // ° what a probe found
    GPtrArray *variants; // of struct variant_result, the baseline first
} CaseResult;

typedef struct run {
    char *id, *date, *label;
    bool complete;
    char *filter; // °
    char *gpu, *uuid, *arch;
    long sm_count, l2_bytes;
    double sm_clock_mhz, nvml_sm_clock_mhz, memory_clock_mhz; // °
    char *driver, *ptxas, *nvdisasm, *version, *commit;
    GStrv options;
    long seed;
    char *unwatched;        // ° the disturbances that could not be watched for, and why
    char *counters_problem; // ° why counters were not read
    GPtrArray *cases;       // of struct case_result
    GHashTable *texts;      // PTX, SASS and case files, by text_hash()

    // Known to the database, not to the run file.
    enum origin origin;
    long arrival;        // greater for a run that was stored later
    char *superseded_by; // ° for a published run: a later one that takes its place

    // See results/cards.h.
    bool stands_for_model; // it is published, and was picked by its GPU's name
    GPtrArray *pooled;     // ° the runs that its variants' `cards` come from, without their cases
    unsigned cards;        // the most that any of its variants has
    struct run *model;     // ° the published figures to show beside it
} Run;

extern const struct layout run_layout, case_layout, variant_layout, count_layout, opcode_layout;

// Each is indexed by its enum, and ends with NULL.
extern const char *const origin_names[],
    *const proof_names[], *const verdict_names[], *const rule_names[], *const disturbance_names[];

// Making one. Texts start empty, and are set with text_replace().

// With a fresh id, and the present as its date.
struct run *run_create(void);
void run_free(struct run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

// An array that frees the runs put into it.
GPtrArray *run_array_new(void);

// Sets `own` from the name. g_ptr_array_add(run->cases, c) hands it to a run.
struct case_result *case_result_new(const char *name, enum metric metric);
struct case_result *case_result_copy(const struct case_result *c);
void case_result_free(struct case_result *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseResult, case_result_free)

struct variant_result *case_add_variant(struct case_result *c, const char *name);

// The name of a text. The caller frees it.
char *text_hash(const char *text);

// Sets a hash field, and adds the text to `texts` (a run's). Either may be NULL.
void text_keep(char **hash, GHashTable *texts, const char *text);

// Keeps a variant's PTX and SASS likewise, and sets their hashes and ptx_digest.
void variant_set_texts(struct variant_result *v, GHashTable *texts, const char *ptx,
                       const char *sass);

// Adds a remark to the note, unless it is there already.
void variant_note(struct variant_result *v, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Sets the state, and says so in the note. UNDISTURBED changes nothing.
void variant_set_disturbed(struct variant_result *v, enum disturbance cause);

// Such as "another process was using the GPU".
const char *disturbance_text(enum disturbance cause);

// Records a reading, rounded as runs are stored. Returns whether it obeys its rule.
bool variant_add_count(struct variant_result *v, const char *name, double per_op, enum rule rule,
                       double declared);

// `slack` is the share of `declared` by which the reading may miss.
bool count_obeys(const struct count *count, double slack);

void variant_add_opcode(struct variant_result *v, const char *opcode, long more);

// One case alone, as a run file holds it.
json_t *case_to_json(const struct case_result *c);
struct case_result *case_from_json(const json_t *object, GError **error);

// Looking things up. These take NULL, and return NULL for what is not there.

struct case_result *run_case(const struct run *run, const char *name);
struct variant_result *variant_at(const struct case_result *c, size_t place);
struct variant_result *variant_named(const struct case_result *c, const char *name);
const struct count *variant_count_named(const struct variant_result *v, const char *name);
const char *run_text(const struct run *run, const char *hash);

// Drops the cases that `filter` does not select, but for the controls, and the texts that only
// those had. It then counts as filtered. NULL changes nothing.
void run_narrow(struct run *run, const GRegex *filter);

// Whether it holds a case of the user's, and so their code.
bool run_has_own_case(const struct run *run);

// The names of the texts that a case refers to, borrowed from it.
GPtrArray *case_text_hashes(const struct case_result *c);

// Figures.

// Derives each variant's figures and verdict from its samples and proofs.
void case_summarise(struct case_result *c);

// Makes that variant the baseline, and derives the figures again, for which it needs the samples.
// False if the case is NULL, or has no such variant.
bool case_rebase(struct case_result *c, const char *baseline);

// What that would make of the variants, without changing them: copies that borrow their members.
GPtrArray *case_summarised_afresh(const struct case_result *c);

// All NaN where there is none, also for a NULL variant.
struct interval variant_interval(const struct variant_result *v, enum quantity quantity);

// The range to expect on another card, around the median of the cards. All NaN for fewer than two.
struct interval variant_card_range(const struct variant_result *v, enum quantity quantity);

// Whether its cost depends on the machine around the GPU: a host call, a load from the host's
// memory, or a system-scope fence, which sends packets over the link to the host.
bool variant_is_on_host(const struct case_result *c, const struct variant_result *v);

// How many of an interval's two ends are a declared floor, not a sample.
unsigned variant_floored_ends(const struct variant_result *v, enum quantity quantity);

// The SM clock that the cycles and event times imply, or NaN.
double run_clock_mhz(const struct run *run);

// Standing.

// Whether its figures are those of several cards of its model, and no longer its own.
bool run_is_model(const struct run *run);

// Whether a control's twin shows the expected ratio, within SAME_WITHIN. True for other cases.
bool control_holds(const struct case_result *c);

// The name of the first control that does not hold, or NULL.
const char *run_failed_control(const struct run *run);

// Whether it lacks the controls that every measured run begins with, as a cut-down file may.
bool run_lacks_controls(const struct run *run);
