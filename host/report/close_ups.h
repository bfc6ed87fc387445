// The panels that each show one element closely.
#ifndef KILOCHAIN_REPORT_CLOSE_UPS_H
#define KILOCHAIN_REPORT_CLOSE_UPS_H

#include "host/report/draws.h"

typedef struct {
    const Subject *subject;
    const Element *element;
    const char *colour; // The subject's.
    Draws draws;
    Sorted sorted;      // A large sample of them.
    const char *oddity; // That they are constant or not all finite; otherwise NULL.
} CloseUp;

// One panel for the same element in each of several fits.
void draw_density(Figure *figure, const CloseUp *close_ups, int count);

void draw_trace(Figure *figure, const CloseUp *close_up, const char *heading);
void draw_ranks(Figure *figure, const CloseUp *close_up, const char *heading);

#endif
