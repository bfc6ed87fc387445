#include "host/ir/build.h"

#include <math.h>

#include "host/ir/fold.h"

Builder ir_builder(Routine *routine) {
    return (Builder){.routine = routine, .block = routine->body};
}

static Node *node_new(Builder *b, Node prototype) {
    Node *node = ARENA_NEW(b->routine->arena, Node, 1);
    *node = prototype;
    node->id = b->routine->next_id++;
    find_bounds(node);
    return node;
}

Node *ir_constant(Builder *b, ScalarType type, double number) {
    // Adding 0.0 makes an int's -0 the same node as 0.
    const Node prototype = {
        .op = OP_CONSTANT, .type = type, .number = type == TYPE_REAL ? number : number + 0.0};
    Node *node = g_hash_table_lookup(b->routine->constants, &prototype);
    if (!node) {
        node = node_new(b, prototype);
        node->copy = node;
        node->value = node->number;
        g_hash_table_add(b->routine->constants, node);
    }
    return node;
}

Node *ir_int(Builder *b, int64_t number) { return ir_constant(b, TYPE_INT, (double)number); }
Node *ir_real(Builder *b, double number) { return ir_constant(b, TYPE_REAL, number); }
Node *ir_bool(Builder *b, bool truth) { return ir_constant(b, TYPE_BOOL, truth); }

Node *ir_unset(Builder *b, ScalarType type) {
    return ir_constant(b, type, type == TYPE_INT ? UNSET_INT : NAN);
}

Node *ir_effect(Builder *b, Node prototype) {
    Node *node = node_new(b, prototype);
    ir_link(node, b->block, NULL);
    return node;
}

bool ir_is_visible(const Node *node, const Block *block) {
    if (!node->block || node->block == block)
        return true;
    while (block->depth > node->block->depth + 1)
        block = block->parent;
    return block->parent == node->block && (!block->closed_at || node->id < block->closed_at);
}

// Whether running the node where the program would not have is harmless.
static bool may_speculate(const Builder *b, const Node *node) {
    if (node->op == OP_LOAD && (node->args[0]->low < 0 || node->args[0]->high >= node->var->size))
        return false;
    return (op_is_pure(node->op) || node->op == OP_LOAD) &&
           (node->type != TYPE_REAL || b->hoisting == HOIST_SPECULATIVE);
}

// The block for a node: outside every loop that it can leave.
static Block *placement(const Builder *b, const Node *node, const Block *floor) {
    int depth = floor ? floor->depth : 0;
    FOR_ARGS (i, node) {
        const Node *arg = node->args[i];
        if (arg->block)
            depth = MAX(depth, arg->block->depth + (arg->op == OP_LOOP));
    }
    Block *best = b->block;
    for (Block *block = best; b->hoisting != HOIST_NOTHING && block->depth > depth;
         block = block->parent) {
        const Node *owner = block->owner;
        const bool is_sure = owner->op == OP_LOOP && owner->args[0]->low > 0;
        if (!is_sure && !may_speculate(b, node))
            break;
        if (owner->op == OP_LOOP)
            best = block->parent;
    }
    return best;
}

// `floor` is the outermost block that the node may go in, or NULL for any.
static Node *intern_above(Builder *b, Node prototype, const Block *floor) {
    Node *node = g_hash_table_lookup(b->routine->expressions, &prototype);
    if (node && ir_is_visible(node, b->block))
        return node;
    node = node_new(b, prototype);
    // Its bounds may decide it, as they do most comparisons of indices.
    if (node->low == node->high && op_is_pure(node->op))
        return ir_constant(b, node->type, node->low);
    ir_link(node, placement(b, node, floor), NULL);
    g_hash_table_add(b->routine->expressions, node);
    return node;
}

Node *ir_intern(Builder *b, Node prototype) { return intern_above(b, prototype, NULL); }

Node *ir_convert(Builder *b, Node *x, ScalarType type) {
    if (x->type == type)
        return x;
    if (x->op == OP_CONVERT && x->args[0]->type < x->type) // Nothing was lost.
        return ir_convert(b, x->args[0], type);
    if (type == TYPE_BOOL)
        return ir_unary(b, OP_NOT, ir_binary(b, OP_EQUAL, x, ir_int(b, 0)));
    if (is_constant(x) && (type == TYPE_REAL || fabs(x->number) <= INT32_MAX))
        return ir_constant(b, type, type == TYPE_INT ? trunc(x->number) : x->number);
    return ir_intern(b, (Node){.op = OP_CONVERT, .type = type, .args = {x}});
}

static ScalarType operand_type(Op op, const Node *x, const Node *y) {
    switch (op_info(op)->signature) {
    case TAKES_REALS: return TYPE_REAL;
    case TAKES_INTS: return TYPE_INT;
    case TAKES_BOOLS: return TYPE_BOOL;
    default:
        return (x && x->type == TYPE_REAL) || (y && y->type == TYPE_REAL) ? TYPE_REAL : TYPE_INT;
    }
}

Node *ir_op(Builder *b, Op op, Node *x, Node *y, Node *z) {
    const ScalarType type = op == OP_SELECT ? operand_type(op, y, z) : operand_type(op, x, y);
    Node node = {.op = op, .args = {x, y, z}};
    node.type = op_info(op)->signature == COMPARES ? TYPE_BOOL : type;
    FOR_ARGS (i, &node)
        node.args[i] = ir_convert(b, node.args[i], op == OP_SELECT && i == 0 ? TYPE_BOOL : type);
    return op_is_random(op) ? ir_effect(b, node) : fold(b, node);
}

Node *ir_unary(Builder *b, Op op, Node *x) { return ir_op(b, op, x, NULL, NULL); }
Node *ir_binary(Builder *b, Op op, Node *x, Node *y) { return ir_op(b, op, x, y, NULL); }
Node *ir_add(Builder *b, Node *x, Node *y) { return ir_binary(b, OP_ADD, x, y); }
Node *ir_subtract(Builder *b, Node *x, Node *y) { return ir_binary(b, OP_SUBTRACT, x, y); }
Node *ir_multiply(Builder *b, Node *x, Node *y) { return ir_binary(b, OP_MULTIPLY, x, y); }
Node *ir_divide(Builder *b, Node *x, Node *y) { return ir_binary(b, OP_DIVIDE, x, y); }

Node *ir_select(Builder *b, Node *condition, Node *x, Node *y) {
    return ir_op(b, OP_SELECT, condition, x, y);
}

Node *ir_at_least_zero(Builder *b, Node *x) {
    Node *zero = ir_int(b, 0);
    return ir_select(b, ir_binary(b, OP_LESS, x, zero), zero, x);
}

Var *ir_declare_at(Builder *b, Block *block, Node *before, Var prototype) {
    Var *var = ir_var_new(b->routine, prototype.kind, prototype.type, prototype.size);
    var->name = prototype.name;
    var->loop = prototype.loop;
    var->is_cell = prototype.is_cell;
    var->may_be_unset = prototype.may_be_unset;
    var->is_write_once = prototype.is_write_once;
    var->is_private = prototype.is_private;
    var->declaration = node_new(b, (Node){.op = OP_DECLARE, .var = var});
    if (var->is_cell) {
        var->size = 1;
        var->declaration->args[0] = ir_constant(b, var->type, 0);
    }
    ir_link(var->declaration, block, before);
    return var;
}

Var *ir_cell(Builder *b, ScalarType type, Node *initial) {
    initial = ir_convert(b, initial, type);
    Var *cell = ir_declare_at(b, b->block, NULL, (Var){.type = type, .is_cell = true});
    cell->declaration->args[0] = initial;
    return cell;
}

Var *ir_array(Builder *b, ScalarType type, Node *size) {
    Var *array = ir_declare_at(b, b->block, NULL, (Var){.type = type});
    ir_reserve(b, array, size);
    return array;
}

void ir_reserve(Builder *b, Var *array, Node *size) {
    if (is_constant(size))
        array->size = MAX(array->size, (int64_t)MIN(size->number, 0x1p62));
    else
        ir_effect(b, (Node){.op = OP_RESERVE, .var = array, .site = b->site, .args = {size}});
}

static Node access_node(Builder *b, Op op, Var *var, Node *index) {
    index = index ? ir_convert(b, index, TYPE_INT) : ir_int(b, 0);
    return (Node){
        .op = op, .type = op == OP_LOAD ? var->type : TYPE_NONE, .var = var, .args = {index}};
}

Node *ir_load(Builder *b, Var *var, Node *index) {
    const Node load = access_node(b, OP_LOAD, var, index);
    const Node *at = load.args[0];
    // Reals stay in their buffers, so that new values reuse the compiled kernel.
    if (var->kind == VAR_DATA && var->type == TYPE_INT && is_constant(at))
        return ir_constant(b, TYPE_INT,
                           at->number >= 0 && at->number < (double)var->size
                               ? var->values[(int64_t)at->number]
                               : 0);
    return var->kind == VAR_DATA || var->kind == VAR_INPUT ? ir_intern(b, load)
                                                           : ir_effect(b, load);
}

Node *ir_load_version(Builder *b, Var *var, Node *index, int version, Block *floor) {
    Node load = access_node(b, OP_LOAD, var, index);
    load.number = version;
    return intern_above(b, load, floor);
}

void ir_write(Builder *b, Op op, Var *var, Node *index, Node *value) {
    Node node = access_node(b, op, var, index);
    node.args[1] = ir_convert(b, value, var->type);
    if (op == OP_STORE || !is_number(value, 0))
        ir_effect(b, node);
}

void ir_store(Builder *b, Var *var, Node *index, Node *value) {
    ir_write(b, OP_STORE, var, index, value);
}

void ir_add_to(Builder *b, Var *var, Node *index, Node *value) {
    ir_write(b, OP_ADD_TO, var, index, value);
}

void ir_fill(Builder *b, Var *array, Node *size, Node *value) {
    ir_store(b, array, ir_open_loop(b, size), value);
    ir_close(b);
}

void ir_check(Builder *b, const Site *site, Node *condition, Node *shown, Node *also) {
    condition = ir_convert(b, condition, TYPE_BOOL);
    if (!is_number(condition, true))
        ir_intern(b, (Node){.op = OP_CHECK, .site = site, .args = {condition, shown, also}});
}

Node *ir_index(Builder *b, const Site *site, Node *index, Node *size) {
    index = ir_convert(b, index, TYPE_INT);
    if (index->low >= 1 && index->high <= size->low)
        return ir_subtract(b, index, ir_int(b, 1));
    return ir_intern(b,
                     (Node){.op = OP_INDEX, .type = TYPE_INT, .site = site, .args = {index, size}});
}

static Node *open_compound(Builder *b, Node prototype) {
    Node *node = node_new(b, prototype);
    node->block = b->block;
    node->body = ir_block_new(b->routine, node, b->block);
    if (node->op == OP_IF)
        node->otherwise = ir_block_new(b->routine, node, b->block);
    b->block = node->body;
    return node;
}

Node *ir_open_loop(Builder *b, Node *count) {
    return open_compound(b, (Node){.op = OP_LOOP,
                                   .type = TYPE_INT,
                                   .site = b->site,
                                   .args = {ir_convert(b, count, TYPE_INT)}});
}

Node *ir_open_if(Builder *b, Node *condition) {
    return open_compound(b, (Node){.op = OP_IF, .args = {ir_convert(b, condition, TYPE_BOOL)}});
}

void ir_else(Builder *b) { b->block = b->block->owner->otherwise; }

void ir_discard(Builder *b) { b->block = b->block->parent; }

void ir_close(Builder *b) {
    Node *node = b->block->owner;
    node->body->closed_at = b->routine->next_id;
    if (node->otherwise)
        node->otherwise->closed_at = b->routine->next_id;
    b->block = node->block;
    ir_link(node, b->block, NULL);
}
