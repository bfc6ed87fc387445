// The interpreter. It evaluates transformed data, and traces the part of a routine that depends on
// data alone: there it leaves varying nodes unevaluated and takes both arms of varying branches.
#ifndef KILOCHAIN_IR_INTERPRET_H
#define KILOCHAIN_IR_INTERPRET_H

#include "host/ir/ir.h"

// What a trace tells a pass. Any of the functions may be NULL.
typedef struct {
    void *context;
    // After each node that is not skipped, with the number of varying branches around it.
    void (*after)(void *context, Node *node, int varying_depth);
    void (*before_iteration)(void *context, Node *loop);
    // For a check that fails in a varying branch, where it might never be reached.
    void (*may_fail)(void *context, Node *check);
} Observer;

// Every field but the arena may be left zero.
typedef struct {
    Arena *arena;
    Random random;
    GPtrArray *printed; // Receives each line that the program prints.
    const kc_progress *progress;

    Observer observer;

    // Private.
    int varying_depth;
    GString *line;
    uint64_t iterations;
    kc_error *error;
} Interpreter;

// Runs the block, leaving each node's value in the node and each variable's in its `values`.
kc_status ir_interpret(Interpreter *interpreter, Block *block, kc_error *error);

// Runs a routine that no pass has touched, on this input. The results are in the `values` of its
// output and its target.
kc_status ir_evaluate(Interpreter *interpreter, Routine *routine, const double *input,
                      kc_error *error);

#endif
