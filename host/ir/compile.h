// From a freshly built routine to generated code. The results live in the routine's arena.
#ifndef KILOCHAIN_IR_COMPILE_H
#define KILOCHAIN_IR_COMPILE_H

#include "host/ir/ir.h"
#include "host/model/code.h"

// Compiles a routine that adds to its target, and its gradient, for a team of 1.
// The progress, which may be NULL, must last until the routine's last compilation.
kc_status ir_compile_density(Routine *routine, const kc_progress *progress, Density *density,
                             kc_error *error);

// Adds the code for larger teams to the density that was compiled from this routine.
kc_status ir_compile_team(Routine *routine, Density *density, kc_error *error);

// In the place of that, splits the density around its products, which it must have.
kc_status ir_compile_split(Routine *routine, ProductPlan plan, bool for_team, Density *density,
                           kc_error *error);

// Compiles a routine that only writes its output.
kc_status ir_compile_generator(Routine *routine, const kc_progress *progress, ModelCode *code,
                               kc_error *error);

#endif
