// What a program's print statements say. Thousands of chains cannot each print, and a kernel cannot
// print at all, so the interpreter runs the program again for one draw.
#ifndef KILOCHAIN_STAN_PRINTING_H
#define KILOCHAIN_STAN_PRINTING_H

#include "host/fit/fit.h"
#include "host/stan/instance.h"

// Adds to the fit's warnings what transformed data printed, and what the rest prints for the first
// draw, whose unconstrained position is on the fit's device.
kc_status report_printing(const Instance *instance, const double *position, kc_fit *fit,
                          kc_error *error);

#endif
