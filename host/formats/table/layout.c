// Rows above the header are dropped, so the rules lean one way: a row that could be data is data,
// where a wrong choice ends in a message about its line.
#include "host/formats/table/layout.h"

#include <string.h>

#include "host/formats/table/sample.h"

enum { KIND_ROWS = 100 };

// A run of the sample's rows.
typedef struct {
    const SampleRow *const *rows; // [count]
    int count;
} Rows;

static Rows rows_from(Rows all, int first) {
    return first < all.count ? (Rows){all.rows + first, all.count - first} : (Rows){0};
}

// The commonest count of cells, the later rows deciding a tie.
static int usual_width(Rows all) {
    g_autoptr(GHashTable) tally = g_hash_table_new(NULL, NULL);
    int width = 1, most = 0;
    for (int i = 0; i < all.count; i++) {
        if (all.rows[i]->is_comment)
            continue;
        void *key = GINT_TO_POINTER(all.rows[i]->row.count);
        const int count = GPOINTER_TO_INT(g_hash_table_lookup(tally, key)) + 1;
        g_hash_table_insert(tally, key, GINT_TO_POINTER(count));
        if (count >= most) {
            most = count;
            width = all.rows[i]->row.count;
        }
    }
    return width;
}

// Amounts such as $5 count as numbers, and the dashes among them as nothing. Their column is then
// an error where it is used, and not passed over as remarks.
static CellKind usual_kind(Rows data, int column) {
    int tally[CELL_TEXT + 1] = {0};
    bool has_dash = false;
    for (int i = 0, seen = 0; i < data.count && seen < KIND_ROWS; i++) {
        const TableRow *row = &data.rows[i]->row;
        const char *cell =
            column < row->count && !data.rows[i]->is_comment ? row->cells[column] : "";
        const CellKind kind = cell_kind(cell);
        if (g_str_equal(cell, "-")) {
            has_dash = true;
        } else if (kind != CELL_MISSING) {
            tally[kind == CELL_TEXT && is_marked_number(cell) ? CELL_NUMBER : kind]++;
            seen++;
        }
    }
    CellKind usual = CELL_MISSING;
    for (CellKind kind = CELL_NUMBER; kind <= CELL_TEXT; kind++)
        if (tally[kind] > tally[usual])
            usual = kind;
    return usual == CELL_MISSING && has_dash ? CELL_TEXT : usual;
}

// A note such as "Exported,2024-05-01" has a value too, but starts with text and is short.
static bool could_be_data(const SampleRow *sample, int width, TableOptions options) {
    const TableRow *row = &sample->row;
    if (sample->is_comment || (sample->values == 0 && sample->texts > 0))
        return false;
    if (cell_kind(row->cells[0]) != CELL_TEXT || options.is_ragged)
        return true;
    return row->count == width && 2 * row->filled > width;
}

// Whether the cells from `first` on are 0, 1, 2..., as pandas names columns by default.
static bool counts_from_zero(const TableRow *row, int first) {
    for (int i = first; i < row->count; i++) {
        char number[16];
        g_snprintf(number, sizeof number, "%d", i - first);
        if (strcmp(row->cells[i], number) != 0)
            return false;
    }
    return row->count > first;
}

// Whether the first row is a header although some of its names are numbers or dates.
static bool heads_with_values(Rows data) {
    const TableRow *row = &data.rows[0]->row;
    if (data.count < 2)
        return false;
    if (row->cells[0][0] == '\0' && counts_from_zero(row, 1))
        return true;
    for (int i = 0; i < row->count; i++) {
        const CellKind kind = cell_kind(row->cells[i]);
        if (kind != CELL_TIME &&
            !(kind == CELL_TEXT && g_unichar_isalpha(g_utf8_get_char(row->cells[i]))))
            continue;
        const CellKind below = usual_kind(rows_from(data, 1), i);
        if (below != kind && (below == CELL_NUMBER || below == CELL_TIME))
            return true;
    }
    return false;
}

// Above a single column, a title and a header are both one cell; only the title is a phrase.
static bool is_title_over(const SampleRow *upper, const SampleRow *lower) {
    static const char NAME[] = "^\\pL\\S*( ?[([].*)?$";
    return upper->texts == 1 && !g_regex_match_simple(NAME, upper->row.cells[0], 0, 0) &&
           g_regex_match_simple(NAME, lower->row.cells[0], 0, 0);
}

// The header among the rows above the data, or -1: the one with the most names, and of equals the
// first, since a row of units or of bad cells may follow it. R leaves out the name of its row
// names.
static int best_header(Rows above, int width, TableOptions options) {
    int best = -1;
    for (int i = 0; i < above.count; i++) {
        const SampleRow *sample = above.rows[i];
        const bool is_last = i == above.count - 1;
        const bool fits = options.is_ragged || (sample->row.count >= width - 1 &&
                                                (sample->row.filled <= width || is_last));
        if (sample->is_comment || sample->values > 0 || !fits)
            continue;
        const bool wins_tie =
            best >= 0 && (sample->follows_gap || is_title_over(above.rows[best], sample));
        if (best < 0 || sample->texts + wins_tie > above.rows[best]->texts)
            best = i;
    }
    // NumPy writes its header as a comment.
    const SampleRow *last = above.count > 0 ? above.rows[above.count - 1] : NULL;
    if (best < 0 && last && last->is_comment && last->texts == width && last->row.count == width)
        return above.count - 1;
    return best;
}

// Sets *header to the header's row or -1, and returns the first row of data.
static int find_data(Rows all, int width, TableOptions options, int *header) {
    int first = 0;
    while (first < all.count && !could_be_data(all.rows[first], width, options))
        first++;
    *header = best_header((Rows){all.rows, first}, width, options);
    const bool has_full_header = *header >= 0 && all.rows[*header]->texts >= MAX(width - 1, 2);
    if (!has_full_header && first < all.count && (*header < 0 || width > 2) &&
        heads_with_values(rows_from(all, first)))
        *header = first;
    if (*header >= 0)
        return *header + 1;
    // Without a header, only titles are dropped.
    first = 0;
    while (first < all.count && (all.rows[first]->is_comment ||
                                 (all.rows[first]->texts > 0 && all.rows[first]->values == 0)))
        first++;
    return first;
}

// Whether a row's extra cell could come from a number that holds the separator: 9,35 or 1 234.
static bool could_be_split_number(const SampleRow *sample, int position, char separator) {
    const char *cell = sample->row.cells[0];
    if (sample->starts_quoted)
        return false;
    return separator == ',' || (separator == RUNS_OF_BLANKS && cell_kind(cell) == CELL_NUMBER &&
                                g_ascii_strtoll(cell, NULL, 10) != position);
}

// R writes a distinct name before each row, by default its position, and none in the header.
static bool has_row_names(const TableRow *header, Rows data, int width, char separator) {
    if (header->count != width - 1)
        return false;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool fills_last_column = false;
    for (int i = 0; i < data.count; i++) {
        const SampleRow *sample = data.rows[i];
        if (sample->is_comment)
            continue;
        if (!g_hash_table_add(names, (void *)sample->row.cells[0]) ||
            could_be_split_number(sample, (int)g_hash_table_size(names), separator))
            return false;
        fills_last_column |= sample->row.filled == width;
    }
    return fills_last_column;
}

static void name_columns(const TableRow *row, Rows data, int width, TableOptions options,
                         Arena *arena, Layout *layout) {
    TableHeader *header = &layout->header;
    int filled = 0;
    for (int i = 0; i < data.count; i++)
        if (!data.rows[i]->is_comment)
            filled = MAX(filled, data.rows[i]->row.filled);
    if (!row) {
        // Separators at the ends of all lines make no column, but there may be many missing values.
        header->columns = options.is_ragged || filled == width - 1 ? MAX(filled, 1) : width;
        return;
    }
    const int shift = !options.is_ragged && has_row_names(row, data, width, layout->separator);
    header->columns = MAX(row->filled + shift, MIN(filled, row->count));
    const char **names = ARENA_NEW(arena, const char *, header->columns);
    for (int i = 0; i < header->columns; i++)
        names[i] = arena_printf(arena, "%s", i < shift ? "" : row->cells[i - shift]);
    header->names = names;
}

static Notation find_notation(Rows data, char separator) {
    Notation notation = {.separator = separator};
    for (int i = 0; i < data.count; i++)
        for (int c = 0; c < data.rows[i]->row.filled && !data.rows[i]->is_comment; c++)
            notation_observe(&notation, data.rows[i]->row.cells[c]);
    return notation;
}

void layout_find(const char *path, const GPtrArray *lines, TableOptions options, Arena *arena,
                 Layout *layout) {
    g_autoptr(Arena) scratch = arena_new();
    const char separator = sample_separator(lines);
    const GPtrArray *list = sample_split(lines, separator, G_MAXUINT, scratch);
    const Rows all = {(const SampleRow *const *)list->pdata, (int)list->len};
    const int width = usual_width(all);

    int header;
    const int first = find_data(all, width, options, &header);
    const Rows data = rows_from(all, first);
    *layout = (Layout){
        .separator = separator,
        .header.path = arena_printf(arena, "%s", path),
        .first_line = first > 0 ? all.rows[first - 1]->row.line + 1 : 1,
        .notation = find_notation(data, separator),
    };
    name_columns(header < 0 ? NULL : &all.rows[header]->row, data, width, options, arena, layout);
    CellKind *kinds = ARENA_NEW(arena, CellKind, layout->header.columns);
    for (int i = 0; i < layout->header.columns; i++)
        kinds[i] = usual_kind(data, i);
    layout->header.kinds = kinds;
}
