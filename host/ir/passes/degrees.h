// How the iterations of a sum depend on their data.
//
// Each data value of an iteration is a feature or a part of its key. Given the key, everything that
// the loop adds up is a polynomial in the features, of degree 2 at most.
#ifndef KILOCHAIN_IR_PASSES_DEGREES_H
#define KILOCHAIN_IR_PASSES_DEGREES_H

#include "host/ir/ir.h"

typedef struct {
    bool *is_feature, *is_key; // [order]
    int *of_node;              // [order]
    int *of_var;               // [var] For those that the loop declares.
    int highest;               // Of all that it adds to the variables outside it.
} Degrees;

Degrees degrees_new(Arena *arena, const Routine *routine);

// Fills the degrees of the loop's nodes. Needs ir_find_varying. Returns false unless the loop only
// adds to what is outside it, and some of its iterations could have the same key.
bool find_degrees(Degrees *degrees, const Routine *routine, const Node *loop);

// Constants, and all that is outside the loop, have degree 0.
int degree_of(const Degrees *degrees, const Node *node, const Node *loop);

#endif
