// Values of the forward pass, as the reverse pass needs them: at hand, computed again, or taped.
//
// A block is joint if its reverse pass directly follows its forward pass, in the same block. Its
// values are then at hand. Any other block has a separate reverse block, and a tape for each value
// that is dear to compute again, with an entry for each iteration since the nearest joint block.
#ifndef KILOCHAIN_IR_PASSES_PRIMALS_H
#define KILOCHAIN_IR_PASSES_PRIMALS_H

#include "host/ir/build.h"

typedef struct {
    bool is_joint;     // A loop or branch whose blocks are joint.
    Block *reverse[2]; // Otherwise, the reverses of its body and its other arm.
    Node *primal;      // Its value in the reverse pass; for a loop, the counter there.
    int cost;          // Of computing it again, plus 1; 0 until that is known.
} Reversal;

typedef struct {
    Builder *build;
    Reversal *of_node; // [order]
} Tape;

bool tape_is_joint(const Tape *tape, const Block *block);

// Where the reverse pass of the old block is being built.
Block *tape_reverse_block(const Tape *tape, const Block *block);

// The old node's value. The context is the tape.
Node *tape_primal(void *context, Node *old);

// Takes a value from the old block's forward pass to its reverse pass.
Node *tape_carry(Tape *tape, const Block *block, Node *value);

#endif
