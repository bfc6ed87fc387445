// Putting a dynamic linear model on a device, and launching its kernels.
#ifndef KILOCHAIN_DLM_LAUNCH_H
#define KILOCHAIN_DLM_LAUNCH_H

#include "host/device/device.h"
#include "host/dlm/problem.h"

// The caller sets the first three members, and may set `progress` and `first_tile`.
typedef struct {
    Device *device;
    const char *path; // Of the kernels' file.
    int64_t tiles;
    int64_t tiles_at_once;
    const kc_progress *progress; // For compiling; may be NULL.
    int64_t first_tile;
    Program *program; // NULL for the prebuilt kernels.
} DlmLauncher;

// Fills `args`. A series with no scale of its own gets a start as vague as suits `spare_scale`.
kc_status dlm_upload(const DlmProblem *problem, double spare_scale, DlmLauncher *launcher,
                     Arena *arena, DlmArgs *args, kc_error *error);

// Specialises the kernels to the model's number of states.
kc_status dlm_compile(const DlmProblem *problem, DlmLauncher *launcher, kc_error *error);
Kernel *dlm_kernel(const DlmLauncher *launcher, const char *name);

// Runs a kernel on all its tiles. `args` is the first member of the kernel's arguments.
void dlm_launch(const DlmLauncher *launcher, Kernel *kernel, DlmArgs *args);

#endif
