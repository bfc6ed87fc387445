// The No-U-Turn sampler on a compiled log density. Call these in the order given.
#ifndef KILOCHAIN_NUTS_NUTS_H
#define KILOCHAIN_NUTS_NUTS_H

#include "host/model/code.h"
#include "host/run/run.h"
#include "kilochain/stan.h"

// A rough estimate of the job on one core, for device_open.
double nuts_cpu_seconds(const Density *density, const kc_sample_options *options);

// Checks the options and resolves automatic counts, but for an automatic warm-up.
kc_status nuts_plan(const Density *density, const DeviceTraits *traits,
                    const kc_sample_options *options, kc_run *run, kc_error *error);

// Adds lp, acceptance_rate, step_size, tree_depth, n_steps, diverging and energy. They come first.
void nuts_add_statistics(Run *run);

typedef struct Nuts Nuts;

// Compiles the model with the sampler for the run's device. The chains live in the arena, and
// borrow the density, the options and the run, whose record they keep up to date.
kc_status nuts_open(Arena *arena, const Density *density, const kc_sample_options *options,
                    const kc_run *plan, Run *run, Nuts **nuts, kc_error *error);

void nuts_list_state(Nuts *nuts, SamplerState *state);

// Does whatever is left of warm-up.
kc_status nuts_warm_up(Nuts *nuts, kc_error *error);

// Takes the run's next draws, unconstrained, as positions[chain][count][dimension] on the device.
// `done` is the part of sampling that is.
typedef struct {
    kc_status (*take)(void *context, const double *positions, int count, double done,
                      kc_error *error);
    void *context;
} DrawSink;

// Continues the chains to the run's goal, and fills the statistics.
kc_status nuts_draw(Nuts *nuts, DrawSink sink, kc_error *error);

// Whether the draws met trouble that shorter steps could mend, and the options allow them.
bool nuts_could_shorten_steps(const Nuts *nuts);

// Counts the draws as warm-up, which is then to go on and tune much shorter steps.
void nuts_shorten_steps(Nuts *nuts);

// Adds what the chains have to tell to the fit's warnings.
void nuts_warn(const Nuts *nuts);

#endif
