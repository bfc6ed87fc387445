#include "host/formats/data.h"

#include <math.h>
#include <string.h>

#include "host/base/decimal.h"
#include "host/base/memory.h"
#include "host/formats/json_data.h"
#include "host/formats/table.h"

struct kc_data {
    Arena *arena; // Owns everything below.
    const char *path;
    int64_t rows;         // If it is a table, from a file or not; else -1.
    Table *table;         // Or NULL.
    const char **used_as; // [columns] The variable that each has become, or NULL.
    GPtrArray *entries; // Of DataEntry: from JSON, set by the caller, or converted from the table.
};

kc_data *kc_data_new(void) {
    Arena *arena = arena_new();
    kc_data *data = ARENA_NEW(arena, kc_data, 1);
    *data = (kc_data){.arena = arena, .path = "the data", .rows = -1, .entries = arena_list(arena)};
    return data;
}

void kc_data_free(kc_data *data) {
    if (data)
        arena_free(data->arena);
}

kc_status kc_data_read(const char *path, kc_data **data, kc_error *error) {
    REQUIRE(error, path, data);
    g_autoptr(kc_data) read = kc_data_new();
    read->path = arena_printf(read->arena, "%s", path);
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (g_str_has_suffix(lower, ".r") || g_str_has_suffix(lower, ".rdump"))
        return FAIL(error, KC_BAD_INPUT,
                    "%s is in R's dump format, which is not read; source() it in R, and save its "
                    "variables with cmdstanr::write_stan_json",
                    path);
    if (g_str_has_suffix(lower, ".json") || g_str_has_suffix(lower, ".json.gz")) {
        TRY(json_data_read(path, read->arena, read->entries, error));
    } else {
        TRY(table_read(path, (TableOptions){0}, &read->table, error));
        arena_adopt(read->arena, read->table, (GDestroyNotify)table_free);
        read->rows = table_row_count(read->table);
        read->used_as = ARENA_NEW(read->arena, const char *, table_header(read->table)->columns);
    }
    *data = g_steal_pointer(&read);
    return KC_OK;
}

static DataEntry *find_entry(const kc_data *data, const char *name) {
    for (guint i = 0; i < data->entries->len; i++) {
        DataEntry *entry = data->entries->pdata[i];
        if (strcmp(entry->array.name, name) == 0)
            return entry;
    }
    return NULL;
}

// Takes an array whose values are in the data's arena.
static DataEntry *put_entry(kc_data *data, kc_array array) {
    DataEntry *entry = ARENA_NEW(data->arena, DataEntry, 1);
    entry->array = array;
    entry->array.name = arena_printf(data->arena, "%s", array.name);
    g_ptr_array_remove(data->entries, find_entry(data, array.name));
    g_ptr_array_add(data->entries, entry);
    return entry;
}

static bool are_integers(const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!(values[i] >= INT32_MIN && values[i] <= INT32_MAX && values[i] == floor(values[i])))
            return false;
    return true;
}

kc_status kc_data_set(kc_data *data, const kc_array *array, kc_error *error) {
    REQUIRE(error, data, array);
    if (!array->name)
        return FAIL(error, KC_BAD_OPTION, "an array needs a name");
    if (array->rank < 0 || array->rank > KC_MAX_RANK)
        return FAIL(error, KC_BAD_OPTION, "%s has %d dimensions; an array may have 0 to %d",
                    array->name, array->rank, KC_MAX_RANK);
    int64_t count = 1;
    for (int d = 0; d < array->rank; d++)
        if (array->dims[d] < 0 || __builtin_mul_overflow(count, array->dims[d], &count))
            return FAIL(error, KC_BAD_OPTION, "dimension %d of %s is out of range", d + 1,
                        array->name);
    if (count > 0 && !array->values)
        return FAIL(error, KC_BAD_OPTION, "%s has no values", array->name);
    double *values = arena_try_allocate(data->arena, count, sizeof(double));
    if (!values)
        return FAIL(error, KC_FAILED, "there is not enough memory for %s", array->name);
    if (count > 0)
        memcpy(values, array->values, count * sizeof(double));
    if (array->is_integer && !are_integers(values, count))
        return FAIL(error, KC_BAD_INPUT,
                    "%s is marked as integer, but has a value that is not a "
                    "32-bit integer",
                    array->name);
    put_entry(data, *array)->array.values = values;
    return KC_OK;
}

kc_status kc_data_set_unusable(kc_data *data, const char *name, const char *reason,
                               kc_error *error) {
    REQUIRE(error, data, name, reason);
    put_entry(data, (kc_array){.name = name})->problem = arena_printf(data->arena, "%s", reason);
    return KC_OK;
}

void kc_data_set_rows(kc_data *data, int64_t rows) { data->rows = rows; }

// Sets *entry to the column of this name as an array, if there is one.
static kc_status convert_column(kc_data *data, const char *name, const DataEntry **entry,
                                kc_error *error) {
    int column;
    TRY(table_match_column(table_header(data->table), name, &column, error));
    if (column < 0)
        return KC_OK;
    // Names match loosely, so a missing X must not quietly be a second x.
    if (data->used_as[column])
        return FAIL(
            error, KC_BAD_INPUT,
            "%s: column %d matches both %s and %s; give each a column with exactly its name",
            data->path, column + 1, data->used_as[column], name);
    const int64_t rows = table_row_count(data->table);
    TRY(require_memory((double)rows * sizeof(double), data->path, error));
    double *values = ARENA_NEW(data->arena, double, rows);
    TRY(table_numbers(data->table, column, MISSING_FAILS, values, error));
    *entry = put_entry(data, (kc_array){name, 1, {rows}, are_integers(values, rows), values});
    data->used_as[column] = (*entry)->array.name;
    return KC_OK;
}

kc_status data_find(kc_data *data, const char *name, const kc_array **array, kc_error *error) {
    const DataEntry *entry = find_entry(data, name);
    *array = NULL;
    if (!entry && data->table)
        TRY(convert_column(data, name, &entry, error));
    if (entry && entry->problem)
        return FAIL(error, KC_BAD_INPUT, "%s", entry->problem);
    if (entry)
        *array = &entry->array;
    return KC_OK;
}

static kc_status column_labels(kc_data *data, const char *name, const char *const **labels,
                               int64_t *count, kc_error *error) {
    int column;
    TRY(table_find_column(table_header(data->table), name, &column, error));
    *count = table_row_count(data->table);
    TRY(require_memory((double)*count * sizeof(char *), data->path, error));
    const char **cells = ARENA_NEW(data->arena, const char *, *count);
    for (int64_t i = 0; i < *count; i++)
        cells[i] = table_row(data->table, i).cells[column];
    *labels = cells;
    return KC_OK;
}

// Numbers, such as years or codes, name rows too.
static GPtrArray *numbers_as_strings(const kc_array *array, Arena *arena) {
    GPtrArray *strings = arena_list(arena);
    for (int64_t i = 0; i < array->dims[0]; i++) {
        GString *text = g_string_new(NULL);
        decimal_append(text, array->values[i], 15);
        g_ptr_array_add(strings, arena_adopt(arena, g_string_free(text, FALSE), g_free));
    }
    return strings;
}

kc_status kc_data_labels(kc_data *data, const char *column, const char *const **labels,
                         int64_t *count, kc_error *error) {
    REQUIRE(error, data, column, labels, count);
    if (data->table)
        return column_labels(data, column, labels, count, error);
    DataEntry *entry = find_entry(data, column);
    if (!entry) {
        g_autofree char *description = data_describe(data);
        return FAIL(error, KC_BAD_INPUT, "there is no %s in %s", column, description);
    }
    if (!entry->strings && !entry->problem && entry->array.rank == 1) {
        TRY(require_memory((double)entry->array.dims[0] * 2 * NAME_BYTES, data->path, error));
        entry->strings = numbers_as_strings(&entry->array, data->arena);
    }
    if (!entry->strings)
        return FAIL(error, KC_BAD_INPUT, "%s: labels must be one list of strings, and %s is not",
                    data->path, column);
    *labels = (const char *const *)entry->strings->pdata;
    *count = entry->strings->len;
    return KC_OK;
}

int64_t data_table_rows(const kc_data *data) { return data->rows; }

int data_variable_count(const kc_data *data) { return (int)data->entries->len; }

char *data_describe(const kc_data *data) {
    if (data->table)
        return table_describe(table_header(data->table));
    if (data->entries->len == 0)
        return g_strconcat(data->path, " (empty)", NULL);
    g_autofree const char **names = g_new(const char *, data->entries->len);
    for (guint i = 0; i < data->entries->len; i++)
        names[i] = ((const DataEntry *)data->entries->pdata[i])->array.name;
    return table_describe(&(TableHeader){data->path, (int)data->entries->len, names, NULL});
}
