// The log density and its gradient at given points. Include it after the generated code.
#ifndef KILOCHAIN_KERNELS_MODEL_EVALUATE_H
#define KILOCHAIN_KERNELS_MODEL_EVALUATE_H

#include "kernels/model/rows.h"

KERNEL(evaluate_density, EvaluateArgs) {
    const ModelRows *rows = &args->rows;
    const Workspace workspace = workspace_of(rows, block);
    const int64_t end = block_start(rows, block + 1);
    for (int64_t first = block_start(rows, block); first < end; first += LANES) {
        load_rows(rows, first, workspace.input);
        real rejection;
        const real lp =
            model_gradient(&workspace.model, workspace.input, workspace.output, &rejection);
        FOR_LANES (l) {
            if (!has_row(rows, first, l))
                continue;
            const int64_t row = row_of(rows, first, l);
            FOR_TEAM (i, rows->output_size)
                args->gradients[row * rows->output_size + i] =
                    lane_of(workspace.output[SLOT(i)], l);
            if (team_rank() == 0) {
                args->lp[row] = lane_of(lp, l);
                args->rejections[row] = lane_of(rejection, l);
            }
        }
    }
}

#endif
