// Lowering: from the syntax tree to IR, checking types on the way.
//
// Every function is inlined, and a container is a recipe for its elements rather than memory, so
// that `y ~ normal(a + b * x, s)` becomes one loop with no temporaries. Sizes and indices are
// checked by IR nodes, which the data later proves or refutes. An error unwinds to lower_guarded,
// which is safe because all memory is the arena's.
#ifndef KILOCHAIN_STAN_LOWER_LOWER_H
#define KILOCHAIN_STAN_LOWER_LOWER_H

#include <setjmp.h>

#include "host/base/memory.h"
#include "host/ir/build.h"
#include "host/stan/lower/types.h"
#include "kilochain/data.h"

typedef struct Lowering Lowering;
typedef struct Value Value;

struct Value {
    Type type;
    bool is_data; // In Stan's sense, which decides the terms that `~` leaves out.
    int rank;
    Node *dims[KC_MAX_RANK];

    // Builds the element at indices that count from 0 and are in range: its place in `var` if that
    // is set, or else its value. It must be used before anything that it reads is assigned to.
    Node *(*element)(Lowering *l, const Value *self, Node *const *index);
    const void *detail;
    Var *var;
    bool is_cheap;   // Reading an element twice costs no arithmetic.
    bool may_repeat; // Two elements may have one place.
};

typedef struct Binding Binding;
struct Binding {
    const char *name;
    const Value *value;
    const char *fixed_as; // Why it cannot be assigned to; NULL if it can.
    Binding *outer;
    int count; // Of the names in scope, with this one.
};

// A function's body or a loop's iteration: what `return`, `break` and `continue` leave.
typedef struct Region Region;
struct Region {
    Block *home;
    Var *skip; // Set when the rest of the region is not to run.
    Var *stop; // Set when the loop is to end.
    Region *outer;
};

// A value that one of several branches gives.
typedef struct {
    Block *home;
    Value *value; // NULL until the first branch has given it.
    Var *dims[KC_MAX_RANK];
} Merge;

// A block of the program, or one call of a function.
typedef struct Frame Frame;
struct Frame {
    const Function *function; // NULL in a block.
    Frame *caller;
    Binding *scope;
    GHashTable *assigned; // The names that some statement here assigns to.
    Region *region;
    Merge result;
    const Value *plain_result; // Of a return that no branch or loop is around.

    bool is_library;
    Location call_site;     // In the library: where the program called it,
    const char *entry_name; // and under what name.

    bool is_unreachable;  // Code that is only being checked.
    bool has_only_data;   // Every argument is data, and so then is every local variable.
    bool drops_constants; // _lupdf and ~ leave out the terms that are data.
    bool drops_jacobian;  // `jacobian +=` does nothing.
};

struct Lowering {
    Arena *arena;
    Builder build;
    const Ast *ast;
    Section section;
    Frame *frame;
    Binding *data_scope;
    Var *target;           // The cell of the log density, or NULL where that is not wanted.
    GHashTable *functions; // The program's own: a list of overloads for each name.
    int steps, depth;      // Counted against the limits.
    Growth growth;
    const kc_progress *progress;
    kc_error *error;
    jmp_buf unwind;
};

typedef struct {
    int count;
    const Value **items;
} Values;

#define VALUES(...)                                                                                \
    ((Values){sizeof((const Value *[]){__VA_ARGS__}) / sizeof(Value *),                            \
              (const Value *[]){__VA_ARGS__}})

// --- context.c

kc_status lower_guarded(Lowering *l, void (*work)(Lowering *l, void *context), void *context);
_Noreturn void lower_fail(Lowering *l, Location at, const char *format, ...) G_GNUC_PRINTF(3, 4);
void lower_try(Lowering *l, kc_status status); // Unwinds if a call has filled the error.

// Where in the program to blame for a check at this place, which may be in the library.
Site *site_new(Lowering *l, Location at, const char *format, ...) G_GNUC_PRINTF(3, 4);
void blame(Lowering *l, Location at); // For the loops and arrays that are built next.
void require_size(Lowering *l, Location at, Node *size);
void require_same_size(Lowering *l, Location at, const char *what, Node *size, Node *other);

const Binding *find_binding(const Lowering *l, const char *name);
const Binding *require_binding(Lowering *l, const Expr *name);
void bind_name(Lowering *l, Location at, const char *name, const Value *value,
               const char *fixed_as);

// Whether the statement assigns to a variable that the expression reads.
bool may_change(const Stmt *stmt, const Expr *expr);

// A frame whose scope starts as `scope`, for these statements.
Frame *frame_new(Lowering *l, Binding *scope, StmtList statements);

// Code built between these two is checked and thrown away.
typedef struct {
    Block *home;
    bool was_unreachable;
} Unreachable;
Unreachable begin_unreachable(Lowering *l);
void end_unreachable(Lowering *l, Unreachable saved);

// --- limits.c

// These go around the lowering of each expression and statement, which counts as so many steps.
void descend(Lowering *l, Location at, int steps);
void ascend(Lowering *l);
void check_open_loops(Lowering *l, Location at); // Once a loop with no count has been opened.

// --- values.c

Values values_new(Lowering *l, int count); // To be filled.
Values values_copy(Lowering *l, Values values);

const Value *void_value(Lowering *l);
const Value *scalar_value(Lowering *l, Node *node, bool is_data);

// The caller gives it its `element`.
Value *lazy_value(Lowering *l, Type type, Node *const *dims, bool is_data);

// A view of the variable. With no strides, the last index varies fastest.
Value *stored_value(Lowering *l, Var *var, Type type, Node *const *dims, Node *offset,
                    Node *const *strides);
Value *new_storage(Lowering *l, Type type, Node *const *dims);

Node *element_of(Lowering *l, const Value *value, Node *const *index);
Node *scalar_of(Lowering *l, const Value *value);
Node *element_count(Lowering *l, Node *const *dims, int rank);

// The same elements under a type of the same rank.
const Value *retyped(Lowering *l, const Value *value, Type type);

const Value *stored_copy(Lowering *l, const Value *value);

// Reads a scalar now; stores a container unless it is cheap to read again.
const Value *settled(Lowering *l, const Value *value);

// Opens a loop for each dimension, and gives their counters.
void open_loops(Lowering *l, Node *const *dims, int rank, Node **index);
void close_loops(Lowering *l, int rank);
void copy_elements(Lowering *l, const Value *to, const Value *from);
void require_same_shape(Lowering *l, Location at, const char *what, const Value *a, const Value *b);

// Applies a scalar function to containers of one shape, repeating any scalars among them.
typedef Node *ScalarFunction(Lowering *l, const void *context, Node *const *args);
const Value *map_value(Lowering *l, Location at, ScalarFunction *function, const void *context,
                       Values args, ScalarType result);

// The array of item(i) for each i from 0, stored now.
typedef const Value *ItemFunction(Lowering *l, const void *context, Node *i);
const Value *collect_array(Lowering *l, Location at, Node *count, ItemFunction *item,
                           const void *context);

// --- merge.c

void merge_add(Lowering *l, Merge *merge, const Value *value);
const Value *merge_result(Lowering *l, const Merge *merge);

// --- indexing.c

// A view of the value, which is also a place to assign to if the value is one.
const Value *lower_indexing(Lowering *l, const Value *base, const Expr *expr);
const Value *item_of(Lowering *l, const Value *value, Node *i); // value[i + 1], unchecked.
const Value *transposed(Lowering *l, const Value *value);

// --- expressions.c, operators.c

const Value *lower_expression(Lowering *l, const Expr *expr);
Values lower_expressions(Lowering *l, ExprList list);
Node *lower_int(Lowering *l, const Expr *expr, const char *what);
Node *lower_condition(Lowering *l, const Expr *expr);
const Value *apply_operator(Lowering *l, Location at, const char *symbol, Values args);

// --- calls.c, intrinsics.c

const Value *lower_call(Lowering *l, const Expr *call);
const Value *call_named(Lowering *l, Location at, const char *name, Values args);

// Calls NAME_lpdf or NAME_lpmf as its _lupdf or _lupmf form.
const Value *call_unnormalised(Lowering *l, Location at, const char *name, Values args);

static inline bool is_density_name(const char *name) {
    return g_str_has_suffix(name, "_lpdf") || g_str_has_suffix(name, "_lpmf");
}

// Calls that the compiler handles itself.
bool is_intrinsic(const char *name);
const Value *lower_intrinsic(Lowering *l, const Expr *call);

// --- statements.c, assignment.c, increments.c, declarations.c

// Whether code ends in `return`, `break` or `continue`, so that what follows it does not run.
typedef enum { LEAVES_NEVER, LEAVES_MAYBE, LEAVES_ALWAYS } Leaves;

// Lowers statements in the current scope, which keeps what they declare.
Leaves lower_statements(Lowering *l, StmtList statements);

// Checks the type and the sizes, too.
void assign(Lowering *l, Location at, const Value *place, const Value *value);
void lower_assignment(Lowering *l, const Stmt *stmt);

void lower_increment(Lowering *l, const Stmt *stmt); // target +=, jacobian += and ~

Type declared_type(Lowering *l, const TypeSpec *spec);

// Where `are_fixed`, the sizes depend on data alone and come out as constants.
void declared_dims(Lowering *l, const Stmt *declaration, bool are_fixed, Node **dims);
void lower_declaration(Lowering *l, const Stmt *declaration, bool has_fixed_size);

// --- constraints.c

void check_constraint(Lowering *l, const Stmt *declaration, const Value *value);

// The parameter, from the input at *offset, which moves past it.
const Value *constrain(Lowering *l, const Stmt *declaration, Node *const *dims, int64_t *offset);

#endif
