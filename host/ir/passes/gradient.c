// Reverse-mode differentiation of structured code (Griewank and Walther, Evaluating Derivatives).
//
//     for n: target += sin(x[n])   ->   for n: { target += sin(x[n]); output[n] += cos(x[n]) }
//
// Each active variable has a shadow of the same size for its adjoint, and the output is the
// position's shadow. In general the reverse pass follows the whole forward pass, with its loops run
// backward and its values from primals.h. But the target's adjoint is 1 from the start, so a loop
// or branch whose only result is added to the target is differentiated where it stands, an
// iteration at a time, as above. is_terminal() says when that is sound.
#include "host/ir/passes/activity.h"
#include "host/ir/passes/derivatives.h"
#include "host/ir/passes/passes.h"
#include "host/ir/passes/primals.h"
#include "host/ir/rewrite.h"

typedef struct {
    Node *sum;   // Of the contributions to its adjoint from its own block,
    Var *cell;   // and from nested ones.
    Node *trips; // The iterations that a loop with a stop flag ran.
} Adjoint;

typedef struct {
    Rewrite rewrite;
    Tape tape;
    Activity active;
    Adjoint *of_node;  // [order]
    Var **shadows;     // [var]
    const Node *stuck; // An operation with no derivative.
} Gradient;

static bool is_active(const Gradient *g, const Node *node) {
    return node && !is_constant(node) && g->active.of_node[node->order];
}

// Whether the statement's reverse pass can run at once: it adds only to the target, and nothing
// later changes what it reads, which would mix up the adjoints of the two values.
static bool is_terminal(const Gradient *g, const Node *statement) {
    FOR_NESTED (node, g->rewrite.build.routine, statement) {
        const Var *var = node->var;
        if (!var || !is_local(var) || !g->active.of_var[var->number] ||
            is_within(var->declaration, statement))
            continue;
        if (node->op != OP_LOAD || !(var->is_write_once || ir_reads_final_value(node)))
            return false;
    }
    return true;
}

static void declare_shadow(Gradient *g, const Var *var) {
    Builder *b = &g->rewrite.build;
    if (!g->active.of_var[var->number])
        return;
    Node *size = ir_int(b, var->size), *zero = ir_real(b, 0);
    g->shadows[var->number] =
        var->is_cell ? ir_cell(b, TYPE_REAL, zero) : ir_array(b, TYPE_REAL, size);
    if (!var->is_cell)
        ir_fill(b, g->shadows[var->number], size, zero);
}

// Adds to the adjoint of `value`, on behalf of its user.
static void contribute(Gradient *g, const Node *user, const Node *value, Node *amount) {
    Builder *b = &g->rewrite.build;
    Adjoint *adjoint = &g->of_node[value->order];
    if (user->block == value->block) {
        adjoint->sum = adjoint->sum ? ir_add(b, adjoint->sum, amount) : amount;
        return;
    }
    if (!adjoint->cell) {
        Block *block = tape_reverse_block(&g->tape, value->block);
        adjoint->cell =
            ir_declare_at(b, block, block->first, (Var){.type = TYPE_REAL, .is_cell = true});
    }
    ir_add_to(b, adjoint->cell, NULL, amount);
}

static void reverse_value(Gradient *g, Node *node) {
    Builder *b = &g->rewrite.build;
    const Adjoint *parts = &g->of_node[node->order];
    const bool is_product = node->op == OP_LOAD && node->var->kind == VAR_PRODUCTS;
    if (!parts->sum && !parts->cell && !is_product)
        return;
    Node *adjoint = parts->cell ? ir_load(b, parts->cell, NULL) : ir_real(b, 0);
    adjoint = parts->sum ? ir_add(b, adjoint, parts->sum) : adjoint;
    if (node->op == OP_LOAD) {
        Node *index = tape_primal(&g->tape, node->args[0]);
        if (is_product)
            ir_store(b, node->var, index, adjoint);
        else
            ir_add_to(b, g->shadows[node->var->number], index, adjoint);
        return;
    }
    FOR_ARGS (i, node) {
        if (node->args[i]->type != TYPE_REAL || !is_active(g, node->args[i]))
            continue;
        Node *amount = pull_back(b, (Primals){tape_primal, &g->tape}, node, i, adjoint);
        if (amount)
            contribute(g, node, node->args[i], amount);
        else
            g->stuck = node;
    }
}

static void reverse_write(Gradient *g, Node *node) {
    Builder *b = &g->rewrite.build;
    Node *value = node->args[node->op == OP_DECLARE ? 0 : 1];
    Node *adjoint = ir_real(b, 1);
    if (node->var->kind != VAR_TARGET) {
        Var *shadow = g->shadows[node->var->number];
        Node *index = node->op == OP_DECLARE ? NULL : tape_primal(&g->tape, node->args[0]);
        adjoint = ir_load(b, shadow, index);
        if (node->op == OP_STORE) // What the element held before has had no effect yet.
            ir_store(b, shadow, index, ir_real(b, 0));
    }
    if (is_active(g, value))
        contribute(g, node, value, adjoint);
}

static void reverse_statements(Gradient *g, const Block *block);

static void reverse_block(Gradient *g, const Block *block) {
    Node *owner = block->owner;
    g->tape.of_node[owner->order].reverse[block == owner->otherwise] = g->rewrite.build.block;
    FOR_CHILDREN (node, block)
        if (node->op == OP_DECLARE)
            declare_shadow(g, node->var);
    reverse_statements(g, block);
}

static void reverse_loop(Gradient *g, Node *loop) {
    Builder *b = &g->rewrite.build;
    Node *count = loop->var ? tape_carry(&g->tape, loop->block, g->of_node[loop->order].trips)
                            : tape_primal(&g->tape, loop->args[0]);
    Node *reversed = ir_open_loop(b, count);
    reversed->high = MIN(reversed->high, loop->high);
    g->tape.of_node[loop->order].primal =
        ir_subtract(b, ir_subtract(b, count, ir_int(b, 1)), reversed);
    reverse_block(g, loop->body);
    ir_close(b);
}

static void reverse_if(Gradient *g, Node *branch) {
    Builder *b = &g->rewrite.build;
    ir_open_if(b, tape_primal(&g->tape, branch->args[0]));
    reverse_block(g, branch->body);
    ir_else(b);
    reverse_block(g, branch->otherwise);
    ir_close(b);
}

static void reverse_statements(Gradient *g, const Block *block) {
    for (Node *node = block->last; node; node = node->previous) {
        if (!is_active(g, node) || g->tape.of_node[node->order].is_joint)
            continue;
        if (node->op == OP_LOOP)
            reverse_loop(g, node);
        else if (node->op == OP_IF)
            reverse_if(g, node);
        else if (is_write(node) || node->op == OP_DECLARE)
            reverse_write(g, node);
        else
            reverse_value(g, node);
    }
}

static void joint_block(Gradient *g, Block *block) {
    rewrite_block(&g->rewrite, block);
    reverse_statements(g, block);
}

static Node *joint_statement(Gradient *g, Node *old) {
    Builder *b = &g->rewrite.build;
    g->tape.of_node[old->order].is_joint = true;
    Node *copy = old->op == OP_LOOP ? rewrite_open_loop(&g->rewrite, old, old->args[0]->copy)
                                    : ir_open_if(b, old->args[0]->copy);
    joint_block(g, old->body);
    if (old->op == OP_IF) {
        ir_else(b);
        joint_block(g, old->otherwise);
    }
    ir_close(b);
    return copy;
}

// The forward pass of a loop that may end early, counting the iterations to reverse.
static Node *counted_loop(Gradient *g, Node *old) {
    Builder *b = &g->rewrite.build;
    Var *trips = ir_declare_at(b, b->block, NULL,
                               (Var){.kind = VAR_TAPE, .type = TYPE_INT, .is_cell = true});
    Node *loop = rewrite_open_loop(&g->rewrite, old, old->args[0]->copy);
    ir_store(b, trips, NULL, ir_add(b, loop, ir_int(b, 1)));
    rewrite_block(&g->rewrite, old->body);
    ir_close(b);
    g->of_node[old->order].trips = ir_load(b, trips, NULL);
    return loop;
}

static Node *forward(Rewrite *rewrite, Node *old) {
    Gradient *g = (Gradient *)rewrite;
    const bool is_in_joint_block = tape_is_joint(&g->tape, old->block);
    if (old->body && is_active(g, old)) {
        if (is_in_joint_block && is_terminal(g, old))
            return joint_statement(g, old);
        if (old->var)
            return counted_loop(g, old);
    }
    if (old->op == OP_DECLARE && is_in_joint_block)
        declare_shadow(g, old->var);
    return rewrite_copy(rewrite, old);
}

kc_status ir_differentiate(Routine *routine, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    Gradient g = {
        .rewrite = {.visit = forward},
        .tape = {&g.rewrite.build, ARENA_NEW(arena, Reversal, routine->nodes->len)},
        .active = find_activity(arena, routine),
        .of_node = ARENA_NEW(arena, Adjoint, routine->nodes->len),
        .shadows = ARENA_NEW(arena, Var *, routine->vars->len),
    };
    g.shadows[routine->input->number] = routine->output;

    Block *old = ir_restart(routine);
    Builder *b = &g.rewrite.build;
    *b = ir_builder(routine);
    b->is_relaxed = true;
    if (!routine->products)
        ir_fill(b, routine->output, ir_int(b, routine->output->size), ir_real(b, 0));
    joint_block(&g, old);
    ir_survey(routine);
    if (g.stuck)
        return FAIL(error, KC_BAD_INPUT, "the gradient of %s is not supported",
                    op_info(g.stuck->op)->name);
    return KC_OK;
}
