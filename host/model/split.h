// Gradients for many points at once, of a density that is split around large matrix products.
// kernels/model/split.h describes the stages.
#ifndef KILOCHAIN_MODEL_SPLIT_H
#define KILOCHAIN_MODEL_SPLIT_H

#include "host/model/code.h"

// What is quickest for products of this size.
// $KILOCHAIN_PRODUCTS overrides it: fused, cached, library, or library:ROWS for a block's rows.
ProductPlan split_plan(const DeviceTraits *traits, ProductSize size);

typedef struct Splitter Splitter;

// Compiles the kernels, and takes from the arena memory for up to `points` at once. It stays
// bounded however many they are.
kc_status splitter_open(Device *device, Arena *arena, const SplitDensity *split, int64_t points,
                        const kc_progress *progress, Splitter **splitter, kc_error *error);

// Queues the evaluation of the points whose numbers are in chosen[count], on the device.
void splitter_evaluate(const Splitter *splitter, SplitPoints points, const int32_t *chosen,
                       int64_t count);

#endif
