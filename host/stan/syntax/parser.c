#include "host/stan/syntax/parser.h"

#include <string.h>

void parser_fail(Parser *parser, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    location_error(parser->error, at, format, arguments);
    va_end(arguments);
    longjmp(parser->on_error, 1);
}

static Location end_of(const Token *token) {
    return (Location){token->at.source, token->at.offset + (int)strlen(token->text)};
}

static _Noreturn void expected_at(Parser *parser, Location at, const char *what) {
    if (parser->token->kind == TOKEN_END)
        parser_fail(parser, at, "expected %s, found the end of the file", what);
    if (parser->token->kind == TOKEN_STRING)
        parser_fail(parser, at, "expected %s, found a string", what);
    parser_fail(parser, at, "expected %s, found '%.60s'", what, parser->token->text);
}

void parser_expected(Parser *parser, const char *what) {
    expected_at(parser, parser->token->at, what);
}

bool token_is(const Token *token, const char *text) { return strcmp(token->text, text) == 0; }

bool parser_sees(const Parser *parser, const char *text) { return token_is(parser->token, text); }

bool parser_accept(Parser *parser, const char *text) {
    const bool seen = parser_sees(parser, text);
    parser->token += seen;
    return seen;
}

void parser_expect(Parser *parser, const char *text) {
    if (parser_accept(parser, text))
        return;
    // A semicolon is missing from the end of one line, not from the start of the next.
    const Location at = g_str_equal(text, ";") ? end_of(parser->token - 1) : parser->token->at;
    expected_at(parser, at, arena_printf(parser->arena, "'%s'", text));
}

void parser_end_list(Parser *parser, const char *closer) {
    if (!parser_accept(parser, closer))
        parser_expected(parser, arena_printf(parser->arena, "',' or '%s'", closer));
}

const char *parser_spell(Parser *parser, const Token *first, const Token *end) {
    GString *text = g_string_new(NULL);
    for (const Token *token = first; token < end; token++) {
        if (token > first && token->at.offset != end_of(token - 1).offset)
            g_string_append_c(text, ' ');
        g_string_append(text, token->text);
    }
    return arena_adopt(parser->arena, g_string_free(text, FALSE), g_free);
}

void parser_check_height(Parser *parser, Location at, int height) {
    if (parser->depth + height > MAX_NESTING)
        parser_fail(parser, at,
                    "this is nested more than %d deep, counting each operator of a chain; "
                    "split it into several statements",
                    MAX_NESTING);
}

void parser_descend(Parser *parser) {
    parser_check_height(parser, parser->token->at, 1);
    parser->depth++;
}

void parser_ascend(Parser *parser) { parser->depth--; }

// The capacity is the least power of two that holds the count.
void *parser_make_room(Parser *parser, void *items, int count, size_t size) {
    if ((count & (count - 1)) != 0)
        return items;
    void *larger = arena_allocate(parser->arena, MAX(2 * count, 1), size);
    return count > 0 ? memcpy(larger, items, count * size) : larger;
}
