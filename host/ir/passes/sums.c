// Sinks sums into the target. A loop that adds only to the target knows its adjoint as it runs, so
// it gives its value and gradient in one pass, with no tape.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

typedef struct {
    Rewrite rewrite;
    double *weights; // [var] Its multiple in the target, if it is sunk; else 0.
} Sinking;

// Whether the cell is a sum that is finished when `load` reads it, and that nothing else reads.
static bool is_finished_sum(const Node *load, const Block *block) {
    const Var *var = load->var;
    if (var->kind != VAR_LOCAL || !var->is_cell || var->reads->len != 1 ||
        var->declaration->block != block || !ir_reads_final_value(load))
        return false;
    for (guint i = 1; i < var->writes->len; i++)
        if (((const Node *)var->writes->pdata[i])->op != OP_ADD_TO)
            return false;
    return true;
}

// Follows a term of the target back through the additions and scalings that only it uses.
static void follow(Sinking *sinking, const Node *term, const Block *block, double weight) {
    if (term->block != block || term->uses != 1 || term->type != TYPE_REAL)
        return;
    const Node *x = term->args[0], *y = term->args[1];
    if (term->op == OP_ADD || term->op == OP_SUBTRACT) {
        follow(sinking, x, block, weight);
        follow(sinking, y, block, term->op == OP_ADD ? weight : -weight);
    } else if (term->op == OP_NEGATE) {
        follow(sinking, x, block, -weight);
    } else if (term->op == OP_MULTIPLY && is_constant(y) && isfinite(y->number)) {
        follow(sinking, x, block, weight * y->number);
    } else if (term->op == OP_LOAD && is_finished_sum(term, block)) {
        sinking->weights[term->var->number] = weight;
    }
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
            follow(&sinking, added_value(node), node->block, weights[node->var->number]);
    }
    ir_rewrite(routine, &sinking.rewrite);
}
