// How values flow through the elements of local variables, as a trace observes it. With the data
// known this is exact, where an analysis of the indices could only guess.
//
//     vector v                          for n:
//     for n:                       ->     vector v      (whose adjoint then needs no tape)
//       v[1] = f(n); use(v[1])            v[1] = f(n); use(v[1])
//
// What varies is taken at its worst: a store under a varying branch may not have set its element
// but may have overwritten it, and a varying index may be any element.
#ifndef KILOCHAIN_IR_PASSES_FLOW_H
#define KILOCHAIN_IR_PASSES_FLOW_H

#include "host/ir/ir.h"

typedef struct Flows Flows;

// Marks in is_root[order] the accesses that the trace must show to flows_observe.
Flows *flows_new(Arena *arena, const Routine *routine, bool *is_root);

void flows_observe(Flows *flows, const Node *node, int varying_depth);
void flows_begin_iteration(Flows *flows, const Node *loop);

// Sets each variable's may_be_unset and is_write_once, and moves the declaration of one that
// carries nothing from iteration to iteration into its loop. Nodes keep their surveyed orders.
void flows_apply(Flows *flows);

#endif
