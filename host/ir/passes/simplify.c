// Simplifies what goes through memory, on top of the builder's algebra.
//
//     a[i] = u                  a[i] = u
//     s = s + a[i] * b[j]  ->   s += u * b[j]     (and b[j] is loaded before the loop over i)
//
// All of it rests on last_change(), which finds the one write that could have last touched a
// variable. A load takes that write's value only if the write is sure to have run and has the same
// index node. Two loads are one only if they have the same last change, and a load never leaves the
// block that holds it.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

// What last changed the variable, as an access sees it: the latest write before it, or else the
// innermost loop around it that has a write, which an earlier iteration may have made.
static Node *last_change(const Node *access) {
    const GPtrArray *writes = access->var->writes;
    Node *write = ir_last_until(writes, access->order - 1);
    for (Node *loop = ir_loop_around(access); loop && !is_within(write, loop);
         loop = ir_loop_around(loop))
        if (ir_any_within(writes, loop))
            return loop;
    return write;
}

// The value that the element at the access's index holds just before it, or NULL if unknown.
static Node *known_value(Builder *b, const Node *access) {
    const Node *change = last_change(access);
    if (change->op == OP_LOOP || !ir_encloses(change->block, access->block))
        return NULL;
    if (change->op == OP_DECLARE)
        return change->args[0] ? change->args[0]->copy : NULL;
    if (change->args[0]->copy != access->args[0]->copy)
        return NULL;
    if (change->op == OP_STORE)
        return change->args[1]->copy;
    Node *before = known_value(b, change);
    return before ? ir_add(b, before, change->args[1]->copy) : NULL;
}

static Node *simplify_load(Builder *b, const Node *load) {
    Node *known = known_value(b, load);
    if (known)
        return known;
    const Node *change = last_change(load);
    const Block *floor = load->block; // As far out as the load may go.
    while (floor->owner != change && (change->order < floor->start || change->order > floor->end))
        floor = floor->parent;
    return ir_load_version(b, load->var->copy, load->args[0]->copy, 1 + change->order, floor->copy);
}

// For x[i] = x[i] + e, returns e. An accumulation needs no tape, and its order does not matter.
static Node *increment_of(Builder *b, const Node *store) {
    const Node *value = store->args[1];
    const int sides = value->op == OP_ADD ? 2 : value->op == OP_SUBTRACT ? 1 : 0;
    for (int side = 0; side < sides; side++) {
        const Node *load = value->args[side];
        Node *other = value->args[1 - side]->copy;
        if (load->op == OP_LOAD && load->var == store->var &&
            load->args[0]->copy == store->args[0]->copy && last_change(load) == last_change(store))
            return value->op == OP_ADD ? other : ir_unary(b, OP_NEGATE, other);
    }
    return NULL;
}

typedef struct {
    Node *inside, *outside; // The sums of the terms that change in the loop, and of the rest.
    int steps_left;
} Terms;

static void sort_terms(Builder *b, Terms *terms, Node *node, bool is_negated) {
    const bool is_inside = node->block == b->block;
    if (is_inside && terms->steps_left-- > 0 && (node->op == OP_ADD || node->op == OP_SUBTRACT)) {
        sort_terms(b, terms, node->args[0], is_negated);
        sort_terms(b, terms, node->args[1], is_negated != (node->op == OP_SUBTRACT));
        return;
    }
    Node **sum = is_inside ? &terms->inside : &terms->outside;
    *sum = ir_binary(b, is_negated ? OP_SUBTRACT : OP_ADD, *sum, node);
}

// Adds the terms of a sum that its loop does not change once, times the count, before the loop.
static void accumulate(Builder *b, const Node *old, Node *value) {
    Var *var = old->var;
    const Node *loop = ir_owner(old);
    if (b->is_relaxed && var->is_cell && var->type == TYPE_REAL && loop && loop->op == OP_LOOP &&
        !loop->var && loop->copy->args[0]->low > 0 && ir_only_adds_to(var, loop)) {
        Terms terms = {ir_real(b, 0), ir_real(b, 0), .steps_left = 32};
        sort_terms(b, &terms, value, false);
        if (!is_number(terms.outside, 0)) {
            Builder before = *b;
            before.block = b->block->parent;
            ir_add_to(&before, var->copy, NULL,
                      ir_multiply(&before, terms.outside, loop->copy->args[0]));
            value = terms.inside;
        }
    }
    ir_add_to(b, var->copy, old->args[0]->copy, value);
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    if (old->op == OP_LOAD && is_local(old->var))
        return simplify_load(b, old);
    Node *increment = old->op == OP_ADD_TO                        ? old->args[1]->copy
                      : old->op == OP_STORE && is_local(old->var) ? increment_of(b, old)
                                                                  : NULL;
    if (!increment)
        return rewrite_copy(rewrite, old);
    accumulate(b, old, increment);
    return NULL;
}

void ir_simplify(Routine *routine, Hoisting hoisting, bool is_relaxed) {
    // Removing a branch or a store lets more be forwarded, so repeat while the routine shrinks.
    for (guint size = G_MAXUINT; routine->nodes->len < size;) {
        size = routine->nodes->len;
        Rewrite rewrite = {{.hoisting = hoisting, .is_relaxed = is_relaxed}, visit};
        ir_rewrite(routine, &rewrite);
        ir_remove_dead_code(routine);
    }
}
