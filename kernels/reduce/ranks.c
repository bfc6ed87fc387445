// From a fit's columns to their quantiles and the normal scores of their ranks. A column is sorted
// once: its distances from the median are put in order by merging outwards.
#include "kernels/math/normal.h"
#include "kernels/reduce/layout.h"
#include "kernels/reduce/marginal.h"

// A block takes a chunk of the lower half of the ranks, and tabulates Blom's scores for them and
// for the half ranks that ties bring. The upper half mirrors them.
KERNEL(reduce_tabulate_scores, Batch) {
    const int64_t kept = args->shape.kept;
    for (int half = 0; half < 2; half++) {
        const int64_t count = kept - half, lower = (count + 1) / 2;
        const int begin = (int)block * REDUCE_CHUNK + thread_rank();
        const int end = (int)min_index((block + 1) * REDUCE_CHUNK, lower);
        double *scores = args->normal_scores + half * kept;
        VECTORISE()
        for (int k = begin; k < end; k += thread_count())
            scores[k] = normal_quantile((k + 0.625 + 0.5 * half) / (kept + 0.25));
        FOR_CHUNK (k, block, REDUCE_CHUNK, count / 2)
            scores[count - 1 - k] = -scores[k];
    }
}

// Where blocks share the columns: the block's column, and its chunk of that.
typedef struct {
    int64_t column, chunk;
} Share;

DEVICE Share share_of(const Batch *batch, int64_t block) {
    const int64_t chunks = column_chunks(&batch->shape);
    const Share share = {block / chunks, block % chunks};
    return share;
}

// Blocks share the columns, and lay them out as batch.h describes.
KERNEL(reduce_split, Batch) {
    const int64_t length = args->shape.length;
    const Share share = share_of(args, block);
    const int64_t column = args->column_of[args->first + share.column] - args->table_first;
    split_chunk(args->shape, share.chunk, args->table + column * length,
                args->values + share.column * length);
}

// A block takes a column.
KERNEL(reduce_marginal, RankArgs) {
    const Batch *batch = &args->batch;
    const int64_t count = batch->shape.length, lower = (count - 1) / 2, upper = count / 2;
    const double *sorted = args->from.values + block * count;
    const bool has_nan = isnan(sorted[0]) || isnan(sorted[count - 1]);

    const int64_t nan_count = has_nan ? count_nans(sorted, count) : 0;
    Marginal *marginal = &batch->marginals[batch->first + block];
    take_moments(sorted, count, marginal);
    if (thread_rank() != 0)
        return;

    marginal->nan_count = nan_count;
    marginal->has_atom = has_atom(sorted, &batch->shape);
    marginal->least = has_nan ? NAN : sorted[0];
    marginal->greatest = has_nan ? NAN : sorted[count - 1];
    marginal->median = has_nan ? NAN : midpoint(sorted[lower], sorted[upper]);
    marginal->median_deviation = NAN;
    if (isfinite(marginal->median)) {
        const Fold fold = fold_at(sorted, count, marginal->median);
        marginal->median_deviation =
            midpoint(fold_select(&fold, lower + 1), fold_select(&fold, upper + 1));
    }
    for (int level = 0; level < MAX_LEVELS; level++)
        marginal->quantiles[level] = has_nan || level >= batch->level_count
                                         ? NAN
                                         : quantile_at(sorted, batch->positions[level]);
}

// A block takes a column, and leaves out the middle draws of its chains, which have no rank.
KERNEL(reduce_drop_middles, RankArgs) {
    const SplitShape shape = args->batch.shape;
    const int64_t column = block * shape.length;
    const int64_t run = (shape.length + thread_count() - 1) / thread_count();
    const int64_t begin = column + thread_rank() * run;
    const int64_t end = min_index(begin + run, column + shape.length);

    int64_t kept = 0;
    for (int64_t k = begin; k < end; k++)
        kept += args->from.order[k] < shape.kept;
    int64_t next = column + sum_before_thread(kept);
    for (int64_t k = begin; k < end; k++)
        if (args->from.order[k] < shape.kept) {
            args->to.values[next] = args->from.values[k];
            args->to.order[next++] = args->from.order[k];
        }
}

// Widens the window of `taken` values at `*start` by the nearest one, and returns its position.
// No branch depends on the values, since none could be predicted.
DEVICE int64_t fold_take(const Fold *fold, int64_t *start, int64_t taken) {
    const int64_t left = *start - 1, right = *start + taken;
    bool goes_left = left >= 0;
    if (left >= 0 && right < fold->count)
        goes_left = fold->centre - fold->sorted[left] <= fold->sorted[right] - fold->centre;
    *start -= goes_left;
    return right - (-(int64_t)goes_left & (taken + 1)); // goes_left ? left : right
}

// Blocks share the columns, and sort their distances from the median. Each step of a merge waits
// for the one before, so a thread runs several at once, each from its own place (Green, McColl and
// Bader 2012, "GPU merge path").
KERNEL(reduce_fold, RankArgs) {
    enum { MERGES = 4 };
    const Batch *batch = &args->batch;
    const Share share = share_of(batch, block);
    const Marginal *marginal = &batch->marginals[batch->first + share.column];
    const int64_t column = share.column * batch->shape.length, kept = batch->shape.kept;
    const int64_t chunk = share.chunk * REDUCE_CHUNK, end = min_index(chunk + REDUCE_CHUNK, kept);
    if (!is_varied(marginal) || !isfinite(marginal->median) || chunk >= end)
        return;
    const Fold fold = fold_at(args->from.values + column, kept, marginal->median);
    const uint32_t *READ_ONLY from_order = args->from.order + column;
    double *RESTRICT distances = args->to.values + column;
    uint32_t *RESTRICT order = args->to.order + column;

    const int64_t run = (end - chunk - 1) / (MERGES * thread_count()) + 1;
    const int64_t begin = chunk + thread_rank() * MERGES * run;
    int64_t starts[MERGES];
    for (int merge = 0; merge < MERGES; merge++)
        starts[merge] = fold_window(&fold, min_index(begin + merge * run, end));
    for (int64_t step = begin; step < begin + run; step++)
        for (int merge = 0; merge < MERGES; merge++) {
            const int64_t k = step + merge * run;
            if (k >= end)
                continue;
            const int64_t position = fold_take(&fold, &starts[merge], k);
            distances[k] = fold_distance(&fold, position);
            order[k] = from_order[position];
        }
}

// The furthest position from k, in the direction +1 or -1, that holds the same value.
DEVICE int64_t end_of_ties(const double *sorted, int64_t count, int64_t k, int64_t direction) {
    const double value = sorted[k];
    bool is_widening = true;
    for (int64_t stride = 1; stride > 0; stride = is_widening ? 2 * stride : stride / 2) {
        const int64_t probe = k + direction * stride;
        if (probe >= 0 && probe < count && sorted[probe] == value)
            k = probe;
        else
            is_widening = false;
    }
    return k;
}

// Blocks share the columns, and give each draw the score of its rank. Ties share their mean rank.
KERNEL(reduce_score, RankArgs) {
    const Batch *batch = &args->batch;
    const Share share = share_of(batch, block);
    const Marginal *marginal = &batch->marginals[batch->first + share.column];
    if (!is_varied(marginal) || (args->kind == SERIES_FOLDED && !isfinite(marginal->median)))
        return;
    const int64_t length = batch->shape.length, kept = batch->shape.kept;
    const double *READ_ONLY sorted = args->from.values + share.column * length;
    const uint32_t *READ_ONLY order = args->from.order + share.column * length;
    const double *READ_ONLY by_rank = batch->normal_scores;
    double *RESTRICT scores = batch->series + (args->kind * batch->columns + share.column) * length;

    int64_t last_tie = -1;
    double score = 0;
    FOR_CHUNK (k, share.chunk, REDUCE_CHUNK, kept) {
        if (k > last_tie) {
            score = by_rank[k];
            const bool follows_tie = k > 0 && sorted[k - 1] == sorted[k];
            if (follows_tie || (k + 1 < kept && sorted[k + 1] == sorted[k])) {
                last_tie = end_of_ties(sorted, kept, k, 1);
                const int64_t twice =
                    last_tie + (follows_tie ? end_of_ties(sorted, kept, k, -1) : k);
                score = by_rank[(twice & 1) * kept + twice / 2];
            }
        }
        scores[order[k]] = score;
    }
}
