// The discrete Fourier transform of several complex vectors side by side, by one block.
#ifndef KILOCHAIN_KERNELS_REDUCE_FOURIER_H
#define KILOCHAIN_KERNELS_REDUCE_FOURIER_H

#include "kernels/portable.h"

typedef struct {
    real re, im;
} Complex;

// The vectors run down the rows, and each row holds 2^row_shift of them in each of its lanes.
typedef struct {
    Complex *items; // [rows][1 << row_shift]
    int64_t rows;   // A power of two.
    int row_shift;
    const double *twiddles; // [2 * rows][cosine, sine], see tabulate_twiddle.
} Spectra;

// Entries n to 2n - 1, for each power of two n, divide a whole turn into n. Each stage has its own,
// since a long stride through one table would thrash the cache.
DEVICE void tabulate_twiddle(double *twiddles, int64_t entry) {
    int64_t n = 1;
    while (2 * n <= entry)
        n *= 2;
    const double angle = 6.283185307179586 * (entry - n) / n;
    twiddles[2 * entry] = cos(angle);
    twiddles[2 * entry + 1] = sin(angle);
}

// (re + i im) times the conjugate of the twiddle factor.
DEVICE Complex turned(real re, real im, const double *twiddle) {
    const Complex product = {re * twiddle[0] + im * twiddle[1], im * twiddle[0] - re * twiddle[1]};
    return product;
}

// Two radix-2 stages at once, over `count` items, on transforms that are `size` items long.
DEVICE void fourier_stages(const Spectra *spectra, Complex *items, int64_t count, int64_t size) {
    const int shift = spectra->row_shift;
    const double *twiddles = spectra->twiddles + 2 * (size >> shift);
    const int64_t quarter = size / 4;
    FOR_BLOCK (i, count / 4) {
        const int64_t offset = i & (quarter - 1), turn = 2 * (offset >> shift);
        Complex *x = items + 4 * (i - offset) + offset;
        const Complex a = x[0], b = x[quarter], c = x[2 * quarter], d = x[3 * quarter];
        const Complex ac = {a.re + c.re, a.im + c.im}, bd = {b.re + d.re, b.im + d.im};
        const Complex p = {a.re - c.re, a.im - c.im}, q = {b.re - d.re, b.im - d.im};
        const Complex sum = {ac.re + bd.re, ac.im + bd.im};
        x[0] = sum;
        x[quarter] = turned(ac.re - bd.re, ac.im - bd.im, twiddles + 2 * turn);
        x[2 * quarter] = turned(p.re + q.im, p.im - q.re, twiddles + turn);
        x[3 * quarter] = turned(p.re - q.im, p.im + q.re, twiddles + 3 * turn);
    }
    block_sync();
}

// The last radix-2 stage, for a number of rows that is not a power of four.
DEVICE void fourier_last_stage(Complex *items, int64_t count, int64_t half) {
    FOR_BLOCK (i, count / 2) {
        Complex *x = items + 2 * i - (i & (half - 1));
        const Complex a = x[0], b = x[half];
        const Complex sum = {a.re + b.re, a.im + b.im}, difference = {a.re - b.re, a.im - b.im};
        x[0] = sum;
        x[half] = difference;
    }
    block_sync();
}

// Decimation in frequency: the rows come out in bit-reversed order. Once the parts fit in the
// cache, each is finished before the next. All threads of the block must call it.
DEVICE void fourier_transform(const Spectra *spectra) {
    enum { CACHED_ITEMS = 4096 };
    const int64_t row = (int64_t)1 << spectra->row_shift, count = spectra->rows * row;
    int64_t part = count;
    block_sync();
    for (; part > CACHED_ITEMS; part /= 4)
        fourier_stages(spectra, spectra->items, count, part);
    const int64_t cached = min_index(count, CACHED_ITEMS);
    for (Complex *items = spectra->items; items < spectra->items + count; items += cached) {
        int64_t size = part;
        for (; size >= 4 * row; size /= 4)
            fourier_stages(spectra, items, cached, size);
        if (size > row)
            fourier_last_stage(items, cached, row);
    }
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

#endif
