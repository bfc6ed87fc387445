// Fills a fit's columns from its draws of the parameters, on the device.
#ifndef KILOCHAIN_STAN_GENERATE_H
#define KILOCHAIN_STAN_GENERATE_H

#include "host/chains/pacer.h"
#include "host/chains/task.h"
#include "host/model/rows.h"
#include "host/run/run.h"
#include "host/stan/instance.h"

typedef struct {
    const Instance *instance;
    Generator generator;
    ModelCode code;

    Run *run;
    int64_t first_column; // Among the run's.
    Task *compiler;       // The kernel compiles on a thread of its own, while the sampler's does.
    Program *program;
    GenerateArgs args;
    Pacer pacer;
    int64_t *rejections; // [cause], from 1: the draws so far that the program rejected.
} Generation;

// Lowers the program, which reports its errors before any device is opened. The generation lives in
// the instance's arena.
kc_status generation_new(const Instance *instance, bool predicts, Generation **generation,
                         kc_error *error);

void generation_add_variables(Generation *generation, Run *run);

// Once the run is allocated: the first starts compiling, and the second waits for that.
void generation_compile(Generation *generation);
kc_status generation_wait(Generation *generation, kc_error *error);

// A part of a phase, for progress.
typedef struct {
    const char *phase;
    double done_before, done_after;
} Stint;

// Fills the run's next draws from the rows, [chain][count], that `source` gives by its values and
// strides.
kc_status generation_run(Generation *generation, ModelRows source, int count, Stint stint,
                         kc_error *error);

void generation_list_state(Generation *generation, SamplerState *state);

// For draws that are taken again.
void generation_forget_rejections(Generation *generation);

// Tells of rejected draws in the fit's warnings.
void generation_warn(const Generation *generation);

#endif
