/* variables.c: gives each SPIR-V variable its place. A thread's own variable is split into slots: one IR variable for
 * each scalar, and one local memory for each array, so that an array in a struct does not drag the rest into memory. */
#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

#include "cpu/import/importer.h"

enum { MANY_WRITES = 2, SHARED_LIMIT_BYTES = 1 << 24 };

/* ---- Which variables are written just once, and so may be tables ---- */

static import_id *root_of(importer *im, uint32_t id)
{
    id = id < im->module.id_bound ? id : 0;
    return &im->ids[im->ids[id].root ? im->ids[id].root : id];
}

static void survey_call(importer *im, const spirv_instruction *call, uint32_t depth)
{
    uint32_t function = spirv_word(call, 3), argument = 4;
    import_survey_writes(im, function, depth + 1);
    for (const spirv_instruction *each = spirv_definition(&im->module, function);
         each->opcode != SpvOpLabel && each->opcode != SpvOpFunctionEnd; each++) {
        if (each->opcode != SpvOpFunctionParameter)
            continue;
        if (im->ids[each->result].write_count)
            root_of(im, spirv_word(call, argument))->write_count += MANY_WRITES;
        argument++;
    }
}

void import_survey_writes(importer *im, uint32_t function, uint32_t depth)
{
    if (im->ids[function].is_surveyed)
        return;
    if (depth >= IR_MAX_DEPTH)
        import_refuse(im, KIND_TOO_LARGE, "calls nest past the CPU device's limit of %d levels", IR_MAX_DEPTH);
    im->ids[function].is_surveyed = true;
    for (const spirv_instruction *each = spirv_definition(&im->module, function); each->opcode != SpvOpFunctionEnd;
         each++) {
        switch (each->opcode) {
        case SpvOpAccessChain:
        case SpvOpInBoundsAccessChain:
        case SpvOpCopyObject:
            im->ids[each->result].root = (uint32_t)(root_of(im, spirv_word(each, 3)) - im->ids);
            break;
        case SpvOpStore:
        case SpvOpCopyMemory: root_of(im, spirv_word(each, 1))->write_count++; break;
        case SpvOpFunctionCall: survey_call(im, each, depth); break;
        case SpvOpExtInst:
            if (spirv_word(each, 4) == GLSLstd450Modf || spirv_word(each, 4) == GLSLstd450Frexp)
                root_of(im, spirv_word(each, 6))->write_count += MANY_WRITES;
            break;
        default: break;
        }
    }
}

/* ---- A thread's and a group's variables ---- */

/* An array of arrays is one run of its innermost elements, as Direct3D's compilers make it. */
static ir_memory *create_memory(importer *im, ir_space space, const import_type *type, const char *name)
{
    uint32_t limit = space == IR_SPACE_LOCAL ? IMPORT_SCALAR_LIMIT * 4 : SHARED_LIMIT_BYTES;
    if (type->packed_bytes > limit)
        import_refuse(im, KIND_TOO_LARGE, "'%s' passes the limit of %u bytes for one variable",
                      name ? name : "an array", limit);
    const import_type *element = type;
    while (element->kind == SpvOpTypeArray)
        element = element->element;
    uint32_t stride = type->kind == SpvOpTypeStruct ? 4 : MAX(element->packed_bytes, 4);
    ir_memory desc = {.space = space,
                      .stride_bytes = stride,
                      .count = MAX(type->packed_bytes / stride, 1),
                      .name = name,
                      .type = im->options->is_checked ? import_describe_type(im, type) : NULL,
                      .location = im->b.location};
    return ir_memory_create(im->b.kernel, &desc);
}

static ir_node *undefined(importer *im, ir_type type, const char *name)
{
    if (!im->options->is_checked)
        return ir_constant(im->b.kernel, type, 0);
    ir_node *node = ir_build(&im->b, IR_UNDEFINED, type, NULL, 0);
    node->mark = ARENA_MAKE(im->memory, ir_mark, .text = name);
    return node;
}

static void forget_value(importer *im, import_slot *slot)
{
    ir_node *nothing = undefined(im, slot->cell.value->type, slot->name);
    import_set(im, slot->cell, slot->cell.high ? long_join(im, nothing, nothing) : nothing);
    slot->last = NULL;
}

static const char *name_part(importer *im, const import_type *type, const char *name, uint32_t index)
{
    const char *member = type->members ? spirv_member_name(&im->module, type->id, index) : NULL;
    if (!name || !im->options->is_checked || (type->members && !member))
        return name;
    if (type->kind == SpvOpTypeVector)
        return arena_format(im->memory, "%s.%c", name, "xyzw"[index]);
    return member ? arena_format(im->memory, "%s.%s", name, member) : arena_format(im->memory, "%s[%u]", name, index);
}

static import_slot *create_slots(importer *im, const import_type *type, const char *name, import_slot *slot)
{
    import_spend(im, 1);
    if (!type->slot_count)
        return slot;
    if (type->needs_memory) {
        slot->memory = create_memory(im, IR_SPACE_LOCAL, type, name);
        slot->last = ir_access(&im->b, IR_CLEAR, slot->memory, NULL);
        return slot + 1;
    }
    for (uint32_t i = 0; type->kind == SpvOpTypeArray && i < type->slot_count; i++)
        slot[i].is_in_array = true;
    if (!type->length) {
        slot->cell = import_create_cell(im, type);
        slot->name = name;
        forget_value(im, slot);
        return slot + 1;
    }
    for (uint32_t i = 0; i < type->length; i++)
        slot = create_slots(im, import_part_type(type, i), name_part(im, type, name, i), slot);
    return slot;
}

/* Compilers name the copies that they make of arguments, but nobody wrote those. */
static const char *traced_name(const importer *im, const spirv_instruction *variable, const import_pointer *pointer)
{
    const char *name = spirv_name(&im->module, variable->result);
    if (pointer->resource)
        return pointer->resource->binding->role == BINDING_COUNTER ? NULL : pointer->resource->binding->resource->name;
    return name && strcmp(name, "param") != 0 && strcmp(name, "indexable") != 0 && !strstr(name, ".var.") ? name : NULL;
}

static void create_own(importer *im, const spirv_instruction *variable, import_pointer *pointer)
{
    const import_type *type = pointer->type;
    const char *name = spirv_name(&im->module, variable->result);
    uint32_t initializer = spirv_word(variable, 4);
    if (type->kind >= SpvOpTypeImage && type->kind <= SpvOpTypeSampledImage)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot keep a resource in a variable");
    import_spend(im, (uint32_t)MIN(type->slot_count * (uint64_t)sizeof(import_slot) / sizeof(ir_node *), UINT32_MAX));
    pointer->slots = ARENA_ARRAY(im->memory, import_slot, type->slot_count + 1);
    pointer->is_written_once = im->ids[variable->result].write_count + (initializer != 0) == 1;
    create_slots(im, type, name, pointer->slots);
    import_name_variable(im, pointer, traced_name(im, variable, pointer),
                         spirv_word(variable, 3) != SpvStorageClassFunction);
    if (initializer) {
        import_store(im, pointer, import_find_value(im, initializer)->scalars);
        import_mark_variable(im, IR_MARK_WRITE, pointer, import_find_value(im, initializer)->scalars);
    }
}

void import_redeclare(importer *im, const import_pointer *variable)
{
    import_spend(im, variable->type->slot_count);
    for (import_slot *slot = variable->slots; slot < variable->slots + variable->type->slot_count; slot++) {
        if (slot->cell.value)
            forget_value(im, slot);
        else if (slot->memory->space == IR_SPACE_LOCAL)
            ir_access(&im->b, IR_CLEAR, slot->memory, NULL);
    }
}

/* Groupshared memory always starts as zeros, but the checker must see them stored. */
static void store_zeros(importer *im, ir_memory *memory)
{
    ir_builder *b = &im->b;
    ir_variable *place = ir_variable_create(b->kernel, IR_I32);
    ir_set(b, place, ir_read_input(b, IR_INPUT_LOCAL_INDEX));
    ir_node *loop = ir_build(b, IR_LOOP, IR_VOID, NULL, 0), *words = integer(im, memory->stride_bytes / 4);
    ir_builder trip = {b->kernel, loop->body, NULL, b->location};
    ir_node *at = ir_get(&trip, place), *index = ir_binary(&trip, IR_UDIV, at, words);
    ir_node *is_done = ir_unary(&trip, IR_IF, ir_binary(&trip, IR_ULE, integer(im, memory->count), index));
    ir_break(&(ir_builder){b->kernel, is_done->body, NULL, b->location}, loop);
    ir_node *offset = ir_binary(&trip, IR_MUL, ir_binary(&trip, IR_UREM, at, words), integer(im, 4));
    ir_access(&trip, IR_STORE, memory, (ir_node *[]){index, offset, ir_bool(b, true), integer(im, 0)});
    ir_set(&trip, place, ir_binary(&trip, IR_ADD, at, integer(im, ir_thread_count(b->kernel))));
    ir_build(b, IR_BARRIER, IR_VOID, NULL, 0)->bits = IR_FENCE_SHARED;
}

static void create_shared(importer *im, const spirv_instruction *variable, import_pointer *pointer)
{
    const char *name = spirv_name(&im->module, variable->result);
    bool is_block = spirv_decoration(&im->module, pointer->type->id, SpvDecorationBlock, NULL);
    if (is_block && !im->shared_blocks) {
        ir_memory desc = {.space = IR_SPACE_SHARED,
                          .stride_bytes = 4,
                          .count = MAX(MIN(im->source->info.shared_bytes, SHARED_LIMIT_BYTES) + 3, 4) / 4,
                          .name = "the groupshared blocks' words",
                          .location = im->b.location};
        im->shared_blocks = ir_memory_create(im->b.kernel, &desc);
    }
    ir_memory *memory = is_block ? im->shared_blocks : create_memory(im, IR_SPACE_SHARED, pointer->type, name);
    *pointer = import_point_at(im, memory, pointer->type);
    pointer->flat_bytes = is_block ? 4 : 0;
    if (spirv_word(variable, 4) && im->options->is_checked)
        store_zeros(im, memory);
}

static void rearrange_in_quads(importer *im, SpvBuiltIn input, ir_node *scalars[3])
{
    const uint32_t *size = im->b.kernel->group_size;
    import_quad_position(im, scalars);
    for (uint32_t i = 0; input == SpvBuiltInGlobalInvocationId && i < 3; i++) {
        ir_node *group = ir_read_input(&im->b, (ir_input)(IR_INPUT_GROUP_X + i));
        scalars[i] = binary(im, IR_ADD, with_integer(im, IR_MUL, group, size[i]), scalars[i]);
    }
    for (uint32_t i = 2; input == SpvBuiltInLocalInvocationIndex && i--;)
        scalars[i] = binary(im, IR_ADD, with_integer(im, IR_MUL, scalars[i + 1], size[i]), scalars[i]);
}

static void create_input(importer *im, const spirv_instruction *variable, import_pointer *pointer)
{
    static const struct {
        SpvBuiltIn built_in;
        ir_input first;
    } inputs[] = {
        {SpvBuiltInGlobalInvocationId, IR_INPUT_THREAD_X},
        {SpvBuiltInLocalInvocationId, IR_INPUT_LOCAL_X},
        {SpvBuiltInWorkgroupId, IR_INPUT_GROUP_X},
        {SpvBuiltInNumWorkgroups, IR_INPUT_GROUP_COUNT_X},
        {SpvBuiltInLocalInvocationIndex, IR_INPUT_LOCAL_INDEX},
    };
    uint32_t built_in = UINT32_MAX, count = pointer->type->scalar_count;
    spirv_decoration(&im->module, variable->result, SpvDecorationBuiltIn, &built_in);
    ir_node *scalars[4] = {0};
    for (size_t row = 0; row < COUNT_OF(inputs); row++) {
        uint32_t width = inputs[row].first == IR_INPUT_LOCAL_INDEX ? 1 : 3;
        for (uint32_t i = 0; inputs[row].built_in == built_in && i < width; i++)
            scalars[i] = ir_read_input(&im->b, (ir_input)(inputs[row].first + i));
    }
    bool is_position = built_in == SpvBuiltInGlobalInvocationId || built_in == SpvBuiltInLocalInvocationId ||
                       built_in == SpvBuiltInLocalInvocationIndex;
    if (is_position && im->derivatives == SpvExecutionModeDerivativeGroupQuadsNV)
        rearrange_in_quads(im, (SpvBuiltIn)built_in, scalars);
    for (uint32_t i = 0; (built_in == SpvBuiltInGlobalInvocationId || built_in == SpvBuiltInWorkgroupId) && i < 3;
         i++) {
        uint32_t first =
            im->source->first_group[i] * (built_in == SpvBuiltInWorkgroupId ? 1 : im->b.kernel->group_size[i]);
        scalars[i] = first ? with_integer(im, IR_ADD, scalars[i], first) : scalars[i];
    }
    for (uint32_t i = 0; built_in == SpvBuiltInWorkgroupSize && i < 3; i++)
        scalars[i] = integer(im, im->b.kernel->group_size[i]);
    if (built_in == SpvBuiltInDeviceIndex)
        scalars[0] = integer(im, 0);
    if ((!scalars[0] && !import_wave_input(im, (SpvBuiltIn)built_in, scalars)) || !pointer->type->scalar ||
        pointer->type->is_real || pointer->type->bits != 32 || count > 4 || !scalars[count - 1])
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support SPIR-V's built-in input %u", built_in);

    pointer->slots = ARENA_ARRAY(im->memory, import_slot, count);
    for (uint32_t i = 0; i < count; i++)
        pointer->slots[i].last = scalars[i];
}

/* ---- Resources ---- */

static bool is_coherent(const importer *im, uint32_t variable, const import_type *type)
{
    static const SpvDecoration decorations[] = {SpvDecorationCoherent, SpvDecorationVolatile};
    bool found = false;
    type = type->element ? type->element : type;
    for (size_t i = 0; i < COUNT_OF(decorations); i++) {
        found |= spirv_decoration(&im->module, variable, decorations[i], NULL);
        for (uint32_t member = 0; type->members && member < type->length; member++)
            found |= spirv_member_decoration(&im->module, type->id, member, decorations[i], NULL);
    }
    return found;
}

static void find_resource(importer *im, const spirv_instruction *variable, import_pointer *pointer)
{
    bool is_pushed = spirv_word(variable, 3) == SpvStorageClassPushConstant;
    uint32_t set = 0, slot = 0;
    spirv_decoration(&im->module, variable->result, SpvDecorationDescriptorSet, &set);
    spirv_decoration(&im->module, variable->result, SpvDecorationBinding, &slot);
    for (uint32_t i = 0; i < im->source->binding_count; i++) {
        const program_binding *binding = &im->source->bindings[i];
        bool has_slot = binding->role != BINDING_ADDRESSES && binding->set == set && binding->binding == slot;
        if (binding->role == BINDING_PUSH_CONSTANTS ? is_pushed : !is_pushed && has_slot) {
            pointer->resource = &im->resources[i];
            pointer->resource->is_coherent |= is_coherent(im, variable->result, pointer->type);
            if (binding->resource->is_array != (pointer->type->element != NULL))
                import_refuse(im, KIND_SPIRV, "'%s' is both an array and not one", binding->resource->name);
            return;
        }
    }
    import_refuse(im, KIND_SPIRV, "nothing describes the resource at set %u, binding %u", set, slot);
}

void import_variable(importer *im, const spirv_instruction *variable)
{
    SpvStorageClass storage = (SpvStorageClass)spirv_word(variable, 3);
    const import_type *type = import_find_type(im, variable->type);
    import_pointer *pointer = ARENA_NEW(im->memory, import_pointer);
    pointer->type = type->element;

    /* A global is met at its first use, but starts its life in front of the entry point's block. */
    ir_builder here = im->b;
    const ir_list *region = im->region;
    if (storage != SpvStorageClassFunction) {
        im->b.list = im->b.kernel->body;
        im->b.before = im->b.list->last;
        im->region = NULL;
    }
    switch (storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate: create_own(im, variable, pointer); break;
    case SpvStorageClassWorkgroup: create_shared(im, variable, pointer); break;
    case SpvStorageClassInput: create_input(im, variable, pointer); break;
    case SpvStorageClassUniform:
    case SpvStorageClassUniformConstant:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPushConstant: find_resource(im, variable, pointer); break;
    default: import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support SPIR-V's storage class %u", storage);
    }
    im->b = here;
    im->region = region;
    pointer->name = im->options->marks_lines ? traced_name(im, variable, pointer) : NULL;
    im->ids[variable->result].value = (import_value){.type = type, .pointer = pointer};
}
