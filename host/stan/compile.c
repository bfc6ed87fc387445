#include "host/stan/compile.h"

#include "host/ir/compile.h"
#include "host/model/split.h"

kc_status compile_density(CompiledDensity *compiled, const kc_model *model, kc_data *data,
                          uint64_t seed, kc_error *error) {
    Instance *instance = &compiled->instance;
    instance->ast = &model->ast;
    TRY(instance_bind(instance, data, seed, error));
    TRY(instance_density(instance, &compiled->routine, error));
    return ir_compile_density(compiled->routine, instance->progress, &compiled->density, error);
}

kc_status compile_for_device(CompiledDensity *compiled, const Device *device, kc_error *error) {
    const DeviceTraits *traits = device_traits(device);
    const bool has_teams = traits->max_team > 1;
    const ProductPlan plan = split_plan(traits, compiled->density.products);
    if (plan.method != PRODUCTS_FUSED)
        return ir_compile_split(compiled->routine, plan, has_teams, &compiled->density, error);
    return has_teams ? ir_compile_team(compiled->routine, &compiled->density, error) : KC_OK;
}
