// A normal belief about STATES states, with its covariance kept as U D U' (Bierman, "Factorization
// Methods for Discrete Sequential Estimation", 1977). No variance is ever subtracted from another,
// so a vague start such as 1e7 I loses no digits, and zero variances are exact.
//
// The loops skip zeros, which makes a step quadratic in the states for trends, seasons and
// regressions. A skipped operation would have changed nothing, so no lane depends on another.
#ifndef KILOCHAIN_KERNELS_DLM_BELIEF_H
#define KILOCHAIN_KERNELS_DLM_BELIEF_H

#include "kernels/dlm/args.h"
#include "kernels/random/lanes.h"

#ifndef STATES
#define STATES PREBUILT_STATES
#endif

// Unrolling and inlining keep a small model in registers.
#if STATES <= 4
#define OVER_STATES UNROLL
#define STEP ALWAYS_INLINE
#else
#define OVER_STATES KEEP_ROLLED
#define STEP COLD
#endif
// NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a name to declare.
#define FOR_STATES(i, first, end) OVER_STATES for (int i = (first); i < (end); i++)

// A GPU sets a kernel's stack aside for every thread that it could hold, a quarter of a million of
// them. So a large model's matrices are views of the tile's scratch, where PLACE must put each.
#if STATES <= 16
#define CELLS(count) real at[count]
#define CELL(i) (i)
#define PLACE(matrix, view) ((void)(view))
#else
#define CELLS(count) real *at
#define CELL(i) SLOT(i)
#define PLACE(matrix, view) ((matrix).at = (view))
#endif
#define ENTRY(factor, i, j) (factor)->at[CELL(FACTOR_AT(i, j))]

enum { FACTOR_SIZE = FACTOR_AT(0, STATES) };

typedef struct {
    real at[STATES];
} Vector;

typedef struct {
    CELLS(FACTOR_SIZE);
} Factor;

typedef struct {
    CELLS(SQUARE(STATES));
} Square;

typedef struct {
    Vector mean;
    Factor factor;
} Belief;

DEVICE void store_belief(real *view, const Belief *belief) {
    FOR_STATES (i, 0, STATES)
        view[SLOT(i)] = belief->mean.at[i];
    FOR_STATES (i, 0, FACTOR_SIZE)
        view[SLOT(STATES + i)] = belief->factor.at[CELL(i)];
}

DEVICE void load_belief(const real *view, Belief *belief) {
    FOR_STATES (i, 0, STATES)
        belief->mean.at[i] = view[SLOT(i)];
    FOR_STATES (i, 0, FACTOR_SIZE)
        belief->factor.at[CELL(i)] = view[SLOT(STATES + i)];
}

// 1 / variance, or 0 for a variance that is as good as none.
DEVICE real precision_or_zero(real variance) {
    return blend(variance > 1e-290, 1 / variance, splat(0));
}

DEVICE real dot(const double *weights, const Vector *x) {
    real sum = splat(0);
    FOR_STATES (i, 0, STATES)
        sum += weights[i] * x->at[i];
    return sum;
}

// weights' U, into every `stride`-th of the sums.
ALWAYS_INLINE void weigh_into(const double *weights, const Factor *factor, real *RESTRICT sums,
                              int stride) {
    FOR_STATES (j, 0, STATES)
        sums[j * stride] = splat(weights[j]);
    FOR_STATES (i, 0, STATES)
        if (weights[i] != 0)
            FOR_STATES (j, i + 1, STATES)
                sums[j * stride] += weights[i] * ENTRY(factor, i, j);
}

STEP void weigh_columns(const double *weights, const Factor *factor, Vector *RESTRICT sums) {
    weigh_into(weights, factor, sums->at, 1);
}

// Adds variance * column column', by Givens rotations without square roots (Gentleman, 1973). The
// column is zero after element `last`, and is used up.
STEP void add_column(Factor *RESTRICT factor, Vector *RESTRICT column, int last, real variance) {
    FOR_STATES (back, STATES - 1 - last, STATES) {
        const int j = STATES - 1 - back;
        const real pivot = column->at[j], before = ENTRY(factor, j, j);
        if (!any_lane(pivot * variance != 0))
            continue;
        const real after = before + variance * pivot * pivot, inverse = precision_or_zero(after);
        const real kept = blend((after > before) & (inverse > 0), before * inverse, splat(1));
        const real added = variance * pivot * inverse;
        FOR_STATES (i, 0, j) {
            const real old = ENTRY(factor, i, j);
            ENTRY(factor, i, j) = kept * old + added * column->at[i];
            column->at[i] -= pivot * old;
        }
        ENTRY(factor, j, j) = after;
        variance *= kept;
        if (!any_lane(variance > 0)) // The column has filled an empty place.
            return;
    }
}

// Moves the belief through x' = G x + w, where w[i] has the variance noise[i]. `spare` is a
// view of scratch for a Square.
STEP void advance(Belief *belief, const double *transition, const Vector *noise, real *spare) {
    const Vector mean = belief->mean;
    Vector variances; // D.
    Square product;   // G U, by rows.
    PLACE(product, spare);
    FOR_STATES (i, 0, STATES) {
        belief->mean.at[i] = dot(transition + i * STATES, &mean);
        weigh_into(transition + i * STATES, &belief->factor, &product.at[CELL(i * STATES)],
                   CELL(1));
        variances.at[i] = ENTRY(&belief->factor, i, i);
    }
    FOR_STATES (i, 0, FACTOR_SIZE)
        belief->factor.at[CELL(i)] = splat(0);
    FOR_STATES (j, 0, STATES) {
        Vector column;
        FOR_STATES (i, 0, STATES)
            column.at[i] = product.at[CELL(i * STATES + j)];
        add_column(&belief->factor, &column, STATES - 1, variances.at[j]);
    }
    FOR_STATES (j, 0, STATES) {
        if (!any_lane(noise->at[j] > 0))
            continue;
        Vector unit;
        FOR_STATES (i, 0, STATES)
            unit.at[i] = splat(i == j);
        add_column(&belief->factor, &unit, j, noise->at[j]);
    }
}

// Bierman's update for an observation, with noise of this variance, whose weights give `sums`.
// Returns the variance of its prediction, and sets how far a unit of surprise moves the mean.
STEP real narrow(Factor *RESTRICT factor, const Vector *sums, real variance,
                 Vector *RESTRICT gain) {
    real inverse = precision_or_zero(variance);
    FOR_STATES (j, 0, STATES) {
        const real sum = sums->at[j], own = ENTRY(factor, j, j);
        const real pull = own * sum, lean = sum * inverse, total = variance + pull * sum;
        gain->at[j] = pull;
        if (!any_lane(sum != 0))
            continue;
        FOR_STATES (i, 0, j) {
            const real old = ENTRY(factor, i, j);
            ENTRY(factor, i, j) = old - lean * gain->at[i];
            gain->at[i] += pull * old;
        }
        inverse = precision_or_zero(total);
        ENTRY(factor, j, j) = blend(total > variance, own * (variance * inverse), own);
        variance = total;
    }
    FOR_STATES (i, 0, STATES)
        gain->at[i] *= inverse;
    return variance;
}

DEVICE void shift(Vector *mean, const Vector *gain, real surprise) {
    FOR_STATES (i, 0, STATES)
        mean->at[i] += gain->at[i] * surprise;
}

// Narrows the belief about a state by one element of the next, which may have no noise at all.
// Where earlier elements already fix it, what is left of the sums is rounding, and must not pass
// for information.
STEP void narrow_by_successor(Factor *factor, const double *row, real noise, Vector *gain) {
    Vector sums;
    weigh_columns(row, factor, &sums);
    FOR_STATES (i, 0, STATES)
        if (row[i] != 0)
            FOR_STATES (j, i + 1, STATES) {
                const real term = lane_abs(row[i] * ENTRY(factor, i, j));
                sums.at[j] = blend(lane_abs(sums.at[j]) < 1e-14 * term, splat(0), sums.at[j]);
            }
    narrow(factor, &sums, noise, gain);
}

STEP void draw_from(const Belief *belief, LaneRandom *random, Vector *RESTRICT x) {
    *x = belief->mean;
    FOR_STATES (j, 0, STATES) {
        const real amount = lane_sqrt(ENTRY(&belief->factor, j, j)) * lane_random_normal(random);
        FOR_STATES (i, 0, j)
            x->at[i] += ENTRY(&belief->factor, i, j) * amount;
        x->at[j] += amount;
    }
}

#endif
