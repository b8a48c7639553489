#include "tests/support/support.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <sys/wait.h>

static char *scratch;
static GPtrArray *kept_texts;
static json_t *kept_json;

int scratch_enter(void **state G_GNUC_UNUSED) {
    scratch = g_dir_make_tmp("addrbench-test-XXXXXX", NULL);
    kept_texts = g_ptr_array_new_with_free_func(g_free);
    kept_json = json_array();
    g_setenv("XDG_DATA_HOME", scratch, true);
    g_setenv("XDG_CACHE_HOME", TEST_CACHE, true); // shared, so that a module is assembled once
    if (!g_str_has_prefix(g_getenv("PATH"), TEST_TOOLS)) {
        g_autofree char *path = g_strconcat(TEST_TOOLS ":", g_getenv("PATH"), NULL);
        g_setenv("PATH", path, true);
    }
    return scratch ? g_chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED) {
    return remove(path);
}

int scratch_leave(void **state G_GNUC_UNUSED) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "SCRIPTED_"))
            g_unsetenv(*name);
    g_ptr_array_unref(kept_texts);
    json_decref(kept_json);
    g_autofree char *path = g_steal_pointer(&scratch);
    return g_chdir("/") || nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

struct outcome run_program(const char *const *argv) {
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    // The latter lets GLib do without fork(), which is slow under ASan.
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    assert_true(
        g_spawn_sync(NULL, (char **)argv, NULL, flags, NULL, NULL, &out, &err, &status, NULL));
    g_ptr_array_add(kept_texts, out);
    g_ptr_array_add(kept_texts, err);
    // A sanitizer's exit status could pass for an expected one.
    assert_lacks(err, "Sanitizer:");
    assert_lacks(err, "runtime error:");
    assert_lacks(err, "GLib-");
    return (struct outcome){WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), out,
                            err};
}

void script(const char *name, const char *value) {
    g_autofree char *variable = g_strconcat("SCRIPTED_", name, NULL);
    if (value)
        g_setenv(variable, value, true);
    else
        g_unsetenv(variable);
}

json_t *parse_json(const char *text) {
    json_error_t problem;
    json_t *value = json_loads(text, 0, &problem);
    if (!value)
        fail_msg("not JSON (%s): %.300s", problem.text, text);
    json_array_append_new(kept_json, value);
    return value;
}

const char *read_text(const char *path) {
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        fail_msg("cannot read %s", path);
    g_ptr_array_add(kept_texts, text);
    return text;
}

void write_text(const char *path, const char *text) {
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

json_t *json_of(struct outcome outcome) {
    return parse_json(assert_exit(outcome, 0).out);
}

json_t *result_row(const json_t *rows, const char *name, const char *variant) {
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (rows, i, row)
        if (text_is(row, "case", name) && text_is(row, "variant", variant))
            return row;
    fail_msg("no row for %s, %s", name, variant);
    return NULL;
}

void assert_search(const char *text, const char *part, bool wanted, const char *file, int line) {
    if (!text || (strstr(text, part) != NULL) != wanted)
        fail_msg("%s:%d: %s \"%s\" in:\n%.3000s", file, line,
                 wanted ? "expected" : "did not expect", part, text ? text : "NULL");
}

void assert_within(double value, double expected, double slack, const char *file, int line) {
    if (!(fabs(value - expected) <= slack))
        fail_msg("%s:%d: %.9g is not within %g of %.9g", file, line, value, slack, expected);
}

struct outcome assert_status(struct outcome outcome, int expected, const char *file, int line) {
    if (outcome.status != expected)
        fail_msg("%s:%d: exit status %d, not %d:\n%.3000s", file, line, outcome.status, expected,
                 outcome.err);
    return outcome;
}
