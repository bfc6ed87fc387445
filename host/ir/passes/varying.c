// Tells data from what varies between chains, and gives every loop a count that is data.
//
//     for i < n         for 0 .. the bound on n, until stop
//       body(i)    ->     if (k < n) { body(k); k += 1 } else stop = 1
//
// A value varies if an arg does, and a variable if any write to it has a varying index or value or
// is under a varying branch. All lanes then go round a loop together, and a mask holds back those
// that have finished.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

bool ir_is_masked(const Node *write) {
    const Var *var = write->var;
    const Block *home = var->declaration ? var->declaration->block : NULL;
    for (const Node *node = write;
         var->kind != VAR_TAPE && node->block != home && ir_owner(node);) {
        node = ir_owner(node);
        if (node->is_varying)
            return true;
    }
    return false;
}

static bool varies(const Node *node) {
    if (op_is_random(node->op) || node->op == OP_TEAM_SUM)
        return true;
    if (node->op == OP_CHECK) // The other args are only for the message.
        return node->args[0]->is_varying;
    FOR_ARGS (i, node)
        if (node->args[i]->is_varying)
            return true;
    if (node->op == OP_LOOP || node->op == OP_RESERVE || !node->var)
        return false;
    return node->var->is_varying || (is_write(node) && ir_is_masked(node));
}

void ir_find_varying(Routine *routine) {
    for (guint i = 0; i < routine->vars->len; i++) {
        Var *var = routine->vars->pdata[i];
        var->is_varying = !is_local(var) && var->kind != VAR_DATA;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_NODES (node, routine) {
            node->is_varying = varies(node);
            if (node->is_varying && (is_write(node) || node->op == OP_DECLARE)) {
                has_changed |= !node->var->is_varying;
                node->var->is_varying = true;
            }
        }
    }
}

static Node *open_if_varying(Rewrite *rewrite, Node *old) {
    if (old->op != OP_LOOP || !old->is_varying)
        return rewrite_copy(rewrite, old);
    Builder *b = &rewrite->build;
    Node *count = old->args[0]->copy;
    Var *stop = ir_cell(b, TYPE_INT, ir_int(b, 0)), *counter = ir_cell(b, TYPE_INT, ir_int(b, 0));
    const bool is_bounded = count->high < OPEN_COUNT;
    Node *loop = ir_open_loop(b, ir_int(b, is_bounded ? (int64_t)count->high : OPEN_COUNT));
    loop->var = stop;
    loop->site = old->site;
    old->copy = ir_load(b, counter, NULL);
    ir_open_if(b, ir_binary(b, OP_LESS, old->copy, count));
    rewrite_block(rewrite, old->body);
    ir_add_to(b, counter, NULL, ir_int(b, 1));
    ir_else(b);
    ir_store(b, stop, NULL, ir_int(b, 1));
    ir_close(b);
    ir_close(b);
    return NULL;
}

void ir_open_varying_loops(Routine *routine) {
    ir_find_varying(routine);
    ir_rewrite(routine, &(Rewrite){.visit = open_if_varying});
}
