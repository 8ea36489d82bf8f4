/* allow_file.h: a file of findings that are meant, for programs whose shaders carry no comments. */
#ifndef TREADLE_CLI_ALLOW_FILE_H
#define TREADLE_CLI_ALLOW_FILE_H

#include "cli/arguments.h"

/* Each rule is a kind, and then words that must all fit the finding. */
typedef ARRAY(word_list) allow_list;

allow_list allow_list_read(arena *memory, const char *path, treadle_error *error);
bool allow_list_has(const allow_list *rules, const treadle_diagnostic *finding);

#endif
