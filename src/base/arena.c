/* arena.c: a bump allocator over zeroed chunks that double in size. A large block gets a chunk of its own. */
#include "base/arena.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, SMALLEST_CHUNK_BYTES = 4 << 10, LARGEST_CHUNK_BYTES = 1 << 20 };

/* AddressSanitizer sees an overrun only where each block is an allocation of its own. */
#if defined(__SANITIZE_ADDRESS__)
enum { EACH_BLOCK_ALONE = true };
#elif defined(__has_feature)
enum { EACH_BLOCK_ALONE = __has_feature(address_sanitizer) };
#else
enum { EACH_BLOCK_ALONE = false };
#endif

typedef struct arena_chunk {
    struct arena_chunk *previous;
    _Alignas(ALIGNMENT) char bytes[];
} arena_chunk;

bool arena_protect(arena *memory, void (*work)(void *context), void *context)
{
    void *const outer = memory->guard;
    jmp_buf guard;
    if (setjmp(guard)) {
        memory->guard = outer;
        return false;
    }
    memory->guard = &guard;
    work(context);
    memory->guard = outer;
    return true;
}

static void *give_up(arena *memory)
{
    if (memory->guard)
        longjmp(*(jmp_buf *)memory->guard, 1);
    return NULL;
}

static void *allocate_in_new_chunk(arena *memory, size_t size_bytes)
{
    size_t usual_bytes = MIN(MAX(memory->used_bytes, (size_t)SMALLEST_CHUNK_BYTES), (size_t)LARGEST_CHUNK_BYTES);
    bool is_large = EACH_BLOCK_ALONE || size_bytes > usual_bytes / 4;
    size_t chunk_bytes = is_large ? size_bytes : usual_bytes;
    arena_chunk *chunk = calloc(1, sizeof(arena_chunk) + chunk_bytes);
    if (!chunk)
        return give_up(memory);
    chunk->previous = memory->chunks;
    memory->chunks = chunk;
    memory->used_bytes += size_bytes;
    if (!is_large) {
        memory->next = chunk->bytes + size_bytes;
        memory->end = chunk->bytes + chunk_bytes;
    }
    return chunk->bytes;
}

void *arena_allocate(arena *memory, size_t count, size_t size_bytes)
{
    if (size_bytes && count > SIZE_MAX / 4 / size_bytes)
        return give_up(memory);
    size_t total_bytes = MAX(count * size_bytes, 1);
    if (!EACH_BLOCK_ALONE)
        total_bytes = ROUND_UP(total_bytes, ALIGNMENT);
    if (memory->limit_bytes && memory->used_bytes + total_bytes > memory->limit_bytes)
        return give_up(memory);
    if (!memory->next || total_bytes > (size_t)(memory->end - memory->next))
        return allocate_in_new_chunk(memory, total_bytes);
    void *block = memory->next;
    memory->next += total_bytes;
    memory->used_bytes += total_bytes;
    return block;
}

void *arena_copy(arena *memory, const void *data, size_t size_bytes)
{
    void *copy = arena_allocate(memory, size_bytes, 1);
    if (copy && size_bytes)
        memcpy(copy, data, size_bytes);
    return copy;
}

char *arena_substring(arena *memory, const char *text, size_t length)
{
    char *copy = arena_allocate(memory, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_string(arena *memory, const char *text)
{
    return text ? arena_substring(memory, text, strlen(text)) : NULL;
}

char *arena_vformat(arena *memory, const char *format, va_list arguments)
{
    char attempt[256];
    va_list first_pass;
    va_copy(first_pass, arguments);
    int length = vsnprintf(attempt, sizeof attempt, format, first_pass);
    va_end(first_pass);
    if (length < 0)
        return give_up(memory);
    if ((size_t)length < sizeof attempt)
        return arena_substring(memory, attempt, (size_t)length);
    char *result = arena_allocate(memory, (size_t)length + 1, 1);
    if (result)
        vsnprintf(result, (size_t)length + 1, format, arguments);
    return result;
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *result = arena_vformat(memory, format, arguments);
    va_end(arguments);
    return result;
}

void *arena_grow(arena *memory, void *items, uint32_t count, uint32_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    if (count > UINT32_MAX / 2)
        return give_up(memory);
    uint32_t larger_capacity = MAX(count * 2, 4);
    void *larger = arena_allocate(memory, larger_capacity, item_bytes);
    if (!larger)
        return NULL;
    if (count)
        memcpy(larger, items, count * item_bytes);
    *capacity = larger_capacity;
    return larger;
}

void arena_release(arena *memory)
{
    for (arena_chunk *chunk = memory->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *memory = (arena){.limit_bytes = memory->limit_bytes, .guard = memory->guard};
}
