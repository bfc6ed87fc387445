// What the tests of the Gibbs samplers share.
#ifndef KILOCHAIN_TESTS_SUPPORT_GIBBS_H
#define KILOCHAIN_TESTS_SUPPORT_GIBBS_H

#include <cmath>
#include <map>
#include <memory>
#include <random>

#include "tests/support/support.h"

extern "C" {
#include "host/fit/fit.h"
}

using Fit = std::unique_ptr<kc_fit, decltype(&kc_fit_free)>;
using Values = std::vector<double>;

inline kc_chain_options fixed_chains(int chains, int warmup, int draws) {
    return {chains, warmup, draws, 1, 20240607, tested_device(), {}};
}

// [chain][draw] of one element, counted with the first index fastest.
inline Values column_of(const Fit &fit, const char *name, int64_t element = 0) {
    Values values(fit_length(fit.get()));
    const double *from = fit_values(fit.get(), fit_variable(fit.get(), name));
    TestDevice::require(device_download(fit->device, values.data(), from + element * values.size(),
                                        values.size() * sizeof(double), &error));
    return values;
}

inline Values all_values(const Fit &fit) {
    Values values(fit->columns * fit_length(fit.get()));
    TestDevice::require(device_download(fit->device, values.data(), fit->values,
                                        values.size() * sizeof(double), &error));
    return values;
}

// Draws from a prior, with the C++ library's generators rather than ours.
struct Simulator {
    std::mt19937_64 engine{1};

    double uniform() { return std::uniform_real_distribution<>()(engine); }
    double normal(double mean, double variance) {
        return mean + std::sqrt(variance) * std::normal_distribution<>()(engine);
    }
    double gamma(double shape, double rate) {
        return std::gamma_distribution<>(shape, 1 / rate)(engine);
    }
};

// Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018): among
// independent draws from the posterior, the value that made the data has a uniform rank.
class Calibration {
  public:
    void add(const std::string &name, double truth, const Values &draws) {
        double below = 0, ties = 1;
        for (double draw : draws) {
            ASSERT_FALSE(std::isnan(draw)) << name;
            below += draw < truth;
            ties += draw == truth;
        }
        ranks_[name].push_back((below + ties * jitter_.uniform()) / double(draws.size() + 1));
    }

    // Neyman's smooth test: a shift, a wrong spread, a skew and wrong tails each move one Legendre
    // polynomial's mean, which is standard normal otherwise.
    void expect_uniform() const {
        for (const auto &[name, ranks] : ranks_)
            for (unsigned degree = 1; degree <= 4; degree++) {
                double sum = 0;
                for (double rank : ranks)
                    sum += std::legendre(degree, 2 * rank - 1);
                EXPECT_LT(std::abs(sum) * std::sqrt((2.0 * degree + 1) / double(ranks.size())), 4.2)
                    << name << ", degree " << degree;
            }
    }

  private:
    std::map<std::string, Values> ranks_;
    Simulator jitter_{std::mt19937_64(2)};
};

#endif
