// The stand-in's cuBLAS and CUB: their rules for arguments, and plain loops.
#include <cublas_v2.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "host/device/cuda/radix.h"
#include "tests/stand_in/runtime/runtime.h"

using namespace stand_in;

struct cublasContext {
    cudaStream_t stream = nullptr;
    bool has_workspace = false;
};

namespace {

cublasStatus_t blas_call(const std::function<void()> &body) {
    return api_call(body) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

// A column-major matrix, with the size that it has after its operation.
template <typename T> struct Matrix {
    const char *name;
    T *values;
    cublasOperation_t operation;
    int rows, columns, stride;

    T &at(size_t i, size_t j) const {
        return operation == CUBLAS_OP_T ? values[j + i * stride] : values[i + j * stride];
    }

    void check() const {
        const int stored_rows = operation == CUBLAS_OP_T ? columns : rows;
        if (rows < 0 || columns < 0 || stride < std::max(stored_rows, 1))
            fail(cudaErrorInvalidValue, format("%s is %d x %d with a leading dimension of %d", name,
                                               rows, columns, stride));
        if (uintptr_t(values) % sizeof(T) != 0)
            fail(cudaErrorInvalidValue, format("%s is misaligned", name));
        if (rows > 0 && columns > 0)
            require_device_memory(values, (&at(rows - 1, columns - 1) + 1 - values) * sizeof(T),
                                  name);
    }
};

template <typename T>
void multiply(T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
    for (int j = 0; j < c.columns; j++)
        for (int i = 0; i < c.rows; i++) {
            T sum = 0;
            for (int l = 0; l < a.columns; l++)
                sum += a.at(i, l) * b.at(l, j);
            c.at(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c.at(i, j));
        }
}

template <typename T>
cublasStatus_t gemm(cublasHandle_t handle, T alpha, Matrix<const T> a, Matrix<const T> b, T beta,
                    Matrix<T> c) {
    return blas_call([&] {
        a.check();
        b.check();
        c.check();
        if (c.values == a.values || c.values == b.values)
            fail(cudaErrorInvalidValue, "a product overwrites one of its factors");
        if (!handle->has_workspace)
            forbid_while_recording("let cuBLAS allocate a workspace");
        enqueue(handle->stream, [=] { multiply(alpha, a, b, beta, c); });
    });
}

// A radix sort's order: by the bits, with the two zeros equal, and so NaNs at the end of their
// sign.
uint64_t radix_key(double key) {
    key = key == 0 ? 0 : key;
    uint64_t bits = 0;
    std::memcpy(&bits, &key, sizeof bits);
    return bits >> 63 ? ~bits : bits | uint64_t{1} << 63;
}

void sort_rows(const RadixSort &sort) {
    for (size_t start = 0; start < size_t(sort.rows) * sort.length; start += sort.length) {
        const double *keys = sort.keys + start;
        uint32_t *order = sort.order + start;
        std::iota(order, order + sort.length, 0);
        std::stable_sort(order, order + sort.length, [&](uint32_t a, uint32_t b) {
            return radix_key(keys[a]) < radix_key(keys[b]);
        });
        std::transform(order, order + sort.length, sort.sorted + start,
                       [&](uint32_t position) { return keys[position]; });
    }
}

} // namespace

const char *cublasGetStatusString(cublasStatus_t) { return cudaGetErrorString(cudaSuccess); }

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    return blas_call([&] {
        forbid_while_recording("create a cuBLAS handle");
        *handle = new cublasContext;
    });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    *handle = {stream, false};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    return blas_call([&] {
        require_device_memory(workspace, bytes, "the workspace");
        if (uintptr_t(workspace) % 256 != 0)
            fail(cudaErrorInvalidValue, "the workspace is not aligned to 256 bytes");
        handle->has_workspace = true;
    });
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                           int m, int n, int k, const float *alpha, const float *a, int lda,
                           const float *b, int ldb, const float *beta, float *c, int ldc) {
    return gemm<float>(handle, *alpha, {"A", a, on_a, m, k, lda}, {"B", b, on_b, k, n, ldb}, *beta,
                       {"C", c, CUBLAS_OP_N, m, n, ldc});
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                           int m, int n, int k, const double *alpha, const double *a, int lda,
                           const double *b, int ldb, const double *beta, double *c, int ldc) {
    return gemm<double>(handle, *alpha, {"A", a, on_a, m, k, lda}, {"B", b, on_b, k, n, ldb}, *beta,
                        {"C", c, CUBLAS_OP_N, m, n, ldc});
}

cudaError_t radix_sort(const RadixSort *sort, void *scratch, size_t *scratch_bytes,
                       cudaStream_t stream) {
    return api_call([&] {
        const size_t count = size_t(sort->rows) * sort->length, bytes = count * sizeof(double);
        const bool is_on_chip = sort->method == RADIX_ON_CHIP;
        if (count == 0 || count > INT32_MAX || (is_on_chip && sort->length > RADIX_ON_CHIP_LENGTH))
            fail(cudaErrorInvalidValue, "the batch does not suit its method");
        *scratch_bytes = is_on_chip ? 1 : bytes; // It grows with the batch, as CUB's does.
        if (!scratch)
            return;
        require_device_memory(scratch, *scratch_bytes, "the scratch memory");
        require_device_memory(sort->keys, bytes, "`keys`");
        require_device_memory(sort->sorted, bytes, "`sorted`");
        require_device_memory(sort->order, count * sizeof(uint32_t), "`order`");
        require_apart(sort->keys, bytes, sort->sorted, bytes, "`keys` and `sorted`");
        enqueue(stream, [batch = *sort] { sort_rows(batch); });
    });
}
