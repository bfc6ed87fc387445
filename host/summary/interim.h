// Looking at a fit while it is being sampled, to decide how to go on.
#ifndef KILOCHAIN_SUMMARY_INTERIM_H
#define KILOCHAIN_SUMMARY_INTERIM_H

#include "host/fit/fit.h"
#include "kilochain/summary.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_summary, kc_summary_free)

// The summary of only what the verdict rests on. Its time is added to the fit's.
kc_status summarise_judged(kc_fit *fit, const kc_progress *progress, kc_summary **summary,
                           kc_error *error);

// Whether the fit's chains could be continued to this many draws each.
bool has_room_for(const kc_fit *fit, double draws);

// Start from the ESS alone.
typedef struct {
    double ess;
    double last_ess, last_draws; // At the previous look.
} EssTarget;

// Sets *draws to the number that each chain should have in all. That is the number that it has if
// the target is met, or if more would not meet it, of which the fit then warns.
kc_status target_next_draws(EssTarget *target, kc_fit *fit, const kc_progress *progress, int *draws,
                            kc_error *error);

#endif
