// What the files of the store share.
#pragma once

#include "base/temporary.h"
#include "results/sql.h"
#include "results/twin_store.h"

enum { APPLICATION_ID = 0x41444452 }; // "ADDR"

// A SQLite file of runs and twin results, in any schema. Each is read as it is.
typedef struct source {
    sqlite3 *db;
    int version; // as source_check() last found it; 0 for a file that has no schema yet
    enum { SOURCE_SHIPPED, SOURCE_OWN, SOURCE_ASIDE } kind;
    Workspace *copy;    // where it lies, if it could not be read in its place
    json_t *successors; // of its published runs, the newest first; NULL until they are needed
} Source;

struct store {
    char *file;
    bool is_default;
    GPtrArray *sources;    // see store_sources(); NULL until they are needed
    struct source *target; // the user's file, once it is written to
    bool is_prepared;      // that has this schema, and has taken in the other sources
    struct store_notes notes;
    GArray *waiting; // of struct placed_case, which it owns: measured, and not yet written
    gint64 opened_us, writing_us; // since when it is open, and how much of that went on writing
};

struct placed_case {
    size_t position;
    struct case_result *c;
};

// The domain of errors about rows that somebody's SQL has deleted or spoilt.
#define STORE_DAMAGE g_quark_from_static_string("addrbench-store-damage")

// And of the error for an id that no run has.
#define STORE_UNKNOWN g_quark_from_static_string("addrbench-store-unknown")

// `name` is as SQLite takes it: "" is a temporary database that goes when it is closed.
struct source *source_connect(const char *name, int flags, GError **error);
void source_close(struct source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

// Sets `version`. A newer schema, or another program's file, is an error.
bool source_check(struct source *source, GError **error);

// Within a transaction: creates the schema, or migrates to it.
bool source_upgrade(struct source *source, GError **error);

struct run *source_load_run(struct source *source, const char *id, GError **error);

// Within a transaction: adds a run with its cases.
bool source_add_run(struct source *source, const struct run *run, GError **error);

// The shipped runs, the user's file, and what was set aside from it, oldest first; borrowed. Of two
// runs with one id, the later source's counts.
GPtrArray *store_sources(struct store *store, GError **error);

// The same without the user's file. The caller frees them.
GPtrArray *store_other_sources(const struct store *store, GError **error);

// An aside file's name is the database's, then this, then 16 digits.
#define ASIDE_INFIX "-aside-"

enum { WRITERS_PATIENCE_MS = 3000 };

// Begins a transaction on store->target, which is created or migrated and takes in the other
// sources. The error is SQL_BUSY if another program holds it for longer than `patience_ms`.
bool store_begin(struct store *store, int patience_ms, GError **error);

// A temporary source within a transaction, in which what is to be stored is gathered first, so that
// the database is locked only briefly.
struct source *stage_new(GError **error);

// Moves all of it into the database, or sets it aside.
bool store_deliver(struct store *store, struct source *stage, int patience_ms, GError **error);

// Writes all of it to a file, with the mode of the file `model`. It is private if there is no
// such file, and for anyone if `model` is NULL.
bool stage_write(struct source *stage, const char *path, const char *model, GError **error);

// Adds a twin result unless the store or the stage has it, and sets *added. A different result
// under a known id is an error.
bool stage_add_twin(struct store *store, struct source *stage, const struct twin_run *twin,
                    bool *added, GError **error);
