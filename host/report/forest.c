#include "host/report/forest.h"

#include "host/base/numerals.h"
#include "host/report/draws.h"

enum { MOST_LABELLED_ROWS = 50, MOST_PREDICTIONS = 400 };

static const double ROW_HEIGHT = 17;
static const double FIT_HEIGHT = 8; // Each further fit makes a row this much taller.

// Observations are in C's order, and elements in Stan's.
static double observation(const kc_array *observed, const Element *element) {
    int64_t place = 0, rest = element->index;
    for (int d = 0; d < observed->rank; d++) {
        place = place * observed->dims[d] + rest % observed->dims[d];
        rest /= observed->dims[d];
    }
    return observed->values[place];
}

// NULL if the fit has no such element in this panel.
static const Element *element_in(const Forest *forest, int fit, const Element *element) {
    return forest->is_apart[fit] ? NULL
                                 : subject_element(&forest->subjects->at[fit], element->row->name);
}

static const char *heading_of(const Forest *forest) {
    for (int s = 0; s < forest->subjects->count; s++)
        if (forest->is_apart[s])
            return subject_heading(forest->figure->arena, forest->subjects, forest->lead,
                                   forest->heading);
    return forest->heading;
}

// NaN if the fit has no such element.
static Interval interval_in(const Forest *forest, int fit, const Element *element) {
    const Element *own = element_in(forest, fit, element);
    return own ? element_interval(own) : (Interval){NAN, NAN, NAN, NAN, NAN};
}

static const char *row_name(Arena *arena, const Element *element) {
    const kc_summary_row *row = element->row;
    const char *name = row->label && element->group->variable->info.rank == 1
                           ? row->label
                           : element_title(arena, element);
    return isfinite(row->median)
               ? name
               : arena_printf(arena, "%s (%s)", name, isnan(row->median) ? "NaN" : "infinite");
}

static void add_keys(const Forest *forest, KeyShape shape) {
    const Subjects *subjects = forest->subjects;
    for (int s = 0; s < subjects->count; s++)
        figure_add_key(forest->figure, subjects->count > 1 ? KEY_LINE : shape, palette(s),
                       subjects->count > 1 ? subjects->at[s].name : INTERVAL_KEY);
}

// The fits that have any of the elements. Returns how many.
static int list_holders(const Forest *forest, int holders[KC_REPORT_MAX_FITS]) {
    int count = 0;
    for (int s = 0; s < forest->subjects->count; s++) {
        bool holds = false;
        for (guint i = 0; i < forest->elements->len && !holds; i++)
            holds = element_in(forest, s, forest->elements->pdata[i]);
        if (holds)
            holders[count++] = s;
    }
    return count;
}

// Logarithmic where positive rows are of very different sizes, as variances often are.
static Axis rows_axis(const Interval *intervals, int count, const double *observed, int rows) {
    Axis axis = {.extent = NO_EXTENT};
    Extent tops = NO_EXTENT;
    extent_add_intervals(&axis.extent, intervals, count);
    extent_add_all(&axis.extent, observed, rows);
    for (int i = 0; i < count; i++)
        extent_add(&tops, intervals[i].outer_high);
    axis.is_log = axis.extent.low > 0 && tops.high > MOST_SQUEEZE * tops.low;
    return axis;
}

static void draw_rows(const Forest *forest) {
    Arena *arena = forest->figure->arena;
    int holders[KC_REPORT_MAX_FITS] = {0};
    const int fits = list_holders(forest, holders), count = (int)forest->elements->len;
    GPtrArray *names = arena_list(arena);
    Interval *intervals = ARENA_NEW(arena, Interval, (count * fits));
    double *observed = ARENA_NEW(arena, double, count);
    for (int i = 0; i < count; i++) {
        const Element *element = forest->elements->pdata[i];
        list_add(names, row_name(arena, element));
        observed[i] = forest->observed ? observation(forest->observed, element) : NAN;
        for (int s = 0; s < fits; s++)
            intervals[i * fits + s] = interval_in(forest, holders[s], element);
    }
    const double pitch = ROW_HEIGHT + (fits - 1) * FIT_HEIGHT;
    const Axis x = rows_axis(intervals, count * fits, observed, count);
    Plot *plot = plot_new(forest->figure, (Frame){heading_of(forest), forest->note,
                                                  pitch * (count + 0.2), x, .rows = names});
    if (x.extent.low < 0 && x.extent.high > 0)
        plot_segment(plot, "guide", 0, -INFINITY, 0, INFINITY);
    for (int i = 0; i < count; i++)
        for (int s = 0; s < fits; s++)
            plot_interval_across(
                plot, palette(holders[s]), element_title(arena, forest->elements->pdata[i]),
                intervals[i * fits + s], i + (s - (fits - 1) / 2.0) * FIT_HEIGHT / pitch);
    add_keys(forest, KEY_INTERVAL);
    if (!forest->observed)
        return;
    plot_crosses(plot, "ink", (Points){count, observed, evenly_spaced(arena, 0, 1, count)});
    figure_add_key(forest->figure, KEY_MARK, "ink", "observed");
}

// A long variable with no labels is most often in some order, such as time.
static void draw_by_index(const Forest *forest) {
    Arena *arena = forest->figure->arena;
    const int64_t fits = forest->subjects->count, count = forest->elements->len;
    Interval *intervals = ARENA_NEW(arena, Interval, (count * fits));
    double *x = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < count; i++) {
        const Element *element = forest->elements->pdata[i];
        x[i] = (double)element->index + 1;
        for (int s = 0; s < fits; s++)
            intervals[s * count + i] = interval_in(forest, s, element);
    }
    const Element *first = forest->elements->pdata[0];
    const bool is_vector = first->group->variable->info.rank == 1;
    Frame frame = {heading_of(forest), forest->note, 200,
                   .x = {{x[0], x[count - 1]},
                         is_vector ? "index" : "element, first index fastest",
                         .is_integer = true},
                   .y.extent = NO_EXTENT};
    extent_add_intervals(&frame.y.extent, intervals, count * fits);
    Plot *plot = plot_new(forest->figure, frame);
    for (int s = 0; s < fits; s++)
        plot_fan(plot, palette(s), x, intervals + s * count, count);
    add_keys(forest, KEY_FAN);
}

static int by_falling_mean(const void *left, const void *right) {
    const double a = (*(Element *const *)left)->row->mean;
    const double b = (*(Element *const *)right)->row->mean;
    return isunordered(a, b) ? !isnan(a) - !isnan(b) : (a < b) - (a > b);
}

static void draw_extremes(Forest forest) {
    Arena *arena = forest.figure->arena;
    GPtrArray *kept = arena_list(arena);
    g_ptr_array_extend(kept, (GPtrArray *)forest.elements, NULL, NULL);
    g_ptr_array_sort(kept, by_falling_mean);
    forest.note = arena_printf(arena, "the highest and lowest %d of %s", MOST_ROWS / 2,
                               format_count(arena, kept->len));
    g_ptr_array_remove_range(kept, MOST_ROWS / 2, kept->len - MOST_ROWS);
    forest.elements = kept;
    draw_rows(&forest);
}

static bool is_labelled(const Forest *forest) {
    return ((const Element *)forest->elements->pdata[0])->row->label != NULL;
}

static bool suits_rows(const Forest *forest) {
    return forest->elements->len <= (is_labelled(forest) ? MOST_LABELLED_ROWS : MOST_ROWS);
}

static const char *count_covered(const Forest *forest, int fit) {
    int64_t covered = 0;
    for (guint i = 0; i < forest->elements->len; i++) {
        const Interval interval = interval_in(forest, fit, forest->elements->pdata[i]);
        const double value = observation(forest->observed, forest->elements->pdata[i]);
        covered += value >= interval.outer_low && value <= interval.outer_high;
    }
    return format_count(forest->figure->arena, covered);
}

static const char *describe_coverage(const Forest *forest, const char *covered) {
    Arena *arena = forest->figure->arena;
    return arena_printf(arena, "90%% intervals hold %s of %s", covered,
                        format_count(arena, forest->elements->len));
}

// In order of the predictions, since the order of the observations would show a false bias.
static void draw_in_order(const Forest *forest, int holder) {
    Arena *arena = forest->figure->arena;
    const Subject *subject = &forest->subjects->at[holder];
    const int64_t total = forest->elements->len, most = MIN(total, MOST_PREDICTIONS);
    GPtrArray *taken = arena_list(arena);
    for (int64_t i = 0; i < most; i++) {
        const Element *element = forest->elements->pdata[spread_place(i, most, total)];
        const Element *own = subject_element(subject, element->row->name);
        if (own && own->index == element->index)
            list_add(taken, own);
    }
    g_ptr_array_sort(taken, by_falling_mean);
    const int count = (int)taken->len;
    Interval *predicted = ARENA_NEW(arena, Interval, count);
    double *observed = ARENA_NEW(arena, double, count);
    for (int i = 0; i < count; i++) {
        predicted[i] = element_interval(taken->pdata[count - 1 - i]);
        observed[i] = observation(forest->observed, taken->pdata[count - 1 - i]);
    }
    const char *across =
        arena_printf(arena, "%s observations, in order of their predicted means",
                     count < total ? arena_printf(arena, "%d of the", count) : "the");
    Frame frame = {subject_heading(arena, forest->subjects, subject, forest->heading),
                   describe_coverage(forest, count_covered(forest, holder)), 260,
                   .x = {{1, count}, across, .is_integer = true}, .y.extent = NO_EXTENT};
    extent_add_intervals(&frame.y.extent, predicted, count);
    extent_add_all(&frame.y.extent, observed, count);
    Plot *plot = plot_new(forest->figure, frame);
    const double *x = evenly_spaced(arena, 1, 1, count);
    plot_fan(plot, palette(holder), x, predicted, count);
    plot_dots(plot, "small ink", (Points){count, x, observed});
    add_keys(forest, KEY_FAN);
    figure_add_key(forest->figure, KEY_DOT, "ink", "observed");
}

static void draw_predictions(Forest forest) {
    int holders[KC_REPORT_MAX_FITS] = {0};
    const int fits = list_holders(&forest, holders);
    if (!suits_rows(&forest)) {
        for (int s = 0; s < fits; s++)
            draw_in_order(&forest, holders[s]);
        return;
    }
    GString *covered = markup_new(forest.figure->arena);
    for (int s = 0; s < fits; s++)
        g_string_append_printf(covered, "%s%s", s > 0 ? " and " : "",
                               count_covered(&forest, holders[s]));
    forest.note = describe_coverage(&forest, covered->str);
    draw_rows(&forest);
}

void draw_forest(Forest forest) {
    if (forest.observed)
        draw_predictions(forest);
    else if (suits_rows(&forest))
        draw_rows(&forest);
    else if (is_labelled(&forest))
        draw_extremes(forest);
    else
        draw_by_index(&forest);
}
