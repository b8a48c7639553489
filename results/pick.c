#include "results/pick.h"

#include "base/text.h"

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

// Every run begins with its controls, so a file without them has been cut down.
static int rank(const struct run *run) {
    if (run->origin == ORIGIN_PUBLISHED)
        return 1;
    return run->origin == ORIGIN_IMPORTED && run_lacks_controls(run) ? 0 : 2;
}

// `later` is the later of the two by date.
static bool is_preferred(const struct run *later, const struct run *earlier) {
    if (rank(later) != rank(earlier))
        return rank(later) > rank(earlier);
    if (!later->superseded_by != !earlier->superseded_by)
        return !later->superseded_by;
    return later->origin != ORIGIN_PUBLISHED || strverscmp(later->ptxas, earlier->ptxas) >= 0;
}

// The GPU models that the words fit. A name that is one model's whole name fits that one alone.
static GPtrArray *models_named(const GPtrArray *runs, const char *words) {
    GPtrArray *models = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const struct run, run, runs) {
        char *gpu = run->gpu;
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

static const struct run *pick_by_model(const GPtrArray *runs, const char *name, GPtrArray *models,
                                       bool published, GError **error) {
    if (models->len > 1) {
        g_ptr_array_add(models, NULL);
        g_autofree char *list = g_strjoinv("; ", (char **)models->pdata);
        error_set(error, STATUS_USAGE, "'%s' fits several GPU models: %s", name, list);
        return NULL;
    }
    const struct run *best = NULL;
    FOR_EACH (const struct run, run, runs)
        if (strcmp(run->gpu, models->pdata[0]) == 0 && run->complete && !run->filter &&
            (!published || run->origin == ORIGIN_PUBLISHED) && (!best || is_preferred(run, best)))
            best = run;
    if (!best && published)
        error_set(error, STATUS_USAGE, "no run of the %s is published", (char *)models->pdata[0]);
    else if (!best)
        error_set(error, STATUS_USAGE,
                  "the %s has only filtered or incomplete runs; name one by its id "
                  "from `addrbench runs`",
                  (char *)models->pdata[0]);
    return best;
}

static const struct run *pick_by_id(const GPtrArray *runs, const char *name, const char *prefix,
                                    GError **error) {
    const struct run *found = NULL;
    FOR_EACH (const struct run, run, runs) {
        if (!*prefix || !g_str_has_prefix(run->id, prefix))
            continue;
        if (found) {
            error_set(error, STATUS_USAGE, "'%s' begins several run ids, such as %s and %s", name,
                      found->id, run->id);
            return NULL;
        }
        found = run;
    }
    if (!found)
        error_set(error, STATUS_USAGE,
                  "no run id or GPU name fits '%s'; `addrbench runs` lists them", name);
    return found;
}

static const struct run *newest_of(const GPtrArray *runs, enum origin origin) {
    const struct run *newest = NULL;
    FOR_EACH (const struct run, run, runs)
        if (run->origin == origin)
            newest = run;
    return newest;
}

static const struct run *pick_latest(const GPtrArray *runs, GError **error) {
    const struct run *latest = newest_of(runs, ORIGIN_MEASURED);
    if (latest)
        return latest;
    error_set(error, STATUS_USAGE,
              "no run has been measured into this database; name a run or a GPU "
              "from `addrbench runs`");
    return NULL;
}

const struct run *run_pick(const GPtrArray *runs, const char *name, GError **error) {
    if (!name) {
        const struct run *published = newest_of(runs, ORIGIN_PUBLISHED);
        name = published && !newest_of(runs, ORIGIN_MEASURED) ? published->gpu : "latest";
    }
    g_autofree char *words = words_of(name);
    g_autofree char *bare = g_strstrip(g_strdup(words));
    if (strcmp(bare, "latest") == 0)
        return pick_latest(runs, error);
    g_autoptr(GString) rest = g_string_new(words);
    const bool published = g_string_replace(rest, " published ", " ", 1);
    g_autoptr(GPtrArray) models = models_named(runs, rest->str);
    return *bare && models->len ? pick_by_model(runs, name, models, published, error)
                                : pick_by_id(runs, name, bare, error);
}

const char *run_published_name(const struct run *run) {
    return text_kept("published %s", run->gpu);
}

bool run_names_model(const GPtrArray *runs, const char *name, const struct run *picked) {
    g_autofree char *words = words_of(name ? name : picked->gpu);
    g_autoptr(GPtrArray) models = models_named(runs, words);
    return picked->origin == ORIGIN_PUBLISHED && (models->len || strstr(words, " published "));
}

const struct run *run_rival(const GPtrArray *runs, const char *name, const struct run *picked,
                            GPtrArray *others) {
    g_autofree char *words = words_of(name);
    g_autoptr(GPtrArray) models = models_named(runs, words);
    const bool latest = strcmp(words, " latest ") == 0;
    const struct run *rival = picked;
    FOR_EACH (const struct run, run, runs)
        if (run->origin != ORIGIN_PUBLISHED && !g_ptr_array_find(others, run, NULL) &&
            (run->arrival > rival->arrival || rival->origin == ORIGIN_PUBLISHED) &&
            (latest ? run->origin == ORIGIN_IMPORTED
                    : models->len && strcmp(run->gpu, picked->gpu) == 0))
            rival = run;
    return rival == picked ? NULL : rival;
}
