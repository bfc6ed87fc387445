// What is active: what depends on the position smoothly, and so has an adjoint.
//
// This is less than what varies. `exp(x)` is active; `floor(x)` and `x > 0` only vary.
#ifndef KILOCHAIN_IR_PASSES_ACTIVITY_H
#define KILOCHAIN_IR_PASSES_ACTIVITY_H

#include "host/ir/ir.h"

typedef struct {
    bool *of_node; // [order] A loop or branch is active if a node in it is.
    bool *of_var;  // [var]
} Activity;

Activity find_activity(Arena *arena, const Routine *routine);

#endif
