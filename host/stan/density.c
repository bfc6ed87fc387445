// The log density at points of the caller's choice.
#include "host/model/rows.h"
#include "host/model/shape.h"
#include "host/model/split.h"
#include "host/stan/compile.h"

struct kc_density {
    Arena *arena; // Owns all of this.
    Device *device;
    int dimension;
    const char *const *causes;
    Splitter *splitter; // If the density is split. Otherwise, what follows.
    TileShape shape;
    ModelCode code;
    ModelData data;
    Kernel *kernel;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_density, kc_density_free)

static kc_status open_fused(kc_density *density, const Density *compiled, kc_error *error) {
    const DeviceTraits *traits = device_traits(density->device);
    density->shape = model_shape(compiled, traits, traits->busy_chains);
    density->code = *model_code(compiled, density->shape);
    density->causes = density->code.causes;
    density->data = model_upload(&density->code, density->device, density->arena);
    Program *program = NULL;
    TRY(model_compile_with(density->device, &density->code, "kernels/model/evaluate.h",
                           density->shape, NULL, &program, error));
    density->kernel = program_kernel(program, "evaluate_density");
    return device_finish(density->device, error);
}

kc_status kc_density_new(const kc_model *model, kc_data *data, kc_device_options options,
                         kc_density **result, kc_error *error) {
    REQUIRE(error, model, result);
    Arena *arena = arena_new();
    g_autoptr(kc_density) density = ARENA_NEW(arena, kc_density, 1);
    density->arena = arena;
    CompiledDensity compiled = {.instance = {.arena = arena}};
    TRY(compile_density(&compiled, model, data, 0, error));
    TRY(device_open(options, 0, &density->device, error));
    arena_adopt(arena, density->device, (GDestroyNotify)device_unref);
    TRY(compile_for_device(&compiled, density->device, error));

    const SplitDensity *split = compiled.density.split;
    density->dimension = compiled.density.dimension;
    if (split) {
        const int points = device_traits(density->device)->busy_chains;
        density->causes = split->causes;
        TRY(splitter_open(density->device, arena, split, points, NULL, &density->splitter, error));
    } else {
        TRY(open_fused(density, &compiled.density, error));
    }
    *result = g_steal_pointer(&density);
    return KC_OK;
}

int kc_density_dimension(const kc_density *density) { return density->dimension; }

static void evaluate_fused(const kc_density *density, Arena *arena, EvaluateArgs *args) {
    const TileShape shape = density->shape;
    model_allocate_rows(density->device, arena, &density->code, shape, &args->rows);
    device_launch(density->device, density->kernel,
                  (Grid){args->rows.blocks, shape.lanes * shape.team}, args);
}

static void evaluate_split(const kc_density *density, Arena *arena, EvaluateArgs *args) {
    const int64_t count = args->rows.end_row;
    int32_t *all = ARENA_NEW(arena, int32_t, count);
    for (int32_t point = 0; point < count; point++)
        all[point] = point;
    const SplitPoints points = {{(double *)args->rows.values, density->dimension, 1},
                                {args->gradients, density->dimension, 1},
                                {args->lp, 1, 1},
                                {args->rejections, 1, 1}};
    splitter_evaluate(density->splitter, points,
                      device_clone(density->device, arena, all, count, sizeof *all), count);
}

kc_status kc_density_evaluate(kc_density *density, const double *points, int64_t count, double *lp,
                              double *gradients, kc_error *error) {
    REQUIRE(error, density);
    if (count > 0 && (!lp || (density->dimension > 0 && (!points || !gradients))))
        return FAIL(error, KC_BAD_OPTION, "the points, lp or the gradients are NULL");
    if (count < 0)
        return FAIL(error, KC_BAD_OPTION, "the number of points cannot be negative");
    if (count > INT32_MAX)
        return FAIL(error, KC_BAD_OPTION, "there can be at most %d points at once", INT32_MAX);
    g_autoptr(Arena) arena = arena_new();
    Device *device = density->device;
    const int64_t dimension = density->dimension, numbers = count * dimension;
    EvaluateArgs args = {
        .rows = {.data = density->data,
                 .values = device_clone(device, arena, points, numbers, sizeof(double)),
                 .row_stride = dimension,
                 .element_stride = 1,
                 .end_row = count,
                 .input_size = dimension,
                 .output_size = dimension},
        .lp = DEVICE_NEW(device, arena, double, count),
        .rejections = DEVICE_NEW(device, arena, double, count),
        .gradients = DEVICE_NEW(device, arena, double, numbers),
    };
    (density->splitter ? evaluate_split : evaluate_fused)(density, arena, &args);

    double *rejections = ARENA_NEW(arena, double, count);
    TRY(device_download(device, lp, args.lp, count * sizeof(double), error));
    TRY(device_download(device, gradients, args.gradients, numbers * sizeof(double), error));
    TRY(device_download(device, rejections, args.rejections, count * sizeof(double), error));
    for (int64_t i = 0; i < count; i++)
        if (rejections[i] != 0)
            return FAIL(error, KC_BAD_INPUT, "the program rejects the point: %s",
                        density->causes[(int)rejections[i] - 1]);
    return KC_OK;
}

void kc_density_free(kc_density *density) {
    if (density)
        arena_free(density->arena);
}
