#include "host/stan/lower/types.h"

int type_rank(Type type) {
    const bool is_vector = type.base == BASE_VECTOR || type.base == BASE_ROW_VECTOR;
    return type.array_rank + (type.base == BASE_MATRIX ? 2 : is_vector);
}

bool is_linear_algebra(Type type) { return type.array_rank == 0 && type_rank(type) > 0; }

bool promotes_to(Type from, Type to) {
    return from.array_rank == to.array_rank &&
           (from.base == to.base || (from.base == BASE_INT && to.base == BASE_REAL));
}

bool is_of_family(Type type, const char *family) {
    const int rank = type_rank(type);
    const struct {
        const char *name;
        bool has_type;
    } families[] = {
        {"any", true},
        {"container", rank > 0},
        {"arrays", type.array_rank > 0},
        {"reals", rank <= 1},
        {"ints", rank <= 1 && type.base == BASE_INT},
        {"sequence", rank == 1},
        {"vectors", rank == 1 && is_linear_algebra(type)},
        {"matrices", is_linear_algebra(type)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_equal(families[i].name, family))
            return families[i].has_type;
    return false;
}

const char *type_name(Arena *arena, Type type) {
    static const char *const names[] = {
        [BASE_VOID] = "void",     [BASE_INT] = "int",         [BASE_REAL] = "real",
        [BASE_VECTOR] = "vector", [BASE_MATRIX] = "matrix",   [BASE_ROW_VECTOR] = "row_vector",
        [BASE_TUPLE] = "tuple",   [BASE_COMPLEX] = "complex", [BASE_GENERIC] = "any",
    };
    if (type.array_rank == 0)
        return names[type.base];
    g_autofree char *commas = g_strnfill(type.array_rank - 1, ',');
    return arena_printf(arena, "array[%s] %s", commas, names[type.base]);
}

const char *function_signature(Arena *arena, const Function *function) {
    g_autoptr(GString) types = g_string_new(NULL);
    for (int i = 0; i < function->argument_count; i++) {
        const TypeSpec *spec = &function->arguments[i].type;
        g_string_append_printf(types, "%s%s", i > 0 ? ", " : "",
                               spec->base == BASE_GENERIC ? spec->name
                                                          : type_name(arena, type_of(spec)));
    }
    return arena_printf(arena, "(%s)", types->str);
}
