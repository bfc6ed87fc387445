#include "host/store/pieces.h"

#include <fcntl.h>

enum {
    USUAL_VALUES = 1 << 17, // They stay in a CPU's cache from one step of the move to the next.
    LEAST_DRAWS = 32,       // With fewer, turning a wide variable waits for memory at each value.
};

Piece piece_before(const Chunks *chunks, guint variable, int draw) {
    return (Piece){chunks->fit->variables->pdata[variable], &chunks->arrays[variable], draw, 0};
}

bool piece_advance(Piece *piece, int most, int end) {
    const int64_t chunk_draws = piece->array->chunk[1];
    piece->first += piece->count;
    piece->count =
        (int)MIN(MIN(most, end - piece->first), chunk_draws - piece->first % chunk_draws);
    return piece->count > 0 && piece->variable->columns > 0;
}

int piece_most_draws(const kc_fit *fit, int64_t values_a_draw) {
    const int64_t values = MAX(USUAL_VALUES, LEAST_DRAWS * values_a_draw);
    return (int)MAX(MIN(values, fit_window_values(fit)) / MAX(values_a_draw, 1), 1);
}

int64_t piece_draw_values(const Piece *piece) {
    return piece->variable->columns * piece->array->shape[0];
}

size_t piece_draw_bytes(const Piece *piece) {
    return piece_draw_values(piece) * zarr_item_size(piece->array->type);
}

const char *piece_path(const Piece *piece, Arena *arena) {
    return zarr_chunk_path(piece->array, 0, piece->first / piece->array->chunk[1], arena);
}

int piece_open(const Chunks *chunks, const Piece *piece, int flags) {
    g_autoptr(Arena) arena = arena_new();
    return openat(chunks->folder, piece_path(piece, arena), flags | O_CLOEXEC, 0666);
}

off_t piece_offset(const Piece *piece) {
    return (off_t)(piece->first % piece->array->chunk[1] * piece_draw_bytes(piece));
}
