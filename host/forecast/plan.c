// From options and data to a network and a way to train it.
#include <math.h>

#include "host/forecast/forecaster.h"

enum {
    MAX_BATCH = 1 << 16,
    CONTEXT_HORIZONS = 3,
    LEAST_CONTEXT = 48,
    MOST_CONTEXT = 1 << 14,
    SMALL_COUNT = 10,
};

static const kc_train_options PRESETS[] = {
    [KC_PRESET_DEFAULT] = {.hidden_count = 2,
                           .hidden = {256, 256},
                           .batch_size = 128,
                           .steps = 6000,
                           .learning_rate = 2e-3},
    [KC_PRESET_TUTORIAL] = {.context = 336,
                            .hidden_count = 2,
                            .hidden = {96, 48},
                            .batch_size = 32,
                            .steps = 500,
                            .learning_rate = 1e-3},
};
static const float DEFAULT_WEIGHT_DECAY = 0.3F, DEFAULT_DROPOUT = 0.15F;

// How many seasons the context holds, and how many of its values the network sees one by one.
typedef struct {
    int seasons, recent;
} Outlook;

static const Outlook USUAL_OUTLOOK = {8, 48};
// Two weeks tell a weekday's pattern from chance. A whole day of values lets the network recognise
// the date, and learn by heart what all series did next.
static const Outlook OUTLOOK_OF_DAYS = {15, 4};

#define OR_PRESET(options, field)                                                                  \
    ((options)->field ? (options)->field : PRESETS[(options)->preset].field)

typedef struct {
    int64_t observed, negative, fractional, small;
    int64_t longest;
} Census;

static void count_values(const kc_series *series, int64_t index, Census *census) {
    int64_t length = 0;
    const float *values = kc_series_values(series, index, &length);
    for (int64_t t = 0; t < length; t++) {
        census->observed += !isnan(values[t]);
        census->negative += values[t] < 0;
        census->small += values[t] <= SMALL_COUNT;
        census->fractional += fabsf(values[t]) < 0x1p23F && values[t] != (float)(int32_t)values[t];
    }
    census->longest = MAX(census->longest, length);
}

kc_status check_counts(const kc_series *series, kc_error *error) {
    Census census = {0};
    for (int64_t i = 0; i < kc_series_count(series); i++) {
        count_values(series, i, &census);
        if (census.negative || census.fractional)
            return FAIL(error, KC_BAD_INPUT,
                        "series %s has %s values, but the negative binomial is for counts; train "
                        "with --distribution student-t",
                        kc_series_name(series, i), census.negative ? "negative" : "fractional");
    }
    return KC_OK;
}

static kc_status check_options(const kc_train_options *options, kc_error *error) {
    if ((unsigned)options->preset > KC_PRESET_SEASONAL_NAIVE ||
        (unsigned)options->distribution > KC_DISTRIBUTION_NEGATIVE_BINOMIAL)
        return FAIL(error, KC_BAD_OPTION, "there is no such preset or distribution");
    if (options->hidden_count < 0 || options->hidden_count > KC_MAX_HIDDEN)
        return FAIL(error, KC_BAD_OPTION, "there may be up to %d hidden sizes", KC_MAX_HIDDEN);
    if (options->batch_size < 0 || options->batch_size > MAX_BATCH ||
        (options->batch_norm && options->batch_size == 1))
        return FAIL(error, KC_BAD_OPTION, "the batch size must be from %d to %d",
                    1 + options->batch_norm, MAX_BATCH);
    if (options->steps < 0 || options->season < 0)
        return FAIL(error, KC_BAD_OPTION, "the steps and the season cannot be negative");
    if (!(options->learning_rate >= 0 && options->learning_rate <= 1))
        return FAIL(error, KC_BAD_OPTION, "the learning rate must be from 0 to 1");
    return KC_OK;
}

static Family choose_family(const kc_train_options *options, const Census *census) {
    if (options->distribution != KC_DISTRIBUTION_AUTO)
        return (Family)(options->distribution - KC_DISTRIBUTION_STUDENT_T);
    const bool are_small_counts =
        !census->negative && !census->fractional && 2 * census->small > census->observed;
    return options->preset == KC_PRESET_DEFAULT && are_small_counts ? FAMILY_NEGATIVE_BINOMIAL
                                                                    : FAMILY_STUDENT_T;
}

static Encoding anchored_encoding(const kc_train_options *options, Frequency frequency, int horizon,
                                  int64_t longest) {
    const int64_t season = options->season ? options->season : natural_season(frequency);
    const bool is_of_days =
        !options->season && (frequency.unit == UNIT_MINUTE || frequency.unit == UNIT_HOUR);
    const Outlook outlook = is_of_days ? OUTLOOK_OF_DAYS : USUAL_OUTLOOK;
    const int64_t wanted =
        MAX(MAX(outlook.seasons * season, CONTEXT_HORIZONS * (int64_t)horizon), LEAST_CONTEXT);
    const int context =
        options->context ? options->context : (int)MIN(MIN(wanted, MOST_CONTEXT), longest);
    return (Encoding){
        .context = context,
        .horizon = horizon,
        .is_anchored = true,
        .season = season < MIN(context, longest) ? (int)season : 1,
        .anchor_period = 1,
        .anchor_cycles = 1,
        .recent = MIN(context, outlook.recent),
    };
}

static Architecture choose_architecture(const kc_train_options *options, Frequency frequency,
                                        int horizon, const Census *census) {
    const kc_train_options *sizes = options->hidden_count ? options : &PRESETS[options->preset];
    Architecture architecture = {
        .encoding = {.context = OR_PRESET(options, context), .horizon = horizon},
        .family = choose_family(options, census),
        .layers = sizes->hidden_count,
        .normalises = options->batch_norm,
    };
    if (options->preset == KC_PRESET_TUTORIAL) {
        architecture.step_width = sizes->hidden[--architecture.layers];
    } else {
        architecture.encoding = anchored_encoding(options, frequency, horizon, census->longest);
        architecture.encoding.is_counts = architecture.family == FAMILY_NEGATIVE_BINOMIAL;
    }
    for (int l = 0; l < architecture.layers; l++)
        architecture.widths[l] = sizes->hidden[l];
    return architecture;
}

const char *kc_train_warning(const kc_series *series, const kc_train_options *options) {
    if (kc_series_frequency(series) || options->season)
        return NULL;
    return "the series do not tell their frequency, so they are taken to have no season; give "
           "--freq or --season";
}

kc_status plan_training(const kc_series *series, const kc_train_options *options,
                        kc_forecaster *forecaster, Regimen *regimen, kc_error *error) {
    TRY(check_options(options, error));
    const int horizon = options->horizon ? options->horizon : series->horizon;
    TRY(check_horizon(horizon, KC_BAD_OPTION, error));
    Census census = {0};
    for (int64_t i = 0; i < kc_series_count(series); i++)
        count_values(series, i, &census);
    if (census.observed == 0)
        return FAIL(error, KC_BAD_INPUT, "there are no values to train on");

    forecaster->frequency = series->calendar.frequency;
    forecaster->is_non_negative = census.negative == 0;
    forecaster->info = (kc_forecaster_info){
        .preset = options->preset,
        .horizon = horizon,
        .season = options->season ? options->season : metric_season(forecaster->frequency),
        .spread = 1,
    };
    if (options->preset == KC_PRESET_SEASONAL_NAIVE)
        return KC_OK;
    forecaster->architecture =
        choose_architecture(options, forecaster->frequency, horizon, &census);
    *regimen = (Regimen){
        .batch_size = OR_PRESET(options, batch_size),
        .steps = OR_PRESET(options, steps),
        .rate = (float)OR_PRESET(options, learning_rate),
        .weight_decay = options->preset == KC_PRESET_DEFAULT ? DEFAULT_WEIGHT_DECAY : 0,
        .dropout = options->preset == KC_PRESET_DEFAULT ? DEFAULT_DROPOUT : 0,
        .seed = options->seed,
        .progress = options->progress,
    };
    if (forecaster->architecture.family == FAMILY_NEGATIVE_BINOMIAL)
        TRY(check_counts(series, error));
    return architecture_check(&forecaster->architecture, KC_BAD_OPTION, error);
}
