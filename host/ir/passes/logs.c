// Turns a sum of logarithms into the logarithm of a product: a multiplication for each term, where
// the logarithm was a third of the work of a logistic likelihood or a mixture.
//
// A product that is about to leave the range of doubles is added to the target and begun again.
// So is one that meets zero, a negative number, infinity or NaN, which keeps their meaning.
#include <math.h>

#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum { LEAST_EXECUTIONS = 8 };

static const double LARGEST_PRODUCT = 1e280;
// Each factor brings an error of 1e-16 times its weight, even where the logarithm is far smaller,
// as in 1e17 * log1p(x / 1e17).
static const double LARGEST_WEIGHT = 1e4;

typedef struct {
    Rewrite rewrite;
    double *weights; // [order] A logarithm's multiple in the target, or 0.
    Var **products;  // [order]
} Logs;

static void note_term(void *context, const Node *term, double weight) {
    if ((term->op == OP_LOG || term->op == OP_LOG1P) && term->is_varying &&
        fabs(weight) <= LARGEST_WEIGHT && ir_executions(term) >= LEAST_EXECUTIONS)
        ((Logs *)context)->weights[term->order] = weight;
}

static void add_log(Builder *b, double weight, Node *x) {
    ir_add_to(b, b->routine->target, NULL,
              ir_multiply(b, ir_unary(b, OP_LOG, x), ir_real(b, weight)));
}

static void multiply_in(Logs *logs, const Node *old) {
    Builder *b = &logs->rewrite.build;
    Var *product = logs->products[old->order];
    Node *factor =
        old->op == OP_LOG ? old->args[0]->copy : ir_add(b, old->args[0]->copy, ir_real(b, 1));
    Node *before = ir_load(b, product, NULL), *after = ir_multiply(b, before, factor);
    ir_store(b, product, NULL, after);
    Node *is_in_range =
        ir_binary(b, OP_AND, ir_binary(b, OP_LESS, after, ir_real(b, LARGEST_PRODUCT)),
                  ir_binary(b, OP_LESS, ir_real(b, 1 / LARGEST_PRODUCT), after));
    ir_open_if(b, ir_unary(b, OP_NOT, is_in_range))->is_rare = true;
    add_log(b, logs->weights[old->order], before);
    add_log(b, logs->weights[old->order], factor);
    ir_store(b, product, NULL, ir_real(b, 1));
    ir_close(b);
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Logs *logs = (Logs *)rewrite;
    Builder *b = &rewrite->build;
    if (logs->weights[old->order] != 0) {
        multiply_in(logs, old);
        return ir_real(b, 0);
    }
    if (ir_owner(old))
        return rewrite_copy(rewrite, old);
    FOR_NESTED (node, b->routine, old)
        if (logs->weights[node->order] != 0)
            logs->products[node->order] = ir_cell(b, TYPE_REAL, ir_real(b, 1));
    Node *copy = rewrite_copy(rewrite, old);
    FOR_NESTED (node, b->routine, old)
        if (logs->weights[node->order] != 0)
            add_log(b, logs->weights[node->order], ir_load(b, logs->products[node->order], NULL));
    return copy;
}

void ir_multiply_under_logs(Routine *routine) {
    g_autofree double *weights = g_new0(double, routine->nodes->len + 1);
    g_autofree Var **products = g_new0(Var *, routine->nodes->len + 1);
    Logs logs = {{.visit = visit}, weights, products};
    ir_find_varying(routine);
    FOR_NODES (node, routine)
        if (node->op == OP_ADD_TO && node->var == routine->target)
            ir_visit_terms(node->args[1], node->block, 1, note_term, &logs);
    ir_rewrite(routine, &logs.rewrite);
}
