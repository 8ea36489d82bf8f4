/* templates.h: what the files on templates share.
 *
 * A template is kept as its tokens. An instance is made by reading them again, in a scope that binds each parameter
 * to its argument, so the rest of the compiler sees only plain structs and functions. */
#ifndef TREADLE_HLSL_PARSE_TEMPLATES_H
#define TREADLE_HLSL_PARSE_TEMPLATES_H

#include "hlsl/check/typing.h"

/* A type, a template, or else a number. It has no padding, since a list of them is a key. */
typedef struct template_argument {
    const hlsl_type *type;
    hlsl_template *template;
    int64_t number;
} template_argument;

struct template_arguments {
    template_argument *items;
    uint32_t count, capacity;
};

typedef enum template_parameter_kind { TAKES_TYPE, TAKES_NUMBER, TAKES_TEMPLATE } template_parameter_kind;

typedef struct template_parameter {
    template_parameter_kind kind;
    const hlsl_token *start, *name, *fallback; /* the last two may be NULL */
} template_parameter;

typedef enum template_kind { TEMPLATE_FUNCTION, TEMPLATE_STRUCT, TEMPLATE_OTHER } template_kind;

struct hlsl_template {
    template_kind kind;
    const hlsl_token *name;
    hlsl_scope *scope;
    ARRAY(template_parameter) parameters;
    const hlsl_token *start;   /* of the declaration, after the parameters */
    const hlsl_token *pattern; /* the '<' of a specialisation's arguments, or a function's '(' */
    const hlsl_token *body;    /* NULL where it is only declared */
    hlsl_template *next;       /* an overload of a function */
    ARRAY(hlsl_template *) specialisations;
    ARRAY(hlsl_template *) outsiders; /* the definitions of a struct's members that stand outside it */
    map instances_by_arguments;
    ARRAY(template_instance *) instances;
};

struct template_instance {
    hlsl_template *template;
    template_arguments arguments;
    const char *name;
    const hlsl_token *asked_at;
    const template_instance *asked_by;
    hlsl_symbol *symbol;         /* of a type or a variable */
    hlsl_function *function;     /* NULL where the arguments do not suit the function */
    const hlsl_template *chosen; /* the definition that a struct was made from */
    int chosen_fit;
};

/* ---- instances.c ---- */

/* Reads from `start` in that scope, until template_end_reading, which tells whether all went well. A tentative
 * reading reports nothing. */
hlsl_parser template_begin_reading(hlsl_parser *p, const hlsl_token *start, hlsl_scope *scope, bool is_tentative);
bool template_end_reading(hlsl_parser *p, const hlsl_parser *outer, const hlsl_token *start);
/* The scope that gives the parameters these arguments. It adds the defaults of those that are not `known`, which may be
 * NULL for the first `count`. Gives NULL where they do not suit, with an error at `blame` if that is not NULL. */
hlsl_scope *template_bind(hlsl_parser *p, const hlsl_template *template, template_arguments *arguments,
                          const bool *known, const hlsl_token *blame);
template_instance *template_find_instance(hlsl_parser *p, hlsl_template *template, template_arguments arguments,
                                          const hlsl_token *at, bool *is_new);
void template_define_outsider(hlsl_parser *p, const template_instance *instance, const hlsl_template *outsider);

/* ---- deduction.c ---- */

typedef struct deduction {
    hlsl_parser *p;
    const hlsl_template *template;
    template_arguments arguments;
    bool *known;
    uint32_t given_count; /* those that a call spells out are not deduced */
    int fit;              /* how much the patterns say: the more specialised template has more */
    bool has_conflict;
} deduction;

deduction deduction_begin(hlsl_parser *p, const hlsl_template *template, const template_arguments *given);
/* The pattern is a type, or the declaration of a parameter. */
void deduce_from_type(deduction *self, const hlsl_token *pattern, const hlsl_type *type);
/* The pattern is a list in angle brackets. */
void deduce_from_arguments(deduction *self, const hlsl_token *pattern, template_arguments actual);
/* The comma or closing bracket that ends the item of a list. */
const hlsl_token *template_end_of_item(const hlsl_parser *p, const hlsl_token *start);

/* ---- function_templates.c ---- */

/* After `template<>`. */
void template_parse_function_specialisation(hlsl_parser *p);

#endif
