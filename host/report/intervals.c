// Forest plots, and predictions against observations. Both draw the summary's own quantiles.
#include <string.h>

#include "host/base/numerals.h"
#include "host/report/draws.h"
#include "host/report/sections.h"

enum { MOST_PANELS = 12, MOST_ROWS = 30, MOST_LABELLED_ROWS = 50, MOST_PREDICTIONS = 400 };

static const double ROW_HEIGHT = 17,
                    FIT_HEIGHT = 8; // Each further fit makes a row this much taller.

static const double MOST_SQUEEZE = 25; // The ratio of sizes that one linear axis can show.

typedef struct {
    Figure *figure;
    const Subjects *subjects;
    const char *heading, *note;
    const GPtrArray *elements; // Of the first fit that has them.
    const kc_array *observed;  // Or NULL.
    const Subject *lead;       // That fit; NULL for a panel of scalars.
    // The fits in which the variable has other labels or observations, and a panel of its own.
    bool is_apart[KC_REPORT_MAX_FITS];
} Forest;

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

static void draw_variable(Forest forest) {
    if (suits_rows(&forest))
        draw_rows(&forest);
    else if (is_labelled(&forest))
        draw_extremes(forest);
    else
        draw_by_index(&forest);
}

static bool is_left_out(const Subject *subject, const Group *group) {
    return group->shown->len == 0 || group->variable->info.role == KC_STATISTIC ||
           has_own_figure(subject, group);
}

static bool is_in_earlier_fit(const Subjects *subjects, const Subject *subject, const char *name) {
    for (const Subject *earlier = subjects->at; earlier < subject; earlier++)
        if (subject_element(earlier, name))
            return true;
    return false;
}

// Whether an earlier fit's panel shows this fit's variable to its end.
static bool is_planned(const GPtrArray *forests, int fit, const Group *group) {
    const Element *last = group->shown->pdata[group->shown->len - 1];
    for (guint i = 0; i < forests->len; i++) {
        const Forest *forest = forests->pdata[i];
        if (!forest->is_apart[fit] && subject_element(forest->lead, last->row->name) &&
            g_str_equal(forest->heading, group->variable->info.name))
            return true;
    }
    return false;
}

// Scalars share a panel if their intervals are of like size and place.
static bool can_join(const GPtrArray *scalars, const Element *scalar) {
    Extent all = NO_EXTENT;
    double narrowest = INFINITY;
    for (guint i = 0; i <= scalars->len; i++) {
        const Interval interval = element_interval(i < scalars->len ? scalars->pdata[i] : scalar);
        extent_add_intervals(&all, &interval, 1);
        if (interval.outer_high > interval.outer_low)
            narrowest = fmin(narrowest, interval.outer_high - interval.outer_low);
    }
    return scalars->len < MOST_ROWS && all.high - all.low <= MOST_SQUEEZE * narrowest;
}

static GPtrArray *panel_for_scalar(Arena *arena, GPtrArray *panels, const Element *scalar) {
    for (guint i = 0; i < panels->len; i++)
        if (can_join(panels->pdata[i], scalar))
            return panels->pdata[i];
    return row_new(arena, panels);
}

// One fit may hold the observations that another lacks.
static const kc_array *find_observed(const Page *page, const Subjects *subjects,
                                     const Subject *first, const kc_variable *replicate) {
    const kc_array *observed = NULL;
    for (const Subject *at = first; at < subjects->at + subjects->count && !observed; at++)
        observed = fit_replicated(at->fit, page->options.data, replicate);
    return observed;
}

static bool has_other_labels(const Forest *forest, const Subject *subject) {
    for (guint i = 0; i < forest->elements->len; i++) {
        const Element *element = forest->elements->pdata[i];
        const Element *own = subject_element(subject, element->row->name);
        if (own && labels_differ(own, element))
            return true;
    }
    return false;
}

static bool has_other_observations(const Page *page, const Forest *forest, const Subject *subject) {
    const Group *group = subject_group(subject, forest->heading);
    const kc_array *shown = forest->observed;
    if (!group || !shown)
        return false;
    const kc_variable *info = &group->variable->info;
    const kc_array *own = fit_replicated(subject->fit, page->options.data, info);
    return info->rank != shown->rank ||
           memcmp(info->dims, shown->dims, info->rank * sizeof *info->dims) != 0 ||
           (own && memcmp(own->values, shown->values, array_length(own) * sizeof(double)) != 0);
}

static Forest plan_forest(const Page *page, const Subjects *subjects, const Subject *lead,
                          const Group *group) {
    const kc_variable *info = &group->variable->info;
    Forest forest = {.subjects = subjects,
                     .heading = info->name,
                     .elements = group->shown,
                     .observed = find_observed(page, subjects, lead, info),
                     .lead = lead};
    for (int s = 0; s < subjects->count; s++)
        forest.is_apart[s] = has_other_labels(&forest, &subjects->at[s]) ||
                             has_other_observations(page, &forest, &subjects->at[s]);
    return forest;
}

// Lists a Forest for each panel: those of variables with dimensions, then those of scalars.
static GPtrArray *plan_forests(const Page *page, const Subjects *subjects) {
    Arena *arena = page->arena;
    GPtrArray *forests = arena_list(arena), *scalars = arena_list(arena);
    for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++)
        for (guint g = 0; g < at->groups->len; g++) {
            const Group *group = at->groups->pdata[g];
            const kc_variable *info = &group->variable->info;
            if (is_left_out(at, group) || is_planned(forests, (int)(at - subjects->at), group))
                continue;
            const Forest forest = plan_forest(page, subjects, at, group);
            if (info->rank > 0 || forest.observed)
                list_add(forests, arena_copy(arena, &forest, 1, sizeof forest));
            else if (!is_in_earlier_fit(subjects, at, info->name))
                list_add(panel_for_scalar(arena, scalars, group->elements), group->elements);
        }
    for (guint i = 0; i < scalars->len; i++) {
        const Forest forest = {
            .subjects = subjects, .heading = "Scalars", .elements = scalars->pdata[i]};
        list_add(forests, arena_copy(arena, &forest, 1, sizeof forest));
    }
    return forests;
}

void add_intervals(Page *page, const Subjects *subjects) {
    Figure *forest = figure_new(page->arena, "forest", 2, "Posterior intervals",
                                "Thick bars hold half of the posterior and thin ones 90%: look at "
                                "which overlap.");
    Figure *predictions =
        figure_new(page->arena, "predictions", 2, "Predictions against observations",
                   "About nine observations in ten should lie within their 90% intervals, and the "
                   "misses should show no pattern.");
    const GPtrArray *plans = plan_forests(page, subjects);
    int left_out = 0;
    for (guint i = 0; i < plans->len; i++) {
        Forest *plan = plans->pdata[i];
        plan->figure = plan->observed ? predictions : forest;
        if (plan->figure->panels->len >= MOST_PANELS)
            left_out++;
        else if (plan->observed)
            draw_predictions(*plan);
        else
            draw_variable(*plan);
    }
    if (left_out > 0)
        forest->caption =
            arena_printf(page->arena, "%s To see the other %s, name their variables.",
                         forest->caption, format_counted(page->arena, left_out, "panel"));
    page_add_figure(page, forest);
    page_add_figure(page, predictions);
}
