// Rewriting a routine by building it again, node by node. The builder folds as it goes.
#ifndef KILOCHAIN_IR_REWRITE_H
#define KILOCHAIN_IR_REWRITE_H

#include "host/ir/build.h"

typedef struct Rewrite Rewrite;

// A pass puts this first in its own structure.
struct Rewrite {
    Builder build;
    // Builds what replaces the old node, and returns its value if it has one. The replacements of
    // earlier nodes, variables and blocks are in their `copy`.
    Node *(*visit)(Rewrite *rewrite, Node *old);
};

// Replaces the body of a surveyed routine, and surveys the new one.
void ir_rewrite(Routine *routine, Rewrite *rewrite);

// Builds the old node again, visiting what is nested in it.
Node *rewrite_copy(Rewrite *rewrite, Node *old);

// Visits the old block's nodes, building into the current block.
void rewrite_block(Rewrite *rewrite, Block *old);

// Opens the copy of a loop, with this count. The caller visits the body and closes it.
Node *rewrite_open_loop(Rewrite *rewrite, Node *old, Node *count);

// Builds an operation like the old one on other args.
Node *rebuild_op(Builder *b, const Node *old, Node *const args[MAX_ARGS]);

#endif
