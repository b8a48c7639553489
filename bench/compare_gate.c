#include "bench/compare_gate.h"

#include "base/json.h"
#include "bench/command.h"

enum { LISTED = 10 };

struct gate gate_new(double percent, bool strict) {
    return (struct gate){percent, strict,
                         .objections = {json_object(), g_ptr_array_new_with_free_func(g_free)},
                         .doubts = {json_object(), g_ptr_array_new_with_free_func(g_free)},
                         .uncontrolled = g_string_new(NULL)};
}

void gate_clear(struct gate *gate) {
    json_decref(gate->objections.counts);
    json_decref(gate->doubts.counts);
    g_ptr_array_unref(gate->objections.lines);
    g_ptr_array_unref(gate->doubts.lines);
    g_clear_error(&gate->distrust);
    g_string_free(gate->uncontrolled, true);
}

static void add_reason(struct reasons *reasons, const struct pair *pair, const char *why) {
    if (!why)
        return;
    set_number(reasons->counts, why, json_number_value(json_object_get(reasons->counts, why)) + 1);
    if (reasons->lines->len < LISTED)
        sentences_add(reasons->lines, "%s (%s) in run %s: %s", pair_subject(pair)->c->name,
                      pair_subject(pair)->variant->name, pair->after.run->id, why);
}

void gate_add(struct gate *gate, const struct run *run, const GPtrArray *pairs) {
    GError **distrust = gate->distrust ? NULL : &gate->distrust;
    if (!run->complete)
        error_set(distrust, STATUS_FAILED, "run %s is incomplete", run->id);
    else if (run_failed_control(run))
        error_set(distrust, STATUS_FAILED, "in run %s, %s did not hold", run->id,
                  run_failed_control(run));
    if (run_lacks_controls(run))
        g_string_append_printf(gate->uncontrolled, ", run %s is without its controls", run->id);
    for (unsigned i = 0; pairs && i < pairs->len; i++) {
        const struct pair *pair = pairs->pdata[i];
        gate->checked += pair_has_figures(pair);
        gate->wide += pair_could_hide(pair, gate->percent);
        gate->missing |= pair->status == PAIR_MISSING;
        add_reason(&gate->objections, pair, pair_objection(pair, gate->percent));
        add_reason(&gate->doubts, pair, pair_doubt(pair, gate->percent));
    }
}

// Appends to `causes` how many pairs have each reason, as in ", 2 missing".
static void list_reasons(const struct reasons *reasons, const char *heading, GString *causes) {
    FOR_EACH (const char, line, reasons->lines)
        say("%s %s", heading, line);
    FOR_EACH_MEMBER (why, count, reasons->counts)
        g_string_append_printf(causes, ", %.0f %s", json_number_value(count), why);
}

bool gate_check(const struct gate *gate, GError **error) {
    if (gate->distrust)
        return FAIL(error, STATUS_FAILED, "the gate failed: %s", gate->distrust->message);
    g_autoptr(GString) causes = g_string_new(NULL);
    list_reasons(&gate->objections, "FAILED", causes);
    if (causes->len)
        return FAIL(error, STATUS_FAILED, "the gate of %g%% failed: %s%s", gate->percent,
                    causes->str + 2, gate->missing ? "; --filter narrows what must be there" : "");
    if (!gate->checked)
        return FAIL(error, STATUS_FAILED, "the gate failed: the runs have no figure in common");
    list_reasons(&gate->doubts, "INCONCLUSIVE", causes);
    g_string_append(causes, gate->uncontrolled->str);
    if (causes->len && gate->strict)
        return FAIL(error, STATUS_FAILED, "the strict gate of %g%% failed, being inconclusive: %s",
                    gate->percent, causes->str + 2);
    if (causes->len)
        say("The gate of %g%% is inconclusive: %s. That passes unless --strict is given",
            gate->percent, causes->str + 2);
    else if (gate->wide)
        say("The gate passed: no median moved by more than %g%% in %u variants, of which %u have "
            "intervals too wide to rule out such a change",
            gate->percent, gate->checked, gate->wide);
    else
        say("The gate passed: no change above %g%% in %u variants", gate->percent, gate->checked);
    return true;
}
