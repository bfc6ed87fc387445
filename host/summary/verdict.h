// Whether a fit can be trusted, and what to do if not.
#ifndef KILOCHAIN_SUMMARY_VERDICT_H
#define KILOCHAIN_SUMMARY_VERDICT_H

#include "host/summary/reduce.h"

// Fills in the verdict, the warnings and the outlying chains, in the arena, from the rest of the
// summary and the reduction behind its rows.
void judge(const kc_fit *fit, const Reduction *reduction, Arena *arena, kc_summary *summary);

#endif
