// How the iterations of a loop step through an array.
//
// Iteration i keeps to slice i if each index is s * i + r, with r from 0 to s - 1. The bounds on a
// sum are the sums of its terms' bounds, so that holds of r just when the whole index is known to
// lie from 0 to s * count - 1.
#include "host/ir/passes/passes.h"

// This relies on the builder's canonical form of a sum.
double ir_stride(const Node *index, const Node *loop) {
    if (index == loop)
        return 1;
    if (index->op == OP_MULTIPLY)
        return index->args[0] == loop && is_constant(index->args[1]) ? index->args[1]->number : 0;
    if (index->op != OP_ADD && index->op != OP_SUBTRACT)
        return 0;
    const double second = ir_stride(index->args[1], loop);
    return ir_stride(index->args[0], loop) + (index->op == OP_ADD ? second : -second);
}

// Narrows *stride to the length of the slice that each iteration keeps to, or to 0 if none.
static void narrow_stride(const GPtrArray *accesses, const Node *loop, double *stride) {
    FOR_ACCESSES (access, accesses, loop) {
        const bool has_index = access->op != OP_DECLARE && access->op != OP_LOOP;
        const Node *index = access->args[0];
        const double own = has_index ? ir_stride(index, loop) : 0;
        const bool fits = own > 0 && index->low >= 0 && index->high < own * (loop->high + 1);
        *stride = fits && (*stride < 0 || *stride == own) ? own : 0;
    }
}

double ir_slice_length(const Var *var, const Node *first, const Node *second) {
    double stride = -1;
    narrow_stride(var->reads, first, &stride);
    narrow_stride(var->writes, first, &stride);
    narrow_stride(var->reads, second, &stride);
    narrow_stride(var->writes, second, &stride);
    return MAX(stride, 0);
}
