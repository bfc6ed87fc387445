// Writes a finished routine as C for both devices, in the terms of kernels/model/.
//
// Data is scalar C and what varies is lanes. A varying branch runs under a mask if any lane takes
// it, and the mask guards its writes by selection: a product with zero would let NaN through.
#ifndef KILOCHAIN_IR_EMIT_H
#define KILOCHAIN_IR_EMIT_H

#include "host/ir/ir.h"
#include "host/model/code.h"

// A routine with a target becomes model_gradient or model_rows, and one without it model_generate.
// The code lives in the routine's arena. No text of the user's enters the source.
kc_status ir_emit(Routine *routine, bool for_team, ModelCode *code, kc_error *error);

#endif
