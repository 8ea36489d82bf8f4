/* absent.h: stands in for the compilers that are not part of the library yet, each of which reports so. */
#ifndef TREADLE_RUNTIME_ABSENT_H
#define TREADLE_RUNTIME_ABSENT_H

#include "base/report.h"
#include "spirv/program.h"

static inline void absent(program *target, treadle_error *error)
{
    (void)target;
    report_error(error, KIND_UNSUPPORTED, NULL, "this build lacks the compiler for that language");
}

#define hlsl_compile absent
#define hlsl_compile_stage(target, stage, entry, error) (absent(target, error), NULL)
#define hlsl_compile_call(target, function, error) (absent(target, error), NULL)

#endif
