#include "tests/fuzz/harness.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/checksum.h"

static char *scratch_folder;

static void run_tool(const char *const *words) {
    int status = -1;
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    if (status != 0)
        g_error("%s failed", *words);
}

static void remove_scratch(void) { run_tool((const char *[]){"rm", "-r", scratch_folder, NULL}); }

static void fill_scratch(void) {
    const char *version1 = SOURCE_DIR "/tests/formats/fixtures/version1.zarr";
    const char *resumable = SOURCE_DIR "/tests/end_to_end/fixtures/checkpoint1/dlm.tar.gz";
    scratch_folder = g_dir_make_tmp("kilochain-fuzz-XXXXXX", NULL);
    run_tool((const char *[]){"cp", "-r", version1, scratch_folder, NULL});
    run_tool((const char *[]){"tar", "-xzf", resumable, "-C", scratch_folder, NULL});
    atexit(remove_scratch);
}

static const Reader *chosen_reader(void) {
    for (const Reader *reader = READERS; reader->name; reader++)
        if (g_strcmp0(g_getenv("KILOCHAIN_READER"), reader->name) == 0)
            return reader;
    g_error("KILOCHAIN_READER names no reader");
}

static void write_file(const char *path, const void *bytes, size_t size) {
    g_remove(path);
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_error("cannot write %s", path);
}

// A file as it was, to be put back.
typedef struct {
    char *path, *bytes; // There are no bytes if there was no file.
    gsize size;
} Original;

static Original original_of(const char *name) {
    Original original = {.path = g_build_filename(scratch_folder, name, NULL)};
    g_file_get_contents(original.path, &original.bytes, &original.size, NULL);
    return original;
}

static void restore(Original original) {
    if (original.bytes)
        write_file(original.path, original.bytes, original.size);
    g_free(original.bytes);
    g_free(original.path);
}

static char *checksum_text(const void *bytes, size_t size) {
    return g_strdup_printf("%u", checksum_add(0, bytes, size));
}

static void correct_checksum(Original record, Original file, const void *bytes, size_t size) {
    g_autofree char *before = checksum_text(file.bytes, file.size);
    g_autofree char *now = checksum_text(bytes, size);
    g_autoptr(GString) text = g_string_new(record.bytes);
    if (g_string_replace(text, before, now, 1) != 1)
        g_error("%s does not record the checksum of %s", record.path, file.path);
    write_file(record.path, text->str, text->len);
}

static bool is_printable(const char *text) {
    if (!*text || !g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (g_unichar_iscntrl(g_utf8_get_char(text)) && !strchr("\n\t", *text))
            return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!scratch_folder)
        fill_scratch();
    const Reader *reader = chosen_reader();
    const Original file = original_of(reader->file);
    const Original record = reader->checked_by ? original_of(reader->checked_by) : (Original){0};
    write_file(file.path, bytes, size);
    if (record.path)
        correct_checksum(record, file, bytes, size);
    kc_error error = {0};
    if (reader->read(file.path, &error) != KC_OK && !is_printable(error.message))
        g_error("this message is not printable: %s", error.message);
    restore(file);
    restore(record);
    return 0;
}
