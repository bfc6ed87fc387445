// How a device's threads share out the chains of a model.
#ifndef KILOCHAIN_MODEL_SHAPE_H
#define KILOCHAIN_MODEL_SHAPE_H

#include "host/base/rounding.h"
#include "host/model/code.h"

// One warp a tile, several, or a block a chain. The team is 1 unless the density has code for one.
// $KILOCHAIN_SHAPE, such as 32x4 or 1x128, overrides the choice on a device that has teams.
TileShape model_shape(const Density *density, const DeviceTraits *traits, int64_t chains);

// Whether lone warps wait for room on the device, so that each should use fewer registers.
bool is_crowded(TileShape shape, const DeviceTraits *traits, int64_t chains);

static inline const ModelCode *model_code(const Density *density, TileShape shape) {
    return shape.team > 1 ? &density->team : &density->solo;
}

static inline int64_t tile_count(TileShape shape, int64_t chains) {
    return divide_up(chains, shape.lanes);
}

#endif
