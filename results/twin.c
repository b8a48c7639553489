// The twin format, field by field.
#include "results/twin.h"

#include "base/text.h"
#include "results/run.h"

const char *const hit_names[] = {"global", "shared", "local", "const", "cluster"};
const char *const twin_state_names[] = {"not-measured", "measured",   "invalid", "never-ran",
                                        "explicit",     "unselected", NULL};
const char *const memory_proof_names[] = {"identical", "reordered", "rounded",
                                          "partly",    "differs",   NULL};
static const char *const outcome_names[] = {"named", "never-ran", "several-spaces", "no-form",
                                            NULL};

// clang-format off
#define AT(member) offsetof(struct twin_line, member)
const struct layout twin_line_layout = {sizeof(struct twin_line), (const struct field[]){
    {"source",       AT(source),            .type = FIELD_TEXT},
    {"access",       AT(access),            .type = FIELD_TEXT},
    {"sites",        AT(sites),             .type = FIELD_INTEGER},
    {"hits_global",  AT(hits[HIT_GLOBAL]),  .type = FIELD_INTEGER},
    {"hits_shared",  AT(hits[HIT_SHARED]),  .type = FIELD_INTEGER},
    {"hits_local",   AT(hits[HIT_LOCAL]),   .type = FIELD_INTEGER},
    {"hits_const",   AT(hits[HIT_CONST]),   .type = FIELD_INTEGER},
    {"hits_cluster", AT(hits[HIT_CLUSTER]), .type = FIELD_INTEGER},
    {"outcome",      AT(outcome),           FIELD_CHOICE, .choices = outcome_names},
    {"cause",        AT(cause),             .type = FIELD_TEXT},
    {"fix",          AT(fix),               .type = FIELD_TEXT},
    {.name = NULL},
}, "line"};
#undef AT

#define AT(member) offsetof(struct twin_replay, member)
const struct layout twin_replay_layout = {sizeof(struct twin_replay), (const struct field[]){
    {"shape",      AT(shape),      .type = FIELD_TEXT},
    {"launch",     AT(launch),     .type = FIELD_INTEGER},
    {"seen_ns",    AT(seen_ns),    FIELD_REAL, .since = 2, .nullable = true},
    {"memory",     AT(memory),     FIELD_CHOICE, .choices = memory_proof_names},
    {"built_ns",   AT(built_ns),   .type = FIELD_REALS},
    {"control_ns", AT(control_ns), .type = FIELD_REALS},
    {"twin_ns",    AT(twin_ns),    .type = FIELD_REALS},
    {.name = NULL},
}, "replay"};
#undef AT

#define AT(member) offsetof(struct twin_kernel, member)
const struct layout twin_kernel_layout = {sizeof(struct twin_kernel), (const struct field[]){
    {"symbol",            AT(symbol),            .type = FIELD_TEXT},
    {"kernel",            AT(name),              .type = FIELD_TEXT},
    {"class_launches",    AT(class_launches),    .type = FIELD_REALS},
    {"class_ns",          AT(class_ns),          .type = FIELD_REALS},
    {"state",             AT(state),             FIELD_CHOICE, .choices = twin_state_names},
    {"reason",            AT(reason),            .type = FIELD_TEXT},
    {"remedy",            AT(remedy),            .type = FIELD_TEXT},
    {"lines",             AT(lines),             FIELD_LIST, .of = &twin_line_layout},
    {"replays",           AT(replays),           FIELD_LIST, .of = &twin_replay_layout},
    {"change",            AT(change),            .type = FIELD_TEXT},
    {"control_registers", AT(control_registers), FIELD_INTEGER, .nullable = true},
    {"twin_registers",    AT(twin_registers),    FIELD_INTEGER, .nullable = true},
    {"control_ptx",       AT(control_ptx),       .type = FIELD_TEXTS},
    {"twin_ptx",          AT(twin_ptx),          .type = FIELD_TEXTS},
    {"generic_instructions", AT(generic_instructions), FIELD_INTEGER, .since = 2, .nullable = true},
    {"watched_ns",        AT(watched_ns),        FIELD_REAL, .since = 2, .nullable = true},
    {"rebuilds",          AT(rebuilds),          FIELD_LIST, .of = &twin_replay_layout, .since = 2},
    {"rebuild_problem",   AT(rebuild_problem),   FIELD_TEXT, .since = 2},
    {.name = NULL},
}, "kernel"};
#undef AT

#define AT(member) offsetof(struct twin_run, member)
const struct layout twin_run_layout = {sizeof(struct twin_run), (const struct field[]){
    {"id",            AT(id),            .type = FIELD_TEXT},
    {"date",          AT(date),          .type = FIELD_TEXT},
    {"command",       AT(command),       .type = FIELD_TEXTS},
    {"filter",        AT(filter),        FIELD_TEXT, .nullable = true},
    {"gpu",           AT(gpu),           .type = FIELD_TEXT},
    {"arch",          AT(arch),          .type = FIELD_TEXT},
    {"driver",        AT(driver),        .type = FIELD_TEXT},
    {"ptxas",         AT(ptxas),         .type = FIELD_TEXT},
    {"version",       AT(version),       .type = FIELD_TEXT},
    {"commit",        AT(commit),        .type = FIELD_TEXT},
    {"ending",        AT(ending),        .type = FIELD_TEXT},
    {"complete",      AT(complete),      .type = FIELD_FLAG},
    {"lost_launches", AT(lost_launches), .type = FIELD_INTEGER},
    {"problems",      AT(problems),      .type = FIELD_TEXTS},
    {"settings",      AT(settings),      FIELD_TEXTS, .since = 2},
    {"recorded_on",   AT(recorded_on),   FIELD_TEXT, .since = 2, .nullable = true},
    {"with",          AT(with),          FIELD_TEXT, .since = 2, .nullable = true},
    {"kernels",       AT(kernels),       FIELD_LIST, .of = &twin_kernel_layout},
    {.name = NULL},
}, "twin result"};
#undef AT
// clang-format on

struct twin_run *twin_run_create(void) {
    g_autoptr(Run) model = run_create();
    struct twin_run *run = layout_new(&twin_run_layout);
    text_replace(&run->id, text_kept("twin-%s", model->id));
    text_replace(&run->date, model->date);
    return run;
}

void twin_run_free(struct twin_run *run) {
    layout_free(&twin_run_layout, run);
}

static void add_distinct(char **list, const char *item) {
    g_auto(GStrv) items = g_strsplit(*list, " and ", -1);
    if (!g_strv_contains((const char *const *)items, item))
        text_replace(list, text_kept("%s%s%s", *list, **list ? " and " : "", item));
}

void twin_run_add_gpu(struct twin_run *run, const char *name, int arch, int driver_release) {
    g_autofree char *gpu = g_utf8_make_valid(name, -1);
    add_distinct(&run->gpu, gpu);
    add_distinct(&run->arch, text_kept("sm_%d", arch));
    add_distinct(&run->driver,
                 text_kept("%d.%d", driver_release / 1000, driver_release % 1000 / 10));
}

char *twin_run_text(const struct twin_run *run) {
    json_auto_t *document =
        json_pack("{s:s, s:i, s:o}", "format", TWIN_FORMAT, "format_version", TWIN_FORMAT_VERSION,
                  "twin", layout_to_json(&twin_run_layout, run));
    g_autofree char *text = json_dumps(document, JSON_INDENT(1));
    return g_strconcat(text, "\n", NULL);
}

static bool all_positive(const GArray *values, unsigned count) {
    bool positive = values->len == count;
    for (unsigned i = 0; positive && i < count; i++)
        positive = g_array_index(values, double, i) >= 1 && g_array_index(values, double, i) < 1e18;
    return positive;
}

static bool replays_are_sound(const GPtrArray *replays) {
    bool sound = true;
    FOR_EACH (const struct twin_replay, replay, replays) {
        const unsigned count = replay->built_ns->len;
        sound = sound && count >= FEWEST_SAMPLES && replay->memory != MEMORY_DIFFERS &&
                !(replay->seen_ns < 1) && all_positive(replay->built_ns, count) &&
                all_positive(replay->control_ns, count) && all_positive(replay->twin_ns, count);
    }
    return sound;
}

static bool kernel_is_sound(const struct twin_kernel *kernel) {
    return all_positive(kernel->class_launches, kernel->class_ns->len) &&
           all_positive(kernel->class_ns, kernel->class_ns->len) && !(kernel->watched_ns < 0) &&
           (kernel->state == TWIN_MEASURED) == (kernel->replays->len > 0) &&
           replays_are_sound(kernel->replays) && replays_are_sound(kernel->rebuilds);
}

static bool check(const struct twin_run *run, GError **error) {
    if (!g_regex_match_simple("^twin-[0-9a-f]{12}$", run->id, G_REGEX_DOLLAR_ENDONLY, 0) ||
        !run->command[0])
        return FAIL(error, STATUS_USAGE,
                    "a twin result needs an id of its own kind, and a command");
    FOR_EACH (const struct twin_kernel, kernel, run->kernels)
        if (!kernel_is_sound(kernel))
            return FAIL(error, STATUS_USAGE, "the times of kernel %s cannot have been measured",
                        kernel->name);
    return true;
}

struct twin_run *twin_run_from_json(const json_t *document, GError **error) {
    const double format = get_number(document, "format_version");
    if (format != 1 && format != TWIN_FORMAT_VERSION) {
        error_set(error, STATUS_USAGE, "this addrbench reads twin results of formats 1 to %d only",
                  TWIN_FORMAT_VERSION);
        return NULL;
    }
    g_autoptr(TwinRun) run = layout_new(&twin_run_layout);
    return layout_read(&twin_run_layout, run, json_object_get(document, "twin"), (int)format,
                       error) &&
                   check(run, error)
               ? g_steal_pointer(&run)
               : NULL;
}
