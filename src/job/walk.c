/* walk.c: steps through a job's loops one action at a time. A frame holds only its round's number, and the variables
 * are worked out again for each step that uses them, so a long run takes no more memory than a short one. */
#include <inttypes.h>

#include "job/plan.h"

/* A survey looks at every round of a loop that is this short and has variables, until it has seen this many steps. */
#define SURVEYED_ROUND_LIMIT 4096u
#define SURVEYED_STEP_LIMIT 100000u

static const node *loop_header(const job_reader *reader, const plan_step *loop, const plan_variable *variables)
{
    return plan_substitute(reader, node_find(loop->source, loop->kind == SECTION_FOR ? "for" : "repeat"), variables);
}

static const plan_variable *current_variables(const plan_walk *walk, const job_reader *reader)
{
    arena *memory = reader->memory;
    const plan_variable *variables = walk->work->variables;
    for (const plan_frame *frame = walk->frames + 1; frame <= walk->frames + walk->depth; frame++) {
        const node *name = node_find(frame->loop->source, "as");
        if (name)
            variables =
                ARENA_MAKE(memory, plan_variable, name->text,
                           node_create(memory, name, arena_format(memory, "%" PRIu64, frame->round)), variables);
        if (frame->loop->kind != SECTION_FOR)
            continue;
        const node *lists = loop_header(reader, frame->loop, variables);
        for (uint32_t i = 0; i < lists->count; i++)
            variables = ARENA_MAKE(memory, plan_variable, node_key(lists, i)->text,
                                   node_value(lists, i)->items[frame->round], variables);
    }
    return variables;
}

/* The variables of one `for` advance together. */
static uint64_t count_rounds(const job_reader *reader, const plan_step *loop, const node *header)
{
    if (loop->kind == SECTION_REPEAT)
        return read_whole(reader, header, "repeat", 0, JOB_STEP_LIMIT);
    if (header->kind != NODE_MAP || header->count == 0) {
        job_fault_type(reader, header, "for", "a variable and its values, such as {level: [2, 4, 8]}");
        return 0;
    }
    for (uint32_t i = 0; i < header->count; i++) {
        const node *list = node_value(header, i);
        if (list->kind != NODE_LIST)
            job_fault_type(reader, list, node_key(header, i)->text, "a list of values");
        else if (list->count != node_value(header, 0)->count && !failed(reader->error))
            diagnostic_help(
                job_fault(reader, list,
                          "the variables of one 'for' advance together, so their lists must be equally long"),
                "for every combination, put one loop inside another");
    }
    return node_value(header, 0)->count;
}

static void enter_loop(plan_walk *walk, const job_reader *reader, const plan_step *loop)
{
    const plan_variable *variables = loop->source->has_dollar ? current_variables(walk, reader) : NULL;
    uint64_t round_count = count_rounds(reader, loop, loop_header(reader, loop, variables));
    if (round_count == 0 || failed(reader->error))
        return;
    uint64_t weight = walk->frames[walk->depth].weight;
    walk->frames[++walk->depth] = (plan_frame){.loop = loop, .round_count = round_count, .weight = weight};
    /* A survey that skips every later round has to count them with the first. */
    bool has_variables =
        (loop->kind == SECTION_FOR || node_find(loop->source, "as")) && node_find(loop->source, "steps")->has_dollar;
    if (walk->is_survey && (!has_variables || walk->visit_count > SURVEYED_STEP_LIMIT)) {
        walk->frames[walk->depth].weight = MIN(weight * round_count, (uint64_t)JOB_STEP_LIMIT + 1);
        walk->frames[walk->depth].round_count = 1;
    }
}

static void end_round(plan_walk *walk)
{
    plan_frame *frame = &walk->frames[walk->depth];
    frame->next = 0;
    if (++frame->round == frame->round_count) {
        walk->depth--;
    } else if (walk->is_survey &&
               (frame->round_count > SURVEYED_ROUND_LIMIT || walk->visit_count > SURVEYED_STEP_LIMIT)) {
        frame->weight = MIN(frame->weight * (frame->round_count - frame->round), (uint64_t)JOB_STEP_LIMIT + 1);
        frame->round = frame->round_count - 1;
    }
}

const plan_action *plan_walk_next(plan_walk *walk, const job_reader *reader)
{
    walk->frames[0].weight = 1;
    while (!failed(reader->error)) {
        plan_frame *frame = &walk->frames[walk->depth];
        const plan_steps *steps = frame->loop ? &frame->loop->body : &walk->work->steps;
        if (frame->next == steps->count) {
            if (!frame->loop)
                break;
            end_round(walk);
            continue;
        }
        const plan_step *step = walk->step = &steps->items[frame->next++];
        walk->visit_count++;
        if (step->action)
            return step->action;
        if (step->kind == SECTION_REPEAT || step->kind == SECTION_FOR) {
            enter_loop(walk, reader, step);
            continue;
        }
        const node *source = plan_substitute(reader, step->source, current_variables(walk, reader));
        const plan_action *action =
            failed(reader->error) ? NULL : plan_read_action(reader, source, step->kind, step->place);
        return failed(reader->error) ? NULL : action;
    }
    return NULL;
}

const char *plan_walk_round_text(const plan_walk *walk, arena *memory)
{
    const char *rounds = "";
    for (uint32_t i = 1; i <= walk->depth; i++)
        rounds = arena_format(memory, "%s%s%" PRIu64 " of %" PRIu64 "%s", rounds, i == 1 ? " (round " : ", ",
                              walk->frames[i].round + 1, walk->frames[i].round_count, i == walk->depth ? ")" : "");
    return rounds;
}
