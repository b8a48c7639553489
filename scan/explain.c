#include "scan/explain.h"

#include "base/text.h"
#include "code/cubin.h"
#include "code/symbol.h"
#include "code/tally.h"
#include "scan/diagnosis.h"
#include "scan/trial.h"

#include <string.h>

enum { MOST_KERNELS_TRIED = 16, MOST_CAUSES_TRIED = 8 }; // for one cubin, and one kernel

// Two trials, and what they speak of: one cause, or else all those of a kernel.
struct comparison {
    const struct trial *before, *after;
    struct diagnosis *diagnosis;
    GPtrArray *functions;
    const char *remark;
};

struct explainer {
    const struct explanation *how;
    GPtrArray *functions;
    GHashTable *unchecked; // the cubin's sections that no PTX has stood for yet, by name
    GHashTable *tried;     // templates with their causes: other such instances would change alike
    GPtrArray *trials;
    GArray *comparisons;
    const char *limit; // that the tracer met, or NULL
};

// A kernel with the functions that ptxas placed in it, or a lone function, in both forms.
struct subject {
    struct explainer *explainer;
    struct lines lines;
    const struct ptx_kernel *kernel;
    const struct trace *trace;
    struct diagnosis **diagnoses; // for each site of the PTX; NULL unless it left generic code
};

// One that is equal, or can be merged with it, stands for it.
static struct diagnosis *keep(struct function *owner, struct diagnosis diagnosis) {
    FOR_EACH (struct diagnosis, known, owner->diagnoses)
        if (diagnosis.cause && known->cause && diagnosis_merge(known, &diagnosis))
            return known;
    g_ptr_array_add(owner->diagnoses, g_memdup2(&diagnosis, sizeof diagnosis));
    return owner->diagnoses->pdata[owner->diagnoses->len - 1];
}

static struct diagnosis *cannot_tell(struct function *owner, const char *why) {
    return keep(owner,
                (struct diagnosis){.spaces = UNKNOWN, .cause = text_kept("cannot tell: %s", why)});
}

enum fit { FITS_NOT, FITS_KIND, FITS_SOURCE_LINE, FITS_PTX_LINE };

static enum fit fit_of(const struct subject *subject, const struct ptx_site *candidate,
                       const struct function *function, const struct site *site) {
    const struct ptx_statement *statement = candidate->statement;
    const bool atomic =
        ptx_opcode_is(statement->opcode, "atom") || ptx_opcode_is(statement->opcode, "red");
    const bool alike = g_str_equal(site->kind.access, "load") ? !candidate->access.writes || atomic
                       : g_str_equal(site->kind.access, "store")
                           ? candidate->access.writes && !atomic
                           : atomic;
    if (!alike && !candidate->access.only_shared)
        return FITS_NOT;
    if (site->ptx_line &&
        site->ptx_line == numbered_line(subject->lines.source, candidate->function, statement))
        return FITS_PTX_LINE;
    // ptxas inlines functions too, but never a kernel.
    if (!function_is_kernel(function) &&
        !g_str_has_suffix(function->symbol, candidate->function->name))
        return FITS_NOT;
    return site->location &&
                   location_own(statement_location(statement)) == location_own(site->location)
               ? FITS_SOURCE_LINE
               : FITS_KIND;
}

static struct diagnosis diagnose(const struct subject *subject, const struct ptx_site *access,
                                 const struct site *site) {
    FOR_EACH_IN (const struct trace_bug, bug, subject->trace->bugs)
        if (bug->use.step->statement == access->statement)
            return diagnosis_of_bug(subject->lines, &bug->use);
    const struct ptx_module *module = subject->kernel->module;
    const struct cause cause = cause_of(
        subject->trace, access->statement,
        (struct circumstances){module->dialect, module->target.debug,
                               source_chain(subject->lines, access->function, access->statement),
                               site->fence != NULL, site->fallback});
    return diagnosis_of_cause(subject->lines, subject->kernel, cause);
}

// Without line information, several accesses of the PTX may have become this one. Those whose space
// was lost are the likely ones, as ptxas names the others' itself where it can.
static void explain_site(const struct subject *subject, const struct function *function,
                         struct site *site) {
    struct function *owner = subject->lines.functions->pdata[0];
    const GArray *sites = subject->kernel->sites;
    g_autofree unsigned *ranks = g_new0(unsigned, sites->len + 1);
    unsigned best = 1;
    for (unsigned i = 0; i < sites->len; i++) {
        const struct ptx_site *access = ptx_site_at(subject->kernel, i);
        const enum fit fit = fit_of(subject, access, function, site);
        ranks[i] =
            fit ? 2 * fit + (trace_address(subject->trace, access->statement).address.loss != KEPT)
                : 0;
        best = MAX(best, ranks[i]);
    }
    struct diagnosis *first = NULL;
    struct diagnosis all = {.spaces = 0};
    for (unsigned i = 0; i < sites->len; i++) {
        if (ranks[i] != best)
            continue;
        if (!subject->diagnoses[i])
            subject->diagnoses[i] =
                keep(owner, diagnose(subject, ptx_site_at(subject->kernel, i), site));
        const struct diagnosis *next = subject->diagnoses[i];
        if (!first) {
            first = subject->diagnoses[i];
            all = *next;
        } else if (next != first) {
            all = (struct diagnosis){
                false,
                all.spaces | next->spaces,
                first->place,
                first->how,
                text_kept("%s, among other causes, which -lineinfo would tell apart", first->cause),
                all.idiom == next->idiom ? all.idiom : NULL,
                all.idiom == next->idiom ? all.fix : NULL,
                NULL};
        }
    }
    site->diagnosis = !first ? cannot_tell(owner, "no generic access of the PTX fits")
                      : all.cause == first->cause ? first
                                                  : keep(owner, all);
}

// The one space that a fix would name. Of a choice, the shared side has most to gain.
static enum space space_to_name(const struct diagnosis *diagnosis, const struct ptx_site *site) {
    const unsigned spaces = diagnosis && !diagnosis->is_bug ? diagnosis->spaces : UNKNOWN;
    const enum space space = spaces & UNKNOWN      ? SPACE_GENERIC
                             : spaces & IN_CLUSTER ? SPACE_CLUSTER
                             : spaces & IN_SHARED  ? SPACE_SHARED
                                                   : (enum space)g_bit_nth_msf(spaces, -1);
    return space != SPACE_GENERIC && ptx_site_allows(site, space) ? space : SPACE_GENERIC;
}

// One line may lose pointers into several spaces, or for several reasons that one fix mends.
static bool shares_fix(const struct diagnosis *a, const struct diagnosis *b) {
    return a && a->place == b->place && a->how == b->how && a->fix == b->fix;
}

// Sequential consistency is a fence.sc, and then the access.
static void add_relaxed(GHashTable *relaxed, const struct ptx_site *site) {
    const struct ptx_statement *at = site->statement;
    g_hash_table_add(relaxed, (void *)at);
    while (at-- > ptx_statement_at(site->function, 0) && at->kind != PTX_LABEL &&
           !strchr(at->text, '['))
        if (ptx_opcode_is(at->opcode, "fence.sc")) {
            g_hash_table_add(relaxed, (void *)at);
            return;
        }
}

// Applies the fix of one cause, or for NULL names every space. Returns whether there is any to
// name.
static bool try_fix(const struct subject *subject, struct diagnosis *only,
                    struct comparison *comparison) {
    struct explainer *explainer = subject->explainer;
    const struct ptx_kernel *kernel = subject->kernel;
    g_autofree enum space *spaces = g_new(enum space, kernel->sites->len + 1);
    g_autoptr(GHashTable) relaxed = g_hash_table_new(NULL, NULL);
    const bool relaxes = only && !g_strcmp0(only->idiom, "atomic_ref_order");
    bool any = relaxes;
    bool alone = !relaxes; // the same as the trial of all causes
    comparison->remark = "";
    for (unsigned i = 0; i < kernel->sites->len; i++) {
        const struct diagnosis *diagnosis = subject->diagnoses[i];
        const enum space space = space_to_name(diagnosis, ptx_site_at(kernel, i));
        spaces[i] = relaxes || (only && !shares_fix(diagnosis, only)) ? SPACE_GENERIC : space;
        alone &= spaces[i] == space;
        any |= spaces[i] != SPACE_GENERIC;
        if (relaxes && shares_fix(diagnosis, only))
            add_relaxed(relaxed, ptx_site_at(kernel, i));
        if (!diagnosis || spaces[i] == SPACE_GENERIC)
            continue;
        if (spaces[i] == SPACE_CLUSTER && !(diagnosis->spaces & ~(IN_SHARED | IN_CLUSTER)))
            comparison->remark = ", as .shared::cluster has the generic opcodes";
        else if (diagnosis->spaces != IN(space))
            comparison->remark = ", for one side of the choice";
    }
    if (!any)
        return false;
    const struct explanation *how = explainer->how;
    if (!comparison->before)
        comparison->before = trials_add(explainer->trials, kernel, subject->trace, NULL, NULL,
                                        how->toolchain, how->origin.arch);
    if (!alone || !comparison->after)
        comparison->after = trials_add(explainer->trials, kernel, subject->trace, spaces,
                                       relaxes ? relaxed : NULL, how->toolchain, how->origin.arch);
    comparison->diagnosis = only;
    comparison->functions = g_ptr_array_ref((GPtrArray *)subject->lines.functions);
    g_array_append_vals(explainer->comparisons, comparison, 1);
    return true;
}

static void try_fixes(const struct subject *subject) {
    struct explainer *explainer = subject->explainer;
    struct function *owner = subject->lines.functions->pdata[0];
    g_autofree char *family = name_of_template(owner->name);
    GString *key = g_string_new(family);
    FOR_EACH (const struct diagnosis, diagnosis, owner->diagnoses)
        g_string_append_printf(
            key, " %p",
            diagnosis->place && !g_str_equal(diagnosis->place->file, subject->lines.source->name)
                ? (const void *)diagnosis->place
                : diagnosis->how);
    if (!g_hash_table_add(explainer->tried, g_string_free(key, false)) ||
        subject->kernel->module->target.debug)
        return;
    const char *obstacle = !explainer->how->toolchain ? "not tried without ptxas"
                           : g_hash_table_size(explainer->tried) > MOST_KERNELS_TRIED
                               ? "not tried for so many kernels; choose some with --kernel"
                               : NULL;
    struct comparison whole = {.before = NULL};
    if (!obstacle)
        try_fix(subject, NULL, &whole);
    FOR_EACH (struct function, function, subject->lines.functions)
        function->change = function->sites->len ? obstacle : NULL;
    unsigned count = 0;
    FOR_EACH (struct diagnosis, diagnosis, owner->diagnoses) {
        struct comparison one = whole;
        bool again = false;
        FOR_EACH_IN (const struct comparison, earlier, explainer->comparisons)
            again |= earlier->before == whole.before && shares_fix(earlier->diagnosis, diagnosis);
        if (!diagnosis->fix || diagnosis->is_bug || again)
            continue;
        if (obstacle || count == MOST_CAUSES_TRIED)
            diagnosis->trial = obstacle ? obstacle : "not tried for so many causes in one kernel";
        else
            count += try_fix(subject, diagnosis, &one);
        whole.before = one.before;
    }
}

// A fix that changes nothing is withdrawn, from a template's other instances too.
static void conclude(const struct explainer *explainer, const struct comparison *comparison) {
    const struct trial *before = comparison->before;
    const struct trial *after = comparison->after;
    struct diagnosis *diagnosis = comparison->diagnosis;
    const char *tallies = before->tallies && after->tallies
                              ? tallies_change_text(before->tallies, after->tallies)
                              : NULL;
    const char *change = tallies ? text_kept("%s%s", tallies, comparison->remark)
                                 : "cannot tell: ptxas does not assemble it on its own";
    if (!diagnosis) {
        FOR_EACH (struct function, function, comparison->functions)
            function->change = function->sites->len ? change : NULL;
        return;
    }
    const bool fences =
        after->fences < before->fences && !g_strcmp0(diagnosis->idiom, "atomic_ref_order");
    const unsigned had = fences ? before->fences : before->generic;
    const unsigned gone = had - MIN(had, fences ? after->fences : after->generic);
    diagnosis->trial =
        !tallies ? change
        : fences ? text_kept("%u of the kernel's %u fences went: %s", gone, had, change)
        : gone ? text_kept("%u of the kernel's %u generic accesses became explicit: %s", gone, had,
                           change)
        : had  ? "naming the space there made nothing explicit, so no fix is given"
               : "this ptxas leaves nothing generic even without the fix";
    const struct diagnosis tried = *diagnosis;
    const struct function *owner = comparison->functions->pdata[0];
    FOR_EACH (const struct function, function, explainer->functions)
        FOR_EACH (struct diagnosis, other, function->diagnoses) {
            if (!shares_fix(other, &tried) || (function != owner && other->trial))
                continue;
            other->trial = function == owner ? tried.trial : NULL;
            if (tallies && had && !gone)
                other->fix = other->idiom = NULL;
        }
}

// ptxas calls its copy of a function inside a kernel $kernel$function.
static GPtrArray *functions_in(const struct explainer *explainer, const char *section) {
    GPtrArray *found = g_ptr_array_new();
    const size_t length = strlen(section);
    FOR_EACH (struct function, function, explainer->functions)
        if (g_str_equal(function->symbol, section) ||
            (*function->symbol == '$' && strncmp(function->symbol + 1, section, length) == 0 &&
             function->symbol[length + 1] == '$'))
            g_ptr_array_add(found, function);
    return found;
}

static void add_bugs(const struct subject *subject, GPtrArray *functions,
                     const struct ptx_symbol *root) {
    FOR_EACH_IN (const struct trace_bug, bug, subject->trace->bugs) {
        if (bug->root != root)
            continue;
        if (!functions->len)
            g_ptr_array_add(functions, functions_add(subject->explainer->functions, root->name,
                                                     root->kind == PTX_KERNEL ? root->name : NULL));
        struct function *owner = functions->pdata[0];
        const struct diagnosis *diagnosis =
            keep(owner, diagnosis_of_bug(subject->lines, &bug->use));
        bool known = false;
        FOR_EACH_IN (const struct hazard, hazard, owner->hazards)
            known |= hazard->diagnosis == diagnosis;
        if (!known)
            g_array_append_vals(
                owner->hazards,
                &(struct hazard){HAZARD_BUG, diagnosis->place, diagnosis, .bytes = 0}, 1);
    }
}

static void explain_sites(struct subject subject, const struct ptx_symbol *root) {
    bool any = false;
    FOR_EACH (const struct function, function, subject.lines.functions)
        any |= function->sites->len && !subject.explainer->how->bugs_only;
    if (!any)
        return;
    g_autoptr(PtxKernel) kernel = ptx_kernel_new(subject.lines.source->module, root->name);
    g_autofree struct diagnosis **diagnoses = g_new0(struct diagnosis *, kernel->sites->len + 1);
    subject.kernel = kernel;
    subject.diagnoses = diagnoses;
    FOR_EACH (const struct function, function, subject.lines.functions)
        FOR_EACH_IN (struct site, site, function->sites)
            explain_site(&subject, function, site);
    try_fixes(&subject);
}

static const struct trace *trace_of_all(const struct ptx_source *source, struct trace **whole) {
    return *whole = *whole ? *whole : trace_new(source->module, NULL);
}

// Beside a kernel that calls through a pointer, ptxas puts every function that has its address
// taken, even those that only other kernels call. Each of those is explained by itself.
static void explain_strangers(struct subject subject, GPtrArray *functions,
                              const struct ptx_symbol *root, struct trace **whole) {
    const struct ptx_source *source = subject.lines.source;
    g_autoptr(PtxKernel) kernel =
        functions->len > 1 ? ptx_kernel_new(source->module, root->name) : NULL;
    for (unsigned i = functions->len; i-- > 1;) {
        const struct function *function = functions->pdata[i];
        const struct ptx_symbol *own =
            *function->symbol == '$'
                ? ptx_find(source->module, function->symbol + strlen(root->name) + 2)
                : NULL;
        if (!own || !own->body || !function->sites->len ||
            (g_hash_table_contains(subject.trace->reached, own) &&
             g_ptr_array_find(kernel->symbols, own, NULL)))
            continue;
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, g_ptr_array_remove_index(functions, i));
        explain_sites(
            (struct subject){
                subject.explainer, {source, alone}, NULL, trace_of_all(source, whole), NULL},
            own);
    }
}

static void explain_root(struct explainer *explainer, const struct ptx_source *source,
                         const struct ptx_symbol *root, struct trace **whole) {
    g_autoptr(GPtrArray) functions = functions_in(explainer, root->name);
    if (!functions->len && explainer->how->listed_only)
        return;
    g_autoptr(Trace) own = root->kind == PTX_KERNEL ? trace_new(source->module, root) : NULL;
    const struct subject subject = {
        explainer, {source, functions}, NULL, own ? own : trace_of_all(source, whole), NULL};
    if (g_ptr_array_find(subject.trace->abandoned, root, NULL))
        explainer->limit = "a function takes " TRACER_LIMIT;
    add_bugs(&subject, functions, root);
    FOR_EACH (struct function, function, functions)
        FOR_EACH_IN (struct hazard, hazard, function->hazards)
            if (hazard->kind == HAZARD_COPY && !explainer->how->bugs_only &&
                !strchr(root->text, '['))
                hazard->diagnosis =
                    keep(function,
                         (struct diagnosis){
                             .cause = "no parameter is a struct, so these are single values that "
                                      "are kept in an array, or passed by address or to printf"});
    explain_strangers(subject, functions, root, whole);
    explain_sites(subject, root);
}

static void explain_rest(const struct explainer *explainer, const char *why, enum dialect dialect) {
    FOR_EACH (struct function, function, explainer->functions) {
        FOR_EACH_IN (struct site, site, function->sites)
            site->diagnosis = site->diagnosis ? site->diagnosis : cannot_tell(function, why);
        FOR_EACH_IN (struct hazard, hazard, function->hazards)
            if (!hazard->diagnosis && hazard->orders != SPACE_GENERIC)
                hazard->diagnosis = keep(function, diagnosis_of_hazard(hazard, dialect));
    }
}

static void comparison_clear(void *comparison) {
    g_ptr_array_unref(((struct comparison *)comparison)->functions);
}

const char *explain_functions(GPtrArray *functions, const struct explanation *how) {
    g_autoptr(GError) problem = NULL;
    g_autoptr(GArray) sources = ptx_sources_of(how->origin, how->toolchain, &problem);
    g_autoptr(GArray) sections = cubin_sections(how->origin.cubin, NULL);
    g_autoptr(GHashTable) unchecked = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) trials = trials_new();
    g_autoptr(GArray) comparisons = g_array_new(false, false, sizeof(struct comparison));
    g_array_set_clear_func(comparisons, comparison_clear);
    struct explainer explainer = {how, functions, unchecked, tried, trials, comparisons, NULL};
    enum dialect dialect = DIALECT_CUDA;
    FOR_EACH_IN (const struct cubin_section, section, sections)
        g_hash_table_add(unchecked, (char *)section->name);
    FOR_EACH_IN (const struct ptx_source, source, sources) {
        g_autoptr(Trace) whole = NULL;
        dialect = source->module->dialect;
        FOR_EACH (const struct ptx_symbol, root, source->module->symbols)
            if (root->body && g_hash_table_remove(unchecked, root->name))
                explain_root(&explainer, source, root, &whole);
    }
    if (trials->len)
        trials_read(trials, how->toolchain, how->origin.arch);
    FOR_EACH_IN (const struct comparison, comparison, comparisons)
        conclude(&explainer, comparison);
    const char *why = problem        ? text_kept("the PTX cannot be read, at %s", problem->message)
                      : sources->len ? "the PTX does not have every function"
                      : text_matches(how->origin.container->path, "(^|/)[0-9a-f]{40}\\.cubin$")
                          ? "there is no PTX; have CuPy cache it, with CUPY_COMPILE_WITH_PTX=1"
                          : "there is no PTX; build with -lineinfo, or embed PTX";
    if (!how->bugs_only)
        explain_rest(&explainer, why, dialect);
    // ptxas and the device linker bring helpers of their own, such as for division.
    FOR_EACH_IN (const struct cubin_section, section, sections)
        if (g_hash_table_contains(unchecked, section->name) &&
            (section->is_kernel ||
             !text_matches(section->name, "^(__cuda|__internal|__nv_(?!static)|cuda|cnp)")))
            return why;
    return explainer.limit;
}
