// A program and its data, compiled as far as it can be without a device.
#ifndef KILOCHAIN_STAN_COMPILE_H
#define KILOCHAIN_STAN_COMPILE_H

#include "host/model/code.h"
#include "host/stan/instance.h"
#include "host/stan/model.h"

// The caller sets the instance's arena and progress.
typedef struct {
    Instance instance;
    Routine *routine;
    Density density;
} CompiledDensity;

kc_status compile_density(CompiledDensity *compiled, const kc_model *model, kc_data *data,
                          uint64_t seed, kc_error *error);

// Adds the code for teams if the device has them, or splits off the products if that suits it.
kc_status compile_for_device(CompiledDensity *compiled, const Device *device, kc_error *error);

#endif
