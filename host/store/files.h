// Files under an open folder. A function that returns false has set errno.
#ifndef KILOCHAIN_STORE_FILES_H
#define KILOCHAIN_STORE_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

// All of the bytes or failure, where the system's calls may stop short.
bool read_at(int file, void *bytes, size_t count, off_t offset);
bool write_at(int file, const void *bytes, size_t count, off_t offset);

// It may be there already.
bool make_folder_at(int folder, const char *name);

// With `flushes`, waits until the disk has it.
bool write_file_at(int folder, const char *name, const void *bytes, size_t count, bool flushes);

#endif
