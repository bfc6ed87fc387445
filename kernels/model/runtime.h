// What generated code calls. A varying int is a whole number in a `real`.
#ifndef KILOCHAIN_KERNELS_MODEL_RUNTIME_H
#define KILOCHAIN_KERNELS_MODEL_RUNTIME_H

#include "kernels/math/elementary.h"
#include "kernels/model/model.h"

// Keeps the first cause: later failures usually follow from it.
DEVICE real reject(real rejection, mask fails, int cause) {
    return blend(fails & (rejection == splat(0)), splat(cause), rejection);
}

// NVRTC knows no `__asm__`.
#define COMPILER_FENCE() asm volatile("" ::: "memory")

DEVICE real team_first(real x) { return team_sum(team_rank() == 0 ? x : splat(0)); }

// A check rejects division by zero, but the lane still runs on.
DEVICE int int_quotient(int x, int y) { return y == 0 ? 0 : y == -1 ? -x : x / y; }
DEVICE int int_remainder(int x, int y) { return y == 0 || y == -1 ? 0 : x % y; }
DEVICE double wide_quotient(double x, double y) { return y == 0 ? 0 : trunc(x / y); }
DEVICE double wide_remainder(double x, double y) { return y == 0 ? 0 : fmod(x, y); }

// A lane that is rejected or masked off may hold any index, and must still stay in its array.
DEVICE int lane_index(real index, int l, int size) {
    return lane_of(index, l) >= 0 && lane_of(index, l) < size ? (int)lane_of(index, l) : 0;
}

DEVICE real gather_reals(const double *data, real index, int size) {
    EACH_LANE(index, data[lane_index(index, l, size)]);
}

DEVICE real gather_ints(const int32_t *data, real index, int size) {
    EACH_LANE(index, data[lane_index(index, l, size)]);
}

DEVICE real gather(const real *array, real index, int size) {
    EACH_LANE(index, lane_of(array[SLOT(lane_index(index, l, size))], l));
}

DEVICE void scatter(real *array, real index, int size, real value, mask active) {
    FOR_LANES (l)
        if (lane_of(active, l))
            lane_of(array[SLOT(lane_index(index, l, size))], l) = lane_of(value, l);
}

#endif
