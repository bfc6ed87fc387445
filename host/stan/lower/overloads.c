#include "host/stan/lower/overloads.h"

#include <string.h>

#include "host/stan/library.h"

enum { PROMOTED = 1, IN_FAMILY = 2, IS_ANYTHING = 3, VECTORISED = 100, NO_MATCH = 1 << 20 };

Vectorisation vectorisation_of(const char *name) {
    const char *suffix = strrchr(name, '_');
    if (!suffix)
        return APPLIES_TO_EACH;
    if (g_strv_contains((const char *[]){"_lpdf", "_lpmf", "_lcdf", "_lccdf", NULL}, suffix))
        return SUMS;
    return g_str_equal(suffix, "_cdf")   ? MULTIPLIES
           : g_str_equal(suffix, "_rng") ? DRAWS_EACH
                                         : APPLIES_TO_EACH;
}

static int plain_cost(const TypeSpec *parameter, Type argument) {
    if (parameter->base == BASE_GENERIC)
        return !is_of_family(argument, parameter->name) ? NO_MATCH
               : g_str_equal(parameter->name, "any")    ? IS_ANYTHING
                                                        : IN_FAMILY;
    if (!promotes_to(argument, type_of(parameter)))
        return NO_MATCH;
    return argument.base == parameter->base ? 0 : PROMOTED;
}

bool is_looped_over(const TypeSpec *parameter, Type argument) {
    return plain_cost(parameter, argument) == NO_MATCH;
}

static Type item_type(Type type) {
    return type.array_rank > 0    ? (Type){type.base, type.array_rank - 1}
           : type_rank(type) == 1 ? REAL_TYPE
                                  : (Type){BASE_VOID, 0};
}

static bool takes_only_scalars(const Function *function) {
    for (int i = 0; i < function->argument_count; i++) {
        const Type type = type_of(&function->arguments[i].type);
        if (!is_type(type, BASE_INT) && !is_type(type, BASE_REAL))
            return false;
    }
    return is_type(type_of(&function->result), BASE_INT) ||
           is_type(type_of(&function->result), BASE_REAL);
}

// What looping over the argument costs, if the function can be given its elements instead.
static int vectorised_cost(const Function *function, const TypeSpec *parameter, Type argument) {
    if (vectorisation_of(function->name) != APPLIES_TO_EACH)
        return item_type(argument).base == BASE_VOID
                   ? NO_MATCH
                   : VECTORISED + plain_cost(parameter, item_type(argument));
    if (!takes_only_scalars(function))
        return NO_MATCH;
    return VECTORISED + plain_cost(parameter, argument.base == BASE_INT ? INT_TYPE : REAL_TYPE);
}

// Whether the function loops over the argument itself, rather than taking it as one value.
static bool is_batch(const TypeSpec *parameter, Type argument) {
    const bool is_one_value =
        parameter->base != BASE_GENERIC || g_str_equal(parameter->name, "vectors");
    return argument.array_rank > 0 || (type_rank(argument) > 0 && !is_one_value);
}

static int call_cost(const Function *function, bool is_library, Values args) {
    if (function->argument_count != args.count || !function->body)
        return NO_MATCH;
    int total = 0;
    bool has_batch = false;
    for (int i = 0; i < args.count; i++) {
        const TypeSpec *parameter = &function->arguments[i].type;
        const Type type = args.items[i]->type;
        const int cost = plain_cost(parameter, type);
        has_batch |= cost != NO_MATCH && is_batch(parameter, type);
        total += cost == NO_MATCH && is_library ? vectorised_cost(function, parameter, type) : cost;
        total = MIN(total, NO_MATCH);
    }
    // A loop inside a loop would pair every element with every other.
    return has_batch && total >= VECTORISED ? NO_MATCH : total;
}

// The program's functions of this name, which the library does not see, and then the library's.
static GPtrArray *candidates(Lowering *l, const char *name, guint *own_count) {
    GPtrArray *list = arena_list(l->arena);
    GPtrArray *own = l->frame->is_library ? NULL : g_hash_table_lookup(l->functions, name);
    if (own)
        g_ptr_array_extend(list, own, NULL, NULL);
    *own_count = list->len;
    GPtrArray *overloads = NULL;
    lower_try(l, library_find(name, &overloads, l->error));
    if (overloads)
        g_ptr_array_extend(list, overloads, NULL, NULL);
    return list;
}

bool function_exists(Lowering *l, const char *name) {
    guint own_count = 0;
    return candidates(l, name, &own_count)->len > 0 || op_named(name) != OP_COUNT;
}

bool is_own_function(Lowering *l, const char *name) {
    guint own_count = 0;
    candidates(l, name, &own_count);
    return own_count > 0;
}

static _Noreturn void refuse_arguments(Lowering *l, Location at, const char *name, Values args,
                                       const GPtrArray *list) {
    const char *given = "", *choices = "";
    for (int i = 0; i < args.count; i++)
        given = arena_printf(l->arena, "%s%s%s", given, i > 0 ? ", " : "",
                             type_name(l->arena, args.items[i]->type));
    for (guint k = 0; k < list->len; k++) {
        g_autofree char *signature = function_signature(list->pdata[k]);
        choices =
            arena_printf(l->arena, "%s%s%s", choices, k > 0 ? " or " : "; it takes ", signature);
    }
    lower_fail(l, at, "`%s` does not take (%s)%s", name, given, choices);
}

static void refuse_removed_suffix(Lowering *l, Location at, const char *name) {
    static const struct {
        const char *removed, *current;
    } suffixes[] = {
        {"_ccdf_log", "_lccdf"}, {"_cdf_log", "_lcdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"}};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (!g_str_has_suffix(name, suffixes[i].removed))
            continue;
        const int stem = (int)(strlen(name) - strlen(suffixes[i].removed));
        const char *current = arena_printf(l->arena, "%.*s%s", stem, name, suffixes[i].current);
        if (function_exists(l, current))
            lower_fail(l, at, "%s was removed from Stan; write %s(y | ...)", name, current);
    }
}

Callee resolve(Lowering *l, Location at, const char *name, Values args) {
    guint own_count = 0;
    const GPtrArray *list = candidates(l, name, &own_count);
    Callee best = {.op = op_named(name), .is_library = true};
    int least = NO_MATCH;
    for (guint k = 0; k < list->len; k++) {
        const int cost = call_cost(list->pdata[k], k >= own_count, args);
        if (cost < least) {
            best = (Callee){list->pdata[k], OP_COUNT, k >= own_count, cost >= VECTORISED};
            least = cost;
        }
    }
    if (best.function || (best.op != OP_COUNT && op_info(best.op)->arity == args.count))
        return best;
    if (list->len > 0 || best.op != OP_COUNT)
        refuse_arguments(l, at, name, args, list);
    refuse_removed_suffix(l, at, name);
    const char *family = unsupported_family(name);
    if (family)
        lower_fail(l, at, "`%s` is not supported: kilochain has no %s", name, family);
    lower_fail(l, at,
               "the function `%s` is not defined in this program, and not supported by kilochain",
               name);
}
