// Sampling a Stan program.
#include <math.h>

#include "host/base/checksum.h"
#include "host/base/clock.h"
#include "host/formats/data.h"
#include "host/nuts/nuts.h"
#include "host/stan/compile.h"
#include "host/stan/generate.h"
#include "host/stan/printing.h"
#include "host/summary/ess_target.h"
#include "host/summary/judged.h"
#include "host/summary/reduce.h"

// A funnel's chains grow past the usual factor only if its signs persist and the time is short.
static const double USUAL_GROWTH = 4, MOST_GROWTH = 16, CHEAP_SECONDS = 30;
static const double PROMISING_ESS = 150; // With less, the funnel is too deep for length to mend.

// What is asked of the draws when the run comes to its goal.
typedef enum { ASK_IF_FUNNEL, ASK_IF_CONFIRMED, ASK_IF_ON_TARGET } Question;

typedef struct {
    kc_sample_options options; // With what a resumed run adds to them.
    Run *run;
    CompiledDensity compiled;
    Generation *generation;
    Nuts *nuts;
    Question question;
    EssTarget target;
    double *first_position; // [dimension], on the device: the first draw of the first chain.
} Job;

static size_t position_bytes(const Job *job) {
    return sizeof(double) * job->compiled.density.dimension;
}

static void list_state(void *context, SamplerState *state) {
    Job *job = context;
    STATE_OF(state, job->question);
    STATE_OF(state, job->target.last_ess);
    STATE_OF(state, job->target.last_draws);
    state_on_device(state, job->first_position, position_bytes(job));
    nuts_list_state(job->nuts, state);
    generation_list_state(job->generation, state);
}

static kc_status generate(void *context, const double *positions, int count, double done,
                          kc_error *error) {
    Job *job = context;
    const kc_fit *fit = job->run->fit;
    if (fit->run.draws == 0)
        device_copy(fit->device, job->first_position, positions, position_bytes(job));
    const ModelRows source = {
        .values = positions, .row_stride = job->compiled.density.dimension, .element_stride = 1};
    return generation_run(job->generation, source, count, (Stint){"sampling", done, done}, error);
}

// --- The questions. Each changes nothing until it has its answer, so that a run which is resumed
// asks it again of the same draws.

// Warm-up is too short to find the neck of a mild funnel. If the draws do, they are taken again.
static kc_status redraw_if_funnel(Job *job, kc_error *error) {
    g_autoptr(kc_summary) summary = NULL;
    if (nuts_could_shorten_steps(job->nuts))
        TRY(summarise_judged(job->run->fit, &job->options.chains.progress, &summary, error));
    job->question = ASK_IF_ON_TARGET;
    if (!summary || !summary->wants_shorter_steps)
        return KC_OK;
    job->question = ASK_IF_CONFIRMED;
    nuts_shorten_steps(job->nuts);
    generation_forget_rejections(job->generation);
    return run_rewind(job->run, error);
}

// By what factor to lengthen the chains of a funnel. It aims well past the ESS that one needs,
// since the runs that lack a visit to the tail are those that overstate theirs.
static double funnel_growth(const Job *job, const kc_summary *summary) {
    if (!summary->converged && !(summary->needs_more_draws && summary->least_ess >= PROMISING_ESS))
        return 1;
    const double affordable =
        CHEAP_SECONDS / nuts_cpu_seconds(&job->compiled.density, &job->options);
    const double most = summary->wants_shorter_steps ? MOST_GROWTH : USUAL_GROWTH;
    return floor(fmin(3 * FUNNEL_ESS / summary->least_ess, CLAMP(affordable, USUAL_GROWTH, most)));
}

static kc_status confirm_funnel(Job *job, kc_error *error) {
    Run *run = job->run;
    g_autoptr(kc_summary) summary = NULL;
    if (job->options.chains.draws == KC_AUTOMATIC)
        TRY(summarise_judged(run->fit, &job->options.chains.progress, &summary, error));
    job->question = ASK_IF_ON_TARGET;
    int growth = summary ? (int)funnel_growth(job, summary) : 1;
    while (growth > 1 && !run_can_reach(run, (double)growth * run->goal))
        growth--;
    return growth > 1 ? run_extend(run, growth * run->goal, error) : KC_OK;
}

// Leaves the run at its goal only if it is finished.
static kc_status review(Job *job, kc_error *error) {
    Run *run = job->run;
    if (job->question == ASK_IF_FUNNEL)
        TRY(redraw_if_funnel(job, error));
    else if (job->question == ASK_IF_CONFIRMED)
        TRY(confirm_funnel(job, error));
    if (run->fit->run.draws < run->goal || job->target.ess == 0)
        return KC_OK;
    return target_pursue(&job->target, run, &job->options.chains.progress, error);
}

static kc_status draw(Job *job, kc_error *error) {
    Run *run = job->run;
    do {
        TRY(nuts_warm_up(job->nuts, error));
        TRY(generation_wait(job->generation, error));
        TRY(nuts_draw(job->nuts, (DrawSink){generate, job}, error));
        TRY(review(job, error));
    } while (run->fit->run.draws < run->goal);
    return report_printing(&job->compiled.instance, job->first_position, run->fit, error);
}

// --- Setting out.

static kc_status open_run(Job *job, const kc_model *model, Arena *arena, kc_error *error) {
    kc_sample_options *options = &job->options;
    TRY(run_open(arena, "sample", &options->chains, &job->run, error));
    TRY(run_input(job->run, "another program", model->ast.checksum, error));
    TRY(run_setting(job->run, "adapt-delta", &options->adapt_delta, 0, error));
    TRY(run_setting(job->run, "max-depth", &(double){options->max_depth}, NAN, error));
    TRY(run_setting(job->run, "init", &options->init_radius, NAN, error));
    run_adjustable(job->run, "target-ess", &options->target_ess, 0);
    job->target.ess = options->target_ess;
    return KC_OK;
}

// By the values that the program declares, however the file spells them and whatever else it has.
static kc_status identify_data(Run *run, const Ast *ast, kc_data *data, kc_error *error) {
    const StmtList *declarations = &ast->sections[SECTION_DATA];
    uint32_t checksum = 0;
    for (int i = 0; i < declarations->count && data && run->store; i++) {
        const kc_array *array = NULL;
        if (declarations->items[i]->kind == STMT_DECLARE)
            TRY(data_find(data, declarations->items[i]->name, &array, error));
        if (array)
            checksum = checksum_add(checksum, array->values, array_length(array) * sizeof(double));
    }
    return run_input(run, "other data", checksum, error);
}

static kc_status prepare(Job *job, kc_data *data, double began, kc_error *error) {
    const Density *density = &job->compiled.density;
    Arena *arena = job->compiled.instance.arena;
    Run *run = job->run;
    g_autoptr(Device) device = NULL;
    TRY(device_open(job->options.chains.device, nuts_cpu_seconds(density, &job->options), &device,
                    error));
    reduce_prepare(device);
    TRY(compile_for_device(&job->compiled, device, error));
    kc_run plan = {0};
    TRY(nuts_plan(density, device_traits(device), &job->options, &plan, error));
    TRY(run_plan(run, device, &plan, error));
    run->fit->run.seconds.compile += clock_seconds() - began;
    nuts_add_statistics(run);
    generation_add_variables(job->generation, run);
    TRY(run_allocate(run, error));
    fit_observe_replicated(run->fit, data);

    generation_compile(job->generation);
    TRY(nuts_open(arena, density, &job->options, &plan, run, &job->nuts, error));
    job->first_position = device_allocate(device, arena, position_bytes(job), 1);
    device_zero(device, job->first_position, position_bytes(job));
    return run_attach(run, list_state, job, error);
}

kc_status kc_sample(const kc_model *model, kc_data *data, const kc_sample_options *options,
                    kc_fit **result, kc_error *error) {
    REQUIRE(error, model, result);
    const double began = clock_seconds();
    *result = NULL;
    g_autoptr(Arena) arena = arena_new();
    Job job = {.options = options ? *options : kc_sample_defaults()};
    job.compiled.instance = (Instance){.arena = arena, .progress = &job.options.chains.progress};
    TRY(open_run(&job, model, arena, error));
    TRY(compile_density(&job.compiled, model, data, job.options.chains.seed, error));
    TRY(identify_data(job.run, &model->ast, data, error));
    TRY(generation_new(&job.compiled.instance, false, &job.generation, error));
    TRY(prepare(&job, data, began, error));
    const kc_status status = draw(&job, error);
    nuts_warn(job.nuts);
    generation_warn(job.generation);
    return run_close(job.run, status, result, error);
}
