// The passes. Each takes a surveyed routine and leaves it surveyed; compile.c gives their order.
#ifndef KILOCHAIN_IR_PASSES_PASSES_H
#define KILOCHAIN_IR_PASSES_PASSES_H

#include "host/ir/build.h"
#include "host/ir/interpret.h"

// Forwards stores to loads, shares equal loads, hoists invariant work and removes dead code.
void ir_simplify(Routine *routine, Hoisting hoisting, bool is_relaxed);

void ir_remove_dead_code(Routine *routine);

// Runs the nodes marked in is_root[order] and the data that they depend on, in the interpreter. The
// marks are overwritten. Needs ir_find_varying.
kc_status ir_trace(Routine *routine, bool *is_root, Observer observer, kc_error *error);

// Marks what may differ between chains. Everything else is data.
void ir_find_varying(Routine *routine);

// Whether varying control lies between a variable's declaration and this write to it.
bool ir_is_masked(const Node *write);

// Turns each loop whose count varies into an open loop with a varying stop flag.
void ir_open_varying_loops(Routine *routine);

// On what varies and has no evident bound. Passing one is a rejection.
typedef struct {
    int64_t iterations, size;
} Limits;

// Does now all that depends on data alone: checks it, sizes the arrays, and replaces its results
// with tables. The limits are raised where the routine has large arrays.
kc_status ir_specialise(Routine *routine, Limits limits, kc_error *error);

// Shields from relaxed arithmetic the divisions that do not depend on the position smoothly.
void ir_keep_ratios_exact(Routine *routine);

// Makes sums that only feed the target add to it directly.
void ir_sink_sums(Routine *routine);

// Computes a dear function of an indexed value once for each index, instead of for each use.
void ir_memoise(Routine *routine);

// Makes the logarithms that a loop adds to the target one logarithm of their product.
void ir_multiply_under_logs(Routine *routine);

// Visits each term of a sum in the block that nothing else uses, with its constant multiple.
typedef void TermVisitor(void *context, const Node *term, double weight);
void ir_visit_terms(const Node *sum, const Block *block, double weight, TermVisitor *visit,
                    void *context);

// Merges the loops that make and use an array, where that leaves no need for the array.
void ir_fuse_loops(Routine *routine);

// Replaces sums over rows of data with shorter sums over their sufficient statistics.
kc_status ir_collapse_sums(Routine *routine, kc_error *error);

// Takes several iterations of a loop through its inner loops together.
void ir_jam_loops(Routine *routine);

// Writes out short loops, and splits small arrays with constant indices into cells.
void ir_unroll(Routine *routine);

// Adds the reverse pass, which writes the target's gradient to the output.
kc_status ir_differentiate(Routine *routine, kc_error *error);

// Shares independent loops out over a team.
kc_status ir_form_team(Routine *routine, kc_error *error);
void ir_place_barriers(Routine *routine);

// The multiple of the loop's counter in an index.
double ir_stride(const Node *index, const Node *loop);

// If iteration i of both loops keeps to slice i of the variable, the length of a slice; else 0.
double ir_slice_length(const Var *var, const Node *first, const Node *second);

// How often the node runs in one call, roughly, and how much work it is in all, in additions.
double ir_executions(const Node *node);
double ir_work(const Routine *routine, const Node *node);

// Makes a routine that may run long look, every millisecond or so, whether it has been cancelled.
// Returns whether it is such a routine.
bool ir_place_polls(Routine *routine);

// Cuts blocks of thousands of nodes into stages that a C compiler can take one at a time.
void ir_cut_into_stages(Routine *routine, bool for_team);

#endif
