#include "host/base/memory.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host/base/numerals.h"

// Less than the first is not worth a check. The second covers it, and malloc's own rounding.
enum { UNCHECKED_BYTES = 1 << 20, SPARE_BYTES = 1 << 25 };

static char *read_text(const char *path) {
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

// The least number in the files of this name in a group and its ancestors. "max" is no number.
static uint64_t least_above(const char *root, char *group, const char *name) {
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_build_filename(root, group, name, NULL);
        g_autofree char *text = read_text(path);
        if (g_ascii_isdigit(*text))
            least = MIN(least, g_ascii_strtoull(text, NULL, 10));
    }
    return least;
}

uint64_t cgroup_memory_limit(const char *root, const char *membership) {
    g_autofree char *version1 = g_build_filename(root, "memory", NULL);
    g_auto(GStrv) lines = g_strsplit(membership, "\n", 0);
    uint64_t least = UINT64_MAX;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3); // number:controllers:group
        uint64_t limit = UINT64_MAX;
        if (g_strv_length(parts) == 3 && *parts[1] == '\0')
            limit = least_above(root, parts[2], "memory.max");
        else if (g_strv_length(parts) == 3 && g_str_equal(parts[1], "memory"))
            limit = least_above(version1, parts[2], "memory.limit_in_bytes");
        least = MIN(least, limit);
    }
    return least;
}

// These limits count what is mapped, which libraries and stacks make far more than what is used.
// `field` is the place of that count in /proc/self/statm.
static uint64_t left_under_ulimit(int resource, guint field) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    g_autofree char *text = read_text("/proc/self/statm");
    g_auto(GStrv) pages = g_strsplit(text, " ", 0);
    const uint64_t mapped =
        field < g_strv_length(pages) ? g_ascii_strtoull(pages[field], NULL, 10) * getpagesize() : 0;
    return limit.rlim_cur - MIN(mapped, limit.rlim_cur);
}

uint64_t mappable_memory(void) {
    const uint64_t space = left_under_ulimit(RLIMIT_AS, 0),
                   data = left_under_ulimit(RLIMIT_DATA, 5);
    return MIN(space, data);
}

uint64_t memory_limit(void) {
    g_autofree char *membership = read_text("/proc/self/cgroup");
    const uint64_t limits[] = {cgroup_memory_limit("/sys/fs/cgroup", membership),
                               mappable_memory()};
    uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        least = MIN(least, limits[i]);
    return least;
}

// The pages are never touched, so this costs two system calls whatever the size.
kc_status require_memory(double bytes, const char *what, kc_error *error) {
    if (bytes < UNCHECKED_BYTES)
        return KC_OK;
    const size_t size = (size_t)MIN(bytes, 0x1p62) + SPARE_BYTES;
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return FAIL(error, KC_FAILED, "out of memory for %s: it needs %s more", what,
                    size_text((double)size).text);
    munmap(trial, size);
    return KC_OK;
}

kc_status growth_add(Growth *growth, size_t bytes, const char *what, kc_error *error) {
    growth->held += bytes;
    if (growth->held < growth->checked + UNCHECKED_BYTES)
        return KC_OK;
    // Doubling takes up to as much again as was held, and one large item up to twice its size.
    TRY(require_memory((double)(growth->held + bytes), what, error));
    growth->checked = growth->held;
    return KC_OK;
}
