// Where each variable of a finished routine lives.
#ifndef KILOCHAIN_IR_LAYOUT_H
#define KILOCHAIN_IR_LAYOUT_H

#include "host/ir/ir.h"
#include "host/model/code.h"

typedef struct {
    bool is_automatic; // A C array, which the compiler may keep in registers.
    int64_t offset;    // In its data buffer, or its part of the workspace.
} Place;

// Fills the code's data and workspace sizes, and returns places[var]. Needs ir_find_varying.
kc_status ir_lay_out(const Routine *routine, bool for_team, ModelCode *code, Place **places,
                     kc_error *error);

#endif
