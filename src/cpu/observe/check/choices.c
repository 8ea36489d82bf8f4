/* choices.c: the checker's view of resources that are chosen as the kernel runs. A site that chooses gets a copy for
 * each element that it meets, with that element's memory, so the rest of the checker sees only plain resources. */
#include <string.h>

#include "cpu/observe/check/state.h"

void choices_begin(checker *watcher)
{
    check_dispatch *now = &watcher->now;
    const check_kernel *given = now->kernel;
    if (!now->seen->first_elements)
        return;
    uint64_t count = now->site_count = given->sites.count;
    for (const check_site *site = given->sites.items; site < given->sites.items + given->sites.count; site++)
        count += site->choice ? now->seen->dispatched->bindings[site->memory->binding].element_count : 0;
    count = MAX(MIN(count, ORDER_MAX_SITES), given->sites.count);
    check_kernel *kernel = arena_copy(&now->seen->memory, given, sizeof *kernel);
    check_site *sites = ARENA_ARRAY(&now->seen->memory, check_site, count);
    if (!kernel || !sites) {
        now->seen->is_out_of_memory = true;
        return;
    }
    kernel->sites.items = memcpy(sites, given->sites.items, given->sites.count * sizeof *sites);
    kernel->sites.count = (uint32_t)count;
    kernel->source = now->seen->stage->kernel;
    kernel->code = now->seen->code;
    kernel->memory_count = kernel->code->memories.count;
    now->kernel = kernel;
    now->watched_bindings = UINT32_MAX;
}

typedef struct site_request {
    check_dispatch *now;
    const ir_memory *memory;
    uint32_t site, copy;
} site_request;

/* 0 where there is no more room. */
static uint32_t copy_site(check_dispatch *now, uint32_t site, const ir_memory *memory)
{
    const uint32_t key[] = {site, memory->id};
    check_site *sites = now->kernel->sites.items, *copy = map_get(&now->site_copies, key, sizeof key);
    if (copy || now->site_count == now->kernel->sites.count)
        return copy ? (uint32_t)(copy - sites) : 0;
    copy = &sites[now->site_count++];
    *copy = sites[site];
    copy->memory = memory;
    copy->choice = NULL;
    map_put(&now->seen->memory, &now->site_copies, key, sizeof key, copy);
    copy->updated_load = copy->updated_load ? copy_site(now, copy->updated_load, memory) : 0;
    return (uint32_t)(copy - sites);
}

static void find_copy(void *context)
{
    site_request *request = context;
    request->copy = copy_site(request->now, request->site, request->memory);
    request->now->seen->is_out_of_memory |= !request->copy;
}

static void report_unbound(checker *watcher, const cpu_hook_call *call, uint32_t choice)
{
    FOR_EACH_LANE (lane, call) {
        tally sample = {.kind = KIND_UNBOUND, .event = lane_event(watcher, call, lane)};
        sample.event.index = choice;
        count_finding(watcher, call->site, &sample);
    }
}

void choices_split(checker *watcher, const cpu_hook_call *call, cpu_hook *hook)
{
    const check_site *site = site_at(watcher, call->site);
    const uint32_t *choices = hook_arguments(call, site->arg_count);
    cpu_hook_call rest = *call;
    FOR_EACH_LANE (first, &rest) {
        cpu_hook_call same = *call;
        memset(same.active, 0, sizeof same.active);
        for (uint32_t lane = first; lane < call->lane_count; lane++)
            same.active[lane / 64] |= (uint64_t)(choices[lane] == choices[first]) << lane % 64;
        for (size_t i = 0; i < COUNT_OF(rest.active); i++) {
            same.active[i] &= rest.active[i];
            rest.active[i] &= ~same.active[i];
        }

        site_request request = {&watcher->now, observe_chosen_memory(watcher->now.seen, site->memory, choices[first]),
                                call->site, 0};
        if (request.memory)
            observe_protect(watcher->now.seen, find_copy, &request);
        else if ((site->kind == SITE_ACCESS || site->kind == SITE_UNWRITTEN) && !site->is_behind_operator)
            report_unbound(watcher, &same, choices[first]);
        if ((same.site = request.copy))
            hook(watcher, &same);
    }
}
