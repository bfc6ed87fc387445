#include "host/store/arviz.h"

#include <string.h>

#include "host/store/observed.h"
#include "host/store/rows.h"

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

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// The size of the fewest equal parts that hold `count` things, at most `most` in each.
static int64_t part_size(int64_t count, int64_t most) {
    return count == 0 ? 1 : divide_up(count, divide_up(count, MAX(most, 1)));
}

static ZarrArray array_of(const kc_fit *fit, const Variable *variable, Arena *arena) {
    const kc_variable *info = &variable->info;
    const int64_t chains = fit->run.chains, draws = fit->run.draws;
    const int64_t rows = rows_per_batch(variable);
    ZarrArray array = {
        .type = suitable_type(info),
        .rank = 2 + info->rank,
        .shape = {chains, draws},
        .chunk = {part_size(chains, rows / MAX(draws, 1)), part_size(draws, rows)},
        .dimensions = {"chain", "draw"},
    };
    for (int d = 0; d < info->rank; d++) {
        array.shape[2 + d] = info->dims[d];
        array.chunk[2 + d] = MAX(info->dims[d], 1);
        array.dimensions[2 + d] = arena_printf(arena, "%s_dim_%d", info->name, d);
    }
    return array;
}

ZarrArray *fit_arrays(const kc_fit *fit, Arena *arena) {
    ZarrArray *arrays = ARENA_NEW(arena, ZarrArray, fit->variables->len);
    g_autoptr(GHashTable) dimensions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < fit->variables->len; i++) {
        arrays[i] = array_of(fit, fit->variables->pdata[i], arena);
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

bool has_row_chunks(const ZarrArray *array) {
    for (int d = 0; d < 2; d++)
        if (array->chunk[d] < 1 || array->chunk[d] > MAX(array->shape[d], 1))
            return false;
    return array->chunk[0] == 1 || array->chunk[1] >= array->shape[1];
}

int64_t chunk_count(const ZarrArray *array) {
    int64_t count = 1;
    for (int d = 0; d < array->rank; d++)
        count *= divide_up(array->shape[d], array->chunk[d]);
    return count;
}

Chunk chunk_at(const ZarrArray *array, int64_t index, Arena *arena) {
    const int64_t across = divide_up(array->shape[1], array->chunk[1]);
    const int64_t chain = index / across * array->chunk[0], draw = index % across * array->chunk[1];
    return (Chunk){
        .path = zarr_chunk_path(array, index / across, index % across, arena),
        .first_row = chain * array->shape[1] + draw,
        .rows = MIN(array->chunk[0], array->shape[0] - chain) *
                MIN(array->chunk[1], array->shape[1] - draw),
    };
}

int64_t chunk_capacity(const ZarrArray *array) {
    int64_t capacity = 1;
    for (int d = 0; d < array->rank; d++)
        capacity *= array->chunk[d];
    return capacity;
}
