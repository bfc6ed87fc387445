// Reading UTF-8 text, gzipped or not. A byte-order mark is dropped; other encodings are refused.
#ifndef KILOCHAIN_FORMATS_TEXT_FILE_H
#define KILOCHAIN_FORMATS_TEXT_FILE_H

#include "host/base/error.h"

typedef struct TextFile TextFile;

typedef struct {
    char *text; // Without its LF, CRLF or CR. The caller may change it, until the next read.
    size_t length;
    int64_t number; // From 1.
    bool is_ended;  // The last line of a file may lack an ending.
} TextLine;

kc_status text_file_open(const char *path, TextFile **file, kc_error *error);
void text_file_close(TextFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextFile, text_file_close)

// Lowers the limit on a line, which is 1 GiB.
void text_file_limit_lines(TextFile *file, int mebibytes);

// At the end of the file, line->text is NULL.
kc_status text_file_read_line(TextFile *file, TextLine *line, kc_error *error);

// The whole file, every line ending in LF. Free it with g_free.
kc_status text_file_read_all(const char *path, char **text, kc_error *error);

// A user's text for a message: in quotes, on one line, and cut short if it is long.
char *text_quoted(const char *text);

#endif
