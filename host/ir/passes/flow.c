#include "host/ir/passes/flow.h"

typedef struct {
    int64_t set_at, read_at; // Times, on the clock of the trace.
} Element;

typedef struct {
    GArray *elements; // NULL unless the variable is watched.
    int64_t declared_at, set_count;
    int varying_depth;        // At its declaration.
    bool has_unwatched_reads; // Of finished values. They are safe if every element was set.
    bool read_anywhere;       // At a varying index, since its declaration.
    bool is_read_unset, is_overwritten;
    Node *home;    // The innermost loop that it could be declared in.
    double stores; // In the whole trace.
} Flow;

typedef struct {
    int64_t began_at;
    double count;
} Iterations;

struct Flows {
    const Routine *routine;
    int64_t clock;
    Flow *of_var;
    Iterations *of_loop; // [order]
};

// The next loop out from `node` that does not hold the declaration.
static Node *loop_inside_scope(const Var *var, const Node *node) {
    Node *loop = ir_loop_around(node);
    return loop && !is_within(var->declaration, loop) ? loop : NULL;
}

static Node *loop_around_all_accesses(const Var *var) {
    if (var->reads->len == 0 || var->writes->len < 2)
        return NULL;
    const Node *first_read = var->reads->pdata[0],
               *last_read = ir_last_until(var->reads, INT32_MAX);
    const Node *first_write = var->writes->pdata[1],
               *last_write = ir_last_until(var->writes, INT32_MAX);
    Node *loop = loop_inside_scope(var, first_read);
    while (loop && !(is_within(last_read, loop) && is_within(first_write, loop) &&
                     is_within(last_write, loop)))
        loop = loop_inside_scope(var, loop);
    return loop;
}

static void watch(Flow *flow, const Var *var, Arena *arena, bool *is_root) {
    flow->home = loop_around_all_accesses(var);
    bool is_watched = var->may_be_unset;
    for (guint i = 0; i < var->reads->len; i++) {
        const Node *read = var->reads->pdata[i];
        const bool matters = flow->home || !ir_reads_final_value(read);
        is_root[read->order] |= matters;
        is_watched |= matters;
        flow->has_unwatched_reads |= !matters;
    }
    if (!is_watched)
        return;
    for (guint i = 0; i < var->writes->len; i++)
        is_root[((const Node *)var->writes->pdata[i])->order] = true;
    flow->elements = arena_array(arena, sizeof(Element));
}

Flows *flows_new(Arena *arena, const Routine *routine, bool *is_root) {
    Flows *flows = ARENA_NEW(arena, Flows, 1);
    flows->routine = routine;
    flows->of_var = ARENA_NEW(arena, Flow, routine->vars->len);
    flows->of_loop = ARENA_NEW(arena, Iterations, routine->nodes->len);
    for (guint i = 0; i < routine->vars->len; i++) {
        const Var *var = routine->vars->pdata[i];
        if (is_local(var))
            watch(&flows->of_var[i], var, arena, is_root);
    }
    return flows;
}

void flows_begin_iteration(Flows *flows, const Node *loop) {
    flows->of_loop[loop->order].began_at = ++flows->clock;
    flows->of_loop[loop->order].count++;
}

// At the variable's next declaration, or at the end of the trace.
static void end_life(Flow *flow, const Var *var) {
    flow->is_read_unset |=
        flow->declared_at > 0 && flow->has_unwatched_reads && flow->set_count < var->size;
}

static void observe_element(Flows *flows, Flow *flow, const Node *node, bool is_masked) {
    const guint index = (guint)node->args[0]->value;
    if (index >= flow->elements->len)
        g_array_set_size(flow->elements, index + 1);
    Element *element = &g_array_index(flow->elements, Element, index);
    const bool is_set = element->set_at > flow->declared_at;
    if (node->op != OP_STORE) {
        flow->is_read_unset |= !is_set;
        while (flow->home && element->set_at < flows->of_loop[flow->home->order].began_at)
            flow->home = loop_inside_scope(node->var, flow->home);
    }
    if (node->op == OP_LOAD) {
        element->read_at = flows->clock;
        return;
    }
    flow->is_overwritten |= flow->read_anywhere || element->read_at > flow->declared_at;
    if (node->op == OP_STORE && !is_masked) {
        flow->set_count += !is_set;
        flow->stores++;
        element->set_at = flows->clock;
    }
}

void flows_observe(Flows *flows, const Node *node, int varying_depth) {
    Flow *flow = node->var ? &flows->of_var[node->var->number] : NULL;
    if (!flow || !flow->elements || node->op == OP_RESERVE)
        return;
    flows->clock++;
    const Node *index = node->args[0];
    if (node->op == OP_DECLARE) {
        end_life(flow, node->var);
        flow->declared_at = flows->clock;
        flow->varying_depth = varying_depth;
        flow->set_count = 0;
        flow->read_anywhere = false;
    } else if (node->op == OP_LOOP || index->is_varying) { // It could be any element.
        flow->home = NULL;
        flow->is_read_unset = true;
        flow->is_overwritten |= node->op != OP_LOAD;
        flow->read_anywhere = true;
    } else if (index->value >= 0 && index->value < (double)node->var->size) {
        observe_element(flows, flow, node, varying_depth > flow->varying_depth);
    }
}

void flows_apply(Flows *flows) {
    for (guint i = 0; i < flows->routine->vars->len; i++) {
        Var *var = flows->routine->vars->pdata[i];
        Flow *flow = &flows->of_var[i];
        if (!flow->elements)
            continue;
        end_life(flow, var);
        var->may_be_unset &= flow->is_read_unset;
        var->is_write_once = !flow->is_overwritten;
        // Not a large array that each iteration uses little of: each would clear its whole adjoint.
        if (flow->home &&
            4 * flow->stores >= (double)var->size * flows->of_loop[flow->home->order].count) {
            ir_unlink(var->declaration);
            ir_link(var->declaration, flow->home->body, flow->home->body->first);
        }
    }
}
