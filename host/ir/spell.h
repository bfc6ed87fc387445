// The C expression of a value. The strings live in the arena.
#ifndef KILOCHAIN_IR_SPELL_H
#define KILOCHAIN_IR_SPELL_H

#include "host/ir/ir.h"

const char *spell_type(ScalarType type, bool is_varying);

// The node's name or literal; as lanes, even if it is data, where `as_lanes` is set.
const char *spell_value(Arena *arena, const Node *node, bool as_lanes);

// A pure operation on its args. `prefix` goes before the name of a function that it calls.
const char *spell_operation(Arena *arena, const Node *node, const char *prefix);

// Lane 0 of an expression on lanes, as data of the type.
const char *spell_first_lane(Arena *arena, const char *lanes, ScalarType type);

#endif
