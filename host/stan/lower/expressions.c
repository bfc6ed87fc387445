// Expressions.
#include "host/stan/lower/lower.h"

Values lower_expressions(Lowering *l, ExprList list) {
    const Values values = values_new(l, list.count);
    for (int i = 0; i < list.count; i++)
        values.items[i] = lower_expression(l, list.items[i]);
    return values;
}

Node *lower_int(Lowering *l, const Expr *expr, const char *what) {
    const Value *value = lower_expression(l, expr);
    if (!is_type(value->type, BASE_INT))
        lower_fail(l, expr->at, "%s must be an int, but this is %s", what,
                   type_name(l->arena, value->type));
    return scalar_of(l, value);
}

static Node *truth_of(Lowering *l, const Expr *expr, const Value *value) {
    if (value->rank > 0)
        lower_fail(l, expr->at, "a condition must be an int, but this is %s",
                   type_name(l->arena, value->type));
    return ir_convert(&l->build, scalar_of(l, value), TYPE_BOOL);
}

Node *lower_condition(Lowering *l, const Expr *expr) {
    return truth_of(l, expr, lower_expression(l, expr));
}

static Type common_type(Lowering *l, Location at, Type a, Type b) {
    if (!promotes_to(a, b) && !promotes_to(b, a))
        lower_fail(l, at, "these values must have one type, but they are %s and %s",
                   type_name(l->arena, a), type_name(l->arena, b));
    return promotes_to(a, b) ? b : a;
}

// Whether an arm is so cheap, and so safe to differentiate, that it may run whether taken or not.
static bool is_trivial(const Block *arm) {
    FOR_CHILDREN (node, arm) {
        const bool is_linear = node->op == OP_ADD || node->op == OP_SUBTRACT ||
                               node->op == OP_NEGATE || node->op == OP_SELECT ||
                               node->op == OP_CONVERT ||
                               (node->op == OP_MULTIPLY && is_constant(node->args[1]));
        if (!is_linear && !(op_is_pure(node->op) && node->type != TYPE_REAL) &&
            !(node->op == OP_LOAD && node->var->is_cell))
            return false;
    }
    return true;
}

// Replaces the open branch with its arms' nodes, if both are trivial.
static bool flatten(Builder *b, Node *branch) {
    if (!is_trivial(branch->body) || !is_trivial(branch->otherwise))
        return false;
    ir_discard(b);
    for (Block *arm = branch->body; arm; arm = arm == branch->body ? branch->otherwise : NULL) {
        while (arm->first) {
            Node *node = arm->first;
            ir_unlink(node);
            ir_link(node, b->block, NULL);
        }
    }
    return true;
}

static const Value *lower_arm(Lowering *l, const Expr *expr) {
    const Value *value = lower_expression(l, expr);
    return value->rank == 0 ? settled(l, value) : value;
}

static const Value *choose_known(Lowering *l, const Expr *expr, bool takes_first) {
    const Value *taken = lower_expression(l, expr->args.items[takes_first ? 1 : 2]);
    if (l->frame->is_library) // There, an arm that is not taken may be for other types.
        return taken;
    const Unreachable saved = begin_unreachable(l);
    const Type other = lower_expression(l, expr->args.items[takes_first ? 2 : 1])->type;
    end_unreachable(l, saved);
    return retyped(l, taken, common_type(l, expr->at, taken->type, other));
}

// c ? a : b, as a selection if both arms are trivial, or else as a branch.
static const Value *lower_conditional(Lowering *l, const Expr *expr) {
    Builder *b = &l->build;
    const Value *test = lower_expression(l, expr->args.items[0]);
    Node *condition = truth_of(l, expr->args.items[0], test);
    if (is_constant(condition))
        return choose_known(l, expr, condition->number);
    Merge merge = {.home = b->block};
    Node *branch = ir_open_if(b, condition);
    const Value *first = lower_arm(l, expr->args.items[1]);
    ir_else(b);
    const Value *second = lower_arm(l, expr->args.items[2]);
    const Type type = common_type(l, expr->at, first->type, second->type);
    if (first->rank == 0 && flatten(b, branch))
        return scalar_value(l, ir_select(b, condition, scalar_of(l, first), scalar_of(l, second)),
                            test->is_data && first->is_data && second->is_data);
    merge_add(l, &merge, retyped(l, second, type));
    b->block = branch->body;
    merge_add(l, &merge, retyped(l, first, type));
    merge.value->is_data &= test->is_data;
    ir_close(b);
    return merge_result(l, &merge);
}

// && and ||, whose right side runs only if the left leaves the result open.
static const Value *lower_logical(Lowering *l, const Expr *expr, Op op) {
    Builder *b = &l->build;
    const Value *left = lower_expression(l, expr->args.items[0]);
    Node *first = truth_of(l, expr->args.items[0], left);
    if (is_number(first, op == OP_OR) && l->frame->is_library)
        return scalar_value(l, first, true);
    Block *home = b->block;
    Node *branch = ir_open_if(b, op == OP_AND ? first : ir_unary(b, OP_NOT, first));
    const Value *right = lower_expression(l, expr->args.items[1]);
    Node *second = truth_of(l, expr->args.items[1], right);
    const bool is_data = left->is_data && right->is_data;
    if (flatten(b, branch))
        return scalar_value(l, ir_binary(b, op, first, second), is_data);
    b->block = home;
    Var *result = ir_cell(b, TYPE_INT, ir_int(b, op == OP_OR));
    b->block = branch->body;
    ir_store(b, result, NULL, second);
    ir_close(b);
    return scalar_value(l, is_number(first, op == OP_OR) ? first : ir_load(b, result, NULL),
                        is_data);
}

static const Value *lower_operator(Lowering *l, const Expr *expr) {
    if (g_str_equal(expr->name, "&&") || g_str_equal(expr->name, "||"))
        return lower_logical(l, expr, expr->name[0] == '&' ? OP_AND : OP_OR);
    return apply_operator(l, expr->at, expr->name, lower_expressions(l, expr->args));
}

// {a, b} and [a, b].
static const Value *lower_literal(Lowering *l, const Expr *expr) {
    const Values items = lower_expressions(l, expr->args);
    Type type = items.count > 0 ? items.items[0]->type : REAL_TYPE;
    bool is_data = true;
    for (int i = 0; i < items.count; i++) {
        type = common_type(l, expr->args.items[i]->at, type, items.items[i]->type);
        require_same_shape(l, expr->args.items[i]->at, "the sizes of the elements", items.items[0],
                           items.items[i]);
        is_data &= items.items[i]->is_data;
    }
    const int rank = type_rank(type);
    if (rank == KC_MAX_RANK)
        lower_fail(l, expr->at, "a value may have at most %d dimensions", KC_MAX_RANK);
    if (expr->kind == EXPR_ROW && rank > 0 && !is_type(type, BASE_ROW_VECTOR))
        lower_fail(l, expr->at, "[...] holds numbers or row vectors, not %s",
                   type_name(l->arena, type));
    Node *dims[KC_MAX_RANK] = {ir_int(&l->build, items.count)};
    for (int d = 0; d < rank; d++)
        dims[d + 1] = items.items[0]->dims[d];
    type = expr->kind == EXPR_ARRAY ? (Type){type.base, type.array_rank + 1}
                                    : (Type){rank == 0 ? BASE_ROW_VECTOR : BASE_MATRIX, 0};
    Value *literal = new_storage(l, type, dims);
    literal->is_data = is_data;
    for (int i = 0; i < items.count; i++)
        copy_elements(l, item_of(l, literal, ir_int(&l->build, i)), items.items[i]);
    return literal;
}

static const Value *lower_valued_call(Lowering *l, const Expr *call) {
    const Value *value = lower_call(l, call);
    if (value->type.base == BASE_VOID)
        lower_fail(l, call->at, "`%s` returns no value", call->name);
    return value;
}

static const Value *lower_by_kind(Lowering *l, const Expr *expr) {
    Builder *b = &l->build;
    switch (expr->kind) {
    case EXPR_INT: return scalar_value(l, ir_constant(b, TYPE_INT, expr->number), true);
    case EXPR_REAL: return scalar_value(l, ir_real(b, expr->number), true);
    case EXPR_NAME: return require_binding(l, expr)->value;
    case EXPR_CALL: return lower_valued_call(l, expr);
    case EXPR_OPERATOR: return lower_operator(l, expr);
    case EXPR_CONDITIONAL: return lower_conditional(l, expr);
    case EXPR_INDEX: return lower_indexing(l, lower_expression(l, expr->args.items[0]), expr);
    case EXPR_ARRAY:
    case EXPR_ROW: return lower_literal(l, expr);
    case EXPR_IMAGINARY: lower_fail(l, expr->at, "complex numbers are not supported");
    case EXPR_TUPLE:
    case EXPR_MEMBER: lower_fail(l, expr->at, "tuples are not supported");
    default: lower_fail(l, expr->at, "expected a value here");
    }
}

const Value *lower_expression(Lowering *l, const Expr *expr) {
    blame(l, expr->at);
    descend(l, expr->at, 1);
    const Value *value = lower_by_kind(l, expr);
    ascend(l);
    return value;
}
