// The values that each draw reports, a draw in each lane. Include it after the generated code.
#ifndef KILOCHAIN_KERNELS_MODEL_GENERATE_H
#define KILOCHAIN_KERNELS_MODEL_GENERATE_H

#include "kernels/model/rows.h"
#include "kernels/random/philox.h"

// Stores the first `count` lanes, each at its offset. All of them in a row, as usual, is one
// instruction.
DEVICE void store_lanes(double *column, const int64_t *offsets, int count, real value) {
    if (count == WIDTH && offsets[WIDTH - 1] - offsets[0] == WIDTH - 1) {
        double *to = column + offsets[0];
        FOR_LANES (l)
            to[l] = lane_of(value, l);
        return;
    }
    for (int l = 0; l < count; l++)
        column[offsets[l]] = lane_of(value, l);
}

KERNEL(generate_draws, GenerateArgs) {
    const ModelRows *rows = &args->rows;
    const Workspace workspace = workspace_of(rows, block);
    const int64_t end = block_start(rows, block + 1), length = args->chains * args->capacity;
    for (int64_t first = block_start(rows, block); first < end; first += LANES) {
        load_rows(rows, first, workspace.input);
        Random random[WIDTH];
        int64_t offsets[WIDTH];
        FOR_LANES (l) {
            const int64_t chain = row_of(rows, first, l) / args->draws;
            const int64_t draw = row_of(rows, first, l) % args->draws;
            random[l] = random_stream(args->seed, RANDOM_GENERATED, (uint32_t)chain,
                                      (uint32_t)(args->first_draw + draw));
            offsets[l] = chain * args->capacity + draw;
        }
        real rejection;
        model_generate(&workspace.model, workspace.input, workspace.output, &rejection, random);
        const int64_t row = first + first_lane();
        const int count = (int)min_index(rows->end_row - row, WIDTH);
        const mask is_rejected = rejection != splat(0);
        for (int64_t i = 0; i < rows->output_size; i++) {
            const mask is_lost = is_rejected & splat_mask(i >= args->first_generated);
            if (args->places[i] >= 0)
                store_lanes(args->table + args->places[i] * length, offsets, count,
                            blend(is_lost, splat(NAN), workspace.output[SLOT(i)]));
        }
        for (int l = 0; l < count; l++)
            args->rejections[row + l] = lane_of(rejection, l);
    }
}

#endif
