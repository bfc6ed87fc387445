// Scatter plots of pairs of parameters, with the divergences marked. Of several fits, the one that
// diverges most chooses the pairs, and the others show their counterparts beside it.
#include <string.h>

#include "host/base/numerals.h"
#include "host/report/clouds.h"
#include "host/report/sections.h"

enum { CHOSEN = 6, CHOSEN_OF_SEVERAL_FITS = 2, HEIGHT = 260 };

static bool is_parameter(const Group *group) {
    return group && group->variable->info.role == KC_PARAMETER && group->variable->info.is_judged;
}

// Unless the user named others, the parameters: theirs is the geometry that the sampler meets.
static GPtrArray *list_eligible(const Page *page, const Subject *subject) {
    GPtrArray *eligible = arena_list(page->arena);
    for (guint i = 0; i < subject->shown->len; i++) {
        const Element *element = subject->shown->pdata[i];
        if (!element->row->is_constant && (page->options.variables || is_parameter(element->group)))
            list_add(eligible, element);
    }
    return eligible;
}

// The same element; or where a parameter was replaced by another of its shape, as alpha is by z in
// a non-centred model, that one's. NULL if there is neither.
static const Element *counterpart(const Subject *lead, const Element *element,
                                  const Subject *other) {
    const kc_variable *info = &element->group->variable->info;
    const Element *same = subject_element(other, element->row->name);
    if (same && same->group->variable->info.role == info->role)
        return same;
    for (guint g = 0; g < other->groups->len && is_parameter(element->group); g++) {
        const Group *group = other->groups->pdata[g];
        const kc_variable *own = &group->variable->info;
        if (is_parameter(group) && !is_parameter(subject_group(lead, own->name)) &&
            own->rank == info->rank &&
            memcmp(own->dims, info->dims, info->rank * sizeof *info->dims) == 0)
            return &group->elements[element->index];
    }
    return same;
}

// Leaves *found as it is if the pair has no counterpart.
static kc_status follow(const Subject *lead, Pair pair, Clouds *clouds, Pair *found,
                        kc_error *error) {
    const Element *x = counterpart(lead, pair.x->element, clouds->subject);
    const Element *y = counterpart(lead, pair.y->element, clouds->subject);
    if (!x || !y || x == y)
        return KC_OK;
    TRY(clouds_get(clouds, x, &found->x, error));
    return clouds_get(clouds, y, &found->y, error);
}

static Axis share_axis(Axis axis, const Cloud *own, const Cloud *other) {
    const bool is_same = other && g_str_equal(own->element->row->name, other->element->row->name);
    return is_same ? axis_join(axis, other->axis) : axis;
}

static const char *describe_divergences(Arena *arena, const Clouds *clouds) {
    const int64_t all = clouds->subject->summary->divergences;
    if (!fit_statistic(clouds->subject->fit, "diverging"))
        return NULL;
    const char *counted = format_counted(arena, all, "divergence");
    return all > clouds->divergent ? arena_printf(arena, "%s, %d shown", counted, clouds->divergent)
                                   : counted;
}

// A panel for each fit that has a pair. Axes of the same element have the same range.
static void draw_row(Figure *figure, const Clouds *clouds, const Pair *pairs, int fits) {
    for (int s = 0; s < fits; s++) {
        const Pair pair = pairs[s];
        if (!pair.x)
            continue;
        const char *divergences = describe_divergences(figure->arena, &clouds[s]);
        Frame frame = {fits > 1 ? clouds[s].subject->name : NULL, fits > 1 ? divergences : NULL,
                       HEIGHT, .x = pair.x->axis, .y = pair.y->axis};
        for (int other = 0; other < fits; other++) {
            frame.x = share_axis(frame.x, pair.x, pairs[other].x);
            frame.y = share_axis(frame.y, pair.y, pairs[other].y);
        }
        const int ordinary = clouds[s].ordinary;
        Plot *plot = plot_new(figure, frame);
        plot_cloud(plot, "c0", (Points){ordinary, pair.x->values, pair.y->values});
        plot_crosses(
            plot, "alarm",
            (Points){clouds[s].divergent, pair.x->values + ordinary, pair.y->values + ordinary});
        figure_add_key(figure, KEY_DOT, "c0", "draws");
        if (clouds[s].divergent > 0)
            figure_add_key(figure, KEY_MARK, "alarm", fits > 1 ? "divergences" : divergences);
    }
}

static double divergence_rate(const Subject *subject) {
    return (double)subject->summary->divergences / (double)fit_length(subject->fit);
}

kc_status add_pairs(Page *page, const Subjects *subjects, kc_error *error) {
    const int fits = subjects->count;
    Figure *figure = figure_new(page->arena, "pairs", fits % 2 == 0 ? 2 : 3, "Pairs",
                                "The parameters that depend most on each other. Look for a ridge, "
                                "or a funnel with divergences in its neck.");
    Clouds clouds[KC_REPORT_MAX_FITS];
    Pair own[KC_REPORT_MAX_FITS][CHOSEN] = {0}; // Those beyond a fit's last have no members.
    int lead = 0;
    for (int s = 0; s < fits; s++) {
        const Subject *subject = &subjects->at[s];
        TRY(progress_report(&page->options.progress, "choosing pairs", (double)s / fits, error));
        TRY(clouds_open(page->arena, subject, &clouds[s], error));
        TRY(clouds_choose_pairs(&clouds[s], list_eligible(page, subject),
                                fits > 1 ? CHOSEN_OF_SEVERAL_FITS : CHOSEN, own[s], error));
        if (!own[lead]->x ||
            (own[s]->x && divergence_rate(subject) > divergence_rate(&subjects->at[lead])))
            lead = s;
    }
    for (int i = 0; i < CHOSEN && own[lead][i].x; i++) {
        Pair row[KC_REPORT_MAX_FITS] = {0};
        for (int s = 0; s < fits; s++) {
            row[s] = own[s][i];
            TRY(follow(&subjects->at[lead], own[lead][i], &clouds[s], &row[s], error));
        }
        draw_row(figure, clouds, row, fits);
    }
    page_add_figure(page, figure);
    return KC_OK;
}
