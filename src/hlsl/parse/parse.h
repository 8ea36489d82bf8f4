/* parse.h: tokens to a checked unit. */
#ifndef TREADLE_HLSL_PARSE_PARSE_H
#define TREADLE_HLSL_PARSE_PARSE_H

#include "hlsl/ast.h"
#include "hlsl/preprocess.h"

/* The unit is fit to compile only where no error was reported. */
hlsl_unit *hlsl_parse(program *target, hlsl_tokens tokens, hlsl_messages *messages);

#endif
