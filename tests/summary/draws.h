// Fits made from given draws.
#ifndef KILOCHAIN_TESTS_SUMMARY_DRAWS_H
#define KILOCHAIN_TESTS_SUMMARY_DRAWS_H

#include <memory>

#include "tests/support/support.h"

extern "C" {
#include "host/fit/fit.h"
}

using Summary = std::unique_ptr<kc_summary, decltype(&kc_summary_free)>;
using Fit = std::unique_ptr<kc_fit, decltype(&kc_fit_free)>;

class Draws {
  public:
    Draws(int chains, int draws, int superchain_size = 1) {
        run.chains = chains;
        run.draws = draws;
        run.superchain_size = superchain_size;
    }

    // Adds a scalar or a vector, from values[element][chain][draw]. Only parameters are judged.
    Draws &add(const char *name, const std::vector<double> &values, kc_role role = KC_PARAMETER) {
        const int64_t elements = int64_t(values.size()) / run.chains / run.draws;
        variables_.push_back({name, role, elements != 1, {elements}, false, role == KC_PARAMETER});
        values_.insert(values_.end(), values.begin(), values.end());
        return *this;
    }

    Fit fit(Device *device) const {
        Fit fit(fit_new(device, &run), kc_fit_free);
        for (const kc_variable &variable : variables_)
            fit_add_variable(fit.get(), &variable);
        TestDevice::require(fit_allocate(fit.get(), &error));
        device_upload(device, fit->values, values_.data(), values_.size() * sizeof(double));
        return fit;
    }

    kc_run run{};

  private:
    std::vector<kc_variable> variables_;
    std::vector<double> values_;
};

// Opened once, so that CUDA loads its kernels once.
inline Device *shared_device() {
    static const TestDevice *device = new TestDevice;
    return *device;
}

inline Summary summarise(const Fit &fit, const kc_summary_options *options = nullptr) {
    kc_summary *summary = nullptr;
    TestDevice::require(kc_fit_summarise(fit.get(), options, &summary, &error));
    return {summary, kc_summary_free};
}

inline Summary summarise(const Draws &draws, const kc_summary_options *options = nullptr) {
    return summarise(draws.fit(shared_device()), options);
}

#endif
