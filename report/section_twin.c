// What `twin` found in the reader's own programs.
#include "report/sections.h"

#include "base/json.h"
#include "base/text.h"
#include "report/twin_text.h"

static void add_kernel(struct document *document, const struct twin_run *twin,
                       const struct twin_kernel *kernel) {
    json_auto_t *facts = twin_kernel_facts(twin, kernel);
    json_auto_t *rows = twin_line_rows(kernel);
    document_subsection(document, NULL, kernel->name);
    document_list(document, "facts");
    FOR_EACH_ITEM (fact, facts) {
        document_item(document);
        document_span(document, SPAN_BOLD, "%s:", get_text(fact, "label"));
        document_span(document, SPAN_PLAIN, " %s", get_text(fact, "text"));
    }
    document_end_list(document);
    if (kernel->lines->len)
        document_table(document, twin_line_columns, rows);
}

void section_twins(struct document *document, const struct report *report) {
    for (unsigned i = 0; report->twins && i < report->twins->len; i++) {
        const struct twin_run *twin = report->twins->pdata[i];
        g_autofree char *name = g_path_get_basename(twin->command[0]);
        g_autofree char *citation = twin_citation(twin, NULL, MARKUP_PLAIN);
        g_autoptr(GPtrArray) notes = twin_notes(twin);
        document_section(document, twin->id, text_kept("Your program: %s", name));
        document_paragraph(document, "answer", NULL, citation);
        FOR_EACH (const char, note, notes)
            document_paragraph(document, "help", NULL, note);
        FOR_EACH (const struct twin_kernel, kernel, twin->kernels)
            if (twin_kernel_is_shown(twin, kernel))
                add_kernel(document, twin, kernel);
    }
}
