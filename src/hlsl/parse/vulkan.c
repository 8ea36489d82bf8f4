/* vulkan.c: what DXC has for Vulkan alone, under `vk::`: attributes, pointers, and accesses at device addresses. */
#include <spirv/unified1/spirv.h>

#include "hlsl/check/typing.h"
#include "spirv/defines.h"

static treadle_format find_vulkan_format(hlsl_parser *p, const char *quoted)
{
    const char *name = arena_substring(p->memory, quoted + 1, strlen(quoted) - 2), *snorm = strstr(name, "snorm");
    if (snorm)
        name = arena_format(p->memory, "%.*s-snorm", (int)(snorm - name), name);
    name = strcmp(name, "r11g11b10f") ? name : "rg11b10f";
    const treadle_format_info *info;
    for (int format = 1; (info = treadle_format_get_info((treadle_format)format)); format++) {
        if (!strcmp(info->name, name))
            return (treadle_format)format;
    }
    return TREADLE_FORMAT_NONE;
}

static int64_t parse_one_number(hlsl_parser *p, const hlsl_token *name, int64_t most)
{
    hlsl_exprs numbers = parse_arguments(p);
    if (numbers.count != 1)
        expr_error(p, name, "vk::%s takes one number", name->text);
    return numbers.count == 1 ? expr_integer(p, numbers.items[0], name->text, 0, most) : 0;
}

static void specialise(hlsl_parser *p, hlsl_variable *variable, uint32_t id)
{
    if (variable->type->kind != TYPE_SCALAR) {
        expr_error(p, variable->name, "a specialisation constant is a scalar, not %s", variable->type->name);
        return;
    }
    const char *define = program_find_define(p->unit->target, variable->name->text, id);
    treadle_value number = {.type = variable->type->machine};
    const char *problem = define ? program_read_define(p->memory, define, &number) : NULL;
    if (problem)
        parser_error(p, KIND_USAGE, variable->name, "%s", problem);
    else if (define)
        variable->initializer = expr_value(p, variable->type->scalar, variable->name, number);
    variable->is_const = true;
}

void parse_vulkan_attribute(hlsl_parser *p, const hlsl_token *name, hlsl_attributes *out)
{
    if (hlsl_token_is(name, "constant_id")) {
        out->is_specialisation = true;
        out->constant_id = (uint32_t)parse_one_number(p, name, UINT32_MAX);
    }
    out->is_push_constant |= hlsl_token_is(name, "push_constant");
    if (hlsl_token_is(name, "ext_builtin_input")) {
        out->is_built_in = true;
        out->built_in = (uint32_t)parse_one_number(p, name, UINT32_MAX);
    }
    if (hlsl_token_is(name, "offset"))
        out->binding.offset_bytes = (int32_t)parse_one_number(p, name, HLSL_CONSTANT_BUFFER_BYTE_LIMIT);
    if (hlsl_token_is(name, "image_format") && parser_peek(p, 1)->kind == TOKEN_STRING)
        out->format = find_vulkan_format(p, parser_peek(p, 1)->text);
    if (!hlsl_token_is(name, "binding"))
        return;
    hlsl_exprs numbers = parse_arguments(p);
    for (uint32_t i = 0; i < MIN(numbers.count, 2); i++)
        *(i ? &out->binding.space : &out->binding.slot) =
            (int32_t)expr_integer(p, numbers.items[i], "a binding or set", 0, INT32_MAX);
}

/* How many uints a kernel's built-in input has, or 0. */
static uint32_t built_in_size(uint32_t built_in)
{
    if (built_in == SpvBuiltInNumWorkgroups ||
        (built_in >= SpvBuiltInWorkgroupId && built_in <= SpvBuiltInGlobalInvocationId))
        return 3;
    return built_in == SpvBuiltInLocalInvocationIndex || built_in == SpvBuiltInSubgroupSize ||
           built_in == SpvBuiltInNumSubgroups || built_in == SpvBuiltInSubgroupId ||
           built_in == SpvBuiltInSubgroupLocalInvocationId;
}

void parser_apply_vulkan_attributes(hlsl_parser *p, hlsl_variable *variable, const hlsl_attributes *attributes)
{
    if (attributes->is_specialisation)
        specialise(p, variable, attributes->constant_id);
    if (!attributes->is_built_in)
        return;
    uint32_t size = built_in_size(attributes->built_in);
    if (variable->storage != STORAGE_STATIC || !variable->is_const || variable->initializer)
        expr_error(p, variable->name, "a built-in input is `static const`, with no initialiser");
    else if (!size)
        variable->type =
            type_unsupported(p->types, variable->type->name,
                             arena_format(p->memory, "the built-in input %u is not supported", attributes->built_in));
    else if (variable->type->kind > TYPE_VECTOR || variable->type->columns != size)
        expr_error(p, variable->name, "the built-in input %u is a %s", attributes->built_in,
                   type_row(p->types, SCALAR_UINT, size)->name);
    else
        variable->built_in = attributes->built_in;
}

/* <T> or <T, alignment>. Every access is made at its scalars' own alignment. */
static const hlsl_type *parse_pointee(hlsl_parser *p)
{
    parser_expect(p, TOKEN_LESS, "before the type");
    const hlsl_type *type = parse_type(p);
    if (parser_accept(p, TOKEN_COMMA))
        expr_integer(p, parse_template_number(p), "an alignment", 0, UINT32_MAX);
    parser_expect_close_angle(p);
    return type;
}

const hlsl_type *parse_buffer_pointer(hlsl_parser *p, const hlsl_token *name)
{
    const hlsl_type *pointee = parse_pointee(p);
    if (pointee->kind == TYPE_UNKNOWN)
        return pointee;
    if (!type_is_data(pointee))
        return expr_error(p, name, "a pointer cannot lead to %s", pointee->name)->type;
    hlsl_type *pointer = type_pointer(p->types, pointee, name);
    pointer->scope = pointer->scope ? pointer->scope : ARENA_NEW(p->memory, hlsl_scope);
    return pointer;
}

hlsl_expr *parse_address_call(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row)
{
    if (row->codes[0] != ADDRESS_CAST) {
        const hlsl_type *type = parser_at(p, TOKEN_LESS) ? parse_pointee(p) : NULL;
        return expr_at_address(p, name, row, type, parse_arguments(p));
    }
    const hlsl_type *type = parse_buffer_pointer(p, name);
    hlsl_exprs arguments = parse_arguments(p);
    if (expr_any_unknown(arguments.items, arguments.count))
        return expr_unknown(p, name);
    if (arguments.count != 1 || !arguments.items[0]->type->pointee)
        return expr_error(p, name, "'%s' takes one vk::BufferPointer", row->name);
    return expr_cast(p, arguments.items[0], type, name);
}
