// What the verdict's checks share. With thousands of chains a harmless flaw is many standard
// errors, and with few a real one may be noise: so a check fails only on a flaw that is both beyond
// chance, allowing for the number of variables, and large enough to matter. Sizes are in normal
// scores, where a posterior has unit variance whatever its shape. docs/diagnostics.md states each
// rule.
#ifndef KILOCHAIN_SUMMARY_CASE_H
#define KILOCHAIN_SUMMARY_CASE_H

#include "host/summary/reduce.h"

#define FALSE_ALARMS 0.002 // The chance that one check fails a converged run.
#define TOLERABLE_BIAS 0.02

typedef struct {
    const kc_fit *fit;
    const Reduction *reduction;
    kc_summary *summary;
    Arena *arena;
    GPtrArray *warnings;
    int64_t tested;             // Judged columns whose draws vary.
    bool has_parameters;        // Something besides lp is judged.
    double least_ess;           // Over the tested columns.
    const char *fault, *remedy; // Of the first check that failed.
} Case;

void case_warn(Case *c, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Fails the run. A warning gives the evidence.
void case_reject(Case *c, const char *fault, const char *remedy);

// The same, for a fault that longer chains may mend.
void case_reject_as_short(Case *c, const char *fault, const char *remedy);

const char *case_name(const Case *c, int64_t column);
bool case_tests(const Case *c, int64_t column);

// Whether a normal deviate is beyond chance, where each tested column has this many tries.
bool case_is_significant(const Case *c, double deviate, double tries);

// The size of a flaw in one series of scores, if it is beyond chance; otherwise 0.
typedef double Measure(const Case *c, const Mixing *scores);

typedef struct {
    double size;
    int64_t column;
    bool is_folded; // It is in the spread of the draws rather than their location.
} Flaw;

Flaw case_worst_flaw(const Case *c, Measure *measure);

// The checks, each of which warns and rejects as it finds cause.
void check_propriety(Case *c);
void check_sampler(Case *c); // Divergences, and tails that the sampler cannot enter.
void check_chains(Case *c);  // Stuck chains, warm-up, and agreement.
void check_precision(Case *c);
void check_moments(Case *c);       // It only warns...
void check_funnel_length(Case *c); // ...as does this, which comes last.

#endif
