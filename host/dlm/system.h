// A dynamic linear model's matrices, assembled from its parts.
#ifndef KILOCHAIN_DLM_SYSTEM_H
#define KILOCHAIN_DLM_SYSTEM_H

#include "host/base/arena.h"
#include "host/base/error.h"
#include "kilochain/dlm.h"

enum { MAX_STATES = KC_DLM_MAX_STATES };

typedef struct {
    int part;
    bool is_shown;        // A part is reported as the sum of these.
    bool is_noisy;        // Unless its part is static.
    bool is_level;        // It starts near the data rather than near zero.
    bool has_start;       // Its variance at time 0 is given, rather than vague.
    int order;            // How many times its noise is summed on the way to y.
    double weight;        // Its element of F, unless...
    const double *design; // ...that is design[time * design_stride].
    int64_t design_stride, design_times;
} State;

typedef struct {
    int count;
    int modelled; // The states but for one that only pads them.
    State states[MAX_STATES];
    double transition[MAX_STATES][MAX_STATES];
    kc_dlm_parts parts;
    int first_given; // The states from here on are those of given matrices.

    // As far as they are given; else 0.
    double m0[MAX_STATES], c0[MAX_STATES][MAX_STATES];
} System;

kc_status system_assemble(const kc_dlm_model *model, System *system, kc_error *error);

// Fails unless this many more states fit. Call it before adding any.
kc_status system_check_room(const System *system, double states, kc_error *error);

// Appends a part, and a state to the latest part. The second returns the state's number.
void system_add_part(System *system, const char *format, ...) G_GNUC_PRINTF(2, 3);
int system_add_state(System *system, State state);

// Appends the states of given matrices.
kc_status system_add_matrices(System *system, kc_data *matrices, kc_error *error);

#endif
