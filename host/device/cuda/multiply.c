// Matrix products by cuBLAS, which is loaded at the first of them.
#include <cublas_v2.h>

#include "host/device/cuda/cuda.h"
#include "host/device/cuda/toolkit.h"

// With a workspace of ours, cuBLAS allocates nothing inside a recorded step.
enum { WORKSPACE_BYTES = 32 << 20 };

struct Blas {
    cublasHandle_t handle;
    void *workspace;
    TOOLKIT_MEMBER(cublasGetStatusString);
    TOOLKIT_MEMBER(cublasCreate);
    TOOLKIT_MEMBER(cublasDestroy);
    TOOLKIT_MEMBER(cublasSetStream);
    TOOLKIT_MEMBER(cublasSetWorkspace);
    TOOLKIT_MEMBER(cublasSgemm);
    TOOLKIT_MEMBER(cublasDgemm);
};

static kc_status check(const Blas *blas, cublasStatus_t result, kc_error *error) {
    if (result == CUBLAS_STATUS_SUCCESS)
        return KC_OK;
    return FAIL(error, KC_FAILED, "cuBLAS failed: %s", blas->cublasGetStatusString(result));
}

static kc_status blas_start(Cuda *cuda, kc_error *error) {
    Blas *blas = cuda->blas = g_new0(Blas, 1);
    const ToolkitLibrary library = {"cuBLAS", "nvidia-cublas", "cublas", "cublasLt"};
    const ToolkitFunction functions[] = {
        TOOLKIT_FUNCTION(blas, cublasGetStatusString), TOOLKIT_FUNCTION(blas, cublasCreate),
        TOOLKIT_FUNCTION(blas, cublasDestroy),         TOOLKIT_FUNCTION(blas, cublasSetStream),
        TOOLKIT_FUNCTION(blas, cublasSetWorkspace),    TOOLKIT_FUNCTION(blas, cublasSgemm),
        TOOLKIT_FUNCTION(blas, cublasDgemm),           {NULL, NULL},
    };
    TRY(toolkit_load(&library, functions, error));
    TRY(cuda->backend.allocate(&cuda->backend, WORKSPACE_BYTES, &blas->workspace, error));
    cublasHandle_t handle = NULL;
    TRY(check(blas, blas->cublasCreate(&handle), error));
    blas->handle = handle;
    // In this order: setting the stream discards the workspace.
    TRY(check(blas, blas->cublasSetStream(handle, cuda->stream), error));
    return check(blas, blas->cublasSetWorkspace(handle, blas->workspace, WORKSPACE_BYTES), error);
}

void blas_free(Cuda *cuda) {
    Blas *blas = cuda->blas;
    if (!blas)
        return;
    if (blas->handle)
        blas->cublasDestroy(blas->handle);
    cuda->backend.release(&cuda->backend, blas->workspace);
    g_free(blas);
}

// cuBLAS is column-major, so it sees each of our matrices transposed and is asked for c' = b' a'.
kc_status cuda_multiply(Backend *self, const MatrixProduct *p, kc_error *error) {
    IN_CONTEXT(self);
    Cuda *cuda = (Cuda *)self;
    if (!cuda->blas)
        TRY(blas_start(cuda, error));
    const Blas *blas = cuda->blas;
    const cublasOperation_t on_a = p->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t on_b = p->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N;
    // Even an empty matrix must have a positive stride.
    const int a_stride = MAX(p->a_stride, 1), b_stride = MAX(p->b_stride, 1);
    const cublasStatus_t result =
        p->is_float ? blas->cublasSgemm(blas->handle, on_b, on_a, p->columns, p->rows, p->depth,
                                        &(float){1}, p->b, b_stride, p->a, a_stride,
                                        &(float){(float)p->beta}, p->c, p->c_stride)
                    : blas->cublasDgemm(blas->handle, on_b, on_a, p->columns, p->rows, p->depth,
                                        &(double){1}, p->b, b_stride, p->a, a_stride, &p->beta,
                                        p->c, p->c_stride);
    return check(blas, result, error);
}
