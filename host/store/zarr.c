#include "host/store/zarr.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define NUMBER_CODEC "{'name': 'bytes', 'configuration': {'endian': 'little'}}"

#define GAP INT64_MIN

// json-c reads single quotes too.
static const struct {
    const char *name, *fill_value, *codec;
} TYPES[] = {
    [ZARR_FLOAT64] = {"float64", "'NaN'", NUMBER_CODEC},
    [ZARR_INT64] = {"int64", "0", NUMBER_CODEC},
    [ZARR_BOOL] = {"bool", "false", "{'name': 'bytes'}"},
    [ZARR_STRING] = {"string", "''", "{'name': 'vlen-utf8', 'configuration': {}}"},
};

static char *join_sizes(const int64_t *sizes, int count) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%" PRId64, i > 0 ? "," : "", sizes[i]);
    return g_string_free(text, FALSE);
}

// With the comma after it, or empty.
static char *transposing_codec(const ZarrArray *array) {
    if (!array->is_transposed)
        return g_strdup("");
    int64_t order[ZARR_MAX_RANK] = {1};
    for (int d = 1; d < array->rank - 1; d++)
        order[d] = array->rank - d;
    g_autofree char *text = join_sizes(order, array->rank);
    return g_strdup_printf("{'name': 'transpose', 'configuration': {'order': [%s]}}, ", text);
}

json_object *zarr_array_metadata(const ZarrArray *array) {
    g_autofree char *transposition = transposing_codec(array);
    g_autofree char *shape = join_sizes(array->shape, array->rank);
    g_autofree char *chunk = join_sizes(array->chunk, array->rank);
    g_autofree char *text = g_strdup_printf(
        "{'zarr_format': 3, 'node_type': 'array', 'shape': [%s], 'data_type': '%s',"
        " 'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [%s]}},"
        " 'chunk_key_encoding': {'name': 'default', 'configuration': {'separator': '.'}},"
        " 'fill_value': %s, 'codecs': [%s%s], 'attributes': {}}",
        shape, TYPES[array->type].name, chunk, TYPES[array->type].fill_value, transposition,
        TYPES[array->type].codec);
    json_object *metadata = json_tokener_parse(text), *names = json_object_new_array();
    for (int d = 0; d < array->rank; d++)
        json_object_array_add(names, json_object_new_string(array->dimensions[d]));
    json_object_object_add(metadata, "dimension_names", names);
    if (array->has_gaps) // xarray then reads the array as reals, with NaN.
        json_object_object_add(json_object_object_get(metadata, "attributes"), "_FillValue",
                               json_object_new_int64(GAP));
    return metadata;
}

json_object *zarr_group_metadata(json_object *attributes) {
    json_object *metadata = json_tokener_parse("{'zarr_format': 3, 'node_type': 'group'}");
    json_object_object_add(metadata, "attributes", attributes);
    return metadata;
}

void zarr_array_adopt(ZarrArray *array, json_object *metadata) {
    const char *type = json_object_get_string(json_object_object_get(metadata, "data_type"));
    for (ZarrType candidate = ZARR_FLOAT64; candidate <= ZARR_BOOL; candidate++)
        if (g_strcmp0(type, TYPES[candidate].name) == 0)
            array->type = candidate;
    for (int d = 0; d < 2; d++) {
        json_object *size = NULL;
        json_pointer_getf(metadata, &size, "/chunk_grid/configuration/chunk_shape/%d", d);
        array->chunk[d] = json_object_get_int64(size);
    }
}

bool zarr_array_matches(const ZarrArray *array, json_object *metadata) {
    static const char *const KEYS[] = {"shape", "data_type", "chunk_grid", "chunk_key_encoding",
                                       "codecs"};
    g_autoptr(json_object) expected = zarr_array_metadata(array);
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (!json_object_equal(json_object_object_get(metadata, KEYS[i]),
                               json_object_object_get(expected, KEYS[i])))
            return false;
    return true;
}

char *zarr_chunk_path(const ZarrArray *array, int64_t first, int64_t second, Arena *arena) {
    GString *path = g_string_new(array->path);
    g_string_append(path, "/c");
    for (int d = 0; d < array->rank; d++)
        g_string_append_printf(path, ".%" PRId64, d == 0 ? first : d == 1 ? second : 0);
    return arena_adopt(arena, g_string_free(path, FALSE), g_free);
}

size_t zarr_item_size(ZarrType type) { return type == ZARR_BOOL ? 1 : 8; }

size_t zarr_chunk_bytes(const ZarrArray *array) {
    size_t bytes = zarr_item_size(array->type);
    for (int d = 0; d < array->rank; d++)
        bytes *= array->chunk[d];
    return bytes;
}

typedef union {
    double real;
    int64_t integer;
} Item;

bool zarr_encode(ZarrType type, void *values, int64_t count) {
    Item *items = values;
    bool has_gaps = false;
    for (int64_t i = 0; i < count && type == ZARR_BOOL; i++)
        ((uint8_t *)values)[i] = items[i].real != 0;
    for (int64_t i = 0; i < count && type == ZARR_INT64; i++) {
        items[i].integer = fabs(items[i].real) < 0x1p63 ? (int64_t)items[i].real : GAP;
        has_gaps |= items[i].integer == GAP;
    }
    return has_gaps;
}

void zarr_decode(ZarrType type, void *values, int64_t count) {
    Item *items = values;
    for (int64_t i = count - 1; i >= 0 && type == ZARR_BOOL; i--) // Backwards, since they grow.
        items[i].real = ((uint8_t *)values)[i];
    for (int64_t i = 0; i < count && type == ZARR_INT64; i++)
        items[i].real = items[i].integer == GAP ? NAN : (double)items[i].integer;
}

static void append_count(GByteArray *bytes, uint32_t count) {
    g_byte_array_append(bytes, (const guint8 *)&count, sizeof count);
}

GByteArray *zarr_encode_strings(const GPtrArray *strings) {
    GByteArray *bytes = g_byte_array_new();
    append_count(bytes, strings->len);
    for (guint i = 0; i < strings->len; i++) {
        g_autofree char *text = g_utf8_make_valid(strings->pdata[i], -1);
        append_count(bytes, strlen(text));
        g_byte_array_append(bytes, (const guint8 *)text, strlen(text));
    }
    return bytes;
}
