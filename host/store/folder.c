#include "host/store/folder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "host/formats/text_file.h"
#include "host/store/arviz.h"
#include "host/store/record.h"

kc_status folder_read_metadata(const char *folder, const char *node, json_object **metadata,
                               kc_error *error) {
    g_autofree char *name = g_build_filename(node, ZARR_METADATA, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, KC_BAD_INPUT, "%s is not a complete fit: it has no %s", folder, name);
    TRY(text_file_read_all(path, &text, error));
    *metadata = json_tokener_parse(text);
    if (!*metadata)
        return FAIL(error, KC_BAD_INPUT, "%s is damaged: its %s is not JSON", folder, name);
    return KC_OK;
}

kc_status folder_read_attributes(const char *folder, json_object **attributes, kc_error *error) {
    if (access(folder, R_OK) != 0)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", folder, g_strerror(errno));
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return FAIL(error, KC_BAD_INPUT, "%s is not a fit, which is a Zarr folder", folder);
    g_autoptr(json_object) root = NULL;
    TRY(folder_read_metadata(folder, "", &root, error));
    json_object *found = json_object_object_get(root, "attributes");
    if (!record_is_present(found))
        return FAIL(error, KC_BAD_INPUT, "%s is not a fit that kilochain wrote", folder);
    *attributes = json_object_get(found);
    return KC_OK;
}

// The name of something that a user has put in a fit's folder, or NULL.
static char *find_addition(const char *path) {
    static const char *const OURS[] = {
        ZARR_METADATA, NEXT_METADATA, CHECKPOINT_PREFIX "1", CHECKPOINT_PREFIX "2", PERMIT,
        ".DS_Store",   NULL};
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        bool is_ours = g_strv_contains(OURS, name);
        for (int group = 0; group < GROUP_COUNT; group++)
            is_ours |= strcmp(name, GROUP_NAMES[group]) == 0;
        if (!is_ours)
            return g_strdup(name);
    }
    return NULL;
}

bool folder_is_fit(const char *path) {
    g_autoptr(json_object) attributes = NULL;
    return folder_read_attributes(path, &attributes, &(kc_error){0}) == KC_OK;
}

kc_status folder_check_nothing_added(const char *path, kc_error *error) {
    g_autofree char *addition = find_addition(path);
    if (addition)
        return FAIL(error, KC_BAD_INPUT,
                    "%s holds %s, which is no part of a fit; move that out, or choose another name",
                    path, addition);
    return KC_OK;
}

char *folder_read_text(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

char *folder_fingerprint(const char *path) {
    g_autofree char *root = folder_read_text(path, ZARR_METADATA);
    return root ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, root, -1) : NULL;
}
