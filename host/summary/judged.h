// A fit's verdict alone, for code that has to decide something by it.
#ifndef KILOCHAIN_SUMMARY_JUDGED_H
#define KILOCHAIN_SUMMARY_JUDGED_H

#include "host/fit/fit.h"
#include "kilochain/summary.h"

// Below this ESS, a run can miss the rare, long visits that fill a funnel's tail. It then looks
// sound, and understates both the spread and its own error.
enum { FUNNEL_ESS = 5000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_summary, kc_summary_free)

// The summary of only what the verdict rests on. Its time is added to the fit's.
kc_status summarise_judged(kc_fit *fit, const kc_progress *progress, kc_summary **summary,
                           kc_error *error);

// Sets *verdict, in the arena, if the fit has not converged, and otherwise to NULL.
kc_status find_failed_verdict(const kc_fit *fit, const kc_progress *progress, Arena *arena,
                              const char **verdict, kc_error *error);

#endif
