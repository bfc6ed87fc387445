// The words that a program may not use as names, and the functions that Stan has removed.
#include "host/stan/syntax/parser.h"

static const char *const RESERVED[] = {
    "auto",     "break",       "continue",    "data",       "else",      "export",     "extern",
    "false",    "fatal_error", "for",         "functions",  "generated", "if",         "in",
    "jacobian", "lower",       "model",       "multiplier", "offset",    "parameters", "print",
    "profile",  "quantities",  "reject",      "repeat",     "return",    "static",     "struct",
    "target",   "then",        "transformed", "true",       "typedef",   "until",      "upper",
    "var",      "void",        "while",       NULL,
};

static const struct {
    const char *name, *spelling;
} REMOVED_FUNCTIONS[] = {
    {"increment_log_prob", "target += ...;"}, {"get_lp", "target()"},
    {"if_else", "condition ? a : b"},         {"multiply_log", "lmultiply"},
    {"binomial_coefficient_log", "lchoose"},  {"cov_exp_quad", "gp_exp_quad_cov"},
};

bool is_reserved(const char *word) {
    return g_strv_contains(RESERVED, word) || is_type_keyword(word);
}

// name = word
const char *parse_name(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind != TOKEN_WORD)
        parser_expected(parser, "a name");
    if (is_reserved(token->text))
        parser_fail(parser, token->at, "'%s' is a reserved word and cannot be a name", token->text);
    if (token_is(token, "lp__") && !parser->is_library)
        parser_fail(parser, token->at,
                    "lp__ was removed from Stan; read the log density with target(), and add to "
                    "it with target += ...;");
    if (g_str_has_suffix(token->text, "__") && !parser->is_library)
        parser_fail(parser, token->at, "names that end in __ are reserved");
    parser->token++;
    return token->text;
}

static const char *current_spelling(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(REMOVED_FUNCTIONS); i++) {
        if (g_str_equal(name, REMOVED_FUNCTIONS[i].name))
            return REMOVED_FUNCTIONS[i].spelling;
    }
    return NULL;
}

// Keeps the first call of each removed function.
void note_call(Parser *parser, Expr *call) {
    ExprList *calls = &parser->removed_calls;
    for (int i = 0; i < calls->count; i++) {
        if (g_str_equal(calls->items[i]->name, call->name))
            return;
    }
    if (current_spelling(call->name))
        APPEND(parser, calls->items, calls->count, call);
}

static bool defines(const Ast *ast, const char *name) {
    for (int i = 0; i < ast->function_count; i++) {
        if (g_str_equal(ast->functions[i].name, name))
            return true;
    }
    return false;
}

void refuse_removed_calls(Parser *parser, const Ast *ast) {
    for (int i = 0; i < parser->removed_calls.count; i++) {
        const Expr *call = parser->removed_calls.items[i];
        if (!defines(ast, call->name))
            parser_fail(parser, call->at, "%s was removed from Stan; write %s", call->name,
                        current_spelling(call->name));
    }
}
