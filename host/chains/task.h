// Work that cannot report its own progress, done on another thread so that the caller can.
#ifndef KILOCHAIN_CHAINS_TASK_H
#define KILOCHAIN_CHAINS_TASK_H

#include "host/device/device.h"

typedef struct Task Task;
typedef kc_status TaskFunction(void *context, kc_error *error);

// If the arena ends first, the task is cancelled.
Task *task_start(Arena *arena, Device *device, TaskFunction *function, void *context);

// Returns the task's status, as often as it is called. If the callback asks to stop, it cancels
// whatever the device is doing.
kc_status task_wait(Task *task, const kc_progress *progress, const char *phase, double done,
                    kc_error *error);

// device_compile, interruptibly if there is a callback.
kc_status compile_watched(Device *device, const char *source, TileShape shape,
                          const kc_progress *progress, Program **program, kc_error *error);

#endif
