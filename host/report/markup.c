#include "host/report/markup.h"

#include <stdbool.h>
#include <string.h>

static const double FONT_SIZE = 12; // As in PICTURE_STYLE.

static void free_string(void *string) { g_string_free(string, TRUE); }

GString *markup_new(Arena *arena) { return arena_adopt(arena, g_string_new(NULL), free_string); }

// XML has no way to write these.
static bool is_forbidden(gunichar c) { return g_unichar_iscntrl(c) || c == 0xFFFE || c == 0xFFFF; }

const char *markup_escape(Arena *arena, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(plain,
                                is_forbidden(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    return arena_adopt(arena, g_markup_escape_text(plain->str, -1), g_free);
}

// In ems, erring on the wide side of Helvetica.
static double character_width(gunichar c) {
    if (g_unichar_iszerowidth(c))
        return 0;
    if (g_unichar_iswide(c) || (c < 128 && strchr("mwMW@%", (int)c)))
        return 1;
    if (c < 128 && strchr("fijlrtI .,:;'!|/()[]-", (int)c))
        return 0.33;
    return g_unichar_isupper(c) || c == '&' ? 0.75 : 0.58;
}

double text_width(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    double ems = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        ems += character_width(g_utf8_get_char(at));
    return FONT_SIZE * ems;
}

// Names that are alike often differ at the end, in an index.
const char *text_elide(Arena *arena, const char *text, double width) {
    if (text_width(text) <= width)
        return text;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *head = valid, *tail = valid + strlen(valid);
    double room = width / FONT_SIZE - 1;
    for (int turn = 0; head < tail; turn++) {
        const bool takes_tail = turn % 3 == 2;
        const char *next = takes_tail ? g_utf8_prev_char(tail) : head;
        room -= character_width(g_utf8_get_char(next));
        if (room < 0)
            break;
        if (takes_tail)
            tail = next;
        else
            head = g_utf8_next_char(head);
    }
    return arena_printf(arena, "%.*s…%s", (int)(head - valid), valid, tail);
}
