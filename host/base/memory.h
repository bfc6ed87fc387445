// How much memory there is.
#ifndef KILOCHAIN_BASE_MEMORY_H
#define KILOCHAIN_BASE_MEMORY_H

#include <stdint.h>

// What this process may use: the machine's memory, within the limits of its control groups and of
// ulimit.
uint64_t memory_limit(void);

// The least limit on the groups that `membership` lists as /proc/self/cgroup does, or on their
// ancestors, where `root` is as /sys/fs/cgroup. UINT64_MAX if there is none.
uint64_t cgroup_memory_limit(const char *root, const char *membership);

#endif
