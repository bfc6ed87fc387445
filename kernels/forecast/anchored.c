// The default network's encoding, one block a window.
//
// The network forecasts the departure from an anchor, such as the seasonal naive forecast, in units
// of the anchor's usual error. It is also handed curves: other classical forecasts and corrections,
// as departures from the anchor. It adds them up with weights of its own choosing, so it spends its
// capacity on judging which rule suits a window and needs little data to be good.
//
// Every function here is called by all threads of the block.
#include "kernels/forecast/float_math.h"
#include "kernels/forecast/window.h"

// How many seasons back the curves look. Names take a season for a day, and these for a week.
enum { LAGS = 7 };

#define INPUT_LIMIT 6.0F
#define RECENT_GAIN 0.3F // Small inputs are learnt from last, and these are the easiest to overfit.
#define LEAST_SCALE 1e-30F
#define LEAST_COUNT_SCALE 0.25F

typedef struct {
    float *values; // [length], with the mean taken off.
    int length;
    float observed, zeros, negatives; // How many values are.
    float mean, spread;               // The spread is the mean absolute deviation.
    float scale;                      // Zero if every value is zero or missing.
} Context;

DEVICE Context centre_context(float *values, int length) {
    float observed = 0, zeros = 0, negatives = 0, sum = 0, deviation = 0;
    VECTORISE(reduction(+ : observed, zeros, negatives, sum))
    FOR_BLOCK (i, length) {
        observed += isnan(values[i]) ? 0.0F : 1.0F;
        zeros += values[i] == 0 ? 1.0F : 0.0F;
        negatives += values[i] < 0 ? 1.0F : 0.0F;
        sum += isnan(values[i]) ? 0 : values[i];
    }
    observed = (float)block_sum(observed);
    const float mean = (float)block_sum(sum) / float_max(observed, 1);
    VECTORISE(reduction(+ : deviation))
    FOR_BLOCK (i, length) {
        values[i] -= mean;
        deviation += isnan(values[i]) ? 0 : fabsf(values[i]);
    }
    Context context = {values, length, observed, 0, 0, mean, 0, 0};
    context.zeros = (float)block_sum(zeros);
    context.negatives = (float)block_sum(negatives);
    context.spread = (float)block_sum(deviation) / float_max(observed, 1);
    return context;
}

// The mean of |y[t] - y[t - lag]| over the observed pairs among the last `count`; NaN if none.
DEVICE float mean_change(const Context *context, int lag, int count) {
    count = (int)min_index(count, max_index(context->length - lag, 0));
    const float *later = context->values + context->length - count;
    float sum = 0, pairs = 0;
    VECTORISE(reduction(+ : sum, pairs))
    FOR_BLOCK (i, count) {
        const float change = fabsf(later[i] - later[i - lag]);
        sum += isnan(change) ? 0 : change;
        pairs += isnan(change) ? 0.0F : 1.0F;
    }
    sum = (float)block_sum(sum);
    return sum / (float)block_sum(pairs);
}

// The floors matter where the context repeats itself, or is too short to show how it varies.
DEVICE float choose_scale(const Context *context, const Encoding *encoding) {
    const float change = mean_change(context, encoding->anchor_period, context->length);
    const float doubt = 0.1F / SQUARE(SQUARE(float_max(context->observed, 1))) + 1e-5F;
    const float least = 0.003F * context->spread + doubt * fabsf(context->mean);
    const float scale = float_max(isnan(change) ? context->spread : change, least);
    if (encoding->is_counts)
        return float_max(scale, LEAST_COUNT_SCALE);
    return scale < LEAST_SCALE ? 0 : scale;
}

// A size as the network sees it: on a log scale, and zero where it is unknown or equals the scale.
DEVICE float relative_size(const Context *context, float size) {
    const float ratio = size / context->scale;
    return isnan(ratio) ? 0 : float_log(0.05F + 0.95F * float_min(ratio, 1e6F));
}

// What the network cannot cheaply work out: how long, how regular and how lively the context is.
DEVICE void summarise(const Context *context, const Encoding *encoding, int64_t gap, float *to) {
    const int period = encoding->anchor_period, length = context->length;
    const float observed = float_max(context->observed, 1);
    float sizes[SUMMARIES - CURVES] = {
        2 * (1 - observed / length),
        3 / observed,
        2 * context->zeros / observed,
        0.5F * float_log1p((float)gap),
        encoding->is_counts ? float_log(context->scale) : 0,
        copysignf(0.5F * relative_size(context, fabsf(context->mean) + context->scale),
                  context->mean),
        relative_size(context, context->spread),
    };
    int count = 7; // So far. The rest are appended, since their sums must be taken in order.
    sizes[count++] = relative_size(context, mean_change(context, 1, length));
    sizes[count++] = relative_size(context, mean_change(context, 1, 4));
    sizes[count++] = relative_size(context, mean_change(context, period, 4));
    sizes[count++] = relative_size(context, mean_change(context, period, length / 8));
    sizes[count++] = relative_size(context, mean_change(context, period, length / 3));
    for (int lag = 1; lag <= 2 * LAGS; lag += lag < LAGS ? 1 : LAGS)
        sizes[count++] =
            relative_size(context, mean_change(context, lag * encoding->season, length));
    if (thread_rank() == 0)
        for (int i = 0; i < count; i++)
            to[i] = sizes[i];
}

// A missing value becomes the one a period earlier, or else the first one after, or else the mean.
DEVICE void fill_missing(const Context *context, int period) {
    float *values = context->values;
    FOR_BLOCK (phase, period) {
        int64_t first = phase;
        while (first < context->length && isnan(values[first]))
            first += period;
        float latest = first < context->length ? values[first] : 0;
        for (int64_t t = phase; t < context->length; t += period)
            latest = values[t] = isnan(values[t]) ? latest : values[t];
    }
    block_sync();
}

// The latest values, and their changes over the anchor's period.
DEVICE void write_recent(const Context *context, const Encoding *encoding, float *RESTRICT to) {
    const int recent = encoding->recent, period = encoding->anchor_period;
    const float *values = context->values + context->length - recent;
    const float per_spread = 1 / (context->spread + context->scale + LEAST_SCALE);
    const float per_scale = 0.7F / (context->scale + LEAST_SCALE);
    const int64_t unpaired = max_index(recent + period - context->length, 0);
    VECTORISE()
    FOR_BLOCK (i, recent)
        to[i] = RECENT_GAIN * float_clip(values[i] * per_spread, INPUT_LIMIT);
    FOR_BLOCK (i, unpaired)
        to[recent + i] = 0;
    VECTORISE()
    FOR_BLOCK (i, recent - unpaired) {
        const int64_t t = unpaired + i;
        to[recent + t] =
            RECENT_GAIN * float_clip((values[t] - values[t - period]) * per_scale, INPUT_LIMIT);
    }
}

// Repeats the average of the context's last cycles over the horizon.
DEVICE void repeat_cycles(const Context *context, int period, int cycles, int horizon, float *to) {
    cycles = (int)min_index(cycles, context->length / period);
    const int64_t span = min_index(period, horizon);
    const float weight = 1.0F / cycles, *cycle = context->values + context->length - period;
    VECTORISE()
    FOR_BLOCK (h, span)
        to[h] = weight * cycle[h];
    for (int c = 1; c < cycles; c++) {
        VECTORISE()
        FOR_BLOCK (h, span)
            to[h] += weight * cycle[h - c * period];
    }
    for (int start = period; start < horizon; start += period) {
        VECTORISE()
        FOR_BLOCK (h, min_index(period, horizon - start))
            to[start + h] = to[h];
    }
}

// The mean of `count` values that end `back` before the context does.
DEVICE float level(const Context *context, int back, int count) {
    const float *values = context->values + context->length - back - count;
    float sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (i, count)
        sum += values[i];
    return (float)block_sum(sum) / count;
}

// Counting from one, in arithmetic that vectorises.
DEVICE float cycles_ahead(int64_t h, float period) {
    return (float)(1 + (int)(((int)h + 0.5F) / period));
}

// The curves in their order. Those before CORRECTIONS are whole forecasts.
enum {
    SEASONS_BACK = 0, // LAGS of them, each repeating what came so many seasons before.
    MEAN_OF_THREE = LAGS,
    MEAN_OF_WEEK,
    MEAN_OF_TWO_WEEKS, // Of the same day.
    LEVELS,            // 4: the last value, and the means of the last four, season and context.
    CORRECTIONS = LEVELS + 4,
    SURPRISES = CORRECTIONS,          // 4: how far the last value lies from a seasonal forecast,
    FADING_SURPRISES = SURPRISES + 4, // 4: and the same dying away.
    RISES = FADING_SURPRISES + 4,     // 3: how far the last season lies above earlier ones.
    TRENDS = RISES + 3,               // 3: slopes over one, three and all seasons.
    FADING_TURN = TRENDS + 3,         // The last change.
};

// The mean of `count` values at intervals of `step`, of which the latest is `back` from the end.
DEVICE float strided_mean(const Context *context, int back, int step, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += context->values[context->length - 1 - back - i * step];
    return sum / count;
}

DEVICE void write_curves(const Context *context, const Encoding *encoding, float *RESTRICT curves) {
    const int season = encoding->season, horizon = encoding->horizon;
    // In seasons: how far back the context reaches, and how far its observed values do.
    const int held = context->length / season,
              seen = (int)max_index((int)context->observed / season, 1);
    const int days = (int)min_index(LAGS, seen), weeks = seen > 2 * LAGS ? 2 : 1;
    for (int lag = 1; lag <= LAGS; lag++)
        repeat_cycles(context, (int)min_index(lag, held) * season, 1, horizon,
                      curves + (SEASONS_BACK + lag - 1) * horizon);
    repeat_cycles(context, season, 3, horizon, curves + MEAN_OF_THREE * horizon);
    repeat_cycles(context, season, days, horizon, curves + MEAN_OF_WEEK * horizon);
    repeat_cycles(context, (int)min_index(LAGS, held) * season, weeks, horizon,
                  curves + MEAN_OF_TWO_WEEKS * horizon);

    // In steps.
    const int day = (int)min_index(1, held - 1) * season,
              week = (int)min_index(LAGS, held - 1) * season;
    const int spans[3] = {day, (int)min_index(3, seen - 1) * season, (seen - 1) * season};
    const float last = strided_mean(context, 0, 0, 1), now = level(context, 0, season);
    const float levels[4] = {last, level(context, 0, (int)min_index(4, context->length)), now, 0};
    const float surprises[4] = {
        last - strided_mean(context, day, 0, 1), last - strided_mean(context, 0, season, days),
        last - strided_mean(context, week, 0, 1), last - strided_mean(context, week, week, weeks)};
    float rises[3], slopes[3];
    rises[0] = now - level(context, 0, days * season);
    for (int i = 1; i < 3; i++)
        rises[i] = now - level(context, (int)min_index(i, weeks) * week, season);
    for (int i = 0; i < 3; i++)
        slopes[i] = (now - level(context, spans[i], season)) / max_index(spans[i], 1);
    const float turn = last - strided_mean(context, context->length > 1, 0, 1);

    const float period = (float)encoding->anchor_period;
    VECTORISE()
    FOR_BLOCK (h, horizon) {
        const float fading = 1 / (1 + 0.3F * (int)h), ahead = period * cycles_ahead(h, period);
        for (int i = 0; i < 4; i++) {
            curves[(LEVELS + i) * horizon + h] = levels[i];
            curves[(SURPRISES + i) * horizon + h] = surprises[i];
            curves[(FADING_SURPRISES + i) * horizon + h] = surprises[i] * fading;
        }
        for (int i = 0; i < 3; i++) {
            curves[(RISES + i) * horizon + h] = rises[i];
            curves[(TRENDS + i) * horizon + h] = slopes[i] * ahead;
        }
        curves[FADING_TURN * horizon + h] = turn * fading;
    }
}

// Puts each curve in units and shrinks it to a size of at most two: a useful correction is no
// larger than the anchor's error. Its mean becomes an input.
DEVICE void normalise_curves(float *curves, const float *anchors, const float *units, int horizon,
                             float *means) {
    FOR_BLOCK (k, CURVES) {
        float *curve = curves + k * horizon, sum = 0, squares = 0;
        const float is_forecast = k < CORRECTIONS ? 1 : 0;
        VECTORISE(reduction(+ : sum, squares))
        for (int h = 0; h < horizon; h++) {
            curve[h] = (curve[h] - is_forecast * anchors[h]) / (units[h] + LEAST_SCALE);
            sum += curve[h];
            squares += SQUARE(curve[h]);
        }
        const float shrink = 1 / sqrtf(1 + 0.25F * squares / horizon);
        VECTORISE()
        for (int h = 0; h < horizon; h++)
            curve[h] *= shrink;
        means[k] = shrink * sum / horizon;
    }
}

KERNEL(forecast_encode_anchored, Batch) {
    const Encoding *encoding = &args->encoding;
    const int horizon = encoding->horizon, period = encoding->anchor_period;
    const Window window = args->windows[block];
    float *inputs = args->inputs + block * args->input_stride;
    float *anchors = args->anchors + block * horizon, *units = args->units + block * horizon;
    float *curves = args->curves + block * CURVES * horizon;

    // Whole seasons with nothing observed are dropped from the end of the history.
    const int64_t last = last_observed(args->values, window, window.origin);
    const int64_t gap = window.origin - 1 - last;
    Window history = window;
    history.origin -= gap - gap % encoding->season;
    float *values = args->contexts + block * encoding->context;
    copy_history(args->values, history, encoding->context, values);

    Context context = centre_context(values, encoding->context);
    context.scale = choose_scale(&context, encoding);
    summarise(&context, encoding, gap, inputs + CURVES);
    if (context.observed < context.length)
        fill_missing(&context, period);
    write_recent(&context, encoding, inputs + SUMMARIES);
    write_curves(&context, encoding, curves);
    repeat_cycles(&context, period, encoding->anchor_cycles, horizon, anchors);
    // A single cycle is the forecast of a random walk, whose error grows with the cycles ahead.
    const bool grows = encoding->anchor_cycles == 1;
    VECTORISE()
    FOR_BLOCK (h, horizon)
        units[h] = context.scale * sqrtf(grows ? cycles_ahead(h, (float)period) : 1);
    block_sync();
    normalise_curves(curves, anchors, units, horizon, inputs);
    block_sync();

    const bool can_teach = context.scale > 0 && context.observed > 0;
    FOR_BLOCK (h, horizon) {
        anchors[h] += context.mean;
        args->targets[block * horizon + h] =
            can_teach ? window_target(args->values, window, h) : (float)NAN;
    }
    if (thread_rank() == 0)
        args->may_be_negative[block] = context.negatives > 0;
}
