// What the summary of a mixture adds: the posterior of K.
#ifndef KILOCHAIN_CLI_MIXTURE_OUTPUT_H
#define KILOCHAIN_CLI_MIXTURE_OUTPUT_H

#include "host/cli/results.h"

// Gives the results their headline and annex, if the fit is a mixture's.
kc_status mixture_annex(Arena *arena, const kc_fit *fit, Results *results, kc_error *error);

#endif
