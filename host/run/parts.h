// What the files of this folder share.
#ifndef KILOCHAIN_RUN_PARTS_H
#define KILOCHAIN_RUN_PARTS_H

#include "host/run/run.h"

// A checkpoint is a JSON object that holds the version and the settings, a zero byte, and then the
// sampler's state. These write the first two, and find the last.
GString *checkpoint_begin(const Run *run);
SamplerState checkpoint_state(const Run *run);

// The goal of a run that is resumed.
kc_status resumed_goal(const Run *run, const kc_run *plan, int *goal, kc_error *error);

// Adds the variables that are kept to the fit, and sets the places.
kc_status keep_variables(Run *run, kc_error *error);

// Says what the verdict cannot vouch for.
void warn_of_dropped(const Run *run);
void warn_of_unused_labels(const Run *run);

// Fails, with the size and what to change, unless the memory and the disk can hold this many draws.
kc_status check_room(const Run *run, double goal, kc_error *error);

// Sends to the output's files the draws that they lack.
kc_status write_draws(Run *run, kc_error *error);

// Gives the fit a table for the goal, and moves the draws so far to it or to the disk.
kc_status make_room(Run *run, kc_error *error);

// Fails with "PATH cannot be resumed: " and the reason.
kc_status refuse_to_resume(const Run *run, kc_error *error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
