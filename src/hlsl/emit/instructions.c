/* instructions.c: types, variables, blocks and single instructions, each under the line that it came from. */
#include "hlsl/bounds.h"
#include "hlsl/emit/emitter.h"

uint32_t *emitter_id(emitter *e, const void *owner, uintptr_t subject)
{
    const uintptr_t key[] = {(uintptr_t)owner, subject};
    return map_ensure(e->memory, &e->ids, key, sizeof key, sizeof(uint32_t));
}

diagnostic *emitter_error(emitter *e, diagnostic_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic *subject = hlsl_verror(e->unit->messages, kind, e->token, format, arguments);
    va_end(arguments);
    return subject;
}

bool emitter_has_failed(emitter *e)
{
    if (!failed(e->unit->messages->error) && e->builder.last_id > HLSL_INLINED_INSTRUCTION_LIMIT)
        emitter_error(e, KIND_TOO_LARGE, "the kernel has more instructions than the limit of %d",
                      HLSL_INLINED_INSTRUCTION_LIMIT);
    return failed(e->unit->messages->error);
}

void emitter_learn(emitter *e, bool *fact)
{
    e->known->is_stale |= !*fact;
    *fact = true;
}

bool emitter_require_pixel_stage(emitter *e, const char *what, const char *help)
{
    if (e->stage != STAGE_PIXEL)
        diagnostic_help(emitter_error(e, KIND_COMPILE, "'%s' works only in a pixel shader, but a %s reaches it", what,
                                      e->stage == STAGE_COMPUTE ? "kernel" : "vertex shader"),
                        "%s", help);
    return e->stage == STAGE_PIXEL;
}

static uint32_t scalar_type(emitter *e, treadle_scalar scalar)
{
    spirv_builder *b = &e->builder;
    uint32_t bits = 8 * scalar_size(scalar);
    bool is_real = scalar_is_real(scalar);
    if (scalar == TREADLE_SCALAR_BOOL)
        return builder_type(b, SpvOpTypeBool, BUILDER_NO_WORDS);
    if (bits == 16)
        builder_capability(b, is_real ? SpvCapabilityFloat16 : SpvCapabilityInt16);
    if (bits == 64)
        builder_capability(b, is_real ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    return is_real ? builder_type(b, SpvOpTypeFloat, WORDS(bits))
                   : builder_type(b, SpvOpTypeInt, WORDS(bits, scalar_is_signed(scalar)));
}

static uint32_t struct_type(emitter *e, const hlsl_type *type)
{
    uint32_t count = type->members.count, *members = ARENA_ARRAY(e->memory, uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        members[i] = emit_type(e, type->members.items[i].type);
    if (!count) /* Mesa cannot compile a function that takes an empty struct */
        members[0] = builder_type(&e->builder, SpvOpTypeInt, WORDS(32, 0));
    uint32_t id = builder_distinct_type(&e->builder, SpvOpTypeStruct, (builder_words){members, MAX(count, 1)});
    builder_name(&e->builder, id, type->name);
    for (uint32_t i = 0; i < count; i++)
        builder_member_name(&e->builder, id, i, type->members.items[i].name->text);
    return id;
}

uint32_t emit_type(emitter *e, const hlsl_type *type)
{
    uint32_t *id = emitter_id(e, NULL, (uintptr_t)type->plain);
    if (*id)
        return *id;
    if (type->kind == TYPE_STRUCT)
        return *id = struct_type(e, type);
    if (type->kind == TYPE_RESOURCE || type_is_unbounded(type))
        return *id = emit_type(e, e->handle);
    if (type->kind > TYPE_RESOURCE)
        return *id = builder_type(&e->builder, SpvOpTypeVoid, BUILDER_NO_WORDS);
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        uint32_t part = emit_type(e, type_part(e->types, type, 0));
        return *id = builder_type(&e->builder, SpvOpTypeArray, WORDS(part, value_word(e, type_length(type)).id));
    }
    uint32_t scalar = scalar_type(e, type->machine);
    return *id = type->columns == 1 ? scalar : builder_type(&e->builder, SpvOpTypeVector, WORDS(scalar, type->columns));
}

uint32_t emit_pointer_type(emitter *e, SpvStorageClass storage, uint32_t type)
{
    return builder_type(&e->builder, SpvOpTypePointer, WORDS(storage, type));
}

static void write_line(emitter *e, builder_stream *out)
{
    uint32_t *file = emitter_id(e, e->token->source, 0);
    if (!*file)
        *file = builder_string(&e->builder, e->token->source->path);
    builder_write(&e->builder, out, SpvOpLine, WORDS(*file, e->token->line, e->token->column));
}

static void begin_instruction(emitter *e)
{
    if (e->token != e->marked_token)
        write_line(e, &e->body);
    e->marked_token = e->token;
    e->current->instruction_count++;
}

void emit_void(emitter *e, SpvOp opcode, builder_words operands)
{
    begin_instruction(e);
    builder_write(&e->builder, &e->body, opcode, operands);
}

uint32_t emit_id(emitter *e, SpvOp opcode, uint32_t type, builder_words operands)
{
    uint32_t id = builder_id(&e->builder);
    begin_instruction(e);
    builder_write_two(&e->builder, &e->body, opcode, WORDS(type, id), operands);
    bool can_contract = opcode == SpvOpFAdd || opcode == SpvOpFSub || opcode == SpvOpFMul || opcode == SpvOpFDiv ||
                        opcode == SpvOpFRem || opcode == SpvOpDot;
    if (can_contract && e->known->is_precise)
        builder_decorate(&e->builder, id, WORDS(SpvDecorationNoContraction));
    /* The threads of a wave may always choose different elements, whether or not the source says so. */
    if (e->open_arrays && (opcode == SpvOpAccessChain || opcode == SpvOpLoad || opcode == SpvOpSampledImage ||
                           opcode == SpvOpImage || opcode == SpvOpImageTexelPointer))
        builder_decorate(&e->builder, id, WORDS(SpvDecorationNonUniform));
    return id;
}

value emit_op(emitter *e, SpvOp opcode, const hlsl_type *type, builder_words operands)
{
    return (value){emit_id(e, opcode, emit_type(e, type), operands), .type = type};
}

uint32_t emit_chain(emitter *e, SpvStorageClass storage, const hlsl_type *type, builder_words operands)
{
    return emit_id(e, SpvOpAccessChain, emit_pointer_type(e, storage, emit_type(e, type)), operands);
}

value emit_extended(emitter *e, const char *set, uint32_t instruction, const hlsl_type *type, builder_words operands)
{
    uint32_t *set_id = emitter_id(e, set, 0);
    *set_id = *set_id ? *set_id : builder_import(&e->builder, set);
    return emit_op(e, SpvOpExtInst, type, builder_join(e->memory, WORDS(*set_id, instruction), operands));
}

value emit_math(emitter *e, uint32_t instruction, const hlsl_type *type, builder_words operands)
{
    return emit_extended(e, "GLSL.std.450", instruction, type, operands);
}

uint32_t emit_local(emitter *e, const hlsl_type *type, const char *name)
{
    uint32_t pointer = emit_pointer_type(e, SpvStorageClassFunction, emit_type(e, type)), id = builder_id(&e->builder);
    write_line(e, &e->head);
    builder_write(&e->builder, &e->head, SpvOpVariable, WORDS(pointer, id, SpvStorageClassFunction));
    e->marked_token = NULL;
    if (name)
        builder_name(&e->builder, id, name);
    return id;
}

uint32_t emit_global(emitter *e, SpvStorageClass storage, uint32_t type, const char *name, uint32_t initializer)
{
    builder_stream *globals = &e->builder.sections[SECTION_GLOBALS];
    uint32_t pointer = emit_pointer_type(e, storage, type), id = builder_id(&e->builder);
    write_line(e, globals);
    builder_write_two(&e->builder, globals, SpvOpVariable, WORDS(pointer, id, storage),
                      (builder_words){&initializer, initializer != 0});
    if (name)
        builder_name(&e->builder, id, name);
    if (storage == SpvStorageClassInput || storage == SpvStorageClassOutput)
        ARRAY_PUSH(e->memory, e->interface, id);
    return id;
}

value emit_built_in(emitter *e, SpvBuiltIn built_in, const hlsl_type *type)
{
    uint32_t *variable = emitter_id(e, &e->interface, built_in);
    if (!*variable) {
        *variable = emit_global(e, SpvStorageClassInput, emit_type(e, type), NULL, 0);
        builder_decorate(&e->builder, *variable, WORDS(SpvDecorationBuiltIn, built_in));
        if (e->stage == STAGE_PIXEL && type->machine == TREADLE_SCALAR_UINT)
            builder_decorate(&e->builder, *variable, WORDS(SpvDecorationFlat));
    }
    return emit_op(e, SpvOpLoad, type, WORDS(*variable));
}

void emit_label(emitter *e, uint32_t label)
{
    builder_write(&e->builder, &e->body, SpvOpLabel, WORDS(label));
    e->is_reachable = true;
    e->marked_token = NULL;
}

/* No line may come between a merge instruction and its branch, and none does while the token stays the same. */
void emit_terminator(emitter *e, SpvOp opcode, builder_words operands)
{
    emit_void(e, opcode, operands);
    e->is_reachable = false;
}

void emit_jump(emitter *e, jump_target *target)
{
    if (!e->is_reachable)
        return;
    target->is_reached = true;
    emit_terminator(e, SpvOpBranch, WORDS(target->label));
}

void emit_merge(emitter *e, const jump_target *target)
{
    emit_label(e, target->label);
    if (!target->is_reached)
        emit_terminator(e, SpvOpUnreachable, BUILDER_NO_WORDS);
}

conditional emit_only_if(emitter *e, value condition, const hlsl_type *type)
{
    conditional region = {0};
    if (!condition.id)
        return region;
    if (type->kind != TYPE_VOID) {
        region.result = emit_local(e, type, NULL);
        emit_void(e, SpvOpStore, WORDS(region.result, value_zero(e, type).id));
    }
    uint32_t inside = builder_id(&e->builder);
    region.merge = (jump_target){builder_id(&e->builder), true};
    emit_void(e, SpvOpSelectionMerge, WORDS(region.merge.label, SpvSelectionControlMaskNone));
    emit_terminator(e, SpvOpBranchConditional, WORDS(condition.id, inside, region.merge.label));
    emit_label(e, inside);
    return region;
}

value emit_end_if(emitter *e, conditional *region, value result)
{
    if (!region->merge.label)
        return result;
    if (region->result)
        emit_void(e, SpvOpStore, WORDS(region->result, result.id));
    emit_jump(e, &region->merge);
    emit_merge(e, &region->merge);
    return region->result ? emit_op(e, SpvOpLoad, result.type, WORDS(region->result)) : result;
}
