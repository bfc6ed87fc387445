#include "host/chains/state.h"

#include <string.h>

// The next bytes to load, or NULL if there are too few.
static const char *take(SamplerState *state, size_t bytes) {
    state->is_wrong |= bytes > state->left;
    if (state->is_wrong)
        return NULL;
    state->left -= bytes;
    state->loaded += bytes;
    return state->loaded - bytes;
}

static char *make_room(SamplerState *state, size_t bytes) {
    const size_t used = state->saved->len;
    return g_string_set_size(state->saved, used + bytes)->str + used;
}

void state_on_host(SamplerState *state, void *memory, size_t bytes) {
    void *to = state->saved ? make_room(state, bytes) : memory;
    const void *from = state->saved ? memory : take(state, bytes);
    if (from && bytes > 0)
        memcpy(to, from, bytes);
}

void state_on_device(SamplerState *state, void *memory, size_t bytes) {
    if (state->saved) {
        device_download(state->device, make_room(state, bytes), memory, bytes, &(kc_error){0});
        return;
    }
    const char *from = take(state, bytes);
    if (from)
        device_upload(state->device, memory, from, bytes);
}

void state_count(SamplerState *state, int *count, int most) {
    STATE_OF(state, *count);
    state->is_wrong |= *count < 0 || *count > most;
    *count = CLAMP(*count, 0, most);
}
