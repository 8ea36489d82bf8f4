/* split_arrays.c: makes each element of a short array of resources a variable of its own, named "Array[0]", which every
 * device can bind. An instruction that uses an element chosen at run time becomes a call of a new function, which
 * switches on the index and repeats the steps from the element to that instruction. No block is ever split. A module
 * with long arrays, or that uses them in any other way, keeps them all, for the devices that have arrays. */
#include "spirv/stages.h"

#include <string.h>

enum { ELEMENT_LIMIT = 128, STEP_LIMIT = 16, PARAMETER_LIMIT = 64, CASE_LIMIT = 1 << 13 };

typedef struct id_facts {
    uint32_t length, first_element;  /* of an array's variable; the elements' ids are consecutive */
    const spirv_instruction *choice; /* the access chain with a run-time index that this value comes from */
    uint32_t new_id;                 /* what stands for it in the code being written, if not itself */
} id_facts;

/* The instructions from a choice to one use of it, and the values that they take from the function around them. */
typedef struct chosen_use {
    const spirv_instruction *choice, *steps[STEP_LIMIT];
    uint32_t step_count, parameters[PARAMETER_LIMIT], parameter_count;
} chosen_use;

typedef struct splitter {
    spirv_reflection *state;
    const spirv_module *module;
    id_facts *facts; /* by id */
    spirv_builder *out;
    builder_stream *code, new_functions;
    const spirv_instruction *line;
    uint32_t case_count;
    bool has_given_up;
} splitter;

static id_facts *operand_facts(const splitter *pass, const spirv_instruction *instruction, uint32_t word)
{
    return &pass->facts[spirv_id_operand(pass->state, instruction, word)];
}

static const char *array_name(const splitter *pass, uint32_t id)
{
    uint32_t binding = 0;
    spirv_decoration(pass->module, id, SpvDecorationBinding, &binding);
    const char *name = spirv_name(pass->module, id);
    return name ? arena_format(pass->out->memory, "%.200s", name)
                : arena_format(pass->out->memory, "binding%u", binding);
}

static void add_elements(splitter *pass, const spirv_instruction *variable)
{
    const spirv_instruction *array = spirv_pointee(pass->module, variable);
    id_facts *facts = &pass->facts[variable->result];
    uint32_t storage = spirv_word(variable, 3), element = spirv_word(array, 2);
    spirv_constant(pass->module, spirv_word(array, 3), &facts->length);
    uint32_t pointer = builder_type(pass->out, SpvOpTypePointer, WORDS(storage, element));
    for (uint32_t i = 0; i < facts->length; i++) {
        facts->first_element = builder_id(pass->out) - i;
        builder_emit(pass->out, SpvOpVariable, WORDS(pointer, facts->first_element + i, storage));
    }
}

static bool is_resource_array(const spirv_module *module, const spirv_instruction *instruction, SpvOp kind)
{
    return instruction->opcode == SpvOpVariable && spirv_pointee(module, instruction)->opcode == kind &&
           spirv_decoration(module, instruction->result, SpvDecorationBinding, NULL);
}

/* ---- Code ---- */

static uint32_t *copy_renamed(splitter *pass, builder_stream *to, const spirv_instruction *instruction)
{
    uint32_t *copy = builder_write(pass->out, to, instruction->opcode, builder_operands(instruction, 1));
    for (uint32_t i = 1; i < instruction->word_count; i++)
        if (operand_facts(pass, instruction, i)->new_id)
            copy[i] = operand_facts(pass, instruction, i)->new_id;
    return copy;
}

/* Writes the access chain as one that starts from the element. Returns the id of the pointer. */
static uint32_t copy_chain(splitter *pass, builder_stream *to, const spirv_instruction *chain, uint32_t index,
                           uint32_t result)
{
    const id_facts *array = operand_facts(pass, chain, 3);
    uint32_t element = array->first_element + MIN(index, array->length - 1);
    if (chain->word_count == 5)
        return element;
    uint32_t *copy = copy_renamed(pass, to, chain);
    copy[0] -= 1 << SpvWordCountShift;
    copy[2] = result;
    copy[3] = element;
    memmove(copy + 4, copy + 5, (chain->word_count - 5) * sizeof *copy);
    to->count--;
    return result;
}

static bool add_parameter(chosen_use *use, uint32_t id)
{
    for (uint32_t i = 0; i < use->parameter_count; i++)
        if (use->parameters[i] == id)
            return true;
    if (use->parameter_count == PARAMETER_LIMIT)
        return false;
    use->parameters[use->parameter_count++] = id;
    return true;
}

static bool collect_steps(splitter *pass, chosen_use *use, const spirv_instruction *step, uint32_t depth)
{
    const spirv_instruction *first_local = &pass->module->instructions[pass->module->first_function];
    bool is_possible = depth < STEP_LIMIT && step->opcode != SpvOpPhi;
    for (uint32_t i = 1; is_possible && i < step->word_count; i++) {
        const spirv_instruction *operand = spirv_definition(pass->module, spirv_id_operand(pass->state, step, i));
        const id_facts *facts = &pass->facts[operand->result];
        if (facts->choice)
            is_possible = facts->choice == use->choice && collect_steps(pass, use, operand, depth + 1);
        else if (operand->type && operand > first_local && operand->opcode != SpvOpFunction && !facts->new_id)
            is_possible = add_parameter(use, operand->result);
    }
    if (!is_possible || use->step_count == STEP_LIMIT)
        return false;
    use->steps[use->step_count++] = step;
    return true;
}

static void write_case(splitter *pass, const chosen_use *use, uint32_t index, bool has_value)
{
    builder_stream *to = &pass->new_functions;
    uint32_t result = 0;
    if (pass->line)
        builder_write(pass->out, to, pass->line->opcode, builder_operands(pass->line, 1));
    for (uint32_t i = 0; i < use->step_count; i++) {
        const spirv_instruction *step = use->steps[i];
        result = builder_id(pass->out);
        if (step == use->choice)
            result = copy_chain(pass, to, step, index, result);
        else if (step->result)
            copy_renamed(pass, to, step)[2] = result;
        else
            copy_renamed(pass, to, step);
        if (i + 1 < use->step_count)
            pass->facts[step->result].new_id = result;
    }
    builder_write(pass->out, to, has_value ? SpvOpReturnValue : SpvOpReturn, (builder_words){&result, has_value});
}

/* An index past the end takes the last element. */
static void write_switch(splitter *pass, const chosen_use *use, bool has_value)
{
    builder_stream *to = &pass->new_functions;
    uint32_t length = operand_facts(pass, use->choice, 3)->length, merge = builder_id(pass->out);
    uint32_t operands[2 + 2 * ELEMENT_LIMIT] = {operand_facts(pass, use->choice, 4)->new_id, merge + length};
    for (uint32_t i = 0; i < length; i++) {
        operands[2 + 2 * i] = i;
        operands[3 + 2 * i] = builder_id(pass->out);
    }
    uint32_t entry = builder_id(pass->out);
    builder_write(pass->out, to, SpvOpLabel, WORDS(entry));
    builder_write(pass->out, to, SpvOpSelectionMerge, WORDS(merge, SpvSelectionControlMaskNone));
    builder_write(pass->out, to, SpvOpSwitch, (builder_words){operands, 2 * length});
    for (uint32_t i = 0; i < length; i++) {
        builder_write(pass->out, to, SpvOpLabel, WORDS(operands[3 + 2 * i]));
        write_case(pass, use, i, has_value);
    }
    builder_write(pass->out, to, SpvOpLabel, WORDS(merge));
    builder_write(pass->out, to, SpvOpUnreachable, BUILDER_NO_WORDS);
    pass->case_count += length;
}

static void write_call(splitter *pass, const chosen_use *use, const spirv_instruction *user)
{
    uint32_t void_type = builder_type(pass->out, SpvOpTypeVoid, BUILDER_NO_WORDS),
             type = user->type ? user->type : void_type;
    uint32_t function = builder_id(pass->out), count = use->parameter_count;
    uint32_t signature[1 + PARAMETER_LIMIT] = {type};
    uint32_t call[3 + PARAMETER_LIMIT] = {type, user->result ? user->result : builder_id(pass->out), function};
    for (uint32_t i = 0; i < count; i++) {
        signature[1 + i] = spirv_definition(pass->module, use->parameters[i])->type;
        call[3 + i] = use->parameters[i];
    }
    builder_write(pass->out, pass->code, SpvOpFunctionCall, (builder_words){call, 3 + count});

    if (!spirv_is_non_uniform(pass->module, use->choice))
        builder_name(
            pass->out, function,
            arena_format(pass->out->memory, "%s" PROGRAM_CHOICE_SUFFIX, array_name(pass, use->choice->words[3])));
    uint32_t function_type = builder_type(pass->out, SpvOpTypeFunction, (builder_words){signature, 1 + count});
    builder_write(pass->out, &pass->new_functions, SpvOpFunction,
                  WORDS(type, function, SpvFunctionControlMaskNone, function_type));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = pass->facts[use->parameters[i]].new_id = builder_id(pass->out);
        builder_write(pass->out, &pass->new_functions, SpvOpFunctionParameter, WORDS(signature[1 + i], id));
    }
    write_switch(pass, use, type != void_type);
    builder_write(pass->out, &pass->new_functions, SpvOpFunctionEnd, BUILDER_NO_WORDS);
    for (uint32_t i = 0; i < count; i++)
        pass->facts[use->parameters[i]].new_id = 0;
}

/* Whether the result is still a resource, or a place in one. */
static bool gives_handle(const spirv_module *module, const spirv_instruction *instruction)
{
    SpvOp type = spirv_definition(module, instruction->type)->opcode;
    return type == SpvOpTypePointer || type == SpvOpTypeImage || type == SpvOpTypeSampler ||
           type == SpvOpTypeSampledImage;
}

static void rewrite_use(splitter *pass, const spirv_instruction *user, const spirv_instruction *choice)
{
    chosen_use use = {choice, .parameters = {choice->words[4]}, .parameter_count = 1};
    if (gives_handle(pass->module, user) && user->opcode != SpvOpPhi && user->opcode != SpvOpFunctionCall)
        pass->facts[user->result].choice = choice;
    else if (gives_handle(pass->module, user) || user->opcode == SpvOpReturnValue ||
             !collect_steps(pass, &use, user, 0) || pass->case_count > CASE_LIMIT)
        pass->has_given_up = true;
    else
        write_call(pass, &use, user);
}

static void rewrite_code(splitter *pass, const spirv_instruction *each)
{
    bool is_chain = each->opcode == SpvOpAccessChain || each->opcode == SpvOpInBoundsAccessChain;
    uint32_t index;
    if (is_chain && each->word_count >= 5 && operand_facts(pass, each, 3)->length) {
        if (!spirv_constant(pass->module, each->words[4], &index))
            pass->facts[each->result].choice = each;
        else if (each->word_count == 5)
            pass->facts[each->result].new_id = copy_chain(pass, pass->code, each, index, each->result);
        else
            copy_chain(pass, pass->code, each, index, each->result);
        return;
    }
    const spirv_instruction *choice = NULL;
    for (uint32_t i = 1; i < each->word_count; i++) {
        choice = choice ? choice : operand_facts(pass, each, i)->choice;
        pass->has_given_up |= operand_facts(pass, each, i)->length != 0;
    }
    pass->line = each->opcode == SpvOpLine ? each : pass->line;
    if (choice)
        rewrite_use(pass, each, choice);
    else
        copy_renamed(pass, pass->code, each);
}

/* ---- Declarations ---- */

static void copy_entry_point(splitter *pass, const spirv_instruction *entry)
{
    ARRAY(uint32_t) operands = {0};
    for (uint32_t i = 1; i < entry->word_count; i++) {
        const id_facts *facts = operand_facts(pass, entry, i);
        for (uint32_t element = 0; element < MAX(facts->length, 1) && operands.count < UINT16_MAX - 1; element++)
            ARRAY_PUSH(pass->out->memory, operands, facts->length ? facts->first_element + element : entry->words[i]);
    }
    builder_emit(pass->out, SpvOpEntryPoint, (builder_words){operands.items, operands.count});
}

static void name_elements(splitter *pass)
{
    for (uint32_t id = 0; id < pass->module->id_bound; id++)
        for (uint32_t i = 0; i < pass->facts[id].length; i++)
            builder_name(pass->out, pass->facts[id].first_element + i,
                         arena_format(pass->out->memory, "%s[%u]", array_name(pass, id), i));
}

static void copy_declarations(splitter *pass)
{
    name_elements(pass);
    SPIRV_FOR_EACH_GLOBAL (each, pass->module) {
        bool decorates =
            each->opcode == SpvOpDecorate || each->opcode == SpvOpDecorateString || each->opcode == SpvOpDecorateId;
        const id_facts *subject =
            decorates || each->opcode == SpvOpName ? operand_facts(pass, each, 1) : &pass->facts[each->result];
        for (uint32_t element = 0; each->opcode == SpvOpDecorate && element < subject->length; element++)
            builder_copy(pass->out, each)[1] = subject->first_element + element;
        const spirv_instruction *named =
            each->opcode == SpvOpName ? spirv_definition(pass->module, spirv_word(each, 1)) : each;
        if (each->opcode == SpvOpEntryPoint)
            copy_entry_point(pass, each);
        else if (!subject->length && !subject->choice && !subject->new_id &&
                 !spirv_is_debug_information(pass->module, named))
            builder_copy(pass->out, each);
    }
}

bool spirv_split_resource_arrays(spirv_reflection *state)
{
    state->first_split_id = state->module.id_bound;
    const spirv_module *module = &state->module;
    uint64_t element_count = 0;
    SPIRV_FOR_EACH_GLOBAL (each, module) {
        uint32_t length = 0;
        if (is_resource_array(module, each, SpvOpTypeRuntimeArray))
            return true;
        if (is_resource_array(module, each, SpvOpTypeArray))
            spirv_constant(module, spirv_word(spirv_pointee(module, each), 3), &length);
        element_count += length;
    }
    if (!element_count || element_count > ELEMENT_LIMIT)
        return true;

    splitter pass = {state, module, ARENA_ARRAY(state->memory, id_facts, module->id_bound),
                     .out = builder_start_copy(state->memory, module)};
    pass.code = &pass.out->sections[SECTION_FUNCTIONS];
    SPIRV_FOR_EACH_GLOBAL (each, module)
        if (is_resource_array(module, each, SpvOpTypeArray))
            add_elements(&pass, each);
    for (uint32_t i = module->first_function; i < module->instruction_count && !pass.has_given_up; i++)
        if (!spirv_is_debug_information(module, &module->instructions[i]))
            rewrite_code(&pass, &module->instructions[i]);
    if (pass.has_given_up)
        return true;
    copy_declarations(&pass);
    builder_append(pass.out, pass.code, &pass.new_functions);
    return spirv_adopt(state, pass.out);
}
