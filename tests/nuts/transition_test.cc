// Transitions at a given step size and metric: against Stan's recursive algorithm, and CUDA against
// the CPU.
#include <cmath>
#include <random>
#include <valarray>

#include "tests/nuts/targets.h"

extern "C" {
#include "host/nuts/metric.h"
#include "host/nuts/sampler.h"
}

namespace {

// Every part of it is in use, unless the rank is 0. The directions are cosine waves.
Metric make_metric(Arena *arena, int dimension, int rank) {
    Metric metric = metric_new(arena, dimension);
    metric.rank = rank;
    for (int k = 0; k < rank; k++) {
        metric.stretches[k] = k % 2 ? 0.7 : 1.5;
        for (int i = 0; i < dimension; i++) {
            metric.center[i] = 0.01 * i;
            metric.scale[i] = 0.5 + 0.005 * i;
            metric.directions[k * dimension + i] =
                std::sqrt(2.0 / dimension) * std::cos(G_PI * (k + 1) * (i + 0.5) / dimension);
        }
    }
    return metric;
}

// Starts the chains, and makes as many transitions as the options ask for draws.
Draws make_transitions(const Target &target, const kc_sample_options &options, double step_size,
                       int rank) {
    const TargetDensity density(target);
    TestDevice device(options.chains.device);
    kc_run run;
    TestDevice::require(nuts_plan(density, device_traits(device), &options, &run, &error));
    Sampler sampler = {};
    sampler.arena = device.arena();
    sampler.device = device;
    TestDevice::require(sampler_open(&sampler, density, &options, &run, &error));

    const int n = target.dimension;
    const Metric metric = make_metric(device.arena(), n, rank);
    const size_t length = size_t(run.chains) * run.draws;
    const Record record = {device.allocate<double>(length * n),
                           nullptr,
                           device.allocate<double>(length * STATISTIC_COUNT),
                           run.chains,
                           run.draws,
                           1};
    for (int c = 0; c < run.chains; c++) {
        order_chain(&sampler.chains[c], CHAIN_TO_START, false, c);
        sampler.chains[c].step_size = step_size;
    }
    const Round round = {&metric, run.draws, run.max_depth, record, "sampling", 0, 1};
    TestDevice::require(sampler_run(&sampler, &round, &error));
    return {run,
            device.download(record.positions, length * n),
            device.download(record.statistics, length * STATISTIC_COUNT),
            {}};
}

// NUTS on independent normals, written recursively as the Stan reference manual describes it.
class RecursiveNuts {
  public:
    using Vector = std::valarray<double>;
    RecursiveNuts(const std::vector<double> &scales, double step)
        : precision_(1.0 / std::pow(Vector(scales.data(), scales.size()), 2.0)), step_(step) {}

    int leaves = 0, depth = 0;
    double acceptance = 0;

    Vector transition(const Vector &position) {
        Point start = {position, position};
        for (double &p : start.momentum)
            p = std::normal_distribution<>()(random_);
        start_energy_ = energy(start);
        acceptance = leaves = depth = 0;
        Tree whole = {start, start, start.momentum, position, 1, true};
        for (double step = step_; whole.is_valid && depth < 10; depth++) {
            if (uniform() < 0.5) {
                std::swap(whole.first, whole.last);
                step = -step;
            }
            const Tree next = build(whole.last, step, depth);
            if (!next.is_valid)
                break;
            whole = merge(whole, next, next.weight / whole.weight);
        }
        return whole.sample;
    }

  private:
    struct Point {
        Vector position, momentum;
    };
    struct Tree {
        Point first, last;
        Vector sum, sample;
        double weight;
        bool is_valid;
    };

    double uniform() { return std::uniform_real_distribution<>()(random_); }

    double energy(const Point &at) const {
        return 0.5 * (precision_ * at.position * at.position + at.momentum * at.momentum).sum();
    }

    static bool goes_on(const Point &a, const Point &b, const Vector &sum) {
        return (a.momentum * sum).sum() > 0 && (b.momentum * sum).sum() > 0;
    }

    Tree merge(const Tree &a, const Tree &b, double chance_of_b) {
        const bool is_valid = goes_on(a.first, b.last, a.sum + b.sum) &&
                              goes_on(a.first, b.first, a.sum + b.first.momentum) &&
                              goes_on(a.last, b.last, b.sum + a.last.momentum);
        const Vector &sample = uniform() < chance_of_b ? b.sample : a.sample;
        return {a.first, b.last, a.sum + b.sum, sample, a.weight + b.weight, is_valid};
    }

    Tree build(Point at, double step, int height) {
        if (height == 0) {
            at.momentum -= 0.5 * step * precision_ * at.position;
            at.position += step * at.momentum;
            at.momentum -= 0.5 * step * precision_ * at.position;
            const double weight = std::exp(start_energy_ - energy(at));
            leaves++;
            acceptance += std::fmin(weight, 1);
            return {at, at, at.momentum, at.position, weight, true};
        }
        Tree a = build(at, step, height - 1);
        if (!a.is_valid)
            return a;
        Tree b = build(a.last, step, height - 1);
        return b.is_valid ? merge(a, b, b.weight / (a.weight + b.weight)) : b;
    }

    Vector precision_;
    double step_, start_energy_ = 0;
    std::mt19937_64 random_{1};
};

// The two use other random numbers, so they are compared by their means: to about four standard
// errors. At the smaller step, the checks across subtrees shorten trees severalfold.
TEST(Transition, BehavesAsStansRecursiveOne) {
    SKIP_ON_STAND_IN();
    const int count = 12000;
    const std::pair<Target, double> cases[] = {
        {{NORMAL, 2, 0, {}, {0.3, 2}}, 0.45},
        {{NORMAL, 10, 0, {}, std::vector<double>(10, 1)}, 0.82},
        {{NORMAL, 10, 0, {}, {1, 1, 1, 1, 1, 1, 1, 1, 2, 3}}, 0.4},
    };
    for (const auto &[target, step] : cases) {
        RecursiveNuts reference(target.scales, step);
        RecursiveNuts::Vector at(target.dimension);
        double leaves = 0, depth = 0, acceptance = 0, jump = 0, our_jump = 0;
        const Draws draws = make_transitions(target, test_options(1, 0, count + 1), step, 0);
        const std::vector<double> ours = draws.coordinate(1);
        for (int n = 0; n < count; n++) {
            const double before = at[1];
            at = reference.transition(at);
            leaves += reference.leaves;
            depth += reference.depth;
            acceptance += reference.acceptance / reference.leaves;
            jump += std::pow(at[1] - before, 2);
            our_jump += std::pow(ours[n + 1] - ours[n], 2);
        }
        EXPECT_TRUE(close_to(mean(draws.statistic(STATISTIC_N_STEPS)), leaves / count, 0.04));
        EXPECT_TRUE(close_to(mean(draws.statistic(STATISTIC_TREE_DEPTH)), depth / count, 0.02));
        EXPECT_TRUE(
            close_to(mean(draws.statistic(STATISTIC_ACCEPTANCE_RATE)), acceptance / count, 0.012));
        EXPECT_TRUE(close_to(our_jump / jump, 1, 0.1));
    }
}

TEST(Transition, DivergesWithoutMoving) {
    const Draws draws = make_transitions({NORMAL, 10}, test_options(1, 0, 5), 100, 0);
    EXPECT_EQ(draws.statistic(STATISTIC_DIVERGING), std::vector<double>(5, 1));
    EXPECT_EQ(draws.statistic(STATISTIC_N_STEPS), std::vector<double>(5, 1));
    EXPECT_EQ(draws.statistic(STATISTIC_TREE_DEPTH), std::vector<double>(5, 0));
    EXPECT_EQ(sd(draws.coordinate(0)), 0);
}

// With a step at which nothing moves, the draws are the starting points.
TEST(Transition, SuperchainsShareTheirStart) {
    const Draws draws = make_transitions({NORMAL, 10}, test_options(64, 0, 1), 100, 0);
    const std::vector<double> starts = draws.coordinate(9);
    ASSERT_EQ(draws.run.superchain_size, 4);
    for (size_t c = 1; c < starts.size(); c++) {
        EXPECT_EQ(starts[c] == starts[c - 1], c % 4 != 0) << c;
        EXPECT_LT(std::fabs(starts[c]), 2);
    }
}

// Small steps conserve energy only if the gradient is transformed as the position is.
TEST(Transition, ConservesEnergyUnderEachFormOfMetric) {
    kc_sample_options options = test_options(1, 0, 3);
    options.max_depth = 7;
    for (int rank : {0, 2, 9}) {
        EXPECT_EQ(metric_is_dense(rank, 10), rank == 9);
        const Draws draws = make_transitions({NORMAL, 10}, options, 0.01, rank);
        EXPECT_GT(mean(draws.statistic(STATISTIC_ACCEPTANCE_RATE)), 0.999);
    }
}

void expect_same(const Draws &actual, const Draws &expected) {
    EXPECT_TRUE(close_to(actual.positions, expected.positions, 1e-8));
    EXPECT_TRUE(close_to(actual.statistics, expected.statistics, 1e-8));
}

TEST(Transition, IsTheSameInEveryInstructionSet) {
    kc_sample_options options = test_options(9, 0, 10);
    options.chains.device.kind = KC_DEVICE_CPU;
    const Draws expected = make_transitions({STUDENT, 10, 5}, options, 0.4, 5);
    const Setting narrow("KILOCHAIN_CPU", "baseline");
    expect_same(make_transitions({STUDENT, 10, 5}, options, 0.4, 5), expected);
}

// The larger dimension does not fit on chip in a tile of 32, and is longer than a team.
TEST(Transition, CudaMatchesTheCpuInEveryShape) {
    SKIP_ON_CPU();
    const std::tuple<const char *, int, int, int> cases[] = {
        {"32x1", 10, 2, 33}, {"32x3", 10, 5, 33}, {"32x2", 101, 5, 7}, {"1x64", 101, 50, 2}};
    for (const auto &[shape, dimension, rank, chains] : cases) {
        SCOPED_TRACE(shape);
        const Setting setting("KILOCHAIN_SHAPE", shape);
        const Target target = {STUDENT, dimension, 5};
        kc_sample_options cuda = test_options(chains, 0, 10), cpu = cuda;
        cpu.chains.device.kind = KC_DEVICE_CPU;
        expect_same(make_transitions(target, cuda, 0.4, rank),
                    make_transitions(target, cpu, 0.4, rank));

        cuda.chains.warmup = cpu.chains.warmup = 6;
        cuda.chains.draws = cpu.chains.draws = 2;
        Draws actual, expected;
        ASSERT_OK(sample(target, cuda, &actual));
        ASSERT_OK(sample(target, cpu, &expected));
        expect_same(actual, expected);
    }
}

} // namespace
