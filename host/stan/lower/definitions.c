// Checks the program's functions, called or not: that each is defined once, and that every name in
// them means something. Types are checked only where a call is inlined, so a function that is never
// called may use what Stan has and kilochain lacks.
#include "host/stan/library.h"
#include "host/stan/lower/blocks.h"
#include "host/stan/lower/overloads.h"

static void check_expression(Lowering *l, const Expr *expr);

static void check_expressions(Lowering *l, ExprList list) {
    for (int i = 0; i < list.count; i++)
        check_expression(l, list.items[i]);
}

static void check_expression(Lowering *l, const Expr *expr) {
    if (!expr)
        return;
    // A name may be a function's, as an argument of reduce_sum or of a solver.
    if (expr->kind == EXPR_NAME && !is_own_function(l, normalised_name(l, expr->name)))
        require_binding(l, expr);
    if (expr->kind == EXPR_CALL && !is_intrinsic(expr->name) && !unsupported_feature(expr->name))
        require_function(l, expr->at, normalised_name(l, expr->name));
    check_expressions(l, expr->args);
}

static void check_statement(Lowering *l, const Stmt *stmt) {
    if (!stmt)
        return;
    if (stmt->kind == STMT_DECLARE) {
        check_expressions(l, stmt->type->array_sizes);
        check_expressions(l, stmt->type->sizes);
    }
    check_expression(l, stmt->target);
    if (stmt->kind == STMT_TILDE) {
        density_of(l, stmt->value, BASE_REAL);
        check_expressions(l, stmt->value->args);
    } else {
        check_expression(l, stmt->value);
    }
    check_expression(l, stmt->from);
    check_expression(l, stmt->to);

    Binding *scope = l->frame->scope;
    if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_FOR || stmt->kind == STMT_FOR_EACH)
        bind_name(l, stmt->at, stmt->name, NULL, NULL);
    check_statement(l, stmt->body);
    check_statement(l, stmt->otherwise);
    for (int i = 0; i < stmt->statements.count; i++)
        check_statement(l, stmt->statements.items[i]);
    if (stmt->kind != STMT_DECLARE)
        l->frame->scope = scope;
}

static void require_new_signature(Lowering *l, const Function *function, GHashTable *defined) {
    // The tree does not tell one tuple or complex type from another.
    for (int i = 0; i < function->argument_count; i++)
        if (!is_supported(function->arguments[i].type.base))
            return;
    char *signature =
        arena_printf(l->arena, "%s%s", function->name, function_signature(l->arena, function));
    if (!g_hash_table_add(defined, signature))
        lower_fail(l, function->at, "`%s` is already defined", signature);
}

void check_definitions(Lowering *l) {
    GHashTable *defined = arena_name_map(l->arena);
    for (int k = 0; k < l->ast->function_count; k++) {
        const Function *function = &l->ast->functions[k];
        if (!function->body)
            continue;
        require_new_signature(l, function, defined);
        for (int i = 0; i < function->argument_count; i++)
            bind_name(l, function->arguments[i].at, function->arguments[i].name, NULL, NULL);
        check_statement(l, function->body);
        l->frame->scope = NULL;
    }
}
