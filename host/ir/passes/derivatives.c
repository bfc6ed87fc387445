#include "host/ir/passes/derivatives.h"

typedef struct {
    Builder *b;
    Primals primals;
    Node *node;
} Rule;

// The rules are written in these terms: args X, Y and Z, and the operation's own value.
#define PRIMAL(forward) rule->primals.get(rule->primals.context, forward)
#define X PRIMAL(rule->node->args[0])
#define Y PRIMAL(rule->node->args[1])
#define Z PRIMAL(rule->node->args[2])
#define VALUE PRIMAL(rule->node)
#define NUMBER(x) ir_real(rule->b, x)
#define F(op, x) ir_unary(rule->b, OP_##op, x)
#define F2(op, x, y) ir_binary(rule->b, OP_##op, x, y)
#define PLUS(x, y) F2(ADD, x, y)
#define MINUS(x, y) F2(SUBTRACT, x, y)
#define TIMES(x, y) F2(MULTIPLY, x, y)
#define OVER(x, y) F2(DIVIDE, x, y)
#define INVERSE(x) OVER(NUMBER(1), x)
#define SQUARE(x) F2(POW, x, NUMBER(2))
#define GAUSSIAN(x) F(EXP, TIMES(SQUARE(x), NUMBER(-0.5)))

static const double SQRT_TWO_PI = 2.5066282746310005;

static Node *unless_zero(const Rule *rule, Node *x, Node *otherwise) {
    return ir_select(rule->b, F2(EQUAL, x, NUMBER(0)), NUMBER(0), otherwise);
}

static Node *elementary_slope(const Rule *rule, int arg) {
    switch (rule->node->op) {
    case OP_ADD: return NUMBER(1);
    case OP_SUBTRACT: return NUMBER(arg == 0 ? 1 : -1);
    case OP_NEGATE: return NUMBER(-1);
    case OP_MULTIPLY: return arg == 0 ? Y : X;
    case OP_DIVIDE:
        if (is_number(rule->node->args[0], 1))
            return F(NEGATE, SQUARE(VALUE));
        return arg == 0 ? INVERSE(Y) : F(NEGATE, OVER(VALUE, Y));
    case OP_ABS:
        return MINUS(ir_convert(rule->b, F2(LESS, NUMBER(0), X), TYPE_REAL),
                     F2(LESS, X, NUMBER(0)));
    case OP_FMOD: return arg == 0 ? NUMBER(1) : F(NEGATE, F(TRUNC, OVER(X, Y)));
    // Zero at zero, as in Stan, so that a distance or a power of a zero covariate has a gradient.
    case OP_SQRT: return unless_zero(rule, VALUE, OVER(NUMBER(0.5), VALUE));
    case OP_POW: return unless_zero(rule, X, TIMES(VALUE, arg == 0 ? OVER(Y, X) : F(LOG, X)));
    case OP_CBRT: return INVERSE(TIMES(SQUARE(VALUE), NUMBER(3)));
    case OP_EXP: return VALUE;
    case OP_EXPM1: return F(EXP, X); // Not VALUE + 1, which is 0 far to the left.
    case OP_LOG: return INVERSE(X);
    case OP_LOG2: return OVER(NUMBER(M_LOG2E), X);
    case OP_LOG10: return OVER(NUMBER(M_LOG10E), X);
    case OP_LOG1P: return INVERSE(PLUS(X, NUMBER(1)));
    default: return NULL;
    }
}

static Node *trigonometric_slope(const Rule *rule, int arg) {
    switch (rule->node->op) {
    case OP_SIN: return F(COS, X);
    case OP_COS: return F(NEGATE, F(SIN, X));
    case OP_TAN: return PLUS(SQUARE(VALUE), NUMBER(1));
    case OP_ASIN: return INVERSE(F(SQRT, MINUS(NUMBER(1), SQUARE(X))));
    case OP_ACOS: return F(NEGATE, INVERSE(F(SQRT, MINUS(NUMBER(1), SQUARE(X)))));
    case OP_ATAN: return INVERSE(PLUS(SQUARE(X), NUMBER(1)));
    case OP_ATAN2: {
        Node *norm = PLUS(SQUARE(X), SQUARE(Y));
        return arg == 0 ? OVER(Y, norm) : F(NEGATE, OVER(X, norm));
    }
    case OP_SINH: return F(COSH, X);
    case OP_COSH: return F(SINH, X);
    case OP_TANH: return MINUS(NUMBER(1), SQUARE(VALUE));
    case OP_ASINH: return INVERSE(F(SQRT, PLUS(SQUARE(X), NUMBER(1))));
    case OP_ACOSH: return INVERSE(F(SQRT, MINUS(SQUARE(X), NUMBER(1))));
    case OP_ATANH: return INVERSE(MINUS(NUMBER(1), SQUARE(X)));
    default: return NULL;
    }
}

static Node *normal_slope(const Rule *rule, int arg) {
    switch (rule->node->op) {
    case OP_ERF: return TIMES(F(EXP, F(NEGATE, SQUARE(X))), NUMBER(M_2_SQRTPI));
    case OP_ERFC: return TIMES(F(EXP, F(NEGATE, SQUARE(X))), NUMBER(-M_2_SQRTPI));
    case OP_PHI: return TIMES(GAUSSIAN(X), NUMBER(1 / SQRT_TWO_PI));
    case OP_LOG_PHI: {
        // Far to the left the difference of logs has no digits; there the series of Mills's ratio
        // does.
        Node *x = X, *ratio = F(EXP, MINUS(TIMES(SQUARE(x), NUMBER(-0.5)), VALUE));
        return ir_select(rule->b, F2(LESS, x, NUMBER(-1e3)), F(NEGATE, PLUS(x, INVERSE(x))),
                         TIMES(ratio, NUMBER(1 / SQRT_TWO_PI)));
    }
    case OP_INV_PHI: return OVER(NUMBER(SQRT_TWO_PI), GAUSSIAN(VALUE));
    case OP_OWENS_T: {
        Node *h = X, *a = Y, *ah = TIMES(a, h);
        if (arg == 0)
            return TIMES(TIMES(GAUSSIAN(h), F(ERF, TIMES(ah, NUMBER(M_SQRT1_2)))),
                         NUMBER(-0.5 / SQRT_TWO_PI));
        return OVER(TIMES(GAUSSIAN(h), GAUSSIAN(ah)),
                    TIMES(PLUS(SQUARE(a), NUMBER(1)), NUMBER(2 * M_PI)));
    }
    default: return NULL;
    }
}

// A density over its cumulative function, whose log is the operation's value.
static Node *hazard(const Rule *rule, Node *log_density) {
    return F(EXP, MINUS(log_density, VALUE));
}

static Node *gamma_hazard(const Rule *rule) {
    Node *a = X, *x = Y;
    return hazard(rule, MINUS(MINUS(TIMES(MINUS(a, NUMBER(1)), F(LOG, x)), x), F(LGAMMA, a)));
}

// DLMF 10.6.1.
static Node *bessel_slope(const Rule *rule) {
    Node *below = ir_binary(rule->b, rule->node->op, MINUS(X, NUMBER(1)), Y);
    Node *above = ir_binary(rule->b, rule->node->op, PLUS(X, NUMBER(1)), Y);
    return TIMES(MINUS(below, above), NUMBER(0.5));
}

static Node *special_slope(const Rule *rule, int arg) {
    switch (rule->node->op) {
    case OP_LAMBERT_W0:
    case OP_LAMBERT_WM1: return INVERSE(PLUS(X, F(EXP, VALUE)));
    case OP_TGAMMA: return TIMES(VALUE, F(DIGAMMA, X));
    case OP_LGAMMA: return F(DIGAMMA, X);
    case OP_DIGAMMA: return F(TRIGAMMA, X);
    case OP_STIRLING_DIFF: {
        // Past 100 the difference has lost the digits that its series keeps.
        Node *x = X, *r = INVERSE(x), *r2 = SQUARE(r);
        Node *series =
            TIMES(r2, PLUS(TIMES(r2, MINUS(NUMBER(1.0 / 120), TIMES(r2, NUMBER(1.0 / 252)))),
                           NUMBER(-1.0 / 12)));
        return ir_select(rule->b, F2(LESS, NUMBER(100), x), series,
                         PLUS(MINUS(F(DIGAMMA, x), F(LOG, x)), TIMES(r, NUMBER(0.5))));
    }
    case OP_BESSEL_J:
    case OP_BESSEL_Y: return arg == 0 ? NULL : bessel_slope(rule);
    case OP_LOG_BESSEL_I:
        return arg == 0 ? NULL
                        : PLUS(hazard(rule, F2(LOG_BESSEL_I, PLUS(X, NUMBER(1)), Y)),
                               unless_zero(rule, X, OVER(X, Y)));
    case OP_LOG_GAMMA_P: return arg == 0 ? F2(LOG_GAMMA_P_DA, X, Y) : gamma_hazard(rule);
    case OP_LOG_GAMMA_Q: return arg == 0 ? F2(LOG_GAMMA_Q_DA, X, Y) : F(NEGATE, gamma_hazard(rule));
    case OP_LOG_INC_BETA:
        return arg == 2
                   ? hazard(rule, ir_op(rule->b, OP_LOG_BETA_DENSITY, X, Y, Z))
                   : ir_op(rule->b, arg == 0 ? OP_LOG_INC_BETA_DA : OP_LOG_INC_BETA_DB, X, Y, Z);
    default: return NULL;
    }
}

bool is_piecewise_constant(Op op) {
    return op == OP_CONVERT || op == OP_HOLD || op == OP_RATIO || op == OP_FLOOR || op == OP_CEIL ||
           op == OP_ROUND || op == OP_TRUNC;
}

Node *pull_back(Builder *b, Primals primals, Node *node, int arg, Node *adjoint) {
    const Rule *rule = &(Rule){b, primals, node};
    if (node->op == OP_SELECT)
        return arg == 1 ? ir_select(b, X, adjoint, NUMBER(0)) : ir_select(b, X, NUMBER(0), adjoint);
    Node *slope = elementary_slope(rule, arg);
    slope = slope ? slope : trigonometric_slope(rule, arg);
    slope = slope ? slope : normal_slope(rule, arg);
    slope = slope ? slope : special_slope(rule, arg);
    return slope ? TIMES(adjoint, slope) : NULL;
}
