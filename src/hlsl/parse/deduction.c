/* deduction.c: works out a template's arguments by laying the tokens of a pattern over a type. What a pattern says
 * beyond its parameters is checked later, when it is read with those arguments. */
#include "hlsl/parse/templates.h"

const hlsl_token *template_end_of_item(const hlsl_parser *p, const hlsl_token *start)
{
    const hlsl_token *at = start;
    while (at->kind != TOKEN_COMMA && !parser_closes_list(at))
        at = parser_after(p, at);
    return at;
}

deduction deduction_begin(hlsl_parser *p, const hlsl_template *template, const template_arguments *given)
{
    uint32_t count = template->parameters.count;
    deduction self = {p,
                      template,
                      {ARENA_ARRAY(p->memory, template_argument, count + 1), count, count + 1},
                      ARENA_ARRAY(p->memory, bool, count + 1),
                      .given_count = given ? given->count : 0};
    self.has_conflict = self.given_count > count;
    for (uint32_t i = 0; given && i < MIN(self.given_count, count); i++) {
        self.arguments.items[i] = given->items[i];
        self.known[i] = true;
    }
    return self;
}

/* False where the name is no parameter's. */
static bool bind(deduction *self, const hlsl_token *name, template_argument argument)
{
    for (uint32_t i = 0; i < self->template->parameters.count; i++) {
        const hlsl_token *each = self->template->parameters.items[i].name;
        if (!each || !hlsl_token_is(name, each->text))
            continue;
        if (i < self->given_count)
            return true;
        self->fit += self->known[i];
        self->has_conflict |= self->known[i] && memcmp(&self->arguments.items[i], &argument, sizeof argument) != 0;
        self->arguments.items[i] = argument;
        self->known[i] = true;
        return true;
    }
    return false;
}

static void deduce_from_argument(deduction *self, const hlsl_token *pattern, template_argument actual)
{
    if (actual.type)
        deduce_from_type(self, pattern, actual.type);
    else if (template_end_of_item(self->p, pattern) != pattern + 1 || !bind(self, pattern, actual))
        self->fit++;
}

void deduce_from_arguments(deduction *self, const hlsl_token *pattern, template_arguments actual)
{
    for (uint32_t i = 0; i < actual.count && (i == 0 || pattern->kind == TOKEN_COMMA); i++) {
        deduce_from_argument(self, pattern + 1, actual.items[i]);
        pattern = template_end_of_item(self->p, pattern + 1);
    }
}

/* The pattern is `name<...>`. */
static void deduce_from_instance(deduction *self, const hlsl_token *name, const hlsl_type *type)
{
    template_argument parts[3] = {{.type = type->element ? type->element->plain : NULL}};
    template_arguments actual = {parts, .count = type->kind == TYPE_RESOURCE && type->element};
    if ((type->kind == TYPE_VECTOR && hlsl_token_is(name, "vector")) ||
        (type->kind == TYPE_MATRIX && hlsl_token_is(name, "matrix"))) {
        parts[actual.count++].type = type_scalar(self->p->types, type->scalar);
        if (type->kind == TYPE_MATRIX)
            parts[actual.count++].number = type->rows;
        parts[actual.count++].number = type->columns;
    }
    for (; type && type->kind == TYPE_STRUCT; type = type->has_base ? type->members.items[0].type : NULL) {
        const template_instance *instance = type->scope->instance;
        if (instance && (hlsl_token_is(name, instance->template->name->text) ||
                         bind(self, name, (template_argument){.template = instance->template}))) {
            actual = instance->arguments;
            break;
        }
    }
    if (parser_enter(self->p)) {
        deduce_from_arguments(self, name + 1, actual);
        parser_leave(self->p);
    }
}

/* Gives the type of the innermost elements that the dimensions name. */
static const hlsl_type *deduce_from_dimensions(deduction *self, const hlsl_token *at, const hlsl_type *type)
{
    while (at->kind == TOKEN_IDENTIFIER)
        at++;
    for (; at->kind == TOKEN_LEFT_BRACKET && type->kind == TYPE_ARRAY; at = parser_after(self->p, at)) {
        deduce_from_argument(self, at + 1, (template_argument){.number = type->length});
        type = type->element;
        self->fit++;
    }
    return type;
}

void deduce_from_type(deduction *self, const hlsl_token *pattern, const hlsl_type *type)
{
    const hlsl_token *name = pattern;
    while (name->kind == TOKEN_LEFT_BRACKET || name->kind == TOKEN_COLON_COLON ||
           (name->kind == TOKEN_IDENTIFIER && (name[1].kind == TOKEN_COLON_COLON || hlsl_token_is(name, "typename") ||
                                               (name[1].kind == TOKEN_IDENTIFIER && parser_is_modifier(name->text)))))
        name = parser_after(self->p, name);
    if (name->kind != TOKEN_IDENTIFIER)
        return;
    bool has_arguments = name[1].kind == TOKEN_LESS;
    const hlsl_token *after = has_arguments ? parser_after_angles(self->p, name + 1) : name + 1;
    type = deduce_from_dimensions(self, after, type);
    if (type_is_numeric(type) && type->scalar == SCALAR_LITERAL)
        type = type_with_scalar(self->p->types, type, SCALAR_FLOAT);
    if (has_arguments && after->kind != TOKEN_COLON_COLON)
        deduce_from_instance(self, name, type);
    self->fit += has_arguments || name[-1].kind == TOKEN_COLON_COLON ||
                 !bind(self, name, (template_argument){.type = type->plain});
}
