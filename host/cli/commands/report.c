// kilochain report
#include <string.h>

#include "host/cli/progress.h"
#include "host/cli/report_output.h"
#include "host/cli/shared_options.h"

typedef struct {
    const char *const *paths;
    int count; // Of fits.
    bool are_chains;
    GStrv names;
    const char *data_path;
    kc_device_options device;
    ReportJob report;
    bool overwrite;
} Job;

static kc_status parse(Cli *cli, Job *job, kc_error *error) {
    kc_report_options *options = &job->report.options;
    option_operands(cli, "FIT...", &job->paths,
                    "A stored fit, or up to four side by side. Several files are the chains of one "
                    "run of CmdStan; to set runs side by side, give folders or quoted patterns");
    option_text(cli, "output", "FILE.html", &job->report.path, "Where to write the page (needed)");
    option_flag(cli, "overwrite", &job->overwrite, "Replace a file that is already there");
    option_custom(cli, "variables", "NAME,...", read_variables, &options->variables,
                  "Show only these variables or elements, such as sigma,beta[2] (default: the "
                  "worst first). The verdict still rests on all");
    option_custom(cli, "names", "NAME,...", read_list, &job->names,
                  "What to call the fits (default: their folders' names)");
    option_text(cli, "data", "FILE", &job->data_path,
                "Observations x to set against each x_rep (default: those stored with the fit)");
    option_tuple(cli, "times", "FIRST,STEP",
                 (double *[]){&options->first_time, &options->time_step},
                 "The times of a dynamic linear model's data, such as 1871,1 (default: 1,1)");
    option_report_form(cli, &job->report);
    option_device(cli, &job->device);
    TRY(options_parse(cli, error));

    job->are_chains = job->paths[1] != NULL;
    for (const char *const *path = job->paths; *path; path++)
        job->are_chains &= g_file_test(*path, G_FILE_TEST_IS_REGULAR);
    job->count = job->are_chains ? 1 : (int)g_strv_length((char **)job->paths);
    if (!job->report.path)
        return FAIL(error, KC_BAD_OPTION, "say where to write the report, with --output");
    if (job->count > KC_REPORT_MAX_FITS)
        return FAIL(error, KC_BAD_OPTION, "a report takes up to %d fits", KC_REPORT_MAX_FITS);
    if (job->names && (int)g_strv_length(job->names) != job->count)
        return FAIL(error, KC_BAD_OPTION, "--names needs a name for each fit");
    if (options->time_step <= 0)
        return FAIL(error, KC_BAD_OPTION, "--times: the step must be positive");
    return report_check(&job->report, job->overwrite, error);
}

static const char *folder_name(Arena *arena, const char *path) {
    char *name = arena_adopt(arena, g_path_get_basename(path), g_free);
    if (g_str_has_suffix(name, ".zarr"))
        *strrchr(name, '.') = '\0';
    return name;
}

// Folders of the same name, as in a/fit.zarr and b/fit.zarr, go by their paths.
static const char *default_name(Arena *arena, const Job *job, int index) {
    const char *name = folder_name(arena, job->paths[index]);
    for (int i = 0; i < job->count; i++)
        if (i != index && g_str_equal(folder_name(arena, job->paths[i]), name))
            return job->paths[index];
    return name;
}

static kc_status read_fit(const Job *job, int index, kc_fit **fit, kc_error *error) {
    const int files = (int)g_strv_length((char **)job->paths);
    return job->are_chains ? kc_fit_read_stan_csv(job->paths, files, job->device, fit, error)
                           : kc_fit_read(job->paths[index], job->device, fit, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {.report.options = {.first_time = 1, .time_step = 1, .progress = progress_bar()}};
    kc_report_options *options = &job.report.options;
    TRY(parse(cli, &job, error));
    if (job.data_path) {
        TRY(kc_data_read(job.data_path, &options->data, error));
        arena_adopt(cli->arena, options->data, (GDestroyNotify)kc_data_free);
    }
    const kc_fit *fits[KC_REPORT_MAX_FITS];
    const char *names[KC_REPORT_MAX_FITS];
    for (int i = 0; i < job.count; i++) {
        kc_fit *fit = NULL;
        TRY(read_fit(&job, i, &fit, error));
        fits[i] = arena_adopt(cli->arena, fit, (GDestroyNotify)kc_fit_free);
        names[i] = job.names ? job.names[i] : default_name(cli->arena, &job, i);
    }
    kc_report *report = NULL;
    TRY(kc_report_fits(fits, names, job.count, options, &report, error));
    return report_deliver(&job.report, report, job.overwrite, error);
}

const Command REPORT_COMMAND = {
    .name = "report",
    .purpose = "Draw stored fits: one HTML page with the verdict, the summary and pictures",
    .details = "The pictures are forest, predictions, pairs, densities, traces and ranks; for a "
               "mixture also mixture and weights, and for a dynamic linear model states. The "
               "forecast commands have --report instead.\n\n"
               "Examples:\n"
               "  kilochain report fit.zarr --output report.html\n"
               "  kilochain report centred.zarr other.zarr --figure pairs --output pairs.svg",
    .run = run,
};
