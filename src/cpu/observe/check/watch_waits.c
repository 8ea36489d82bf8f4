/* watch_waits.c: finds a group that waits for another. Groups run one at a time here, so a word that the group itself
 * does not change will never change. A loop that counts may still give up, so it gets two million looks. */
#include <string.h>

#include "cpu/observe/check/state.h"

enum { FEW_POLLS = 1 << 14, MANY_POLLS = 1 << 21 };

void watch_waits(checker *watcher, const cpu_hook_call *call)
{
    check_dispatch *now = &watcher->now;
    const check_site *site = site_at(watcher, call->site);
    const watched_memory *memory = &now->memories[site->memory->id];
    FOR_EACH_LANE (lane, call) {
        if (!site->polls || !hook_argument(call, ACCESS_INSIDE, lane)) {
            now->idle_polls = 0;
            return;
        }
        size_t byte = memory->start_bytes + accessed_byte(call, site->memory, lane);
        uint32_t value = 0;
        memcpy(&value, memory->contents + byte, site->memory->unit_bytes);
        uint64_t sight = (uint64_t)byte << 32 | value;
        uint64_t *last = &now->polled[(call->site * 257 + call->first_thread / 4) % POLLED_COUNT];
        now->idle_polls = sight == *last ? now->idle_polls + 1 : 0;
        *last = sight;
        if (now->idle_polls == (now->kernel->may_give_up ? MANY_POLLS : FEW_POLLS)) {
            now->seen->is_stuck = true;
            atomic_store(&now->seen->device->cancel_requested, true);
        }
        return;
    }
}
