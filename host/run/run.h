// A run: the draws of any sampler on their way into a fit and onto the disk, with the checkpoints
// from which it can be resumed. A sampler calls these in the order given.
//
// It writes its draws straight into the fit's table. That holds them all if it can, and is
// otherwise a buffer that is emptied into the output. Where a run pauses must never change a draw.
#ifndef KILOCHAIN_RUN_RUN_H
#define KILOCHAIN_RUN_RUN_H

#include "host/chains/state.h"
#include "host/store/store.h"

typedef struct {
    kc_fit *fit;           // Its run counts the draws so far. The caller's, after run_close.
    int goal;              // The draws that each chain is to have.
    const int64_t *places; // [sampler's column], on the device: its column in the fit, or -1.
    int64_t place_count;
    Store *store;                    // NULL without an output.
    const kc_chain_options *options; // With what a resumed run adds to them.
    Arena *arena;

    // The rest is this folder's own.
    json_object *settings; // What a resumed run must share with this one...
    json_object *earlier;  // ...and the header of the checkpoint that this one resumes, or NULL.
    GPtrArray *offered;    // Of Offer: the sampler's variables, kept or not.
    Arena **table;         // Owns the fit's table.
    ListState *list_state;
    void *sampler;
    GBytes *held;    // The checkpoint from run_hold, until it is out of date.
    bool is_unsaved; // The output lacks some of what has been done...
    bool is_broken;  // ...and cannot be given it.
    double began, next_checkpoint;
} Run;

// --- settings.c

// Takes the output, if there is one. If that is to be resumed, gives the options that are automatic
// its values, and fails if others conflict. The run ends with the arena, and borrows the options.
kc_status run_open(Arena *arena, const char *sampler, kc_chain_options *options, Run **run,
                   kc_error *error);

// The same for an option of the sampler's own, which the command line calls --NAME. Where no
// value is automatic, give NaN.
kc_status run_setting(Run *run, const char *name, double *value, double automatic, kc_error *error);

// For a count that the sampler settles before it calls that: if it is KC_AUTOMATIC, a resumed
// run's.
void run_recall(const Run *run, const char *name, int *count);

// As run_setting, for an option that a resumed run may change.
void run_adjustable(Run *run, const char *name, double *value, double automatic);

// And for an input, by its CRC-32. `other` names what differs: "other data".
kc_status run_input(Run *run, const char *other, uint32_t checksum, kc_error *error);

// --- variables.c

// Makes the fit. plan->draws becomes the goal, unless a resumed run has its own.
kc_status run_plan(Run *run, Device *device, const kc_run *plan, kc_error *error);

// Returns the variable's first column as the sampler counts them, which is before any is dropped.
int64_t run_add_variable(Run *run, const kc_variable *info, bool is_always_kept);

// --- run.c

// Makes room for the draws, or fails with their size. Brings back those of a resumed run.
kc_status run_allocate(Run *run, kc_error *error);

// Says what checkpoints hold, and loads that if the run is resumed.
kc_status run_attach(Run *run, ListState *list_state, void *sampler, kc_error *error);

// A checkpoint takes the state as it is whenever the run is told of draws, and when it closes. Call
// this instead before work that leaves the state in disorder if it is interrupted.
kc_status run_hold(Run *run, kc_error *error);

// How many more draws of each chain the table can take just now; at least 1 until the goal.
int run_room(const Run *run);

// The table has this many more, perhaps none, and the state is that just after them.
kc_status run_advance(Run *run, int draws, kc_error *error);

// Forgets the draws so far.
kc_status run_rewind(Run *run, kc_error *error);

// Whether there is room for a higher goal, and setting one.
bool run_can_reach(const Run *run, double goal);
kc_status run_extend(Run *run, int goal, kc_error *error);

// Takes the status with which sampling ended, brings the output up to date, and hands over the fit.
kc_status run_close(Run *run, kc_status status, kc_fit **fit, kc_error *error);

#endif
