// Writing a fit. The root's metadata comes last, so a folder that has it is complete.
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "host/formats/output_file.h"
#include "host/store/arviz.h"
#include "host/store/folder.h"
#include "host/store/observed.h"
#include "host/store/record.h"
#include "host/store/rows.h"

typedef struct {
    const kc_fit *fit;
    const GPtrArray *labels; // To use as coordinates, or NULL.
    const Staging *staging;
    Arena *arena;
    json_object *nodes; // The metadata of each group and array, by its path.
    kc_error *error;
} Writer;

static const char *in_folder(const Writer *writer, const char *path) {
    return arena_printf(writer->arena, "%s/%s", writer->staging->partial, path);
}

static kc_status make_folder(const Writer *writer, const char *path) {
    if (mkdir(in_folder(writer, path), 0777) != 0)
        return fail_to_write(writer->staging->path, writer->error);
    return KC_OK;
}

static kc_status write_file(const Writer *writer, const char *path, const void *bytes,
                            size_t count) {
    FILE *file = fopen(in_folder(writer, path), "we");
    const bool is_written = file && fwrite(bytes, 1, count, file) == count;
    if (!file || fclose(file) != 0 || !is_written)
        return fail_to_write(writer->staging->path, writer->error);
    return KC_OK;
}

static kc_status write_json(const Writer *writer, const char *path, json_object *value) {
    size_t length;
    const char *text = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    return write_file(writer, path, text, length);
}

// Takes over the metadata.
static kc_status write_node(const Writer *writer, const char *path, json_object *metadata) {
    json_object_object_add(writer->nodes, path, metadata);
    return write_json(writer, arena_printf(writer->arena, "%s/" ZARR_METADATA, path), metadata);
}

// Writes the chunks, unless it comes to a value that the array's type cannot hold.
static kc_status write_chunks(const Writer *writer, const Variable *variable,
                              const ZarrArray *array, uint32_t *checksum, bool *is_held) {
    *is_held = true;
    *checksum = 0;
    if (chunk_count(array) == 0)
        return KC_OK;
    g_autoptr(Arena) scratch = arena_new();
    const RowMover *mover = row_mover_new(writer->fit, variable, scratch);
    const int64_t capacity = chunk_capacity(array);
    const size_t bytes = capacity * zarr_item_size(array->type);
    double *values = ARENA_NEW(scratch, double, capacity);
    for (int64_t i = 0; i < chunk_count(array); i++) {
        const Chunk chunk = chunk_at(array, i, scratch);
        const int64_t count = chunk.rows * variable->columns;
        TRY(rows_download(mover, chunk.first_row, chunk.rows, values, writer->error));
        memset(values + count, 0, (capacity - count) * sizeof *values);
        *is_held = zarr_encode(array->type, values, capacity);
        if (!*is_held)
            break;
        *checksum = (uint32_t)crc32_z(*checksum, (const Bytef *)values, bytes);
        TRY(write_file(writer, chunk.path, values, bytes));
    }
    return KC_OK;
}

static kc_status write_variable(const Writer *writer, const Variable *variable, ZarrArray array,
                                uint32_t *checksum) {
    TRY(make_folder(writer, array.path));
    bool is_held;
    TRY(write_chunks(writer, variable, &array, checksum, &is_held));
    // An integer is NaN in a draw where it could not be generated.
    if (!is_held) {
        array.type = ZARR_FLOAT64;
        TRY(write_chunks(writer, variable, &array, checksum, &is_held));
    }
    return write_node(writer, array.path, zarr_array_metadata(&array));
}

// Writes a dimension's coordinates, once in each group: the labels if given, or else 0, 1, 2...
static kc_status write_coordinates(const Writer *writer, const char *group, const char *dimension,
                                   int64_t size, const GPtrArray *labels) {
    const char *path = arena_printf(writer->arena, "%s/%s", group, dimension);
    if (json_object_object_get(writer->nodes, path))
        return KC_OK;
    const ZarrArray array = {
        path, labels ? ZARR_STRING : ZARR_INT64, 1, {size}, {MAX(size, 1)}, {dimension}};
    TRY(make_folder(writer, path));
    const char *chunk = zarr_chunk_path(&array, 0, 0, writer->arena);
    if (labels) {
        g_autoptr(GByteArray) bytes = zarr_encode_strings(labels);
        TRY(write_file(writer, chunk, bytes->data, bytes->len));
    } else if (size > 0) {
        g_autofree int64_t *indices = g_new(int64_t, size);
        for (int64_t i = 0; i < size; i++)
            indices[i] = i;
        TRY(write_file(writer, chunk, indices, size * sizeof *indices));
    }
    return write_node(writer, path, zarr_array_metadata(&array));
}

// ArviZ selects by coordinate, so it can use labels only if they are distinct.
static const GPtrArray *distinct_labels(const kc_fit *fit) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < fit->labels->len; i++)
        if (!g_hash_table_add(seen, fit->labels->pdata[i]))
            return NULL;
    return fit->labels->len > 0 ? fit->labels : NULL;
}

static json_object *new_attributes(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    json_object *attributes = json_object_new_object();
    json_object_object_add(attributes, "created_at", json_object_new_string(time));
    json_object_object_add(attributes, "inference_library", json_object_new_string("kilochain"));
    json_object_object_add(attributes, "inference_library_version",
                           json_object_new_string(kc_version()));
    return attributes;
}

static kc_status write_group_once(const Writer *writer, const char *group) {
    if (json_object_object_get(writer->nodes, group))
        return KC_OK;
    TRY(make_folder(writer, group));
    return write_node(writer, group, zarr_group_metadata(new_attributes()));
}

static kc_status write_root(const Writer *writer, const uint32_t *checksums) {
    json_object *attributes = new_attributes();
    record_write(writer->fit, checksums, attributes);
    g_autoptr(json_object) root = zarr_group_metadata(attributes);
    json_object *consolidated = json_tokener_parse("{'kind': 'inline', 'must_understand': false}");
    json_object_object_add(consolidated, "metadata", json_object_get(writer->nodes));
    json_object_object_add(root, "consolidated_metadata", consolidated);
    return write_json(writer, ZARR_METADATA, root);
}

static kc_status write_member(const Writer *writer, const Variable *variable,
                              const ZarrArray *array, uint32_t *checksum) {
    if (!is_storable_name(variable->info.name))
        return FAIL(writer->error, KC_BAD_INPUT,
                    "cannot store %s: its name must be an identifier of at most %d characters",
                    variable->info.name, MAX_STORED_NAME);
    const char *group = GROUP_NAMES[variable_group(variable)];
    const GPtrArray *labels = writer->labels;
    TRY(write_group_once(writer, group));
    TRY(write_variable(writer, variable, *array, checksum));
    for (int d = 0; d < array->rank; d++)
        TRY(write_coordinates(writer, group, array->dimensions[d], array->shape[d],
                              d == 2 && labels && array->shape[d] == labels->len ? labels : NULL));
    return KC_OK;
}

static kc_status write_observed(const Writer *writer, const kc_array *observed) {
    const ZarrArray array = observed_array(observed, writer->arena);
    TRY(write_group_once(writer, OBSERVED_GROUP));
    TRY(make_folder(writer, array.path));
    TRY(write_file(writer, zarr_chunk_path(&array, 0, 0, writer->arena), observed->values,
                   array_length(observed) * sizeof(double)));
    return write_node(writer, array.path, zarr_array_metadata(&array));
}

static kc_status write_contents(const Writer *writer) {
    const GPtrArray *variables = writer->fit->variables;
    const ZarrArray *arrays = fit_arrays(writer->fit, writer->arena);
    uint32_t *checksums = ARENA_NEW(writer->arena, uint32_t, variables->len);
    // zarr-python 3.1 loses members of a group unless the root's metadata lists them together.
    for (int group = 0; group < GROUP_COUNT; group++)
        for (guint i = 0; i < variables->len; i++)
            if (variable_group(variables->pdata[i]) == group)
                TRY(write_member(writer, variables->pdata[i], &arrays[i], &checksums[i]));
    for (guint i = 0; i < writer->fit->inputs.observed->len; i++)
        TRY(write_observed(writer, writer->fit->inputs.observed->pdata[i]));
    return write_root(writer, checksums);
}

kc_status kc_fit_write(const kc_fit *fit, const char *path, bool overwrite, kc_error *error) {
    REQUIRE(error, fit, path);
    g_auto(Staging) staging = {0};
    TRY(staging_open(path, overwrite, &staging, error));
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_object) nodes = json_object_new_object();
    TRY(write_contents(&(Writer){fit, distinct_labels(fit), &staging, arena, nodes, error}));
    return staging_commit(&staging, error);
}
