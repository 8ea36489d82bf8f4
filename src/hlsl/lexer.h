/* lexer.h: cutting one file into tokens, on demand. */
#ifndef TREADLE_HLSL_LEXER_H
#define TREADLE_HLSL_LEXER_H

#include "hlsl/token.h"

typedef struct hlsl_file {
    hlsl_source source;
    const char *text; /* with each backslash that ends a line, and that line end, taken out */
    uint32_t size_bytes;
    const uint32_t *line_starts; /* where each of the source's lines starts in `text`, and then UINT32_MAX */
} hlsl_file;

typedef struct hlsl_lexer {
    const hlsl_file *file;
    const hlsl_source *source; /* the file's, until a #line */
    uint32_t at, line_index;
    bool is_inside_line;
} hlsl_lexer;

/* The source's text has "\n" line ends. */
hlsl_file hlsl_file_make(arena *memory, const program_source *source);

/* A token's `text` points into the file, so it does not end in NUL. An unclosed comment is a TOKEN_OTHER. */
hlsl_token hlsl_lexer_next(hlsl_lexer *lexer);
/* Gives TOKEN_END at the end of the line, and stays there. */
hlsl_token hlsl_lexer_next_in_line(hlsl_lexer *lexer);
/* Takes a name in quotes or angle brackets, in which a backslash is an ordinary character. */
bool hlsl_lexer_header_name(hlsl_lexer *lexer, hlsl_token *name);
/* Numbers the line after this one `line`, in `path`. */
void hlsl_lexer_renumber(hlsl_lexer *lexer, arena *memory, const char *path, uint32_t line);

/* The length and kind of the token at the start of the text, which is not empty and ends in NUL. */
uint32_t hlsl_measure_token(const char *start, hlsl_token_kind *kind);

#endif
