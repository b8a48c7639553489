#include "scan/finding.h"

#include "base/json.h"
#include "base/text.h"
#include "code/cause.h"
#include "code/location.h"
#include "code/symbol.h"

enum { TRIPS = 16 }; // a guess at a loop's trips, for ranking

static void finding_free(void *pointer) {
    struct scan_finding *finding = pointer;
    g_array_unref(finding->members);
    g_ptr_array_unref(finding->hazards);
    g_hash_table_unref(finding->kernels);
    g_ptr_array_unref(finding->archs);
    g_free(finding);
}

struct ranking {
    const struct run *run;
    GPtrArray *findings;
    GHashTable *by_key;
    json_t *excesses; // what find_excess() has answered
};

// `what` tells apart the findings of one line.
static struct scan_finding *finding_of(const struct ranking *ranking,
                                       const struct function *function, const char *family,
                                       enum standing standing, const char *what,
                                       const struct location *line, const struct location *chain) {
    // The lines of a cubin's own PTX are told apart by the function.
    const bool in_file = line && !g_str_equal(line->file, PTX_FILE);
    const bool whole_file = g_str_equal(what, DEBUG_BUILD);
    char *key = g_strdup_printf("%d %s %u %s", standing, what, line && !whole_file ? line->line : 0,
                                whole_file ? function->file
                                : in_file  ? line->file
                                           : family);
    struct scan_finding *finding = g_hash_table_lookup(ranking->by_key, key);
    if (!finding) {
        finding = g_new(struct scan_finding, 1);
        *finding =
            (struct scan_finding){line,
                                  chain,
                                  function,
                                  .standing = standing,
                                  .members = g_array_new(false, false, sizeof(struct member)),
                                  .hazards = g_ptr_array_new(),
                                  .kernels = g_hash_table_new(g_str_hash, g_str_equal),
                                  .archs = texts_new()};
        g_ptr_array_add(ranking->findings, finding);
    }
    g_hash_table_insert(ranking->by_key, key, finding);
    if (finding->latest != function) {
        finding->latest = function;
        finding->latest_weight = 0;
        g_hash_table_add(finding->kernels, function->kernel ? function->kernel : function->name);
        texts_add(finding->archs, g_strdup(function->arch));
    }
    return finding;
}

static unsigned spaces_of(const struct site *site) {
    return site->diagnosis ? site->diagnosis->spaces : 0;
}

// The cycles per warp that an access likely loses, in the worst of the spaces that it may reach.
// Where the run cannot say, a guess puts atomics, stores and lost optimisations before plain loads.
static double find_excess(const struct run *run, const struct site *site) {
    const double guess =
        g_str_equal(site->kind.access, "load") && site->form == FORM_PLAIN ? 0.1 : 1;
    double excess = 0;
    for (const enum space *space = price_spaces(site->kind.access); *space; space++) {
        if (spaces_of(site) && !(spaces_of(site) & (1U << *space | 1U << SPACE_GENERIC)))
            continue;
        const struct price price = price_find(run, site->kind.access, site->kind.operation, *space,
                                              price_forms(site->form, site->fence));
        const bool worst = site->form != FORM_PLAIN && !price.fenced;
        const double lost =
            worst ? price.explicit * (price.most.ratio - 1) : price.generic - price.explicit;
        excess = fmax(excess,
                      !price.case_name || price.unmeasured ? fmax(lost, guess) : fmax(lost, 0.1));
    }
    return excess;
}

static double excess_of(const struct ranking *ranking, const struct site *site) {
    g_autofree char *key = g_strdup_printf("%s %s %u %u", site->kind.access, site->kind.operation,
                                           price_forms(site->form, site->fence), spaces_of(site));
    if (!json_object_get(ranking->excesses, key))
        set_number(ranking->excesses, key, find_excess(ranking->run, site));
    return get_number(ranking->excesses, key);
}

// A finding weighs what it does in the function where it weighs most: its instances do not all run.
static void add_weight(struct scan_finding *finding, double cycles, bool in_loop) {
    finding->latest_weight += cycles * (in_loop || finding->latest->called_in_loop ? TRIPS : 1);
    finding->weight = fmax(finding->weight, finding->latest_weight);
}

// A fence that orders no access and runs once is deliberate and cheap, and so is no finding.
static void add_hazard(const struct ranking *ranking, const struct function *function,
                       const char *family, const struct hazard *hazard) {
    const bool is_fence = hazard->kind == HAZARD_FENCE;
    if (is_fence && !hazard->orders && !hazard->in_loop && !function->called_in_loop)
        return;
    const enum standing standing = hazard->kind == HAZARD_BUG ? STANDING_BUG
                                   : is_toolkit_internal(hazard->location, function->name)
                                       ? STANDING_TOOLKITS
                                       : STANDING_USERS;
    struct scan_finding *finding = finding_of(ranking, function, family, standing,
                                              hazard->kind == HAZARD_BUG ? hazard->diagnosis->how
                                              : is_fence                 ? "fence"
                                                                         : "copy",
                                              location_own(hazard->location), hazard->location);
    if (finding->first == function)
        g_ptr_array_add(finding->hazards, (void *)hazard);
    if (hazard->kind == HAZARD_BUG || (is_fence && finding->members->len))
        return;
    const struct price price =
        is_fence ? price_find(ranking->run, "atom", "add.u32",
                              hazard->orders == SPACE_SHARED ? SPACE_SHARED : SPACE_GLOBAL,
                              price_forms(FORM_PLAIN, hazard->fence))
                 : price_of_copy(ranking->run, hazard->bytes);
    add_weight(finding, fmax(price.generic - price.explicit, 1), hazard->in_loop);
}

static void add_function(const struct ranking *ranking, const struct function *function) {
    g_autofree char *family = name_of_template(function->name);
    g_autofree char *kernel =
        name_of_template(function->kernel ? function->kernel : function->name);
    FOR_EACH_IN (const struct site, site, function->sites) {
        const struct diagnosis *cause =
            site->diagnosis && site->diagnosis->place ? site->diagnosis : NULL;
        const enum standing standing = cause && cause->is_bug ? STANDING_BUG
                                       : site->internal       ? STANDING_TOOLKITS
                                       : site->fallback       ? STANDING_FALLBACK
                                                              : STANDING_USERS;
        struct scan_finding *finding = finding_of(
            ranking, function, cause ? kernel : family, standing,
            site->fence && standing != STANDING_BUG ? "fence"
            : cause                                 ? cause->how
                                                    : "",
            cause && !site->fence ? cause->place : location_own(site->location), site->location);
        g_array_append_vals(finding->members, &(struct member){function, site}, 1);
        add_weight(finding, excess_of(ranking, site), site->in_loop);
    }
    FOR_EACH_IN (const struct hazard, hazard, function->hazards)
        add_hazard(ranking, function, family, hazard);
}

static int compare_findings(const void *first, const void *second) {
    const struct scan_finding *a = *(const struct scan_finding *const *)first;
    const struct scan_finding *b = *(const struct scan_finding *const *)second;
    return a->standing != b->standing ? (int)a->standing - (int)b->standing
                                      : (b->weight > a->weight) - (b->weight < a->weight);
}

GPtrArray *findings_rank(const GPtrArray *functions, const struct run *run) {
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_auto_t *excesses = json_object();
    const struct ranking ranking = {run, g_ptr_array_new_with_free_func(finding_free), by_key,
                                    excesses};
    FOR_EACH (const struct function, function, functions)
        if (function_has_findings(function))
            add_function(&ranking, function);
    g_ptr_array_sort(ranking.findings, compare_findings);
    return ranking.findings;
}
