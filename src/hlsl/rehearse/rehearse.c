/* rehearse.c: starts the walk of a kernel, and holds its group and its registers to Direct3D's limits. */
#include "hlsl/rehearse/rehearse.h"

#include "hlsl/rehearse/rehearsal.h"

enum { MOST_THREADS = 1024, MOST_THREADS_ALONG_Z = 64, MOST_SHARED_BYTES = 32768, MOST_STRIDE_BYTES = 2048 };

static void judge_group(hlsl_parser *p, const hlsl_function *function, const program_kernel *kernel)
{
    const uint32_t *size = function->group_size;
    const hlsl_token *at = function->group_size_token;
    uint64_t thread_count = (uint64_t)size[0] * size[1] * size[2];
    if (thread_count > MOST_THREADS)
        diagnostic_help(parser_error(p, KIND_LIMIT, at,
                                     "a group of '%s' has %llu threads (%u x %u x %u), but the limit is %d",
                                     function->name->text, (unsigned long long)thread_count, size[0], size[1], size[2],
                                     MOST_THREADS),
                        "use a smaller group, and dispatch more groups");
    else if (size[2] > MOST_THREADS_ALONG_Z)
        parser_error(p, KIND_LIMIT, at, "a group of '%s' has %u threads along z, but the limit is %d",
                     function->name->text, size[2], MOST_THREADS_ALONG_Z);
    if (kernel->info.shared_bytes > MOST_SHARED_BYTES)
        parser_fxc_refuses(p, at, "more than 32768 bytes of groupshared memory");
}

/* The registers that a kernel's resources have taken so far. */
typedef struct register_file {
    hlsl_parser *p;
    map used, owners;
} register_file;

static const treadle_resource_info *find_used(const register_file *file, uint32_t index)
{
    const hlsl_resource *resource = &file->p->unit->resources.items[index];
    return map_get(&file->used, (const void *)&resource->info, sizeof(void *)) ? resource->info : NULL;
}

static void claim_register(register_file *file, const treadle_resource_info *info, const hlsl_register *given,
                           uint32_t class, uint32_t element)
{
    static const uint32_t register_counts[] = {14, 128, 64, 16}; /* in the order of HLSL_REGISTER_CLASSES */
    hlsl_parser *p = file->p;
    char letter = HLSL_REGISTER_CLASSES[class];
    uint32_t number = given->slots_plus_one[class] - 1 + element;
    if (number >= register_counts[class] && given->space < 0)
        parser_fxc_refuses(p, given->token,
                           arena_format(p->memory, "a register past %c%u", letter, register_counts[class] - 1));
    const uint32_t key[] = {class, (uint32_t)MAX(given->space, 0), number};
    const treadle_resource_info *owner = map_get(&file->owners, key, sizeof key);
    map_put(p->memory, &file->owners, key, sizeof key, (void *)info);
    if (owner)
        diagnostic_note(parser_error(p, KIND_TYPE, given->token,
                                     "'%s' and '%s' both have the register %c%u, and one kernel uses both", owner->name,
                                     info->name, letter, number),
                        &owner->location, "the other is declared here");
}

static char register_letter(const hlsl_object *object)
{
    if (object->kind == TREADLE_RESOURCE_SAMPLER || (object->traits & OBJECT_LEGACY))
        return 's';
    if (object->traits & OBJECT_WRITABLE)
        return 'u';
    return strcmp(object->name, "ConstantBuffer") ? 't' : 'b';
}

static void judge_resource(register_file *file, const hlsl_variable *variable, const treadle_resource_info *info,
                           uint32_t element)
{
    hlsl_parser *p = file->p;
    const hlsl_object *object = type_innermost(variable->type)->object;
    const hlsl_register *given = &variable->given;
    char letter = register_letter(object);
    uint32_t class = (uint32_t)strcspn(HLSL_REGISTER_CLASSES, (char[]){letter, 0});
    if (object->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER && info->stride_bytes > MOST_STRIDE_BYTES)
        parser_error(p, KIND_LIMIT, variable->name, "an element of '%s' takes %u bytes, but the limit is %d",
                     variable->name->text, info->stride_bytes, MOST_STRIDE_BYTES);
    if (given->slots_plus_one[class])
        claim_register(file, info, given, class, element);
    else if (given->token && letter == 's')
        parser_fxc_refuses(p, given->token, "a sampler whose register does not begin with 's'");
    else if (given->token)
        hlsl_remark(p->unit, CONCERN_COMPILERS_DIFFER, given->token,
                    "a %s needs a register that begins with '%c': FXC ignores this one, and DXC refuses it",
                    object->name, letter);
}

/* A file for DXC may be meant for Vulkan, where these rules do not hold. */
static void judge_registers(hlsl_parser *p, const program_kernel *kernel)
{
    const hlsl_unit *unit = p->unit;
    register_file file = {.p = p};
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        map_put(p->memory, &file.used, (const void *)&kernel->bindings[i].resource, sizeof(void *), p);
    for (uint32_t i = 0; i < unit->blocks.count; i++) {
        const hlsl_block *block = unit->blocks.items[i];
        if (block->given.slots_plus_one[block->is_texture_buffer] && find_used(&file, block->index))
            claim_register(&file, find_used(&file, block->index), &block->given, block->is_texture_buffer, 0);
    }
    for (uint32_t i = 0; i < unit->resource_variables.count; i++) {
        const hlsl_variable *variable = unit->resource_variables.items[i];
        const hlsl_type *type = variable->type;
        for (uint32_t k = 0; type_innermost(type)->object && !type->unsupported && k < type->scalar_count &&
                             variable->index + k < unit->resources.count;
             k++) {
            if (find_used(&file, variable->index + k))
                judge_resource(&file, variable, find_used(&file, variable->index + k), k);
        }
    }
}

static fact judge_input(hlsl_parser *p, const hlsl_function *kernel, const hlsl_variable *parameter)
{
    const char *semantic = parameter->semantic ? parameter->semantic->text : "";
    const uint32_t *size = kernel->group_size;
    if (type_is_numeric(parameter->type) && type_is_real(parameter->type) && !p->unit->needs_dxc)
        expr_error(p, parameter->name, "%s holds integers, so it cannot be declared as %s", semantic,
                   parameter->type->name);
    else if (type_is_numeric(parameter->type) && parameter->type->scalar == SCALAR_BOOL)
        parser_fxc_refuses(p, parameter->name, "a bool for a thread's or a group's id");
    unsigned axes = (size[0] > 1 ? 1U : 0) | (size[1] > 1 ? 2U : 0) | (size[2] > 1 ? 4U : 0);
    if (text_equal_ignoring_case(semantic, "SV_GroupIndex"))
        return (fact){.varying = axes != 0, .is_dynamic = axes != 0};
    bool is_in_group = text_equal_ignoring_case(semantic, "SV_GroupThreadID");
    bool varies = is_in_group || text_equal_ignoring_case(semantic, "SV_DispatchThreadID");
    return (fact){.varying = varies ? axes : 0, .is_dynamic = *semantic && (axes || !is_in_group)};
}

void hlsl_rehearse(hlsl_unit *unit, const hlsl_entry *entry, const program_kernel *kernel)
{
    hlsl_parser parser = {.unit = unit, .memory = &unit->target->memory, .types = &unit->types};
    rehearsal walk = {.p = &parser};
    const hlsl_function *function = entry->function;
    judge_group(&parser, function, kernel);
    if (!unit->needs_dxc)
        judge_registers(&parser, kernel);
    for (uint32_t i = 0, uniform_count = 0; i < function->parameters.count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        fact given = parameter->is_uniform ? rehearse_expression(&walk, entry->uniforms.items[uniform_count++])
                                           : judge_input(&parser, function, parameter);
        rehearsal_cell(&walk, parameter)->content = given;
    }
    rehearse_body(&walk, function);
}
