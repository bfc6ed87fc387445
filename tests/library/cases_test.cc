// The library's functions against recorded values, finite differences and their own distributions.
#include <cmath>

#include "tests/library/tables.h"
#include "tests/support/stan.h"

namespace {

using std::string;
using std::to_string;
using std::vector;

// A point, and what a case should give there.
struct Probe {
    string place;
    vector<double> x;
    double value = NAN;
    string rejection;        // Text of the message, if the point is rejected.
    vector<double> gradient; // If it is given. NaN stands for any finite number.
};

struct Case {
    string expression;
    vector<Probe> probes;
};

vector<double> numbers_in(const string &text) {
    vector<double> numbers;
    std::istringstream words(text);
    for (string word; words >> word;)
        numbers.push_back(word == "_" ? NAN : std::stod(word));
    return numbers;
}

Probe probe_of(const Row &row) {
    Probe probe;
    probe.place = row.place;
    probe.x = numbers_in(row.fields.at(1));
    for (size_t i = 2; i < row.fields.size(); i++) {
        const string &field = row.fields[i], rest = field.substr(field.find(' ') + 1);
        if (g_str_has_prefix(field.c_str(), "rejects "))
            probe.rejection = rest;
        else if (g_str_has_prefix(field.c_str(), "gradient "))
            probe.gradient = numbers_in(rest);
        else if (i == 2)
            probe.value = std::stod(field);
    }
    return probe;
}

vector<Case> read_cases(const string &name) {
    vector<Case> cases;
    for (const Row &row : read_table("cases/" + name + ".txt")) {
        if (!row.fields[0].empty())
            cases.push_back({row.fields[0], {}});
        cases.back().probes.push_back(probe_of(row));
    }
    return cases;
}

// A program whose first parameter chooses among the cases. record.py writes the same one.
string program_of(const vector<Case> &cases) {
    string transforms, model;
    size_t longest = 0;
    for (size_t k = 0; k < cases.size(); k++) {
        const size_t size = cases[k].probes[0].x.size();
        const bool is_transform = cases[k].expression.find("_jacobian(") != string::npos;
        g_autofree char *branch = g_strdup_printf(
            "if (which == %zu) { vector[%zu] x = point[1:%zu]; %s += %s; }\n", k, size, size,
            is_transform ? "transformed_sum" : "target", cases[k].expression.c_str());
        (is_transform ? transforms : model) += branch;
        longest = std::max(longest, size);
    }
    return functions_block() + "parameters { real which; vector[" + to_string(longest) +
           "] point; }\ntransformed parameters { real transformed_sum = 0;\n" + transforms +
           "}\nmodel { target += transformed_sum;\n" + model + "}\n";
}

// The value of a program of one case. NaN if the point is rejected, with the cause in `error`.
double interpreted_at(StanProgram &program, Point x) {
    x.insert(x.begin(), 0);
    error = kc_error{};
    try {
        return program.interpreted(x);
    } catch (const std::runtime_error &) {
        return NAN;
    }
}

// Relative, for the sake of the tails, except about zero.
void expect_value(double actual, double expected) {
    if (std::isnan(expected))
        EXPECT_TRUE(std::isnan(actual)) << actual;
    else if (std::isinf(expected))
        EXPECT_EQ(actual, expected);
    else
        EXPECT_NEAR(actual, expected, expected == 0 ? 1e-14 : 1e-10 * std::fabs(expected));
}

// Central differences of the fourth order, whose step suits the size of the coordinate. The second
// part of the tolerance is the rounding of the values, divided by that step.
void expect_slope(double actual, StanProgram &alone, const Probe &probe, size_t i) {
    const double step = 1e-5 * (probe.x[i] == 0 ? 1 : std::fabs(probe.x[i]));
    const auto at = [&](int steps) {
        vector<double> x = probe.x;
        x[i] += steps * step;
        return interpreted_at(alone, x);
    };
    const double slope = (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step);
    EXPECT_NEAR(actual, slope,
                1e-6 * std::fabs(slope) +
                    1e-12 * std::fabs(probe.value == 0 ? 1 : probe.value) / step)
        << "the slope in x[" << i + 1 << "]";
}

void check_probe(const Probe &probe, StanProgram &alone, kc_density *density, int which) {
    vector<double> input = probe.x, gradient(kc_density_dimension(density));
    input.insert(input.begin(), which);
    input.resize(gradient.size());
    double compiled = NAN;
    const double interpreted = interpreted_at(alone, probe.x);
    if (!probe.rejection.empty()) {
        EXPECT_THAT(error.message, testing::HasSubstr(probe.rejection));
        EXPECT_FAILS(
            kc_density_evaluate(density, input.data(), 1, &compiled, gradient.data(), &error),
            KC_BAD_INPUT, probe.rejection);
        return;
    }
    ASSERT_OK(error.status);
    ASSERT_OK(kc_density_evaluate(density, input.data(), 1, &compiled, gradient.data(), &error));
    expect_value(interpreted, probe.value);
    expect_value(compiled, probe.value);
    for (size_t i = 0; i < probe.x.size(); i++) {
        const double actual = gradient[i + 1];
        if (probe.gradient.empty()) {
            if (std::isfinite(probe.value))
                expect_slope(actual, alone, probe, i);
        } else if (std::isnan(probe.gradient.at(i))) {
            EXPECT_TRUE(std::isfinite(actual)) << "the slope in x[" << i + 1 << "] is " << actual;
        } else {
            expect_value(actual, probe.gradient[i]);
        }
    }
}

void check_batch(const vector<Case> &cases) {
    const StanProgram together(program_of(cases));
    kc_density *density = nullptr;
    ASSERT_OK(kc_density_new(together.model(), nullptr, tested_device(), &density, &error));
    for (size_t k = 0; k < cases.size(); k++) {
        StanProgram alone(program_of({cases[k]}));
        for (const Probe &probe : cases[k].probes) {
            SCOPED_TRACE(probe.place + ": " + cases[k].expression);
            check_probe(probe, alone, density, static_cast<int>(k));
        }
    }
    kc_density_free(density);
}

class Cases : public testing::TestWithParam<string> {};

TEST_P(Cases, HaveTheirValuesAndGradients) {
    const vector<Case> every_case = read_cases(GetParam());
    // The stand-in compiles four times as slowly, so it takes a sample.
    vector<Case> cases;
    for (size_t i = 0; i < every_case.size(); i += on_stand_in() ? 4 : 1)
        cases.push_back(every_case[i]);
    ASSERT_FALSE(cases.empty());
    // Each program costs a run of the C compiler, whose time grows faster than a program's length.
    const size_t batches = (cases.size() + 59) / 60;
    for (size_t i = 0; i < batches; i++)
        check_batch({cases.begin() + static_cast<ptrdiff_t>(cases.size() * i / batches),
                     cases.begin() + static_cast<ptrdiff_t>(cases.size() * (i + 1) / batches)});
}

INSTANTIATE_TEST_SUITE_P(Library, Cases, testing::ValuesIn(case_files()),
                         [](const auto &info) { return info.param; });

// Each draw's cumulative probability, which is uniform. A count's is spread over its step.
string program_of_draws(const Row &row, int count) {
    const string &draw = row.fields.at(0), &cdf = row.fields.at(1);
    const string spread = "y -= 1; u[n] += uniform_rng(0, 1) * (" + cdf + " - u[n]);";
    return functions_block() + "generated quantities { vector[" + to_string(count) +
           "] u; for (n in 1:rows(u)) {" + draw + "; u[n] = " + cdf + ";" +
           (g_str_has_prefix(draw.c_str(), "int ") ? spread : "") + "} }";
}

// Kolmogorov's statistic.
double distance_from_uniform(vector<double> sample) {
    if (std::any_of(sample.begin(), sample.end(), [](double u) { return std::isnan(u); }))
        return NAN;
    std::sort(sample.begin(), sample.end());
    const auto count = static_cast<double>(sample.size());
    double distance = 0;
    for (size_t i = 0; i < sample.size(); i++)
        distance =
            std::max(distance, std::fabs(sample[i] - (static_cast<double>(i) + 0.5) / count));
    return distance * std::sqrt(count);
}

TEST(Draws, FollowTheirDistributions) {
    SKIP_ON_STAND_IN();
    const int count = 4000;
    for (const Row &row : read_table("draws.txt")) {
        SCOPED_TRACE(row.place + ": " + row.fields[0]);
        const Point sample = StanProgram(program_of_draws(row, count)).generated({});
        // A right generator passes 2.2 with probability 0.9999, and the stream is fixed.
        EXPECT_LT(distance_from_uniform(sample), 2.2);
    }
}

} // namespace
