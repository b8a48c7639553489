// How numbers are rounded for people. The caller frees each text.
#pragma once

#include "results/finding.h"

// In a table: four digits, or three decimals.
char *number_text(double number);

// The middle in three digits, or in fewer where the interval is wide.
char *figure_text(struct interval interval);

// Such as "1.09×"; or the interval, as "0.97–1.04×", if it is wide, a model's range, or
// the ratio unresolved.
char *ratio_text(struct finding finding, struct interval ratio);

// An interval with the digits that its width justifies. The ends are rounded outwards.
struct figures {
    char middle[48], low[48], high[48];
};
struct figures interval_figures(struct interval interval);

// An upper bound, rounded up to two digits. Interned.
const char *bound_text(double bound);
