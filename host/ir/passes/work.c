// Estimates of work, for decisions that affect speed only.
#include "host/ir/passes/passes.h"

double ir_executions(const Node *node) {
    double executions = 1;
    for (const Node *owner = ir_owner(node); owner; owner = ir_owner(owner))
        executions *= owner->is_rare ? 1e-9 : 1;
    for (const Node *loop = ir_loop_around(node); loop; loop = ir_loop_around(loop)) {
        const double most = loop->high + 1;
        executions *= loop->var                    ? MIN(most, 20)
                      : is_constant(loop->args[0]) ? most
                                                   : (most + 1) / 2;
    }
    return executions;
}

double ir_work(const Routine *routine, const Node *outer) {
    double work = 0;
    FOR_NESTED (node, routine, outer)
        if (node->type == TYPE_REAL || is_write(node))
            work += MAX(op_info(node->op)->cost, 1) * ir_executions(node);
    return work;
}
