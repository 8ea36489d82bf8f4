/* arena.h: memory that is released all at once, and growable arrays inside it. */
#ifndef TREADLE_BASE_ARENA_H
#define TREADLE_BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

#if defined(__MINGW32__) /* where "printf" means Microsoft's older formats */
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(gnu_printf, format_index, first_index)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#else
#define PRINTF_LIKE(format_index, first_index)
#endif

/* {0} is an empty arena with no limit. */
typedef struct arena {
    struct arena_chunk *chunks;
    char *next, *end;
    size_t used_bytes;
    size_t limit_bytes;
    void *guard; /* the innermost arena_protect */
} arena;

/* Runs `work`, and abandons it with a false result as soon as the arena passes its limit or memory runs out.
 * So code under it never checks an allocation, and must own nothing but arena memory (or let its caller free it). */
bool arena_protect(arena *memory, void (*work)(void *context), void *context);

/* Zeroed and 16-byte aligned. Outside arena_protect, these return NULL when memory runs out. */
void *arena_allocate(arena *memory, size_t count, size_t size_bytes);
void *arena_copy(arena *memory, const void *data, size_t size_bytes);
char *arena_string(arena *memory, const char *text); /* NULL gives NULL */
char *arena_substring(arena *memory, const char *text, size_t length);
char *arena_format(arena *memory, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(arena *memory, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void arena_release(arena *memory);

#define ARENA_NEW(memory, type) ((type *)arena_allocate(memory, 1, sizeof(type)))
#define ARENA_ARRAY(memory, type, count) ((type *)arena_allocate(memory, count, sizeof(type)))

/* A new one, from an initialiser. */
#define ARENA_MAKE(memory, type, ...) ((type *)arena_copy(memory, &(type){__VA_ARGS__}, sizeof(type)))

/* A growable array; {0} is empty. Use it under arena_protect. */
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        uint32_t count, capacity;                                                                                      \
    }

/* Returns `items`, or a larger copy where there is no room for one more. */
void *arena_grow(arena *memory, void *items, uint32_t count, uint32_t *capacity, size_t item_bytes);

/* The value must not read or push to the same array. */
#define ARRAY_PUSH(memory, array, ...)                                                                                 \
    ((array).items =                                                                                                   \
         arena_grow(memory, (void *)(array).items, (array).count, &(array).capacity, sizeof(*(array).items)),          \
     (array).items[(array).count++] = (__VA_ARGS__))

#endif
