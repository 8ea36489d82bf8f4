/* help.c: --help and the manual page, two renderings of the tables. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

#define SUMMARY "run, check and time compute shaders on the CPU, Vulkan and OpenGL ES"

enum { PAGE_WIDTH = 80, TERM_WIDTH = 28 };

/* The cursor is at `indent` already. */
static void print_wrapped(const char *words, int indent)
{
    for (int column = indent; *words; words += strspn(words, " ")) {
        int length = (int)strcspn(words, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, words);
        words += length;
    }
    putchar('\n');
}

static void print_term(const char *name, const char *meaning, int width)
{
    printf("  %-*s ", width - 3, name);
    print_wrapped(meaning, width);
}

static const char *option_spelling(arena *memory, const option *entry)
{
    const char *letter = entry->letter ? arena_format(memory, "-%c, ", entry->letter) : "";
    return arena_format(memory, "%s--%s%s%s", letter, entry->name, entry->value ? " " : "",
                        entry->value ? entry->value : "");
}

static const char *option_meaning(arena *memory, const option *entry)
{
    return entry->type == OPTION_CHOICE ? arena_format(memory, "%s (%s)", entry->help, entry->choices) : entry->help;
}

static void print_heading(const cli *call, const char *title)
{
    printf("\n%s\n", paint(call, COLOR_BOLD, title));
}

static void print_overview(const cli *call)
{
    puts("treadle: " SUMMARY "\n\nUsage: treadle COMMAND [OPTIONS] ...");
    print_heading(call, "Commands:");
    for (const command *entry = commands; entry->name; entry++)
        print_term(entry->name, entry->summary, 15);
    print_heading(call, "Examples:");
    for (const command *entry = commands; entry->name; entry++)
        if (!(entry->bit & (FOR_HELP | FOR_COMPLETION)))
            printf("  treadle %s\n", entry->examples[0]);
    print_heading(call, "Exit codes:");
    for (const term *entry = exit_codes; entry->name; entry++)
        print_term(entry->name, entry->meaning, 8);
    puts("\n'treadle COMMAND --help' gives a command's options.");
}

static void print_command(const cli *call, const command *chosen)
{
    printf("Usage: treadle %s [OPTIONS] %s\n\n", chosen->name, chosen->operands);
    print_wrapped(chosen->description, 0);
    print_heading(call, "Examples:");
    for (const char *const *example = chosen->examples; *example; example++)
        printf("  treadle %s\n", *example);
    if (strstr(chosen->operands, "NAME=VALUE")) {
        print_heading(call, "Values:");
        for (const term *entry = value_forms; entry->name; entry++)
            print_term(entry->name, entry->meaning, TERM_WIDTH);
    }
    print_heading(call, "Options:");
    for (const option *entry = options; entry->name; entry++)
        if (entry->commands & chosen->bit)
            print_term(option_spelling(call->memory, entry), option_meaning(call->memory, entry), TERM_WIDTH);
}

/* One line of text, in which nothing is taken for a roff request and a hyphen stays one that can be pasted. */
static void print_roff(const char *before, const char *words)
{
    printf("%s\\&", before);
    for (; *words; words++)
        printf(*words == '-' || *words == '\\' ? "\\%c" : "%c", *words);
    putchar('\n');
}

static void print_roff_terms(const char *title, const term *terms)
{
    printf(".SH %s\n", title);
    for (; terms->name; terms++) {
        print_roff(".TP\n.B ", terms->name);
        print_roff("", terms->meaning);
    }
}

static void print_manual(arena *memory)
{
    printf(".TH TREADLE 1 \"\" \"treadle %s\"\n.SH NAME\ntreadle \\- " SUMMARY "\n", treadle_version());
    puts(".SH SYNOPSIS\n.B treadle\n.I COMMAND\n.RI [ OPTIONS \"] ...\"\n.SH COMMANDS");
    for (const command *entry = commands; entry->name; entry++) {
        print_roff(".TP\n.B ", arena_format(memory, "%s %s", entry->name, entry->operands));
        print_roff("", entry->description);
        puts(".IP\n.nf");
        for (const char *const *example = entry->examples; *example; example++)
            print_roff("treadle ", *example);
        puts(".fi");
    }
    puts(".SH OPTIONS");
    for (const option *entry = options; entry->name; entry++) {
        print_roff(".TP\n.B ", option_spelling(memory, entry));
        print_roff("", option_meaning(memory, entry));
        const char *separator = ".br\nFor ";
        for (const command *user = commands; user->name; user++) {
            if (entry->commands & user->bit) {
                printf("%s%s", separator, user->name);
                separator = ", ";
            }
        }
        puts(".");
    }
    print_roff_terms("VALUES", value_forms);
    print_roff_terms("EXIT STATUS", exit_codes);
    print_roff_terms("ENVIRONMENT", environment_variables);
    puts(".SH SEE ALSO\nThe manual in\n.IR share/doc/treadle/docs ,\nwhich covers job files, the checker and the C "
         "API.");
}

exit_code command_help(cli *call)
{
    const arguments *given = call->arguments;
    const command *chosen = given->command->bit != FOR_HELP ? given->command
                            : given->operands.count         ? command_find(given->operands.items[0], &call->error)
                                                            : NULL;
    if (given->version)
        printf("treadle %s\n", treadle_version());
    else if (given->manual)
        print_manual(call->memory);
    else if (chosen)
        print_command(call, chosen);
    else if (!failed(&call->error))
        print_overview(call);
    return failure_code(&call->error);
}
