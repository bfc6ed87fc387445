// Runs the harness on each FOLDER/READER/FILE: the seeds, and the inputs that once found a fault.
#include <glib.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/fuzz/harness.h"

int main(int argc, char **argv) {
    glob_t inputs = {0};
    if (argc != 2 || chdir(argv[1]) != 0 || glob("*/*", 0, NULL, &inputs) != 0)
        g_error("give the folder of inputs");
    for (char **path = inputs.gl_pathv; *path; path++) {
        g_autofree char *reader = g_path_get_dirname(*path), *bytes = NULL;
        gsize size = 0;
        if (!g_file_get_contents(*path, &bytes, &size, NULL))
            g_error("cannot read %s", *path);
        fprintf(stderr, "%s\n", *path);
        g_setenv("KILOCHAIN_READER", reader, TRUE);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
    }
    globfree(&inputs);
    return 0;
}
