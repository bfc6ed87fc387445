// Whole-number division that rounds up.
#ifndef KILOCHAIN_BASE_ROUNDING_H
#define KILOCHAIN_BASE_ROUNDING_H

#include <stdint.h>

// The fewest parts of this size that hold so many things.
static inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

static inline int64_t round_up(int64_t count, int64_t multiple) {
    return divide_up(count, multiple) * multiple;
}

#endif
