// Sinks sums into the target. A loop that adds only to the target knows its adjoint as it runs, so
// it gives its value and gradient in one pass, with no tape.
//
//     s = 0
//     for i: s += f(i)     ->   for i: target += -0.5 * f(i)
//     target += -0.5 * s
//
// The cell must only be added to, and be read once, when it is finished, in the block that declares
// it. That read must reach the target through sums and constant multiples that nothing else uses.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

typedef struct {
    Rewrite rewrite;
    double *weights; // [var] Its multiple in the target, if it is sunk; else 0.
} Sinking;

// Whether the cell is a sum that is finished when `load` reads it, and that nothing else reads.
static bool is_finished_sum(const Node *load) {
    const Var *var = load->var;
    if (var->kind != VAR_LOCAL || !var->is_cell || var->reads->len != 1 ||
        var->declaration->block != load->block || !ir_reads_final_value(load))
        return false;
    for (guint i = 1; i < var->writes->len; i++)
        if (((const Node *)var->writes->pdata[i])->op != OP_ADD_TO)
            return false;
    return true;
}

void ir_visit_terms(const Node *sum, const Block *block, double weight, TermVisitor *visit,
                    void *context) {
    if (sum->block != block || sum->uses != 1 || sum->type != TYPE_REAL)
        return;
    const Node *x = sum->args[0], *y = sum->args[1];
    if (sum->op == OP_ADD || sum->op == OP_SUBTRACT) {
        ir_visit_terms(x, block, weight, visit, context);
        ir_visit_terms(y, block, sum->op == OP_ADD ? weight : -weight, visit, context);
    } else if (sum->op == OP_NEGATE) {
        ir_visit_terms(x, block, -weight, visit, context);
    } else if (sum->op == OP_MULTIPLY && is_constant(y) && isfinite(y->number)) {
        ir_visit_terms(x, block, weight * y->number, visit, context);
    } else {
        visit(context, sum, weight);
    }
}

static void note_term(void *context, const Node *term, double weight) {
    if (term->op == OP_LOAD && is_finished_sum(term))
        ((Sinking *)context)->weights[term->var->number] = weight;
}

static Node *added_value(const Node *node) {
    return node->op == OP_ADD_TO ? node->args[1] : node->op == OP_DECLARE ? node->args[0] : NULL;
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    const double weight = old->var ? ((Sinking *)rewrite)->weights[old->var->number] : 0;
    if (weight == 0)
        return rewrite_copy(rewrite, old);
    if (old->op == OP_LOAD)
        return ir_real(b, 0);
    ir_add_to(b, b->routine->target, NULL,
              ir_multiply(b, added_value(old)->copy, ir_real(b, weight)));
    return NULL;
}

void ir_sink_sums(Routine *routine) {
    g_autofree double *weights = g_new0(double, routine->vars->len);
    Sinking sinking = {{.visit = visit}, weights};
    weights[routine->target->number] = 1;
    for (guint order = routine->nodes->len; order-- > 0;) {
        const Node *node = routine->nodes->pdata[order];
        if (added_value(node) && weights[node->var->number] != 0)
            ir_visit_terms(added_value(node), node->block, weights[node->var->number], note_term,
                           &sinking);
    }
    ir_rewrite(routine, &sinking.rewrite);
}
