#include "host/store/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/checksum.h"
#include "host/fit/move.h"
#include "host/formats/output_file.h"
#include "host/store/arviz.h"
#include "host/store/damage.h"
#include "host/store/files.h"

// Values that are moved at once. They stay in a CPU's cache from one step of the move to the next.
enum { PIECE_VALUES = 1 << 17 };
enum { LARGE_CHUNK_BYTES = 1 << 22 };

// Consecutive draws of one variable, within one chunk.
typedef struct {
    const Variable *variable;
    const ZarrArray *array;
    int first, count;
} Piece;

static const Variable *variable_at(const kc_fit *fit, guint index) {
    return fit->variables->pdata[index];
}

static int64_t draw_values(const Piece *piece) {
    return piece->variable->columns * piece->array->shape[0];
}

static size_t draw_bytes(const Piece *piece) {
    return draw_values(piece) * zarr_item_size(piece->array->type);
}

static off_t piece_offset(const Piece *piece) {
    return (off_t)(piece->first % piece->array->chunk[1] * draw_bytes(piece));
}

// An empty piece, just before this draw.
static Piece piece_before(const Chunks *chunks, guint variable, int draw) {
    return (Piece){variable_at(chunks->fit, variable), &chunks->arrays[variable], draw, 0};
}

// Moves on to the next piece, of at most this many draws. False if it would not begin before `end`.
static bool next_piece(Piece *piece, int most, int end) {
    const int64_t chunk_draws = piece->array->chunk[1];
    piece->first += piece->count;
    piece->count =
        (int)MIN(MIN(most, end - piece->first), chunk_draws - piece->first % chunk_draws);
    return piece->count > 0 && piece->variable->columns > 0;
}

static int draws_a_piece(const kc_fit *fit, int64_t values_a_draw) {
    enum { LEAST_RUN = 32 }; // With fewer, turning a wide variable waits for memory at each value.
    const int64_t values = MAX(PIECE_VALUES, LEAST_RUN * values_a_draw);
    return (int)MAX(MIN(values, fit_window_values(fit)) / MAX(values_a_draw, 1), 1);
}

static const char *piece_path(const Piece *piece, Arena *arena) {
    return zarr_chunk_path(piece->array, 0, piece->first / piece->array->chunk[1], arena);
}

static int open_piece(const Chunks *chunks, const Piece *piece, int flags) {
    g_autoptr(Arena) arena = arena_new();
    return openat(chunks->folder, piece_path(piece, arena), flags | O_CLOEXEC, 0666);
}

// Room for a piece, on the host and on the device.
typedef struct {
    double *host, *device;
} Buffer;

static kc_status buffer_new(const kc_fit *fit, int64_t values, Arena *arena, Buffer *buffer,
                            kc_error *error) {
    buffer->device = DEVICE_NEW(fit->device, arena, double, values);
    buffer->host = arena_adopt(arena, g_try_new(double, MAX(values, 1)), g_free);
    if (!buffer->host)
        return FAIL(error, KC_FAILED, "out of memory; take fewer chains");
    return device_finish(fit->device, error);
}

// --- Reading.

static kc_status fail_to_read(const Chunks *chunks, const Piece *piece, kc_error *error) {
    return FAIL(error, KC_BAD_INPUT, "cannot read %s in %s: %s", piece->array->path, chunks->name,
                g_strerror(errno));
}

// Reads the slab's columns, which are all the variable's own, as to[draw][column][chain].
static kc_status read_piece(const Chunks *chunks, const Piece *piece, Slab slab, double *to,
                            kc_error *error) {
    const int64_t chains = piece->array->shape[0], runs = piece->count * slab.columns;
    const size_t column_bytes = chains * zarr_item_size(piece->array->type);
    const int reads = slab.columns == piece->variable->columns ? 1 : piece->count;
    const size_t bytes = runs / reads * column_bytes;
    const size_t skipped = (slab.first_column - piece->variable->first_column) * column_bytes;
    g_auto(Descriptor) file = open_piece(chunks, piece, O_RDONLY);
    for (int i = 0; i < reads; i++)
        if (file < 0 || !read_at(file, (char *)to + i * bytes, bytes,
                                 piece_offset(piece) + (off_t)(i * draw_bytes(piece) + skipped)))
            return fail_to_read(chunks, piece, error);
    zarr_decode(piece->array->type, to, runs * chains);
    for (int64_t run = 0; run < runs && slab.chains < chains; run++)
        memmove(to + run * slab.chains, to + run * chains + slab.first_chain,
                slab.chains * sizeof *to);
    return KC_OK;
}

static kc_status read_variable(const Chunks *chunks, Piece piece, Slab slab, double *to,
                               int64_t stride, kc_error *error) {
    const kc_fit *fit = chunks->fit;
    g_autoptr(Arena) arena = arena_new();
    const int64_t values = slab.columns * fit->run.chains, width = slab.columns * slab.chains;
    const int most = MIN(draws_a_piece(fit, values), slab.draws);
    Buffer buffer;
    TRY(buffer_new(fit, most * values, arena, &buffer, error));
    while (next_piece(&piece, most, slab.first_draw + slab.draws)) {
        TRY(read_piece(chunks, &piece, slab, buffer.host, error));
        device_upload(fit->device, buffer.device, buffer.host, piece.count * width * sizeof *to);
        rows_to_columns(fit->device,
                        (TransposeArgs){to + (piece.first - slab.first_draw), buffer.device, NULL,
                                        stride, piece.count, .width = width});
    }
    return device_finish(fit->device, error);
}

static kc_status read_slab(const FitSource *source, Slab slab, double *to, int64_t stride,
                           kc_error *error) {
    const Chunks *chunks = (const Chunks *)source;
    const kc_fit *fit = chunks->fit;
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = variable_at(fit, i);
        Slab part = slab;
        part.first_column = MAX(slab.first_column, variable->first_column);
        part.columns =
            MIN(slab.first_column + slab.columns, variable->first_column + variable->columns) -
            part.first_column;
        if (part.columns > 0)
            TRY(read_variable(chunks, piece_before(chunks, i, slab.first_draw), part,
                              to + (part.first_column - slab.first_column) * slab.chains * stride,
                              stride, error));
    }
    return KC_OK;
}

static kc_status verify(const Chunks *chunks, Piece piece, uint32_t expected, kc_error *error) {
    enum { BYTES = 1 << 18 };
    g_autofree char *bytes = g_malloc(BYTES);
    uint32_t checksum = 0;
    while (next_piece(&piece, G_MAXINT, chunks->draws)) {
        g_autoptr(Arena) arena = arena_new();
        TRY(check_chunk_size(chunks->name, piece_path(&piece, arena), zarr_chunk_bytes(piece.array),
                             error));
        g_auto(Descriptor) file = open_piece(chunks, &piece, O_RDONLY);
        const size_t end = piece.count * draw_bytes(&piece);
        for (size_t done = 0; done < end; done += BYTES) {
            const size_t count = MIN(BYTES, end - done);
            if (file < 0 || !read_at(file, bytes, count, (off_t)done))
                return fail_to_read(chunks, &piece, error);
            checksum = checksum_add(checksum, bytes, count);
        }
    }
    return checksum == expected ? KC_OK : fail_as_changed(chunks->name, piece.array, error);
}

// --- Opening.

bool chunks_are_at(const kc_fit *fit, const char *path) {
    struct stat ours, there;
    return fit->source && fit->source->read == read_slab &&
           fstat(((const Chunks *)fit->source)->folder, &ours) == 0 && stat(path, &there) == 0 &&
           ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

static void close_folder(void *chunks) { close(((Chunks *)chunks)->folder); }

static kc_status chunks_new(const char *path, const kc_fit *fit, int expected_draws,
                            Chunks **result, kc_error *error) {
    Chunks *chunks = *result = ARENA_NEW(fit->arena, Chunks, 1);
    *chunks = (Chunks){
        .source = {read_slab},
        .fit = fit,
        .name = arena_printf(fit->arena, "%s", path),
        .arrays = fit_arrays(fit, expected_draws, fit->arena),
        .stored = ARENA_NEW(fit->arena, StoredVariable, fit->variables->len),
        .folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
    };
    if (chunks->folder < 0)
        return FAIL(error, KC_FAILED, "cannot open %s: %s", path, g_strerror(errno));
    arena_adopt(fit->arena, chunks, close_folder);
    return KC_OK;
}

kc_status chunks_create(const char *path, const kc_fit *fit, int expected_draws, Chunks **result,
                        kc_error *error) {
    TRY(chunks_new(path, fit, expected_draws, result, error));
    Chunks *chunks = *result;
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = variable_at(fit, i);
        if (!is_storable_name(variable->info.name))
            return FAIL(error, KC_BAD_INPUT,
                        "cannot store %s: its name must be an identifier of at most %d characters",
                        variable->info.name, MAX_STORED_NAME);
        if (!make_folder_at(chunks->folder, GROUP_NAMES[variable_group(variable)]) ||
            !make_folder_at(chunks->folder, chunks->arrays[i].path))
            return fail_to_write(path, error);
        chunks->stored[i].chunk_draws = (int)chunks->arrays[i].chunk[1];
    }
    return KC_OK;
}

kc_status chunks_open(const char *path, const kc_fit *fit, const StoredVariable *stored,
                      Chunks **result, kc_error *error) {
    TRY(chunks_new(path, fit, 0, result, error));
    Chunks *chunks = *result;
    chunks->draws = chunks->flushed = fit->run.draws;
    for (guint i = 0; i < fit->variables->len; i++) {
        chunks->stored[i] = stored[i];
        chunks->arrays[i].chunk[1] = stored[i].chunk_draws;
        TRY(verify(chunks, piece_before(chunks, i, 0), stored[i].checksum, error));
    }
    return KC_OK;
}

// --- Writing.

static int start_flushing(int file) {
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE); // Only a hint.
    return 0;
}

static bool write_piece(const Chunks *chunks, const Piece *piece, const void *bytes) {
    const off_t offset = piece_offset(piece), whole = (off_t)zarr_chunk_bytes(piece->array);
    const size_t count = piece->count * draw_bytes(piece);
    g_auto(Descriptor) file = open_piece(chunks, piece, O_WRONLY | O_CREAT);
    // Zarr pads a chunk to its full size. A hole takes no disk.
    if (file < 0 || (offset == 0 && ftruncate(file, whole) != 0) ||
        !write_at(file, bytes, count, offset))
        return false;
    // The disk starts on a large chunk now, so that a checkpoint has little to wait for.
    if (offset + (off_t)count == whole && whole >= LARGE_CHUNK_BYTES)
        start_flushing(file);
    return close(g_steal_fd(&file)) == 0;
}

static kc_status append_piece(const Chunks *chunks, const Piece *piece, Buffer buffer,
                              StoredVariable *stored, kc_error *error) {
    const kc_fit *fit = chunks->fit;
    g_autoptr(Arena) arena = arena_new();
    const Slab slab = {piece->variable->first_column,
                       piece->variable->columns,
                       0,
                       fit->run.chains,
                       piece->first,
                       piece->count};
    const int64_t values = piece->count * draw_values(piece);
    const double *columns = NULL;
    int64_t stride = 0;
    TRY(fit_runs(fit, slab, arena, &columns, &stride, error));
    columns_to_rows(fit->device, (TransposeArgs){(double *)columns, buffer.device, NULL, stride,
                                                 piece->count, .width = draw_values(piece)});
    TRY(device_download(fit->device, buffer.host, buffer.device, values * sizeof(double), error));
    stored->has_gaps |= zarr_encode(piece->array->type, buffer.host, values);
    stored->checksum =
        checksum_add(stored->checksum, buffer.host, piece->count * draw_bytes(piece));
    return write_piece(chunks, piece, buffer.host) ? KC_OK : fail_to_write(chunks->name, error);
}

kc_status chunks_append(Chunks *chunks, kc_error *error) {
    const kc_fit *fit = chunks->fit;
    const int end = fit->run.draws;
    for (guint i = 0; i < fit->variables->len && chunks->draws < end; i++) {
        g_autoptr(Arena) arena = arena_new();
        Piece piece = piece_before(chunks, i, chunks->draws);
        const int most = MIN(draws_a_piece(fit, draw_values(&piece)), end - chunks->draws);
        Buffer buffer;
        TRY(buffer_new(fit, most * draw_values(&piece), arena, &buffer, error));
        while (next_piece(&piece, most, end))
            TRY(append_piece(chunks, &piece, buffer, &chunks->stored[i], error));
    }
    chunks->draws = end;
    return KC_OK;
}

static bool for_unflushed(const Chunks *chunks, int (*act)(int file)) {
    for (guint i = 0; i < chunks->fit->variables->len; i++) {
        Piece piece = piece_before(chunks, i, chunks->flushed);
        while (next_piece(&piece, G_MAXINT, chunks->draws)) {
            g_auto(Descriptor) file = open_piece(chunks, &piece, O_WRONLY);
            if (file < 0 || act(file) != 0)
                return false;
        }
    }
    return true;
}

kc_status chunks_flush(Chunks *chunks, kc_error *error) {
    // All are started first, so that the disk is waited for once and not for each.
    if (!for_unflushed(chunks, start_flushing) || !for_unflushed(chunks, fdatasync))
        return fail_to_write(chunks->name, error);
    chunks->flushed = chunks->draws;
    return KC_OK;
}

void chunks_rewind(Chunks *chunks) {
    const kc_fit *fit = chunks->fit;
    chunks->draws = chunks->flushed = 0;
    for (guint i = 0; i < fit->variables->len; i++)
        chunks->stored[i] = (StoredVariable){.chunk_draws = chunks->stored[i].chunk_draws};
}
