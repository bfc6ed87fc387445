// Specialises a routine to its data.
//
//     for n: target += lgamma(y[n] + 1) * x   ->   for n: target += table[n] * x
//
// One trace runs all that depends on data alone. It proves indices and checks, finds the largest
// size of each array and count of each loop, and records each data value that varying code uses in
// a table, with an entry for each iteration of the loops around it. Loads from those tables then
// replace the values, and the code that computed them is dead.
//
// The trace takes both arms of every varying branch, and a varying loop to its bound, so it sees
// all that any chain could do. A `while` has no bound, but it needs none: whatever its iterations
// pass on is written under its varying condition, and so is not data.
#include <inttypes.h>

#include "host/ir/passes/flow.h"
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

// A value with more entries than this is left to be computed by the kernel.
enum { MAX_TABLE_ENTRIES = 1 << 24 };

typedef struct {
    GArray *entries; // Of doubles, by position. NULL if it is not kept, or grew too long.
    double first;
    bool is_recorded, is_mixed; // It has any entry; two that differ.
} Table;

// A position numbers the iterations of a loop through the whole call. Where the count is not
// constant, `starts` gives the position at which each run of the loop begins.
typedef struct {
    Table values; // For a loop, its counts.
    Table starts;
    int64_t position, total; // Of this iteration; of the iterations in all earlier runs.
    int64_t run_length, longest_run;
    Node *position_node;
    bool may_fail;
} Facts;

typedef struct {
    Arena *arena;
    Facts *facts; // [order]
    Flows *flows;
} Trace;

// --- The trace.

static void start_table(Table *table, Arena *arena) {
    if (!table->entries)
        table->entries = arena_array(arena, sizeof(double));
}

static void record(Table *table, int64_t position, double value) {
    if (position >= MAX_TABLE_ENTRIES)
        table->entries = NULL;
    if (!table->entries)
        return;
    if (position >= table->entries->len)
        g_array_set_size(table->entries, (guint)position + 1);
    g_array_index(table->entries, double, position) = value;
    table->first = table->is_recorded ? table->first : value;
    table->is_recorded = true;
    table->is_mixed |= value != table->first;
}

static bool has_data_stop(const Node *loop) { return loop->var && !loop->var->is_varying; }

// All data in such a loop is the same in every iteration, so it adds nothing to a position.
static bool is_open_and_varying(const Node *loop) {
    return loop->var && loop->var->is_varying && is_number(loop->args[0], OPEN_COUNT);
}

static bool is_ragged(const Node *loop) {
    return !is_constant(loop->args[0]) || has_data_stop(loop);
}

static int64_t position_of(const Trace *trace, const Node *node) {
    const Node *loop = ir_loop_around(node);
    return loop ? trace->facts[loop->order].position : 0;
}

static void before_iteration(void *context, Node *loop) {
    Trace *trace = context;
    Facts *facts = &trace->facts[loop->order];
    const int64_t outer = MIN(position_of(trace, loop), MAX_TABLE_ENTRIES);
    facts->position = is_open_and_varying(loop) ? outer
                      : is_ragged(loop)
                          ? facts->total + facts->run_length
                          : outer * (int64_t)loop->args[0]->number + facts->run_length;
    if (outer == MAX_TABLE_ENTRIES)
        facts->position = outer; // Past any table, and kept from overflowing.
    facts->run_length++;
    flows_begin_iteration(trace->flows, loop);
}

static void after(void *context, Node *node, int varying_depth) {
    Trace *trace = context;
    Facts *facts = &trace->facts[node->order];
    flows_observe(trace->flows, node, varying_depth);
    if (node->op == OP_LOOP) {
        record(&facts->values, position_of(trace, node), (double)facts->run_length);
        record(&facts->starts, position_of(trace, node), (double)facts->total);
        facts->longest_run = MAX(facts->longest_run, facts->run_length);
        facts->total += facts->run_length;
        facts->run_length = 0;
    } else if (facts->values.entries) {
        record(&facts->values, position_of(trace, node), node->value);
    }
}

static void may_fail(void *context, Node *check) {
    ((Trace *)context)->facts[check->order].may_fail = true;
}

// --- Choosing what to record.

// Whether the load reads the finished contents of a data array, which can be kept as they are.
static bool reads_finished_data(const Node *load) {
    const Var *var = load->var;
    return var->kind == VAR_DATA || (!var->is_varying && !var->is_cell &&
                                     !ir_owner(var->declaration) && ir_reads_final_value(load));
}

// Whether a few int operations on loops' counters give the value.
static bool is_counting(const Node *node, int depth) {
    if (is_constant(node) || node->op == OP_LOOP)
        return true;
    if (!op_is_pure(node->op) || node->type == TYPE_REAL || depth == 0)
        return false;
    FOR_ARGS (i, node)
        if (!is_counting(node->args[i], depth - 1))
            return false;
    return true;
}

// Whether the kernel does better to compute the data value from its args than to look it up.
static bool is_cheap(const Node *node) {
    if (node->op == OP_INDEX)
        return true;
    if (!ir_loop_around(node) && node->type != TYPE_REAL) // It becomes a constant.
        return false;
    if (node->op == OP_LOAD)
        return reads_finished_data(node);
    return node->type == TYPE_INT ? node->op != OP_CONVERT : is_counting(node, 4);
}

// Sees to it that the kernel can have the data value: from a table, or from its args.
static void want(Trace *trace, bool *is_root, bool *is_wanted, Node *node) {
    if (node->is_varying || is_constant(node) || node->op == OP_LOOP || is_wanted[node->order])
        return;
    is_wanted[node->order] = true;
    if (is_cheap(node)) {
        FOR_ARGS (i, node)
            want(trace, is_root, is_wanted, node->args[i]);
    } else {
        start_table(&trace->facts[node->order].values, trace->arena);
        is_root[node->order] = true;
    }
}

static void plan_node(Trace *trace, bool *is_root, Node *node) {
    if (node->op == OP_LOOP && is_ragged(node)) {
        start_table(&trace->facts[node->order].starts, trace->arena);
        if (has_data_stop(node))
            start_table(&trace->facts[node->order].values, trace->arena);
        is_root[node->order] = true;
    }
    if (node->op == OP_LOAD && is_local(node->var) && reads_finished_data(node))
        is_root[node->var->declaration->order] = true;
    if (node->op == OP_CHECK || node->op == OP_INDEX || node->op == OP_PRINT ||
        node->op == OP_RESERVE)
        is_root[node->order] |= !node->is_varying;
}

static kc_status run_trace(Trace *trace, Routine *routine, kc_error *error) {
    bool *is_root = ARENA_NEW(trace->arena, bool, routine->nodes->len);
    bool *is_wanted = ARENA_NEW(trace->arena, bool, routine->nodes->len);
    trace->flows = flows_new(trace->arena, routine, is_root);
    FOR_NODES (node, routine) {
        plan_node(trace, is_root, node);
        if (!node->is_varying || node->op == OP_PRINT)
            continue;
        FOR_ARGS (i, node)
            if (i == 0 || node->op != OP_CHECK)
                want(trace, is_root, is_wanted, node->args[i]);
        for (Node *owner = ir_owner(node); owner; owner = ir_owner(owner))
            want(trace, is_root, is_wanted, owner->args[0]);
    }
    return ir_trace(routine, is_root, (Observer){trace, after, before_iteration, may_fail}, error);
}

// --- The residual routine: what is left for the kernel to do.

typedef struct {
    Rewrite rewrite;
    Facts *facts;
    Var **finished; // [var] The data that a local array has become.
    Limits limits;
} Residual;

// A table may be short, if its node seldom runs, although the loops around it run too long for the
// kernel to be told its position.
static bool has_table(const Residual *residual, const Node *node) {
    if (!residual->facts[node->order].values.entries)
        return false;
    for (const Node *loop = ir_loop_around(node); loop; loop = ir_loop_around(loop))
        if (is_ragged(loop) && !residual->facts[loop->order].starts.entries)
            return false;
    return true;
}

static Node *look_up(Residual *residual, const Table *table, ScalarType type, const Node *node);

// The code for position_of(), which is built once for each loop.
static Node *position_node(Residual *residual, const Node *node) {
    Builder *b = &residual->rewrite.build;
    const Node *loop = ir_loop_around(node);
    if (!loop)
        return ir_int(b, 0);
    if (is_open_and_varying(loop))
        return position_node(residual, loop);
    Facts *facts = &residual->facts[loop->order];
    if (!facts->position_node) {
        Block *here = b->block;
        b->block = loop->block->copy;
        Node *start = is_ragged(loop)
                          ? look_up(residual, &facts->starts, TYPE_INT, loop)
                          : ir_multiply(b, position_node(residual, loop), loop->args[0]);
        b->block = loop->body->copy;
        facts->position_node = ir_add(b, start, loop->copy);
        b->block = here;
    }
    return facts->position_node;
}

// Reals stay in a table even if all are equal, so that new values reuse the compiled kernel.
static Node *look_up(Residual *residual, const Table *table, ScalarType type, const Node *node) {
    Builder *b = &residual->rewrite.build;
    if (!table->is_recorded || (type != TYPE_REAL && !table->is_mixed))
        return ir_constant(b, type, table->first);
    const GArray *entries = table->entries;
    double *values = arena_copy(b->routine->arena, entries->data, entries->len, sizeof(double));
    Var *data = ir_data_new(b->routine, MAX(type, TYPE_INT), values, entries->len);
    return ir_convert(b, ir_load(b, data, position_node(residual, node)), type);
}

static void check_limit(Builder *b, const Site *where, Node *holds, const char *message) {
    Site *site = ARENA_NEW(b->routine->arena, Site, 1);
    *site = (Site){.at = where->at, .message = message};
    ir_check(b, site, holds, NULL, NULL);
}

// A loop may walk a whole array, unless the loops around and in it would multiply its tapes.
static int64_t iteration_limit(const Residual *residual, const Node *loop) {
    double most_repeats = 1;
    FOR_NESTED (node, residual->rewrite.build.routine, loop) {
        double repeats = 1;
        for (const Node *other = ir_loop_around(node); other; other = ir_loop_around(other))
            repeats *= other == loop ? 1 : other->high + 1;
        most_repeats = MAX(most_repeats, repeats);
    }
    const Limits limits = residual->limits;
    return MAX(limits.iterations, (int64_t)((double)limits.size / most_repeats));
}

static void residual_loop(Residual *residual, Node *old) {
    Builder *b = &residual->rewrite.build;
    const Facts *facts = &residual->facts[old->order];
    const bool is_counted = has_table(residual, old), is_limited = is_open_and_varying(old);
    const int64_t limit = is_limited ? iteration_limit(residual, old) : 0;
    Node *count = is_counted   ? look_up(residual, &facts->values, TYPE_INT, old)
                  : is_limited ? ir_int(b, limit)
                               : old->args[0]->copy;
    Node *loop = rewrite_open_loop(&residual->rewrite, old, count);
    if (is_ragged(old))
        loop->high = MIN(loop->high, (double)MAX(facts->longest_run - 1, 0));
    if (is_counted)
        loop->var = NULL;
    rewrite_block(&residual->rewrite, old->body);
    ir_close(b);
    if (is_limited)
        check_limit(b, old->site, ir_load(b, loop->var, NULL),
                    arena_printf(b->routine->arena,
                                 "this loop reached its limit of %" PRId64 " iterations", limit));
}

static void residual_reserve(Residual *residual, const Node *old) {
    Builder *b = &residual->rewrite.build;
    const Var *var = old->var;
    check_limit(b, old->site, ir_binary(b, OP_AT_MOST, old->args[0]->copy, ir_int(b, var->size)),
                arena_printf(b->routine->arena,
                             "the size of %s varies, and so may be at most %" PRId64,
                             var->name ? var->name : "an intermediate result", var->size));
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Residual *residual = (Residual *)rewrite;
    Builder *b = &rewrite->build;
    const Facts *facts = &residual->facts[old->order];
    const bool is_proven = !old->is_varying && !facts->may_fail;
    Var *var = old->var;
    if (old->op == OP_LOOP) {
        residual_loop(residual, old);
        return old->copy;
    }
    if (has_table(residual, old))
        return look_up(residual, &facts->values, old->type, old);
    if (old->op == OP_INDEX && is_proven)
        return ir_subtract(b, old->args[0]->copy, ir_int(b, 1));
    if (old->op == OP_LOAD && is_local(var) && reads_finished_data(old)) {
        Var **data = &residual->finished[var->number];
        *data = *data ? *data : ir_data_new(b->routine, var->type, var->values, var->size);
        return ir_load(b, *data, old->args[0]->copy);
    }
    if (old->op == OP_CHECK && !is_proven)
        ir_check(b, old->site, old->args[0]->copy, NULL, NULL);
    if (old->op == OP_RESERVE && old->is_varying)
        residual_reserve(residual, old);
    if (old->op == OP_CHECK || old->op == OP_PRINT || old->op == OP_RESERVE)
        return NULL;
    return rewrite_copy(rewrite, old);
}

// Stan gives NaN for what was never set. Few arrays need that written out.
static Node *fill_if_read_unset(Rewrite *rewrite, Node *old) {
    Node *copy = rewrite_copy(rewrite, old);
    Builder *b = &rewrite->build;
    if (old->op == OP_DECLARE && old->var->may_be_unset && !old->var->is_cell)
        ir_fill(b, old->var->copy, ir_int(b, old->var->size), ir_unset(b, old->var->type));
    return copy;
}

// An array whose size varies gets room for its evident bound, or else for the limit, which this
// first raises to hold any two of the others.
static void make_room(const Routine *routine, Limits *limits) {
    for (guint i = 0; i < routine->vars->len; i++)
        limits->size = MAX(limits->size, 2 * ((const Var *)routine->vars->pdata[i])->size);
    FOR_NODES (node, routine) {
        if (node->op != OP_RESERVE || !node->is_varying)
            continue;
        const double bound = node->args[0]->high;
        node->var->size =
            MAX(node->var->size, bound <= MAX_TABLE_ENTRIES ? (int64_t)bound : limits->size);
    }
}

kc_status ir_specialise(Routine *routine, Limits limits, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    ir_find_varying(routine);
    make_room(routine, &limits);
    Trace trace = {.arena = arena, .facts = ARENA_NEW(arena, Facts, routine->nodes->len)};
    TRY(run_trace(&trace, routine, error));

    Residual residual = {
        {.visit = visit}, trace.facts, ARENA_NEW(arena, Var *, routine->vars->len), limits};
    flows_apply(trace.flows);
    ir_rewrite(routine, &residual.rewrite);
    ir_rewrite(routine, &(Rewrite){.visit = fill_if_read_unset});
    return KC_OK;
}
