/* reflection.h: a shader's interface, for people and as JSON. */
#ifndef TREADLE_CLI_REFLECTION_H
#define TREADLE_CLI_REFLECTION_H

#include "cli/cli.h"

void describe_shader(const cli *call, const treadle_shader_info *info);

#endif
