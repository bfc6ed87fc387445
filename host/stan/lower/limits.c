// Inlining can multiply a short program into more than any stack, memory or C compiler would hold.
#include "host/stan/lower/lower.h"

enum {
    MAX_NODES = 2000000,
    MAX_STEPS = 3000000, // Bounds the work that builds no nodes, as calls of empty functions do.
    MAX_DEPTH = 5000,
    MAX_OPEN_LOOPS = 20, // Each doubles the work of tracing those inside it.
    MEMORY_A_STEP = 128, // What may double. The arena grows by less than is kept spare.
};

void descend(Lowering *l, Location at, int steps) {
    l->steps += steps;
    if (l->build.routine->next_id > MAX_NODES || l->steps > MAX_STEPS)
        lower_fail(l, at,
                   "with its functions written out, the program passes the limit of %d operations "
                   "here",
                   l->steps > MAX_STEPS ? MAX_STEPS : MAX_NODES);
    lower_try(l, growth_add(&l->growth, (size_t)steps * MEMORY_A_STEP, "the program", l->error));
    // What follows an early `return` or `continue` is nested in a branch, though not in the source.
    if (++l->depth > MAX_DEPTH || l->build.block->depth > MAX_DEPTH)
        lower_fail(l, at,
                   "with its functions written out, the program nests more than %d deep here",
                   MAX_DEPTH);
}

void ascend(Lowering *l) { l->depth--; }

void check_open_loops(Lowering *l, Location at) {
    int count = 0;
    for (const Block *block = l->build.block; block->owner; block = block->parent)
        count += block->owner->op == OP_LOOP && is_number(block->owner->args[0], OPEN_COUNT);
    if (count > MAX_OPEN_LOOPS)
        lower_fail(l, at, "`while` loops may nest at most %d deep", MAX_OPEN_LOOPS);
}
