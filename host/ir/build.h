// Building IR. The builder converts types, folds constants and shares equal expressions.
#ifndef KILOCHAIN_IR_BUILD_H
#define KILOCHAIN_IR_BUILD_H

#include "host/ir/ir.h"

typedef enum {
    HOIST_NOTHING,
    // Out of loops that are sure to run. Safe before differentiation.
    HOIST_CERTAIN,
    // Pure work out of any loop and the branches inside it. Before differentiation this would be
    // wrong: a zero adjoint times the infinite derivative of a branch not taken is NaN.
    HOIST_SPECULATIVE,
} Hoisting;

typedef struct {
    Routine *routine;
    Block *block;     // Nodes go at its end. It may be changed freely, to a finished block too.
    const Site *site; // What to blame if a new loop or array passes its limit.
    Hoisting hoisting;
    bool is_relaxed; // Real arithmetic may be rearranged in ways that change its rounding.
} Builder;

Builder ir_builder(Routine *routine);

Node *ir_constant(Builder *b, ScalarType type, double number);
Node *ir_int(Builder *b, int64_t number);
Node *ir_real(Builder *b, double number);
Node *ir_bool(Builder *b, bool truth);
Node *ir_unset(Builder *b, ScalarType type); // What a variable holds before it is set.

// A real becomes an int by truncation, and a number becomes a bool by being other than zero.
Node *ir_convert(Builder *b, Node *x, ScalarType type);

// A pure operation or a random variate. Unused args are NULL.
Node *ir_op(Builder *b, Op op, Node *x, Node *y, Node *z);

Node *ir_unary(Builder *b, Op op, Node *x);
Node *ir_binary(Builder *b, Op op, Node *x, Node *y);
Node *ir_add(Builder *b, Node *x, Node *y);
Node *ir_subtract(Builder *b, Node *x, Node *y);
Node *ir_multiply(Builder *b, Node *x, Node *y);
Node *ir_divide(Builder *b, Node *x, Node *y);
Node *ir_select(Builder *b, Node *condition, Node *x, Node *y);
Node *ir_at_least_zero(Builder *b, Node *x);

Var *ir_cell(Builder *b, ScalarType type, Node *initial);
Var *ir_array(Builder *b, ScalarType type, Node *size);

// Declares a variable before `before` in the block, or at its end. A cell starts as zero.
Var *ir_declare_at(Builder *b, Block *block, Node *before, Var prototype);
void ir_reserve(Builder *b, Var *array, Node *size);

// A NULL index means 0.
Node *ir_load(Builder *b, Var *var, Node *index);
void ir_store(Builder *b, Var *var, Node *index, Node *value);
void ir_add_to(Builder *b, Var *var, Node *index, Node *value);
void ir_write(Builder *b, Op op, Var *var, Node *index, Node *value); // Either of those.
void ir_fill(Builder *b, Var *array, Node *size, Node *value);

// A load that equals any other of the same `version`, and may be hoisted as far as `floor`.
Node *ir_load_version(Builder *b, Var *var, Node *index, int version, Block *floor);

// The message shows `shown` and `also`, where they are not NULL.
void ir_check(Builder *b, const Site *site, Node *condition, Node *shown, Node *also);
Node *ir_index(Builder *b, const Site *site, Node *index, Node *size);

// A node that is neither shared nor moved: printing, polls and the team operations.
Node *ir_effect(Builder *b, Node prototype);

// These move the builder into the new body. A loop or branch joins its own block when it is
// closed, so what is added to that block meanwhile comes before it.
Node *ir_open_loop(Builder *b, Node *count);
Node *ir_open_if(Builder *b, Node *condition);
void ir_else(Builder *b);
void ir_close(Builder *b);

// Closes the innermost loop or branch and leaves it out.
void ir_discard(Builder *b);

// Whether a node added to the block now could use this one.
bool ir_is_visible(const Node *node, const Block *block);

// Adds a pure node, or finds its equal, without folding it.
Node *ir_intern(Builder *b, Node prototype);

#endif
