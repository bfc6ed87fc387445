#include "host/stan/library.h"

#include <string.h>

#include "host/base/embedded.h"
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
    // Blank lines before it keep the line numbers of a syntax error right.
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

const char *unsupported_feature(const char *name) {
    static const struct {
        const char *feature, *patterns[12];
    } features[] = {
        {"differential equations", {"ode_*", "integrate_ode*", "dae", "dae_tol"}},
        {"numerical integration", {"integrate_1d*"}},
        {"algebraic solvers", {"algebra_solver*", "solve_newton*", "solve_powell*"}},
        {"Laplace approximations", {"laplace_*", "generate_laplace_options"}},
        {"map_rect; use reduce_sum or a loop", {"map_rect"}},
        {"eigendecompositions", {"eigen*", "svd*", "singular_values"}},
        {"complex numbers",
         {"complex_*", "to_complex", "fft*", "inv_fft*", "get_real", "get_imag", "arg", "conj",
          "norm", "polar", "proj"}},
        {"tuples; use qr_Q and qr_R, or their thin forms", {"qr", "qr_thin"}},
        {"tuples; use csr_extract_w, csr_extract_v and csr_extract_u", {"csr_extract"}},
        {"hypergeometric functions beyond 2F1", {"hypergeometric_3F2", "hypergeometric_pFq"}},
        {"cumulative functions of the Wiener distribution", {"wiener_lc*df_unnorm"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        for (const char *const *pattern = features[i].patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return features[i].feature;
    return NULL;
}
