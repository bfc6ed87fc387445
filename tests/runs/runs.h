// A small job for each sampler, and a fixture that starts, stops and reads their runs.
#ifndef KILOCHAIN_TESTS_RUNS_RUNS_H
#define KILOCHAIN_TESTS_RUNS_RUNS_H

#include <filesystem>
#include <functional>

#include "tests/support/gibbs.h"
#include "tests/support/stan.h"

namespace fs = std::filesystem;
using std::string;
using testing::ElementsAre;
using testing::HasSubstr;
using Sampler = std::function<kc_status(const kc_chain_options &, kc_fit **)>;

// Correlated, so that the metric has directions, and with a mode that strays must be moved from.
const char *const PROGRAM = R"(
data { real centre; }
parameters { real mu; vector[5] x; }
model {
  target += log_sum_exp(normal_lpdf(mu | centre, 0.1), normal_lpdf(mu | -centre, 0.1) - 50);
  x[1] ~ normal(mu, 1);
  x[2:5] ~ normal(x[1:4], 0.05);
}
generated quantities {
  array[2, 3] real y;
  for (i in 1:2) for (j in 1:3) y[i, j] = normal_rng(x[i + j], 1);
  int heads = binomial_rng(10, 0.5);
  vector[30] log_lik = rep_vector(-square(x[1]), 30) + linspaced_vector(30, 0, 1);
})";

inline Sampler stan(const char *source, double target_ess = 0,
                    const char *json = R"({"centre": 1})") {
    const auto program = std::make_shared<StanProgram>(source, json);
    return [=](const kc_chain_options &chains, kc_fit **fit) {
        kc_sample_options options = kc_sample_defaults();
        options.chains = chains;
        options.target_ess = target_ess;
        return kc_sample(program->model(), program->data(), &options, fit, &error);
    };
}

inline Values wavy_values(int count) {
    Values values(count);
    for (int i = 0; i < count; i++)
        values[i] = 3 * std::sin(0.2 * i) + std::sin(i * i);
    return values;
}

inline Sampler mixture(int count, int truncation = 6) {
    return [=](const kc_chain_options &chains, kc_fit **fit) {
        kc_mixture_options options = kc_mixture_defaults();
        options.chains = chains;
        options.truncation = truncation;
        options.sweeps = 2;
        return kc_mixture(wavy_values(count).data(), count, &options, fit, &error);
    };
}

inline Sampler dlm(int length, double state_rate = 1) {
    return [=](const kc_chain_options &chains, kc_fit **fit) {
        const Values values = wavy_values(length);
        const char *const name = "y";
        const kc_columns series = {1, length, &name, values.data()};
        const kc_dlm_model model = {2};
        kc_dlm_options options = kc_dlm_defaults();
        options.chains = chains;
        options.state_prior = {1, state_rate};
        options.horizon = 3;
        options.keeps_states = true;
        return kc_dlm(&model, &series, &options, fit, &error);
    };
}

inline Values draws_of(const Fit &fit, const string &name) {
    const Variable *variable = fit_variable(fit.get(), name.c_str());
    Values values(fit_length(fit.get()) * (variable ? variable->columns : 1));
    TestDevice::require(kc_fit_draws(fit.get(), name.c_str(), values.data(), &error));
    return values;
}

// That each chain of `whole` begins with that of `part`, in every variable of `part`.
inline void expect_beginning(const Fit &part, const Fit &whole) {
    ASSERT_LE(part->run.draws, whole->run.draws);
    for (int i = 0; i < kc_fit_variable_count(part.get()); i++) {
        const char *name = kc_fit_variable(part.get(), i)->name;
        const Values some = draws_of(part, name), all = draws_of(whole, name);
        const size_t chains = part->run.chains, length = some.size() / chains;
        for (size_t c = 0; c < chains; c++)
            ASSERT_TRUE(std::equal(&some[c * length], &some[c * length] + length,
                                   &all[c * all.size() / chains]))
                << name << " in chain " << c;
    }
}

inline void expect_same(const Fit &actual, const Fit &expected) {
    EXPECT_FALSE(actual->run.is_partial);
    EXPECT_EQ(actual->columns, expected->columns);
    EXPECT_EQ(actual->run.draws, expected->run.draws);
    EXPECT_EQ(actual->run.warmup, expected->run.warmup);
    EXPECT_EQ(actual->run.restarts, expected->run.restarts);
    EXPECT_EQ(actual->run.adapt_delta, expected->run.adapt_delta);
    expect_beginning(actual, expected);
}

struct Summary : std::unique_ptr<kc_summary, decltype(&kc_summary_free)> {
    explicit Summary(const Fit &fit) : unique_ptr(nullptr, kc_summary_free) {
        kc_summary *summary = nullptr;
        TestDevice::require(kc_fit_summarise(fit.get(), nullptr, &summary, &error));
        reset(summary);
    }

    Values numbers() const {
        Values values;
        for (const kc_summary_row *row = get()->rows; row < get()->rows + get()->row_count; row++)
            values.insert(values.end(), {row->mean, row->median, row->rhat, row->ess_tail});
        for (int i = 0; i < get()->predictive_count; i++)
            values.insert(values.end(),
                          {get()->predictives[i].joint, get()->predictives[i].pointwise_sum});
        return values;
    }
};

// Asks to stop at the given report of a phase, or of any.
struct Stopper {
    int left;
    string phase;

    kc_progress progress() {
        return {[](void *context, const char *now, double) {
                    auto *self = static_cast<Stopper *>(context);
                    const bool counts =
                        self->phase.empty() ? string(now) != "compiling" : self->phase == now;
                    return !counts || --self->left > 0;
                },
                this};
    }
};

class Runs : public testing::Test {
  protected:
    Scratch scratch;
    const string path = scratch.path("fit.zarr");
    const Setting short_launches{"KILOCHAIN_LAUNCH_STEPS", "20"};
    const Sampler nuts = stan(PROGRAM);
    Fit fit{nullptr, kc_fit_free};

    kc_status attempt(const Sampler &sampler, const kc_chain_options &options) {
        kc_fit *made = nullptr;
        const kc_status status = sampler(options, &made);
        fit.reset(made);
        return status;
    }

    Fit finish(const Sampler &sampler, const kc_chain_options &options) {
        TestDevice::require(attempt(sampler, options));
        return std::move(fit);
    }

    kc_chain_options stored(kc_chain_options options, bool resume = true) const {
        options.storage.output = path.c_str();
        options.storage.resume = resume;
        return options;
    }

    kc_status stop(const Sampler &sampler, kc_chain_options options, Stopper stopper) {
        options.progress = stopper.progress();
        return attempt(sampler, options);
    }

    Fit read(uint64_t memory = 0) const {
        kc_fit *loaded = nullptr;
        TestDevice::require(
            kc_fit_read(path.c_str(), {tested_device().kind, 0, memory}, &loaded, &error));
        return {loaded, kc_fit_free};
    }

    std::vector<string> entries() const {
        std::vector<string> names;
        for (const auto &entry : fs::directory_iterator(scratch.path("")))
            names.push_back(entry.path().filename());
        std::sort(names.begin(), names.end());
        return names;
    }

    // Stops the run again and again, each time later, and changes its threads and its memory.
    Fit expect_resumable(const Sampler &sampler, const kc_chain_options &options, double growth,
                         uint64_t little_memory) {
        Fit unbroken = finish(sampler, options);
        kc_chain_options again = stored(options);
        int stops = 0;
        for (double reports = 1; stop(sampler, again, {int(reports)}) == KC_INTERRUPTED;
             reports = growth * reports + 1) {
            EXPECT_TRUE(read()->run.is_partial);
            again.device.threads = 1 + ++stops % 2;
            again.device.memory_bytes = stops % 3 == 0 ? little_memory : 0;
        }
        if (!fit)
            throw std::runtime_error(error.message);
        EXPECT_GE(stops, 4);
        expect_same(fit, unbroken);
        expect_same(read(), unbroken);
        EXPECT_THAT(entries(), ElementsAre("fit.zarr"));
        return unbroken;
    }
};

#endif
