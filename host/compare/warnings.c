// The limits are those of Vehtari, Gelman and Gabry (2017) and Vehtari et al. (2024).
#include "host/compare/warnings.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/reduce/loo.h"

#define HIGH_P_WAIC 0.4

// The observations that share a doubt.
typedef struct {
    int64_t count, worst;
    double size; // Of the worst.
} Group;

static void join(Group *group, int64_t observation, double size) {
    if (group->count++ == 0 || size > group->size) {
        group->worst = observation;
        group->size = size;
    }
}

static char *share_of(const kc_loo *loo, Group group, Arena *arena) {
    return arena_printf(arena, "%" PRId64 " of %" PRId64 " observations", group.count, loo->count);
}

static char *high_k_warning(const kc_loo *loo, Group high, const char *worst, Arena *arena) {
    return arena_printf(
        arena, "Pareto k is above %.2g for %s (%.2f for %s), so elpd_loo may be too high. %s",
        loo->k_threshold, share_of(loo, high, arena), high.size, worst,
        high.size <= HIGHEST_RELIABLE_K
            ? "Take more --draws."
            : "The posterior leans on each of them: refit without it and predict it, or make the "
              "model more robust.");
}

void loo_warn(const kc_loo *loo, const Variable *variable, Arena *arena, GPtrArray *warnings) {
    Group high = {0}, unfitted = {0}, variable_terms = {0};
    for (int64_t i = 0; i < loo->count; i++) {
        const kc_loo_point *point = &loo->points[i];
        if (point->pareto_k > loo->k_threshold)
            join(isinf(point->pareto_k) ? &unfitted : &high, i, point->pareto_k);
        if (point->p_waic > HIGH_P_WAIC)
            join(&variable_terms, i, point->p_waic);
    }
    if (loo->count == 1)
        g_ptr_array_add(warnings, arena_printf(arena,
                                               "%s is a single number, so all the data are left "
                                               "out at once. Give it one for each observation.",
                                               variable->info.name));
    if (high.count > 0)
        g_ptr_array_add(
            warnings,
            high_k_warning(loo, high, variable_element_name(variable, high.worst, arena), arena));
    if (unfitted.count > 0)
        g_ptr_array_add(warnings,
                        arena_printf(arena, "Pareto k cannot be estimated for %s, such as %s: %s.",
                                     share_of(loo, unfitted, arena),
                                     variable_element_name(variable, unfitted.worst, arena),
                                     loo->draws <= 5 * (LEAST_TAIL - 1)
                                         ? "there are too few draws"
                                         : "the least log likelihoods are tied, or too far apart"));
    if (variable_terms.count > 0)
        g_ptr_array_add(warnings,
                        arena_printf(arena, "p_waic is above %g for %s, so prefer LOO to WAIC.",
                                     HIGH_P_WAIC, share_of(loo, variable_terms, arena)));
}
