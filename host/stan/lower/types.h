// Stan's types, without their sizes.
#ifndef KILOCHAIN_STAN_LOWER_TYPES_H
#define KILOCHAIN_STAN_LOWER_TYPES_H

#include "host/base/arena.h"
#include "host/ir/ops.h"
#include "host/stan/syntax/ast.h"

typedef struct {
    BaseType base;
    int array_rank;
} Type;

#define INT_TYPE ((Type){BASE_INT, 0})
#define REAL_TYPE ((Type){BASE_REAL, 0})

static inline Type type_of(const TypeSpec *spec) { return (Type){spec->base, spec->array_rank}; }

static inline bool is_type(Type type, BaseType base) {
    return type.base == base && type.array_rank == 0;
}

static inline bool is_supported(BaseType base) {
    return base != BASE_COMPLEX && base != BASE_TUPLE;
}

static inline ScalarType scalar_type(Type type) {
    return type.base == BASE_INT ? TYPE_INT : TYPE_REAL;
}

// The number of indices that reach a scalar.
int type_rank(Type type);

// A vector, row vector or matrix.
bool is_linear_algebra(Type type);

// Whether the types are the same but for ints becoming reals.
bool promotes_to(Type from, Type to);

// Whether the type is of a family that the library's signatures may name: any, container, arrays,
// reals (a scalar or a sequence), ints, sequence (one index), vectors (either kind), matrices.
bool is_of_family(Type type, const char *family);

const char *type_name(Arena *arena, Type type);

// The function's argument types, as "(vector, real)".
const char *function_signature(Arena *arena, const Function *function);

#endif
