// What the text and the JSON of a summary share.
#include "host/cli/summary_output.h"

#include <string.h>

#include "host/cli/text.h"

bool summary_row_is(const kc_summary_row *row, const char *name) {
    const size_t length = strlen(name);
    return strncmp(row->name, name, length) == 0 && strchr("[", row->name[length]);
}

GPtrArray *summary_pick_rows(Arena *arena, const kc_summary *summary, const char *const *names) {
    GPtrArray *rows = arena_list(arena);
    GHashTable *picked = arena_map(arena);
    for (; names && *names; names++)
        for (int64_t i = 0; i < summary->row_count; i++) {
            void *row = (void *)&summary->rows[i];
            if (summary_row_is(row, *names) && g_hash_table_add(picked, row))
                g_ptr_array_add(rows, row);
        }
    return rows->len > 0 ? rows : NULL;
}

void summary_warn_of_unknown(const kc_summary *summary, const char *const *names) {
    for (; names && *names; names++) {
        bool is_known = false;
        for (int64_t i = 0; i < summary->row_count && !is_known; i++)
            is_known = summary_row_is(&summary->rows[i], *names);
        if (!is_known)
            print_warning("--variables: the fit has no %s", *names);
    }
}

void summary_print_warnings(const kc_summary *summary) {
    for (int i = 0; i < summary->warning_count; i++)
        print_warning("%s", summary->warnings[i]);
}

const char *summary_percent(Arena *arena, double level) {
    return arena_printf(arena, "%.12g", 100 * level);
}
