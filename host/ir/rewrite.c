#include "host/ir/rewrite.h"

void rewrite_block(Rewrite *rewrite, Block *old) {
    old->copy = rewrite->build.block;
    FOR_CHILDREN (node, old)
        node->copy = rewrite->visit(rewrite, node);
}

void ir_rewrite(Routine *routine, Rewrite *rewrite) {
    Block *old = ir_restart(routine);
    rewrite->build.routine = routine;
    rewrite->build.block = routine->body;
    rewrite_block(rewrite, old);
    ir_survey(routine);
}

Node *rewrite_open_loop(Rewrite *rewrite, Node *old, Node *count) {
    Node *loop = ir_open_loop(&rewrite->build, count);
    loop->var = old->var ? old->var->copy : NULL;
    loop->high = MIN(loop->high, old->high);
    loop->is_shared = old->is_shared;
    loop->site = old->site;
    old->copy = loop;
    return loop;
}

static Node *copy_loop(Rewrite *rewrite, Node *old) {
    Node *count = old->args[0]->copy;
    if (count->high <= 0)
        return NULL;
    Node *loop = rewrite_open_loop(rewrite, old, count);
    rewrite_block(rewrite, old->body);
    ir_close(&rewrite->build);
    return loop;
}

static void copy_if(Rewrite *rewrite, Node *old) {
    Node *condition = old->args[0]->copy;
    if (is_constant(condition)) {
        rewrite_block(rewrite, condition->number ? old->body : old->otherwise);
        return;
    }
    ir_open_if(&rewrite->build, condition)->is_rare = old->is_rare;
    rewrite_block(rewrite, old->body);
    ir_else(&rewrite->build);
    rewrite_block(rewrite, old->otherwise);
    ir_close(&rewrite->build);
}

Node *rebuild_op(Builder *b, const Node *old, Node *const args[MAX_ARGS]) {
    return old->op == OP_CONVERT ? ir_convert(b, args[0], old->type)
                                 : ir_op(b, old->op, args[0], args[1], args[2]);
}

Node *rewrite_copy(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    Node *args[MAX_ARGS] = {0};
    FOR_ARGS (i, old)
        args[i] = old->args[i]->copy;
    switch (old->op) {
    case OP_DECLARE:
        old->var->copy = ir_declare_at(b, b->block, NULL, *old->var);
        old->var->copy->declaration->args[0] = args[0];
        return NULL;
    case OP_RESERVE:
        b->site = old->site;
        ir_reserve(b, old->var->copy, args[0]);
        return NULL;
    case OP_LOAD: return ir_load(b, old->var->copy, args[0]);
    case OP_STORE:
    case OP_ADD_TO: ir_write(b, old->op, old->var->copy, args[0], args[1]); return NULL;
    case OP_LOOP: return copy_loop(rewrite, old);
    case OP_IF: copy_if(rewrite, old); return NULL;
    case OP_CHECK: ir_check(b, old->site, args[0], args[1], args[2]); return NULL;
    case OP_INDEX: return ir_index(b, old->site, args[0], args[1]);
    case OP_PRINT:
    case OP_FENCE:
    case OP_POLL:
    case OP_IS_LEADER:
    case OP_TEAM_SUM:
    case OP_TEAM_FIRST:
    case OP_TEAM_SYNC:
    case OP_FIRST_ROW:
        return ir_effect(
            b, (Node){.op = old->op, .type = old->type, .site = old->site, .args = {args[0]}});
    default: return rebuild_op(b, old, args);
    }
}
