// Pieces: the units in which draws move to and from the files of chunks.h.
#ifndef KILOCHAIN_STORE_PIECES_H
#define KILOCHAIN_STORE_PIECES_H

#include "host/store/chunks.h"

// Consecutive draws of one variable, within one chunk.
typedef struct {
    const Variable *variable;
    const ZarrArray *array;
    int first, count;
} Piece;

// An empty piece, just before this draw.
Piece piece_before(const Chunks *chunks, guint variable, int draw);

// Moves on to the next piece, of at most this many draws. False if it would not begin before `end`.
bool piece_advance(Piece *piece, int most, int end);

// The most draws that are best moved at once.
int piece_most_draws(const kc_fit *fit, int64_t values_a_draw);

// One draw of all its chains.
int64_t piece_draw_values(const Piece *piece);
size_t piece_draw_bytes(const Piece *piece);

// Its chunk's file, and where it starts in that.
const char *piece_path(const Piece *piece, Arena *arena);
int piece_open(const Chunks *chunks, const Piece *piece, int flags);
off_t piece_offset(const Piece *piece);

#endif
