// What the forecaster's tests share.
#ifndef KILOCHAIN_TESTS_FORECAST_FORECASTING_H
#define KILOCHAIN_TESTS_FORECAST_FORECASTING_H

#include <memory>

#include "tests/support/support.h"

extern "C" {
#include "host/forecast/prediction.h"
}

using Values = std::vector<float>;
using SeriesSet = std::unique_ptr<kc_series, decltype(&kc_series_free)>;

inline SeriesSet make_series(const std::vector<Values> &all, const char *frequency = "h",
                             const char *start = nullptr) {
    kc_series_options options = {};
    options.frequency = frequency;
    options.start = start;
    kc_series *set = nullptr;
    TestDevice::require(kc_series_new(&options, &set, &error));
    for (const Values &values : all)
        TestDevice::require(kc_series_add(set, nullptr, values.data(), values.size(), &error));
    return {set, kc_series_free};
}

#endif
