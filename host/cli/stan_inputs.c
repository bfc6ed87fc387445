#include "host/cli/stan_inputs.h"

#include "host/cli/options.h"

void option_model(Cli *cli, StanInputs *inputs) {
    option_operand(cli, "MODEL.stan", &inputs->model_path, "The Stan program");
}

void option_data(Cli *cli, StanInputs *inputs) {
    option_text(cli, "data", "FILE", &inputs->data_path,
                "Its data: CmdStan JSON, or a table (CSV, tabs) whose columns have the variables' "
                "names and whose length is their size");
}

void option_labels(Cli *cli, StanInputs *inputs) {
    option_text(cli, "labels", "COLUMN", &inputs->label_column,
                "A column or list of the data, to name the rows of variables as long as it");
}

kc_status stan_inputs_read(Cli *cli, StanInputs *inputs, kc_error *error) {
    if (inputs->label_column && !inputs->data_path)
        return FAIL(error, KC_BAD_OPTION, "--labels names a column of --data, which is missing");
    TRY(kc_model_read(inputs->model_path, &inputs->model, error));
    arena_adopt(cli->arena, inputs->model, (GDestroyNotify)kc_model_free);
    if (!inputs->data_path)
        return KC_OK;
    TRY(kc_data_read(inputs->data_path, &inputs->data, error));
    arena_adopt(cli->arena, inputs->data, (GDestroyNotify)kc_data_free);
    if (!inputs->label_column)
        return KC_OK;
    return kc_data_labels(inputs->data, inputs->label_column, &inputs->labels, &inputs->label_count,
                          error);
}

void stan_inputs_label(const StanInputs *inputs, kc_storage_options *storage) {
    storage->labels = inputs->labels;
    storage->label_count = inputs->label_count;
}
