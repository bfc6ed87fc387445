// What a fit remembers of its inputs, so that its draws can later be shown against them. Any of it
// may be absent.
#ifndef KILOCHAIN_FIT_INPUTS_H
#define KILOCHAIN_FIT_INPUTS_H

#include "host/base/arena.h"
#include "kilochain/mixture.h"

typedef struct {
    GPtrArray *observed; // Of kc_array: the y of a Gibbs sampler, or the x of each x_rep.
    GPtrArray *series;   // Of strings: what each series of y is called.
    GPtrArray *parts;    // Of strings: those of a dynamic linear model.
    kc_grid grid;        // Of a mixture's density; otherwise it has no points.
} Inputs;

// Keeps a copy of the array.
void fit_observe(kc_fit *fit, const kc_array *array);

// Keeps the data's x for each x_rep of the same shape. The data may be NULL.
void fit_observe_replicated(kc_fit *fit, kc_data *data);

// The observations of this name, or NULL.
const kc_array *fit_observed(const kc_fit *fit, const char *name);

// The observations that a variable named x_rep replicates: the data's x, or else the fit's own.
// NULL if there are none of its shape.
const kc_array *fit_replicated(const kc_fit *fit, kc_data *data, const kc_variable *variable);

int64_t array_length(const kc_array *array);

#endif
