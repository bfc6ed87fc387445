// Compiles only if the stand-in declares each function as the toolkit does.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#define USE_TOOLKIT_TYPES
#include "tests/stand_in/include/cublas_v2.h"
#include "tests/stand_in/include/cuda_runtime_api.h"
#include "tests/stand_in/include/nvrtc.h"

_Static_assert(NVRTC_SUCCESS == 0 && NVRTC_ERROR_INVALID_OPTION == 5 &&
                   NVRTC_ERROR_COMPILATION == 6,
               "the stand-in's nvrtcResult has other values");
