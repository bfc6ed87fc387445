#include "host/store/zarr.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define NUMBER_CODEC "{'name': 'bytes', 'configuration': {'endian': 'little'}}"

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

json_object *zarr_array_metadata(const ZarrArray *array) {
    g_autofree char *shape = join_sizes(array->shape, array->rank);
    g_autofree char *chunk = join_sizes(array->chunk, array->rank);
    g_autofree char *text = g_strdup_printf(
        "{'zarr_format': 3, 'node_type': 'array', 'shape': [%s], 'data_type': '%s',"
        " 'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [%s]}},"
        " 'chunk_key_encoding': {'name': 'default', 'configuration': {'separator': '.'}},"
        " 'fill_value': %s, 'codecs': [%s], 'attributes': {}}",
        shape, TYPES[array->type].name, chunk, TYPES[array->type].fill_value,
        TYPES[array->type].codec);
    json_object *metadata = json_tokener_parse(text), *names = json_object_new_array();
    for (int d = 0; d < array->rank; d++)
        json_object_array_add(names, json_object_new_string(array->dimensions[d]));
    json_object_object_add(metadata, "dimension_names", names);
    return metadata;
}

json_object *zarr_group_metadata(json_object *attributes) {
    json_object *metadata = json_tokener_parse("{'zarr_format': 3, 'node_type': 'group'}");
    json_object_object_add(metadata, "attributes", attributes);
    return metadata;
}

bool zarr_array_adopt(ZarrArray *array, json_object *metadata) {
    const char *type = json_object_get_string(json_object_object_get(metadata, "data_type"));
    for (ZarrType candidate = ZARR_FLOAT64; candidate <= ZARR_BOOL; candidate++)
        if (g_strcmp0(type, TYPES[candidate].name) == 0)
            array->type = candidate;
    for (int d = 0; d < 2; d++) {
        json_object *size = NULL;
        json_pointer_getf(metadata, &size, "/chunk_grid/configuration/chunk_shape/%d", d);
        array->chunk[d] = json_object_get_int64(size);
    }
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

typedef union {
    double real;
    int64_t integer;
} Item;

bool zarr_encode(ZarrType type, void *values, int64_t count) {
    Item *items = values;
    for (int64_t i = 0; i < count && type != ZARR_FLOAT64; i++) {
        const double value = items[i].real;
        if (type == ZARR_INT64 && fabs(value) < 0x1p63 && value == (double)(int64_t)value)
            items[i].integer = (int64_t)value;
        else if (type == ZARR_BOOL && (value == 0 || value == 1))
            ((uint8_t *)values)[i] = value == 1;
        else
            return false;
    }
    return true;
}

void zarr_decode(ZarrType type, void *values, int64_t count) {
    Item *items = values;
    // Backwards, since booleans grow.
    for (int64_t i = count - 1; i >= 0 && type != ZARR_FLOAT64; i--)
        items[i].real = type == ZARR_BOOL ? ((uint8_t *)values)[i] : (double)items[i].integer;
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
