#include "host/device/includes.h"

#include <string.h>

#include "host/base/embedded.h"

// The embedded file that this line includes, or NULL.
static const Source *included_file(const char *line) {
    static const char directive[] = "#include \"";
    if (strncmp(line, directive, strlen(directive)) != 0)
        return NULL;
    const char *path = line + strlen(directive);
    for (const Source *file = embedded_files; file->name; file++) {
        const size_t length = strlen(file->name);
        if (strncmp(path, file->name, length) == 0 && path[length] == '"')
            return file;
    }
    return NULL;
}

static void expand(GString *whole, const Source *source, GHashTable *seen) {
    g_string_append_printf(whole, "#line 1 \"%s\"\n", source->name);
    int number = 1;
    for (const char *line = source->text; *line; number++) {
        const size_t length = strcspn(line, "\n");
        const Source *file = included_file(line);
        if (!file) {
            g_string_append_len(whole, line, (gssize)length);
        } else if (g_hash_table_add(seen, (void *)file)) {
            expand(whole, file, seen);
            g_string_append_printf(whole, "#line %d \"%s\"", number + 1, source->name);
        }
        g_string_append_c(whole, '\n');
        line += length + (line[length] == '\n');
    }
}

void expand_includes(GString *whole, const char *source) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    expand(whole, &(Source){"generated.c", source}, seen);
}
