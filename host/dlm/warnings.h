// What a user should know of a dynamic linear model's fit, however well its chains mixed.
#ifndef KILOCHAIN_DLM_WARNINGS_H
#define KILOCHAIN_DLM_WARNINGS_H

#include "host/dlm/problem.h"
#include "host/fit/fit.h"

// Warns of the first series whose variances owe more to the priors or the start than to its values.
void dlm_warn(kc_fit *fit, const DlmProblem *problem, const kc_dlm_options *options);

#endif
