// Whole runs of NUTS: right moments on hard posteriors, and draws that only the seed decides.
#include <algorithm>
#include <cmath>

#include "tests/nuts/targets.h"

extern "C" {
#include "host/chains/pacer.h"
#include "host/model/shape.h"
#include "kernels/nuts/args.h"
}

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Means must be within this many sds, and sds within this part of themselves: about five standard
// errors at an effective sample size of 4,000.
const double TOLERANCE = 0.08;

void expect_moments(const Draws &draws, int i, double expected_mean, double expected_sd,
                    double tolerance = TOLERANCE) {
    const std::vector<double> values = draws.coordinate(i);
    EXPECT_TRUE(close_to((mean(values) - expected_mean) / expected_sd, 0, tolerance)) << i;
    EXPECT_TRUE(close_to(sd(values) / expected_sd, 1, tolerance)) << i;
}

double mean_leaves(const Draws &draws) { return mean(draws.statistic(STATISTIC_N_STEPS)); }

double part_above(const std::vector<double> &values, double limit) {
    const auto count =
        std::count_if(values.begin(), values.end(), [=](double x) { return x > limit; });
    return double(count) / double(values.size());
}

// Scales from 1e-6 to 1e6, and means far from any starting point.
Target wild(Kind kind, int dimension, double shape = 0) {
    Target target = {kind, dimension, shape};
    for (int i = 0; i < dimension; i++) {
        target.scales.push_back(std::pow(10, 12.0 * i / (dimension - 1) - 6));
        target.means.push_back(i % 3 == 2 ? 1e6 : i % 3);
    }
    return target;
}

void expect_normal(const Draws &draws, const Target &target) {
    for (int i = 0; i < target.dimension; i++)
        expect_moments(draws, i, target.means[i], target.scales[i]);
}

class Posterior : public testing::Test {
  protected:
    void SetUp() override { SKIP_ON_STAND_IN(); }
    Draws draws;
};

TEST_F(Posterior, WildScalesCostNoMoreThanUnitOnes) {
    const Target target = wild(NORMAL, 10);
    for (int chains : {1, 4, 16, 1024}) {
        SCOPED_TRACE(chains);
        ASSERT_OK(sample(target, test_options(chains), &draws));
        expect_normal(draws, target);
        EXPECT_LT(mean_leaves(draws), 8);
        EXPECT_LT(draws.run.warmup, chains < 16 ? 1000 : 200);
        EXPECT_TRUE(close_to(mean(draws.statistic(STATISTIC_ACCEPTANCE_RATE)), 0.8, 0.05));
        EXPECT_EQ(mean(draws.statistic(STATISTIC_DIVERGING)), 0);
        EXPECT_EQ(draws.run.restarts, 0);
        EXPECT_EQ(draws.run.adapt_delta, 0.8);
    }
}

// As in a regression, whose residual variance first rises to meet coefficients that are far out.
TEST_F(Posterior, DistantOneIsReachedCheaply) {
    Target distant = {FUNNEL, 10, 0.3, {}, std::vector<double>(10, 1e-3)};
    distant.scales[0] = 1;
    ASSERT_OK(sample(distant, test_options(16), &draws));
    expect_moments(draws, 0, 0, 0.3);
    const double sampling = mean_leaves(draws) * double(draws.length());
    EXPECT_LT(double(draws.run.gradients) - sampling, sampling / 2);
}

TEST_F(Posterior, CorrelationsAreLearned) {
    for (int dimension : {2, 10, 101}) {
        SCOPED_TRACE(dimension);
        const Target target = wild(CORRELATED, dimension, 0.9999);
        ASSERT_OK(sample(target, test_options(), &draws));
        expect_normal(draws, target);
        EXPECT_LT(mean_leaves(draws), 20); // A diagonal metric takes hundreds.
    }
}

TEST_F(Posterior, ManyShortChainsAreUnbiased) {
    ASSERT_OK(sample({STUDENT, 10, 10}, test_options(4096, KC_AUTOMATIC, 20), &draws));
    EXPECT_EQ(draws.run.superchain_size, 64);
    for (int i = 0; i < 10; i++)
        expect_moments(draws, i, 0, std::sqrt(10.0 / 8), 0.02);
}

TEST_F(Posterior, CauchyHasItsQuartiles) {
    ASSERT_OK(sample({STUDENT, 2, 1}, test_options(64, KC_AUTOMATIC, 1000), &draws));
    EXPECT_TRUE(close_to(part_above(draws.coordinate(0), 1), 0.25, 0.02));
    EXPECT_TRUE(close_to(part_above(draws.coordinate(1), -1), 0.75, 0.02));
    EXPECT_EQ(draws.run.restarts, 0);
}

TEST_F(Posterior, MildFunnelRaisesTheTarget) {
    kc_sample_options options = test_options(256, KC_AUTOMATIC, 400);
    ASSERT_OK(sample({FUNNEL, 10, 1.5}, options, &draws));
    expect_moments(draws, 0, 0, 1.5, 0.05);
    EXPECT_GT(draws.run.adapt_delta, 0.8);
    EXPECT_EQ(draws.run.restarts, 0);
    EXPECT_NEAR(mean(draws.statistic(STATISTIC_ACCEPTANCE_RATE)), draws.run.adapt_delta, 0.03);
    const double raised_rate = mean(draws.statistic(STATISTIC_DIVERGING));

    options.adapt_delta = 0.7;
    ASSERT_OK(sample({FUNNEL, 10, 1.5}, options, &draws));
    EXPECT_EQ(draws.run.adapt_delta, 0.7);
    // Divergences come in runs, so their ratio varies too much from seed to seed to be held to
    // more.
    EXPECT_LT(raised_rate, mean(draws.statistic(STATISTIC_DIVERGING)));
}

TEST_F(Posterior, NanOnAHalfSpaceTruncates) {
    ASSERT_OK(sample({HALF_SPACE, 2}, test_options(16, KC_AUTOMATIC, 4000), &draws));
    expect_moments(draws, 0, std::sqrt(2 / G_PI), std::sqrt(1 - 2 / G_PI));
    expect_moments(draws, 1, 0, 1);
}

TEST_F(Posterior, CommonRejectionsAreExplained) {
    ASSERT_OK(sample({WALLED, 2, 0}, test_options(), &draws));
    EXPECT_THAT(draws.warnings, ElementsAre(HasSubstr("the common wall")));
    EXPECT_EQ(draws.run.adapt_delta, 0.8);
    EXPECT_EQ(part_above(draws.coordinate(0), 0), 1);
}

TEST_F(Posterior, ChainsLeaveANegligibleMode) {
    for (int chains : {16, 256}) {
        ASSERT_OK(sample({TWO_MODES, 2, -100}, test_options(chains), &draws));
        EXPECT_GT(draws.run.restarts, 0);
        expect_moments(draws, 0, -6, 1);
    }
}

// The narrow mode's log density is higher by 46, and its mass the same.
TEST_F(Posterior, ComparableModesKeepTheirChains) {
    for (const Target &target : {Target{TWO_MODES, 10, -3}, Target{TWO_WIDTHS, 10, 0.01}}) {
        ASSERT_OK(sample(target, test_options(64, 150, 20), &draws));
        EXPECT_EQ(draws.run.restarts, 0);
        EXPECT_GT(part_above(draws.coordinate(0), 0), 0);
        EXPECT_LT(part_above(draws.coordinate(0), 0), 1);
    }
}

TEST_F(Posterior, StartsAtAZeroGradient) {
    kc_sample_options options = test_options();
    options.init_radius = 0;
    Target target = wild(NORMAL, 10);
    target.means.assign(10, 0);
    ASSERT_OK(sample(target, options, &draws));
    expect_normal(draws, target);
}

TEST_F(Posterior, ImproperOneEndsWithFiniteDraws) {
    kc_sample_options options = test_options(4, KC_AUTOMATIC, 10);
    options.max_depth = 5;
    ASSERT_OK(sample({FLAT, 2}, options, &draws));
    for (double x : draws.positions)
        EXPECT_TRUE(std::isfinite(x));
    EXPECT_EQ(mean_leaves(draws), 31);
    EXPECT_EQ(mean(draws.statistic(STATISTIC_TREE_DEPTH)), 5);
}

TEST(Run, TakesAwkwardCounts) {
    Draws draws;
    for (int chains : {1, 7, 31, 33}) {
        for (int warmup : {0, 1, 7}) {
            ASSERT_OK(sample({NORMAL, 2}, test_options(chains, warmup, warmup + 1), &draws));
            EXPECT_EQ(draws.run.warmup, warmup);
            std::vector<double> lp(draws.length());
            for (size_t n = 0; n < lp.size(); n++)
                lp[n] = -0.5 *
                        std::pow(std::hypot(draws.positions[2 * n], draws.positions[2 * n + 1]), 2);
            EXPECT_TRUE(close_to(draws.statistic(STATISTIC_LP), lp, 1e-12));
        }
    }
}

TEST(Run, NeedsNoParameters) {
    Draws draws;
    ASSERT_OK(sample({NORMAL, 0}, test_options(3, KC_AUTOMATIC, 5), &draws));
    EXPECT_EQ(draws.run.warmup, 0);
    EXPECT_EQ(draws.statistic(STATISTIC_LP), std::vector<double>(15, 0));
    EXPECT_EQ(draws.statistic(STATISTIC_DIVERGING), std::vector<double>(15, 0));
}

TEST(Run, SaysWhyItCannotStart) {
    Draws draws;
    kc_sample_options options = test_options(3);
    EXPECT_FAILS(sample({WALLED, 2, 5}, options, &draws), KC_BAD_INPUT,
                 "most frequent cause: the common wall");
    EXPECT_FAILS(sample({HALF_SPACE, 2, 0, {5, 0}}, options, &draws), KC_BAD_INPUT, "not finite");
    options.init_radius = 0;
    EXPECT_FAILS(sample({WALLED, 2, 1}, options, &draws), KC_BAD_INPUT, "zero is not a valid");
}

TEST(Run, RefusesBadOptions) {
    Draws draws;
    const Target target = {NORMAL, 2};
    EXPECT_FAILS(sample(target, test_options(0), &draws), KC_BAD_OPTION, "chains");
    EXPECT_FAILS(sample(target, test_options(1, -2), &draws), KC_BAD_OPTION, "warmup");
    EXPECT_FAILS(sample(target, test_options(1, 1, 0), &draws), KC_BAD_OPTION, "draws");
    kc_sample_options options = test_options();
    options.chains.thin = 1000000000;
    EXPECT_FAILS(sample(target, options, &draws), KC_BAD_OPTION, "iterations a chain");
    options.init_radius = NAN;
    EXPECT_FAILS(sample(target, options, &draws), KC_BAD_OPTION, "init radius");
    options.max_depth = 31;
    EXPECT_FAILS(sample(target, options, &draws), KC_BAD_OPTION, "max depth");
    options.adapt_delta = 1;
    EXPECT_FAILS(sample(target, options, &draws), KC_BAD_OPTION, "adapt delta");
}

TEST(Run, StopsWhenAsked) {
    Draws draws;
    kc_sample_options options = test_options(2, 5, 100000);
    options.chains.progress.report = [](void *, const char *phase, double) {
        return std::string(phase) != "sampling";
    };
    const Setting steps("KILOCHAIN_LAUNCH_STEPS", "50");
    EXPECT_EQ(sample({NORMAL, 2}, options, &draws), KC_INTERRUPTED);
}

TEST(Shape, GrowsWithTheWorkThatATeamCanShare) {
    const DeviceTraits gpu = {{KC_DEVICE_CUDA, "", 132, 32, 0}, 1024, 4096, 0};
    const DeviceTraits cpu = {{KC_DEVICE_CPU, "", 2, 4, 0}, 1, 32, 0};
    const auto shape = [](const DeviceTraits &traits, int dimension, double shared, int chains) {
        ModelCode code = {};
        code.source = "";
        const Density density = {dimension, code, code, shared + 100, shared};
        const TileShape chosen = model_shape(&density, &traits, chains);
        return std::to_string(chosen.lanes) + "x" + std::to_string(chosen.team);
    };
    EXPECT_EQ(shape(gpu, 20, 400, 4096), "32x1");
    EXPECT_EQ(shape(gpu, 20, 400000, 4096), "32x8");
    EXPECT_EQ(shape(gpu, 20, 400000, 65536), "32x1");
    EXPECT_EQ(shape(gpu, 90, 400000, 4096), "1x32");
    EXPECT_TRUE(is_crowded({32, 1}, &gpu, 65536));
    EXPECT_FALSE(is_crowded({32, 1}, &gpu, 4096) || is_crowded({4, 1}, &cpu, 65536));
    EXPECT_EQ(shape(gpu, 20, 400000, 16), "1x256");
    EXPECT_EQ(shape(gpu, 5000, 400000, 4096), "1x256");
    const Setting setting("KILOCHAIN_SHAPE", "32x4");
    EXPECT_EQ(shape(gpu, 20, 400, 4096), "32x4");
    EXPECT_EQ(shape(cpu, 5000, 400000, 16), "4x1");
}

TEST(Replay, IgnoresThreadsAndLaunchLengths) {
    const Target target = {CORRELATED, 10, 0.99};
    kc_sample_options options = test_options(33, on_stand_in() ? 8 : KC_AUTOMATIC, 6);
    Draws expected, draws;
    ASSERT_OK(sample(target, options, &expected));
    for (const char *steps : {"1", "7"}) {
        const Setting setting("KILOCHAIN_LAUNCH_STEPS", steps);
        options.chains.device.threads += 1;
        ASSERT_OK(sample(target, options, &draws));
        EXPECT_EQ(draws.positions, expected.positions);
        EXPECT_EQ(draws.statistics, expected.statistics);
        EXPECT_EQ(draws.run.gradients, expected.run.gradients);
    }
    options.chains.seed++;
    ASSERT_OK(sample(target, options, &draws));
    EXPECT_NE(draws.positions, expected.positions);
}

TEST(Replay, ThinningKeepsTheLastOfEachRun) {
    kc_sample_options options = test_options(2, 5, 12);
    Draws all, thinned;
    ASSERT_OK(sample({NORMAL, 2}, options, &all));
    options.chains.thin = 3;
    ASSERT_OK(sample({NORMAL, 2}, options, &thinned));
    ASSERT_EQ(thinned.length(), 8U);
    for (size_t n = 0; n < thinned.length(); n++)
        EXPECT_EQ(thinned.coordinate(1)[n], all.coordinate(1)[3 * n + 2]);
}

} // namespace
