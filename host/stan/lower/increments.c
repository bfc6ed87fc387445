// Statements that add to the log density.
#include "host/stan/lower/overloads.h"

static void add_to_target(Lowering *l, const Value *value) {
    if (!l->target)
        return;
    Node *index[KC_MAX_RANK];
    open_loops(l, value->dims, value->rank, index);
    ir_add_to(&l->build, l->target, NULL, element_of(l, value, index));
    close_loops(l, value->rank);
}

static void check_permitted(Lowering *l, const Stmt *stmt) {
    const Function *function = l->frame->function;
    if (l->frame->is_library)
        return;
    if (stmt->kind != STMT_JACOBIAN &&
        !(function ? g_str_has_suffix(function->name, "_lp") : l->section == SECTION_MODEL))
        lower_fail(l, stmt->at,
                   "`%s` may be used only in the model, or a function whose name ends in _lp",
                   stmt->kind == STMT_TILDE ? "~" : "target +=");
    if (stmt->kind == STMT_JACOBIAN && !(function ? g_str_has_suffix(function->name, "_jacobian")
                                                  : l->section == SECTION_TRANSFORMED_PARAMETERS))
        lower_fail(l, stmt->at,
                   "`jacobian +=` may be used only in transformed parameters, or a function whose "
                   "name ends in _jacobian");
}

static const Value *cumulative(Lowering *l, const Stmt *stmt, const char *suffix,
                               const Value *bound, Values args) {
    const Values with_bound = values_copy(l, args);
    with_bound.items[0] = bound;
    return call_named(l, stmt->value->at, arena_printf(l->arena, "%s%s", stmt->value->name, suffix),
                      with_bound);
}

// The log of the mass between the bounds, either of which may be NULL. `below` is outside.
static const Value *log_mass(Lowering *l, const Stmt *stmt, const Value *below, const Value *upper,
                             Values args) {
    if (!upper)
        return cumulative(l, stmt, "_lccdf", below, args);
    const Value *up_to = cumulative(l, stmt, "_lcdf", upper, args);
    if (!below)
        return up_to;
    return call_named(l, stmt->at, "log_diff_exp",
                      VALUES(up_to, cumulative(l, stmt, "_lcdf", below, args)));
}

// A bound of a truncation, which rejects a variate beyond it.
static const Value *checked_bound(Lowering *l, const Expr *expr, const Value *variate,
                                  bool is_upper) {
    if (!expr)
        return NULL;
    const Value *bound = lower_expression(l, expr);
    if (bound->rank > 0 || variate->rank > 1)
        lower_fail(l, expr->at,
                   "truncation needs a univariate distribution and bounds that are numbers");
    bound = settled(l, bound);
    Node *index = NULL;
    open_loops(l, variate->dims, variate->rank, &index);
    Node *x = element_of(l, variate, &index), *limit = scalar_of(l, bound);
    Node *holds = ir_binary(&l->build, OP_AT_MOST, is_upper ? x : limit, is_upper ? limit : x);
    ir_check(&l->build, site_new(l, expr->at, "the value must be within its truncation"), holds, x,
             NULL);
    close_loops(l, variate->rank);
    return bound;
}

// Subtracts the log mass for each element. It is computed once if no parameter is a container.
static void truncate_at(Lowering *l, const Stmt *stmt, Values args, const char *density) {
    Builder *b = &l->build;
    const Value *variate = args.items[0];
    const Value *below = checked_bound(l, stmt->from, variate, false),
                *upper = checked_bound(l, stmt->to, variate, true);
    if (!below && !upper)
        return;
    if (below && g_str_has_suffix(density, "_lpmf"))
        below = scalar_value(l, ir_subtract(b, scalar_of(l, below), ir_int(b, 1)), below->is_data);
    // A user's distribution is never vectorised: its containers are whole arguments.
    const bool is_own = is_own_function(l, density);
    Node *length = NULL;
    for (int i = 1; i < args.count && !is_own; i++)
        length = args.items[i]->rank == 1 ? args.items[i]->dims[0] : length;
    Node *index = length ? ir_open_loop(b, length) : NULL;
    for (int i = 1; i < args.count && index; i++)
        args.items[i] = args.items[i]->rank == 1 ? item_of(l, args.items[i], index) : args.items[i];
    Node *repeats = length ? ir_int(b, 1) : element_count(l, variate->dims, variate->rank);
    Node *term = ir_multiply(b, scalar_of(l, log_mass(l, stmt, below, upper, args)), repeats);
    add_to_target(l, scalar_value(l, ir_unary(b, OP_NEGATE, term), false));
    close_loops(l, length != NULL);
}

static void lower_tilde(Lowering *l, const Stmt *stmt) {
    const Expr *call = stmt->value;
    const Value *variate = lower_expression(l, stmt->target);
    const char *density = density_of(l, call, variate->type.base);
    require_function(l, call->at, density);
    const Values args = values_new(l, call->args.count + 1);
    for (int i = 0; i < args.count; i++) {
        args.items[i] = i == 0 ? variate : lower_expression(l, call->args.items[i - 1]);
        if (stmt->is_truncated)
            args.items[i] = settled(l, args.items[i]);
    }
    add_to_target(l, call_unnormalised(l, call->at, density, args));
    if (stmt->is_truncated)
        truncate_at(l, stmt, args, density);
}

void lower_increment(Lowering *l, const Stmt *stmt) {
    check_permitted(l, stmt);
    if (stmt->kind == STMT_TILDE) {
        lower_tilde(l, stmt);
        return;
    }
    const Value *value = lower_expression(l, stmt->value);
    if (stmt->kind == STMT_TARGET || !l->frame->drops_jacobian)
        add_to_target(l, value);
}
