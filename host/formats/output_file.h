// Writing a file that appears whole or not at all: it is written beside its path, then renamed.
// A device or a pipe, such as /dev/stdout, is written directly.
#ifndef KILOCHAIN_FORMATS_OUTPUT_FILE_H
#define KILOCHAIN_FORMATS_OUTPUT_FILE_H

#include "host/base/error.h"

typedef struct OutputFile OutputFile;

// Fails if the path cannot be written, or holds a file and `overwrite` is false. Opening and then
// freeing changes nothing, so it serves as a check before long work.
kc_status output_file_open(const char *path, bool overwrite, OutputFile **file, kc_error *error);

// Fails on a full disk, for example.
kc_status output_file_write(OutputFile *file, const void *bytes, size_t count, kc_error *error);

// Puts the file on the disk, and then in the place of any earlier one.
kc_status output_file_commit(OutputFile *file, kc_error *error);

// Discards the file unless it was committed.
void output_file_free(OutputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)

// Fails with "cannot write PATH: " and the reason that errno gives.
kc_status fail_to_write(const char *path, kc_error *error);

// rename(), but failing with EEXIST where `to` exists.
int rename_to_new(const char *from, const char *to);

// Fails where output_file_open would, and leaves nothing behind.
kc_status output_file_check(const char *path, bool overwrite, kc_error *error);

#endif
