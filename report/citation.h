// One variant's result as a few sentences that a sceptic can follow up.
#pragma once

#include "report/prose.h"
#include "results/finding.h"
#include "results/run.h"

// Finds a case and variant of the run, in any letter case and with spaces for slashes. A NULL
// variant means "generic", or else the first after the baseline. A result that has nothing to
// cite, such as an invalid one, is an error, as is a name that the run lacks; its case is NULL
// after the latter alone. Unless `against` is NULL, that variant becomes the baseline of the case,
// and the run must have its samples.
bool citation_find(struct run *run, const char *case_name, const char *variant, const char *against,
                   struct finding *cited, GError **error);

// The cases, borrowed, that have every word of `topic` in their name, question, label, description
// or instructions. Those that have them in their name come first.
GPtrArray *cases_about(const struct run *run, const char *topic);

// The caller frees these.
char *citation_text(struct finding cited, enum markup markup);
char *citation_bibtex(struct finding cited);

// Several figures in one paragraph: findings from runs of one id, and then gains from
// idiom_with_fix(), each with its "compiler". Either array may be empty.
char *citations_brief(const GArray *citations, const json_t *fixes, enum markup markup);

// The command that measures the cases whose whole names match.
void prose_add_run_command(struct prose *out, const char *pattern, bool own);

// A BibTeX entry for any result. Only `note` is in LaTeX already. The caller frees it.
char *bibtex_entry(const char *name, const char *title, const char *id, const char *date,
                   const char *note);
