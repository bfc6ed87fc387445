// The values that each draw reports, a draw in each lane. Include it after the generated code.
#ifndef KILOCHAIN_KERNELS_MODEL_GENERATE_H
#define KILOCHAIN_KERNELS_MODEL_GENERATE_H

#include "kernels/model/rows.h"
#include "kernels/random/philox.h"

KERNEL(generate_draws, GenerateArgs) {
    const ModelRows *rows = &args->rows;
    const Workspace workspace = workspace_of(rows, block);
    for (int64_t first = rows->first_row + block * LANES; first < rows->end_row;
         first += rows->blocks * LANES) {
        load_rows(rows, first, workspace.input);
        Random random[WIDTH];
        FOR_LANES (l) {
            const int64_t row = row_of(rows, first, l);
            random[l] = random_stream(args->seed, RANDOM_GENERATED, (uint32_t)(row / args->draws),
                                      (uint32_t)(row % args->draws));
        }
        real rejection;
        model_generate(&workspace.model, workspace.input, workspace.output, &rejection, random);
        for (int64_t i = 0; i < rows->output_size; i++) {
            const mask is_lost = (rejection != splat(0)) & splat_mask(i >= args->first_generated);
            const real value = blend(is_lost, splat(NAN), workspace.output[SLOT(i)]);
            FOR_LANES (l)
                if (has_row(rows, first, l))
                    args->columns[i * args->length + row_of(rows, first, l)] = lane_of(value, l);
        }
        FOR_LANES (l)
            if (has_row(rows, first, l))
                args->rejections[row_of(rows, first, l)] = lane_of(rejection, l);
    }
}

#endif
