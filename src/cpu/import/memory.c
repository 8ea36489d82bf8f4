/* memory.c: moves a pointer through a memory, and loads and stores the scalars that it points at.
 *
 * The kernel's own memories give each scalar one or two whole words, in the form that the IR holds it in. A buffer has
 * the host's layout. Each width of access to it is an ir_memory of its own over the same bytes, since a store must not
 * touch its neighbours; a load may, and takes the widest unit there is, so that neighbouring loads become one. */
#include <string.h>

#include "cpu/import/importer.h"

/* Bindings that may hold the same bytes in a valid program: those of one descriptor, and whatever an address can
 * reach. Direct3D lets no heap show a resource for reading while it is written. */
uint32_t import_find_family(const program_kernel *source, const program_binding *binding)
{
    const program_binding *all = source->bindings, *last = all + source->binding_count - 1;
    const treadle_resource_info *resource = binding->resource, *first = program_descriptor_of(resource);
    if (!resource->writable && resource->is_array)
        return 0;
    if (last->role == BINDING_ADDRESSES && binding->is_storage && resource->writable)
        return source->binding_count;
    uint32_t index = 0;
    while (program_descriptor_of(all[index].resource) != first &&
           !(resource->is_array && strcmp(all[index].resource->name, resource->name) == 0))
        index++;
    return index + 1;
}

static bool has_kin(const program_kernel *source, const program_binding *binding)
{
    for (const program_binding *other = source->bindings; other < source->bindings + source->binding_count; other++) {
        if (other != binding && program_descriptor_of(other->resource) == program_descriptor_of(binding->resource))
            return true;
    }
    return false;
}

ir_memory *import_binding_memory(importer *im, const import_resource *resource, ir_memory desc)
{
    desc.element_bytes = desc.element_bytes ? desc.element_bytes : desc.stride_bytes;
    desc.unit_bytes = desc.unit_bytes ? desc.unit_bytes : 4;
    uint32_t count = desc.count ? desc.count : UINT32_MAX;
    const uint32_t key[] = {resource->index, desc.space, desc.start_bytes, desc.stride_bytes, desc.element_bytes,
                            desc.unit_bytes, count};
    ir_memory *memory = map_get(&im->memories, key, sizeof key);
    if (!memory) {
        desc.binding = resource->index;
        desc.family = import_find_family(im->source, resource->binding);
        desc.is_apart = resource->state->is_apart && !has_kin(im->source, resource->binding);
        desc.is_chosen = resource->binding->resource->is_array;
        desc.name = desc.name ? desc.name : resource->binding->resource->name;
        memory = ir_memory_create(im->b.kernel, &desc);
        map_put(im->memory, &im->memories, key, sizeof key, memory);
    }
    memory->is_coherent |= (desc.is_coherent || resource->is_coherent) && desc.space == IR_SPACE_DEVICE;
    return memory;
}

import_pointer import_point_at(importer *im, ir_memory *memory, const import_type *type)
{
    ir_node *zero = integer(im, 0);
    return (import_pointer){
        .type = type, .memory = memory, .index = zero, .offset = zero, .enable = ir_bool(&im->b, true)};
}

/* The high word picks a buffer, and the low one is an offset into it. */
import_pointer import_point_at_address(importer *im, const import_value *address)
{
    uint32_t count = im->source->binding_count;
    if (!count || im->source->bindings[count - 1].role != BINDING_ADDRESSES)
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: it follows an address, and has no capability to");
    const import_type *type = import_find_type(im, spirv_word(spirv_definition(&im->module, address->type->id), 3));
    ir_memory *memory = import_binding_memory(im, &im->resources[count - 1], (ir_memory){.stride_bytes = 4});
    import_pointer pointer = import_point_at(im, memory, type);
    pointer.flat_bytes = import_widest_unit(type->widest_bits / 8);
    pointer.index = with_integer(im, IR_USHR, long_low(im, address->scalars[0]), ir_trailing_zeros(pointer.flat_bytes));
    pointer.which = long_high(im, address->scalars[0]);
    const char *name = spirv_name(&im->module, type->id);
    pointer.name = !im->options->marks_lines ? NULL : name ? name : "*address";
    return pointer;
}

ir_node *import_address_of(importer *im, const import_pointer *pointer)
{
    return long_join(im, with_integer(im, IR_MUL, pointer->index, pointer->flat_bytes), pointer->which);
}

bool import_has_layout(const importer *im, const ir_memory *memory)
{
    return memory->space == IR_SPACE_DEVICE || memory == im->shared_blocks;
}

uint32_t import_widest_unit(uint32_t size_bytes)
{
    return 1u << ir_trailing_zeros(size_bytes | 4);
}

static void refine(importer *im, import_pointer *pointer, uint32_t unit_bytes)
{
    if (unit_bytes < pointer->flat_bytes) {
        pointer->index = with_integer(im, IR_MUL, pointer->index, pointer->flat_bytes / unit_bytes);
        pointer->flat_bytes = unit_bytes;
    }
}

void import_advance(importer *im, import_pointer *pointer, ir_node *count, uint32_t stride_bytes)
{
    if (count->op == IR_CONSTANT && count->bits <= UINT16_MAX && stride_bytes < pointer->memory->stride_bytes) {
        stride_bytes *= (uint32_t)count->bits;
        count = integer(im, 1);
        if (!pointer->flat_bytes) {
            pointer->offset = with_integer(im, IR_ADD, pointer->offset, stride_bytes);
            pointer->offset_bits |= stride_bytes;
            return;
        }
    }
    refine(im, pointer, import_widest_unit(stride_bytes));
    uint32_t element_bytes = pointer->flat_bytes ? pointer->flat_bytes : pointer->memory->stride_bytes;
    bool is_whole = stride_bytes % element_bytes == 0;
    ir_node **moved = is_whole ? &pointer->index : &pointer->offset;
    uint32_t scale = is_whole ? stride_bytes / element_bytes : stride_bytes;
    ir_node *distance =
        count->op == IR_CONSTANT ? integer(im, (uint32_t)count->bits * scale) : with_integer(im, IR_MUL, count, scale);
    *moved = binary(im, IR_ADD, *moved, distance);
    pointer->offset_bits |= is_whole ? 0 : stride_bytes;
}

ir_node *import_access_word(importer *im, ir_op op, const import_pointer *pointer, ir_node *value, ir_node *comparand)
{
    const ir_memory *memory = pointer->memory;
    ir_node *args[IR_MAX_ACCESS_ARGUMENTS] = {pointer->index, pointer->offset, pointer->enable, value, comparand};
    args[comparand ? IR_COMPARAND + 1 : value ? IR_VALUE + 1 : IR_VALUE] = pointer->which;
    if (memory->space == IR_SPACE_TABLE && args[IR_INDEX]->op == IR_CONSTANT && args[IR_OFFSET]->op == IR_CONSTANT &&
        ir_is_constant(args[IR_ENABLE], true) && args[IR_INDEX]->bits < memory->count &&
        args[IR_OFFSET]->bits < memory->stride_bytes)
        return integer(im, memory->data[(args[IR_INDEX]->bits * memory->stride_bytes + args[IR_OFFSET]->bits) / 4]);
    for (size_t i = 0; i < COUNT_OF(args) && args[i]; i++)
        args[i] = import_visible(im, args[i]);
    return ir_access(&im->b, op, pointer->memory, args);
}

ir_node *import_count(importer *im, const import_pointer *pointer)
{
    return ir_count(&im->b, pointer->memory, pointer->which ? import_visible(im, pointer->which) : NULL);
}

/* ---- Units of 8 and 16 bits ---- */

import_pointer import_with_unit(importer *im, import_pointer pointer, uint32_t unit_bytes)
{
    ir_memory desc = *pointer.memory;
    refine(im, &pointer, unit_bytes);
    desc.unit_bytes = unit_bytes;
    if (pointer.flat_bytes)
        desc.stride_bytes = desc.element_bytes = unit_bytes;
    pointer.memory = import_binding_memory(im, &im->resources[desc.binding], desc);
    return pointer;
}

/* Moves the pointer back to the start of the memory's unit, and gives the number of bits that it moved by. */
static ir_node *round_down(importer *im, import_pointer *pointer)
{
    uint32_t unit_bytes = pointer->memory->unit_bytes;
    ir_node *byte = pointer->offset;
    if (pointer->flat_bytes) {
        byte = with_integer(im, IR_MUL, pointer->index, pointer->flat_bytes);
        pointer->index = with_integer(im, IR_UDIV, pointer->index, unit_bytes / pointer->flat_bytes);
    } else if (pointer->offset_bits % unit_bytes == 0) {
        return integer(im, 0);
    }
    pointer->offset = with_integer(im, IR_AND, pointer->offset, 0 - unit_bytes);
    return with_integer(im, IR_SHL, with_integer(im, IR_AND, byte, unit_bytes - 1), 3);
}

static ir_node *update_word(importer *im, const import_pointer *pointer, ir_atomic kind, ir_node *value)
{
    ir_node *old = import_access_word(im, IR_ATOMIC, pointer, value, integer(im, 0));
    old->bits = kind;
    return old;
}

/* Groupshared memory has only words. Atomics reach a part of one, and show the checker no race with its neighbours. */
static ir_node *load_narrow(importer *im, import_pointer pointer, uint32_t size_bytes)
{
    bool is_shared = pointer.memory->space == IR_SPACE_SHARED, is_checked = im->options->is_checked;
    if (!is_shared && (is_checked || pointer.flat_bytes || pointer.memory->unit_bytes == size_bytes)) {
        pointer = import_with_unit(im, pointer, size_bytes);
        return import_access_word(im, IR_LOAD, &pointer, NULL, NULL);
    }
    ir_node *shift = round_down(im, &pointer);
    ir_node *unit = is_checked ? update_word(im, &pointer, IR_ATOMIC_OR, integer(im, 0))
                               : import_access_word(im, IR_LOAD, &pointer, NULL, NULL);
    return with_integer(im, IR_AND, binary(im, IR_USHR, unit, shift), (1u << 8 * size_bytes) - 1);
}

static void store_narrow(importer *im, import_pointer pointer, uint32_t size_bytes, ir_node *bits)
{
    if (pointer.memory->space != IR_SPACE_SHARED) {
        pointer = import_with_unit(im, pointer, size_bytes);
        import_access_word(im, IR_STORE, &pointer, bits, NULL);
        return;
    }
    ir_node *shift = round_down(im, &pointer);
    if (im->options->is_checked) { /* clearing a word that is still zero shows the checker that it has been stored to */
        import_pointer fresh = pointer;
        ir_node *is_zero = with_integer(im, IR_EQ, update_word(im, &pointer, IR_ATOMIC_OR, integer(im, 0)), 0);
        fresh.enable = binary(im, IR_AND, pointer.enable, is_zero);
        update_word(im, &fresh, IR_ATOMIC_AND, integer(im, 0));
    }
    update_word(im, &pointer, IR_ATOMIC_AND,
                invert(im, binary(im, IR_SHL, integer(im, (1u << 8 * size_bytes) - 1), shift)));
    update_word(im, &pointer, IR_ATOMIC_OR, binary(im, IR_SHL, bits, shift));
}

/* ---- Scalars ---- */

static bool is_narrow(importer *im, const import_pointer *pointer)
{
    if (!import_has_layout(im, pointer->memory))
        return false;
    uint32_t unit_bytes = pointer->flat_bytes ? pointer->flat_bytes : pointer->memory->unit_bytes;
    if (unit_bytes < MIN(pointer->type->bits / 8, 4))
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: a number in '%s' is not aligned to its size",
                      pointer->memory->name);
    return pointer->type->bits < 32;
}

ir_node *import_load_scalar(importer *im, import_pointer pointer)
{
    const import_type *type = pointer.type;
    if (is_narrow(im, &pointer)) {
        ir_node *bits = load_narrow(im, pointer, type->bits / 8);
        return import_from_bits(im, type, &bits);
    }
    ir_node *words[2] = {import_access_word(im, IR_LOAD, &pointer, NULL, NULL)};
    if (type->bits == 64) {
        import_advance(im, &pointer, integer(im, 1), 4);
        words[1] = import_access_word(im, IR_LOAD, &pointer, NULL, NULL);
    }
    return import_from_words(im, type->scalar, words);
}

void import_store_scalar(importer *im, import_pointer pointer, ir_node *value)
{
    ir_node *words[2];
    if (is_narrow(im, &pointer)) {
        import_to_bits(im, pointer.type, value, words);
        store_narrow(im, pointer, pointer.type->bits / 8, words[0]);
        return;
    }
    for (uint32_t i = 0, count = import_to_words(im, value, words); i < count; i++) {
        import_advance(im, &pointer, integer(im, i), 4);
        import_access_word(im, IR_STORE, &pointer, words[i], NULL);
    }
}

bool import_store_packed(importer *im, import_pointer pointer, ir_node *const *scalars)
{
    const import_type *type = pointer.type;
    if (type->kind != SpvOpTypeVector || pointer.slots || pointer.component_stride_bytes || im->options->is_checked ||
        !is_narrow(im, &pointer))
        return false;
    uint32_t unit_bytes = pointer.memory->unit_bytes, count = 8 * unit_bytes / type->bits;
    if (count < 2 || type->length % count || (pointer.offset_bits | pointer.flat_bytes) % unit_bytes)
        return false;
    for (uint32_t first = 0; first < type->length; first += count) {
        ir_node *pieces[4];
        for (uint32_t i = 0; i < count; i++)
            import_to_bits(im, type, scalars[first + i], &pieces[i]);
        import_advance(im, &pointer, integer(im, first != 0), unit_bytes);
        import_access_word(im, IR_STORE, &pointer, import_join_bits(im, pieces, count, type->bits), NULL);
    }
    return true;
}
