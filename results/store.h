// The results database. Every write is one transaction, so a crash or a full disk leaves whatever
// was there whole, and several processes may write at once.
#pragma once

#include "results/run.h"

enum { SCHEMA_VERSION = 1 };

typedef struct store Store;

// Opens or creates the database (NULL for the default one), and reads in any shipped run that it
// lacks. A newer schema, or another program's file, is refused and left untouched.
struct store *store_open(const char *path, GError **error);
void store_close(struct store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

// The caller frees it.
char *store_default_path(void);

// Adds or updates the fields of a run that is being measured. A complete run cannot be changed.
bool store_put_run(struct store *store, const json_t *run, GError **error);

// Adds or replaces one of its cases. `texts` holds the PTX and SASS that the case names.
bool store_put_case(struct store *store, const char *id, size_t position, const json_t *record,
                    const json_t *texts, GError **error);

// Imports run files, all or none. Returns an array of {"file", "id", "added"}; a run that is
// already there is not added, and a different run under a known id is an error.
json_t *store_import(struct store *store, const char *const *paths, GError **error);

// Every run's fields, oldest first, with "origin" (measured, imported or published) and
// "superseded_by": for a published run, a later one of the same GPU and ptxas, or null.
json_t *store_runs(struct store *store, GError **error);

enum detail {
    DETAIL_BRIEF, // without samples, counts and texts
    DETAIL_FULL,
};

// A run as results/run.h describes it, with the two extra fields of store_runs().
json_t *store_load(struct store *store, const char *id, enum detail detail, GError **error);

// A run's rows of the view `results`.
json_t *store_results(struct store *store, const char *id, GError **error);

// The "cost", "ratio" and "difference" of a variant in every run that repeats the experiment of run
// `id`: the same GPU model, ptxas and PTX. Left out are results that are invalid or disturbed, and
// runs that are superseded or have a failed control.
json_t *store_reruns(struct store *store, const char *id, const char *case_name,
                     const char *variant, GError **error);

// For queries of a command's own.
struct sqlite3 *store_db(struct store *store);
