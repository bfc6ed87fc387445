// Cutting long work into launches of about a tenth of a second, between which progress is reported
// and the work can be interrupted. Where a launch ends must never change a draw.
//
// $KILOCHAIN_LAUNCH_STEPS fixes the length of every launch, for tests and profiles.
#ifndef KILOCHAIN_CHAINS_PACER_H
#define KILOCHAIN_CHAINS_PACER_H

#include "host/device/device.h"

typedef struct {
    Device *device;
    const kc_progress *progress;
    int steps; // The most that the next launch should take, in whatever unit the sampler counts.
    bool is_fixed;
    double launched_at;
} Pacer;

Pacer pacer_new(Device *device, const kc_progress *progress);

// Call just before a launch. Returns the most steps that it should take.
int pacer_begin(Pacer *pacer);

// Waits for the launch, learns from the steps that it really took, and reports progress.
kc_status pacer_end(Pacer *pacer, int steps, const char *phase, double done, kc_error *error);

// Queues iterations [first, first + count) of every chain.
typedef void LaunchIterations(void *context, int first, int count);

// Runs iterations [first, end) as one phase, for a sampler whose chains move in step.
kc_status pacer_iterate(Pacer *pacer, const char *phase, int first, int end,
                        LaunchIterations *launch, void *context, kc_error *error);

#endif
