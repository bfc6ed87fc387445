// Calls: inlining, and the vectorised forms that every library function gets for nothing.
#include "host/stan/lower/overloads.h"

typedef struct {
    Callee callee;
    const char *name; // Normalised.
    Location at;
    Frame *caller;
    Values args;
    bool drops_constants;
} Call;

// A function that calls itself is written out like any other, so constants must end it.
enum { MAX_RECURSION_DEPTH = 20 };

enum { STEPS_A_CALL = 10 }; // Its frame takes the memory of so many expressions.

// Whether the call is a recursive one in code that is only being checked, where it would not end.
static bool is_idle_recursion(Lowering *l, const Call *call) {
    const Function *function = call->callee.function;
    int depth = 0;
    bool is_unreachable = call->caller->is_unreachable;
    for (const Frame *frame = call->caller; frame->function; frame = frame->caller) {
        depth += frame->function == function && !frame->is_library;
        is_unreachable |= frame->caller->is_unreachable;
    }
    if (depth >= MAX_RECURSION_DEPTH && !is_unreachable)
        lower_fail(l, call->at,
                   "recursion is not supported unless constants end it within %d calls, and `%s` "
                   "calls itself more deeply",
                   MAX_RECURSION_DEPTH, function->name);
    return depth > 0 && is_unreachable;
}

static Frame *callee_frame(Lowering *l, const Call *call) {
    const Function *function = call->callee.function;
    Frame *caller = call->caller;
    Frame *frame = frame_new(l, NULL, (StmtList){1, (Stmt **)&function->body});
    frame->function = function;
    frame->caller = caller;
    frame->is_library = call->callee.is_library;
    frame->call_site = caller->is_library ? caller->call_site : call->at;
    frame->entry_name = caller->is_library                                ? caller->entry_name
                        : g_str_equal(function->name, "matrix_product__") ? "*"
                                                                          : function->name;
    frame->drops_constants =
        is_density_name(function->name) ? call->drops_constants : caller->drops_constants;
    frame->drops_jacobian = caller->drops_jacobian ||
                            (frame->is_library && g_str_has_suffix(function->name, "_constrain"));
    return frame;
}

// What a call gives when it is void, or never returns.
static const Value *no_result(Lowering *l, const Function *function) {
    if (function->result.base == BASE_VOID)
        return void_value(l);
    Node *dims[KC_MAX_RANK];
    for (int d = 0; d < KC_MAX_RANK; d++)
        dims[d] = ir_int(&l->build, 0);
    return new_storage(
        l, function->result.base == BASE_GENERIC ? REAL_TYPE : type_of(&function->result), dims);
}

// Lowers the body of the current frame's function, which must not run off its end.
static void lower_body(Lowering *l) {
    const Function *function = l->frame->function;
    const bool is_void = function->result.base == BASE_VOID;
    if (function->result.base != BASE_GENERIC && !is_void)
        declared_type(l, &function->result);
    if (lower_statements(l, (StmtList){1, (Stmt **)&function->body}) == LEAVES_ALWAYS || is_void)
        return;
    Var *skip = l->frame->region->skip;
    Node *has_returned = skip ? ir_load(&l->build, skip, NULL) : ir_bool(&l->build, false);
    ir_check(&l->build, site_new(l, function->at, "`%s` must return a value", function->name),
             has_returned, NULL, NULL);
}

static const Value *inline_call(Lowering *l, const Call *call, Values args) {
    const Function *function = call->callee.function;
    if (is_idle_recursion(l, call))
        return no_result(l, function);
    const Value **given = ARENA_NEW(l->arena, const Value *, args.count);
    bool has_only_data = true;
    for (int i = 0; i < args.count; i++) {
        const TypeSpec *spec = &function->arguments[i].type;
        given[i] =
            settled(l, spec->base == BASE_GENERIC ? args.items[i]
                                                  : retyped(l, args.items[i], type_of(spec)));
        has_only_data &= given[i]->is_data;
    }
    descend(l, call->at, STEPS_A_CALL);
    Frame *outer = l->frame, *frame = callee_frame(l, call);
    l->frame = frame;
    frame->has_only_data = has_only_data;
    for (int i = 0; i < args.count; i++)
        bind_name(l, function->arguments[i].at, function->arguments[i].name, given[i],
                  "an argument");
    lower_body(l);
    l->frame = outer;
    ascend(l);
    if (!frame->result.value)
        return frame->plain_result ? frame->plain_result : no_result(l, function);
    frame->result.value->is_data &= has_only_data;
    return merge_result(l, &frame->result);
}

static Node *call_on_scalars(Lowering *l, const void *context, Node *const *scalars) {
    const Call *call = context;
    if (!call->callee.function)
        return ir_op(&l->build, call->callee.op, scalars[0], scalars[1], scalars[2]);
    const Values args = values_new(l, call->args.count);
    for (int i = 0; i < args.count; i++)
        args.items[i] = scalar_value(l, scalars[i], call->args.items[i]->is_data);
    return scalar_of(l, inline_call(l, call, args));
}

static bool loops_over(const Call *call, int i) {
    return is_looped_over(&call->callee.function->arguments[i].type, call->args.items[i]->type);
}

static const Value *call_on_items(Lowering *l, const void *context, Node *index) {
    const Call *call = context;
    const Values args = values_new(l, call->args.count);
    for (int i = 0; i < args.count; i++)
        args.items[i] =
            loops_over(call, i) ? item_of(l, call->args.items[i], index) : call->args.items[i];
    return inline_call(l, call, args);
}

// Checks the lengths that the call loops over, and settles its other arguments outside the loop.
static Node *loop_length(Lowering *l, Call *call) {
    const char *what =
        arena_printf(l->arena, "the sizes of the arguments%s%s", l->frame->is_library ? "" : " of ",
                     l->frame->is_library ? "" : call->callee.function->name);
    Node *length = NULL;
    for (int i = 0; i < call->args.count; i++) {
        const Value **arg = &call->args.items[i];
        if (!loops_over(call, i))
            *arg = settled(l, *arg);
        else if (length)
            require_same_size(l, call->at, what, length, (*arg)->dims[0]);
        else
            length = (*arg)->dims[0];
    }
    return length;
}

static const Value *reduce_call(Lowering *l, Call *call, bool multiplies) {
    Builder *b = &l->build;
    Node *length = loop_length(l, call);
    Var *total = ir_cell(b, TYPE_REAL, ir_real(b, multiplies));
    const Value *item = call_on_items(l, call, ir_open_loop(b, length));
    if (multiplies)
        ir_store(b, total, NULL, ir_multiply(b, ir_load(b, total, NULL), scalar_of(l, item)));
    else
        ir_add_to(b, total, NULL, scalar_of(l, item));
    ir_close(b);
    return scalar_value(l, ir_load(b, total, NULL), item->is_data);
}

// Stan allows what draws, or adds to the target, only in some blocks and in functions named for it.
static void check_permitted(Lowering *l, Location at, const char *name) {
    if (l->frame->is_library)
        return;
    const char *inside = l->frame->function ? l->frame->function->name : NULL;
    const bool may_draw = inside ? g_str_has_suffix(inside, "_rng")
                                 : l->section == SECTION_TRANSFORMED_DATA ||
                                       l->section == SECTION_GENERATED_QUANTITIES;
    if (g_str_has_suffix(name, "_rng") && !may_draw)
        lower_fail(l, at,
                   "`%s` may be called only in transformed data, generated quantities, or a "
                   "function whose name ends in _rng",
                   name);
    const bool may_add =
        inside ? g_str_has_suffix(inside, "_lp")
               : l->section == SECTION_TRANSFORMED_PARAMETERS || l->section == SECTION_MODEL;
    if (g_str_has_suffix(name, "_lp") && !may_add)
        lower_fail(l, at,
                   "`%s` may be called only in transformed parameters, the model, or a function "
                   "whose name ends in _lp",
                   name);
}

static bool is_library_transform(Lowering *l, const char *name) {
    return (g_str_has_suffix(name, "_jacobian") || g_str_has_suffix(name, "_constrain") ||
            g_str_has_suffix(name, "_unconstrain")) &&
           !is_own_function(l, name);
}

static const Value *transform_item(Lowering *l, const void *context, Node *index) {
    const Call *call = context;
    const Values args = values_new(l, call->args.count);
    for (int i = 0; i < args.count; i++) {
        const Value *arg = call->args.items[i];
        args.items[i] = arg->type.array_rank > 0 ? item_of(l, arg, index) : arg;
    }
    return call_named(l, call->at, call->name, args);
}

// A transform applies to each item of an array, whatever the type of those.
static const Value *transform_each(Lowering *l, const Call *call) {
    Node *count = call->args.items[0]->dims[0];
    for (int i = 1; i < call->args.count; i++) {
        const Value **arg = &call->args.items[i];
        if ((*arg)->type.array_rank > 0)
            require_same_size(l, call->at, "the sizes of the arguments", count, (*arg)->dims[0]);
        else
            *arg = settled(l, *arg); // It may be the size of every item.
    }
    return collect_array(l, call->at, count, transform_item, call);
}

static const Value *call_function(Lowering *l, Location at, const char *name, Values args,
                                  bool drops_constants) {
    Call *call = ARENA_NEW(l->arena, Call, 1); // A lazy result keeps it.
    *call = (Call){.name = name,
                   .at = at,
                   .caller = l->frame,
                   .args = values_copy(l, args),
                   .drops_constants = drops_constants};
    const bool is_transform = is_library_transform(l, name);
    if (is_transform && args.count > 0 && args.items[0]->type.array_rank > 0)
        return transform_each(l, call);
    call->callee = resolve(l, at, name, args);
    check_permitted(l, at, name);
    const Function *function = call->callee.function;
    if (!function)
        return map_value(l, at, call_on_scalars, call, args, TYPE_REAL);
    if (!call->callee.is_vectorised)
        return inline_call(l, call, args);
    switch (vectorisation_of(name)) {
    case SUMS: return reduce_call(l, call, false);
    case MULTIPLIES: return reduce_call(l, call, true);
    case DRAWS_EACH: return collect_array(l, at, loop_length(l, call), call_on_items, call);
    default: break;
    }
    const Value *each =
        map_value(l, at, call_on_scalars, call, args, scalar_type(type_of(&function->result)));
    // Every element adds its Jacobian once, however many of them are read.
    return is_transform ? settled(l, each) : each;
}

const Value *call_unnormalised(Lowering *l, Location at, const char *name, Values args) {
    return call_function(l, at, name, args, l->frame->drops_constants);
}

const Value *call_named(Lowering *l, Location at, const char *name, Values args) {
    const char *normalised = normalised_name(l, name);
    return normalised == name ? call_function(l, at, name, args, false)
                              : call_unnormalised(l, at, normalised, args);
}

const Value *lower_call(Lowering *l, const Expr *call) {
    if (is_intrinsic(call->name))
        return lower_intrinsic(l, call);
    // Before the arguments, since a solver's include a function, which is no value.
    require_function(l, call->at, normalised_name(l, call->name));
    return call_named(l, call->at, call->name, lower_expressions(l, call->args));
}
