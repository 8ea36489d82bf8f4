/* access.c: access chains, loads and stores. A pointer steps down its type one level at a time, and a whole value is
 * moved by stepping to each of its scalars. */
#include "cpu/import/importer.h"

static void move_to(importer *im, import_pointer *pointer, ir_memory *memory)
{
    import_pointer moved = import_point_at(im, memory, pointer->type);
    moved.name = pointer->name;
    moved.which = pointer->which;
    moved.named = pointer->named;
    moved.named_offset = pointer->named_offset;
    *pointer = moved;
}

/* ---- Blocks ---- */

static uint32_t member_offset(const importer *im, const import_type *type, uint32_t member)
{
    uint32_t offset = 0;
    spirv_member_decoration(&im->module, type->id, member, SpvDecorationOffset, &offset);
    return offset;
}

static uint32_t array_stride(const importer *im, const import_type *type)
{
    uint32_t stride = type->element->packed_bytes;
    spirv_decoration(&im->module, type->id, SpvDecorationArrayStride, &stride);
    return stride;
}

static bool holds_elements(const import_pointer *block, uint32_t member)
{
    SpvOp kind = block->type->members[member]->kind;
    return kind == SpvOpTypeRuntimeArray ||
           (kind == SpvOpTypeArray && block->type->length == 1 && block->resource->binding->is_storage);
}

static ir_memory *find_elements(importer *im, const import_pointer *block, uint32_t member)
{
    const import_type *array = block->type->members[member];
    uint32_t stride = array_stride(im, array);
    if (!stride)
        import_refuse(im, KIND_UNSUPPORTED, "the elements of '%s' have no size",
                      block->resource->binding->resource->name);
    ir_memory desc = {.stride_bytes = stride,
                      .unit_bytes = import_widest_unit(stride),
                      .count = array->length,
                      .start_bytes = member_offset(im, block->type, member),
                      .name = im->is_glsl ? spirv_member_name(&im->module, block->type->id, member) : NULL};
    return import_binding_memory(im, block->resource, desc);
}

static uint32_t packed_member_offset(const import_type *type, uint64_t member)
{
    uint32_t offset = 0;
    for (uint32_t i = 0; i < member; i++)
        offset += type->members[i]->packed_bytes;
    return offset;
}

static void step_to_member(importer *im, import_pointer *pointer, uint32_t member)
{
    const import_type *type = pointer->type;
    import_resource *block = pointer->resource;
    uint32_t offset = 0;
    if (block && holds_elements(pointer, member)) {
        move_to(im, pointer, find_elements(im, pointer, member));
    } else if (block || import_has_layout(im, pointer->memory)) {
        if (block) {
            move_to(im, pointer, import_binding_memory(im, block, (ir_memory){.stride_bytes = 4}));
            pointer->flat_bytes = 4;
        }
        offset = member_offset(im, type, member);
    } else {
        offset = packed_member_offset(type, member);
    }
    if (offset)
        import_advance(im, pointer, integer(im, 1), offset);

    pointer->column_stride_bytes = pointer->component_stride_bytes = 0;
    if (import_has_layout(im, pointer->memory)) {
        bool is_row_major = spirv_member_decoration(&im->module, type->id, member, SpvDecorationRowMajor, NULL);
        spirv_member_decoration(&im->module, type->id, member, SpvDecorationMatrixStride,
                                is_row_major ? &pointer->component_stride_bytes : &pointer->column_stride_bytes);
    }
}

/* ---- Steps ---- */

static uint32_t part_stride(const importer *im, const import_pointer *pointer)
{
    const import_type *type = pointer->type;
    if (!import_has_layout(im, pointer->memory))
        return type->element->packed_bytes;
    if (type->kind == SpvOpTypeVector)
        return pointer->component_stride_bytes ? pointer->component_stride_bytes : type->bits / 8;
    if (type->kind == SpvOpTypeMatrix)
        return pointer->component_stride_bytes ? type->bits / 8 : pointer->column_stride_bytes;
    return array_stride(im, type);
}

/* An inner index that runs over stays inside the memory, so only the checker needs to see it. A block of constants is
 * the exception: what lies past it reads as zero, however far the index wraps. */
static void step_in_memory(importer *im, import_pointer *pointer, ir_node *index)
{
    const ir_memory *memory = pointer->memory;
    uint32_t length = pointer->type->length, stride = part_stride(im, pointer);
    bool spans_memory = stride == memory->stride_bytes && length == memory->count;
    bool is_block = memory->space == IR_SPACE_DEVICE && pointer->flat_bytes &&
                    im->resources[memory->binding].binding->role != BINDING_ADDRESSES;
    if (is_block && im->source->program->rules.defines_bounds && pointer->type->kind == SpvOpTypeArray)
        length = im->resources[memory->binding].binding->resource->stride_bytes / stride + 1;
    if (length && !spans_memory && (im->options->is_checked || is_block))
        pointer->enable = binary(im, IR_AND, pointer->enable, with_integer(im, IR_ULT, index, length));
    import_advance(im, pointer, index, stride);
}

static void step_in_slots(importer *im, import_pointer *pointer, ir_node *index)
{
    const import_type *type = pointer->type;
    if (type->members) {
        for (uint32_t i = 0; i < index->bits; i++)
            pointer->slots += type->members[i]->slot_count;
        return;
    }
    uint32_t width = type->element->slot_count;
    if (index->op == IR_CONSTANT && index->bits < type->length) {
        pointer->slots += index->bits * width;
        return;
    }
    ir_node *choice = with_integer(im, IR_MUL, index, width);
    pointer->choice = pointer->choice ? binary(im, IR_ADD, pointer->choice, choice) : choice;
    pointer->choice_step = width;
    pointer->last_choice += (type->length - 1) * width;
}

static import_pointer step(importer *im, import_pointer pointer, ir_node *index)
{
    const import_type *type = pointer.type;
    import_spend(im, type->members ? 1 + (uint32_t)index->bits / 16 : 1);
    if (pointer.slots && type->needs_memory)
        move_to(im, &pointer, pointer.slots->memory);
    if (pointer.slots)
        step_in_slots(im, &pointer, index);
    else if (type->members)
        step_to_member(im, &pointer, (uint32_t)index->bits);
    else if (pointer.resource)
        pointer.which = index;
    else
        step_in_memory(im, &pointer, index);
    pointer.type = import_part_type(type, (uint32_t)index->bits);
    return pointer;
}

static const char *name_part(importer *im, const import_pointer *pointer, const ir_node *index)
{
    const import_type *type = pointer->type;
    if (pointer->resource && type->members && holds_elements(pointer, (uint32_t)index->bits))
        return pointer->name;
    const char *member = type->members ? spirv_member_name(&im->module, type->id, (uint32_t)index->bits) : NULL;
    if (member)
        return arena_format(im->memory, "%s.%s", pointer->name, member);
    if (index->op != IR_CONSTANT)
        return arena_format(im->memory, "%s[...]", pointer->name);
    if (type->kind == SpvOpTypeVector && index->bits < 4)
        return arena_format(im->memory, "%s.%c", pointer->name, "xyzw"[index->bits]);
    return arena_format(im->memory, "%s[%u]", pointer->name, (uint32_t)index->bits);
}

import_pointer import_pointer_operand(importer *im, uint32_t index)
{
    const import_value *value = operand(im, index);
    if (!value->pointer && !is_address(value->type))
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support null or undefined pointers");
    return value->pointer ? *value->pointer : import_point_at_address(im, value);
}

static import_pointer step_to_neighbour(importer *im)
{
    import_pointer pointer = import_pointer_operand(im, 3);
    if (!pointer.memory)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device supports arithmetic only on a pointer into an array");
    uint32_t stride = pointer.type->packed_bytes;
    spirv_decoration(&im->module, operand(im, 3)->type->id, SpvDecorationArrayStride, &stride);
    import_advance(im, &pointer, word_operand(im, 4), stride);
    return pointer;
}

static ir_node *packed_offset(importer *im, const import_type *type, ir_node *index)
{
    return type->members ? integer(im, packed_member_offset(type, index->bits))
                         : with_integer(im, IR_MUL, index, type->element->packed_bytes);
}

static void import_chain(importer *im, import_pointer pointer, uint32_t first_word)
{
    for (uint32_t at = first_word; at < im->now->word_count; at++) {
        ir_node *index = word_operand(im, at);
        if (pointer.name)
            pointer.name = name_part(im, &pointer, index);
        if (pointer.named)
            pointer.named_offset = binary(im, IR_ADD, pointer.named_offset, packed_offset(im, pointer.type, index));
        pointer = step(im, pointer, index);
    }
    import_spend(im, sizeof pointer / sizeof(ir_node *));
    import_value *result = &im->ids[im->now->result].value;
    if (is_address(result_type(im)))
        *import_result(im) = import_address_of(im, &pointer);
    result->type = result_type(im);
    result->pointer = arena_copy(im->memory, &pointer, sizeof pointer);
}

/* ---- Scalars ---- */

/* What was stored is still there if that store always comes first, and no later one can have come round again. */
static ir_node *read_slot(importer *im, const import_slot *slot)
{
    bool is_known = !slot->cell.value || (slot->last && slot->stored_in->is_open && slot->region == im->region);
    /* The checker has every array in memory, and must fuse the same products. */
    return is_known && !(slot->is_in_array && slot->last->op == IR_FMUL) ? slot->last : import_get(im, slot->cell);
}

static void write_slot(importer *im, import_slot *slot, ir_node *value)
{
    slot->last = slot->cell.high ? value : import_visible(im, value);
    slot->stored_in = im->b.list;
    slot->region = im->region;
    import_set(im, slot->cell, slot->last);
}

static ir_node *load_scalar(importer *im, import_pointer pointer)
{
    if (!pointer.slots)
        return import_load_scalar(im, pointer);
    if (!pointer.choice)
        return read_slot(im, pointer.slots);
    ir_node *found = ir_constant(im->b.kernel, pointer.type->scalar, 0);
    for (uint32_t i = 0; i <= pointer.last_choice; i += pointer.choice_step) {
        ir_node *is_chosen = with_integer(im, IR_EQ, pointer.choice, i);
        found = import_choose(im, pointer.type, is_chosen, read_slot(im, &pointer.slots[i]), found);
    }
    return found;
}

static void store_scalar(importer *im, import_pointer pointer, ir_node *value)
{
    if (!pointer.slots) {
        import_store_scalar(im, pointer, value);
    } else if (!pointer.choice) {
        write_slot(im, pointer.slots, value);
    } else {
        for (uint32_t i = 0; i <= pointer.last_choice; i += pointer.choice_step) {
            ir_node *old = read_slot(im, &pointer.slots[i]), *is_chosen = with_integer(im, IR_EQ, pointer.choice, i);
            write_slot(im, &pointer.slots[i], import_choose(im, pointer.type, is_chosen, value, old));
        }
    }
}

/* ---- Whole values ---- */

static void load(importer *im, const import_pointer *pointer, ir_node **out)
{
    const import_type *type = pointer->type;
    if (type->scalar && !type->length)
        *out = load_scalar(im, *pointer);
    for (uint32_t i = 0; type->scalar_count && i < type->length; i++) {
        import_pointer part = step(im, *pointer, integer(im, i));
        load(im, &part, out);
        out += part.type->scalar_count;
    }
}

/* An array that only ever gets constants becomes a table, which all threads share. Zeros need no stores either. */
static bool store_constants(importer *im, const import_pointer *pointer, ir_node *const *scalars)
{
    import_slot *slot = pointer->slots;
    uint32_t count = pointer->type->scalar_count;
    uint64_t any_bits = 0;
    for (uint32_t i = 0; i < count; any_bits |= scalars[i++]->bits) {
        if (scalars[i]->op != IR_CONSTANT)
            return false;
    }
    if (slot->memory->space == IR_SPACE_TABLE)
        return true;
    if (pointer->is_written_once) {
        uint32_t *data = ARENA_ARRAY(im->memory, uint32_t, pointer->type->packed_bytes / 4);
        slot->memory->space = IR_SPACE_TABLE;
        slot->memory->data = data;
        for (uint32_t i = 0; i < count; i++) {
            *data++ = (uint32_t)scalars[i]->bits;
            if (scalars[i]->type == IR_F64)
                *data++ = (uint32_t)(scalars[i]->bits >> 32);
        }
        ir_remove(slot->last);
        return true;
    }
    if (any_bits || im->options->is_checked)
        return false;
    ir_access(&im->b, IR_CLEAR, slot->memory, NULL);
    return true;
}

void import_store(importer *im, const import_pointer *pointer, ir_node *const *scalars)
{
    const import_type *type = pointer->type;
    if (!type->scalar_count || (pointer->slots && type->needs_memory && store_constants(im, pointer, scalars)) ||
        import_store_packed(im, *pointer, scalars))
        return;
    if (!type->length)
        store_scalar(im, *pointer, *scalars);
    for (uint32_t i = 0; i < type->length; i++) {
        import_pointer part = step(im, *pointer, integer(im, i));
        import_store(im, &part, scalars);
        scalars += part.type->scalar_count;
    }
}

/* The words of one access share their nodes, which is how the checker knows that they are one. */
static import_pointer prepare(importer *im, uint32_t pointer_word, uint32_t flags_word)
{
    import_pointer pointer = import_pointer_operand(im, pointer_word);
    pointer.which = pointer.which ? import_visible(im, pointer.which) : NULL;
    if (!pointer.memory)
        return pointer;
    pointer.index = import_visible(im, pointer.index);
    pointer.enable = import_visible(im, pointer.enable);
    uint32_t shared_flags =
        SpvMemoryAccessVolatileMask | SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    pointer.memory->is_coherent |= pointer.memory->space == IR_SPACE_DEVICE && word(im, flags_word) & shared_flags;
    return pointer;
}

static void import_load(importer *im)
{
    import_pointer pointer = prepare(im, 3, 4);
    import_handle handle = {pointer.resource, pointer.which};
    import_mark_variable(im, IR_MARK_READ, &pointer, NULL);
    if (pointer.resource && pointer.type->element)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot copy a whole array of resources");
    if (pointer.resource && !pointer.type->members)
        im->ids[im->now->result].value = (import_value){.type = pointer.type, .image = handle, .sampler = handle};
    else
        load(im, &pointer, import_result(im));
}

static void import_store_or_copy(importer *im)
{
    import_pointer pointer = prepare(im, 1, 3);
    const spirv_instruction *target = spirv_definition(&im->module, word(im, 1));
    if (target->opcode == SpvOpVariable && spirv_word(target, 3) == SpvStorageClassFunction &&
        spirv_definition(&im->module, word(im, 2))->opcode == SpvOpUndef) {
        import_redeclare(im, &pointer);
        import_mark_variable(im, IR_MARK_FORGET, &pointer, NULL);
        return;
    }
    ir_node **scalars = operand(im, 2)->scalars;
    if (im->now->opcode == SpvOpCopyMemory) {
        import_pointer source = prepare(im, 2, 3);
        scalars = import_new_scalars(im, source.type);
        load(im, &source, scalars);
        import_mark_variable(im, IR_MARK_READ, &source, NULL);
    }
    if (!scalars)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot keep a pointer or a resource in a variable");

    /* A function that is inlined twice may give a global two different constants. */
    pointer.is_written_once &= spirv_word(spirv_definition(&im->module, target->type), 2) == SpvStorageClassFunction ||
                               import_in_entry_point(im) ||
                               (target->opcode == SpvOpVariable &&
                                spirv_definition(&im->module, word(im, 2))->opcode == SpvOpConstantComposite);
    import_store(im, &pointer, scalars);
    import_mark_assignment(im, &pointer, scalars);
    if (spirv_definition(&im->module, word(im, 2))->opcode == SpvOpFunctionParameter)
        import_mark_argument(im, &pointer, scalars);
    else
        import_mark_variable(im, IR_MARK_WRITE, &pointer, scalars);
}

static void import_array_length(importer *im)
{
    import_pointer array = step(im, import_pointer_operand(im, 3), integer(im, word(im, 4)));
    if (array.flat_bytes)
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: an array at an address has no length");
    *import_result(im) = import_count(im, &array);
}

bool import_access(importer *im)
{
    switch (im->now->opcode) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: import_chain(im, import_pointer_operand(im, 3), 4); break;
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: import_chain(im, step_to_neighbour(im), 5); break;
    case SpvOpLoad: import_load(im); break;
    case SpvOpStore:
    case SpvOpCopyMemory: import_store_or_copy(im); break;
    case SpvOpArrayLength: import_array_length(im); break;
    default: return false;
    }
    return true;
}
