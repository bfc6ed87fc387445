// A mixture's pictures. Its components' labels switch, so none of them depends on a label.
#include "host/report/draws.h"
#include "host/report/sections.h"

enum { HEIGHT = 230, LEAST_BINS = 10, MOST_BINS = 80, MOST_SORTED = 1 << 17 };
enum { WEIGHED_DRAWS = 4000, PLACED_DRAWS = 300, MOST_PLACED = 3000, MOST_WEIGHTS = 20 };

static const double NEGLIGIBLE = 0.0005; // A chance of K, or a weight, that is not worth its place.

bool is_in_mixture_figure(const Subject *subject, const Group *group) {
    return kc_fit_is_mixture(subject->fit) &&
           g_strv_contains((const char *[]){"dens", "K", NULL}, group->variable->info.name);
}

static const char *data_name(const kc_fit *fit) {
    return fit->inputs.series->len > 0 ? fit->inputs.series->pdata[0] : "y";
}

// A fit that does not hold its grid may still have it as the density's labels.
static Axis grid_axis(const kc_fit *fit) {
    const Variable *density = fit_variable(fit, "dens");
    const kc_grid grid = fit->inputs.grid;
    const int64_t points = density ? density->columns : grid.points;
    Axis axis = {{grid.from, grid.to}, data_name(fit), .is_tight = true};
    if (grid.points != points && fit->labels->len == points)
        axis.extent = (Extent){g_ascii_strtod(fit->labels->pdata[0], NULL),
                               g_ascii_strtod(fit->labels->pdata[points - 1], NULL)};
    const double span = axis.extent.high - axis.extent.low;
    return isfinite(span) && span > 0
               ? axis
               : (Axis){{1, (double)points}, "point of the grid", .is_integer = true};
}

// As a density, in bins of half Freedman and Diaconis's width, which would merge clusters.
static Points histogram(Arena *arena, const kc_array *observed, Extent grid, double *width) {
    const Sorted sorted =
        sorted_sample(arena, observed->values, array_length(observed), MOST_SORTED);
    const double quartiles = sorted_quantile(sorted, 0.75) - sorted_quantile(sorted, 0.25);
    const double span = grid.high - grid.low;
    const double wanted = span * cbrt((double)sorted.count) / quartiles;
    const int count = (int)fmax(fmin(ceil(wanted), MOST_BINS), LEAST_BINS);
    *width = span / count;
    double *heights = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < sorted.count; i++)
        if (sorted.values[i] >= grid.low && sorted.values[i] <= grid.high)
            heights[MIN((int)((sorted.values[i] - grid.low) / *width), count - 1)] +=
                1 / (*width * (double)sorted.count);
    return (Points){count, evenly_spaced(arena, grid.low + *width / 2, *width, count), heights};
}

static void draw_density(Figure *figure, const Subject *subject, const char *heading) {
    Arena *arena = figure->arena;
    const Group *density = subject_group(subject, "dens");
    const int64_t points = density->variable->columns;
    const Interval *band = element_intervals(arena, density->elements, 1, points);
    Frame frame = {heading, .height = HEIGHT, .x = grid_axis(subject->fit),
                   .y = {{0, 0}, "density", .is_grounded = true}};
    const Extent grid = frame.x.extent;
    const kc_array *observed = fit_observed(subject->fit, "y");
    double width = 0;
    const Points bars = observed ? histogram(arena, observed, grid, &width) : (Points){0};
    extent_add_intervals(&frame.y.extent, band, points);
    extent_add_all(&frame.y.extent, bars.y, bars.count);
    Plot *plot = plot_new(figure, frame);
    plot_bars(plot, "ink", bars, 0.96 * width, 0);
    const double step = (grid.high - grid.low) / (double)MAX(points - 1, 1);
    plot_fan(plot, "c0", evenly_spaced(arena, grid.low, step, points), band, points);
    figure_add_key(figure, KEY_FAN, "c0", INTERVAL_KEY);
    if (observed)
        figure_add_key(figure, KEY_BARS, "ink", "the data");
}

static kc_status draw_clusters(Figure *figure, const Subject *subject, const char *heading,
                               kc_error *error) {
    g_autoptr(Arena) scratch = arena_new();
    Draws draws;
    TRY(draws_read(subject->fit, fit_variable(subject->fit, "K"), 0, scratch, &draws, error));
    const int64_t components = fit_variable(subject->fit, "occupied")->columns;
    double *chances = ARENA_NEW(scratch, double, components);
    for (int64_t i = 0; i < draws.length; i++)
        if (draws.values[i] >= 1 && draws.values[i] <= (double)components)
            chances[(int64_t)draws.values[i] - 1] += 1 / (double)draws.length;
    int64_t count = components;
    while (count > 1 && chances[count - 1] < NEGLIGIBLE)
        count--;
    Frame frame = {heading, .height = HEIGHT,
                   .x = {{0.4, (double)count + 0.6}, "K", .is_integer = true, .is_tight = true},
                   .y = {{0, 0}, "probability", .is_grounded = true}};
    extent_add_all(&frame.y.extent, chances, count);
    plot_bars(plot_new(figure, frame), "c0",
              (Points){count, evenly_spaced(scratch, 1, 1, count), chances}, 0.8, 0);
    return KC_OK;
}

// A variable of the components, at draws that are the same for every variable.
typedef struct {
    int64_t draws, components;
    double *values; // [draw][component]
} Sample;

static kc_status read_sample(Arena *arena, const kc_fit *fit, const Variable *variable,
                             Sample *sample, kc_error *error) {
    const int64_t draws = MIN(fit_length(fit), WEIGHED_DRAWS), components = variable->columns;
    *sample = (Sample){draws, components, ARENA_NEW(arena, double, (draws * components))};
    for (int64_t j = 0; j < components; j++) {
        g_autoptr(Arena) scratch = arena_new();
        Draws column;
        TRY(draws_read(fit, variable, j, scratch, &column, error));
        for (int64_t i = 0; i < draws; i++)
            sample->values[i * components + j] =
                column.values[spread_place(i, draws, column.length)];
    }
    return KC_OK;
}

static void draw_weights(Figure *figure, Sample weights, const char *heading) {
    g_autoptr(Arena) scratch = arena_new();
    int count = (int)MIN(weights.components, MOST_WEIGHTS);
    double *ranked = ARENA_NEW(scratch, double, (count * weights.draws)); // [rank][draw]
    for (int64_t i = 0; i < weights.draws; i++) {
        const Sorted draw = sorted_sample(scratch, weights.values + i * weights.components,
                                          weights.components, weights.components);
        for (int k = 0; k < MIN(count, draw.count); k++)
            ranked[k * weights.draws + i] = draw.values[draw.count - 1 - k];
    }
    Interval intervals[MOST_WEIGHTS];
    for (int k = 0; k < count; k++)
        intervals[k] = sorted_interval(
            sorted_sample(scratch, ranked + k * weights.draws, weights.draws, weights.draws));
    while (count > 1 && intervals[count - 1].median < NEGLIGIBLE)
        count--;
    Frame frame = {heading, .height = HEIGHT,
                   .x = {{0.4, count + 0.6},
                         "component, from the heaviest in each draw",
                         .is_integer = true,
                         .is_tight = true},
                   .y = {{0, 0}, "weight"}};
    extent_add_intervals(&frame.y.extent, intervals, count);
    Plot *plot = plot_new(figure, frame);
    for (int k = 0; k < count; k++)
        plot_interval_upright(plot, "c0", arena_printf(scratch, "%d", k + 1), k + 1, intervals[k]);
    figure_add_key(figure, KEY_INTERVAL, "c0", INTERVAL_KEY);
}

static void draw_places(Figure *figure, Sample weights, Sample means, Axis grid,
                        const char *heading) {
    static const double LIGHTEST = 0.005;
    double *x = ARENA_NEW(figure->arena, double, MOST_PLACED);
    double *y = ARENA_NEW(figure->arena, double, MOST_PLACED);
    const int64_t draws = MIN(weights.draws, PLACED_DRAWS);
    int count = 0;
    for (int64_t i = 0; i < draws; i++)
        for (int64_t j = 0; j < weights.components && count < MOST_PLACED; j++) {
            const int64_t at = spread_place(i, draws, weights.draws) * weights.components + j;
            x[count] = means.values[at];
            y[count] = weights.values[at];
            count +=
                y[count] >= LIGHTEST && x[count] >= grid.extent.low && x[count] <= grid.extent.high;
        }
    const Frame frame = {heading, .height = HEIGHT, .x = grid,
                         .y = {{LIGHTEST, 1}, "weight", .is_log = true}};
    plot_cloud(plot_new(figure, frame), "c0", (Points){count, x, y});
    figure_add_key(figure, KEY_DOT, "c0", "a component in one draw");
}

static kc_status draw_components(Figure *figure, const Subjects *subjects, const Subject *subject,
                                 kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    const kc_fit *fit = subject->fit;
    const Variable *mu = fit_variable(fit, "mu");
    const Axis grid = grid_axis(fit);
    Sample weights, means;
    TRY(read_sample(arena, fit, fit_variable(fit, "pi"), &weights, error));
    draw_weights(figure, weights, subject_heading(arena, subjects, subject, "Weights in order"));
    if (!mu || mu->columns != weights.components || grid.is_integer)
        return KC_OK;
    TRY(read_sample(arena, fit, mu, &means, error));
    draw_places(figure, weights, means, grid,
                subject_heading(arena, subjects, subject, "Weights at the components' means"));
    return KC_OK;
}

kc_status add_mixtures(Page *page, const Subjects *subjects, kc_error *error) {
    Arena *arena = page->arena;
    Figure *mixture = figure_new(arena, "mixture", 2, "Density and clusters",
                                 "Trust a bump that the lower edge of the band shares. K depends "
                                 "on the priors far more than the density does.");
    Figure *weights = figure_new(arena, "weights", 2, "Weights",
                                 "Light components add to K but hardly to the density. A tight "
                                 "patch of points is a cluster that most draws agree on.");
    for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++) {
        if (!kc_fit_is_mixture(at->fit))
            continue;
        if (subject_group(at, "dens"))
            draw_density(mixture, at, subject_heading(arena, subjects, at, "Density"));
        TRY(draw_clusters(mixture, at, subject_heading(arena, subjects, at, "Occupied components"),
                          error));
        if (subject_group(at, "pi"))
            TRY(draw_components(weights, subjects, at, error));
    }
    page_add_figure(page, mixture);
    page_add_figure(page, weights);
    return KC_OK;
}
