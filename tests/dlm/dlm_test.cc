// The dynamic linear model's sampler, against its own prior and against itself on other devices.
// tests/end_to_end/test_dlm.py compares the filter and the smoother with other implementations.
#include "tests/support/gibbs.h"

namespace {

constexpr int TIMES = 16, HORIZON = 2;
constexpr kc_gamma OF_V = {3, 2}, OF_W = {2.5, 0.5};
constexpr double INITIAL_MEAN = 1, INITIAL_VARIANCE = 4;

// A level that drifts, a slope and a coefficient, of which either may be static or absent.
struct Shape {
    bool has_regressor, slope_is_static;
    int marginal_moves;
};

double regressor_at(int t) { return std::sin(t) + 0.5; }

// Many series from the prior, with a quarter of their values missing.
class Simulation {
  public:
    Simulation(Shape shape, int series) : shape_(shape), series_(series) {
        for (int t = 0; t < TIMES + HORIZON; t++)
            x_.push_back(regressor_at(t));
        for (int s = 0; s < series; s++)
            simulate();
    }

    Fit sample(kc_chain_options chains) const {
        const char *const statics[] = {shape_.slope_is_static ? "slope" : nullptr, nullptr};
        const kc_columns regressors = {1, TIMES + HORIZON, nullptr, x_.data()};
        const kc_dlm_model model = {2,
                                    0,
                                    0,
                                    shape_.has_regressor ? &regressors : nullptr,
                                    nullptr,
                                    statics,
                                    INITIAL_MEAN,
                                    INITIAL_VARIANCE};
        const kc_columns series = {series_, TIMES, nullptr, y_.data()};
        const kc_dlm_options options = {chains, shape_.marginal_moves, OF_V, OF_W, HORIZON, true};
        kc_fit *fit = nullptr;
        TestDevice::require(kc_dlm(&model, &series, &options, &fit, &error));
        return {fit, kc_fit_free};
    }

    // [variable][series][element]
    std::map<const char *, std::vector<Values>> truths;

  private:
    void simulate() {
        const size_t parts = shape_.has_regressor ? 3 : 2;
        const double v = 1 / simulator_.gamma(OF_V.shape, OF_V.rate);
        Values w(parts), evolving, x(parts), states(parts * TIMES), forecasts;
        for (size_t i = 0; i < parts; i++) {
            x[i] = simulator_.normal(INITIAL_MEAN, INITIAL_VARIANCE);
            if (i != 1 || !shape_.slope_is_static)
                evolving.push_back(w[i] = 1 / simulator_.gamma(OF_W.shape, OF_W.rate));
        }
        for (int t = 0; t < TIMES + HORIZON; t++) {
            x[0] += x[1];
            for (size_t i = 0; i < parts; i++) {
                x[i] = simulator_.normal(x[i], w[i]);
                if (t < TIMES)
                    states[i * TIMES + t] = x[i];
            }
            const double y = simulator_.normal(x[0] + (parts > 2 ? x[2] * x_[t] : 0), v);
            if (t >= TIMES)
                forecasts.push_back(y);
            else
                y_.push_back(t != 5 && simulator_.uniform() < 0.25 ? NAN : y);
        }
        truths["V"].push_back({v});
        truths["W"].push_back(evolving);
        truths["state"].push_back(states);
        truths["forecast"].push_back(forecasts);
    }

    Shape shape_;
    int series_;
    Simulator simulator_;
    Values x_, y_;
};

class Dlm : public testing::TestWithParam<Shape> {};

TEST_P(Dlm, IsCalibrated) {
    SKIP_ON_STAND_IN();
    constexpr int SERIES = 2000;
    const Simulation simulation(GetParam(), SERIES);
    const Fit fit = simulation.sample(fixed_chains(8, GetParam().marginal_moves ? 16 : 100, 1));
    Calibration calibration;
    for (const auto &[name, of_series] : simulation.truths)
        for (size_t i = 0; i<of_series[0].size(); i += of_series[0].size()> TIMES ? 5 : 1)
            for (int s = 0; s < SERIES; s++)
                calibration.add(name + std::to_string(i), of_series[s][i],
                                column_of(fit, name, int64_t(i) * SERIES + s));
    calibration.expect_uniform();
}

TEST_P(Dlm, FirstSweepsAreTheSameOnCudaAsOnTheCpu) {
    SKIP_ON_CPU();
    const Simulation simulation(GetParam(), 2);
    kc_chain_options chains = fixed_chains(33, 8, 3);
    const Values on_cuda = all_values(simulation.sample(chains));
    chains.device.kind = KC_DEVICE_CPU;
    EXPECT_TRUE(close_to(on_cuda, all_values(simulation.sample(chains)), 1e-8));
}

// Its matrices would not fit the stack that a GPU can afford each thread.
TEST(LargeDlm, IsTheSameOnCudaAsOnTheCpu) {
    SKIP_ON_CPU();
    const double y[] = {0.4, 0.8};
    const kc_columns series = {1, 2, nullptr, y};
    const kc_dlm_model weekly = {
        2, 52, 0, nullptr, nullptr, nullptr, INITIAL_MEAN, INITIAL_VARIANCE};
    kc_dlm_options options = {fixed_chains(2, 0, 1), 0, OF_V, OF_W, 1, true};
    const auto sample = [&] {
        kc_fit *fit = nullptr;
        TestDevice::require(kc_dlm(&weekly, &series, &options, &fit, &error));
        return all_values({fit, kc_fit_free});
    };
    const Values on_cuda = sample();
    options.chains.device.kind = KC_DEVICE_CPU;
    EXPECT_TRUE(close_to(on_cuda, sample(), 1e-8));
}

TEST_P(Dlm, DrawsDoNotDependOnThreadsOrLaunches) {
    SKIP_ON_STAND_IN();
    const Simulation simulation(GetParam(), 3);
    kc_chain_options chains = fixed_chains(7, 20, 5);
    chains.device.threads = 1;
    const Values whole = all_values(simulation.sample(chains));
    const Setting steps("KILOCHAIN_LAUNCH_STEPS", "3");
    chains.device.threads = 3;
    EXPECT_EQ(all_values(simulation.sample(chains)), whole);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Dlm,
                         testing::Values(Shape{false, false, 0}, Shape{false, false, 1},
                                         Shape{true, true, 1}));

} // namespace
