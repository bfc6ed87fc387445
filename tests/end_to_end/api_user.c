// Uses the installed library as a careless program with two threads would. It prints only what is
// wrong, and then "done": so anything else on its output came from the library.
#include <kilochain.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(fact) ((fact) || printf("line %d: not so: %s\n", __LINE__, #fact))

enum { CHAINS = 16, DRAWS = 20, POINTS = 60, HORIZON = 4, THREADS = 2 };

static const char PROGRAM[] = "transformed data { print(\"not for the terminal\"); }\n"
                              "parameters { real<lower=0> x; }\n"
                              "model { x ~ gamma(2, 3); }\n"
                              "generated quantities { real y = normal_rng(x, 1); }\n";

typedef struct {
    double nuts[CHAINS * DRAWS], mixture[CHAINS * DRAWS], dlm[CHAINS * DRAWS];
    double ess[3];
    double forecast[HORIZON];
} Results;

static const kc_chain_options SHORT_RUN = {.chains = CHAINS,
                                           .warmup = 40,
                                           .draws = DRAWS,
                                           .thin = 1,
                                           .seed = 7,
                                           .device = {KC_DEVICE_CPU}};

static void take(kc_fit *fit, const char *name, double *draws, double *ess) {
    kc_summary *summary = NULL;
    EXPECT(kc_fit_draws(fit, name, draws, NULL) == KC_OK);
    if (EXPECT(kc_fit_summarise(fit, NULL, &summary, NULL) == KC_OK) && summary)
        *ess = summary->least_ess;
    kc_summary_free(summary);
    kc_fit_free(fit);
}

static void forecast_from(const double *y, double *means) {
    float values[POINTS];
    for (int i = 0; i < POINTS; i++)
        values[i] = (float)y[i];
    const kc_train_options options = {.horizon = HORIZON, .steps = 5, .device = {KC_DEVICE_CPU}};
    kc_series *series = NULL;
    kc_forecaster *forecaster = NULL;
    kc_forecast *forecast = NULL;
    kc_series_new(NULL, &series, NULL);
    kc_series_add(series, NULL, values, POINTS, NULL);
    kc_forecaster_train(series, &options, &forecaster, NULL);
    EXPECT(kc_forecaster_predict(forecaster, series, NULL, &forecast, NULL) == KC_OK);
    for (int h = 0; forecast && h < HORIZON; h++)
        means[h] = forecast->means[h];
    kc_forecast_free(forecast);
    kc_forecaster_free(forecaster);
    kc_series_free(series);
}

static void *run_everything(void *pointer) {
    Results *results = pointer;
    double y[POINTS];
    for (int i = 0; i < POINTS; i++)
        y[i] = sin(i) + 4 * (i % 2);
    kc_model *model = NULL;
    kc_fit *fits[3] = {0};
    kc_sample_options nuts = kc_sample_defaults();
    kc_mixture_options mixture = kc_mixture_defaults();
    kc_dlm_options dlm = kc_dlm_defaults();
    nuts.chains = mixture.chains = dlm.chains = SHORT_RUN;
    kc_model_parse("program", PROGRAM, &model, NULL);
    kc_sample(model, NULL, &nuts, &fits[0], NULL);
    kc_mixture(y, POINTS, &mixture, &fits[1], NULL);
    kc_dlm(&(kc_dlm_model){.trend = 1}, &(kc_columns){1, POINTS, NULL, y}, &dlm, &fits[2], NULL);
    take(fits[0], "y", results->nuts, &results->ess[0]);
    take(fits[1], "amu", results->mixture, &results->ess[1]);
    take(fits[2], "V", results->dlm, &results->ess[2]);
    forecast_from(y, results->forecast);
    kc_model_free(model);
    return NULL;
}

// The threads go first, so that they also race to set up whatever the library keeps.
static void check_threads(void) {
    static Results together[THREADS], alone;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_everything, &together[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    run_everything(&alone);
    EXPECT(alone.nuts[0] != alone.nuts[1] && alone.forecast[0] != 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(memcmp(&together[i], &alone, sizeof alone) == 0);
}

static void check_bad_arguments(void) {
    kc_error error;
    kc_model *model = NULL;
    kc_fit *fit = NULL;
    kc_series *series = NULL;
    kc_device_info info;
    EXPECT(kc_sample(model, NULL, NULL, &fit, &error) == KC_BAD_OPTION);
    EXPECT(strcmp(error.message, "kc_sample: model is NULL") == 0);
    EXPECT(kc_model_parse("bad", "model { # }", &model, NULL) == KC_BAD_INPUT);
    EXPECT(kc_model_parse("stops", "model { fatal_error(\"no\"); }", &model, NULL) == KC_OK);
    EXPECT(kc_sample(model, NULL, NULL, &fit, NULL) == KC_BAD_INPUT);
    kc_model_free(model);

    EXPECT(kc_model_parse("program", PROGRAM, &model, NULL) == KC_OK);
    EXPECT(kc_sample(model, NULL, &(kc_sample_options){0}, &fit, NULL) == KC_BAD_OPTION);
    EXPECT(kc_device_describe(7, &info, NULL) == KC_BAD_OPTION);
    EXPECT(kc_mixture((double[]){1, 2}, -2, NULL, &fit, NULL) == KC_BAD_INPUT);
    EXPECT(kc_dlm(&(kc_dlm_model){.trend = 1}, &(kc_columns){.count = 1, .rows = 9}, NULL, &fit,
                  NULL) == KC_BAD_OPTION);
    EXPECT(kc_sample(model, NULL, NULL, &fit, NULL) == KC_OK);
    EXPECT(!kc_fit_variable(fit, -1) && !kc_fit_variable_group(fit, 99));
    kc_fit_free(fit);
    kc_model_free(model);

    int64_t length = -1;
    EXPECT(kc_series_new(NULL, &series, NULL) == KC_OK);
    EXPECT(kc_series_add(series, "a", NULL, 3, NULL) == KC_BAD_OPTION);
    EXPECT(!kc_series_name(series, 0) && !kc_series_values(series, -1, &length) && length == 0);
    kc_series_free(series);
}

int main(void) {
    check_threads();
    check_bad_arguments();
    puts("done");
    return 0;
}
