// An arena: many small allocations that end together.
#ifndef KILOCHAIN_BASE_ARENA_H
#define KILOCHAIN_BASE_ARENA_H

#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

// Zeroed memory. For sizes that the input decides, use arena_try_allocate.
void *arena_allocate(Arena *arena, size_t count, size_t size) G_GNUC_MALLOC
    __attribute__((returns_nonnull));
#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

// Zeroed memory, or NULL where there is not that much.
void *arena_try_allocate(Arena *arena, size_t count, size_t size);

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Hands an object to the arena, which releases it when it ends, the latest first. Returns it.
void *arena_adopt(Arena *arena, void *object, GDestroyNotify release);

// Containers that end with the arena.
GPtrArray *arena_list(Arena *arena);
GArray *arena_array(Arena *arena, size_t item_size); // Setting its size adds zeros.
GHashTable *arena_map(Arena *arena);                 // Its keys are pointers.
GHashTable *arena_name_map(Arena *arena);            // Its keys are strings, which it borrows.

#endif
