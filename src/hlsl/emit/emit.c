/* emit.c: makes the module for one entry point, and describes it. */
#include "hlsl/emit/emit.h"

#include "hlsl/emit/emitter.h"

enum { ROUND_LIMIT = 64, ROWS_GROUP_SIZE = 64, NO_ROWS = -1 };

static void emit_rows(emitter *e, const hlsl_function *function, uint32_t rows)
{
    const hlsl_token *token = function->name;
    value index =
        value_part(e, emit_built_in(e, SpvBuiltInGlobalInvocationId, type_vector(e->types, SCALAR_UINT, 3)), 0);
    value count = buffer_length(e, &(choice){.resource = rows});
    conditional region = emit_only_if(e, value_binary(e, TOKEN_LESS, index, count), &hlsl_void_type);
    place row = place_of_element(e, resources_value(e, e->word, rows), NULL, index.id, token);
    call_argument *arguments = ARENA_ARRAY(e->memory, call_argument, function->parameters.count);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        arguments[i] = (call_argument){.output = row, .is_stored = parameter->is_output};
        place_member(e, &arguments[i].output, i, parameter->type->plain);
        if (!parameter->is_output)
            arguments[i].input = place_load(e, &arguments[i].output);
    }
    value result = emit_call(e, function, arguments);
    if (result.type->kind != TYPE_VOID) {
        place_member(e, &row, function->parameters.count, result.type);
        place_store(e, &row, result);
    }
    emit_end_if(e, &region, result);
}

static void declare_entry_point(emitter *e, uint32_t id, const program_kernel *kernel)
{
    static const SpvExecutionModel models[] = {SpvExecutionModelGLCompute, SpvExecutionModelVertex,
                                               SpvExecutionModelFragment};
    builder_entry_point(&e->builder, models[e->stage], id, kernel->entry_name,
                        (builder_words){e->interface.items, e->interface.count});
    if (e->uses_addresses)
        e->builder.sections[SECTION_ENTRY].items[1] = SpvAddressingModelPhysicalStorageBuffer64;
    if (e->stage == STAGE_COMPUTE)
        emit_group_modes(e, id, kernel->info.group_size);
    if (e->stage == STAGE_PIXEL)
        builder_emit(&e->builder, SpvOpExecutionMode, WORDS(id, SpvExecutionModeOriginUpperLeft));
    if (e->writes_depth)
        builder_emit(&e->builder, SpvOpExecutionMode, WORDS(id, SpvExecutionModeDepthReplacing));
}

static void decorate_binding(emitter *e, const binding *bound, uint32_t variable, bool has_views)
{
    builder_decorate(&e->builder, variable, WORDS(SpvDecorationDescriptorSet, bound->info.set));
    builder_decorate(&e->builder, variable, WORDS(SpvDecorationBinding, bound->info.binding));
    if (has_views && bound->info.is_written)
        builder_decorate(&e->builder, variable, WORDS(SpvDecorationAliased));
}

static void list_bindings(emitter *e, program_kernel *kernel)
{
    program_binding *bindings = ARENA_ARRAY(e->memory, program_binding, e->bindings.count + 1);
    const treadle_resource_info **resources = ARENA_ARRAY(e->memory, const treadle_resource_info *, e->bindings.count);
    for (uint32_t i = 0; i < e->bindings.count; i++) {
        const binding *bound = e->bindings.items[i];
        bool has_views = false;
        bindings[i] = bound->info;
        for (size_t j = 0; j < COUNT_OF(bound->views); j++) {
            has_views |= bound->views[j] != 0;
            if (bound->views[j])
                decorate_binding(e, bound, bound->views[j], true);
        }
        decorate_binding(e, bound, bound->variable, has_views);
        if (bindings[i].role != BINDING_COUNTER || !*emitter_id(e, bindings[i].resource, BINDING_RESOURCE))
            resources[kernel->info.resource_count++] = bindings[i].resource;
    }
    kernel->bindings = bindings;
    kernel->binding_count = e->bindings.count;
    if (e->uses_addresses)
        bindings[kernel->binding_count++] = program_address_binding();
    kernel->info.resources = resources;
}

/* Compilers remove a branch that they can prove is never taken before they look, and engines rely on that. */
static void report_unassigned(emitter *e)
{
    static const char message[] = "this uses a resource variable to which no resource is ever assigned";
    if (e->unassigned_is_avoidable)
        hlsl_warning(e->unit->messages, KIND_COMPILE, e->token, "%s, which is an error unless it is never reached",
                     message);
    else
        emitter_error(e, KIND_COMPILE, "%s", message);
}

static program_kernel *finish(emitter *e, uint32_t id, const hlsl_entry *entry, bool has_rows)
{
    const hlsl_function *function = entry->function;
    const hlsl_token *at = function->group_size_token ? function->group_size_token : function->name;
    treadle_kernel_info info = {function->full_name,
                                entry->pass,
                                hlsl_token_location(at),
                                {ROWS_GROUP_SIZE, 1, 1},
                                .shared_bytes = (uint32_t)MIN(e->shared_bytes, UINT32_MAX)};
    program_kernel *kernel =
        ARENA_MAKE(e->memory, program_kernel, .info = info, .program = e->unit->target, .stage = e->stage,
                   .entry_name = "main", .uses_waves = e->uses_waves, .wave_size = function->wave_size);
    if (!has_rows && e->stage == STAGE_COMPUTE)
        memcpy(kernel->info.group_size, function->group_size, sizeof function->group_size);
    declare_entry_point(e, id, kernel);
    if (e->unit->target->is_exported)
        export_resources(e);
    list_bindings(e, kernel);
    kernel->words = builder_finish(&e->builder, &kernel->word_count);
    e->token = e->unassigned_resource ? e->unassigned_resource : function->name;
    if (e->known->is_stale)
        emitter_error(e, KIND_TOO_LARGE, "a resource passes through more than %d variables and functions", ROUND_LIMIT);
    else if (e->unassigned_resource)
        report_unassigned(e);
    else if (e->builder.has_overflown)
        emitter_error(e, KIND_TOO_LARGE, "'%s' has a list, a switch or a name that is longer than SPIR-V allows",
                      e->token->text);
    return emitter_has_failed(e) ? NULL : kernel;
}

static program_kernel *emit_module(hlsl_unit *unit, const hlsl_entry *entry, program_stage stage, int64_t rows)
{
    arena *memory = &unit->target->memory;
    hlsl_types *types = &unit->types;
    for (knowledge known = {.round = 1};; known.round++) {
        emitter e = {unit,
                     memory,
                     types,
                     unit->target->guards,
                     stage,
                     &known,
                     type_scalar(types, SCALAR_BOOL),
                     type_scalar(types, SCALAR_INT),
                     type_scalar(types, SCALAR_UINT),
                     type_scalar(types, SCALAR_FLOAT),
                     type_row(types, SCALAR_UINT, 1U + unit->has_resource_arrays),
                     stage == STAGE_COMPUTE && rows == NO_ROWS ? entry->function->group_size : NULL,
                     .builder = {.memory = memory},
                     .token = entry->function->name};
        instance wrapper = {0};
        known.is_stale = false;
        emit_begin_entry(&e, &wrapper, "main");
        if (rows == NO_ROWS)
            emit_stage(&e, entry);
        else
            emit_rows(&e, entry->function, (uint32_t)rows);
        emit_end_entry(&e);
        if (emitter_has_failed(&e))
            return NULL;
        if (!known.is_stale || known.round == ROUND_LIMIT)
            return finish(&e, wrapper.id, entry, rows != NO_ROWS);
    }
}

program_kernel *hlsl_emit_entry(hlsl_unit *unit, const hlsl_entry *entry, program_stage stage)
{
    return emit_module(unit, entry, stage, NO_ROWS);
}

program_kernel *hlsl_emit_rows(hlsl_unit *unit, hlsl_function *function, uint32_t rows)
{
    return emit_module(unit, &(hlsl_entry){.function = function}, STAGE_COMPUTE, rows);
}
