// Lagged products of a centred series, summed over its sequences. Early lags are summed directly,
// a few at a time as they are asked for; a series that needs many gets them all from a Fourier
// transform, so the cost stays near linear however badly the chains mix.
//
// All threads of a block must call these functions together.
#ifndef KILOCHAIN_KERNELS_REDUCE_AUTOCOVARIANCE_H
#define KILOCHAIN_KERNELS_REDUCE_AUTOCOVARIANCE_H

#include "kernels/portable.h"
#include "kernels/reduce/batch.h"

typedef struct {
    const Batch *batch;
    const double *series; // [row][sequence]
    double *sums;         // [max(padded, rows)], by lag.
    int64_t known;        // Lags that are summed so far.
    double *transform;    // [real, imaginary][padded][FOURIER_LANES]
} Lags;

// This thread's part of the dot product.
DEVICE double partial_dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (i, count)
        sum += a[i] * b[i];
    return sum;
}

DEVICE void sum_next_lags(Lags *lags) {
    enum { STEP = 8 };
    const int64_t width = lags->batch->shape.sequences;
    const int64_t rows = lags->batch->shape.rows - lags->known;
    const double *early = lags->series, *late = early + lags->known * width;

    // First the rows that have a partner at all eight lags, each loaded once for the eight.
    const int64_t common = max_index(rows - (STEP - 1), 0) * width;
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
    VECTORISE(reduction(+ : s0, s1, s2, s3, s4, s5, s6, s7))
    FOR_BLOCK (i, common) {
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

// Complex vectors side by side, to be transformed down their rows.
typedef struct {
    double *re, *im; // [padded][lanes]
    int64_t padded;
    int lanes;              // A power of two, at least WIDTH.
    const double *twiddles; // [padded / 2][cosine, sine]
} Spectra;

// Radix-2 decimation in frequency. The rows come out in bit-reversed order.
DEVICE void fourier_transform(const Spectra *spectra) {
    real *RESTRICT re = (real *)spectra->re, *RESTRICT im = (real *)spectra->im;
    const double *RESTRICT twiddles = spectra->twiddles;
    int row_shift = 0; // A row is 2^row_shift reals.
    while (WIDTH << row_shift < spectra->lanes)
        row_shift++;
    const int64_t pairs = spectra->padded / 2 << row_shift;
    for (int64_t half = pairs, stride = 2; half >> row_shift > 0; half /= 2, stride *= 2) {
        block_sync();
        FOR_BLOCK (pair, pairs) {
            const int64_t offset = pair & (half - 1), a = 2 * pair - offset, b = a + half;
            const double *twiddle = twiddles + (offset >> row_shift) * stride;
            const real re_a = re[a], re_b = re[b], im_a = im[a], im_b = im[b];
            re[a] = re_a + re_b;
            im[a] = im_a + im_b;
            re[b] = (re_a - re_b) * twiddle[0] + (im_a - im_b) * twiddle[1];
            im[b] = (im_a - im_b) * twiddle[0] - (re_a - re_b) * twiddle[1];
        }
    }
    block_sync();
}

// Reverses the bits of an index below `size`, a power of two.
DEVICE int64_t bit_reversed(int64_t index, int64_t size) {
    uint32_t x = (uint32_t)index;
    x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
    x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
    x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
    x = x << 24 | (x & 0xff00u) << 8 | (x >> 8 & 0xff00u) | x >> 24;
    return (int64_t)x * size >> 32;
}

// Loads the sequences from `first` on, as real and as imaginary parts, and pads them with zeros.
DEVICE void load_sequences(const Lags *lags, int64_t first, const Spectra *spectra) {
    const SplitShape *shape = &lags->batch->shape;
    const int lanes = spectra->lanes;
    const int64_t left = shape->sequences - first;
    FOR_BLOCK (row, shape->rows) {
        const double *from = lags->series + row * shape->sequences + first;
        for (int lane = 0; lane < lanes; lane++) {
            spectra->re[row * lanes + lane] = lane < left ? from[lane] : 0;
            spectra->im[row * lanes + lane] = lanes + lane < left ? from[lanes + lane] : 0;
        }
    }
    const int64_t filled = shape->rows * lanes;
    FOR_BLOCK (i, spectra->padded * lanes - filled)
        spectra->re[filled + i] = spectra->im[filled + i] = 0;
}

// The real part of the autocorrelation of a + ib is the sum of a's and b's, and the transform is
// linear: so sequences go in pairs, and their summed power is transformed back just once.
COLD void sum_all_lags(Lags *lags) {
    const SplitShape *shape = &lags->batch->shape;
    const int64_t padded = shape->padded;
    int lanes = WIDTH;
    while (lanes < FOURIER_LANES && 2 * lanes < shape->sequences)
        lanes *= 2;
    Spectra spectra = {lags->transform, lags->transform + padded * lanes, padded, lanes,
                       lags->batch->twiddles};
    double *power = lags->sums;
    block_sync();
    for (int64_t first = 0; first < shape->sequences; first += 2 * lanes) {
        load_sequences(lags, first, &spectra);
        fourier_transform(&spectra);
        FOR_BLOCK (row, padded) {
            double sum = first > 0 ? power[row] : 0;
            for (int64_t i = row * lanes; i < (row + 1) * lanes; i++)
                sum += spectra.re[i] * spectra.re[i] + spectra.im[i] * spectra.im[i];
            power[row] = sum;
        }
        block_sync();
    }
    // The power is real, so the real part of its transform is that of its inverse transform.
    spectra.lanes = WIDTH;
    FOR_BLOCK (row, padded) {
        ((real *)spectra.re)[row] = splat(power[bit_reversed(row, padded)] / padded);
        ((real *)spectra.im)[row] = splat(0);
    }
    fourier_transform(&spectra);
    FOR_BLOCK (lag, shape->rows)
        lags->sums[lag] = spectra.re[bit_reversed(lag, padded) * WIDTH];
    lags->known = shape->rows;
    block_sync();
}

// The autocovariance at a lag below the number of rows, averaged over the sequences.
DEVICE double autocovariance(Lags *lags, int64_t lag) {
    while (lag >= lags->known)
        if (lags->known >= DIRECT_LAGS && lags->batch->shape.padded > 0)
            sum_all_lags(lags);
        else
            sum_next_lags(lags);
    return lags->sums[lag] / lags->batch->shape.kept;
}

#endif
