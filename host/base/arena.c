#include "host/base/arena.h"

#include <stdalign.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16 };

#ifdef KILOCHAIN_SANITIZED
enum { LARGE_BYTES = 0 }; // AddressSanitizer sees no bounds within a chunk.
#else
enum { LARGE_BYTES = CHUNK_BYTES / 8 };
#endif

typedef struct {
    void *object;
    GDestroyNotify release;
} Owned;

struct Arena {
    GArray *owned;
    char *next; // The unused end of the latest chunk.
    size_t room;
};

Arena *arena_new(void) {
    Arena *arena = g_new0(Arena, 1);
    arena->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    return arena;
}

void arena_free(Arena *arena) {
    if (!arena)
        return;
    for (guint i = arena->owned->len; i-- > 0;) {
        const Owned owned = g_array_index(arena->owned, Owned, i);
        owned.release(owned.object);
    }
    g_array_unref(arena->owned);
    g_free(arena);
}

void *arena_adopt(Arena *arena, void *object, GDestroyNotify release) {
    const Owned owned = {object, release};
    if (object)
        g_array_append_val(arena->owned, owned);
    return object;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    if (count > LARGE_BYTES / size)
        return arena_adopt(arena, g_malloc0_n(count, size), g_free);
    const size_t bytes = (MAX(count * size, 1) + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (bytes > arena->room) {
        arena->next = arena_adopt(arena, g_malloc0(CHUNK_BYTES), g_free);
        arena->room = CHUNK_BYTES;
    }
    arena->next += bytes;
    arena->room -= bytes;
    return arena->next - bytes;
}

void *arena_try_allocate(Arena *arena, size_t count, size_t size) {
    if (count <= LARGE_BYTES / size)
        return arena_allocate(arena, count, size);
    return arena_adopt(arena, g_try_malloc0_n(count, size), g_free);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_allocate(arena, count, size);
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(arena, text, g_free);
}

GPtrArray *arena_list(Arena *arena) {
    return arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GArray *arena_array(Arena *arena, size_t item_size) {
    return arena_adopt(arena, g_array_new(FALSE, TRUE, item_size), (GDestroyNotify)g_array_unref);
}

GHashTable *arena_map(Arena *arena) {
    return arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

GHashTable *arena_name_map(Arena *arena) {
    return arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                       (GDestroyNotify)g_hash_table_unref);
}
