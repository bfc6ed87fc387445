// The priors of a dynamic linear model's precisions, and where its chains start.
#ifndef KILOCHAIN_DLM_PRIORS_H
#define KILOCHAIN_DLM_PRIORS_H

#include "host/dlm/problem.h"

typedef struct {
    VariancePrior *priors; // [series][variance]
    double *guides;        // [series][guide]
    double spare_scale;    // For a series that has none of its own.
} DlmPriors;

kc_status dlm_choose_priors(const DlmProblem *problem, const kc_dlm_options *options, Arena *arena,
                            DlmPriors *chosen, kc_error *error);

#endif
