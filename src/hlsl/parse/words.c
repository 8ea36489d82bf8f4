/* words.c: the modifiers and where each may stand, and the words that cannot be names. */
#include "hlsl/check/typing.h"

enum {
    OF_VARIABLE = OF_GLOBAL | OF_LOCAL | OF_PARAMETER | OF_MEMBER,
    OF_ANY = OF_VARIABLE | OF_FUNCTION | OF_TYPEDEF | OF_TYPE,
};

typedef struct modifier {
    const char *word;
    unsigned bits;
    unsigned places;   /* OF_ */
    unsigned excludes; /* the bits of those that cannot go with it; one of each pair says so */
} modifier;

static const modifier modifiers[] = {
    {"const", MODIFIER_CONST, OF_ANY, 0},
    {"static", MODIFIER_STATIC, OF_GLOBAL | OF_LOCAL | OF_MEMBER | OF_FUNCTION, MODIFIER_UNIFORM | MODIFIER_EXTERN},
    {"groupshared", MODIFIER_SHARED, OF_VARIABLE | OF_FUNCTION, MODIFIER_EXTERN},
    {"uniform", MODIFIER_UNIFORM, OF_GLOBAL | OF_PARAMETER, MODIFIER_OUT},
    {"extern", MODIFIER_EXTERN, OF_GLOBAL, 0},
    {"shared", 0, OF_GLOBAL | OF_FUNCTION, 0},
    {"volatile", 0, OF_ANY & ~(OF_GLOBAL | OF_MEMBER), 0},
    {"inline", 0, OF_FUNCTION, 0},
    {"export", 0, OF_FUNCTION, 0},
    {"typedef", MODIFIER_TYPEDEF, OF_TYPEDEF, 0},
    {"in", MODIFIER_IN, OF_PARAMETER, MODIFIER_IN},
    {"out", MODIFIER_OUT, OF_PARAMETER, MODIFIER_OUT},
    {"inout", MODIFIER_IN | MODIFIER_OUT, OF_PARAMETER, MODIFIER_IN | MODIFIER_OUT},
    {"precise", MODIFIER_PRECISE, OF_ANY, 0},
    {"globallycoherent", MODIFIER_COHERENT, OF_ANY, 0},
    {"reordercoherent", MODIFIER_COHERENT, OF_ANY, 0},
    {"row_major", STORED_ROW_MAJOR, OF_ANY, STORED_COLUMN_MAJOR},
    {"column_major", STORED_COLUMN_MAJOR, OF_ANY, 0},
    {"unorm", STORED_UNORM, OF_ANY, STORED_SNORM},
    {"snorm", STORED_SNORM, OF_ANY, 0},
    {"nointerpolation", MODIFIER_FLAT, OF_VARIABLE | OF_FUNCTION, MODIFIER_SMOOTH},
    {"noperspective", MODIFIER_SMOOTH | MODIFIER_NO_PERSPECTIVE, OF_VARIABLE | OF_FUNCTION, 0},
    {"linear", MODIFIER_SMOOTH, OF_VARIABLE | OF_FUNCTION, 0},
    {"centroid", MODIFIER_SMOOTH, OF_VARIABLE | OF_FUNCTION, 0},
    {"sample", MODIFIER_SMOOTH, OF_VARIABLE | OF_FUNCTION, 0},
    {"center", 0, OF_VARIABLE | OF_FUNCTION, 0},
    {"point", MODIFIER_PRIMITIVE, OF_PARAMETER, MODIFIER_PRIMITIVE},
    {"line", MODIFIER_PRIMITIVE, OF_PARAMETER, MODIFIER_PRIMITIVE},
    {"triangle", MODIFIER_PRIMITIVE, OF_PARAMETER, MODIFIER_PRIMITIVE},
    {"lineadj", MODIFIER_PRIMITIVE, OF_PARAMETER, MODIFIER_PRIMITIVE},
    {"triangleadj", MODIFIER_PRIMITIVE, OF_PARAMETER, MODIFIER_PRIMITIVE},
    {"vertices", 0, OF_PARAMETER, 0},
    {"indices", 0, OF_PARAMETER, 0},
    {"primitives", 0, OF_PARAMETER, 0},
    {"payload", 0, OF_PARAMETER, 0},
};

/* Any other modifier is a keyword. */
static const char *const modifiers_and_names[] = {
    "precise",  "globallycoherent", "reordercoherent", "sample",  "center",
    "vertices", "indices",          "primitives",      "payload", NULL};

static const char *const keywords[] = {"asm",        "auto",          "break",
                                       "case",       "catch",         "cbuffer",
                                       "class",      "const_cast",    "continue",
                                       "default",    "delete",        "discard",
                                       "do",         "dynamic_cast",  "else",
                                       "enum",       "explicit",      "false",
                                       "for",        "friend",        "goto",
                                       "if",         "interface",     "mutable",
                                       "namespace",  "new",           "operator",
                                       "packoffset", "private",       "protected",
                                       "public",     "register",      "reinterpret_cast",
                                       "return",     "sampler_state", "signed",
                                       "sizeof",     "static_cast",   "struct",
                                       "switch",     "tbuffer",       "technique",
                                       "Technique",  "technique10",   "technique11",
                                       "template",   "throw",         "true",
                                       "try",        "typename",      "union",
                                       "unsigned",   "using",         "virtual",
                                       "void",       "while",         NULL};

static const char *const keywords_of_fxc[] = {
    "compile",    "compile_fragment", "CompileShader", "fxgroup", "matrix", "NULL",
    "stateblock", "stateblock_state", "string",        "String",  "vector", NULL};
static const char *const keywords_of_fxc_in_any_case[] = {"asm", "decl", "pass", "technique"};

bool parser_is_among(const char *name, const char *const *list)
{
    for (; *list; list++) {
        if (**list == *name && !strcmp(*list, name))
            return true;
    }
    return false;
}

static const modifier *find_modifier(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        if (word[0] == modifiers[i].word[0] && !strcmp(word, modifiers[i].word))
            return &modifiers[i];
    }
    return NULL;
}

bool parser_is_modifier(const char *word)
{
    return find_modifier(word);
}

bool parser_is_keyword(const char *name)
{
    return parser_is_among(name, keywords) || (find_modifier(name) && !parser_is_among(name, modifiers_and_names));
}

void parser_check_name(hlsl_parser *p, const hlsl_token *name)
{
    bool is_kept = parser_is_among(name->text, keywords_of_fxc) ||
                   (parser_names_object(name->text) && strcmp(name->text, "Texture") != 0);
    for (size_t i = 0; i < COUNT_OF(keywords_of_fxc_in_any_case); i++)
        is_kept |= text_equal_ignoring_case(name->text, keywords_of_fxc_in_any_case[i]);
    if (parser_is_keyword(name->text))
        parser_error(p, KIND_NAME, name, "'%s' is a keyword, so it cannot be used as a name", name->text);
    else if (is_kept)
        parser_fxc_refuses(p, name,
                           arena_format(p->memory, "'%s' as a name, since it is one of its keywords", name->text));
}

bool parser_at_modifier(const hlsl_parser *p, uint32_t ahead)
{
    const hlsl_token *token = parser_peek(p, ahead), *after = parser_peek(p, ahead + 1);
    if (token->kind != TOKEN_IDENTIFIER || (after->kind != TOKEN_IDENTIFIER && after->kind != TOKEN_COLON_COLON))
        return false;
    return find_modifier(token->text) && !scope_find(p->scope, token->text, WANT_TYPE | WANT_SCOPE);
}

/* The next modifier of a declaration after that one, or its first after NULL. */
static const hlsl_token *next_modifier(const hlsl_specifiers *specifiers, const hlsl_token *at)
{
    at = at ? at + 1 : specifiers->start;
    at = at == specifiers->type_start ? specifiers->type_end : at;
    return at && at < specifiers->end ? at : NULL;
}

void parse_modifiers(hlsl_parser *p, hlsl_specifiers *out)
{
    for (int count = 0; parser_at_modifier(p, 0); count++) {
        if (count == COUNT_OF(modifiers))
            parser_expected(p, "a type");
        const hlsl_token *token = parser_take(p);
        if (p->is_lost)
            break;
        const modifier *word = find_modifier(token->text);
        for (const hlsl_token *at = NULL; (at = next_modifier(out, at));) {
            const modifier *earlier = find_modifier(at->text);
            if ((word->excludes & earlier->bits) || (earlier->excludes & word->bits))
                expr_error(p, token, "'%s' cannot go with the '%s' before it", word->word, earlier->word);
            else if (word == earlier)
                parser_fxc_refuses(p, token, "a modifier that is given twice");
        }
        if (out->type_start)
            parser_fxc_refuses(p, token, "a modifier after the type");
        out->modifiers |= word->bits;
        out->end = p->next;
    }
    out->interpolation = (out->modifiers & MODIFIER_FLAT ? INTERPOLATE_FLAT : 0U) |
                         (out->modifiers & MODIFIER_NO_PERSPECTIVE ? INTERPOLATE_NO_PERSPECTIVE : 0U);
}

static const char *describe(unsigned declared)
{
    switch (declared) {
    case OF_GLOBAL: return "a global variable";
    case OF_LOCAL: return "a local variable";
    case OF_PARAMETER: return "a parameter";
    case OF_MEMBER: return "a member of a struct";
    case OF_FUNCTION: return "a function";
    case OF_TYPEDEF: return "a typedef";
    default: return "a type alone";
    }
}

void parser_check_modifiers(hlsl_parser *p, const hlsl_specifiers *specifiers, unsigned declared)
{
    unsigned given = specifiers->modifiers;
    for (const hlsl_token *at = NULL; !p->is_lost && (at = next_modifier(specifiers, at));) {
        const modifier *word = find_modifier(at->text);
        bool needs_static = declared == OF_MEMBER && (word->bits & (MODIFIER_CONST | MODIFIER_SHARED));
        if (!(word->places & declared) || (needs_static && !(given & MODIFIER_STATIC)))
            expr_error(p, at, "%s cannot be '%s'", describe(declared), word->word);
        else if (word->bits == MODIFIER_SHARED && (declared == OF_PARAMETER || (given & MODIFIER_UNIFORM)))
            parser_fxc_refuses(p, at, "'groupshared' on a parameter or a uniform");
        else if (word->bits == MODIFIER_CONST && (given & MODIFIER_OUT) && !(given & MODIFIER_IN))
            parser_fxc_refuses(p, at, "an `out` parameter that is const");
    }
}

void parser_offer_modifiers(suggestion *search)
{
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        if (modifiers[i].bits & ~(unsigned)(MODIFIER_PRIMITIVE | MODIFIER_SMOOTH))
            suggestion_offer(search, modifiers[i].word);
    }
}
