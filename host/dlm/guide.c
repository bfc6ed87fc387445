#include "host/dlm/guide.h"

#include <glib.h>
#include <math.h>

#include "kernels/dlm/args.h"

// The old guide counts as this many draws, which keeps a covariance from few draws of full rank.
static const double OLD_WEIGHT = 4;

void guide_start(double *guide, int variances) {
    for (int v = 0; v < variances; v++) {
        guide[AT_SPREAD * variances + v] = 1;
        guide[(AT_ROOT + v) * variances + v] = guide[AT_CENTRE * variances + v] / 3;
    }
}

static double pooled_mean(const PooledSums *sums, int variances, int slot) {
    double sum = 0;
    for (int chain = 0; chain < sums->chains; chain++) {
        const int64_t row = (int64_t)(chain / sums->lanes) * CHAIN_SLOTS(variances) + slot;
        sum += sums->memory[row * sums->lanes + chain % sums->lanes];
    }
    return sum / ((double)sums->chains * sums->sweeps);
}

static double dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

// Blends the covariance that was seen with the old one, and takes the Cholesky factor of that, a
// row at a time and in place.
void guide_learn(double *guide, int variances, const PooledSums *sums) {
    double *centre = guide + AT_CENTRE * variances, *root = guide + AT_ROOT * variances;
    g_autofree double *old = g_memdup2(root, sizeof(double) * variances * variances);
    const double draws = (double)sums->chains * sums->sweeps, share = draws / (draws + OLD_WEIGHT);
    for (int v = 0; v < variances; v++) {
        double *row = root + v * variances;
        centre[v] = pooled_mean(sums, variances, AT_SUMS * variances + v);
        for (int k = 0; k <= v; k++) {
            const double seen = pooled_mean(sums, variances, (AT_PRODUCTS + v) * variances + k) -
                                centre[v] * centre[k];
            const double covariance =
                share * seen + (1 - share) * dot(old + v * variances, old + k * variances, k + 1);
            const double rest = covariance - dot(row, root + k * variances, k);
            row[k] = k < v ? rest / root[k * variances + k]
                           : sqrt(fmax(rest, 1e-12 * centre[v] * centre[v]));
        }
        guide[AT_SPREAD * variances + v] = 3 * sqrt(dot(row, row, v + 1)) / centre[v];
    }
}
