#include "host/chains/pacer.h"

#include "host/base/clock.h"

enum { MAX_GROWTH = 16, MAX_STEPS = 1 << 24 };

static const double LAUNCH_SECONDS = 0.1;

Pacer pacer_new(Device *device, const kc_progress *progress) {
    const char *text = g_getenv("KILOCHAIN_LAUNCH_STEPS");
    gint64 steps = 1;
    const bool is_fixed = text && g_ascii_string_to_signed(text, 10, 1, MAX_STEPS, &steps, NULL);
    return (Pacer){device, progress, (int)steps, is_fixed, 0};
}

int pacer_begin(Pacer *pacer) {
    pacer->launched_at = clock_seconds();
    return pacer->steps;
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

kc_status pacer_iterate(Pacer *pacer, const char *phase, int first, int end,
                        LaunchIterations *launch, void *context, kc_error *error) {
    for (int next = first; next < end;) {
        const int most = pacer_begin(pacer), count = MIN(most, end - next);
        launch(context, next, count);
        next += count;
        TRY(pacer_end(pacer, count, phase, (double)(next - first) / (end - first), error));
    }
    return KC_OK;
}
