#include "host/stan/generate.h"

#include <inttypes.h>

#include "host/base/clock.h"
#include "host/chains/pacer.h"
#include "host/ir/compile.h"
#include "host/model/shape.h"

static TileShape shape_on(const Device *device) {
    return (TileShape){device_traits(device)->info.lanes, 1};
}

static void *compile(void *context) {
    Generation *generation = context;
    model_compile_with(generation->device, &generation->code, "kernels/model/generate.h",
                       shape_on(generation->device), &generation->program,
                       &generation->compile_error);
    return NULL;
}

static void wait_for_compiler(Generation *generation) {
    if (generation->compiler)
        g_thread_join(g_steal_pointer(&generation->compiler));
}

static void generation_end(void *pointer) {
    Generation *generation = pointer;
    wait_for_compiler(generation);
    device_unref(generation->device);
}

kc_status generation_new(const Instance *instance, bool predicts, Generation **result,
                         kc_error *error) {
    Generation *generation = *result = ARENA_NEW(instance->arena, Generation, 1);
    generation->instance = instance;
    TRY(instance_generator(instance, predicts, &generation->generator, error));
    return ir_compile_generator(generation->generator.routine, instance->progress,
                                &generation->code, error);
}

void generation_add_variables(Generation *generation, kc_fit *fit) {
    const GPtrArray *outputs = generation->generator.outputs;
    generation->first_column = fit->columns;
    for (guint i = 0; i < outputs->len; i++)
        fit_add_variable(fit, outputs->pdata[i]);
}

void generation_compile(Generation *generation, Device *device) {
    generation->device = device_ref(device);
    generation->compiler = g_thread_new("compiler", compile, generation);
    arena_adopt(generation->instance->arena, generation, generation_end);
}

static int64_t first_generated_column(const kc_fit *fit) {
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = fit->variables->pdata[i];
        if (variable->info.role == KC_GENERATED)
            return variable->first_column;
    }
    return fit->columns;
}

static kc_status warn_of_rejections(const ModelCode *code, const GenerateArgs *args, kc_fit *fit,
                                    kc_error *error) {
    if (code->cause_count == 0)
        return KC_OK;
    g_autofree double *causes = g_new(double, args->length);
    g_autofree int64_t *counts = g_new0(int64_t, code->cause_count + 1);
    TRY(device_download(fit->device, causes, args->rejections, args->length * sizeof(double),
                        error));
    int commonest = 1;
    for (int64_t row = 0; row < args->length; row++) {
        const int cause = (int)causes[row];
        if (++counts[cause] > counts[commonest] && cause > 0)
            commonest = cause;
    }
    if (counts[0] < args->length)
        fit_warn(fit,
                 "The generated quantities are NaN in %" PRId64 " of %" PRId64
                 " draws, which the program rejected. The most frequent cause: %s",
                 args->length - counts[0], args->length, code->causes[commonest - 1]);
    return KC_OK;
}

typedef struct {
    Device *device;
    Kernel *kernel;
    GenerateArgs args;
    Grid grid;
} Launcher;

// In each round, every block takes one tile.
static void launch_rounds(void *context, int first, int count) {
    Launcher *launcher = context;
    const int64_t rows = launcher->grid.blocks * launcher->grid.threads;
    launcher->args.rows.first_row = first * rows;
    launcher->args.rows.end_row = MIN(((int64_t)first + count) * rows, launcher->args.length);
    device_launch(launcher->device, launcher->kernel, launcher->grid, &launcher->args);
}

kc_status generation_run(Generation *generation, ModelRows source, kc_fit *fit, kc_error *error) {
    const double began = clock_seconds();
    wait_for_compiler(generation);
    if (!generation->program) {
        *error = generation->compile_error;
        return error->status;
    }
    const double compiled = clock_seconds();

    g_autoptr(Arena) arena = arena_new();
    Device *device = fit->device;
    const TileShape shape = shape_on(device);
    const int64_t length = fit_length(fit);
    source.data = model_upload(&generation->code, device, arena);
    source.input_size = generation->generator.routine->input->size;
    source.output_size = generation->generator.routine->output->size;
    source.end_row = length;
    model_allocate_rows(device, arena, &generation->code, shape, &source);
    const GenerateArgs args = {
        .rows = source,
        .columns = fit->values + generation->first_column * length,
        .length = length,
        .first_generated = first_generated_column(fit) - generation->first_column,
        .rejections = DEVICE_NEW(device, arena, double, length),
        .seed = fit->run.seed,
        .draws = fit->run.draws,
    };
    Launcher launcher = {device,
                         program_kernel(generation->program, "generate_draws"),
                         args,
                         {source.blocks, shape.lanes}};
    const int rounds = (int)((tile_count(shape, length) + source.blocks - 1) / source.blocks);
    Pacer pacer = pacer_new(device, generation->instance->progress);
    TRY(pacer_iterate(&pacer, "generating", 0, rounds, launch_rounds, &launcher, error));
    fit->run.seconds.compile += compiled - began;
    fit->run.seconds.sampling += clock_seconds() - compiled;
    return warn_of_rejections(&generation->code, &args, fit, error);
}
