// Running generated code on rows of input, outside a sampler.
#ifndef KILOCHAIN_MODEL_ROWS_H
#define KILOCHAIN_MODEL_ROWS_H

#include "host/model/code.h"
#include "kernels/model/launch.h"

// Compiles the code with a kernel's header, such as "kernels/model/evaluate.h". It refuses code
// whose workspace for one tile would not fit. The progress may be NULL.
kc_status model_compile_with(Device *device, const ModelCode *code, const char *header,
                             TileShape shape, const kc_progress *progress, Program **program,
                             kc_error *error);

// Gives rows, whose sizes and end are set, their blocks and workspace.
void model_allocate_rows(Device *device, Arena *arena, const ModelCode *code, TileShape shape,
                         ModelRows *rows);

#endif
