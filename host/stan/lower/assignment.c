// Assignment. Stan evaluates the right side first, but a temporary is made only where it shows.
#include "host/stan/lower/lower.h"

// Whether the block reads the variable anywhere but at `place`.
static bool reads_elsewhere(const Block *block, const Var *var, const Node *place) {
    FOR_CHILDREN (node, block) {
        if (node->op == OP_LOAD && node->var == var && node->args[0] != place)
            return true;
        if ((node->body && reads_elsewhere(node->body, var, place)) ||
            (node->otherwise && reads_elsewhere(node->otherwise, var, place)))
            return true;
    }
    return false;
}

// Writes each element in turn, unless that would change one that a later element is made from.
static bool try_in_place(Lowering *l, const Value *place, const Value *value, bool adds) {
    Builder *b = &l->build;
    Block *home = b->block;
    Node *index[KC_MAX_RANK];
    open_loops(l, place->dims, place->rank, index);
    Node *element = element_of(l, value, index);
    if (place->rank > 0) {
        Node *at = place->may_repeat ? NULL : place->element(l, place, index);
        if (reads_elsewhere(b->block, place->var, at)) {
            b->block = home; // The loops are never closed, and so never join it.
            return false;
        }
    }
    (adds ? ir_add_to : ir_store)(b, place->var, place->element(l, place, index), element);
    close_loops(l, place->rank);
    return true;
}

static void write_elements(Lowering *l, const Value *place, const Value *value, bool adds) {
    if (value->rank == 0)
        value = settled(l, value);
    if (!try_in_place(l, place, value, adds))
        try_in_place(l, place, stored_copy(l, value), adds);
}

void assign(Lowering *l, Location at, const Value *place, const Value *value) {
    if (!promotes_to(value->type, place->type))
        lower_fail(l, at, "cannot assign %s to %s", type_name(l->arena, value->type),
                   type_name(l->arena, place->type));
    require_same_shape(l, at, "the sizes of the variable and its new value", place, value);
    write_elements(l, place, value, false);
}

static const Value *lower_place(Lowering *l, const Expr *expr) {
    if (expr->kind == EXPR_INDEX)
        return lower_indexing(l, lower_place(l, expr->args.items[0]), expr);
    const Value *value = lower_expression(l, expr); // This refuses tuples, which leaves a name.
    const char *fixed_as = find_binding(l, expr->name)->fixed_as;
    if (fixed_as)
        lower_fail(l, expr->at, "`%s` cannot be assigned to: it is %s", expr->name, fixed_as);
    return value;
}

void lower_assignment(Lowering *l, const Stmt *stmt) {
    const Value *place = lower_place(l, stmt->target), *value = lower_expression(l, stmt->value);
    const Location at = stmt->value->at;
    const bool is_sum = g_strcmp0(stmt->name, "+") == 0 || g_strcmp0(stmt->name, "-") == 0;
    const bool fits =
        promotes_to(value->type, place->type) || (value->rank == 0 && place->rank > 0);
    // Adding to an element is cheaper to differentiate than reading it and storing the sum.
    if (!is_sum || !fits || place->may_repeat || place->type.array_rank > 0) {
        assign(l, at, place,
               stmt->name ? apply_operator(l, at, stmt->name, VALUES(place, value)) : value);
        return;
    }
    if (value->rank > 0)
        require_same_shape(l, at, "the sizes", place, value);
    // The operator, as a unary one, gives the value its sign.
    write_elements(l, place, apply_operator(l, at, stmt->name, VALUES(value)), true);
}
