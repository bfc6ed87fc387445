// Random variates for one chain. Each reads the same numbers from its stream on every device, and
// returns promptly, with NaN, when given NaN.
#ifndef KILOCHAIN_KERNELS_RANDOM_VARIATES_H
#define KILOCHAIN_KERNELS_RANDOM_VARIATES_H

#include "kernels/random/continuous.h"
#include "kernels/random/discrete.h"

#endif
