#include "host/model/split.h"

#include "host/base/rounding.h"
#include "host/model/rows.h"
#include "host/model/shape.h"

enum {
    // In the matrices. With fewer, the launches of each gradient cost what the products gain.
    LEAST_ENTRIES = 100000,
    // On a CPU, by measurement.
    CACHED_WIDTH = 8,
    CACHED_ROWS = 200,
    // On a GPU, by arithmetic: up to this width the fused kernel keeps a vector's adjoint in
    // registers, and its multiplications cost less than a pass over the products in memory.
    FUSED_WIDTH = 32,

    // Of products at once: 256 MB, and a few hundred microseconds a launch.
    BLOCK_ENTRIES = 1 << 25,
    MAX_PARTS = 64,
    CACHED_PART_ROWS = 5 * CHUNK_ROWS,
    ENTRIES_PER_SCALAR = 256, // In a part's matrices. Its sums must be cheap to clear and add up.
};

static bool read_override(ProductPlan *plan) {
    static const char *const names[] = {
        [PRODUCTS_FUSED] = "fused", [PRODUCTS_CACHED] = "cached", [PRODUCTS_LIBRARY] = "library"};
    const char *text = g_getenv("KILOCHAIN_PRODUCTS");
    g_auto(GStrv) words = g_strsplit(text ? text : "", ":", 2);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        gint64 rows = 0;
        if (g_strcmp0(words[0], names[i]) == 0 &&
            (!words[1] || g_ascii_string_to_signed(words[1], 10, 1, BLOCK_ENTRIES, &rows, NULL))) {
            *plan = (ProductPlan){(ProductMethod)i, (int)rows};
            return true;
        }
    }
    return false;
}

ProductPlan split_plan(const DeviceTraits *traits, ProductSize size) {
    const double entries = (double)size.rows * (double)size.width;
    ProductPlan plan = {PRODUCTS_FUSED, 0};
    if (entries == 0 || read_override(&plan))
        return plan;
    // A split density computes all but its rows twice.
    if (entries < LEAST_ENTRIES || size.outer_operations > entries / 2)
        return plan;
    if (traits->max_team == 1 && size.width >= CACHED_WIDTH && size.rows >= CACHED_ROWS)
        plan.method = PRODUCTS_CACHED;
    if (traits->max_team > 1 && size.width > FUSED_WIDTH)
        plan.method = PRODUCTS_LIBRARY;
    return plan;
}

struct Splitter {
    Device *device;
    bool is_cached;
    int lanes, capacity; // Columns in a tile of the rows, and in all.
    int block_rows;
    TileShape outer_shape;
    Kernel *outer_kernel, *rows_kernel;
    OuterArgs outer;
    RowsArgs rows;
};

static int pieces(int64_t length, int64_t size) { return (int)divide_up(length, size); }

// Nothing here depends on the threads, for it fixes the order of sums.
static int count_parts(const Splitter *s, const SplitLayout *layout) {
    const int64_t entries = (int64_t)layout->rows * layout->vector_slots;
    const int64_t affordable = entries / ENTRIES_PER_SCALAR / MAX(layout->scalar_slots, 1);
    const int possible = s->block_rows / (s->is_cached ? CACHED_PART_ROWS : CHUNK_ROWS);
    return (int)CLAMP(MIN(possible, affordable), 1, MAX_PARTS);
}

static int count_block_rows(const Splitter *s, const SplitDensity *split) {
    const SplitLayout *layout = &split->layout;
    const int most = s->is_cached ? layout->rows
                     : split->plan.block_rows > 0
                         ? split->plan.block_rows
                         : BLOCK_ENTRIES / s->capacity / layout->product_count;
    // Blocks of about equal length, so that the last is not too short to fill the device.
    return pieces(pieces(layout->rows, pieces(layout->rows, most)), CHUNK_ROWS) * CHUNK_ROWS;
}

static LaneTable table_new(const Splitter *s, Arena *arena, int64_t slots, int parts) {
    const int64_t count = slots * parts * s->capacity;
    return (LaneTable){DEVICE_NEW(s->device, arena, double, count), slots, s->lanes};
}

static Exchange exchange_new(const Splitter *s, Arena *arena, const SplitLayout *layout) {
    const int parts = count_parts(s, layout), vector_parts = s->is_cached ? parts : 1;
    return (Exchange){
        .vectors = table_new(s, arena, layout->vector_slots, 1),
        .scalars = table_new(s, arena, layout->scalar_slots, 1),
        .vector_adjoints = table_new(s, arena, layout->vector_slots, vector_parts),
        .sums = table_new(s, arena, SUM_SCALAR_ADJOINTS + layout->scalar_slots, parts),
        .vector_parts = vector_parts,
        .parts = parts,
    };
}

// Uploads the data, and fills in the arguments that are the same in every launch.
static void allocate(Splitter *s, Arena *arena, const SplitDensity *split) {
    Device *device = s->device;
    SplitLayout layout = split->layout;
    for (int p = 0; p < layout.product_count; p++) {
        DataMatrix *matrix = &layout.matrices[p];
        matrix->values = device_clone(device, arena, matrix->values,
                                      (size_t)layout.rows * matrix->width, sizeof(double));
    }
    const Exchange exchange = exchange_new(s, arena, &layout);
    const ModelCode *outer = model_code(&split->outer, s->outer_shape);
    const int64_t outer_slots = model_work_slots(outer, s->outer_shape);
    s->outer = (OuterArgs){
        .layout = layout,
        .exchange = exchange,
        .data = model_upload(outer, device, arena),
        .work = table_new(s, arena, 2 * (int64_t)split->outer.dimension + outer_slots, 1).values,
        .work_slots = outer_slots,
    };
    const int product_rows =
        s->is_cached ? exchange.parts * CACHED_TILES * CHUNK_ROWS : s->block_rows;
    s->rows = (RowsArgs){
        .layout = layout,
        .data = model_upload(&split->rows, device, arena),
        // Many parts keep the cores busy, and then each reads its data just once for all tiles.
        .tiles_per_block = !s->is_cached                 ? 1
                           : exchange.parts == MAX_PARTS ? s->capacity / s->lanes
                                                         : CACHED_TILES,
        .products = table_new(s, arena, product_rows, layout.product_count).values,
        .work = table_new(s, arena, split->rows.shared_slots, exchange.parts).values,
        .work_slots = split->rows.shared_slots,
    };
}

kc_status splitter_open(Device *device, Arena *arena, const SplitDensity *split, int64_t points,
                        const kc_progress *progress, Splitter **splitter, kc_error *error) {
    const DeviceTraits *traits = device_traits(device);
    Splitter *s = *splitter = ARENA_NEW(arena, Splitter, 1);
    s->device = device;
    s->is_cached = split->plan.method == PRODUCTS_CACHED;
    s->lanes = traits->info.lanes;
    s->capacity = pieces(CLAMP(points, 1, 2 * traits->busy_chains), s->lanes) * s->lanes;
    s->block_rows = count_block_rows(s, split);
    s->outer_shape = model_shape(&split->outer, traits, s->capacity);
    Program *outer = NULL, *rows = NULL;
    TRY(model_compile_with(device, model_code(&split->outer, s->outer_shape),
                           "kernels/model/split_outer.h", s->outer_shape, progress, &outer, error));
    TRY(model_compile_with(device, &split->rows,
                           s->is_cached ? "kernels/model/split_cached.h"
                                        : "kernels/model/split_library.h",
                           (TileShape){s->lanes, 1}, progress, &rows, error));
    s->outer_kernel = program_kernel(outer, "split_outer");
    s->rows_kernel = program_kernel(rows, "split_rows");
    allocate(s, arena, split);
    return device_finish(device, error);
}

// For a block of rows: products = matrix * vectors, or in reverse, adjoints += matrix' * products.
static void multiply(Device *device, const RowsArgs *args, bool is_reverse) {
    const SplitLayout *layout = &args->layout;
    const Exchange *e = &args->exchange;
    const int rows = args->end_row - args->first_row, stride = layout->product_count * e->columns;
    for (int p = 0; p < layout->product_count; p++) {
        const DataMatrix m = layout->matrices[p];
        double *products = args->products + (int64_t)p * e->columns;
        double *vectors = (is_reverse ? e->vector_adjoints : e->vectors).values +
                          (int64_t)m.first_slot * e->columns;
        device_multiply(device, &(MatrixProduct){
                                    .transpose_a = is_reverse,
                                    .rows = is_reverse ? m.width : rows,
                                    .columns = e->columns,
                                    .depth = is_reverse ? rows : m.width,
                                    .a = m.values + (int64_t)args->first_row * m.width,
                                    .b = is_reverse ? products : vectors,
                                    .c = is_reverse ? vectors : products,
                                    .a_stride = m.width,
                                    .b_stride = is_reverse ? stride : e->columns,
                                    .c_stride = is_reverse ? e->columns : stride,
                                    .beta = is_reverse && args->first_row > 0,
                                });
    }
}

static void evaluate_rows(const Splitter *s, const Exchange *exchange) {
    RowsArgs args = s->rows;
    args.exchange = *exchange;
    const int64_t groups = pieces(exchange->columns / s->lanes, args.tiles_per_block);
    for (; args.first_row < args.layout.rows; args.first_row = args.end_row) {
        args.end_row = args.first_row + MIN(s->block_rows, args.layout.rows - args.first_row);
        if (!s->is_cached)
            multiply(s->device, &args, false);
        device_launch(s->device, s->rows_kernel, (Grid){exchange->parts * groups, s->lanes}, &args);
        if (!s->is_cached)
            multiply(s->device, &args, true);
    }
}

void splitter_evaluate(const Splitter *s, SplitPoints points, const int32_t *chosen,
                       int64_t count) {
    OuterArgs args = s->outer;
    Exchange *exchange = &args.exchange;
    args.points = points;
    for (int64_t first = 0; first < count; first += s->capacity) {
        args.chosen = chosen + first;
        args.count = (int)MIN(count - first, s->capacity);
        exchange->columns = pieces(args.count, s->lanes) * s->lanes;
        if (!s->is_cached)
            exchange->vectors.lanes = exchange->vector_adjoints.lanes = exchange->columns;
        const Grid grid = {tile_count(s->outer_shape, exchange->columns),
                           s->outer_shape.lanes * s->outer_shape.team};
        args.has_adjoints = false;
        device_launch(s->device, s->outer_kernel, grid, &args);
        evaluate_rows(s, exchange);
        args.has_adjoints = true;
        device_launch(s->device, s->outer_kernel, grid, &args);
    }
}
