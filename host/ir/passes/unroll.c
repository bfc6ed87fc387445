// Writes out short loops, and splits small arrays into cells.
//
//     for k < 2: v[k] = f(k)   ->   v0 = f(0); v1 = f(1)
//
// With constant indices a small vector becomes registers, and work on one of its elements can leave
// the loops around it. A loop must have a constant count and no stop flag, and an array no index
// but constants in range. Long written-out code compiles slowly, so both are capped.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum {
    MAX_UNROLLED_COUNT = 4,
    MAX_UNROLLED_NODES = 160,
    MAX_SPLIT_SIZE = 16,
    HOT_EXECUTIONS = 16, // Code that runs less often than this is not worth making longer.
    ROUNDS = 4,          // Unrolling a loop can make the counts of those inside it constant.
};

static bool should_unroll(const Node *loop) {
    const Node *count = loop->args[0];
    if (!is_plain_loop(loop) || count->number > MAX_UNROLLED_COUNT)
        return false;
    const double nodes = count->number * (loop->end - loop->order);
    return count->number == 1 ||
           nodes * (ir_executions(loop) >= HOT_EXECUTIONS ? 1 : 4) <= MAX_UNROLLED_NODES;
}

static bool has_inner_candidate(const Routine *routine, const Node *loop) {
    FOR_NESTED (node, routine, loop)
        if (node != loop && node->op == OP_LOOP && should_unroll(node))
            return true;
    return false;
}

typedef struct {
    Rewrite rewrite;
    bool *is_chosen; // [node]
} Unrolling;

static Node *unroll_loop(Rewrite *rewrite, Node *old) {
    if (!((Unrolling *)rewrite)->is_chosen[old->order])
        return rewrite_copy(rewrite, old);
    for (int i = 0; i < (int)old->args[0]->number; i++) {
        old->copy = ir_int(&rewrite->build, i);
        rewrite_block(rewrite, old->body);
    }
    return NULL;
}

// Unrolls the innermost candidates, so that the size of the loops around them is then known.
static bool unroll_innermost(Routine *routine) {
    g_autofree bool *is_chosen = g_new0(bool, routine->nodes->len + 1);
    bool any = false;
    FOR_NODES (node, routine) {
        is_chosen[node->order] =
            node->op == OP_LOOP && should_unroll(node) && !has_inner_candidate(routine, node);
        any |= is_chosen[node->order];
    }
    if (any)
        ir_rewrite(routine, &((Unrolling){{.visit = unroll_loop}, is_chosen}).rewrite);
    return any;
}

typedef struct {
    Rewrite rewrite;
    Var ***cells; // [var][element], for the arrays that are split.
} Splitting;

static bool has_constant_indices(const GPtrArray *accesses) {
    for (guint i = 0; i < accesses->len; i++) {
        const Node *node = accesses->pdata[i], *index = node->args[0];
        if (node->op != OP_DECLARE &&
            !(is_constant(index) && index->number >= 0 && index->number < (double)node->var->size))
            return false;
    }
    return true;
}

static Node *split_array(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    Var *var = old->var;
    Var ***cells = var ? &((Splitting *)rewrite)->cells[var->number] : NULL;
    if (old->op == OP_DECLARE && var && !var->is_cell && var->size <= MAX_SPLIT_SIZE &&
        has_constant_indices(var->reads) && has_constant_indices(var->writes)) {
        *cells = ARENA_NEW(b->routine->arena, Var *, var->size);
        for (int i = 0; i < var->size; i++) {
            (*cells)[i] = ir_cell(b, var->type, ir_unset(b, var->type));
            (*cells)[i]->is_write_once = var->is_write_once;
        }
        return NULL;
    }
    if (!cells || !*cells)
        return rewrite_copy(rewrite, old);
    Var *cell = (*cells)[(int)old->args[0]->number];
    if (old->op == OP_LOAD)
        return ir_load(b, cell, NULL);
    ir_write(b, old->op, cell, NULL, old->args[1]->copy);
    return NULL;
}

void ir_unroll(Routine *routine) {
    for (int round = 0; round < ROUNDS && unroll_innermost(routine); round++)
        ir_remove_dead_code(routine);
    g_autofree Var ***cells = g_new0(Var **, routine->vars->len);
    ir_rewrite(routine, &((Splitting){{.visit = split_array}, cells}).rewrite);
}
