#include "host/store/csv/columns.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/formats/text_file.h"
#include "host/store/arviz.h"
#include "kilochain/csv.h"

const StanStatistic STAN_STATISTICS[STAN_STATISTIC_COUNT] = {
    {"lp__", "lp", false},
    {"accept_stat__", "acceptance_rate", false},
    {"stepsize__", "step_size", false},
    {"treedepth__", "tree_depth", true},
    {"n_leapfrog__", "n_steps", true},
    {"divergent__", "diverging", true},
    {"energy__", "energy", false},
};

const char *kc_stan_statistic_column(const char *name) {
    for (int i = 0; i < STAN_STATISTIC_COUNT; i++)
        if (g_str_equal(name, STAN_STATISTICS[i].name))
            return STAN_STATISTICS[i].column;
    return NULL;
}

// What one column holds.
typedef struct {
    CsvVariable *variable;
    int rank;
    int64_t indices[KC_MAX_RANK]; // From 1.
} Element;

// index = digits | "real" | "imag". Returns its end, or NULL.
static const char *scan_index(const char *text, int64_t *index) {
    if (g_str_has_prefix(text, "real") || g_str_has_prefix(text, "imag")) {
        *index = *text == 'r' ? 1 : 2;
        return text + strlen("real");
    }
    const size_t digits = strspn(text, G_CSET_DIGITS);
    *index = digits > 0 && digits < 10 ? g_ascii_strtoll(text, NULL, 10) : 0;
    return *index > 0 ? text + digits : NULL;
}

// column = name { "." index | ":" index }
static bool parse_column(const char *text, GString *name, Element *element) {
    const char *at = text + strcspn(text, ".:");
    g_string_append_len(g_string_truncate(name, 0), text, at - text);
    while (*at == '.' || *at == ':') {
        const bool is_part = *at == ':';
        int64_t index;
        at = scan_index(at + 1, &index);
        if (!at || (!is_part && element->rank == KC_MAX_RANK))
            return false;
        if (is_part)
            g_string_append_printf(name, "__%" PRId64, index);
        else
            element->indices[element->rank++] = index;
    }
    return *at == '\0' && is_storable_name(name->str) &&
           (element->rank == 0 || !g_str_has_suffix(name->str, "__"));
}

static CsvVariable *new_variable(const char *name, int rank, Arena *arena) {
    CsvVariable *variable = ARENA_NEW(arena, CsvVariable, 1);
    kc_variable *info = &variable->info;
    if (!g_str_has_suffix(name, "__")) {
        *info = (kc_variable){arena_printf(arena, "%s", name), KC_PARAMETER, .rank = rank};
        return variable;
    }
    *info = (kc_variable){arena_printf(arena, "%.*s", (int)strlen(name) - 2, name),
                          .role = KC_STATISTIC};
    for (int i = 0; i < STAN_STATISTIC_COUNT; i++)
        if (g_str_equal(name, STAN_STATISTICS[i].column)) {
            info->name = STAN_STATISTICS[i].name;
            info->is_integer = STAN_STATISTICS[i].is_integer;
        }
    return variable;
}

// Finds each column's element, and each variable's extent.
static kc_status find_elements(const char *path, const GPtrArray *names, Arena *arena,
                               GPtrArray *variables, Element *elements, kc_error *error) {
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint column = 0; column < names->len; column++) {
        Element *element = &elements[column];
        const bool is_parsed = parse_column(names->pdata[column], name, element);
        CsvVariable *variable = g_hash_table_lookup(by_name, name->str);
        if (!is_parsed || (variable && variable->info.rank != element->rank)) {
            g_autofree char *quoted = text_quoted(names->pdata[column]);
            return FAIL(error, KC_BAD_INPUT,
                        "%s: column %u is named %s, and Stan's names are like sigma or beta.2.1, "
                        "with as many indices in all of a variable's columns",
                        path, column + 1, quoted);
        }
        if (!variable) {
            variable = new_variable(name->str, element->rank, arena);
            g_hash_table_insert(by_name, g_strdup(name->str), variable);
            g_ptr_array_add(variables, variable);
        }
        element->variable = variable;
        variable->count++;
        for (int d = 0; d < element->rank; d++)
            variable->info.dims[d] = MAX(variable->info.dims[d], element->indices[d]);
    }
    return KC_OK;
}

static kc_status make_room(const char *path, CsvVariable *variable, Arena *arena, kc_error *error) {
    double size = 1;
    for (int d = 0; d < variable->info.rank; d++)
        size *= (double)variable->info.dims[d];
    if (size > (double)variable->count)
        return FAIL(error, KC_BAD_INPUT,
                    "%s has columns for only %" PRId64 " of the %.0f elements of %s", path,
                    variable->count, size, variable->info.name);
    variable->column_of = ARENA_NEW(arena, int64_t, variable->count);
    for (int64_t i = 0; i < variable->count; i++)
        variable->column_of[i] = -1;
    return KC_OK;
}

kc_status columns_group(const char *path, const GPtrArray *names, Arena *arena,
                        GPtrArray *variables, kc_error *error) {
    TRY(require_memory((double)names->len * (sizeof(Element) + NAME_BYTES), path, error));
    g_autofree Element *elements = g_new0(Element, names->len);
    TRY(find_elements(path, names, arena, variables, elements, error));
    for (guint column = 0; column < names->len; column++) {
        const Element *element = &elements[column];
        CsvVariable *variable = element->variable;
        if (!variable->column_of)
            TRY(make_room(path, variable, arena, error));
        int64_t place = 0;
        for (int d = 0; d < element->rank; d++)
            place = place * variable->info.dims[d] + element->indices[d] - 1;
        if (variable->column_of[place] >= 0)
            return FAIL(error, KC_BAD_INPUT, "%s has two columns named %s", path,
                        (const char *)names->pdata[column]);
        variable->column_of[place] = column;
    }
    return KC_OK;
}
