/* export.c: what a module needs once it leaves its reflection behind: the source's language and bindings. */
#include "hlsl/emit/emitter.h"

typedef struct slot {
    uint32_t set, binding;
} slot;

static bool claim(emitter *e, map *taken, slot wanted)
{
    bool is_free = !map_get(taken, &wanted, sizeof wanted);
    map_put(e->memory, taken, &wanted, sizeof wanted, taken);
    return is_free;
}

/* A resource keeps its register's number unless an earlier one has it. The rest, and then the counters, take the lowest
 * that are free in set 0. Every declaration counts, so the kernels of a file agree. */
void export_resources(emitter *e)
{
    uint32_t count = e->unit->resources.count, next = 0;
    bool *is_numbered = ARENA_ARRAY(e->memory, bool, count);
    map taken = {0};
    builder_emit(&e->builder, SpvOpSource, WORDS(SpvSourceLanguageHLSL, 500));
    enum { GIVEN, REST, COUNTERS };
    for (int pass = GIVEN; pass <= COUNTERS; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            const treadle_resource_info *info = e->unit->resources.items[i].info;
            slot chosen = {(uint32_t)MAX(info->space, 0), (uint32_t)info->slot};
            if (pass == GIVEN  ? info->slot < 0 || !claim(e, &taken, chosen)
                : pass == REST ? is_numbered[i]
                               : info->kind != TREADLE_RESOURCE_STRUCTURED_BUFFER || !info->writable)
                continue;
            while (pass != GIVEN && !claim(e, &taken, chosen = (slot){0, next}))
                next++;
            is_numbered[i] = true;
            uint32_t number = *emitter_id(e, info, pass == COUNTERS ? BINDING_COUNTER : BINDING_RESOURCE);
            if (number) {
                e->bindings.items[number - 1]->info.set = chosen.set;
                e->bindings.items[number - 1]->info.binding = chosen.binding;
            }
        }
    }
}
