/* limits.c: glslang expands macros without bound, and walks expressions and structs by recursion. So a shader first
 * goes through treadle's own preprocessor, which has limits, and the tokens that come out are measured. */
#include "glsl/stages.h"

enum {
    TOKEN_LIMIT = 1 << 18,
    BRACKET_LIMIT = 256,
    TREE_DEPTH_LIMIT = 2048,
    STRUCT_PART_LIMIT = 4096,
    BODY_LIMIT =
        4096, /* of functions and statements; glslang's time is quadratic in the first, its stack linear in both */
};

/* What has been seen inside one pair of brackets. */
typedef struct level {
    uint32_t operator_count, inner_depth; /* of the expression being read */
    uint32_t depth;                       /* of the deepest so far */
    bool is_list;                         /* its commas part arguments or initialisers, and are no operators */
} level;

static bool refuse(const hlsl_token *token, const char *excess, int limit, treadle_error *error)
{
    treadle_location where = hlsl_token_location(token);
    report_error(error, KIND_TOO_LARGE, &where, "%s the limit of %d", excess, limit);
    return false;
}

static bool opens_list(const hlsl_token *bracket, const level *outer)
{
    static const char *const statements[] = {"if", "else", "while", "do", "for", "switch", "case", "return"};
    const hlsl_token *before = bracket - 1;
    if (bracket->kind == TOKEN_LEFT_BRACE)
        return before->kind == TOKEN_ASSIGN || outer->is_list;
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        if (hlsl_token_is(before, statements[i]))
            return false;
    return bracket->kind == TOKEN_LEFT_PAREN &&
           (before->kind == TOKEN_IDENTIFIER || before->kind == TOKEN_RIGHT_BRACKET);
}

static bool check_nesting(hlsl_tokens tokens, treadle_error *error)
{
    level levels[BRACKET_LIMIT + 1] = {0}, *top = levels;
    for (const hlsl_token *token = tokens.items; token->kind != TOKEN_END; token++) {
        switch (token->kind) {
        case TOKEN_LEFT_PAREN:
        case TOKEN_LEFT_BRACKET:
        case TOKEN_LEFT_BRACE:
            if (top == levels + BRACKET_LIMIT)
                return refuse(token, "brackets nest deeper than", BRACKET_LIMIT, error);
            top->operator_count += token->kind == TOKEN_LEFT_BRACKET;
            top[1] = (level){.is_list = token > tokens.items && opens_list(token, top)};
            top++;
            break;
        case TOKEN_RIGHT_PAREN:
        case TOKEN_RIGHT_BRACKET:
        case TOKEN_RIGHT_BRACE:
            if (top > levels && top--)
                top->inner_depth = MAX(top->inner_depth, top[1].depth + 1);
            break;
        default:
            if (token->kind == TOKEN_SEMICOLON || (token->kind == TOKEN_COMMA && top->is_list))
                top->operator_count = top->inner_depth = 0;
            else
                top->operator_count += token->kind > TOKEN_OTHER;
        }
        top->depth = MAX(top->depth, top->operator_count + top->inner_depth);
        if (top->depth > TREE_DEPTH_LIMIT)
            return refuse(token, "an expression chains more operators than", TREE_DEPTH_LIMIT, error);
    }
    return true;
}

static bool check_bodies(hlsl_tokens tokens, treadle_error *error)
{
    static const char *const branches[] = {"if", "for", "while", "case"};
    uint32_t count = 0, depth = 0;
    for (const hlsl_token *token = tokens.items; token->kind != TOKEN_END; token++) {
        count += (token->kind == TOKEN_LEFT_BRACE && depth++ == 0) || token->kind == TOKEN_QUESTION;
        depth -= token->kind == TOKEN_RIGHT_BRACE;
        for (size_t i = 0; i < COUNT_OF(branches); i++)
            count += hlsl_token_is(token, branches[i]);
        if (count > BODY_LIMIT)
            return refuse(token, "the shader has more functions, branches and loops than", BODY_LIMIT, error);
    }
    return true;
}

/* Counts each struct's members at every depth. */
static void check_structs(arena *memory, hlsl_tokens tokens, treadle_error *error)
{
    map part_counts = {0};
    for (const hlsl_token *token = tokens.items; token->kind != TOKEN_END; token++) {
        if (!hlsl_token_is(token, "struct") || token[1].kind != TOKEN_IDENTIFIER)
            continue;
        const hlsl_token *name = ++token;
        uint32_t total = 0, each = 1;
        for (; token[1].kind != TOKEN_END && token->kind != TOKEN_RIGHT_BRACE && total <= STRUCT_PART_LIMIT; token++) {
            const uint32_t *inner = map_get(&part_counts, token->text, token->length);
            each = inner ? *inner + 1 : each;
            total += token->kind == TOKEN_COMMA || token->kind == TOKEN_SEMICOLON ? each : 0;
            each = token->kind == TOKEN_SEMICOLON ? 1 : each;
        }
        if (total > STRUCT_PART_LIMIT) {
            refuse(name, "with those of the structs in it, this struct has more members than", STRUCT_PART_LIMIT,
                   error);
            return;
        }
        map_put(memory, &part_counts, name->text, name->length, arena_copy(memory, &total, sizeof total));
    }
}

bool glsl_check_limits(arena *memory, hlsl_tokens tokens, treadle_error *error)
{
    if (tokens.count > TOKEN_LIMIT)
        refuse(&tokens.items[TOKEN_LIMIT - 1], "the shader expands to more tokens than", TOKEN_LIMIT, error);
    else if (check_nesting(tokens, error) && check_bodies(tokens, error))
        check_structs(memory, tokens, error);
    return !failed(error);
}
