#include "host/report/subject.h"

#include <string.h>

static const kc_summary_options LEVELS = {4, {0.05, 0.25, 0.75, 0.95}, {0}};

const Element *subject_element(const Subject *subject, const char *name) {
    return g_hash_table_lookup(subject->by_name, name);
}

const Group *subject_group(const Subject *subject, const char *name) {
    for (guint i = 0; i < subject->groups->len; i++) {
        const Group *group = subject->groups->pdata[i];
        if (group->variable->info.role != KC_STATISTIC &&
            g_str_equal(group->variable->info.name, name))
            return group;
    }
    return NULL;
}

const char *subject_heading(Arena *arena, const Subjects *subjects, const Subject *subject,
                            const char *text) {
    return subjects->count > 1 ? arena_printf(arena, "%s: %s", subject->name, text) : text;
}

// The summary has a row for lp, and then one for each element of the model's variables.
static void list_groups(Arena *arena, Subject *subject) {
    const kc_summary *summary = subject->summary;
    Element *elements = ARENA_NEW(arena, Element, summary->row_count);
    for (int64_t first = 0; first < summary->row_count;) {
        const char *name = summary->rows[first].name;
        const Variable *variable =
            fit_variable(subject->fit, arena_printf(arena, "%.*s", (int)strcspn(name, "["), name));
        Group *group = ARENA_NEW(arena, Group, 1);
        *group = (Group){variable ? variable : fit_statistic(subject->fit, "lp"), elements + first,
                         arena_list(arena)};
        for (int64_t i = 0; i < group->variable->columns && first < summary->row_count; i++) {
            elements[first] = (Element){group, i, &summary->rows[first]};
            g_hash_table_insert(subject->by_name, (char *)summary->rows[first].name,
                                &elements[first]);
            first++;
        }
        g_ptr_array_add(subject->groups, group);
    }
}

// Log likelihoods are for scoring, and what a mixture does not judge has labels that switch.
static bool is_shown_by_default(const kc_fit *fit, const Variable *variable) {
    return !variable_is_log_likelihood(variable) &&
           (variable->info.is_judged || !kc_fit_is_mixture(fit));
}

static void choose_shown(Subject *subject, const char *const *names) {
    for (guint g = 0; g < subject->groups->len; g++) {
        const Group *group = subject->groups->pdata[g];
        const Variable *variable = group->variable;
        const bool is_whole = names ? variable->info.role != KC_STATISTIC &&
                                          g_strv_contains(names, variable->info.name)
                                    : is_shown_by_default(subject->fit, variable);
        for (int64_t i = 0; i < variable->columns; i++)
            if (is_whole || (names && g_strv_contains(names, group->elements[i].row->name)))
                list_add(group->shown, &group->elements[i]);
        g_ptr_array_extend(subject->shown, group->shown, NULL, NULL);
    }
}

static kc_status check_names(const Subjects *subjects, const char *const *names, kc_error *error) {
    for (; names && *names; names++) {
        bool is_known = false;
        for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++)
            is_known |= subject_element(at, *names) || subject_group(at, *names);
        if (!is_known)
            return FAIL(error, KC_BAD_OPTION, "there is no variable or element %s to show", *names);
    }
    return KC_OK;
}

kc_status subjects_open(Page *page, const kc_fit *const *fits, const char *const *names, int count,
                        Subjects *subjects, kc_error *error) {
    Arena *arena = page->arena;
    kc_summary_options options = LEVELS;
    options.progress = page->options.progress;
    subjects->count = count;
    for (int i = 0; i < count; i++) {
        kc_summary *summary = NULL;
        TRY(kc_fit_summarise(fits[i], &options, &summary, error));
        subjects->at[i] = (Subject){
            .fit = fits[i],
            .name = names && names[i] ? names[i] : arena_printf(arena, "fit %d", i + 1),
            .summary = arena_adopt(arena, summary, (GDestroyNotify)kc_summary_free),
            .groups = arena_list(arena),
            .shown = arena_list(arena),
            .by_name = arena_name_map(arena),
        };
        list_groups(arena, &subjects->at[i]);
        choose_shown(&subjects->at[i], page->options.variables);
    }
    return check_names(subjects, page->options.variables, error);
}

// The lesser ESS, but nothing is worse than draws that are not numbers or better than a constant.
static double health(const Element *element) {
    const kc_summary_row *row = element->row;
    if (row->is_constant)
        return INFINITY;
    return isfinite(row->mean) ? fmin(fmin(row->ess_bulk, row->ess_tail), G_MAXDOUBLE) : 0;
}

typedef struct {
    const Element *element;
    double health;
    int turn;
} Candidate;

static int by_health(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return (a->health > b->health) - (a->health < b->health);
}

static int by_turn(const void *left, const void *right) {
    return ((const Candidate *)left)->turn - ((const Candidate *)right)->turn;
}

// GLib's sort is stable.
GPtrArray *pick_worst(Arena *arena, const GPtrArray *elements, int most) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < elements->len; i++)
        g_array_append_vals(candidates,
                            &(Candidate){elements->pdata[i], health(elements->pdata[i]), 0}, 1);
    g_array_sort(candidates, by_health);
    g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Group *group = candidate->element->group;
        const int turn = GPOINTER_TO_INT(g_hash_table_lookup(turns, group));
        g_hash_table_insert(turns, (void *)group, GINT_TO_POINTER(turn + 1));
        candidate->turn = candidate->element->row->is_constant ? G_MAXINT : turn;
    }
    g_array_sort(candidates, by_turn);
    g_array_set_size(candidates, MIN(candidates->len, (guint)most));
    g_array_sort(candidates, by_health);
    GPtrArray *picked = arena_list(arena);
    for (guint i = 0; i < candidates->len; i++)
        list_add(picked, g_array_index(candidates, Candidate, i).element);
    return picked;
}

Interval element_interval(const Element *element) {
    const double *q = element->row->quantiles;
    return (Interval){q[0], q[1], element->row->median, q[2], q[3]};
}

Interval *element_intervals(Arena *arena, const Element *first, int64_t stride, int64_t count) {
    Interval *intervals = ARENA_NEW(arena, Interval, count);
    for (int64_t i = 0; i < count; i++)
        intervals[i] = element_interval(first + i * stride);
    return intervals;
}

bool labels_differ(const Element *a, const Element *b) {
    return a->row->label && b->row->label && !g_str_equal(a->row->label, b->row->label);
}

const char *element_title(Arena *arena, const Element *element) {
    const kc_summary_row *row = element->row;
    return row->label ? arena_printf(arena, "%s, %s", row->name, row->label) : row->name;
}
