// Charts of runs: a data file and a script for each, which gnuplot turns into SVG, PNG and PDF.
#pragma once

#include "base/error.h"
#include "base/json.h"

// Where a report shows a chart that is not a question's answer.
enum chart_section {
    SECTION_HEADLINE = -1,
    SECTION_COSTS = -2,
    SECTION_SWEEPS = -3,
    SECTION_WINDOWS = -4,
};

// Writes the data file and script of every chart that the runs have data for, in place of the
// charts that an earlier call left in the folder. Returns an array of {"name", "title", "section",
// "cases"}, where "cases" has the names of the cases drawn as its keys.
json_t *charts_write(const json_t *runs, const char *directory, GError **error);

// Draws what charts_write() returned. A gnuplot that is missing or fails is STATUS_UNAVAILABLE.
bool charts_draw(const json_t *charts, const char *directory, GError **error);
