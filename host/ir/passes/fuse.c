// Loop fusion. Vectorised Stan code makes an array in one loop and uses it in the next.
//
//     vector mu
//     for n: mu[n] = a + x[n]         ->   for n: { real mu = a + x[n]; target += f(mu) }
//     for n: target += f(mu[n])
//
// Every statement that touches the array must be a loop of the same count that keeps to its own
// iteration's slice. The loops move down into the last, and the array shrinks to that slice. A loop
// may pass a statement only if neither writes what the other touches, or both only add to it; it
// may join another also where both keep to the same slices.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum { MAX_FUSIONS = 400 }; // Each one surveys the routine again.

// Whether the order of two statements matters to the variable, which the first one touches.
static bool conflicts(const Var *var, const Node *first, const Node *second) {
    const bool second_writes = ir_any_within(var->writes, second);
    if (!second_writes && !(ir_any_within(var->writes, first) && ir_any_within(var->reads, second)))
        return false;
    return !ir_only_adds_to(var, first) || !ir_only_adds_to(var, second);
}

// Whether `first` can move down into `last`, past the statements between them that stay.
static bool can_join(const Routine *routine, const Node *first, const Node *last,
                     GPtrArray *group) {
    FOR_NESTED (node, routine, first) {
        const Var *var = node->var;
        if (!var || var->writes->len == 0 || is_declared_in(var, first))
            continue;
        for (const Node *later = first->next; later != last->next; later = later->next)
            if (conflicts(var, first, later) &&
                !(g_ptr_array_find(group, later, NULL) && ir_slice_length(var, first, later) > 0))
                return false;
    }
    return true;
}

// The loops that touch the array, if that is all that does and they can become one; else NULL.
static GPtrArray *fusible_group(const Routine *routine, const Var *array, Arena *arena) {
    GPtrArray *group = arena_list(arena);
    for (Node *node = array->declaration->next; node; node = node->next) {
        if (!ir_any_within(array->reads, node) && !ir_any_within(array->writes, node))
            continue;
        const Node *first = group->len > 0 ? group->pdata[0] : node;
        if (!is_plain_loop(node) || node->args[0] != first->args[0] ||
            ir_slice_length(array, first, node) == 0)
            return NULL;
        g_ptr_array_add(group, node);
    }
    for (guint i = 0; i + 1 < group->len; i++)
        if (!can_join(routine, group->pdata[i], group->pdata[group->len - 1], group))
            return NULL;
    return group->len > 0 ? group : NULL;
}

static void join(Routine *routine, const GPtrArray *group) {
    Node *last = group->pdata[group->len - 1], *start = last->body->first;
    for (guint k = 0; k + 1 < group->len; k++) {
        Node *loop = group->pdata[k];
        FOR_NESTED (node, routine, loop)
            FOR_ARGS (i, node)
                node->args[i] = node->args[i] == loop ? last : node->args[i];
        while (loop->body->first) {
            Node *node = loop->body->first;
            ir_unlink(node);
            ir_link(node, last->body, start);
        }
        ir_unlink(loop);
    }
}

typedef struct {
    Rewrite rewrite;
    GHashTable *arrays; // Those that shrink. Each is already declared in its loop.
} Shrinking;

static Node *shrink(Rewrite *rewrite, Node *old) {
    if (!g_hash_table_contains(((Shrinking *)rewrite)->arrays, old->var))
        return rewrite_copy(rewrite, old);
    const Node *loop = ir_owner(old->var->declaration);
    Builder *b = &rewrite->build;
    if (old->op == OP_DECLARE) {
        rewrite_copy(rewrite, old);
        Var *slice = old->var->copy;
        slice->is_cell = slice->size == 1;
        slice->declaration->args[0] = slice->is_cell ? ir_unset(b, slice->type) : NULL;
        return NULL;
    }
    Node *index =
        ir_subtract(b, old->args[0]->copy, ir_multiply(b, loop->copy, ir_int(b, old->var->size)));
    if (old->op == OP_LOAD)
        return ir_load(b, old->var->copy, index);
    ir_write(b, old->op, old->var->copy, index, old->args[1]->copy);
    return NULL;
}

// Fuses what it can at the present depth of loops. Returns whether it did.
static bool fuse_round(Routine *routine, int *fusions) {
    g_autoptr(Arena) arena = arena_new();
    Shrinking shrinking = {{.visit = shrink}, arena_map(arena)};
    const GPtrArray *vars = routine->vars;
    for (guint i = 0; i < vars->len && *fusions < MAX_FUSIONS; i++) {
        Var *var = vars->pdata[i];
        if (var->kind != VAR_LOCAL || var->is_cell)
            continue;
        const GPtrArray *group = fusible_group(routine, var, arena);
        if (!group)
            continue;
        Node *loop = group->pdata[group->len - 1];
        var->size = (int64_t)ir_slice_length(var, loop, loop);
        join(routine, group);
        ir_unlink(var->declaration);
        ir_link(var->declaration, loop->body, loop->body->first);
        g_hash_table_add(shrinking.arrays, var);
        ir_survey(routine);
        ++*fusions;
    }
    if (g_hash_table_size(shrinking.arrays) == 0)
        return false;
    ir_rewrite(routine, &shrinking.rewrite);
    return true;
}

void ir_fuse_loops(Routine *routine) {
    for (int fusions = 0; fuse_round(routine, &fusions);)
        ir_simplify(routine, HOIST_CERTAIN, false);
}
