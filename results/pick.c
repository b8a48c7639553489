#include "results/pick.h"

// Lower-case words with a space on each side, so that a search finds whole words only.
static char *words_of(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) words = g_str_tokenize_and_fold(valid, NULL, NULL);
    g_autofree char *joined = g_strjoinv(" ", words);
    return g_strconcat(" ", joined, " ", NULL);
}

static bool has_words(const char *gpu_words, const char *words) {
    g_auto(GStrv) wanted = g_strsplit(words, " ", -1);
    for (char **word = wanted; *word; word++) {
        g_autofree char *whole = g_strconcat(" ", *word, " ", NULL);
        if (**word && !strstr(gpu_words, whole))
            return false;
    }
    return true;
}

// `later` is the later of the two by date.
static bool is_preferred(const json_t *later, const json_t *earlier) {
    const bool published = text_is(later, "origin", "published");
    if (published != text_is(earlier, "origin", "published"))
        return !published;
    return !published || strverscmp(get_text(later, "ptxas"), get_text(earlier, "ptxas")) >= 0;
}

// The GPU models that the words fit. A name that is one model's whole name fits that one alone.
static GPtrArray *models_named(const json_t *runs, const char *words) {
    GPtrArray *models = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i = 0;
    const json_t *run = NULL;
    json_array_foreach (runs, i, run) {
        char *gpu = (char *)get_text(run, "gpu");
        if (!g_hash_table_add(seen, gpu))
            continue;
        g_autofree char *gpu_words = words_of(gpu);
        const bool whole = strcmp(gpu_words, words) == 0;
        if (whole)
            g_ptr_array_set_size(models, 0);
        if (has_words(gpu_words, words))
            g_ptr_array_add(models, gpu);
        if (whole)
            break;
    }
    return models;
}

static const json_t *pick_by_model(const json_t *runs, const char *name, GPtrArray *models,
                                   GError **error) {
    if (models->len > 1) {
        g_ptr_array_add(models, NULL);
        g_autofree char *list = g_strjoinv("; ", (char **)models->pdata);
        error_set(error, STATUS_USAGE, "'%s' fits several GPU models: %s", name, list);
        return NULL;
    }
    const json_t *best = NULL;
    size_t i = 0;
    const json_t *run = NULL;
    json_array_foreach (runs, i, run)
        if (text_is(run, "gpu", models->pdata[0]) && get_flag(run, "complete") &&
            json_is_null(json_object_get(run, "filter")) && (!best || is_preferred(run, best)))
            best = run;
    if (!best)
        error_set(error, STATUS_USAGE,
                  "the %s has only filtered or incomplete runs; name one by its id "
                  "from `addrbench runs`",
                  (char *)models->pdata[0]);
    return best;
}

static const json_t *pick_by_id(const json_t *runs, const char *name, const char *prefix,
                                GError **error) {
    const json_t *found = NULL;
    size_t i = 0;
    const json_t *run = NULL;
    json_array_foreach (runs, i, run) {
        if (!*prefix || !g_str_has_prefix(get_text(run, "id"), prefix))
            continue;
        if (found) {
            error_set(error, STATUS_USAGE, "'%s' begins several run ids, such as %s and %s", name,
                      get_text(found, "id"), get_text(run, "id"));
            return NULL;
        }
        found = run;
    }
    if (!found)
        error_set(error, STATUS_USAGE,
                  "no run id or GPU name fits '%s'; `addrbench runs` lists them", name);
    return found;
}

static const json_t *pick_latest(const json_t *runs, GError **error) {
    for (size_t i = json_array_size(runs); i-- > 0;)
        if (text_is(json_array_get(runs, i), "origin", "measured"))
            return json_array_get(runs, i);
    error_set(error, STATUS_USAGE,
              "no run has been measured into this database; name a run or a GPU "
              "from `addrbench runs`");
    return NULL;
}

const json_t *run_pick(const json_t *runs, const char *name, GError **error) {
    g_autofree char *words = words_of(name);
    g_autofree char *bare = g_strstrip(g_strdup(words));
    if (strcmp(bare, "latest") == 0)
        return pick_latest(runs, error);
    g_autoptr(GPtrArray) models = models_named(runs, words);
    return *bare && models->len ? pick_by_model(runs, name, models, error)
                                : pick_by_id(runs, name, bare, error);
}
