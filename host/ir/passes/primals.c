#include "host/ir/passes/primals.h"

#include "host/ir/rewrite.h"

// A tape costs a store, a load and cache, which is about this many additions.
enum { TAPE_COST = 4, NEVER = 1000 };

bool tape_is_joint(const Tape *tape, const Block *block) {
    return !block->owner || tape->of_node[block->owner->order].is_joint;
}

Block *tape_reverse_block(const Tape *tape, const Block *block) {
    if (tape_is_joint(tape, block))
        return block->copy;
    return tape->of_node[block->owner->order].reverse[block == block->owner->otherwise];
}

// Whether the reverse pass would load what the forward pass did.
static bool is_stable(const Tape *tape, const Node *load) {
    const Var *var = load->var;
    return !is_local(var) || (tape_is_joint(tape, var->declaration->block) &&
                              (var->is_write_once || ir_reads_final_value(load)));
}

static int recomputation_cost(Tape *tape, const Node *node) {
    Reversal *reversal = &tape->of_node[node->order];
    if (reversal->cost > 0)
        return reversal->cost - 1;
    const bool is_possible = node->op == OP_LOAD ? is_stable(tape, node) : op_is_pure(node->op);
    int cost = !is_possible ? NEVER : node->type == TYPE_REAL ? op_info(node->op)->cost : 0;
    // What comes from an outer block is cheap to have, even from a tape: that is a shorter one.
    FOR_ARGS (i, node)
        if (node->args[i]->block == node->block && cost < NEVER)
            cost += recomputation_cost(tape, node->args[i]);
    reversal->cost = cost + 1;
    return cost;
}

// The entry for this iteration, counted from the nearest joint block, in either pass.
static Node *entry_index(Tape *tape, const Block *block, bool is_forward) {
    Builder *b = tape->build;
    if (tape_is_joint(tape, block))
        return ir_int(b, 0);
    Node *owner = block->owner, *outer = entry_index(tape, block->parent, is_forward);
    if (owner->op != OP_LOOP)
        return outer;
    Node *counter = is_forward ? owner->copy : tape_primal(tape, owner);
    return ir_add(b, ir_multiply(b, outer, ir_constant(b, TYPE_INT, owner->high + 1)), counter);
}

Node *tape_carry(Tape *tape, const Block *block, Node *value) {
    if (tape_is_joint(tape, block) || is_constant(value))
        return value;
    double entries = 1;
    const Node *blamed = NULL; // The outermost loop, but a `while` before any `for`.
    const Block *joint = block;
    for (; !tape_is_joint(tape, joint); joint = joint->parent) {
        const Node *owner = joint->owner;
        if (owner->op != OP_LOOP)
            continue;
        entries *= owner->high + 1;
        blamed = !blamed || !blamed->var || owner->var ? owner : blamed;
    }

    Builder *b = tape->build;
    const Var prototype = {.kind = VAR_TAPE,
                           .type = MAX(value->type, TYPE_INT),
                           .loop = blamed ? blamed->site : NULL,
                           .is_cell = entries == 1,
                           .size = (int64_t)MIN(entries, 0x1p50)};
    Var *var = ir_declare_at(b, joint->copy, joint->copy->first, prototype);
    Block *here = b->block;
    b->block = block->copy;
    ir_store(b, var, var->is_cell ? NULL : entry_index(tape, block, true), value);
    b->block = tape_reverse_block(tape, block);
    Node *loaded = ir_convert(
        b, ir_load(b, var, var->is_cell ? NULL : entry_index(tape, block, false)), value->type);
    b->block = here;
    return loaded;
}

static Node *recompute(Tape *tape, const Node *old) {
    Node *args[MAX_ARGS] = {0};
    FOR_ARGS (i, old)
        args[i] = tape_primal(tape, old->args[i]);
    Builder *b = tape->build;
    Block *here = b->block;
    b->block = tape_reverse_block(tape, old->block);
    Node *value =
        old->op == OP_LOAD ? ir_load(b, old->var->copy, args[0]) : rebuild_op(b, old, args);
    b->block = here;
    return value;
}

Node *tape_primal(void *context, Node *old) {
    Tape *tape = context;
    if (is_constant(old) || tape_is_joint(tape, old->op == OP_LOOP ? old->body : old->block))
        return old->copy;
    Reversal *reversal = &tape->of_node[old->order];
    if (!reversal->primal)
        reversal->primal = recomputation_cost(tape, old) <= TAPE_COST
                               ? recompute(tape, old)
                               : tape_carry(tape, old->block, old->copy);
    return reversal->primal;
}
