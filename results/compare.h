// What differs between two runs. docs/comparing.md gives the rules and the columns.
#pragma once

#include "results/finding.h"

// Rows for table_text(), one for each fact of provenance in which some runs differ. The columns are
// "differs" and each run's id.
json_t *provenance_rows(const GPtrArray *runs);

// Whether two runs' SM clocks are so far apart that equal cycles are unequal times.
bool clocks_differ(const struct run *before, const struct run *after);

// Whether two runs may be of two cards, and whether those are of one model.
bool cards_differ(const struct run *before, const struct run *after);
bool same_model(const struct run *before, const struct run *after);

// One figure in both runs.
struct shift {
    struct interval before, after;
    double percent; // NaN unless the two can be compared
    bool changed;   // see intervals_differ(); between cards, the ranges for another card count
    bool by_cards;  // such a range was known
};

enum pair_status {
    PAIR_CHANGED, // this and the next: both runs have figures
    PAIR_UNCHANGED,
    PAIR_REVISED,    // this and the next get no verdict: the case's work changed between the runs
    PAIR_HOST,       // the cost depends on the host, and the runs are of two cards
    PAIR_OUTCOME,    // the two ended differently, as measured and invalid
    PAIR_UNMEASURED, // neither has figures, for the same reason
    PAIR_MISSING,    // only in `before`
    PAIR_NEW,
};

enum code_difference { CODE_SAME, CODE_OTHER_SASS, CODE_OTHER_PTX };

struct pair {
    struct finding before, after; // `variant` is NULL if the run lacks it
    struct shift cost, ns, ratio; // the time has no interval, and is not judged
    enum pair_status status;
    enum code_difference code;
    double change_percent; // the larger of the figures' changes, or 0
};

struct comparison_scope {
    const GRegex *filter; // selects case names; may be NULL
    bool penalty;         // only the twins' ratios to their baselines
};

// A struct pair for each timed variant of either run, and for each probe that was lost or is
// invalid; the largest change first. Runs of two cards are pooled beforehand, each without the
// other's card.
GPtrArray *compare_runs(const struct run *before, const struct run *after,
                        struct comparison_scope scope);

// The side that has the variant; the first if both do.
const struct finding *pair_subject(const struct pair *pair);

static inline bool pair_has_figures(const struct pair *pair) {
    return pair->status <= PAIR_UNCHANGED;
}

// Whether it has not changed only because cards of one model lie that far apart.
bool pair_differs_by_card(const struct pair *pair);

// Why a pair fails a gate that allows changes of up to `percent`, or NULL.
const char *pair_objection(const struct pair *pair, double percent);

// Why the pair cannot show that nothing changed by more than `percent`, or NULL.
const char *pair_doubt(const struct pair *pair, double percent);

// Whether the intervals leave room for such a change, however near the medians are.
bool pair_could_hide(const struct pair *pair, double percent);
