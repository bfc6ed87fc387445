#include "host/fit/fit.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/numerals.h"
#include "host/fit/move.h"

// Of the memory.
static const double SMALL_PART = 0.25, WINDOW_PART = 0.125;
static const double MOST_WINDOW_BYTES = 0x1p28;

kc_fit *fit_new(Device *device, const kc_run *run) {
    Arena *arena = arena_new();
    kc_fit *fit = ARENA_NEW(arena, kc_fit, 1);
    fit->arena = arena;
    fit->run = *run;
    if (device) {
        const kc_device_info *info = &device_traits(device)->info;
        fit->device = arena_adopt(arena, device_ref(device), (GDestroyNotify)device_unref);
        fit->run.device = info->kind;
        g_strlcpy(fit->run.device_name, info->name, sizeof fit->run.device_name);
    }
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

int64_t variable_size(const kc_variable *info) {
    int64_t size = 1;
    for (int d = 0; d < info->rank; d++)
        size *= info->dims[d];
    return size;
}

const Variable *fit_add_variable(kc_fit *fit, const kc_variable *info) {
    Variable *variable = ARENA_NEW(fit->arena, Variable, 1);
    *variable =
        (Variable){.info = *info, .first_column = fit->columns, .columns = variable_size(info)};
    variable->info.name = arena_printf(fit->arena, "%s", info->name);
    fit->columns += variable->columns;
    g_ptr_array_add(fit->variables, variable);
    return variable;
}

double fit_memory_bytes(const kc_fit *fit) {
    return (double)device_traits(fit->device)->info.memory_bytes;
}

double fit_bytes(const kc_fit *fit, double draws) {
    return sizeof(double) * (double)fit->columns * fit->run.chains * draws;
}

bool fit_is_small(const kc_fit *fit, double draws) {
    return fit_bytes(fit, draws) <= SMALL_PART * fit_memory_bytes(fit);
}

kc_status fit_allocate(kc_fit *fit, kc_error *error) {
    const double bytes = fit_bytes(fit, fit->run.draws);
    if (bytes > fit_memory_bytes(fit))
        return FAIL(error, KC_FAILED,
                    "%d chains of %d draws of %" PRId64
                    " values need %s of memory, and there is %s",
                    fit->run.chains, fit->run.draws, fit->columns, size_text(bytes).text,
                    size_text(fit_memory_bytes(fit)).text);
    fit->capacity = fit->run.draws;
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

int64_t fit_window_values(const kc_fit *fit) {
    return (int64_t)MIN(WINDOW_PART * fit_memory_bytes(fit), MOST_WINDOW_BYTES) /
           (int64_t)sizeof(double);
}

// A window on such a table is only a pointer.
static bool is_one_table(const kc_fit *fit) {
    return fit->first_held == 0 && fit->capacity == fit->run.draws;
}

int64_t fit_window_columns(const kc_fit *fit) {
    return MAX(is_one_table(fit) ? fit->columns : fit_window_values(fit) / MAX(fit_length(fit), 1),
               1);
}

kc_status fit_window(const kc_fit *fit, int64_t first, int64_t count, Arena *arena,
                     const double **window, kc_error *error) {
    const Slab slab = {first, count, .chains = fit->run.chains, .draws = fit->run.draws};
    return fit_slab(fit, slab, arena, window, error);
}

static const double *find_in_table(const kc_fit *fit, Slab slab) {
    const int64_t run = slab.first_column * fit->run.chains + slab.first_chain;
    return fit->values + run * fit->capacity + (slab.first_draw - fit->first_held);
}

kc_status fit_slab(const kc_fit *fit, Slab slab, Arena *arena, const double **values,
                   kc_error *error) {
    Device *device = fit->device;
    const bool is_held = slab.first_draw >= fit->first_held;
    if (is_held && slab.chains == fit->run.chains && slab.draws == fit->capacity) {
        *values = find_in_table(fit, slab);
        return device_finish(device, error);
    }
    double *copy = DEVICE_NEW(device, arena, double, slab.columns *slab.chains *slab.draws);
    *values = copy;
    TRY(device_finish(device, error));
    if (!is_held)
        return fit->source->read(fit->source, slab, copy, slab.draws, error);
    copy_runs(device, slab.columns,
              (CopyArgs){copy, find_in_table(fit, slab), slab.draws, fit->capacity, slab.draws,
                         slab.chains, fit->run.chains, slab.chains});
    return device_finish(device, error);
}

kc_status fit_runs(const kc_fit *fit, Slab slab, Arena *arena, const double **values,
                   int64_t *stride, kc_error *error) {
    *stride = slab.draws;
    if (slab.first_draw < fit->first_held)
        return fit_slab(fit, slab, arena, values, error);
    *stride = fit->capacity;
    *values = find_in_table(fit, slab);
    return KC_OK;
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
    return format_element(arena, info->name, info->rank, info->dims, element);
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
