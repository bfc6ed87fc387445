// Matrix products on OpenBLAS, which is loaded on first use and kept to one thread. OpenMP threads
// take tiles that the shape alone decides, so the result does not depend on how many there are.
#include <cblas.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "host/base/memory.h"
#include "host/base/rounding.h"
#include "host/device/cpu/cpu.h"

#define LIBRARY "libopenblas.so.0"

// In multiply-adds. Small tiles spend their time packing operands, so only the first cut is eager.
static const double FIRST_CUT_WORK = 1 << 18, LATER_CUT_WORK = 1 << 24;
enum { TILE_STEP = 16 };

typedef struct {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    char failure[256];

    // Where another part of the process uses the library too, as NumPy may:
    bool is_shared;
    int (*get_threads)(void);
    void (*set_threads)(int);
    GMutex lock; // Guards what follows.
    int users, their_threads;
} Blas;

static void *open_on_one_thread(void) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return NULL;
    ((void (*)(int))dlsym(library, "openblas_set_num_threads"))(1);
    // Its idle workers would spin beside ours. Builds without threads lack this function.
    int (*end_workers)(void) = (int (*)(void))dlsym(library, "blas_thread_shutdown_");
    if (end_workers)
        end_workers();
    return library;
}

// On a processor newer than itself OpenBLAS falls back to SSE3, at a fifth of the speed. Returns
// the name of the kernels that it should have chosen, or NULL where it chose well.
static const char *better_kernels(void *library) {
    const char *chosen = ((char *(*)(void))dlsym(library, "openblas_get_corename"))();
    const int lanes = cpu_instruction_set()->lanes;
    if (strcmp(chosen, "Prescott") != 0 || lanes < 4 || g_getenv("OPENBLAS_CORETYPE"))
        return NULL;
    return lanes == 4 ? "Haswell" : "SkylakeX";
}

// OpenBLAS can be told only through the environment, as it loads. setenv might free the list while
// another thread of the program reads it, so a longer list stands in for it, and is never freed.
static void *open_with_kernels(const char *kernels) {
    static char **stand_in;
    char **own = environ;
    stand_in = g_environ_setenv(g_get_environ(), "OPENBLAS_CORETYPE", kernels, TRUE);
    g_atomic_pointer_set(&environ, stand_in);
    void *library = open_on_one_thread();
    g_atomic_pointer_compare_and_exchange(&environ, stand_in, own);
    return library;
}

static void *open_for_ourselves(void) {
    void *library = open_on_one_thread();
    const char *kernels = library ? better_kernels(library) : NULL;
    if (!kernels)
        return library;
    dlclose(library);
    return open_with_kernels(kernels);
}

static void *load_blas(void *pointer) {
    Blas *blas = pointer;
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    blas->is_shared = library != NULL;
    library = library ? library : open_for_ourselves();
    if (library) {
        blas->get_threads = (int (*)(void))dlsym(library, "openblas_get_num_threads");
        blas->set_threads = (void (*)(int))dlsym(library, "openblas_set_num_threads");
        blas->sgemm = (__typeof__(cblas_sgemm) *)dlsym(library, "cblas_sgemm");
        blas->dgemm = (__typeof__(cblas_dgemm) *)dlsym(library, "cblas_dgemm");
    } else {
        g_strlcpy(blas->failure, dlerror(), sizeof blas->failure);
    }
    return blas;
}

// A shared library has one thread only while a product of ours is under way.
static void count_users(Blas *blas, int change) {
    if (!blas->is_shared)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&blas->lock);
    if (blas->users == 0)
        blas->their_threads = blas->get_threads();
    blas->users += change;
    blas->set_threads(blas->users > 0 ? 1 : blas->their_threads);
}

typedef struct {
    int rows, columns;
} Tile;

// Halves the longer side while the tile holds enough work.
static Tile choose_tile(const MatrixProduct *product) {
    Tile tile = {product->rows, product->columns};
    double enough = FIRST_CUT_WORK;
    while ((double)tile.rows * tile.columns * product->depth >= enough) {
        int *side = tile.rows > tile.columns ? &tile.rows : &tile.columns;
        if (*side < 2 * TILE_STEP)
            break;
        *side = (int)divide_up(*side / 2, TILE_STEP) * TILE_STEP + *side % 2;
        enough = LATER_CUT_WORK;
    }
    return tile;
}

typedef struct {
    const Blas *blas;
    const MatrixProduct *product;
    Tile tile;
    int64_t across; // Tiles in a row.
} Tiling;

static void multiply_tile(const void *args, int64_t number) {
    const Tiling *tiling = args;
    const Blas *blas = tiling->blas;
    const MatrixProduct *p = tiling->product;
    const Tile tile = tiling->tile;
    const int64_t row = number / tiling->across * tile.rows;
    const int64_t column = number % tiling->across * tile.columns;
    const int rows = MIN(tile.rows, p->rows - row);
    const int columns = MIN(tile.columns, p->columns - column);
    const int64_t a = p->transpose_a ? row : row * p->a_stride;
    const int64_t b = p->transpose_b ? column * p->b_stride : column;
    const int64_t c = row * p->c_stride + column;
    const CBLAS_TRANSPOSE a_form = p->transpose_a ? CblasTrans : CblasNoTrans;
    const CBLAS_TRANSPOSE b_form = p->transpose_b ? CblasTrans : CblasNoTrans;
    if (p->is_float)
        blas->sgemm(CblasRowMajor, a_form, b_form, rows, columns, p->depth, 1,
                    (const float *)p->a + a, p->a_stride, (const float *)p->b + b, p->b_stride,
                    (float)p->beta, (float *)p->c + c, p->c_stride);
    else
        blas->dgemm(CblasRowMajor, a_form, b_form, rows, columns, p->depth, 1,
                    (const double *)p->a + a, p->a_stride, (const double *)p->b + b, p->b_stride,
                    p->beta, (double *)p->c + c, p->c_stride);
}

// OpenBLAS maps a buffer for each thread that calls it, and tries for ever if that fails. It keeps
// them, so only more threads than before need a check.
static kc_status check_buffers(int threads, kc_error *error) {
    enum { MEGABYTES_A_THREAD = 210 }; // With its stack and its heap. The buffer is 128 MiB.
    static int checked;
    const int added = threads - g_atomic_int_get(&checked);
    if (added <= 0)
        return KC_OK;
    if (mappable_memory() / 1000000 < (uint64_t)added * MEGABYTES_A_THREAD)
        return FAIL(error, KC_FAILED,
                    "out of memory: OpenBLAS needs %d MB of address space for each thread; raise "
                    "ulimit -v, or take fewer --threads",
                    MEGABYTES_A_THREAD);
    g_atomic_int_set(&checked, threads);
    return KC_OK;
}

kc_status cpu_multiply(Backend *self, const MatrixProduct *product, kc_error *error) {
    static GOnce once = G_ONCE_INIT;
    static Blas blas;
    g_once(&once, load_blas, &blas);
    if (!blas.sgemm)
        return FAIL(error, KC_FAILED, "cannot load OpenBLAS: %s", blas.failure);

    const Tile tile = choose_tile(product);
    const Tiling tiling = {&blas, product, tile, divide_up(product->columns, tile.columns)};
    const int64_t tiles = tiling.across * divide_up(product->rows, tile.rows);
    TRY(check_buffers((int)MIN(tiles, self->traits.info.processors), error));
    count_users(&blas, 1);
    cpu_for_blocks(self, tiles, multiply_tile, &tiling);
    count_users(&blas, -1);
    return KC_OK;
}
