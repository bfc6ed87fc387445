// The library's functions against recorded values, finite differences and their own distributions.
#include <cmath>

#include "tests/library/tables.h"

extern "C" {
#include "host/ir/interpret.h"
#include "host/stan/instance.h"
#include "host/stan/model.h"
}

namespace {

using std::string;
using std::to_string;
using std::vector;

struct Point {
    string place;
    vector<double> x;
    double value = NAN;
    string rejection;        // Text of the message, if the point is rejected.
    vector<double> gradient; // If it is given. NaN stands for any finite number.
};

struct Case {
    string expression;
    vector<Point> points;
};

vector<double> numbers_in(const string &text) {
    vector<double> numbers;
    std::istringstream words(text);
    for (string word; words >> word;)
        numbers.push_back(word == "_" ? NAN : std::stod(word));
    return numbers;
}

Point point_of(const Row &row) {
    Point point;
    point.place = row.place;
    point.x = numbers_in(row.fields.at(1));
    for (size_t i = 2; i < row.fields.size(); i++) {
        const string &field = row.fields[i], rest = field.substr(field.find(' ') + 1);
        if (g_str_has_prefix(field.c_str(), "rejects "))
            point.rejection = rest;
        else if (g_str_has_prefix(field.c_str(), "gradient "))
            point.gradient = numbers_in(rest);
        else if (i == 2)
            point.value = std::stod(field);
    }
    return point;
}

vector<Case> read_cases(const string &name) {
    vector<Case> cases;
    for (const Row &row : read_table("cases/" + name + ".txt")) {
        if (!row.fields[0].empty())
            cases.push_back({row.fields[0], {}});
        cases.back().points.push_back(point_of(row));
    }
    return cases;
}

// A program whose first parameter chooses among the cases. record.py writes the same one.
string program_of(const vector<Case> &cases) {
    string transforms, model;
    size_t longest = 0;
    for (size_t k = 0; k < cases.size(); k++) {
        const size_t size = cases[k].points[0].x.size();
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

// One case, in the interpreter.
class Interpreted {
  public:
    explicit Interpreted(const Case &only) {
        TestDevice::require(kc_model_parse("case", program_of({only}).c_str(), &model_, &error));
        instance_.arena = model_->arena;
        instance_.ast = &model_->ast;
        TestDevice::require(instance_bind(&instance_, nullptr, 0, &error));
        TestDevice::require(instance_density(&instance_, &routine_, &error));
    }
    ~Interpreted() { kc_model_free(model_); }
    Interpreted(const Interpreted &) = delete;
    Interpreted &operator=(const Interpreted &) = delete;

    // NaN if the point is rejected, with the cause in `error`.
    double operator()(vector<double> x) const {
        x.insert(x.begin(), 0);
        Interpreter interpreter = {};
        interpreter.arena = instance_.arena;
        error = kc_error{};
        const bool is_accepted = ir_evaluate(&interpreter, routine_, x.data(), &error) == KC_OK;
        return is_accepted ? routine_->target->values[0] : NAN;
    }

  private:
    kc_model *model_ = nullptr;
    Instance instance_ = {};
    Routine *routine_ = nullptr;
};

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
void expect_slope(double actual, const Interpreted &function, const Point &point, size_t i) {
    const double step = 1e-5 * (point.x[i] == 0 ? 1 : std::fabs(point.x[i]));
    const auto at = [&](int steps) {
        vector<double> x = point.x;
        x[i] += steps * step;
        return function(x);
    };
    const double slope = (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step);
    EXPECT_NEAR(actual, slope,
                1e-6 * std::fabs(slope) +
                    1e-12 * std::fabs(point.value == 0 ? 1 : point.value) / step)
        << "the slope in x[" << i + 1 << "]";
}

void check_point(const Point &point, const Interpreted &function, kc_density *density, int which) {
    vector<double> input = point.x, gradient(kc_density_dimension(density));
    input.insert(input.begin(), which);
    input.resize(gradient.size());
    double compiled = NAN;
    const double interpreted = function(point.x);
    if (!point.rejection.empty()) {
        EXPECT_THAT(error.message, testing::HasSubstr(point.rejection));
        EXPECT_FAILS(
            kc_density_evaluate(density, input.data(), 1, &compiled, gradient.data(), &error),
            KC_BAD_INPUT, point.rejection);
        return;
    }
    ASSERT_OK(error.status);
    ASSERT_OK(kc_density_evaluate(density, input.data(), 1, &compiled, gradient.data(), &error));
    expect_value(interpreted, point.value);
    expect_value(compiled, point.value);
    for (size_t i = 0; i < point.x.size(); i++) {
        const double actual = gradient[i + 1];
        if (point.gradient.empty()) {
            if (std::isfinite(point.value))
                expect_slope(actual, function, point, i);
        } else if (std::isnan(point.gradient.at(i))) {
            EXPECT_TRUE(std::isfinite(actual)) << "the slope in x[" << i + 1 << "] is " << actual;
        } else {
            expect_value(actual, point.gradient[i]);
        }
    }
}

void check_batch(const vector<Case> &cases) {
    g_autoptr(kc_model) model = nullptr;
    ASSERT_OK(kc_model_parse("cases", program_of(cases).c_str(), &model, &error));
    kc_density *density = nullptr;
    ASSERT_OK(kc_density_new(model, nullptr, tested_device(), &density, &error));
    for (size_t k = 0; k < cases.size(); k++) {
        const Interpreted function(cases[k]);
        for (const Point &point : cases[k].points) {
            SCOPED_TRACE(point.place + ": " + cases[k].expression);
            check_point(point, function, density, static_cast<int>(k));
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
        g_autoptr(kc_model) model = nullptr;
        ASSERT_OK(kc_model_parse("draws", program_of_draws(row, count).c_str(), &model, &error));
        Instance instance = {};
        instance.arena = model->arena;
        instance.ast = &model->ast;
        ASSERT_OK(instance_bind(&instance, nullptr, 0, &error));
        Generator generator = {};
        ASSERT_OK(instance_generator(&instance, false, &generator, &error));
        Interpreter interpreter = {};
        interpreter.arena = model->arena;
        const double unused = 0;
        ASSERT_OK(ir_evaluate(&interpreter, generator.routine, &unused, &error));
        const double *sample = generator.routine->output->values;
        // A right generator passes 2.2 with probability 0.9999, and the stream is fixed.
        EXPECT_LT(distance_from_uniform({sample, sample + count}), 2.2);
    }
}

} // namespace
