// Chooses the panels of intervals: which variables share one, and which fits.
#include <string.h>

#include "host/base/numerals.h"
#include "host/report/forest.h"
#include "host/report/sections.h"

enum { MOST_PANELS = 12 };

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

// Draws as many of the plans that belong in the figure as fit, and says what that leaves out.
static void add_forests(Page *page, Figure *figure, const GPtrArray *plans, bool are_predictions) {
    int left_out = 0;
    for (guint i = 0; i < plans->len; i++) {
        Forest plan = *(const Forest *)plans->pdata[i];
        plan.figure = figure;
        if ((plan.observed != NULL) != are_predictions)
            continue;
        if (figure->panels->len >= MOST_PANELS)
            left_out++;
        else
            draw_forest(plan);
    }
    if (left_out > 0)
        figure->caption =
            arena_printf(page->arena, "%s To see the other %s, name their variables.",
                         figure->caption, format_counted(page->arena, left_out, "panel"));
    page_add_figure(page, figure);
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
    add_forests(page, forest, plans, false);
    add_forests(page, predictions, plans, true);
}
