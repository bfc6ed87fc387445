// Cutting long work into launches of about a tenth of a second, between which progress is reported
// and the work can be interrupted. Where a launch ends must never change a draw.
//
// $KILOCHAIN_LAUNCH_STEPS fixes the length of every launch, for tests and profiles.
#ifndef KILOCHAIN_CHAINS_PACER_H
#define KILOCHAIN_CHAINS_PACER_H

#include "host/chains/task.h"

typedef struct {
    Device *device;
    const kc_progress *progress;
    int steps; // The most that the next launch should take, in whatever unit the sampler counts.
    bool is_fixed;
    double launched_at;
    bool may_run_long; // Even one step may, so the kernel looks at device_cancel_flag().
} Pacer;

Pacer pacer_new(Device *device, const kc_progress *progress);

// Call just before a launch. Returns the most steps that it should take.
int pacer_begin(Pacer *pacer);

// Calls a function that launches kernels, and reports progress meanwhile if they may run long.
kc_status pacer_watch(Pacer *pacer, TaskFunction *function, void *context, const char *phase,
                      double done, kc_error *error);

// The same for one device_launch.
kc_status pacer_launch(Pacer *pacer, Kernel *kernel, Grid grid, const void *args, const char *phase,
                       double done, kc_error *error);

// Waits for the launch, learns from the steps that it really took, and reports progress.
kc_status pacer_end(Pacer *pacer, int steps, const char *phase, double done, kc_error *error);

#endif
