// Operators. Those that work element by element are built here; matrix algebra is the library's.
#include "host/stan/lower/lower.h"

typedef struct {
    const char *symbol;
    Op op;
    bool swaps, negates; // The operands; the result.
} Operator;

static const Operator COMPARISONS[] = {
    {"<", OP_LESS, false, false},
    {">", OP_LESS, true, false},
    {"<=", OP_AT_MOST, false, false},
    {">=", OP_AT_MOST, true, false},
    {"==", OP_EQUAL, false, false},
    {"!=", OP_EQUAL, false, true},
    {0},
};

static const Operator ELEMENTWISE[] = {
    {"+", OP_ADD, false, false},
    {"-", OP_SUBTRACT, false, false},
    {"*", OP_MULTIPLY, false, false},
    {".*", OP_MULTIPLY, false, false},
    {"/", OP_DIVIDE, false, false},
    {"./", OP_DIVIDE, false, false},
    {"^", OP_POW, false, false},
    {".^", OP_POW, false, false},
    {0},
};

static const Operator *find_operator(const Operator *table, const char *symbol) {
    while (table->symbol && !g_str_equal(table->symbol, symbol))
        table++;
    return table->symbol ? table : NULL;
}

static Node *apply(Lowering *l, const void *context, Node *const *args) {
    const Operator *rule = context;
    Node *result = ir_binary(&l->build, rule->op, args[rule->swaps], args[!rule->swaps]);
    return rule->negates ? ir_unary(&l->build, OP_NOT, result) : result;
}

static _Noreturn void refuse(Lowering *l, Location at, const char *symbol, Values args) {
    const char *first = type_name(l->arena, args.items[0]->type);
    if (args.count == 1)
        lower_fail(l, at, "`%s` does not apply to %s", symbol, first);
    lower_fail(l, at, "`%s` does not apply to %s and %s", symbol, first,
               type_name(l->arena, args.items[1]->type));
}

static const Value *apply_unary(Lowering *l, Location at, const char *symbol, Values args) {
    static const Operator negate = {"-", OP_NEGATE, false, false},
                          invert = {"!", OP_NOT, false, false};
    const Value *x = args.items[0];
    if (symbol[0] == '+')
        return x;
    if (symbol[0] == '-')
        return map_value(l, at, apply, &negate, args, scalar_type(x->type));
    if (symbol[0] == '!' && x->rank == 0)
        return map_value(l, at, apply, &invert, args, TYPE_INT);
    if (symbol[0] == '\'' && is_linear_algebra(x->type))
        return transposed(l, x);
    refuse(l, at, symbol, args);
}

static const Value *divide_ints(Lowering *l, Location at, Op op, Values args) {
    Builder *b = &l->build;
    Node *x = scalar_of(l, args.items[0]), *y = scalar_of(l, args.items[1]);
    ir_check(b, site_new(l, at, "an int cannot be divided by zero"), y, NULL, NULL);
    return scalar_value(l, ir_binary(b, op, x, y),
                        args.items[0]->is_data && args.items[1]->is_data);
}

// The library function that the operator stands for on these operands, if any.
static const char *matrix_function(const char *symbol, const Value *x, const Value *y) {
    if (!is_linear_algebra(x->type) || !is_linear_algebra(y->type))
        return NULL;
    return g_str_equal(symbol, "*")    ? "matrix_product__"
           : g_str_equal(symbol, "/")  ? "mdivide_right"
           : g_str_equal(symbol, "\\") ? "mdivide_left"
                                       : NULL;
}

static bool can_multiply(BaseType x, BaseType y) {
    return x == BASE_VECTOR ? y == BASE_ROW_VECTOR : y != BASE_ROW_VECTOR;
}

// Only powers take arrays, and otherwise two containers must be of one kind.
static bool pairs_elements(const Operator *rule, Type x, Type y) {
    if (x.array_rank > 0 || y.array_rank > 0)
        return rule->op == OP_POW;
    return type_rank(x) == 0 || type_rank(y) == 0 || x.base == y.base;
}

const Value *apply_operator(Lowering *l, Location at, const char *symbol, Values args) {
    if (args.count == 1)
        return apply_unary(l, at, symbol, args);
    const Value *x = args.items[0], *y = args.items[1];
    const bool are_ints = is_type(x->type, BASE_INT) && is_type(y->type, BASE_INT);
    if (are_ints && (g_str_has_suffix(symbol, "/") || symbol[0] == '%'))
        return divide_ints(l, at, g_str_equal(symbol, "%") ? OP_REMAINDER : OP_QUOTIENT, args);

    const char *function = matrix_function(symbol, x, y);
    if (function && (symbol[0] != '*' || can_multiply(x->type.base, y->type.base)))
        return call_named(l, at, function, args);

    const Operator *rule = find_operator(ELEMENTWISE, symbol);
    if (x->rank == 0 && y->rank == 0 && !rule)
        rule = find_operator(COMPARISONS, symbol);
    if (!rule || function || !pairs_elements(rule, x->type, y->type))
        refuse(l, at, symbol, args);
    const Signature signature = op_info(rule->op)->signature;
    const bool gives_int = signature == COMPARES || (signature == TAKES_NUMBERS && are_ints);
    return map_value(l, at, apply, rule, args, gives_int ? TYPE_INT : TYPE_REAL);
}
