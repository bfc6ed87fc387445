// The vectors of one chain, whose length is the constant DIMENSION.
//
// Chains take different paths through their trees, so here a `real` holds WIDTH consecutive
// elements of one chain, a pack, instead of one element of WIDTH chains. The last pack is padded
// with zeros. On a GPU a pack is one element and the two layouts are the same.
//
// A chain's crew is the threads that keep its vectors: the whole team where a tile is one chain,
// and otherwise only the team's first member, because lanes that diverge cannot meet at a barrier.
// Each of the crew touches only its own packs, and all hold the same scalars.
#ifndef KILOCHAIN_KERNELS_NUTS_VECTORS_H
#define KILOCHAIN_KERNELS_NUTS_VECTORS_H

#include "kernels/portable.h"

enum {
    PACKS = DIMENSION > 0 ? (DIMENSION + WIDTH - 1) / WIDTH : 1,
    VECTOR_SLOTS = PACKS * WIDTH, // Of a tile, for one vector of each chain.
    CREW = LANES == 1 ? TEAM : 1,
};

DEVICE bool is_crew(void) { return team_rank() < CREW; }
DEVICE int crew_rank(void) { return CREW > 1 ? team_rank() : 0; }

DEVICE void crew_sync(void) {
    if (CREW > 1)
        team_sync();
}

// The sum of all elements, from each thread's sum of packs.
DEVICE double crew_sum(real packs) { return sum_lanes(CREW > 1 ? team_sum(packs) : packs); }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define FOR_PACKS(j)                                                                               \
    FEW_AT_ONCE for (int64_t j = SLOT(crew_rank()); j < SLOT(PACKS); j += SLOT(CREW))
#define FOR_ELEMENTS(i) FEW_AT_ONCE for (int i = crew_rank(); i < DIMENSION; i += CREW)
#define FOR_SHARE(i, count) FEW_AT_ONCE FOR_TEAM (i, count)
#define FOR_UNROLLED(k, count) UNROLL for (int k = 0; k < (count); k++)
// NOLINTEND(bugprone-macro-parentheses)

#define ELEMENT(vector, i) ((double *)(vector))[SLOT(i)]

// Vector `number` of the chain in this thread's lane l.
DEVICE real *vector_in(real *tile, int number, int l) {
    return tile + SLOT((int64_t)number * VECTOR_SLOTS + l * PACKS);
}

DEVICE void clear_vector(real *vector) {
    FOR_PACKS (j)
        vector[j] = splat(0);
}

DEVICE void copy_vector(real *to, const real *from) {
    FOR_PACKS (j)
        to[j] = from[j];
}

DEVICE void swap_vectors(real *a, real *b) {
    FOR_PACKS (j) {
        const real kept = a[j];
        a[j] = b[j];
        b[j] = kept;
    }
}

DEVICE double squared_length(const real *vector) {
    real sum = splat(0);
    FOR_PACKS (j)
        sum += vector[j] * vector[j];
    return crew_sum(sum);
}

DEVICE void write_row(double *RESTRICT row, const real *vector) {
    FOR_ELEMENTS (i)
        row[i] = ELEMENT(vector, i);
}

#endif
