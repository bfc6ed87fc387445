// The top of the grammar: functions and the blocks of a program.
#include "host/stan/syntax/parse.h"

#include <string.h>

#include "host/base/checksum.h"
#include "host/stan/syntax/parser.h"

static const struct {
    const char *first_word, *second_word;
    Place place;
} SECTIONS[SECTION_COUNT] = {
    [SECTION_DATA] = {"data", NULL, PLACE_INPUT},
    [SECTION_TRANSFORMED_DATA] = {"transformed", "data", PLACE_GLOBAL},
    [SECTION_PARAMETERS] = {"parameters", NULL, PLACE_INPUT},
    [SECTION_TRANSFORMED_PARAMETERS] = {"transformed", "parameters", PLACE_GLOBAL},
    [SECTION_MODEL] = {"model", NULL, PLACE_LOCAL},
    [SECTION_GENERATED_QUANTITIES] = {"generated", "quantities", PLACE_GLOBAL},
};

#define BLOCK_NAMES                                                                                \
    "functions, data, transformed data, parameters, transformed parameters, model, "               \
    "generated quantities"

// argument = "data"? unsized_type name
static Argument parse_argument(Parser *parser) {
    const bool is_data = parser_accept(parser, "data");
    Argument argument = {.type = parse_unsized_type(parser)};
    argument.type.is_data = is_data;
    argument.at = parser->token->at;
    argument.name = parse_name(parser);
    return argument;
}

// function = ("void" | unsized_type) name "(" (argument ("," argument)*)? ")" (block | ";")
static void parse_function(Parser *parser, Ast *ast) {
    Function function = {.result = {.at = parser->token->at, .base = BASE_VOID, .name = "void"}};
    if (!parser_accept(parser, "void"))
        function.result = parse_unsized_type(parser);
    function.at = parser->token->at;
    function.name = parse_name(parser);
    parser_expect(parser, "(");
    if (!parser_accept(parser, ")")) {
        do {
            const Argument argument = parse_argument(parser);
            APPEND(parser, function.arguments, function.argument_count, argument);
        } while (parser_accept(parser, ","));
        parser_end_list(parser, ")");
    }
    if (!parser_accept(parser, ";"))
        function.body = parse_block(parser);
    APPEND(parser, ast->functions, ast->function_count, function);
}

// library = function*
static void parse_library(Parser *parser, Ast *ast) {
    while (parser->token->kind != TOKEN_END)
        parse_function(parser, ast);
}

// functions = "functions" "{" function* "}"
static void parse_functions(Parser *parser, Ast *ast) {
    parser_expect(parser, "{");
    while (!parser_accept(parser, "}")) {
        if (!parser_sees(parser, "void") && !is_type_keyword(parser->token->text))
            parser_expected(parser, "a function's return type, or '}'");
        parse_function(parser, ast);
    }
}

static bool accept_section(Parser *parser, Section section) {
    const char *second = SECTIONS[section].second_word;
    if (!parser_sees(parser, SECTIONS[section].first_word) ||
        (second && !token_is(parser->token + 1, second)))
        return false;
    parser->token += second ? 2 : 1;
    return true;
}

static _Noreturn void refuse_leftover(Parser *parser) {
    const Token *first = parser->token;
    bool is_block = parser_accept(parser, "functions");
    for (Section section = 0; section < SECTION_COUNT && !is_block; section++)
        is_block = accept_section(parser, section);
    if (!is_block)
        parser_expected(parser, "a block (" BLOCK_NAMES ")");
    parser_fail(parser, first->at,
                "the %s block is out of order; each block comes once, in the order " BLOCK_NAMES,
                parser_spell(parser, first, parser->token));
}

// program = functions? (section_name statements)*, the sections in their order
static void parse_program(Parser *parser, Ast *ast) {
    for (const Token *token = parser->token; token->kind != TOKEN_END; token++)
        ast->checksum = checksum_add(ast->checksum, token->text, strlen(token->text) + 1);
    if (parser_accept(parser, "functions"))
        parse_functions(parser, ast);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        if (accept_section(parser, section))
            ast->sections[section] = parse_statements(parser, SECTIONS[section].place);
    }
    if (parser->token->kind != TOKEN_END)
        refuse_leftover(parser);
    refuse_removed_calls(parser, ast);
}

static kc_status parse(Parser *parser, const Source *source, Ast *ast) {
    *ast = (Ast){0};
    TRY(stan_tokenize(parser->arena, source, &parser->token, parser->error));
    if (setjmp(parser->on_error))
        return KC_BAD_INPUT;
    if (parser->is_library)
        parse_library(parser, ast);
    else
        parse_program(parser, ast);
    return KC_OK;
}

kc_status stan_parse(Arena *arena, const Source *source, Ast *ast, kc_error *error) {
    Parser parser = {.arena = arena, .error = error};
    return parse(&parser, source, ast);
}

kc_status stan_parse_library(Arena *arena, const Source *source, Ast *ast, kc_error *error) {
    Parser parser = {.arena = arena, .error = error, .is_library = true};
    return parse(&parser, source, ast);
}
