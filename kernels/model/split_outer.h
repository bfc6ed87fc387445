// The first and last stages of a split density (see split.h). Include it after the outer density.
//
// Its input is the position and then the adjoints of what it passes; its output is the gradient and
// then the values that it passes.
#ifndef KILOCHAIN_KERNELS_MODEL_SPLIT_OUTER_H
#define KILOCHAIN_KERNELS_MODEL_SPLIT_OUTER_H

#include "kernels/model/split_tables.h"

DEVICE real sum_of_parts(const LaneTable *table, int parts, int columns, int column, int slot) {
    real sum = splat(0);
    for (int part = 0; part < parts; part++)
        sum += *lanes_in(table, part * columns + column, slot);
    return sum;
}

DEVICE void load_positions(const OuterArgs *args, int column, real *input) {
    const SplitLayout *layout = &args->layout;
    FOR_LANES (l) {
        const int point = args->chosen[min_index(column + l, args->count - 1)];
        FOR_TEAM (i, layout->dimension)
            lane_of(input[SLOT(i)], l) = *entry_in(&args->points.positions, point, i);
    }
    FOR_TEAM (j, layout->vector_slots + layout->scalar_slots)
        input[SLOT(layout->dimension + j)] = splat(0);
}

DEVICE void pass_values(const OuterArgs *args, int column, const real *passed) {
    const SplitLayout *layout = &args->layout;
    FOR_TEAM (j, layout->vector_slots)
        *lanes_in(&args->exchange.vectors, column, j) = passed[SLOT(j)];
    FOR_TEAM (j, layout->scalar_slots)
        *lanes_in(&args->exchange.scalars, column, j) = passed[SLOT(layout->vector_slots + j)];
}

DEVICE void load_adjoints(const OuterArgs *args, int column, real *adjoints) {
    const Exchange *e = &args->exchange;
    const int vector_slots = args->layout.vector_slots;
    FOR_TEAM (j, vector_slots)
        adjoints[SLOT(j)] =
            sum_of_parts(&e->vector_adjoints, e->vector_parts, e->columns, column, j);
    FOR_TEAM (j, args->layout.scalar_slots)
        adjoints[SLOT(vector_slots + j)] =
            sum_of_parts(&e->sums, e->parts, e->columns, column, SUM_SCALAR_ADJOINTS + j);
}

DEVICE void store_results(const OuterArgs *args, int column, real lp, real rejection,
                          const real *gradient) {
    const Exchange *e = &args->exchange;
    const SplitPoints *points = &args->points;
    lp += sum_of_parts(&e->sums, e->parts, e->columns, column, SUM_LP);
    for (int part = 0; part < e->parts; part++) {
        const real cause = *lanes_in(&e->sums, part * e->columns + column, SUM_REJECTION);
        rejection = blend(rejection == splat(0), cause, rejection);
    }
    lp = blend(rejection == splat(0), lp, splat(-INFINITY));
    for (int l = 0; l < WIDTH && column + l < args->count; l++) {
        const int point = args->chosen[column + l];
        FOR_TEAM (i, args->layout.dimension)
            *entry_in(&points->gradients, point, i) = lane_of(gradient[SLOT(i)], l);
        if (team_rank() == 0) {
            *entry_in(&points->lp, point, 0) = lane_of(lp, l);
            *entry_in(&points->rejections, point, 0) = lane_of(rejection, l);
        }
    }
}

KERNEL(split_outer, OuterArgs) {
    const SplitLayout *layout = &args->layout;
    const int64_t slots = layout->dimension + layout->vector_slots + layout->scalar_slots;
    const int column = (int)block * LANES + first_lane();
    real *input = tile_view(args->work + block * (2 * slots + args->work_slots) * LANES);
    real *output = input + SLOT(slots), rejection;
    const ModelContext model = {args->data, output + SLOT(slots)};
    if (args->has_adjoints)
        load_adjoints(args, column, input + SLOT(layout->dimension));
    else
        load_positions(args, column, input);
    team_sync();
    const real lp = model_gradient(&model, input, output, &rejection);
    if (args->has_adjoints)
        store_results(args, column, lp, rejection, output);
    else
        pass_values(args, column, output + SLOT(layout->dimension));
}

#endif
