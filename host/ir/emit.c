#include "host/ir/emit.h"

#include <inttypes.h>

#include "host/ir/layout.h"
#include "host/ir/passes/passes.h"
#include "host/ir/spell.h"

// Each inlined exp or log costs milliseconds of compilation, so only the busiest are inlined.
enum { MAX_INLINED_CALLS = 12, INLINED_COST = 20 };

typedef struct {
    Arena *arena; // For fragments of text.
    const Routine *routine;
    ModelCode *code;
    const Place *places; // [var]
    GString *text;
    int indent;
    const char *active; // The mask of the lanes that are running, or NULL for all.
    bool can_reject;
    GHashTable *cause_of; // Site to its number, from 1, among the routine's causes.
    bool *is_inlined;     // [order]
} Emitter;

G_GNUC_PRINTF(2, 3) static void line(Emitter *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(e->text, "%*s", 4 * MIN(e->indent, 20), "");
    g_string_append_vprintf(e->text, format, arguments);
    g_string_append_c(e->text, '\n');
    va_end(arguments);
}

#define TEXT(...) arena_printf(e->arena, __VA_ARGS__)

static const char *value(Emitter *e, const Node *node) {
    return spell_value(e->arena, node, false);
}
static const char *lanes(Emitter *e, const Node *node) { return spell_value(e->arena, node, true); }

static void define(Emitter *e, const Node *node, const char *expression) {
    const ScalarType type = is_wide(node) ? TYPE_REAL : node->type;
    line(e, "const %s v%d = %s;", spell_type(type, node->is_varying), node->order, expression);
}

static const char *within(Emitter *e, const char *condition) {
    return e->active ? TEXT("%s & %s", e->active, condition) : condition;
}

static const char *name_of(Emitter *e, const Var *var) {
    switch (var->kind) {
    case VAR_INPUT: return "position";
    case VAR_OUTPUT: return "output";
    case VAR_TARGET: return "target";
    case VAR_DATA: return TEXT("data%d", var->number);
    default: return TEXT("%s%d", var->is_cell ? "cell" : "array", var->number);
    }
}

static const char *element(Emitter *e, const Var *var, const Node *index) {
    if (var->is_cell)
        return name_of(e, var);
    const char *at = is_wide(index) ? TEXT("(int64_t)%s", value(e, index)) : value(e, index);
    if (var->kind == VAR_PRODUCTS)
        return TEXT("chunk.products[%s * chunk.step]", at);
    const bool is_plain = var->kind == VAR_DATA || e->places[var->number].is_automatic;
    return TEXT(is_plain ? "%s[%s]" : "%s[SLOT(%s)]", name_of(e, var), at);
}

static const char *gathered(Emitter *e, const Var *var, const Node *index) {
    const char *function = var->kind != VAR_DATA ? "gather"
                           : holds_ints(var)     ? "gather_ints"
                                                 : "gather_reals";
    return TEXT("%s(%s, %s, %" PRId64 ")", function, name_of(e, var), value(e, index), var->size);
}

static void emit_declaration(Emitter *e, const Node *node) {
    const Var *var = node->var;
    const Place place = e->places[var->number];
    const char *name = name_of(e, var);
    if (var->is_cell)
        line(e, "%s %s = %s;", spell_type(var->type, var->is_varying), name,
             spell_value(e->arena, node->args[0], var->is_varying));
    else if (place.is_automatic)
        line(e, "real %s[%" PRId64 "];", name, MAX(var->size, 1));
    else
        line(e, "real *RESTRICT %s = %s + SLOT(%" PRId64 ");", name,
             var->is_private ? "own_work" : "model->work", place.offset);
}

// Arrays hold lanes even where they hold data, so that each thread reads only what it wrote.
static void emit_load(Emitter *e, const Node *node) {
    const Var *var = node->var;
    const Node *index = node->args[0];
    if (index->is_varying && !var->is_cell)
        define(e, node, gathered(e, var, index));
    else if (var->is_varying || var->is_cell || var->kind == VAR_DATA)
        define(e, node, element(e, var, index));
    else
        define(e, node, spell_first_lane(e->arena, element(e, var, index), var->type));
}

static void emit_write(Emitter *e, const Node *node) {
    const Var *var = node->var;
    const Node *index = node->args[0];
    const bool scatters = index->is_varying && !var->is_cell;
    const char *old = scatters ? gathered(e, var, index) : element(e, var, index);
    const char *new = spell_value(e->arena, node->args[1], var->is_varying || !var->is_cell);
    if (node->op == OP_ADD_TO)
        new = TEXT("%s + %s", old, new);
    if (scatters)
        line(e, "scatter(%s, %s, %" PRId64 ", %s, %s);", name_of(e, var), value(e, index),
             var->size, new, e->active ? e->active : "splat_mask(true)");
    else if (ir_is_masked(node))
        line(e, "%s = blend(%s, %s, %s);", old, e->active, new, old);
    else
        line(e, "%s = %s;", old, new);
}

static void emit_rejection(Emitter *e, const Site *site, const char *holds) {
    GPtrArray *causes = e->routine->causes;
    if (!g_hash_table_contains(e->cause_of, site)) {
        g_ptr_array_add(causes, (void *)site);
        g_hash_table_insert(e->cause_of, (void *)site, GUINT_TO_POINTER(causes->len));
    }
    e->can_reject = true;
    line(e, "cause = reject(cause, %s, %u);", within(e, TEXT("mask_not(%s)", holds)),
         GPOINTER_TO_UINT(g_hash_table_lookup(e->cause_of, site)));
}

static void emit_index(Emitter *e, const Node *node) {
    const char *index = lanes(e, node->args[0]), *fits = TEXT("fits%d", node->order);
    line(e, "const mask %s = (%s >= splat(1)) & (%s <= %s);", fits, index, index,
         lanes(e, node->args[1]));
    emit_rejection(e, node->site, fits);
    const char *offset = TEXT("blend(%s, %s - splat(1), splat(0))", fits, index);
    define(e, node, node->is_varying ? offset : spell_first_lane(e->arena, offset, TYPE_INT));
}

static void emit_variate(Emitter *e, const Node *node) {
    const char *args = "";
    FOR_ARGS (i, node)
        args = TEXT(node->args[i]->is_varying ? "%s, lane_of(%s, l)" : "%s, %s", args,
                    value(e, node->args[i]));
    line(e, "real v%d = splat(0);", node->order);
    line(e, "FOR_LANES (l)%s", e->active ? TEXT(" if (lane_of(%s, l))", e->active) : "");
    line(e, "    lane_of(v%d, l) = %s(&random[l]%s);", node->order, op_info(node->op)->function,
         args);
}

static void emit_poll(Emitter *e) {
    line(e, "if (is_cancelled(model)) { *rejection = cause; return%s; }",
         e->routine->target ? " splat(-INFINITY)" : "");
}

static void emit_block(Emitter *e, const Block *block, const char *active);

static void emit_loop(Emitter *e, const Node *loop) {
    const char *counter = value(e, loop), *count = value(e, loop->args[0]);
    if (loop->is_shared)
        line(e, "FOR_TEAM (%s, %s) {", counter, count);
    else
        line(e, "for (int %s = 0; %s < %s; %s++) {", counter, counter, count, counter);
    // A rejected lane runs on with values that might never end the loop.
    if (loop->var && loop->var->is_varying)
        line(e, "    if (!any_lane(%s)) break;",
             within(e, TEXT("(%s == splat(0)) & (cause == splat(0))", name_of(e, loop->var))));
    else if (loop->var)
        line(e, "    if (%s) break;", name_of(e, loop->var));
    emit_block(e, loop->body, e->active);
    line(e, "}");
}

static void emit_masked_arm(Emitter *e, const Block *arm, const char *name, const char *condition) {
    if (!arm->first)
        return;
    line(e, "const mask %s = %s;", name, within(e, condition));
    line(e,
         arm->owner->is_rare ? "if (__builtin_expect(any_lane(%s), 0)) {" : "if (any_lane(%s)) {",
         name);
    emit_block(e, arm, name);
    line(e, "}");
}

static void emit_if(Emitter *e, const Node *node) {
    const char *condition = value(e, node->args[0]);
    if (node->is_varying) {
        emit_masked_arm(e, node->body, TEXT("then%d", node->order), condition);
        emit_masked_arm(e, node->otherwise, TEXT("else%d", node->order),
                        TEXT("mask_not(%s)", condition));
        return;
    }
    line(e, "if (%s) {", condition);
    emit_block(e, node->body, e->active);
    if (node->otherwise->first) {
        line(e, "} else {");
        emit_block(e, node->otherwise, e->active);
    }
    line(e, "}");
}

static void emit_node(Emitter *e, const Node *node) {
    switch (node->op) {
    case OP_DECLARE: emit_declaration(e, node); break;
    case OP_LOAD: emit_load(e, node); break;
    case OP_STORE:
    case OP_ADD_TO: emit_write(e, node); break;
    case OP_LOOP: emit_loop(e, node); break;
    case OP_IF: emit_if(e, node); break;
    case OP_CHECK: emit_rejection(e, node->site, lanes(e, node->args[0])); break;
    case OP_INDEX: emit_index(e, node); break;
    case OP_FENCE: line(e, "COMPILER_FENCE();"); break;
    case OP_POLL: emit_poll(e); break;
    case OP_IS_LEADER: define(e, node, "team_rank() == 0"); break;
    case OP_FIRST_ROW: define(e, node, "chunk.first_row"); break;
    case OP_TEAM_SYNC: line(e, "team_sync();"); break;
    case OP_TEAM_SUM: define(e, node, TEXT("team_sum(%s)", lanes(e, node->args[0]))); break;
    case OP_TEAM_FIRST: {
        const char *first = TEXT("team_first(%s)", lanes(e, node->args[0]));
        define(e, node, node->is_varying ? first : spell_first_lane(e->arena, first, node->type));
        break;
    }
    default:
        if (op_is_random(node->op))
            emit_variate(e, node);
        else
            define(e, node,
                   spell_operation(e->arena, node, e->is_inlined[node->order] ? "" : "call_"));
    }
}

static void emit_block(Emitter *e, const Block *block, const char *active) {
    const char *outer = e->active;
    e->active = active;
    e->indent++;
    FOR_CHILDREN (node, block)
        emit_node(e, node);
    e->indent--;
    e->active = outer;
}

static int by_executions(const void *a, const void *b) {
    const Node *x = *(Node *const *)a, *y = *(Node *const *)b;
    const double difference = ir_executions(y) - ir_executions(x);
    return difference > 0 ? 1 : difference < 0 ? -1 : x->order - y->order;
}

// Includes what the routine calls, and wraps the functions that are not to be inlined.
static void emit_prelude(Emitter *e) {
    GPtrArray *calls = arena_list(e->arena);
    bool is_used[OP_COUNT] = {0}, is_wrapped[OP_COUNT] = {0};
    FOR_NODES (node, e->routine) {
        const OpInfo *info = op_info(node->op);
        is_used[node->op] = true;
        e->is_inlined[node->order] = true;
        if (op_is_pure(node->op) && info->function && info->arity == 1 &&
            info->cost >= INLINED_COST)
            g_ptr_array_add(calls, node);
    }
    g_ptr_array_sort(calls, by_executions);
    for (guint i = 0; i < calls->len; i++) {
        const Node *node = calls->pdata[i];
        e->is_inlined[node->order] = i < MAX_INLINED_CALLS && ir_executions(node) >= 1;
        is_wrapped[node->op] |= !e->is_inlined[node->order];
    }
    line(e, "#include \"kernels/model/runtime.h\"");
    line(e, "#include \"kernels/random/philox.h\"");
    for (Op op = 0; op < OP_COUNT; op++) {
        const OpInfo *info = op_info(op);
        if (is_used[op] && info->header)
            line(e, "#include \"%s\"", info->header);
        if (is_wrapped[op])
            line(e, "COLD real call_%s(real x) { return %s(x); }", info->function, info->function);
    }
}

// kernels/model/model.h describes the three.
static void emit_signature(Emitter *e) {
    static const char shared[] = "const ModelContext *model, const real *RESTRICT position, "
                                 "real *RESTRICT output, real *rejection";
    if (e->routine->products)
        line(e, "DEVICE real model_rows(%s, Chunk chunk) {", shared);
    else if (e->routine->target)
        line(e, "DEVICE real model_gradient(%s) {", shared);
    else
        line(e, "DEVICE void model_generate(%s, Random *random) {", shared);
}

static void emit_routine(Emitter *e) {
    const Routine *routine = e->routine;
    emit_signature(e);
    for (guint i = 0; i < routine->vars->len; i++) {
        const Var *var = routine->vars->pdata[i];
        const bool is_int = holds_ints(var);
        if (var->kind == VAR_DATA)
            line(e, "    const %s *READ_ONLY %s = model->data.%s + %" PRId64 ";",
                 is_int ? "int32_t" : "double", name_of(e, var), is_int ? "ints" : "reals",
                 e->places[i].offset);
    }
    if (e->code->private_slots > 0)
        line(e,
             "    real *own_work = model->work + SLOT(%" PRId64 " + team_rank() * %" PRId64 "L);",
             e->code->shared_slots, e->code->private_slots);
    line(e, "    real cause = splat(0)%s;", routine->target ? ", target = splat(0)" : "");
    emit_block(e, routine->body, NULL);
    line(e, "    *rejection = %s;", e->can_reject ? "cause = team_max(cause)" : "cause");
    if (routine->target)
        line(e, "    return blend(cause == splat(0), target, splat(-INFINITY));");
    line(e, "}");
}

static void describe_causes(const Routine *routine, ModelCode *code) {
    code->cause_count = (int)routine->causes->len;
    const char **causes = ARENA_NEW(routine->arena, const char *, code->cause_count);
    for (int i = 0; i < code->cause_count; i++) {
        const Site *site = routine->causes->pdata[i];
        g_autofree char *message =
            g_strconcat(site->element_of ? site->element_of : "", site->message, NULL);
        causes[i] = arena_adopt(routine->arena, location_message(site->at, message), g_free);
    }
    code->causes = causes;
}

kc_status ir_emit(Routine *routine, bool for_team, ModelCode *code, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    *code = (ModelCode){0};
    Place *places = NULL;
    ir_find_varying(routine);
    TRY(ir_lay_out(routine, for_team, code, &places, error));
    Emitter emitter = {
        .arena = arena,
        .routine = routine,
        .code = code,
        .places = places,
        .text = g_string_new(NULL),
        .cause_of = arena_map(arena),
        .is_inlined = ARENA_NEW(arena, bool, routine->nodes->len),
    };
    for (guint i = 0; i < routine->causes->len; i++)
        g_hash_table_insert(emitter.cause_of, routine->causes->pdata[i], GUINT_TO_POINTER(i + 1));
    emit_prelude(&emitter);
    emit_routine(&emitter);
    code->source = arena_adopt(routine->arena, g_string_free(emitter.text, FALSE), g_free);
    describe_causes(routine, code);
    return KC_OK;
}
