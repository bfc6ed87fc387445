#include "host/stan/generate.h"

#include <inttypes.h>
#include <string.h>

#include "host/base/clock.h"
#include "host/base/rounding.h"
#include "host/ir/compile.h"
#include "host/model/shape.h"

static TileShape shape_on(const Device *device) {
    return (TileShape){device_traits(device)->info.lanes, 1};
}

static size_t rejection_bytes(const Generation *generation) {
    return (generation->code.cause_count + 1) * sizeof *generation->rejections;
}

kc_status generation_new(const Instance *instance, bool predicts, Generation **result,
                         kc_error *error) {
    Generation *generation = *result = ARENA_NEW(instance->arena, Generation, 1);
    generation->instance = instance;
    TRY(instance_generator(instance, predicts, &generation->generator, error));
    TRY(ir_compile_generator(generation->generator.routine, instance->progress, &generation->code,
                             error));
    generation->rejections = arena_allocate(instance->arena, rejection_bytes(generation), 1);
    return KC_OK;
}

void generation_add_variables(Generation *generation, Run *run) {
    const GPtrArray *outputs = generation->generator.outputs;
    generation->run = run;
    for (guint i = 0; i < outputs->len; i++) {
        const kc_variable *info = outputs->pdata[i];
        const int64_t column = run_add_variable(run, info, false);
        if (i == 0)
            generation->first_column = column;
        if (info->role != KC_GENERATED)
            generation->args.first_generated += variable_size(info);
    }
}

static kc_status compile(void *context, kc_error *error) {
    Generation *generation = context;
    Device *device = generation->pacer.device;
    return model_compile_with(device, &generation->code, "kernels/model/generate.h",
                              shape_on(device), NULL, &generation->program, error);
}

void generation_compile(Generation *generation) {
    const Run *run = generation->run;
    Device *device = run->fit->device;
    Arena *arena = generation->instance->arena;
    generation->pacer = pacer_new(device, generation->instance->progress);
    generation->pacer.may_run_long = generation->code.may_run_long;
    generation->compiler = task_start(arena, device, compile, generation);

    GenerateArgs *args = &generation->args;
    args->places = run->places + generation->first_column;
    args->chains = run->fit->run.chains;
    args->seed = run->fit->run.seed;
    args->rows = (ModelRows){
        .data = model_upload(&generation->code, device, arena),
        .input_size = generation->generator.routine->input->size,
        .output_size = generation->generator.routine->output->size,
        .end_row = args->chains * run->goal,
    };
    model_allocate_rows(device, arena, &generation->code, shape_on(device), &args->rows);
}

kc_status generation_wait(Generation *generation, kc_error *error) {
    const double began = clock_seconds();
    TRY(task_wait(generation->compiler, generation->instance->progress, "compiling", 0, error));
    generation->run->fit->run.seconds.compile += clock_seconds() - began;
    return KC_OK;
}

// In each step, every block takes one tile.
static kc_status launch_paced(Generation *generation, GenerateArgs args, Stint stint,
                              kc_error *error) {
    Pacer *pacer = &generation->pacer;
    Kernel *kernel = program_kernel(generation->program, "generate_draws");
    const Grid grid = {args.rows.blocks, shape_on(pacer->device).lanes};
    const int64_t length = args.chains * args.draws, step = grid.blocks * grid.threads;
    ModelRows *rows = &args.rows;
    for (double done = stint.done_before; rows->first_row < length;
         rows->first_row = rows->end_row) {
        rows->end_row = MIN(rows->first_row + pacer_begin(pacer) * step, length);
        TRY(pacer_launch(pacer, kernel, grid, &args, stint.phase, done, error));
        done = stint.done_before +
               (stint.done_after - stint.done_before) * (double)rows->end_row / (double)length;
        const int64_t steps = divide_up(rows->end_row - rows->first_row, step);
        TRY(pacer_end(pacer, (int)steps, stint.phase, done, error));
    }
    return KC_OK;
}

kc_status generation_run(Generation *generation, ModelRows source, int count, Stint stint,
                         kc_error *error) {
    const kc_fit *fit = generation->run->fit;
    const int64_t length = (int64_t)fit->run.chains * count;
    g_autoptr(Arena) arena = arena_new();
    GenerateArgs args = generation->args;
    args.rows.values = source.values;
    args.rows.row_stride = source.row_stride;
    args.rows.element_stride = source.element_stride;
    args.table = fit->values + (fit->run.draws - fit->first_held);
    args.capacity = fit->capacity;
    args.first_draw = fit->run.draws;
    args.draws = count;
    args.rejections = DEVICE_NEW(fit->device, arena, double, length);
    TRY(launch_paced(generation, args, stint, error));
    if (generation->code.cause_count == 0)
        return KC_OK;
    g_autofree double *causes = g_new(double, length);
    TRY(device_download(fit->device, causes, args.rejections, length * sizeof(double), error));
    for (int64_t row = 0; row < length; row++)
        generation->rejections[(int)causes[row]]++;
    return KC_OK;
}

static int commonest_cause(const Generation *generation, int64_t *rejected) {
    const int64_t *counts = generation->rejections;
    int commonest = 0;
    *rejected = 0;
    for (int cause = 1; cause <= generation->code.cause_count; cause++) {
        *rejected += counts[cause];
        if (commonest == 0 || counts[cause] > counts[commonest])
            commonest = cause;
    }
    return commonest;
}

// Not every count, since a later compiler may find another number of causes in the same program.
void generation_list_state(Generation *generation, SamplerState *state) {
    int64_t rejected = 0;
    int commonest = commonest_cause(generation, &rejected);
    STATE_OF(state, rejected);
    STATE_OF(state, commonest);
    if (!state->saved)
        generation->rejections[CLAMP(commonest, 0, generation->code.cause_count)] = rejected;
}

void generation_forget_rejections(Generation *generation) {
    memset(generation->rejections, 0, rejection_bytes(generation));
}

void generation_warn(const Generation *generation) {
    int64_t rejected = 0;
    const int commonest = commonest_cause(generation, &rejected);
    kc_fit *fit = generation->run->fit;
    if (rejected > 0)
        fit_warn(fit,
                 "The generated quantities are NaN in %" PRId64 " of %" PRId64
                 " draws, which the program rejected. The most frequent cause: %s",
                 rejected, fit_length(fit), generation->code.causes[commonest - 1]);
}
