// The arguments of the mixture's kernels. Data and priors are in standard units.
#ifndef KILOCHAIN_KERNELS_MIXTURE_ARGS_H
#define KILOCHAIN_KERNELS_MIXTURE_ARGS_H

#include "kernels/gibbs/schedule.h"

// The sorted points are cut into slices, which are worked on side by side, and those into runs.
enum { SLICE_POINTS = 1024, CHEBYSHEV_NODES = 12 };

// A chain's memory is its scalars, then its components, then the components that the pair moves
// propose, then two values for each node of the sketch.
enum { AT_ALPHA, AT_AMU, AT_BMU, AT_BPREC, AT_SKETCH_GAIN, MIXTURE_SCALARS };
enum { AT_WEIGHT, AT_LOG_WEIGHT, AT_MEAN, AT_PRECISION, AT_LOG_PEAK, AT_SPARE, COMPONENT_SLOTS };

// A tally is what one slice of the data gave each component, and room for two running sums.
// Residuals are taken from the component's mean, so that their squares do not cancel.
enum { AT_COUNT, AT_RESIDUALS, AT_SQUARES, AT_RUNNING, AT_BOUNDS, TALLY_SLOTS };

// A point that stands for `weight` of the data.
typedef struct {
    double at, weight;
} SketchNode;

typedef struct {
    const double *points; // [point_count], ascending.
    int point_count, slices;
    int run_points;              // Divides SLICE_POINTS.
    const SketchNode *run_nodes; // [run][CHEBYSHEV_NODES], or NULL if runs are too short to gain.
    const SketchNode *nodes;     // [node_count], the sketch.
    int node_count;
} MixtureData;

typedef struct {
    double alpha; // Fixed, unless its prior has a positive shape.
    GammaPrior alpha_prior, bmu, bprec;
    double amu_mean, amu_precision;
    double tau_shape;
    double rounding; // The variance that rounding adds to each value.
} MixturePrior;

// The first column of each variable in the fit. A fixed alpha has -1.
typedef struct {
    int64_t clusters, alpha, amu, bmu, bprec, pi, mu, tau, occupied, dens;
} MixtureColumns;

typedef struct {
    Schedule schedule;
    MixturePrior prior;
    MixtureColumns columns;
    int components, pair_moves;

    MixtureData data;
    double centre, scale; // A user's value is centre + scale * ours.
    double grid_from, grid_step;
    int grid_points;

    int64_t first_tile; // A launch takes the run's tiles from this one on.
    double *chains;     // [tile][chain_slots][lane]
    double *tallies;    // [launch's tile][slice][component][TALLY_SLOTS][lane]
    int chain_slots;
} MixtureArgs;

#endif
