#include "host/stan/library.h"

#include <string.h>

#include "host/base/embedded.h"
#include "host/stan/lower/types.h"
#include "host/stan/syntax/parse.h"

// Parsing all of the library would take longer than sampling a small model. So it is only indexed,
// by the lines that begin a definition, and each name is parsed when a program first asks for it.
typedef struct {
    const Source *file;
    const char *start;
    int line; // From 0.
} Definition;

typedef struct {
    GSList *definitions;  // The last first.
    GPtrArray *overloads; // NULL until they are parsed.
} Entry;

static GMutex lock; // Guards these two, which last as long as the process.
static Arena *library_arena;
static GHashTable *entries;

static const char *next_line(const char *line) {
    const char *end = strchr(line, '\n');
    return end ? end + 1 : line + strlen(line);
}

static bool begins_definition(const char *line) { return g_ascii_isalpha(*line); }

static void index_file(const Source *file) {
    int number = 0;
    for (const char *line = file->text; *line; line = next_line(line), number++) {
        if (!begins_definition(line))
            continue;
        const char *end = line + strcspn(line, "("), *start = end;
        while (start > line && start[-1] != ' ')
            start--;
        char *name = arena_printf(library_arena, "%.*s", (int)(end - start), start);
        Entry *entry = g_hash_table_lookup(entries, name);
        if (!entry) {
            entry = ARENA_NEW(library_arena, Entry, 1);
            g_hash_table_insert(entries, name, entry);
        }
        const Definition definition = {file, line, number};
        entry->definitions = g_slist_prepend(
            entry->definitions, arena_copy(library_arena, &definition, 1, sizeof definition));
    }
}

static kc_status parse_definition(const Definition *definition, GPtrArray *overloads,
                                  kc_error *error) {
    const char *end = next_line(definition->start);
    while (*end && !begins_definition(end))
        end = next_line(end);
    g_autofree char *earlier_lines = g_strnfill(definition->line, '\n');
    Source *source = ARENA_NEW(library_arena, Source, 1);
    *source = (Source){definition->file->name,
                       arena_printf(library_arena, "%s%.*s", earlier_lines,
                                    (int)(end - definition->start), definition->start)};
    Ast ast;
    TRY(stan_parse_library(library_arena, source, &ast, error));
    g_ptr_array_insert(overloads, 0, ast.functions);
    return KC_OK;
}

kc_status library_find(const char *name, GPtrArray **overloads, kc_error *error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!entries) {
        library_arena = arena_new();
        entries = g_hash_table_new(g_str_hash, g_str_equal);
        for (const Source *file = embedded_files; file->name; file++)
            if (g_str_has_suffix(file->name, ".stan"))
                index_file(file);
    }
    Entry *entry = g_hash_table_lookup(entries, name);
    if (entry && !entry->overloads) {
        GPtrArray *parsed = arena_list(library_arena);
        for (const GSList *link = entry->definitions; link; link = link->next)
            TRY(parse_definition(link->data, parsed, error));
        entry->overloads = parsed;
    }
    *overloads = entry ? entry->overloads : NULL;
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
