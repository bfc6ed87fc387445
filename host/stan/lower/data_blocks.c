// The data and transformed data blocks, which run once, in the interpreter.
#include <inttypes.h>

#include "host/formats/data.h"
#include "host/ir/interpret.h"
#include "host/stan/lower/blocks.h"

typedef struct {
    Instance *instance;
    kc_data *data;
    uint64_t seed;
} Binder;

// Runs what has been built so far, and starts afresh.
static void run_pending(Lowering *l, const Binder *binder) {
    Interpreter interpreter = {.arena = l->arena,
                               .progress = l->progress,
                               .printed = binder->instance->printed,
                               .random = random_stream(binder->seed, RANDOM_DATA, 0, 0)};
    lower_try(l, ir_interpret(&interpreter, ir_restart(l->build.routine), l->error));
    l->build.block = l->build.routine->body;
}

static const char *shape_text(Lowering *l, const int64_t *dims, int rank) {
    const char *text = rank == 0 ? "a single number" : "of size ";
    for (int d = 0; d < rank; d++)
        text = arena_printf(l->arena, "%s%s%" PRId64, text, d > 0 ? " x " : "", dims[d]);
    return text;
}

static const kc_array *find_array(Lowering *l, kc_data *data, const char *name) {
    const kc_array *array = NULL;
    if (data)
        lower_try(l, data_find(data, name, &array, l->error));
    return array;
}

// Whether the int is the declared length of a variable that the table has as a column.
static bool is_table_length(Lowering *l, kc_data *data, const Stmt *size) {
    const StmtList block = l->ast->sections[SECTION_DATA];
    for (int i = 0; data && data_table_rows(data) >= 0 && i < block.count; i++) {
        const Stmt *column = block.items[i];
        if (column->kind != STMT_DECLARE || type_rank(type_of(column->type)) != 1)
            continue;
        const Expr *length =
            (column->type->array_rank ? column->type->array_sizes : column->type->sizes).items[0];
        if (length->kind == EXPR_NAME && g_str_equal(length->name, size->name))
            return is_type(type_of(size->type), BASE_INT);
    }
    return false;
}

static double *given_values(Lowering *l, kc_data *data, const Constant *constant, int64_t count) {
    const Stmt *declaration = constant->declaration;
    const char *name = declaration->name;
    const Type type = type_of(declaration->type);
    if (is_table_length(l, data, declaration))
        return arena_copy(l->arena, &(double){(double)data_table_rows(data)}, 1, sizeof(double));
    const kc_array *array = find_array(l, data, name);
    if (!array && count == 0)
        return ARENA_NEW(l->arena, double, 1);
    if (!array && !data)
        lower_fail(l, declaration->at, "`%s` is data, but no data was given", name);
    if (!array)
        lower_fail(l, declaration->at, "`%s` is not in %s", name,
                   (char *)arena_adopt(l->arena, data_describe(data), g_free));

    const int rank = type_rank(type);
    bool fits = array->rank == rank, is_empty = false;
    for (int d = 0; d < array->rank; d++) {
        fits = fits && array->dims[d] == constant->dims[d];
        is_empty |= array->dims[d] == 0;
    }
    if (is_empty && count == 0)
        return ARENA_NEW(l->arena, double, 1);
    if (!fits)
        lower_fail(l, declaration->at, "`%s` is declared %s, but the data has it %s", name,
                   shape_text(l, constant->dims, rank), shape_text(l, array->dims, array->rank));
    if (type.base == BASE_INT && !array->is_integer)
        lower_fail(l, declaration->at,
                   "`%s` is declared int, but the data has a real number in it (write 3, not 3.0; "
                   "the largest int is %d)",
                   name, INT32_MAX);
    return (double *)array->values;
}

static void read_data(Lowering *l, const Binder *binder) {
    begin_section(l, SECTION_DATA);
    const GPtrArray *declarations = section_declarations(l);
    for (guint i = 0; i < declarations->len; i++) {
        Constant *constant = ARENA_NEW(l->arena, Constant, 1);
        constant->declaration = declarations->pdata[i];
        Node *dims[KC_MAX_RANK];
        declared_dims(l, constant->declaration, true, dims);
        const int rank = type_rank(type_of(constant->declaration->type));
        for (int d = 0; d < rank; d++)
            constant->dims[d] = (int64_t)dims[d]->number;
        constant->values =
            given_values(l, binder->data, constant, (int64_t)element_count(l, dims, rank)->number);
        g_ptr_array_add(binder->instance->constants, constant);
        check_constraint(l, constant->declaration, bind_constant(l, constant));
        run_pending(l, binder);
    }
}

static void transform_data(Lowering *l, const Binder *binder) {
    begin_section(l, SECTION_TRANSFORMED_DATA);
    lower_section(l);
    const GPtrArray *declarations = section_declarations(l);
    const Node **scalars = ARENA_NEW(l->arena, const Node *, declarations->len);
    for (guint i = 0; i < declarations->len; i++) {
        const Value *value = find_binding(l, ((const Stmt *)declarations->pdata[i])->name)->value;
        scalars[i] = value->rank == 0 ? scalar_of(l, value) : NULL;
    }
    run_pending(l, binder);
    for (guint i = 0; i < declarations->len; i++) {
        Constant *constant = ARENA_NEW(l->arena, Constant, 1);
        constant->declaration = declarations->pdata[i];
        const Value *value = find_binding(l, constant->declaration->name)->value;
        for (int d = 0; d < value->rank; d++)
            constant->dims[d] = (int64_t)value->dims[d]->value;
        constant->values = scalars[i] ? arena_copy(l->arena, &scalars[i]->value, 1, sizeof(double))
                                      : value->var->values;
        g_ptr_array_add(binder->instance->constants, constant);
    }
}

static void bind_data(Lowering *l, void *binder) {
    check_definitions(l);
    read_data(l, binder);
    transform_data(l, binder);
}

kc_status instance_bind(Instance *instance, kc_data *data, uint64_t seed, kc_error *error) {
    instance->constants = arena_list(instance->arena);
    instance->printed = arena_list(instance->arena);
    Lowering l = lowering_new(instance, error);
    return lower_guarded(&l, bind_data, &(Binder){instance, data, seed});
}
