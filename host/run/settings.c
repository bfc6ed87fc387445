// What a run was asked to do, so that it is only ever resumed to do the same.
#include <inttypes.h>
#include <string.h>

#include "host/base/clock.h"
#include "host/run/parts.h"

kc_status refuse_to_resume(const Run *run, kc_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return FAIL(error, KC_BAD_INPUT, "%s cannot be resumed: %s", run->store->staging.place, reason);
}

static void release_json(void *object) { json_object_put(object); }

static double earlier_value(const Run *run, const char *name) {
    return json_object_get_double(json_object_object_get(run->earlier, name));
}

static int as_count(double value) { return (int)CLAMP(value, G_MININT, G_MAXINT); }

void run_recall(const Run *run, const char *name, int *count) {
    if (run->earlier && *count == KC_AUTOMATIC)
        *count = as_count(earlier_value(run, name));
}

void run_adjustable(Run *run, const char *name, double *value, double automatic) {
    if (run->earlier && *value == automatic)
        *value = earlier_value(run, name);
    json_object_object_add(run->settings, name, json_object_new_double(*value));
}

kc_status run_setting(Run *run, const char *name, double *value, double automatic,
                      kc_error *error) {
    run_adjustable(run, name, value, automatic);
    const double before = earlier_value(run, name);
    if (!run->earlier || before == *value)
        return KC_OK;
    if (before == automatic)
        return refuse_to_resume(run, error, "its run had no --%s, and this one has %.15g", name,
                                *value);
    return refuse_to_resume(run, error, "its run had --%s %.15g, and this one has %.15g", name,
                            before, *value);
}

static kc_status count_setting(Run *run, const char *name, int *count, kc_error *error) {
    double value = *count;
    TRY(run_setting(run, name, &value, KC_AUTOMATIC, error));
    *count = as_count(value);
    return KC_OK;
}

kc_status run_input(Run *run, const char *other, uint32_t checksum, kc_error *error) {
    json_object_object_add(run->settings, other, json_object_new_int64(checksum));
    if (run->earlier && earlier_value(run, other) != checksum)
        return refuse_to_resume(run, error, "its run had %s", other);
    return KC_OK;
}

static kc_status read_header(Run *run, const char *sampler, kc_error *error) {
    gsize size = 0;
    const char *bytes = g_bytes_get_data(run->store->checkpoint, &size);
    json_object *header = memchr(bytes, 0, size) ? json_tokener_parse(bytes) : NULL;
    run->earlier = arena_adopt(run->arena, header, release_json);
    if (earlier_value(run, "version") != CHECKPOINT_VERSION)
        return refuse_to_resume(run, error,
                                "its checkpoint is in version %.0f of the format, and this "
                                "kilochain resumes version %d; use the kilochain that wrote it",
                                earlier_value(run, "version"), CHECKPOINT_VERSION);
    const char *before = json_object_get_string(json_object_object_get(header, "sampler"));
    if (g_strcmp0(before, sampler) != 0)
        return refuse_to_resume(run, error, "it is a run of `kilochain %s`", before ? before : "");
    return KC_OK;
}

// What the fit's own record tells.
static kc_status follow_record(Run *run, kc_chain_options *options, kc_error *error) {
    const kc_run *before = &run->store->earlier->run;
    json_object_object_add(run->earlier, "chains", json_object_new_int(before->chains));
    json_object_object_add(run->earlier, "thin", json_object_new_int(before->thin));
    if (options->seed != options->fresh_seed && options->seed != before->seed)
        return refuse_to_resume(run, error,
                                "its run had --seed %" PRIu64 ", and this one has %" PRIu64,
                                before->seed, options->seed);
    options->seed = before->seed;
    if (options->device.kind == KC_DEVICE_AUTO)
        options->device.kind = before->device;
    return KC_OK;
}

kc_status run_open(Arena *arena, const char *sampler, kc_chain_options *options, Run **result,
                   kc_error *error) {
    Run *run = *result = ARENA_NEW(arena, Run, 1);
    *run = (Run){.arena = arena, .options = options, .began = clock_seconds()};
    run->settings = arena_adopt(arena, json_object_new_object(), release_json);
    json_object_object_add(run->settings, "version", json_object_new_int(CHECKPOINT_VERSION));
    json_object_object_add(run->settings, "sampler", json_object_new_string(sampler));
    if (!options->storage.output && options->storage.resume)
        return FAIL(error, KC_BAD_OPTION, "--resume needs the --output of the run to continue");
    if (options->storage.output)
        TRY(store_open(arena, &options->storage, &run->store, error));
    if (run->store && run->store->earlier) {
        TRY(read_header(run, sampler, error));
        TRY(follow_record(run, options, error));
    }
    double draws = options->draws;
    run_adjustable(run, "draws", &draws, KC_AUTOMATIC);
    options->draws = as_count(draws);
    TRY(count_setting(run, "chains", &options->chains, error));
    TRY(count_setting(run, "warmup", &options->warmup, error));
    return count_setting(run, "thin", &options->thin, error);
}

kc_status resumed_goal(const Run *run, const kc_run *plan, int *goal, kc_error *error) {
    const int drawn = run->store->earlier->run.draws;
    const bool is_changed = run->options->draws != earlier_value(run, "draws");
    *goal = is_changed ? plan->draws : (int)CLAMP(earlier_value(run, "goal"), 1, G_MAXINT);
    if (*goal < drawn)
        return refuse_to_resume(run, error,
                                "its chains have made %" PRId64
                                " draws already, and --draws %d counts them all",
                                (int64_t)drawn * plan->thin, run->options->draws);
    return KC_OK;
}

GString *checkpoint_begin(const Run *run) {
    json_object_object_add(run->settings, "goal", json_object_new_int(run->goal));
    const char *header = json_object_to_json_string_ext(run->settings, JSON_C_TO_STRING_PLAIN);
    return g_string_new_len(header, (gssize)strlen(header) + 1);
}

SamplerState checkpoint_state(const Run *run) {
    gsize size = 0;
    const char *bytes = g_bytes_get_data(run->store->checkpoint, &size);
    const size_t header = strlen(bytes) + 1;
    return (SamplerState){run->fit->device, .loaded = bytes + header, .left = size - header};
}
