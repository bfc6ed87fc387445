#include "host/stan/compile.h"

#include "host/ir/compile.h"

kc_status compile_density(CompiledDensity *compiled, const kc_model *model, kc_data *data,
                          uint64_t seed, kc_error *error) {
    Instance *instance = &compiled->instance;
    instance->ast = &model->ast;
    TRY(instance_bind(instance, data, seed, error));
    TRY(instance_density(instance, &compiled->routine, error));
    return ir_compile_density(compiled->routine, instance->progress, &compiled->density, error);
}

kc_status compile_for_device(CompiledDensity *compiled, const Device *device, kc_error *error) {
    if (device_traits(device)->max_team == 1)
        return KC_OK;
    return ir_compile_team(compiled->routine, &compiled->density, error);
}
