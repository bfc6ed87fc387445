// Fills a fit's columns from its draws of the parameters, on the device.
#ifndef KILOCHAIN_STAN_GENERATE_H
#define KILOCHAIN_STAN_GENERATE_H

#include "host/fit/fit.h"
#include "host/model/rows.h"
#include "host/stan/instance.h"

typedef struct {
    const Instance *instance;
    Generator generator;
    ModelCode code;

    // The kernel compiles on a thread of its own, while the sampler's does.
    Device *device;
    GThread *compiler;
    Program *program;
    kc_error compile_error;
    int64_t first_column;
} Generation;

// Lowers the program, which reports its errors before any device is opened. The generation lives in
// the instance's arena.
kc_status generation_new(const Instance *instance, bool predicts, Generation **generation,
                         kc_error *error);

void generation_add_variables(Generation *generation, kc_fit *fit);

// Starts compiling, and returns.
void generation_compile(Generation *generation, Device *device);

// Runs on the rows that `source` gives by its values and strides. Rejected draws become a warning.
kc_status generation_run(Generation *generation, ModelRows source, kc_fit *fit, kc_error *error);

#endif
