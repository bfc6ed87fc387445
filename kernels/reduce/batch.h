// What the reducer's kernels share with the host: a batch of columns and the results for each.
//
// Each chain is split into two sequences (Vehtari et al. 2021), and a column is laid out
// [row][sequence]: all first halves, then all second halves. The middle draws of chains of odd
// length follow, one for each chain. So a lag is a fixed offset in one flat array, and every pass
// reads consecutive memory, whether the chains are few and long or many and short.
#ifndef KILOCHAIN_KERNELS_REDUCE_BATCH_H
#define KILOCHAIN_KERNELS_REDUCE_BATCH_H

#include "kernels/types.h"

enum {
    REDUCE_THREADS = 256, // In a block, at most.
    REDUCE_CHUNK = 8192,  // Values that a block takes, where blocks share a column.
    SCREEN_CHUNK = 256,   // Chains that a block screens.
    SPLIT_ROWS = 8,       // Rows that a thread moves at a time: a cache line of one chain.
    DIRECT_LAGS = 64,     // Later lags come from a Fourier transform.
};

typedef struct {
    int64_t chains, draws, length; // length = chains * draws
    int64_t superchain_size;       // Divides the chains.
    int64_t sequences, rows, kept; // kept = sequences * rows, which leaves out the middle draws.
    int64_t span;                  // A multiple of the sequences, long enough to vectorise over.
    int64_t padded;                // Rows of the Fourier transform, a power of two; 0 if unused.
    int64_t side_by_side;          // Sequences that it takes at a time, at most; a power of two.
} SplitShape;

// The quantiles that are taken: two that the diagnostics need, then the user's.
enum { LEVEL_LOW, LEVEL_HIGH, LEVEL_USER, MAX_LEVELS = LEVEL_USER + 16 };

typedef struct {
    double least, greatest; // NaN if any draw is.
    double mean, m2, m4;    // Central moments, divided by the number of draws.
    double median, median_deviation;
    double quantiles[MAX_LEVELS];
    int64_t nan_count;
    bool has_atom; // One value takes a large share of the draws, more than a chain's worth.
} Marginal;

// The functions of the draws whose mixing is measured.
typedef enum {
    SERIES_BULK,   // Normal scores of the ranks.
    SERIES_FOLDED, // Normal scores of the ranks of the distance from the median.
    SERIES_LOW,    // Whether the draw is at most the 5% quantile,
    SERIES_HIGH,   // or the 95% quantile.
    SERIES_VALUE,  // The distance from the mean,
    SERIES_SQUARE, // and its square.
    SERIES_COUNT,
} SeriesKind;

// The outer 5% and the outer 1% of the draws, on either side.
enum { TAIL_WIDE, TAIL_FAR, TAILS };

// What the series of one column shows; NaN where that is undefined, or not taken for its kind.
typedef struct {
    double rhat, ess;
    double variance; // Of one draw.

    // Of the value, and like all below, of a judged column's scores:
    double chain_variance;      // Of the chains' means.
    double superchain_variance; // Of the superchains' means.
    double sibling_variance;    // Of the chains' means within a superchain.
    double within_variance;     // Of the draws within a chain; of the value only.

    // Of the scores, over chains, from the means of each one's first and last quarter:
    double drift; // The mean of last less first.
    double first_variance, last_variance, covariance;

    // Of the bulk scores:
    double divergent_sum;          // Over the divergent draws.
    double tail_acceptance[TAILS]; // Of the transitions from a tail, in the worse of the two.
} Mixing;

// How a chain stands out in one column, or in the column where it does so most.
typedef struct {
    double distance; // Of its mean score from the others', in their standard deviations.
    double motion;   // Its mean squared step, as a share of all chains'.
    int64_t distance_column, motion_column;
} ChainScreen;

typedef struct {
    SplitShape shape;
    int64_t columns; // In this batch.
    int64_t first;   // The number of its first column among all that are reduced.

    const double *table;      // [column][chain][draw], a window on the fit...
    int64_t table_first;      // ...from this column on.
    const int64_t *column_of; // [all columns]
    const bool *is_judged;    // [all columns]
    double *values;           // [column][length], split.
    double *series;           // [kind][column][length]
    double *work;             // [kind][column][work_size], which series_in divides.
    int64_t work_size;

    double *normal_scores;    // [whole, half][kept], by rank from 1 and from 1.5.
    const double *twiddles;   // [2 * padded][cosine, sine]
    const double *diverging;  // [length], split; NULL if no draw diverged.
    const double *acceptance; // [rows - 1][sequence], of the transition from each draw; or NULL.

    int level_count;
    double positions[MAX_LEVELS]; // Of the quantiles among the sorted draws, counted from 1.

    Marginal *marginals;  // [all columns]
    Mixing *mixing;       // [all columns][kind]
    ChainScreen *screens; // [column][chain]
    ChainScreen *worst;   // [chain], over the judged columns so far.
} Batch;

typedef struct {
    int64_t count;
    double *twiddles; // [count][cosine, sine]
} TwiddleArgs;

// Sorted columns, and where each value came from.
typedef struct {
    double *values;  // [column][length]
    uint32_t *order; // [column][length]
} Sorted;

typedef struct {
    Batch batch;
    Sorted from, to;
    SeriesKind kind; // That reduce_score fills.
} RankArgs;

#endif
