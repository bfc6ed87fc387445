// The operations of the IR. A new primitive needs a row in ops.c and a rule in derivatives.c.
#ifndef KILOCHAIN_IR_OPS_H
#define KILOCHAIN_IR_OPS_H

#include "kernels/random/philox.h"

typedef enum { TYPE_NONE, TYPE_BOOL, TYPE_INT, TYPE_REAL } ScalarType;

// clang-format off
typedef enum {
    OP_CONSTANT, // number

    OP_DECLARE, // Starts the life of var. A cell holds args[0]; an array is unset.
    OP_RESERVE, // The array var must be able to hold args[0] elements.
    OP_LOAD,    // var[args[0]]
    OP_STORE,   // var[args[0]] = args[1]
    OP_ADD_TO,  // var[args[0]] += args[1]

    // Runs the body args[0] times; its value counts from 0. If it has a var, that cell's being set
    // means that the remaining iterations would do nothing, and need not run.
    OP_LOOP,
    OP_IF,    // if (args[0]) body else otherwise
    OP_CHECK, // Rejects unless args[0]. The message shows the other args.
    OP_INDEX, // args[0] - 1 if that is from 0 to args[1] - 1; otherwise it rejects and gives 0.
    OP_PRINT, // Adds the site's message and args[0], if any, to a line. With no site, ends it.
    OP_FENCE, // Keeps the C compiler from moving loads and stores across it.
    OP_POLL,  // Returns from the routine, with no results, if it has been cancelled.

    OP_IS_LEADER,  // Whether this is the first member of its team.
    OP_TEAM_SUM,   // All members must reach these three.
    OP_TEAM_FIRST, // The leader's args[0].
    OP_TEAM_SYNC,
    OP_FIRST_ROW, // Of the chunk that a routine with products is called for.

    // From here on, values that depend on their args alone.
    OP_CONVERT, OP_SELECT,
    OP_HOLD, // Its arg, as a constant to the gradient.
    OP_RATIO, // A division that is never rearranged, and is a constant to the gradient.
    OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_NEGATE, OP_DIVIDE, OP_QUOTIENT, OP_REMAINDER,
    OP_LESS, OP_AT_MOST, OP_EQUAL, OP_AND, OP_OR, OP_NOT,
    OP_ABS, OP_FLOOR, OP_CEIL, OP_ROUND, OP_TRUNC, OP_FMOD,
    OP_SQRT, OP_CBRT, OP_POW, OP_EXP, OP_EXPM1, OP_LOG, OP_LOG1P, OP_LOG2, OP_LOG10,
    OP_SIN, OP_COS, OP_TAN, OP_ASIN, OP_ACOS, OP_ATAN, OP_ATAN2,
    OP_SINH, OP_COSH, OP_TANH, OP_ASINH, OP_ACOSH, OP_ATANH,
    OP_ERF, OP_ERFC, OP_PHI, OP_LOG_PHI, OP_INV_PHI, OP_OWENS_T, OP_LAMBERT_W0, OP_LAMBERT_WM1,
    OP_TGAMMA, OP_LGAMMA, OP_DIGAMMA, OP_TRIGAMMA, OP_STIRLING_DIFF,
    OP_BESSEL_J, OP_BESSEL_Y, OP_LOG_BESSEL_I,
    OP_LOG_GAMMA_P, OP_LOG_GAMMA_P_DA, OP_LOG_GAMMA_Q, OP_LOG_GAMMA_Q_DA,
    OP_LOG_INC_BETA, OP_LOG_INC_BETA_DA, OP_LOG_INC_BETA_DB, OP_LOG_BETA_DENSITY,
    OP_INVERT_BINOMIAL,

    // From here on, random variates.
    OP_UNIFORM, OP_NORMAL, OP_EXPONENTIAL, OP_GAMMA, OP_LOG_GAMMA, OP_POISSON, OP_BINOMIAL,
    OP_VON_MISES,

    OP_COUNT
} Op;
// clang-format on

static inline bool op_is_random(Op op) { return op >= OP_UNIFORM; }
static inline bool op_is_pure(Op op) { return op >= OP_CONVERT && !op_is_random(op); }

// The types that an operation takes and gives.
typedef enum {
    TAKES_REALS,   // and gives a real
    TAKES_INTS,    // and gives an int
    TAKES_NUMBERS, // ints to an int, or else reals to a real
    COMPARES,      // numbers, and gives a bool
    TAKES_BOOLS,   // and gives a bool
} Signature;

typedef struct {
    int arity;
    Signature signature;
    int cost;             // In additions, roughly.
    const char *symbol;   // Its C operator, or
    const char *function; // the function that computes it on lanes,
    const char *header;   // which this header defines.
    const char *name;     // What Stan code calls it, if it can.
} OpInfo;

const OpInfo *op_info(Op op);

// The operation that Stan code calls by this name, or OP_COUNT.
Op op_named(const char *name);

// The value of a pure operation other than a conversion.
double op_evaluate(Op op, const double args[3]);

double op_draw(Op op, const double args[3], Random *random);

#endif
