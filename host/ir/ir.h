// The intermediate representation: loops, branches, loads, stores and scalar operations.
//
// A node computes one value, once, and is visible to the nodes after it in its block and in blocks
// nested there. Whatever changes lives in a variable, which is a flat array. Control flow is
// structured and has no jumps, so that it can be reversed for gradients and masked for lanes.
#ifndef KILOCHAIN_IR_IR_H
#define KILOCHAIN_IR_IR_H

#include <math.h>

#include "host/base/arena.h"
#include "host/base/source.h"
#include "host/ir/ops.h"

typedef struct Block Block;
typedef struct Node Node;
typedef struct Var Var;

// The count of a loop that only its stop flag ends.
#define OPEN_COUNT INT32_MAX

// What an int holds before it is set, as in Stan.
#define UNSET_INT INT32_MIN

// What to tell the user when a check fails.
typedef struct {
    Location at;
    const char *message;
    const char *element_of; // If set, the enclosing loops index this variable.
    bool guards_memory;     // Code after it is unsafe if it fails, so it may not be left to run.
} Site;

typedef enum {
    VAR_LOCAL,
    VAR_TAPE,   // Local, but written in every lane: only the lanes that wrote it read it.
    VAR_DATA,   // Known now, and never written.
    VAR_INPUT,  // The position.
    VAR_OUTPUT, // The gradient, or the generated values.
    VAR_TARGET, // The log density. It is only added to.
    // A second input. Each element is read once, and then its adjoint takes its place.
    VAR_PRODUCTS,
} VarKind;

struct Var {
    VarKind kind;
    ScalarType type; // Int or real.
    const char *name;
    bool is_cell;       // A scalar, whose accesses all have index 0.
    bool may_be_unset;  // It might be read before it is written, and must then give NaN.
    bool is_write_once; // No element is written after it has been read.
    bool is_private;    // Each member of a team has its own.
    const Site *loop;   // For a tape, the loop to blame for its size.
    int64_t size;       // The most that it ever holds.
    double *values;     // The data, or the interpreter's memory. Ints are held as doubles.
    int64_t capacity;   // Of the interpreter's memory.
    double low, high;   // Bounds on the values of int data.

    // From ir_survey.
    int number;
    Node *declaration;
    GPtrArray *reads, *writes; // Nodes, in order. A declaration is a write.
    bool is_varying;           // From ir_find_varying.

    Var *copy; // In the function that a rewrite is building.
};

enum { MAX_ARGS = 3 };

struct Node {
    Op op;
    ScalarType type;
    int id; // Grows with the time of creation.
    Node *args[MAX_ARGS];
    Var *var;
    double number;
    const Site *site;
    double low, high; // Bounds on an int or bool. For a loop, on its counter.
    bool is_shared;   // A loop whose iterations a team shares out.
    bool is_rare;     // A branch that is seldom taken.

    Block *block; // NULL for a constant.
    Node *previous, *next;
    Block *body, *otherwise;

    // From ir_survey.
    int order, end; // Its place in the program, and that of the last node nested in it.
    int uses;
    bool is_varying; // It may differ between chains. From ir_find_varying.

    Node *copy;      // In the function that a rewrite is building.
    double value;    // In the interpreter.
    bool is_skipped; // By the interpreter.
};

struct Block {
    Node *owner; // NULL for the function's body.
    Block *parent;
    int depth;
    Node *first, *last;
    int closed_at;  // The id after which its parent's nodes follow it; 0 while it is being built.
    int start, end; // The orders of its first and last nodes. From ir_survey.
    Block *copy;
};

typedef struct {
    Arena *arena;
    const kc_progress *progress; // Or NULL. It can stop a pass that runs the routine's loops.
    Block *body;
    Var *input, *output, *target;
    Var *products;  // Only in the rows of a split density, whose gradient adds to the output.
    Block *forward; // A density's body before it was differentiated.
    int next_id;
    GHashTable *constants, *expressions; // Let equal nodes be shared.
    GPtrArray *causes;       // The sites that can reject. All code made from the routine shares it.
    GPtrArray *nodes, *vars; // All of them, in order. From ir_survey.
} Routine;

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare.
#define FOR_CHILDREN(node, block) for (Node *node = (block)->first; node; node = node->next)

// These two need a survey. FOR_NESTED starts with `outer` itself.
#define FOR_NODES(node, routine) FOR_ORDERS(node, routine, 0, (int)(routine)->nodes->len - 1)
#define FOR_NESTED(node, routine, outer) FOR_ORDERS(node, routine, (outer)->order, (outer)->end)
#define FOR_ORDERS(node, routine, first, last)                                                     \
    for (Node *node = ir_node_within(routine, first, last); node;                                  \
         node = ir_node_within(routine, node->order + 1, last))

// A variable's reads or writes that lie within `outer`, the last first.
#define FOR_ACCESSES(node, accesses, outer)                                                        \
    for (Node *node = ir_last_until(accesses, (outer)->end); node && is_within(node, outer);       \
         node = ir_last_until(accesses, node->order - 1))

#define FOR_ARGS(i, node) for (int i = 0; i < MAX_ARGS && (node)->args[i]; i++)
// NOLINTEND(bugprone-macro-parentheses)

static inline Node *ir_node_within(const Routine *routine, int order, int last) {
    return order <= last ? (Node *)routine->nodes->pdata[order] : NULL;
}

Routine *ir_routine_new(Arena *arena);

// Gives the routine a new, empty body, and returns the old one.
Block *ir_restart(Routine *routine);

Var *ir_var_new(Routine *routine, VarKind kind, ScalarType type, int64_t size);

// The values must last as long as the routine.
Var *ir_data_new(Routine *routine, ScalarType type, double *values, int64_t size);

Block *ir_block_new(Routine *routine, Node *owner, Block *parent);
void ir_link(Node *node, Block *block, Node *before); // Appends where `before` is NULL.
void ir_unlink(Node *node);

// Numbers the nodes and lists each variable's reads and writes. Repeat it after any change.
void ir_survey(Routine *routine);

static inline bool is_constant(const Node *node) { return node->op == OP_CONSTANT; }

static inline bool is_number(const Node *node, double number) {
    return is_constant(node) && node->number == number;
}

// Whether ints within these bounds are known to need more than 32 bits. Generated code holds them
// as doubles, as the interpreter does all ints.
static inline bool are_wide(double low, double high) {
    return high - low < INFINITY && (low < INT32_MIN || high > INT32_MAX);
}

static inline bool is_wide(const Node *node) {
    return node->type == TYPE_INT && are_wide(node->low, node->high);
}

// Whether the data goes in the buffer of ints, and not that of reals.
static inline bool holds_ints(const Var *data) {
    return data->type == TYPE_INT && !are_wide(data->low, data->high);
}

static inline bool is_write(const Node *node) {
    return node->op == OP_STORE || node->op == OP_ADD_TO;
}

static inline bool is_local(const Var *var) {
    return var->kind == VAR_LOCAL || var->kind == VAR_TAPE;
}

// Whether the members of a team would share the variable, and could race in it.
static inline bool is_common(const Var *var) {
    return !var->is_cell && !var->is_private && var->kind != VAR_DATA && var->kind != VAR_INPUT;
}

// Whether the node is nested in `outer`, or is it.
static inline bool is_within(const Node *node, const Node *outer) {
    return node->block && node->order >= outer->order && node->order <= outer->end;
}

static inline bool is_declared_in(const Var *var, const Node *outer) {
    return var->declaration && is_within(var->declaration, outer);
}

// A loop that always runs the same number of times.
static inline bool is_plain_loop(const Node *node) {
    return node->op == OP_LOOP && !node->var && is_constant(node->args[0]);
}

// The loop or branch around the node, or NULL.
static inline Node *ir_owner(const Node *node) { return node->block->owner; }

// The innermost loop around the node, or NULL.
Node *ir_loop_around(const Node *node);

// Whether `outer` is the block or one around it.
bool ir_encloses(const Block *outer, const Block *block);

// The last of a variable's reads or writes that comes no later than `order`, or NULL.
Node *ir_last_until(const GPtrArray *accesses, int order);

// Whether any of a variable's reads or writes lies within the node.
bool ir_any_within(const GPtrArray *accesses, const Node *node);

// Whether all that the node does to the variable, if anything, is add to it.
bool ir_only_adds_to(const Var *var, const Node *node);

// Whether nothing writes to the load's variable after it, in a later iteration either.
bool ir_reads_final_value(const Node *load);

#endif
