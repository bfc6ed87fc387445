#include "host/store/observed.h"

#include "host/base/checksum.h"
#include "host/store/arviz.h"

ZarrArray observed_array(const kc_array *observed, Arena *arena) {
    ZarrArray array = {.path = arena_printf(arena, OBSERVED_GROUP "/%s", observed->name),
                       .type = ZARR_FLOAT64,
                       .rank = MAX(observed->rank, 1)};
    for (int d = 0; d < array.rank; d++) {
        array.shape[d] = array.chunk[d] = observed->rank > 0 ? observed->dims[d] : 1;
        array.dimensions[d] = arena_printf(arena, "%s_dim_%d", observed->name, d);
    }
    return array;
}

json_object *observed_to_json(const kc_fit *fit) {
    json_object *list = json_object_new_array();
    for (guint i = 0; i < fit->inputs.observed->len; i++) {
        const kc_array *array = fit->inputs.observed->pdata[i];
        const size_t bytes = array_length(array) * sizeof(double);
        json_object *entry = json_object_new_object(), *dims = json_object_new_array();
        for (int d = 0; d < array->rank; d++)
            json_object_array_add(dims, json_object_new_int64(array->dims[d]));
        json_object_object_add(entry, "name", json_object_new_string(array->name));
        json_object_object_add(entry, "dims", dims);
        json_object_object_add(entry, "crc32",
                               json_object_new_int64(checksum_add(0, array->values, bytes)));
        json_object_array_add(list, entry);
    }
    return list;
}

// Returns the bytes that the array takes, or 0 if the entry describes none.
static size_t read_entry(json_object *entry, kc_array *array) {
    json_object *dims = json_object_object_get(entry, "dims");
    array->name = json_object_get_string(json_object_object_get(entry, "name"));
    if (!array->name || !is_storable_name(array->name) ||
        !json_object_is_type(dims, json_type_array) || json_object_array_length(dims) > KC_MAX_RANK)
        return 0;
    size_t bytes = sizeof(double);
    for (; array->rank < (int)json_object_array_length(dims); array->rank++) {
        const int64_t size = json_object_get_int64(json_object_array_get_idx(dims, array->rank));
        array->dims[array->rank] = size;
        if (__builtin_mul_overflow(bytes, size, &bytes))
            return 0;
    }
    return bytes;
}

static bool read_array(json_object *entry, const char *folder, kc_fit *fit) {
    kc_array array = {0};
    const size_t bytes = read_entry(entry, &array);
    if (bytes == 0)
        return false;
    g_autoptr(Arena) arena = arena_new();
    const ZarrArray stored = observed_array(&array, arena);
    const char *path = arena_printf(arena, "%s/%s", folder, zarr_chunk_path(&stored, 0, 0, arena));
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (!file || g_mapped_file_get_length(file) != bytes)
        return false;
    array.values = (const double *)g_mapped_file_get_contents(file);
    fit_observe(fit, &array);
    return checksum_add(0, array.values, bytes) ==
           json_object_get_int64(json_object_object_get(entry, "crc32"));
}

kc_status observed_read(json_object *list, const char *folder, kc_fit *fit, kc_error *error) {
    for (size_t i = 0; list && i < json_object_array_length(list); i++)
        if (!read_array(json_object_array_get_idx(list, i), folder, fit))
            return FAIL(error, KC_BAD_INPUT,
                        "%s is damaged: its " OBSERVED_GROUP " is incomplete, or has changed since "
                        "it was written",
                        folder);
    return KC_OK;
}
