// A pair tells the more, the more its members depend on each other, in level (a ridge) or in spread
// (a funnel), and the more that divergences gather at an end of either. All is measured on ranks.
#include "host/report/clouds.h"

enum { MOST_ORDINARY = 1500, MOST_DIVERGENT = 150, MOST_CANDIDATES = 24 };

static const double FUNNEL_WEIGHT = 2; // Spread correlates less than level does, for a like effect.
static const double FEW_DIVERGENCES = 5; // So many count for half, since they may gather by chance.

// Appends up to `most` places of the draws that did, or did not, diverge.
static int take_places(const Draws *diverging, bool is_divergent, int most, int64_t *places) {
    int64_t total = 0, seen = 0;
    for (int64_t i = 0; i < diverging->length; i++)
        total += (diverging->values && diverging->values[i] > 0) == is_divergent;
    const int count = (int)MIN(total, most);
    int64_t next = spread_place(0, count, total);
    for (int64_t i = 0, taken = 0; taken < count; i++)
        if ((diverging->values && diverging->values[i] > 0) == is_divergent && seen++ == next) {
            places[taken++] = i;
            next = spread_place(taken, count, total);
        }
    return count;
}

kc_status clouds_open(Arena *arena, const Subject *subject, Clouds *clouds, kc_error *error) {
    g_autoptr(Arena) scratch = arena_new();
    const Variable *statistic = fit_statistic(subject->fit, "diverging");
    Draws diverging = {.length = fit_length(subject->fit)};
    if (statistic)
        TRY(draws_read(subject->fit, statistic, 0, scratch, &diverging, error));
    *clouds = (Clouds){arena, subject,
                       .places = ARENA_NEW(arena, int64_t, MOST_ORDINARY + MOST_DIVERGENT),
                       .loaded = arena_map(arena)};
    clouds->ordinary = take_places(&diverging, false, MOST_ORDINARY, clouds->places);
    clouds->divergent =
        take_places(&diverging, true, MOST_DIVERGENT, clouds->places + clouds->ordinary);
    return KC_OK;
}

// To mean 0 and length 1, so that a dot product is a correlation. A constant becomes zeros.
static void standardise(double *values, int count) {
    double mean = 0, squares = 0;
    for (int i = 0; i < count; i++)
        mean += values[i] / count;
    for (int i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    for (int i = 0; i < count; i++)
        values[i] = squares > 1e-12 ? (values[i] - mean) / sqrt(squares) : 0;
}

// From -1 to 1.
static double centred_rank(Sorted sorted, double value) {
    const Extent rank = sorted_rank(sorted, value);
    return isnan(value) ? 0 : rank.low + rank.high - 1;
}

static void measure(const Clouds *clouds, Cloud *cloud) {
    Arena *arena = clouds->arena;
    const int ordinary = clouds->ordinary, total = ordinary + clouds->divergent;
    const Sorted sorted = sorted_sample(arena, cloud->values, ordinary, ordinary);
    cloud->axis = sorted_axis(sorted_sample(arena, cloud->values, total, total), true);
    cloud->axis.is_integer = cloud->element->group->variable->info.is_integer;
    cloud->axis.title = element_title(arena, cloud->element);
    cloud->ranks = ARENA_NEW(arena, double, ordinary);
    cloud->spreads = ARENA_NEW(arena, double, ordinary);
    for (int i = 0; i < ordinary; i++) {
        cloud->ranks[i] = centred_rank(sorted, cloud->values[i]);
        // Of a few whole numbers, the spread would only repeat the level.
        cloud->spreads[i] = cloud->axis.is_integer ? 0 : fabs(cloud->ranks[i]);
    }
    standardise(cloud->ranks, ordinary);
    standardise(cloud->spreads, ordinary);
    double sum = 0;
    for (int i = ordinary; i < total; i++)
        sum += centred_rank(sorted, cloud->values[i]);
    cloud->gathering = fabs(sum) / (clouds->divergent + FEW_DIVERGENCES);
}

kc_status clouds_get(Clouds *clouds, const Element *element, const Cloud **cloud, kc_error *error) {
    *cloud = g_hash_table_lookup(clouds->loaded, element);
    if (*cloud)
        return KC_OK;
    g_autoptr(Arena) scratch = arena_new();
    Draws draws;
    TRY(draws_read(clouds->subject->fit, element->group->variable, element->index, scratch, &draws,
                   error));
    const int total = clouds->ordinary + clouds->divergent;
    Cloud *made = ARENA_NEW(clouds->arena, Cloud, 1);
    *made = (Cloud){element, .values = ARENA_NEW(clouds->arena, double, total)};
    for (int i = 0; i < total; i++)
        made->values[i] = draws.values[clouds->places[i]];
    measure(clouds, made);
    g_hash_table_insert(clouds->loaded, (void *)element, made);
    *cloud = made;
    return KC_OK;
}

static double correlation(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return fabs(sum);
}

typedef struct {
    Pair pair;
    double score;
} Scored;

// A scale goes on the upright axis, where a funnel is usually drawn.
static Scored score_pair(const Cloud *a, const Cloud *b, int count) {
    const double ridge = correlation(a->ranks, b->ranks, count);
    const double a_narrows = correlation(a->spreads, b->ranks, count);
    const double b_narrows = correlation(b->spreads, a->ranks, count);
    const bool is_a_upright =
        a->axis.is_log != b->axis.is_log ? a->axis.is_log : b_narrows > a_narrows;
    return (Scored){is_a_upright ? (Pair){b, a} : (Pair){a, b},
                    fmax(ridge, FUNNEL_WEIGHT * fmax(a_narrows, b_narrows)) +
                        fmax(a->gathering, b->gathering)};
}

static int by_falling_score(const void *left, const void *right) {
    const Scored *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

// How many chosen pairs are of the same two variables, or -1 if this very pair is one of them.
static int count_alike(const Pair *pairs, int chosen, Pair pair) {
    const Group *x = pair.x->element->group, *y = pair.y->element->group;
    int count = 0;
    for (int i = 0; i < chosen; i++) {
        const Pair other = pairs[i];
        const Group *u = other.x->element->group, *v = other.y->element->group;
        if (other.x == pair.x && other.y == pair.y)
            return -1;
        count += (u == x && v == y) || (u == y && v == x);
    }
    return count;
}

kc_status clouds_choose_pairs(Clouds *clouds, const GPtrArray *elements, int most, Pair *pairs,
                              kc_error *error) {
    const GPtrArray *candidates = pick_worst(clouds->arena, elements, MOST_CANDIDATES);
    const Cloud *loaded[MOST_CANDIDATES];
    g_autoptr(GArray) scored = g_array_new(FALSE, FALSE, sizeof(Scored));
    for (guint i = 0; i < candidates->len; i++) {
        TRY(clouds_get(clouds, candidates->pdata[i], &loaded[i], error));
        for (guint j = 0; j < i; j++)
            g_array_append_vals(scored,
                                (Scored[]){score_pair(loaded[j], loaded[i], clouds->ordinary)}, 1);
    }
    g_array_sort(scored, by_falling_score);
    // Each two variables get a turn before any get another.
    for (int turn = 0, chosen = 0; turn < most; turn++)
        for (guint i = 0; i < scored->len && chosen < most; i++) {
            const Pair pair = g_array_index(scored, Scored, i).pair;
            if (count_alike(pairs, chosen, pair) == turn)
                pairs[chosen++] = pair;
        }
    return KC_OK;
}
