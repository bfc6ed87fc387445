// The record is JSON within one string attribute, because netCDF, to which ArviZ's users convert,
// has no nested attributes.
#include "host/store/record.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/store/arviz.h"
#include "host/store/observed.h"

#define VERSION_KEY "kilochain_format"
#define RECORD_KEY "kilochain_fit"

enum { FORMAT_VERSION = 2 };

// Far beyond any memory, and small enough that no size computed from it overflows.
static const double MAX_VALUES = 0x1p56;

typedef enum {
    FIELD_BOOL,
    FIELD_COUNT,
    FIELD_UINT32,
    FIELD_UINT64,
    FIELD_REAL,
    FIELD_CHOICE
} FieldType;

// A member of a structure. Lists of them end with a NULL key.
typedef struct {
    const char *key;
    FieldType type;
    size_t offset;
    const char *const *choices; // The names of an enumeration's values, then NULL.
} Field;

static const char *const DEVICES[] = {"auto", "cpu", "cuda", NULL};
static const char *const ROLES[] = {"statistic", "parameter", "transformed", "generated", NULL};

static const Field RUN_FIELDS[] = {
    {"device", FIELD_CHOICE, offsetof(kc_run, device), DEVICES},
    {"chains", FIELD_COUNT, offsetof(kc_run, chains), NULL},
    {"superchain_size", FIELD_COUNT, offsetof(kc_run, superchain_size), NULL},
    {"warmup", FIELD_COUNT, offsetof(kc_run, warmup), NULL},
    {"draws", FIELD_COUNT, offsetof(kc_run, draws), NULL},
    {"thin", FIELD_COUNT, offsetof(kc_run, thin), NULL},
    {"seed", FIELD_UINT64, offsetof(kc_run, seed), NULL},
    {"gradients", FIELD_UINT64, offsetof(kc_run, gradients), NULL},
    {"restarts", FIELD_COUNT, offsetof(kc_run, restarts), NULL},
    {"adapt_delta", FIELD_REAL, offsetof(kc_run, adapt_delta), NULL},
    {"max_depth", FIELD_COUNT, offsetof(kc_run, max_depth), NULL},
    {"compile_seconds", FIELD_REAL, offsetof(kc_run, seconds.compile), NULL},
    {"warmup_seconds", FIELD_REAL, offsetof(kc_run, seconds.warmup), NULL},
    {"sampling_seconds", FIELD_REAL, offsetof(kc_run, seconds.sampling), NULL},
    {"diagnostics_seconds", FIELD_REAL, offsetof(kc_run, seconds.diagnostics), NULL},
    {"total_seconds", FIELD_REAL, offsetof(kc_run, seconds.total), NULL},
    {0},
};

static const Field VARIABLE_FIELDS[] = {
    {"role", FIELD_CHOICE, offsetof(kc_variable, role), ROLES},
    {"is_integer", FIELD_BOOL, offsetof(kc_variable, is_integer), NULL},
    {"is_judged", FIELD_BOOL, offsetof(kc_variable, is_judged), NULL},
    {0},
};

static const Field GRID_FIELDS[] = {
    {"from", FIELD_REAL, offsetof(kc_grid, from), NULL},
    {"to", FIELD_REAL, offsetof(kc_grid, to), NULL},
    {"points", FIELD_COUNT, offsetof(kc_grid, points), NULL},
    {0},
};

static const Field ORIGIN_FIELDS[] = {
    {"has_failed_origin", FIELD_BOOL, offsetof(kc_fit, has_failed_origin), NULL},
    {0},
};

static const Field STORED_FIELDS[] = {
    {"crc32", FIELD_UINT32, offsetof(StoredVariable, checksum), NULL},
    {0},
};

// These came with version 2.
static const Field LATER_RUN_FIELDS[] = {
    {"is_partial", FIELD_BOOL, offsetof(kc_run, is_partial), NULL},
    {"rejections", FIELD_UINT64, offsetof(kc_run, rejections), NULL},
    {0},
};

static const Field LATER_STORED_FIELDS[] = {
    {"chunk_draws", FIELD_COUNT, offsetof(StoredVariable, chunk_draws), NULL},
    {"has_gaps", FIELD_BOOL, offsetof(StoredVariable, has_gaps), NULL},
    {0},
};

static const Field CHECKPOINT_FIELDS[] = {
    {"checkpoint", FIELD_COUNT, offsetof(Contents, checkpoint), NULL},
    {"checkpoint_crc32", FIELD_UINT32, offsetof(Contents, checkpoint_checksum), NULL},
    {0},
};

// --- Writing.

static json_object *field_to_json(const Field *field, const void *member) {
    switch (field->type) {
    case FIELD_BOOL: return json_object_new_boolean(*(const bool *)member);
    case FIELD_COUNT: return json_object_new_int(*(const int *)member);
    case FIELD_UINT32: return json_object_new_int64(*(const uint32_t *)member);
    case FIELD_UINT64: return json_object_new_uint64(*(const uint64_t *)member);
    case FIELD_REAL: return json_object_new_double(*(const double *)member);
    case FIELD_CHOICE: return json_object_new_string(field->choices[*(const unsigned *)member]);
    }
    return NULL;
}

static void add_fields(json_object *object, const Field *fields, const void *structure) {
    for (const Field *field = fields; field->key; field++)
        json_object_object_add(object, field->key,
                               field_to_json(field, (const char *)structure + field->offset));
}

static json_object *text_to_json(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_object_new_string(valid);
}

static json_object *strings_to_json(const GPtrArray *strings) {
    json_object *list = json_object_new_array();
    for (guint i = 0; i < strings->len; i++)
        json_object_array_add(list, text_to_json(strings->pdata[i]));
    return list;
}

static json_object *variable_to_json(const kc_variable *info, const StoredVariable *stored) {
    json_object *object = json_object_new_object(), *dims = json_object_new_array();
    add_fields(object, VARIABLE_FIELDS, info);
    for (int d = 0; d < info->rank; d++)
        json_object_array_add(dims, json_object_new_int64(info->dims[d]));
    json_object_object_add(object, "name", json_object_new_string(info->name));
    json_object_object_add(object, "dims", dims);
    add_fields(object, STORED_FIELDS, stored);
    add_fields(object, LATER_STORED_FIELDS, stored);
    return object;
}

void record_write(const kc_fit *fit, const Contents *contents, json_object *attributes) {
    g_autoptr(json_object) record = json_object_new_object();
    add_fields(record, RUN_FIELDS, &fit->run);
    add_fields(record, LATER_RUN_FIELDS, &fit->run);
    add_fields(record, CHECKPOINT_FIELDS, contents);
    add_fields(record, ORIGIN_FIELDS, fit);
    json_object *variables = json_object_new_array();
    for (int i = 0; i < kc_fit_variable_count(fit); i++)
        json_object_array_add(variables,
                              variable_to_json(kc_fit_variable(fit, i), &contents->variables[i]));
    json_object_object_add(record, "device_name", text_to_json(fit->run.device_name));
    json_object_object_add(record, "variables", variables);
    json_object_object_add(record, "labels", strings_to_json(fit->labels));
    json_object_object_add(record, "warnings", strings_to_json(fit->warnings));
    json_object_object_add(record, "observed", observed_to_json(fit));
    json_object_object_add(record, "series", strings_to_json(fit->inputs.series));
    json_object_object_add(record, "parts", strings_to_json(fit->inputs.parts));
    json_object *grid = json_object_new_object();
    add_fields(grid, GRID_FIELDS, &fit->inputs.grid);
    json_object_object_add(record, "grid", grid);
    const char *text = json_object_to_json_string_ext(record, JSON_C_TO_STRING_PLAIN);
    json_object_object_add(attributes, VERSION_KEY, json_object_new_int(FORMAT_VERSION));
    json_object_object_add(attributes, RECORD_KEY, json_object_new_string(text));
}

// --- Reading. Each part returns the key that is missing or wrong, or NULL.

static json_object *get(json_object *object, const char *key, json_type type) {
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

static bool is_count(json_object *value) {
    const int64_t number = json_object_get_int64(value);
    return json_object_is_type(value, json_type_int) && number >= 0 && number <= INT32_MAX;
}

static bool field_from_json(const Field *field, json_object *value, void *member) {
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)member = json_object_get_boolean(value);
        return json_object_is_type(value, json_type_boolean);
    case FIELD_COUNT: *(int *)member = json_object_get_int(value); return is_count(value);
    case FIELD_UINT32:
        *(uint32_t *)member = (uint32_t)json_object_get_int64(value);
        return json_object_is_type(value, json_type_int);
    case FIELD_UINT64:
        *(uint64_t *)member = json_object_get_uint64(value);
        return json_object_is_type(value, json_type_int);
    case FIELD_REAL:
        *(double *)member = json_object_get_double(value);
        return json_object_is_type(value, json_type_double);
    case FIELD_CHOICE:
        for (unsigned i = 0; field->choices[i]; i++) {
            *(unsigned *)member = i;
            if (g_strcmp0(json_object_get_string(value), field->choices[i]) == 0)
                return true;
        }
    }
    return false;
}

static const char *fields_from_json(const Field *fields, json_object *object, void *structure) {
    for (const Field *field = fields; field->key; field++)
        if (!field_from_json(field, json_object_object_get(object, field->key),
                             (char *)structure + field->offset))
            return field->key;
    return NULL;
}

static const char *read_strings(json_object *record, const char *key, Arena *arena,
                                GPtrArray *strings) {
    json_object *list = get(record, key, json_type_array);
    for (size_t i = 0; list && i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        if (!json_object_is_type(item, json_type_string))
            return key;
        char *text = g_utf8_make_valid(json_object_get_string(item), -1);
        g_ptr_array_add(strings, arena_adopt(arena, text, g_free));
    }
    return list ? NULL : key;
}

static const char *read_variable(json_object *object, kc_fit *fit) {
    kc_variable info = {.name = json_object_get_string(get(object, "name", json_type_string))};
    if (!info.name || !is_storable_name(info.name))
        return "name";
    json_object *dims = get(object, "dims", json_type_array);
    if (!dims || json_object_array_length(dims) > KC_MAX_RANK)
        return "dims";
    double columns = 1;
    for (; info.rank < (int)json_object_array_length(dims); info.rank++) {
        json_object *size = json_object_array_get_idx(dims, info.rank);
        info.dims[info.rank] = json_object_get_int64(size);
        columns *= fmax((double)info.dims[info.rank], 1);
        if (!is_count(size))
            return "dims";
    }
    if (((double)fit->columns + columns) * fmax((double)fit_length(fit), 1) > MAX_VALUES)
        return "dims";
    const char *wrong = fields_from_json(VARIABLE_FIELDS, object, &info);
    if (wrong)
        return wrong;
    // The reducer takes each statistic for one column.
    if (info.role == KC_STATISTIC && info.rank > 0)
        return "dims";
    fit_add_variable(fit, &info);
    return NULL;
}

static const char *read_stored(json_object *object, const kc_fit *fit, int version,
                               StoredVariable *stored) {
    const char *wrong = fields_from_json(STORED_FIELDS, object, stored);
    if (wrong || version < 2)
        return wrong;
    wrong = fields_from_json(LATER_STORED_FIELDS, object, stored);
    const bool is_sane =
        stored->chunk_draws > 0 && fit_bytes(fit, stored->chunk_draws) <= MAX_VALUES;
    return wrong || is_sane ? wrong : "chunk_draws";
}

static const char *read_run(json_object *record, kc_run *run) {
    const char *device_name = json_object_get_string(get(record, "device_name", json_type_string));
    if (!device_name)
        return "device_name";
    g_strlcpy(run->device_name, device_name, sizeof run->device_name);
    make_printable(run->device_name);
    const char *wrong = fields_from_json(RUN_FIELDS, record, run);
    return wrong || run->chains > 0 ? wrong : "chains";
}

static const char *read_record(json_object *record, kc_fit *fit, Contents *contents) {
    json_object *variables = get(record, "variables", json_type_array);
    if (!variables)
        return "variables";
    const size_t count = json_object_array_length(variables);
    contents->variables = ARENA_NEW(fit->arena, StoredVariable, count);
    const char *wrong = read_run(record, &fit->run);
    if (!wrong && contents->version >= 2)
        wrong = fields_from_json(LATER_RUN_FIELDS, record, &fit->run);
    if (!wrong && contents->version >= 2)
        wrong = fields_from_json(CHECKPOINT_FIELDS, record, contents);
    for (size_t i = 0; i < count && !wrong; i++) {
        json_object *variable = json_object_array_get_idx(variables, i);
        wrong = read_variable(variable, fit);
        if (!wrong)
            wrong = read_stored(variable, fit, contents->version, &contents->variables[i]);
    }
    if (!wrong)
        wrong = read_strings(record, "labels", fit->arena, fit->labels);
    return wrong ? wrong : read_strings(record, "warnings", fit->arena, fit->warnings);
}

bool record_is_present(json_object *attributes) {
    return get(attributes, VERSION_KEY, json_type_int) != NULL;
}

kc_status record_read(json_object *attributes, const char *path, kc_fit *fit, Contents *contents,
                      kc_error *error) {
    const int64_t version = json_object_get_int64(get(attributes, VERSION_KEY, json_type_int));
    if (version > FORMAT_VERSION)
        return FAIL(error, KC_BAD_INPUT,
                    "%s is in version %" PRId64
                    " of the fit format, and this kilochain reads up to "
                    "version %d; upgrade kilochain",
                    path, version, FORMAT_VERSION);
    *contents = (Contents){.version = (int)MAX(version, 1)};
    const char *text = json_object_get_string(get(attributes, RECORD_KEY, json_type_string));
    g_autoptr(json_object) record = text ? json_tokener_parse(text) : NULL;
    const char *wrong = record ? read_record(record, fit, contents) : RECORD_KEY;
    if (wrong)
        return FAIL(error, KC_BAD_INPUT, "%s is damaged: \"%s\" in its %s is missing or wrong",
                    path, wrong, ZARR_METADATA);
    // A fit need not have any of these.
    fields_from_json(ORIGIN_FIELDS, record, fit);
    read_strings(record, "series", fit->arena, fit->inputs.series);
    read_strings(record, "parts", fit->arena, fit->inputs.parts);
    fields_from_json(GRID_FIELDS, get(record, "grid", json_type_object), &fit->inputs.grid);
    return observed_read(get(record, "observed", json_type_array), path, fit, error);
}
