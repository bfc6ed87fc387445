// Keeping the back end's calls on its own GPU.
//
// CUDA sends a call to the calling thread's current context. A new thread has none, and would open
// one on the first GPU; in the caller's thread another library may have changed it. cudaSetDevice
// could not put back "none", so this uses the driver's stack of contexts.
#include <string.h>

#include "host/device/cuda/cuda.h"

enum { DRIVER_INTERFACE = 12000 }; // The version whose signatures Context has.

static kc_status find_in_driver(const char *name, void *pointer, kc_error *error) {
    void *address = NULL;
    TRY(cuda_check(
        cudaGetDriverEntryPointByVersion(name, &address, DRIVER_INTERFACE, cudaEnableDefault, NULL),
        "start", error));
    if (!address)
        return FAIL(error, KC_FAILED, "the NVIDIA driver lacks %s; update it", name);
    memcpy(pointer, &address, sizeof address);
    return KC_OK;
}

kc_status context_capture(Context *context, kc_error *error) {
    int (*get_current)(void **handle) = NULL;
    TRY(find_in_driver("cuCtxGetCurrent", &get_current, error));
    TRY(find_in_driver("cuCtxPushCurrent", &context->push, error));
    TRY(find_in_driver("cuCtxPopCurrent", &context->pop, error));
    if (get_current(&context->handle) != 0 || !context->handle)
        return FAIL(error, KC_FAILED, "the GPU failed to start: it has no context");
    return KC_OK;
}

// If this fails the GPU is lost, and the calls that follow say so.
const Context *context_enter(const Context *context) {
    return context->push(context->handle) == 0 ? context : NULL;
}

void context_leave(const Context *const *entered) {
    void *left = NULL;
    if (*entered)
        (*entered)->pop(&left);
}
