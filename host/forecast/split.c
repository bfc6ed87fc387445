#include "host/forecast/split.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/forecast/metrics.h"

// Adds consecutive windows, as far as the series goes.
static void add_spots(Split *split, int64_t series, int64_t origin, int64_t windows) {
    const int64_t length = series_at(split->whole, series)->length;
    for (Spot spot = {series, origin}; windows-- > 0 && spot.origin < length;
         spot.origin += split->horizon)
        g_array_append_val(split->spots, spot);
}

// The spots since the last group are one series'.
static void close_group(Split *split) {
    Group *all = &g_array_index(split->groups, Group, 0);
    const Group group = {all->end, split->spots->len};
    all->end = group.end;
    if (group.end > group.first)
        g_array_append_val(split->groups, group);
}

// For the lists of series, groups and at most so many windows, each with room to double.
static kc_status require_split_memory(const kc_series *series, double windows, const Split *split,
                                      kc_error *error) {
    const double count = (double)kc_series_count(series);
    const double spots =
        MIN(windows, count + (double)series->values.count / MAX(split->horizon, 1));
    return require_memory(count * 2 * NAME_BYTES + spots * 2 * sizeof(Spot), "the backtest", error);
}

static kc_status split_by_rows(const kc_series *series, const kc_backtest_options *options,
                               Arena *arena, Split *split, kc_error *error) {
    const int64_t windows = MAX(options->windows, 1), tested = windows * split->horizon;
    int64_t longest = 0;
    TRY(require_split_memory(series, (double)kc_series_count(series) * (double)windows, split,
                             error));
    split->whole = series;
    split->training.list = arena_array(arena, sizeof(Series));
    for (int64_t i = 0; i < kc_series_count(series); i++) {
        Series head = *series_at(series, i);
        longest = MAX(longest, head.length);
        // A series too short for all the windows has those that leave it some history.
        const int64_t fitting = MIN(windows, MAX(head.length - 1, 0) / split->horizon);
        head.length = options->train_rows ? MIN(options->train_rows, head.length)
                                          : head.length - fitting * split->horizon;
        g_array_append_val(split->training.list, head);
        add_spots(split, i, head.length, windows);
        close_group(split);
    }
    if (longest < MAX(options->train_rows, 1) + tested)
        return FAIL(error, KC_BAD_OPTION,
                    "training and %" PRId64 " window%s of %d need at least %" PRId64
                    " rows, but the longest series has %" PRId64,
                    windows, windows == 1 ? "" : "s", split->horizon,
                    MAX(options->train_rows, 1) + tested, longest);
    return KC_OK;
}

// A test series, and how it lies against the training series that it belongs to.
typedef struct {
    int64_t test, train;
    int64_t offset; // Of its first value, in steps of the training series.
    int64_t added;  // How far it reaches beyond that.
} Match;

static bool repeats_history(const kc_series *train, const kc_series *test, const Match *match) {
    int64_t length = 0, test_length = 0;
    const float *earlier = kc_series_values(train, match->train, &length);
    const float *later = kc_series_values(test, match->test, &test_length);
    return test_length >= length && memcmp(earlier, later, length * sizeof(float)) == 0;
}

// By its times if it has any.
static kc_status find_offset(const kc_series *train, const kc_series *test, bool all_repeat,
                             Match *match, kc_error *error) {
    const Series *before = series_at(train, match->train), *after = series_at(test, match->test);
    match->offset = all_repeat ? 0 : before->length;
    if (test->has_own_times && calendar_is_complete(&train->calendar) &&
        (test->calendar.kind != train->calendar.kind ||
         !calendar_steps(&train->calendar, before->start, after->start, &match->offset) ||
         match->offset < 0 || match->offset > 2 * (before->length + after->length)))
        return FAIL(error, KC_BAD_INPUT,
                    "the times of test series %s do not continue those of the training series",
                    after->name);
    match->added = match->offset + after->length - before->length;
    return KC_OK;
}

static int compare_matches(const void *left, const void *right) {
    const Match *a = left, *b = right;
    return (a->train > b->train) - (a->train < b->train);
}

// By name, or else by position. GluonTS lists all series again for each window.
static kc_status match_series(const kc_series *train, const kc_series *test, GArray *matches,
                              kc_error *error) {
    const int64_t count = kc_series_count(train);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int64_t i = 0; i < count; i++)
        g_hash_table_insert(by_name, (void *)kc_series_name(train, i), series_at(train, i));
    const bool uses_names =
        train->has_names && test->has_names && g_hash_table_size(by_name) == count;
    if (!uses_names && kc_series_count(test) % count != 0)
        return FAIL(error, KC_BAD_INPUT,
                    "there are %" PRId64 " test series for %" PRId64
                    " training series, and no names to match them by",
                    kc_series_count(test), count);
    for (int64_t i = 0; i < kc_series_count(test); i++) {
        const Series *named = g_hash_table_lookup(by_name, kc_series_name(test, i));
        if (uses_names && !named)
            return FAIL(error, KC_BAD_INPUT, "test series %s is not among the training series",
                        kc_series_name(test, i));
        Match match = {.test = i, .train = uses_names ? named - series_at(train, 0) : i % count};
        g_array_append_val(matches, match);
    }
    g_array_sort(matches, compare_matches);
    return KC_OK;
}

// Finds the offsets, and drops the test series that add nothing.
static kc_status align(const kc_series *train, const kc_series *test, GArray *matches,
                       kc_error *error) {
    Match *all = (Match *)matches->data;
    bool all_repeat = true; // One series alone may do so by chance, as zeros do.
    for (guint i = 0; i < matches->len; i++)
        all_repeat &= repeats_history(train, test, &all[i]);
    guint kept = 0;
    for (guint i = 0; i < matches->len; i++) {
        TRY(find_offset(train, test, all_repeat, &all[i], error));
        if (all[i].added > 0)
            all[kept++] = all[i];
    }
    g_array_set_size(matches, kept);
    if (kept == 0)
        return FAIL(error, KC_BAD_INPUT, "the test series hold nothing after the training series");
    return KC_OK;
}

static kc_status join(const kc_series *train, const kc_series *test, const Match *match,
                      kc_series *whole, kc_error *error) {
    const Series *before = series_at(train, match->train), *after = series_at(test, match->test);
    float *values = NULL;
    TRY(series_append(whole, before->name, &before->start, before->length + match->added, &values,
                      error));
    memcpy(values, train->values.items + before->first, before->length * sizeof(float));
    memcpy(values + match->offset, test->values.items + after->first,
           after->length * sizeof(float));
    return KC_OK;
}

// Without one, the horizon is the longest reach of a test series; or where each series is listed
// once for each window, the shortest.
static int implied_horizon(const Match *matches, guint count, bool is_rolling) {
    int64_t horizon = matches[0].added;
    for (guint i = 0; i < count; i++)
        horizon = is_rolling ? MIN(horizon, matches[i].added) : MAX(horizon, matches[i].added);
    return (int)MIN(horizon, G_MAXINT);
}

static kc_status split_with_test(const kc_series *train, const kc_series *test, int windows,
                                 Arena *arena, Split *split, kc_error *error) {
    if (train->calendar.frequency.unit && test->calendar.frequency.unit &&
        !frequency_equal(train->calendar.frequency, test->calendar.frequency))
        return FAIL(error, KC_BAD_INPUT,
                    "the training series have frequency %s, but the test series seem to have %s; "
                    "if they do not, give --freq %s",
                    train->frequency_name, test->frequency_name, train->frequency_name);
    TRY(require_split_memory(train, 0, split, error));
    TRY(require_split_memory(test, INFINITY, split, error));
    GArray *found = arena_array(arena, sizeof(Match));
    TRY(match_series(train, test, found, error));
    TRY(align(train, test, found, error));
    const Match *matches = (const Match *)found->data;
    const bool is_rolling = kc_series_count(test) > kc_series_count(train);
    if (split->horizon == 0)
        split->horizon =
            implied_horizon(matches, found->len, is_rolling) / (is_rolling ? 1 : MAX(windows, 1));
    TRY(check_horizon(split->horizon, KC_BAD_OPTION, error));

    kc_series *whole = NULL;
    TRY(kc_series_new(NULL, &whole, error));
    split->whole = arena_adopt(arena, whole, (GDestroyNotify)kc_series_free);
    whole->calendar = train->calendar;
    for (guint i = 0, listed = 0; i < found->len; i++) {
        const int64_t trained = series_at(train, matches[i].train)->length;
        const int64_t spare = MAX(matches[i].added - split->horizon, 0);
        TRY(join(train, test, &matches[i], whole, error));
        if (!is_rolling)
            add_spots(split, i, trained, windows ? windows : 1 + spare / split->horizon);
        else if (!windows || listed++ < (guint)windows)
            add_spots(split, i, trained + spare, 1);
        if (i + 1 == found->len || matches[i + 1].train != matches[i].train) {
            close_group(split);
            listed = 0;
        }
    }
    return KC_OK;
}

kc_status split_series(const kc_series *series, const kc_backtest_options *options, Arena *arena,
                       Split *split, kc_error *error) {
    if (options->train_rows < 0 || options->windows < 0)
        return FAIL(error, KC_BAD_OPTION, "rows and windows cannot be negative");
    if (options->train_rows && options->test)
        return FAIL(error, KC_BAD_OPTION, "give either --train-rows or --test, not both");
    if (kc_series_count(series) == 0)
        return FAIL(error, KC_BAD_INPUT, "there are no series to forecast");
    *split = (Split){
        .horizon = options->train.horizon ? options->train.horizon : series->horizon,
        .training = *series,
        .spots = arena_array(arena, sizeof(Spot)),
        .groups = arena_array(arena, sizeof(Group)),
    };
    g_array_append_vals(split->groups, &(Group){0, 0}, 1);
    const kc_series *test = options->test ? options->test : series->test;
    if (test && !options->train_rows)
        return split_with_test(series, test, options->windows, arena, split, error);
    TRY(check_horizon(split->horizon, KC_BAD_OPTION, error));
    return split_by_rows(series, options, arena, split, error);
}
