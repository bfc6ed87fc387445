// The No-U-Turn sampler on a compiled log density. Call these in the order given.
#ifndef KILOCHAIN_NUTS_NUTS_H
#define KILOCHAIN_NUTS_NUTS_H

#include "host/fit/fit.h"
#include "host/model/code.h"
#include "kilochain/stan.h"

// A rough estimate of the job on one core, for device_open.
double nuts_cpu_seconds(const Density *density, const kc_sample_options *options);

// Checks the options and resolves automatic counts. An automatic warm-up stays KC_AUTOMATIC in the
// run until nuts_warm_up has ended it.
kc_status nuts_plan(const Density *density, const DeviceTraits *traits,
                    const kc_sample_options *options, kc_run *run, kc_error *error);

// Adds lp, acceptance_rate, step_size, tree_depth, n_steps, diverging and energy.
void nuts_add_statistics(kc_fit *fit);

typedef struct Nuts Nuts;

// Compiles the model with the sampler for the fit's device, warms up, and records that in the fit's
// run. The chains live in the arena, and borrow the density and the options.
kc_status nuts_warm_up(Arena *arena, const Density *density, const kc_sample_options *options,
                       kc_fit *fit, Nuts **nuts, kc_error *error);

// Continues the chains for as many draws as the allocated fit holds. Fills its statistics, run and
// warnings, and leaves the unconstrained draws in positions[chain][draw][dimension], on its device.
kc_status nuts_draw(Nuts *nuts, kc_fit *fit, double *positions, kc_error *error);

// Whether the latest draws met trouble that shorter steps could mend, and the options allow them.
bool nuts_could_shorten_steps(const Nuts *nuts, const kc_run *run);

// Counts the latest draws as warm-up, and tunes much shorter steps for the next.
kc_status nuts_shorten_steps(Nuts *nuts, kc_run *run, kc_error *error);

#endif
