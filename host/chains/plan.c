#include "host/chains/plan.h"

#include "host/base/rounding.h"

enum {
    MAX_CHAINS = 1 << 24,
    MAX_ITERATIONS = 1000000000,
    LEAST_SUPERCHAINS = 16, // Distinct starting points are what finds a second mode.
};

// Short enough to type again, and exact in JSON. It comes from the system each time, since forked
// processes would all inherit the state of a generator.
static uint32_t fresh_seed(void) {
    g_autoptr(GRand) generator = g_rand_new();
    return g_rand_int(generator);
}

kc_chain_options kc_chain_defaults(void) {
    const uint64_t seed = fresh_seed();
    return (kc_chain_options){
        .chains = KC_AUTOMATIC,
        .warmup = KC_AUTOMATIC,
        .draws = KC_AUTOMATIC,
        .thin = KC_AUTOMATIC,
        .seed = seed,
        .fresh_seed = seed,
    };
}

static kc_status check_count(const char *name, int count, int least, int most, kc_error *error) {
    if (count != KC_AUTOMATIC && (count < least || count > most))
        return FAIL(error, KC_BAD_OPTION, "%s must be from %d to %d, not %d", name, least, most,
                    count);
    return KC_OK;
}

// About as many superchains as chains in each, which suits nested R-hat (Margossian et al., 2024).
static int superchain_size(int chains) {
    int best = 1;
    for (int size = 4; size * MAX(size, LEAST_SUPERCHAINS) <= chains; size++)
        if (chains % size == 0)
            best = size;
    return best;
}

static kc_run resolve(const kc_chain_options *options, ChainDefaults defaults) {
    kc_run run = {.thin = MAX(options->thin, 1), .seed = options->seed};
    run.chains = options->chains > 0 ? options->chains : defaults.chains;
    run.warmup = options->warmup >= 0 ? options->warmup : defaults.warmup;
    run.draws = options->draws > 0
                    ? (int)divide_up(options->draws, run.thin)
                    : MAX((int)divide_up(defaults.total_draws, run.chains), defaults.least_draws);
    return run;
}

kc_status chains_plan(const kc_chain_options *options, ChainDefaults defaults, kc_run *run,
                      kc_error *error) {
    TRY(check_count("chains", options->chains, 1, MAX_CHAINS, error));
    TRY(check_count("warmup", options->warmup, 0, MAX_ITERATIONS, error));
    TRY(check_count("draws", options->draws, 1, MAX_ITERATIONS, error));
    TRY(check_count("thin", options->thin, 1, MAX_ITERATIONS, error));
    *run = resolve(options, defaults);
    run->superchain_size = superchain_size(run->chains);
    if ((int64_t)run->draws * run->thin > MAX_ITERATIONS)
        return FAIL(error, KC_BAD_OPTION,
                    "keeping %d draws with thin %d takes more than %d iterations a chain",
                    run->draws, run->thin, MAX_ITERATIONS);
    return KC_OK;
}

double chains_iterations(const kc_chain_options *options, ChainDefaults defaults) {
    const kc_run run = resolve(options, defaults);
    return run.chains * (MAX(run.warmup, 0) + (double)run.draws * run.thin);
}
