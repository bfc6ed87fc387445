#include "host/report/fans.h"

#include <string.h>

#include "host/base/numerals.h"
#include "host/forecast/prediction.h"
#include "host/report/plot.h"

enum { HEIGHT = 170, CHOSEN = 6, MOST_NAMED = 24, MOST_WINDOWS = 7 };

// The forecasts of one series: one, or in a backtest those of its first adjoining windows.
typedef struct {
    int64_t first, count;
    double key;     // Series are shown by falling key:
    bool is_scored; // their loss, or else their size.
} Run;

// Positions among the forecast's levels, or -1 for one that it lacks.
typedef struct {
    int outer_low, inner_low, median, inner_high, outer_high;
} Levels;

static int find_level(const kc_forecast *forecast, double level) {
    for (int l = 0; l < forecast->quantile_count; l++)
        if (fabs(forecast->levels[l] - level) < 1e-9)
            return l;
    return -1;
}

// Of the levels that are under a half and have a mirror image, the nearest to the wanted one.
static int nearest_paired(const kc_forecast *forecast, double wanted, int but) {
    int best = -1;
    for (int l = 0; l < forecast->quantile_count; l++) {
        const double level = forecast->levels[l];
        if (l != but && level < 0.5 && find_level(forecast, 1 - level) >= 0 &&
            (best < 0 || fabs(level - wanted) < fabs(forecast->levels[best] - wanted)))
            best = l;
    }
    return best;
}

bool widest_interval(const kc_forecast *forecast, int *low, int *high) {
    *low = nearest_paired(forecast, 0, -1);
    *high = *low < 0 ? -1 : find_level(forecast, 1 - forecast->levels[*low]);
    return *low >= 0;
}

// If no levels pair up, the band is from the least to the greatest.
static Levels choose_levels(const kc_forecast *forecast) {
    Levels levels = {.inner_low = -1, .median = find_level(forecast, 0.5), .inner_high = -1};
    if (widest_interval(forecast, &levels.outer_low, &levels.outer_high)) {
        levels.inner_low = nearest_paired(forecast, 0.3, levels.outer_low);
        if (levels.inner_low >= 0)
            levels.inner_high = find_level(forecast, 1 - forecast->levels[levels.inner_low]);
        return levels;
    }
    levels.outer_low = levels.outer_high = 0;
    for (int l = 0; l < forecast->quantile_count; l++) {
        if (forecast->levels[l] < forecast->levels[levels.outer_low])
            levels.outer_low = l;
        if (forecast->levels[l] > forecast->levels[levels.outer_high])
            levels.outer_high = l;
    }
    return levels;
}

static const char *describe_levels(Arena *arena, const kc_forecast *forecast, Levels levels) {
    const double *at = forecast->levels;
    GString *text = markup_new(arena);
    g_string_printf(text, "%s, with quantiles ", levels.median < 0 ? "mean" : "median");
    if (levels.inner_low >= 0)
        g_string_append_printf(text, "%g–%g%% and ", 100 * at[levels.inner_low],
                               100 * at[levels.inner_high]);
    g_string_append_printf(text, "%g–%g%%", 100 * at[levels.outer_low],
                           100 * at[levels.outer_high]);
    return text->str;
}

static Interval interval_at(const kc_forecast *forecast, Levels levels, int64_t step) {
    const float *q = forecast->quantiles + step * forecast->quantile_count;
    const bool has_inner = levels.inner_low >= 0;
    return (Interval){q[levels.outer_low], has_inner ? q[levels.inner_low] : NAN,
                      levels.median >= 0 ? q[levels.median] : forecast->means[step],
                      has_inner ? q[levels.inner_high] : NAN, q[levels.outer_high]};
}

// x counts steps from the first forecast. Dated ticks fall where windows do, or would, begin.
static Axis time_axis(Arena *arena, const Forecast *whole, int64_t first, Extent steps) {
    const int horizon = whole->shown.horizon, unit = horizon >= 6 ? horizon : 6 / horizon * horizon;
    Axis axis = {steps, calendar_is_complete(&whole->calendar) ? NULL : "position in the series",
                 .ticks = ticks_new(arena)};
    for (int64_t step = (int64_t)ceil(steps.low / unit) * unit; (double)step <= steps.high + 1;
         step += unit) {
        char time[TIME_TEXT];
        calendar_format(&whole->calendar, whole->starts[first], whole->origins[first] + step, time);
        char *midnight = strstr(time, "00:00:00");
        if (midnight && midnight > time)
            midnight[-1] = '\0';
        g_array_append_vals(axis.ticks, &(Tick){(double)step, arena_printf(arena, "%s", time)}, 1);
    }
    return axis;
}

static void draw_run(Figure *figure, const kc_forecast *forecast, Run run, const char *note) {
    Arena *arena = figure->arena;
    const Forecast *whole = (const Forecast *)forecast;
    const Levels levels = choose_levels(forecast);
    const int64_t horizon = forecast->horizon, ahead = MIN(run.count, MOST_WINDOWS) * horizon;
    const int64_t lead = MIN(whole->lead, whole->origins[run.first]);
    const double *x = evenly_spaced(arena, (double)-lead, 1, lead + ahead);
    double *actual = ARENA_NEW(arena, double, lead + ahead);
    Interval *fan = ARENA_NEW(arena, Interval, ahead);
    for (int64_t t = -lead; t < 0; t++)
        actual[lead + t] = whole->before[(run.first + 1) * whole->lead + t];
    for (int64_t t = 0; t < ahead; t++) {
        actual[lead + t] = forecast->actuals ? forecast->actuals[run.first * horizon + t] : NAN;
        fan[t] = interval_at(forecast, levels, run.first * horizon + t);
    }
    Frame frame = {arena_printf(arena, "Series %s", forecast->names[run.first]), note, HEIGHT,
                   .x = time_axis(arena, whole, run.first, (Extent){x[0], (double)ahead - 1}),
                   .y.extent = NO_EXTENT};
    extent_add_all(&frame.y.extent, actual, lead + ahead);
    extent_add_intervals(&frame.y.extent, fan, ahead);
    Plot *plot = plot_new(figure, frame);
    plot_segment(plot, "guide", -0.5, -INFINITY, -0.5, INFINITY);
    plot_fan(plot, "c0", x + lead, fan, ahead);
    plot_line(plot, "thread ink", (Points){lead + ahead, x, actual});
    figure_add_key(figure, KEY_THREAD, "ink", "observed");
    figure_add_key(figure, KEY_FAN, "c0", describe_levels(arena, forecast, levels));
}

static double forecast_size(const kc_forecast *forecast, int64_t index) {
    double sum = 0;
    for (int h = 0; h < forecast->horizon; h++)
        sum += fabsf(forecast->means[index * forecast->horizon + h]);
    return sum;
}

// What has no score sorts last.
static GArray *list_runs(const kc_forecast *forecast, const double *scores) {
    const Forecast *whole = (const Forecast *)forecast;
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));
    for (int64_t i = 0; i < forecast->count; i++) {
        if (whole->is_later_window[i]) {
            Run *run = &g_array_index(runs, Run, runs->len - 1);
            run->count += i == run->first + run->count &&
                          whole->origins[i] == whole->origins[i - 1] + forecast->horizon;
            continue;
        }
        const double key = scores ? scores[runs->len] : forecast_size(forecast, i);
        g_array_append_vals(runs, &(Run){i, 1, isnan(key) ? -INFINITY : key, scores != NULL}, 1);
    }
    return runs;
}

static int by_falling_key(const void *left, const void *right) {
    const Run *a = left, *b = right;
    return (a->key < b->key) - (a->key > b->key);
}

static void draw_ranked(Figure *figure, const kc_forecast *forecast, const GArray *runs,
                        guint rank) {
    Arena *arena = figure->arena;
    const Run run = g_array_index(runs, Run, rank);
    const char *place = arena_printf(arena, "rank %s of %s", format_count(arena, rank + 1),
                                     format_count(arena, runs->len));
    const char *note = NULL;
    if (!run.is_scored)
        note = arena_printf(arena, "%s, largest first", place);
    else if (isfinite(run.key))
        note =
            arena_printf(arena, "loss %s: %s, worst first", format_metric(arena, run.key), place);
    draw_run(figure, forecast, run, runs->len > 1 ? note : NULL);
}

static kc_status draw_named(Figure *figure, const kc_forecast *forecast, const GArray *runs,
                            const char *const *names, kc_error *error) {
    if (g_strv_length((char **)names) > MOST_NAMED)
        return FAIL(error, KC_BAD_OPTION, "a report shows up to %d series", MOST_NAMED);
    for (; *names; names++) {
        guint rank = 0;
        while (rank < runs->len &&
               !g_str_equal(forecast->names[g_array_index(runs, Run, rank).first], *names))
            rank++;
        if (rank == runs->len)
            return FAIL(error, KC_BAD_OPTION, "there is no forecast of a series %s to show",
                        *names);
        draw_ranked(figure, forecast, runs, rank);
    }
    return KC_OK;
}

kc_status add_fans(Page *page, const kc_forecast *forecast, const double *scores, kc_error *error) {
    Figure *figure = figure_new(
        page->arena, "fans", 2, "Forecasts",
        scores ? arena_printf(page->arena,
                              "Each window (up to %d) is forecast from its start. The observed "
                              "line should leave the bands about as often as their levels say.",
                              MOST_WINDOWS)
               : "The forecast starts at the dashed line. It should carry on the pattern before "
                 "it, within bands that suit the noise.");
    g_autoptr(GArray) runs = list_runs(forecast, scores);
    g_array_sort(runs, by_falling_key);
    guint ranked = runs->len;
    while (ranked > CHOSEN && g_array_index(runs, Run, ranked - 1).key == -INFINITY)
        ranked--;
    const guint count = page->options.variables ? 0 : MIN(ranked, CHOSEN);
    for (guint i = 0; i < count; i++)
        draw_ranked(figure, forecast, runs,
                    (guint)((uint64_t)i * (ranked - 1) / MAX(count - 1, 1)));
    if (page->options.variables)
        TRY(draw_named(figure, forecast, runs, page->options.variables, error));
    page_add_figure(page, figure);
    return KC_OK;
}
