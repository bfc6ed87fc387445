// What the host and kernels/nuts/fed.h share.
#ifndef KILOCHAIN_KERNELS_NUTS_FEED_H
#define KILOCHAIN_KERNELS_NUTS_FEED_H

#include "kernels/nuts/args.h"

// The slots of a tile's workspace. The vector is a position on its way out and a gradient on its
// way in. With its padding and some scratch it takes FED_VECTORS times the slots of one.
enum { FED_LP, FED_REJECTION, FED_VECTOR, FED_VECTORS = 2 };

typedef struct {
    NutsArgs nuts;
    uint8_t *is_busy; // [chain]
} OfferArgs;

#endif
