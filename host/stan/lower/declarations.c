// Declarations and their sizes.
#include "host/ir/interpret.h"
#include "host/stan/lower/lower.h"

Type declared_type(Lowering *l, const TypeSpec *spec) {
    if (!is_supported(spec->base))
        lower_fail(l, spec->at, "%s are not supported",
                   spec->base == BASE_TUPLE ? "tuples" : "complex numbers");
    if (type_rank(type_of(spec)) > KC_MAX_RANK)
        lower_fail(l, spec->at, "a value may have at most %d dimensions", KC_MAX_RANK);
    return type_of(spec);
}

static Node *lower_size(Lowering *l, const Expr *expr) {
    Node *size = lower_int(l, expr, "a size");
    require_size(l, expr->at, size);
    return size;
}

static void require_data_only(Lowering *l, const Expr *expr) {
    const Binding *binding = expr && expr->kind == EXPR_NAME ? find_binding(l, expr->name) : NULL;
    const Binding *data = l->data_scope;
    while (data && data != binding)
        data = data->outer;
    if (binding && !data)
        lower_fail(l, expr->at, "this size may depend on data only, which `%s` is not", expr->name);
    for (int i = 0; expr && i < expr->args.count; i++)
        require_data_only(l, expr->args.items[i]);
}

// Evaluates a size now, away from the routine's body.
static Node *fixed_size(Lowering *l, const Expr *expr) {
    require_data_only(l, expr);
    Builder *b = &l->build;
    Block *home = b->block, *scratch = ir_block_new(b->routine, NULL, NULL);
    b->block = scratch;
    const Node *size = lower_size(l, expr);
    b->block = home;
    Interpreter interpreter = {.arena = l->arena, .progress = l->progress};
    lower_try(l, ir_interpret(&interpreter, scratch, l->error));
    return ir_constant(b, TYPE_INT, size->value);
}

void declared_dims(Lowering *l, const Stmt *declaration, bool are_fixed, Node **dims) {
    const TypeSpec *spec = declaration->type;
    const int rank = type_rank(declared_type(l, spec));
    for (int d = 0; d < rank; d++) {
        // A square matrix is given one size.
        const int inner = MIN(d - spec->array_rank, spec->sizes.count - 1);
        const Expr *size =
            d < spec->array_rank ? spec->array_sizes.items[d] : spec->sizes.items[inner];
        dims[d] = are_fixed ? fixed_size(l, size) : lower_size(l, size);
    }
    const Node *count = element_count(l, dims, rank);
    if (count->low > INT32_MAX)
        lower_fail(l, declaration->at, "`%s` has %.3g elements, and the limit is %d",
                   declaration->name, count->low, INT32_MAX);
}

void lower_declaration(Lowering *l, const Stmt *declaration, bool has_fixed_size) {
    const Type type = declared_type(l, declaration->type);
    Node *dims[KC_MAX_RANK];
    declared_dims(l, declaration, has_fixed_size, dims);
    const Value *initial = declaration->value ? lower_expression(l, declaration->value) : NULL;
    const bool is_final = initial && !g_hash_table_contains(l->frame->assigned, declaration->name);
    // Stan counts a local real as data only where everything is. The library's terms need better.
    const bool is_data =
        is_final && l->frame->is_library
            ? initial->is_data
            : l->frame->has_only_data || (type.base == BASE_INT && !l->frame->is_library);

    // A scalar that keeps its first value needs no memory, and a size that it gives stays a
    // constant.
    if (is_final && type_rank(type) == 0 && promotes_to(initial->type, type)) {
        bind_name(l, declaration->at, declaration->name,
                  scalar_value(l, scalar_of(l, retyped(l, initial, type)), is_data), NULL);
        return;
    }
    Value *value = new_storage(l, type, dims);
    value->is_data = is_data;
    value->var->name = declaration->name;
    value->var->may_be_unset = !initial && value->rank > 0;
    if (initial)
        assign(l, declaration->value->at, value, initial);
    bind_name(l, declaration->at, declaration->name, value, NULL);
}
