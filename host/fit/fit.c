#include "host/fit/fit.h"

#include <inttypes.h>
#include <string.h>

kc_fit *fit_new(Device *device, const kc_run *run) {
    Arena *arena = arena_new();
    kc_fit *fit = ARENA_NEW(arena, kc_fit, 1);
    fit->arena = arena;
    fit->device = arena_adopt(arena, device_ref(device), (GDestroyNotify)device_unref);
    fit->run = *run;
    const kc_device_info *info = &device_traits(device)->info;
    fit->run.device = info->kind;
    g_strlcpy(fit->run.device_name, info->name, sizeof fit->run.device_name);
    fit->variables = arena_list(arena);
    fit->labels = arena_list(arena);
    fit->warnings = arena_list(arena);
    fit->inputs = (Inputs){arena_list(arena), arena_list(arena), arena_list(arena), {0, 0, 0}};
    return fit;
}

void kc_fit_free(kc_fit *fit) {
    if (fit)
        arena_free(fit->arena);
}

const Variable *fit_add_variable(kc_fit *fit, const kc_variable *info) {
    Variable *variable = ARENA_NEW(fit->arena, Variable, 1);
    *variable = (Variable){.info = *info, .first_column = fit->columns, .columns = 1};
    variable->info.name = arena_printf(fit->arena, "%s", info->name);
    for (int d = 0; d < info->rank; d++)
        variable->columns *= info->dims[d];
    fit->columns += variable->columns;
    g_ptr_array_add(fit->variables, variable);
    return variable;
}

kc_status fit_allocate(kc_fit *fit, kc_error *error) {
    const kc_device_info *device = &device_traits(fit->device)->info;
    const double bytes = sizeof(double) * (double)fit->columns * (double)fit_length(fit);
    if (bytes > (double)device->memory_bytes)
        return FAIL(error, KC_FAILED,
                    "%d chains of %d draws of %" PRId64 " values need %.1f GB, and %s has %.1f GB; "
                    "take fewer chains or draws, or thin them",
                    fit->run.chains, fit->run.draws, fit->columns, 1e-9 * bytes, device->name,
                    1e-9 * (double)device->memory_bytes);
    fit->values = DEVICE_NEW(fit->device, fit->arena, double, fit->columns *fit_length(fit));
    return device_finish(fit->device, error);
}

static const Variable *find(const kc_fit *fit, const char *name, bool is_statistic) {
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = fit->variables->pdata[i];
        if ((variable->info.role == KC_STATISTIC) == is_statistic &&
            strcmp(variable->info.name, name) == 0)
            return variable;
    }
    return NULL;
}

const Variable *fit_statistic(const kc_fit *fit, const char *name) { return find(fit, name, true); }
const Variable *fit_variable(const kc_fit *fit, const char *name) { return find(fit, name, false); }

int64_t fit_length(const kc_fit *fit) { return (int64_t)fit->run.chains * fit->run.draws; }

int64_t fit_window_columns(const kc_fit *fit) { return MAX(fit->columns, 1); }

kc_status fit_window(const kc_fit *fit, int64_t first, int64_t count G_GNUC_UNUSED,
                     Arena *arena G_GNUC_UNUSED, const double **window, kc_error *error) {
    *window = fit->values + first * fit_length(fit);
    return device_finish(fit->device, error);
}

double *fit_values(const kc_fit *fit, const Variable *variable) {
    return fit->values + variable->first_column * fit_length(fit);
}

bool variable_is_log_likelihood(const Variable *variable) {
    const char *name = variable->info.name;
    return variable->info.role != KC_STATISTIC && variable->columns > 0 &&
           (strcmp(name, "log_lik") == 0 || g_str_has_prefix(name, "log_lik_") ||
            g_str_has_suffix(name, "_log_lik"));
}

char *variable_element_name(const Variable *variable, int64_t element, Arena *arena) {
    const kc_variable *info = &variable->info;
    GString *name = g_string_new(info->name);
    for (int d = 0; d < info->rank; d++) {
        g_string_append_printf(name, "%c%" PRId64, d == 0 ? '[' : ',', element % info->dims[d] + 1);
        element /= info->dims[d];
    }
    if (info->rank > 0)
        g_string_append_c(name, ']');
    return arena_adopt(arena, g_string_free(name, FALSE), g_free);
}

void fit_warn(kc_fit *fit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(fit->warnings, arena_adopt(fit->arena, warning, g_free));
}

const kc_run *kc_fit_run(const kc_fit *fit) { return &fit->run; }

int kc_fit_variable_count(const kc_fit *fit) { return (int)fit->variables->len; }

const kc_variable *kc_fit_variable(const kc_fit *fit, int index) {
    if (index < 0 || index >= kc_fit_variable_count(fit))
        return NULL;
    return &((const Variable *)fit->variables->pdata[index])->info;
}

void kc_fit_set_labels(kc_fit *fit, const char *const *labels, int64_t count) {
    g_ptr_array_set_size(fit->labels, 0);
    for (int64_t i = 0; i < count; i++)
        g_ptr_array_add(fit->labels, arena_printf(fit->arena, "%s", labels[i]));
}

const char *const *kc_fit_labels(const kc_fit *fit, int64_t *count) {
    *count = fit->labels->len;
    return (const char *const *)fit->labels->pdata;
}
