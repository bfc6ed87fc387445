// Checks on how far the draws reach: to no end, as in an improper posterior, or so far that the
// moments mean little.
#include <inttypes.h>
#include <math.h>

#include "host/summary/case.h"

#define BOUNDLESS 1e12   // A spread that, in chains which disagree, is no accident of units.
#define LAST_SCALE 1e250 // Beyond it, and below its inverse, float64 is about to run out.
#define DISAGREEMENT 1.1 // R-hat.
#define HEAVY_SPREAD 4   // sd over mad. It is 1.5 for Student's t with 3 degrees of freedom.
#define SHAKY_SD 0.1     // The relative Monte Carlo error of an sd that a few draws decide.

static const Variable *variable_of(const Case *c, int64_t column) {
    const GPtrArray *variables = c->fit->variables;
    guint v = variables->len - 1;
    while (((const Variable *)variables->pdata[v])->first_column > c->reduction->column_of[column])
        v--;
    return variables->pdata[v];
}

// A constant may be a matrix's fixed zero, but not a vector's if NUTS cannot find its way back.
static bool has_vanished(const Case *c, int64_t column, int rank) {
    const Marginal *marginal = &c->reduction->marginals[column];
    const double nearer =
        fmin(fabs(marginal->quantiles[LEVEL_LOW]), fabs(marginal->quantiles[LEVEL_HIGH]));
    // Only our own NUTS counts gradients. In CmdStan's files any variable may pass for a parameter.
    if (!(nearer < 1 / LAST_SCALE) || c->summary->run.gradients == 0)
        return false;
    return nearer > 0 || (c->summary->max_depth_hits > 0 && rank <= 1);
}

static bool has_run_off(const Case *c, int64_t column) {
    const double *quantiles = c->reduction->marginals[column].quantiles;
    const double low = quantiles[LEVEL_LOW], high = quantiles[LEVEL_HIGH];
    return fmax(-low, high) > LAST_SCALE ||
           (high - low > BOUNDLESS && c->summary->rows[column].rhat > DISAGREEMENT);
}

void check_propriety(Case *c) {
    for (int64_t column = 0; column < c->reduction->count; column++) {
        const bool has_grown = has_run_off(c, column);
        if (!c->reduction->is_judged[column] || !(has_grown || has_vanished(c, column, 0)))
            continue;
        const kc_variable *variable = &variable_of(c, column)->info;
        if (variable->role != KC_PARAMETER || variable->is_integer ||
            !(has_grown || has_vanished(c, column, variable->rank)))
            continue;
        const double *quantiles = c->reduction->marginals[column].quantiles;
        case_warn(c, "%s %s: 90%% of its draws lie from %.2g to %.2g.", case_name(c, column),
                  has_grown ? "runs off without limit" : "collapses to zero", quantiles[LEVEL_LOW],
                  quantiles[LEVEL_HIGH]);
        case_reject(
            c, "the posterior seems to be improper, or nearly so",
            arena_printf(c->arena, "Give %s a proper prior that is less vague", variable->name));
        return;
    }
}

void check_moments(Case *c) {
    int64_t count = 0, first = 0;
    for (int64_t column = c->reduction->count; column-- > 0;) {
        const kc_summary_row *row = &c->summary->rows[column];
        const bool is_heavy =
            row->mad > 0 && row->sd > HEAVY_SPREAD * row->mad && row->mcse_sd > SHAKY_SD * row->sd;
        // A parameter that is not judged has labels that switch, and so no moments to speak of.
        if (is_heavy && (c->reduction->is_judged[column] ||
                         variable_of(c, column)->info.role == KC_GENERATED)) {
            count++;
            first = column;
        }
    }
    if (count == 0)
        return;
    const char *others =
        count > 1 ? arena_printf(c->arena, " and %" PRId64 " more", count - 1) : "";
    case_warn(c,
              "The tails of %s%s are so heavy that a few draws decide the mean and sd; read the "
              "median and quantiles instead.",
              case_name(c, first), others);
}
