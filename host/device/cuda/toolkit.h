// Finding and loading the parts of the CUDA toolkit that are used at run time.
//
// They are sought under $CUDA_HOME and $CUDA_PATH, in NVIDIA's Python wheels beside our own, in the
// toolkit of the build, /usr/local/cuda, a conda environment and other wheels, and libraries then
// on the loader's path.
#ifndef KILOCHAIN_DEVICE_CUDA_TOOLKIT_H
#define KILOCHAIN_DEVICE_CUDA_TOOLKIT_H

#include "host/base/error.h"

// The folder that holds this header, or NULL.
char *toolkit_include_folder(const char *header);

typedef struct {
    const char *name;
    void *pointer; // To the function pointer that receives it.
} ToolkitFunction;

// A structure of functions has a member named as each; the header may rename both, with a macro.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration.
#define TOOLKIT_MEMBER(function) __typeof__(function) *(function)
#define TOOLKIT_FUNCTION(structure, function)                                                      \
    { G_STRINGIFY(function), &(structure)->function }

typedef struct {
    const char *title, *wheel; // For messages.
    const char *stem;          // The file is lib<stem>.so.<major version>.
    const char *companion;     // The stem of a library beside it, which it loads by bare name.
} ToolkitLibrary;

// Loads the library for good, and fills in the functions, whose list ends with a NULL name.
kc_status toolkit_load(const ToolkitLibrary *library, const ToolkitFunction *functions,
                       kc_error *error);

#endif
