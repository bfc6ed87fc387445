#include "host/summary/case.h"

#include "host/summary/significance.h"

void case_warn(Case *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(c->warnings, arena_adopt(c->arena, warning, g_free));
}

void case_reject(Case *c, const char *fault, const char *remedy) {
    if (!c->fault) {
        c->fault = fault;
        c->remedy = remedy;
    }
}

void case_reject_as_short(Case *c, const char *fault, const char *remedy) {
    c->summary->needs_more_draws |= !c->fault;
    case_reject(c, fault, remedy);
}

const char *case_name(const Case *c, int64_t column) { return c->summary->rows[column].name; }

bool case_tests(const Case *c, int64_t column) {
    const Marginal *marginal = &c->reduction->marginals[column];
    return c->reduction->is_judged[column] && marginal->least < marginal->greatest;
}

bool case_is_significant(const Case *c, double deviate, double tries) {
    return normal_upper_tail(deviate) * tries * (double)c->tested < FALSE_ALARMS;
}

Flaw case_worst_flaw(const Case *c, Measure *measure) {
    Flaw worst = {0};
    for (int64_t column = 0; column < c->reduction->count; column++)
        for (int kind = SERIES_BULK; kind <= SERIES_FOLDED && case_tests(c, column); kind++) {
            const double size = measure(c, &c->reduction->mixing[column][kind]);
            if (size > worst.size)
                worst = (Flaw){size, column, kind == SERIES_FOLDED};
        }
    return worst;
}
