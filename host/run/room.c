// Where a run's draws are held: all in the fit's table, or on the disk behind a small one.
#include <inttypes.h>
#include <math.h>

#include "host/base/numerals.h"
#include "host/fit/move.h"
#include "host/run/parts.h"

// Of the memory: for the table where there is no output, and for one that is only a buffer. The
// rest is for the sampler and the summary.
static const double TABLE_PART = 0.7, BUFFER_PART = 0.125;
static const double MOST_BUFFER_BYTES = 0x1p25;

static bool must_stream(const Run *run, double goal) {
    return run->store && (run->fit->source || !fit_is_small(run->fit, goal));
}

// The summary takes a column at a time. It needs room for several series as long as that, and for
// transforms of some chains side by side.
static double summary_bytes(const Run *run, double draws) {
    enum { SERIES_VALUES = 16, TRANSFORM_VALUES = 110 };
    const double length = draws * run->fit->run.chains, padded = exp2(ceil(log2(draws)));
    return sizeof(double) * MAX(SERIES_VALUES * length, TRANSFORM_VALUES * padded);
}

static kc_status refuse(const Run *run, double goal, double needed, const char *where,
                        double available, const char *remedy, kc_error *error) {
    return FAIL(error, KC_FAILED,
                "%d chains of %.0f draws of %" PRId64 " values need %s %s, where there is room for "
                "%s; %s",
                run->fit->run.chains, goal, run->fit->columns, size_text(needed).text, where,
                size_text(available).text, remedy);
}

kc_status check_room(const Run *run, double goal, kc_error *error) {
    const kc_fit *fit = run->fit;
    const double memory = fit_memory_bytes(fit);
    const double held = fit_bytes(fit, goal + fit->capacity); // Both tables, while it grows.
    if (!run->store && held > TABLE_PART * memory)
        return refuse(run, goal, held, "of memory", TABLE_PART * memory,
                      "store them with --output, pick variables with --keep, or use --thin", error);
    if (run->store) {
        const Chunks *chunks = run->store->chunks;
        const double unwritten = fit_bytes(fit, goal - (chunks ? chunks->draws : fit->run.draws));
        if (unwritten > store_room(run->store))
            return refuse(run, goal, unwritten, "of disk", store_room(run->store),
                          "give an --output on another disk, pick variables with --keep, or use "
                          "--thin",
                          error);
    }
    if (must_stream(run, goal) && !fit_is_small(fit, 1))
        return refuse(run, goal, 4 * fit_bytes(fit, 1), "of memory even on their way to the disk",
                      memory, "take fewer --chains, or pick variables with --keep", error);
    if (summary_bytes(run, goal) > memory)
        return refuse(run, goal, summary_bytes(run, goal), "of memory for their summary", memory,
                      "use --thin", error);
    if (goal * fit->run.chains > INT32_MAX)
        return FAIL(error, KC_FAILED, "a summary takes up to %d draws in all; use --thin",
                    INT32_MAX);
    return KC_OK;
}

static void free_table(void *table) { arena_free(*(Arena **)table); }

// A table's first draw lands on every page of it, and the system would take seconds to supply them
// all in the middle of one launch.
static kc_status touch_pages(const Run *run, void *table, size_t bytes, kc_error *error) {
    enum { STEP = 1 << 25 };
    for (size_t done = 0; done + STEP < bytes; done += STEP) {
        TRY(progress_report(&run->options->progress, "allocating", (double)done / (double)bytes,
                            error));
        device_zero(run->fit->device, (char *)table + done, STEP);
    }
    return KC_OK;
}

// Replaces the table with one that holds the draws from `first` on.
static kc_status replace_table(Run *run, int first, int capacity, kc_error *error) {
    kc_fit *fit = run->fit;
    if (!run->table)
        run->table = arena_adopt(fit->arena, ARENA_NEW(fit->arena, Arena *, 1), free_table);
    g_autoptr(Arena) arena = arena_new();
    const int64_t chains = fit->run.chains, drawn = fit->run.draws - first;
    double *values = DEVICE_NEW(fit->device, arena, double, fit->columns *chains *capacity);
    TRY(device_finish(fit->device, error));
    TRY(touch_pages(run, values, (size_t)fit_bytes(fit, capacity), error));
    if (drawn > 0 && fit->values) {
        copy_runs(fit->device, fit->columns,
                  (CopyArgs){values, fit->values, capacity, fit->capacity, drawn, chains, chains,
                             chains});
    } else if (drawn > 0) {
        const FitSource *source = &run->store->chunks->source;
        const Slab all = {.columns = fit->columns, .chains = (int)chains, .draws = (int)drawn};
        TRY(source->read(source, all, values, capacity, error));
    }
    TRY(device_finish(fit->device, error));
    arena_free(*run->table);
    *run->table = g_steal_pointer(&arena);
    fit->values = values;
    fit->first_held = first;
    fit->capacity = capacity;
    return KC_OK;
}

kc_status write_draws(Run *run, kc_error *error) {
    const kc_status status = writer_append(run->store->writer, error);
    run->is_broken = status != KC_OK;
    return status;
}

kc_status make_room(Run *run, kc_error *error) {
    kc_fit *fit = run->fit;
    if (!must_stream(run, run->goal))
        return replace_table(run, 0, run->goal, error);
    TRY(write_draws(run, error));
    fit->source = &run->store->chunks->source;
    fit->first_held = fit->run.draws;
    const double bytes = MIN(BUFFER_PART * fit_memory_bytes(fit), MOST_BUFFER_BYTES);
    return replace_table(run, fit->run.draws, (int)CLAMP(bytes / fit_bytes(fit, 1), 1, run->goal),
                         error);
}
