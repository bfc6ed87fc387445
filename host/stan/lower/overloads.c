#include "host/stan/lower/overloads.h"

#include <string.h>

#include "host/stan/library.h"

// What it costs to pass one argument. The overload with the least total wins.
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
    if (function->argument_count != args.count)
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

// The library does not see the program's functions.
static GPtrArray *own_functions(Lowering *l, const char *name) {
    return l->frame->is_library ? NULL : g_hash_table_lookup(l->functions, name);
}

static GPtrArray *library_functions(Lowering *l, const char *name) {
    GPtrArray *overloads = NULL;
    lower_try(l, library_find(name, &overloads, l->error));
    return overloads;
}

// The program's functions of this name, and then the library's.
static GPtrArray *candidates(Lowering *l, const char *name, guint *own_count) {
    GPtrArray *list = arena_list(l->arena);
    GPtrArray *own = own_functions(l, name), *overloads = library_functions(l, name);
    if (own)
        g_ptr_array_extend(list, own, NULL, NULL);
    *own_count = list->len;
    if (overloads)
        g_ptr_array_extend(list, overloads, NULL, NULL);
    return list;
}

bool function_exists(Lowering *l, const char *name) {
    return own_functions(l, name) || library_functions(l, name) || op_named(name) != OP_COUNT;
}

bool is_own_function(Lowering *l, const char *name) { return own_functions(l, name) != NULL; }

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

void require_function(Lowering *l, Location at, const char *name) {
    if (function_exists(l, name))
        return;
    for (int i = 0; i < l->ast->function_count; i++)
        if (g_str_equal(l->ast->functions[i].name, name))
            lower_fail(l, at, "`%s` is declared, but never defined", name);
    refuse_removed_suffix(l, at, name);
    const char *feature = unsupported_feature(name);
    if (feature)
        lower_fail(l, at, "`%s` is not supported: kilochain has no %s", name, feature);
    lower_fail(l, at, "the function `%s` is not defined in this program or in Stan", name);
}

const char *normalised_name(Lowering *l, const char *name) {
    if (!g_str_has_suffix(name, "_lupdf") && !g_str_has_suffix(name, "_lupmf"))
        return name;
    const int stem = (int)(strlen(name) - strlen("updf"));
    return arena_printf(l->arena, "%.*s%s", stem, name, name + stem + 1);
}

const char *density_of(Lowering *l, const Expr *distribution, BaseType variate) {
    const char *name = distribution->name;
    const char *mass = arena_printf(l->arena, "%s_lpmf", name);
    const char *density = arena_printf(l->arena, "%s_lpdf", name);
    const bool has_density = function_exists(l, density);
    if (function_exists(l, mass) && (variate == BASE_INT || !has_density))
        return mass;
    if (has_density)
        return density;
    if (is_own_function(l, arena_printf(l->arena, "%s_log", name)))
        lower_fail(l, distribution->at,
                   "the suffix _log was removed from Stan; rename %s_log to %s, or %s for ints",
                   name, density, mass);
    if (unsupported_feature(density))
        return density; // Calling it fails.
    lower_fail(l, distribution->at,
               "the distribution `%s` is not defined in this program or in Stan", name);
}

static _Noreturn void refuse_arguments(Lowering *l, Location at, const char *name, Values args,
                                       const GPtrArray *list) {
    const char *given = "", *choices = "";
    for (int i = 0; i < args.count; i++)
        given = arena_printf(l->arena, "%s%s%s", given, i > 0 ? ", " : "",
                             type_name(l->arena, args.items[i]->type));
    for (guint k = 0; k < list->len; k++)
        choices = arena_printf(l->arena, "%s%s%s", choices, k > 0 ? " or " : "; it takes ",
                               function_signature(l->arena, list->pdata[k]));
    lower_fail(l, at, "`%s` does not take (%s)%s", name, given, choices);
}

Callee resolve(Lowering *l, Location at, const char *name, Values args) {
    guint own_count = 0;
    const GPtrArray *list = candidates(l, name, &own_count);
    Callee best = {.op = op_named(name), .is_library = true};
    const Function *rival = NULL; // Another of the program's own that fits as well as the best.
    int least = NO_MATCH;
    for (guint k = 0; k < list->len; k++) {
        const Function *function = list->pdata[k];
        const int cost = call_cost(function, k >= own_count, args);
        if (cost < least) {
            best = (Callee){function, OP_COUNT, k >= own_count, cost >= VECTORISED};
            least = cost;
            rival = NULL;
        } else if (cost == least && best.function && k < own_count) {
            rival = function;
        }
    }
    if (rival)
        lower_fail(l, at, "this call fits both `%s%s` and `%s%s`", name,
                   function_signature(l->arena, best.function), name,
                   function_signature(l->arena, rival));
    if (best.function || (best.op != OP_COUNT && op_info(best.op)->arity == args.count))
        return best;
    require_function(l, at, name);
    refuse_arguments(l, at, name, args, list);
}
