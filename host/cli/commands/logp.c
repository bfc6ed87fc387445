// kilochain logp
#include "host/cli/json.h"
#include "host/cli/shared_options.h"
#include "host/cli/stan_inputs.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

static void print_json(double lp, const double *gradient, int dimension) {
    json_object *object = json_object_new_object();
    json_put_number(object, "lp", lp);
    json_object_object_add(object, "gradient", json_numbers(gradient, dimension));
    json_print(object);
}

static void add_row(Table *table, const char *name, double value) {
    char text[DECIMAL_ROOM + 1];
    table_text(table, name);
    table_number(table, format_exact(text, value));
    table_end_row(table);
}

static void print_text(Arena *arena, double lp, const double *gradient, int dimension) {
    Table *table = table_new(arena, "");
    add_row(table, "lp", lp);
    for (int i = 0; i < dimension; i++)
        add_row(table, arena_printf(arena, "gradient[%d]", i + 1), gradient[i]);
    table_print(table);
}

static kc_status run(Cli *cli, kc_error *error) {
    StanInputs inputs = {0};
    Numbers at = {0};
    kc_device_options device = {0};
    bool json = false;
    option_model(cli, &inputs);
    option_data(cli, &inputs);
    option_numbers(cli, "at", &at,
                   "The unconstrained parameters, in the order of their declaration; "
                   "- reads them from standard input (default: zeros)");
    option_device(cli, &device);
    option_json(cli, &json);
    TRY(options_parse(cli, error));

    kc_density *density = NULL;
    TRY(stan_inputs_read(cli, &inputs, error));
    TRY(kc_density_new(inputs.model, inputs.data, device, &density, error));
    arena_adopt(cli->arena, density, (GDestroyNotify)kc_density_free);
    const int dimension = kc_density_dimension(density);
    if (at.values && at.count != dimension)
        return FAIL(error, KC_BAD_OPTION,
                    "--at needs as many numbers as the model has unconstrained parameters: "
                    "%d, not %d",
                    dimension, at.count);

    const double *point = at.values ? at.values : ARENA_NEW(cli->arena, double, dimension);
    double lp = 0, *gradient = ARENA_NEW(cli->arena, double, dimension);
    TRY(kc_density_evaluate(density, point, 1, &lp, gradient, error));
    if (json)
        print_json(lp, gradient, dimension);
    else
        print_text(cli->arena, lp, gradient, dimension);
    return KC_OK;
}

const Command LOGP_COMMAND = {
    .name = "logp",
    .purpose = "Evaluate a Stan program's log density and its gradient at one point",
    .details = "The density is on the unconstrained scale, with the Jacobian included.\n\n"
               "Example:\n"
               "  kilochain logp model.stan --data data.json --at 0.1,-0.3",
    .run = run,
};
