// Training, forecasting and backtesting through the public API, on series whose law is known.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/forecast/forecasting.h"

namespace {

using Forecaster = std::unique_ptr<kc_forecaster, decltype(&kc_forecaster_free)>;
using Backtest = std::unique_ptr<kc_backtest, decltype(&kc_backtest_free)>;

constexpr double NOISE = 0.1; // Its standard deviation, as a share of a series' level.

// A daily wave with normal noise, each series at its own level and phase.
std::vector<Values> waves(int count, int length) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    std::vector<Values> all(count);
    for (int i = 0; i < count; i++)
        for (int t = 0; t < length; t++)
            all[i].push_back((10 + i) *
                             (1 + 0.5 * sin(i + t * M_PI / 12) + NOISE * normal(random)));
    return all;
}

// Small enough for the stand-in.
kc_train_options tiny(kc_preset preset = KC_PRESET_DEFAULT) {
    kc_train_options options = {};
    options.preset = preset;
    options.horizon = 3;
    options.context = 50;
    options.hidden_count = 2;
    options.hidden[0] = 8;
    options.hidden[1] = 4;
    options.batch_size = 4;
    options.steps = 8;
    options.device = tested_device();
    return options;
}

kc_train_options modest(int horizon) {
    kc_train_options options = tiny();
    options.horizon = horizon;
    options.context = 0;
    options.hidden[0] = options.hidden[1] = 32;
    options.batch_size = 64;
    options.steps = 600;
    return options;
}

Forecaster train(const SeriesSet &series, const kc_train_options &options) {
    kc_forecaster *forecaster = nullptr;
    TestDevice::require(kc_forecaster_train(series.get(), &options, &forecaster, &error));
    return {forecaster, kc_forecaster_free};
}

std::vector<double> weights_of(const kc_forecaster *forecaster) {
    const float *weights = forecaster->weights;
    return {weights, weights + architecture_layout(&forecaster->architecture).total};
}

struct Forecasts {
    std::vector<double> means, deciles, paths;
};

Forecasts predict(const Forecaster &forecaster, const SeriesSet &series, int paths = 0) {
    const kc_forecast_options options = {0, nullptr, paths, 1, tested_device()};
    kc_forecast *f = nullptr;
    TestDevice::require(
        kc_forecaster_predict(forecaster.get(), series.get(), &options, &f, &error));
    const int64_t steps = f->count * f->horizon;
    Forecasts result = {{f->means, f->means + steps},
                        {f->quantiles, f->quantiles + 9 * steps},
                        {f->paths, f->paths + paths * steps}};
    kc_forecast_free(f);
    return result;
}

Backtest backtest(const SeriesSet &series, const kc_train_options &training, int64_t rows,
                  int windows, const kc_series *test = nullptr) {
    const kc_backtest_options options = {training, {}, rows, windows, test};
    kc_backtest *result = nullptr;
    TestDevice::require(kc_backtest_run(series.get(), &options, &result, &error));
    return {result, kc_backtest_free};
}

double metric(const Backtest &result, const char *name) {
    const int index = kc_backtest_find(result.get(), name);
    return index < 0 ? NAN : result->metrics[index];
}

TEST(Tutorial, HasTheRecipesParameters) {
    SKIP_ON_STAND_IN();
    kc_train_options options = {};
    options.preset = KC_PRESET_TUTORIAL;
    options.horizon = 24;
    options.device = tested_device();
    const Backtest result = backtest(make_series(waves(20, 1000)), options, 0, 3);
    EXPECT_EQ(result->forecaster->info.parameters, 144243);
    EXPECT_EQ(result->forecaster->info.steps, 500);
    // Noise alone gives 0.080, and a flat forecast 0.33.
    EXPECT_LT(metric(result, "ND"), 0.1);
}

TEST(DefaultNetwork, NearsTheBestPossibleForecastAndIsCalibrated) {
    SKIP_ON_STAND_IN();
    const Backtest result = backtest(make_series(waves(40, 600)), modest(24), 0, 4);
    const double best = NOISE * sqrt(2 / M_PI);
    // Averaging the eight days of the context gives 1.06 times the best, and the baseline 1.41.
    EXPECT_LT(metric(result, "ND"), 1.1 * best);
    EXPECT_NEAR(result->baseline[kc_backtest_find(result.get(), "ND")], sqrt(2) * best, 0.005);
    EXPECT_NEAR(metric(result, "interval_80_coverage"), 0.8, 0.03);
}

TEST(DefaultNetwork, FollowsTheTrendsOfShortSeries) {
    SKIP_ON_STAND_IN();
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    std::vector<Values> lines(100);
    for (Values &line : lines) {
        const double slope = 3 * normal(random);
        for (size_t t = 0, length = 15 + random() % 20; t < length; t++)
            line.push_back(slope * t + normal(random));
    }
    const Backtest result = backtest(make_series(lines, "Y"), modest(6), 0, 1);
    // Noise alone gives 0.8, and repeating the last value 8.5.
    EXPECT_LT(metric(result, "abs_error") / 600, 1.5);
}

// Both sets' held-out values are foreseen exactly, so only their number can widen the intervals.
TEST(DefaultNetwork, WidensItsIntervalsWhereLittleIsHeldOut) {
    SKIP_ON_STAND_IN();
    const auto spread = [](int count) {
        return train(make_series(std::vector<Values>(count, Values(30, 20.5))), tiny())
            ->info.spread;
    };
    EXPECT_NEAR(spread(1), sqrt(1.5), 1e-6); // Three origins, at a horizon of three.
    EXPECT_NEAR(spread(100), 1, 0.01);
}

TEST(DefaultNetwork, ForecastsSmallCountsAsCounts) {
    SKIP_ON_STAND_IN();
    std::mt19937 random(1);
    std::vector<Values> counts(60, Values(120));
    for (size_t i = 0; i < counts.size(); i++)
        for (float &count : counts[i])
            count = float(std::poisson_distribution<int>(i % 2 ? 4 : 0.3)(random));
    const SeriesSet series = make_series(counts, "D");
    const Forecaster forecaster = train(series, modest(1));
    EXPECT_EQ(forecaster->info.distribution, KC_DISTRIBUTION_NEGATIVE_BINOMIAL);
    const Forecasts forecasts = predict(forecaster, series);
    double means[2] = {}, ninth_deciles[2] = {};
    for (int i = 0; i < 60; i++) {
        means[i % 2] += forecasts.means[i] / 30;
        ninth_deciles[i % 2] += forecasts.deciles[9 * i + 8] / 30;
    }
    EXPECT_TRUE(close_to({means[0], means[1]}, {0.3, 4}, 0.1));
    EXPECT_TRUE(close_to({ninth_deciles[0], ninth_deciles[1]}, {1, 7}, 0.2));
    kc_forecast *forecast = nullptr;
    EXPECT_FAILS(kc_forecaster_predict(forecaster.get(), make_series({{0.5}}, "D").get(), nullptr,
                                       &forecast, &error),
                 KC_BAD_INPUT, "fractional");
}

std::vector<Values> awkward_series() {
    Values gappy = waves(1, 90)[0], ended = gappy, spike(70, 0);
    for (size_t t = 0; t < gappy.size(); t += 3)
        gappy[t] = NAN;
    ended.resize(300, NAN);
    spike[40] = 9e29;
    return {gappy, ended,      Values(80, 0),  Values(80, -7), {5},
            {},    {NAN, NAN}, {1e-40, 3e-40}, spike};
}

TEST(AwkwardSeries, GiveFiniteForecastsThatIgnoreTheirNeighbours) {
    SKIP_ON_STAND_IN();
    const std::vector<Values> all = awkward_series();
    for (kc_preset preset : {KC_PRESET_DEFAULT, KC_PRESET_TUTORIAL, KC_PRESET_SEASONAL_NAIVE}) {
        for (kc_distribution output : {KC_DISTRIBUTION_STUDENT_T, KC_DISTRIBUTION_NORMAL}) {
            kc_train_options options = tiny(preset);
            options.distribution = output;
            options.batch_norm = output == KC_DISTRIBUTION_NORMAL;
            options.steps = 200;
            const Forecaster forecaster = train(make_series(all), options);
            const Forecasts together = predict(forecaster, make_series(all));
            for (size_t i = 0; i < all.size(); i++) {
                EXPECT_TRUE(std::isfinite(together.means[3 * i]));
                const auto first = together.deciles.begin() + 27 * i;
                EXPECT_TRUE(
                    std::all_of(first, first + 27, [](double x) { return std::isfinite(x); }));
                EXPECT_TRUE(close_to(predict(forecaster, make_series({all[i]})).deciles,
                                     {first, first + 27}, 1e-5))
                    << "preset " << preset << ", series " << i;
            }
        }
    }
}

TEST(AwkwardSeries, AreForecastAtTheirOwnLevel) {
    SKIP_ON_STAND_IN();
    const Forecaster forecaster = train(make_series(waves(10, 300)), modest(1));
    const std::vector<double> means = predict(forecaster, make_series(awkward_series())).means;
    EXPECT_NEAR(means[1], 10, 4); // Ended long ago.
    EXPECT_EQ(means[2], 0);
    EXPECT_NEAR(means[3], -7, 0.01);
    EXPECT_NEAR(means[4], 5, 1);
}

TEST(Training, NeedsNoMoreThanOneValue) {
    const SeriesSet series = make_series({{500}});
    EXPECT_NEAR(predict(train(series, tiny()), series).deciles[4], 500, 1e-3);
}

TEST(Training, DependsOnTheSeedButNotOnThreads) {
    SKIP_ON_STAND_IN();
    const SeriesSet series = make_series(waves(5, 300));
    for (kc_preset preset : {KC_PRESET_DEFAULT, KC_PRESET_TUTORIAL}) {
        kc_train_options options = modest(24);
        options.preset = preset;
        options.steps = 30;
        options.device.threads = 1;
        const std::vector<double> weights = weights_of(train(series, options).get());
        options.device.threads = 3;
        EXPECT_TRUE(close_to(weights_of(train(series, options).get()), weights, 0));
        options.seed = 2;
        EXPECT_FALSE(close_to(weights_of(train(series, options).get()), weights, 1e-3));
    }
}

TEST(Training, OnCudaEqualsTheCpu) {
    SKIP_ON_CPU();
    const SeriesSet series = make_series(waves(1, 30));
    for (kc_preset preset : {KC_PRESET_DEFAULT, KC_PRESET_TUTORIAL}) {
        kc_train_options options = tiny(preset);
        const Forecaster on_cuda = train(series, options);
        options.device.kind = KC_DEVICE_CPU;
        const Forecaster on_cpu = train(series, options);
        // Adam turns the rounding of a tiny gradient into a visible part of a step.
        EXPECT_TRUE(close_to(weights_of(on_cuda.get()), weights_of(on_cpu.get()), 1e-4));
        EXPECT_TRUE(close_to(on_cuda->info.spread, on_cpu->info.spread, 0.01));
    }
}

TEST(Training, StopsWhenAsked) {
    kc_train_options options = tiny(KC_PRESET_TUTORIAL);
    options.progress.report = [](void *, const char *, double) { return false; };
    kc_forecaster *forecaster = nullptr;
    EXPECT_EQ(kc_forecaster_train(make_series({{1, 2}}).get(), &options, &forecaster, &error),
              KC_INTERRUPTED);
}

TEST(Paths, FollowTheQuantiles) {
    const SeriesSet series = make_series({{3, 9, 4, 12, 0, 7}});
    const int count = 4000;
    for (auto output :
         {KC_DISTRIBUTION_STUDENT_T, KC_DISTRIBUTION_NORMAL, KC_DISTRIBUTION_NEGATIVE_BINOMIAL}) {
        kc_train_options options = tiny();
        options.distribution = output;
        options.device.kind = KC_DEVICE_CPU;
        const Forecasts f = predict(train(series, options), series, count);
        for (int decile = 0; decile < 9; decile++) {
            double below = 0, at_most = 0;
            for (int path = 2 * count; path < 3 * count; path++) {
                below += f.paths[path] < f.deciles[18 + decile];
                at_most += f.paths[path] <= f.deciles[18 + decile];
            }
            // Four standard errors.
            EXPECT_LT(below / count, 0.1 * (decile + 1) + 0.032) << output;
            EXPECT_GT(at_most / count, 0.1 * (decile + 1) - 0.032) << output;
        }
    }
}

// How far the paths' sums lie from their mean, over how far the series' true continuations do.
double relative_spread_of_sums(std::vector<Values> all) {
    const int horizon = 12, paths = 20;
    std::vector<double> sums;
    for (Values &values : all) {
        sums.push_back(std::accumulate(values.end() - horizon, values.end(), 0.0));
        values.resize(values.size() - horizon);
    }
    kc_train_options options = modest(horizon);
    options.steps = 100;
    const SeriesSet series = make_series(all, "Y");
    const Forecasts f = predict(train(series, options), series, paths);
    double drawn = 0, actual = 0;
    for (size_t i = 0; i < all.size(); i++) {
        const double *means = &f.means[i * horizon];
        const double mean = std::accumulate(means, means + horizon, 0.0);
        actual += fabs(sums[i] - mean);
        for (int path = 0; path < paths; path++) {
            double sum = 0;
            for (int h = 0; h < horizon; h++)
                sum += f.paths[(i * horizon + h) * paths + path];
            drawn += fabs(sum - mean) / paths;
        }
    }
    return drawn / actual;
}

TEST(Paths, SumAsTheSeriesDo) {
    SKIP_ON_STAND_IN();
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<Values> noise(300, Values(100)), walks = noise;
    for (size_t i = 0; i < noise.size(); i++) {
        std::generate(noise[i].begin(), noise[i].end(), [&] { return normal(random); });
        std::partial_sum(noise[i].begin(), noise[i].end(), walks[i].begin());
    }
    // So short a run leaves the tails too heavy. Independent steps would give the walks under a
    // half, and steps that move as one would give the noise over two.
    EXPECT_NEAR(relative_spread_of_sums(noise), 1.2, 0.35);
    EXPECT_NEAR(relative_spread_of_sums(walks), 1.2, 0.35);
}

TEST(ModelFile, KeepsEverything) {
    SKIP_ON_STAND_IN();
    const Scratch scratch;
    const std::string path = scratch.path("model");
    const SeriesSet series = make_series(waves(3, 80));
    for (kc_preset preset : {KC_PRESET_DEFAULT, KC_PRESET_TUTORIAL, KC_PRESET_SEASONAL_NAIVE}) {
        kc_train_options options = tiny(preset);
        options.batch_norm = true;
        const Forecaster saved = train(series, options);
        ASSERT_OK(kc_forecaster_save(saved.get(), path.c_str(), &error));
        kc_forecaster *loaded = nullptr;
        ASSERT_OK(kc_forecaster_load(path.c_str(), &loaded, &error));
        const Forecasts before = predict(saved, series, 2);
        const Forecasts after = predict({loaded, kc_forecaster_free}, series, 2);
        EXPECT_TRUE(close_to(after.deciles, before.deciles, 0));
        EXPECT_TRUE(close_to(after.paths, before.paths, 0));
    }
}

TEST(Backtests, NeverSeeTheTestRange) {
    SKIP_ON_STAND_IN();
    std::vector<Values> all = waves(4, 200);
    kc_train_options options = modest(5);
    options.steps = 50;
    const Backtest honest = backtest(make_series(all), options, 150, 2);
    for (Values &values : all)
        std::fill(values.begin() + 150, values.end(), -1e6F);
    const Backtest poisoned = backtest(make_series(all), options, 150, 2);
    EXPECT_TRUE(close_to(weights_of(poisoned->forecaster), weights_of(honest->forecaster), 0));
    EXPECT_EQ(poisoned->forecaster->info.spread, honest->forecaster->info.spread);
    for (int h = 0; h < 5; h++)
        EXPECT_EQ(poisoned->forecast->means[h], honest->forecast->means[h]);
}

// With no season the forecast is the last value, and here each step ahead adds one to its error.
TEST(Backtests, AgreeHoweverTheTestRangeIsGiven) {
    kc_train_options naive = tiny(KC_PRESET_SEASONAL_NAIVE);
    naive.horizon = 2;
    const SeriesSet whole = make_series({{1, 2, 3, 4, 5, 6, 7}, {0, 0, 0, 0, 0, 0, 0}}, "Y");
    const SeriesSet head = make_series({{1, 2, 3}, {0, 0, 0}}, "Y");
    const SeriesSet tail = make_series({{4, 5, 6, 7}, {0, 0, 0, 0}}, "Y");
    const SeriesSet rolling =
        make_series({{1, 2, 3, 4, 5}, Values(5), {1, 2, 3, 4, 5, 6, 7}, Values(7)}, "Y");
    for (const Backtest &result :
         {backtest(whole, naive, 0, 2), backtest(whole, naive, 3, 2),
          backtest(head, naive, 0, 0, tail.get()), backtest(head, naive, 0, 0, whole.get()),
          backtest(head, naive, 0, 0, rolling.get())}) {
        EXPECT_EQ(result->series_count, 2);
        EXPECT_EQ(metric(result, "abs_error"), 6);
        EXPECT_EQ(metric(result, "abs_target_sum"), 22);
        EXPECT_EQ(metric(result, "MASE"), 1.5);
        EXPECT_EQ(metric(result, "num_no_seasonal_error"), 2);
    }
}

TEST(Backtests, SplitTheFullElectricitySetAsGluonTSDoes) {
    SKIP_ON_STAND_IN();
    const int rows = 26304, trained = 21044, count = 321, tested = 7 * 24;
    Values counting(rows);
    std::iota(counting.begin(), counting.end(), 0);
    kc_train_options naive = tiny(KC_PRESET_SEASONAL_NAIVE);
    naive.horizon = 24;
    const Backtest result =
        backtest(make_series(std::vector<Values>(count, counting)), naive, trained, 7);
    EXPECT_EQ(result->forecast->count, 2247);
    EXPECT_EQ(metric(result, "abs_target_sum"), count * tested * (trained + (tested - 1) / 2.0));
    EXPECT_EQ(metric(result, "MASE"), 1);
}

} // namespace
