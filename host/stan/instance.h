// A Stan program bound to its data, and the routines that can be lowered from it.
#ifndef KILOCHAIN_STAN_INSTANCE_H
#define KILOCHAIN_STAN_INSTANCE_H

#include "host/ir/ir.h"
#include "host/stan/syntax/ast.h"
#include "kilochain/fit.h"

// It borrows the tree and the data; all else lives in the arena, the routines too.
typedef struct {
    Arena *arena;
    const Ast *ast;
    const kc_progress *progress;
    GPtrArray *constants; // The variables of the data and transformed data blocks.
    GPtrArray *printed;   // The lines that transformed data printed.
} Instance;

// Checks the data against its declarations and runs the transformed data block. The caller has set
// the arena, the tree and the progress.
kc_status instance_bind(Instance *instance, kc_data *data, uint64_t seed, kc_error *error);

// The log density of the unconstrained input, with its Jacobian and without constant terms.
kc_status instance_density(const Instance *instance, Routine **routine, kc_error *error);

typedef struct {
    Routine *routine;
    GPtrArray *inputs;  // Of kc_variable: the parameters.
    GPtrArray *outputs; // Of kc_variable, in the order of the routine's output.
} Generator;

// From an unconstrained input, every variable that a draw reports. Or, if `predicts`, from the
// parameters as a fit holds them, the generated quantities alone.
kc_status instance_generator(const Instance *instance, bool predicts, Generator *generator,
                             kc_error *error);

#endif
