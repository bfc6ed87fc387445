// Reading a fit. Every path comes from a checked name, and every size is checked against the files
// before memory is taken for it.
#include "host/store/arviz.h"
#include "host/store/chunks.h"
#include "host/store/csv/paths.h"
#include "host/store/damage.h"
#include "host/store/folder.h"
#include "host/store/version1.h"
#include "kilochain/csv.h"

// Other programs go by an array's own metadata, so that must agree with the record.
static kc_status check_arrays(const char *path, const kc_fit *fit, const Contents *contents,
                              kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    ZarrArray *arrays = fit_arrays(fit, 0, arena);
    for (guint i = 0; i < fit->variables->len; i++) {
        g_autoptr(json_object) metadata = NULL;
        arrays[i].chunk[1] = contents->variables[i].chunk_draws;
        TRY(folder_read_metadata(path, arrays[i].path, &metadata, error));
        if (!zarr_array_matches(&arrays[i], metadata))
            return fail_as_rewritten(path, &arrays[i], error);
    }
    return KC_OK;
}

static kc_status read_draws(const char *path, const Contents *contents, kc_fit *fit,
                            kc_error *error) {
    const kc_run *run = &fit->run;
    Chunks *chunks = NULL;
    if (!run->is_partial)
        TRY(check_arrays(path, fit, contents, error));
    TRY(chunks_open(path, fit, contents->variables, &chunks, error));
    if (!fit_is_small(fit, run->draws)) {
        fit->source = &chunks->source;
        fit->first_held = run->draws;
        return KC_OK;
    }
    TRY(fit_allocate(fit, error));
    const Slab all = {.columns = fit->columns, .chains = run->chains, .draws = run->draws};
    return chunks->source.read(&chunks->source, all, fit->values, run->draws, error);
}

kc_status kc_fit_read(const char *path, kc_device_options options, kc_fit **fit, kc_error *error) {
    REQUIRE(error, path, fit);
    if (names_stan_csv(path))
        return kc_fit_read_stan_csv(&path, 1, options, fit, error);
    g_autoptr(json_object) attributes = NULL;
    TRY(folder_read_attributes(path, &attributes, error));
    // What the draws are wanted for is unknown here, so a GPU is used only if it is asked for.
    g_autoptr(Device) device = NULL;
    TRY(device_open(options, 0, &device, error));
    g_autoptr(kc_fit) read = fit_new(device, &(kc_run){0});
    Contents contents;
    TRY(record_read(attributes, path, read, &contents, error));
    if (contents.version == 1)
        TRY(version1_read(path, &contents, read, error));
    else
        TRY(read_draws(path, &contents, read, error));
    *fit = g_steal_pointer(&read);
    return KC_OK;
}
