#include "report/summary_grid.h"

#include "base/text.h"
#include "base/wrap.h"
#include "report/statement.h"

enum { MOST_COLUMNS = 5, GAP = 2, LEAST_LABEL = 48, WIDEST_NAME = 14, NAME_LINES = 2 };

struct cell {
    char *text;
    unsigned marks;
};

struct row {
    char *label;
    char *costs;   // of the first column, or NULL
    double weight; // the lightest rows are left out first
    const struct subject *subject;
    long revision; // of its case, in the first run that has it
};

struct column {
    const struct run *run;
    char *kind; // the last line of its heading
    GArray *cells;
    unsigned width;
    bool has_figure;
    unsigned held_to_range, outside; // its share of the grid's
};

static void row_free(void *pointer) {
    struct row *row = pointer;
    g_free(row->label);
    g_free(row->costs);
    g_free(row);
}

static void column_free(void *pointer) {
    struct column *column = pointer;
    FOR_EACH_IN (struct cell, cell, column->cells)
        g_free(cell->text);
    g_array_unref(column->cells);
    g_free(column->kind);
    g_free(column);
}

void grid_free(struct grid *grid) {
    g_ptr_array_unref(grid->columns);
    g_ptr_array_unref(grid->left_out);
    g_ptr_array_unref(grid->rows);
    g_free(grid);
}

const struct run *grid_run(const struct grid *grid, unsigned column) {
    return ((const struct column *)grid->columns->pdata[column])->run;
}

// NULL where the run has no figure to show. `holder` takes what owns it.
static const struct statement *statement_in(const struct run *run, const struct subject *subject,
                                            GPtrArray **holder) {
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    unsigned caveats = 0;
    g_ptr_array_add(alone, (struct run *)run);
    *holder = statements_on(alone, subject, false, &caveats);
    return (*holder)->len ? (*holder)->pdata[0] : NULL;
}

// The subject in the first of the runs that has it.
static struct finding first_finding(const GPtrArray *runs, const struct subject *subject) {
    struct finding finding = {.run = NULL};
    for (unsigned i = 0; i < runs->len && !finding.variant; i++)
        finding = finding_in(runs->pdata[i], subject->case_name, subject->variant);
    return finding;
}

static bool lies_outside(struct column *column, const struct statement *statement) {
    const struct finding model = finding_of_model(statement->finding);
    struct interval range;
    if (statement->caveats & CAVEAT_HOST || !finding_interval(model, statement->quantity, &range) ||
        model.variant->cards.count < 2)
        return false;
    const bool outside = intervals_differ(range, statement->value);
    column->held_to_range++;
    column->outside += outside;
    return outside;
}

static const char *why_no_figure(struct finding finding) {
    if (!finding.variant)
        return "-";
    return verdict_names[finding.baseline->verdict == VERDICT_BASELINE ? finding.variant->verdict
                                                                       : finding.baseline->verdict];
}

static struct cell cell_of(const struct grid *grid, struct column *column, struct row *row) {
    const struct subject *subject = row->subject;
    const struct finding finding = finding_in(column->run, subject->case_name, subject->variant);
    g_autoptr(GPtrArray) holder = NULL;
    const struct statement *statement = statement_in(column->run, subject, &holder);
    if (!statement)
        return (struct cell){g_strdup(why_no_figure(finding)), 0};
    if (finding.c->revision != row->revision)
        return (struct cell){g_strdup("revised"), 0};
    column->has_figure = true;
    if (!grid->columns->len)
        row->costs = statement_costs(statement);
    if (statement->quantity == QUANTITY_RATIO && statement->value.middle > 0)
        row->weight = fmax(row->weight, fabs(log(statement->value.middle)));
    const bool outside = lies_outside(column, statement);
    g_autofree char *figure = statement_figure(statement, "?");
    return (struct cell){g_strconcat(figure, outside ? "!" : "", NULL),
                         statement->caveats |
                             (statement->bearing == UNRESOLVED ? MARK_UNRESOLVED : 0)};
}

static char *kind_of(const GPtrArray *runs, const struct run *run) {
    unsigned measured = 0;
    FOR_EACH (const struct run, other, runs)
        measured += other->origin == ORIGIN_MEASURED;
    if (run->stands_for_model)
        return g_strdup_printf("%u card%s", run->cards, plural(run->cards));
    return run->origin == ORIGIN_MEASURED && measured == 1 ? g_strdup("your card")
                                                           : g_strdup_printf("run %.6s", run->id);
}

static char *name_of(const struct run *run) {
    return plain_escape(gpu_without_maker(run->gpu));
}

static struct column *column_new(const struct grid *grid, const GPtrArray *runs,
                                 const struct run *run) {
    struct column *column = g_new(struct column, 1);
    *column = (struct column){run, kind_of(runs, run),
                              .cells = g_array_new(false, false, sizeof(struct cell))};
    g_autofree char *name = name_of(run);
    g_auto(GStrv) words = text_wrap(name, WIDEST_NAME);
    column->width = MAX(text_columns(column->kind), words[0] ? text_columns(words[0]) : 0);
    FOR_EACH (struct row, row, grid->rows) {
        const struct cell cell = cell_of(grid, column, row);
        column->width = MAX(column->width, text_columns(cell.text));
        g_array_append_val(column->cells, cell);
    }
    return column;
}

struct grid *grid_new(const GPtrArray *runs, const GPtrArray *models, const GArray *subjects,
                      unsigned columns_wide) {
    struct grid *grid = g_new(struct grid, 1);
    *grid = (struct grid){g_ptr_array_new_with_free_func(column_free), g_ptr_array_new(),
                          g_ptr_array_new_with_free_func(row_free), .columns_wide = columns_wide};
    for (unsigned i = 0; i < subjects->len; i++) {
        const struct finding finding = first_finding(runs, SUBJECT_AT(subjects, i));
        if (!finding.variant)
            continue;
        const struct row row = {
            plain_escape(SUBJECT_AT(subjects, i)->words), .weight = finding.c->own ? INFINITY : 0,
            .subject = SUBJECT_AT(subjects, i), .revision = finding.c->revision};
        grid->label_width = MAX(grid->label_width, text_columns(row.label));
        g_ptr_array_add(grid->rows, g_memdup2(&row, sizeof row));
    }
    unsigned room = columns_wide;
    for (unsigned i = 0; i < runs->len + models->len; i++) {
        struct run *run = i < runs->len ? runs->pdata[i] : models->pdata[i - runs->len];
        struct column *column = column_new(grid, runs, run);
        const bool wanted = i < runs->len || column->has_figure;
        if (wanted && !grid->left_out->len && grid->columns->len < MOST_COLUMNS &&
            room >= MIN(grid->label_width, LEAST_LABEL) + GAP + column->width) {
            room -= GAP + column->width;
            grid->held_to_range += column->held_to_range;
            grid->outside += column->outside;
            g_ptr_array_add(grid->columns, column);
            continue;
        }
        if (wanted)
            g_ptr_array_add(grid->left_out, run);
        column_free(column);
    }
    grid->label_width = MIN(grid->label_width, room);
    return grid;
}

static void append_padded(GString *line, const char *text, unsigned width) {
    g_string_append_printf(line, "%s%*s", text, (int)(width + GAP - text_columns(text)), "");
}

static void add_line(GPtrArray *lines, GString *line) {
    g_ptr_array_add(lines, g_strchomp(g_string_free(line, false)));
}

// A name's lines stand at the bottom of their room, on the column's kind.
static char *heading_of(const struct column *column, unsigned line) {
    g_autofree char *name = name_of(column->run);
    g_auto(GStrv) lines = text_wrap(name, column->width);
    const unsigned blank = NAME_LINES - MIN(g_strv_length(lines), NAME_LINES);
    if (line == NAME_LINES || line < blank)
        return g_strdup(line < blank ? "" : column->kind);
    g_autofree char *rest = g_strjoinv(" ", lines + line - blank);
    return text_cut(line + 1 < NAME_LINES ? lines[line - blank] : rest, column->width);
}

static void write_heading(const struct grid *grid, GPtrArray *lines) {
    for (unsigned i = 0; i <= NAME_LINES; i++) {
        GString *line = g_string_new(NULL);
        append_padded(line, "", grid->label_width);
        FOR_EACH (const struct column, column, grid->columns) {
            g_autofree char *heading = heading_of(column, i);
            append_padded(line, heading, column->width);
        }
        add_line(lines, line);
        if (!*(const char *)lines->pdata[lines->len - 1])
            g_ptr_array_remove_index(lines, lines->len - 1);
    }
}

// A label that is too long has a line of its own. A lone column has its two costs beside it.
static unsigned write_row(const struct grid *grid, unsigned index, GPtrArray *lines) {
    const struct row *row = grid->rows->pdata[index];
    const bool fits = text_columns(row->label) <= grid->label_width;
    if (!fits)
        g_ptr_array_add(lines, text_cut(row->label, grid->columns_wide));
    GString *line = g_string_new(NULL);
    append_padded(line, fits ? row->label : "", grid->label_width);
    unsigned marks = 0;
    FOR_EACH (const struct column, column, grid->columns) {
        const struct cell *cell = &g_array_index(column->cells, struct cell, index);
        append_padded(line, cell->text, column->width);
        marks |= cell->marks;
    }
    if (grid->columns->len == 1 && row->costs &&
        text_columns(line->str) + text_columns(row->costs) <= grid->columns_wide)
        g_string_append(line, row->costs);
    add_line(lines, line);
    return marks;
}

static unsigned heavier_rows(const struct grid *grid, const struct row *row) {
    unsigned count = 0;
    FOR_EACH (const struct row, other, grid->rows)
        count += other->weight > row->weight ||
                 (other->weight == row->weight && other->subject < row->subject);
    return count;
}

unsigned grid_write(const struct grid *grid, unsigned most, GPtrArray *lines) {
    unsigned marks = 0;
    write_heading(grid, lines);
    for (unsigned i = 0; i < grid->rows->len; i++)
        if (heavier_rows(grid, grid->rows->pdata[i]) < most)
            marks |= write_row(grid, i, lines);
    return marks;
}
