#include "host/store/arviz.h"

#include <string.h>

#include "host/base/rounding.h"
#include "host/store/observed.h"

// The least is there so that a short run that is extended does not make countless files.
enum { LEAST_CHUNK_VALUES = 1 << 11, MOST_CHUNK_VALUES = 1 << 20 };

enum { POSTERIOR, SAMPLE_STATS, LOG_LIKELIHOOD };
const char *const GROUP_NAMES[GROUP_COUNT] = {"posterior", "sample_stats", "log_likelihood",
                                              OBSERVED_GROUP};

int variable_group(const Variable *variable) {
    if (variable->info.role == KC_STATISTIC)
        return SAMPLE_STATS;
    return variable_is_log_likelihood(variable) ? LOG_LIKELIHOOD : POSTERIOR;
}

const char *kc_fit_variable_group(const kc_fit *fit, int index) {
    if (!kc_fit_variable(fit, index))
        return NULL;
    return GROUP_NAMES[variable_group(fit->variables->pdata[index])];
}

bool is_storable_name(const char *name) {
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return g_ascii_isalpha(name[0]) && name[length] == '\0' && length <= MAX_STORED_NAME;
}

static ZarrType suitable_type(const kc_variable *info) {
    if (info->role == KC_STATISTIC && strcmp(info->name, "diverging") == 0)
        return ZARR_BOOL;
    return info->is_integer ? ZARR_INT64 : ZARR_FLOAT64;
}

// The draws in each of the fewest equal chunks that are not too large.
static int64_t chunk_draws(int64_t values_a_draw, int64_t draws) {
    const int64_t chunks = divide_up(draws, MAX(MOST_CHUNK_VALUES / values_a_draw, 1));
    return MAX(divide_up(draws, chunks), LEAST_CHUNK_VALUES / values_a_draw);
}

static ZarrArray array_of(const kc_fit *fit, const Variable *variable, int expected_draws,
                          Arena *arena) {
    const kc_variable *info = &variable->info;
    const int64_t chains = fit->run.chains;
    ZarrArray array = {
        .type = suitable_type(info),
        .rank = 2 + info->rank,
        .shape = {chains, fit->run.draws},
        .chunk = {chains, chunk_draws(MAX(chains * variable->columns, 1), MAX(expected_draws, 1))},
        .dimensions = {"chain", "draw"},
        .is_transposed = true,
    };
    for (int d = 0; d < info->rank; d++) {
        array.shape[2 + d] = info->dims[d];
        array.chunk[2 + d] = MAX(info->dims[d], 1);
        array.dimensions[2 + d] = arena_printf(arena, "%s_dim_%d", info->name, d);
    }
    return array;
}

ZarrArray *fit_arrays(const kc_fit *fit, int expected_draws, Arena *arena) {
    ZarrArray *arrays = ARENA_NEW(arena, ZarrArray, fit->variables->len);
    g_autoptr(GHashTable) dimensions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < fit->variables->len; i++) {
        arrays[i] = array_of(fit, fit->variables->pdata[i], expected_draws, arena);
        for (int d = 0; d < arrays[i].rank; d++)
            g_hash_table_add(dimensions, (void *)arrays[i].dimensions[d]);
    }
    // A variable named like a dimension, `draw` say, gets an ending that no model may use.
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = fit->variables->pdata[i];
        const char *name = variable->info.name;
        arrays[i].path = arena_printf(arena, "%s/%s%s", GROUP_NAMES[variable_group(variable)], name,
                                      g_hash_table_contains(dimensions, name) ? "__" : "");
    }
    return arrays;
}
