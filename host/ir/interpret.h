// The interpreter. It evaluates transformed data, and traces the part of a routine that depends on
// data alone: there it leaves varying nodes unevaluated and takes both arms of varying branches.
#ifndef KILOCHAIN_IR_INTERPRET_H
#define KILOCHAIN_IR_INTERPRET_H

#include "host/ir/ir.h"

typedef struct Interpreter Interpreter;

// A trace puts this first in its own structure. Every field but the arena may be left zero.
struct Interpreter {
    Arena *arena;
    Random random;
    GPtrArray *printed; // Receives each line that the program prints.
    const kc_progress *progress;

    // Called after each node that is not skipped; for a loop, also before each iteration.
    void (*after)(Interpreter *self, Node *node);
    void (*before_iteration)(Interpreter *self, Node *loop);
    // Called for a check that fails in a varying branch, where it might never be reached.
    void (*may_fail)(Interpreter *self, Node *check);

    int varying_depth; // The number of varying branches around the current node.

    // Private.
    GString *line;
    uint64_t iterations;
    kc_error *error;
};

// Runs the block, leaving each node's value in the node and each variable's in its `values`.
kc_status ir_interpret(Interpreter *interpreter, Block *block, kc_error *error);

// Runs a routine that no pass has touched, on this input. The results are in the `values` of its
// output and its target.
kc_status ir_evaluate(Interpreter *interpreter, Routine *routine, const double *input,
                      kc_error *error);

#endif
