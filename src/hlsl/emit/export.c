/* export.c: what a module needs once it leaves its reflection behind: the source's bindings, and the layouts that its
 * arrays of words hide. */
#include "hlsl/emit/emitter.h"
#include "hlsl/layout.h"

/* ---- Bindings ---- */

typedef struct slot {
    uint32_t set, binding;
} slot;

static bool claim(emitter *e, map *taken, slot wanted)
{
    bool is_free = !map_get(taken, &wanted, sizeof wanted);
    map_put(e->memory, taken, &wanted, sizeof wanted, taken);
    return is_free;
}

/* A resource keeps its register's number unless an earlier one has it. The rest, and then the counters, take the lowest
 * that are free in set 0. Every declaration counts, so the kernels of a file agree. */
static void number_bindings(emitter *e)
{
    uint32_t count = e->unit->resources.count, next = 0;
    bool *is_numbered = ARENA_ARRAY(e->memory, bool, count);
    map taken = {0};
    enum { GIVEN, REST, COUNTERS };
    for (int pass = GIVEN; pass <= COUNTERS; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            const treadle_resource_info *info = e->unit->resources.items[i].info;
            slot chosen = {(uint32_t)MAX(info->space, 0), (uint32_t)info->slot};
            if (pass == GIVEN  ? info->slot < 0 || !claim(e, &taken, chosen)
                : pass == REST ? is_numbered[i]
                               : info->kind != TREADLE_RESOURCE_STRUCTURED_BUFFER || !info->writable)
                continue;
            while (pass != GIVEN && !claim(e, &taken, chosen = (slot){0, next}))
                next++;
            is_numbered[i] = true;
            uint32_t number = *emitter_id(e, info, pass == COUNTERS ? BINDING_COUNTER : BINDING_RESOURCE);
            if (number) {
                e->bindings.items[number - 1]->info.set = chosen.set;
                e->bindings.items[number - 1]->info.binding = chosen.binding;
            }
        }
    }
}

/* ---- Layouts ---- */

static uint32_t describe(emitter *e, const treadle_type *type);

static uint32_t describe_numbers(emitter *e, treadle_scalar scalar, uint32_t count)
{
    static const hlsl_scalar scalars[] = {[TREADLE_SCALAR_FLOAT] = SCALAR_FLOAT,
                                          [TREADLE_SCALAR_INT] = SCALAR_INT,
                                          [TREADLE_SCALAR_UINT] = SCALAR_UINT,
                                          [TREADLE_SCALAR_BOOL] = SCALAR_UINT,
                                          [TREADLE_SCALAR_DOUBLE] = SCALAR_DOUBLE};
    return emit_type(e, type_row(e->types, scalars[scalar], count));
}

static bool is_spirv_matrix(const treadle_type *type)
{
    return type->shape == TREADLE_SHAPE_MATRIX && type->rows > 1 && type->columns > 1 &&
           (type->scalar == TREADLE_SCALAR_FLOAT || type->scalar == TREADLE_SCALAR_DOUBLE);
}

static void describe_member(emitter *e, uint32_t owner, uint32_t index, const treadle_member *member)
{
    builder_member_name(&e->builder, owner, index, member->name);
    builder_decorate_member(&e->builder, owner, index, WORDS(SpvDecorationOffset, member->offset_bytes));
    const treadle_type *type = member->type;
    while (type && type->element)
        type = type->element;
    if (!type || !is_spirv_matrix(type))
        return;
    /* As with DXC, SPIR-V's columns are the source's rows. */
    builder_decorate_member(&e->builder, owner, index,
                            WORDS(type->row_major ? SpvDecorationColMajor : SpvDecorationRowMajor));
    builder_decorate_member(&e->builder, owner, index, WORDS(SpvDecorationMatrixStride, type->stride_bytes));
}

static uint32_t describe_struct(emitter *e, const char *name, const treadle_member *const *members, uint32_t count)
{
    uint32_t *parts = ARENA_ARRAY(e->memory, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = describe(e, members[i]->type);
    uint32_t id = builder_distinct_type(&e->builder, SpvOpTypeStruct, (builder_words){parts, count});
    builder_name(&e->builder, id, name);
    for (uint32_t i = 0; i < count; i++)
        describe_member(e, id, i, members[i]);
    return id;
}

/* A matrix that SPIR-V has no type for is a struct of its scalars. */
static uint32_t describe_matrix(emitter *e, const treadle_type *type)
{
    if (is_spirv_matrix(type))
        return builder_type(&e->builder, SpvOpTypeMatrix,
                            WORDS(describe_numbers(e, type->scalar, type->columns), type->rows));
    uint32_t parts[16];
    for (uint32_t i = 0; i < type->scalar_count; i++)
        parts[i] = describe_numbers(e, type->scalar, 1);
    uint32_t id = builder_distinct_type(&e->builder, SpvOpTypeStruct, (builder_words){parts, type->scalar_count});
    builder_name(&e->builder, id, type->name);
    for (uint32_t i = 0; i < type->scalar_count; i++)
        describe_member(
            e, id, i,
            &(treadle_member){.name = arena_format(e->memory, "_m%u%u", i / type->columns, i % type->columns),
                              .offset_bytes = hlsl_component_offset(type, i)});
    return id;
}

static uint32_t describe_array(emitter *e, const treadle_type *type)
{
    uint32_t element = describe(e, type->element);
    uint32_t id =
        builder_distinct_type(&e->builder, SpvOpTypeArray, WORDS(element, value_word(e, type->element_count).id));
    builder_decorate(&e->builder, id, WORDS(SpvDecorationArrayStride, type->stride_bytes));
    return id;
}

static uint32_t describe(emitter *e, const treadle_type *type)
{
    uint32_t *id = emitter_id(e, type, 0);
    if (!*id)
        *id = type->shape == TREADLE_SHAPE_STRUCT   ? describe_struct(e, type->name, type->members, type->member_count)
              : type->shape == TREADLE_SHAPE_ARRAY  ? describe_array(e, type)
              : type->shape == TREADLE_SHAPE_MATRIX ? describe_matrix(e, type)
                                                    : describe_numbers(e, type->scalar, type->columns);
    return *id;
}

static void describe_resource(emitter *e, const treadle_resource_info *info)
{
    const char *name = arena_format(e->memory, PROGRAM_LAYOUT_PREFIX "%s", info->name);
    if (info->kind == TREADLE_RESOURCE_CONSTANTS) {
        describe_struct(e, name, info->element->members, info->element->member_count);
    } else if (info->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER) {
        treadle_type *elements = ARENA_NEW(e->memory, treadle_type);
        *elements = (treadle_type){.shape = TREADLE_SHAPE_ARRAY,
                                   .element = info->element,
                                   .element_count = 1,
                                   .stride_bytes = info->stride_bytes};
        describe_struct(e, name, (const treadle_member *[]){&(treadle_member){.name = "elements", .type = elements}},
                        1);
    }
}

void export_resources(emitter *e)
{
    builder_write(&e->builder, &e->builder.sections[SECTION_STRINGS], SpvOpSource, WORDS(SpvSourceLanguageHLSL, 500));
    number_bindings(e);
    for (uint32_t i = 0; i < e->bindings.count; i++) {
        if (e->bindings.items[i]->info.role == BINDING_RESOURCE)
            describe_resource(e, e->bindings.items[i]->info.resource);
    }
}
