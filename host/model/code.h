// Generated code with the data that it reads: what the compiler hands to the samplers.
#ifndef KILOCHAIN_MODEL_CODE_H
#define KILOCHAIN_MODEL_CODE_H

#include "host/device/device.h"
#include "kernels/model/split.h"

typedef struct {
    const char *source; // Defines a function as kernels/model/model.h describes.
    const double *reals;
    const int32_t *ints;
    int64_t real_count, int_count;
    int64_t shared_slots;  // Of workspace, for the whole team.
    int64_t private_slots; // Of workspace, for each member.
    // To follow a complaint about that workspace: which loop needs most of it, or else "".
    const char *work_note;
    int cause_count;
    const char *const *causes; // Why a point may be rejected, with the line of the program.
    bool may_run_long;         // One call may, and so it returns early once the data's flag is set.
} ModelCode;

// Of the loop over rows that has the most products of data with vectors. All zero if none has any.
typedef struct {
    int64_t rows, width;     // The width is that of all its matrices together.
    double outer_operations; // In the rest of the log density, without its gradient.
} ProductSize;

typedef struct SplitDensity SplitDensity;

// A log density on the unconstrained scale.
typedef struct {
    int dimension;
    ModelCode solo; // For a team of 1.
    ModelCode team; // For any team. Its source is NULL where a team was not asked for.
    // Arithmetic operations in one gradient, and the part of them that a team shares out.
    double operations, shared_operations;
    ProductSize products;
    const SplitDensity *split; // If set, it is to be used in the place of the code above.
} Density;

typedef enum {
    PRODUCTS_FUSED,   // Left in the density's own code.
    PRODUCTS_CACHED,  // By kernels/model/split_cached.h.
    PRODUCTS_LIBRARY, // By device_multiply.
} ProductMethod;

typedef struct {
    ProductMethod method;
    int block_rows; // That the library takes at once, or 0 to have them chosen.
} ProductPlan;

// See kernels/model/split.h.
struct SplitDensity {
    ProductPlan plan;
    SplitLayout layout; // Its matrices are in the host's memory.
    Density outer;
    ModelCode rows;
    int cause_count;
    const char *const *causes; // Of both parts, which number them alike.
};

// Slots of workspace that one block needs.
static inline int64_t model_work_slots(const ModelCode *code, TileShape shape) {
    return code->shared_slots + shape.team * code->private_slots;
}

static inline ModelData model_upload(const ModelCode *code, Device *device, Arena *arena) {
    const ModelData data = {
        (double *)device_clone(device, arena, code->reals, code->real_count, sizeof(double)),
        (int32_t *)device_clone(device, arena, code->ints, code->int_count, sizeof(int32_t)),
        device_cancel_flag(device),
    };
    return data;
}

#endif
