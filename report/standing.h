// The words for a run, and for how far its figures can be trusted.
#pragma once

#include "results/finding.h"

// The footnote marks for a set of caveats, and the footnote for one of them.
const char *caveat_marks(unsigned caveats);
const char *caveat_footnote(enum caveat caveat);

// A GPU's name without its maker's, as a part of `gpu`.
const char *gpu_without_maker(const char *gpu);

// The caller frees each of these texts.

// The footnotes for a set of caveats, with spaces between them.
char *caveat_footnotes(unsigned caveats);

// The GPU's name, cut to fit a chart.
char *run_gpu_name(const struct run *run);

// Such as "run 3f2a9c01b7de, published, CONTROL FAILED".
char *run_standing(const struct run *run);

// Both, as "name (standing)".
char *run_title(const struct run *run);

// What a reader must know wherever the run is used, such as "imported, NO CONTROLS" or "published,
// superseded by 3f2a9c01b7de". Empty for a whole, sound run that was measured here.
char *run_remarks(const struct run *run);

// Such as "run 3f2a9c01b7de: NVIDIA H100 (sm_90), ptxas 13.0.88, 2026-01-31, published", ending in
// those remarks.
char *run_describe(const struct run *run);
