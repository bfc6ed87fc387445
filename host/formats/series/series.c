#include "host/formats/series/series.h"

#include <math.h>
#include <string.h>

#include "host/formats/series/timeline.h"

kc_status floats_extend(Floats *floats, int64_t count, float **added, kc_error *error) {
    if (!floats->items || floats->count + count > floats->capacity) {
        const int64_t capacity = MAX(2 * floats->capacity, floats->count + count + 1);
        float *items = g_try_renew(float, floats->items, capacity);
        if (!items)
            return FAIL(error, KC_FAILED, "out of memory: the series need over %.1f GB",
                        4e-9 * (double)(floats->count + count));
        floats->items = items;
        floats->capacity = capacity;
    }
    float *values = *added = floats->items + floats->count;
    floats->count += count;
    for (int64_t i = 0; i < count; i++)
        values[i] = NAN;
    return KC_OK;
}

void floats_clear(Floats *floats) {
    g_free(floats->items);
    *floats = (Floats){0};
}

bool series_suggest_frequency(kc_series *set, const char *text) {
    return set->calendar.frequency.unit || frequency_parse(text, &set->calendar.frequency);
}

bool series_read_start(kc_series *set, const char *text, int64_t *start) {
    Timestamp timestamp;
    if (!timestamp_parse(text, &timestamp) || timestamp.order == ORDER_AMBIGUOUS)
        return false;
    // A bare year begins a series of quarters or months on its first day.
    g_autofree char *january = g_strconcat(text, "-01", NULL);
    Timestamp year;
    if (timestamp.kind == KC_TIMES_NUMBERED && set->calendar.frequency.unit &&
        timestamp_parse(january, &year))
        timestamp = year;
    if (set->list->len > 0 && timestamp.kind != set->calendar.kind)
        return false;
    set->calendar.kind = timestamp.kind;
    *start = timestamp.time - timestamp.offset;
    return true;
}

kc_status kc_series_new(const kc_series_options *options, kc_series **series, kc_error *error) {
    REQUIRE(error, series);
    Arena *arena = arena_new();
    g_autoptr(kc_series) set = ARENA_NEW(arena, kc_series, 1);
    set->arena = arena;
    set->calendar.number_step = 1;
    set->list = arena_array(arena, sizeof(Series));
    if (options && options->frequency && !series_suggest_frequency(set, options->frequency))
        return FAIL(error, KC_BAD_OPTION,
                    "'%s' is not a frequency; use s, min, h, D, B, W, M, Q or Y, perhaps after a "
                    "number, as in 15min",
                    options->frequency);
    if (options && options->start && !series_read_start(set, options->start, &set->start))
        return FAIL(error, KC_BAD_OPTION, "the start '%s' is not a time like 2024-01-31 15:00",
                    options->start);
    frequency_name(set->calendar.frequency, set->frequency_name);
    *series = g_steal_pointer(&set);
    return KC_OK;
}

void kc_series_free(kc_series *series) {
    if (!series)
        return;
    kc_series_free(series->test);
    floats_clear(&series->values);
    arena_free(series->arena);
}

kc_status series_append(kc_series *set, const char *name, const int64_t *start, int64_t length,
                        float **values, kc_error *error) {
    const bool is_named = name && *name;
    const size_t bytes = sizeof(Series) + NAME_BYTES + (is_named ? strlen(name) : 0);
    TRY(growth_add(&set->growth, bytes + length * sizeof(float), "the series", error));
    const Series series = {
        .name = is_named ? arena_printf(set->arena, "%s", name)
                         : arena_printf(set->arena, "%u", set->list->len + 1),
        .first = set->values.count,
        .length = length,
        .start = start ? *start : set->start,
    };
    TRY(floats_extend(&set->values, length, values, error));
    g_array_append_val(set->list, series);
    set->has_names |= is_named;
    set->has_own_times |= start != NULL;
    return KC_OK;
}

kc_status series_append_long(kc_series *set, const GArray *moments, const char *const *names,
                             const float *values, kc_error *error) {
    const Moment *first = (const Moment *)moments->data, *stop = first + moments->len;
    for (const Moment *end = first; first < stop; first = end) {
        while (end < stop && end->series == first->series)
            end++;
        float *added = NULL;
        TRY(series_append(set, names[first->series], &first->timestamp.time, end[-1].step + 1,
                          &added, error));
        for (const Moment *moment = first; moment < end; moment++)
            added[moment->step] = values[moment->item];
    }
    return KC_OK;
}

kc_status kc_series_add(kc_series *series, const char *name, const float *values, int64_t length,
                        kc_error *error) {
    REQUIRE(error, series);
    if (length < 0)
        return FAIL(error, KC_BAD_OPTION, "a series cannot have a negative length");
    if (length > 0 && !values)
        return FAIL(error, KC_BAD_OPTION, "the series' values are NULL");
    for (int64_t i = 0; i < length; i++)
        if (fabsf(values[i]) > GREATEST_VALUE)
            return FAIL(error, KC_BAD_INPUT, "value %" G_GINT64_FORMAT " of series %u " TOO_LARGE,
                        i + 1, series->list->len + 1);
    float *added = NULL;
    TRY(series_append(series, name, NULL, length, &added, error));
    if (length > 0)
        memcpy(added, values, length * sizeof *values);
    return KC_OK;
}

static kc_status read_any(const char *path, const kc_series_options *options, kc_series *set,
                          kc_error *error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_gluonts_folder(path, set, error);
    if (is_json_lines(path))
        return read_json_lines(path, set, error);
    if (g_regex_match_simple("\\.tsf(\\.gz)?$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return read_monash(path, set, error);
    return read_series_table(path, options, set, error);
}

kc_status kc_series_read(const char *path, const kc_series_options *options, kc_series **series,
                         kc_error *error) {
    REQUIRE(error, path, series);
    const kc_series_options given = options ? *options : (kc_series_options){0};
    g_autoptr(kc_series) set = NULL;
    TRY(kc_series_new(&given, &set, error));
    TRY(read_any(path, &given, set, error));
    if (set->list->len == 0)
        return FAIL(error, KC_BAD_INPUT, "%s holds no series", path);
    if (given.start && set->has_own_times)
        return FAIL(error, KC_BAD_OPTION, "%s has its own times, so it takes no start", path);
    frequency_name(set->calendar.frequency, set->frequency_name);
    *series = g_steal_pointer(&set);
    return KC_OK;
}

int64_t kc_series_count(const kc_series *series) { return series->list->len; }

const char *kc_series_name(const kc_series *series, int64_t index) {
    return index >= 0 && index < series->list->len ? series_at(series, index)->name : NULL;
}

const float *kc_series_values(const kc_series *series, int64_t index, int64_t *length) {
    *length = 0;
    if (!kc_series_name(series, index))
        return NULL;
    *length = series_at(series, index)->length;
    return series->values.items + series_at(series, index)->first;
}

const char *kc_series_frequency(const kc_series *series) {
    return *series->frequency_name ? series->frequency_name : NULL;
}
