/* stages.c: gives an entry function its inputs, and takes its outputs, by their semantics. */
#include <ctype.h>
#include <stdlib.h>

#include "hlsl/emit/emitter.h"

enum { LOCATION_LIMIT = 32, TARGET = -1 };

typedef struct system_value {
    const char *name;
    program_stage stage;
    bool is_output;
    int built_in; /* or TARGET */
    hlsl_scalar scalar;
    uint32_t size;
} system_value;

static const system_value system_values[] = {
    {"SV_DispatchThreadID", STAGE_COMPUTE, false, SpvBuiltInGlobalInvocationId, SCALAR_UINT, 3},
    {"SV_GroupID", STAGE_COMPUTE, false, SpvBuiltInWorkgroupId, SCALAR_UINT, 3},
    {"SV_GroupThreadID", STAGE_COMPUTE, false, SpvBuiltInLocalInvocationId, SCALAR_UINT, 3},
    {"SV_GroupIndex", STAGE_COMPUTE, false, SpvBuiltInLocalInvocationIndex, SCALAR_UINT, 1},
    {"SV_VertexID", STAGE_VERTEX, false, SpvBuiltInVertexIndex, SCALAR_UINT, 1},
    {"SV_InstanceID", STAGE_VERTEX, false, SpvBuiltInInstanceIndex, SCALAR_UINT, 1},
    {"SV_Position", STAGE_VERTEX, true, SpvBuiltInPosition, SCALAR_FLOAT, 4},
    {"SV_Position", STAGE_PIXEL, false, SpvBuiltInFragCoord, SCALAR_FLOAT, 4},
    {"SV_IsFrontFace", STAGE_PIXEL, false, SpvBuiltInFrontFacing, SCALAR_BOOL, 1},
    {"SV_Target", STAGE_PIXEL, true, TARGET, SCALAR_FLOAT, 4},
    {"COLOR", STAGE_PIXEL, true, TARGET, SCALAR_FLOAT, 4},
    {"SV_Depth", STAGE_PIXEL, true, SpvBuiltInFragDepth, SCALAR_FLOAT, 1},
    {"SV_DepthGreaterEqual", STAGE_PIXEL, true, SpvBuiltInFragDepth, SCALAR_FLOAT, 1},
    {"SV_DepthLessEqual", STAGE_PIXEL, true, SpvBuiltInFragDepth, SCALAR_FLOAT, 1},
};

static const char *const stage_names[] = {"kernel", "vertex shader", "pixel shader"};

/* One direction of a stage's interface. */
typedef struct signature {
    bool is_output, has_position;
    uint32_t next_location;
    map used;
} signature;

/* A semantic covers all of what it is written on, with the next index for each vector. */
typedef struct semantic {
    const hlsl_token *token;
    const char *name;
    unsigned long index;
} semantic;

static semantic *read_semantic(emitter *e, const hlsl_token *token)
{
    size_t length = token->length;
    while (isdigit((unsigned char)token->text[length - 1]))
        length--;
    return ARENA_MAKE(e->memory, semantic, token, arena_substring(e->memory, token->text, length),
                      strtoul(token->text + length, NULL, 10));
}

static const system_value *find_system_value(const emitter *e, const signature *side, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(system_values); i++) {
        const system_value *row = &system_values[i];
        if (row->stage == e->stage && row->is_output == side->is_output && text_equal_ignoring_case(row->name, name))
            return row;
    }
    return NULL;
}

static void report_semantic(emitter *e, const signature *side, diagnostic *subject, const char *given)
{
    suggestion search = {.wanted = given};
    const char *list = "";
    for (size_t i = 0; i < COUNT_OF(system_values); i++) {
        if (system_values[i].stage != e->stage || system_values[i].is_output != side->is_output)
            continue;
        suggestion_offer(&search, system_values[i].name);
        list = arena_format(e->memory, "%s%s%s", list, list[0] ? ", " : "", system_values[i].name);
    }
    diagnostic_suggest(subject, search.best);
    if (!search.best && list[0])
        diagnostic_help(subject, "a %s can %s %s", stage_names[e->stage], side->is_output ? "give" : "take", list);
}

static uint32_t declare_output(emitter *e, const hlsl_type *type, SpvDecoration decoration, uint32_t number)
{
    uint32_t variable = emit_global(e, SpvStorageClassOutput, emit_type(e, type), NULL, 0);
    builder_decorate(&e->builder, variable, WORDS(decoration, number));
    return variable;
}

static value pass_system_value(emitter *e, signature *side, const system_value *row, const semantic *meaning,
                               value content)
{
    const hlsl_type *type = type_row(e->types, row->scalar, row->size);
    bool is_target = row->built_in == TARGET;
    if (content.type->columns > row->size || (side->is_output && !is_target && content.type->columns < row->size)) {
        emitter_error(e, KIND_TYPE, "%s is a %s, so it cannot be declared as %s", row->name, type->name,
                      content.type->name);
        return value_zero(e, content.type);
    }
    if (!side->is_output) {
        value given = emit_system_value(e, (SpvBuiltIn)row->built_in, type);
        if (row->built_in == SpvBuiltInFragCoord) {
            value w = value_binary(e, TOKEN_SLASH, value_number(e, e->real, 1), value_part(e, given, 3));
            given = value_construct(e, type, (value[]){value_front(e, given, 3), w}, 2);
        }
        return value_convert(e, given, content.type);
    }
    if (is_target) {
        static const double opaque[] = {0, 0, 1};
        type = type_vector(e->types,
                           content.type->scalar == SCALAR_BOOL ? SCALAR_FLOAT : type_channel_scalar(content.type), 4);
        uint32_t missing = 4 - content.type->columns;
        if (missing)
            content = value_construct(
                e, type,
                (value[]){content, value_of_list(e, type_row(e->types, SCALAR_FLOAT, missing), opaque + 3 - missing)},
                2);
    }
    side->has_position |= row->built_in == SpvBuiltInPosition;
    e->writes_depth |= row->built_in == SpvBuiltInFragDepth;
    uint32_t variable = is_target ? declare_output(e, type, SpvDecorationLocation, (uint32_t)meaning->index)
                                  : declare_output(e, type, SpvDecorationBuiltIn, (uint32_t)row->built_in);
    emit_void(e, SpvOpStore, WORDS(variable, value_convert(e, content, type).id));
    return content;
}

/* The two stages are linked later, by these names, as a vertex shader is to its attributes. */
static value pass_varying(emitter *e, signature *side, const char *name, unsigned interpolation, value content)
{
    hlsl_scalar scalar = type_is_real(content.type) ? SCALAR_FLOAT : type_channel_scalar(content.type);
    if (!type_is_real(content.type) && type_bits(content.type) == 64)
        emitter_error(e, KIND_TYPE, "a 64-bit integer cannot pass between the stages");
    const hlsl_type *type = type_with_scalar(e->types, content.type, scalar);
    uint32_t variable =
        emit_global(e, side->is_output ? SpvStorageClassOutput : SpvStorageClassInput, emit_type(e, type), name, 0);
    builder_decorate(&e->builder, variable, WORDS(SpvDecorationLocation, side->next_location));
    if (++side->next_location > LOCATION_LIMIT)
        emitter_error(e, KIND_TOO_LARGE, "more than %d vectors pass between the stages", LOCATION_LIMIT);
    if (side->is_output) {
        emit_void(e, SpvOpStore, WORDS(variable, value_convert(e, content, type).id));
        return content;
    }
    if (e->stage == STAGE_PIXEL && (!type_is_real(type) || (interpolation & INTERPOLATE_FLAT)))
        builder_decorate(&e->builder, variable, WORDS(SpvDecorationFlat));
    else if (e->stage == STAGE_PIXEL && interpolation & INTERPOLATE_NO_PERSPECTIVE)
        builder_decorate(&e->builder, variable, WORDS(SpvDecorationNoPerspective));
    return value_convert(e, emit_op(e, SpvOpLoad, type, WORDS(variable)), content.type);
}

static value pass_vector(emitter *e, signature *side, semantic *meaning, unsigned interpolation, value content)
{
    char *name = arena_format(e->memory, "%s%lu", meaning->name, meaning->index);
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const system_value *row = find_system_value(e, side, meaning->name);
    bool is_between_stages = e->stage == (side->is_output ? STAGE_VERTEX : STAGE_PIXEL);
    bool is_system = text_starts_with(name, "SV_") && !text_starts_with(name, "SV_INSTANCEID");
    bool is_attribute = e->stage == STAGE_VERTEX && !side->is_output && (!is_system || !strcmp(name, "SV_POSITION0"));
    e->token = meaning->token;
    if (e->stage != STAGE_COMPUTE && map_find(&side->used, name))
        emitter_error(e, KIND_NAME, "the semantic %s is used twice", name);
    else if (row && (!meaning->index || row->built_in == TARGET))
        content = pass_system_value(e, side, row, meaning, content);
    else if ((is_between_stages && !is_system) || is_attribute)
        content = pass_varying(e, side, name, interpolation, content);
    else
        report_semantic(e, side,
                        emitter_error(e, KIND_NAME, "a %s has no %s '%s'", stage_names[e->stage],
                                      side->is_output ? "output" : "input", meaning->token->text),
                        meaning->name);
    map_set(e->memory, &side->used, name, side);
    meaning->index++;
    return content.id ? content : value_zero(e, content.type);
}

/* An input has only its type in `content`, and is given back. */
static value pass(emitter *e, signature *side, const hlsl_member *item, semantic *meaning, value content)
{
    const hlsl_type *type = content.type;
    meaning = meaning || !item->semantic ? meaning : read_semantic(e, item->semantic);
    e->token = item->name;
    if (emitter_has_failed(e))
        return value_zero(e, type);
    if (type->kind <= TYPE_VECTOR && meaning)
        return pass_vector(e, side, meaning, item->interpolation, content);
    if (type->kind <= TYPE_VECTOR || type->kind > TYPE_STRUCT) {
        report_semantic(
            e, side,
            emitter_error(e, KIND_TYPE, "'%s' needs a semantic to say what it is, after a colon", item->name->text),
            "");
        return value_zero(e, type);
    }
    value *parts = ARENA_ARRAY(e->memory, value, type_length(type));
    for (uint32_t i = 0; i < type_length(type); i++) {
        hlsl_member part = type->kind == TYPE_STRUCT ? type->members.items[i] : *item;
        part.interpolation |= item->interpolation;
        parts[i] = pass(e, side, &part, meaning,
                        side->is_output ? value_part(e, content, i) : (value){.type = type_part(e->types, type, i)});
    }
    return side->is_output ? content : value_compose(e, type, parts);
}

static value pass_variable(emitter *e, signature *side, const hlsl_variable *variable, value content)
{
    hlsl_member item = {variable->name, variable->type, variable->semantic, .interpolation = variable->interpolation};
    return pass(e, side, &item, NULL, content);
}

void emit_stage(emitter *e, const hlsl_entry *entry)
{
    const hlsl_function *function = entry->function;
    const hlsl_variables *parameters = &function->parameters;
    signature inputs = {0}, outputs = {.is_output = true};
    call_argument *arguments = ARENA_ARRAY(e->memory, call_argument, parameters->count);
    if (e->stage == STAGE_COMPUTE && function->result.type->kind != TYPE_VOID)
        diagnostic_help(
            emitter_error(e, KIND_TYPE, "a kernel returns nothing, so '%s' must be void", function->name->text),
            "write its results to a RWStructuredBuffer or a RWTexture2D");
    for (uint32_t i = 0, uniform_count = 0; i < parameters->count && !function->unsupported; i++) {
        const hlsl_variable *parameter = parameters->items[i];
        const hlsl_type *type = parameter->type->plain;
        e->token = parameter->name;
        if (parameter->is_uniform && uniform_count == entry->uniforms.count)
            emitter_error(e, KIND_UNSUPPORTED, "a uniform parameter of a %s is not supported; make '%s' a global",
                          stage_names[e->stage], parameter->name->text);
        else if (parameter->is_uniform)
            arguments[i].input = emit_expression(e, entry->uniforms.items[uniform_count++]);
        else if (parameter->is_input)
            arguments[i].input = pass_variable(e, &inputs, parameter, (value){.type = type});
        if (!parameter->is_output)
            continue;
        arguments[i].output = place_of_local(emit_local(e, type, NULL), type, parameter->name);
        arguments[i].is_stored = true;
        if (arguments[i].input.id)
            place_store(e, &arguments[i].output, arguments[i].input);
    }
    e->token = function->name;
    value result = emit_call(e, function, arguments);
    if (result.type->kind != TYPE_VOID)
        pass_variable(e, &outputs, &function->result, result);
    for (uint32_t i = 0; i < parameters->count; i++) {
        if (arguments[i].is_stored)
            pass_variable(e, &outputs, parameters->items[i], place_load(e, &arguments[i].output));
    }
    e->token = function->name;
    if (e->stage != STAGE_VERTEX || emitter_has_failed(e))
        return;
    if (!outputs.has_position)
        emitter_error(e, KIND_TYPE, "the vertex shader '%s' has no output with the semantic SV_Position",
                      function->name->text);
    emit_void(
        e, SpvOpStore,
        WORDS(declare_output(e, e->real, SpvDecorationBuiltIn, SpvBuiltInPointSize), value_number(e, e->real, 1).id));
}
