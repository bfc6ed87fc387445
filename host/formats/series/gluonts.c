// GluonTS's JSON Lines, one {"start", "target", "item_id"} a line, and its folder of train/, test/
// and metadata.json. Features are ignored.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/base/decimal.h"
#include "host/formats/json_c.h"
#include "host/formats/series/series.h"
#include "host/formats/table.h"
#include "host/formats/text_file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

bool is_json_lines(const char *path) {
    return g_regex_match_simple("\\.(json|jsonl|ndjson)(\\.gz)?$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

// The object that is the whole text, or NULL.
static json_object *parse_object(const char *text) {
    g_autoptr(json_tokener) tokener = json_tokener_new();
    g_autoptr(json_object) object = json_tokener_parse_ex(tokener, text, -1);
    if (!json_object_is_type(object, json_type_object) || text[json_tokener_get_parse_end(tokener)])
        return NULL;
    return g_steal_pointer(&object);
}

static const char *member_text(json_object *object, const char *key) {
    return json_object_get_string(json_object_object_get(object, key));
}

// Missing values are null, NaN or "NaN".
static bool read_value(json_object *item, double *value) {
    if (json_object_is_type(item, json_type_double) || json_object_is_type(item, json_type_int)) {
        *value = json_object_get_double(item);
        return true;
    }
    const char *text = item ? json_object_get_string(item) : "";
    const char *end = decimal_scan(text, '.', value);
    if (end && !*end)
        return true;
    *value = NAN;
    return cell_kind(text) == CELL_MISSING;
}

static kc_status add_entry(const char *place, json_object *entry, kc_series *set, kc_error *error) {
    json_object *target = json_object_object_get(entry, "target");
    if (!json_object_is_type(target, json_type_array))
        return FAIL(error, KC_BAD_INPUT, "%s: there is no \"target\" with a list of values", place);
    const char *start_text = member_text(entry, "start");
    int64_t start = 0;
    if (start_text ? !series_read_start(set, start_text, &start) : set->has_own_times)
        return FAIL(error, KC_BAD_INPUT,
                    "%s: \"start\" must be a time like 2024-01-31 15:00:00, on every line", place);
    const size_t length = json_object_array_length(target);
    float *values = NULL;
    TRY(series_append(set, member_text(entry, "item_id"), start_text ? &start : NULL,
                      (int64_t)length, &values, error));
    for (size_t i = 0; i < length; i++) {
        double value = 0;
        const bool is_number = read_value(json_object_array_get_idx(target, i), &value);
        if (!is_number || fabs(value) > GREATEST_VALUE)
            return FAIL(error, KC_BAD_INPUT, "%s: value %zu of \"target\" %s", place, i + 1,
                        is_number ? TOO_LARGE : "is not a number");
        values[i] = (float)value;
    }
    return KC_OK;
}

kc_status read_json_lines(const char *path, kc_series *set, kc_error *error) {
    g_autoptr(TextFile) file = NULL;
    TRY(text_file_open(path, &file, error));
    for (;;) {
        TextLine line;
        TRY(text_file_read_line(file, &line, error));
        if (!line.text)
            return KC_OK;
        if (!*g_strstrip(line.text))
            continue;
        g_autofree char *place = g_strdup_printf("%s:%" PRId64, path, line.number);
        errno = 0;
        g_autoptr(json_object) entry = parse_object(line.text);
        if (!entry && errno == ENOMEM)
            return FAIL(error, KC_FAILED, "%s: there is not enough memory for this line", place);
        if (!entry)
            return FAIL(error, KC_BAD_INPUT,
                        "%s: this line is not one whole JSON object, as JSON Lines needs", place);
        TRY(add_entry(place, entry, set, error));
    }
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// Reads a folder's files in the order of their names. A folder that is not there holds none.
static kc_status read_part(const char *path, const char *part, kc_series *set, kc_error *error) {
    g_autofree char *folder_path = g_build_filename(path, part, NULL);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (name[0] != '.' && is_json_lines(name))
            g_ptr_array_add(files, g_build_filename(folder_path, name, NULL));
    g_ptr_array_sort(files, compare_paths);
    for (guint i = 0; i < files->len; i++)
        TRY(read_json_lines(files->pdata[i], set, error));
    return KC_OK;
}

static kc_status read_metadata(const char *folder, const char *name, kc_series *set,
                               kc_error *error) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return KC_OK;
    TRY(text_file_read_all(path, &text, error));
    g_autoptr(json_object) metadata = parse_object(text);
    if (!metadata)
        return FAIL(error, KC_BAD_INPUT, "%s is not a JSON object", path);
    const char *frequency = member_text(metadata, "freq");
    frequency = frequency ? frequency : member_text(metadata, "time_granularity");
    if (frequency && !series_suggest_frequency(set, frequency))
        return FAIL(error, KC_BAD_INPUT, "%s: '%s' is not a known frequency", path, frequency);
    set->horizon = json_object_get_int(json_object_object_get(metadata, "prediction_length"));
    return KC_OK;
}

kc_status read_gluonts_folder(const char *path, kc_series *set, kc_error *error) {
    TRY(read_metadata(path, "metadata/metadata.json", set, error)); // Where older sets have it.
    TRY(read_metadata(path, "metadata.json", set, error));
    TRY(read_part(path, "train", set, error));
    if (set->list->len == 0)
        return FAIL(error, KC_BAD_INPUT,
                    "%s is a folder, but not a GluonTS data set: it has no series in train/*.json",
                    path);
    g_autoptr(kc_series) test = NULL;
    TRY(kc_series_new(NULL, &test, error));
    test->calendar.frequency = set->calendar.frequency;
    TRY(read_part(path, "test", test, error));
    if (test->list->len > 0)
        set->test = g_steal_pointer(&test);
    return KC_OK;
}
