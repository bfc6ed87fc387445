// Constraints. The transforms and checks are library functions, found by the type's keyword:
// NAME_free_size__, NAME_constrain__ and NAME_check__.
#include "host/stan/lower/lower.h"

static bool is_structured(const TypeSpec *spec) {
    return !g_strv_contains((const char *[]){"int", "real", "vector", "row_vector", "matrix", NULL},
                            spec->name);
}

// Calls a library function, whose failures are then put down to the variable.
static const Value *call_for(Lowering *l, const Stmt *declaration, const char *name, Values args) {
    Frame *outer = l->frame, *frame = arena_copy(l->arena, outer, 1, sizeof *outer);
    frame->is_library = true;
    frame->call_site = declaration->at;
    frame->entry_name = declaration->name;
    l->frame = frame;
    const Value *result = call_named(l, declaration->at, name, args);
    l->frame = outer;
    return result;
}

static const char *named_for(Lowering *l, const TypeSpec *spec, const char *suffix) {
    return arena_printf(l->arena, "%s_%s__", spec->name, suffix);
}

// A bound is a scalar, or a container of the variable's shape or of its last dimensions'.
static const Value *bound_value(Lowering *l, const Expr *expr, Type type, Node *const *dims) {
    if (!expr)
        return NULL;
    const Value *bound = lower_expression(l, expr);
    const int skipped = type_rank(type) - bound->rank;
    if (skipped < 0 || (type.base == BASE_INT && bound->type.base != BASE_INT))
        lower_fail(l, expr->at, "%s cannot be constrained by %s", type_name(l->arena, type),
                   type_name(l->arena, bound->type));
    for (int d = 0; d < bound->rank; d++)
        require_same_size(l, expr->at, "the sizes of the variable and its constraint",
                          dims[skipped + d], bound->dims[d]);
    return settled(l, bound);
}

static const Value *bound_at(Lowering *l, const Value *bound, Node *const *index, int rank) {
    return scalar_value(l, element_of(l, bound, index + rank - bound->rank), bound->is_data);
}

static void check_bound(Lowering *l, const Stmt *declaration, const Value *value, bool is_upper) {
    const Expr *expr = is_upper ? declaration->type->upper : declaration->type->lower;
    const Value *bound = bound_value(l, expr, value->type, value->dims);
    if (!bound)
        return;
    Node *index[KC_MAX_RANK];
    open_loops(l, value->dims, value->rank, index);
    Node *x = element_of(l, value, index),
         *limit = scalar_of(l, bound_at(l, bound, index, value->rank));
    const char *relation = is_upper ? "most" : "least";
    Site *site = is_constant(limit)
                     ? site_new(l, declaration->at, " must be at %s %.10g", relation, limit->number)
                     : site_new(l, declaration->at, " must be at %s its %s bound", relation,
                                is_upper ? "upper" : "lower");
    site->element_of = declaration->name;
    Node *holds = ir_binary(&l->build, OP_AT_MOST, is_upper ? x : limit, is_upper ? limit : x);
    ir_check(&l->build, site, holds, x, is_constant(limit) ? NULL : limit);
    close_loops(l, value->rank);
}

static const Value *innermost(Lowering *l, const Value *value, Node *const *index) {
    for (int d = 0; value->type.array_rank > 0; d++)
        value = item_of(l, value, index[d]);
    return value;
}

void check_constraint(Lowering *l, const Stmt *declaration, const Value *value) {
    const TypeSpec *spec = declaration->type;
    check_bound(l, declaration, value, false);
    check_bound(l, declaration, value, true);
    if (!is_structured(spec))
        return;
    Node *index[KC_MAX_RANK];
    open_loops(l, value->dims, spec->array_rank, index);
    call_for(l, declaration, named_for(l, spec, "check"), VALUES(innermost(l, value, index)));
    close_loops(l, spec->array_rank);
}

static const Value *constrain_structured(Lowering *l, const Stmt *declaration, Node *const *dims,
                                         int64_t *offset) {
    Builder *b = &l->build;
    const TypeSpec *spec = declaration->type;
    const Value *parameter = new_storage(l, type_of(spec), dims);
    const int outer = spec->array_rank, inner = parameter->rank - outer;
    const Value *args[3] = {0};
    for (int d = 0; d < inner; d++)
        args[1 + d] = scalar_value(l, dims[outer + d], true);
    Node *free_dims[KC_MAX_RANK];
    for (int d = 0; d < outer; d++)
        free_dims[d] = dims[d];
    free_dims[outer] = scalar_of(
        l, call_for(l, declaration, named_for(l, spec, "free_size"), (Values){inner, args + 1}));
    if (free_dims[outer]->number < 0)
        lower_fail(l, declaration->at, "a %s cannot have this size", spec->name);
    const Value *free = stored_value(l, b->routine->input, (Type){BASE_VECTOR, outer}, free_dims,
                                     ir_int(b, *offset), NULL);
    *offset += (int64_t)element_count(l, free_dims, outer + 1)->number;

    Node *index[KC_MAX_RANK];
    open_loops(l, dims, outer, index);
    args[0] = innermost(l, free, index);
    copy_elements(
        l, innermost(l, parameter, index),
        call_for(l, declaration, named_for(l, spec, "constrain"), (Values){1 + inner, args}));
    close_loops(l, outer);
    return parameter;
}

// Stan lays out an array element by element, and a matrix column by column.
static const Value *unconstrained(Lowering *l, Type type, Node *const *dims, int64_t *offset) {
    Builder *b = &l->build;
    const int rank = type_rank(type);
    Node *strides[KC_MAX_RANK];
    for (int d = 0; d < rank; d++)
        strides[d] = element_count(l, dims + d + 1, rank - d - 1);
    if (type.base == BASE_MATRIX) {
        strides[rank - 2] = ir_int(b, 1);
        strides[rank - 1] = dims[rank - 2];
    }
    const Value *view = stored_value(l, b->routine->input, type, dims, ir_int(b, *offset), strides);
    *offset += (int64_t)element_count(l, dims, rank)->number;
    return view;
}

const Value *constrain(Lowering *l, const Stmt *declaration, Node *const *dims, int64_t *offset) {
    const TypeSpec *spec = declaration->type;
    const Type type = type_of(spec);
    if (is_structured(spec))
        return constrain_structured(l, declaration, dims, offset);
    const Value *free = unconstrained(l, type, dims, offset);
    const bool is_affine = spec->offset || spec->multiplier;
    if (!is_affine && !spec->lower && !spec->upper)
        return free;

    const Value *first = bound_value(l, is_affine ? spec->offset : spec->lower, type, dims);
    const Value *second = bound_value(l, is_affine ? spec->multiplier : spec->upper, type, dims);
    if (is_affine) {
        first = first ? first : scalar_value(l, ir_real(&l->build, 0), true);
        second = second ? second : scalar_value(l, ir_real(&l->build, 1), true);
    }
    const char *transform = is_affine ? "offset_multiplier_jacobian"
                            : !second ? "lower_bound_jacobian"
                            : !first  ? "upper_bound_jacobian"
                                      : "lower_upper_bound_jacobian";
    const Value *parameter = new_storage(l, type, dims);
    Node *index[KC_MAX_RANK];
    open_loops(l, dims, free->rank, index);
    Values args = {1, (const Value *[3]){scalar_value(l, element_of(l, free, index), false)}};
    if (first)
        args.items[args.count++] = bound_at(l, first, index, free->rank);
    if (second)
        args.items[args.count++] = bound_at(l, second, index, free->rank);
    Node *element = scalar_of(l, call_for(l, declaration, transform, args));
    ir_store(&l->build, parameter->var, parameter->element(l, parameter, index), element);
    close_loops(l, free->rank);
    return parameter;
}
