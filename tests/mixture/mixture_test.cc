// The mixture's sampler, against exact posteriors, its own prior, and itself on other devices.
#include <algorithm>
#include <numeric>

#include "tests/support/gibbs.h"

extern "C" {
#include "host/mixture/ladder.h"
#include "host/mixture/sketch.h"
}

namespace {

// A posed problem, whose tuning a test may spoil: no answer may depend on it.
struct Posed {
    Arena *arena = arena_new();
    MixtureProblem problem{};

    Posed(const Values &y, const kc_mixture_options &options) {
        TestDevice::require(
            mixture_pose(y.data(), int64_t(y.size()), &options, arena, &problem, &error));
    }
    ~Posed() { arena_free(arena); }

    Fit sample() const {
        kc_fit *fit = nullptr;
        kc_chain_options chains = problem.options.chains;
        Run *run = nullptr;
        TestDevice::require(run_open(arena, "mixture", &chains, &run, &error));
        TestDevice::require(mixture_sample(run, &problem, &fit, &error));
        return {fit, kc_fit_free};
    }
};

kc_mixture_options brief_options(int chains, int warmup, int draws) {
    kc_mixture_options options = kc_mixture_defaults();
    options.chains = fixed_chains(chains, warmup, draws);
    options.sweeps = 1;
    options.grid.points = 3;
    return options;
}

Values three_clusters(int count) {
    Simulator simulator;
    Values y(count);
    for (int i = 0; i < count; i++)
        y[i] = simulator.normal(i % 5 == 0 ? 10 : i % 5 < 3 ? 20 : 24, 1);
    return y;
}

// --- Five points, whose allocations can be listed. Sharp priors fix amu, bmu and bprec.

const Values FIVE = {-2.1, -1.8, 0.2, 0.9, 3.5};
constexpr double AMU = 0.5, BMU = 0.2, BPREC = 0.6, TAU_SHAPE = 1.5, SHARP = 1e9;

struct SmallCase {
    int truncation;
    double alpha;
    int pair_moves, sketch_bins, run_points;
    double resolution;
};

// Of one cluster's points, with its mean and precision integrated out.
double log_evidence(const Values &y, double rounding) {
    const double n = double(y.size()), mean = std::accumulate(y.begin(), y.end(), 0.0) / n;
    double squares = n * rounding + BMU * n / (BMU + n) * (mean - AMU) * (mean - AMU);
    for (double value : y)
        squares += (value - mean) * (value - mean);
    return 0.5 * std::log(BMU / (BMU + n)) + TAU_SHAPE * std::log(BPREC) - std::lgamma(TAU_SHAPE) +
           std::lgamma(TAU_SHAPE + n / 2) - (TAU_SHAPE + n / 2) * std::log(BPREC + squares / 2);
}

// The posterior means of K and of each `occupied`, which shows the order of the labels.
Values exact_means(const SmallCase &c) {
    Values sums(c.truncation + 1);
    double total = 0;
    for (int code = 0; code < int(std::pow(c.truncation, FIVE.size())); code++) {
        std::vector<Values> clusters(c.truncation);
        for (int i = 0, rest = code; i < int(FIVE.size()); i++, rest /= c.truncation)
            clusters[rest % c.truncation].push_back(FIVE[i]);
        double weight = 1, left = double(FIVE.size());
        for (int j = 0; j < c.truncation; j++) {
            const double n = double(clusters[j].size());
            left -= n;
            if (j < c.truncation - 1)
                weight *= std::beta(1 + n, c.alpha + left);
            if (n > 0)
                weight *= std::exp(log_evidence(clusters[j], c.resolution * c.resolution / 12));
        }
        total += weight;
        for (int j = 0; j < c.truncation; j++)
            if (!clusters[j].empty()) {
                sums[0] += weight;
                sums[j + 1] += weight;
            }
    }
    for (double &sum : sums)
        sum /= total;
    return sums;
}

// Chains are independent, so the spread of their means gives the standard error.
void expect_mean(const Values &draws, int chains, double expected) {
    const auto length = int64_t(draws.size()) / chains;
    double sum = 0, squares = 0;
    for (auto chain = draws.begin(); chain != draws.end(); chain += length) {
        const double mean = std::accumulate(chain, chain + length, 0.0) / double(length) - expected;
        sum += mean;
        squares += mean * mean;
    }
    EXPECT_LE(std::abs(sum), 4.5 * std::sqrt(squares - sum * sum / chains) + 1e-5 * chains)
        << "the mean is " << expected + sum / chains << ", not " << expected;
}

class FivePoints : public testing::TestWithParam<SmallCase> {};

TEST_P(FivePoints, MatchTheSumOverAllAllocations) {
    SKIP_ON_STAND_IN();
    const SmallCase c = GetParam();
    kc_mixture_options options = brief_options(64, 50, 1500);
    options.truncation = c.truncation;
    options.alpha = c.alpha;
    options.pair_moves = c.pair_moves;
    options.resolution = c.resolution;
    options.amu = {AMU, SHARP};
    options.bmu = {SHARP, SHARP / BMU};
    options.bprec = {SHARP, SHARP / BPREC};
    options.tau_shape = TAU_SHAPE;
    Posed posed(FIVE, options);
    posed.problem.sketch_bins = c.sketch_bins;
    posed.problem.run_points = c.run_points;
    const Fit fit = posed.sample();

    const Values expected = exact_means(c);
    expect_mean(column_of(fit, "K"), 64, expected[0]);
    for (int j = 0; j < c.truncation; j++)
        expect_mean(column_of(fit, "occupied", j), 64, expected[j + 1]);
}

INSTANTIATE_TEST_SUITE_P(Mixture, FivePoints,
                         testing::Values(SmallCase{5, 1, 0, 5, 1, 1e-9},  // Gibbs draws alone.
                                         SmallCase{5, 1, 20, 5, 1, 1e-9}, // Mostly pair moves.
                                         SmallCase{3, 4, 20, 5, 1,
                                                   1e-9}, // A truncation that binds.
                                         SmallCase{6, 0.05, 10, 5, 1, 1e-9}, // Weights of 1e-40.
                                         SmallCase{5, 1, 10, 1, 1, 1e-9}, // A sketch of two nodes.
                                         SmallCase{5, 1, 5, 5, 2, 1e-9}, // Allocation by rejection.
                                         SmallCase{5, 1, 10, 5, 4, 2})); // Coarse rounding.

// --- Everything unknown, alpha included.

TEST(Mixture, IsCalibrated) {
    SKIP_ON_STAND_IN();
    constexpr int SIZE = 8, POINTS = 25;
    kc_mixture_options options = brief_options(4, 4, 3);
    options.sweeps = 12;
    options.pair_moves = 8;
    options.truncation = SIZE;
    options.alpha_prior = {3, 3};
    options.amu = {1, 0.25};
    options.bmu = {2, 10};
    options.bprec = {3, 2};
    options.grid = {0, 2, 2};
    options.chains.device.threads = 1;
    Simulator simulator;
    Calibration calibration;
    for (int replicate = 0; replicate < 1000; replicate++) {
        const double alpha = simulator.gamma(3, 3), amu = simulator.normal(1, 4);
        const double bmu = simulator.gamma(2, 10), bprec = simulator.gamma(3, 2);
        Values pi(SIZE), mu(SIZE), tau(SIZE), occupied(SIZE), y(POINTS);
        double left = 1, density = 0;
        for (int j = 0; j < SIZE; j++) {
            pi[j] = left * (j < SIZE - 1 ? 1 - std::pow(simulator.uniform(), 1 / alpha) : 1);
            left -= pi[j];
            tau[j] = simulator.gamma(2, bprec);
            mu[j] = simulator.normal(amu, 1 / (bmu * tau[j]));
            density +=
                pi[j] * std::sqrt(tau[j] / (2 * G_PI)) * std::exp(-tau[j] * mu[j] * mu[j] / 2);
        }
        for (double &value : y) {
            const int j = std::discrete_distribution<>(pi.begin(), pi.end())(simulator.engine);
            occupied[j] = 1;
            value = simulator.normal(mu[j], 1 / tau[j]);
        }
        options.chains.seed = replicate;
        const Fit fit = Posed(y, options).sample();
        const std::map<const char *, double> truths = {
            {"K", std::accumulate(occupied.begin(), occupied.end(), 0.0)},
            {"alpha", alpha},
            {"amu", amu},
            {"bmu", bmu},
            {"bprec", bprec},
            {"pi", pi[0]},
            {"mu", mu[0]},
            {"tau", tau[0]},
            {"dens", density}};
        for (const auto &[name, truth] : truths)
            calibration.add(name, truth, column_of(fit, name));
    }
    calibration.expect_uniform();
}

// --- Large data.

TEST(Sketch, KeepsTheFirstThreeMoments) {
    Values y = three_clusters(1000);
    y.insert(y.end(), 300, 15);
    std::sort(y.begin(), y.end());
    g_autoptr(Arena) arena = arena_new();
    const Sketch sketch = sketch_points(y.data(), int(y.size()), 20, arena);
    EXPECT_LE(sketch.count, 40);
    for (int power = 0; power <= 3; power++) {
        double expected = 0, sum = 0;
        for (double value : y)
            expected += std::pow(value, power);
        for (int i = 0; i < sketch.count; i++)
            sum += sketch.nodes[i].weight * std::pow(sketch.nodes[i].at, power);
        EXPECT_TRUE(close_to(sum, expected, 1e-12));
    }
}

struct Term {
    double log_peak, mean, precision;
};

long double log_density(const std::vector<Term> &terms, double y) {
    long double sum = 0;
    for (const Term &term : terms)
        sum += expl(term.log_peak - 0.5L * term.precision * (y - term.mean) * (y - term.mean));
    return logl(sum);
}

// One mixture has a spike narrower than a run, and the outlier's density is about exp(-1500).
TEST(Mixture, WeighsDenseDataAsIfPointByPoint) {
    const std::vector<Term> mixtures[] = {{{-1, -2, 20}, {0, 0, 25}, {-0.5, 0.8, 30}},
                                          {{-1, -1.9, 22}, {0.3, 0.3, 7}, {-2, 0.1, 1e8}}};
    Values y = three_clusters(20000);
    y.push_back(-45);
    const Posed posed(y, brief_options(1, 0, 1));
    TestDevice device;
    const int lanes = device_traits(device)->info.lanes;
    MixtureArgs args{};
    args.schedule.chains = lanes;
    args.components = 3;
    args.data = ladder_upload(device, &posed.problem, device.arena()).rungs[0];
    ASSERT_NE(args.data.run_nodes, nullptr);
    Values memory(MIXTURE_SCALARS * lanes);
    for (const auto &terms : mixtures)
        for (const Term &term : terms) {
            Values slots(COMPONENT_SLOTS);
            slots[AT_LOG_PEAK] = term.log_peak;
            slots[AT_MEAN] = term.mean;
            slots[AT_PRECISION] = term.precision;
            for (double slot : slots)
                memory.insert(memory.end(), lanes, slot);
        }
    const int tally_size = args.components * TALLY_SLOTS * lanes;
    args.chains = device.upload(memory);
    args.tallies = device.upload(Values(args.data.slices * tally_size));
    device_launch(device, device_kernel(device, "kernels/mixture/sweep.c", "mixture_weigh"),
                  {args.data.slices, lanes}, &args);

    const Values tallies = device.download(args.tallies, args.data.slices * tally_size);
    std::vector<long double> gains(args.data.slices);
    for (int i = 0; i < posed.problem.count; i++)
        gains[i / SLICE_POINTS] += log_density(mixtures[1], posed.problem.points[i]) -
                                   log_density(mixtures[0], posed.problem.points[i]);
    for (int slice = 0; slice < args.data.slices; slice++)
        EXPECT_TRUE(close_to(tallies[slice * tally_size], double(gains[slice]), 1e-11)) << slice;
}

TEST(Mixture, RecoversTheDensityFromLargeData) {
    SKIP_ON_STAND_IN();
    kc_mixture_options options = brief_options(4, 80, 20);
    options.grid = {10, 24, 8};
    const Fit fit = Posed(three_clusters(50000), options).sample();
    for (int i = 0; i < 8; i++) {
        const double x = 10 + 2 * i, log_root = 0.5 * std::log(2 * G_PI);
        const double truth = std::exp(double(log_density({{std::log(0.2) - log_root, 10, 1},
                                                          {std::log(0.4) - log_root, 20, 1},
                                                          {std::log(0.4) - log_root, 24, 1}},
                                                         x)));
        for (double density : column_of(fit, "dens", i))
            ASSERT_NEAR(density, truth, 0.01) << x;
    }
}

// --- A seed fixes the draws.

// Few points make one kernel of a sweep, and many make five.
class FirstSweeps : public testing::TestWithParam<int> {
  protected:
    static Values draws(kc_device_options device) {
        kc_mixture_options options = brief_options(33, 2, 3);
        options.chains.device = device;
        options.alpha_prior = {2, 2};
        options.truncation = 10;
        options.pair_moves = 10;
        return all_values(Posed(three_clusters(GetParam()), options).sample());
    }
};

TEST_P(FirstSweeps, AreTheSameOnCudaAsOnTheCpu) {
    SKIP_ON_CPU();
    EXPECT_TRUE(close_to(draws(tested_device()), draws({KC_DEVICE_CPU, 0}), 1e-8));
}

TEST_P(FirstSweeps, DoNotDependOnThreadsOrLaunches) {
    SKIP_ON_STAND_IN();
    const Values whole = draws({tested_device().kind, 1});
    const Setting steps("KILOCHAIN_LAUNCH_STEPS", "2");
    EXPECT_EQ(draws({tested_device().kind, 3}), whole);
}

INSTANTIATE_TEST_SUITE_P(Mixture, FirstSweeps, testing::Values(40, 4200));

} // namespace
