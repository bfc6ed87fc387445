// Ranks fits by their expected log predictive density. Differences are taken observation by
// observation, since what is hard for one model to predict is mostly hard for another.
#include <inttypes.h>
#include <stdlib.h>

#include "host/base/error.h"
#include "host/compare/estimate.h"

static int better_first(const void *a, const void *b) {
    const kc_rank *x = a, *y = b;
    const double first = x->elpd_diff.value, second = y->elpd_diff.value;
    return first != second ? (first < second) - (first > second) : x->index - y->index;
}

static double point_elpd(const kc_loo_point *point, kc_criterion criterion) {
    return criterion == KC_CRITERION_WAIC ? point->elpd_waic : point->elpd_loo;
}

// Its dimensions above 1, such as "3 x 4".
static char *shape_of(const kc_variable *variable) {
    GString *shape = g_string_new(NULL);
    for (int d = 0; d < variable->rank; d++)
        if (variable->dims[d] > 1)
            g_string_append_printf(shape, "%s%" PRId64, shape->len ? " x " : "", variable->dims[d]);
    return g_string_free(shape, FALSE);
}

// The first row whose label shows that the fits have their rows in different orders, or -1.
// Labels that merely differ may be two names for one row.
static int64_t first_misplaced(const kc_loo *a, const kc_loo *b) {
    if (!a->labels || !b->labels)
        return -1;
    for (int64_t i = 0; a->labels[i] && b->labels[i]; i++)
        if (!g_str_equal(a->labels[i], b->labels[i]))
            return g_strv_contains(b->labels, a->labels[i]) &&
                           g_strv_contains(a->labels, b->labels[i])
                       ? i
                       : -1;
    return -1;
}

static kc_status check_alike(const kc_loo *a, const char *a_name, const kc_loo *b,
                             const char *b_name, kc_error *error) {
    if (a->count != b->count)
        return FAIL(error, KC_BAD_INPUT,
                    "%s has %" PRId64 " observations in %s, and %s has %" PRId64
                    " in %s; only fits of the same observations can be compared",
                    a_name, a->count, a->variable.name, b_name, b->count, b->variable.name);
    // A matrix and a vector may well be in different orders, which would pair the wrong terms.
    g_autofree char *a_shape = shape_of(&a->variable), *b_shape = shape_of(&b->variable);
    if (!g_str_equal(a_shape, b_shape))
        return FAIL(error, KC_BAD_INPUT,
                    "%s has the shape %s in %s and %s in %s, so its observations cannot be paired; "
                    "give it the same shape in both models",
                    a->variable.name, a_shape, a_name, b_shape, b_name);
    const int64_t row = first_misplaced(a, b);
    if (row >= 0)
        return FAIL(error, KC_BAD_INPUT,
                    "row %" PRId64 " is %.200s in %s and %.200s in %s, so the observations cannot "
                    "be paired; fit both models to the rows in one order",
                    row + 1, a->labels[row], a_name, b->labels[row], b_name);
    return KC_OK;
}

kc_status kc_loo_compare(const kc_loo *const *loos, const char *const *names, int count,
                         kc_criterion criterion, kc_rank *ranks, kc_error *error) {
    REQUIRE(error, loos, names, ranks);
    if (count < 1)
        return FAIL(error, KC_BAD_OPTION, "there are no fits to compare");
    for (int i = 0; i < count; i++) {
        if (!loos[i] || !names[i])
            return FAIL(error, KC_BAD_OPTION, "kc_loo_compare: fit %d or its name is NULL", i);
        for (int j = 0; j < i; j++)
            TRY(check_alike(loos[j], names[j], loos[i], names[i], error));
        ranks[i] =
            (kc_rank){i, criterion == KC_CRITERION_WAIC ? loos[i]->elpd_waic : loos[i]->elpd_loo};
    }
    qsort(ranks, count, sizeof *ranks, better_first);
    const kc_loo *best = loos[ranks[0].index];
    g_autofree double *differences = g_new(double, best->count);
    for (kc_rank *rank = ranks; rank < ranks + count; rank++) {
        for (int64_t i = 0; i < best->count; i++)
            differences[i] = point_elpd(&loos[rank->index]->points[i], criterion) -
                             point_elpd(&best->points[i], criterion);
        rank->elpd_diff = estimate_sum(differences, best->count);
    }
    return KC_OK;
}
