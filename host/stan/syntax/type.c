// Types: with sizes and constraints in declarations, and without them in signatures.
#include "host/stan/syntax/parser.h"

typedef struct {
    const char *word;
    BaseType base;
    int fewest_sizes, most_sizes;
    const char *plain; // For a keyword that is itself a constraint: the type without it.
} Keyword;

static const Keyword KEYWORDS[] = {
    {"int", BASE_INT, 0, 0, NULL},
    {"real", BASE_REAL, 0, 0, NULL},
    {"vector", BASE_VECTOR, 1, 1, NULL},
    {"row_vector", BASE_ROW_VECTOR, 1, 1, NULL},
    {"matrix", BASE_MATRIX, 2, 2, NULL},
    {"complex", BASE_COMPLEX, 0, 0, NULL},
    {"complex_vector", BASE_COMPLEX, 1, 1, NULL},
    {"complex_row_vector", BASE_COMPLEX, 1, 1, NULL},
    {"complex_matrix", BASE_COMPLEX, 2, 2, NULL},
    {"tuple", BASE_TUPLE, 0, 0, NULL},
    {"ordered", BASE_VECTOR, 1, 1, "vector"},
    {"positive_ordered", BASE_VECTOR, 1, 1, "vector"},
    {"simplex", BASE_VECTOR, 1, 1, "vector"},
    {"unit_vector", BASE_VECTOR, 1, 1, "vector"},
    {"sum_to_zero_vector", BASE_VECTOR, 1, 1, "vector"},
    {"sum_to_zero_matrix", BASE_MATRIX, 2, 2, "matrix"},
    {"row_stochastic_matrix", BASE_MATRIX, 2, 2, "matrix"},
    {"column_stochastic_matrix", BASE_MATRIX, 2, 2, "matrix"},
    {"corr_matrix", BASE_MATRIX, 1, 1, "matrix"},
    {"cov_matrix", BASE_MATRIX, 1, 1, "matrix"},
    {"cholesky_factor_corr", BASE_MATRIX, 1, 1, "matrix"},
    {"cholesky_factor_cov", BASE_MATRIX, 1, 2, "matrix"},
};

static const Keyword *find_keyword(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(KEYWORDS); i++) {
        if (g_str_equal(word, KEYWORDS[i].word))
            return &KEYWORDS[i];
    }
    return NULL;
}

bool is_type_keyword(const char *word) { return g_str_equal(word, "array") || find_keyword(word); }

// `unconstrained` names what is being declared if that cannot have a constraint, or is NULL.
static const Keyword *parse_keyword(Parser *parser, TypeSpec *type, const char *unconstrained) {
    const Keyword *keyword = find_keyword(parser->token->text);
    if (!keyword)
        parser_expected(parser, type->array_rank ? "the type of the array's elements" : "a type");
    if (keyword->plain && unconstrained)
        parser_fail(parser, parser->token->at,
                    "%s cannot have constraints; declare this as a %s, not a %s", unconstrained,
                    keyword->plain, keyword->word);
    type->base = keyword->base;
    type->name = parser->token++->text;
    return keyword;
}

// Reads `word "=" bound`, if that is next.
static bool accept_bound(Parser *parser, const char *word, Expr **bound) {
    if (!parser_accept(parser, word))
        return false;
    parser_expect(parser, "=");
    *bound = parse_bound(parser);
    return true;
}

// Reads the first word's bound and, after a comma, the second's.
static bool accept_bounds(Parser *parser, const char *first_word, Expr **first,
                          const char *second_word, Expr **second) {
    if (!accept_bound(parser, first_word, first))
        return false;
    if (parser_accept(parser, ",") && !accept_bound(parser, second_word, second))
        parser_expected(parser, arena_printf(parser->arena, "'%s'", second_word));
    return true;
}

// constraint = "<" (one or both of lower and upper | one or both of offset and multiplier) ">"
static void parse_constraint(Parser *parser, TypeSpec *type, const Keyword *keyword, Place place) {
    const Location at = parser->token++->at;
    if (place == PLACE_LOCAL)
        parser_fail(parser, at, "local variables cannot have constraints");
    if (keyword->plain || type->base == BASE_COMPLEX)
        parser_fail(parser, at, "the type %s cannot have bounds, an offset or a multiplier",
                    type->name);
    if (!accept_bounds(parser, "lower", &type->lower, "upper", &type->upper) &&
        !accept_bounds(parser, "upper", &type->upper, "lower", &type->lower) &&
        !accept_bounds(parser, "offset", &type->offset, "multiplier", &type->multiplier) &&
        !accept_bounds(parser, "multiplier", &type->multiplier, "offset", &type->offset))
        parser_expected(parser, "'lower', 'upper', 'offset' or 'multiplier'");
    if (type->base == BASE_INT && (type->offset || type->multiplier))
        parser_fail(parser, at, "an int cannot have an offset or a multiplier");
    parser_expect(parser, ">");
}

// sizes = "[" expressions "]"
static ExprList parse_sizes(Parser *parser, const char *word) {
    if (!parser_accept(parser, "["))
        parser_expected(parser, arena_printf(parser->arena, "'[' and the size of the %s", word));
    return parse_expressions(parser, "]");
}

// members = "(" type "," (type ("," type)*)? ")"
// The tree does not keep them, since tuples are not compiled.
static void parse_members(Parser *parser, bool are_sized, Place place) {
    parser_descend(parser);
    parser_expect(parser, "(");
    int count = 0;
    do {
        if (count == 1 && parser_sees(parser, ")"))
            break;
        if (are_sized)
            parse_sized_type(parser, place);
        else
            parse_unsized_type(parser);
        if (++count == 1 && !parser_sees(parser, ","))
            parser_expected(parser, "','");
    } while (parser_accept(parser, ","));
    parser_end_list(parser, ")");
    parser_ascend(parser);
}

// sized_type = ("array" sizes)? ("tuple" members | keyword constraint? sizes?)
TypeSpec *parse_sized_type(Parser *parser, Place place) {
    TypeSpec *type = ARENA_NEW(parser->arena, TypeSpec, 1);
    type->at = parser->token->at;
    if (parser_accept(parser, "array")) {
        type->array_sizes = parse_sizes(parser, "array");
        type->array_rank = type->array_sizes.count;
    }
    const Keyword *keyword =
        parse_keyword(parser, type, place == PLACE_LOCAL ? "local variables" : NULL);
    if (type->base == BASE_TUPLE)
        parse_members(parser, true, place);
    else if (parser_sees(parser, "<"))
        parse_constraint(parser, type, keyword, place);
    if (keyword->most_sizes == 0)
        return type;

    const Location at = parser->token->at;
    type->sizes = parse_sizes(parser, type->name);
    if (type->sizes.count < keyword->fewest_sizes || type->sizes.count > keyword->most_sizes)
        parser_fail(parser, at, "%s takes %s", type->name,
                    keyword->most_sizes == 1     ? "one size"
                    : keyword->fewest_sizes == 1 ? "one or two sizes"
                                                 : "two sizes");
    return type;
}

// rank = "[" ","* "]"
static int parse_rank(Parser *parser) {
    parser_expect(parser, "[");
    int rank = 1;
    while (parser_accept(parser, ","))
        rank++;
    if (!parser_accept(parser, "]"))
        parser_fail(parser, parser->token->at, "the types of a function's signature have no sizes");
    return rank;
}

// unsized_type = ("array" rank)? ("tuple" members | keyword), or in the library any other name
TypeSpec parse_unsized_type(Parser *parser) {
    TypeSpec type = {.at = parser->token->at};
    if (parser_accept(parser, "array"))
        type.array_rank = parse_rank(parser);
    if (parser->is_library && parser->token->kind == TOKEN_WORD &&
        !is_reserved(parser->token->text)) {
        type.base = BASE_GENERIC;
        type.name = parse_name(parser);
        return type;
    }
    parse_keyword(parser, &type, "the types of a function's signature");
    if (type.base == BASE_TUPLE)
        parse_members(parser, false, PLACE_LOCAL);

    const Token *after = parser->token;
    if (parser_sees(parser, "<"))
        parser_fail(parser, after->at,
                    "the types of a function's signature cannot have constraints");
    if (parser_sees(parser, "[")) {
        parse_rank(parser);
        parser_fail(parser, after->at, "this array syntax was removed from Stan; write array%s %s",
                    parser_spell(parser, after, parser->token), type.name);
    }
    return type;
}
