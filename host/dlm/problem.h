// A dynamic linear model with its series, checked.
#ifndef KILOCHAIN_DLM_PROBLEM_H
#define KILOCHAIN_DLM_PROBLEM_H

#include "host/dlm/system.h"
#include "kernels/dlm/args.h"

typedef struct {
    const char *name;
    int observed;
    double first; // The first value that is not missing.
    double scale; // The mean squared change between values; 0 if there is none.
} SeriesFacts;

typedef struct {
    const kc_columns *series;
    System *system;
    int length, horizon;
    SeriesFacts *facts; // [series]
    double *design;     // [time][state], with one time if it is constant.
    bool design_varies;
    int32_t variance_of[MAX_STATES];
    int variances;
} DlmProblem;

kc_status dlm_pose(const kc_dlm_model *model, const kc_columns *series, int horizon, Arena *arena,
                   DlmProblem *problem, kc_error *error);

// The mean and variance of a state's element of F over the data's times.
Estimate dlm_design_moments(const DlmProblem *problem, int state);

// Roughly what the filter takes on one series, for one chain on one core.
double dlm_filter_seconds(const DlmProblem *problem);

#endif
