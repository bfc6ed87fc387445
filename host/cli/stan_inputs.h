// The Stan program and its data, as the commands that run one take them.
#ifndef KILOCHAIN_CLI_STAN_INPUTS_H
#define KILOCHAIN_CLI_STAN_INPUTS_H

#include "host/cli/command.h"

// Start from zeros. What is read lives as long as the program.
typedef struct {
    const char *model_path, *data_path, *label_column;
    kc_model *model;
    kc_data *data;             // NULL without --data.
    const char *const *labels; // [label_count]
    int64_t label_count;
} StanInputs;

void option_model(Cli *cli, StanInputs *inputs);
void option_data(Cli *cli, StanInputs *inputs);
void option_labels(Cli *cli, StanInputs *inputs);

kc_status stan_inputs_read(Cli *cli, StanInputs *inputs, kc_error *error);

// Names the fit's rows, if --labels was given.
void stan_inputs_label(const StanInputs *inputs, kc_storage_options *storage);

#endif
