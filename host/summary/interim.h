// Looking at a fit while it is being sampled, to decide how to go on.
#ifndef KILOCHAIN_SUMMARY_INTERIM_H
#define KILOCHAIN_SUMMARY_INTERIM_H

#include "host/run/run.h"
#include "kilochain/summary.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_summary, kc_summary_free)

// The summary of only what the verdict rests on. Its time is added to the fit's.
kc_status summarise_judged(kc_fit *fit, const kc_progress *progress, kc_summary **summary,
                           kc_error *error);

// Start from the ESS alone.
typedef struct {
    double ess;
    double last_ess, last_draws; // At the previous look.
} EssTarget;

// Raises the goal of a run that has come to it, unless the target is met, or more draws would not
// meet it, of which the fit then warns.
kc_status target_pursue(EssTarget *target, Run *run, const kc_progress *progress, kc_error *error);

#endif
