/* parser.h: what the files of the parser and the checker share.
 *
 * HLSL declares before use, so one pass does both: the parser reads the grammar, and hands each construct to the
 * checker, which returns a typed node. A wrong type gives a node of unknown type, about which nothing more is said.
 * A syntax error makes the parser `is_lost`: it then sees only the end of the file, so every rule returns, until a
 * list of statements or declarations finds its feet again. */
#ifndef TREADLE_HLSL_PARSE_PARSER_H
#define TREADLE_HLSL_PARSE_PARSER_H

#include "hlsl/ast.h"
#include "hlsl/bounds.h"
#include "hlsl/dialect.h"

typedef struct hlsl_scope hlsl_scope;
typedef struct hlsl_template hlsl_template;
typedef struct template_instance template_instance;
typedef struct template_arguments template_arguments;

/* All that one name means in one scope. */
typedef struct hlsl_symbol {
    const char *name;
    const hlsl_token *token;
    hlsl_variable *variable;
    const hlsl_type *type;
    bool is_typedef, is_const, is_natural_enum; /* of that type */
    hlsl_function *function;                    /* the first overload */
    hlsl_template *template;                    /* likewise, where it is a function */
    const struct hlsl_symbol *used;             /* more overloads, which a `using` brought in */
    hlsl_scope *space;
    const hlsl_type *owner; /* the struct of which it is member `member` */
    uint32_t member;
    const hlsl_bit_field *bits;        /* of that member, or NULL for all */
    ARRAY(const hlsl_entry *) shaders; /* of an Effects ComputeShader variable */
    struct hlsl_symbol *next;
} hlsl_symbol;

enum { WANT_VALUE = 1, WANT_TYPE = 2, WANT_FUNCTION = 4, WANT_SCOPE = 8, WANT_SHADER = 16, WANT_TEMPLATE = 32 };

struct hlsl_scope {
    hlsl_scope *parent;
    ARRAY(hlsl_scope *) imports; /* a struct's base, or the namespaces of `using` */
    const char *prefix;          /* "Outer::Inner::" */
    const hlsl_type *owner;      /* the struct that it is the inside of */
    template_instance *instance; /* that the owner is */
    map bit_fields;              /* of the owner, by member */
    bool holds_parameters;       /* of a function */
    bool binds_parameters;       /* of a template */
    map symbols;
    hlsl_symbol *first;
};

/* What holds only within one declaration, and so not in a template that it uses. */
typedef struct parser_context {
    const template_instance *instance;
    const hlsl_variable *declaring; /* whose initialiser this is */
    uint32_t loop_depth, switch_depth, reading_depth;
    bool is_tentative;    /* an error only makes the parser lost */
    bool is_in_angles;    /* so a '>' is no operator */
    bool is_in_attribute; /* where FXC takes a static variable for its first value */
} parser_context;

typedef struct hlsl_parser {
    hlsl_unit *unit;
    arena *memory;
    hlsl_types *types;
    const hlsl_token *first, *next, *end;
    const uint8_t *packings; /* for each token, the STORED_ flag of the #pragma pack_matrix that holds there */
    bool is_lost, has_given_up;
    bool is_2021;
    parser_context context;
    uint32_t nesting, global_count, technique_count;
    uint64_t match_count, tokens_read_again; /* see HLSL_MATCH_LIMIT and HLSL_TEMPLATE_TOKEN_LIMIT */
    map template_uses, absent_types;
    ARRAY(hlsl_function *) awaited; /* instances that were called before their template had a body */
    hlsl_scope *scope, *globals;
    hlsl_scope *vulkan; /* vk::, which is empty: the tables of types and intrinsics have its names */
    hlsl_function *function;
    hlsl_block *block, *loose_uniforms;
} hlsl_parser;

/* ---- parser.c: tokens and errors ---- */

const hlsl_token *parser_peek(const hlsl_parser *p, uint32_t ahead);
const hlsl_token *parser_take(hlsl_parser *p);
bool parser_at(const hlsl_parser *p, hlsl_token_kind kind);
bool parser_accept(hlsl_parser *p, hlsl_token_kind kind);
bool parser_accept_word(hlsl_parser *p, const char *word);
/* `where` finishes the message, as in "after the declaration". */
const hlsl_token *parser_expect(hlsl_parser *p, hlsl_token_kind kind, const char *where);
/* A `>>` is followed by a second token, a `>`, so that it can close two lists. */
void parser_expect_close_angle(hlsl_parser *p);
/* Whether a list goes on: the next token is neither `closer` nor the end. */
bool parser_before(const hlsl_parser *p, hlsl_token_kind closer);
bool parser_closes_list(const hlsl_token *token);
/* These take nothing. The first steps over one token, or over the brackets or template arguments that it opens. */
const hlsl_token *parser_after(const hlsl_parser *p, const hlsl_token *at);
const hlsl_token *parser_after_angles(const hlsl_parser *p, const hlsl_token *opener);
/* Skips from an opening bracket of any kind to just past its partner. */
void parser_skip_brackets(hlsl_parser *p);
/* Skips to just past the next `closer` that is outside brackets. */
void parser_skip_past(hlsl_parser *p, hlsl_token_kind closer);
/* Where lost, goes on after the statement or declaration that began at `start`. */
void parser_recover(hlsl_parser *p, const hlsl_token *start);
/* False past the limit on nesting. Call parser_leave only after true. */
bool parser_enter(hlsl_parser *p);
void parser_leave(hlsl_parser *p);

/* A name that the source does not spell, at the place of that token. */
const hlsl_token *parser_make_name(hlsl_parser *p, const hlsl_token *at, const char *spelling);
diagnostic *parser_error(hlsl_parser *p, diagnostic_kind kind, const hlsl_token *at, const char *format, ...)
    PRINTF_LIKE(4, 5);
diagnostic *parser_expected(hlsl_parser *p, const char *wanted);
void parser_give_up(hlsl_parser *p, const hlsl_token *at, const char *what, int limit);
/* For what DXC takes and FXC does not. `what` finishes "FXC refuses". */
void parser_fxc_refuses(hlsl_parser *p, const hlsl_token *at, const char *what);
/* Inside a function, it is an error only once a kernel reaches that function. */
void parser_unsupported(hlsl_parser *p, const hlsl_token *at, const char *message);

/* ---- scope.c ---- */

hlsl_scope *scope_push(hlsl_parser *p);
void scope_pop(hlsl_parser *p);
/* Where what is declared in that scope lives: outside the bindings of a template's parameters. */
hlsl_scope *scope_home(hlsl_scope *scope);
/* For the definition of something that lives in `home`, or here where that is NULL. It keeps the present bindings. */
hlsl_scope *scope_inside(hlsl_parser *p, hlsl_scope *home);
/* Finds or adds the name in that very scope. */
hlsl_symbol *scope_declare(hlsl_parser *p, hlsl_scope *scope, const hlsl_token *name);
/* The same for a new meaning, one of WANT_, which is an error where it clashes with those that the name has. */
hlsl_symbol *scope_claim(hlsl_parser *p, hlsl_scope *scope, const hlsl_token *name, unsigned meaning);
void scope_add_variable(hlsl_parser *p, hlsl_variable *variable);
void scope_report_repeat(hlsl_parser *p, const hlsl_token *name, const hlsl_token *earlier);
/* In the scope and what it imports, but not in those around it. */
hlsl_symbol *scope_find_inside(const hlsl_scope *scope, const char *name, unsigned wanted);
hlsl_symbol *scope_find(const hlsl_scope *scope, const char *name, unsigned wanted);
/* A function in the namespace of one of the arguments' types. */
hlsl_symbol *scope_find_beside(hlsl_exprs arguments, const char *name);
void scope_offer_names(const hlsl_scope *scope, unsigned wanted, suggestion *search);
const char *scope_full_name(hlsl_parser *p, const hlsl_scope *scope, const char *name);

/* A name that may be qualified, as in A::B::c. */
typedef struct hlsl_path {
    const hlsl_token *name; /* the last part, or the first that is no scope */
    hlsl_scope *scope;      /* NULL where it is not qualified */
    uint32_t token_count;
    hlsl_symbol *instance; /* where the last part is a template with its arguments */
} hlsl_path;

/* Reads the one that starts `ahead` tokens on, and takes nothing. */
hlsl_path scope_peek_path(hlsl_parser *p, uint32_t ahead);
hlsl_path scope_take_path(hlsl_parser *p);
/* As the tables of what is built in would spell it. */
const char *scope_path_name(const hlsl_parser *p, hlsl_path path);
hlsl_symbol *scope_resolve(const hlsl_parser *p, hlsl_path path, unsigned wanted);
void scope_report_unknown(hlsl_parser *p, hlsl_path path, unsigned wanted);

/* ---- words.c ---- */

/* The first bits are the STORED_ flags. */
enum {
    MODIFIERS_OF_STORAGE = STORED_ROW_MAJOR | STORED_COLUMN_MAJOR | STORED_UNORM | STORED_SNORM,
    MODIFIER_CONST = 1 << 4,
    MODIFIER_STATIC = 1 << 5,
    MODIFIER_SHARED = 1 << 6, /* groupshared */
    MODIFIER_UNIFORM = 1 << 7,
    MODIFIER_EXTERN = 1 << 8,
    MODIFIER_IN = 1 << 9,
    MODIFIER_OUT = 1 << 10,
    MODIFIER_PRECISE = 1 << 11,
    MODIFIER_COHERENT = 1 << 12,
    MODIFIER_TYPEDEF = 1 << 13,
    MODIFIER_FLAT = 1 << 14,
    MODIFIER_SMOOTH = 1 << 15,
    MODIFIER_NO_PERSPECTIVE = 1 << 16,
    MODIFIER_PRIMITIVE = 1 << 17,
};

/* What a declaration declares. */
enum { OF_GLOBAL = 1, OF_LOCAL = 2, OF_PARAMETER = 4, OF_MEMBER = 8, OF_FUNCTION = 16, OF_TYPEDEF = 32, OF_TYPE = 64 };

/* What comes before the name in a declaration. */
typedef struct hlsl_specifiers {
    const hlsl_type *type;
    unsigned modifiers, interpolation;
    const hlsl_token *start, *type_start, *type_end, *end; /* the modifiers lie around the type */
} hlsl_specifiers;

bool parser_is_modifier(const char *word);
bool parser_at_modifier(const hlsl_parser *p, uint32_t ahead);
void parse_modifiers(hlsl_parser *p, hlsl_specifiers *out);
/* Reports those that mean nothing on that kind of declaration. */
void parser_check_modifiers(hlsl_parser *p, const hlsl_specifiers *specifiers, unsigned declared);
void parser_offer_modifiers(suggestion *search);
bool parser_is_keyword(const char *name);
/* Reports a name that a compiler keeps for itself. */
void parser_check_name(hlsl_parser *p, const hlsl_token *name);
/* The list ends in NULL. */
bool parser_is_among(const char *name, const char *const *list);

/* ---- type_names.c, structs.c, attributes.c, registers.c ---- */

hlsl_specifiers parse_specifiers(hlsl_parser *p);
/* The same, but an instance of a struct template is left for parser_complete_type. */
hlsl_specifiers parse_specifiers_lazily(hlsl_parser *p);
/* One that declares nothing, as in a cast or a template's argument, with any dimensions. */
const hlsl_type *parse_type(hlsl_parser *p);
/* With 16-bit types, half and the types of minimum precision are those. */
hlsl_scalar parser_sized_scalar(const hlsl_parser *p, hlsl_scalar scalar);
const hlsl_type *parser_find_numeric(const hlsl_parser *p, const char *name);
/* A resource, or an object of Effects or another stage. */
bool parser_names_object(const char *name);
/* How many tokens the type that starts `ahead` tokens on has, with its modifiers; 0 where none starts there. */
uint32_t parser_measure_type(hlsl_parser *p, uint32_t ahead);
bool parser_at_declaration(hlsl_parser *p);
/* Wraps the type in the [N][M] that follow, if any do. */
const hlsl_type *parse_dimensions(hlsl_parser *p, const hlsl_type *type);
/* The type itself, or the unknown type where it is past a limit. */
const hlsl_type *parser_limit_type(hlsl_parser *p, const hlsl_type *type, const hlsl_token *at);
void parser_offer_type_names(hlsl_parser *p, suggestion *search);

hlsl_type *parser_new_struct(hlsl_parser *p, const char *name, hlsl_scope *parent);
hlsl_symbol *parser_declare_member(hlsl_parser *p, hlsl_type *structure, const hlsl_token *name, uint32_t index);
hlsl_variable *parser_declare_constant(hlsl_parser *p, const hlsl_token *name, const hlsl_type *type, int64_t number);
const hlsl_type *parse_struct(hlsl_parser *p);
const hlsl_type *parse_enum(hlsl_parser *p);

typedef struct hlsl_attributes {
    hlsl_hint hint;
    uint32_t trip_limit;
    const hlsl_token *first_plain; /* of those in single brackets */
    const hlsl_token *group_size_token;
    hlsl_exprs group_sizes;
    uint32_t wave_size;
    hlsl_register binding;
    treadle_format format;
    const char *other_stage; /* "mesh shaders" or "work graphs" */
    uint32_t constant_id, built_in;
    bool is_specialisation, is_built_in, is_push_constant;
} hlsl_attributes;

hlsl_attributes parse_attributes(hlsl_parser *p);
void parser_set_group_size(hlsl_parser *p, const hlsl_attributes *attributes, hlsl_function *function);
/* Semantics, register, packoffset and annotations, in any order. `declared` is one of OF_. */
void parse_suffixes(hlsl_parser *p, hlsl_variable *variable, unsigned declared);

/* ---- vulkan.c ---- */

void parse_vulkan_attribute(hlsl_parser *p, const hlsl_token *name, hlsl_attributes *out);
/* Once the variable has its initialiser, in place of which a define may give a specialisation constant its value. */
void parser_apply_vulkan_attributes(hlsl_parser *p, hlsl_variable *variable, const hlsl_attributes *attributes);
/* These two start after the name. */
const hlsl_type *parse_buffer_pointer(hlsl_parser *p, const hlsl_token *name);
hlsl_expr *parse_address_call(hlsl_parser *p, const hlsl_token *name, const struct hlsl_intrinsic *row);

/* ---- declarations.c, functions.c, statements.c, expressions.c, literals.c, effects.c ---- */

/* The variables or types that follow the specifiers, up to the semicolon. Gives the statements for local ones. */
hlsl_statement *parse_declarators(hlsl_parser *p, const hlsl_specifiers *specifiers, const hlsl_attributes *attributes,
                                  bool are_loop_counters);
void parse_global_declaration(hlsl_parser *p);
void parse_global_declarations(hlsl_parser *p);
/* A template, a `using` or a _Static_assert. False where none is next. */
bool parse_newer_declaration(hlsl_parser *p);
hlsl_variable *parser_new_variable(hlsl_parser *p, const hlsl_token *name, const hlsl_specifiers *specifiers);
/* Gives `*type` its length where it is an array that has none. */
hlsl_expr *parse_initializer(hlsl_parser *p, const hlsl_type **type);

bool parser_at_function(hlsl_parser *p);
/* These stop before the body or the semicolon. The first declares nothing; `given` may be NULL, and gets the arguments
 * that follow a specialisation's name. */
hlsl_function *parse_function_signature(hlsl_parser *p, const hlsl_specifiers *specifiers,
                                        const hlsl_attributes *attributes, template_arguments **given);
hlsl_function *parse_function_header(hlsl_parser *p, const hlsl_specifiers *specifiers,
                                     const hlsl_attributes *attributes);
/* To the unit, with a `this` if it needs one. */
void parser_add_function(hlsl_parser *p, hlsl_function *function);
bool parser_are_same_function(const hlsl_function *a, const hlsl_function *b);
/* Skips it inside an instance of a template, and tells whether it did. */
bool parser_defer_body(hlsl_parser *p, hlsl_function *function);
void parse_function_body(hlsl_parser *p, hlsl_function *function);

hlsl_statement *parse_block(hlsl_parser *p);
hlsl_statement *parser_new_statement(hlsl_parser *p, hlsl_statement_kind kind, const hlsl_token *token);

hlsl_expr *parse_expression(hlsl_parser *p);
hlsl_expr *parse_assignment(hlsl_parser *p);
hlsl_expr *parse_conditional(hlsl_parser *p);
/* Stops before a '>'. */
hlsl_expr *parse_template_number(hlsl_parser *p);
/* In parentheses. */
hlsl_exprs parse_arguments(hlsl_parser *p);
hlsl_exprs parse_spelled_arguments(hlsl_parser *p, hlsl_spellings *spellings);
hlsl_expr *parse_literal(hlsl_parser *p);

/* A technique, a group of them, or a variable that holds state or a shader. False where none is next. */
bool parse_effect(hlsl_parser *p);
/* The block of states after a variable's name, if there is one. */
void parse_states(hlsl_parser *p, hlsl_variable *variable);
/* `compile ps_2_0 f()` or `CompileShader(...)` as a value. NULL where neither is next. */
hlsl_expr *parse_compiled_shader(hlsl_parser *p);
bool parser_names_effect_object(const char *name);

/* ---- templates.c and the others of templates.h ---- */

bool parse_template(hlsl_parser *p);
/* Where an instance is being defined, skips the arguments that follow the name of a specialisation. */
void parser_skip_pattern(hlsl_parser *p);
/* In angle brackets. */
template_arguments *parse_template_arguments(hlsl_parser *p);
/* Extends a path over the arguments that follow it, if it names a template that is no function. */
void scope_peek_instance(hlsl_parser *p, hlsl_path *path);
void parser_complete_type(hlsl_parser *p, const hlsl_type *type);
void parser_note_instances(const hlsl_parser *p, diagnostic *subject);

typedef struct hlsl_candidate {
    hlsl_function *function;
    int rank; /* of two that fit a call equally, the higher is chosen */
} hlsl_candidate;

typedef ARRAY(hlsl_candidate) hlsl_candidates;

/* The instances that the symbol's templates offer a call. `given` may be NULL. */
hlsl_candidates template_list_candidates(hlsl_parser *p, const hlsl_symbol *symbol, const hlsl_token *at,
                                         const template_arguments *given, hlsl_exprs arguments);
bool symbol_has_function_template(const hlsl_symbol *symbol);
bool template_is_function(const hlsl_template *template);
void template_defer_default(hlsl_parser *p, hlsl_variable *parameter);
void template_require_default(hlsl_parser *p, const hlsl_function *function, hlsl_variable *parameter);
void template_require_body(hlsl_parser *p, hlsl_function *function);
void template_read_awaited_bodies(hlsl_parser *p);

/* ---- bit_fields.c, overloaded_operators.c, features.c ---- */

bool parser_at_bit_field(hlsl_parser *p);
void parse_bit_field(hlsl_parser *p, hlsl_type *structure, const hlsl_specifiers *specifiers);
hlsl_expr *expr_bit_field(hlsl_parser *p, hlsl_expr *holder, const hlsl_bit_field *field);
/* A list has an item for each bit field; this gives one for each member of the type. */
hlsl_exprs parser_pack_bit_fields(hlsl_parser *p, const hlsl_type *type, hlsl_exprs items);

/* The name of the function that `operator` and what follows it declare. */
const hlsl_token *parser_operator_name(hlsl_parser *p, const hlsl_token *keyword, const hlsl_token **end);
void parser_check_operator(hlsl_parser *p, const hlsl_function *function);
/* NULL where the first operand's type does not overload it. `op` is the opening bracket for () and []. */
hlsl_expr *expr_overloaded(hlsl_parser *p, const hlsl_token *at, hlsl_token_kind op, hlsl_expr *first,
                           hlsl_exprs others);

/* The error for a type or function of a feature that is left out, or NULL. */
const char *parser_find_absent(hlsl_parser *p, const char *name, bool is_type);
void parser_declare_ray_data(hlsl_parser *p);

#endif
