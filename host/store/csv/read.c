// A fit from the files of one run of CmdStan.
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "host/store/csv/chain.h"
#include "host/store/csv/columns.h"
#include "host/store/csv/paths.h"
#include "host/store/rows.h"
#include "kilochain/csv.h"

// Reads the files side by side, and reports the first that fails.
static kc_status read_chains(const GPtrArray *files, int threads, Arena *arena, CsvChain *chains,
                             kc_error *error) {
    guint failed = files->len;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (guint i = 0; i < files->len; i++) {
        kc_error cause;
        chains[i].path = files->pdata[i];
        if (chain_read(&chains[i], &cause) == KC_OK)
            continue;
#pragma omp critical
        if (i < failed) {
            failed = i;
            *error = cause;
        }
    }
    for (guint i = 0; i < files->len; i++)
        arena_adopt(arena, chains[i].arena, (GDestroyNotify)arena_free);
    return failed < files->len ? error->status : KC_OK;
}

static const char *name_at(const CsvChain *chain, guint column) {
    return column < chain->names->len ? chain->names->pdata[column] : "nothing";
}

static kc_status check_columns(const CsvChain *first, const CsvChain *other, kc_error *error) {
    for (guint i = 0; i < MAX(first->names->len, other->names->len); i++)
        if (i >= MIN(first->names->len, other->names->len) ||
            !g_str_equal(name_at(first, i), name_at(other, i)))
            return FAIL(error, KC_BAD_INPUT,
                        "%s and %s are not chains of one run: column %u is %.200s in the first and "
                        "%.200s in the second",
                        first->path, other->path, i + 1, name_at(first, i), name_at(other, i));
    return KC_OK;
}

static int64_t full_length(const CsvChain *chain) { return MAX(chain->promised, chain->draws); }

static kc_status check_lengths(const CsvChain *first, const CsvChain *other, kc_error *error) {
    if (full_length(first) == full_length(other))
        return KC_OK;
    return FAIL(error, KC_BAD_INPUT,
                "the chains are of unequal length: %s has %" PRId64 " draws, and %s has %" PRId64,
                first->path, full_length(first), other->path, full_length(other));
}

// A chain that is counted twice would pass for agreement. CmdStan makes one from a seed and an id.
static kc_status check_distinct(const CsvChain *chains, int count, int64_t draws, kc_error *error) {
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (const CsvChain *chain = chains; chain < chains + count; chain++) {
        const size_t row = sizeof(double) * chain->names->len;
        GBytes *last = g_bytes_new_static((char *)chain->values + (draws - 1) * row, row);
        const CsvChain *twin = g_hash_table_lookup(seen, last);
        g_hash_table_insert(seen, last, (void *)chain);
        if (twin && chain_is_hmc(chain) &&
            chain_count(twin, "id", 0) == chain_count(chain, "id", 0) &&
            memcmp(twin->values, chain->values, draws * row) == 0)
            return FAIL(error, KC_BAD_INPUT,
                        "%s and %s hold the same draws; give each chain once, and run each with "
                        "its own id",
                        twin->path, chain->path);
    }
    return KC_OK;
}

static kc_run run_of(const CsvChain *chains, int count, int draws) {
    const char *seed = g_hash_table_lookup(chains->settings, "seed");
    const char *delta = g_hash_table_lookup(chains->settings, "delta");
    const int superchain = chain_count(chains, "superchain_size", 1);
    kc_run run = {.chains = count,
                  .superchain_size = superchain > 0 && count % superchain == 0 ? superchain : 1,
                  .warmup = chain_count(chains, "num_warmup", 0),
                  .draws = draws,
                  .thin = MAX(chain_count(chains, "thin", 1), 1),
                  .seed = seed ? g_ascii_strtoull(seed, NULL, 10) : 0,
                  .is_partial = chain_setting_is(chains, "is_partial", "1")};
    if (chain_is_hmc(chains)) {
        run.adapt_delta = delta ? fmin(fmax(g_ascii_strtod(delta, NULL), 0), 1) : 0;
        run.max_depth = chain_count(chains, "max_depth", 0);
    }
    for (int i = 0; i < count; i++)
        if (chains[i].seconds.total > run.seconds.total)
            run.seconds = chains[i].seconds;
    return run;
}

// CmdStan does not tell parameters from what is derived, so the verdict rests on all of them. An
// export of ours lists those that it should leave out.
static void add_variables(kc_fit *fit, const CsvChain *chain, GPtrArray *variables) {
    const char *listed = g_hash_table_lookup(chain->settings, "unjudged");
    g_auto(GStrv) unjudged = g_strsplit(listed ? listed : "", "|", -1);
    const bool is_hmc = chain_is_hmc(chain);
    const bool is_generated = chain_setting_is(chain, "method", "generate_quantities");
    for (guint i = 0; i < variables->len;) {
        kc_variable *info = &((CsvVariable *)variables->pdata[i])->info;
        if (info->role == KC_STATISTIC && !is_hmc) {
            g_ptr_array_remove_index(variables, i);
            continue;
        }
        if (info->role == KC_STATISTIC) {
            info->is_judged = g_str_equal(info->name, "lp");
        } else {
            info->is_judged = !g_strv_contains((const char *const *)unjudged, info->name);
            if (is_generated || variable_is_log_likelihood(&(Variable){*info, .columns = 1}))
                info->role = KC_GENERATED;
        }
        fit_add_variable(fit, info);
        i++;
    }
}

static kc_status upload(const kc_fit *fit, const Variable *variable, const int64_t *column_of,
                        const CsvChain *chains, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    const RowMover *mover = row_mover_new(fit, variable, arena);
    const int64_t length = fit_length(fit), draws = fit->run.draws, width = variable->columns;
    const int64_t batch = MIN(rows_per_batch(variable), length);
    double *rows = ARENA_NEW(arena, double, batch *width);
    for (int64_t first = 0; first < length; first += batch) {
        const int64_t count = MIN(batch, length - first);
        for (int64_t row = first; row < first + count; row++) {
            const double *cells = chains[row / draws].values + row % draws * chains->names->len;
            for (int64_t i = 0; i < width; i++)
                rows[(row - first) * width + i] = cells[column_of[i]];
        }
        TRY(rows_upload(mover, first, count, rows, error));
    }
    return KC_OK;
}

// Checks that the chains are of one run, and finds the shortest.
static kc_status check_chains(const CsvChain *chains, int count, const CsvChain **shortest,
                              kc_error *error) {
    *shortest = chains;
    for (const CsvChain *chain = chains; chain < chains + count; chain++) {
        TRY(check_columns(chains, chain, error));
        TRY(check_lengths(chains, chain, error));
        if (chain->draws < (*shortest)->draws)
            *shortest = chain;
    }
    if ((*shortest)->draws > G_MAXINT)
        return FAIL(error, KC_BAD_INPUT, "%s has more than %d draws", chains->path, G_MAXINT);
    return check_distinct(chains, count, (*shortest)->draws, error);
}

static kc_status assemble(const CsvChain *chains, int count, Device *device, Arena *arena,
                          kc_fit **result, kc_error *error) {
    const CsvChain *shortest = NULL;
    GPtrArray *variables = arena_list(arena);
    TRY(columns_group(chains->path, chains->names, arena, variables, error));
    TRY(check_chains(chains, count, &shortest, error));
    const kc_run run = run_of(chains, count, (int)shortest->draws);
    g_autoptr(kc_fit) fit = fit_new(device, &run);
    fit->has_failed_origin = chain_setting_is(chains, "has_failed_origin", "1");
    if (shortest->draws < shortest->promised)
        fit_warn(fit, "%s is cut short, so only the first %d draws of each chain are used.",
                 shortest->path, run.draws);
    add_variables(fit, chains, variables);
    if (fit->columns == 0)
        return FAIL(error, KC_BAD_INPUT, "%s has no variables", chains->path);
    TRY(fit_allocate(fit, error));
    for (guint i = 0; i < variables->len; i++)
        TRY(upload(fit, fit->variables->pdata[i], ((CsvVariable *)variables->pdata[i])->column_of,
                   chains, error));
    *result = g_steal_pointer(&fit);
    return KC_OK;
}

kc_status kc_fit_read_stan_csv(const char *const *paths, int count, kc_device_options options,
                               kc_fit **fit, kc_error *error) {
    REQUIRE(error, paths, fit);
    if (count < 1)
        return FAIL(error, KC_BAD_OPTION, "there are no files to read");
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *files = arena_list(arena);
    for (int i = 0; i < count; i++)
        TRY(list_stan_csv(paths[i], arena, files, error));
    g_autoptr(Device) device = NULL;
    TRY(device_open(options, 0, &device, error));
    const int threads = options.threads > 0 ? options.threads : omp_get_max_threads();
    CsvChain *chains = ARENA_NEW(arena, CsvChain, files->len);
    TRY(read_chains(files, MIN(threads, (int)files->len), arena, chains, error));
    return assemble(chains, (int)files->len, device, arena, fit, error);
}
