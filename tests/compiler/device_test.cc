// Generated code on the device under test.
#include <cmath>
#include <fstream>
#include <memory>

#include "tests/support/stan.h"

namespace {

using Fit = std::unique_ptr<kc_fit, decltype(&kc_fit_free)>;

Fit sample(const StanProgram &program, int chains, int draws,
           kc_device_options device = tested_device()) {
    kc_sample_options options = kc_sample_defaults();
    options.chains = {chains, 0, draws, 1, 7, device, {}};
    options.max_depth = 3;
    kc_fit *fit = nullptr;
    TestDevice::require(kc_sample(program.model(), program.data(), &options, &fit, &error));
    return {fit, kc_fit_free};
}

Point draws_of(const Fit &fit, const char *name, size_t size = 1) {
    const kc_run *run = kc_fit_run(fit.get());
    Point draws(size_t(run->chains) * run->draws * size);
    TestDevice::require(kc_fit_draws(fit.get(), name, draws.data(), &error));
    return draws;
}

std::string warnings_of(const Fit &fit) {
    kc_summary *summary = nullptr;
    TestDevice::require(kc_fit_summarise(fit.get(), nullptr, &summary, &error));
    std::string text;
    for (int i = 0; i < summary->warning_count; i++)
        text += summary->warnings[i];
    kc_summary_free(summary);
    return text;
}

TEST(Branches, KeepNaNOfTheArmNotTakenOutOfTheGradient) {
    StanProgram program("parameters { real x; } model { if (x > 0) target += log(x); else target "
                        "+= sqrt(-x) / x; }");
    const std::vector<Evaluation> results = program.compiled({{2}, {-4}, {0.5}});
    EXPECT_TRUE(close_to(results[0], {std::log(2), {0.5}}, 1e-15));
    EXPECT_TRUE(close_to(results[1], {-0.5, {-0.0625}}, 1e-15));
    EXPECT_TRUE(close_to(results[2], {std::log(0.5), {2}}, 1e-15));
}

// Each member's product leaves the range of doubles several times. The last logarithms are too
// small to be taken of a product at all.
TEST(Logarithms, AddUpWhateverTheirSize) {
    StanProgram program(R"(parameters { vector[200] x; } model {
        for (i in 1:200) target += 2 * log(x[i] * 1e-90) + log1p(x[i] * 1e120);
        for (i in 1:200) target += -1e17 * log1p(x[i] / 1e17); })");
    const Evaluation expected = {200 * (3 * std::log(2) - 60 * std::log(10) - 2), Point(200, 0.5)};
    for (const char *shape : tested_shapes())
        EXPECT_TRUE(close_to(program.compiled({Point(200, 2)}, shape)[0], expected, 1e-13))
            << shape;
}

TEST(Ints, DoNotWrapAroundInGeneratedCode) {
    StanProgram program(R"(parameters { vector[7] x; } model {
        int one = x[1] > 0;
        real sum = 0;
        for (i in 1:99) {
          int n = i * 100000, tabulated = to_int(sqrt(i)) * n * n;
          sum = sum * one + x[1 + n * n % 7] + one * (n * n / 3 - tabulated) + one * 50000 * 50000;
          target += one * (-n * n / (one + 6)) + one * (-n * n / 7 + 60000 * 60000);
        }
        target += sum; })");
    Evaluation expected = {0, Point(7)};
    for (int64_t i = 1, n = 100000; i <= 99; i++, n += 100000) {
        const int64_t whole = n * n / 3 - int64_t(std::sqrt(i)) * n * n + 2 * (-n * n / 7);
        expected.lp += double(1 + whole + 6100000000);
        expected.gradient[n * n % 7]++;
    }
    EXPECT_TRUE(close_to(program.compiled({Point(7, 1)})[0], expected, 1e-14));
}

TEST(Rejection, NamesTheLineOfItsFirstCause) {
    StanProgram program(
        "parameters { vector[40] x; }\nmodel {\n  for (i in 1:40) if (x[i] > 5) reject(\"too big: "
        "\", x[i]);\n"
        "  real y = x[1];\n  while (y < 0) y *= 2;\n  target += x[1 + 40 * (x[2] > 1)] + y;\n}");
    const auto cause = [&](size_t element, double value, const char *shape) -> std::string {
        Point point(40, 0.5);
        point[element] = value;
        try {
            return std::to_string(program.compiled({point}, shape)[0].lp);
        } catch (const std::runtime_error &refusal) {
            return refusal.what();
        }
    };
    for (const char *shape : tested_shapes()) {
        EXPECT_THAT(cause(5, 0, shape), testing::StartsWith("1.0"));
        EXPECT_THAT(cause(37, 6, shape), testing::HasSubstr("test.stan:3:33: too big: ..."));
        EXPECT_THAT(cause(0, -1, shape),
                    testing::HasSubstr("5:3: this loop reached its limit of 1000"));
        EXPECT_THAT(cause(1, 2, shape), testing::HasSubstr("6:17: the index of x must be from 1"));
    }
}

const char *const GENERATING = R"(
transformed data { print("root ", sqrt(4)); }
parameters { real x; }
transformed parameters { real twice = 2 * x; }
model { x ~ std_normal(); print("x is set"); }
generated quantities {
  real<lower=0> positive = x;
  int tosses = 1;
  while (bernoulli_rng(0.5)) tosses += 1;
  array[3] int counts = rep_array(0, 3);
  for (i in 1:tosses) counts[1 + i % 3] += 1;
})";

TEST(GeneratedQuantities, RunForEachDrawAndLoseOnlyThoseThatAreRejected) {
    const StanProgram program(GENERATING);
    const Fit fit = sample(program, 7, 9);
    const Point x = draws_of(fit, "x"), twice = draws_of(fit, "twice"),
                positive = draws_of(fit, "positive");
    const Point tosses = draws_of(fit, "tosses"), counts = draws_of(fit, "counts", 3);
    int rejected = 0, longest = 0;
    for (size_t i = 0; i < x.size(); i++) {
        EXPECT_EQ(twice[i], 2 * x[i]);
        if (x[i] < 0) {
            EXPECT_TRUE(std::isnan(positive[i]) && std::isnan(tosses[i]));
            rejected++;
            continue;
        }
        const int n = int(tosses[i]);
        longest = std::max(longest, n);
        EXPECT_EQ(positive[i], x[i]);
        EXPECT_THAT(std::vector<int>(&counts[3 * i], &counts[3 * i] + 3),
                    testing::ElementsAre(n / 3, (n + 2) / 3, (n + 1) / 3));
    }
    EXPECT_GT(longest, 2);
    const std::string warnings = warnings_of(fit);
    EXPECT_THAT(warnings,
                testing::HasSubstr("NaN in " + std::to_string(rejected) + " of 63 draws"));
    EXPECT_THAT(warnings, testing::HasSubstr("positive must be at least 0"));
    EXPECT_THAT(warnings, testing::HasSubstr("root 2"));
    EXPECT_THAT(warnings, testing::HasSubstr("x is set"));
}

TEST(GeneratedQuantities, DoNotWaitForADrawThatIsRejected) {
    SKIP_ON_STAND_IN();
    // Each of these loops would run to its limit, and they would take days together.
    const StanProgram program(R"(parameters { real x; } model { x ~ std_normal(); }
        generated quantities {
          real y = 0;
          for (i in 1:1000) for (j in 1:1000) while (!(y > 1)) y = -square(normal_rng(0, -square(x)));
        })");
    EXPECT_THAT(warnings_of(sample(program, 3, 2)), testing::HasSubstr("NaN in 6 of 6 draws"));
}

struct Patience {
    std::string phase;
    int reports_left; // In that phase.
};

bool is_patient(void *context, const char *phase, double) {
    Patience &patience = *static_cast<Patience *>(context);
    return patience.phase != phase || --patience.reports_left > 0;
}

// Each program has a launch that would run for a quarter of an hour or more, as it does if it is
// not polled.
TEST(Interruption, ReachesIntoAnyLongLoop) {
    if (tested_device().kind != KC_DEVICE_CPU)
        GTEST_SKIP() << "a GPU's kernels cannot see the flag";
    // No gradient flows through the loops, so they need no tape.
    const std::string busy = "for (i in 1:100000) s = gamma_p(2.5, s + 1);";
    const std::string head = "transformed data { matrix[5, 5] x = rep_matrix(1, 5, 5); }"
                             "parameters { vector[5] b; } model { b ~ std_normal();";
    const std::pair<std::string, const char *> cases[] = {
        {"real s = floor(b[1]);" + busy + "target += s; }", "warm-up"},
        {"for (n in 1:5) { real eta = x[n] * b, s = floor(eta);" + busy + "target += s + eta; } }",
         "warm-up"},
        {"} generated quantities { real s = b[1]; while (s < 9)" + busy + "}", "sampling"},
    };
    const Setting setting("KILOCHAIN_PRODUCTS", "cached");
    for (const auto &[rest, phase] : cases) {
        const StanProgram program(head + rest);
        kc_sample_options options = kc_sample_defaults();
        options.chains = {
            phase == std::string("warm-up") ? 65536 : 4, 1, 1, 1, 7, tested_device(), {}};
        options.max_depth = 1;
        Patience patience = {phase, 3};
        options.chains.progress = {is_patient, &patience};
        kc_fit *fit = nullptr;
        EXPECT_FAILS(kc_sample(program.model(), program.data(), &options, &fit, &error),
                     KC_INTERRUPTED, phase);
    }
}

std::string text_of(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(source_path(path)).rdbuf();
    return text.str();
}

Point read_numbers(std::istream &stream, size_t count) {
    Point numbers(count);
    for (double &number : numbers)
        stream >> number;
    return numbers;
}

StanProgram baseball(const std::string &name) {
    return StanProgram(text_of("models/baseball/" + name + ".stan"),
                       text_of("tests/compiler/fixtures/baseball.json"));
}

class Baseball : public testing::TestWithParam<const char *> {};

TEST_P(Baseball, HasCmdStansGradientAndThatOfFiniteDifferences) {
    StanProgram program = baseball(GetParam());
    std::istringstream recorded(
        text_of(std::string("tests/compiler/fixtures/") + GetParam() + ".txt"));
    std::vector<Point> points;
    std::vector<Evaluation> expected;
    for (int i = 0; i < 3; i++) {
        points.push_back(read_numbers(recorded, program.dimension()));
        const double lp = read_numbers(recorded, 1)[0];
        expected.push_back({lp, read_numbers(recorded, program.dimension())});
    }
    ASSERT_TRUE(recorded.good());
    for (const char *shape : tested_shapes()) {
        const std::vector<Evaluation> results = program.compiled(points, shape);
        for (size_t i = 0; i < points.size(); i++) {
            EXPECT_TRUE(close_to(results[i], expected[i], 1e-9)) << shape;
            EXPECT_TRUE(close_to(results[i], program.differenced(points[i]), 1e-6)) << shape;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Programs, Baseball,
                         testing::Values("fully_pooled", "not_pooled", "partially_pooled",
                                         "partially_pooled_logit",
                                         "partially_pooled_logit_centred"));

// Every statistic of every row.
Point first_summary(const Fit &fit) {
    kc_summary *summary = nullptr;
    TestDevice::require(kc_fit_summarise(fit.get(), nullptr, &summary, &error));
    Point numbers;
    for (int64_t i = 0; i < summary->row_count; i++) {
        const kc_summary_row &row = summary->rows[i];
        numbers.insert(numbers.end(),
                       {row.mean, row.median, row.sd, row.mad, row.quantiles[0], row.quantiles[1]});
        for (const double diagnostic : {row.rhat, row.ess_bulk, row.mcse_mean})
            numbers.push_back(std::isnan(diagnostic) ? -1 : diagnostic);
    }
    kc_summary_free(summary);
    return numbers;
}

// NVRTC takes seconds for each sampler, so one program stands for all. The test above takes every
// program's gradient through every shape.
TEST(Sampling, TakesTheCpusFirstTransitionsInEveryShape) {
    SKIP_ON_CPU();
    // An odd number in all. Otherwise the two middle draws are equally far from the median, and
    // rounding decides their ranks in the folded R-hat.
    const int draws = 11;
    const StanProgram program = baseball("partially_pooled_logit");
    const Fit reference = sample(program, 5, draws, {KC_DEVICE_CPU, 0});
    for (const char *shape : tested_shapes()) {
        const Setting setting("KILOCHAIN_SHAPE", shape);
        const Fit fit = sample(program, 5, draws);
        for (const char *statistic : {"lp", "energy", "n_steps"})
            EXPECT_TRUE(close_to(draws_of(fit, statistic), draws_of(reference, statistic), 1e-8))
                << shape;
        EXPECT_TRUE(close_to(first_summary(fit), first_summary(reference), 1e-8)) << shape;
    }
}

} // namespace
