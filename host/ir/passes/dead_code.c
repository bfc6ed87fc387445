// Finds what a set of nodes depends on, to remove the rest or to leave it out of a trace.
//
// A node needs its args and the loops and branches around it, and a load needs every write to its
// variable, wherever that is. So nothing is dropped on a guess about indices or order.
#include "host/ir/passes/passes.h"

typedef struct {
    bool data_only;
    bool *needs_node, *needs_var;
    GPtrArray *pending;
} Slice;

static void need(Slice *slice, Node *node) {
    if (node && node->block && !slice->needs_node[node->order]) {
        slice->needs_node[node->order] = true;
        g_ptr_array_add(slice->pending, node);
    }
}

static void need_writes(Slice *slice, const Var *var) {
    if (!var || slice->needs_var[var->number] || (slice->data_only && var->is_varying))
        return;
    slice->needs_var[var->number] = true;
    for (guint i = 0; i < var->writes->len; i++)
        need(slice, var->writes->pdata[i]);
}

static void propagate(Slice *slice) {
    while (slice->pending->len > 0) {
        Node *node = g_ptr_array_steal_index_fast(slice->pending, slice->pending->len - 1);
        need(slice, ir_owner(node));
        need_writes(slice, node->var);
        FOR_ARGS (i, node)
            if (!(slice->data_only && node->args[i]->is_varying))
                need(slice, node->args[i]);
    }
}

// Extends needs_node[order] to all that the marked nodes depend on.
static void complete(Routine *routine, bool *needs_node, bool data_only) {
    g_autoptr(Arena) arena = arena_new();
    Slice slice = {data_only, needs_node, ARENA_NEW(arena, bool, routine->vars->len),
                   arena_list(arena)};
    FOR_NODES (node, routine)
        if (needs_node[node->order])
            g_ptr_array_add(slice.pending, node);
    // An array's size matters once the array does, and may itself need another array.
    while (slice.pending->len > 0) {
        propagate(&slice);
        FOR_NODES (node, routine)
            if (node->op == OP_RESERVE && slice.needs_var[node->var->number])
                need(&slice, node);
    }
}

static bool has_effect(const Node *node) {
    if (node->op == OP_LOAD) // Even a product that is unused must be replaced by its adjoint.
        return node->var->kind == VAR_PRODUCTS;
    return node->op == OP_CHECK || node->op == OP_INDEX || node->op == OP_PRINT ||
           node->op == OP_TEAM_SYNC || (is_write(node) && !is_local(node->var));
}

void ir_remove_dead_code(Routine *routine) {
    g_autofree bool *is_live = g_new0(bool, routine->nodes->len + 1);
    FOR_NODES (node, routine)
        is_live[node->order] = has_effect(node);
    complete(routine, is_live, false);
    FOR_NODES (node, routine)
        if (!is_live[node->order])
            ir_unlink(node);
    ir_survey(routine);
}

kc_status ir_trace(Routine *routine, bool *is_root, Observer observer, kc_error *error) {
    complete(routine, is_root, true);
    FOR_NODES (node, routine)
        node->is_skipped = !is_root[node->order];
    Interpreter interpreter = {
        .arena = routine->arena, .progress = routine->progress, .observer = observer};
    return ir_interpret(&interpreter, routine->body, error);
}
