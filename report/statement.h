// What several runs say about one subject: once where they agree, and apart where they do not.
#pragma once

#include "report/subjects.h"

// How a variant stands against its baseline.
enum bearing { FREE, DEARER, CHEAPER, UNRESOLVED, UNCOMPARED };

struct statement {
    const struct subject *subject;
    struct finding finding; // in the first of the runs that agree
    GPtrArray *runs;        // all of those
    char *where;            // such as " on H200", or empty if every run agrees
    enum bearing bearing;
    enum quantity quantity;
    struct interval value; // the first run's middle, in an interval that covers all of theirs
    bool costs_agree;
    unsigned caveats; // of any of them
};

// An array that owns its statements. Runs agree if they have one verdict, and figures that
// `compare` would not call changed. `as_cost` asks for costs in place of comparisons. Adds to
// *caveats the statements' own, and CAVEAT_INVALID if a run was left out for that.
GPtrArray *statements_on(const GPtrArray *runs, const struct subject *subject, bool as_cost,
                         unsigned *caveats);

// The statements on each of an array of subjects.
GPtrArray *statements_on_all(const GPtrArray *runs, const GArray *subjects, unsigned *caveats);

// The caller frees each of these texts.

// Such as "2.00×†", "+4.00 cycles", "the same" or "25.1 cycles".
char *statement_figure(const struct statement *statement, const char *if_unresolved);

// Such as "2.00 against 1.00 cycles/warp". Empty where the costs differ between its runs, or would
// add nothing.
char *statement_costs(const struct statement *statement);

// A name that tells a run from the other `runs`, such as "H200" or "H100 80GB HBM3 3f2a9c
// (imported)".
char *run_short_name(const GPtrArray *runs, const struct run *run);
