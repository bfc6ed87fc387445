// Estimating the metric from the pooled draws and gradients of many chains.
//
// The estimate minimises the Fisher divergence from a standard normal (Seyboldt, Carlson and
// Carpenter): it gives draws and gradients the same covariance in whitened coordinates. For a
// normal posterior it is exact from as few draws as there are dimensions.
#ifndef KILOCHAIN_NUTS_METRIC_H
#define KILOCHAIN_NUTS_METRIC_H

#include "host/nuts/matrix.h"
#include "kernels/nuts/args.h"

// In the model's coordinates. A chain's draws are consecutive rows.
typedef struct {
    Matrix positions, gradients;
    int draws, thin; // Of each chain.
} Pool;

int metric_max_rank(int dimension);

// The identity, in the host's memory.
Metric metric_new(Arena *arena, int dimension);
void metric_reset(Metric *metric, int dimension);
void metric_copy(Metric *to, const Metric *from, int dimension);

// What the stretches add to a leapfrog step, and whether they take the form of one matrix.
double metric_operations(int rank, int dimension);
bool metric_is_dense(int rank, int dimension);
Matrix metric_matrix(Arena *arena, const Metric *metric, int dimension);

double metric_log_determinant(const Metric *metric, int dimension);

// Makes the metric diagonal, with scales from the pool; its old ones say which draws are outliers.
// Leaves the pool whitened by the new metric, and each row weighted.
void metric_fit_scales(Metric *metric, Pool *pool);

// Then adds the directions, among `candidates` that it tries, which repay their cost. A leapfrog
// step takes `step_operations` without them.
void metric_fit_directions(Metric *metric, const Pool *whitened, int candidates,
                           double step_operations);

// The host's arithmetic in that.
double metric_fitting_operations(const Pool *pool, int candidates);

// Of the slowest coordinate.
typedef struct {
    double between_part; // Of its variance, between chains: near 1 if they have hardly moved.
    double memory;       // Its autocorrelation time; at most twice the length of a chain.
} PoolMixing;

// Takes a whitened pool. Few chains are cut into pieces, which then count as chains.
PoolMixing pool_mixing(const Pool *pool);

#endif
