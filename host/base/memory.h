// How much memory there is, and asking before taking much of it.
#ifndef KILOCHAIN_BASE_MEMORY_H
#define KILOCHAIN_BASE_MEMORY_H

#include <stdint.h>

#include "host/base/error.h"

// What this process may use: the machine's memory, within the limits of its control groups and of
// ulimit.
uint64_t memory_limit(void);

// What ulimit still lets it map, touched or not. UINT64_MAX if there is no limit.
uint64_t mappable_memory(void);

// The least limit on the groups that `membership` lists as /proc/self/cgroup does, or on their
// ancestors, where `root` is as /sys/fs/cgroup. UINT64_MAX if there is none.
uint64_t cgroup_memory_limit(const char *root, const char *membership);

// GLib ends the process where an allocation fails, as one does under `ulimit -v`. So before it
// takes memory whose size an input decides, this fails unless so much can be had, and some to
// spare. `what` follows "out of memory for".
kc_status require_memory(double bytes, const char *what, kc_error *error);

// About what a short text takes, with its places in an arena, a list and a table of names.
enum { NAME_BYTES = 128 };

// The same for containers that grow item by item, and may double at any step. Start from zeros.
typedef struct {
    size_t held, checked; // In bytes.
} Growth;

kc_status growth_add(Growth *growth, size_t bytes, const char *what, kc_error *error);

#endif
