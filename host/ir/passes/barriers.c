// Puts a barrier wherever two members of a team could meet in a common array.
//
//     shared loop: a[i] = ...        shared loop: a[i] = ...
//     shared loop: use(a[j])    ->   team_sync(); shared loop: use(a[j])
//
// They could if two statements touch the array, one of them writes, and they are not both the
// leader's. Barriers go only between statements at the top, which every member reaches. The last
// one lets all members read the whole output.
#include <string.h>

#include "host/ir/passes/passes.h"

// Who has touched a common array since the last barrier.
typedef enum { BY_NOBODY, BY_LEADER, BY_MANY } Touch;

typedef struct {
    Touch read, written;
} Touches;

static bool meets(Touch before, Touch now) {
    return before != BY_NOBODY && MAX(before, now) == BY_MANY;
}

void ir_place_barriers(Routine *routine) {
    g_autofree Touches *touches = g_new0(Touches, routine->vars->len);
    Builder b = ir_builder(routine);
    FOR_CHILDREN (statement, routine->body) {
        const bool is_leaders = statement->op == OP_IF && statement->args[0]->op == OP_IS_LEADER;
        const Touch now = is_leaders ? BY_LEADER : BY_MANY;
        bool needs_barrier = false;
        FOR_NESTED (node, routine, statement) {
            if ((node->op != OP_LOAD && !is_write(node)) || !is_common(node->var))
                continue;
            const Touches before = touches[node->var->number];
            needs_barrier |=
                meets(before.written, now) || (is_write(node) && meets(before.read, now));
        }
        if (needs_barrier) {
            Node *barrier = ir_effect(&b, (Node){.op = OP_TEAM_SYNC});
            ir_unlink(barrier);
            ir_link(barrier, routine->body, statement);
            memset(touches, 0, routine->vars->len * sizeof *touches);
        }
        FOR_NESTED (node, routine, statement) {
            if (node->op != OP_LOAD && !is_write(node))
                continue;
            Touch *touch = is_write(node) ? &touches[node->var->number].written
                                          : &touches[node->var->number].read;
            *touch = MAX(*touch, now);
        }
    }
    ir_effect(&b, (Node){.op = OP_TEAM_SYNC});
    ir_survey(routine);
}
