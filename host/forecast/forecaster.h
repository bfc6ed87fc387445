// kc_forecaster from the inside.
#ifndef KILOCHAIN_FORECAST_FORECASTER_H
#define KILOCHAIN_FORECAST_FORECASTER_H

#include "host/forecast/architecture.h"
#include "host/forecast/losses.h"
#include "host/formats/series/series.h"
#include "kernels/forecast/predict.h"

struct kc_forecaster {
    kc_forecaster_info info;
    Frequency frequency;
    char frequency_name[TIME_TEXT];
    bool is_non_negative; // No value in training was negative.
    Dependence dependence;
    LossCurve training_loss, held_out_loss; // For reports. A model file need not have them.
    // The seasonal naive preset has neither of these.
    Architecture architecture;
    float *weights; // [layout.total]
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_forecaster, kc_forecaster_free)

// Fills in what follows from the preset, the frequency and the architecture, and makes room for
// the weights.
kc_status forecaster_complete(kc_forecaster *forecaster, kc_error *error);

// How to train.
typedef struct {
    int batch_size;
    int64_t steps;
    float rate, weight_decay, dropout;
    uint64_t seed;
    kc_progress progress;
} Regimen;

// Settles everything that the options leave open but the anchor, which training chooses.
kc_status plan_training(const kc_series *series, const kc_train_options *options,
                        kc_forecaster *forecaster, Regimen *regimen, kc_error *error);

// The work of one pass over one window.
double multiply_adds(const Architecture *architecture);
// About how long a core takes over so many.
static inline double core_seconds(double multiply_adds) { return multiply_adds / 3e10; }

// Fails unless every value is a count, as the negative binomial needs.
kc_status check_counts(const kc_series *series, kc_error *error);

#endif
