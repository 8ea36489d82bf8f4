/* limits.c: refuses a module that is small but would take the validator or a back end too long: types that double at
 * each level, calls that do, and functions or variables beyond reason. It runs before the validator, so it trusts no
 * operand. */
#include "spirv/stages.h"

enum {
    TYPE_DEPTH_LIMIT = 64,
    TYPE_PART_LIMIT = 1 << 16, /* members at every depth, counting an array's element once */
    VARIABLE_LIMIT_BYTES = 1 << 20,
    BLOCK_LIMIT = 1 << 14, /* in a module: the validator's time is quadratic in them */
    CONSTRUCT_DEPTH_LIMIT = 256,
    NESTED_WORK_LIMIT = 1 << 25, /* the sum of each block's depth squared, which is the validator's other cost */
    CALL_DEPTH_LIMIT = 128,
    INLINED_LIMIT = 1 << 20,
};

/* Of a type, or of a function with its calls inlined. */
typedef struct extent {
    uint32_t depth, part_count;
} extent;

typedef struct meter {
    spirv_reflection *state;
    const spirv_module *module;
    extent *extents; /* by id */
    uint8_t *closes; /* likewise: how much less deep the code is after that label */
    uint32_t block_count, depth, nested_work;
} meter;

static uint32_t id_in(const spirv_module *module, const spirv_instruction *instruction, uint32_t word)
{
    return spirv_operand(module, instruction, word)->result;
}

static void measure_type(meter *pass, const spirv_instruction *type)
{
    uint64_t *sizes = pass->state->packed_bytes, size = 0, count = 1;
    uint32_t first_part = 2, end = 3, length = 0;
    switch (type->opcode) {
    case SpvOpTypeBool: size = 4, end = 0; break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: size = spirv_word(type, 2) / 8, end = 0; break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: count = spirv_word(type, 3); break;
    case SpvOpTypeArray: count = spirv_constant(pass->module, spirv_word(type, 3), &length) ? length : 1; break;
    case SpvOpTypeRuntimeArray: break;
    case SpvOpTypeStruct: end = type->word_count; break;
    case SpvOpTypePointer:
        if (spirv_word(type, 2) == SpvStorageClassPhysicalStorageBuffer)
            size = 8, end = 0;
        else
            first_part = 3, end = 4;
        break;
    default: return;
    }
    extent whole = {1, 1};
    for (uint32_t word = first_part; word < end; word++) {
        uint32_t part = id_in(pass->module, type, word);
        size += sizes[part] * count;
        whole.depth = MAX(whole.depth, pass->extents[part].depth + 1);
        whole.part_count = MIN(whole.part_count + pass->extents[part].part_count, TYPE_PART_LIMIT + 1);
    }
    sizes[type->result] = MIN(size, UINT32_MAX);
    pass->extents[type->result] = whole;
    if (whole.depth > TYPE_DEPTH_LIMIT)
        spirv_refuse(pass->state, KIND_TOO_LARGE, "types nest deeper than the limit of %d", TYPE_DEPTH_LIMIT);
    else if (whole.part_count > TYPE_PART_LIMIT)
        spirv_refuse(pass->state, KIND_TOO_LARGE, "a type has more than the limit of %d members", TYPE_PART_LIMIT);
}

/* A thread holds its own variables, and whatever it loads or is given as a constant. */
static void check_value(meter *pass, const spirv_instruction *value)
{
    const spirv_instruction *type = spirv_definition(pass->module, value->type);
    uint32_t storage = spirv_word(type, 2);
    bool is_own =
        type->opcode != SpvOpTypePointer || storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate;
    if (!is_own || pass->state->packed_bytes[type->result] <= VARIABLE_LIMIT_BYTES)
        return;
    const char *name = spirv_name(pass->module, value->result);
    spirv_refuse(pass->state, KIND_TOO_LARGE, "'%.200s' is larger than the limit of %d MiB for a thread's own array",
                 name ? name : "a value", VARIABLE_LIMIT_BYTES >> 20);
}

static extent measure_function(meter *pass, const spirv_instruction *function, uint32_t caller_count)
{
    extent *known = &pass->extents[function->result], whole = {1, 0};
    if (function->opcode != SpvOpFunction || known->depth)
        return *known;
    *known = whole; /* so recursion ends here, for the validator to refuse */
    const spirv_instruction *each = function + 1;
    for (; each->word_count && each->opcode != SpvOpFunction && !failed(pass->state->error); each++) {
        extent callee = {0, each->opcode != SpvOpLine};
        if (each->opcode == SpvOpFunctionCall && caller_count < CALL_DEPTH_LIMIT)
            callee = measure_function(pass, spirv_operand(pass->module, each, 3), caller_count + 1);
        whole.depth = MAX(whole.depth, callee.depth + 1);
        whole.part_count += callee.part_count;
        if (caller_count + whole.depth > CALL_DEPTH_LIMIT)
            spirv_refuse(pass->state, KIND_TOO_LARGE, "calls nest deeper than the limit of %d", CALL_DEPTH_LIMIT);
        else if (whole.part_count > INLINED_LIMIT)
            spirv_refuse(pass->state, KIND_TOO_LARGE,
                         "with its calls inlined, a function has more than the limit of %d instructions",
                         INLINED_LIMIT);
    }
    return *known = whole;
}

/* A branch or loop is open from its header to its merge block. A loop counts twice, for its continue construct. */
static void check_blocks(meter *pass, const spirv_instruction *instruction)
{
    if (instruction->opcode == SpvOpSelectionMerge || instruction->opcode == SpvOpLoopMerge) {
        pass->depth += pass->closes[id_in(pass->module, instruction, 1)] =
            instruction->opcode == SpvOpLoopMerge ? 2 : 1;
    } else if (instruction->opcode == SpvOpLabel) {
        pass->depth -= pass->closes[instruction->result];
        pass->nested_work += pass->depth * pass->depth;
        pass->block_count++;
    }
    if (pass->nested_work > NESTED_WORK_LIMIT)
        spirv_refuse(pass->state, KIND_TOO_LARGE, "the code passes the limit on how much may be nested this deeply");
    else if (pass->depth > CONSTRUCT_DEPTH_LIMIT)
        spirv_refuse(pass->state, KIND_TOO_LARGE, "branches and loops nest deeper than the limit of %d",
                     CONSTRUCT_DEPTH_LIMIT);
    else if (pass->block_count > BLOCK_LIMIT)
        spirv_refuse(pass->state, KIND_TOO_LARGE, "the code has more than the limit of %d basic blocks", BLOCK_LIMIT);
}

bool spirv_check_limits(spirv_reflection *state)
{
    const spirv_module *module = &state->module;
    meter pass = {state, module, ARENA_ARRAY(state->memory, extent, module->id_bound + 1),
                  .closes = ARENA_ARRAY(state->memory, uint8_t, module->id_bound + 1)};
    state->packed_bytes = ARENA_ARRAY(state->memory, uint64_t, module->id_bound + 1);
    for (uint32_t i = 0; i < module->instruction_count && !failed(state->error); i++) {
        const spirv_instruction *each = &module->instructions[i];
        measure_type(&pass, each);
        check_value(&pass, each);
        if (each->opcode == SpvOpFunction)
            measure_function(&pass, each, 0);
        check_blocks(&pass, each);
    }
    return !failed(state->error);
}
