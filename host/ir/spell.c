#include "host/ir/spell.h"

#include <math.h>
#include <string.h>

const char *spell_type(ScalarType type, bool is_varying) {
    if (is_varying)
        return type == TYPE_BOOL ? "mask" : "real";
    return type == TYPE_BOOL ? "bool" : type == TYPE_INT ? "int" : "double";
}

static const char *spell_constant(Arena *arena, const Node *node) {
    const double number = node->number;
    if (node->type == TYPE_BOOL)
        return number != 0 ? "true" : "false";
    if (isnan(number))
        return "(double)NAN";
    if (isinf(number))
        return number > 0 ? "(double)INFINITY" : "(-(double)INFINITY)";
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(digits, sizeof digits, number);
    const bool is_double = node->type == TYPE_REAL || is_wide(node);
    const char *point = is_double && !strpbrk(digits, ".e") ? ".0" : "";
    return arena_printf(arena, signbit(number) ? "(%s%s)" : "%s%s", digits, point);
}

const char *spell_value(Arena *arena, const Node *node, bool as_lanes) {
    const char *text =
        is_constant(node) ? spell_constant(arena, node) : arena_printf(arena, "v%d", node->order);
    if (!as_lanes || node->is_varying)
        return text;
    return arena_printf(arena, "%s(%s)", node->type == TYPE_BOOL ? "splat_mask" : "splat", text);
}

const char *spell_first_lane(Arena *arena, const char *lanes, ScalarType type) {
    return arena_printf(arena, "(%s)lane_of(%s, 0)", spell_type(type, false), lanes);
}

static const char *spell_conversion(Arena *arena, const Node *node, const char *x) {
    if (!node->is_varying)
        return arena_printf(arena, "(%s)%s", spell_type(node->type, false), x);
    if (node->args[0]->type == TYPE_BOOL)
        return arena_printf(arena, "blend(%s, splat(1), splat(0))", x);
    return node->type == TYPE_INT ? arena_printf(arena, "lane_trunc(%s)", x) : x;
}

static const char *spell_call(Arena *arena, const Node *node, const char *prefix) {
    const char *args = "";
    FOR_ARGS (i, node)
        args = arena_printf(arena, "%s%s%s", args, i > 0 ? ", " : "",
                            spell_value(arena, node->args[i], true));
    const char *call = arena_printf(arena, "%s%s(%s)", prefix, op_info(node->op)->function, args);
    return node->is_varying ? call : spell_first_lane(arena, call, node->type);
}

const char *spell_operation(Arena *arena, const Node *node, const char *prefix) {
    const OpInfo *info = op_info(node->op);
    if (info->function)
        return spell_call(arena, node, prefix);
    const bool lanes = node->is_varying;
    const char *args[MAX_ARGS] = {"", "", ""};
    FOR_ARGS (i, node)
        args[i] = spell_value(arena, node->args[i], lanes);
    const char *x = args[0], *y = args[1], *z = args[2];
    const bool is_division = node->op == OP_QUOTIENT || node->op == OP_REMAINDER;
    const char *kind =
        is_division && (is_wide(node->args[0]) || is_wide(node->args[1])) ? "wide" : "int";
    if (is_wide(node) && !lanes && info->symbol)
        x = arena_printf(arena, "(double)%s", x);
    switch (node->op) {
    case OP_CONVERT: return spell_conversion(arena, node, x);
    case OP_SELECT:
        return arena_printf(arena, lanes ? "blend(%s, %s, %s)" : "%s ? %s : %s", x, y, z);
    case OP_QUOTIENT:
        return lanes ? arena_printf(arena, "lane_trunc(%s / %s)", x, y)
                     : arena_printf(arena, "%s_quotient(%s, %s)", kind, x, y);
    case OP_REMAINDER:
        return lanes ? arena_printf(arena, "lane_fmod(%s, %s)", x, y)
                     : arena_printf(arena, "%s_remainder(%s, %s)", kind, x, y);
    case OP_NOT: return arena_printf(arena, lanes ? "mask_not(%s)" : "!%s", x);
    case OP_HOLD: return x;
    case OP_NEGATE: return arena_printf(arena, "-%s", x);
    default: return arena_printf(arena, "%s %s %s", x, info->symbol, y);
    }
}
