// The verdict on simulated chains: it passes converged runs and names what is wrong with others.
#include <cmath>
#include <functional>
#include <iostream>
#include <random>

#include "tests/summary/draws.h"

namespace {

using testing::HasSubstr;

// A run of stationary AR(1) chains, with a fault in its first parameter.
struct Simulation {
    int chains, draws, superchain_size;
    int parameters = 4;
    double most_correlation = 0.6;
    std::function<double(double x, int chain, int draw)> fault = nullptr;

    // Normal, skewed, heavy-tailed and discrete margins.
    static double margin(int parameter, double x) {
        switch (parameter % 5) {
        case 1: return std::exp(2 * x);
        case 2: return std::tan(M_PI_2 * std::erf(x * M_SQRT1_2));
        case 4: return std::floor(std::exp(x));
        default: return x;
        }
    }

    Draws make(unsigned seed) const {
        std::mt19937_64 random(seed);
        std::normal_distribution<double> normal;
        std::vector<double> values;
        values.reserve(size_t(parameters) * chains * draws);
        for (int p = 0; p < parameters; p++) {
            const double rho = most_correlation * (1 - 0.5 * (p % 4)),
                         noise = std::sqrt(1 - rho * rho);
            for (int chain = 0; chain < chains; chain++) {
                double x = normal(random);
                for (int draw = 0; draw < draws; draw++) {
                    x = rho * x + noise * normal(random);
                    values.push_back(margin(p, p == 0 && fault ? fault(x, chain, draw) : x));
                }
            }
        }
        return Draws(chains, draws, superchain_size).add("x", values);
    }

    Summary with(decltype(fault) chosen) const {
        Simulation faulty = *this;
        faulty.fault = std::move(chosen);
        return summarise(faulty.make(1));
    }
};

const Simulation few_long = {4, 1000, 1}, dozens = {32, 250, 4}, thousands = {4096, 50, 64};

std::string warnings_of(const Summary &summary) {
    std::string all;
    for (int i = 0; i < summary->warning_count; i++)
        all += std::string(summary->warnings[i]) + "\n";
    return all;
}

void expect_fault(const Summary &summary, const char *verdict, const char *warning) {
    EXPECT_FALSE(summary->converged);
    EXPECT_THAT(summary->verdict, HasSubstr(verdict)) << warnings_of(summary);
    EXPECT_THAT(warnings_of(summary), HasSubstr(warning));
}

// $KILOCHAIN_TEST_RUNS sets the number of runs of each shape, and has the rates printed.
TEST(Verdict, PassesConvergedRunsOfAHundredParameters) {
    SKIP_ON_STAND_IN();
    const char *asked = g_getenv("KILOCHAIN_TEST_RUNS");
    for (auto [simulation, runs] : {std::pair{few_long, 40},
                                    {dozens, 20},
                                    {Simulation{16, 250, 1}, 20},
                                    {Simulation{2048, 10, 32, 0, 0.4}, 4},
                                    {thousands, 1}}) {
        simulation.parameters = 100;
        runs = asked ? std::stoi(asked) : runs;
        int alarms = 0;
        std::string reasons;
        for (int seed = 0; seed < runs; seed++) {
            const Summary summary = summarise(simulation.make(seed));
            alarms += !summary->converged;
            reasons += warnings_of(summary);
        }
        EXPECT_LE(alarms, runs / 20) << reasons;
        if (asked)
            std::cout << simulation.chains << " x " << simulation.draws << ": " << alarms
                      << " false alarms in " << runs << " runs\n"
                      << reasons;
    }
}

TEST(Verdict, AllowsTheRhatOfShortChains) {
    SKIP_ON_STAND_IN();
    const Summary summary = summarise(Simulation{4096, 50, 64, 4, 0.9}.make(1));
    EXPECT_GT(summary->rows[0].rhat, 1.3);
    EXPECT_TRUE(summary->converged) << warnings_of(summary);
}

TEST(Verdict, CatchesOneStuckChain) {
    SKIP_ON_STAND_IN();
    for (const auto &[simulation, step] : {std::pair{few_long, 0.0},
                                           {dozens, 0.0},
                                           {dozens, 0.01},
                                           {thousands, 0.0},
                                           {thousands, 0.05}}) {
        const double jitter = step;
        const Summary summary = simulation.with(
            [&](double x, int chain, int) { return chain == 2 ? 0.1 + jitter * x : x; });
        expect_fault(summary, "a chain is stuck", "in chain 3, x[1] hardly moves");
        ASSERT_EQ(summary->outlying_chain_count, 1);
        EXPECT_EQ(summary->outlying_chains[0], 2);
    }
}

TEST(Verdict, CatchesAFewChainsInAnotherMode) {
    SKIP_ON_STAND_IN();
    for (const Simulation &simulation : {dozens, thousands})
        expect_fault(simulation.with([](double x, int chain, int) { return x + 5 * (chain == 7); }),
                     "a region of their own", "in chain 8, x[1] stays far");
}

TEST(Verdict, CatchesTwoModesOfAnyWeight) {
    SKIP_ON_STAND_IN();
    for (const Simulation &simulation : {few_long, dozens, thousands, Simulation{8192, 10, 64}})
        for (const int one_in : {2, 7, 31, 101}) {
            const Summary summary = simulation.with(
                [&](double x, int chain, int) { return x + 6 * (chain % one_in == 0); });
            EXPECT_FALSE(summary->converged) << simulation.chains << " chains, 1 in " << one_in;
            EXPECT_THAT(summary->verdict, HasSubstr("several modes"));
        }
}

TEST(Verdict, CatchesChainsOfDifferentSpread) {
    SKIP_ON_STAND_IN();
    for (const Simulation &simulation : {few_long, dozens, thousands})
        expect_fault(
            simulation.with([](double x, int chain, int) { return chain % 2 ? x : 3 * x; }),
            "have not mixed", "the spread of x[1]");
}

TEST(Verdict, CatchesDriftThatAllChainsShare) {
    SKIP_ON_STAND_IN();
    expect_fault(thousands.with([](double x, int, int t) { return x + 0.3 * std::exp(-0.2 * t); }),
                 "Lengthen --warmup", "level of x[1] drifts");
    expect_fault(thousands.with([](double x, int, int t) { return x * (1 + std::exp(-0.2 * t)); }),
                 "Lengthen --warmup", "spread of x[1] drifts");
    expect_fault(dozens.with([](double x, int, int t) { return x + 2 * std::exp(-0.05 * t); }),
                 "Lengthen --warmup", "level of x[1] drifts");
    EXPECT_FALSE(
        few_long.with([](double x, int, int t) { return x + 2 * std::exp(-0.01 * t); })->converged);
}

TEST(Verdict, CatchesSuperchainsThatRememberTheirStart) {
    SKIP_ON_STAND_IN();
    const Summary summary = thousands.with([](double x, int chain, int t) {
        return x + (chain / 64 % 2 ? 0.3 : -0.3) * std::exp(-0.1 * t);
    });
    expect_fault(summary, "remember where they started", "nested R-hat");
}

TEST(Verdict, AsksForMoreDrawsWhereThereAreTooFew) {
    expect_fault(summarise(Simulation{4, 40, 1}.make(1)), "times as many --draws",
                 "400 are needed");
    for (const int draws : {1, 2, 5})
        expect_fault(summarise(Simulation{256, draws, 16}.make(1)), "too short to judge", "");
}

TEST(Verdict, RestsOnJudgedVariablesAndLp) {
    std::vector<double> switching(4000);
    for (size_t i = 0; i < switching.size(); i++)
        switching[i] = i < 1000 ? 5 : std::sin(double(i * i));
    const Draws good = Simulation{4, 1000, 1, 1, 0}.make(1);
    EXPECT_TRUE(summarise(Draws(good).add("mu", switching, KC_GENERATED))->converged);
    EXPECT_FALSE(summarise(Draws(good).add("lp", switching, KC_STATISTIC))->converged);

    EXPECT_TRUE(summarise(Draws(good).add("one", std::vector(4000, 1.0)))->converged);
    EXPECT_TRUE(summarise(Draws(good).add("unset", std::vector<double>(4000, NAN)))->converged);
    switching[5] = NAN;
    expect_fault(summarise(Draws(good).add("mu", switching)), "not numbers", "mu is not a number");
}

TEST(Verdict, TellsChainsThatNeverMovedFromAProgramWithoutParameters) {
    const std::vector<double> zeros(40);
    expect_fault(summarise(Draws(4, 10).add("x", zeros)), "never moved", "");
    EXPECT_TRUE(summarise(Draws(4, 10).add("lp", zeros, KC_STATISTIC))->converged);
    EXPECT_TRUE(summarise(Draws(40, 1).add("y", zeros, KC_GENERATED))->converged);
}

// Independent draws with NUTS's statistics: `acceptance` of the transition from each draw, and
// whether each diverged.
Summary with_statistics(const std::function<double(double x)> &acceptance,
                        const std::function<bool(double x, size_t i)> &diverges) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    std::vector<double> x(8000), rates(x.size()), diverging(x.size());
    for (size_t i = 0; i < x.size(); i++) {
        x[i] = normal(random);
        rates[i] = acceptance(i > 0 ? x[i - 1] : 0);
        diverging[i] = diverges(x[i], i);
    }
    Draws draws(8, 1000);
    draws.run.adapt_delta = 0.8;
    draws.add("acceptance_rate", rates, KC_STATISTIC).add("diverging", diverging, KC_STATISTIC);
    return summarise(draws.add("x", x));
}

TEST(Verdict, ReportsEveryDivergenceAndFailsThoseThatBias) {
    const auto even = [](double) { return 0.8; };
    const auto in_tail = [](double x, size_t) { return x > 3; };
    const Summary one = with_statistics(even, [](double, size_t i) { return i == 77; });
    EXPECT_TRUE(one->converged);
    EXPECT_THAT(warnings_of(one), HasSubstr("1 of 8000 draws"));
    EXPECT_TRUE(with_statistics(even, in_tail)->converged);

    expect_fault(with_statistics([](double x) { return x > 2.3 ? 0.2 : 0.8; }, in_tail),
                 "Try --adapt-delta 0.95", "mostly where x is high");
    expect_fault(with_statistics(even, [](double, size_t i) { return i % 50 == 0; }), "divergences",
                 "160 of 8000");
}

TEST(Verdict, CatchesATailWhereTheSamplerStalls) {
    const auto never = [](double, size_t) { return false; };
    expect_fault(with_statistics([](double x) { return x < -1.5 ? 0.25 : 0.8; }, never), "stalls",
                 "5% tail of x the sampler's acceptance falls to 0.25");
    expect_fault(with_statistics([](double x) { return x > 2.2 ? 0.05 : 0.8; }, never), "stalls",
                 "1% tail of x");
    EXPECT_TRUE(with_statistics([](double x) { return x > 1.5 ? 0.4 : 0.8; }, never)->converged);
}

} // namespace
