// The network, its forecasts and the metrics against PyTorch, SciPy and GluonTS, as recorded by
// fixtures/record.py. The recorded networks are also saved examples of the model format.
#include <json.h>

#include <cmath>

#include "tests/forecast/forecasting.h"

extern "C" {
#include "host/forecast/metrics.h"
#include "host/forecast/training.h"
#include "host/formats/safetensors.h"
}

namespace {

constexpr int WINDOWS = 7, HISTORY = 48, HORIZON = 9, LENGTH = HISTORY + HORIZON;

std::vector<double> doubles(const float *values, int64_t count) { return {values, values + count}; }

class Recorded : public testing::TestWithParam<std::string> {
  protected:
    void SetUp() override {
        const std::string path =
            source_path("tests/forecast/fixtures/" + GetParam() + ".safetensors");
        ASSERT_OK(safetensors_read(path.c_str(), &file, &error));
        arena_adopt(device.arena(), file, GDestroyNotify(safetensors_free));
        ASSERT_OK(kc_forecaster_load(path.c_str(), &forecaster, &error));
        arena_adopt(device.arena(), forecaster, GDestroyNotify(kc_forecaster_free));
    }

    std::vector<double> recorded(const std::string &name, int rows, int columns) const {
        Values values(rows * columns);
        EXPECT_TRUE(safetensors_get(file, name.c_str(), rows, columns, values.data())) << name;
        return {values.begin(), values.end()};
    }

    SeriesSet series(int length) const {
        const std::vector<double> all = recorded("series", WINDOWS, LENGTH);
        std::vector<Values> rows;
        for (auto row = all.begin(); row != all.end(); row += LENGTH)
            rows.emplace_back(row, row + length);
        return make_series(rows);
    }

    // Compares the tensors that lie within the first `count` values of a vector on the device.
    void expect_tensors(const std::string &prefix, const float *vector, int64_t count,
                        double tolerance) {
        const Layout layout = architecture_layout(&forecaster->architecture);
        const Values actual = device.download(vector, count);
        const Tensor *tensors[MAX_TENSORS];
        for (int i = layout_tensors(&layout, tensors); i-- > 0;) {
            const Tensor *t = tensors[i];
            if (t->offset >= count)
                continue;
            EXPECT_TRUE(close_to(doubles(&actual[t->offset], tensor_size(t)),
                                 recorded(prefix + t->name, t->rows, t->columns), tolerance))
                << prefix << t->name;
        }
    }

    TestDevice device;
    Safetensors *file = nullptr;
    kc_forecaster *forecaster = nullptr;
};

TEST_P(Recorded, LossGradientsAndAdamEqualPyTorchs) {
    const Regimen regimen = {WINDOWS, 3, 1e-3F, 0.1F, 0, 0, {}};
    Trainer *trainer =
        trainer_new(device, device.arena(), series(LENGTH).get(), forecaster, &regimen);
    std::vector<Window> windows;
    for (int64_t first = 0; first < WINDOWS * LENGTH; first += LENGTH)
        windows.push_back({first, first + HISTORY, first + LENGTH});
    trainer->draw.windows = device.upload(windows);
    for (int64_t step = 1; step <= 3; step++) {
        device_upload(device, trainer->draw.step, &step, sizeof step);
        trainer_learn(trainer);
        if (step > 1)
            continue;
        double loss = NAN;
        ASSERT_OK(network_take_loss(trainer->network, &loss, &error));
        EXPECT_TRUE(close_to(loss, recorded("loss", 1, 1)[0], 1e-5));
        expect_tensors("gradient.", trainer->gradient, trainer->network->layout.trained, 1e-5);
    }
    // The other networks have gradients that are mere rounding, which Adam makes into whole steps.
    const Architecture &shape = forecaster->architecture;
    expect_tensors("trained.", trainer->weights, trainer->network->layout.total,
                   shape.step_width && !shape.normalises ? 1e-5 : 4e-3);
}

TEST_P(Recorded, QuantilesAndMeansEqualSciPys) {
    forecaster->is_non_negative = true; // Which the tutorial must ignore.
    const double levels[] = {0.001, 0.1, 0.5, 0.975};
    const kc_forecast_options options = {4, levels, 0, 0, tested_device()};
    kc_forecast *forecast = nullptr;
    ASSERT_OK(
        kc_forecaster_predict(forecaster, series(HISTORY).get(), &options, &forecast, &error));
    const int steps = WINDOWS * HORIZON;
    // A quantile near zero is the difference of much larger numbers in float32.
    EXPECT_TRUE(
        close_to(doubles(forecast->quantiles, 4 * steps), recorded("quantiles", steps, 4), 1e-4));
    EXPECT_TRUE(close_to(doubles(forecast->means, steps), recorded("means", steps, 1), 1e-4));
    kc_forecast_free(forecast);
}

INSTANTIATE_TEST_SUITE_P(Networks, Recorded,
                         testing::Values("tutorial_student_t", "tutorial_normal",
                                         "tutorial_negative_binomial", "tutorial_student_t_norm",
                                         "default_student_t", "default_normal",
                                         "default_negative_binomial", "default_student_t_norm"),
                         [](const auto &info) { return info.param; });

void append_numbers(json_object *list, Values &values) {
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        values.push_back(item ? float(json_object_get_double(item)) : NAN);
    }
}

void expect_metrics(json_object *expected, const char *const *names, int count,
                    const double *metrics) {
    int compared = 0;
    for (int m = 0; m < count; m++) {
        if (json_object *value = json_object_object_get(expected, names[m])) {
            EXPECT_TRUE(close_to(metrics[m], json_object_get_double(value), 1e-9)) << names[m];
            compared++;
        }
    }
    EXPECT_EQ(compared, json_object_object_length(expected));
}

TEST(Metrics, EqualGluonTSsOverallAndForOneSeries) {
    const std::unique_ptr<json_object, decltype(&json_object_put)> record(
        json_object_from_file(source_path("tests/forecast/fixtures/metrics.json").c_str()),
        json_object_put);
    const auto member = [&](const char *key) { return json_object_object_get(record.get(), key); };
    const int horizon = 5, count = metric_count(3);
    Values values, means, quantiles;
    std::vector<Window> windows;
    for (int i = 0; i < 4; i++) {
        const auto first = int64_t(values.size());
        append_numbers(json_object_array_get_idx(member("series"), i), values);
        windows.push_back({first, int64_t(values.size()) - horizon, int64_t(values.size())});
    }
    append_numbers(member("means"), means);
    append_numbers(member("quantiles"), quantiles);

    TestDevice device;
    const double levels[] = {0.1, 0.5, 0.7};
    const ScoreArgs args = {device.upload(values), device.upload(windows),   horizon, 24, 3, levels,
                            device.upload(means),  device.upload(quantiles), nullptr};
    const Group groups[] = {{0, 4}, {3, 4}};
    std::vector<double> metrics(2 * count);
    ASSERT_OK(score_forecasts(device, args, groups, 2, metrics.data(), &error));
    const char *const *names = metric_names(device.arena(), levels, 3);
    expect_metrics(member("all"), names, count, &metrics[0]);
    expect_metrics(member("last"), names, count, &metrics[count]);

    double miscoverage = 0;
    for (const char *level : {"0.1", "0.5", "0.7"}) {
        const std::string name = std::string("Coverage[") + level + "]";
        json_object *coverage = json_object_object_get(member("all"), name.c_str());
        miscoverage += fabs(json_object_get_double(coverage) - std::stod(level)) / 3;
    }
    const auto position = std::find(names, names + count, std::string("MAE_Coverage")) - names;
    EXPECT_TRUE(close_to(metrics.at(position), miscoverage, 1e-12));
}

} // namespace
