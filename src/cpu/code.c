/* code.c: from IR to an image. */
#include "cpu/code.h"

#include <string.h>

#include "cpu/codegen/codegen.h"

typedef struct memory_use {
    bool is_other; /* something reads it, or updates it in a second way */
    bool has_atomic, has_load, has_store;
    ir_atomic kind;
} memory_use;

typedef struct survey {
    memory_use *uses;
    uint32_t atomic_count;
    bool scatters_atomics, has_coherent_memory;
    bool chooses_buffers; /* so any buffer may also be reached another way */
} survey;

static uint32_t guess_trips(const ir_node *node)
{
    enum { USUAL_TRIPS = 4, MOST_TRIPS = 64 };
    uint32_t trips = 1;
    for (; node && trips < MOST_TRIPS; node = node->list->parent)
        trips *= node->op == IR_LOOP ? USUAL_TRIPS : 1;
    return trips;
}

static void survey_node(ir_node *node, void *context)
{
    survey *found = context;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (node->args[i]->op == IR_ATOMIC)
            found->uses[node->args[i]->memory->id].is_other = true;
    }
    if (!ir_is_access(node))
        return;
    found->has_coherent_memory |= node->memory->is_coherent;
    found->chooses_buffers |= node->memory->is_chosen && node->memory->is_written;
    if (node->op == IR_ATOMIC && node->memory->space == IR_SPACE_DEVICE) {
        found->atomic_count += guess_trips(node);
        found->scatters_atomics |= node->args[IR_INDEX]->facts.spread == IR_VARYING;
    }
    memory_use *use = &found->uses[node->memory->id];
    use->is_other |= node->op != IR_ATOMIC || node->type == IR_F64 || node->bits >= IR_ATOMIC_EXCHANGE ||
                     (use->has_atomic && use->kind != node->bits);
    use->has_atomic |= node->op == IR_ATOMIC;
    use->has_load |= node->op == IR_LOAD;
    use->has_store |= node->op == IR_STORE;
    use->kind = node->op == IR_ATOMIC ? (ir_atomic)node->bits : use->kind;
}

static void plan_memories(ir_kernel *kernel, cpu_plan *plan)
{
    survey found = {.uses = ARENA_ARRAY(kernel->memory, memory_use, kernel->memories.count)};
    ir_walk(kernel->body, survey_node, &found);
    plan->atomic_count = found.atomic_count;
    plan->scatters_atomics = found.scatters_atomics;
    plan->groups_may_wait = found.has_coherent_memory;
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        const ir_memory *memory = kernel->memories.items[id];
        const memory_use *use = &found.uses[id];
        plan->memories[id] = (cpu_memory_plan){
            .space = memory->space,
            .binding = memory->binding,
            .start_bytes = memory->start_bytes,
            .stride_bytes = memory->stride_bytes,
            .element_bytes = memory->element_bytes,
            .count = memory->count,
            .is_accumulated = memory->space == IR_SPACE_DEVICE && use->has_atomic && !use->is_other &&
                              !found.has_coherent_memory && !found.chooses_buffers,
            .accumulation = use->kind,
            .is_only_stored = use->has_store && !use->has_load && !use->has_atomic && !found.has_coherent_memory,
        };
    }
}

bool cpu_code_compile(ir_kernel *kernel, const cpu_code_options *options, cpu_image *image, treadle_error *error)
{
    const cpu_target *target = options->target;
    ir_lanes lanes =
        ir_run_pipeline(kernel, &(ir_pipeline_options){
                                    .target = target,
                                    .is_observed = options->is_observed,
                                    .gathered_words = target->isa <= CPU_AVX2 ? options->gathered_words : 0,
                                    .keeps_groups = options->keeps_groups,
                                    .draft_threads = options->draft_threads,
                                    .watch = options->watch,
                                    .watch_context = options->watch_context,
                                });
    codegen_result generated;
    if (!codegen_kernel(kernel, lanes, target, &generated, error))
        return false;

    cpu_plan head = {
        .scratch_bytes = generated.scratch_bytes,
        .stack_bytes = generated.stack_bytes,
        .width = lanes.width,
        .along_rows = lanes.along_rows,
        .row_count = lanes.row_count,
        .axes = lanes.axes,
        .flushes_denormals = generated.flushes_denormals,
        .draft_threads = kernel->draft_threads,
        .memory_count = kernel->memories.count,
    };
    memcpy(head.group_size, kernel->group_size, sizeof head.group_size);
    image->size_bytes = cpu_plan_bytes(&head) + generated.object_bytes;
    cpu_plan *plan = arena_allocate(kernel->memory, 1, image->size_bytes);
    *plan = head;
    plan_memories(kernel, plan);
    memcpy((char *)plan + cpu_plan_bytes(plan), generated.object, generated.object_bytes);
    image->plan = plan;
    return true;
}
