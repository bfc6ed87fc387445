#include "host/stan/library.h"

#include "host/base/embedded.h"
#include "host/stan/lower/types.h"
#include "host/stan/syntax/parse.h"

typedef struct {
    Arena *arena;
    GHashTable *overloads; // By name.
    kc_error failure;
} Library;

static void add_functions(Library *library, const Ast *ast) {
    for (int i = 0; i < ast->function_count; i++) {
        Function *function = &ast->functions[i];
        GPtrArray *overloads = g_hash_table_lookup(library->overloads, function->name);
        if (!overloads) {
            overloads = arena_list(library->arena);
            g_hash_table_insert(library->overloads, (void *)function->name, overloads);
        }
        g_ptr_array_add(overloads, function);
    }
}

static void *load_library(G_GNUC_UNUSED void *unused) {
    Library *library = g_new0(Library, 1);
    library->arena = arena_new();
    library->overloads = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Source *file = embedded_files; file->name; file++) {
        Ast ast;
        if (g_str_has_suffix(file->name, ".stan") &&
            stan_parse_library(library->arena, file, &ast, &library->failure) == KC_OK)
            add_functions(library, &ast);
    }
    return library;
}

kc_status library_find(const char *name, GPtrArray **overloads, kc_error *error) {
    static GOnce once = G_ONCE_INIT;
    const Library *library = g_once(&once, load_library, NULL);
    if (library->failure.status != KC_OK)
        return FAIL(error, KC_FAILED, "%s", library->failure.message);
    *overloads = g_hash_table_lookup(library->overloads, name);
    return KC_OK;
}

char *function_signature(const Function *function) {
    g_autoptr(Arena) arena = arena_new();
    GString *text = g_string_new("(");
    for (int i = 0; i < function->argument_count; i++) {
        const TypeSpec *spec = &function->arguments[i].type;
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               spec->base == BASE_GENERIC ? spec->name
                                                          : type_name(arena, type_of(spec)));
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

const char *unsupported_family(const char *name) {
    static const struct {
        const char *prefix, *family;
    } families[] = {
        {"ode_", "differential equations"},
        {"integrate_ode", "differential equations"},
        {"dae", "differential equations"},
        {"integrate_1d", "numerical integration"},
        {"algebra_solver", "algebraic solvers"},
        {"solve_newton", "algebraic solvers"},
        {"solve_powell", "algebraic solvers"},
        {"laplace_", "Laplace approximations"},
        {"map_rect", "map_rect; use reduce_sum or a loop"},
        {"eigen", "eigendecompositions"},
        {"svd", "eigendecompositions"},
        {"singular_values", "eigendecompositions"},
        {"complex_", "complex numbers"},
        {"to_complex", "complex numbers"},
        {"fft", "complex numbers"},
        {"inv_fft", "complex numbers"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_has_prefix(name, families[i].prefix))
            return families[i].family;
    return NULL;
}
