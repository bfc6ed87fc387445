// The states of matrices that the user gives: F, G, m0 and C0.
#include <inttypes.h>
#include <math.h>

#include "host/dlm/system.h"
#include "host/fit/inputs.h"
#include "host/formats/data.h"

static const double LARGEST = 1e60;

static kc_status find_finite(kc_data *data, const char *name, const kc_array **array,
                             kc_error *error) {
    TRY(data_find(data, name, array, error));
    for (int64_t i = 0; *array && i < array_length(*array); i++)
        if (!(fabs((*array)->values[i]) <= LARGEST))
            return FAIL(error, KC_BAD_INPUT, "%s holds %g, which is out of range", name,
                        (*array)->values[i]);
    return KC_OK;
}

static bool is_square(const kc_array *array, int64_t size) {
    return array_length(array) == size * size &&
           (size == 1 || (array->rank == 2 && array->dims[0] == size));
}

static kc_status add_states(System *system, const kc_array *f, const kc_array *g, kc_error *error) {
    const int64_t size = g->rank > 0 ? g->dims[0] : 1;
    if (size == 0 || !is_square(g, size))
        return FAIL(error, KC_BAD_INPUT, "G must be a square matrix, given as a list of rows");
    TRY(system_check_room(system, (double)size, error));
    const int64_t times = array_length(f) / size;
    if (array_length(f) != size && (f->rank != 2 || f->dims[1] != size || times == 0))
        return FAIL(error, KC_BAD_INPUT,
                    "F must have %" PRId64 " elements, as G has rows, or a row of that many for "
                    "each time",
                    size);
    for (int i = 0; i < size; i++) {
        system_add_part(system, "state%d", i + 1);
        const State state = {.is_shown = true,
                             .is_noisy = true,
                             .design = f->values + i,
                             .design_stride = times > 1 ? size : 0,
                             .design_times = times};
        const int row = system_add_state(system, state);
        for (int j = 0; j < size; j++)
            system->transition[row][system->first_given + j] = g->values[i * size + j];
    }
    return KC_OK;
}

static kc_status set_start(System *system, const kc_array *m0, const kc_array *c0,
                           kc_error *error) {
    const int first = system->first_given, size = system->count - first;
    if (m0 && array_length(m0) != size)
        return FAIL(error, KC_BAD_INPUT, "m0 must have %d elements, as G has rows", size);
    if (c0 && !is_square(c0, size))
        return FAIL(error, KC_BAD_INPUT, "C0 must be a %d by %d matrix, as G is", size, size);
    for (int i = 0; m0 && i < size; i++)
        system->m0[first + i] = m0->values[i];
    for (int i = 0; c0 && i < size; i++) {
        system->states[first + i].has_start = true;
        for (int j = 0; j < size; j++) {
            const double entry = c0->values[i * size + j];
            if (fabs(entry - c0->values[j * size + i]) > 1e-8 * fabs(entry))
                return FAIL(error, KC_BAD_INPUT, "C0 is not symmetric in row %d and column %d",
                            i + 1, j + 1);
            system->c0[first + i][first + j] = entry;
        }
    }
    return KC_OK;
}

kc_status system_add_matrices(System *system, kc_data *matrices, kc_error *error) {
    const kc_array *f = NULL, *g = NULL, *m0 = NULL, *c0 = NULL, *v = NULL, *w = NULL;
    TRY(find_finite(matrices, "F", &f, error));
    TRY(find_finite(matrices, "G", &g, error));
    TRY(find_finite(matrices, "m0", &m0, error));
    TRY(find_finite(matrices, "C0", &c0, error));
    TRY(data_find(matrices, "V", &v, error));
    TRY(data_find(matrices, "W", &w, error));
    g_autofree char *description = data_describe(matrices);
    if (!f || !g)
        return FAIL(error, KC_BAD_INPUT, "%s has no %s", description, f ? "G" : "F");
    if (v || w)
        return FAIL(error, KC_BAD_INPUT,
                    "%s holds variances, which are sampled; leave them out, and fix them with "
                    "--variances or make some zero with --static",
                    description);
    if (data_variable_count(matrices) > 2 + (m0 != NULL) + (c0 != NULL))
        return FAIL(error, KC_BAD_INPUT, "%s may hold only F, G, m0 and C0", description);
    TRY(add_states(system, f, g, error));
    return set_start(system, m0, c0, error);
}
