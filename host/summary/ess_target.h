// Lengthening a run until it has the effective sample size that was asked for.
#ifndef KILOCHAIN_SUMMARY_ESS_TARGET_H
#define KILOCHAIN_SUMMARY_ESS_TARGET_H

#include "host/run/run.h"

// Start from the ESS alone.
typedef struct {
    double ess;
    double last_ess, last_draws; // At the previous look.
} EssTarget;

// Raises the goal of a run that has come to it, unless the target is met, or more draws would not
// meet it, of which the fit then warns.
kc_status target_pursue(EssTarget *target, Run *run, const kc_progress *progress, kc_error *error);

#endif
