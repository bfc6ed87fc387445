// Turns a sum of logarithms into the logarithm of a product: a multiplication for each term, where
// the logarithm was a third of the work of a logistic likelihood or a mixture.
//
//     for n: target += 2 * log(f(n))   ->   p = 1; for n: p *= f(n); target += 2 * log(p)
//
// It runs on finished gradients, and takes a logarithm only if the sum is its one use. A product
// that is about to leave the range of doubles is added to the sum and begun again. So is one that
// meets zero, a negative number, infinity or NaN, which keeps their meaning.
#include <math.h>

#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum { LEAST_EXECUTIONS = 8 };

static const double LARGEST_PRODUCT = 1e280;
// Each factor brings an error of 1e-16 times its weight, even where the logarithm is far smaller,
// as in 1e17 * log1p(x / 1e17).
static const double LARGEST_WEIGHT = 1e4;

typedef struct {
    Var *sum; // That the logarithm is added to, or NULL if it stays as it is.
    double weight;
    Var *product;
} Term;

typedef struct {
    Rewrite rewrite;
    Term *terms; // [order]
    Var *sum;    // Whose terms are being noted.
} Logs;

// Whether it makes no difference if some of what the node adds is added after its statement. In
// code for a team, each member's share of the target is a cell of its own.
static bool can_wait(const Node *add) {
    const Var *sum = add->var;
    const Node *statement = add;
    while (ir_owner(statement))
        statement = ir_owner(statement);
    return sum->kind == VAR_TARGET ||
           (sum->is_cell && sum->is_private && !ir_owner(sum->declaration) &&
            ir_only_adds_to(sum, statement));
}

static void note_term(void *context, const Node *node, double weight) {
    Logs *logs = context;
    if ((node->op == OP_LOG || node->op == OP_LOG1P) && node->is_varying &&
        fabs(weight) <= LARGEST_WEIGHT && weight != 0 && ir_executions(node) >= LEAST_EXECUTIONS)
        logs->terms[node->order] = (Term){.sum = logs->sum, .weight = weight};
}

static void add_log(Builder *b, const Term *term, Node *x) {
    ir_add_to(b, term->sum->copy, NULL,
              ir_multiply(b, ir_unary(b, OP_LOG, x), ir_real(b, term->weight)));
}

static void multiply_in(Builder *b, const Term *term, const Node *old) {
    Var *product = term->product;
    Node *factor =
        old->op == OP_LOG ? old->args[0]->copy : ir_add(b, old->args[0]->copy, ir_real(b, 1));
    Node *before = ir_load(b, product, NULL), *after = ir_multiply(b, before, factor);
    ir_store(b, product, NULL, after);
    Node *is_in_range =
        ir_binary(b, OP_AND, ir_binary(b, OP_LESS, after, ir_real(b, LARGEST_PRODUCT)),
                  ir_binary(b, OP_LESS, ir_real(b, 1 / LARGEST_PRODUCT), after));
    ir_open_if(b, ir_unary(b, OP_NOT, is_in_range))->is_rare = true;
    add_log(b, term, before);
    add_log(b, term, factor);
    ir_store(b, product, NULL, ir_real(b, 1));
    ir_close(b);
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Term *terms = ((Logs *)rewrite)->terms;
    Builder *b = &rewrite->build;
    if (terms[old->order].sum) {
        multiply_in(b, &terms[old->order], old);
        return ir_real(b, 0);
    }
    if (ir_owner(old))
        return rewrite_copy(rewrite, old);
    // A product lasts for the whole of a statement at the top.
    FOR_NESTED (node, b->routine, old)
        if (terms[node->order].sum)
            terms[node->order].product = ir_cell(b, TYPE_REAL, ir_real(b, 1));
    Node *copy = rewrite_copy(rewrite, old);
    FOR_NESTED (node, b->routine, old)
        if (terms[node->order].sum)
            add_log(b, &terms[node->order], ir_load(b, terms[node->order].product, NULL));
    return copy;
}

void ir_multiply_under_logs(Routine *routine) {
    g_autofree Term *terms = g_new0(Term, routine->nodes->len + 1);
    Logs logs = {{.visit = visit}, .terms = terms};
    ir_find_varying(routine);
    FOR_NODES (node, routine) {
        logs.sum = node->var;
        if (node->op == OP_ADD_TO && can_wait(node))
            ir_visit_terms(node->args[1], node->block, 1, note_term, &logs);
    }
    ir_rewrite(routine, &logs.rewrite);
}
