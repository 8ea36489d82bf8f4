/* arguments.h: the command line as data. One table of commands and one of options feed the parser, --help, the manual
 * page and shell completion. */
#ifndef TREADLE_CLI_ARGUMENTS_H
#define TREADLE_CLI_ARGUMENTS_H

#include "base/arena.h"
#include "treadle.h"

typedef enum command_set {
    FOR_RUN = 1 << 0,
    FOR_CHECK = 1 << 1,
    FOR_TEST = 1 << 2,
    FOR_DIFF = 1 << 3,
    FOR_BENCH = 1 << 4,
    FOR_INFO = 1 << 5,
    FOR_COMPILE = 1 << 6,
    FOR_CALL = 1 << 7,
    FOR_DEVICES = 1 << 8,
    FOR_HELP = 1 << 9,
    FOR_COMPLETION = 1 << 10,
    FOR_INIT = 1 << 11,
    FOR_EXEC = 1 << 12,
    FOR_DEBUG = 1 << 13,
    FOR_WHY = 1 << 14,
    FOR_IMPORT = 1 << 15,
} command_set;

typedef enum exit_code {
    EXIT_DONE = 0,
    EXIT_FOUND = 1, /* a finding, a failed expectation or a difference */
    EXIT_BAD_INPUT = 2,
    EXIT_DEVICE = 3,
    EXIT_INTERRUPTED = 130,
} exit_code;

struct cli;

typedef struct command {
    const char *name;
    exit_code (*perform)(struct cli *call);
    command_set bit;
    const char *operands;    /* as the usage line shows them */
    uint32_t least, most;    /* how many operands it takes */
    const char *summary;     /* a few words */
    const char *description; /* a paragraph */
    const char *examples[4]; /* without the program's name; ends in NULL */
} command;

typedef enum option_type {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_LIST,   /* word_list; may be repeated */
    OPTION_COUNTS, /* triple, each at least 1 */
    OPTION_ID,     /* triple */
    OPTION_RANGE,  /* two uint32_t: "3", "3-7" or "3-" */
    OPTION_LINES,  /* the same, perhaps after the "FILE:" of the trace's limits */
    OPTION_SEED,   /* triple, of one number */
    OPTION_COUNT,  /* uint32_t, at least 1 */
    OPTION_NUMBER, /* double, not negative */
    OPTION_CHOICE, /* uint32_t: 0 where not given, else the place in `choices` from 1 */
} option_type;

typedef struct option {
    const char *name; /* without the dashes */
    char letter;      /* or 0 */
    option_type type;
    size_t offset; /* in `arguments` */
    unsigned commands;
    const char *value; /* what help calls its value; completion offers paths for FILE and DIR */
    const char *help;
    const char *choices; /* "a b c": all that a choice takes, or for other types what completion offers */
} option;

typedef struct term {
    const char *name, *meaning;
} term;

/* Each ends with a row whose name is NULL. */
extern const command commands[];
extern const option options[];
extern const term value_forms[], exit_codes[], environment_variables[];

typedef ARRAY(const char *) word_list;

typedef struct triple {
    bool given;
    uint32_t values[3]; /* zero where left out */
} triple;

enum { PRECISION_LOW = 2 };
enum { COLOR_ALWAYS = 1, COLOR_NEVER = 2 };

typedef struct arguments {
    const command *command;
    word_list operands;
    word_list devices, defines, include_folders, outputs, readings, variables, only;
    const char *kernel, *output_file, *sarif_file, *junit_file, *sweep, *record_folder, *allow_file;
    word_list sources;
    const char *events;
    treadle_trace_limits trace_limits;
    const char *coverage_file;
    bool lines;
    triple threads, groups, trace, schedule;
    double timeout_seconds, tolerance;
    uint32_t position, follow;
    uint32_t language, profile, wave_size_choice, workers, precision, checks, color;
    bool hlsl_2021, types_16bit, serial, watch, strict, check, update, all_variants, manual, json, help, version;
} arguments;

void arguments_parse(arena *memory, int count, char **words, arguments *parsed, treadle_error *error);
/* Reports a name that is no command, with the nearest one. */
const command *command_find(const char *name, treadle_error *error);

/* A copy that ends in NULL, as the library wants its lists. */
const char *const *words_terminated(arena *memory, const word_list *words);
bool words_in_folder(arena *memory, const char *folder, word_list *names); /* sorted */
word_list words_split(arena *memory, const char *joined, char separator);

/* What the options ask for. The device's name is NULL where none was given. */
treadle_device_desc arguments_device(const arguments *given);
treadle_shader_desc arguments_shader(arena *memory, const arguments *given);

#endif
