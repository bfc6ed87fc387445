// How the loss fell in training, in a bounded number of points.
#ifndef KILOCHAIN_FORECAST_LOSSES_H
#define KILOCHAIN_FORECAST_LOSSES_H

enum { MOST_LOSSES = 256 };

typedef struct {
    int count;
    double spacing; // The least between steps, once the curve has been thinned.
    double steps[MOST_LOSSES], losses[MOST_LOSSES];
} LossCurve;

// A full curve first drops every other point. A loss that is not finite is left out.
void loss_curve_add(LossCurve *curve, double step, double loss);

// As "step,loss,step,loss", and back.
char *loss_curve_text(const LossCurve *curve);
void loss_curve_read(LossCurve *curve, const char *text);

#endif
