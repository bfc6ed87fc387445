#include "host/store/writer.h"

#include <fcntl.h>

#include "host/base/checksum.h"
#include "host/fit/move.h"
#include "host/formats/output_file.h"
#include "host/store/files.h"
#include "host/store/pieces.h"

enum {
    BATCH_VALUES = 1 << 21, // Room for all that a run usually brings at once.
    LARGE_CHUNK_BYTES = 1 << 22,
};

typedef struct {
    GArray *pieces;
    double *values; // [room]: those of each piece in turn, as [draw][column][chain].
    int64_t used, room;
} Batch;

struct Writer {
    Chunks *chunks;
    int flushed;    // The draws that a power cut would spare.
    double *turned; // [turned_room], on the device: the piece in hand.
    int64_t turned_room;
    Arena *turned_arena;
    Batch filling;
    GThread *thread; // Until it is joined, it alone touches what follows, and chunks->stored.
    Batch leaving;
    kc_error failure;
};

// --- On the writer's thread.

static int start_flushing(int file) {
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE); // Only a hint.
    return 0;
}

static kc_status write_piece(const Chunks *chunks, const Piece *piece, double *values,
                             kc_error *error) {
    const off_t offset = piece_offset(piece), whole = (off_t)zarr_chunk_bytes(piece->array);
    const size_t bytes = piece->count * piece_draw_bytes(piece);
    StoredVariable *stored = &chunks->stored[piece->array - chunks->arrays];
    stored->has_gaps |=
        zarr_encode(piece->array->type, values, piece->count * piece_draw_values(piece));
    stored->checksum = checksum_add(stored->checksum, values, bytes);
    g_auto(Descriptor) file = piece_open(chunks, piece, O_WRONLY | O_CREAT);
    // Zarr pads a chunk to its full size. A hole takes no disk.
    if (file < 0 || (offset == 0 && ftruncate(file, whole) != 0) ||
        !write_at(file, values, bytes, offset))
        return fail_to_write(chunks->name, error);
    // The disk starts on a large chunk now, so that a checkpoint has little to wait for.
    if (offset + (off_t)bytes == whole && whole >= LARGE_CHUNK_BYTES)
        start_flushing(file);
    return close(g_steal_fd(&file)) == 0 ? KC_OK : fail_to_write(chunks->name, error);
}

static void *write_batch(void *context) {
    Writer *writer = context;
    const Batch *batch = &writer->leaving;
    double *values = batch->values;
    for (guint i = 0; i < batch->pieces->len && writer->failure.status == KC_OK; i++) {
        const Piece *piece = &g_array_index(batch->pieces, Piece, i);
        write_piece(writer->chunks, piece, values, &writer->failure);
        values += piece->count * piece_draw_values(piece);
    }
    return NULL;
}

// --- On the caller's.

static void join(Writer *writer) {
    if (writer->thread)
        g_thread_join(g_steal_pointer(&writer->thread));
}

static void writer_end(void *context) {
    Writer *writer = context;
    join(writer);
    writer->chunks->writer = NULL;
    arena_free(writer->turned_arena);
    g_free(writer->filling.values);
    g_free(writer->leaving.values);
}

Writer *writer_new(Chunks *chunks, Arena *arena) {
    Writer *writer = chunks->writer = ARENA_NEW(arena, Writer, 1);
    *writer = (Writer){chunks, chunks->draws, .filling.pieces = arena_array(arena, sizeof(Piece)),
                       .leaving.pieces = arena_array(arena, sizeof(Piece))};
    return arena_adopt(arena, writer, writer_end);
}

kc_status writer_wait(Writer *writer, kc_error *error) {
    join(writer);
    if (writer->failure.status != KC_OK)
        *error = writer->failure;
    return writer->failure.status;
}

static kc_status send_batch(Writer *writer, kc_error *error) {
    if (writer->filling.used == 0)
        return KC_OK;
    TRY(writer_wait(writer, error));
    const Batch written = writer->leaving;
    writer->leaving = writer->filling;
    writer->filling =
        (Batch){g_array_set_size(written.pieces, 0), written.values, .room = written.room};
    writer->thread = g_thread_try_new("kilochain store", write_batch, writer, NULL);
    if (!writer->thread) // As under a tight ulimit.
        write_batch(writer);
    return KC_OK;
}

// `wanted` is what the batch would best hold.
static kc_status make_room(Writer *writer, int64_t values, int64_t wanted, kc_error *error) {
    Batch *batch = &writer->filling;
    if (batch->used + values > batch->room)
        TRY(send_batch(writer, error));
    if (batch->used > 0 || batch->room >= MAX(values, wanted))
        return KC_OK;
    g_free(batch->values);
    batch->values = g_try_new(double, MAX(values, wanted));
    batch->room = batch->values ? MAX(values, wanted) : 0;
    return batch->values ? KC_OK : FAIL(error, KC_FAILED, "out of memory; take fewer chains");
}

// It is kept, since fresh memory costs as much to get as to fill.
static double *room_to_turn(Writer *writer, int64_t values) {
    if (values > writer->turned_room) {
        arena_free(writer->turned_arena);
        writer->turned_arena = arena_new();
        writer->turned =
            DEVICE_NEW(writer->chunks->fit->device, writer->turned_arena, double, values);
        writer->turned_room = values;
    }
    return writer->turned;
}

static kc_status take_piece(Writer *writer, Piece piece, kc_error *error) {
    const kc_fit *fit = writer->chunks->fit;
    Batch *batch = &writer->filling;
    g_autoptr(Arena) arena = arena_new();
    const Slab slab = {piece.variable->first_column, piece.variable->columns,
                       .chains = fit->run.chains, .first_draw = piece.first, .draws = piece.count};
    const int64_t width = piece_draw_values(&piece), values = piece.count * width;
    double *turned = room_to_turn(writer, values);
    const double *columns = NULL;
    int64_t stride = 0;
    TRY(fit_runs(fit, slab, arena, &columns, &stride, error));
    columns_to_rows(fit->device, (TransposeArgs){(double *)columns, turned, NULL, stride,
                                                 piece.count, .width = width});
    TRY(device_download(fit->device, batch->values + batch->used, turned, values * sizeof(double),
                        error));
    g_array_append_val(batch->pieces, piece);
    batch->used += values;
    return KC_OK;
}

static kc_status take_variable(Writer *writer, guint variable, kc_error *error) {
    const Chunks *chunks = writer->chunks;
    const kc_fit *fit = chunks->fit;
    const int end = fit->run.draws, fresh = end - chunks->draws;
    const int64_t wanted =
        MIN(fresh * fit->columns * fit->run.chains, MIN(BATCH_VALUES, fit_window_values(fit) / 2));
    Piece piece = piece_before(chunks, variable, chunks->draws);
    const int64_t width = piece_draw_values(&piece);
    const int most = piece_most_draws(fit, width);
    while (piece_advance(&piece, most, end)) {
        TRY(make_room(writer, piece.count * width, wanted, error));
        TRY(take_piece(writer, piece, error));
    }
    return KC_OK;
}

kc_status writer_append(Writer *writer, kc_error *error) {
    Chunks *chunks = writer->chunks;
    const kc_fit *fit = chunks->fit;
    for (guint i = 0; i < fit->variables->len && chunks->draws < fit->run.draws; i++)
        TRY(take_variable(writer, i, error));
    TRY(send_batch(writer, error));
    chunks->draws = fit->run.draws;
    return KC_OK;
}

static bool for_unflushed(const Writer *writer, int (*act)(int file)) {
    const Chunks *chunks = writer->chunks;
    for (guint i = 0; i < chunks->fit->variables->len; i++) {
        Piece piece = piece_before(chunks, i, writer->flushed);
        while (piece_advance(&piece, G_MAXINT, chunks->draws)) {
            g_auto(Descriptor) file = piece_open(chunks, &piece, O_WRONLY);
            if (file < 0 || act(file) != 0)
                return false;
        }
    }
    return true;
}

kc_status writer_flush(Writer *writer, kc_error *error) {
    TRY(writer_wait(writer, error));
    // All are started first, so that the disk is waited for once and not for each.
    if (!for_unflushed(writer, start_flushing) || !for_unflushed(writer, fdatasync))
        return fail_to_write(writer->chunks->name, error);
    writer->flushed = writer->chunks->draws;
    return KC_OK;
}

void writer_rewind(Writer *writer) {
    Chunks *chunks = writer->chunks;
    join(writer);
    chunks->draws = writer->flushed = 0;
    for (guint i = 0; i < chunks->fit->variables->len; i++)
        chunks->stored[i] = (StoredVariable){.chunk_draws = chunks->stored[i].chunk_draws};
}
