// Statements and control flow. The IR has no jumps, so `return`, `break` and `continue` set flags
// that guard what follows; where one arm of an `if` always leaves, what follows joins the other
// arm.
#include "host/stan/lower/lower.h"

static Leaves lower_statement(Lowering *l, const Stmt *stmt);

static Var *skip_flag(Lowering *l, Region *region) {
    if (!region->skip)
        region->skip =
            ir_declare_at(&l->build, region->home, NULL, (Var){.type = TYPE_INT, .is_cell = true});
    return region->skip;
}

static void open_unless(Lowering *l, Var *flag) {
    ir_open_if(&l->build, ir_unary(&l->build, OP_NOT, ir_load(&l->build, flag, NULL)));
}

// Whatever is left open after the statements belongs to them.
static Leaves close_to(Lowering *l, const Block *home, Leaves leaves) {
    for (; l->build.block != home; leaves = MAX(leaves, LEAVES_MAYBE))
        ir_close(&l->build);
    return leaves;
}

static void check_only(Lowering *l, StmtList statements) {
    if (l->frame->is_library) // There, code that is not reached may be for other types.
        return;
    const Unreachable saved = begin_unreachable(l);
    Binding *scope = l->frame->scope;
    lower_statements(l, statements);
    l->frame->scope = scope;
    end_unreachable(l, saved);
}

Leaves lower_statements(Lowering *l, StmtList statements) {
    const Block *home = l->build.block;
    Leaves leaves = LEAVES_NEVER;
    for (int i = 0; i < statements.count; i++) {
        if (leaves == LEAVES_ALWAYS) {
            check_only(l, (StmtList){statements.count - i, statements.items + i});
            break;
        }
        if (leaves == LEAVES_MAYBE)
            open_unless(l, skip_flag(l, l->frame->region));
        leaves = lower_statement(l, statements.items[i]);
    }
    return close_to(l, home, leaves);
}

static Leaves lower_scope(Lowering *l, StmtList statements) {
    Binding *scope = l->frame->scope;
    const Leaves leaves = lower_statements(l, statements);
    l->frame->scope = scope;
    return leaves;
}

static StmtList only(Stmt *const *stmt) { return (StmtList){*stmt != NULL, (Stmt **)stmt}; }

static Leaves lower_if(Lowering *l, const Stmt *stmt) {
    Builder *b = &l->build;
    Node *condition = lower_condition(l, stmt->value);
    if (is_constant(condition)) {
        check_only(l, only(condition->number ? &stmt->otherwise : &stmt->body));
        return lower_scope(l, only(condition->number ? &stmt->body : &stmt->otherwise));
    }
    const Node *branch = ir_open_if(b, condition);
    const Leaves first = lower_scope(l, only(&stmt->body));
    ir_else(b);
    const Leaves second = lower_scope(l, only(&stmt->otherwise));
    if (MAX(first, second) == LEAVES_ALWAYS && MIN(first, second) == LEAVES_NEVER) {
        b->block = first == LEAVES_NEVER ? branch->body : branch->otherwise;
        return LEAVES_NEVER;
    }
    ir_close(b);
    return first == second ? first : LEAVES_MAYBE;
}

// Whether the statement has one of this kind in it that would leave the loop around it.
static bool can_leave_by(const Stmt *stmt, StmtKind kind) {
    if (!stmt || stmt->kind == kind)
        return stmt != NULL;
    if (kind == STMT_BREAK && stmt->kind != STMT_IF && stmt->kind != STMT_BLOCK)
        return false;
    bool can = can_leave_by(stmt->body, kind) || can_leave_by(stmt->otherwise, kind);
    for (int i = 0; i < stmt->statements.count && !can; i++)
        can = can_leave_by(stmt->statements.items[i], kind);
    return can;
}

// Opens a loop and its iteration's region. A `while` has no count.
static Node *open_iteration(Lowering *l, const Stmt *stmt, Node *count) {
    Builder *b = &l->build;
    Region *region = ARENA_NEW(l->arena, Region, 1);
    if (!count || can_leave_by(stmt->body, STMT_BREAK) || can_leave_by(stmt->body, STMT_RETURN))
        region->stop = ir_cell(b, TYPE_INT, ir_int(b, 0));
    blame(l, stmt->at);
    Node *loop = ir_open_loop(b, count ? count : ir_int(b, OPEN_COUNT));
    if (!count)
        check_open_loops(l, stmt->at);
    loop->var = region->stop;
    if (region->stop)
        open_unless(l, region->stop);
    region->home = b->block;
    region->outer = l->frame->region;
    l->frame->region = region;
    return loop;
}

static Leaves close_iteration(Lowering *l, const Stmt *stmt, const Node *loop, const Value *item) {
    Binding *scope = l->frame->scope;
    if (item)
        bind_name(l, stmt->at, stmt->name, item, "a loop variable");
    lower_statements(l, only(&stmt->body));
    l->frame->scope = scope;
    l->frame->region = l->frame->region->outer;
    close_to(l, loop->block, LEAVES_NEVER);
    return can_leave_by(stmt->body, STMT_RETURN) && !l->frame->is_unreachable ? LEAVES_MAYBE
                                                                              : LEAVES_NEVER;
}

// Ends the loop unless the condition holds. The rest of the iteration goes in the other arm.
static void continue_if(Builder *b, const Node *loop, Node *condition) {
    ir_open_if(b, ir_unary(b, OP_NOT, condition));
    ir_store(b, loop->var, NULL, ir_int(b, 1));
    ir_else(b);
}

static Leaves lower_while(Lowering *l, const Stmt *stmt) {
    const Node *loop = open_iteration(l, stmt, NULL);
    continue_if(&l->build, loop, lower_condition(l, stmt->value));
    return close_iteration(l, stmt, loop, NULL);
}

// Stan evaluates the upper bound before each iteration.
static Leaves lower_for_to_moving_bound(Lowering *l, const Stmt *stmt, Node *from) {
    Builder *b = &l->build;
    Var *next = ir_cell(b, TYPE_INT, from);
    const Node *loop = open_iteration(l, stmt, NULL);
    Node *counter = ir_load(b, next, NULL), *to = lower_int(l, stmt->to, "a loop's bound");
    continue_if(b, loop, ir_binary(b, OP_AT_MOST, counter, to));
    ir_add_to(b, next, NULL, ir_int(b, 1));
    return close_iteration(l, stmt, loop, scalar_value(l, counter, true));
}

static Leaves lower_for(Lowering *l, const Stmt *stmt) {
    Builder *b = &l->build;
    Node *from = lower_int(l, stmt->from, "a loop's bound");
    if (may_change(stmt->body, stmt->to))
        return lower_for_to_moving_bound(l, stmt, from);
    Node *to = lower_int(l, stmt->to, "a loop's bound");
    Node *loop = open_iteration(l, stmt, ir_add(b, ir_subtract(b, to, from), ir_int(b, 1)));
    return close_iteration(l, stmt, loop, scalar_value(l, ir_add(b, from, loop), true));
}

static Leaves lower_for_each(Lowering *l, const Stmt *stmt) {
    Builder *b = &l->build;
    const Value *items = lower_expression(l, stmt->value);
    if (items->rank == 0)
        lower_fail(l, stmt->value->at, "a loop goes over a container or a range, not %s",
                   type_name(l->arena, items->type));
    items = settled(l, items);
    const bool is_matrix = is_type(items->type, BASE_MATRIX); // Stan takes it column by column.
    Node *loop = open_iteration(l, stmt, element_count(l, items->dims, is_matrix ? 2 : 1));
    const Value *item =
        item_of(l, items, is_matrix ? ir_binary(b, OP_REMAINDER, loop, items->dims[0]) : loop);
    if (is_matrix)
        item = item_of(l, item, ir_binary(b, OP_QUOTIENT, loop, items->dims[0]));
    if (may_change(stmt->body, stmt->value))
        item = stored_copy(l, item);
    return close_iteration(l, stmt, loop, settled(l, item));
}

// Skips the rest of each region up to `last`, and ends their loops if asked.
static Leaves leave(Lowering *l, const Region *last, bool stops) {
    if (l->frame->is_unreachable)
        return LEAVES_NEVER;
    Node *set = ir_int(&l->build, 1);
    for (Region *region = l->frame->region; region != last->outer; region = region->outer) {
        ir_store(&l->build, skip_flag(l, region), NULL, set);
        if (stops && region->stop)
            ir_store(&l->build, region->stop, NULL, set);
    }
    return LEAVES_ALWAYS;
}

// The sum of the terms that are not data: what is left of a library density under `~`.
static const Value *varying_terms(Lowering *l, const Expr *expr) {
    if (expr->kind == EXPR_OPERATOR && expr->args.count == 2 &&
        (g_str_equal(expr->name, "+") || g_str_equal(expr->name, "-"))) {
        const Value *left = varying_terms(l, expr->args.items[0]);
        return apply_operator(l, expr->at, expr->name,
                              VALUES(left, varying_terms(l, expr->args.items[1])));
    }
    const Value *term = lower_expression(l, expr);
    return term->is_data ? scalar_value(l, ir_real(&l->build, 0), true) : term;
}

// `return negative_infinity();` marks a value outside the support, which is no constant term.
static bool is_impossible(const Frame *frame, const Expr *result) {
    return !frame->has_only_data && result->kind == EXPR_CALL &&
           g_str_equal(result->name, "negative_infinity");
}

static const Value *returned_value(Lowering *l, const Stmt *stmt) {
    const Frame *frame = l->frame;
    const Function *function = frame->function;
    const bool is_trimmed = frame->is_library && frame->drops_constants &&
                            is_density_name(function->name) && !is_impossible(frame, stmt->value);
    const Value *value =
        is_trimmed ? varying_terms(l, stmt->value) : lower_expression(l, stmt->value);
    const Type type = function->result.base != BASE_GENERIC ? type_of(&function->result)
                      : frame->result.value                 ? frame->result.value->type
                                                            : value->type;
    if (!promotes_to(value->type, type))
        lower_fail(l, stmt->value->at, "`%s` must return %s, but this is %s", function->name,
                   type_name(l->arena, type), type_name(l->arena, value->type));
    return retyped(l, value, type);
}

static Leaves lower_return(Lowering *l, const Stmt *stmt) {
    Frame *frame = l->frame;
    if (!frame->function)
        lower_fail(l, stmt->at, "`return` may be used only in a function");
    if ((frame->function->result.base == BASE_VOID) != (stmt->value == NULL))
        lower_fail(l, stmt->at,
                   stmt->value ? "a void function cannot return a value"
                               : "this function must return a value");
    const Value *value = stmt->value ? returned_value(l, stmt) : NULL;
    if (frame->is_unreachable)
        return LEAVES_NEVER;
    if (l->build.block == frame->result.home && !frame->result.value) {
        frame->plain_result = value && value->rank == 0 ? settled(l, value) : value;
        return LEAVES_ALWAYS;
    }
    if (value)
        merge_add(l, &frame->result, value);
    const Region *outermost = frame->region;
    while (outermost->outer)
        outermost = outermost->outer;
    return leave(l, outermost, true);
}

static Leaves lower_by_kind(Lowering *l, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_DECLARE: lower_declaration(l, stmt, false); return LEAVES_NEVER;
    case STMT_ASSIGN: lower_assignment(l, stmt); return LEAVES_NEVER;
    case STMT_TILDE:
    case STMT_TARGET:
    case STMT_JACOBIAN: lower_increment(l, stmt); return LEAVES_NEVER;
    case STMT_CALL:
        if (lower_call(l, stmt->value)->type.base != BASE_VOID)
            lower_fail(l, stmt->at, "the value of `%s` is not used", stmt->value->name);
        return LEAVES_NEVER;
    case STMT_RETURN: return lower_return(l, stmt);
    case STMT_BREAK:
    case STMT_CONTINUE:
        if (!l->frame->region->outer)
            lower_fail(l, stmt->at, "`break` and `continue` may be used only in a loop");
        return leave(l, l->frame->region, stmt->kind == STMT_BREAK);
    case STMT_IF: return lower_if(l, stmt);
    case STMT_WHILE: return lower_while(l, stmt);
    case STMT_FOR: return lower_for(l, stmt);
    case STMT_FOR_EACH: return lower_for_each(l, stmt);
    default: return lower_scope(l, stmt->statements);
    }
}

static Leaves lower_statement(Lowering *l, const Stmt *stmt) {
    descend(l, stmt->at, 1);
    const Leaves leaves = lower_by_kind(l, stmt);
    ascend(l);
    return leaves;
}
