// The derivative of each primitive.
#ifndef KILOCHAIN_IR_PASSES_DERIVATIVES_H
#define KILOCHAIN_IR_PASSES_DERIVATIVES_H

#include "host/ir/build.h"

// Gives the reverse pass a value of the forward pass. Asking may put it on a tape.
typedef struct {
    Node *(*get)(void *context, Node *forward);
    void *context;
} Primals;

// Whether the operation's derivative is zero wherever it has one.
bool is_piecewise_constant(Op op);

// The node's adjoint times its derivative by one of its args, or NULL where there is no rule.
Node *pull_back(Builder *b, Primals primals, Node *node, int arg, Node *adjoint);

#endif
