// Unroll and jam: takes several iterations of a loop through its inner loops together.
//
//     for n:                           for n by 4:
//       for k: s += x[n, k] * b[k]  ->   for k: { s0 += x[n, k] * b[k]; ... s3 += x[n + 3, k] *
//       b[k] }
//
// A dot product is one long chain of dependent additions, as is an exponential, and its gradient a
// load and a store for each product. Four rows give the processor four chains, and share those
// loads and stores. The iterations must meet only in sums (see is_unordered), and the inner loops
// must have the same count in each.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum { ROWS = 4, LEAST_COUNT = 4 * ROWS, MOST_NODES = 150, MOST_INNER_NODES = 14 };

// Whether the loop's iterations touch the variable in ways whose order does not matter.
static bool is_unordered(const Var *var, const Node *loop) {
    return is_declared_in(var, loop) || !ir_any_within(var->writes, loop) ||
           ir_only_adds_to(var, loop) || ir_slice_length(var, loop, loop) > 0;
}

static bool should_jam(const Routine *routine, const Node *loop) {
    if (!is_plain_loop(loop) || loop->args[0]->number < LEAST_COUNT ||
        loop->end - loop->order > MOST_NODES)
        return false;
    bool has_long_chain = false;
    FOR_NESTED (node, routine, loop) {
        if (node->op == OP_LOOP && node != loop) {
            if (!is_plain_loop(node) || ir_owner(node) != loop)
                return false;
            has_long_chain |= node->end - node->order <= MOST_INNER_NODES;
        }
        has_long_chain |= node->op == OP_EXP;
        if (node->var && !is_unordered(node->var, loop))
            return false;
    }
    return has_long_chain;
}

// What each of the rows has made of the loop's nodes and variables.
typedef struct {
    const Node *loop;
    Node **nodes; // [row][order - loop's]
    Var **vars;   // Likewise, by declaration.
} Copies;

static int64_t slot_of(const Copies *copies, int row, const Node *node) {
    return (int64_t)row * (copies->loop->end - copies->loop->order + 1) + node->order -
           copies->loop->order;
}

// Makes the `copy` of all that the statement uses that of this row.
static void switch_to_row(const Copies *copies, const Routine *routine, const Node *statement,
                          int row) {
    FOR_NESTED (node, routine, statement) {
        FOR_ARGS (i, node)
            if (is_within(node->args[i], copies->loop) && !is_within(node->args[i], statement))
                node->args[i]->copy = copies->nodes[slot_of(copies, row, node->args[i])];
        Var *var = node->var;
        if (var && is_declared_in(var, copies->loop))
            var->copy = copies->vars[slot_of(copies, row, var->declaration)];
    }
}

static void jam_block(Rewrite *rewrite, const Copies *copies, const Block *block) {
    Builder *b = &rewrite->build;
    FOR_CHILDREN (node, block) {
        Node *inner = node->op == OP_LOOP ? ir_open_loop(b, node->args[0]) : NULL;
        for (int row = 0; row < ROWS; row++) {
            if (!inner)
                switch_to_row(copies, b->routine, node, row);
            copies->nodes[slot_of(copies, row, node)] = inner ? inner : rewrite_copy(rewrite, node);
            if (node->op == OP_DECLARE)
                copies->vars[slot_of(copies, row, node)] = node->var->copy;
        }
        if (inner) {
            jam_block(rewrite, copies, node->body);
            ir_close(b);
        }
    }
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    if (!should_jam(b->routine, old))
        return rewrite_copy(rewrite, old);
    const int64_t count = (int64_t)old->args[0]->number, slots = ROWS * (old->end - old->order + 1);
    g_autofree Node **nodes = g_new0(Node *, slots);
    g_autofree Var **vars = g_new0(Var *, slots);
    const Copies copies = {old, nodes, vars};
    Node *first = ir_multiply(b, ir_open_loop(b, ir_int(b, count / ROWS)), ir_int(b, ROWS));
    for (int row = 0; row < ROWS; row++)
        nodes[slot_of(&copies, row, old)] = ir_add(b, first, ir_int(b, row));
    jam_block(rewrite, &copies, old->body);
    ir_close(b);
    if (count % ROWS > 0) {
        old->copy =
            ir_add(b, ir_open_loop(b, ir_int(b, count % ROWS)), ir_int(b, count - count % ROWS));
        rewrite_block(rewrite, old->body);
        ir_close(b);
    }
    return NULL;
}

void ir_jam_loops(Routine *routine) { ir_rewrite(routine, &(Rewrite){.visit = visit}); }
