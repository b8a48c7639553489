// The commands, and what they have in common. Results go to standard output, and everything else
// to standard error.
#pragma once

#include "code/toolchain.h"
#include "report/table.h"
#include "results/store.h"

// `argv` starts with the command's name. One that returns false has set the error, which decides
// the exit status.
typedef bool command(char **argv, GError **error);

command command_run, command_list, command_sass, command_doctor, command_runs, command_show,
    command_export, command_import, command_contribute, command_compare, command_cite,
    command_report, command_scan, command_idioms, command_slurm, command_summary, command_twin;

enum common_option {
    TAKES_FILTER = 1 << 0,
    TAKES_FORMAT = 1 << 1,
    TAKES_PTXAS = 1 << 2,
    TAKES_CASES = 1 << 3,
    TAKES_UNKNOWN = 1 << 4, // options that are not ours stay among the operands
};

struct syntax {
    const char *operands; // for --help, such as "[RUN]"
    unsigned fewest, most;
    unsigned common;         // of enum common_option; every command takes --db
    const GOptionEntry *own; // or NULL. Text options use G_OPTION_ARG_FILENAME, which keeps bytes
};

typedef struct options {
    char *db, *ptxas;
    GRegex *filter;     // NULL without --filter; but --case alone selects its own cases
    GPtrArray *filters; // each --filter on its own, of which `filter` is the union
    GPtrArray *cases;   // of struct case_file; NULL without --case
    enum format format;
    char **operands;
    unsigned operand_count;
    GArray *own; // a copy of the syntax's
} Options;

// Prints the help and exits for --help. An option that takes one value is refused if it is given
// two.
bool options_parse(char **argv, const struct syntax *syntax, struct options *options,
                   GError **error);
// Also frees the texts of the command's own options, whose variables must still exist.
void options_clear(struct options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

// Parses each text of an option that may be repeated, and adds it to `each`. Letter case and spaces
// around a pattern are ignored. Returns the pattern that matches where any of them does.
GRegex *patterns_parse(const char *option, char **texts, GPtrArray **each, GError **error);

// The text of the first pattern that matches none of the names, or NULL. `each` may be NULL.
const char *pattern_unmatched(const GPtrArray *each, const GPtrArray *names);

// Whether any operand passes the test.
bool options_any_operand(const struct options *options, bool (*test)(const char *operand));

bool options_select(const struct options *options, const char *case_name);

// Fails unless each --filter selects one of these names of cases.
bool options_check_names(const struct options *options, const GPtrArray *names, GError **error);

// The same for the names in the column "case" of a table, and for the cases of runs.
bool options_check_rows(const struct options *options, const json_t *rows, GError **error);
bool options_check_runs(const struct options *options, const GPtrArray *runs, GError **error);

// The same for the catalogue. With --case, one of the user's cases must be selected.
bool options_check_filter(const struct options *options, GError **error);

// Opens the database for a command that only reads, and says so if --db names no file.
struct store *open_to_read(const char *db, GError **error);

// Says what the user must know of the writes since the last call.
void remark_on_store(struct store *store, const char *db);

// Says which run is used, and why it may not be trusted.
void remark_on_choice(const struct run *run);

// Loads the run that `name` means, and says which that is. NULL means the latest run or, if none
// was measured here, the newest published one.
struct run *load_run(struct store *store, const char *name, enum detail detail, GError **error);

// The same with the figures of other cards of its model; see results/cards.h.
struct run *load_pooled(struct store *store, const char *name, enum detail detail, GError **error);

// Loads the run that prices come from. One that was not asked for by name may be lacking; *run is
// then NULL.
bool load_prices(const struct options *options, const char *name, struct run **run, GError **error);

// The architectures that an --arch option means, as an array of int: one, or "all". NULL is sm_90.
GArray *choose_archs(const struct toolchain *tools, char *text, GError **error);

// A line on standard error, without control characters.
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

// These print to standard output, whose errors main() reports. print_owned() frees its text.
void print_owned(char *text);
void print_table(enum format format, const char *const *columns, const json_t *rows);

// Prints the results of an array of runs, as `show` does.
bool print_results(const GPtrArray *runs, const struct options *options, GError **error);

// Writes a stored run as a run file. "-" is standard output, and a name in ".gz" gets gzip.
bool export_run(const struct run *run, const char *path, GError **error);
