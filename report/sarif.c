#include "report/sarif.h"

#include "base/text.h"
#include "build_info.h"
#include "code/location.h"
#include "code/symbol.h"
#include "report/scan_group.h"

#define ROOT_ID "SRCROOT"

enum rule_index { RULE_USERS, RULE_FALLBACK, RULE_TOOLKITS, RULE_COPY, RULE_FENCE, RULE_BUG };

static const struct {
    const char *id, *level, *description, *details, *help;
} rules[] = {
    {"generic-access", "warning", "A memory access through a generic pointer",
     "The compiler could not tell which address space the pointer is in, so the GPU has to find "
     "out at run time, and the optimisations that depend on the space are lost.",
     "`addrbench scan --explain` names the line where the space is lost, and a fix. `addrbench "
     "twin` measures what that would gain."},
    {"generic-fallback", "note", "A generic access that runs only when a space test fails",
     "The code tests the pointer's space, and has an explicit access for the usual answer.",
     "It needs no fix, unless the tests themselves lie in a hot loop."},
    {"generic-in-toolkit", "note", "A generic access or a fence in the toolkit's internals",
     "It lies wholly in the CUDA toolkit's headers, or works on their own state.",
     "No change to your pointers mends it. `--exclude` leaves it out."},
    {"parameters-on-stack", "warning", "A kernel copies its parameters to each thread's stack",
     "A struct that is passed by value is indexed at run time, or passed on, so each thread starts "
     "by copying it to local memory.",
     "`addrbench idioms --show helper_by_value` prints the fix."},
    {"fence", "warning", "A fence orders an access, or lies in a loop",
     "A fence waits for the thread's earlier accesses. cuda::atomic_ref puts one before every "
     "operation that is given no memory order.",
     "If the algorithm allows a weaker order, `addrbench idioms --show atomic_ref_order` prints "
     "the fix."},
    {"address-space-bug", "error", "An address is used in a space that it cannot be in",
     "The PTX ISA leaves this use of the address undefined. It may fault, or reach other data.",
     "Convert the address, or use an instruction that is defined for its space, as the message "
     "says."},
};

static json_t *artifact(const char *path, const char *root) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    const char *relative = path_below(absolute, root);
    g_autofree char *uri = g_uri_escape_string(relative ? relative : absolute, "/", false);
    return relative ? json_pack("{s:s, s:s}", "uri", uri, "uriBaseId", ROOT_ID)
                    : json_pack("{s:s+}", "uri", "file://", uri);
}

// Without a line in a file, the place is the start of the binary. GitHub requires all four bounds
// of a region, and shows the whole of its line.
static json_t *place(const struct location *line, const struct function *function,
                     const char *root) {
    const bool in_file = line && !g_str_equal(line->file, PTX_FILE);
    const unsigned number = in_file ? MAX(line->line, 1) : 1;
    return json_pack("{s:{s:o, s:{s:i, s:i, s:i, s:i}}}", "physicalLocation", "artifactLocation",
                     artifact(in_file ? line->file : function->file, root), "region", "startLine",
                     number, "startColumn", 1, "endLine", number, "endColumn", 2);
}

// In a message, brackets would start a link and braces a placeholder.
static json_t *message(const char *text) {
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr("[]{}", *text))
            g_string_append_c(escaped, strchr("[]", *text) ? '\\' : *text);
        g_string_append_c(escaped, *text);
    }
    return json_pack("{s:s}", "text", escaped->str);
}

static enum rule_index rule_of(const struct scan_finding *finding) {
    static const enum rule_index by_standing[] = {[STANDING_BUG] = RULE_BUG,
                                                  [STANDING_USERS] = RULE_USERS,
                                                  [STANDING_FALLBACK] = RULE_FALLBACK,
                                                  [STANDING_TOOLKITS] = RULE_TOOLKITS};
    const struct hazard *hazard = finding->members->len ? NULL : finding->hazards->pdata[0];
    return hazard && hazard->kind == HAZARD_COPY           ? RULE_COPY
           : hazard && finding->standing == STANDING_USERS ? RULE_FENCE
                                                           : by_standing[finding->standing];
}

static void add_related(json_t *related, const struct location *line,
                        const struct function *function, const char *what, const char *root) {
    json_t *location = place(line, function, root);
    json_object_set_new(location, "id", json_integer((json_int_t)json_array_size(related)));
    json_object_set_new(location, "message", message(what));
    json_array_append_new(related, location);
}

static json_t *finding_result(const struct scan_finding *finding, const struct run *run,
                              const char *root) {
    g_autoptr(GPtrArray) lines = finding_lines(finding, run);
    g_ptr_array_add(lines, g_strdup(finding_whereabouts(finding)));
    g_autofree char *joined = texts_join(lines, "\n", G_MAXUINT);
    g_autofree char *text = text_relative(joined, root);
    g_autofree char *name = name_without_tags(finding->first->name);
    json_t *location = place(finding->line, finding->first, root);
    json_object_set_new(location, "logicalLocations",
                        json_pack("[{s:s, s:s}]", "fullyQualifiedName", name, "kind", "function"));
    json_t *related = json_array();
    const struct location *own = location_own(finding->chain);
    bool outside = false;
    for (const struct location *link = finding->chain; link; link = link->caller) {
        outside |= link == own;
        if (link != finding->line)
            add_related(related, link, finding->first,
                        link == own ? "accessed here"
                        : outside   ? "called from here"
                                    : "inlined from here",
                        root);
    }
    const enum rule_index rule = rule_of(finding);
    g_autofree char *identity =
        g_strdup_printf("%s %s %u", rules[rule].id, name, finding->line ? finding->line->line : 0);
    g_autofree char *fingerprint = g_compute_checksum_for_string(G_CHECKSUM_SHA1, identity, -1);
    return json_pack("{s:s, s:i, s:s, s:o, s:[o], s:o, s:{s:s}}", "ruleId", rules[rule].id,
                     "ruleIndex", rule, "level", rules[rule].level, "message", message(text),
                     "locations", location, "relatedLocations", related, "partialFingerprints",
                     "functionAndLine/v1", fingerprint);
}

json_t *scan_sarif(const struct scan *scan, const GPtrArray *functions, const struct run *run) {
    g_autofree char *here = g_get_current_dir();
    const char *root = repository_of(here) ? repository_of(here) : here;
    g_autofree char *root_uri = g_uri_escape_string(root, "/", false);
    json_t *descriptors = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        json_array_append_new(descriptors,
                              json_pack("{s:s, s:o, s:o, s:o, s:{s:s}}", "id", rules[i].id,
                                        "shortDescription", message(rules[i].description),
                                        "fullDescription", message(rules[i].details), "help",
                                        message(rules[i].help), "defaultConfiguration", "level",
                                        rules[i].level));
    json_t *results = json_array();
    g_autoptr(GPtrArray) findings = findings_rank(functions, run);
    FOR_EACH (const struct scan_finding, finding, findings)
        json_array_append_new(results, finding_result(finding, run, root));
    json_t *notifications = json_array();
    for (int gap = 1; gap >= 0; gap--)
        FOR_EACH (const char, sentence, gap ? scan->gaps : scan->notes)
            json_array_append_new(notifications,
                                  json_pack("{s:s, s:o}", "level", gap ? "error" : "note",
                                            "message", message(sentence)));
    return json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:{s:{s:s++}}, s:[{s:b, s:o}], s:o}]}",
                     "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
                     "runs", "tool", "driver", "name", "addrbench", "version", BUILD_VERSION,
                     "rules", descriptors, "originalUriBaseIds", ROOT_ID, "uri", "file://",
                     root_uri, g_str_has_suffix(root, "/") ? "" : "/", "invocations",
                     "executionSuccessful", !scan->gaps->len, "toolExecutionNotifications",
                     notifications, "results", results);
}
