#include "host/model/rows.h"

#include "host/base/numerals.h"
#include "host/chains/task.h"
#include "host/model/shape.h"

enum { BLOCKS_PER_PROCESSOR = 16 };

kc_status model_compile_with(Device *device, const ModelCode *code, const char *header,
                             TileShape shape, const kc_progress *progress, Program **program,
                             kc_error *error) {
    const double bytes = sizeof(double) * shape.lanes * (double)model_work_slots(code, shape);
    const double memory = (double)device_traits(device)->info.memory_bytes;
    if (bytes > memory)
        return FAIL(error, KC_FAILED, "the model needs %s of memory to work in, and there is %s%s",
                    size_text(bytes).text, size_text(memory).text, code->work_note);
    g_autofree char *source = g_strdup_printf("%s\n#include \"%s\"\n", code->source, header);
    return compile_watched(device, source, shape, progress, program, error);
}

void model_allocate_rows(Device *device, Arena *arena, const ModelCode *code, TileShape shape,
                         ModelRows *rows) {
    const DeviceTraits *traits = device_traits(device);
    rows->work_slots = model_work_slots(code, shape);
    const int64_t numbers = (rows->input_size + rows->output_size + rows->work_slots) * shape.lanes;
    // A processor that runs one thread at a time gains nothing from more blocks but cache misses.
    const int64_t busy =
        traits->info.processors * (traits->max_team > 1 ? BLOCKS_PER_PROCESSOR : 1);
    const int64_t affordable =
        (int64_t)(traits->info.memory_bytes / 8 / sizeof(double)) / MAX(numbers, 1);
    rows->blocks = MAX(MIN(MIN(busy, affordable), tile_count(shape, rows->end_row)), 1);
    rows->work = device_allocate(device, arena, rows->blocks * numbers, sizeof(double));
}
