/* hlsl.c: the compiler from top to bottom: preprocess, parse and check, find the kernels, reflect, and emit each. */
#include "hlsl/hlsl.h"

#include "hlsl/dialect.h"
#include "hlsl/emit/emit.h"
#include "hlsl/parse/parse.h"
#include "hlsl/reflect.h"
#include "hlsl/rehearse/rehearse.h"
#include "hlsl/unity.h"

typedef struct found_kernel {
    hlsl_unit *unit;
    hlsl_entry entry;
    const char *const *defines;
} found_kernel;

typedef struct front_end {
    program *target;
    hlsl_messages messages;
    ARRAY(hlsl_unit *) units;
    ARRAY(found_kernel) kernels;
} front_end;

static hlsl_unit *read_unit(front_end *self, const char *const *defines)
{
    hlsl_tokens tokens = hlsl_preprocess_in_dialect(self->target, defines, self->messages.error);
    hlsl_unit *unit = failed(self->messages.error) ? NULL : hlsl_parse(self->target, tokens, &self->messages);
    if (failed(self->messages.error))
        return NULL;
    ARRAY_PUSH(&self->target->memory, self->units, unit);
    return unit;
}

/* Of those with that name, the one with a group size is preferred. */
static hlsl_function *find_function(const hlsl_unit *unit, const char *name, const treadle_location *where,
                                    treadle_error *error)
{
    hlsl_function *found = NULL;
    suggestion search = {.wanted = name};
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        hlsl_function *function = unit->functions.items[i];
        if (function->body && !function->is_method && !strcmp(function->full_name, name) &&
            !(found && found->group_size_token))
            found = function;
    }
    for (uint32_t i = 0; !found && i < unit->functions.count; i++) {
        if (unit->functions.items[i]->body)
            suggestion_offer(&search, unit->functions.items[i]->full_name);
    }
    if (!found)
        diagnostic_suggest(report_error(error, KIND_NAME, where, "the shader defines no function named '%s'", name),
                           search.best);
    return found;
}

/* With no pass to give them values, a kernel's uniform parameters are bound and set like globals. */
static void expose_uniforms(hlsl_unit *unit, hlsl_entry *entry)
{
    arena *memory = &unit->target->memory;
    hlsl_block *block = NULL;
    for (uint32_t i = 0; i < entry->function->parameters.count && !entry->function->unsupported; i++) {
        const hlsl_variable *parameter = entry->function->parameters.items[i];
        if (!parameter->is_uniform)
            continue;
        hlsl_variable *global = arena_copy(memory, parameter, sizeof *parameter);
        global->is_input = global->is_output = false;
        global->storage = type_innermost(global->type)->kind == TYPE_RESOURCE ? STORAGE_RESOURCE : STORAGE_UNIFORM;
        if (global->type->holds_resource)
            ARRAY_PUSH(memory, unit->resource_variables, global);
        if (global->storage == STORAGE_UNIFORM && !block) {
            block = ARENA_MAKE(memory, hlsl_block, "$Params", parameter->name, .given = HLSL_NO_REGISTER);
            ARRAY_PUSH(memory, unit->blocks, block);
        }
        if (global->storage == STORAGE_UNIFORM) {
            global->block = block;
            global->member = block->members.count;
            ARRAY_PUSH(memory, block->members, global);
        }
        hlsl_expr use = {EXPR_VARIABLE, .type = global->type->plain, .token = global->name, .variable = global};
        ARRAY_PUSH(memory, entry->uniforms, arena_copy(memory, &use, sizeof use));
    }
}

static void add_kernel(front_end *self, hlsl_unit *unit, hlsl_entry entry, const char *const *defines)
{
    const hlsl_function *function = entry.function;
    if (!function->group_size_token)
        diagnostic_help(hlsl_error(&self->messages, KIND_COMPILE, function->name, "the kernel '%s' has no group size",
                                   function->name->text),
                        "put an attribute such as [numthreads(64, 1, 1)] before it");
    if (!entry.pass)
        expose_uniforms(unit, &entry);
    ARRAY_PUSH(&self->target->memory, self->kernels, (found_kernel){unit, entry, defines});
}

static void find_unity_kernels(front_end *self)
{
    unity_file file = unity_scan(self->target, self->messages.error);
    map units = {0};
    if (!file.kernel_count && !failed(self->messages.error))
        read_unit(self, file.defines);
    for (uint32_t i = 0; i < file.kernel_count && !failed(self->messages.error); i++) {
        const unity_kernel *kernel = &file.kernels[i];
        hlsl_unit *unit = map_get(&units, (const void *)&kernel->defines, sizeof kernel->defines);
        unit = unit ? unit : read_unit(self, kernel->defines);
        map_put(&self->target->memory, &units, (const void *)&kernel->defines, sizeof kernel->defines, unit);
        hlsl_function *function =
            unit ? find_function(unit, kernel->name, &kernel->location, self->messages.error) : NULL;
        if (function)
            add_kernel(self, unit, (hlsl_entry){.function = function}, kernel->defines);
    }
}

/* The passes, and then each function with a group size that no pass names. */
static void find_kernels(front_end *self)
{
    hlsl_unit *unit = read_unit(self, NULL);
    map in_passes = {0};
    for (uint32_t i = 0; unit && i < unit->passes.count; i++) {
        hlsl_entry *pass = &unit->passes.items[i];
        map_put(&self->target->memory, &in_passes, (const void *)&pass->function, sizeof pass->function, pass);
        add_kernel(self, unit, *pass, NULL);
    }
    hlsl_function *doubtful = NULL;
    for (uint32_t i = 0; unit && i < unit->functions.count; i++) {
        hlsl_function *function = unit->functions.items[i];
        if (!function->group_size_token || !function->body || function->is_method ||
            map_get(&in_passes, (const void *)&function, sizeof function))
            continue;
        if (function->result.type->kind == TYPE_VOID && !function->is_other_stage)
            add_kernel(self, unit, (hlsl_entry){.function = function}, NULL);
        else
            doubtful = function;
    }
    /* A helper or another stage's shader may have a group size. Where there is no other kernel, it is refused as one.
     */
    if (doubtful && !self->kernels.count)
        add_kernel(self, unit, (hlsl_entry){.function = doubtful}, NULL);
}

/* Another compiler takes only an entry point's name, so a pass's arguments need an entry point that passes them. */
static void write_caller(arena *memory, const hlsl_entry *pass, program_kernel *kernel)
{
    const hlsl_function *function = pass->function;
    const char *inputs = "", *arguments = "";
    for (uint32_t i = 0, given = 0; i < function->parameters.count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        if (parameter->is_uniform && given == pass->arguments.count)
            break; /* the rest have defaults */
        const char *argument =
            parameter->is_uniform ? pass->arguments.items[given++] : arena_format(memory, "treadle_input_%u", i);
        arguments = arena_format(memory, "%s%s%s", arguments, i ? ", " : "", argument);
        if (!parameter->is_uniform)
            inputs =
                arena_format(memory, "%s%s%s %s%s%s", inputs, *inputs ? ", " : "", parameter->type->name, argument,
                             parameter->semantic ? " : " : "", parameter->semantic ? parameter->semantic->text : "");
    }
    kernel->function = "treadle_pass";
    kernel->caller = arena_format(memory, "[numthreads(%u, %u, %u)] void %s(%s) { %s(%s); }", function->group_size[0],
                                  function->group_size[1], function->group_size[2], kernel->function, inputs,
                                  function->full_name, arguments);
}

void hlsl_compile(program *target, treadle_error *error)
{
    front_end *self = target->front_end = ARENA_NEW(&target->memory, front_end);
    *self = (front_end){target, .messages = {.memory = &target->memory, .error = error}};
    target->rules = (program_rules){.defines_bounds = true, .barriers_make_coherent = true, .links_by_name = true};
    target->is_hlsl_2021 = target->desc.hlsl_2021;
    if (target->desc.language == TREADLE_LANGUAGE_UNITY)
        find_unity_kernels(self);
    else
        find_kernels(self);
    hlsl_reflection reflection = {0};
    for (uint32_t i = 0; i < self->units.count && !failed(error); i++)
        hlsl_reflect(self->units.items[i], &reflection);
    for (uint32_t i = 0; i < self->kernels.count && !failed(error); i++) {
        const found_kernel *found = &self->kernels.items[i];
        program_kernel *kernel = hlsl_emit_entry(found->unit, &found->entry, STAGE_COMPUTE);
        if (!kernel)
            continue;
        hlsl_rehearse(found->unit, &found->entry, kernel);
        kernel->function = found->entry.function->full_name;
        if (found->entry.pass && found->entry.uniforms.count)
            write_caller(&target->memory, &found->entry, kernel);
        kernel->defines = found->defines;
        ARRAY_PUSH(&target->memory, target->kernels, kernel);
    }
}

static front_end *resume(program *target, treadle_error *error)
{
    front_end *self = target->front_end;
    self->messages = (hlsl_messages){.memory = &target->memory, .error = error};
    return self;
}

const program_kernel *hlsl_compile_stage(program *target, program_stage stage, const char *entry, treadle_error *error)
{
    hlsl_unit *unit = resume(target, error)->units.items[0];
    hlsl_function *function = find_function(unit, entry, &(treadle_location){.file = target->desc.path}, error);
    program_kernel *kernel = function ? hlsl_emit_entry(unit, &(hlsl_entry){.function = function}, stage) : NULL;
    if (kernel)
        kernel->function = function->full_name;
    return kernel;
}

const program_kernel *hlsl_compile_call(program *target, const treadle_function_info *function, treadle_error *error)
{
    resume(target, error);
    const hlsl_callable *callable = (const hlsl_callable *)function;
    treadle_resource_info rows = {.name = HLSL_ROWS_NAME,
                                  .declaration = "RWStructuredBuffer",
                                  .location = function->location,
                                  .kind = TREADLE_RESOURCE_STRUCTURED_BUFFER,
                                  .writable = true,
                                  .element = function->row,
                                  .stride_bytes = MAX(function->row->size_bytes, 4),
                                  .slot = -1,
                                  .space = -1};
    hlsl_unit *unit = callable->unit;
    ARRAY_PUSH(&target->memory, unit->resources,
               (hlsl_resource){.info = arena_copy(&target->memory, &rows, sizeof rows)});
    return hlsl_emit_rows(unit, callable->function, unit->resources.count - 1);
}
