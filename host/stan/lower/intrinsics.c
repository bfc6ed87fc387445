// Calls that are not ordinary functions: printing and rejection, and the few forms, named with a
// trailing __, on which the library is built. host/stan/library/README.md describes those.
#include "host/stan/lower/lower.h"

static void print_piece(Lowering *l, Location at, const char *text, Node *number) {
    Site *site = ARENA_NEW(l->arena, Site, 1);
    *site = (Site){.at = at, .message = text};
    ir_effect(&l->build, (Node){.op = OP_PRINT, .site = site, .args = {number}});
}

static void print_value(Lowering *l, Location at, const Value *value) {
    Builder *b = &l->build;
    if (value->rank == 0) {
        print_piece(l, at, "", scalar_of(l, value));
        return;
    }
    print_piece(l, at, "[", NULL);
    Node *i = ir_open_loop(b, value->dims[0]);
    ir_open_if(b, i);
    print_piece(l, at, ",", NULL);
    ir_close(b);
    print_value(l, at, item_of(l, value, i));
    ir_close(b);
    print_piece(l, at, "]", NULL);
}

// print, reject and fatal_error. A kernel prints nothing, and reports a rejection without its
// values.
static const Value *say(Lowering *l, const Expr *call) {
    // The transformed parameters run twice for a draw, and print only with the density.
    if (g_str_equal(call->name, "print") && l->section == SECTION_TRANSFORMED_PARAMETERS &&
        !l->target)
        return void_value(l);
    const char *outline = "";
    for (int i = 0; i < call->args.count; i++) {
        const Expr *arg = call->args.items[i];
        outline =
            arena_printf(l->arena, "%s%s", outline, arg->kind == EXPR_STRING ? arg->name : "...");
        if (arg->kind == EXPR_STRING)
            print_piece(l, arg->at, arg->name, NULL);
        else
            print_value(l, arg->at, lower_expression(l, arg));
    }
    if (!g_str_equal(call->name, "print"))
        ir_effect(&l->build, (Node){.op = OP_CHECK,
                                    .site = site_new(l, call->at, "%s", outline),
                                    .args = {ir_bool(&l->build, false)}});
    ir_effect(&l->build, (Node){.op = OP_PRINT});
    return void_value(l);
}

static const Value *current_target(Lowering *l, const Expr *call) {
    if (l->section != SECTION_MODEL && l->section != SECTION_TRANSFORMED_PARAMETERS)
        lower_fail(l, call->at, "target() may be used only in the model");
    return scalar_value(l, l->target ? ir_load(&l->build, l->target, NULL) : ir_real(&l->build, 0),
                        false);
}

static const Value *partial_sum(Lowering *l, const Expr *function, Values args) {
    const Value *sum = call_named(l, function->at, function->name, args);
    if (!promotes_to(sum->type, REAL_TYPE))
        lower_fail(l, function->at, "`%s` must return a real to be summed, not %s", function->name,
                   type_name(l->arena, sum->type));
    return retyped(l, sum, REAL_TYPE);
}

// reduce_sum(f, x, grainsize, ...) is f(x, 1, size(x), ...), or 0 if x is empty.
static const Value *reduce_sum(Lowering *l, const Expr *call) {
    const ExprList args = call->args;
    if (args.count < 3 || args.items[0]->kind != EXPR_NAME)
        lower_fail(l, call->at,
                   "%s takes a function, an array, a grain size and the function's other arguments",
                   call->name);
    const Values given = lower_expressions(l, (ExprList){args.count - 1, args.items + 1});
    if (given.items[0]->type.array_rank == 0)
        lower_fail(l, args.items[1]->at, "%s slices an array, not %s", call->name,
                   type_name(l->arena, given.items[0]->type));
    const Values passed = values_new(l, args.count);
    passed.items[0] = given.items[0];
    passed.items[1] = scalar_value(l, ir_int(&l->build, 1), true);
    passed.items[2] = scalar_value(l, given.items[0]->dims[0], true);
    for (int i = 2; i < given.count; i++)
        passed.items[i + 1] = given.items[i];
    Node *count = given.items[0]->dims[0];
    if (count->low > 0)
        return partial_sum(l, args.items[0], passed);
    Builder *b = &l->build;
    Var *total = ir_cell(b, TYPE_REAL, ir_real(b, 0));
    ir_open_if(b, count);
    const Value *sum = partial_sum(l, args.items[0], passed);
    ir_add_to(b, total, NULL, scalar_of(l, sum));
    ir_close(b);
    return scalar_value(l, ir_load(b, total, NULL), sum->is_data);
}

// require__(condition, "message", shown, also)
static const Value *require(Lowering *l, const Expr *call) {
    Expr **args = call->args.items;
    Node *condition = lower_condition(l, args[0]), *shown[2] = {0};
    for (int i = 2; i < call->args.count; i++)
        shown[i - 2] = scalar_of(l, lower_expression(l, args[i]));
    ir_check(&l->build, site_new(l, call->at, "%s", args[1]->name), condition, shown[0], shown[1]);
    return void_value(l);
}

// same_size__(a, b, "what")
static const Value *same_size(Lowering *l, const Expr *call) {
    Expr **args = call->args.items;
    Node *size = lower_int(l, args[0], "a size");
    require_same_size(l, call->at, args[2]->name, size, lower_int(l, args[1], "a size"));
    return void_value(l);
}

// An expression in the scope where it was written, with names for its indices.
typedef struct {
    Frame frame;
    ExprList args; // i, size of i, j, size of j, ..., the expression
} Comprehension;

static const Value *comprehend(Lowering *l, const Comprehension *comprehension,
                               Node *const *index) {
    Frame *outer = l->frame;
    l->frame = arena_copy(l->arena, &comprehension->frame, 1, sizeof(Frame));
    const ExprList args = comprehension->args;
    for (int d = 0; 2 * d + 1 < args.count; d++) {
        const Expr *name = args.items[2 * d];
        bind_name(l, name->at, name->name,
                  scalar_value(l, ir_add(&l->build, index[d], ir_int(&l->build, 1)), true),
                  "an index");
    }
    const Value *value = lower_expression(l, args.items[args.count - 1]);
    value = value->rank == 0 ? settled(l, value) : value;
    l->frame = outer;
    return value;
}

static const Comprehension *comprehension_new(Lowering *l, const Expr *call, Node **dims) {
    Comprehension *comprehension = ARENA_NEW(l->arena, Comprehension, 1);
    *comprehension = (Comprehension){*l->frame, call->args};
    for (int d = 0; 2 * d + 1 < call->args.count; d++) {
        dims[d] = lower_int(l, call->args.items[2 * d + 1], "a size");
        require_size(l, call->at, dims[d]);
    }
    return comprehension;
}

static Node *comprehended_element(Lowering *l, const Value *self, Node *const *index) {
    return scalar_of(l, comprehend(l, self->detail, index));
}

// vector__(i, n, e), row_vector__(i, n, e) and matrix__(i, m, j, n, e)
static const Value *lazy_container(Lowering *l, const Expr *call) {
    Node *dims[2] = {0};
    const Comprehension *comprehension = comprehension_new(l, call, dims);
    const BaseType base = call->name[0] == 'v'   ? BASE_VECTOR
                          : call->name[0] == 'r' ? BASE_ROW_VECTOR
                                                 : BASE_MATRIX;
    Value *value = lazy_value(l, (Type){base, 0}, dims, l->frame->has_only_data);
    value->element = comprehended_element;
    value->detail = comprehension;
    return value;
}

static const Value *comprehended_item(Lowering *l, const void *comprehension, Node *i) {
    return comprehend(l, comprehension, &i);
}

// array__(i, n, e)
static const Value *array(Lowering *l, const Expr *call) {
    Node *count = NULL;
    const Comprehension *comprehension = comprehension_new(l, call, &count);
    return collect_array(l, call->at, count, comprehended_item, comprehension);
}

// sum__(i, n, e)
static const Value *sum(Lowering *l, const Expr *call) {
    Builder *b = &l->build;
    Node *count = lower_int(l, call->args.items[1], "a size"), *i = ir_open_loop(b, count);
    const Value *term = comprehend(l, &(Comprehension){*l->frame, call->args}, &i);
    Var *total =
        ir_declare_at(b, i->block, NULL, (Var){.type = scalar_type(term->type), .is_cell = true});
    ir_add_to(b, total, NULL, scalar_of(l, term));
    ir_close(b);
    return scalar_value(l, ir_load(b, total, NULL), term->is_data);
}

// dim__(x, d), with a constant d from 1; and rank__(x)
static const Value *shape(Lowering *l, const Expr *call) {
    const Value *value = lower_expression(l, call->args.items[0]);
    if (call->args.count == 1)
        return scalar_value(l, ir_int(&l->build, value->rank), true);
    const int d = (int)lower_int(l, call->args.items[1], "a dimension")->number;
    return scalar_value(l, d >= 1 && d <= value->rank ? value->dims[d - 1] : ir_int(&l->build, 1),
                        true);
}

// is_data__(x), and is__(x, "type or family")
static const Value *inspect(Lowering *l, const Expr *call) {
    const Value *value = lower_expression(l, call->args.items[0]);
    const char *name = call->args.count > 1 ? call->args.items[1]->name : NULL;
    const bool holds = name ? is_of_family(value->type, name) ||
                                  g_str_equal(type_name(l->arena, value->type), name)
                            : value->is_data;
    return scalar_value(l, ir_int(&l->build, holds), true);
}

// same_kind__(x, model): the sequence x as a vector, a row vector or an array, as the model is.
static const Value *same_kind(Lowering *l, const Expr *call) {
    const Values args = lower_expressions(l, call->args);
    return retyped(l, args.items[0], args.items[1]->type);
}

// as_int__(x), toward zero
static const Value *as_int(Lowering *l, const Expr *call) {
    const Value *value = lower_expression(l, call->args.items[0]);
    return scalar_value(l, ir_convert(&l->build, scalar_of(l, value), TYPE_INT), value->is_data);
}

typedef const Value *Intrinsic(Lowering *l, const Expr *call);

static Intrinsic *find_intrinsic(const char *name) {
    static const struct {
        const char *name;
        Intrinsic *lower;
    } intrinsics[] = {
        {"print", say},
        {"reject", say},
        {"fatal_error", say},
        {"target", current_target},
        {"reduce_sum", reduce_sum},
        {"reduce_sum_static", reduce_sum},
        {"require__", require},
        {"same_size__", same_size},
        {"vector__", lazy_container},
        {"row_vector__", lazy_container},
        {"matrix__", lazy_container},
        {"array__", array},
        {"sum__", sum},
        {"dim__", shape},
        {"rank__", shape},
        {"is_data__", inspect},
        {"is__", inspect},
        {"same_kind__", same_kind},
        {"as_int__", as_int},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++)
        if (g_str_equal(name, intrinsics[i].name))
            return intrinsics[i].lower;
    return NULL;
}

bool is_intrinsic(const char *name) { return find_intrinsic(name) != NULL; }

const Value *lower_intrinsic(Lowering *l, const Expr *call) {
    return find_intrinsic(call->name)(l, call);
}
