/* bounds.h: the most that the HLSL compiler takes. docs/languages.md states the same figures. */
#ifndef TREADLE_HLSL_BOUNDS_H
#define TREADLE_HLSL_BOUNDS_H

enum {
    HLSL_NESTING_LIMIT = 512,           /* of brackets, blocks and statements, together */
    HLSL_EXPRESSION_DEPTH_LIMIT = 2048, /* operators from an expression's root to a leaf */
    HLSL_TYPE_DEPTH_LIMIT = 64,
    HLSL_ARRAY_LENGTH_LIMIT = 65536,
    HLSL_TYPE_PART_LIMIT = 1 << 20, /* scalars and structs in one type */
    HLSL_CONSTANT_BUFFER_BYTE_LIMIT = 65536,
    HLSL_RESOURCE_LIMIT = 65536,
    HLSL_LISTED_ELEMENT_LIMIT = 128, /* of an array of resources; a longer one is bindless */
    HLSL_OVERLOAD_LIMIT = 1024,      /* of one name */
    HLSL_MATCH_LIMIT = 1 << 26,      /* of parameters tried, in choosing overloads for all of a file's calls */
    HLSL_TEMPLATE_PARAMETER_LIMIT = 64,
    HLSL_TEMPLATE_DEPTH_LIMIT = 128,     /* of instances that need others */
    HLSL_TEMPLATE_TOKEN_LIMIT = 1 << 20, /* in all the instances of a file's templates */
    HLSL_CALL_DEPTH_LIMIT = 128,
    HLSL_INLINED_INSTRUCTION_LIMIT = 1000000, /* in a kernel, with each call replaced by its function */
    HLSL_MESSAGE_LIMIT = 20,                  /* of errors, and of warnings */
};

#endif
