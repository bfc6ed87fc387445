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
#include "host/store/pieces.h"
#include "host/store/writer.h"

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
    g_auto(Descriptor) file = piece_open(chunks, piece, O_RDONLY);
    for (int i = 0; i < reads; i++)
        if (file < 0 ||
            !read_at(file, (char *)to + i * bytes, bytes,
                     piece_offset(piece) + (off_t)(i * piece_draw_bytes(piece) + skipped)))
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
    const int most = MIN(piece_most_draws(fit, values), slab.draws);
    double *on_device = DEVICE_NEW(fit->device, arena, double, most *values);
    g_autofree double *on_host = g_try_new(double, MAX(most * values, 1));
    if (!on_host)
        return FAIL(error, KC_FAILED, "out of memory; take fewer chains");
    while (piece_advance(&piece, most, slab.first_draw + slab.draws)) {
        TRY(read_piece(chunks, &piece, slab, on_host, error));
        device_upload(fit->device, on_device, on_host, piece.count * width * sizeof *to);
        rows_to_columns(fit->device,
                        (TransposeArgs){to + (piece.first - slab.first_draw), on_device, NULL,
                                        stride, piece.count, .width = width});
    }
    return device_finish(fit->device, error);
}

static kc_status read_slab(const FitSource *source, Slab slab, double *to, int64_t stride,
                           kc_error *error) {
    const Chunks *chunks = (const Chunks *)source;
    const kc_fit *fit = chunks->fit;
    if (chunks->writer)
        TRY(writer_wait(chunks->writer, error));
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = fit->variables->pdata[i];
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
    while (piece_advance(&piece, G_MAXINT, chunks->draws)) {
        g_autoptr(Arena) arena = arena_new();
        TRY(check_chunk_size(chunks->name, piece_path(&piece, arena), zarr_chunk_bytes(piece.array),
                             error));
        g_auto(Descriptor) file = piece_open(chunks, &piece, O_RDONLY);
        const size_t end = piece.count * piece_draw_bytes(&piece);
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
        const Variable *variable = fit->variables->pdata[i];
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
    chunks->draws = fit->run.draws;
    for (guint i = 0; i < fit->variables->len; i++) {
        chunks->stored[i] = stored[i];
        chunks->arrays[i].chunk[1] = stored[i].chunk_draws;
        TRY(verify(chunks, piece_before(chunks, i, 0), stored[i].checksum, error));
    }
    return KC_OK;
}
