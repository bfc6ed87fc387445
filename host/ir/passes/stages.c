// Cuts a very long block into stages, which pass their values on through memory.
//
//     a = exp(x)                a = exp(x); kept[0] = a
//     ... 5,000 nodes ...  ->   ... a fence after every 300 ...
//     b = a * y                 b = kept[0] * y
//
// In the gradient of thousands of statements, every value of the forward pass is alive when the
// reverse pass begins. A C compiler takes time quadratic in their number to give them registers,
// only to spill them all. A fence keeps it from seeing through `kept`, and then its time is linear.
//
// It runs last, since ir_simplify would undo it. Values are only copied, so nothing else changes.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum { LONG_BLOCK = 3000, STAGE_NODES = 300 };

typedef struct {
    int stage;    // From 1, if its block is cut.
    int seen_in;  // The stage in which its `copy` was last made.
    bool is_kept; // A later stage uses it.
    int64_t slot;
    Var *array;
} Staged;

typedef struct {
    Rewrite rewrite;
    Staged *of_node; // [order]
    bool for_team;
    Var *kept[2]; // [is_varying] For the block at hand. A load varies if its array does.
} Staging;

static void plan_block(Staged *of_node, const Routine *routine, const Block *block) {
    int count = 0;
    FOR_CHILDREN (statement, block)
        count++;
    if (count < LONG_BLOCK)
        return;
    count = 0;
    FOR_CHILDREN (statement, block) {
        const int stage = of_node[statement->order].stage = 1 + count++ / STAGE_NODES;
        FOR_NESTED (node, routine, statement) {
            FOR_ARGS (i, node) {
                const Node *arg = node->args[i];
                // An int that is data would lose its bounds.
                if (arg->block == block && (arg->is_varying || arg->type == TYPE_REAL))
                    of_node[arg->order].is_kept |= of_node[arg->order].stage < stage;
            }
        }
    }
}

// Loads what the statement takes from earlier stages.
static void fetch_args(Staging *staging, const Node *statement) {
    Builder *b = &staging->rewrite.build;
    const int stage = staging->of_node[statement->order].stage;
    FOR_NESTED (node, b->routine, statement) {
        FOR_ARGS (i, node) {
            Node *arg = node->args[i];
            Staged *staged = arg->block == statement->block ? &staging->of_node[arg->order] : NULL;
            if (!staged || !staged->array || staged->seen_in == stage)
                continue;
            staged->seen_in = stage;
            Node *loaded = ir_load(b, staged->array, ir_int(b, staged->slot));
            arg->copy = ir_convert(b, loaded, arg->type);
        }
    }
}

static void keep(Staging *staging, const Node *old, Node *value) {
    Builder *b = &staging->rewrite.build;
    Var **array = &staging->kept[old->is_varying];
    if (!*array || (*array)->declaration->block != b->block) {
        const Var prototype = {
            .kind = VAR_TAPE, .type = TYPE_REAL, .is_private = staging->for_team};
        *array = ir_declare_at(b, b->block, NULL, prototype);
    }
    Staged *staged = &staging->of_node[old->order];
    staged->array = *array;
    staged->slot = (*array)->size++;
    staged->seen_in = staged->stage;
    ir_store(b, *array, ir_int(b, staged->slot), value);
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Staging *staging = (Staging *)rewrite;
    const Staged *staged = &staging->of_node[old->order];
    if (staged->stage == 0)
        return rewrite_copy(rewrite, old);
    if (old->previous && staging->of_node[old->previous->order].stage < staged->stage) {
        ir_effect(&rewrite->build, (Node){.op = OP_POLL});
        ir_effect(&rewrite->build, (Node){.op = OP_FENCE});
    }
    fetch_args(staging, old);
    Node *copy = rewrite_copy(rewrite, old);
    if (staged->is_kept && !is_constant(copy))
        keep(staging, old, copy);
    return copy;
}

void ir_cut_into_stages(Routine *routine, bool for_team) {
    if (routine->nodes->len < LONG_BLOCK)
        return;
    g_autofree Staged *of_node = g_new0(Staged, routine->nodes->len);
    ir_find_varying(routine);
    FOR_NODES (node, routine)
        if (!node->previous)
            plan_block(of_node, routine, node->block);
    Staging staging = {{.visit = visit}, of_node, .for_team = for_team};
    ir_rewrite(routine, &staging.rewrite);
}
