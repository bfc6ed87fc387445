#include "host/ir/passes/nests.h"

double nest_size(const Node *node, const Node *outer) {
    const Node *loop = ir_loop_around(node);
    return loop == outer ? 1 : nest_size(loop, outer) * (loop->high + 1);
}

double nest_position(const Node *node, const Node *outer) {
    const Node *loop = ir_loop_around(node);
    return loop == outer ? 0 : nest_position(loop, outer) * (loop->high + 1) + loop->value;
}

Node *nest_index(Builder *b, const Node *node, const Node *outer) {
    const Node *loop = ir_loop_around(node);
    if (loop == outer)
        return ir_int(b, 0);
    Node *start = nest_index(b, loop, outer);
    return ir_add(b, ir_multiply(b, start, ir_constant(b, TYPE_INT, loop->high + 1)), loop->copy);
}
