// Values: scalars, views of memory, and containers whose elements are built on demand.
#include "host/stan/lower/lower.h"

Values values_new(Lowering *l, int count) {
    return (Values){count, ARENA_NEW(l->arena, const Value *, count)};
}

Values values_copy(Lowering *l, Values values) {
    return (Values){values.count,
                    arena_copy(l->arena, values.items, values.count, sizeof(Value *))};
}

Value *lazy_value(Lowering *l, Type type, Node *const *dims, bool is_data) {
    Value *value = ARENA_NEW(l->arena, Value, 1);
    *value = (Value){.type = type, .is_data = is_data, .rank = type_rank(type)};
    for (int d = 0; d < value->rank; d++)
        value->dims[d] = dims[d];
    return value;
}

const Value *void_value(Lowering *l) { return lazy_value(l, (Type){BASE_VOID, 0}, NULL, true); }

static Node *the_scalar(G_GNUC_UNUSED Lowering *l, const Value *self,
                        G_GNUC_UNUSED Node *const *index) {
    return (Node *)self->detail;
}

const Value *scalar_value(Lowering *l, Node *node, bool is_data) {
    Value *value = ARENA_NEW(l->arena, Value, 1);
    *value = (Value){.type = node->type == TYPE_REAL ? REAL_TYPE : INT_TYPE,
                     .is_data = is_data,
                     .element = the_scalar,
                     .detail = node,
                     .is_cheap = true};
    return value;
}

typedef struct {
    Node *offset, *strides[KC_MAX_RANK];
} Layout;

static Node *place_by_strides(Lowering *l, const Value *self, Node *const *index) {
    const Layout *layout = self->detail;
    Node *place = layout->offset;
    for (int d = 0; d < self->rank; d++)
        place = ir_add(&l->build, place, ir_multiply(&l->build, index[d], layout->strides[d]));
    return place;
}

Node *element_count(Lowering *l, Node *const *dims, int rank) {
    Node *count = ir_int(&l->build, 1);
    for (int d = 0; d < rank; d++)
        count = ir_multiply(&l->build, count, dims[d]);
    return count;
}

Value *stored_value(Lowering *l, Var *var, Type type, Node *const *dims, Node *offset,
                    Node *const *strides) {
    Value *value = lazy_value(l, type, dims, var->kind == VAR_DATA);
    Layout *layout = ARENA_NEW(l->arena, Layout, 1);
    layout->offset = offset ? offset : ir_int(&l->build, 0);
    for (int d = 0; d < value->rank; d++)
        layout->strides[d] =
            strides ? strides[d] : element_count(l, dims + d + 1, value->rank - d - 1);
    value->element = place_by_strides;
    value->detail = layout;
    value->var = var;
    value->is_cheap = true;
    return value;
}

Value *new_storage(Lowering *l, Type type, Node *const *dims) {
    Builder *b = &l->build;
    const ScalarType scalar = scalar_type(type);
    const int rank = type_rank(type);
    Var *var = rank == 0 ? ir_cell(b, scalar, ir_unset(b, scalar))
                         : ir_array(b, scalar, element_count(l, dims, rank));
    return stored_value(l, var, type, dims, NULL, NULL);
}

Node *element_of(Lowering *l, const Value *value, Node *const *index) {
    Node *node = value->element(l, value, index);
    return ir_convert(&l->build, value->var ? ir_load(&l->build, value->var, node) : node,
                      scalar_type(value->type));
}

Node *scalar_of(Lowering *l, const Value *value) { return element_of(l, value, NULL); }

const Value *retyped(Lowering *l, const Value *value, Type type) {
    Value *copy = arena_copy(l->arena, value, 1, sizeof *value);
    copy->type = type;
    return copy;
}

void open_loops(Lowering *l, Node *const *dims, int rank, Node **index) {
    for (int d = 0; d < rank; d++)
        index[d] = ir_open_loop(&l->build, dims[d]);
}

void close_loops(Lowering *l, int rank) {
    for (int d = 0; d < rank; d++)
        ir_close(&l->build);
}

void copy_elements(Lowering *l, const Value *to, const Value *from) {
    Node *index[KC_MAX_RANK];
    open_loops(l, from->dims, from->rank, index);
    Node *element = element_of(l, from, index);
    ir_store(&l->build, to->var, to->element(l, to, index), element);
    close_loops(l, from->rank);
}

const Value *stored_copy(Lowering *l, const Value *value) {
    Value *stored = new_storage(l, value->type, value->dims);
    stored->is_data = value->is_data;
    copy_elements(l, stored, value);
    return stored;
}

const Value *settled(Lowering *l, const Value *value) {
    if (value->rank == 0)
        return scalar_value(l, scalar_of(l, value), value->is_data);
    return value->is_cheap ? value : stored_copy(l, value);
}

void require_same_shape(Lowering *l, Location at, const char *what, const Value *a,
                        const Value *b) {
    for (int d = 0; d < a->rank; d++)
        require_same_size(l, at, what, a->dims[d], b->dims[d]);
}

typedef struct {
    ScalarFunction *function;
    const void *context;
    Values args;
} Map;

static Node *mapped_element(Lowering *l, const Value *self, Node *const *index) {
    const Map *map = self->detail;
    // A primitive is given MAX_ARGS of them, those that it does not take being NULL.
    Node **args = ARENA_NEW(l->arena, Node *, map->args.count + MAX_ARGS);
    for (int i = 0; i < map->args.count; i++)
        args[i] = element_of(l, map->args.items[i], index);
    return map->function(l, map->context, args);
}

const Value *map_value(Lowering *l, Location at, ScalarFunction *function, const void *context,
                       Values args, ScalarType result) {
    Map *map = ARENA_NEW(l->arena, Map, 1);
    *map = (Map){function, context, values_new(l, args.count)};
    const Value *shape = NULL;
    bool is_data = true;
    for (int i = 0; i < args.count; i++) {
        const Value *arg = args.items[i];
        map->args.items[i] = arg->rank == 0 ? settled(l, arg) : arg;
        is_data &= arg->is_data;
        if (arg->rank > 0 && shape && arg->rank != shape->rank)
            lower_fail(l, at, "%s and %s do not have the same shape",
                       type_name(l->arena, shape->type), type_name(l->arena, arg->type));
        if (arg->rank > 0 && shape)
            require_same_shape(l, at, "the sizes", shape, arg);
        if (arg->rank > 0 && (!shape || arg->type.array_rank < shape->type.array_rank))
            shape = arg;
    }
    Type type = shape ? shape->type : REAL_TYPE;
    if (type.base == BASE_INT || type.base == BASE_REAL)
        type.base = result == TYPE_INT ? BASE_INT : BASE_REAL;
    Value *value = lazy_value(l, type, shape ? shape->dims : NULL, is_data);
    value->element = mapped_element;
    value->detail = map;
    return shape ? value : settled(l, value);
}

const Value *collect_array(Lowering *l, Location at, Node *count, ItemFunction *item_at,
                           const void *context) {
    Builder *b = &l->build;
    Block *home = b->block;
    Node *i = ir_open_loop(b, count), *dims[KC_MAX_RANK] = {count};
    const Value *item = item_at(l, context, i);
    if (item->rank == KC_MAX_RANK)
        lower_fail(l, at, "a value may have at most %d dimensions", KC_MAX_RANK);
    for (int d = 0; d < item->rank; d++) {
        if (!ir_is_visible(item->dims[d], home))
            lower_fail(l, at, "the elements of this array might differ in size");
        dims[d + 1] = item->dims[d];
    }
    Block *body = b->block; // Only now is the array's shape known; declare it before the loop.
    b->block = home;
    Value *array = new_storage(l, (Type){item->type.base, item->type.array_rank + 1}, dims);
    array->is_data = item->is_data;
    b->block = body;
    copy_elements(l, item_of(l, array, i), item);
    ir_close(b);
    return array;
}
