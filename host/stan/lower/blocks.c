// The blocks of a program from the parameters on, as a log density or as a generator of draws.
#include "host/stan/lower/blocks.h"

// A sampler holds hundreds of numbers for each parameter.
enum { MAX_PARAMETERS = 100000000 };

static GHashTable *functions_by_name(Arena *arena, const Ast *ast) {
    GHashTable *by_name = arena_name_map(arena);
    for (int i = 0; i < ast->function_count; i++) {
        Function *function = &ast->functions[i];
        if (!function->body)
            continue;
        if (!g_hash_table_contains(by_name, function->name))
            g_hash_table_insert(by_name, (void *)function->name, arena_list(arena));
        g_ptr_array_add(g_hash_table_lookup(by_name, function->name), function);
    }
    return by_name;
}

Lowering lowering_new(const Instance *instance, kc_error *error) {
    Lowering l = {.arena = instance->arena,
                  .build = ir_builder(ir_routine_new(instance->arena)),
                  .ast = instance->ast,
                  .functions = functions_by_name(instance->arena, instance->ast),
                  .progress = instance->progress,
                  .error = error};
    l.frame = frame_new(&l, NULL, (StmtList){0});
    return l;
}

const Value *bind_constant(Lowering *l, const Constant *constant) {
    const Stmt *declaration = constant->declaration;
    const Type type = type_of(declaration->type);
    Node *dims[KC_MAX_RANK];
    for (int d = 0; d < type_rank(type); d++)
        dims[d] = ir_int(&l->build, constant->dims[d]);
    const int64_t count = (int64_t)element_count(l, dims, type_rank(type))->number;
    Var *var = ir_data_new(l->build.routine, scalar_type(type), constant->values, count);
    const Value *value = stored_value(l, var, type, dims, NULL, NULL);
    bind_name(l, declaration->at, declaration->name, value, "data");
    l->data_scope = l->frame->scope;
    return value;
}

void begin_section(Lowering *l, Section section) {
    for (Binding *binding = l->frame->scope; binding; binding = binding->outer)
        binding->fixed_as = binding->fixed_as ? binding->fixed_as : "declared in an earlier block";
    l->section = section;
    l->frame = frame_new(l, l->frame->scope, l->ast->sections[section]);
    l->frame->has_only_data = section <= SECTION_TRANSFORMED_DATA;
    l->frame->drops_constants =
        section == SECTION_MODEL || section == SECTION_TRANSFORMED_PARAMETERS;
}

GPtrArray *section_declarations(Lowering *l) {
    const StmtList statements = l->ast->sections[l->section];
    GPtrArray *declarations = arena_list(l->arena);
    for (int i = 0; i < statements.count; i++)
        if (statements.items[i]->kind == STMT_DECLARE)
            g_ptr_array_add(declarations, statements.items[i]);
    return declarations;
}

void lower_section(Lowering *l) {
    const StmtList statements = l->ast->sections[l->section];
    for (int i = 0; i < statements.count; i++) {
        const Stmt *stmt = statements.items[i];
        if (stmt->kind != STMT_DECLARE) {
            lower_statements(l, (StmtList){1, statements.items + i});
            continue;
        }
        if (l->section == SECTION_TRANSFORMED_PARAMETERS && stmt->type->base == BASE_INT)
            lower_fail(l, stmt->at, "a transformed parameter cannot be an int");
        lower_declaration(l, stmt, l->section != SECTION_TRANSFORMED_DATA);
    }
    const GPtrArray *declarations = section_declarations(l);
    for (guint i = 0; i < declarations->len; i++) {
        const Stmt *declaration = declarations->pdata[i];
        check_constraint(l, declaration, find_binding(l, declaration->name)->value);
    }
}

// A view of a variable laid out as a fit's columns are, the first index fastest.
static const Value *columns_view(Lowering *l, Var *var, Type type, Node *const *dims) {
    const int rank = type_rank(type);
    Node *strides[KC_MAX_RANK];
    for (int d = 0; d < rank; d++)
        strides[d] = element_count(l, dims, d);
    const Value *view = stored_value(l, var, type, dims, ir_int(&l->build, var->size), strides);
    var->size += (int64_t)element_count(l, dims, rank)->number;
    return view;
}

static void lower_parameters(Lowering *l, const Instance *instance, bool are_constrained) {
    Routine *routine = l->build.routine;
    routine->input = ir_var_new(routine, VAR_INPUT, TYPE_REAL, 0);
    routine->output = ir_var_new(routine, VAR_OUTPUT, TYPE_REAL, 0);
    for (guint i = 0; i < instance->constants->len; i++)
        bind_constant(l, instance->constants->pdata[i]);
    begin_section(l, SECTION_PARAMETERS);
    const GPtrArray *declarations = section_declarations(l);
    for (guint i = 0; i < declarations->len; i++) {
        const Stmt *declaration = declarations->pdata[i];
        if (declaration->type->base == BASE_INT)
            lower_fail(l, declaration->at,
                       "a parameter cannot be an int; sum it out of the density");
        Node *dims[KC_MAX_RANK];
        declared_dims(l, declaration, true, dims);
        const Value *value = are_constrained
                                 ? columns_view(l, routine->input, type_of(declaration->type), dims)
                                 : constrain(l, declaration, dims, &routine->input->size);
        if (routine->input->size > MAX_PARAMETERS)
            lower_fail(l, declaration->at, "a model may have at most %d parameters",
                       MAX_PARAMETERS);
        bind_name(l, declaration->at, declaration->name, value, "a parameter");
    }
}

static void lower_density(Lowering *l, void *instance) {
    Builder *b = &l->build;
    // The program may read its running total, so that is an ordinary cell until the end.
    l->target = ir_cell(b, TYPE_REAL, ir_real(b, 0));
    lower_parameters(l, instance, false);
    begin_section(l, SECTION_TRANSFORMED_PARAMETERS);
    lower_section(l);
    begin_section(l, SECTION_MODEL);
    lower_statements(l, l->ast->sections[SECTION_MODEL]);
    Routine *routine = b->routine;
    routine->target = ir_var_new(routine, VAR_TARGET, TYPE_REAL, 1);
    routine->output->size = routine->input->size;
    ir_add_to(b, routine->target, NULL, ir_load(b, l->target, NULL));
}

kc_status instance_density(const Instance *instance, Routine **routine, kc_error *error) {
    Lowering l = lowering_new(instance, error);
    *routine = l.build.routine;
    return lower_guarded(&l, lower_density, (void *)instance);
}

// Lists the current block's variables and, if asked, writes them to the output.
static void report_section(Lowering *l, kc_role role, GPtrArray *variables, bool writes) {
    const GPtrArray *declarations = section_declarations(l);
    for (guint i = 0; i < declarations->len; i++) {
        const Stmt *declaration = declarations->pdata[i];
        const Value *value = find_binding(l, declaration->name)->value;
        kc_variable *variable = ARENA_NEW(l->arena, kc_variable, 1);
        *variable = (kc_variable){declaration->name, role, value->rank,
                                  .is_integer = value->type.base == BASE_INT,
                                  .is_judged = role != KC_GENERATED};
        for (int d = 0; d < value->rank; d++)
            variable->dims[d] = (int64_t)value->dims[d]->number;
        g_ptr_array_add(variables, variable);
        if (writes)
            copy_elements(l, columns_view(l, l->build.routine->output, value->type, value->dims),
                          value);
    }
}

typedef struct {
    const Instance *instance;
    bool predicts;
    Generator *generator;
} GeneratorJob;

static void lower_generator(Lowering *l, void *context) {
    const GeneratorJob *job = context;
    Generator *generator = job->generator;
    lower_parameters(l, job->instance, job->predicts);
    report_section(l, KC_PARAMETER, generator->inputs, false);
    if (!job->predicts)
        report_section(l, KC_PARAMETER, generator->outputs, true);
    begin_section(l, SECTION_TRANSFORMED_PARAMETERS);
    lower_section(l);
    if (!job->predicts)
        report_section(l, KC_TRANSFORMED, generator->outputs, true);
    begin_section(l, SECTION_GENERATED_QUANTITIES);
    lower_section(l);
    report_section(l, KC_GENERATED, generator->outputs, true);
}

kc_status instance_generator(const Instance *instance, bool predicts, Generator *generator,
                             kc_error *error) {
    Lowering l = lowering_new(instance, error);
    *generator = (Generator){l.build.routine, arena_list(l.arena), arena_list(l.arena)};
    return lower_guarded(&l, lower_generator, &(GeneratorJob){instance, predicts, generator});
}
