/* bit_fields.c: fields that share one member of their struct, from its lowest bit up. The member is named after them
 * all, and is what a cast, a buffer and reflection see. */
#include "hlsl/check/typing.h"
#include "hlsl/layout.h"

static uint32_t bit_count_of(hlsl_parser *p, const hlsl_type *type)
{
    return 8 * hlsl_layout(p->unit, type, PACKING_TIGHT)->size_bytes;
}

static const hlsl_type *holder_for(hlsl_parser *p, const hlsl_type *type)
{
    return type_scalar(p->types, hlsl_integer_scalar(bit_count_of(p, type) / 8, false));
}

/* The fields that a member holds, or NULL. */
static hlsl_bit_field *fields_of(const hlsl_type *structure, uint32_t member)
{
    return map_get(&structure->scope->bit_fields, &member, sizeof member);
}

static hlsl_bit_field *place_field(hlsl_parser *p, hlsl_type *structure, const hlsl_token *name, hlsl_bit_field wanted)
{
    hlsl_bit_field *field = arena_copy(p->memory, &wanted, sizeof wanted),
                   *last = fields_of(structure, structure->members.count - 1);
    const hlsl_type *holder = holder_for(p, field->type);
    while (last && last->next)
        last = last->next;
    hlsl_member *member = last ? &structure->members.items[structure->members.count - 1] : NULL;
    if (last && last->count && member->type == holder &&
        last->first + last->count + field->count <= bit_count_of(p, holder)) {
        field->first = last->first + last->count;
        last->next = field;
        if (name->kind == TOKEN_IDENTIFIER)
            member->name =
                parser_make_name(p, member->name, arena_format(p->memory, "%s_%s", member->name->text, name->text));
    } else if (field->count) {
        const hlsl_token *first = name->kind == TOKEN_IDENTIFIER ? name : parser_make_name(p, name, "padding");
        map_put(p->memory, &structure->scope->bit_fields, &structure->members.count, sizeof(uint32_t), field);
        type_add_member(p->types, structure, (hlsl_member){.name = first, .type = holder});
    }
    return field;
}

bool parser_at_bit_field(hlsl_parser *p)
{
    uint32_t colon = parser_at(p, TOKEN_IDENTIFIER);
    if (parser_peek(p, colon)->kind != TOKEN_COLON || !p->unit->needs_dxc)
        return false;
    /* A lone name is a semantic, unless it is a constant's. */
    const hlsl_token *width = parser_peek(p, colon + 1);
    hlsl_path path = scope_peek_path(p, colon + 1);
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_VALUE);
    return width->kind != TOKEN_IDENTIFIER || hlsl_token_is(width, "sizeof") ||
           (symbol && symbol->variable && symbol->variable->is_const && symbol->variable->storage == STORAGE_STATIC);
}

void parse_bit_field(hlsl_parser *p, hlsl_type *structure, const hlsl_specifiers *specifiers)
{
    const hlsl_symbol *named = scope_find(p->scope, specifiers->type_end[-1].text, WANT_TYPE);
    const hlsl_type *type = named && named->is_natural_enum ? type_scalar(p->types, SCALAR_UINT) : specifiers->type;
    const hlsl_token *name = parser_take(p);
    bool is_named = name->kind == TOKEN_IDENTIFIER;
    if (is_named)
        parser_take(p);
    const hlsl_expr *width = parse_conditional(p);
    if (type->kind != TYPE_SCALAR || type_is_real(type)) {
        if (type->kind != TYPE_UNKNOWN || type->unsupported)
            expr_error(p, name, "a bit field is an integer, not %s", type->name);
        return;
    }
    uint32_t count = (uint32_t)expr_integer(p, width, "a bit field's width", is_named, bit_count_of(p, type));
    const hlsl_bit_field *field =
        place_field(p, structure, name, (hlsl_bit_field){.type = type->plain, .count = count});
    if (is_named)
        parser_declare_member(p, structure, name, structure->members.count - 1)->bits = field;
}

hlsl_expr *expr_bit_field(hlsl_parser *p, hlsl_expr *holder, const hlsl_bit_field *field)
{
    if (holder->kind != EXPR_CONSTANT) {
        hlsl_expr *expr = expr_new(p, EXPR_BITS, field->type, holder->token, OPERANDS(holder));
        expr->bits = field;
        return expr;
    }
    const hlsl_token *at = holder->token;
    uint32_t spare = bit_count_of(p, holder->type) - field->count;
    hlsl_expr *top = expr_binary(p, at, TOKEN_SHIFT_LEFT, holder, expr_number(p, SCALAR_INT, at, spare - field->first));
    if (field->type->scalar != SCALAR_BOOL)
        top = expr_convert(p, top, field->type);
    return expr_convert(p, expr_binary(p, at, TOKEN_SHIFT_RIGHT, top, expr_number(p, SCALAR_INT, at, spare)),
                        field->type);
}

/* A list on its way from one item for each field to one for each member. */
typedef struct packing {
    hlsl_exprs given, packed;
    uint32_t next;
    uint64_t surplus; /* scalars of the last item that belong to later members */
} packing;

static bool holds_bit_fields(const hlsl_type *type)
{
    type = type_innermost(type);
    bool does = false;
    for (uint32_t i = 0; i < type->members.count && !does; i++)
        does = fields_of(type, i) || holds_bit_fields(type->members.items[i].type);
    return does;
}

static void pack_fields(hlsl_parser *p, packing *list, const hlsl_type *holder, const hlsl_bit_field *field)
{
    const hlsl_token *at = list->given.items[list->next]->token;
    hlsl_expr *word = expr_whole_number(p, holder, at, 0);
    for (; field && !expr_is_unknown(word); field = field->next) {
        hlsl_expr *item = list->next < list->given.count ? list->given.items[list->next++] : NULL;
        if (!item || list->surplus || item->type->scalar_count > 1) {
            word = expr_error(p, item ? item->token : at, "each bit field needs a number of its own in the list");
            break;
        }
        item = expr_convert(p, expr_convert(p, item, field->type), holder);
        hlsl_expr *mask =
            expr_whole_number(p, holder, at, field->count ? (int64_t)(UINT64_MAX >> (64 - field->count)) : 0);
        item = expr_binary(p, at, TOKEN_SHIFT_LEFT, expr_binary(p, at, TOKEN_AMPERSAND, item, mask),
                           expr_number(p, SCALAR_INT, at, field->first));
        word = expr_binary(p, at, TOKEN_PIPE, word, item);
    }
    ARRAY_PUSH(p->memory, list->packed, word);
}

static void pack(hlsl_parser *p, packing *list, const hlsl_type *type)
{
    if (!holds_bit_fields(type) ||
        (!list->surplus && list->given.items[list->next]->type == type->plain && type->scalar_count)) {
        for (; list->surplus < type->scalar_count && list->next < list->given.count; list->next++) {
            ARRAY_PUSH(p->memory, list->packed, list->given.items[list->next]);
            list->surplus += list->given.items[list->next]->type->scalar_count;
        }
        list->surplus -= MIN(list->surplus, type->scalar_count);
        return;
    }
    for (uint32_t i = 0; (i < type_length(type) || !type_length(type)) && list->next < list->given.count; i++) {
        if (type->kind == TYPE_STRUCT && fields_of(type, i))
            pack_fields(p, list, type->members.items[i].type, fields_of(type, i));
        else
            pack(p, list, type_part(p->types, type, i));
    }
}

hlsl_exprs parser_pack_bit_fields(hlsl_parser *p, const hlsl_type *type, hlsl_exprs items)
{
    if (!p->unit->needs_dxc || !items.count || !holds_bit_fields(type))
        return items;
    packing list = {.given = items};
    pack(p, &list, type);
    for (; list.next < items.count; list.next++)
        ARRAY_PUSH(p->memory, list.packed, items.items[list.next]);
    return list.packed;
}
