/* flow_graph.c: counts one way out of each if, and one edge of each loop, so that no count depends on itself. */
#include "spirv/flow_graph.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

#include "spirv/module.h"

typedef struct label_facts {
    uint32_t block;
    const spirv_instruction *end; /* its terminator */
    uint32_t loop_merge;          /* of the loop that it heads */
    uint32_t listed_by;           /* the label of the last switch that led here */
    bool ends_loop, joins;
} label_facts;

typedef struct reader {
    arena *memory;
    spirv_module module;
    flow_graph *graph;
    label_facts *labels; /* by id; a function's has the block that it starts with */
    const char **paths;  /* by id */
    flow_function *function;
    uint32_t label;
    flow_place place;
    bool is_placed; /* within this block */
} reader;

static label_facts *facts_of(const reader *r, uint32_t id)
{
    return &r->labels[id < r->module.id_bound ? id : 0];
}

static void number_blocks(reader *r)
{
    label_facts *block = r->labels;
    SPIRV_FOR_EACH_IN_CODE (each, &r->module) {
        if (each->opcode == SpvOpFunction) {
            facts_of(r, each->result)->block = r->graph->block_count;
        } else if (each->opcode == SpvOpLabel) {
            block = facts_of(r, each->result);
            block->block = r->graph->block_count++;
        } else if (each->opcode == SpvOpLoopMerge) {
            block->loop_merge = spirv_word(each, 1);
            facts_of(r, block->loop_merge)->ends_loop = facts_of(r, spirv_word(each, 2))->joins = true;
        } else if (each->opcode == SpvOpSelectionMerge) {
            facts_of(r, spirv_word(each, 1))->joins = true;
        } else if (each->opcode == SpvOpBranch || each->opcode == SpvOpBranchConditional) {
            block->end = each;
        }
    }
}

static uint32_t add_counter(const reader *r, uint32_t to)
{
    uint32_t counter = ++r->graph->counter_count, key[] = {r->label, to};
    map_put(r->memory, &r->graph->counters, key, sizeof key, arena_copy(r->memory, &counter, sizeof counter));
    return counter;
}

static void add_edge(const reader *r, uint32_t to, uint32_t counter, uint32_t less_counter)
{
    flow_edge edge = {facts_of(r, r->label)->block, facts_of(r, to)->block, counter, less_counter};
    ARRAY_PUSH(r->memory, r->graph->edges, edge);
}

static bool leads_back(const reader *r, uint32_t to)
{
    return facts_of(r, to)->loop_merge && facts_of(r, to)->block <= facts_of(r, r->label)->block;
}

/* The way from such a test into the body is counted. */
static bool tests_first(const reader *r, const label_facts *header)
{
    const spirv_instruction *end = header->end;
    if (end && end->opcode == SpvOpBranch)
        end = facts_of(r, spirv_word(end, 1))->end;
    return end && end->opcode == SpvOpBranchConditional &&
           (spirv_word(end, 2) == header->loop_merge) != (spirv_word(end, 3) == header->loop_merge);
}

static void add_jump(const reader *r, uint32_t to)
{
    add_edge(r, to, leads_back(r, to) && !tests_first(r, facts_of(r, to)) ? add_counter(r, to) : 0, 0);
}

/* An arm that is empty, or only leaves, stays so, which keeps the optimiser's patterns. */
static uint32_t fitness_to_count(const reader *r, uint32_t to)
{
    return leads_back(r, to) ? 3 : facts_of(r, to)->ends_loop ? 0 : facts_of(r, to)->joins ? 1 : 2;
}

static void add_two_ways(const reader *r, uint32_t yes, uint32_t no)
{
    bool counts_yes = fitness_to_count(r, yes) >= fitness_to_count(r, no);
    uint32_t counter = add_counter(r, counts_yes ? yes : no);
    add_edge(r, yes, counts_yes ? counter : 0, counts_yes ? 0 : counter);
    add_edge(r, no, counts_yes ? 0 : counter, counts_yes ? counter : 0);
}

static void add_cases(const reader *r, const spirv_instruction *instruction)
{
    const spirv_instruction *selector = spirv_operand(&r->module, instruction, 1);
    uint32_t step = spirv_word(spirv_definition(&r->module, selector->type), 2) == 64 ? 3 : 2;
    for (uint32_t at = 2 + step; at < instruction->word_count + step; at += step) {
        uint32_t to = spirv_word(instruction, at < instruction->word_count ? at : 2);
        if (facts_of(r, to)->listed_by != r->label)
            add_edge(r, to, add_counter(r, to), 0);
        facts_of(r, to)->listed_by = r->label;
    }
}

static void add_branch(const reader *r, const spirv_instruction *instruction)
{
    flow_branch branch = {r->place, r->graph->edges.count, 0};
    if (instruction->opcode == SpvOpSwitch)
        add_cases(r, instruction);
    else if (spirv_word(instruction, 2) != spirv_word(instruction, 3))
        add_two_ways(r, spirv_word(instruction, 2), spirv_word(instruction, 3));
    else
        add_jump(r, spirv_word(instruction, 2));
    branch.edge_count = r->graph->edges.count - branch.first_edge;
    if (branch.place.path && branch.edge_count > 1)
        ARRAY_PUSH(r->memory, r->function->branches, branch);
}

static void move_to(reader *r, uint32_t file, uint32_t line, uint32_t column)
{
    const char *path = spirv_string(&r->module, file);
    if (path && !r->paths[file])
        r->paths[file] = arena_string(r->memory, path);
    r->place = (flow_place){path && line ? r->paths[file] : NULL, line, column};
    r->is_placed = r->place.path != NULL;
}

/* False for an instruction that is code. */
static bool read_debug_instruction(reader *r, const spirv_instruction *each)
{
    const char *set = spirv_string(&r->module, spirv_word(each, 3));
    if (!set || !strstr(set, "DebugInfo"))
        return false;
    uint32_t line = 0, column = 0;
    if (spirv_word(each, 4) == NonSemanticShaderDebugInfo100DebugLine &&
        spirv_constant(&r->module, spirv_word(each, 6), &line) &&
        spirv_constant(&r->module, spirv_word(each, 8), &column))
        move_to(r, spirv_word(spirv_operand(&r->module, each, 5), 5), line, column);
    return true;
}

static void add_line(reader *r, bool only_jumps)
{
    if (!r->is_placed)
        return;
    if (!r->function->place.path)
        r->function->place = r->place;
    ARRAY_PUSH(r->memory, r->function->lines, (flow_line){r->place, facts_of(r, r->label)->block, only_jumps});
    r->is_placed = false;
}

static void begin_function(reader *r, uint32_t id)
{
    const char *name = spirv_name(&r->module, id);
    /* glslang's names carry the parameters' types after a bracket. */
    flow_function added = {.name = name ? arena_substring(r->memory, name, strcspn(name, "(<")) : NULL,
                           .place = r->is_placed ? r->place : (flow_place){0},
                           .block = facts_of(r, id)->block};
    ARRAY_PUSH(r->memory, r->graph->functions, added);
    r->function = &r->graph->functions.items[r->graph->functions.count - 1];
}

static void read_instruction(reader *r, const spirv_instruction *each)
{
    switch (each->opcode) {
    case SpvOpLine: move_to(r, spirv_word(each, 1), spirv_word(each, 2), spirv_word(each, 3)); return;
    case SpvOpFunction: begin_function(r, each->result); return;
    case SpvOpLabel: r->label = each->result; /* fall through */
    case SpvOpFunctionEnd:
    case SpvOpNoLine: r->is_placed = false; return;
    case SpvOpFunctionParameter:
    case SpvOpVariable:
    case SpvOpPhi:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge:
    case SpvOpUnreachable: return;
    case SpvOpExtInst:
        if (read_debug_instruction(r, each))
            return;
        break;
    case SpvOpFunctionCall: add_edge(r, spirv_word(each, 3), 0, 0); break;
    case SpvOpBranch: add_jump(r, spirv_word(each, 1)); break;
    case SpvOpBranchConditional:
    case SpvOpSwitch: add_branch(r, each); break;
    default: break;
    }
    add_line(r, each->opcode == SpvOpBranch || each->opcode == SpvOpReturn);
}

flow_graph *flow_graph_create(arena *memory, const program_kernel *kernel, treadle_error *error)
{
    reader r = {.memory = memory, .graph = ARENA_NEW(memory, flow_graph)};
    if (!spirv_module_read(&r.module, memory, kernel->words, kernel->word_count, kernel->program->desc.path, error))
        return NULL;
    r.labels = ARENA_ARRAY(memory, label_facts, r.module.id_bound);
    r.paths = ARENA_ARRAY(memory, const char *, r.module.id_bound);
    number_blocks(&r);
    for (uint32_t i = 0; i < r.module.instruction_count; i++) {
        const spirv_instruction *each = &r.module.instructions[i];
        if (each->opcode == SpvOpEntryPoint)
            r.graph->entry_block = facts_of(&r, spirv_word(each, 2))->block;
        else if (i >= r.module.first_function || (i + 1 == r.module.first_function && each->opcode == SpvOpLine))
            read_instruction(&r, each);
    }
    return r.graph;
}

uint32_t flow_graph_counter(const flow_graph *graph, uint32_t from, uint32_t to)
{
    const uint32_t key[] = {from, to}, *counter = map_get(&graph->counters, key, sizeof key);
    return counter ? *counter : 0;
}

/* Blocks mostly come after those that lead to them, so a few rounds settle it. */
void flow_graph_solve(const flow_graph *graph, const uint64_t *counts, uint64_t *blocks, uint64_t *edges)
{
    blocks[graph->entry_block] = counts[0];
    bool changed = true;
    for (uint32_t round = 0; changed && round <= graph->block_count; round++) {
        changed = false;
        for (uint32_t i = 0; i < graph->edges.count; i++) {
            const flow_edge *edge = &graph->edges.items[i];
            uint64_t passed = edge->counter
                                  ? counts[edge->counter]
                                  : blocks[edge->from] - (edge->less_counter ? counts[edge->less_counter] : 0);
            changed |= passed != edges[i];
            blocks[edge->to] += passed - edges[i];
            edges[i] = passed;
        }
    }
}
