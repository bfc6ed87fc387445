#include "host/stan/model.h"

#include <string.h>

#include "host/stan/syntax/parse.h"
#include "host/stan/syntax/text.h"

// On success the model takes the arena.
static kc_status model_new(Arena **arena, const Source *source, kc_model **model, kc_error *error) {
    kc_model *result = ARENA_NEW(*arena, kc_model, 1);
    TRY(stan_parse(*arena, source, &result->ast, error));
    result->arena = g_steal_pointer(arena);
    *model = result;
    return KC_OK;
}

kc_status kc_model_read(const char *path, kc_model **model, kc_error *error) {
    REQUIRE(error, path, model);
    g_autoptr(Arena) arena = arena_new();
    const Source *source = NULL;
    TRY(source_read(arena, path, &source, error));
    // It would be a valid program, with nothing to sample, but is likelier an unsaved one.
    if (!source->text[strspn(source->text, " \t\r\n")])
        return FAIL(error, KC_BAD_INPUT, "%s is empty", path);
    return model_new(&arena, source, model, error);
}

kc_status kc_model_parse(const char *name, const char *text, kc_model **model, kc_error *error) {
    REQUIRE(error, name, text, model);
    g_autoptr(Arena) arena = arena_new();
    const Source *source = NULL;
    TRY(source_new(arena, name, text, strlen(text), &source, error));
    return model_new(&arena, source, model, error);
}

void kc_model_free(kc_model *model) {
    if (model)
        arena_free(model->arena);
}
