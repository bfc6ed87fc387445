// Errors, devices and progress: what every part of the API shares.
#ifndef KILOCHAIN_CORE_H
#define KILOCHAIN_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KC_API extern "C" __attribute__((visibility("default")))
#else
#define KC_API __attribute__((visibility("default")))
#endif

typedef enum {
    KC_OK = 0,
    KC_BAD_OPTION,  // An argument is out of its range.
    KC_BAD_INPUT,   // A model, its data or a file is wrong.
    KC_FAILED,      // The machine could not do it: memory, disk, compiler or driver.
    KC_INTERRUPTED, // The progress callback asked to stop.
} kc_status;

// Filled in when a call fails. The message is ready to show to a user.
typedef struct {
    kc_status status;
    char message[2048];
} kc_error;

typedef enum { KC_DEVICE_AUTO = 0, KC_DEVICE_CPU, KC_DEVICE_CUDA } kc_device_kind;

// Where to run. All zeros means the device that should finish first, with every core.
typedef struct {
    kc_device_kind kind;
    int threads;
    uint64_t memory_bytes; // A budget for draws and scratch; 0 for all that the process may use.
} kc_device_options;

typedef struct {
    kc_device_kind kind;
    char name[128];
    int processors; // Threads of a CPU, multiprocessors of a GPU.
    int lanes;      // Chains that run side by side in one tile.
    uint64_t memory_bytes;
} kc_device_info;

// Describes the CPU or the GPU; where it cannot be used, the error says why.
KC_API kc_status kc_device_describe(kc_device_kind kind, kc_device_info *info, kc_error *error);

// Called on the caller's thread, several times a second during long work, with the name of the
// current phase and the part of it that is done (0 to 1). Returning false interrupts the work.
typedef struct {
    bool (*report)(void *context, const char *phase, double done);
    void *context;
} kc_progress;

// An interrupted run reports this phase as its last checkpoint begins and ends, and heeds no
// answer.
#define KC_PHASE_SAVING "saving"

KC_API const char *kc_version(void);

#endif
