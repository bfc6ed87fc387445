// The draws of parameters as points for scatter plots, and which pairs are worth plotting.
#ifndef KILOCHAIN_REPORT_CLOUDS_H
#define KILOCHAIN_REPORT_CLOUDS_H

#include "host/report/draws.h"

// One element, at the draws that its Clouds chose.
typedef struct {
    const Element *element;
    Axis axis;
    double *values;   // [ordinary + divergent]
    double *ranks;    // [ordinary], standardised.
    double *spreads;  // [ordinary], standardised: the ranks from the median outwards.
    double gathering; // How far divergences lie to one side, from 0 to 1.
} Cloud;

typedef struct {
    Arena *arena;
    const Subject *subject;
    int ordinary, divergent;
    int64_t *places;    // [ordinary + divergent], in a column.
    GHashTable *loaded; // A Cloud for each Element that has been asked for.
} Clouds;

kc_status clouds_open(Arena *arena, const Subject *subject, Clouds *clouds, kc_error *error);
kc_status clouds_get(Clouds *clouds, const Element *element, const Cloud **cloud, kc_error *error);

typedef struct {
    const Cloud *x, *y;
} Pair;

// Fills the start of pairs[most] with pairs of the elements, the most telling first.
kc_status clouds_choose_pairs(Clouds *clouds, const GPtrArray *elements, int most, Pair *pairs,
                              kc_error *error);

#endif
