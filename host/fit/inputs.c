#include "host/fit/inputs.h"

#include <string.h>

#include "host/fit/fit.h"
#include "host/formats/data.h"

#define REPLICATE_SUFFIX "_rep"

int64_t array_length(const kc_array *array) {
    int64_t length = 1;
    for (int d = 0; d < array->rank; d++)
        length *= array->dims[d];
    return length;
}

void fit_observe(kc_fit *fit, const kc_array *array) {
    kc_array *copy = arena_copy(fit->arena, array, 1, sizeof *array);
    copy->name = arena_printf(fit->arena, "%s", array->name);
    copy->values = arena_copy(fit->arena, array->values, array_length(array), sizeof(double));
    g_ptr_array_add(fit->inputs.observed, copy);
}

const kc_array *fit_observed(const kc_fit *fit, const char *name) {
    for (guint i = 0; i < fit->inputs.observed->len; i++) {
        const kc_array *array = fit->inputs.observed->pdata[i];
        if (g_str_equal(array->name, name))
            return array;
    }
    return NULL;
}

const kc_array *kc_fit_observed(const kc_fit *fit, int index) {
    return (guint)index < fit->inputs.observed->len ? fit->inputs.observed->pdata[index] : NULL;
}

static bool has_shape(const kc_array *array, const kc_variable *variable) {
    return array && array->rank == variable->rank && array_length(array) > 0 &&
           memcmp(array->dims, variable->dims, array->rank * sizeof *array->dims) == 0;
}

const kc_array *fit_replicated(const kc_fit *fit, kc_data *data, const kc_variable *variable) {
    if (!g_str_has_suffix(variable->name, REPLICATE_SUFFIX))
        return NULL;
    g_autofree char *name =
        g_strndup(variable->name, strlen(variable->name) - strlen(REPLICATE_SUFFIX));
    const kc_array *array = NULL;
    kc_error not_numbers;
    if (!data || data_find(data, name, &array, &not_numbers) != KC_OK ||
        !has_shape(array, variable))
        array = fit_observed(fit, name);
    return has_shape(array, variable) ? array : NULL;
}

void fit_observe_replicated(kc_fit *fit, kc_data *data) {
    for (int i = 0; i < kc_fit_variable_count(fit); i++) {
        const kc_array *array = fit_replicated(fit, data, kc_fit_variable(fit, i));
        if (array && !fit_observed(fit, array->name))
            fit_observe(fit, array);
    }
}

void kc_fit_name_observed(kc_fit *fit, const char *const *names, int count) {
    g_ptr_array_set_size(fit->inputs.series, 0);
    for (int i = 0; i < count; i++)
        g_ptr_array_add(fit->inputs.series, arena_printf(fit->arena, "%s", names[i]));
}

static bool has_variable(const kc_fit *fit, const char *name, kc_role role, int rank) {
    const Variable *variable = fit_variable(fit, name);
    return variable && variable->info.role == role && variable->info.rank == rank;
}

// These two are kept whatever else is. A Stan program may use the same names, but then the fit has
// a log density.
bool kc_fit_is_mixture(const kc_fit *fit) {
    return !fit_statistic(fit, "lp") && has_variable(fit, "K", KC_TRANSFORMED, 0) &&
           has_variable(fit, "occupied", KC_TRANSFORMED, 1);
}
