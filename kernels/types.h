// Fixed-width types for kernels and for the argument structures that they share with the host.
#ifndef KILOCHAIN_KERNELS_TYPES_H
#define KILOCHAIN_KERNELS_TYPES_H

#ifdef __CUDACC_RTC__ // NVRTC has no standard headers.
typedef unsigned char uint8_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#else
#include <stdbool.h>
#include <stdint.h>
#endif

#endif
