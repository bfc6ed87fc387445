// Collapses a sum over rows of data to a sum over their sufficient statistics.
//
//     for n < 1000:                          for r < 3:   (the rows of R, where QR = [1 x y])
//       target += (y[n] - a - b x[n])^2  ->    target += (R[r,2] - a R[r,0] - b R[r,1])^2
//
// This evaluates repeated rows once, pools the counts of rows that share a predictor, and reduces a
// Gaussian regression to as many rows as it has columns. The loop's code stays as it is, but for
// being made homogeneous: a term that lacks a feature is multiplied by the row's leading entry,
// which was 1 in every original row.
//
// It is exact because, among rows with the same key, all that the loop adds up is then a linear or
// a quadratic form in the row (degrees.h), and the summary keeps the sum of every such form
// (summaries.h). The data that is not a feature is read from an original row with that key.
#include "host/base/memory.h"
#include "host/ir/passes/degrees.h"
#include "host/ir/passes/nests.h"
#include "host/ir/passes/passes.h"
#include "host/ir/passes/summaries.h"
#include "host/ir/rewrite.h"

enum { LEAST_ROWS = 24, MOST_ENTRIES = 1 << 25 };

static const double WORTHWHILE_SHARE = 0.7; // Of the rows, that a summary may still have.
static const double MOST_ROTATION_WORK = 4e9;

typedef struct {
    Rows rows; // None, if the loop stays as it is.
    int degree;
} Summary;

typedef struct {
    Rewrite rewrite;
    Degrees degrees;
    int64_t *column_of; // [order] Where a feature's values start in a row.
    Summary *summaries; // [order] For each loop at the top.

    // Of the loop at hand.
    const Node *loop;
    Rows rows;
    Var *table;
    Node *row_start, *leading;
} Collapse;

static void observe(void *context, Node *node, int varying_depth G_GNUC_UNUSED) {
    Collapse *c = context;
    if (node == c->loop || !is_within(node, c->loop))
        return;
    const int64_t row = (int64_t)c->loop->value;
    if (c->degrees.is_key[node->order])
        row_key_add(&c->rows.keys[row], node->value);
    if (!c->degrees.is_feature[node->order])
        return;
    const int64_t column = c->column_of[node->order] + (int64_t)nest_position(node, c->loop);
    c->rows.values[row * c->rows.width + column] = node->value;
}

// Traces the loop's rows and summarises them. The count is 0 where that would not pay.
static kc_status summarise(Collapse *c, Routine *routine, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    bool *is_root = ARENA_NEW(arena, bool, routine->nodes->len);
    const double count = c->loop->args[0]->number, most = WORTHWHILE_SHARE * count;
    double width = 1;
    FOR_NESTED (node, routine, c->loop) {
        is_root[node->order] = c->degrees.is_key[node->order] || c->degrees.is_feature[node->order];
        c->column_of[node->order] = (int64_t)MIN(width, MOST_ENTRIES);
        width += c->degrees.is_feature[node->order] ? nest_size(node, c->loop) : 0;
    }
    if (count * width > MOST_ENTRIES ||
        (c->degrees.highest == 2 && count * width * width > MOST_ROTATION_WORK))
        return KC_OK;
    // The rows, their summary, and the words in which each is keyed and grouped.
    TRY(require_memory(count * (1.5 * width + 7) * sizeof(double), "the model's data", error));
    c->rows =
        (Rows){(int64_t)count, (int64_t)width, ARENA_NEW(arena, double, (size_t)(count * width)),
               ARENA_NEW(arena, RowKey, (size_t)count), NULL};
    for (int64_t row = 0; row < c->rows.count; row++)
        c->rows.values[row * c->rows.width] = 1;
    TRY(ir_trace(routine, is_root, (Observer){.context = c, .after = observe}, error));
    const int degree = c->degrees.highest;
    c->summaries[c->loop->order] =
        (Summary){summarise_rows(routine->arena, &c->rows, degree, (int64_t)most), degree};
    return KC_OK;
}

// The value as a varying node sees it: from the summary if it is a feature, and of this degree.
static Node *homogeneous(Collapse *c, const Node *value, int degree) {
    Builder *b = &c->rewrite.build;
    Node *result = value->copy;
    if (is_within(value, c->loop) && c->degrees.is_feature[value->order]) {
        Node *column =
            ir_add(b, nest_index(b, value, c->loop), ir_int(b, c->column_of[value->order]));
        result = ir_load(b, c->table, ir_add(b, c->row_start, column));
    }
    for (int d = degree_of(&c->degrees, value, c->loop); d < degree && !is_number(value, 0); d++)
        result = ir_multiply(b, result, c->leading);
    return result;
}

static Node *visit_varying(Collapse *c, Node *old) {
    Builder *b = &c->rewrite.build;
    const Var *var = old->var;
    if (is_write(old) || (old->op == OP_DECLARE && var->is_cell)) {
        const bool is_inner = is_declared_in(var, c->loop);
        Node *value = homogeneous(c, old->args[is_write(old)],
                                  is_inner ? c->degrees.of_var[var->number]
                                           : c->summaries[c->loop->order].degree);
        if (is_write(old))
            ir_write(b, old->op, var->copy, old->args[0]->copy, value);
        else
            old->var->copy = ir_cell(b, var->type, value);
        return NULL;
    }
    const int degree = c->degrees.of_node[old->order];
    if (degree == 0 || old->op == OP_LOAD)
        return rewrite_copy(&c->rewrite, old);
    Node *args[MAX_ARGS] = {0};
    FOR_ARGS (i, old)
        args[i] =
            homogeneous(c, old->args[i],
                        old->op == OP_MULTIPLY || old->args[i]->type != TYPE_REAL ? 0 : degree);
    return rebuild_op(b, old, args);
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Collapse *c = (Collapse *)rewrite;
    Builder *b = &rewrite->build;
    const Rows *rows = &c->summaries[old->order].rows;
    if (rows->count == 0)
        return c->loop && old->is_varying ? visit_varying(c, old) : rewrite_copy(rewrite, old);
    c->loop = old;
    Node *row = ir_open_loop(b, ir_int(b, rows->count));
    c->table = ir_data_new(b->routine, TYPE_REAL, rows->values, rows->count * rows->width);
    c->row_start = ir_multiply(b, row, ir_int(b, rows->width));
    c->leading = ir_load(b, c->table, c->row_start);
    old->copy = ir_load(b, ir_data_new(b->routine, TYPE_INT, rows->exemplars, rows->count), row);
    rewrite_block(rewrite, old->body);
    ir_close(b);
    c->loop = NULL;
    return NULL;
}

kc_status ir_collapse_sums(Routine *routine, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    Collapse c = {
        .rewrite = {.visit = visit},
        .degrees = degrees_new(arena, routine),
        .column_of = ARENA_NEW(arena, int64_t, routine->nodes->len),
        .summaries = ARENA_NEW(arena, Summary, routine->nodes->len),
    };
    ir_find_varying(routine);
    FOR_CHILDREN (loop, routine->body) {
        c.loop = loop;
        if (is_plain_loop(loop) && loop->args[0]->number >= LEAST_ROWS &&
            find_degrees(&c.degrees, routine, loop))
            TRY(summarise(&c, routine, error));
    }
    c.loop = NULL;
    ir_rewrite(routine, &c.rewrite);
    return KC_OK;
}
