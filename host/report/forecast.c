// The reports on a forecast and on a backtest.
#include "host/base/numerals.h"
#include "host/forecast/forecaster.h"
#include "host/report/fans.h"
#include "host/report/plot.h"

enum { HEIGHT = 230 };

#define LOSS "mean_wQuantileLoss"

static const double TOLERABLE_MISS = 0.1; // In the coverage of the 80% interval.

static const char *describe_model(Arena *arena, const kc_forecaster *forecaster) {
    const kc_forecaster_info *info = &forecaster->info;
    if (info->preset == KC_PRESET_SEASONAL_NAIVE)
        return arena_printf(arena, "Seasonal naive, with a season of %s.",
                            format_counted(arena, info->season, "step"));
    return arena_printf(arena, "A network of %s, which looks back %s.",
                        format_counted(arena, info->parameters, "parameter"),
                        format_counted(arena, info->context, "step"));
}

static const char *describe_forecasts(Arena *arena, const kc_forecast *forecast) {
    return arena_printf(arena, "%s of %s", format_counted(arena, forecast->count, "forecast"),
                        format_counted(arena, forecast->horizon, "step"));
}

static void add_losses(Page *page, const kc_forecaster *forecaster) {
    const LossCurve *training = &forecaster->training_loss, *held_out = &forecaster->held_out_loss;
    if (training->count == 0)
        return;
    Figure *figure = figure_new(page->arena, "loss", 2, "Training",
                                "The loss should level off. If the held-out loss turns upwards the "
                                "network overfits, and the default preset goes back to its best.");
    Frame frame = {.height = HEIGHT,
                   .x = {{0, 0}, "step", .is_integer = true},
                   .y = {NO_EXTENT, "negative log likelihood"}};
    extent_add_all(&frame.x.extent, training->steps, training->count);
    extent_add_all(&frame.y.extent, training->losses, training->count);
    extent_add_all(&frame.y.extent, held_out->losses, held_out->count);
    Plot *plot = plot_new(figure, frame);
    plot_line(plot, "line c0", (Points){training->count, training->steps, training->losses});
    figure_add_key(figure, KEY_LINE, "c0", "training");
    if (held_out->count > 0) {
        const Points points = {held_out->count, held_out->steps, held_out->losses};
        plot_line(plot, "thread c1", points);
        plot_dots(plot, "c1", points);
        figure_add_key(figure, KEY_DOT, "c1", "held out");
    }
    page_add_figure(page, figure);
}

kc_status kc_report_forecast(const kc_forecaster *forecaster, const kc_forecast *forecast,
                             const kc_report_options *options, kc_report **report,
                             kc_error *error) {
    REQUIRE(error, forecaster, forecast, report);
    g_auto(Page) page = page_open(options, "Forecast");
    const char *text = arena_printf(page.arena, "%s. Only a backtest can say how good they are.",
                                    describe_forecasts(page.arena, forecast));
    page_add_verdict(&page, &(Verdict){.mood = MOOD_NEUTRAL,
                                       .text = text,
                                       .facts = describe_model(page.arena, forecaster)});
    TRY(add_fans(&page, forecast, NULL, error));
    add_losses(&page, forecaster);
    *report = page_finish(&page);
    return KC_OK;
}

// --- Backtests.

static double metric(const kc_backtest *backtest, const double *values, const char *name) {
    return values[kc_backtest_find(backtest, name)];
}

static const char *compare_losses(Arena *arena, double loss, double baseline) {
    if (isnan(loss))
        return "The test values are all zero or missing, so there is no weighted quantile loss";
    return arena_printf(arena, "%s seasonal naive: a weighted quantile loss of %s against %s",
                        loss < baseline   ? "Better than"
                        : loss > baseline ? "Worse than"
                                          : "The same as",
                        format_metric(arena, loss), format_metric(arena, baseline));
}

static void add_backtest_verdict(Page *page, const kc_backtest *backtest) {
    Arena *arena = page->arena;
    const double loss = metric(backtest, backtest->metrics, LOSS);
    const double baseline = metric(backtest, backtest->baseline, LOSS);
    const double coverage = metric(backtest, backtest->metrics, "interval_80_coverage");
    const char *warnings[2];
    Verdict verdict = {.warnings = warnings};
    const bool is_calibrated = !(fabs(coverage - 0.8) > TOLERABLE_MISS);
    if (!is_calibrated)
        warnings[verdict.warning_count++] =
            coverage < 0.8 ? "The intervals are too narrow." : "The intervals are too wide.";
    if (backtest->untested_series > 0)
        warnings[verdict.warning_count++] =
            arena_printf(arena, "%s series have nothing to be tested on, and are not scored.",
                         format_count(arena, backtest->untested_series));
    verdict.mood = loss < baseline && is_calibrated ? MOOD_GOOD : MOOD_BAD;
    verdict.text = arena_printf(arena, "%s. The 80%% intervals cover %s%% of the values.",
                                compare_losses(arena, loss, baseline),
                                format_rounded(arena, 100 * coverage, 0));
    verdict.facts = arena_printf(
        arena, "%s, of %s series. %s", describe_forecasts(arena, backtest->forecast),
        format_count(arena, backtest->series_count), describe_model(arena, backtest->forecaster));
    page_add_verdict(page, &verdict);
}

static void add_scores(Page *page, const kc_backtest *backtest) {
    static const char *const SHOWN[] = {
        LOSS, "ND", "MASE", "sMAPE", "RMSE", "MSIS", "interval_80_coverage"};
    Arena *arena = page->arena;
    GPtrArray *rows = arena_list(arena), *names = row_new(arena, rows);
    GPtrArray *ours = row_new(arena, rows), *naive = row_new(arena, rows);
    list_add(names, "");
    list_add(ours, "this model");
    list_add(naive, "seasonal naive");
    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN); i++) {
        list_add(names, SHOWN[i]);
        list_add(ours, format_metric(arena, metric(backtest, backtest->metrics, SHOWN[i])));
        list_add(naive, format_metric(arena, metric(backtest, backtest->baseline, SHOWN[i])));
    }
    page_add_section(page, "Scores",
                     "Under GluonTS's names. Lower is better, but coverage should be 0.8.");
    page_add_table(page, rows, 1, NULL);
}

// The share of the values that are at most a quantile, at one step of the horizon or, with -1, all.
static double share_below(const kc_forecast *forecast, int level, int step, bool counts_ties) {
    const int64_t values = forecast->count * forecast->horizon;
    double below = 0, total = 0;
    for (int64_t i = MAX(step, 0); i < values; i += step < 0 ? 1 : forecast->horizon) {
        const float actual = forecast->actuals[i];
        const float quantile = forecast->quantiles[i * forecast->quantile_count + level];
        below += actual < quantile || (counts_ties && actual == quantile);
        total += !isnan(actual);
    }
    return below / total;
}

// Counts often equal their quantile. Then any share from those below it to those at it is right.
static void draw_reliability(Figure *figure, const kc_forecast *forecast) {
    Plot *plot = plot_new(figure, (Frame){"By quantile", .height = HEIGHT,
                                          .x = {{0, 1}, "level of the quantile"},
                                          .y = {{0, 1}, "share of the values below it"}});
    plot_segment(plot, "guide", 0, 0, 1, 1);
    for (int l = 0; l < forecast->quantile_count; l++) {
        const double low = share_below(forecast, l, -1, false);
        const double high = share_below(forecast, l, -1, true);
        plot_interval_upright(plot, "c0", arena_printf(figure->arena, "%g", forecast->levels[l]),
                              forecast->levels[l],
                              (Interval){low, NAN, (low + high) / 2, NAN, high});
    }
}

static void draw_coverage(Figure *figure, const kc_forecast *forecast) {
    Arena *arena = figure->arena;
    int low, high;
    if (!widest_interval(forecast, &low, &high))
        return;
    const double nominal = forecast->levels[high] - forecast->levels[low];
    const int horizon = forecast->horizon;
    double *covered = ARENA_NEW(arena, double, horizon);
    for (int h = 0; h < horizon; h++)
        covered[h] = share_below(forecast, high, h, true) - share_below(forecast, low, h, false);
    Plot *plot = plot_new(
        figure,
        (Frame){
            "By step", .height = HEIGHT, .x = {{1, horizon}, "steps ahead", .is_integer = true},
            .y = {{0, 1}, arena_printf(arena, "share within the %g%% interval", 100 * nominal)}});
    const Points points = {horizon, evenly_spaced(arena, 1, 1, horizon), covered};
    plot_segment(plot, "guide", -INFINITY, nominal, INFINITY, nominal);
    plot_line(plot, "line c0", points);
    if (horizon == 1)
        plot_dots(plot, "c0", points);
}

static void add_calibration(Page *page, const kc_forecast *forecast) {
    Figure *figure = figure_new(page->arena, "calibration", 2, "Calibration",
                                "Honest forecasts follow the dashed lines. Points flatter than the "
                                "diagonal mean that the intervals are too narrow.");
    draw_reliability(figure, forecast);
    draw_coverage(figure, forecast);
    page_add_figure(page, figure);
}

kc_status kc_report_backtest(const kc_backtest *backtest, const kc_report_options *options,
                             kc_report **report, kc_error *error) {
    REQUIRE(error, backtest, report);
    g_auto(Page) page = page_open(options, "Backtest");
    double *losses = ARENA_NEW(page.arena, double, backtest->series_count);
    for (int64_t i = 0; i < backtest->series_count; i++)
        losses[i] = metric(backtest, backtest->series_metrics + i * backtest->metric_count, LOSS);
    add_backtest_verdict(&page, backtest);
    add_scores(&page, backtest);
    TRY(add_fans(&page, backtest->forecast, losses, error));
    add_calibration(&page, backtest->forecast);
    add_losses(&page, backtest->forecaster);
    *report = page_finish(&page);
    return KC_OK;
}
