// A run's course, and its checkpoints.
#include <math.h>

#include "host/base/clock.h"
#include "host/run/parts.h"

// After each checkpoint a run works for this long, and for this many times as long as it took.
static const double LEAST_INTERVAL = 2, WORK_PER_CHECKPOINT = 50;

// Draws are written once there are this many bytes, so that a checkpoint never has many to wait
// for.
static const double MOST_UNWRITTEN = 0x1p23;

enum { LEAST_PORTION = 16 }; // In draws. Fewer would leave the table's cache lines half used.

static void release_held(void *run) { g_clear_pointer(&((Run *)run)->held, g_bytes_unref); }

kc_status run_allocate(Run *run, kc_error *error) {
    TRY(keep_variables(run, error));
    TRY(check_room(run, run->goal, error));
    if (run->store)
        TRY(store_begin(run->store, run->fit, run->goal, error));
    arena_adopt(run->arena, run, release_held);
    return make_room(run, error);
}

kc_status run_attach(Run *run, ListState *list_state, void *sampler, kc_error *error) {
    if (run->earlier) {
        SamplerState state = checkpoint_state(run);
        list_state(sampler, &state);
        if (state.is_wrong || state.left > 0)
            return refuse_to_resume(run, error, "its checkpoint does not suit this model");
        // The folder's own observations stay, since its record vouches for them.
        const GPtrArray *observed = run->store->earlier->inputs.observed;
        g_ptr_array_set_size(run->fit->inputs.observed, 0);
        for (guint i = 0; i < observed->len; i++)
            fit_observe(run->fit, observed->pdata[i]);
    }
    run->list_state = list_state;
    run->sampler = sampler;
    run->next_checkpoint = clock_seconds() + LEAST_INTERVAL;
    return device_finish(run->fit->device, error);
}

static bool has_checkpoints(const Run *run) { return run->store && run->list_state; }

static kc_status take_checkpoint(const Run *run, GBytes **checkpoint, kc_error *error) {
    SamplerState state = {run->fit->device, .saved = checkpoint_begin(run)};
    run->list_state(run->sampler, &state);
    *checkpoint = g_string_free_to_bytes(state.saved);
    return device_finish(run->fit->device, error);
}

static void count_time(Run *run) {
    const double now = clock_seconds();
    run->fit->run.seconds.total += now - run->began;
    run->began = now;
}

static kc_status save(Run *run, bool is_partial, kc_error *error) {
    kc_run *record = &run->fit->run;
    TRY(write_draws(run, error));
    // This wait is no part of a checkpoint's cost. A failure sticks, and store_save reports it.
    writer_wait(run->store->writer, &(kc_error){0});
    const double start = clock_seconds();
    g_autoptr(GBytes) fresh = NULL;
    if (has_checkpoints(run) && !run->held)
        TRY(take_checkpoint(run, &fresh, error));
    count_time(run);
    record->is_partial = is_partial;
    const kc_status status = store_save(run->store, fresh ? fresh : run->held, error);
    record->is_partial = run->is_unsaved = false;
    run->is_broken = status != KC_OK;
    const double end = clock_seconds();
    run->next_checkpoint = end + MAX(LEAST_INTERVAL, WORK_PER_CHECKPOINT * (end - start));
    return status;
}

static kc_status save_if_due(Run *run, kc_error *error) {
    const bool is_due = has_checkpoints(run) && clock_seconds() >= run->next_checkpoint;
    return is_due ? save(run, true, error) : KC_OK;
}

kc_status run_hold(Run *run, kc_error *error) {
    release_held(run);
    if (has_checkpoints(run))
        TRY(take_checkpoint(run, &run->held, error));
    run->is_unsaved = true;
    return save_if_due(run, error);
}

int run_room(const Run *run) {
    const kc_fit *fit = run->fit;
    const int room = MIN(run->goal, fit->first_held + fit->capacity) - fit->run.draws;
    // The disk can work beside the sampler only if it is given the draws a little at a time.
    const double portion = MAX(ceil(MOST_UNWRITTEN / fit_bytes(fit, 1)), LEAST_PORTION);
    return run->store ? (int)MIN(room, portion) : room;
}

kc_status run_advance(Run *run, int draws, kc_error *error) {
    kc_fit *fit = run->fit;
    release_held(run);
    run->is_unsaved = true;
    fit->run.draws += draws;
    if (!run->store)
        return KC_OK;
    if (fit->source || fit_bytes(fit, fit->run.draws - run->store->chunks->draws) >= MOST_UNWRITTEN)
        TRY(write_draws(run, error));
    if (fit->source)
        fit->first_held = fit->run.draws;
    return save_if_due(run, error);
}

kc_status run_rewind(Run *run, kc_error *error) {
    release_held(run);
    run->fit->run.draws = run->fit->first_held = 0;
    if (!run->store)
        return KC_OK;
    writer_rewind(run->store->writer);
    // The output must not vouch for draws that are about to be written over.
    return run->store->staging.holds_fit ? save(run, true, error) : KC_OK;
}

bool run_can_reach(const Run *run, double goal) {
    return goal * run->fit->run.thin <= INT32_MAX / 2.0 &&
           check_room(run, goal, &(kc_error){0}) == KC_OK;
}

kc_status run_extend(Run *run, int goal, kc_error *error) {
    release_held(run);
    run->goal = goal;
    return make_room(run, error);
}

static kc_status save_whole(Run *run, kc_error *error) {
    const kc_fit *earlier = run->store->earlier;
    // A whole fit's arrays are about to have their metadata rewritten, one by one.
    if (earlier && !earlier->run.is_partial)
        TRY(save(run, true, error));
    return save(run, false, error);
}

// The caller has asked to stop, and is told that this wait is worth its while.
static void save_interrupted(Run *run, kc_error *error) {
    kc_error unheeded, failure;
    progress_report(&run->options->progress, KC_PHASE_SAVING, 0, &unheeded);
    if (save(run, true, &failure) != KC_OK)
        *error = failure;
    progress_report(&run->options->progress, KC_PHASE_SAVING, 1, &unheeded);
}

// Adds to the message what can be done about it.
static kc_status save_partial(Run *run, kc_status status, kc_error *error) {
    if (status == KC_INTERRUPTED && has_checkpoints(run) && run->is_unsaved && !run->is_broken)
        save_interrupted(run, error);
    if (has_checkpoints(run) && run->store->staging.holds_fit) {
        g_autofree char *cause = g_strdup(error->message);
        error_set(error, error->status,
                  "%s. %s holds the run up to its last checkpoint; continue it with --resume",
                  cause, run->store->staging.place);
    }
    return error->status;
}

kc_status run_close(Run *run, kc_status status, kc_fit **result, kc_error *error) {
    kc_fit *fit = run->fit;
    const bool is_whole = status == KC_OK;
    count_time(run);
    warn_of_dropped(run);
    warn_of_unused_labels(run);
    if (run->store && is_whole)
        status = save_whole(run, error);
    if (run->store && status != KC_OK)
        status = save_partial(run, status, error);
    if (fit->source) {
        g_clear_pointer(run->table, arena_free);
        fit->values = NULL;
    }
    fit->run.is_partial = !is_whole;
    const bool is_cut_short = status == KC_INTERRUPTED || run->is_broken;
    const bool is_stored = run->store && !run->is_broken && run->store->staging.holds_fit;
    const bool is_readable = fit->run.draws > 0 && (!fit->source || is_stored);
    if (status == KC_OK || (run->options->storage.returns_partial && is_cut_short && is_readable))
        *result = g_steal_pointer(&run->fit);
    return status;
}
