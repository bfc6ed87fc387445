// A dynamic linear model's states over its data, and its forecast.
#include "host/base/numerals.h"
#include "host/report/sections.h"

enum { HEIGHT = 230, MOST_SERIES = 4, MOST_NAMED_SERIES = 12, MOST_PARTS = 8 };

// With several series, each variable has the series as its first index.
typedef struct {
    const Subject *subject;
    const Group *states, *forecast; // Either may be NULL.
    const kc_array *observed;       // [series][time], or NULL.
    int64_t series, times, parts, horizon;
    double first_time, time_step;
} Model;

// Zero unless the fit is of a dynamic linear model. An old one holds no inputs, and one that kept
// only some variables may lack V. A Stan program may use that name, but its fit has a log density.
static int64_t count_series(const kc_fit *fit) {
    const Variable *variance = fit_variable(fit, "V");
    if (variance && variance->info.role == KC_PARAMETER && !fit_statistic(fit, "lp"))
        return variance->columns;
    return fit->inputs.parts->len > 0 ? fit->inputs.series->len : 0;
}

bool is_in_states_figure(const Subject *subject, const Group *group) {
    return count_series(subject->fit) > 0 &&
           g_strv_contains((const char *[]){"state", "forecast", NULL}, group->variable->info.name);
}

static Model describe_model(const Page *page, const Subject *subject, int64_t series) {
    const kc_report_options *options = &page->options;
    Model model = {subject,
                   subject_group(subject, "state"),
                   subject_group(subject, "forecast"),
                   fit_observed(subject->fit, "y"),
                   series,
                   .first_time = options->time_step > 0 ? options->first_time : 1,
                   .time_step = options->time_step > 0 ? options->time_step : 1};
    if (model.observed)
        model.times = array_length(model.observed) / model.series;
    if (model.states) {
        const Variable *states = model.states->variable;
        if (!model.observed)
            model.times = MAX(states->info.dims[model.series > 1], 1);
        model.parts = states->columns / MAX(model.series * model.times, 1);
    }
    if (model.forecast)
        model.horizon = model.forecast->variable->columns / model.series;
    return model;
}

static const char *name_or_number(Arena *arena, const GPtrArray *names, int64_t index,
                                  const char *noun) {
    return index < names->len ? names->pdata[index]
                              : arena_printf(arena, "%s %d", noun, (int)index + 1);
}

// What one panel shows of a series.
typedef struct {
    const char *heading;
    int64_t series;
    int64_t part; // Or -1.
    bool has_data;
} View;

static void draw_view(Figure *figure, const Model *model, View view) {
    Arena *arena = figure->arena;
    const int64_t times = model->times, horizon = view.has_data ? model->horizon : 0;
    const double *x =
        evenly_spaced(arena, model->first_time, model->time_step, times + model->horizon);
    Frame frame = {view.heading, .height = HEIGHT,
                   .x = {{x[0], x[times + model->horizon - 1]},
                         "time",
                         .is_integer = fmod(model->time_step, 1) == 0},
                   .y.extent = NO_EXTENT};
    const Interval *states = NULL, *ahead = NULL;
    Points data = {0};
    if (view.part >= 0) {
        const Element *first = &model->states->elements[view.part * times * model->series];
        states = element_intervals(arena, first + view.series, model->series, times);
        extent_add_intervals(&frame.y.extent, states, times);
    }
    if (horizon > 0) {
        ahead = element_intervals(arena, model->forecast->elements + view.series, model->series,
                                  horizon);
        extent_add_intervals(&frame.y.extent, ahead, horizon);
    }
    if (view.has_data && model->observed) {
        data = (Points){times, x, model->observed->values + view.series * times};
        extent_add_all(&frame.y.extent, data.y, times);
    }
    Plot *plot = plot_new(figure, frame);
    if (!view.has_data && frame.y.extent.low < 0 && frame.y.extent.high > 0)
        plot_segment(plot, "guide", -INFINITY, 0, INFINITY, 0);
    if (data.count > 0)
        plot_series(figure, plot, "observed", data);
    if (states) {
        plot_fan(plot, "c0", x, states, times);
        figure_add_key(figure, KEY_FAN, "c0", "state: median, 50% and 90%");
    }
    if (ahead) {
        plot_fan(plot, "c1", x + times, ahead, horizon);
        figure_add_key(figure, KEY_FAN, "c1", "forecast");
    }
}

// The level is on the data's scale, so it goes over them. Each other part gets a panel.
static void draw_series(Figure *figure, const Subjects *subjects, const Model *model,
                        int64_t series) {
    Arena *arena = figure->arena;
    const kc_fit *fit = model->subject->fit;
    const GPtrArray *names =
        fit->inputs.series->len > 0 || model->series == 1 ? fit->inputs.series : fit->labels;
    const char *name = subject_heading(arena, subjects, model->subject,
                                       name_or_number(arena, names, series, "series"));
    const GPtrArray *parts = fit->inputs.parts;
    const bool has_level =
        model->parts > 0 && parts->len > 0 && g_str_equal(parts->pdata[0], "level");
    if (!has_level && (model->observed || model->horizon > 0))
        draw_view(figure, model, (View){name, series, -1, true});
    for (int64_t part = 0; part < MIN(model->parts, MOST_PARTS); part++)
        draw_view(
            figure, model,
            (View){arena_printf(arena, "%s: %s", name, name_or_number(arena, parts, part, "part")),
                   series, part, has_level && part == 0});
}

// The series of the elements that are shown, those that mix worst first.
static GPtrArray *choose_series(const Page *page, const Model *model) {
    const guint most = page->options.variables ? MOST_NAMED_SERIES : MOST_SERIES;
    const GPtrArray *worst = pick_worst(page->arena, model->subject->shown, G_MAXINT);
    GPtrArray *chosen = arena_list(page->arena);
    for (guint i = 0; i < worst->len && chosen->len < most; i++) {
        void *series = GINT_TO_POINTER(((const Element *)worst->pdata[i])->index % model->series);
        if (!g_ptr_array_find(chosen, series, NULL))
            g_ptr_array_add(chosen, series);
    }
    return chosen;
}

void add_states(Page *page, const Subjects *subjects) {
    Arena *arena = page->arena;
    Figure *figure = figure_new(arena, "states", 2, "States",
                                "The bands are of the states, given all the data. The data have "
                                "noise of their own, so many lie outside.");
    for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++) {
        const int64_t series = count_series(at->fit);
        if (series == 0)
            continue;
        const Model model = describe_model(page, at, series);
        if (model.times + model.horizon == 0)
            continue;
        const GPtrArray *chosen = choose_series(page, &model);
        for (guint i = 0; i < chosen->len; i++)
            draw_series(figure, subjects, &model, GPOINTER_TO_INT(chosen->pdata[i]));
        if (!model.states)
            figure->caption = "This fit holds no states; --states keeps them.";
        if (chosen->len < model.series || model.parts > MOST_PARTS)
            figure->caption = arena_printf(
                arena,
                "%s Shown: %u of %s series, the worst mixing first, with up to %d parts each.",
                figure->caption, chosen->len, format_count(arena, model.series), MOST_PARTS);
    }
    page_add_figure(page, figure);
}
