#include "host/ir/passes/activity.h"

#include "host/ir/passes/derivatives.h"
#include "host/ir/passes/passes.h"

static bool becomes_active(const Activity *active, const Node *node) {
    // Even a store of data has work in the reverse pass: it clears the element's adjoint.
    if ((node->op == OP_LOAD || node->op == OP_STORE) && active->of_var[node->var->number])
        return true;
    if (node->op == OP_CHECK || is_piecewise_constant(node->op) ||
        (node->type != TYPE_REAL && !node->var))
        return false;
    FOR_ARGS (i, node) {
        const Node *arg = node->args[i];
        if (arg->type == TYPE_REAL && !is_constant(arg) && active->of_node[arg->order])
            return true;
    }
    return false;
}

Activity find_activity(Arena *arena, const Routine *routine) {
    const Activity active = {ARENA_NEW(arena, bool, routine->nodes->len),
                             ARENA_NEW(arena, bool, routine->vars->len)};
    active.of_var[routine->input->number] = true;
    if (routine->products)
        active.of_var[routine->products->number] = true;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_NODES (node, routine) {
            if (active.of_node[node->order] || !becomes_active(&active, node))
                continue;
            has_changed = true;
            if (node->var)
                active.of_var[node->var->number] = true;
            for (const Node *outer = node; outer; outer = ir_owner(outer))
                active.of_node[outer->order] = true;
        }
    }
    return active;
}

// Relaxed arithmetic makes x / y into x * (1 / y), which may be off in its last bit. An active
// value is almost never on a threshold where that matters, but a ratio of counts often is:
// 49 * (1 / 98.0) is less than 0.5.
void ir_keep_ratios_exact(Routine *routine) {
    g_autoptr(Arena) arena = arena_new();
    const Activity active = find_activity(arena, routine);
    FOR_NODES (node, routine)
        if (node->op == OP_DIVIDE && !active.of_node[node->order])
            node->op = OP_RATIO;
}
