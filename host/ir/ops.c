#include "host/ir/ops.h"

#include <string.h>

#include "kernels/math/bessel.h"
#include "kernels/math/incomplete.h"
#include "kernels/math/lambert.h"
#include "kernels/math/normal.h"
#include "kernels/math/owen.h"
#include "kernels/random/binomial.h"
#include "kernels/random/variates.h"

typedef struct {
    OpInfo info;
    // What the interpreter calls: the C library's function if it has one, or else the kernels' own.
    double (*on_double)(double);
    double (*on_doubles)(double, double);
    real (*on_lanes_1)(real);
    real (*on_lanes_2)(real, real);
    real (*on_lanes_3)(real, real, real);
} Row;

// clang-format off
#define OPERATOR(arity, signature, cost, symbol) {.info = {arity, signature, cost, symbol, 0, 0, 0}}
#define FUNCTION(arity, cost, function, header, name) \
    .info = {arity, TAKES_REALS, cost, 0, function, header, name}
#define FROM_LIBM(cost, name) \
    {FUNCTION(1, cost, "lane_" #name, "kernels/math/elementary.h", #name), .on_double = (name)}
#define FROM_LIBM_2(cost, name) \
    {FUNCTION(2, cost, "lane_" #name, "kernels/math/elementary.h", #name), .on_doubles = (name)}
#define SPECIAL(arity, cost, header, function, name) \
    {FUNCTION(arity, cost, "lane_" #function, "kernels/math/" #header ".h", name), \
     .on_lanes_##arity = lane_##function}
#define VARIATE(arity, name) \
    {FUNCTION(arity, 100, "random_" #name, "kernels/random/variates.h", "draw_" #name "__")}

static const Row ROWS[OP_COUNT] = {
    [OP_CONVERT] = OPERATOR(1, TAKES_NUMBERS, 1, 0),
    [OP_SELECT] = OPERATOR(3, TAKES_NUMBERS, 1, 0),
    [OP_HOLD] = {.info = {1, TAKES_REALS, 0, .name = "held__"}},
    [OP_ADD] = OPERATOR(2, TAKES_NUMBERS, 1, "+"),
    [OP_SUBTRACT] = OPERATOR(2, TAKES_NUMBERS, 1, "-"),
    [OP_MULTIPLY] = OPERATOR(2, TAKES_NUMBERS, 1, "*"),
    [OP_NEGATE] = OPERATOR(1, TAKES_NUMBERS, 1, "-"),
    [OP_DIVIDE] = OPERATOR(2, TAKES_REALS, 8, "/"),
    [OP_RATIO] = OPERATOR(2, TAKES_REALS, 8, "/"),
    [OP_QUOTIENT] = OPERATOR(2, TAKES_INTS, 8, 0),
    [OP_REMAINDER] = OPERATOR(2, TAKES_INTS, 8, 0),
    [OP_LESS] = OPERATOR(2, COMPARES, 1, "<"),
    [OP_AT_MOST] = OPERATOR(2, COMPARES, 1, "<="),
    [OP_EQUAL] = OPERATOR(2, COMPARES, 1, "=="),
    [OP_AND] = OPERATOR(2, TAKES_BOOLS, 1, "&"),
    [OP_OR] = OPERATOR(2, TAKES_BOOLS, 1, "|"),
    [OP_NOT] = OPERATOR(1, TAKES_BOOLS, 1, 0),

    [OP_ABS] = {FUNCTION(1, 1, "lane_abs", "kernels/math/elementary.h", "fabs"), .on_double = fabs},
    [OP_FLOOR] = FROM_LIBM(2, floor),   [OP_CEIL] = FROM_LIBM(2, ceil),
    [OP_ROUND] = FROM_LIBM(4, round),   [OP_TRUNC] = FROM_LIBM(2, trunc),
    [OP_FMOD] = FROM_LIBM_2(100, fmod), [OP_POW] = FROM_LIBM_2(60, pow),
    [OP_SQRT] = FROM_LIBM(12, sqrt),    [OP_CBRT] = FROM_LIBM(150, cbrt),
    [OP_EXP] = FROM_LIBM(20, exp),      [OP_EXPM1] = FROM_LIBM(25, expm1),
    [OP_LOG] = FROM_LIBM(25, log),      [OP_LOG1P] = FROM_LIBM(30, log1p),
    [OP_LOG2] = FROM_LIBM(100, log2),   [OP_LOG10] = FROM_LIBM(100, log10),
    [OP_SIN] = FROM_LIBM(40, sin),      [OP_ASIN] = FROM_LIBM(150, asin),
    [OP_COS] = FROM_LIBM(40, cos),      [OP_ACOS] = FROM_LIBM(150, acos),
    [OP_TAN] = FROM_LIBM(150, tan),     [OP_ATAN] = FROM_LIBM(150, atan),
    [OP_SINH] = FROM_LIBM(150, sinh),   [OP_ASINH] = FROM_LIBM(150, asinh),
    [OP_COSH] = FROM_LIBM(150, cosh),   [OP_ACOSH] = FROM_LIBM(150, acosh),
    [OP_TANH] = FROM_LIBM(35, tanh),    [OP_ATANH] = FROM_LIBM(150, atanh),
    [OP_ERF] = FROM_LIBM(150, erf),     [OP_ERFC] = FROM_LIBM(150, erfc),
    [OP_ATAN2] = FROM_LIBM_2(200, atan2), [OP_TGAMMA] = FROM_LIBM(300, tgamma),

    [OP_PHI] = SPECIAL(1, 70, normal, phi, "Phi"),
    [OP_LOG_PHI] = SPECIAL(1, 100, normal, log_phi, "log_Phi__"),
    [OP_INV_PHI] = SPECIAL(1, 150, normal, inv_phi, "inv_Phi"),
    [OP_OWENS_T] = SPECIAL(2, 800, owen, owens_t, "owens_t"),
    [OP_LAMBERT_W0] = SPECIAL(1, 800, lambert, lambert_w0, "lambert_w0"),
    [OP_LAMBERT_WM1] = SPECIAL(1, 800, lambert, lambert_wm1, "lambert_wm1"),
    [OP_LGAMMA] = SPECIAL(1, 90, gamma, lgamma, "lgamma"),
    [OP_DIGAMMA] = SPECIAL(1, 80, gamma, digamma, "digamma"),
    [OP_TRIGAMMA] = SPECIAL(1, 80, gamma, trigamma, "trigamma"),
    [OP_STIRLING_DIFF] = SPECIAL(1, 60, gamma, lgamma_stirling_diff, "lgamma_stirling_diff__"),
    [OP_BESSEL_J] = SPECIAL(2, 800, bessel, bessel_j, "bessel_j__"),
    [OP_BESSEL_Y] = SPECIAL(2, 800, bessel, bessel_y, "bessel_y__"),
    [OP_LOG_BESSEL_I] = SPECIAL(2, 1500, bessel, log_bessel_i, "log_modified_bessel_first_kind"),
    [OP_LOG_GAMMA_P] = SPECIAL(2, 3000, incomplete, log_gamma_p, "log_gamma_p__"),
    [OP_LOG_GAMMA_P_DA] = SPECIAL(2, 3000, incomplete, log_gamma_p_da, 0),
    [OP_LOG_GAMMA_Q] = SPECIAL(2, 3000, incomplete, log_gamma_q, "log_gamma_q__"),
    [OP_LOG_GAMMA_Q_DA] = SPECIAL(2, 3000, incomplete, log_gamma_q_da, 0),
    [OP_LOG_INC_BETA] = SPECIAL(3, 5000, incomplete, log_inc_beta, "log_inc_beta__"),
    [OP_LOG_INC_BETA_DA] = SPECIAL(3, 5000, incomplete, log_inc_beta_da, 0),
    [OP_LOG_INC_BETA_DB] = SPECIAL(3, 5000, incomplete, log_inc_beta_db, 0),
    [OP_LOG_BETA_DENSITY] = SPECIAL(3, 1000, incomplete, log_beta_density, 0),
    [OP_INVERT_BINOMIAL] = {
        FUNCTION(3, 200, "lane_invert_binomial", "kernels/random/binomial.h", "invert_binomial__"),
        .on_lanes_3 = lane_invert_binomial},

    [OP_UNIFORM] = VARIATE(0, uniform),         [OP_NORMAL] = VARIATE(0, normal),
    [OP_EXPONENTIAL] = VARIATE(0, exponential), [OP_GAMMA] = VARIATE(1, gamma),
    [OP_LOG_GAMMA] = VARIATE(1, log_gamma),     [OP_POISSON] = VARIATE(1, poisson),
    [OP_BINOMIAL] = VARIATE(2, binomial),       [OP_VON_MISES] = VARIATE(1, von_mises),
};
// clang-format on

const OpInfo *op_info(Op op) { return &ROWS[op].info; }

Op op_named(const char *name) {
    Op op = 0;
    while (op < OP_COUNT && !(ROWS[op].info.name && strcmp(ROWS[op].info.name, name) == 0))
        op++;
    return op;
}

static double call(const Row *row, double x, double y, double z) {
    if (row->on_double)
        return row->on_double(x);
    if (row->on_doubles)
        return row->on_doubles(x, y);
    const real result = row->on_lanes_1   ? row->on_lanes_1(splat(x))
                        : row->on_lanes_2 ? row->on_lanes_2(splat(x), splat(y))
                                          : row->on_lanes_3(splat(x), splat(y), splat(z));
    return lane_of(result, 0);
}

double op_evaluate(Op op, const double args[3]) {
    const double x = args[0], y = args[1], z = args[2];
    switch (op) {
    case OP_SELECT: return x != 0 ? y : z;
    case OP_HOLD: return x;
    case OP_ADD: return x + y;
    case OP_SUBTRACT: return x - y;
    case OP_MULTIPLY: return x * y;
    case OP_NEGATE: return -x;
    case OP_RATIO:
    case OP_DIVIDE: return x / y;
    case OP_QUOTIENT: return y != 0 ? trunc(x / y) : 0;
    case OP_REMAINDER: return y != 0 ? fmod(x, y) : 0;
    case OP_LESS: return x < y;
    case OP_AT_MOST: return x <= y;
    case OP_EQUAL: return x == y;
    case OP_AND: return x != 0 && y != 0;
    case OP_OR: return x != 0 || y != 0;
    case OP_NOT: return x == 0;
    default: return call(&ROWS[op], x, y, z);
    }
}

double op_draw(Op op, const double args[3], Random *random) {
    switch (op) {
    case OP_UNIFORM: return random_uniform(random);
    case OP_NORMAL: return random_normal(random);
    case OP_EXPONENTIAL: return random_exponential(random);
    case OP_GAMMA: return random_gamma(random, args[0]);
    case OP_LOG_GAMMA: return random_log_gamma(random, args[0]);
    case OP_POISSON: return random_poisson(random, args[0]);
    case OP_BINOMIAL: return random_binomial(random, args[0], args[1]);
    default: return random_von_mises(random, args[0]);
    }
}
