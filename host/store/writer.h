// Adding draws to the files of chunks.h, while the sampler goes on.
//
// The caller's thread turns the draws on the device and copies them to the host, a batch at a time.
// Another encodes, checksums and writes the batch before. Until writer_wait, neither the files nor
// the checksums can be read. The first failure sticks, and only what was flushed before it is
// sound.
#ifndef KILOCHAIN_STORE_WRITER_H
#define KILOCHAIN_STORE_WRITER_H

#include "host/store/chunks.h"

typedef struct Writer Writer;

// It ends with the arena, which must not outlast the fit.
Writer *writer_new(Chunks *chunks, Arena *arena);

// Takes those of the fit's draws that the chunks lack. The fit's table may then be written over.
kc_status writer_append(Writer *writer, kc_error *error);

// Waits until the files have them.
kc_status writer_wait(Writer *writer, kc_error *error);

// Waits until the disk has them.
kc_status writer_flush(Writer *writer, kc_error *error);

// The next draws will replace all that there are.
void writer_rewind(Writer *writer);

#endif
