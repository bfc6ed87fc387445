// The meaning of Stan programs, against values worked out by hand, and the errors that they get.
#include <cmath>

#include "tests/support/stan.h"

extern "C" {
#include "host/ir/compile.h"
}

namespace {

// The generated quantities of a program with no parameters.
Point values_of(const std::string &statements, const std::string &functions = "") {
    return StanProgram("functions {" + functions + "} generated quantities {" + statements + "}")
        .generated({});
}

Density density_of(const StanProgram &program) {
    Routine *routine = nullptr;
    Density density;
    TestDevice::require(instance_density(&program.instance(), &routine, &error));
    TestDevice::require(ir_compile_density(routine, nullptr, &density, &error));
    return density;
}

std::string refusal_of(const std::string &source, const std::string &json = "{}") {
    try {
        StanProgram program(source, json);
        density_of(program);
        program.generated(Point(program.dimension()));
    } catch (const std::runtime_error &refusal) {
        return refusal.what();
    }
    return "accepted";
}

#define EXPECT_VALUES(statements, ...) EXPECT_TRUE(close_to(statements, Point __VA_ARGS__, 1e-14))

TEST(Language, DividesIntsTowardZeroAndPromotesThemElsewhere) {
    EXPECT_VALUES(values_of("int a = -7 / 2; int b = -7 % 2; real c = 7 / 2.0; real d = 2 ^ -1; "
                            "real e = 1 ? 1 : 0.5; real f = e / 2;"),
                  {-3, -1, 3.5, 0.5, 1, 0.5});
}

TEST(Language, DividesIntsAsIntsElementwiseToo) {
    EXPECT_VALUES(values_of("real a = 7 ./ 2;"), {3});
}

TEST(Language, DividesByAndRaisesContainersElementwise) {
    EXPECT_VALUES(values_of("row_vector[2] a = 1 / [2, 4]; matrix[1, 2] b = [[2, 3]] ^ 2;"
                            "array[2] real c = 2 ^ {3, -1};"),
                  {0.5, 0.25, 4, 9, 8, 0.5});
}

TEST(Language, TransformsAnArrayToASizeThatIsAVariable) {
    EXPECT_VALUES(
        values_of("int n; n = 1; array[2] matrix[1, 1] m = cov_matrix_constrain({[0]', [1]'}, n);"),
        {1, 1, std::exp(2)});
}

TEST(Language, ReportsVariablesWithTheFirstIndexFastest) {
    EXPECT_VALUES(values_of("array[2] matrix[1, 2] m = {[[1, 2]], [[3, 4]]};"), {1, 3, 2, 4});
}

TEST(Language, EvaluatesTheRightSideBeforeAssigning) {
    EXPECT_VALUES(values_of("row_vector[4] x = [1, 2, 3, 4]; x[2:] = x[:3];"), {1, 1, 2, 3});
    EXPECT_VALUES(values_of("matrix[2, 2] m = [[1, 2], [3, 4]]; m = m';"), {1, 2, 3, 4});
    EXPECT_VALUES(values_of("row_vector[2] x = [1, 2]; x[{1, 1, 2}] += [10, 20, 30];"), {21, 32});
    EXPECT_VALUES(values_of("row_vector[2] x = [2, 4]; x /= x[1];"), {1, 2});
    EXPECT_VALUES(values_of("array[3] int a = {2, 3, 1}; a[a] = {7, 8, 9};"), {9, 7, 8});
    EXPECT_VALUES(values_of("array[3] int a = {2, 3, 1}; a[{1, 2, 3}[a]] = {1, 2, 3};"), {3, 1, 2});
}

TEST(Language, IndexesWithListsAndRangesOnEitherSide) {
    const std::string m = "matrix[2, 3] m = [[1, 2, 3], [4, 5, 6]];";
    EXPECT_VALUES(values_of("vector[3] v; {" + m + "v = m[{2, 1, 2}, 3]; }"), {6, 3, 6});
    EXPECT_VALUES(values_of(m + "m[:, {3, 1}][2] = [0, 9];"), {1, 9, 2, 5, 3, 0});
    EXPECT_VALUES(values_of("int n = size([1, 2, 3][3:2]);"), {0});
}

TEST(Language, LeavesLoopsAndFunctionsEarly) {
    const std::string find =
        "int find(matrix m, real x) { for (i in 1:rows(m)) for (j in 1:cols(m))"
        "if (m[i, j] == x) return 10 * i + j; return -1; }";
    EXPECT_VALUES(values_of("int a = find([[1, 5], [5, 2]], 5); int b = find([[1]], 5);", find),
                  {12, -1});
    EXPECT_VALUES(
        values_of("int s = 0; for (i in 1:9) { if (i % 2) continue; if (i > 6) break; s += i; }"),
        {12});
    EXPECT_VALUES(
        values_of(
            "int n = 0; { int x = 27; while (x != 1) { x = x % 2 ? 3 * x + 1 : x / 2; n += 1; } }"),
        {111});
    EXPECT_VALUES(values_of("real s = 0; for (x in [[1, 2], [3, 4]]) s = 10 * s + x;"), {1324});
}

TEST(Language, LetsALoopChangeWhatItRangesOver) {
    EXPECT_VALUES(
        values_of("int n = 2; int s = 0; for (i in 1:n) { n = 4; if (i == 2) continue; s += i; }"),
        {4, 8});
    EXPECT_VALUES(
        values_of("int n = 1; int s = 0; for (i in 1:size({1, 2, 3}[:n])) { n = 3; s += i; }"),
        {3, 6});
    EXPECT_VALUES(values_of("real s = 0; { array[2] vector[1] a = {[1]', [2]'};"
                            "for (v in a) { a[1, 1] = 7; s += v[1]; } }"),
                  {3});
}

TEST(Language, ShortCircuits) {
    EXPECT_VALUES(values_of("int n = 0; { array[1] int a = {1}; for (i in 1:3) n += i > 1 || a[i] "
                            "== 1; for (i in 1:3) n += i == 1 && a[i]; }"),
                  {4});
}

TEST(Language, ChoosesTheOverloadWithLeastPromotion) {
    const std::string f = "int f(int x) { return 1; } int f(real x) { return 2; } int f(vector x) "
                          "{ return 3; } real exp(vector x, real y) { return y; }";
    EXPECT_VALUES(
        values_of("array[3] int k = {f(1), f(1.0), f([1]')}; real e = exp([1]', exp(0));", f),
        {1, 2, 3, 1});
}

TEST(Language, WritesOutRecursionThatConstantsEnd) {
    const std::string f = "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
                          "vector powers(real x, int n) { if (n == 0) return [1]';"
                          "return append_row(1, x * powers(x, n - 1)); }";
    EXPECT_VALUES(values_of("int a = fib(10); vector[3] v = powers(3, 2);", f), {55, 1, 3, 9});
}

TEST(Language, ReturnsContainersWhoseSizeDependsOnThePath) {
    const std::string f = "vector f(int n) { if (n > 2) return rep_vector(1, n); return [5]'; }";
    EXPECT_VALUES(values_of("real s = 0; for (n in 1:4) s += sum(f(n));", f), {17});
}

TEST(Language, GivesNaNForWhatWasNeverSet) {
    StanProgram program(
        "parameters { real x; } model { vector[40] v; v[1] = x; target += is_nan(v[2]) * v[1]; }");
    EXPECT_TRUE(close_to(program.optimised({3}), {3, {1}}, 0));
}

TEST(Increments, DropConstantsOnlyWhereStanDoes) {
    const std::string head =
        "functions { real own_lpdf(real y) { return normal_lupdf(y | 0, 2); } real "
        "part_lpdf(array[] real y, int a, int b, real s) { return normal_lupdf(y | 0, s); } }"
        "parameters { real x; } model {";
    const double constant = -std::log(2 * std::sqrt(2 * M_PI));
    for (const char *dropped : {"x ~ normal(0, 2);", "x ~ own();", "target += own_lupdf(x);",
                                "target += reduce_sum(part_lupdf, {x}, 1, 2);"})
        EXPECT_TRUE(close_to(StanProgram(head + dropped + "}").interpreted({2}), -0.5, 1e-15))
            << dropped;
    for (const char *kept : {"target += normal_lpdf(x | 0, 2);", "target += own_lpdf(x);"})
        EXPECT_TRUE(
            close_to(StanProgram(head + kept + "}").interpreted({2}), constant - 0.5, 1e-15))
            << kept;
}

TEST(Increments, ChooseADensityOrAMassByTheVariate) {
    StanProgram program(
        "functions { real own_lpdf(real y) { return y; } real own_lpmf(int y) { return 10 * y; } }"
        "model { 0.5 ~ own(); 2 ~ own(); }");
    EXPECT_TRUE(close_to(program.interpreted({}), 20.5, 0));
}

TEST(Increments, ReduceNothingToZero) {
    StanProgram program(
        "functions { real part(array[] real y, int a, int b, real x) { return x * y[1]; } }"
        "parameters { real x; } model { for (n in 0:2) target += reduce_sum(part, rep_array(3.0, "
        "n), 1, x);"
        "target += reduce_sum(part, zeros_array(0), 1, x); }");
    EXPECT_TRUE(close_to(program.optimised({2}), {12, {6}}, 0));
}

TEST(Increments, CanReadTheTargetAndAddFromFunctions) {
    StanProgram program(
        "functions { void add_lp(real x) { target += x; } real shift_jacobian(real x) { jacobian "
        "+= 3 * x; return x; } }"
        "parameters { real x; } transformed parameters { real y = shift_jacobian(x); }"
        "model { add_lp(y); target += square(target()); }");
    EXPECT_TRUE(close_to(program.optimised({0.5}), {2 + 4, {4 + 16}}, 1e-15));
}

TEST(Increments, TruncateContinuousAndDiscreteDistributions) {
    const double rate = std::exp(0.3);
    const auto lp = [](const std::string &statement) {
        return StanProgram("parameters { real x; } model { real r = exp(x);" + statement + "}")
            .optimised({0.3})
            .lp;
    };
    EXPECT_TRUE(close_to(lp("[2, 3] ~ exponential(r) T[1, ];"), 2 * 0.3 - 3 * rate, 1e-14));
    EXPECT_TRUE(
        close_to(lp("2 ~ exponential([r, 2 * r]) T[1, ];"), 0.6 + std::log(2) - 3 * rate, 1e-14));
    EXPECT_TRUE(close_to(lp("2 ~ exponential(r) T[1, 3];"),
                         0.3 - rate - std::log1p(-std::exp(-2 * rate)), 1e-14));
    EXPECT_TRUE(close_to(lp("2 ~ poisson(r) T[1, ];"), 0.6 - std::log(std::expm1(rate)), 1e-13));
    EXPECT_TRUE(close_to(lp("1 ~ poisson(r) T[, 1];"), 0.3 - std::log1p(rate), 1e-13));
}

TEST(Constraints, FollowBoundsThatDependOnParameters) {
    StanProgram program("parameters { real a; vector<lower=a, upper=[2, positive_infinity()]'>[2] "
                        "v; real<offset=a, multiplier=3> s; }");
    EXPECT_VALUES(program.generated({1, 0, 0, 2}), {1, 1.5, 2, 7});
    EXPECT_TRUE(close_to(program.interpreted({1, 0, 0, 2}), std::log(0.25 * 3), 1e-15));
    EXPECT_TRUE(close_to(program.optimised({1, 0, 0, 2}), program.differenced({1, 0, 0, 2}), 1e-8));
}

TEST(Errors, PointAtThePlace) {
    EXPECT_EQ(refusal_of("parameters { real x; }\nmodel {\n  x ~ normal(mu, 1);\n}"),
              "test.stan:3:14: `mu` is not declared\n    x ~ normal(mu, 1);\n               ^");
}

TEST(Errors, NameWhatIsWrongWithAProgram) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"int n = x;", "cannot assign real to int"},
        {"x = 1;", "`x` cannot be assigned to: it is a parameter"},
        {"for (i in 1:2) i = 3;", "it is a loop variable"},
        {"real x;", "`x` is already declared"},
        {"target += v + v';", "`+` does not apply to vector and row_vector"},
        {"target += v * v;", "`*` does not apply to vector and vector"},
        {"target += v[1, 1];", "vector takes at most 1 index, not 2"},
        {"target += v[x];", "an index must be an int"},
        {"target += v[4];",
         "the index of v must be from 1 to the size, but it is 4 and the size is 3"},
        {"for (i in 1:3) target += v[i - 1];", "but it is 0 and the size is 3"},
        {"v ~ normal(v[1:2], 1);",
         "the sizes of the arguments of normal_lpdf must be equal, but they are 3 and 2"},
        {"vector[2] w = v;", "but they are 2 and 3"},
        {"x ~ normal(0, -1);", "normal_lpdf: the scale must be positive"},
        {"x ~ normal(0);", "`normal_lpdf` does not take (real, int)"},
        {"target += qr_thin([[x]]).1;", "tuples are not supported"},
        {"target += hypergeometric_pFq(v, v, x);", "no hypergeometric functions beyond 2F1"},
        {"x ~ wobbly(0);", "the distribution `wobbly` is not defined"},
        {"if (0) target += wobble(x);", "the function `wobble` is not defined"},
        {"target += normal_rng(0, 1);", "may be called only in transformed data"},
        {"target += ode_rk45(f, v, 0, {1.0})[1];",
         "`ode_rk45` is not supported: kilochain has no differential equations"},
        {"target += eigenvalues_sym([[x]]);", "no eigendecompositions"},
        {"target += cov_exp_quad({x}, 1, 1);", "removed from Stan; write gp_exp_quad_cov"},
        {"target += normal_log(x, 0, 1);", "removed from Stan; write normal_lpdf(y | ...)"},
        {"target += poisson_log_log(1, x);", "write poisson_log_lpmf"},
        {"target += normal_ccdf_log(x, 0, 1);", "write normal_lccdf"},
        {"complex z;", "complex numbers are not supported"},
        {"tuple(real, int) t;", "tuples are not supported"},
        {"target += f(x);", "recursion is not supported unless constants end it within 20 calls"},
        {"break;", "only in a loop"},
        {"vector[-1] w;", "a size must be at least 0"},
        {"matrix[100000, 100000] m;", "1e+10 elements"},
        {"target += 1 / 0;", "an int cannot be divided by zero"},
        {"reject(\"no \", 7);", "no 7"},
    };
    for (const auto &[statement, message] : cases)
        EXPECT_THAT(refusal_of("functions { real f(real x) { return f(x); } } parameters { real x; "
                               "vector[3] v; } model {" +
                               statement + "}"),
                    testing::HasSubstr(message));
    EXPECT_THAT(refusal_of("functions { real own_log(real y) { return y; } } model { 1 ~ own(); }"),
                testing::HasSubstr("rename own_log to own_lpdf"));
    EXPECT_THAT(refusal_of("parameters { int n; }"),
                testing::HasSubstr("a parameter cannot be an int"));
    EXPECT_THAT(refusal_of("generated quantities { int n = 1; vector[n] v; }"),
                testing::HasSubstr("may depend on data only"));
}

TEST(Errors, AreFoundInFunctionsThatAreNeverCalled) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"real f(real x) { return y; }", "1:36: `y` is not declared"},
        {"real f(real x) { { real y; } return y; }", "`y` is not declared"},
        {"void f() { for (i in 1:i) ; }", "`i` is not declared"},
        {"void f() { vector[n] v; }", "`n` is not declared"},
        {"void f(real x) { real x; }", "`x` is already declared"},
        {"real f(real x) { return expp(x); }", "the function `expp` is not defined"},
        {"void f_lp(real x) { x ~ norm(0, 1); }", "the distribution `norm` is not defined"},
        {"real g(); real f() { return g(); }", "`g` is declared, but never defined"},
        {"int f(int x) { return 1; } real f(data int y) { return 2; }",
         "`f(int)` is already defined"},
        {"real f(); real f() { return normal_lupdf(0 | 0, 1) + target(); }", "accepted"},
        {"vector d(real t, vector y) { return y; } vector f(vector y) { return ode_rk45(d, y, 0, "
         "{1.0})[1]; }",
         "accepted"},
        {"real f(complex z) { return norm(z); } real f(complex_vector z) { return qr([[1]]).1[1, "
         "1]; }",
         "accepted"},
    };
    for (const auto &[functions, message] : cases)
        EXPECT_THAT(refusal_of("functions {" + functions + "}"), testing::HasSubstr(message));
}

TEST(Errors, RefuseAnAmbiguousCall) {
    EXPECT_THAT(refusal_of("functions { int f(int a, real b) { return 1; } int f(real a, int b) { "
                           "return 2; } } model { target += f(1, 1); }"),
                testing::HasSubstr("fits both `f(int, real)` and `f(real, int)`"));
}

TEST(Errors, KeepNaNFromBecomingACategory) {
    for (const std::string draw :
         {"categorical_logit_rng([x, 1]')", "ordered_logistic_rng(x, [0]')",
          "ordered_probit_rng(0, [x]')", "hmm_latent_rng([[x]], [[1]], [1]')[1]"})
        EXPECT_THAT(refusal_of("generated quantities { real x; int k = " + draw + "; }"),
                    testing::HasSubstr(draw.substr(0, draw.find('(')) + ": "));
}

TEST(Errors, NameWhatIsWrongWithTheData) {
    const std::string source =
        "data { int<lower=0> N; array[N, 2] int<upper=N> k; simplex[2] p; } transformed data { if "
        "(N == 1) reject(\"N is \", N, \" and p is \", p); }";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {R"({"N": 0, "p": [1, 0]})", "accepted"},
        {R"({"N": -1})", "N must be at least 0, but it is -1"},
        {R"({"N": 1.5})", "`N` is declared int"},
        {R"({"N": [1]})", "`N` is declared a single number, but the data has it of size 1"},
        {R"({"N": 2})", "`k` is not in"},
        {R"({"N": 2, "k": [[1, 2]]})",
         "`k` is declared of size 2 x 2, but the data has it of size 1 x 2"},
        {R"({"N": 2, "k": [[1, 2], [3, 0]]})", "k[2,1] must be at most 2, but it is 3"},
        {R"({"N": 0, "p": [1, 1]})", "p: the sum of a simplex must be 1, but it is 2"},
        {R"({"N": 1, "k": [[1, 1]], "p": [0.25, 0.75]})", "N is 1 and p is [0.25,0.75]"},
    };
    for (const auto &[json, message] : cases)
        EXPECT_THAT(refusal_of(source, json), testing::HasSubstr(message));
}

TEST(Limits, AllowSizesThatDependOnParameters) {
    StanProgram program("parameters { real x; } model { int n = 0; for (i in 1:2000) n += i < x;"
                        "vector[n] w = rep_vector(x, n); target += dot_self(w); }");
    EXPECT_TRUE(close_to(program.optimised({2.5}), {12.5, {10}}, 1e-15));
    EXPECT_THAT([&] { program.optimised({1500}); },
                testing::ThrowsMessage<std::runtime_error>(
                    testing::HasSubstr("the size of w varies, and so may be at most 1000")));
}

TEST(Limits, AllowASliceWithNoEvidentBound) {
    StanProgram program("parameters { vector[3] x; } model { int n = 0; while (n < x[1]) n += 1;"
                        "target += x[1:n]; }");
    EXPECT_TRUE(close_to(program.optimised({1.5, 2, 4}), {3.5, {1, 1, 0}}, 0));
}

TEST(Limits, LetALoopThatMayEndEarlyWalkAWholeArray) {
    StanProgram program(
        "transformed data { vector[3000] y = ones_vector(3000); } parameters { real x; }"
        "model { int n = 1; while (n <= 3000 && y[n] < x) { target += x; n += 1; } }");
    EXPECT_TRUE(close_to(program.optimised({2}), {6000, {3000}}, 0));
}

TEST(Limits, RefuseMoreCodeThanACCompilerWouldFinish) {
    SKIP_ON_STAND_IN();
    const auto repeated = [](const std::string &name, const std::string &call) {
        std::string body;
        for (int i = 0; i < 48; i++)
            body += call + "(";
        return "real " + name + "(real x) { return " + body + "x" + std::string(48, ')') + "; }";
    };
    EXPECT_THAT(refusal_of("functions {" + repeated("f", "sin") + repeated("g", "f") +
                           repeated("h", "g") +
                           "} parameters { real x; } model { target += h(x); }"),
                testing::HasSubstr("the limit is 100000"));
}

TEST(Limits, AllowTheLongestExpressionThatParses) {
    std::string sum = "x";
    for (int i = 1; i < 2000; i++)
        sum += " + x * " + std::to_string(i);
    EXPECT_TRUE(close_to(
        StanProgram("parameters { real x; } model { target += " + sum + "; }").optimised({1}),
        {1999001, {1999001}}, 0));
}

std::string numbers(int count, double (*value)(int)) {
    std::ostringstream text;
    text.precision(17);
    for (int i = 0; i < count; i++)
        text << (i > 0 ? "," : "[") << value(i);
    return text.str() + "]";
}

const char *const REGRESSION =
    "data { int N; vector[N] x; vector[N] y; } parameters { real a; real b; real<lower=0> s; }"
    "model { y ~ normal(a + b * x, s); }";

TEST(Specialisation, GivesTheSameCodeForNewValuesOfTheSameShape) {
    const auto source = [](double (*value)(int)) {
        const StanProgram program(
            REGRESSION, "{\"N\": 50, \"x\": " + numbers(50, value) +
                            ", \"y\": " + numbers(50, [](int i) { return std::sqrt(i); }) + "}");
        return std::string(density_of(program).solo.source);
    };
    EXPECT_EQ(source([](int i) { return std::sin(i); }), source([](int i) { return std::cos(i); }));
}

TEST(Specialisation, KeepsRowsApartWhenAParameterChoosesAmongTheirData) {
    StanProgram program("transformed data { vector[40] y = linspaced_vector(40, 1, 40); } "
                        "parameters { real x; }"
                        "model { for (n in 1:40) target += x * {y[n], -y[n]}[x > 0 ? 1 : 2]; }");
    EXPECT_TRUE(close_to(program.optimised({2}), {1640, {820}}, 1e-14));
}

TEST(Rounding, KeepsARatioOfCountsOnItsThreshold) {
    StanProgram program("parameters { real x; } model { real n = 0; for (i in 1:98) n += i < x;"
                        "if (n / 98 >= 0.5) target += x; target += floor(n / 49); }");
    EXPECT_TRUE(close_to(program.optimised({49.5}), {50.5, {1}}, 0));
}

TEST(Specialisation, CollapsesARegressionFarFromZeroWithoutLosingDigits) {
    const int count = 20000;
    StanProgram program(
        REGRESSION, "{\"N\": 20000, \"x\": " + numbers(count, [](int i) { return std::sin(i); }) +
                        ", \"y\": " + numbers(count, [](int i) { return 1e6 + (i % 2 ? 1 : -1); }) +
                        "}");
    EXPECT_LT(density_of(program).operations, 500);
    // Every residual is 1 or -1. Sums of squares would have lost all of these digits.
    const Evaluation result = program.optimised({1e6, 0, 0});
    EXPECT_TRUE(close_to(result.lp, -0.5 * count, 1e-8));
    EXPECT_TRUE(close_to(result.gradient[0], 0, 1e-3));
    EXPECT_TRUE(close_to(result.gradient[2], 1, 1e-3));
}

} // namespace
