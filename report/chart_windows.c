// The picture that windows.gp draws. Windows run from bytes to gigabytes, so it keeps the order of
// their edges and not the distances.
#include "report/sheet.h"

#include "base/json.h"
#include "base/text.h"
#include "report/views.h"

static guint64 edge(const json_t *window, bool end) {
    return g_ascii_strtoull(get_text(window, end ? "last" : "first"), NULL, 16) + end;
}

static bool is_bounded(const json_t *window) {
    return *get_text(window, "last");
}

// Where an edge is drawn: one more than the number of distinct edges below it.
static int place_of(const json_t *windows, guint64 address) {
    json_auto_t *below = json_object();
    for (size_t i = 0; i < 2 * json_array_size(windows); i++) {
        const json_t *window = json_array_get(windows, i / 2);
        g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT, edge(window, i % 2));
        if (is_bounded(window) && edge(window, i % 2) < address)
            json_object_set_new(below, key, json_true());
    }
    return 1 + (int)json_object_size(below);
}

// Global space is what no other window takes, and the windows that also count as global.
static bool is_global(const json_t *windows, int place) {
    FOR_EACH_ITEM (window, windows)
        if (is_bounded(window) && !strstr(get_text(window, "also_in"), "global") &&
            place_of(windows, edge(window, false)) <= place &&
            place < place_of(windows, edge(window, true)))
            return false;
    return true;
}

void gather_windows(struct sheet *sheet, const GPtrArray *runs) {
    const struct run *run = runs->pdata[0];
    json_auto_t *windows = run_windows(run);
    const int places = place_of(windows, G_MAXUINT64);
    FOR_EACH_ITEM (window, windows) {
        const int row = (int)sheet_count(sheet, "labels");
        const char *size = get_text(window, "size");
        const char *text =
            is_bounded(window) ? text_kept("%s at %s", size, get_text(window, "first")) : size;
        sheet_add(sheet, "labels", "{s:s, s:s}", "space", get_text(window, "space"), "text", text);
        if (is_bounded(window))
            sheet_add(sheet, "points", "{s:i, s:i, s:i}", "row", row, "from",
                      place_of(windows, edge(window, false)), "to",
                      place_of(windows, edge(window, true)));
        for (int place = 0; !is_bounded(window) && place < places; place++)
            if (is_global(windows, place))
                sheet_add(sheet, "points", "{s:i, s:i, s:i}", "row", row, "from", place, "to",
                          place + 1);
    }
    g_autofree char *title = run_title(run);
    sheet_note(sheet, "%s", title);
    sheet_note(sheet,
               "Bars that share a column overlap. Global is drawn around the windows listed here.");
}
