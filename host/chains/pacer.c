#include "host/chains/pacer.h"

#include "host/base/clock.h"

enum { MAX_GROWTH = 16, MAX_STEPS = 1 << 24 };

static const double LAUNCH_SECONDS = 0.1;

Pacer pacer_new(Device *device, const kc_progress *progress) {
    const char *text = g_getenv("KILOCHAIN_LAUNCH_STEPS");
    gint64 steps = 1;
    const bool is_fixed = text && g_ascii_string_to_signed(text, 10, 1, MAX_STEPS, &steps, NULL);
    return (Pacer){device, progress, (int)steps, .is_fixed = is_fixed};
}

int pacer_begin(Pacer *pacer) {
    pacer->launched_at = clock_seconds();
    return pacer->steps;
}

kc_status pacer_watch(Pacer *pacer, TaskFunction *function, void *context, const char *phase,
                      double done, kc_error *error) {
    if (!pacer->may_run_long || !pacer->progress->report || !device_cancel_flag(pacer->device))
        return function(context, error);
    g_autoptr(Arena) arena = arena_new();
    return task_wait(task_start(arena, pacer->device, function, context), pacer->progress, phase,
                     done, error);
}

typedef struct {
    Device *device;
    Kernel *kernel;
    Grid grid;
    const void *args;
} Launch;

static kc_status launch(void *context, kc_error *error G_GNUC_UNUSED) {
    const Launch *job = context;
    device_launch(job->device, job->kernel, job->grid, job->args);
    return KC_OK;
}

kc_status pacer_launch(Pacer *pacer, Kernel *kernel, Grid grid, const void *args, const char *phase,
                       double done, kc_error *error) {
    Launch job = {pacer->device, kernel, grid, args};
    return pacer_watch(pacer, launch, &job, phase, done, error);
}

kc_status pacer_end(Pacer *pacer, int steps, const char *phase, double done, kc_error *error) {
    TRY(device_finish(pacer->device, error));
    if (!pacer->is_fixed && steps > 0) {
        const double seconds = MAX(clock_seconds() - pacer->launched_at, 1e-6);
        const double most = MIN((double)pacer->steps * MAX_GROWTH, MAX_STEPS);
        pacer->steps = (int)CLAMP(steps * LAUNCH_SECONDS / seconds, 1, most);
    }
    return progress_report(pacer->progress, phase, done, error);
}
