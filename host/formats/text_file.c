#include "host/formats/text_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "host/base/memory.h"

enum {
    FIRST_READ_BYTES = 1 << 12, // Most files are small, so reads grow with what has been read.
    READ_BYTES = 1 << 18,
    QUOTED_CHARACTERS = 40,
    MAX_TEXT_MIB = 1024, // The most that is held at once: a line, or a file that is read whole.
    // Beyond its start, a gzipped file may unpack to so many times its size. Data shrinks by 3 to
    // 30 times, and one byte over and over by 1,000.
    FREELY_UNPACKED_BYTES = 16 << 20,
    MAX_UNPACKING = 250,
};

struct TextFile {
    char *path;
    gzFile stream;
    GString *buffer;
    size_t start; // Of the unread part of the buffer.
    bool is_drained;
    int64_t lines;
    int max_line_mib;
};

kc_status text_file_open(const char *path, TextFile **file, kc_error *error) {
    gzFile stream = gzopen(path, "rbe");
    if (!stream)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    gzbuffer(stream, READ_BYTES / 4);
    *file = g_new(TextFile, 1);
    **file = (TextFile){.path = g_strdup(path),
                        .stream = stream,
                        .buffer = g_string_new(NULL),
                        .max_line_mib = MAX_TEXT_MIB};
    return KC_OK;
}

void text_file_limit_lines(TextFile *file, int mebibytes) { file->max_line_mib = mebibytes; }

void text_file_close(TextFile *file) {
    if (!file)
        return;
    gzclose(file->stream);
    g_string_free(file->buffer, TRUE);
    g_free(file->path);
    g_free(file);
}

// A pipe does not tell how much of it has been read.
static kc_status check_unpacking(TextFile *file, kc_error *error) {
    const int64_t unpacked = gztell(file->stream), packed = gzoffset(file->stream);
    if (unpacked <= FREELY_UNPACKED_BYTES || packed < 0 || unpacked / MAX_UNPACKING <= packed)
        return KC_OK;
    return FAIL(error, KC_BAD_INPUT,
                "%s unpacks to more than %d times its size; if that is meant, gunzip it first",
                file->path, MAX_UNPACKING);
}

// Drops what has been read from the buffer, and appends more of the file.
static kc_status refill(TextFile *file, kc_error *error) {
    GString *buffer = g_string_erase(file->buffer, 0, (gssize)file->start);
    file->start = 0;
    const size_t kept = buffer->len;
    if (kept > (size_t)file->max_line_mib << 20)
        return FAIL(error, KC_BAD_INPUT, "%s:%" PRId64 ": this line is longer than %d MiB",
                    file->path, file->lines + 1, file->max_line_mib);
    const int wanted = (int)CLAMP(gztell(file->stream), FIRST_READ_BYTES, READ_BYTES);
    if (kept + wanted >= buffer->allocated_len)
        TRY(require_memory(2.0 * (double)kept, file->path, error));
    g_string_set_size(buffer, kept + wanted);
    const int count = gzread(file->stream, buffer->str + kept, wanted);
    g_string_truncate(buffer, kept + MAX(count, 0));
    int code;
    gzerror(file->stream, &code);
    if (code != Z_OK)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", file->path,
                    code == Z_ERRNO ? g_strerror(errno) : "the gzip file is damaged or cut short");
    file->is_drained = count < wanted;
    return check_unpacking(file, error);
}

// g_utf8_validate, but several times faster on the usual line, which is plain ASCII.
static bool is_utf8(const char *text, size_t length) {
    unsigned char bits = 0;
#pragma omp simd reduction(| : bits)
    for (size_t i = 0; i < length; i++)
        bits |= (unsigned char)text[i];
    return bits < 0x80 || g_utf8_validate_len(text, length, NULL);
}

// Buffers the next line whole, and finds its length. The search also stops at a NUL.
static kc_status buffer_line(TextFile *file, size_t *length, kc_error *error) {
    for (*length = 0;;) {
        *length += strcspn(file->buffer->str + file->start + *length, "\r\n");
        // One more byte tells a CR from a CRLF.
        if (file->is_drained || file->start + *length + 1 < file->buffer->len)
            return KC_OK;
        TRY(refill(file, error));
    }
}

kc_status text_file_read_line(TextFile *file, TextLine *line, kc_error *error) {
    size_t length;
    TRY(buffer_line(file, &length, error));
    const size_t unread = file->buffer->len - file->start;
    *line = (TextLine){0};
    if (unread == 0)
        return KC_OK;
    char *text = file->buffer->str + file->start;
    file->lines++;
    if ((length < unread && text[length] == '\0') || !is_utf8(text, length))
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%" PRId64 ": this is not UTF-8 text; save the file in the UTF-8 encoding "
                    "(in a spreadsheet, as CSV UTF-8)",
                    file->path, file->lines);
    const bool is_crlf = text[length] == '\r' && text[length + 1] == '\n';
    file->start += MIN(length + 1 + is_crlf, unread);
    text[length] = '\0';
    const size_t mark = g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0;
    *line = (TextLine){text + mark, length - mark, file->lines, length < unread};
    return KC_OK;
}

kc_status text_file_read_all(const char *path, char **text, kc_error *error) {
    g_autoptr(TextFile) file = NULL;
    TRY(text_file_open(path, &file, error));
    g_autoptr(GString) all = g_string_new(NULL);
    for (Growth growth = {0};;) {
        TextLine line;
        TRY(text_file_read_line(file, &line, error));
        if (!line.text)
            break;
        if (all->len + line.length > (size_t)MAX_TEXT_MIB << 20)
            return FAIL(error, KC_BAD_INPUT, "%s holds more than %d MiB of text", path,
                        MAX_TEXT_MIB);
        TRY(growth_add(&growth, line.length + 1, path, error));
        g_string_append_c(g_string_append_len(all, line.text, (gssize)line.length), '\n');
    }
    *text = g_string_free(g_steal_pointer(&all), FALSE);
    return KC_OK;
}

char *text_quoted(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *quoted = g_string_new("\"");
    const char *at = valid;
    for (int i = 0; *at && i < QUOTED_CHARACTERS; i++, at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(quoted, g_unichar_iscntrl(character) ? ' ' : character);
    }
    return g_string_free(g_string_append(quoted, *at ? "...\"" : "\""), FALSE);
}
