// Training: steps of Adam that never leave the device, and the two presets' ways of using them.
#ifndef KILOCHAIN_FORECAST_TRAINING_H
#define KILOCHAIN_FORECAST_TRAINING_H

#include "host/forecast/forecaster.h"
#include "host/forecast/network.h"

typedef struct {
    Device *device;
    Arena *arena;
    kc_forecaster *forecaster; // Its info counts the steps.
    Regimen regimen;
    Network *network;
    float *weights, *gradient;
    DrawArgs draw; // Where the next steps' windows come from.
    AdamArgs adam;
    AverageArgs averaging; // Off while its average is NULL.
    Kernel *draw_kernel, *adam_kernel, *average_kernel;
} Trainer;

// Uploads the series and the forecaster's weights.
Trainer *trainer_new(Device *device, Arena *arena, const kc_series *series,
                     kc_forecaster *forecaster, const Regimen *regimen);

// The origins of a series that windows may have: `count` of them, from window.origin on.
typedef struct {
    Window window;
    int64_t count;
} Origins;

typedef Origins ChooseOrigins(const float *values, Series series, const void *context);

// The trainer's draw, turned to the chosen origins of each series. There may be none at all, and
// then range_count is zero.
DrawArgs trainer_source(const Trainer *trainer, const kc_series *series, ChooseOrigins *choose,
                        const void *context);

// A step queues these two: drawing windows, and one update on those of the trainer's own draw.
void trainer_draw(const Trainer *trainer, const DrawArgs *draw);
void trainer_learn(Trainer *trainer);

// Trains until so many steps have been taken in all.
kc_status trainer_run(Trainer *trainer, int64_t until, kc_error *error);

// Hands the weights back to the forecaster.
kc_status trainer_finish(Trainer *trainer, kc_error *error);

// The tutorial's way: a constant rate on windows from anywhere.
kc_status train_plainly(Trainer *trainer, const kc_series *series, kc_error *error);

// The default way, in validation.c.
kc_status train_with_care(Trainer *trainer, const kc_series *series, kc_error *error);

#endif
