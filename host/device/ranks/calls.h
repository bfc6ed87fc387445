// What rank 0 and the other ranks say to each other. All are the same build on the same kind of
// processor, so structures travel as they are, and an address is a token to all but its owner.
#ifndef KILOCHAIN_DEVICE_RANKS_CALLS_H
#define KILOCHAIN_DEVICE_RANKS_CALLS_H

#include "host/device/backend.h"
#include "host/device/ranks/network.h"

// With the payload that follows the request, and then what follows a reply of success.
typedef enum {
    // These have no reply, so that the work runs while rank 0 goes on.
    CALL_LEAVE,
    CALL_CLOSE,
    CALL_RELEASE,
    CALL_UNLOAD,
    CALL_ZERO,
    CALL_COPY,
    CALL_UPLOAD,   // The bytes.
    CALL_LAUNCH,   // The kernel's arguments.
    CALL_MULTIPLY, // MatrixProduct
    CALL_SORT,     // RowSort

    // The reply to these tells of the device's first failure, in whatever call.
    FIRST_ANSWERED_CALL,
    CALL_OPEN = FIRST_ANSWERED_CALL, // kc_device_options; DeviceTraits
    CALL_FINISH,
    CALL_ALLOCATE,
    CALL_DOWNLOAD, // None; the bytes.
    CALL_LOAD,     // The image, or none for the prebuilt module.
    CALL_FIND,     // The kernel's name.
} Call;

typedef struct {
    int64_t call;
    void *device;       // From CALL_OPEN.
    void *target;       // The memory, module or kernel.
    const void *source; // Memory.
    size_t bytes, payload_bytes;
    int64_t blocks, threads;
} Request;

// A kc_error follows one of failure.
typedef struct {
    int64_t status;
    void *made;        // The device, memory, module or kernel.
    size_t args_bytes; // Of that kernel.
    size_t payload_bytes;
} Reply;

// NULL in a process that is alone.
const Network *ranks_network(void);

// Answers rank 0 until it leaves.
void serve(const Network *network);

#endif
