// The summary as one JSON object.
#include "host/cli/json.h"
#include "host/cli/shared_options.h"
#include "host/cli/summary_output.h"

static void put_run(json_object *object, const kc_run *run) {
    json_put_text(object, "device", device_kind_name(run->device));
    json_put_text(object, "device_name", run->device_name);
    json_put_integer(object, "chains", run->chains);
    json_put_integer(object, "warmup", run->warmup);
    json_put_integer(object, "draws", run->draws);
    json_put_bool(object, "partial", run->is_partial);
    json_put_integer(object, "thin", run->thin);
    json_object_object_add(object, "seed", json_object_new_uint64(run->seed));
    json_put_integer(object, "gradients", run->gradients);
    json_put_integer(object, "restarts", run->restarts);
    if (run->max_depth > 0) {
        json_put_number(object, "adapt_delta", run->adapt_delta);
        json_put_integer(object, "max_depth", run->max_depth);
    }
    json_object *seconds = json_put_object(object, "seconds");
    json_put_number(seconds, "compile", run->seconds.compile);
    json_put_number(seconds, "warmup", run->seconds.warmup);
    json_put_number(seconds, "sampling", run->seconds.sampling);
    json_put_number(seconds, "diagnostics", run->seconds.diagnostics);
    json_put_number(seconds, "total", run->seconds.total);
}

static void put_verdict(json_object *object, const kc_summary *summary) {
    json_put_integer(object, "divergences", summary->divergences);
    json_put_integer(object, "max_depth_hits", summary->max_depth_hits);
    json_put_number(object, "ebfmi", summary->ebfmi);
    json_object *chains = json_put_array(object, "outlying_chains");
    for (int i = 0; i < summary->outlying_chain_count; i++)
        json_object_array_add(chains, json_object_new_int(summary->outlying_chains[i]));
    json_put_bool(object, "converged", summary->converged);
    json_put_text(object, "verdict", summary->verdict);
    json_put_texts(object, "warnings", summary->warnings, summary->warning_count);
}

// quantile_keys ends with NULL.
static void put_row(json_object *object, const kc_summary_row *row,
                    const char *const *quantile_keys) {
    json_put_text(object, "variable", row->name);
    if (row->label)
        json_put_text(object, "label", row->label);
    json_put_number(object, "mean", row->mean);
    json_put_number(object, "median", row->median);
    json_put_number(object, "sd", row->sd);
    json_put_number(object, "mad", row->mad);
    for (int i = 0; quantile_keys[i]; i++)
        json_put_number(object, quantile_keys[i], row->quantiles[i]);
    json_put_number(object, "rhat", row->rhat);
    json_put_number(object, "nested_rhat", row->nested_rhat);
    json_put_number(object, "ess_bulk", row->ess_bulk);
    json_put_number(object, "ess_tail", row->ess_tail);
    json_put_number(object, "ess_chain_means", row->ess_chain_means);
    json_put_number(object, "mcse_mean", row->mcse_mean);
    json_put_number(object, "mcse_sd", row->mcse_sd);
    json_put_bool(object, "constant", row->is_constant);
}

static void put_predictive(json_object *object, const kc_predictive *predictive) {
    json_put_text(object, "variable", predictive->name);
    json_put_number(object, "joint", predictive->joint);
    json_put_number(object, "pointwise_sum", predictive->pointwise_sum);
    json_object_object_add(object, "pointwise",
                           json_numbers(predictive->pointwise, predictive->count));
}

void summary_print_json(Arena *arena, const kc_summary *summary, const Results *results) {
    json_object *object = json_object_new_object();
    put_run(object, &summary->run);
    put_verdict(object, summary);

    const char *quantile_keys[KC_MAX_QUANTILES + 1] = {0};
    for (int i = 0; i < summary->quantile_count; i++)
        quantile_keys[i] =
            arena_printf(arena, "q%s", summary_percent(arena, summary->quantiles[i]));
    const GPtrArray *picked = summary_pick_rows(arena, summary, results->variables);
    json_object *variables = json_put_array(object, "variables");
    for (int64_t i = 0; i < (picked ? picked->len : summary->row_count); i++)
        put_row(json_append_object(variables), picked ? picked->pdata[i] : &summary->rows[i],
                quantile_keys);

    json_object *predictives = json_put_array(object, "predictive");
    for (int i = 0; i < summary->predictive_count; i++)
        put_predictive(json_append_object(predictives), &summary->predictives[i]);
    if (results->annex.put)
        results->annex.put(results->annex.job, object);
    summary_print_warnings(summary);
    json_print(object);
}
