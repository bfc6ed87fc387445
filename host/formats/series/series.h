// kc_series from the inside, and how its readers build one.
#ifndef KILOCHAIN_FORMATS_SERIES_SERIES_H
#define KILOCHAIN_FORMATS_SERIES_SERIES_H

#include "host/base/arena.h"
#include "host/base/memory.h"
#include "host/formats/series/calendar.h"
#include "kilochain/forecast.h"

// Leaves float32 room for sums over a context, and for wide quantiles.
#define GREATEST_VALUE 1e30
#define TOO_LARGE "is too large: values must be finite and within 1e30"

// A growing array, whose size the input decides.
typedef struct {
    float *items;
    int64_t count, capacity;
} Floats;

// Appends `count` missing values, and points *added at them.
kc_status floats_extend(Floats *floats, int64_t count, float **added, kc_error *error);
void floats_clear(Floats *floats);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Floats, floats_clear)

typedef struct {
    const char *name;
    int64_t first, length; // Its place among the values.
    int64_t start;         // The time of its first value.
} Series;

struct kc_series {
    Arena *arena;
    Growth growth;  // Of all that it holds, and that its reader does.
    Floats values;  // Of one series after another.
    GArray *list;   // Of Series.
    bool has_names; // Rather than numbers that stand in for them.
    Calendar calendar;
    bool has_own_times; // Rather than the options' start, or none.
    int64_t start;      // The options'.
    char frequency_name[TIME_TEXT];
    int horizon;     // As the file states it, or 0.
    kc_series *test; // Of a GluonTS folder, or NULL.
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_series, kc_series_free)

static inline Series *series_at(const kc_series *set, int64_t index) {
    return &g_array_index(set->list, Series, index);
}

// Adds a series of missing values for the caller to fill; *values lasts until the next is added.
// An empty or NULL name stands for its number, and a NULL start for the options'.
kc_status series_append(kc_series *set, const char *name, const int64_t *start, int64_t length,
                        float **values, kc_error *error);

// Adds the series of a long table from its settled moments, whose items index the values.
kc_status series_append_long(kc_series *set, const GArray *moments, const char *const *names,
                             const float *values, kc_error *error);

// Takes the frequency that a file states, unless the options gave one. False if it is unknown.
bool series_suggest_frequency(kc_series *set, const char *text);

// Reads the time at which a series starts, and gives the calendar its kind. False if it is no
// time, is ambiguous, or is not of the kind of earlier ones.
bool series_read_start(kc_series *set, const char *text, int64_t *start);

// The readers add to an empty set.
kc_status read_series_table(const char *path, const kc_series_options *options, kc_series *set,
                            kc_error *error);
bool is_json_lines(const char *path); // By its name.
kc_status read_json_lines(const char *path, kc_series *set, kc_error *error);
kc_status read_gluonts_folder(const char *path, kc_series *set, kc_error *error);
kc_status read_monash(const char *path, kc_series *set, kc_error *error);

#endif
