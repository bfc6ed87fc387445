// What the lowering of the data blocks shares with that of the blocks after them.
#ifndef KILOCHAIN_STAN_LOWER_BLOCKS_H
#define KILOCHAIN_STAN_LOWER_BLOCKS_H

#include "host/stan/instance.h"
#include "host/stan/lower/lower.h"

// A variable of the data or of the transformed data.
typedef struct {
    const Stmt *declaration;
    int64_t dims[KC_MAX_RANK];
    double *values; // The last index varies fastest.
} Constant;

// A lowering into a new routine, with no variables yet.
Lowering lowering_new(const Instance *instance, kc_error *error);

// definitions.c. It is called before any variable is in scope.
void check_definitions(Lowering *l);

// Binds the constant's name in the current scope, which is then the data scope.
const Value *bind_constant(Lowering *l, const Constant *constant);

// Starts a block of the program. What earlier blocks declared can no longer be assigned to.
void begin_section(Lowering *l, Section section);

// Lowers the current block's statements and then checks its variables' constraints.
void lower_section(Lowering *l);

// The declarations at the top of the current block.
GPtrArray *section_declarations(Lowering *l);

#endif
