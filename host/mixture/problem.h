// A mixture's data and options, checked, completed and put in standard units.
#ifndef KILOCHAIN_MIXTURE_PROBLEM_H
#define KILOCHAIN_MIXTURE_PROBLEM_H

#include "host/run/run.h"
#include "kernels/mixture/args.h"
#include "kilochain/mixture.h"

typedef struct {
    kc_mixture_options options; // Only its chains are still left open.
    const double *values;       // [count + missing], as they were given.
    double centre, scale;
    double *points; // [count], ascending, in standard units.
    int count;
    int64_t missing;
    int most_tied;      // At one value; 0 if none are, or if the resolution was given.
    MixturePrior prior; // In standard units.
    int sketch_bins, run_points;
} MixtureProblem;

kc_status mixture_pose(const double *values, int64_t count, const kc_mixture_options *options,
                       Arena *arena, MixtureProblem *problem, kc_error *error);

// Takes a run that has just been opened.
kc_status mixture_sample(Run *run, const MixtureProblem *problem, kc_fit **fit, kc_error *error);

#endif
