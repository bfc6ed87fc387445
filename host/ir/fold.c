#include "host/ir/fold.h"

#include <math.h>

// A sum of multiples of ints. Writing each index in one canonical way makes equal indices the same
// node, and puts the terms that an inner loop does not change first, where they can be hoisted.
enum { MAX_TERMS = 8 };

typedef struct {
    Node *factor;
    double multiple;
} Term;

typedef struct {
    Term terms[MAX_TERMS];
    int count;
    int steps_left; // Shared subexpressions would otherwise be visited exponentially often.
    double constant;
} LinearForm;

// Adds a multiple of the node. `self` is the node, or NULL for a prototype, which cannot be a term.
static bool collect(LinearForm *form, const Node *node, Node *self, double multiple) {
    if (form->steps_left-- == 0)
        return false;
    Node *x = node->args[0], *y = node->args[1];
    if (is_constant(node)) {
        form->constant += multiple * node->number;
        return true;
    }
    if (node->op == OP_ADD || node->op == OP_SUBTRACT)
        return collect(form, x, x, multiple) &&
               collect(form, y, y, node->op == OP_ADD ? multiple : -multiple);
    if (node->op == OP_MULTIPLY && is_constant(y))
        return collect(form, x, x, multiple * y->number);
    for (int i = 0; i < form->count; i++) {
        if (form->terms[i].factor == self) {
            form->terms[i].multiple += multiple;
            return true;
        }
    }
    if (!self || form->count == MAX_TERMS)
        return false;
    form->terms[form->count++] = (Term){self, multiple};
    return true;
}

static int by_age(const void *a, const void *b) {
    return ((const Term *)a)->factor->id - ((const Term *)b)->factor->id;
}

static Node *int_op(Builder *b, Op op, Node *x, Node *y) {
    return ir_intern(b, (Node){.op = op, .type = TYPE_INT, .args = {x, y}});
}

static Node *fold_linear(Builder *b, const Node *prototype) {
    LinearForm form = {.steps_left = 8 * MAX_TERMS};
    if (!collect(&form, prototype, NULL, 1))
        return NULL;
    qsort(form.terms, form.count, sizeof(Term), by_age);
    Node *sum = NULL;
    for (int i = 0; i < form.count; i++) {
        const Term term = form.terms[i];
        if (term.multiple == 0)
            continue;
        const double multiple = sum ? fabs(term.multiple) : term.multiple;
        Node *part = multiple == 1
                         ? term.factor
                         : int_op(b, OP_MULTIPLY, term.factor, ir_constant(b, TYPE_INT, multiple));
        sum = sum ? int_op(b, term.multiple > 0 ? OP_ADD : OP_SUBTRACT, sum, part) : part;
    }
    Node *constant = ir_constant(b, TYPE_INT, form.constant);
    return !sum ? constant : form.constant == 0 ? sum : int_op(b, OP_ADD, sum, constant);
}

static Node *fold_int(Builder *b, const Node *node) {
    Node *x = node->args[0], *y = node->args[1];
    switch (node->op) {
    case OP_NEGATE: return ir_subtract(b, ir_int(b, 0), x);
    case OP_QUOTIENT: return is_number(y, 1) ? x : NULL;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY: return fold_linear(b, node);
    default: return NULL;
    }
}

static Node *negate(Builder *b, Node *x) { return ir_unary(b, OP_NEGATE, x); }

// Negations move outward, where a sum absorbs them.
static Node *fold_product(Builder *b, Node *x, Node *y) {
    if (is_number(y, 1))
        return x;
    if (is_number(y, -1))
        return negate(b, x);
    if (x->op == OP_NEGATE)
        return negate(b, ir_multiply(b, x->args[0], y));
    if (y->op == OP_NEGATE)
        return negate(b, ir_multiply(b, x, y->args[0]));
    if (b->is_relaxed && is_constant(y) && x->op == OP_MULTIPLY && is_constant(x->args[1]))
        return ir_multiply(b, x->args[0], ir_multiply(b, x->args[1], y));
    return NULL; // Not even for a zero factor: a NaN in the other must still reject the point.
}

static Node *fold_sum(Builder *b, Node *x, Node *y) {
    if (is_number(y, 0))
        return x;
    if (x == y)
        return ir_multiply(b, x, ir_real(b, 2));
    if (y->op == OP_NEGATE)
        return ir_subtract(b, x, y->args[0]);
    return x->op == OP_NEGATE ? ir_subtract(b, y, x->args[0]) : NULL;
}

static Node *fold_power(Builder *b, Node *x, const Node *exponent) {
    if (!is_constant(exponent))
        return NULL;
    const double power = exponent->number;
    if (power == 0.5)
        return ir_unary(b, OP_SQRT, x);
    if (power == -0.5 || power == -1 || power == -2)
        return ir_divide(b, ir_real(b, 1), ir_binary(b, OP_POW, x, ir_real(b, -power)));
    if (power == 2 || power == 3 || power == 4)
        return ir_multiply(b, ir_binary(b, OP_POW, x, ir_real(b, power - 1)), x);
    return power == 1 ? x : power == 0 ? ir_real(b, 1) : NULL;
}

// The reverse pass of a selection gives one that is zero on a side. Their sums need only one.
static Node *merge_selections(Builder *b, Op op, const Node *x, const Node *y) {
    if (x->op != OP_SELECT || y->op != OP_SELECT || x->args[0] != y->args[0] ||
        !(is_number(y->args[1], 0) || is_number(y->args[2], 0)))
        return NULL;
    Node *first = ir_binary(b, op, x->args[1], y->args[1]);
    return ir_select(b, x->args[0], first, ir_binary(b, op, x->args[2], y->args[2]));
}

static Node *fold_real(Builder *b, const Node *node) {
    Node *x = node->args[0], *y = node->args[1];
    const bool is_sum = node->op == OP_ADD || node->op == OP_SUBTRACT;
    Node *merged =
        is_sum && b->hoisting == HOIST_SPECULATIVE ? merge_selections(b, node->op, x, y) : NULL;
    if (merged)
        return merged;
    switch (node->op) {
    case OP_ADD: return fold_sum(b, x, y);
    case OP_SUBTRACT:
        if (y->op == OP_NEGATE)
            return ir_add(b, x, y->args[0]);
        return is_number(y, 0) ? x : is_number(x, 0) ? negate(b, y) : NULL;
    case OP_MULTIPLY: return fold_product(b, x, y);
    case OP_NEGATE: return x->op == OP_NEGATE ? x->args[0] : NULL;
    case OP_DIVIDE:
        // One reciprocal then serves the quotient, its derivatives and every iteration of a loop.
        if (b->is_relaxed && !is_number(x, 1))
            return ir_multiply(b, x, ir_divide(b, ir_real(b, 1), y));
        return is_number(y, 1) ? x : NULL;
    case OP_POW: return fold_power(b, x, y);
    case OP_LOG: return b->is_relaxed && x->op == OP_EXP ? x->args[0] : NULL;
    default: return NULL;
    }
}

static Node *fold_bool(Builder *b, const Node *node) {
    Node *x = node->args[0], *y = node->args[1];
    switch (node->op) {
    case OP_NOT: return x->op == OP_NOT ? x->args[0] : NULL;
    case OP_AND: return is_constant(y) ? (y->number ? x : y) : x == y ? x : NULL;
    case OP_OR: return is_constant(y) ? (y->number ? y : x) : x == y ? x : NULL;
    default: return x == y && x->type == TYPE_INT ? ir_bool(b, node->op != OP_LESS) : NULL;
    }
}

static bool commutes(Op op) {
    return op == OP_ADD || op == OP_MULTIPLY || op == OP_EQUAL || op == OP_AND || op == OP_OR;
}

Node *fold(Builder *b, Node prototype) {
    Node **args = prototype.args;
    if (prototype.op == OP_SELECT && (is_constant(args[0]) || args[1] == args[2]))
        return args[is_number(args[0], true) ? 1 : 2];

    double numbers[MAX_ARGS] = {0};
    bool is_known = true;
    FOR_ARGS (i, &prototype) {
        is_known &= is_constant(args[i]);
        numbers[i] = args[i]->number;
    }
    if (is_known)
        return ir_constant(b, prototype.type, op_evaluate(prototype.op, numbers));

    // A constant goes second; otherwise the older node goes first.
    if (commutes(prototype.op) &&
        (is_constant(args[0]) || (!is_constant(args[1]) && args[1]->id < args[0]->id))) {
        Node *first = args[1];
        args[1] = args[0];
        args[0] = first;
    }
    Node *folded = prototype.type == TYPE_REAL  ? fold_real(b, &prototype)
                   : prototype.type == TYPE_INT ? fold_int(b, &prototype)
                                                : fold_bool(b, &prototype);
    return folded ? folded : ir_intern(b, prototype);
}
