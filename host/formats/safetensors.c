#include "host/formats/safetensors.h"

#include <json.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/formats/output_file.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define METADATA "__metadata__"
enum { ALIGNMENT = 8, MAX_HEADER_MIB = 1 };

struct Safetensors {
    json_object *header;
    GString *data;
};

Safetensors *safetensors_new(void) {
    Safetensors *file = g_new(Safetensors, 1);
    *file = (Safetensors){json_object_new_object(), g_string_new(NULL)};
    json_object_object_add(file->header, METADATA, json_object_new_object());
    return file;
}

void safetensors_free(Safetensors *file) {
    json_object_put(file->header);
    g_string_free(file->data, TRUE);
    g_free(file);
}

void safetensors_set_text(Safetensors *file, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object_object_add(json_object_object_get(file->header, METADATA), key,
                           json_object_new_string(text));
}

static void put_pair(json_object *object, const char *key, int64_t first, int64_t second) {
    json_object *pair = json_object_new_array();
    json_object_array_add(pair, json_object_new_int64(first));
    json_object_array_add(pair, json_object_new_int64(second));
    json_object_object_add(object, key, pair);
}

void safetensors_add(Safetensors *file, const char *name, int rows, int columns,
                     const float *values) {
    const int64_t begin = (int64_t)file->data->len;
    g_string_append_len(file->data, (const char *)values, (gssize)sizeof(float) * rows * columns);
    json_object *tensor = json_object_new_object();
    json_object_object_add(tensor, "dtype", json_object_new_string("F32"));
    put_pair(tensor, "shape", rows, columns);
    put_pair(tensor, "data_offsets", begin, (int64_t)file->data->len);
    json_object_object_add(file->header, name, tensor);
}

kc_status safetensors_write(const Safetensors *file, const char *path, kc_error *error) {
    g_autoptr(GString) header =
        g_string_new(json_object_to_json_string_ext(file->header, JSON_C_TO_STRING_PLAIN));
    while (header->len % ALIGNMENT)
        g_string_append_c(header, ' ');
    const uint64_t length = header->len;
    g_autoptr(OutputFile) output = NULL;
    TRY(output_file_open(path, true, &output, error));
    TRY(output_file_write(output, &length, sizeof length, error));
    TRY(output_file_write(output, header->str, header->len, error));
    TRY(output_file_write(output, file->data->str, file->data->len, error));
    return output_file_commit(output, error);
}

kc_status safetensors_read(const char *path, Safetensors **file, kc_error *error) {
    g_autofree char *bytes = NULL;
    g_autoptr(GError) failure = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, &failure))
        return FAIL(error, KC_BAD_INPUT, "%s", failure->message);
    uint64_t length = UINT64_MAX;
    if (size >= sizeof length)
        memcpy(&length, bytes, sizeof length);
    const bool fits = size >= sizeof length && length <= size - sizeof length;
    if (fits && length > MAX_HEADER_MIB << 20)
        return FAIL(error, KC_BAD_INPUT, "%s has a header of more than %d MiB", path,
                    MAX_HEADER_MIB);
    TRY(require_memory(2.0 * (double)size, path, error));
    g_autofree char *text = fits ? g_strndup(bytes + sizeof length, length) : g_strdup("");
    json_object *header = json_tokener_parse(text);
    if (!json_object_is_type(header, json_type_object)) {
        json_object_put(header);
        return FAIL(error, KC_BAD_INPUT, "%s is not a safetensors file", path);
    }
    const size_t begin = sizeof length + length;
    *file = g_new(Safetensors, 1);
    **file = (Safetensors){header, g_string_new_len(bytes + begin, (gssize)(size - begin))};
    return KC_OK;
}

int64_t safetensors_value_count(const Safetensors *file) {
    return (int64_t)(file->data->len / sizeof(float));
}

static const char *text_of(json_object *object, const char *key) {
    const char *text = json_object_get_string(json_object_object_get(object, key));
    return text ? text : "";
}

const char *safetensors_text(const Safetensors *file, const char *key) {
    return text_of(json_object_object_get(file->header, METADATA), key);
}

static bool get_pair(json_object *object, const char *key, int64_t pair[2]) {
    json_object *list = json_object_object_get(object, key);
    if (!json_object_is_type(list, json_type_array) || json_object_array_length(list) != 2)
        return false;
    for (int i = 0; i < 2; i++)
        pair[i] = json_object_get_int64(json_object_array_get_idx(list, i));
    return pair[0] >= 0 && pair[1] >= 0;
}

bool safetensors_get(const Safetensors *file, const char *name, int rows, int columns,
                     float *values) {
    json_object *tensor = json_object_object_get(file->header, name);
    const int64_t bytes = (int64_t)sizeof(float) * rows * columns;
    int64_t shape[2], offsets[2];
    if (!g_str_equal(text_of(tensor, "dtype"), "F32") || !get_pair(tensor, "shape", shape) ||
        !get_pair(tensor, "data_offsets", offsets) || shape[0] != rows || shape[1] != columns ||
        offsets[1] - offsets[0] != bytes || offsets[1] > (int64_t)file->data->len)
        return false;
    memcpy(values, file->data->str + offsets[0], bytes);
    return true;
}
