#include "host/ir/ir.h"

#include <math.h>
#include <string.h>

static guint node_hash(const void *pointer) {
    const Node *node = pointer;
    uint64_t hash;
    memcpy(&hash, &node->number, sizeof hash);
    hash ^= (hash >> 32) + node->op + (uintptr_t)node->var;
    FOR_ARGS (i, node)
        hash = hash * 1000003 + (uint64_t)node->args[i]->id;
    return (guint)(hash ^ hash >> 32);
}

static gboolean node_equal(const void *left, const void *right) {
    const Node *a = left, *b = right;
    const bool same_number = a->number == b->number ? signbit(a->number) == signbit(b->number)
                                                    : isnan(a->number) && isnan(b->number);
    return a->op == b->op && a->type == b->type && a->var == b->var && same_number &&
           memcmp(a->args, b->args, sizeof a->args) == 0;
}

static GHashTable *node_set(Arena *arena) {
    return arena_adopt(arena, g_hash_table_new(node_hash, node_equal),
                       (GDestroyNotify)g_hash_table_unref);
}

Routine *ir_routine_new(Arena *arena) {
    Routine *routine = ARENA_NEW(arena, Routine, 1);
    routine->arena = arena;
    routine->next_id = 1;
    routine->constants = node_set(arena);
    routine->expressions = node_set(arena);
    routine->causes = arena_list(arena);
    ir_restart(routine);
    return routine;
}

Block *ir_restart(Routine *routine) {
    Block *old = routine->body;
    routine->body = ir_block_new(routine, NULL, NULL);
    g_hash_table_remove_all(routine->expressions);
    return old;
}

Var *ir_var_new(Routine *routine, VarKind kind, ScalarType type, int64_t size) {
    Var *var = ARENA_NEW(routine->arena, Var, 1);
    *var = (Var){.kind = kind, .type = type, .size = size, .low = -INFINITY, .high = INFINITY};
    var->is_cell = kind == VAR_TARGET;
    var->copy = var;
    return var;
}

Var *ir_data_new(Routine *routine, ScalarType type, double *values, int64_t size) {
    Var *var = ir_var_new(routine, VAR_DATA, type, size);
    var->values = values;
    if (type == TYPE_INT && size > 0) {
        var->low = var->high = values[0];
        for (int64_t i = 1; i < size; i++) {
            var->low = MIN(var->low, values[i]);
            var->high = MAX(var->high, values[i]);
        }
    }
    return var;
}

Block *ir_block_new(Routine *routine, Node *owner, Block *parent) {
    Block *block = ARENA_NEW(routine->arena, Block, 1);
    *block = (Block){.owner = owner, .parent = parent, .depth = parent ? parent->depth + 1 : 0};
    return block;
}

void ir_link(Node *node, Block *block, Node *before) {
    node->block = block;
    node->next = before;
    node->previous = before ? before->previous : block->last;
    *(node->previous ? &node->previous->next : &block->first) = node;
    *(before ? &before->previous : &block->last) = node;
}

void ir_unlink(Node *node) {
    *(node->previous ? &node->previous->next : &node->block->first) = node->next;
    *(node->next ? &node->next->previous : &node->block->last) = node->previous;
}

static GPtrArray *emptied(Routine *routine, GPtrArray *list) {
    if (!list)
        return arena_list(routine->arena);
    g_ptr_array_set_size(list, 0);
    return list;
}

static void survey_var(Routine *routine, Var *var) {
    if (!var ||
        ((guint)var->number < routine->vars->len && routine->vars->pdata[var->number] == var))
        return;
    var->number = (int)routine->vars->len;
    var->reads = emptied(routine, var->reads);
    var->writes = emptied(routine, var->writes);
    var->copy = var;
    g_ptr_array_add(routine->vars, var);
}

static void survey_block(Routine *routine, Block *block, Block *parent) {
    block->parent = parent;
    block->depth = parent ? parent->depth + 1 : 0;
    block->start = (int)routine->nodes->len;
    FOR_CHILDREN (node, block) {
        node->order = (int)routine->nodes->len;
        node->uses = 0;
        node->copy = NULL;
        node->is_skipped = false;
        g_ptr_array_add(routine->nodes, node);
        FOR_ARGS (i, node)
            node->args[i]->uses++;
        survey_var(routine, node->var);
        if (node->op == OP_DECLARE)
            node->var->declaration = node;
        if (node->var && node->op != OP_RESERVE)
            g_ptr_array_add(node->op == OP_LOAD || node->op == OP_LOOP ? node->var->reads
                                                                       : node->var->writes,
                            node);
        if (node->body)
            survey_block(routine, node->body, block);
        if (node->otherwise)
            survey_block(routine, node->otherwise, block);
        node->end = (int)routine->nodes->len - 1;
    }
    block->end = (int)routine->nodes->len - 1;
}

void ir_survey(Routine *routine) {
    routine->nodes = emptied(routine, routine->nodes);
    routine->vars = arena_list(routine->arena);
    survey_var(routine, routine->input);
    survey_var(routine, routine->output);
    survey_var(routine, routine->target);
    survey_var(routine, routine->products);
    survey_block(routine, routine->body, NULL);
}

Node *ir_loop_around(const Node *node) {
    Node *owner = ir_owner(node);
    while (owner && owner->op != OP_LOOP)
        owner = ir_owner(owner);
    return owner;
}

bool ir_encloses(const Block *outer, const Block *block) {
    while (block->depth > outer->depth)
        block = block->parent;
    return block == outer;
}

Node *ir_last_until(const GPtrArray *accesses, int order) {
    guint low = 0, high = accesses->len;
    while (low < high) {
        const guint middle = (low + high) / 2;
        if (((const Node *)accesses->pdata[middle])->order <= order)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? accesses->pdata[low - 1] : NULL;
}

bool ir_any_within(const GPtrArray *accesses, const Node *node) {
    const Node *last = ir_last_until(accesses, node->end);
    return last && last->order >= node->order;
}

bool ir_only_adds_to(const Var *var, const Node *node) {
    FOR_ACCESSES (write, var->writes, node)
        if (write->op != OP_ADD_TO)
            return false;
    return !ir_any_within(var->reads, node);
}

bool ir_reads_final_value(const Node *load) {
    const Var *var = load->var;
    if (!is_local(var))
        return true;
    int start = load->order;
    for (const Node *loop = ir_loop_around(load); loop && !is_within(var->declaration, loop);
         loop = ir_loop_around(loop))
        start = loop->order;
    return ir_last_until(var->writes, INT32_MAX)->order < start;
}
