// Finding a table's columns, and naming them in messages.
#include <inttypes.h>
#include <string.h>

#include "host/formats/table.h"
#include "host/formats/text_file.h"

enum { DESCRIBED_COLUMNS = 20 };

// A name in one case and without punctuation, so that "At-Bats" is at_bats.
static char *fold_name(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    g_autofree char *composed = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
    GString *kept = g_string_new(NULL);
    for (const char *at = composed; *at; at = g_utf8_next_char(at))
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(kept, g_utf8_get_char(at));
    return g_string_free(kept, FALSE);
}

// `key` makes the form in which names are compared.
static kc_status match(const TableHeader *header, const char *name, char *(*key)(const char *),
                       int *column, kc_error *error) {
    g_autofree char *wanted = key(name);
    *column = -1;
    for (int i = 0; header->names && *wanted && i < header->columns; i++) {
        g_autofree char *candidate = key(header->names[i]);
        if (strcmp(candidate, wanted) != 0)
            continue;
        if (*column >= 0) {
            g_autofree char *first = text_quoted(header->names[*column]);
            g_autofree char *second = text_quoted(header->names[i]);
            return FAIL(error, KC_BAD_INPUT,
                        "%s: %s could be column %d, %s, or column %d, %s; rename one of them",
                        header->path, name, *column + 1, first, i + 1, second);
        }
        *column = i;
    }
    return KC_OK;
}

kc_status table_match_column(const TableHeader *header, const char *name, int *column,
                             kc_error *error) {
    TRY(match(header, name, g_strdup, column, error));
    return *column >= 0 ? KC_OK : match(header, name, fold_name, column, error);
}

kc_status table_find_column(const TableHeader *header, const char *name_or_number, int *column,
                            kc_error *error) {
    TRY(table_match_column(header, name_or_number, column, error));
    if (*column >= 0)
        return KC_OK;
    gint64 number;
    if (g_ascii_string_to_signed(name_or_number, 10, 1, header->columns, &number, NULL)) {
        *column = (int)number - 1;
        return KC_OK;
    }
    g_autofree char *table = table_describe(header);
    return FAIL(error, KC_BAD_INPUT, "there is no column %s in %s", name_or_number, table);
}

// Appends a name as text_quoted shows it, without the quotes.
static void append_name(GString *text, const char *name) {
    g_autofree char *quoted = text_quoted(name);
    g_string_append_len(text, quoted + 1, (gssize)strlen(quoted) - 2);
}

char *table_describe(const TableHeader *header) {
    if (!header->names)
        return g_strdup_printf("%s (%d column%s, no header)", header->path, header->columns,
                               header->columns == 1 ? "" : "s");
    GString *text = g_string_new(header->path);
    for (int i = 0; i < MIN(header->columns, DESCRIBED_COLUMNS); i++)
        append_name(g_string_append(text, i == 0 ? " (" : ", "), header->names[i]);
    if (header->columns > DESCRIBED_COLUMNS)
        g_string_append_printf(text, " and %d more", header->columns - DESCRIBED_COLUMNS);
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

kc_status table_fail_at(const TableHeader *header, const TableRow *row, int column,
                        const char *problem, kc_error *error) {
    g_autoptr(GString) name = g_string_new(NULL);
    if (header->names && column < header->columns && *header->names[column]) {
        append_name(g_string_append(name, " ("), header->names[column]);
        g_string_append_c(name, ')');
    }
    g_autofree char *cell = text_quoted(row->cells[column]);
    return FAIL(error, KC_BAD_INPUT, "%s:%" PRId64 ": column %d%s: %s %s", header->path, row->line,
                column + 1, name->str, cell, problem);
}
