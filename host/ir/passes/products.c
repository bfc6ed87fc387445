#include "host/ir/passes/products.h"

#include <math.h>

#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

// --- Finding the products.

// An inner loop that only sums data times an element, which is the same in every row.
typedef struct {
    Node *loop, *sum, *datum, *element;
} Dot;

// How many operations deep the rows compute again a value of data from outside their loop.
enum { RECOMPUTED_DEPTH = 4 };

typedef struct {
    Node *loop;
    Dot dots[MAX_PRODUCTS];
    int count;
    int64_t width; // Of all the dots.
} RowLoop;

static int count_of(const Node *loop) { return (int)loop->args[0]->number; }

// Marks the nodes of the inner loop that are the same in every row. False if it has an effect
// other than its last node.
static bool mark_row_free(const Node *inner, bool *is_row_free) {
    const Node *rows = ir_owner(inner);
    is_row_free[inner->order] = true;
    for (const Node *node = inner->body->first; node != inner->body->last; node = node->next) {
        if (node->op != OP_LOAD && !op_is_pure(node->op))
            return false;
        bool is_free = !node->var || !is_declared_in(node->var, rows);
        FOR_ARGS (i, node)
            is_free &= !is_within(node->args[i], rows) || is_row_free[node->args[i]->order];
        is_row_free[node->order] = is_free;
    }
    return true;
}

static bool match_dot(Node *inner, bool *is_row_free, Dot *dot) {
    Node *sum = is_plain_loop(inner) ? inner->body->last : NULL;
    if (!sum || sum->op != OP_ADD_TO || is_within(sum->args[0], inner) ||
        ir_any_within(sum->var->reads, inner) || !mark_row_free(inner, is_row_free))
        return false;
    const Node *term = sum->args[1];
    if (term->op != OP_MULTIPLY || term->type != TYPE_REAL)
        return false;
    const int side = term->args[0]->is_varying;
    *dot = (Dot){inner, sum, term->args[side], term->args[1 - side]};
    return is_within(dot->datum, inner) && !dot->datum->is_varying &&
           is_within(dot->element, inner) && dot->element->is_varying &&
           is_row_free[dot->element->order];
}

// Whether the rows' own routine can compute the value from outside their loop.
static bool is_plain_data(const Node *node, int depth) {
    if (is_constant(node))
        return true;
    if (depth == 0 ||
        !(op_is_pure(node->op) || (node->op == OP_LOAD && node->var->kind == VAR_DATA)))
        return false;
    FOR_ARGS (i, node)
        if (!is_plain_data(node->args[i], depth - 1))
            return false;
    return true;
}

// Whether the loop only adds to the target, and all that it takes from outside can reach it.
static bool can_stand_apart(const Routine *routine, const Node *loop) {
    FOR_NESTED (node, routine, loop) {
        const Var *var = node->var;
        if (var && is_local(var) && !is_declared_in(var, loop) &&
            (node->op != OP_LOAD || !var->is_varying))
            return false;
        FOR_ARGS (i, node) {
            const Node *arg = node->args[i];
            if (!is_within(arg, loop) && !arg->is_varying && !is_plain_data(arg, RECOMPUTED_DEPTH))
                return false;
        }
    }
    return true;
}

static RowLoop find_row_loop(Routine *routine, bool *is_row_free) {
    RowLoop best = {0};
    ir_find_varying(routine);
    FOR_CHILDREN (loop, routine->body) {
        if (!is_plain_loop(loop) || !can_stand_apart(routine, loop))
            continue;
        RowLoop found = {.loop = loop};
        FOR_CHILDREN (inner, loop->body) {
            if (found.count < MAX_PRODUCTS &&
                match_dot(inner, is_row_free, &found.dots[found.count]))
                found.width += count_of(found.dots[found.count++].loop);
        }
        if (found.width * count_of(loop) > (best.loop ? best.width * count_of(best.loop) : 0))
            best = found;
    }
    return best;
}

ProductSize ir_find_products(Routine *routine) {
    g_autofree bool *is_row_free = g_new0(bool, routine->nodes->len + 1);
    const RowLoop found = find_row_loop(routine, is_row_free);
    ProductSize size = {0};
    if (!found.loop)
        return size;
    size.rows = count_of(found.loop);
    size.width = found.width;
    FOR_CHILDREN (statement, routine->body)
        size.outer_operations += statement == found.loop ? 0 : ir_work(routine, statement);
    return size;
}

// --- What passes between the parts.

// What the rows take from outside, besides vectors: a value, or all that a load might read.
typedef struct {
    Node *node;
    bool is_range;
    int64_t first, count;
    int slot;
} Scalars;

typedef struct {
    Rewrite rewrite;
    RowLoop found;
    bool *is_row_free;    // [order]
    Scalars **scalars_of; // [order]
    GPtrArray *scalars;
    SplitLayout *layout;
    Node *chunk_row; // While the rows are being built.
} Split;

// The number of the dot that holds the node, or -1.
static int dot_around(const Split *split, const Node *node) {
    for (int p = 0; p < split->found.count; p++)
        if (is_within(node, split->found.dots[p].loop))
            return p;
    return -1;
}

static void observe(void *context, Node *node, int varying_depth G_GNUC_UNUSED) {
    const Split *split = context;
    for (int p = 0; p < split->found.count; p++) {
        const Dot *dot = &split->found.dots[p];
        const DataMatrix *matrix = &split->layout->matrices[p];
        if (node == dot->datum)
            ((double *)matrix->values)[(int64_t)split->found.loop->value * matrix->width +
                                       (int64_t)dot->loop->value] = node->value;
    }
}

// A trace finds the matrices, however the program indexes or computes them.
static kc_status trace_matrices(Split *split, Routine *routine, kc_error *error) {
    SplitLayout *layout = split->layout;
    g_autofree bool *is_root = g_new0(bool, routine->nodes->len);
    for (int p = 0; p < layout->product_count; p++) {
        const int width = count_of(split->found.dots[p].loop);
        const double *values =
            arena_try_allocate(routine->arena, (size_t)layout->rows * width, sizeof(double));
        if (!values)
            return FAIL(error, KC_FAILED, "out of memory for a matrix of %d by %d", layout->rows,
                        width);
        layout->matrices[p] = (DataMatrix){values, width, layout->vector_slots};
        layout->vector_slots += width;
        is_root[split->found.dots[p].datum->order] = true;
    }
    return ir_trace(routine, is_root, (Observer){.context = split, .after = observe}, error);
}

static void add_scalars(Split *split, Arena *arena, Node *node, bool is_range) {
    if (split->scalars_of[node->order])
        return;
    Scalars *scalars = split->scalars_of[node->order] = ARENA_NEW(arena, Scalars, 1);
    *scalars = (Scalars){node, is_range, 0, 1, split->layout->scalar_slots};
    if (is_range) {
        const double last = (double)node->var->size - 1;
        scalars->first = (int64_t)fmax(fmin(node->args[0]->low, last), 0);
        scalars->count = (int64_t)fmax(fmin(node->args[0]->high, last), 0) - scalars->first + 1;
    }
    split->layout->scalar_slots += (int)scalars->count;
    g_ptr_array_add(split->scalars, scalars);
}

static void list_scalars(Split *split, Arena *arena, const Routine *routine) {
    const Node *loop = split->found.loop;
    FOR_NESTED (node, routine, loop) {
        const int dot = dot_around(split, node);
        if (dot >= 0 && node != split->found.dots[dot].sum)
            continue;
        if (node->op == OP_LOAD && node->var->is_varying && !is_declared_in(node->var, loop))
            add_scalars(split, arena, node, true);
        FOR_ARGS (i, node)
            if (node->args[i]->is_varying && !is_within(node->args[i], loop))
                add_scalars(split, arena, node->args[i], false);
    }
}

// --- The outer density.

// Writes the value out, and adds (value - held value) * adjoint to the target. That is zero, but
// gives the value the adjoint that the rows found for it, which comes in the input.
static void pass(Builder *b, Node *slot, Node *value) {
    Routine *routine = b->routine;
    Node *held = ir_unary(b, OP_HOLD, value);
    ir_store(b, routine->output, slot, held);
    Node *adjoint = ir_unary(b, OP_HOLD, ir_load(b, routine->input, slot));
    Node *term = ir_multiply(b, ir_subtract(b, value, held), adjoint);
    Node *is_finite = ir_binary(b, OP_LESS, ir_unary(b, OP_ABS, held), ir_real(b, INFINITY));
    ir_add_to(b, routine->target, NULL, ir_select(b, is_finite, term, ir_real(b, 0)));
}

static void pass_vector(Split *split, const Dot *dot, int first_slot) {
    Builder *b = &split->rewrite.build;
    Node *k = dot->loop->copy = ir_open_loop(b, dot->loop->args[0]);
    FOR_CHILDREN (node, dot->loop->body)
        if (split->is_row_free[node->order])
            node->copy = rewrite_copy(&split->rewrite, node);
    pass(b, ir_add(b, k, ir_int(b, first_slot)), dot->element->copy);
    ir_close(b);
}

static void pass_scalars(Builder *b, const Scalars *scalars, int first_slot) {
    Node *k = ir_open_loop(b, ir_int(b, scalars->count));
    pass(b, ir_add(b, k, ir_int(b, first_slot + scalars->slot)),
         scalars->is_range
             ? ir_load(b, scalars->node->var->copy, ir_add(b, k, ir_int(b, scalars->first)))
             : scalars->node->copy);
    ir_close(b);
}

static Node *visit_outer(Rewrite *rewrite, Node *old) {
    Split *split = (Split *)rewrite;
    const SplitLayout *layout = split->layout;
    if (old != split->found.loop)
        return rewrite_copy(rewrite, old);
    for (int p = 0; p < layout->product_count; p++)
        pass_vector(split, &split->found.dots[p],
                    layout->dimension + layout->matrices[p].first_slot);
    for (guint i = 0; i < split->scalars->len; i++)
        pass_scalars(&rewrite->build, split->scalars->pdata[i],
                     layout->dimension + layout->vector_slots);
    return NULL;
}

// --- The rows.

static void build_chunk(Split *split, Node *first_row, int rows) {
    Builder *b = &split->rewrite.build;
    if (rows == 0)
        return;
    split->chunk_row = ir_open_loop(b, ir_int(b, rows));
    split->found.loop->copy = ir_add(b, first_row, split->chunk_row);
    rewrite_block(&split->rewrite, split->found.loop->body);
    ir_close(b);
}

// A loop for a whole chunk and one for the last, since later passes need constant counts.
static void build_chunks(Split *split) {
    Builder *b = &split->rewrite.build;
    const int rows = split->layout->rows, left_over = rows % CHUNK_ROWS;
    Node *first_row = ir_effect(b, (Node){.op = OP_FIRST_ROW, .type = TYPE_INT});
    ir_open_if(b, ir_binary(b, OP_LESS, first_row, ir_int(b, rows - left_over)));
    build_chunk(split, first_row, CHUNK_ROWS);
    ir_else(b);
    build_chunk(split, first_row, left_over);
    ir_close(b);
}

static Node *visit_rows(Rewrite *rewrite, Node *old) {
    Split *split = (Split *)rewrite;
    Builder *b = &rewrite->build;
    const Scalars *scalars = split->scalars_of[old->order];
    const int dot = dot_around(split, old);
    if (scalars) {
        Node *index = ir_add(b, scalars->is_range ? old->args[0]->copy : ir_int(b, 0),
                             ir_int(b, scalars->slot - scalars->first));
        return ir_convert(b, ir_load(b, b->routine->input, index), old->type);
    }
    if (old == split->found.loop) {
        build_chunks(split);
    } else if (dot >= 0) {
        const Node *sum = split->found.dots[dot].sum;
        Node *index = ir_add(b, ir_multiply(b, split->chunk_row, ir_int(b, split->found.count)),
                             ir_int(b, dot));
        ir_add_to(b, sum->var->copy, sum->args[0]->copy, ir_load(b, b->routine->products, index));
    } else if (ir_owner(old) || is_plain_data(old, RECOMPUTED_DEPTH)) {
        return rewrite_copy(rewrite, old);
    }
    return NULL;
}

// A routine that starts with the same body, and an input and output of its own.
static Routine *part_of(const Routine *routine, int64_t size) {
    Routine *part = arena_copy(routine->arena, routine, 1, sizeof(Routine));
    part->nodes = NULL;
    ir_survey(part);
    part->input = routine->input->copy = ir_var_new(part, VAR_INPUT, TYPE_REAL, size);
    part->output = ir_var_new(part, VAR_OUTPUT, TYPE_REAL, size);
    return part;
}

kc_status ir_split_products(Routine *routine, SplitRoutines *result, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    SplitLayout *layout = &result->layout;
    Split split = {
        .is_row_free = ARENA_NEW(arena, bool, routine->nodes->len),
        .scalars_of = ARENA_NEW(arena, Scalars *, routine->nodes->len),
        .scalars = arena_list(arena),
        .layout = layout,
    };
    split.found = find_row_loop(routine, split.is_row_free);
    if (!split.found.loop)
        return FAIL(error, KC_FAILED, "the model has no product of data to split off");
    *layout = (SplitLayout){.dimension = (int)routine->input->size,
                            .rows = count_of(split.found.loop),
                            .product_count = split.found.count};
    TRY(trace_matrices(&split, routine, error));
    list_scalars(&split, arena, routine);

    result->outer =
        part_of(routine, layout->dimension + layout->vector_slots + layout->scalar_slots);
    split.rewrite.visit = visit_outer;
    ir_rewrite(result->outer, &split.rewrite);

    result->rows = part_of(routine, layout->scalar_slots);
    result->rows->products = ir_var_new(result->rows, VAR_PRODUCTS, TYPE_REAL,
                                        (int64_t)CHUNK_ROWS * layout->product_count);
    split.rewrite.visit = visit_rows;
    ir_rewrite(result->rows, &split.rewrite);
    return KC_OK;
}
