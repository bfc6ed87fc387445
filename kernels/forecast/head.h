// The end of the network: from its outputs to a loss or to distributions. One block a window.
#ifndef KILOCHAIN_KERNELS_FORECAST_HEAD_H
#define KILOCHAIN_KERNELS_FORECAST_HEAD_H

#include "kernels/forecast/batch.h"

typedef enum { FAMILY_STUDENT_T, FAMILY_NORMAL, FAMILY_NEGATIVE_BINOMIAL } Family;

// The forecast of one value. For counts the location is the mean, and the variance is
// mean + scale * mean^2.
typedef struct {
    float location, scale;
    float inverse_freedom; // Of Student's t; zero for a normal.
    float floor;           // Lower values are raised to this: zero, or minus infinity.
} Distribution;

typedef struct {
    double sum, count; // Over targets.
} Total;

// A row of outputs holds `horizon` raw locations, as many raw scales, for Student's t as many raw
// degrees of freedom, and for the anchored encoding the weights of the curves.
typedef struct {
    Batch batch;
    Family family;
    int stride;
    float *outputs; // [window][stride]. Both kernels overwrite the locations.

    // For the loss, the negative log likelihood:
    float *gradients; // [window][stride]
    float weight;     // Of each target in the gradients.
    Total *totals;    // [window], added to.

    // For distributions:
    Distribution *distributions; // [window][horizon]
    bool is_non_negative;        // Unless the context shows otherwise.
    float spread;                // Multiplies the scale.
} HeadArgs;

#endif
