/* token.h: the tokens of HLSL. Keywords are plain identifiers, and numbers are left for the parser to evaluate. */
#ifndef TREADLE_HLSL_TOKEN_H
#define TREADLE_HLSL_TOKEN_H

#include <string.h>

#include "spirv/program.h"

/* X(id, spelling). The longest match wins, so the parser splits the ">>" that closes two templates. */
/* clang-format off */
#define HLSL_PUNCTUATORS(X)                                                                                            \
    X(LEFT_PAREN, "(") X(RIGHT_PAREN, ")") X(LEFT_BRACKET, "[") X(RIGHT_BRACKET, "]")                                  \
    X(LEFT_BRACE, "{") X(RIGHT_BRACE, "}") X(COMMA, ",") X(SEMICOLON, ";") X(DOT, ".") X(ELLIPSIS, "...")              \
    X(COLON, ":") X(COLON_COLON, "::") X(QUESTION, "?") X(HASH, "#") X(HASH_HASH, "##")                                \
    X(PLUS, "+") X(MINUS, "-") X(STAR, "*") X(SLASH, "/") X(PERCENT, "%") X(PLUS_PLUS, "++") X(MINUS_MINUS, "--")      \
    X(AMPERSAND, "&") X(PIPE, "|") X(CARET, "^") X(TILDE, "~") X(SHIFT_LEFT, "<<") X(SHIFT_RIGHT, ">>")                \
    X(BANG, "!") X(AND_AND, "&&") X(OR_OR, "||")                                                                       \
    X(LESS, "<") X(GREATER, ">") X(LESS_EQUAL, "<=") X(GREATER_EQUAL, ">=") X(EQUAL_EQUAL, "==") X(NOT_EQUAL, "!=")    \
    X(ASSIGN, "=") X(PLUS_ASSIGN, "+=") X(MINUS_ASSIGN, "-=") X(STAR_ASSIGN, "*=") X(SLASH_ASSIGN, "/=")               \
    X(PERCENT_ASSIGN, "%=") X(AMPERSAND_ASSIGN, "&=") X(PIPE_ASSIGN, "|=") X(CARET_ASSIGN, "^=")                       \
    X(SHIFT_LEFT_ASSIGN, "<<=") X(SHIFT_RIGHT_ASSIGN, ">>=")

typedef enum hlsl_token_kind {
    TOKEN_END,
    TOKEN_IDENTIFIER,
    /* Unchecked, with any suffix: 12u, 0x1F, 1.f, .5e-3h, 1.#INF. It stops before a swizzle, so `0.xxx` is `0` `.` `xxx`
     * and `1.0.xx` is `1.0` `.` `xx`. */
    TOKEN_NUMBER,
    TOKEN_STRING,    /* with its quotes, escapes untouched */
    TOKEN_CHARACTER, /* likewise */
    TOKEN_PRAGMA,
    TOKEN_PRAGMA_END,
    TOKEN_OTHER, /* a stray character or an unclosed quote. The preprocessor reports it and never passes it on */
#define X(id, spelling) TOKEN_##id,
    HLSL_PUNCTUATORS(X)
#undef X
    TOKEN_KIND_COUNT
} hlsl_token_kind;
/* clang-format on */

#define HLSL_HEXADECIMAL_DIGITS "0123456789abcdefABCDEF"

/* A file, or the part of one that follows a #line. */
typedef struct hlsl_source {
    const char *path;         /* for messages, and for the OpString that OpLine names */
    const char *const *lines; /* the text of each line, from `first_line` on */
    uint32_t first_line, line_count;
} hlsl_source;

/* A token from a macro's body has the place of the macro's use; one from an argument keeps its own. */
typedef struct hlsl_token {
    const char *text; /* ends in NUL and lives in the program's memory */
    const hlsl_source *source;
    uint32_t length;
    uint32_t line, column; /* from 1, within `source` */
    uint16_t width;        /* bytes to underline at that place */
    uint8_t kind;          /* a hlsl_token_kind */
    bool follows_space : 1;
    bool starts_line : 1;
    bool never_expands : 1; /* a macro's name, met inside that macro's own expansion */
} hlsl_token;

static inline bool hlsl_token_is(const hlsl_token *token, const char *word)
{
    return token->kind == TOKEN_IDENTIFIER && strcmp(token->text, word) == 0;
}

/* A punctuator's spelling, or a phrase such as "a name" or "the end of the file". */
const char *hlsl_token_kind_spelling(hlsl_token_kind kind);

/* How tightly a binary operator binds, from 2 up; 1 for '?', and 0 for any other token. */
extern const uint8_t hlsl_precedences[TOKEN_KIND_COUNT];
/* Takes constant time, and `source_line` is set. It allocates nothing: the result lives in the program's memory. */
treadle_location hlsl_token_location(const hlsl_token *token);

#endif
