// Chooses the elements to show closely, and reads each once for its density, trace and ranks.
#include "host/report/close_ups.h"

#include "host/report/sections.h"

enum { CHOSEN = 6, CHOSEN_OF_SEVERAL_FITS = 3, MOST_NAMED = 24, SORTED_DRAWS = 1 << 17 };

typedef struct {
    Figure *densities, *traces, *ranks;
} Figures;

static bool is_in_every_fit(const Subjects *subjects, const Element *element) {
    for (int s = 0; s < subjects->count; s++)
        if (!subject_element(&subjects->at[s], element->row->name))
            return false;
    return true;
}

// Unless the user named them: what the verdict rests on, and what the fits have in common.
static GPtrArray *list_candidates(const Page *page, const Subjects *subjects) {
    GPtrArray *all = arena_list(page->arena), *preferred = arena_list(page->arena);
    for (int s = 0; s < subjects->count; s++)
        g_ptr_array_extend(all, subjects->at[s].shown, NULL, NULL);
    for (guint i = 0; i < all->len && !page->options.variables; i++) {
        const Element *element = all->pdata[i];
        const kc_variable *info = &element->group->variable->info;
        // Log densities of different models have nothing to do with each other.
        const bool is_statistic = info->role == KC_STATISTIC;
        if (subjects->count > 1 ? !is_statistic && is_in_every_fit(subjects, element)
                                : is_statistic || info->is_judged)
            list_add(preferred, element);
    }
    return preferred->len > 0 ? preferred : all;
}

static GPtrArray *choose_names(const Page *page, const Subjects *subjects) {
    const int most = page->options.variables ? MOST_NAMED / subjects->count
                     : subjects->count > 1   ? CHOSEN_OF_SEVERAL_FITS
                                             : CHOSEN;
    const GPtrArray *worst =
        pick_worst(page->arena, list_candidates(page, subjects), most * subjects->count);
    GPtrArray *names = arena_list(page->arena);
    for (guint i = 0; i < worst->len && (int)names->len < most; i++) {
        const char *name = ((const Element *)worst->pdata[i])->row->name;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            list_add(names, name);
    }
    return names;
}

static const char *describe_oddity(Arena *arena, const CloseUp *close_up) {
    if (close_up->element->row->is_constant)
        return arena_printf(arena, "constant at %.6g", close_up->element->row->mean);
    int64_t undefined = 0, infinite = 0;
    for (int64_t i = 0; i < close_up->draws.length; i++) {
        undefined += isnan(close_up->draws.values[i]) != 0;
        infinite += isinf(close_up->draws.values[i]) != 0;
    }
    if (undefined + infinite == 0)
        return NULL;
    return arena_printf(arena, "%.3g%% are %s",
                        100 * (double)(undefined + infinite) / (double)close_up->draws.length,
                        infinite == 0    ? "NaN"
                        : undefined == 0 ? "infinite"
                                         : "NaN or infinite");
}

static bool have_one_label(const CloseUp *close_ups, int count) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (labels_differ(close_ups[i].element, close_ups[j].element))
                return false;
    return true;
}

static kc_status draw_element(const Figures *figures, const Subjects *subjects, const char *name,
                              kc_error *error) {
    g_autoptr(Arena) scratch = arena_new();
    CloseUp close_ups[KC_REPORT_MAX_FITS];
    int count = 0;
    for (int s = 0; s < subjects->count; s++) {
        const Subject *subject = &subjects->at[s];
        const Element *element = subject_element(subject, name);
        if (!element)
            continue;
        Draws draws;
        TRY(draws_read(subject->fit, element->group->variable, element->index, scratch, &draws,
                       error));
        close_ups[count] =
            (CloseUp){subject,
                      element,
                      palette(s),
                      draws,
                      sorted_sample(scratch, draws.values, draws.length, SORTED_DRAWS),
                      NULL};
        close_ups[count].oddity = describe_oddity(scratch, &close_ups[count]);
        const char *heading =
            subject_heading(scratch, subjects, subject, element_title(scratch, element));
        draw_trace(figures->traces, &close_ups[count], heading);
        draw_ranks(figures->ranks, &close_ups[count++], heading);
        if (subjects->count > 1)
            figure_add_key(figures->densities, KEY_LINE, palette(s), subject->name);
    }
    const int together = have_one_label(close_ups, count) ? count : 1;
    for (int i = 0; i < count; i += together)
        draw_density(figures->densities, close_ups + i, together);
    return KC_OK;
}

kc_status add_close_ups(Page *page, const Subjects *subjects, kc_error *error) {
    const int columns = subjects->count % 2 == 0 ? 2 : 3;
    const Figures figures = {
        figure_new(page->arena, "densities", 3, "Densities",
                   "The elements that mix worst come first. Look for skew, several modes, and mass "
                   "against a bound."),
        figure_new(page->arena, "traces", columns, "Traces",
                   "The band of all chains should be level, and each chain should cross it freely "
                   "and never stick. Long chains are thinned."),
        figure_new(page->arena, "ranks", columns, "Ranks",
                   "Where each chain's draws rank among all. Every histogram should be as flat as "
                   "the dashed line, but for noise."),
    };
    const GPtrArray *names = choose_names(page, subjects);
    for (guint i = 0; i < names->len; i++) {
        TRY(progress_report(&page->options.progress, "drawing", (double)i / names->len, error));
        TRY(draw_element(&figures, subjects, names->pdata[i], error));
    }
    page_add_figure(page, figures.densities);
    page_add_figure(page, figures.traces);
    page_add_figure(page, figures.ranks);
    return KC_OK;
}
