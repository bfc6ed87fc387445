#include "host/ir/passes/degrees.h"

#include "host/ir/passes/passes.h"

typedef struct {
    Degrees *degrees;
    const Routine *routine;
    const Node *loop;
    bool has_demoted;
} Search;

Degrees degrees_new(Arena *arena, const Routine *routine) {
    const guint nodes = routine->nodes->len;
    return (Degrees){ARENA_NEW(arena, bool, nodes), ARENA_NEW(arena, bool, nodes),
                     ARENA_NEW(arena, int, nodes), ARENA_NEW(arena, int, routine->vars->len), 0};
}

int degree_of(const Degrees *degrees, const Node *node, const Node *loop) {
    return is_within(node, loop) ? degrees->of_node[node->order] : 0;
}

// Whether the loop's only effect is to add to sums that its iterations could share.
static bool only_sums(const Routine *routine, const Node *loop) {
    FOR_NESTED (node, routine, loop) {
        const Var *var = node->var;
        if (!var)
            continue;
        if (is_declared_in(var, loop)) {
            // A varying index may pick any of the row's data in the array, which no key holds.
            if (node->is_varying && !var->is_varying && node->op == OP_LOAD)
                return false;
            continue;
        }
        if (is_write(node) &&
            !(var->is_varying && var->type == TYPE_REAL && ir_only_adds_to(var, loop)))
            return false;
        // An iteration that has an element to itself is like no other.
        if (var->is_varying && node->op != OP_LOOP && ir_stride(node->args[0], loop) != 0)
            return false;
    }
    return true;
}

// Whether the node has the same number of values in every row, as a feature must.
static bool runs_regularly(const Node *node, const Node *loop) {
    for (const Node *inner = ir_loop_around(node); inner != loop; inner = ir_loop_around(inner))
        if (!is_plain_loop(inner))
            return false;
    return true;
}

// Marks the data that differs between iterations and that varying code, or control, uses.
static void find_inputs(Degrees *degrees, const Routine *routine, const Node *loop) {
    g_autofree bool *differs = g_new0(bool, routine->nodes->len);
    FOR_NESTED (node, routine, loop) {
        differs[node->order] =
            node == loop || (node->op == OP_LOAD && is_declared_in(node->var, loop));
        FOR_ARGS (i, node) {
            const Node *arg = node->args[i];
            if (!is_within(arg, loop) || !differs[arg->order])
                continue;
            differs[node->order] = true;
            if (arg->is_varying ||
                !(node->is_varying || node->body || node->op == OP_CHECK || node->op == OP_INDEX))
                continue;
            const bool is_feature = arg->type == TYPE_REAL && runs_regularly(arg, loop);
            (is_feature ? degrees->is_feature : degrees->is_key)[arg->order] = true;
        }
    }
}

// Moves every feature that the value depends on into the key.
static void demote(Search *search, const Node *node) {
    Degrees *degrees = search->degrees;
    if (degree_of(degrees, node, search->loop) == 0)
        return;
    degrees->of_node[node->order] = 0;
    search->has_demoted = true;
    if (degrees->is_feature[node->order]) {
        degrees->is_feature[node->order] = false;
        degrees->is_key[node->order] = true;
        return;
    }
    FOR_ARGS (i, node)
        demote(search, node->args[i]);
    if (node->op == OP_LOAD && degrees->of_var[node->var->number] > 0) {
        degrees->of_var[node->var->number] = 0;
        FOR_ACCESSES (write, node->var->writes, search->loop)
            FOR_ARGS (i, write)
                demote(search, write->args[i]);
    }
}

static int product_degree(Search *search, const Node *x, const Node *y) {
    const int first = degree_of(search->degrees, x, search->loop),
              second = degree_of(search->degrees, y, search->loop);
    if (first + second <= 2)
        return first + second;
    demote(search, first < second ? x : y); // Often a weight, with few values.
    return 0;
}

static int node_degree(Search *search, const Node *node) {
    Degrees *degrees = search->degrees;
    if (!node->is_varying)
        return degrees->is_feature[node->order];
    int highest = 0;
    FOR_ARGS (i, node)
        highest = MAX(highest, degree_of(degrees, node->args[i], search->loop));
    switch (node->op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
    case OP_SELECT:
    case OP_DECLARE:
    case OP_STORE:
    case OP_ADD_TO: return highest;
    case OP_MULTIPLY: return product_degree(search, node->args[0], node->args[1]);
    case OP_LOAD:
        return is_declared_in(node->var, search->loop) ? degrees->of_var[node->var->number] : 0;
    default: // No polynomial.
        FOR_ARGS (i, node)
            demote(search, node->args[i]);
        return 0;
    }
}

// Raises the degrees until they hold, or a feature is demoted. Returns whether one was.
static bool settle(Search *search) {
    Degrees *degrees = search->degrees;
    FOR_NESTED (node, search->routine, search->loop)
        if (node->op == OP_DECLARE)
            degrees->of_var[node->var->number] = 0;
    search->has_demoted = false;
    for (bool has_risen = true; has_risen && !search->has_demoted;) {
        has_risen = false;
        degrees->highest = 1;
        FOR_NESTED (node, search->routine, search->loop) {
            const int degree = degrees->of_node[node->order] = node_degree(search, node);
            if (!is_write(node) && node->op != OP_DECLARE)
                continue;
            int *held = is_declared_in(node->var, search->loop)
                            ? &degrees->of_var[node->var->number]
                            : &degrees->highest;
            has_risen |= held != &degrees->highest && degree > *held;
            *held = MAX(*held, degree);
        }
    }
    return search->has_demoted;
}

bool find_degrees(Degrees *degrees, const Routine *routine, const Node *loop) {
    if (!only_sums(routine, loop))
        return false;
    find_inputs(degrees, routine, loop);
    Search search = {degrees, routine, loop, false};
    while (settle(&search))
        continue;
    return !degrees->is_key[loop->order];
}
