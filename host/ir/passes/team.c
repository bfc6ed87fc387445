// Shares a routine out over a team.
//
//     for n: { target += f(n); g[n] = h(n) }
//       ->  own = 0; for this member's n: { own += f(n); g[n] = h(n) }; target += team_sum(own)
//
// Every member holds all values and cells; arrays declared at the top are common to the team. A
// statement at the top is run in one of three ways: with its iterations shared out, if it is a loop
// whose iterations meet only in sums; by every member alike, if it writes to no common array; or
// else by the leader. After each, all members agree again on every cell.
//
// A trace shows which iterations touch which elements. It takes both arms of varying branches and
// counts a varying index as a meeting, so it can find too many meetings but never too few.
#include "host/ir/passes/nests.h"
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum {
    MIN_SHARED_COUNT = 8,
    SMALL_SUM = 64,     // Each member keeps its own copy of a sum this short, without more ado.
    LARGEST_SUM = 4096, // And of a longer one only if each element is added to many times.
    ADDS_PER_COPIED_ELEMENT = 256,
};

// What a shared loop does about a variable from outside that it writes to.
typedef enum {
    IN_PLACE, // No two iterations touch the same element.
    COPIED,   // Each member sums into its own copy, and the copies are added up afterwards.
    GATHERED, // Each addend gets its own slot, and then each element collects its slots.
} Method;

typedef struct {
    int32_t slot, element;
} Addend;

typedef struct {
    Var *var;
    const Node *loop;
    bool only_adds;
    bool collides;         // Two iterations may touch the same element.
    bool is_unpredictable; // An access that the trace shows may not happen, or not there.
    int32_t *toucher;      // [element] The iteration that touched it, from 1.
    GArray *addends;
    double slots; // One for each time that an access can run.
    Method method;
    Var *stand_in; // The copy, or the slots.
} Written;

typedef struct {
    Rewrite rewrite;
    Arena *arena;
    GPtrArray **written; // [order] Of Written, for each statement at the top.
    Written **target_of; // [order] For each access that the plan concerns.
    int64_t *first_slot; // [order]
} Team;

// --- Planning.

static bool could_share(const Node *statement) {
    return statement->op == OP_LOOP && !statement->var && statement->high + 1 >= MIN_SHARED_COUNT;
}

// A loop with a stop flag, or the reverse of one.
static bool may_end_early(const Node *node) {
    const Node *count = node->args[0];
    return node->op == OP_LOOP && (node->var || (count->op == OP_LOAD && is_local(count->var)));
}

static bool is_unpredictable(const Node *access) {
    for (const Node *owner = ir_owner(access); owner; owner = ir_owner(owner))
        if (owner->is_varying || may_end_early(owner))
            return true;
    return access->args[0]->is_varying;
}

static void watch_accesses(Team *team, Written *written, const GPtrArray *accesses, bool *is_root) {
    const Var *var = written->var;
    // A cell, or a short sum with fewer elements than iterations, needs no trace.
    const bool is_decided = var->is_cell || (written->only_adds && var->size <= SMALL_SUM &&
                                             written->loop->high >= (double)var->size);
    written->collides |= is_decided;
    FOR_ACCESSES (access, accesses, written->loop) {
        team->target_of[access->order] = written;
        team->first_slot[access->order] = (int64_t)MIN(written->slots, INT32_MAX);
        written->slots += nest_size(access, NULL);
        if (is_decided)
            continue;
        written->is_unpredictable |= is_unpredictable(access);
        written->collides |= access->args[0]->is_varying;
        is_root[access->order] = !access->args[0]->is_varying;
    }
}

static void list_written(Team *team, const Routine *routine, const Node *statement, bool *is_root) {
    GPtrArray *list = team->written[statement->order] = arena_list(team->arena);
    FOR_NESTED (node, routine, statement) {
        Var *var = node->var;
        // Each variable from outside is listed once, at its last write.
        if (!is_write(node) || ir_last_until(var->writes, statement->end) != node ||
            is_declared_in(var, statement))
            continue;
        Written *written = ARENA_NEW(team->arena, Written, 1);
        *written = (Written){
            var, statement, .only_adds = var->type == TYPE_REAL && ir_only_adds_to(var, statement)};
        g_ptr_array_add(list, written);
        if (could_share(statement)) {
            watch_accesses(team, written, var->writes, is_root);
            watch_accesses(team, written, var->reads, is_root);
        }
    }
}

static void observe(void *context, Node *node, int varying_depth G_GNUC_UNUSED) {
    Team *team = context;
    Written *written = team->target_of[node->order];
    if (!written || written->var->is_cell || node->args[0]->is_varying)
        return;
    const double element = node->args[0]->value;
    if (!(element >= 0 && element < (double)written->var->size))
        return;
    if (!written->toucher) {
        written->toucher = ARENA_NEW(team->arena, int32_t, written->var->size);
        written->addends = arena_array(team->arena, sizeof(Addend));
    }
    int32_t *toucher = &written->toucher[(int64_t)element],
            iteration = (int32_t)written->loop->value + 1;
    written->collides |= *toucher != 0 && *toucher != iteration;
    *toucher = iteration;
    if (!written->only_adds ||
        written->slots > ADDS_PER_COPIED_ELEMENT * (double)MAX(written->var->size, LARGEST_SUM))
        return;
    const double slot = (double)team->first_slot[node->order] + nest_position(node, NULL);
    const Addend addend = {(int32_t)slot, (int32_t)element};
    g_array_append_val(written->addends, addend);
}

// Chooses a method for each variable that the statement writes; false if it cannot be shared.
static bool plan_sharing(const Team *team, const Node *statement) {
    const GPtrArray *list = team->written[statement->order];
    for (guint i = 0; i < list->len; i++) {
        Written *written = list->pdata[i];
        const double size = (double)written->var->size;
        const bool can_gather =
            !written->is_unpredictable && written->addends && written->addends->len > 0;
        const bool is_dense = size <= SMALL_SUM || written->slots > ADDS_PER_COPIED_ELEMENT * size;
        if (!written->collides)
            written->method = IN_PLACE;
        else if (written->only_adds && size <= LARGEST_SUM && (is_dense || !can_gather))
            written->method = COPIED;
        else if (written->only_adds && can_gather)
            written->method = GATHERED;
        else
            return false;
    }
    return could_share(statement);
}

// --- Building.

static Node *open_shared_loop(Builder *b, int64_t count) {
    Node *loop = ir_open_loop(b, ir_int(b, count));
    loop->is_shared = true;
    return loop;
}

static void open_leader_only(Builder *b) {
    ir_open_if(b, ir_effect(b, (Node){.op = OP_IS_LEADER, .type = TYPE_BOOL}));
}

static Node *over_team(Builder *b, Op op, Node *value) {
    return ir_effect(b, (Node){.op = op, .type = value->type, .args = {value}});
}

static void prepare(Builder *b, Written *written) {
    const Var *var = written->var;
    if (written->method == GATHERED) {
        written->stand_in = ir_array(b, TYPE_REAL, ir_int(b, (int64_t)written->slots));
    } else if (written->method == COPIED) {
        written->stand_in = ir_declare_at(
            b, b->block, NULL,
            (Var){
                .type = TYPE_REAL, .is_cell = var->is_cell, .size = var->size, .is_private = true});
        if (!var->is_cell)
            ir_fill(b, written->stand_in, ir_int(b, var->size), ir_real(b, 0));
    }
}

static void add_up_copies(Builder *b, const Written *written) {
    const bool is_cell = written->var->is_cell;
    Node *index = is_cell ? NULL : ir_open_loop(b, ir_int(b, written->var->size));
    Node *sum = over_team(b, OP_TEAM_SUM, ir_load(b, written->stand_in, index));
    if (!is_cell)
        open_leader_only(b);
    ir_add_to(b, written->var->copy, index, sum);
    if (!is_cell) {
        ir_close(b);
        ir_close(b);
    }
}

static void gather_slots(Builder *b, const Written *written) {
    // A counting sort lists the slots of each element together.
    const int64_t size = written->var->size, count = written->addends->len;
    const Addend *addends = (const Addend *)written->addends->data;
    double *starts = ARENA_NEW(b->routine->arena, double, size + 2);
    double *slots = ARENA_NEW(b->routine->arena, double, count);
    for (int64_t i = 0; i < count; i++)
        starts[addends[i].element + 2]++;
    for (int64_t i = 2; i < size + 2; i++)
        starts[i] += starts[i - 1];
    for (int64_t i = 0; i < count; i++)
        slots[(int64_t)starts[addends[i].element + 1]++] = addends[i].slot;
    Var *start_of = ir_data_new(b->routine, TYPE_INT, starts, size + 1);
    Var *slot_of = ir_data_new(b->routine, TYPE_INT, slots, count);

    Node *element = open_shared_loop(b, size), *start = ir_load(b, start_of, element);
    Var *sum = ir_cell(b, TYPE_REAL, ir_real(b, 0));
    Node *k = ir_open_loop(
        b, ir_subtract(b, ir_load(b, start_of, ir_add(b, element, ir_int(b, 1))), start));
    ir_add_to(b, sum, NULL,
              ir_load(b, written->stand_in, ir_load(b, slot_of, ir_add(b, start, k))));
    ir_close(b);
    ir_add_to(b, written->var->copy, element, ir_load(b, sum, NULL));
    ir_close(b);
}

static void share(Team *team, Node *loop) {
    Builder *b = &team->rewrite.build;
    const GPtrArray *list = team->written[loop->order];
    for (guint i = 0; i < list->len; i++)
        prepare(b, list->pdata[i]);
    loop->is_shared = true;
    rewrite_copy(&team->rewrite, loop);
    for (guint i = 0; i < list->len; i++) {
        const Written *written = list->pdata[i];
        if (written->method == COPIED)
            add_up_copies(b, written);
        else if (written->method == GATHERED)
            gather_slots(b, written);
    }
}

static void leave_to_leader(Team *team, Node *statement) {
    Builder *b = &team->rewrite.build;
    const GPtrArray *list = team->written[statement->order];
    // The target cannot be loaded, so the leader's share of it is summed apart.
    for (guint i = 0; i < list->len; i++) {
        Written *written = list->pdata[i];
        written->method = written->var->kind == VAR_TARGET ? COPIED : IN_PLACE;
        prepare(b, written);
        FOR_ACCESSES (write, written->var->writes, statement)
            team->target_of[write->order] = written;
    }
    open_leader_only(b);
    rewrite_copy(&team->rewrite, statement);
    ir_close(b);
    for (guint i = 0; i < list->len; i++) {
        const Written *written = list->pdata[i];
        Var *var = written->var->copy;
        if (written->method == COPIED)
            add_up_copies(b, written);
        else if (var->is_cell)
            ir_store(b, var, NULL, over_team(b, OP_TEAM_FIRST, ir_load(b, var, NULL)));
    }
}

static Node *visit_nested(Team *team, Node *old) {
    Builder *b = &team->rewrite.build;
    const Written *written = team->target_of[old->order];
    if (old->op == OP_DECLARE)
        old->var->is_private = true;
    if (!written || !written->stand_in)
        return rewrite_copy(&team->rewrite, old);
    if (written->method == COPIED)
        ir_add_to(b, written->stand_in, old->args[0]->copy, old->args[1]->copy);
    else
        ir_store(b, written->stand_in,
                 ir_add(b, nest_index(b, old, NULL), ir_int(b, team->first_slot[old->order])),
                 old->args[1]->copy);
    return NULL;
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Team *team = (Team *)rewrite;
    if (ir_owner(old))
        return visit_nested(team, old);
    if (plan_sharing(team, old)) {
        share(team, old);
        return NULL;
    }
    const GPtrArray *list = team->written[old->order];
    for (guint i = 0; i < list->len; i++) {
        if (is_common(((const Written *)list->pdata[i])->var)) {
            leave_to_leader(team, old);
            return NULL;
        }
    }
    return rewrite_copy(rewrite, old);
}

kc_status ir_form_team(Routine *routine, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    const guint nodes = routine->nodes->len;
    Team team = {
        .rewrite = {.visit = visit},
        .arena = arena,
        .written = ARENA_NEW(arena, GPtrArray *, nodes),
        .target_of = ARENA_NEW(arena, Written *, nodes),
        .first_slot = ARENA_NEW(arena, int64_t, nodes),
    };
    ir_find_varying(routine);
    bool *is_root = ARENA_NEW(arena, bool, nodes);
    FOR_CHILDREN (statement, routine->body)
        list_written(&team, routine, statement, is_root);
    TRY(ir_trace(routine, is_root, (Observer){.context = &team, .after = observe}, error));
    ir_rewrite(routine, &team.rewrite);
    return KC_OK;
}
