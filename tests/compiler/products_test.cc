// Densities that are split around their matrix products, against the same ones fused.
#include <functional>
#include <memory>
#include <random>

#include "tests/support/stan.h"

extern "C" {
#include "host/ir/compile.h"
#include "host/model/split.h"
}

namespace {

using Fit = std::unique_ptr<kc_fit, decltype(&kc_fit_free)>;

std::string list_of(int count, const std::function<std::string()> &item) {
    std::string text = "[";
    for (int i = 0; i < count; i++)
        text += (i > 0 ? "," : "") + item();
    return text + "]";
}

std::string data_of(int rows, int width) {
    std::mt19937 engine(rows);
    const auto real = [&] { return std::to_string(std::normal_distribution(0., .5)(engine)); };
    const auto row = [&] { return list_of(width, real); };
    return "{\"N\":" + std::to_string(rows) + ",\"K\":" + std::to_string(width) +
           ",\"x\":" + list_of(rows, row) + ",\"w\":" + list_of(rows, real) +
           ",\"y\":" + list_of(rows, [&] { return std::to_string(engine() % 2); }) +
           ",\"group\":" + list_of(rows, [&] { return std::to_string(engine() % 5 + 1); }) + "}";
}

const std::string DATA = "data { int N, K; matrix[N, K] x; vector[N] w; array[N] int y, group; }\n";

std::vector<Point> points_of(const StanProgram &program, int count) {
    std::mt19937 engine(count);
    std::vector<Point> points(count, Point(program.dimension()));
    for (Point &point : points)
        for (double &x : point)
            x = std::uniform_real_distribution(-.5, .5)(engine);
    return points;
}

ProductSize products_of(const StanProgram &program) {
    Routine *routine = nullptr;
    Density density;
    TestDevice::require(instance_density(&program.instance(), &routine, &error));
    TestDevice::require(ir_compile_density(routine, nullptr, &density, &error));
    return density.products;
}

// A GPU never takes the cached way. The library's blocks are short, so that there are several.
std::vector<const char *> tested_methods() {
    if (tested_device().kind == KC_DEVICE_CPU)
        return {"cached", "library:96"};
    return {"library:96"};
}

TEST(Products, AreFoundHoweverTheyAreWritten) {
    const auto width = [](const std::string &model) {
        const std::string head = DATA + "parameters { vector[K] b; real a; matrix[K, 3] B; }";
        return products_of(StanProgram(head + "model {" + model + "}", data_of(30, 7))).width;
    };
    EXPECT_EQ(width("y ~ bernoulli_logit(a + x * b);"), 7);
    EXPECT_EQ(width("y ~ poisson_log_glm(x, a, b);"), 7);
    EXPECT_EQ(width("for (n in 1:N) y[n] ~ bernoulli_logit(x[n] * b);"), 7);
    EXPECT_EQ(width("for (n in 1:N) w[n] ~ cauchy(dot_product(b .* b, x[n]), 1);"), 7);
    EXPECT_EQ(width("w ~ logistic(b' * x', 1);"), 7);
    EXPECT_EQ(width("for (n in 1:N) { real s = a; for (k in 1:K) s += x[n, k] * b[k];"
                    "y[n] ~ bernoulli_logit(s); }"),
              7);
    EXPECT_EQ(width("w ~ normal(x * b, exp(x[:, 2:] * B[2:, 1]));"), 13);
    // The vector differs from row to row; the matrix is not data; the rows depend on each other.
    EXPECT_EQ(width("for (n in 1:N) y[n] ~ bernoulli_logit(x[n] * B[:, 1 + y[n]]);"), 0);
    EXPECT_EQ(width("y ~ bernoulli_logit(exp(a * x) * b);"), 0);
    EXPECT_EQ(width("real s = 0; for (n in 1:N) { s = tanh(s + x[n] * b); w[n] ~ normal(s, 1); }"),
              0);
}

TEST(Products, AreSplitOffWhereTheyAreLargeAndMostOfTheWork) {
    const TestDevice device;
    const auto is_split = [&](ProductSize size) {
        return split_plan(device_traits(device), size).method != PRODUCTS_FUSED;
    };
    EXPECT_TRUE(is_split({100000, 100, 1e3}));
    EXPECT_TRUE(is_split({500, 2000, 1e4}));
    EXPECT_FALSE(is_split({100000, 100, 1e8}));
    EXPECT_FALSE(is_split({100000, 5, 1e3}));
    EXPECT_FALSE(is_split({100, 100, 1e3}));
}

// As brms writes it: a centred matrix, a horseshoe, a second product for the scale, group effects.
// With a varying index, a branch on a parameter, and a value that is never set.
const std::string RICH = DATA + R"(
transformed data {
  matrix[N, K - 1] centred;
  for (k in 2:K) centred[:, k - 1] = x[:, k] - mean(x[:, k]);
}
parameters {
  vector[K - 1] z; vector<lower=0>[K - 1] lambda; real<lower=0> tau, spread;
  real intercept; vector[5] effects; vector[K] c; real<lower=1> nu;
}
transformed parameters {
  vector[K - 1] b = z .* lambda * tau;
}
model {
  vector[7] r;
  for (j in 1:5) r[j + (j > 2)] = spread * effects[j];
  vector[N] mu = intercept + centred * b;
  for (n in 1:N) mu[n] += r[group[n] + (group[n] > 2)] + c[1 + (mu[n] > 0)];
  w ~ student_t(nu, mu, exp(x * c));
  z ~ std_normal(); lambda ~ cauchy(0, 1); effects ~ std_normal();
})";

void expect_right_gradients(StanProgram &program, int count, const char *shape = "") {
    const std::vector<Point> points = points_of(program, count);
    ASSERT_GT(products_of(program).width, 0);
    for (const char *method : tested_methods()) {
        const Setting setting("KILOCHAIN_PRODUCTS", method);
        const std::vector<Evaluation> results = program.compiled(points, shape);
        for (int i = 0; i < count; i++)
            ASSERT_TRUE(close_to(results[i], program.optimised(points[i]), 1e-11)) << method << i;
        EXPECT_TRUE(close_to(results.back(), program.differenced(points.back()), 1e-6)) << method;
    }
}

TEST(Products, GiveTheFusedGradientAndThatOfFiniteDifferences) {
    StanProgram program(RICH, data_of(on_stand_in() ? 101 : 493, 9));
    expect_right_gradients(program, 35, "32x2");
}

TEST(Products, TakeWholeChunksOrLessThanOne) {
    for (const auto &[rows, width] : {std::pair{96, 13}, {7, 33}}) {
        StanProgram program(DATA +
                                "parameters { vector[K] b; } model { y ~ bernoulli_logit(x * b); }",
                            data_of(rows, width));
        expect_right_gradients(program, rows == 7 ? 1 : 7);
    }
}

TEST(Products, HaveNoAdjointWhereTheyOnlyChooseABranchOrGoUnused) {
    StanProgram program(DATA + R"(parameters { vector[K] b, c, d; }
        model {
          for (n in 1:N) {
            real s = 0;
            for (k in 1:K) s += x[n, k] * b[k];
            w[n] ~ cauchy(s, x[n] * c > 0 ? 1 : 2);
            for (k in 1:K) s += x[n, k] * d[k];
          }
        })",
                        data_of(50, 6));
    EXPECT_EQ(products_of(program).width, 18);
    expect_right_gradients(program, 3);
}

const std::string REJECTING = DATA + R"(parameters { vector[K] b; real a; }
model {
  if (a > 1.5) reject("a is large");
  for (n in 1:N) {
    real eta = a + x[n] * b;
    if (n > N - 3 && eta > 1.5) reject("eta is large");
    y[n] ~ bernoulli_logit(eta);
  }
  b ~ std_normal();
})";

TEST(Products, NameTheCauseOfARejectionInEitherPart) {
    StanProgram program(REJECTING, data_of(101, 6));
    for (const char *method : tested_methods()) {
        const Setting setting("KILOCHAIN_PRODUCTS", method);
        const auto refuses = [](const char *text) {
            return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text));
        };
        const Point valid(7, 0);
        EXPECT_THAT(
            [&] {
                program.compiled({valid, {0, 0, 0, 0, 0, 0, 2}});
            },
            refuses("a is large"));
        EXPECT_THAT(
            [&] {
                program.compiled({valid, {9, 9, 9, 9, 9, 9, 1}, {-9, -9, -9, -9, -9, -9, 1}});
            },
            refuses("eta is large"));
    }
}

// The log density of every draw, and the length and fate of its trajectory.
Point trace_of(const StanProgram &program, const char *method, kc_device_options device) {
    const Setting setting("KILOCHAIN_PRODUCTS", method);
    kc_sample_options options = kc_sample_defaults();
    options.chains = kc_chain_defaults();
    options.chains.chains = on_stand_in() ? 5 : 13;
    options.chains.warmup = options.chains.draws = 6;
    options.chains.seed = 3;
    options.chains.device = device;
    options.max_depth = 3;
    kc_fit *sampled = nullptr;
    TestDevice::require(kc_sample(program.model(), program.data(), &options, &sampled, &error));
    const Fit fit(sampled, kc_fit_free);
    const size_t length = size_t(options.chains.chains) * options.chains.draws;
    Point trace;
    for (const char *statistic : {"lp", "n_steps", "diverging"}) {
        trace.resize(trace.size() + length);
        TestDevice::require(
            kc_fit_draws(fit.get(), statistic, &trace[trace.size() - length], &error));
    }
    trace.push_back(double(kc_fit_run(fit.get())->gradients));
    return trace;
}

TEST(Products, FeedTheSamplerTheFusedTransitionsWhereverALaunchEnds) {
    const StanProgram program(REJECTING, data_of(on_stand_in() ? 101 : 1000, 6));
    const Point fused = trace_of(program, "fused", {KC_DEVICE_CPU, 1});
    for (const char *method : tested_methods()) {
        const Point split = trace_of(program, method, {tested_device().kind, 1});
        EXPECT_TRUE(close_to(split, fused, 1e-7)) << method;
        const Setting steps("KILOCHAIN_LAUNCH_STEPS", "3");
        EXPECT_EQ(trace_of(program, method, {tested_device().kind, 3}), split) << method;
    }
}

} // namespace
