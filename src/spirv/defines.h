/* defines.h: the values that defines give specialisation constants, in any language. */
#ifndef TREADLE_SPIRV_DEFINES_H
#define TREADLE_SPIRV_DEFINES_H

#include "spirv/program.h"

/* The last define that sets the specialisation constant of that name, which may be NULL, or id; or NULL. */
const char *program_find_define(const program *owner, const char *name, uint32_t id);
bool program_is_defined(const program *owner, const char *name);
/* Reads its value as a number of the type that `number` has. Gives NULL, or the message that says why it cannot. */
const char *program_read_define(arena *memory, const char *define, treadle_value *number);

#endif
