// A run's fit, and which of the sampler's variables it keeps.
#include <string.h>

#include "host/base/memory.h"
#include "host/run/parts.h"

enum { MOST_NAMED = 8 }; // In a message.

typedef struct {
    Variable variable; // Its columns are the sampler's.
    bool is_kept;
} Offer;

static void free_unclaimed_fit(void *run) { kc_fit_free(((Run *)run)->fit); }

static void set_labels(const Run *run) {
    const char *const *labels = run->options->storage.labels;
    int64_t count = run->options->storage.label_count;
    if (run->earlier && count == 0)
        labels = kc_fit_labels(run->store->earlier, &count);
    kc_fit_set_labels(run->fit, labels, count);
}

kc_status run_plan(Run *run, Device *device, const kc_run *plan, kc_error *error) {
    TRY(require_memory((double)run->options->storage.label_count * NAME_BYTES, "the labels",
                       error));
    kc_fit *fit = run->fit = fit_new(device, plan);
    arena_adopt(run->arena, run, free_unclaimed_fit);
    set_labels(run);
    run->offered = arena_list(run->arena);
    run->goal = plan->draws;
    fit->run.draws = 0;
    fit->run.warmup = MAX(plan->warmup, 0);
    if (!run->earlier)
        return KC_OK;
    const kc_run *before = &run->store->earlier->run;
    if (strcmp(before->device_name, fit->run.device_name) != 0)
        return refuse_to_resume(run, error,
                                "its run was on %s, and %s would not give the same draws",
                                before->device_name, fit->run.device_name);
    fit->run = *before;
    fit->run.is_partial = false;
    return resumed_goal(run, plan, &run->goal, error);
}

static int64_t offered_columns(const Run *run) {
    const GPtrArray *offered = run->offered;
    const Offer *last = offered->len > 0 ? offered->pdata[offered->len - 1] : NULL;
    return last ? last->variable.first_column + last->variable.columns : 0;
}

static bool is_wanted(const Run *run, const char *name) {
    const char *const *keep = run->options->storage.keep;
    if (keep)
        return g_strv_contains(keep, name);
    return !run->earlier || fit_variable(run->store->earlier, name);
}

int64_t run_add_variable(Run *run, const kc_variable *info, bool is_always_kept) {
    Offer *offer = ARENA_NEW(run->arena, Offer, 1);
    *offer = (Offer){{*info, offered_columns(run), variable_size(info)},
                     is_always_kept || is_wanted(run, info->name)};
    g_ptr_array_add(run->offered, offer);
    return offer->variable.first_column;
}

static bool is_of_the_model(const Offer *offer) {
    return offer->variable.info.role != KC_STATISTIC;
}

static bool escapes_judgement(const Offer *offer) {
    return !offer->is_kept && offer->variable.info.is_judged && offer->variable.columns > 0;
}

// The names of such variables, or NULL if there are none.
static const char *list_names(const Run *run, bool (*is_listed)(const Offer *), int most) {
    GString *names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < run->offered->len; i++) {
        const Offer *offer = run->offered->pdata[i];
        if (is_listed(offer) && count++ < most)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", offer->variable.info.name);
    }
    if (count > most)
        g_string_append_printf(names, " and %d more", count - most);
    return arena_adopt(run->arena, g_string_free(names, count == 0), g_free);
}

static kc_status check_names(const Run *run, kc_error *error) {
    for (const char *const *name = run->options->storage.keep; name && *name; name++) {
        if (fit_variable(run->fit, *name) || strcmp(*name, "lp__") == 0)
            continue;
        const char *names = list_names(run, is_of_the_model, 5 * MOST_NAMED);
        return FAIL(error, KC_BAD_OPTION, "--keep takes whole variables, and %s is none of: %s",
                    *name, names ? names : "lp__");
    }
    return KC_OK;
}

static bool have_same_variables(const kc_fit *a, const kc_fit *b) {
    bool are_same = a->variables->len == b->variables->len;
    for (guint i = 0; i < a->variables->len && are_same; i++) {
        const Variable *x = a->variables->pdata[i], *y = b->variables->pdata[i];
        are_same = strcmp(x->info.name, y->info.name) == 0 && x->columns == y->columns;
    }
    return are_same;
}

kc_status keep_variables(Run *run, kc_error *error) {
    kc_fit *fit = run->fit;
    const bool is_short_of_evidence = list_names(run, escapes_judgement, 0) != NULL;
    g_autofree int64_t *places = g_new(int64_t, offered_columns(run) + 1);
    for (guint i = 0; i < run->offered->len; i++) {
        const Offer *offer = run->offered->pdata[i];
        kc_variable info = offer->variable.info;
        // Generated quantities go unjudged only because the parameters vouch for them.
        info.is_judged |= is_short_of_evidence && info.role == KC_GENERATED;
        for (int64_t element = 0; element < offer->variable.columns; element++)
            places[offer->variable.first_column + element] =
                offer->is_kept ? fit->columns + element : -1;
        if (offer->is_kept)
            fit_add_variable(fit, &info);
    }
    TRY(check_names(run, error));
    if (run->earlier && !have_same_variables(fit, run->store->earlier))
        return refuse_to_resume(run, error, "its run kept other variables; leave out --keep");
    run->place_count = offered_columns(run);
    run->places = device_clone(fit->device, run->arena, places, run->place_count, sizeof *places);
    return KC_OK;
}

void warn_of_dropped(const Run *run) {
    const char *names = list_names(run, escapes_judgement, MOST_NAMED);
    if (names)
        fit_warn(run->fit,
                 "The verdict rests only on what was kept, and says nothing of the rest: %s.",
                 names);
}

void warn_of_unused_labels(const Run *run) {
    const guint count = run->fit->labels->len;
    bool is_used = run->options->storage.label_count == 0; // Those of another fit are no news.
    for (int i = 0; i < kc_fit_variable_count(run->fit); i++) {
        const kc_variable *info = kc_fit_variable(run->fit, i);
        is_used |= info->rank > 0 && info->dims[0] == count;
    }
    if (!is_used)
        fit_warn(run->fit, "The %u labels name nothing: no variable has that many rows.", count);
}
