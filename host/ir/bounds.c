// Interval arithmetic on ints and bools, which proves most indices in range as they are built.
#include <math.h>

#include "host/ir/fold.h"

typedef struct {
    double low, high;
} Interval;

// NOLINTBEGIN(clang-analyzer-core.NullDereference): each operation has its args.

static double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

static Interval product(const Node *x, const Node *y) {
    const double a = times(x->low, y->low), b = times(x->low, y->high);
    const double c = times(x->high, y->low), d = times(x->high, y->high);
    return (Interval){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

static Interval no_larger(const Node *x) {
    const double most = fmax(fabs(x->low), fabs(x->high));
    return (Interval){-most, most};
}

static Interval truth(bool always, bool never) { return (Interval){always, !never}; }

static Interval interval_of(const Node *node) {
    const Node *x = node->args[0], *y = node->args[1], *z = node->args[2];
    const Interval unknown =
        node->type == TYPE_BOOL ? truth(false, false) : (Interval){-INFINITY, INFINITY};
    if (node->type == TYPE_REAL || (x && x->type == TYPE_REAL))
        return unknown;
    switch (node->op) {
    case OP_CONSTANT: return (Interval){node->number, node->number};
    case OP_LOAD: return (Interval){node->var->low, node->var->high};
    case OP_LOOP: return (Interval){0, fmax(x->high - 1, 0)};
    case OP_INDEX: return (Interval){0, fmax(y->high - 1, 0)};
    case OP_CONVERT: return (Interval){x->low, x->high};
    case OP_SELECT: return (Interval){fmin(y->low, z->low), fmax(y->high, z->high)};
    case OP_ADD: return (Interval){x->low + y->low, x->high + y->high};
    case OP_SUBTRACT: return (Interval){x->low - y->high, x->high - y->low};
    case OP_MULTIPLY: return product(x, y);
    case OP_QUOTIENT:
        return x->low >= 0 && y->low > 0 ? (Interval){0, floor(x->high / y->low)} : no_larger(x);
    case OP_REMAINDER: return x->low >= 0 && y->low > 0 ? (Interval){0, y->high - 1} : no_larger(x);
    case OP_LESS: return truth(x->high < y->low, x->low >= y->high);
    case OP_AT_MOST: return truth(x->high <= y->low, x->low > y->high);
    case OP_EQUAL: return truth(false, x->high < y->low || x->low > y->high);
    default: return unknown;
    }
}

// NOLINTEND(clang-analyzer-core.NullDereference)

void find_bounds(Node *node) {
    const Interval interval = interval_of(node);
    node->low = interval.low;
    node->high = interval.high;
}
