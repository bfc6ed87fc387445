// The chance of heads, from ten tosses of a coin: a model, its data, a fit and a summary.
#include <kilochain.h>
#include <stdio.h>

static const char PROGRAM[] = "data { array[10] int heads; }\n"
                              "parameters { real<lower=0, upper=1> chance; }\n"
                              "model { heads ~ bernoulli(chance); }\n";
static const double TOSSES[] = {0, 1, 0, 0, 0, 0, 0, 0, 0, 1};

int main(void) {
    const kc_array heads = {"heads", .rank = 1, .dims = {10}, .is_integer = true, .values = TOSSES};
    kc_sample_options options = kc_sample_defaults();
    options.chains.seed = 1;

    kc_error error;
    kc_data *data = kc_data_new();
    kc_model *model = NULL;
    kc_fit *fit = NULL;
    kc_summary *summary = NULL;
    const bool is_done = kc_data_set(data, &heads, &error) == KC_OK &&
                         kc_model_parse("coin", PROGRAM, &model, &error) == KC_OK &&
                         kc_sample(model, data, &options, &fit, &error) == KC_OK &&
                         kc_fit_summarise(fit, NULL, &summary, &error) == KC_OK;
    if (is_done) {
        for (const kc_summary_row *row = summary->rows; row < summary->rows + summary->row_count;
             row++)
            printf("%-8s mean %.3f, sd %.3f\n", row->name, row->mean, row->sd);
        puts(summary->verdict);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    kc_summary_free(summary);
    kc_fit_free(fit);
    kc_model_free(model);
    kc_data_free(data);
    return is_done ? 0 : 1;
}
