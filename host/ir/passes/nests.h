// Numbers the iterations of a nest of loops, as the elements of an array with a dimension for each.
//
// The nest is the loops around a node, out to but without `outer`, or all of them if that is NULL.
// Each is given room for its longest run.
#ifndef KILOCHAIN_IR_PASSES_NESTS_H
#define KILOCHAIN_IR_PASSES_NESTS_H

#include "host/ir/build.h"

double nest_size(const Node *node, const Node *outer);

// The number of the current iteration: in a trace, and as code in a rewrite.
double nest_position(const Node *node, const Node *outer);
Node *nest_index(Builder *b, const Node *node, const Node *outer);

#endif
