/* preprocessor.h: the state that the preprocessor's files share. preprocess.c reads files and obeys directives,
 * macro.c defines and expands macros, and condition.c evaluates #if. The first error ends the run. */
#ifndef TREADLE_HLSL_PREPROCESSOR_H
#define TREADLE_HLSL_PREPROCESSOR_H

#include "base/map.h"
#include "base/report.h"
#include "hlsl/lexer.h"
#include "spirv/source_files.h"

enum {
    PREPROCESSOR_TOKEN_LIMIT = 1 << 22, /* in the result */
    PREPROCESSOR_STEP_LIMIT = 1 << 25,  /* about one for each token handled, over all of a program's runs */
    PREPROCESSOR_NESTING_LIMIT = 200,   /* of macro calls in arguments, and of brackets in #if */
};

typedef ARRAY(hlsl_token) token_list;

/* A spelling, stored once. A token's `text` points to one, so its macro is found with no lookup. */
typedef struct hlsl_word {
    struct macro *macro;
    uint32_t run;       /* `macro` holds only in this run */
    uint32_t read_run;  /* the last run that read it from a file */
    uint32_t parameter; /* while a #define is read: its place among the parameters, from 1 */
    char text[];
} hlsl_word;

typedef struct known_file {
    hlsl_file contents;
    const char *guard; /* the macro whose #ifndef encloses all of it, or NULL */
    uint32_t once_run; /* the last run that met its #pragma once */
} known_file;

/* Unity files are preprocessed once for each kernel, and this makes the later runs cheap and quiet. */
struct hlsl_text_cache {
    map words;
    map warned; /* places that have had a warning */
    ARRAY(known_file *) files;
    ARRAY(token_list) spare_lists;
    uint32_t run;
    size_t steps;
};

typedef struct open_file {
    known_file *file;
    hlsl_lexer lexer;
    uint32_t first_condition;
    const char *guard; /* so far, it looks enclosed by #ifndef of this */
    bool has_tokens;
} open_file;

typedef struct open_condition {
    hlsl_token directive;
    bool was_taken, has_else;
} open_condition;

/* Tokens that are read before the file's: a macro's replacement, or (with no macro) a list that is expanded alone. */
typedef struct expansion {
    token_list tokens;
    uint32_t next;
    struct macro *macro;
} expansion;

typedef struct macro_argument {
    uint32_t start, end;                   /* in the call's tokens */
    uint32_t expanded_start, expanded_end; /* likewise, once `is_expanded` */
    bool is_expanded;
} macro_argument;

/* A run for anything but HLSL passes over the faults that it can. */
typedef enum run_purpose { RUN_HLSL, RUN_PRAGMAS, RUN_GLSL } run_purpose;

typedef struct preprocessor {
    program *target;
    arena *memory;
    treadle_error *error;
    struct hlsl_text_cache *cache;
    run_purpose purpose;
    token_list output;

    open_file files[SOURCE_INCLUDE_DEPTH_LIMIT];
    int32_t file_indices[SOURCE_INCLUDE_DEPTH_LIMIT];
    uint32_t file_count;
    ARRAY(open_condition) conditions;
    hlsl_token last; /* the last token from a file */

    ARRAY(expansion) expansions;
    ARRAY(macro_argument) arguments; /* of the calls in progress */
    hlsl_token put_back;
    uint32_t nesting, counter;
    bool is_in_condition;
} preprocessor;

/* preprocess.c */
diagnostic *preprocessor_error(preprocessor *state, diagnostic_kind kind, const hlsl_token *where, const char *format,
                               ...) PRINTF_LIKE(4, 5);
diagnostic *preprocessor_warning(preprocessor *state, const hlsl_token *where, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* False once the run has failed, for passing the step limit or otherwise. */
bool preprocessor_spend(preprocessor *state, size_t steps);
const char *preprocessor_intern(preprocessor *state, const char *spelling, size_t length);
/* The next token of the files that is no part of a directive or of a skipped group. */
hlsl_token preprocessor_read_file(preprocessor *state);

/* macro.c */
token_list token_list_take(preprocessor *state);
void token_list_push(preprocessor *state, token_list *list, hlsl_token token);
void token_list_return(preprocessor *state, token_list list);
/* The tokens as text, with one space wherever there was any. */
char *tokens_spell(preprocessor *state, const hlsl_token *tokens, uint32_t count);

void macro_define_builtins(preprocessor *state);
/* `line` is what follows "#define". With `may_replace`, a different earlier definition gets no warning. */
void macro_define(preprocessor *state, const hlsl_token *line, uint32_t count, bool may_replace);
/* Records that a file has spelt the name, which decides how it is pasted. */
void macro_note_name(const preprocessor *state, const char *name);
void preprocessor_fxc_refuses(preprocessor *state, const hlsl_token *at, const char *message);
void macro_undefine(const char *name);
bool macro_is_defined(const preprocessor *state, const char *name);
/* The next token, with macros expanded. */
hlsl_token macro_next_token(preprocessor *state);
/* The caller returns the list. */
token_list macro_expand_list(preprocessor *state, const hlsl_token *tokens, uint32_t count);

/* condition.c */
bool condition_evaluate(preprocessor *state, const hlsl_token *directive, const hlsl_token *line, uint32_t count);

#endif
