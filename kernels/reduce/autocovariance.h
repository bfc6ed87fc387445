// Lagged products of a centred series, summed over its sequences. Early lags are summed directly,
// a few at a time as they are asked for; a series that needs many gets them all from a Fourier
// transform, so the cost stays near linear however badly the chains mix.
//
// All threads of a block must call these functions together.
#ifndef KILOCHAIN_KERNELS_REDUCE_AUTOCOVARIANCE_H
#define KILOCHAIN_KERNELS_REDUCE_AUTOCOVARIANCE_H

#include "kernels/reduce/batch.h"
#include "kernels/reduce/fourier.h"

typedef struct {
    const SplitShape *shape;
    const double *twiddles; // [2 * padded][cosine, sine]
    const double *series;   // [row][sequence]
    double *sums;           // [max(padded, rows)], by lag.
    int64_t known;          // Lags that are summed so far.
    double *transform;      // [padded][side_by_side]
} Lags;

// This thread's part of the dot product.
COLD double partial_dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_STREAM (i, count)
        sum += a[i] * b[i];
    return sum;
}

COLD void sum_next_lags(Lags *lags) {
    enum { STEP = 8 };
    const int64_t width = lags->shape->sequences;
    const int64_t rows = lags->shape->rows - lags->known;
    const double *early = lags->series, *late = early + lags->known * width;

    // First the rows that have a partner at all eight lags, each loaded once for the eight.
    const int64_t common = max_index(rows - (STEP - 1), 0) * width;
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
    VECTORISE(reduction(+ : s0, s1, s2, s3, s4, s5, s6, s7))
    FOR_STREAM (i, common) {
        s0 += early[i] * late[i];
        s1 += early[i] * late[i + width];
        s2 += early[i] * late[i + 2 * width];
        s3 += early[i] * late[i + 3 * width];
        s4 += early[i] * late[i + 4 * width];
        s5 += early[i] * late[i + 5 * width];
        s6 += early[i] * late[i + 6 * width];
        s7 += early[i] * late[i + 7 * width];
    }
    const double sums[STEP] = {s0, s1, s2, s3, s4, s5, s6, s7};
    KEEP_ROLLED
    for (int k = 0; k < min_index(STEP, rows); k++) {
        const double rest =
            partial_dot(early + common, late + common + k * width, (rows - k) * width - common);
        const double sum = block_sum(sums[k] + rest);
        if (thread_rank() == 0)
            lags->sums[lags->known + k] = sum;
    }
    lags->known += STEP;
    block_sync();
}

// Loads the sequences from `first` on, as real and as imaginary parts, and pads them with zeros.
DEVICE void load_sequences(const Lags *lags, int64_t first, const Spectra *spectra) {
    const SplitShape *shape = lags->shape;
    const int shift = spectra->row_shift;
    const int64_t filled = shape->rows << shift;
    FOR_BLOCK (i, filled) {
        const int64_t row = i >> shift, sequence = first + (i - (row << shift)) * 2 * WIDTH;
        const int64_t at = row * shape->sequences + sequence, left = shape->sequences - sequence;
        double *item = (double *)&spectra->items[i];
        for (int l = 0; l < 2 * WIDTH; l++)
            item[l] = l < left ? lags->series[at + l] : 0;
    }
    FOR_BLOCK (i, (spectra->rows << shift) - filled)
        spectra->items[filled + i].re = spectra->items[filled + i].im = splat(0);
}

// Fills lags->sums with the power at each frequency, in bit-reversed order. The real part of the
// autocorrelation of a + ib is the sum of a's and b's, so sequences are transformed in pairs.
DEVICE void sum_power(const Lags *lags) {
    const SplitShape *shape = lags->shape;
    int shift = 0;
    while (2 * WIDTH << shift < min_index(shape->side_by_side, shape->sequences))
        shift++;
    const Spectra spectra = {(Complex *)lags->transform, shape->padded, shift, lags->twiddles};
    for (int64_t first = 0; first < shape->sequences; first += 2 * WIDTH << shift) {
        load_sequences(lags, first, &spectra);
        fourier_transform(&spectra);
        FOR_BLOCK (row, shape->padded) {
            real powers = splat(0);
            for (int64_t i = row << shift; i < (row + 1) << shift; i++) {
                const Complex item = spectra.items[i];
                powers += item.re * item.re + item.im * item.im;
            }
            double sum = first > 0 ? lags->sums[row] : 0;
            FOR_LANES (l)
                sum += lane_of(powers, l);
            lags->sums[row] = sum;
        }
        block_sync();
    }
}

// The power is real, so the real part of its transform serves for that of its inverse. To fill the
// lanes, each transforms every WIDTH-th frequency, and a last step of decimation in time joins
// them.
COLD void sum_all_lags(Lags *lags) {
    const int64_t padded = lags->shape->padded, rows = padded / WIDTH;
    const double *twiddles = lags->twiddles;
    block_sync(); // Readers of the direct sums are done.
    sum_power(lags);
    const Spectra spectra = {(Complex *)lags->transform, rows, 0, twiddles};
    FOR_BLOCK (row, rows) {
        Complex item = {splat(0), splat(0)};
        FOR_LANES (l)
            lane_of(item.re, l) = lags->sums[bit_reversed(row * WIDTH + l, padded)];
        spectra.items[row] = item;
    }
    fourier_transform(&spectra);
    FOR_BLOCK (lag, lags->shape->rows) {
        const Complex item = spectra.items[bit_reversed(lag & (rows - 1), rows)];
        double sum = 0;
        FOR_LANES (l) {
            const double *twiddle = twiddles + 2 * (padded + (lag * l & (padded - 1)));
            sum += lane_of(item.re, l) * twiddle[0] + lane_of(item.im, l) * twiddle[1];
        }
        lags->sums[lag] = sum / padded;
    }
    lags->known = lags->shape->rows;
    block_sync();
}

// The autocovariance at a lag below the number of rows, averaged over the sequences. `needs_many`
// tells that the caller expects to go on for many more.
DEVICE double autocovariance(Lags *lags, int64_t lag, bool needs_many) {
    while (lag >= lags->known)
        if (lags->shape->padded > 0 && (needs_many || lags->known >= DIRECT_LAGS))
            sum_all_lags(lags);
        else
            sum_next_lags(lags);
    return lags->sums[lag] / lags->shape->kept;
}

#endif
