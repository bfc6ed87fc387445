#include "host/store/metadata.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host/formats/output_file.h"
#include "host/store/arviz.h"
#include "host/store/files.h"
#include "host/store/folder.h"
#include "host/store/observed.h"

typedef struct {
    const Chunks *chunks;
    const GPtrArray *labels; // To use as coordinates, or NULL.
    bool flushes;
    Arena *arena;
    json_object *nodes; // The metadata of each group and array, by its path.
    kc_error *error;
} Scribe;

static kc_status check(const Scribe *scribe, bool is_done) {
    return is_done ? KC_OK : fail_to_write(scribe->chunks->name, scribe->error);
}

static kc_status make_folder(const Scribe *scribe, const char *path) {
    return check(scribe, make_folder_at(scribe->chunks->folder, path));
}

static kc_status write_file(const Scribe *scribe, const char *path, const void *bytes,
                            size_t count) {
    return check(scribe,
                 write_file_at(scribe->chunks->folder, path, bytes, count, scribe->flushes));
}

static kc_status write_json(const Scribe *scribe, const char *path, json_object *value) {
    size_t length;
    const char *text = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    return write_file(scribe, path, text, length);
}

// Takes over the metadata.
static kc_status write_node(const Scribe *scribe, const char *path, json_object *metadata) {
    json_object_object_add(scribe->nodes, path, metadata);
    return write_json(scribe, arena_printf(scribe->arena, "%s/" ZARR_METADATA, path), metadata);
}

// Writes a dimension's coordinates, once in each group: the labels if given, or else 0, 1, 2...
static kc_status write_coordinates(const Scribe *scribe, const char *group, const char *dimension,
                                   int64_t size, const GPtrArray *labels) {
    const char *path = arena_printf(scribe->arena, "%s/%s", group, dimension);
    if (json_object_object_get(scribe->nodes, path))
        return KC_OK;
    const ZarrArray array = {path,           labels ? ZARR_STRING : ZARR_INT64, 1, {size},
                             {MAX(size, 1)}, .dimensions = {dimension}};
    TRY(make_folder(scribe, path));
    const char *chunk = zarr_chunk_path(&array, 0, 0, scribe->arena);
    if (labels) {
        g_autoptr(GByteArray) bytes = zarr_encode_strings(labels);
        TRY(write_file(scribe, chunk, bytes->data, bytes->len));
    } else if (size > 0) {
        g_autofree int64_t *indices = g_new(int64_t, size);
        for (int64_t i = 0; i < size; i++)
            indices[i] = i;
        TRY(write_file(scribe, chunk, indices, size * sizeof *indices));
    }
    return write_node(scribe, path, zarr_array_metadata(&array));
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

static kc_status write_group_once(const Scribe *scribe, const char *group) {
    if (json_object_object_get(scribe->nodes, group))
        return KC_OK;
    return write_node(scribe, group, zarr_group_metadata(new_attributes()));
}

static kc_status write_root(const Scribe *scribe, const Contents *contents) {
    const int folder = scribe->chunks->folder;
    json_object *attributes = new_attributes();
    record_write(scribe->chunks->fit, contents, attributes);
    g_autoptr(json_object) root = zarr_group_metadata(attributes);
    json_object *consolidated = json_tokener_parse("{'kind': 'inline', 'must_understand': false}");
    json_object_object_add(consolidated, "metadata", json_object_get(scribe->nodes));
    json_object_object_add(root, "consolidated_metadata", consolidated);
    TRY(write_json(scribe, NEXT_METADATA, root));
    return check(scribe, renameat(folder, NEXT_METADATA, folder, ZARR_METADATA) == 0 &&
                             (!scribe->flushes || fsync(folder) == 0));
}

static kc_status write_member(const Scribe *scribe, const char *group, guint variable) {
    const GPtrArray *labels = scribe->labels;
    ZarrArray array = scribe->chunks->arrays[variable];
    array.shape[1] = scribe->chunks->draws;
    array.has_gaps = scribe->chunks->stored[variable].has_gaps;
    TRY(write_group_once(scribe, group));
    TRY(write_node(scribe, array.path, zarr_array_metadata(&array)));
    for (int d = 0; d < array.rank; d++)
        TRY(write_coordinates(scribe, group, array.dimensions[d], array.shape[d],
                              d == 2 && labels && array.shape[d] == labels->len ? labels : NULL));
    return KC_OK;
}

static kc_status write_nodes(const Scribe *scribe) {
    const kc_fit *fit = scribe->chunks->fit;
    // zarr-python 3.1 loses members of a group unless the root's metadata lists them together.
    for (int group = 0; group < GROUP_COUNT; group++)
        for (guint i = 0; i < fit->variables->len; i++)
            if (variable_group(fit->variables->pdata[i]) == group)
                TRY(write_member(scribe, GROUP_NAMES[group], i));
    for (guint i = 0; i < fit->inputs.observed->len; i++) {
        const ZarrArray array = observed_array(fit->inputs.observed->pdata[i], scribe->arena);
        TRY(write_group_once(scribe, OBSERVED_GROUP));
        TRY(write_node(scribe, array.path, zarr_array_metadata(&array)));
    }
    return KC_OK;
}

kc_status metadata_write_observed(const Chunks *chunks, bool flushes, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    const Scribe scribe = {chunks, .flushes = flushes, .error = error};
    for (guint i = 0; i < chunks->fit->inputs.observed->len; i++) {
        const kc_array *observed = chunks->fit->inputs.observed->pdata[i];
        const ZarrArray array = observed_array(observed, arena);
        TRY(make_folder(&scribe, OBSERVED_GROUP));
        TRY(make_folder(&scribe, array.path));
        TRY(write_file(&scribe, zarr_chunk_path(&array, 0, 0, arena), observed->values,
                       array_length(observed) * sizeof(double)));
    }
    return KC_OK;
}

kc_status metadata_write(const Chunks *chunks, const Contents *contents, bool flushes,
                         kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_object) nodes = json_object_new_object();
    Scribe scribe = {chunks, distinct_labels(chunks->fit), flushes, arena, nodes, error};
    if (!chunks->fit->run.is_partial)
        TRY(write_nodes(&scribe));
    return write_root(&scribe, contents);
}
