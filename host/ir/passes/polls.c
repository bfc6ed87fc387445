// Makes long loops look whether they have been cancelled, so that Ctrl-C stops any routine.
//
//     for i < 1000000000        for i < 1000000000
//       s = sin(s)         ->     if i % 32768 == 0: poll
//                                 s = sin(s)
//
// A routine that is sure to be quick gets no poll, nor does a short loop in one that is not, so the
// hot loops stay as they were. A poll that finds the flag set returns at once: breaking out of a
// loop would leave the reverse pass with indices on its tapes that were never written.
#include <math.h>

#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

// In additions, which take at most a nanosecond or two each.
static const double LONG_ROUTINE = 1e7, BETWEEN_POLLS = 1e6;

// The most that the block can take in one run. Fills of_iteration[order] for its loops.
static double most_work(const Block *block, double *of_iteration) {
    double work = 0;
    FOR_CHILDREN (node, block) {
        work += MAX(op_info(node->op)->cost, 1);
        if (node->op == OP_LOOP) {
            of_iteration[node->order] = 1 + most_work(node->body, of_iteration);
            work += (node->high + 1) * of_iteration[node->order];
        } else if (node->op == OP_IF && !node->is_rare) {
            work += most_work(node->body, of_iteration) + most_work(node->otherwise, of_iteration);
        }
    }
    return work;
}

typedef struct {
    Rewrite rewrite;
    const double *of_iteration; // [order]
} Polling;

// A launch is sized by the last one, when such a loop may have happened to end at once.
static bool has_varying_stop(const Node *loop) { return loop->var && loop->var->is_varying; }

static Node *visit(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    const double work = ((Polling *)rewrite)->of_iteration[old->order];
    if (old->op != OP_LOOP || ((old->high + 1) * work < BETWEEN_POLLS && !has_varying_stop(old)))
        return rewrite_copy(rewrite, old);
    Node *loop = rewrite_open_loop(rewrite, old, old->args[0]->copy);
    Node *period = ir_constant(b, TYPE_INT, exp2(ceil(log2(fmax(BETWEEN_POLLS / work, 1)))));
    Node *phase = ir_binary(b, OP_REMAINDER, loop, period);
    ir_open_if(b, ir_binary(b, OP_EQUAL, phase, ir_int(b, 0)));
    ir_effect(b, (Node){.op = OP_POLL});
    ir_close(b);
    rewrite_block(rewrite, old->body);
    ir_close(b);
    return loop;
}

bool ir_place_polls(Routine *routine) {
    g_autofree double *of_iteration = g_new0(double, routine->nodes->len + 1);
    bool may_run_long = most_work(routine->body, of_iteration) >= LONG_ROUTINE;
    ir_find_varying(routine);
    FOR_NODES (node, routine)
        may_run_long |= node->op == OP_LOOP && has_varying_stop(node);
    if (may_run_long)
        ir_rewrite(routine, &((Polling){{.visit = visit}, of_iteration}).rewrite);
    return may_run_long;
}
