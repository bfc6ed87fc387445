// kilochain devices
#include "host/cli/json.h"
#include "host/cli/shared_options.h"
#include "host/cli/table.h"

typedef struct {
    kc_device_kind kind;
    bool is_available;
    kc_device_info info;
    kc_error reason;
} Probe;

static void put_device(json_object *object, const Probe *probe) {
    json_put_text(object, "device", device_kind_name(probe->kind));
    json_put_bool(object, "available", probe->is_available);
    if (!probe->is_available) {
        json_put_text(object, "reason", probe->reason.message);
        return;
    }
    json_put_text(object, "name", probe->info.name);
    json_put_integer(object, "processors", probe->info.processors);
    json_put_integer(object, "lanes", probe->info.lanes);
    json_put_integer(object, "memory_bytes", (int64_t)probe->info.memory_bytes);
}

static const char *describe(Arena *arena, const Probe *probe) {
    const kc_device_info *info = &probe->info;
    if (!probe->is_available)
        return arena_printf(arena, "not available: %s", probe->reason.message);
    return arena_printf(arena, "%s: %d %s%s of %d lanes, %.1f GB", info->name, info->processors,
                        probe->kind == KC_DEVICE_CPU ? "thread" : "multiprocessor",
                        info->processors == 1 ? "" : "s", info->lanes,
                        1e-9 * (double)info->memory_bytes);
}

static void print_json(const Probe *probes, size_t count) {
    json_object *object = json_object_new_object();
    json_object *devices = json_put_array(object, "devices");
    for (size_t i = 0; i < count; i++)
        put_device(json_append_object(devices), &probes[i]);
    json_print(object);
}

static void print_text(Arena *arena, const Probe *probes, size_t count) {
    Table *table = table_new(arena, "");
    for (size_t i = 0; i < count; i++) {
        table_text(table, device_kind_name(probes[i].kind));
        table_text(table, describe(arena, &probes[i]));
        table_end_row(table);
    }
    table_print(table);
}

static kc_status run(Cli *cli, kc_error *error) {
    bool json = false;
    option_json(cli, &json);
    TRY(options_parse(cli, error));

    Probe probes[] = {{.kind = KC_DEVICE_CPU}, {.kind = KC_DEVICE_CUDA}};
    for (Probe *probe = probes; probe < probes + G_N_ELEMENTS(probes); probe++)
        probe->is_available =
            kc_device_describe(probe->kind, &probe->info, &probe->reason) == KC_OK;
    if (json)
        print_json(probes, G_N_ELEMENTS(probes));
    else
        print_text(cli->arena, probes, G_N_ELEMENTS(probes));
    return KC_OK;
}

const Command DEVICES_COMMAND = {
    .name = "devices",
    .purpose = "List the CPU and the GPU, or say why the GPU cannot be used",
    .run = run,
};
