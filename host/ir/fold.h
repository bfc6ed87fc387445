// The builder's algebra. Unless the builder is relaxed, it keeps the rounding of real arithmetic,
// but for small constant powers and the sign of a zero.
#ifndef KILOCHAIN_IR_FOLD_H
#define KILOCHAIN_IR_FOLD_H

#include "host/ir/build.h"

// The simplest node that equals the prototype, a pure operation whose args have their right types.
Node *fold(Builder *b, Node prototype);

// Sets a new node's low and high from its args'.
void find_bounds(Node *node);

#endif
