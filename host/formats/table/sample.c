#include "host/formats/table/sample.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/memory.h"

enum {
    SAMPLE_BYTES = 1 << 18,
    MIN_SAMPLE_LINES = 16, // For very wide tables, within the next limit.
    MAX_SAMPLE_BYTES = 1 << 22,
    SEPARATOR_ROWS = 60,
    MAX_ROW_MIB = 16,
};

static bool is_enough(guint lines, size_t bytes) {
    return lines >= MIN_SAMPLE_LINES ? bytes >= SAMPLE_BYTES
                                     : lines >= 2 && bytes >= MAX_SAMPLE_BYTES;
}

kc_status check_row_bytes(const char *path, int64_t line, size_t bytes, kc_error *error) {
    if (bytes <= (size_t)MAX_ROW_MIB << 20)
        return KC_OK;
    return FAIL(error, KC_BAD_INPUT,
                "%s:%" PRId64 ": this row is longer than %d MiB, or has a quote that never closes",
                path, line, MAX_ROW_MIB);
}

kc_status sample_read(TextFile *file, const char *path, Arena *arena, GPtrArray **lines,
                      kc_error *error) {
    *lines = arena_list(arena);
    Growth growth = {0};
    text_file_limit_lines(file, MAX_ROW_MIB);
    for (size_t bytes = 0; !is_enough((*lines)->len, bytes);) {
        TextLine line;
        TRY(text_file_read_line(file, &line, error));
        if (!line.text)
            break;
        TRY(check_row_bytes(path, line.number, line.length, error));
        TRY(growth_add(&growth, splitter_memory(&line), path, error));
        line.text = arena_copy(arena, line.text, line.length + 1, 1);
        g_ptr_array_add(*lines, arena_copy(arena, &line, 1, sizeof line));
        bytes += line.length + 1;
    }
    return KC_OK;
}

// "#N/A" and "#1" are cells. Excel reads the separator from a line such as "sep=;".
bool is_comment_line(const char *line) {
    return (line[0] == '#' && strchr(" \t#", line[1])) || g_str_has_prefix(line, "sep=");
}

static SampleRow *keep_row(const TableRow *row, bool is_comment, Arena *arena) {
    SampleRow *kept = ARENA_NEW(arena, SampleRow, 1);
    const char **cells = ARENA_NEW(arena, const char *, row->count);
    for (int i = 0; i < row->count; i++) {
        cells[i] = arena_copy(arena, row->cells[i], strlen(row->cells[i]) + 1, 1);
        const CellKind kind = cell_kind(cells[i]);
        kept->numbers += kind == CELL_NUMBER;
        kept->values += kind == CELL_NUMBER || kind == CELL_TIME;
        kept->texts += kind == CELL_TEXT;
    }
    kept->row = *row;
    kept->row.cells = cells;
    kept->is_comment = is_comment;
    return kept;
}

GPtrArray *sample_split(const GPtrArray *lines, char separator, guint limit, Arena *arena) {
    g_autoptr(Splitter) splitter = splitter_new(separator);
    GPtrArray *rows = arena_list(arena);
    bool follows_gap = false;
    for (guint i = 0; i < lines->len && limit > 0; i++) {
        TextLine line = *(const TextLine *)lines->pdata[i];
        const bool is_comment = !splitter_open_line(splitter) && is_comment_line(line.text);
        if (is_comment) {
            const size_t marker = line.text[0] == '#' ? strspn(line.text, "#") : line.length;
            line.text += marker;
            line.length -= marker;
        }
        // A comment's stray quote must not swallow the lines below it.
        g_autoptr(Splitter) apart = is_comment ? splitter_new(separator) : NULL;
        const TableRow *row = splitter_feed(apart ? apart : splitter, &line);
        if (!row)
            continue;
        if (row->filled > 0) {
            SampleRow *kept = keep_row(row, is_comment, arena);
            kept->starts_quoted = line.text[0] == '"';
            kept->follows_gap = follows_gap;
            g_ptr_array_add(rows, kept);
            limit -= !is_comment;
        }
        follows_gap = row->filled == 0;
    }
    return rows;
}

// How a separator does on the first rows. The later half of them is judged, to pass over titles.
typedef struct {
    bool splits;     // Most rows have several cells.
    bool has_values; // Most rows have several cells, a number among them.
    bool has_text;   // Some row has a cell of text.
    bool is_uneven;  // The rows, or the header, differ in their counts of cells.
} Trial;

static Trial try_separator(const GPtrArray *lines, char separator) {
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *rows = sample_split(lines, separator, SEPARATOR_ROWS, arena);
    GPtrArray *judged = arena_list(arena);
    for (guint i = 0; i < rows->len; i++)
        if (!((const SampleRow *)rows->pdata[i])->is_comment)
            g_ptr_array_add(judged, rows->pdata[i]);
    Trial trial = {0};
    int count = 0, split = 0, with_values = 0;
    for (guint i = judged->len; i-- > 0;) {
        const SampleRow *sample = judged->pdata[i];
        const SampleRow *last = judged->pdata[judged->len - 1];
        trial.is_uneven |= sample->row.count != last->row.count;
        if (i < judged->len / 2 && sample->texts > 0)
            break;
        count++;
        split += sample->row.count > 1;
        with_values += sample->row.count > 1 && sample->numbers > 0;
        trial.has_text |= sample->texts > 0;
    }
    trial.splits = 2 * split > count;
    trial.has_values = 2 * with_values > count;
    return trial;
}

// Lines such as "9,35" are one column with decimal commas if their header is a single name, or if
// they have no header and some lack a comma (the last might be cut short). Otherwise they are two
// columns of whole numbers.
static bool is_one_column(const GPtrArray *lines) {
    const Trial whole = try_separator(lines, NO_SEPARATOR);
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *rows = sample_split(lines, ',', SEPARATOR_ROWS, arena);
    const SampleRow *header = NULL;
    bool has_whole_number = false;
    for (guint i = 0; i < rows->len; i++) {
        const SampleRow *sample = rows->pdata[i];
        if (sample->is_comment)
            continue;
        if (sample->texts > 0)
            header = sample;
        else if (sample->row.count > 2)
            return false;
        else
            has_whole_number |= sample->row.count == 1 && i < rows->len - 1;
    }
    return !whole.has_text && (header ? header->row.count == 1 : has_whole_number);
}

char sample_separator(const GPtrArray *lines) {
    // Blanks fall within many cells, and commas within some, so the rarer characters come first.
    static const char SEPARATORS[] = {'\t', ';', '|', ','};
    const Trial blanks = try_separator(lines, RUNS_OF_BLANKS);
    const bool blanks_part_numbers = blanks.has_values && !blanks.has_text;
    char fallback = blanks.splits ? RUNS_OF_BLANKS : NO_SEPARATOR;
    bool has_fallback = false;
    for (size_t i = 0; i < G_N_ELEMENTS(SEPARATORS); i++) {
        const char separator = SEPARATORS[i];
        const Trial trial = try_separator(lines, separator);
        if (!trial.splits)
            continue;
        // Columns lined up with tabs and spaces, or decimal commas between blanks.
        if (blanks_part_numbers && (trial.has_text || (trial.is_uneven && !blanks.is_uneven)))
            return RUNS_OF_BLANKS;
        if (separator == ',' && is_one_column(lines))
            return NO_SEPARATOR;
        if (trial.has_values)
            return separator;
        if (!has_fallback)
            fallback = separator;
        has_fallback = true;
    }
    return fallback;
}
