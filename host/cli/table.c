#include "host/cli/table.h"

#include <stdio.h>
#include <string.h>

enum { GAP = 2 };

typedef enum { ALIGN_LEFT, ALIGN_RIGHT, ALIGN_POINT, END_OF_ROW } Alignment;

typedef struct {
    Alignment alignment;
    const char *text;
    int width;
    int fraction; // Of a number's width, the part from its point on.
} Cell;

typedef struct {
    int width;
    int whole, fraction; // The widest parts of its numbers.
} Column;

struct Table {
    const char *margin;
    GArray *cells, *columns;
    guint next_column;
    Arena *arena;
};

Table *table_new(Arena *arena, const char *margin) {
    const Table table = {margin, arena_array(arena, sizeof(Cell)),
                         arena_array(arena, sizeof(Column)), 0, arena};
    return arena_copy(arena, &table, 1, sizeof table);
}

// Users' text must not steer the terminal.
static Cell printable_cell(Arena *arena, Alignment alignment, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    int width = 0;
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        const gunichar code = g_unichar_iscntrl(g_utf8_get_char(c)) ? ' ' : g_utf8_get_char(c);
        g_string_append_unichar(printable, code);
        width += g_unichar_iszerowidth(code) ? 0 : g_unichar_iswide(code) ? 2 : 1;
    }
    return (Cell){alignment, arena_adopt(arena, g_string_free(printable, FALSE), g_free), width, 0};
}

static void add_cell(Table *table, Alignment alignment, const char *text) {
    if (table->next_column == table->columns->len)
        g_array_set_size(table->columns, table->next_column + 1);
    Column *column = &g_array_index(table->columns, Column, table->next_column++);
    Cell cell = printable_cell(table->arena, alignment, text);
    if (alignment == ALIGN_POINT) {
        cell.fraction = (int)strlen(text + strcspn(text, "."));
        column->whole = MAX(column->whole, cell.width - cell.fraction);
        column->fraction = MAX(column->fraction, cell.fraction);
    }
    column->width = MAX(MAX(column->width, cell.width), column->whole + column->fraction);
    g_array_append_val(table->cells, cell);
}

void table_text(Table *table, const char *text) { add_cell(table, ALIGN_LEFT, text); }
void table_right(Table *table, const char *text) { add_cell(table, ALIGN_RIGHT, text); }
void table_number(Table *table, const char *text) { add_cell(table, ALIGN_POINT, text); }

void table_end_row(Table *table) {
    const Cell end = {.alignment = END_OF_ROW};
    g_array_append_val(table->cells, end);
    table->next_column = 0;
}

void table_print(const Table *table) {
    g_autoptr(GString) line = g_string_new(table->margin);
    guint next_column = 0;
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        if (cell->alignment == END_OF_ROW) {
            puts(g_strchomp(line->str));
            g_string_assign(line, table->margin);
            next_column = 0;
            continue;
        }
        const Column *column = &g_array_index(table->columns, Column, next_column++);
        const int room = column->width - cell->width;
        const int after = cell->alignment == ALIGN_LEFT    ? room
                          : cell->alignment == ALIGN_POINT ? column->fraction - cell->fraction
                                                           : 0;
        g_string_append_printf(line, "%*s%s%*s", room - after, "", cell->text, after + GAP, "");
    }
}
