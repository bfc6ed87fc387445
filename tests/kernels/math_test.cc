// Mathematical functions on lanes, against libm's long double and values recorded from mpmath.
#include <algorithm>
#include <cfloat>
#include <random>

#include "tests/kernels/formulas.h"

namespace {

const char *const HEADERS = R"(
#include "kernels/math/bessel.h"
#include "kernels/math/lambert.h"
#include "kernels/math/owen.h"
#include "kernels/math/student.h"
LANE_BY_LANE_2(lane_student_t_quantile, student_t_quantile)
)";

const double INF = INFINITY;

long double normal_cdf(long double x) { return erfcl(-x / sqrtl(2)) / 2; }

struct LibmCase {
    const char *name;
    long double (*reference)(long double);
    double tolerance; // In units of 2^-52, each of which is one or two units in the last place.
    double floor = DBL_MIN; // Below this the error is absolute.
};

const LibmCase LIBM_CASES[] = {
    {"exp", expl, 1.5},       {"expm1", expm1l, 2.5},
    {"log", logl, 2},         {"log1p", log1pl, 2},
    {"sqrt", sqrtl, 0.5},     {"abs", fabsl, 0},
    {"floor", floorl, 0},     {"ceil", ceill, 0},
    {"trunc", truncl, 0},     {"round", roundl, 0},
    {"tanh", tanhl, 3},       {"sin", sinl, 4},
    {"cos", cosl, 4},         {"tan", tanl, 4},
    {"asin", asinl, 4},       {"acos", acosl, 4},
    {"atan", atanl, 4},       {"sinh", sinhl, 4},
    {"cosh", coshl, 4},       {"asinh", asinhl, 4},
    {"acosh", acoshl, 4},     {"atanh", atanhl, 4},
    {"cbrt", cbrtl, 4},       {"erf", erfl, 4},
    {"erfc", erfcl, 6},       {"lgamma", lgammal, 45, 1},
    {"phi", normal_cdf, 400}, // Rounding x^2 / 2 costs up to 256 units in the far tail.
};

struct RecordedCase {
    const char *arguments;
    double tolerance;
};

const std::map<std::string, RecordedCase> RECORDED_CASES = {
    {"digamma", {"x", 1e-14}},
    {"trigamma", {"x", 1e-14}},
    {"lgamma_stirling_diff", {"x", 3e-12}}, // Just below 10 it is a difference of values near 13.
    {"inv_phi", {"x", 3e-15}},
    {"log_phi", {"x", 1e-15}},
    {"log_gamma_p", {"x, y", 1e-10}},
    {"log_gamma_q", {"x, y", 1e-10}},
    {"log_gamma_p_da", {"x, y", 1e-10}},
    {"log_gamma_q_da", {"x, y", 1e-10}},
    {"log_inc_beta", {"x, y, z", 1e-10}},
    {"log_inc_beta_da", {"x, y, z", 1e-10}},
    {"log_inc_beta_db", {"x, y, z", 1e-10}},
    {"student_t_quantile", {"x, y", 1e-12}},
    {"log_bessel_i", {"x, y", 1e-13}},
    {"owens_t", {"x, y", 1e-13}},
    {"lambert_w0", {"x", 1e-14}},
    {"lambert_wm1", {"x", 1e-14}},
};

// Every test compiles the same program, so all but the first find it in the cache.
template <typename Check> void with_functions(Check check) {
    Bodies bodies;
    const auto add = [&](const std::string &name, const char *arguments) {
        bodies[name] = "return lane_" + name + "(" + arguments + ")";
    };
    for (const LibmCase &test : LIBM_CASES)
        add(test.name, "x");
    for (const auto &[name, test] : RECORDED_CASES)
        add(name, test.arguments);
    for (const char *name : {"pow", "atan2", "fmod", "bessel_j", "bessel_y"})
        add(name, "x, y");
    on_each_instruction_set([&] {
        Formulas formulas(HEADERS, bodies);
        check(formulas);
    });
}

// Special values, the limits of each code path and points of every size, in mixed company.
Values awkward_points() {
    Values points = {0,           DBL_TRUE_MIN,
                     1e-310,      DBL_MIN,
                     0x1p1022,    DBL_MAX,
                     INF,         NAN,
                     0.5,         1,
                     2,           2.5,
                     10,          40,
                     707,         708.5,
                     709.78,      709.79,
                     745,         746,
                     0x1p52 + 1,  0x1.fffffffffffffp-2,
                     1 - 0x1p-53, 1 + 0x1p-52};
    std::mt19937_64 generator(1);
    std::uniform_real_distribution<> uniform;
    for (int i = 0; i < 1000; i++) {
        for (double scale : {1.0, 3.0, 40.0, 750.0})
            points.push_back(scale * uniform(generator));
        points.push_back(std::exp(1450 * uniform(generator) - 742));
    }
    for (size_t i = points.size(); i-- > 0;)
        points.push_back(-points[i]);
    std::shuffle(points.begin(), points.end(), generator);
    return points;
}

TEST(LaneMath, AgreesWithLibm) {
    const Values x = awkward_points();
    with_functions([&](Formulas &evaluate) {
        for (const LibmCase &test : LIBM_CASES) {
            const Values y = evaluate(test.name, x);
            for (size_t i = 0; i < x.size(); i++)
                ASSERT_TRUE(
                    agrees(y[i], test.reference(x[i]), test.tolerance * 0x1p-52, test.floor))
                    << test.name << " of " << x[i];
        }
    });
}

TEST(LaneMath, AgreesWithLibmOnTwoArguments) {
    const Values x = awkward_points();
    Values y(x.rbegin(), x.rend());
    for (size_t i = 0; i < y.size(); i += 2)
        y[i] = std::round(y[i]);
    const std::map<std::string, long double (*)(long double, long double)> references = {
        {"pow", powl}, {"atan2", atan2l}, {"fmod", fmodl}};
    with_functions([&](Formulas &evaluate) {
        for (const auto &[name, reference] : references) {
            const Values z = evaluate(name, x, y);
            for (size_t i = 0; i < x.size(); i++)
                ASSERT_TRUE(agrees(z[i], reference(x[i], y[i]), 0x1p-50))
                    << name << " of " << x[i] << ", " << y[i];
        }
    });
}

TEST(LaneMath, LogPhiKeepsItsPrecisionInBothTails) {
    Values x;
    for (int i = -3700; i <= 3700; i++)
        x.push_back(i * 0.01);
    with_functions([&](Formulas &evaluate) {
        const Values y = evaluate("log_phi", x);
        for (size_t i = 0; i < x.size(); i++) {
            const auto expected = x[i] < 0 ? logl(normal_cdf(x[i])) : log1pl(-normal_cdf(-x[i]));
            ASSERT_TRUE(agrees(y[i], expected, x[i] < 2 ? 2e-15 : 1e-13)) << x[i];
        }
    });
}

TEST(LaneMath, AgreesWithMpmath) {
    const std::vector<Record> records = read_records("special.txt");
    with_functions([&](Formulas &evaluate) {
        for (const auto &[name, n] : records)
            EXPECT_TRUE(agrees(evaluate(name, {n[0]}, {n[1]}, {n[2]})[0], n[3],
                               RECORDED_CASES.at(name).tolerance))
                << name << " of " << n[0] << ", " << n[1] << ", " << n[2];
    });
}

// J1(1), J2(1) and Y3(2), which change sign with an odd order. CUDA promises an error of 5e-12.
TEST(LaneMath, BesselFunctionsTakeNegativeOrders) {
    with_functions([&](Formulas &evaluate) {
        EXPECT_TRUE(close_to(evaluate("bessel_j", {-1, -2}, {1, 1}),
                             {-0.4400505857449335, 0.1149034849319005}, 1e-11));
        EXPECT_TRUE(close_to(evaluate("bessel_y", {3, -3}, {2, 2}),
                             {-1.127783776840428, 1.127783776840428}, 1e-11));
    });
}

TEST(LaneMath, IsExactAtTheEndsOfItsDomains) {
    const std::vector<Record> records = {
        {"exp", {0, 0, 0, 1}},
        {"pow", {2, 10, 0, 1024}},
        {"pow", {-3, 3, 0, -27}},
        {"lgamma", {1, 0, 0, 0}},
        {"lgamma", {2, 0, 0, 0}},
        {"digamma", {-2, 0, 0, NAN}},
        {"digamma", {INF, 0, 0, INF}},
        {"trigamma", {-2, 0, 0, INF}},
        {"trigamma", {INF, 0, 0, 0}},
        {"inv_phi", {0, 0, 0, -INF}},
        {"inv_phi", {0.5, 0, 0, 0}},
        {"inv_phi", {1, 0, 0, INF}},
        {"inv_phi", {1.5, 0, 0, NAN}},
        {"log_phi", {-INF, 0, 0, -INF}},
        {"log_phi", {INF, 0, 0, 0}},
        {"log_gamma_p", {2, 0, 0, -INF}},
        {"log_gamma_p", {2, INF, 0, 0}},
        {"log_gamma_q", {2, 0, 0, 0}},
        {"log_gamma_q", {0, 1, 0, NAN}},
        {"log_inc_beta", {2, 3, 0, -INF}},
        {"log_inc_beta", {2, 3, 1, 0}},
        {"log_inc_beta", {2, 3, 1.5, NAN}},
        {"student_t_quantile", {0.5, 3, 0, 0}},
        {"student_t_quantile", {1, 3, 0, INF}},
        {"log_bessel_i", {0, 0, 0, 0}},
        {"log_bessel_i", {1, 0, 0, -INF}},
        {"owens_t", {0, -INF, 0, -0.25}},
        {"owens_t", {INF, 0, 0, 0}},
        {"lambert_w0", {-0.36787944117144233, 0, 0, -1}},
        {"lambert_w0", {-0.37, 0, 0, NAN}},
        {"lambert_wm1", {0, 0, 0, -INF}},
        {"lambert_wm1", {1, 0, 0, NAN}},
    };
    with_functions([&](Formulas &evaluate) {
        for (const auto &[name, n] : records)
            EXPECT_TRUE(agrees(evaluate(name, {n[0]}, {n[1]}, {n[2]})[0], n[3], 0))
                << name << " of " << n[0] << ", " << n[1] << ", " << n[2];
        for (const auto &[name, test] : RECORDED_CASES)
            EXPECT_TRUE(std::isnan(evaluate(name, {NAN}, {0.5}, {0.5})[0])) << name;
    });
}

TEST(LaneMath, ALaneDoesNotDependOnItsNeighbours) {
    const Values x = awkward_points(), shifted(x.begin() + 1, x.end());
    with_functions([&](Formulas &evaluate) {
        for (const char *name : {"exp", "log", "log1p", "sin", "pow", "lgamma", "digamma",
                                 "trigamma", "lgamma_stirling_diff", "log_phi"}) {
            const Values before = evaluate(name, x, {1.7}), after = evaluate(name, shifted, {1.7});
            for (size_t i = 0; i < after.size(); i++)
                ASSERT_TRUE(agrees(after[i], before[i + 1], 0)) << name << " of " << shifted[i];
        }
    });
}

} // namespace
