/* completion.c: `treadle completion` writes each shell's script from the tables. Operands complete as paths. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

static bool takes_path(const option *entry)
{
    return entry->value && (strstr(entry->value, "FILE") || strstr(entry->value, "DIR"));
}

/* Inside single quotes, for zsh and fish alike. */
static void print_quoted(const char *words)
{
    for (; *words; words++)
        printf(*words == '\'' ? "'\\%c'" : "%c", *words);
}

static void print_bash(void)
{
    puts("_treadle() {\n    local word=${COMP_WORDS[COMP_CWORD]} offer=\n    if ((COMP_CWORD == 1)); then");
    fputs("        offer='", stdout);
    for (const command *entry = commands; entry->name; entry++)
        printf("%s ", entry->name);
    puts("--help --version'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in");
    for (const command *chosen = commands; chosen->name; chosen++) {
        printf("        %s) offer='", chosen->name);
        for (const option *entry = options; entry->name; entry++)
            if (entry->commands & chosen->bit)
                printf(" --%s", entry->name);
        puts("' ;;");
    }
    puts("        esac\n    else\n        case ${COMP_WORDS[COMP_CWORD - 1]} in");
    for (const option *entry = options; entry->name; entry++)
        if (entry->choices)
            printf("        --%s) offer='%s' ;;\n", entry->name, entry->choices);
    puts("        esac\n    fi\n    COMPREPLY=($(compgen -W \"$offer\" -- \"$word\"))\n}\n"
         "complete -o default -F _treadle treadle");
}

static void print_zsh_option(const option *entry, const char *spelling)
{
    printf("        '%s%s[", entry->type == OPTION_LIST ? "*" : "", spelling);
    print_quoted(entry->help);
    putchar(']');
    if (entry->choices)
        printf(":%s:(%s)", entry->name, entry->choices);
    else if (entry->value)
        printf(":%s:%s", entry->name, takes_path(entry) ? "_files" : " ");
    puts("' \\");
}

static void print_zsh(arena *memory)
{
    puts("#compdef treadle\nif ((CURRENT == 2)); then\n    local -a names=(");
    for (const command *entry = commands; entry->name; entry++) {
        printf("        '%s:", entry->name);
        print_quoted(entry->summary);
        puts("'");
    }
    puts("    )\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    for (const command *chosen = commands; chosen->name; chosen++) {
        printf("%s)\n    _arguments \\\n", chosen->name);
        for (const option *entry = options; entry->name; entry++) {
            if (!(entry->commands & chosen->bit))
                continue;
            print_zsh_option(entry, arena_format(memory, "--%s", entry->name));
            if (entry->letter)
                print_zsh_option(entry, arena_format(memory, "-%c", entry->letter));
        }
        puts("        '*:file:_files' ;;");
    }
    puts("esac");
}

static void print_fish(void)
{
    for (const command *entry = commands; entry->name; entry++) {
        printf("complete -c treadle -f -n __fish_use_subcommand -a %s -d '", entry->name);
        print_quoted(entry->summary);
        puts("'");
    }
    for (const option *entry = options; entry->name; entry++) {
        fputs("complete -c treadle -n '__fish_seen_subcommand_from", stdout);
        for (const command *user = commands; user->name; user++)
            if (entry->commands & user->bit)
                printf(" %s", user->name);
        printf("' -l %s", entry->name);
        if (entry->letter)
            printf(" -s %c", entry->letter);
        if (entry->value)
            fputs(takes_path(entry) ? " -r" : " -x", stdout);
        if (entry->choices)
            printf(" -a '%s'", entry->choices);
        fputs(" -d '", stdout);
        print_quoted(entry->help);
        puts("'");
    }
}

exit_code command_completion(cli *call)
{
    const char *shell = call->arguments->operands.items[0];
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh(call->memory);
    else if (strcmp(shell, "fish") == 0)
        print_fish();
    else
        report_error(&call->error, KIND_USAGE, NULL, "there is completion for bash, zsh and fish, not for '%s'", shell);
    return failure_code(&call->error);
}
