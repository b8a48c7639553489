#include "code/location.h"

#include "base/text.h"

#include <string.h>

G_LOCK_DEFINE_STATIC(tables);

static unsigned location_hash(const void *pointer) {
    const struct location *location = pointer;
    return g_direct_hash(location->file) * 31 + g_direct_hash(location->caller) + location->line;
}

static gboolean location_equal(const void *first, const void *second) {
    const struct location *a = first;
    const struct location *b = second;
    return a->file == b->file && a->line == b->line && a->caller == b->caller;
}

const struct location *location_keep(const char *file, unsigned line,
                                     const struct location *caller) {
    static GHashTable *locations;
    if (!file)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(file, -1);
    const struct location wanted = {
        g_intern_string(valid), line,
        caller ? location_keep(caller->file, caller->line, caller->caller) : NULL};
    G_LOCK(tables);
    locations = locations ? locations : g_hash_table_new(location_hash, location_equal);
    if (!g_hash_table_contains(locations, &wanted))
        g_hash_table_add(locations, g_memdup2(&wanted, sizeof wanted));
    const struct location *kept = g_hash_table_lookup(locations, &wanted);
    G_UNLOCK(tables);
    return kept;
}

bool path_is_toolkits(const char *path) {
    static const char pattern[] =
        "(^/usr|/cuda(-?[0-9.]+)?|/cuda/[0-9.]+|/bin/+\\.\\.|/targets/[^/]+|/clang/[0-9.]+|"
        "/libcudacxx|/nvidia/\\w+)/+include/|"
        "/(numba/(cuda|np|cpython|core)|triton/language|cupy/_core/include)/|"
        // CCCL's own folders, and its headers that have no extension.
        "(^|/)(cuda/(std/|__|[a-z_]+$)|cooperative_groups/|"
        "cub/(agent|block|detail|device|grid|iterator|thread|warp|util_)|thrust/(detail|system)/)";
    return text_matches(path, pattern);
}

const char *toolkit_header(const struct location *link) {
    g_autofree char *name =
        link && path_is_toolkits(link->file) ? g_path_get_basename(link->file) : NULL;
    return g_intern_string(name);
}

const char *repository_of(const char *path) {
    static GHashTable *tops; // by path
    G_LOCK(tables);
    tops = tops ? tops : g_hash_table_new(g_str_hash, g_str_equal);
    void *top = NULL;
    if (!g_hash_table_lookup_extended(tops, path, NULL, &top)) {
        g_autofree char *folder = g_canonicalize_filename(path, NULL);
        for (char *end = folder + strlen(folder); end > folder; end = strrchr(folder, '/')) {
            *end = '\0';
            g_autofree char *git = g_build_filename(folder, ".git", NULL);
            if (!top && g_file_test(git, G_FILE_TEST_EXISTS))
                top = (char *)g_intern_string(folder);
        }
        g_hash_table_insert(tops, (char *)g_intern_string(path), top);
    }
    G_UNLOCK(tables);
    return top;
}

const char *path_below(const char *path, const char *folder) {
    return folder && g_str_has_prefix(path, folder) && path[strlen(folder)] == '/'
               ? path + strlen(folder) + 1
               : NULL;
}

const struct location *location_own(const struct location *chain) {
    const struct location *outermost = NULL;
    const struct location *last = chain;
    for (const struct location *link = chain; link; last = link, link = link->caller)
        outermost = path_is_toolkits(link->file) ? outermost : link;
    if (!outermost)
        return last;
    const char *repository = repository_of(outermost->file);
    while (chain != outermost && (path_is_toolkits(chain->file) ||
                                  (repository && repository_of(chain->file) != repository)))
        chain = chain->caller;
    return chain;
}

bool is_toolkit_internal(const struct location *chain, const char *function_name) {
    static const char name[] =
        "^([^<(]* )?(cub::|thrust::|cuda::|cooperative_groups::|__cuda_|__internal_)";
    // These work on state of their own: a grid's barrier, and a pipeline's count of its threads.
    static const char state[] =
        "cooperative_groups/details/(sync|driver_abi|memory)\\.h$|cuda/pipeline$";
    if (!chain || g_str_equal(chain->file, PTX_FILE))
        return text_matches(function_name, name);
    const struct location *own = location_own(chain);
    bool copies = false; // the user's data, as memcpy_async does
    for (; chain != own; chain = chain->caller) {
        copies |= strstr(chain->file, "memcpy_async") != NULL;
        if (!copies && text_matches(chain->file, state))
            return true;
    }
    return path_is_toolkits(own->file);
}

const char *location_text(const struct location *link) {
    return link ? text_kept("%s:%u", link->file, link->line) : NULL;
}

char *chain_text(const struct location *from) {
    GString *text = g_string_new(NULL);
    for (; from; from = from->caller)
        g_string_append_printf(text, "%s%s:%u", text->len ? ", inlined at " : "", from->file,
                               from->line);
    return g_string_free(text, false);
}

char *text_relative(const char *text, const char *folder) {
    g_autofree char *escaped = g_regex_escape_string(folder, -1);
    g_autofree char *pattern = g_strconcat("(?<!\\S)", escaped, "/", NULL);
    g_autoptr(GRegex) start = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(start, text, -1, 0, "", 0, NULL);
}
